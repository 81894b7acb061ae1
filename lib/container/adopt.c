/* Arrays over the caller's memory. */
#include "base/options.h"
#include "container/mapped.h"

#include <inttypes.h>

enum { STEPS = SELV_MAX_AXES + 1 };

/* What the scalars of a buffer's member are like. */
typedef struct composition {
    int32_t count, largest;
    bool even;    /* of one size, and without gaps */
    bool aligned; /* each to its size, from the member's start */
} composition;

static composition composition_of(const selvi_element *element, selv_member member) {
    composition made = {.aligned = true};
    SELVI_EACH(run, &element->all_runs) {
        const selvi_run part = selvi_run_within(*run, member);
        const int32_t size = selvi_type_size(part.type);
        if (!part.count) continue;
        made.count += part.count;
        made.largest = SELVI_MAX(made.largest, size);
        made.aligned &= (((size_t)part.offset - member.offset) & (size_t)(size - 1)) == 0;
    }
    made.even = (size_t)selvi_scalars_count(selvi_element_scalars(element, member)) * (size_t)made.largest ==
                member.size;
    return made;
}

typedef struct step {
    int64_t bytes, count;
} step;

static int by_bytes(const void *a, const void *b) {
    return SELVI_ORDER(((const step *)a)->bytes, ((const step *)b)->bytes);
}

/* The bytes from the first scalar to the end of the last, which also proves that no two share a place. */
static selv_status measure(step steps[STEPS], int64_t unit, size_t *bytes) {
    qsort(steps, STEPS, sizeof *steps, by_bytes);
    int64_t reach = unit;
    for (const step *next = steps; next < steps + STEPS; next++) {
        int64_t more = next->count - 1;
        if (more > 0 && next->bytes < reach)
            return SELVI_INVALID("the stride %" PRId64 " makes cells overlap", next->bytes);
        if (!selvi_scale(&more, next->bytes) || __builtin_add_overflow(reach, more, &reach))
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "its strides reach too far");
    }
    *bytes = (size_t)reach;
    return SELV_OK;
}

static selv_status read_strides(const selv_array *array, const selv_buffer *given, selv_order order,
                                int64_t dense, selvi_buffer *buffer) {
    const int axes = array->footprint.axes;
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) {
        if (given->stride[a] < 0 || (a >= axes && given->stride[a]))
            return SELVI_INVALID("stride[%d] is %" PRId64, a, given->stride[a]);
    }
    for (int n = 0; n < axes; n++) {
        const int a = order == SELV_ORDER_C ? axes - 1 - n : n;
        dense = buffer->stride[a] = given->stride[a] ? given->stride[a] : dense;
        if (!selvi_scale(&dense, SELVI_MAX(array->stored.hi[a] - array->stored.lo[a], 1)) ||
            dense > SELVI_MAX_INDEX)
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "its strides reach too far");
        buffer->origin -= array->stored.lo[a] * buffer->stride[a];
    }
    return SELV_OK;
}

static bool serves(const selvi_device *device, selv_space found, selv_space wanted) {
    if (found == wanted || device->ops->flags & SELV_BACKEND_HOST_MEMORY) return true;
    if (wanted == SELV_SPACE_HOST) return found != SELV_SPACE_DEVICE;
    return wanted == SELV_SPACE_DEVICE && found == SELV_SPACE_MANAGED;
}

static selv_status check_memory(const selv_array *array, selv_span span) {
    selvi_device *const device = &array->context->device;
    const selv_space wanted = selvi_array_space(array);
    selv_pointer_info first = {0}, last = {0};
    const selv_allocator *const allocator = selvi_pointer_describe(device, span.start, &first);
    if (selvi_pointer_check_device(device, span.start)) return SELV_ERR_ARGUMENT;
    if (allocator && allocator->device != device && !selvi_host_reaches(allocator->device, first.space))
        return SELVI_INVALID("%p is device memory of another context", span.start);
    if (!serves(device, first.space, wanted))
        return SELVI_INVALID("%p is %s memory, but the array is to be in %s memory", span.start,
                             selvi_space_name(first.space), selvi_space_name(wanted));
    selvi_pointer_describe(device, (const char *)span.start + span.bytes - 1, &last);
    if (last.block == first.block && last.space == first.space) return SELV_OK;
    return SELVI_INVALID("the %zu bytes from %p run past the end of their block", span.bytes, span.start);
}

static selv_status read_buffer(const selv_array *array, selv_buffer given, selv_order order,
                               selvi_buffer *buffer, selv_span *span) {
    selv_status status = selvi_element_member(&array->element, &given.member);
    if (status) return status;
    const composition scalars = composition_of(&array->element, given.member);
    if (given.scalar_stride < 0) return SELVI_INVALID("scalar_stride is negative");
    if (given.scalar_stride && !scalars.even)
        return SELVI_INVALID("scalar_stride needs scalars of one size, without gaps");
    const bool apart = given.scalar_stride && given.scalar_stride != scalars.largest && scalars.count > 1;
    const int64_t unit = apart ? scalars.largest : (int64_t)given.member.size;
    *buffer = (selvi_buffer){.offset = (int64_t)given.member.offset,
                             .end = (int64_t)(given.member.offset + given.member.size),
                             .scalar_stride = apart ? given.scalar_stride : 0};
    span->start = given.data;
    status = read_strides(array, &given, order, unit, buffer);
    if (status || selvi_box_empty(&array->stored)) return status;
    step steps[STEPS] = {[SELV_MAX_AXES] = {buffer->scalar_stride, apart ? scalars.count : 1}};
    int64_t bits = (int64_t)(uintptr_t)given.data | buffer->scalar_stride;
    SELVI_EACH_AXIS(a) {
        steps[a] = (step){buffer->stride[a], array->stored.hi[a] - array->stored.lo[a]};
        bits |= buffer->stride[a];
    }
    if (!given.data) return SELVI_INVALID("data is NULL");
    if (!scalars.aligned || bits & (scalars.largest - 1))
        return SELVI_INVALID("data, a stride or the member is not aligned to its scalars");
    status = measure(steps, unit, &span->bytes);
    if (!status) status = selvi_mapped_follow(array, span);
    return status ? status : check_memory(array, *span);
}

