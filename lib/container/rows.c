/* Laying out the rows of a jagged array, and changing them. */
#include "base/options.h"
#include "container/jagged.h"
#include "move/entries.h"
#include "steps.h"

#include <inttypes.h>
#include <string.h>

static selv_status allocate_numbers(const selv_array *flat, int64_t count, int64_t capacity,
                                    selv_stream *stream, selv_array **array) {
    const selvi_footprint footprint = selvi_footprint_line(count);
    const selv_array_options options = {.record = &selv_i64_record,
                                        .layout = SELV_AOS,
                                        .policy = flat->policy,
                                        .allocator = flat->allocator,
                                        .stream = stream,
                                        .name = flat->name};
    const selv_status status = selvi_array_describe(flat->context, &options, &footprint, NULL, array);
    return status ? status : selvi_array_allocate(*array, &options, capacity);
}

/* The number after the offsets is where a bad length is noted. */
selv_status selvi_rows_allocate(selvi_rows *rows, const selv_array *flat, selv_stream *stream) {
    const selv_status status =
        allocate_numbers(flat, rows->count + 1, rows->count + 2, stream, &rows->offsets);
    return status ? status
                  : allocate_numbers(flat, rows->full ? 1 : rows->count + 1, 0, stream, &rows->append_counts);
}

void selvi_rows_finish(selvi_rows *rows) {
    selv_array_release(rows->offsets);
    selv_array_release(rows->append_counts);
}

selv_status selvi_rows_read_dropped(const selvi_rows *rows, int64_t *dropped, selv_stream *stream) {
    const selv_box first = selvi_box_line(1);
    return selvi_array_copy_host(rows->append_counts, SELV_WHOLE, &first, dropped, false, stream);
}

/* A full row's end is no less than its length, so a kernel finds any row's size without a branch. */
selv_rows_view selvi_rows_view(const selvi_rows *rows) {
    int64_t *const append_counts = selvi_numbers(rows->append_counts), *const offsets =
                                                                           selvi_numbers(rows->offsets);
    return (selv_rows_view){rows->count, offsets, (rows->full ? offsets : append_counts) + 1, append_counts,
                            rows->full};
}

selv_status selvi_rows_use_in(const selvi_rows *rows, selvi_runner *runner) {
    const selv_status status = selvi_array_use_in(rows->offsets, runner);
    return status ? status : selvi_array_use_in(rows->append_counts, runner);
}

/* Measures, scans, and reads back the total. No length is so long that the sum could wrap around. */
static selv_status lay_out(selvi_rows *rows, selvi_runner *runner, selvi_capacity_job job) {
    int64_t last[2] = {0, 0};
    job.count = rows->count;
    job.most = INT64_MAX / (rows->count + 1);
    job.capacity = selvi_numbers(rows->offsets);
    selv_status status = selvi_rows_use_in(rows, runner);
    if (!status) status = selvi_runner_run(runner, selvi_capacity_work(&job), selvi_box_line(rows->count));
    if (!status) status = selvi_scan(runner, (selv_number *)job.capacity, rows->count + 1, SELVI_SIGNED);
    if (!status) status = selvi_runner_copy(runner, last, job.capacity + rows->count, sizeof last);
    rows->capacity = last[0];
    if (!status && !last[1] && rows->capacity > SELVI_MAX_INDEX)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "the rows add up to %" PRId64 " elements, which are too many",
                          rows->capacity);
    if (status || !last[1]) return status;
    return SELVI_INVALID("the length of the row %" PRId64 " is negative or far too large",
                         rows->count - last[1]);
}

selv_status selvi_rows_measure(selvi_rows *rows, const int64_t *lengths, const selv_array *flat,
                               selvi_runner *runner, selv_stream *stream) {
    const selvi_capacity_job job = {.measure = SELVI_CAPACITY_GIVEN,
                                    .given = selvi_list_column(lengths, SELV_TYPE_I64)};
    const selv_status status = selvi_rows_allocate(rows, flat, runner->stream ? stream : NULL);
    return status ? status : lay_out(rows, runner, job);
}

