/* Creating, describing and releasing arrays. */
#include "base/options.h"
#include "container/many_boxes.h"

#include <inttypes.h>

static selv_status choose_allocator(selv_context *context, const selv_array_options *options,
                                    selv_array *array) {
    selv_allocator *const given = options->allocator;
    const selv_status status = selvi_check_range("options->space", options->space, SELV_SPACE_MANAGED);
    if (status) return status;
    if (given && given->context != context) return SELVI_INVALID("options->allocator is of another context");
    if (given && options->space && options->space != given->info.space)
        return SELVI_INVALID("options->space is %s, but the allocator has %s memory",
                             selvi_space_name(options->space), selvi_space_name(given->info.space));
    array->allocator =
        selvi_allocator_retain(given ? given : selvi_context_allocator(context, options->space));
    array->context = context;
    return SELV_OK;
}

static selv_status read_shape(const selv_array_options *options, selv_array *array) {
    enum { MOST_ALIGNMENT = 256 };
    const int alignment = array->row_alignment =
        options->row_alignment && options->row_alignment != SELV_ALIGN_AUTO ? options->row_alignment : 1;
    if (alignment < 0 || alignment > MOST_ALIGNMENT || alignment & (alignment - 1))
        return SELVI_INVALID("options->row_alignment is %d, not a power of two up to %d", alignment,
                             MOST_ALIGNMENT);
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) {
        if (options->ghost[a] < 0) return SELVI_INVALID("options->ghost[%d] is %d", a, options->ghost[a]);
        if (a >= array->footprint.axes && (options->ghost[a] || options->staggered[a]))
            return SELVI_INVALID("options has ghosts or staggering on axis %d, which the array lacks", a);
    }
    SELVI_EACH_AXIS(a) {
        array->ghost[a] = options->ghost[a];
        array->staggered |= (unsigned)(options->staggered[a] != 0) << a;
    }
    selvi_array_set_boxes(array);
    return selvi_array_check_axes(array, array->footprint.cells);
}

selv_status selvi_array_check_axes(const selv_array *array, const int64_t *cells) {
    const selvi_footprint *const footprint = &array->footprint;
    const bool many = selvi_footprint_has_many_boxes(footprint);
    selv_status status = SELV_OK;
    for (int a = 0; !status && a < footprint->axes; a++)
        status = selvi_check_short_axis("with its ghost layers, the array", footprint->axes, a,
                                        (many ? footprint->whole : cells)[a] + (array->staggered >> a & 1) +
                                            2 * (int64_t)array->ghost[a]);
    return status;
}

void selvi_array_set_boxes(selv_array *array) {
    array->owned = selvi_footprint_owned(&array->footprint, array->staggered);
    array->stored = selvi_footprint_grown(&array->footprint, array->staggered, array->ghost, array->ghost);
    if (selvi_footprint_has_many_boxes(&array->footprint))
        array->owned = array->stored = selvi_box_line(array->footprint.cells[0]);
}

void selvi_array_set_allocator(selv_array *array, selv_allocator *allocator) {
    selv_allocator *const before = array->allocator;
    array->allocator = selvi_allocator_retain(allocator);
    selvi_allocator_release(before);
}

selv_status selvi_array_describe(selv_context *context, const selv_array_options *options,
                                 const selvi_footprint *footprint, const selvi_element *like,
                                 selv_array **array) {
    if (SELVI_NEW(*array, 1)) return SELV_ERR_MEMORY;
    selv_array *const made = *array;
    made->refs = 1;
    made->footprint = *footprint;
    made->footprint.set =
        selvi_box_set_retain(footprint->set && footprint->set->context == context ? footprint->set : NULL);
    if (selvi_footprint_has_many_boxes(footprint) && !made->footprint.set)
        return SELVI_INVALID("an array with many boxes has to be in the context of its grid");
    selv_status status = like ? selvi_element_copy(&made->element, like)
                              : selvi_element_init(&made->element, options->record, options->components);
    if (!status && options->layout != SELV_LAYOUT_AUTO)
        status = selvi_check_range("options->layout", options->layout, SELV_AOSOA);
    if (!status) status = selvi_check_range("options->contents", options->contents, SELV_CONTENTS_UNSET);
    if (!status && options->stream) status = selvi_stream_check(options->stream, context, "the array");
    if (!status) status = read_shape(options, made);
    if (!status) status = choose_allocator(context, options, made);
    if (!status && !(made->name = selvi_strdup(options->name ? options->name : made->element.name)))
        status = SELV_ERR_MEMORY;
    if (status) return status;
    selvi_label_add(context, &made->label, made->name);
    return selvi_array_list_words(made);
}

