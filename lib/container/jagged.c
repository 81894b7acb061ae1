/* Creating, describing and releasing jagged arrays. */
#include "container/jagged.h"

#include "base/options.h"

#include <inttypes.h>
#include <limits.h>

selv_status selvi_jagged_check(const selv_jagged *jagged, const selv_stream *stream) {
    return jagged ? selvi_stream_check(stream, jagged->flat->context, "the jagged array")
                  : SELVI_GIVEN(jagged);
}

/* Lays out the rows beside `like`, which has the flat array's shape but for its length. */
static selv_status start(const selv_array *like, const selv_rows *given, selv_stream *stream,
                         selv_jagged **made) {
    selv_status status = selvi_array_check_line(like, stream, "the flat array");
    if (!status && (like->ghost[0] || like->staggered))
        status = SELVI_INVALID("the flat array \"%s\" has ghosts or is staggered", like->name);
    if (!status) status = SELVI_NEW(*made, 1);
    if (status) return status;
    (*made)->refs = 1;
    return selvi_rows_build(&(*made)->rows, given, like, stream);
}

static selv_status check_total(const selvi_rows *rows, int64_t length) {
    if (rows->capacity == length) return SELV_OK;
    return SELVI_INVALID("the rows add up to %" PRId64 " elements, but the flat array has %" PRId64,
                         rows->capacity, length);
}

static selv_status publish(selv_status status, selv_jagged *made, selv_array *flat, selv_jagged **jagged) {
    if (status) {
        selv_jagged_release(made);
        return status;
    }
    made->flat = selvi_array_pin(flat);
    flat->jagged = made;
    *jagged = made;
    return SELV_OK;
}

selv_status selvi_jagged_assemble(selv_array *flat, selvi_rows *rows, selv_jagged **jagged) {
    selv_jagged *made = NULL;
    if (SELVI_NEW(made, 1)) return SELV_ERR_MEMORY;
    *made = (selv_jagged){.rows = *rows, .refs = 1};
    *rows = (selvi_rows){0};
    return publish(SELV_OK, made, flat, jagged);
}

selv_status selv_jagged_create_over(selv_array *flat, const selv_rows *rows, selv_stream *stream,
                                    selv_jagged **jagged) {
    selv_rows given = SELVI_OR_DEFAULTS(rows);
    selv_jagged *made = NULL;
    selv_status status = SELVI_GIVEN(jagged);
    if (!status) status = start(flat, &given, stream, &made);
    if (!status) status = check_total(&made->rows, flat->footprint.cells[0]);
    if (!status) status = selvi_rows_import(&given, flat, stream);
    return SELVI_RESULT(publish(status, made, flat, jagged));
}

/* An empty array first checks the options and settles the allocator. */
static selv_status create(selv_context *context, const selv_rows *given, selv_array_options options,
                          selv_jagged **made, selv_array **flat) {
    selv_stream *const stream = options.stream ? options.stream : context->stream;
    const bool sized = options.extent[0] || options.structs || options.members || options.adopt;
    selv_array_options empty = options;
    selv_array *like = NULL;
    empty.fill = empty.structs = empty.members = NULL;
    empty.adopt = NULL;
    empty.extent[0] = 0;
    if (given->row_structs && (options.structs || options.members || options.adopt))
        return SELVI_INVALID("both the rows and the elements give contents");
    selv_status status = selv_array_create(context, &empty, &like);
    if (!status && !options.stream && given->counts) status = selvi_device_synchronize(&context->device);
    if (!status) status = start(like, given, stream, made);
    selv_array_release(like);
    if (!status && sized) status = check_total(&(*made)->rows, options.extent[0]);
    if (!status) options.extent[0] = (*made)->rows.capacity;
    if (!status) status = selv_array_create(context, &options, flat);
    return status ? status : selvi_rows_import(given, *flat, stream);
}

