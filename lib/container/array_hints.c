/* Prefetch and advice on part of a managed array. */
#include "base/options.h"
#include "container/array.h"
#include "memory/hints.h"

typedef SELVI_LIST(selv_span) spans;

/* Spans that touch, or nearly, are hinted as one: each hint is a call into the driver. */
static selv_status add_span(spans *list, const char *start, const char *end) {
    selv_span *const last = list->count ? &list->at[list->count - 1] : NULL;
    if (!last || (size_t)(start - (const char *)last->start) >= last->bytes + selvi_page_size())
        return SELVI_PUSH(list, ((selv_span){start, (size_t)(end - start)}));
    last->bytes = (size_t)(end - (const char *)last->start);
    return SELV_OK;
}

static selv_status list_box(const selv_array *array, selv_member member, const selv_box *box, spans *list) {
    const selvi_storage *const storage = &array->storage;
    const char *const base = array->view.base;
    const int64_t first = selvi_storage_number(storage, box->lo);
    const int64_t end =
        selvi_storage_number(storage, (int64_t[]){box->hi[0], box->hi[1] - 1, box->hi[2] - 1});
    if (storage->layout != SELV_SOA) {
        const int64_t tile = storage->width * storage->record_size;
        return add_span(list, base + first / storage->width * tile,
                        base + selvi_ceil_div(end, storage->width) * tile);
    }
    SELVI_EACH(run, &array->element.runs) {
        const int64_t size = selvi_type_size(run->type);
        for (int64_t offset = run->offset; offset < run->offset + run->count * size; offset += size) {
            const char *const scalar = base + offset * storage->width;
            if ((size_t)offset - member.offset < member.size &&
                add_span(list, scalar + first * size, scalar + end * size))
                return SELV_ERR_MEMORY;
        }
    }
    return SELV_OK;
}

static selv_status list_part(const selv_array *array, const selv_part *part, spans *list) {
    if (!array) return SELVI_GIVEN(array);
    if (selvi_array_space(array) != SELV_SPACE_MANAGED)
        return SELVI_INVALID("\"%s\" is not in managed memory", array->name);
    selv_part given;
    selv_box box = array->stored;
    selv_status status = SELVI_READ(&given, part);
    if (!status && !given.box && !given.member.size && !given.member.offset)
        return SELVI_PUSH(list, array->memory);
    if (!status) status = selvi_element_member(&array->element, &given.member);
    if (!status && given.box) status = selvi_box_read(given.box, array->footprint.axes, &box);
    if (status || selvi_box_empty(&box)) return status;
    if (!selvi_box_contains(&array->stored, &box))
        return SELVI_INVALID("part->box does not lie within \"%s\"", array->name);
    return list_box(array, given.member, &box, list);
}

selv_status selv_array_prefetch(const selv_array *array, const selv_part *part, int location,
                                selv_stream *stream) {
    spans list = {0};
    selv_status status = list_part(array, part, &list);
    if (!status) status = selvi_stream_check(stream, array->context, "the array");
    if (!status) selvi_array_touch(array, stream->queue);
    for (size_t i = 0; !status && i < list.count; i++)
        status = selvi_prefetch(stream->queue, list.at[i], location);
    free(list.at);
    return SELVI_RESULT(status);
}

selv_status selv_array_advise(const selv_array *array, const selv_part *part, selv_advice advice,
                              int location) {
    spans list = {0};
    selv_status status = list_part(array, part, &list);
    for (size_t i = 0; !status && i < list.count; i++)
        status = selvi_advise(&array->context->device, list.at[i], advice, location);
    free(list.at);
    return SELVI_RESULT(status);
}