selv_status selvi_rows_sum(selvi_rows *rows, selv_stream *stream) {
    const selvi_capacity_job job = {.measure = SELVI_CAPACITY_GIVEN,
                                    .given = selvi_list_column(selvi_numbers(rows->offsets), SELV_TYPE_I64)};
    selvi_runner runner;
    const selv_status status = selvi_array_runner(rows->offsets, stream, &runner);
    return selvi_runner_close(&runner, status ? status : lay_out(rows, &runner, job));
}

static selv_status check_source(const selv_rows *given, const selv_stream *stream, int64_t *count) {
    selv_status status = selvi_check_range("rows->count", *count = given->count, SELVI_MAX_INDEX - 2);
    if (!status) status = selvi_check_range("rows->each", given->each, SELVI_MAX_INDEX);
    if (status) return status;
    if (!!given->sizes + !!given->offsets + !!given->counts > 1)
        return SELVI_INVALID("rows gives more than one of sizes, offsets and counts");
    if (given->row_structs && (given->counts || given->empty))
        return SELVI_INVALID("rows->row_structs goes with neither counts nor empty rows");
    if (given->offsets && given->offsets[0]) return SELVI_INVALID("rows->offsets[0] is not 0");
    if (!given->counts) return SELV_OK;
    status = selvi_array_check_line(given->counts, stream, "rows->counts");
    if (!status && !*count) *count = given->counts->owned.hi[0];
    if (status || *count == given->counts->owned.hi[0]) return status;
    return SELVI_INVALID("rows->count is %" PRId64 ", but rows->counts has %" PRId64, *count,
                         given->counts->owned.hi[0]);
}

/* Without `each`. An offset that falls gives a negative length. */
static int64_t length_of(const selv_rows *given, int64_t row) {
    if (!given->offsets) return given->sizes ? given->sizes[row] : 0;
    return given->offsets[row] < 0 || given->offsets[row + 1] < 0
               ? -1
               : given->offsets[row + 1] - given->offsets[row];
}

static selv_status upload_lengths(const selv_rows *given, selvi_runner *runner, selv_column *column) {
    int64_t *ours = NULL, *theirs = NULL;
    selv_status status = SELVI_NEW(ours, (size_t)given->count);
    for (int64_t r = 0; !status && r < given->count; r++) ours[r] = length_of(given, r);
    if (!status) status = SELVI_SCRATCH(runner, theirs, given->count);
    if (!status) status = selvi_runner_copy(runner, theirs, ours, (size_t)given->count * sizeof *ours);
    *column = selvi_list_column(theirs, SELV_TYPE_I64);
    free(ours);
    return status;
}

static selv_status find_counts(const selv_rows *given, selvi_runner *runner, selv_stream *stream,
                               selv_array **near, selv_column *column) {
    selvi_run scalar;
    selv_status status = selvi_element_scalar(&given->counts->element, given->member, &scalar);
    if (!status && selvi_kind_of(scalar.type) == SELVI_REAL)
        status = SELVI_INVALID("rows->member is not an integer");
    if (!status) status = selvi_array_make_reachable(given->counts, runner, stream, near);
    if (!status) *column = selvi_records_column(selvi_array_records(*near), scalar, (*near)->owned.lo);
    return status;
}

selv_status selvi_rows_build(selvi_rows *rows, const selv_rows *given, const selv_array *flat,
                             selv_stream *stream) {
    rows->full = !given->empty;
    selv_status status = check_source(given, stream, &rows->count);
    if (!status) status = selvi_rows_allocate(rows, flat, stream);
    if (status) return status;
    selvi_capacity_job job = {.measure = SELVI_CAPACITY_GIVEN, .more = given->each};
    selv_array *near = NULL;
    selvi_runner runner;
    status = selvi_array_runner(rows->offsets, stream, &runner);
    if (!status && given->counts) status = find_counts(given, &runner, stream, &near, &job.given);
    if (!status && (given->sizes || given->offsets)) status = upload_lengths(given, &runner, &job.given);
    if (!status) status = lay_out(rows, &runner, job);
    for (int64_t r = 0; !status && given->row_structs && r < rows->count; r++) {
        if (!given->row_structs[r] && length_of(given, r) + given->each)
            status = SELVI_INVALID("rows->row_structs[%" PRId64 "] is NULL", r);
    }
    selv_array_release(near);
    return selvi_runner_close(&runner, status);
}