static selv_status check_cover(const selv_array *array) {
    const selvi_storage *const storage = &array->storage;
    SELVI_EACH(run, &array->element.runs) {
        for (selvi_run rest = *run; rest.count; rest = selvi_run_after(rest, 1)) {
            int holders = 0;
            for (size_t b = 0; b < storage->slots; b++)
                holders += storage->buffers[b].offset <= rest.offset && rest.offset < storage->buffers[b].end;
            if (holders != 1)
                return SELVI_INVALID("%d buffers hold the scalar at byte %d of %s", holders, rest.offset,
                                     array->element.name);
        }
    }
    return SELV_OK;
}

selv_span selvi_array_gapless_span(const selv_array *array, size_t slot) {
    const selvi_buffer *const buffer = array->storage.buffers ? &array->storage.buffers[slot] : NULL;
    const size_t size = (size_t)(buffer ? buffer->end - buffer->offset : array->element.size);
    selv_span span = array->spans[slot];
    if (span.bytes != size * (size_t)selvi_box_volume(&array->stored))
        span.bytes = (buffer ? buffer->scalar_stride : array->storage.layout == SELV_SOA) ? 1 : size;
    return span;
}

static selv_status check_apart(const selv_array *array) {
    selv_span first[SELV_MAX_BUFFERS];
    for (size_t b = 0; b < array->storage.slots && !selvi_box_empty(&array->stored); b++) {
        first[b] = selvi_array_gapless_span(array, b);
        for (size_t earlier = 0; earlier < b; earlier++) {
            if (selvi_spans_overlap(first[earlier], first[b]))
                return SELVI_INVALID("options->adopt->buffers[%zu] and [%zu] are the same memory", earlier,
                                     b);
        }
    }
    return SELV_OK;
}

/* One buffer of structs, or of evenly spaced components, is a plain layout, for which kernels have instances.
 */
static void simplify(selvi_storage *storage, selv_type type) {
    const selvi_buffer *const only = storage->buffers;
    const int64_t lane = only->scalar_stride ? selvi_type_size(type) : storage->record_size;
    if (storage->slots > 1 || only->offset || only->end != storage->record_size || only->stride[0] != lane)
        return;
    SELVI_EACH_AXIS(a) {
        if (only->stride[a] % lane) return;
    }
    storage->layout = only->scalar_stride ? SELV_SOA : SELV_AOS;
    storage->width = only->scalar_stride ? only->scalar_stride / lane : 1;
    storage->origin = only->origin / lane;
    SELVI_EACH_AXIS(a) storage->stride[a] = only->stride[a] / lane;
    free(storage->buffers);
    storage->buffers = NULL;
}

static selv_status check_adoption(const selv_array_options *options) {
    const selv_adoption *const given = options->adopt;
    const selv_status status = selvi_check_range("options->adopt->order", given->order, SELV_ORDER_C);
    if (status) return status;
    if (options->layout || options->row_alignment || options->policy)
        return SELVI_INVALID("adopted memory cannot be given a layout, an alignment or a policy");
    if (given->count < 1 || given->count > SELV_MAX_BUFFERS || !given->buffers)
        return SELVI_INVALID("options->adopt needs 1 to %d buffers", SELV_MAX_BUFFERS);
    return SELV_OK;
}

/* Where all memory is the host's, the default serves. */
static void take_space_from(selv_array *array, const void *data) {
    selv_pointer_info found = {0};
    if (!data || array->context->device.ops->flags & SELV_BACKEND_HOST_MEMORY) return;
    selvi_pointer_describe(&array->context->device, data, &found);
    selvi_array_set_allocator(array, selvi_context_allocator(array->context, found.space));
}

selv_status selvi_array_adopt(selv_array *array, const selv_array_options *options) {
    selvi_storage *const storage = &array->storage;
    const selv_adoption given = *options->adopt;
    selv_status status = check_adoption(options);
    if (status) return status;
    if (!options->allocator &&
        (!options->space || (options->space == SELV_SPACE_DEVICE && array->context->directives_on_host)))
        take_space_from(array, given.buffers->data);
    array->ownership = SELVI_ADOPTED;
    *storage = (selvi_storage){.layout = SELV_STRIDED,
                               .record_size = array->element.size,
                               .width = 1,
                               .cells = -1,
                               .slots = given.count};
    if (SELVI_NEW(array->spans, given.count) || SELVI_NEW(storage->buffers, given.count))
        return SELV_ERR_MEMORY;
    for (size_t b = 0; b < given.count; b++) {
        status = read_buffer(array, given.buffers[b], given.order, &storage->buffers[b], &array->spans[b]);
        if (status) return SELVI_FAIL(status, "options->adopt->buffers[%zu]: %s", b, selvi_cause());
        const size_t alignment = array->context->device.can.vector_alignment;
        storage->loose |= alignment && (uintptr_t)array->spans[b].start % alignment;
    }
    status = check_cover(array);
    if (!status) status = check_apart(array);
    if (!status) status = selvi_mapped_watch(array, options);
    if (status) return status;
    simplify(storage, array->element.runs.at->type);
    array->capacity = selvi_box_volume(&array->stored);
    selvi_array_set_view(array);
    status = selvi_array_make_tables(array);
    if (status) return status;
    array->free = given.free;
    array->user = given.user;
    return SELV_OK;
}