selv_status selv_jagged_create(selv_context *context, const selv_rows *rows,
                               const selv_array_options *elements, selv_jagged **jagged) {
    selv_rows given = SELVI_OR_DEFAULTS(rows);
    selv_array_options options = SELVI_OR_DEFAULTS(elements);
    selv_jagged *made = NULL;
    selv_array *flat = NULL;
    selv_status status = context ? SELVI_GIVEN(jagged) : SELVI_GIVEN(context);
    if (!status) status = create(context, &given, options, &made, &flat);
    status = SELVI_RESULT(publish(status, made, flat, jagged));
    selv_array_release(flat);
    return status;
}

selv_status selv_jagged_clone(const selv_jagged *original, const selv_clone_options *options,
                              selv_jagged **clone) {
    selv_clone_options given = SELVI_OR_DEFAULTS(options);
    selv_jagged *made = NULL;
    selv_array *flat = NULL;
    selv_status status = original ? SELVI_GIVEN(clone) : SELVI_GIVEN(original);
    if (!status) status = SELVI_NEW(made, 1);
    if (status) return SELVI_RESULT(status);
    *made = (selv_jagged){.rows = {original->rows.count, original->rows.capacity, original->rows.full, NULL,
                                   NULL, original->rows.handled},
                          .refs = 1};
    status = selv_array_clone(original->flat, options, &flat);
    given.contents = SELV_CONTENTS_DEFAULT;
    given.layout = SELV_AOS;
    if (!status) status = selv_array_clone(original->rows.offsets, &given, &made->rows.offsets);
    if (!status) status = selv_array_clone(original->rows.append_counts, &given, &made->rows.append_counts);
    status = SELVI_RESULT(publish(status, made, flat, clone));
    selv_array_release(flat);
    return status;
}

selv_status selv_jagged_retain(selv_jagged *jagged) {
    if (jagged) selvi_refs_take(&jagged->refs);
    return SELVI_RESULT(SELVI_GIVEN(jagged));
}

selv_status selv_jagged_release(selv_jagged *jagged) {
    if (!jagged || !selvi_refs_drop(&jagged->refs)) return SELV_OK;
    selvi_rows_finish(&jagged->rows);
    if (jagged->flat && jagged->flat->jagged == jagged) jagged->flat->jagged = NULL;
    selvi_array_unpin(jagged->flat);
    free(jagged);
    return SELV_OK;
}

