/* Moving an array's elements to and from the host's dense values. */
#include "container/array.h"

#include <inttypes.h>
#include <string.h>

/* Bounds the device memory that an import or an export needs beside the array. */
enum { SCRATCH_BYTES = 64 << 20 };

/* `buffer` is for the storage to point to, if the member is not the whole record. */
static selvi_storage dense(const selvi_element *element, selv_member member, const selv_box *box,
                           selvi_buffer *buffer) {
    selvi_storage storage;
    const selv_box from_zero = selvi_box_from_zero(box);
    size_t bytes = 0;
    selvi_storage_init(&storage, SELV_AOS, element->size, 1, &from_zero, &bytes);
    storage.origin = -selvi_storage_number(&storage, box->lo);
    if (member.size == (size_t)element->size) return storage;
    const int64_t size = (int64_t)member.size, offset = (int64_t)member.offset;
    *buffer = (selvi_buffer){.offset = offset, .end = offset + size, .origin = storage.origin * size};
    SELVI_EACH_AXIS(a) buffer->stride[a] = storage.stride[a] * size;
    storage.layout = SELV_STRIDED;
    storage.cells = -1;
    storage.buffers = buffer;
    return storage;
}

selv_status selvi_array_pack(selvi_runner *runner, const selv_array *array, selv_member member,
                             const selv_box *box, const void *values, bool in) {
    const selvi_scalars scalars = selvi_element_bytes(&array->element, member);
    selvi_buffer buffer;
    const selvi_storage storage = dense(&array->element, scalars.member, box, &buffer);
    const selv_span span = {values, (size_t)selvi_box_volume(box) * scalars.member.size};
    const selvi_records ours = selvi_array_records(array), theirs = {&storage, &span};
    return selvi_copy_box(runner, in ? ours : theirs, in ? theirs : ours, scalars, box, NULL);
}

char *selvi_array_structs(const selv_array *array, const selv_box *box) {
    const selvi_storage *const storage = &array->storage;
    if (storage->buffers || (storage->layout != SELV_AOS && !selvi_element_single(&array->element)))
        return NULL;
    const int64_t first = selvi_storage_number(storage, box->lo);
    const int64_t end = selvi_storage_end_of(storage, box);
    int64_t stride = 1;
    SELVI_EACH_AXIS(a) {
        if (box->hi[a] - box->lo[a] > 1 && storage->stride[a] != stride) return NULL;
        stride *= box->hi[a] - box->lo[a];
    }
    return end - first == stride ? array->view.map.base + first * storage->record_size : NULL;
}

/* Converts on the device, so that only plain copies cross the bus. */
static selv_status copy_by_scratch(selvi_runner *runner, const selv_array *array, selv_member member,
                                   const selv_box *box, char *values, bool in) {
    const int64_t cells = selvi_box_volume(box),
                  most = SELVI_MIN(cells, SCRATCH_BYTES / (int64_t)member.size);
    char *const scratch = selvi_runner_scratch(runner, most, member.size);
    if (!scratch) return selvi_runner_refusal(runner);
    selv_status status = in ? SELV_OK : selvi_runner_zero(runner, scratch, (size_t)most * member.size);
    for (int64_t done = 0; !status && done < cells;) {
        const selv_box part = selvi_box_piece(box, done, most);
        const size_t bytes = (size_t)selvi_box_volume(&part) * member.size;
        char *const host = values + (size_t)done * member.size;
        if (in) status = selvi_stream_copy(runner->stream, scratch, host, bytes, SELV_HOST_TO_DEVICE);
        if (!status) status = selvi_array_pack(runner, array, member, &part, scratch, in);
        if (!status && !in)
            status = selvi_stream_copy(runner->stream, host, scratch, bytes, SELV_DEVICE_TO_HOST);
        done += selvi_box_volume(&part);
    }
    const selv_status waited = selvi_stream_synchronize(runner->stream);
    return status ? status : waited;
}