static selv_status refuse_size(const selv_array *array) {
    char text[SELVI_BOX_TEXT];
    return SELVI_FAIL(
        SELV_ERR_OVERFLOW,
        "%s elements of %d bytes are too many; the limits are 2^56 elements and 2^63 bytes",
        selvi_extents_describe(selvi_box_from_zero(&array->stored).hi, array->footprint.axes, text),
        array->element.size);
}

/* Even an empty array gets a block, so that its address is a real one. */
static selv_status allocate(selv_array *array, const selv_array_options *options, selv_layout layout,
                            int64_t cells) {
    selvi_storage *const storage = &array->storage;
    size_t bytes = 0;
    if (!selvi_storage_init(storage, layout, array->element.size, array->row_alignment, &array->stored,
                            &bytes))
        return refuse_size(array);
    array->capacity = SELVI_MAX(cells, storage->end);
    if (!selvi_storage_reserve(storage, array->capacity, &bytes))
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "%" PRId64 " elements of %d bytes are too many", cells,
                          array->element.size);
    if (SELVI_NEW(array->spans, 1)) return SELV_ERR_MEMORY;
    const selvi_request request = {.bytes = SELVI_MAX(bytes, 1),
                                   .options = {.name = array->name,
                                               .zero = options->contents != SELV_CONTENTS_UNSET,
                                               .policy = options->policy},
                                   .held = true};
    selv_stream *const stream = options->stream;
    void *start = NULL;
    const selv_status status = selvi_allocator_alloc(array->allocator, &request, stream, &start);
    *array->spans = (selv_span){start, bytes};
    array->policy = options->policy;
    array->streams = stream ? stream->bit : 0;
    selvi_array_set_view(array);
    return status;
}

selv_status selvi_array_allocate(selv_array *array, const selv_array_options *options, int64_t cells) {
    const selv_layout layout = selvi_array_resolve_layout(array, options->layout);
    if (options->row_alignment ? options->row_alignment == SELV_ALIGN_AUTO
                               : options->layout == SELV_LAYOUT_AUTO)
        array->row_alignment = selvi_array_best_alignment(array, layout);
    const bool many = selvi_footprint_has_many_boxes(&array->footprint);
    selv_status status = many ? selvi_boxes_lay_out(array, layout) : SELV_OK;
    if (!status) status = allocate(array, options, layout, cells);
    return status || !many ? status : selvi_boxes_make_views(array);
}

static selv_status import_members(selv_array *array, const selv_array_options *options, selv_stream *stream) {
    const selv_record *const record = options->record;
    selv_status status = SELV_OK;
    for (size_t f = 0; !status && f < record->field_count && !selvi_box_empty(&array->owned); f++) {
        const selv_member member =
            record->size ? selv_member_at(record->fields[f].offset, record->fields[f].size) : SELV_WHOLE;
        status = options->members[f]
                     ? selvi_array_copy_host(array, member, &array->owned, options->members[f], true, stream)
                     : SELVI_INVALID("options->members[%zu] is NULL", f);
    }
    return status;
}

static selv_status set_contents(selv_array *array, const selv_array_options *options) {
    selv_stream *const stream = options->stream ? options->stream : array->context->device.utility;
    if (options->structs)
        return selvi_array_copy_host(array, SELV_WHOLE, &array->owned, options->structs, true, stream);
    if (options->members) return import_members(array, options, stream);
    if (!options->fill) return SELV_OK;
    selvi_runner runner;
    selv_status status = selvi_array_runner(array, stream, &runner);
    if (!status)
        status = selvi_map_fill(&runner, selvi_array_records(array), selvi_array_bytes(array), &array->stored,
                                options->fill);
    if (!status && !options->stream) status = selvi_stream_synchronize(stream);
    return selvi_runner_close(&runner, status);
}

selv_status selvi_array_publish(selv_status status, selv_array *made, selv_array **array) {
    if (status)
        selv_array_release(made);
    else
        *array = made;
    return status;
}

selv_status selvi_array_create(selv_context *context, const selv_array_options *options,
                               const selvi_footprint *footprint, selv_array **array) {
    if (!array) return SELVI_GIVEN(array);
    if (!!options->contents + !!options->fill + !!options->structs + !!options->members + !!options->adopt >
        1)
        return SELVI_INVALID("options gives more than one of contents, fill, structs, members and adopt");
    const bool many = selvi_footprint_has_many_boxes(footprint);
    if (many && (options->structs || options->members))
        return SELVI_INVALID("options->structs and options->members fill one box, but the grid has many; "
                             "import into each selv_array_box()");
    if (options->adopt_count && (!options->adopt || (!many && options->adopt_count != 1)))
        return SELVI_INVALID("options->adopt_count is %" PRId64 ", but %s", options->adopt_count,
                             options->adopt ? "the array has one box" : "options->adopt is NULL");
    selv_array *made = NULL;
    selv_status status = selvi_array_describe(context, options, footprint, NULL, &made);
    if (!status)
        status = options->adopt ? (many ? selvi_boxes_adopt : selvi_array_adopt)(made, options)
                                : selvi_array_allocate(made, options, 0);
    if (!status) status = set_contents(made, options);
    return selvi_array_publish(status, made, array);
}