selv_status selvi_rows_import(const selv_rows *given, selv_array *flat, selv_stream *stream) {
    const size_t size = (size_t)flat->element.size;
    char *structs = NULL;
    if (!given->row_structs) return SELV_OK;
    if (SELVI_NEW(structs, (size_t)flat->owned.hi[0] * size)) return SELV_ERR_MEMORY;
    char *end = structs;
    for (int64_t r = 0; r < given->count; r++) {
        const size_t bytes = (size_t)(length_of(given, r) + given->each) * size;
        if (bytes) memcpy(end, given->row_structs[r], bytes);
        end += bytes;
    }
    const selv_status status = selvi_array_copy_host(flat, SELV_WHOLE, &flat->owned, structs, true, stream);
    free(structs);
    return status;
}

selv_status selvi_rows_carry_dropped(const selvi_rows *to, const selvi_rows *from, bool emptied,
                                     selv_stream *stream) {
    const selvi_dropped_job job = {selvi_numbers(to->append_counts), selvi_numbers(from->append_counts),
                                   emptied ? from->handled : 0};
    selvi_runner runner;
    selv_status status = selvi_array_runner(to->append_counts, stream, &runner);
    if (!status) status = selvi_array_use_in(from->append_counts, &runner);
    if (!status)
        status = selvi_runner_run(&runner, selvi_dropped_work(&job),
                                  selvi_box_line(to->append_counts->owned.hi[0]));
    return selvi_runner_close(&runner, status);
}

selv_status selvi_jagged_prepare(selv_jagged *jagged, int64_t capacity, selv_stream *stream) {
    selv_array *const flat = jagged->flat;
    const selv_status status = selvi_particles_check_reorder(flat, "laying out rows anew in");
    if (status) return status;
    return flat->pins > 1 ? selvi_array_check_movable(flat, 1)
                          : selvi_array_prepare_length(flat, capacity, 1, stream);
}

void selvi_jagged_commit(selv_jagged *jagged, selvi_rows *rows) {
    const selvi_rows old = jagged->rows;
    selvi_array_set_length(jagged->flat, rows->capacity);
    selvi_array_invalidate_views(jagged->flat);
    selvi_particles_reorder(jagged->flat);
    old.offsets->generation++; /* for a graph that has it */
    jagged->rows = *rows;
    *rows = old;
}

selv_status selv_jagged_reshape(selv_jagged *jagged, const selv_rows *rows, selv_stream *stream) {
    selv_rows given = SELVI_OR_DEFAULTS(rows);
    selvi_rows next = {0};
    selv_status status = selvi_jagged_check(jagged, stream);
    if (!status) status = selvi_rows_build(&next, &given, jagged->flat, stream);
    if (!status) status = selvi_rows_carry_dropped(&next, &jagged->rows, true, stream);
    if (!status) status = selvi_jagged_prepare(jagged, next.capacity, stream);
    if (!status) {
        selvi_jagged_commit(jagged, &next);
        status = selvi_rows_import(&given, jagged->flat, stream);
        if (status) selvi_jagged_commit(jagged, &next);
    }
    if (!status) status = selvi_stream_synchronize(stream);
    selvi_rows_finish(&next);
    return SELVI_RESULT(status);
}

