/* Creating, describing and releasing arrays. */
#include "container/array.h"

#include "base/options.h"
#include "memory/hints.h"

#include <inttypes.h>

static selv_status choose_allocator(selv_context *context, const selv_array_options *options,
                                    selv_array *array) {
    selv_allocator *const given = options->allocator;
    const selv_status status = selvi_check_range("options->space", options->space, SELV_SPACE_MANAGED);
    if (status) return status;
    if (given && given->context != context) return SELVI_INVALID("options->allocator is of another context");
    if (given && options->space && options->space != given->heap.info.space)
        return SELVI_INVALID("options->space is %s, but the allocator has %s memory",
                             selvi_space_name(options->space), selvi_space_name(given->heap.info.space));
    array->allocator =
        selvi_allocator_retain(given ? given : selvi_context_allocator(context, options->space));
    array->context = context;
    return SELV_OK;
}

static selv_status read_ghosts(const selv_array_options *options, selv_array *array) {
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) {
        if (options->ghost[a] < 0) return SELVI_INVALID("options->ghost[%d] is %d", a, options->ghost[a]);
        if (a >= array->footprint.axes && (options->ghost[a] || options->staggered[a]))
            return SELVI_INVALID("options has ghosts or staggering on axis %d, which the array lacks", a);
    }
    SELVI_EACH_AXIS(a) {
        const bool staggered = options->staggered[a];
        array->ghost[a] = options->ghost[a];
        array->staggered |= (unsigned)staggered << a;
        array->owned.hi[a] = array->footprint.cells[a] + (staggered && array->footprint.owns_last_point[a]);
        array->stored.lo[a] = -options->ghost[a];
        array->stored.hi[a] = array->footprint.cells[a] + staggered + options->ghost[a];
    }
    return SELV_OK;
}

static void fill_view(selv_array *array) {
    const selvi_storage *const storage = &array->storage;
    array->view = (selv_view){.base = (char *)array->memory.start,
                              .origin = storage->origin,
                              .width = storage->width,
                              .mask = storage->layout == SELV_SOA ? -1 : storage->width - 1,
                              .record_size = array->element.size};
    SELVI_EACH_AXIS(a) {
        array->view.stride[a] = storage->stride[a];
        array->view.extent[a] = array->stored.hi[a] - array->ghost[a];
        array->view.global[a] = array->footprint.global[a];
    }
}

/* Even an empty array gets a block, so that its address is a real one. */
static selv_status allocate(const selv_array_options *options, selv_array *array) {
    const selv_layout layout = options->layout ? options->layout : SELV_SOA;
    if (!selvi_storage_init(&array->storage, layout, array->element.size, &array->stored,
                            &array->memory.bytes))
        return SELVI_FAIL(
            SELV_ERR_OVERFLOW, "%" PRId64 " x %" PRId64 " x %" PRId64 " elements of %d bytes are too many",
            array->stored.hi[0] - array->stored.lo[0], array->stored.hi[1] - array->stored.lo[1],
            array->stored.hi[2] - array->stored.lo[2], array->element.size);
    const selvi_request request = {.bytes = SELVI_MAX(array->memory.bytes, 1),
                                   .options = {.name = array->name,
                                               .zero = options->contents != SELV_CONTENTS_UNSET,
                                               .policy = options->policy},
                                   .held = true};
    selvi_queue *const queue = options->stream ? options->stream->queue : NULL;
    void *start = NULL;
    const selv_status status = selvi_heap_alloc(&array->allocator->heap, &request, queue, &start);
    array->memory.start = start;
    array->policy = options->policy;
    array->queues = queue ? queue->bit : 0;
    fill_view(array);
    return status;
}