static selv_status read_footprint(const selv_array_options *options, selvi_footprint *footprint) {
    *footprint = (selvi_footprint){.axes = SELVI_MAX(options->axes, 1), .cells = {1, 1, 1, 1, 1, 1}};
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) {
        const int64_t extent = options->extent[a];
        if (extent < 0 || extent > SELVI_MAX_INDEX)
            return SELVI_FAIL(extent < 0 ? SELV_ERR_ARGUMENT : SELV_ERR_OVERFLOW,
                              "options->extent[%d] is %" PRId64, a, extent);
        if (extent && options->axes && a >= options->axes)
            return SELVI_INVALID("options->extent[%d] is set, but options->axes is %d", a, options->axes);
        if (extent) footprint->axes = SELVI_MAX(footprint->axes, a + 1);
    }
    for (int a = 0; a < footprint->axes; a++) {
        footprint->cells[a] = options->extent[a];
        footprint->owns_last_point[a] = true;
    }
    return SELV_OK;
}

selv_status selv_array_create(selv_context *context, const selv_array_options *options, selv_array **array) {
    selv_array_options given = SELVI_OR_DEFAULTS(options);
    selvi_footprint footprint;
    selv_status status = SELVI_GIVEN(context);
    if (!status) status = selvi_check_axes("the array", given.axes);
    if (!status) status = read_footprint(&given, &footprint);
    if (!status) status = selvi_array_create(context, &given, &footprint, array);
    return SELVI_RESULT(status);
}

selv_status selv_array_retain(selv_array *array) {
    if (array) selvi_refs_take(&array->refs);
    return SELVI_RESULT(SELVI_GIVEN(array));
}

static selv_status give_memory_back(const selv_array *array) {
    selvi_device *const device = &array->context->device;
    if (array->ownership == SELVI_OWN && array->spans->start)
        return selvi_allocator_free(array->allocator, array->spans->start, array->streams, true);
    if (array->ownership != SELVI_ADOPTED) return SELV_OK;
    const selv_status status = selvi_pending_follow(device, selvi_pending_now(device, array->streams), NULL);
    for (size_t slot = 0; array->free && slot < array->storage.slots; slot++)
        array->free(array->user, (void *)array->spans[slot].start);
    return status;
}

selv_status selv_array_release(selv_array *array) {
    if (!array || !selvi_refs_drop(&array->refs)) return SELV_OK;
    if (array->ghost_fill) array->ghost_fill->release(array->ghost_fill);
    if (array->view_serial) selvi_array_invalidate_views(array);
    const selv_status status = array->spans ? give_memory_back(array) : SELV_OK;
    selvi_array_free_tables(array);
    selvi_boxes_finish(array);
    selvi_box_set_release((selvi_box_set *)array->footprint.set);
    for (size_t i = 0; i < array->inner_count; i++) selvi_array_unpin(array->inner[i]);
    selvi_array_unpin(array->parent);
    selvi_move_destroy(&array->conversion.move);
    selvi_label_remove(array->context, &array->label);
    selvi_allocator_release(array->allocator);
    selvi_element_finish(&array->element);
    selvi_ghost_set_release(array->particles.ghost_set);
    free(array->inner);
    free(array->spans);
    free(array->storage.buffers);
    free(array->name);
    free(array);
    return SELVI_RESULT(status);
}

selv_status selv_array_query(const selv_array *array, selv_array_info *info) {
    if (!array) return SELVI_RESULT(SELVI_GIVEN(array));
    selv_array_info ours = {.name = array->name,
                            .axes = array->footprint.axes,
                            .layout = array->storage.layout,
                            .space = selvi_array_space(array),
                            .policy = array->policy,
                            .record_size = (size_t)array->element.size,
                            .data = array->view.map.base,
                            .bytes = array->spans->bytes,
                            .capacity = array->capacity,
                            .row_alignment = array->row_alignment,
                            .ghost_particles = array->particles.ghosts,
                            .references = array->refs,
                            .many_boxes = array->boxes != NULL,
                            .own_boxes = array->boxes ? (int64_t)array->footprint.set->count : 1};
    for (int a = 0; a < selvi_reported_axes(ours.axes); a++) {
        ours.extent[a] = array->boxes ? 0 : selv_extent_(&array->view.map, a);
        ours.global[a] = selv_global_(&array->view.map, a);
        ours.ghost[a] = array->ghost[a];
        ours.staggered[a] = (int)(array->staggered >> a & 1);
    }
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}