/* The elements go to their new places in a temporary array, so that a failure leaves the old rows whole. */
static selv_status move_rows(selv_jagged *jagged, selvi_rows *next, selvi_runner *runner,
                             selv_stream *stream) {
    selv_array *const flat = jagged->flat, *moved = NULL;
    selvi_sources_job job = {selvi_rows_view(&jagged->rows), selvi_numbers(next->offsets), NULL};
    selv_status status = SELVI_SCRATCH(runner, job.index, next->capacity);
    if (!status) status = selvi_runner_run(runner, selvi_sources_work(&job), selvi_box_line(next->capacity));
    if (!status) status = selvi_array_temporary(flat, next->capacity, runner, stream, &moved);
    if (!status)
        status = selvi_gather_records(runner, selvi_array_records(moved), selvi_array_records(flat),
                                      selvi_array_bytes(flat), job.index, next->capacity);
    if (!status) status = selvi_jagged_prepare(jagged, next->capacity, stream);
    if (!status && !runner->stream) status = selvi_stream_synchronize(stream);
    if (!status) status = selvi_array_use_in(flat, runner);
    if (!status) {
        selvi_jagged_commit(jagged, next);
        status = selvi_gather_records(runner, selvi_array_records(flat), selvi_array_records(moved),
                                      selvi_array_bytes(flat), NULL, moved->owned.hi[0]);
    }
    if (!status) status = selvi_stream_synchronize(stream);
    selv_array_release(moved);
    return status;
}

static selv_status lay_out_again(selv_jagged *jagged, selvi_measure measure, int64_t more,
                                 selv_stream *stream) {
    selvi_rows next = {
        .count = jagged->rows.count, .full = measure == SELVI_CAPACITY_USED, .handled = jagged->rows.handled};
    selvi_runner runner = {0};
    selv_status status = selvi_rows_allocate(&next, jagged->flat, stream);
    if (!status) status = selvi_rows_carry_dropped(&next, &jagged->rows, false, stream);
    if (!status) status = selvi_array_runner(jagged->flat, stream, &runner);
    if (!status) status = selvi_rows_use_in(&jagged->rows, &runner);
    if (!status)
        status = lay_out(&next, &runner,
                         (selvi_capacity_job){.measure = measure,
                                              .old = selvi_rows_view(&jagged->rows),
                                              .more = more,
                                              .sizes = next.full ? NULL : selvi_rows_view(&next).wanted});
    /* Full rows have not counted which of them dropped appends, so their new capacities need not be enough.
     */
    if (!status && !next.full && !jagged->rows.full)
        status = selvi_rows_read_dropped(&next, &next.handled, stream);
    if (!status) status = move_rows(jagged, &next, &runner, stream);
    selvi_rows_finish(&next);
    return selvi_runner_close(&runner, status);
}

selv_status selv_jagged_compact(selv_jagged *jagged, selv_stream *stream) {
    const selv_status status = selvi_jagged_check(jagged, stream);
    return SELVI_RESULT(status ? status : lay_out_again(jagged, SELVI_CAPACITY_USED, 0, stream));
}

selv_status selv_jagged_make_room(selv_jagged *jagged, int64_t more, selv_stream *stream) {
    selv_status status = selvi_jagged_check(jagged, stream);
    if (!status) status = selvi_check_range("more", more, SELVI_MAX_INDEX);
    return SELVI_RESULT(status ? status : lay_out_again(jagged, SELVI_CAPACITY_WANTED, more, stream));
}

selv_status selv_jagged_clear(selv_jagged *jagged, selv_stream *stream) {
    selv_status status = selvi_jagged_check(jagged, stream);
    if (status) return SELVI_RESULT(status);
    selvi_rows *const rows = &jagged->rows, next = *rows;
    if (rows->full)
        next.append_counts = NULL,
        status = allocate_numbers(jagged->flat, rows->count + 1, 0, stream, &next.append_counts);
    if (!status) status = selvi_rows_carry_dropped(&next, rows, true, stream);
    if (rows->full) selv_array_release(status ? next.append_counts : rows->append_counts);
    if (status) return SELVI_RESULT(status);
    if (rows->full) selvi_array_invalidate_views(jagged->flat);
    *rows = (selvi_rows){rows->count, rows->capacity, false, rows->offsets, next.append_counts, 0};
    return SELV_OK;
}

selv_status selv_jagged_convert(selv_jagged *jagged, selv_layout layout, selv_stream *stream) {
    selv_status status = selvi_jagged_check(jagged, stream);
    if (!status) status = selvi_array_check_movable(jagged->flat, 1);
    return SELVI_RESULT(status ? status : selvi_array_convert(jagged->flat, layout, stream));
}