/* With `like`, the element is copied from it and not read from the options. */
static selv_status build(selv_context *context, const selv_array_options *options,
                         const selvi_footprint *footprint, const selvi_element *like, selv_array **array) {
    selv_array *made = NULL;
    if (SELVI_NEW(made, 1)) return SELV_ERR_MEMORY;
    made->refs = 1;
    made->footprint = *footprint;
    selv_status status = like ? selvi_element_copy(&made->element, like)
                              : selvi_element_init(&made->element, options->record, options->components);
    if (!status) status = selvi_check_range("options->layout", options->layout, SELV_AOSOA);
    if (!status) status = selvi_check_range("options->contents", options->contents, SELV_CONTENTS_UNSET);
    if (!status && options->stream) status = selvi_stream_check(options->stream, context, "the array");
    if (!status) status = read_ghosts(options, made);
    if (!status) status = choose_allocator(context, options, made);
    if (!status && !(made->name = selvi_strdup(options->name ? options->name : made->element.name)))
        status = SELV_ERR_MEMORY;
    if (!status) status = allocate(options, made);
    if (status)
        selv_array_release(made);
    else
        *array = made;
    return status;
}

selv_status selvi_array_create(selv_context *context, const selv_array_options *options,
                               const selvi_footprint *footprint, selv_array **array) {
    return array ? build(context, options, footprint, NULL, array) : SELVI_GIVEN(array);
}

static selv_status read_footprint(const selv_array_options *options, selvi_footprint *footprint) {
    *footprint = (selvi_footprint){.axes = SELVI_MAX(options->axes, 1), .cells = {1, 1, 1}};
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) {
        const int64_t extent = options->extent[a];
        if (extent < 0 || extent > SELVI_MAX_INDEX)
            return SELVI_FAIL(extent < 0 ? SELV_ERR_ARGUMENT : SELV_ERR_OVERFLOW,
                              "options->extent[%d] is %" PRId64, a, extent);
        if (extent && a >= (options->axes ? options->axes : SELV_MAX_AXES))
            return SELVI_INVALID("options->extent[%d] is set, on an axis that the array cannot have", a);
        if (extent) footprint->axes = SELVI_MAX(footprint->axes, a + 1);
    }
    for (int a = 0; a < footprint->axes; a++) {
        footprint->cells[a] = options->extent[a];
        footprint->owns_last_point[a] = true;
    }
    return SELV_OK;
}

selv_status selv_array_create(selv_context *context, const selv_array_options *options, selv_array **array) {
    selv_array_options given;
    selvi_footprint footprint;
    selv_status status = SELVI_GIVEN(context);
    if (!status) status = SELVI_READ(&given, options);
    if (!status) status = selvi_check_range("options->axes", given.axes, SELV_MAX_AXES);
    if (!status) status = read_footprint(&given, &footprint);
    if (!status) status = selvi_array_create(context, &given, &footprint, array);
    return SELVI_RESULT(status);
}

static selv_array_options options_of_clone(const selv_array *original, const selv_clone_options *given) {
    selv_array_options options = {.layout = given->layout ? given->layout : original->storage.layout,
                                  .space = given->space,
                                  .contents = given->contents ? given->contents : SELV_CONTENTS_UNSET,
                                  .policy = given->policy,
                                  .allocator = given->allocator,
                                  .stream = given->stream,
                                  .name = given->name ? given->name : original->name};
    if (!options.allocator && (!options.space || options.space == selvi_array_space(original)))
        options.allocator = original->allocator;
    const selv_space space = options.allocator ? options.allocator->heap.info.space : options.space;
    if (!options.policy && space == SELV_SPACE_MANAGED) options.policy = original->policy;
    if (options.policy == SELV_POLICY_NONE) options.policy = 0;
    SELVI_EACH_AXIS(a) {
        options.ghost[a] = original->ghost[a];
        options.staggered[a] = (int)(original->staggered >> a & 1);
    }
    return options;
}

static selv_status fill_clone(selv_array *clone, const selv_array *original, const selv_stream *stream) {
    if (stream) return selvi_array_copy(clone, original, stream->queue);
    selvi_queue *const queue = clone->context->device.utility;
    selv_status status = selvi_device_synchronize(&original->context->device);
    if (!status) status = selvi_array_copy(clone, original, queue);
    return status ? status : selvi_queue_synchronize(queue);
}

