/* Copies between arrays, across layouts, spaces and contexts. */
#include "container/many_boxes.h"

#include <string.h>

/* Bounds the host memory that a copy between two devices needs. */
enum { BOUNCE_BYTES = 64 << 20 };

/* The stream on which to work on an array: `stream` if it is of its device, else one that follows all its
 * work.
 */
static selv_status stream_for(const selv_array *array, selv_stream *stream, selv_stream **own) {
    selvi_device *const device = &array->context->device;
    *own = stream->device == device ? stream : device->utility;
    return stream->device == device ? SELV_OK : selvi_device_synchronize(device);
}

static selv_status copy_through_host(selv_array *to, const selv_array *from, const selv_box *box,
                                     selv_stream *stream) {
    const int64_t cells = selvi_box_volume(box), most = SELVI_MIN(cells, BOUNCE_BYTES / from->element.size);
    selv_stream *reader = NULL, *writer = NULL;
    if (stream->recording) return selvi_recording_refuse(stream, "the copy would pass through the host");
    void *const structs = selvi_calloc((size_t)most, (size_t)from->element.size);
    selv_status status = structs ? stream_for(from, stream, &reader) : SELV_ERR_MEMORY;
    if (!status) status = stream_for(to, stream, &writer);
    for (int64_t done = 0; !status && done < cells;) {
        const selv_box part = selvi_box_piece(box, done, most);
        status = selvi_array_copy_host(from, SELV_WHOLE, &part, structs, false, reader);
        if (!status) status = selvi_array_copy_host(to, SELV_WHOLE, &part, structs, true, writer);
        done += selvi_box_volume(&part);
    }
    free(structs);
    return status;
}

/* The bytes that hold an array's cells, if they mean the same in the other; else 0. */
static size_t shared_bytes(const selv_array *to, const selv_array *from) {
    const selvi_storage *const storage = &to->storage;
    if (to->ownership != SELVI_OWN || to->row_alignment != from->row_alignment ||
        from->ownership != SELVI_OWN || memcmp(&to->stored, &from->stored, sizeof to->stored) != 0)
        return 0;
    if (selvi_element_single(&to->element)) return (size_t)(storage->end * storage->record_size);
    if (!selvi_storage_fits(storage, &from->storage)) return 0;
    return (size_t)(selvi_ceil_div(storage->end, storage->width) * storage->width * storage->record_size);
}

static selv_status copy_box_by_box(selv_array *to, const selv_array *from, selv_stream *stream) {
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && n < to->footprint.set->count; n++) {
        selv_array *target = NULL, *source = NULL;
        status = selvi_array_box(to, n, &target);
        if (!status) status = selvi_array_box(from, n, &source);
        if (!status) status = selvi_array_copy(target, source, stream);
        selv_array_release(target);
        selv_array_release(source);
    }
    return status;
}

static selv_status copy_unlike_boxes(selv_array *to, const selv_array *from, selv_stream *stream) {
    if (to->context != from->context || selvi_device_reaches(stream->device, selvi_array_space(to)) !=
                                            selvi_device_reaches(stream->device, selvi_array_space(from)))
        return copy_box_by_box(to, from, stream);
    selvi_runner runner;
    selv_status status = selvi_array_runner(to, stream, &runner);
    if (!status) status = selvi_array_use_in(from, &runner);
    if (!status)
        status = selvi_boxes_convert(&runner, to, selvi_array_bytes(to), from, selvi_array_bytes(from));
    return selvi_runner_close(&runner, status);
}

selv_status selvi_array_copy(selv_array *to, const selv_array *from, selv_stream *stream) {
    const selv_box box = selvi_box_overlap(&to->stored, &from->stored);
    if (to != from && to->boxes && !selvi_boxes_lie_alike(to, from))
        return copy_unlike_boxes(to, from, stream);
    if (to == from || selvi_box_empty(&box)) return SELV_OK;
    if (to->context != from->context) return copy_through_host(to, from, &box, stream);
    selvi_array_touch(to, stream);
    selvi_array_touch(from, stream);
    if (shared_bytes(to, from))
        return selvi_copy(stream, to->view.map.base, from->view.map.base, shared_bytes(to, from));
    const selv_space source = selvi_array_space(from), target = selvi_array_space(to);
    const bool device =
        selvi_device_reaches(stream->device, source) && selvi_device_reaches(stream->device, target);
    if (!device && (source > SELV_SPACE_PINNED || target > SELV_SPACE_PINNED))
        return copy_through_host(to, from, &box, stream);
    selvi_runner runner;
    selv_status status = selvi_runner_open(&runner, to->context, stream, device ? target : SELV_SPACE_HOST);
    if (!status) status = selvi_array_use_in(to, &runner);
    if (!status) status = selvi_array_use_in(from, &runner);
    if (!status)
        status = selvi_copy_box(&runner, selvi_array_records(to), selvi_array_records(from),
                                selvi_array_bytes(to), &box, &to->conversion);
    return selvi_runner_close(&runner, status);
}

selv_status selv_array_copy(selv_array *to, const selv_array *from, selv_stream *stream) {
    selv_status status = to ? SELVI_GIVEN(from) : SELVI_GIVEN(to);
    if (!status)
        status = selvi_stream_check_recordable(
            stream, stream && stream->context == from->context ? from->context : to->context, "the arrays");
    if (!status) status = selvi_array_check_flat(to);
    if (!status) status = selvi_array_check_same_record(to, from);
    if (!status) status = selvi_array_check_same_extents(to, from);
    if (!status) status = selvi_array_check_writable(to, SELV_WHOLE, NULL);
    if (!status) status = selvi_array_check_readable(from, SELV_WHOLE, NULL);
    if (!status) status = selvi_particles_check_copy(to, from);
    selv_array *source = NULL;
    if (!status) status = selvi_array_set_apart(from, to, stream, &source);
    if (!status) status = selvi_array_copy(to, source, stream);
    if (!status) selvi_particles_copy(to, from);
    selv_array_release(source);
    return SELVI_RESULT(status);
}

selv_status selv_array_zero(selv_array *array, selv_stream *stream) {
    selv_status status = selvi_array_check_recordable(array, stream, "array");
    if (!status) status = selvi_array_check_writable(array, SELV_WHOLE, NULL);
    if (status) return SELVI_RESULT(status);
    selvi_array_touch(array, stream);
    if (array->ownership == SELVI_OWN)
        return SELVI_RESULT(selvi_stream_fill(stream, selvi_array_space(array), array->view.map.base, 0,
                                              shared_bytes(array, array)));
    selvi_runner runner;
    status = selvi_array_runner(array, stream, &runner);
    if (!status)
        status = array->boxes ? selvi_boxes_fill(&runner, array, selvi_array_bytes(array), NULL)
                              : selvi_map_fill(&runner, selvi_array_records(array), selvi_array_bytes(array),
                                               &array->stored, NULL);
    return SELVI_RESULT(selvi_runner_close(&runner, status));
}