selv_status selv_jagged_query(const selv_jagged *jagged, selv_jagged_info *info) {
    if (!jagged) return SELVI_RESULT(SELVI_GIVEN(jagged));
    const selv_jagged_info ours = {.rows = jagged->rows.count,
                                   .room = jagged->rows.capacity,
                                   .full = jagged->rows.full,
                                   .references = jagged->refs};
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

selv_array *selv_jagged_flat(const selv_jagged *jagged) {
    return jagged ? jagged->flat : NULL;
}

const selv_array *selv_jagged_offsets(const selv_jagged *jagged) {
    return jagged ? jagged->rows.offsets : NULL;
}

selv_range selv_jagged_rows(const selv_jagged *jagged) {
    return jagged ? selv_range_1d(jagged->rows.count) : (selv_range){0};
}

static selv_status make_view(const selv_jagged *jagged, const selv_record *record, bool checked,
                             selv_view *view, selv_rows_view *rows) {
    selv_status status = jagged ? SELVI_GIVEN(rows) : SELVI_GIVEN(jagged);
    if (!status) status = selvi_array_view(jagged->flat, record, 0, checked, view);
    if (!status) *rows = selvi_rows_view(&jagged->rows);
    return selvi_name_call("selv_jagged_view", status);
}

selv_status(selv_jagged_view)(const selv_jagged *jagged, const selv_record *record, selv_view *view,
                              selv_rows_view *rows) {
    return make_view(jagged, record, false, view, rows);
}

selv_status selv_jagged_checked_view_(const selv_jagged *jagged, const selv_record *record, selv_view *view,
                                      selv_rows_view *rows) {
    return make_view(jagged, record, true, view, rows);
}

selv_status selvi_jagged_use(const selv_jagged *jagged, selv_stream *stream) {
    selv_status status = SELV_OK;
    for (int n = 0; !status && n < SELVI_JAGGED_ARRAYS; n++)
        status = selvi_array_use(selvi_jagged_array(jagged, n), stream);
    return status;
}

selv_status selv_jagged_use(const selv_jagged *jagged, selv_stream *stream) {
    const selv_status status = selvi_jagged_check(jagged, stream);
    return SELVI_RESULT(status ? status : selvi_jagged_use(jagged, stream));
}

static selv_status read_numbers(const selv_array *array, int64_t first, int64_t count, int64_t *numbers,
                                selv_stream *stream) {
    const selv_box cells = selvi_box_stretch(first, first + count);
    return selvi_array_copy_host(array, SELV_WHOLE, &cells, numbers, false, stream);
}

selv_status selvi_rows_read(const selvi_rows *rows, int64_t first, int64_t count, int64_t *offsets,
                            int64_t *sizes, selv_stream *stream) {
    selv_status status = read_numbers(rows->offsets, first, count + 1, offsets, stream);
    if (!status && !rows->full) status = read_numbers(rows->append_counts, 1 + first, count, sizes, stream);
    for (int64_t r = 0; !status && r < count; r++) {
        if (rows->full || sizes[r] > offsets[r + 1] - offsets[r]) sizes[r] = offsets[r + 1] - offsets[r];
    }
    return status;
}

selv_status selv_jagged_sizes(const selv_jagged *jagged, int64_t *sizes, selv_stream *stream) {
    selv_status status = selvi_jagged_check(jagged, stream);
    if (status || !jagged->rows.count) return SELVI_RESULT(status);
    const selvi_rows *const rows = &jagged->rows;
    int64_t *offsets = NULL;
    status = sizes ? SELVI_NEW(offsets, (size_t)rows->count + 1) : SELVI_GIVEN(sizes);
    if (!status) status = selvi_rows_read(rows, 0, rows->count, offsets, sizes, stream);
    free(offsets);
    return SELVI_RESULT(status);
}

selv_status selvi_jagged_count_rows(const selv_jagged *jagged, int per_element, int *counts,
                                    int *displacements, selv_stream *stream) {
    const size_t rows = (size_t)jagged->rows.count;
    int64_t *numbers = NULL;
    selv_status status = !rows ? SELV_OK : counts ? SELVI_GIVEN(displacements) : SELVI_GIVEN(counts);
    if (!status && jagged->rows.capacity > INT_MAX / per_element)
        status =
            SELVI_FAIL(SELV_ERR_OVERFLOW, "\"%s\" has %" PRId64 " elements, too many for MPI's displacements",
                       jagged->flat->name, jagged->rows.capacity);
    if (!status) status = SELVI_NEW(numbers, 2 * rows + 1);
    if (!status) status = selv_jagged_sizes(jagged, numbers, stream);
    if (!status) status = selv_array_export(jagged->rows.offsets, NULL, numbers + rows, stream);
    for (size_t r = 0; !status && r < rows; r++) {
        counts[r] = (int)numbers[r] * per_element;
        displacements[r] = (int)numbers[rows + r] * per_element;
    }
    free(numbers);
    return status;
}

selv_status selv_jagged_row(const selv_jagged *jagged, int64_t row, selv_box *box, selv_stream *stream) {
    int64_t ends[2], size = 0;
    selv_status status = selvi_jagged_check(jagged, stream);
    if (!status) status = box ? selvi_check_range("row", row, jagged->rows.count - 1) : SELVI_GIVEN(box);
    if (!status) status = selvi_rows_read(&jagged->rows, row, 1, ends, &size, stream);
    if (!status) *box = (selv_box){{ends[0]}, {ends[0] + size, 1, 1}};
    return SELVI_RESULT(status);
}

selv_status selv_jagged_overflow(const selv_jagged *jagged, int64_t *dropped, selv_stream *stream) {
    selv_status status = selvi_jagged_check(jagged, stream);
    if (!status)
        status = dropped ? selvi_rows_read_dropped(&jagged->rows, dropped, stream) : SELVI_GIVEN(dropped);
    /* This is bookkeeping, so `const` does not forbid it. */
    if (!status) __atomic_store_n(&((selv_jagged *)jagged)->rows.handled, *dropped, __ATOMIC_RELAXED);
    return SELVI_RESULT(status);
}