selv_status selv_array_clone(const selv_array *original, const selv_clone_options *options,
                             selv_array **clone) {
    selv_clone_options given;
    selv_status status = original ? SELVI_GIVEN(clone) : SELVI_GIVEN(original);
    if (!status) status = selvi_array_check_flat(original);
    if (!status) status = SELVI_READ(&given, options);
    if (status) return SELVI_RESULT(status);
    const selv_array_options full = options_of_clone(original, &given);
    selv_context *const context = given.allocator ? given.allocator->context : original->context;
    selv_array *made = NULL;
    status = build(context, &full, &original->footprint, &original->element, &made);
    if (!status && !given.contents) status = fill_clone(made, original, given.stream);
    if (status)
        selv_array_release(made);
    else
        *clone = made;
    return SELVI_RESULT(status);
}

selv_status selv_array_retain(selv_array *array) {
    if (array) selvi_refs_take(&array->refs);
    return SELVI_RESULT(SELVI_GIVEN(array));
}

selv_status selv_array_release(selv_array *array) {
    if (!array || !selvi_refs_drop(&array->refs)) return SELV_OK;
    selv_status status = SELV_OK;
    if (array->memory.start)
        status = selvi_heap_free(&array->allocator->heap, array->memory.start, array->queues, true);
    for (size_t i = 0; i < array->inner_count; i++) selv_array_release(array->inner[i]);
    free(array->inner);
    selvi_move_destroy(&array->conversion.move);
    selvi_allocator_release(array->allocator);
    selvi_element_finish(&array->element);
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
                            .data = array->view.base,
                            .bytes = array->memory.bytes};
    SELVI_EACH_AXIS(a) {
        ours.extent[a] = array->view.extent[a];
        ours.global[a] = array->view.global[a];
        ours.ghost[a] = array->ghost[a];
        ours.staggered[a] = (int)(array->staggered >> a & 1);
    }
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

selv_range selv_array_owned(const selv_array *array) {
    return array ? selv_range_box(array->footprint.axes, array->owned) : (selv_range){0};
}

selv_range selv_array_stored(const selv_array *array) {
    return array ? selv_range_box(array->footprint.axes, array->stored) : (selv_range){0};
}

selv_status selv_array_view(const selv_array *array, const selv_record *record, selv_view *view) {
    selv_status status = SELVI_GIVEN(array);
    if (!status) status = record ? SELVI_GIVEN(view) : SELVI_GIVEN(record);
    if (!status && !selvi_element_is(&array->element, record))
        status = SELVI_INVALID("\"%s\" holds %s, which is not this record", array->name, array->element.name);
    if (!status) *view = array->view;
    return SELVI_RESULT(status);
}

selv_status selvi_array_use(const selv_array *array, selvi_queue *queue) {
    selv_status status = SELV_OK;
    for (size_t i = 0; !status && i <= array->inner_count; i++) {
        const selv_array *const one = i ? array->inner[i - 1] : array;
        selvi_array_touch(one, queue);
        if ((one->policy | array->policy) & SELV_POLICY_PREFETCH &&
            selvi_array_space(one) == SELV_SPACE_MANAGED)
            status = selvi_prefetch_here(queue, one->memory);
    }
    return status;
}

selv_status selvi_array_check_reached(const selv_array *array, const selv_context *context,
                                      const char *what) {
    if (!array) return SELVI_INVALID("%s is NULL", what);
    if (array->context != context)
        return SELVI_INVALID("%s (\"%s\") is of another context", what, array->name);
    if (selvi_device_reaches(&context->device, selvi_array_space(array))) return SELV_OK;
    return SELVI_INVALID(
        "%s (\"%s\") is in host memory, which %s cannot reach; use device, pinned or managed memory", what,
        array->name, context->device.ops->name);
}
