/* Moving an array's elements: to and from the host's structs, and between layouts and spaces. */
#include "container/array.h"

#include <inttypes.h>
#include <string.h>

/* A buffer of the array's elements: the array's own, or a dense one of structs. */
typedef struct buffer {
    selvi_storage storage;
    selv_span memory;
} buffer;

static buffer buffer_of(const selv_array *array) {
    return (buffer){array->storage, array->memory};
}

static buffer dense(const selv_array *array, const selv_box *box, const void *start) {
    buffer made = {.memory.start = start};
    selv_box from_zero = {{0}, {0}};
    SELVI_EACH_AXIS(a) from_zero.hi[a] = box->hi[a] - box->lo[a];
    selvi_storage_init(&made.storage, SELV_AOS, array->element.size, &from_zero, &made.memory.bytes);
    made.storage.origin = -selvi_storage_number(&made.storage, box->lo);
    return made;
}

static selv_status plan_box(const selv_array *array, const selvi_storage *to, const selvi_storage *from,
                            const selv_box *box, bool on_device, selvi_move *move) {
    selvi_pieces pieces = {0};
    selv_status status = SELV_OK;
    SELVI_EACH(run, &array->element.runs) {
        const selvi_piece piece = {*run, *box, selvi_site_stored(to, 0, *run, box->lo),
                                   selvi_site_stored(from, 1, *run, box->lo)};
        if (!status) status = SELVI_PUSH(&pieces, piece);
    }
    selvi_heap *const tables = on_device ? &array->context->allocators[SELVI_TABLES].heap : NULL;
    if (!status) status = selvi_move_plan(&pieces, SELV_OP_REPLACE, SELVI_MOVE_SPAN, tables, move);
    free(pieces.at);
    return status;
}

/* With a NULL queue the host does it, at once. */
static selv_status move_box(const selv_array *array, buffer to, buffer from, const selv_box *box,
                            selvi_queue *queue) {
    selvi_move move = {0};
    selv_status status = plan_box(array, &to.storage, &from.storage, box, queue, &move);
    if (!status) status = selvi_move_run(&move, queue, (selv_span[]){to.memory, from.memory}, 2);
    selvi_move_destroy(&move);
    return status;
}

/* The plan is kept, so that a copy that is repeated is only a launch. */
static selv_status convert(selv_array *to, const selv_array *from, const selv_box *box, selvi_queue *queue) {
    selvi_conversion *const last = &to->conversion;
    if (!last->move.tasks || last->layout != from->storage.layout ||
        memcmp(&last->stored, &from->stored, sizeof *box) != 0) {
        selvi_conversion next = {from->storage.layout, from->stored, {0}};
        const selv_status status = plan_box(to, &to->storage, &from->storage, box, true, &next.move);
        if (status) return status;
        selvi_move_destroy(&last->move);
        *last = next;
    }
    return selvi_move_run(&last->move, queue, (selv_span[]){to->memory, from->memory}, 2);
}

/* Converts on the device, through a scratch block, so that one plain copy crosses the bus. */
static selv_status cross_by_scratch(const selv_array *array, const selv_box *box, buffer host, bool in,
                                    selvi_queue *queue) {
    selvi_heap *const heap = &selvi_context_allocator(array->context, SELV_SPACE_DEVICE)->heap;
    const selvi_request request = {.bytes = host.memory.bytes,
                                   .options = {.name = "import and export", .zero = !in}};
    void *start = NULL;
    selv_status status = selvi_heap_alloc(heap, &request, queue, &start);
    if (status) return status;
    const buffer scratch = dense(array, box, start);
    selvi_array_touch(array, queue);
    if (in) {
        status = selvi_queue_copy(queue, start, host.memory.start, request.bytes, SELV_HOST_TO_DEVICE);
        if (!status) status = move_box(array, buffer_of(array), scratch, box, queue);
    } else {
        status = move_box(array, scratch, buffer_of(array), box, queue);
        if (!status)
            status =
                selvi_queue_copy(queue, (void *)host.memory.start, start, request.bytes, SELV_DEVICE_TO_HOST);
    }
    const selv_status waited = selvi_queue_synchronize(queue);
    selvi_heap_free(heap, start, 0, false);
    return status ? status : waited;
}

/* Imports or exports, after the queue's work, and waits. */
static selv_status cross(const selv_array *array, const selv_box *box, const void *structs, bool in,
                         selvi_queue *queue) {
    const buffer host = dense(array, box, structs);
    const selv_space space = selvi_array_space(array);
    if (space > SELV_SPACE_PINNED && !selvi_host_reaches(queue->device, SELV_SPACE_DEVICE))
        return cross_by_scratch(array, box, host, in, queue);
    const selv_status status = selvi_queue_synchronize(queue);
    if (status) return status;
    return in ? move_box(array, buffer_of(array), host, box, NULL)
              : move_box(array, host, buffer_of(array), box, NULL);
}