selv_status selvi_array_copy_host(const selv_array *array, selv_member member, const selv_box *box,
                                  const void *values, bool in, selv_stream *stream) {
    if (selvi_box_empty(box)) return SELV_OK;
    member = selvi_element_scalars(&array->element, member).member;
    selvi_runner runner = {.context = array->context};
    if (selvi_array_space(array) <= SELV_SPACE_PINNED ||
        selvi_host_reaches(stream->device, SELV_SPACE_DEVICE)) {
        const selv_status status = selvi_stream_synchronize(stream);
        return status ? status : selvi_array_pack(&runner, array, member, box, values, in);
    }
    runner.stream = stream;
    selvi_array_touch(array, stream);
    char *const structs = member.size == (size_t)array->element.size ? selvi_array_structs(array, box) : NULL;
    if (structs)
        return selvi_runner_copy(&runner, in ? structs : (void *)values, in ? values : structs,
                                 (size_t)selvi_box_volume(box) * member.size);
    return selvi_runner_close(&runner, copy_by_scratch(&runner, array, member, box, (char *)values, in));
}

selv_status selvi_array_copy_buffer(const selv_array *array, selv_member member, const selv_box *box,
                                    selv_span buffer, selv_space space, bool in, selv_stream *stream) {
    if (space <= SELV_SPACE_PINNED)
        return selvi_array_copy_host(array, member, box, buffer.start, in, stream);
    selvi_runner runner;
    selv_status status = selvi_array_runner(array, stream, &runner);
    if (!status) status = SELVI_PUSH(&runner.touched, buffer);
    if (!status) status = selvi_array_pack(&runner, array, member, box, buffer.start, in);
    const selv_status waited = selvi_stream_synchronize(stream);
    return selvi_runner_close(&runner, status ? status : waited);
}

/* The caller's values may lie in the array's own memory, and then pass through a copy. */
static selv_status copy_apart(const selv_array *array, selv_member member, const selv_box *box,
                              const void *values, bool in, selv_stream *stream) {
    const selv_span theirs = {values, (size_t)selvi_box_volume(box) * member.size};
    bool shared = false;
    for (size_t slot = 0; slot < array->storage.slots; slot++)
        shared |= selvi_spans_overlap(theirs, array->spans[slot]);
    if (!shared || !selvi_host_reaches(&array->context->device, selvi_array_space(array)))
        return selvi_array_copy_host(array, member, box, values, in, stream);
    selv_status status = selvi_stream_synchronize(stream);
    char *const copy = status ? NULL : selvi_duplicate(values, theirs.bytes, 1);
    if (!status)
        status = copy ? selvi_array_copy_host(array, member, box, copy, in, stream) : SELV_ERR_MEMORY;
    if (!status && !in) memcpy((void *)values, copy, theirs.bytes);
    free(copy);
    return status;
}

selv_status selvi_array_copy_for_caller(const selv_array *array, selv_member member, const selv_box *box,
                                        const void *values, bool in, selv_stream *stream) {
    const selv_status status =
        copy_apart(array, selvi_element_scalars(&array->element, member).member, box, values, in, stream);
    return status || in ? status : selvi_array_take_fault(array);
}

static selv_status copy_checked(const selv_array *array, selv_member member, const selv_box *given,
                                const void *values, bool in, selv_stream *stream) {
    selv_status status = selvi_array_check(array, stream, "array");
    if (status || !array) return status;
    selv_box box = array->owned;
    status = selvi_element_dense_member(&array->element, &member);
    if (!status) status = selvi_array_read_box(array, given, &box);
    if (status || selvi_box_empty(&box)) return status;
    if (!values)
        return SELVI_INVALID("%s is NULL", member.size == (size_t)array->element.size ? "structs" : "values");
    status = (in ? selvi_array_check_writable : selvi_array_check_readable)(array, member, &box);
    return status ? status : selvi_array_copy_for_caller(array, member, &box, values, in, stream);
}