static selv_status cross_checked(const selv_array *array, const selv_box *given, const void *structs, bool in,
                                 const selv_stream *stream) {
    if (!array) return SELVI_GIVEN(array);
    selv_box box = array->owned;
    selv_status status = selvi_stream_check(stream, array->context, "the array");
    if (!status) status = selvi_array_check_flat(array);
    if (!status && given) status = selvi_box_read(given, array->footprint.axes, &box);
    if (status || selvi_box_empty(&box)) return status;
    if (!selvi_box_contains(&array->stored, &box))
        return SELVI_INVALID("the box does not lie within \"%s\"", array->name);
    return structs ? cross(array, &box, structs, in, stream->queue) : SELVI_GIVEN(structs);
}

selv_status selv_array_import(selv_array *array, const selv_box *box, const void *structs,
                              selv_stream *stream) {
    return SELVI_RESULT(cross_checked(array, box, structs, true, stream));
}

selv_status selv_array_export(const selv_array *array, const selv_box *box, void *structs,
                              selv_stream *stream) {
    return SELVI_RESULT(cross_checked(array, box, structs, false, stream));
}

/* The queue on which to work on an array: `queue` if it is of its device, else one that follows all its work.
 */
static selv_status queue_for(const selv_array *array, selvi_queue *queue, selvi_queue **own) {
    selvi_device *const device = &array->context->device;
    *own = queue->device == device ? queue : device->utility;
    return queue->device == device ? SELV_OK : selvi_device_synchronize(device);
}

static selv_status copy_through_host(selv_array *to, const selv_array *from, const selv_box *box,
                                     selvi_queue *queue) {
    selvi_queue *reader = NULL, *writer = NULL;
    void *const structs = selvi_calloc((size_t)selvi_box_volume(box), (size_t)from->element.size);
    selv_status status = structs ? queue_for(from, queue, &reader) : SELV_ERR_MEMORY;
    if (!status) status = queue_for(to, queue, &writer);
    if (!status) status = cross(from, box, structs, false, reader);
    if (!status) status = cross(to, box, structs, true, writer);
    free(structs);
    return status;
}

selv_status selvi_array_copy(selv_array *to, const selv_array *from, selvi_queue *queue) {
    const selv_box box = selvi_box_overlap(&to->stored, &from->stored);
    if (to == from || selvi_box_empty(&box)) return SELV_OK;
    if (to->context != from->context) return copy_through_host(to, from, &box, queue);
    selvi_array_touch(to, queue);
    selvi_array_touch(from, queue);
    if (to->storage.layout == from->storage.layout && memcmp(&to->stored, &from->stored, sizeof box) == 0)
        return selvi_copy(queue, to->view.base, from->view.base, to->memory.bytes);
    if (selvi_device_reaches(queue->device, selvi_array_space(to)) &&
        selvi_device_reaches(queue->device, selvi_array_space(from)))
        return convert(to, from, &box, queue);
    return copy_through_host(to, from, &box, queue);
}

static selv_status check_alike(const selv_array *to, const selv_array *from) {
    if (!selvi_element_same(&to->element, &from->element))
        return SELVI_INVALID("to holds %s of %d bytes, and from holds %s of %d", to->element.name,
                             to->element.size, from->element.name, from->element.size);
    SELVI_EACH_AXIS(a) {
        if (to->view.extent[a] != from->view.extent[a])
            return SELVI_INVALID("on axis %d, to has the extent %" PRId64 " and from has %" PRId64, a,
                                 to->view.extent[a], from->view.extent[a]);
    }
    return SELV_OK;
}

selv_status selv_array_copy(selv_array *to, const selv_array *from, selv_stream *stream) {
    selv_status status = to ? SELVI_GIVEN(from) : SELVI_GIVEN(to);
    if (!status && !(stream && stream->context == from->context))
        status = selvi_stream_check(stream, to->context, "the arrays");
    if (!status) status = selvi_array_check_flat(to);
    if (!status) status = check_alike(to, from);
    return SELVI_RESULT(status ? status : selvi_array_copy(to, from, stream->queue));
}

selv_status selv_array_zero(selv_array *array, selv_stream *stream) {
    selv_status status = array ? selvi_array_check_flat(array) : SELVI_GIVEN(array);
    if (!status) status = selvi_stream_check(stream, array->context, "the array");
    if (status) return SELVI_RESULT(status);
    selvi_array_touch(array, stream->queue);
    return SELVI_RESULT(
        selvi_queue_fill(stream->queue, selvi_array_space(array), array->view.base, 0, array->memory.bytes));
}