/* Moves `*values` past what it has written. */
static selv_status export_inner(const selv_array *array, selv_member member, char **values,
                                selv_stream *stream) {
    selv_status status = SELV_OK;
    if (array->inner) {
        for (size_t i = 0; !status && i < array->inner_count; i++)
            status = export_inner(array->inner[i], member, values, stream);
        return status;
    }
    status = copy_checked(array, member, NULL, *values, false, stream);
    if (!status && *values)
        *values += (size_t)selvi_box_volume(&array->owned) *
                   selvi_element_scalars(&array->element, member).member.size;
    return status;
}

static selv_status export(const selv_array *array, selv_member member, const selv_box *given, char *values,
                          selv_stream *stream) {
    if (!array || !array->inner) return copy_checked(array, member, given, values, false, stream);
    selv_box box = array->owned;
    selv_status status = selvi_stream_check(stream, array->context, "the array");
    if (!status) status = selvi_array_read_box(array, given, &box);
    for (int64_t i = box.lo[0]; !status && i < box.hi[0]; i++)
        status = export_inner(array->inner[i], member, &values, stream);
    return status;
}

selv_status selv_array_import(selv_array *array, const selv_box *box, const void *structs,
                              selv_stream *stream) {
    return SELVI_RESULT(copy_checked(array, SELV_WHOLE, box, structs, true, stream));
}

selv_status selv_array_export(const selv_array *array, const selv_box *box, void *structs,
                              selv_stream *stream) {
    return SELVI_RESULT(export(array, SELV_WHOLE, box, structs, stream));
}

selv_status selv_array_import_member(selv_array *array, selv_member member, const selv_box *box,
                                     const void *values, selv_stream *stream) {
    return SELVI_RESULT(copy_checked(array, member, box, values, true, stream));
}

selv_status selv_array_export_member(const selv_array *array, selv_member member, const selv_box *box,
                                     void *values, selv_stream *stream) {
    return SELVI_RESULT(export(array, member, box, values, stream));
}

static selv_status read_index(const selv_array *array, const int64_t *index, selv_box *box) {
    if (!index) return SELVI_GIVEN(index);
    *box = selvi_box_line(1);
    for (int a = 0; a < array->footprint.axes; a++) {
        if (index[a] < array->stored.lo[a] || index[a] >= array->stored.hi[a])
            return SELVI_INVALID("index[%d] is %" PRId64 ", but \"%s\" has %" PRId64 " to %" PRId64, a,
                                 index[a], array->name, array->stored.lo[a], array->stored.hi[a] - 1);
        box->lo[a] = index[a];
        box->hi[a] = index[a] + 1;
    }
    return SELV_OK;
}

static selv_status copy_one(const selv_array *array, const int64_t *index, const void *element, bool in,
                            selv_stream *stream) {
    selv_box box;
    selv_status status = selvi_array_check(array, stream, "array");
    if (!status) status = element ? read_index(array, index, &box) : SELVI_GIVEN(element);
    if (!status)
        status = (in ? selvi_array_check_writable : selvi_array_check_readable)(array, SELV_WHOLE, &box);
    return status ? status : selvi_array_copy_for_caller(array, SELV_WHOLE, &box, element, in, stream);
}

selv_status selv_array_get(const selv_array *array, const int64_t *index, void *element,
                           selv_stream *stream) {
    return SELVI_RESULT(copy_one(array, index, element, false, stream));
}

selv_status selv_array_set(selv_array *array, const int64_t *index, const void *element,
                           selv_stream *stream) {
    return SELVI_RESULT(copy_one(array, index, element, true, stream));
}

selv_status selv_array_swap(selv_array *array, const int64_t *index, void *element, selv_stream *stream) {
    char *old = NULL;
    selv_status status = array ? SELVI_NEW(old, (size_t)array->element.size) : SELVI_GIVEN(array);
    if (!status) status = copy_one(array, index, old, false, stream);
    if (!status) status = copy_one(array, index, element, true, stream);
    if (!status) memcpy(element, old, (size_t)array->element.size);
    free(old);
    return SELVI_RESULT(status);
}
