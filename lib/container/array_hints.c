/* Prefetch and advice on part of a managed array. */
#include "base/options.h"
#include "container/jagged.h"
#include "container/many_boxes.h"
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
    const char *const base = array->view.map.base;
    const int64_t first = selvi_storage_number(storage, box->lo);
    const int64_t end = selvi_storage_end_of(storage, box);
    if (storage->layout != SELV_SOA) {
        const int64_t tile = storage->width * storage->record_size;
        return add_span(list, base + first / storage->width * tile,
                        base + selvi_ceil_div(end, storage->width) * tile);
    }
    SELVI_EACH(run, &array->element.all_runs) {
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

static selv_status list_buffers(const selv_array *array, selv_member member, spans *list) {
    for (size_t b = 0; b < array->storage.slots; b++) {
        const selvi_buffer *const buffer = &array->storage.buffers[b];
        if ((size_t)buffer->offset < member.offset + member.size && member.offset < (size_t)buffer->end &&
            SELVI_PUSH(list, array->spans[b]))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

/* Adds the spans of one array, if it is managed. Those of two arrays are never joined: a block may lie
 * between. */
static selv_status list_array(const selv_array *array, selv_member member, const selv_box *box, spans *list) {
    if (selvi_array_space(array) != SELV_SPACE_MANAGED || selvi_box_empty(box)) return SELV_OK;
    if (!member.size && !member.offset && array->ownership == SELVI_OWN &&
        selvi_box_contains(box, &array->stored))
        return SELVI_PUSH(list, *array->spans);
    spans own = {0};
    selv_status status = selvi_element_member(&array->element, &member);
    if (!status)
        status =
            array->storage.buffers ? list_buffers(array, member, &own) : list_box(array, member, box, &own);
    for (size_t i = 0; !status && i < own.count; i++) status = SELVI_PUSH(list, own.at[i]);
    free(own.at);
    return status;
}

static bool has_managed(const selv_array *array, bool shallow) {
    bool managed = selvi_array_space(array) == SELV_SPACE_MANAGED;
    for (size_t i = 0; !managed && !shallow && i < array->inner_count; i++)
        managed = has_managed(array->inner[i], false);
    return managed;
}

/* With a stream, the arrays that are listed are noted as used on it. */
static selv_status list_levels(const selv_array *array, const selv_part *part, const selv_box *box,
                               const selv_stream *stream, spans *list) {
    if (stream) selvi_array_touch(array, stream);
    selv_status status = list_array(array, array->inner ? SELV_WHOLE : part->member, box, list);
    for (int64_t i = box->lo[0]; !status && array->inner && !part->shallow && i < box->hi[0]; i++)
        status = list_levels(array->inner[i], part, &array->inner[i]->stored, stream, list);
    for (size_t n = 0; !status && array->boxes && n < array->footprint.set->count; n++) {
        const selv_array *const adopted = array->boxes->of[n].adopted;
        if (adopted) status = list_array(adopted, part->member, &adopted->stored, list);
    }
    return status;
}

static selv_status list_part(const selv_array *array, const selv_part *part, const selv_stream *stream,
                             spans *list) {
    selv_part given = SELVI_OR_DEFAULTS(part);
    selv_box box = array->stored;
    if (!has_managed(array, given.shallow))
        return SELVI_INVALID("\"%s\" is not in managed memory", array->name);
    const selv_status status = selvi_array_read_box(array, given.box, &box);
    return status ? status : list_levels(array, &given, &box, stream, list);
}

selv_status selv_array_prefetch(const selv_array *array, const selv_part *part, int location,
                                selv_stream *stream) {
    spans list = {0};
    selv_status status = array ? selvi_stream_check(stream, array->context, "the array") : SELVI_GIVEN(array);
    if (!status) status = list_part(array, part, stream, &list);
    for (size_t i = 0; !status && i < list.count; i++) status = selvi_prefetch(stream, list.at[i], location);
    free(list.at);
    return SELVI_RESULT(status);
}

selv_status selv_array_advise(const selv_array *array, const selv_part *part, selv_advice advice,
                              int location) {
    spans list = {0};
    selv_status status = array ? list_part(array, part, NULL, &list) : SELVI_GIVEN(array);
    for (size_t i = 0; !status && i < list.count; i++)
        status = selvi_advise(&array->context->device, list.at[i], advice, location);
    free(list.at);
    return SELVI_RESULT(status);
}

selv_status selv_jagged_prefetch(const selv_jagged *jagged, int location, selv_stream *stream) {
    selv_status status = SELVI_GIVEN(jagged);
    for (int n = 0; !status && n < SELVI_JAGGED_ARRAYS; n++)
        status = selv_array_prefetch(selvi_jagged_array(jagged, n), NULL, location, stream);
    return SELVI_RESULT(status);
}

selv_status selv_jagged_advise(const selv_jagged *jagged, selv_advice advice, int location) {
    selv_status status = SELVI_GIVEN(jagged);
    for (int n = 0; !status && n < SELVI_JAGGED_ARRAYS; n++)
        status = selv_array_advise(selvi_jagged_array(jagged, n), NULL, advice, location);
    return SELVI_RESULT(status);
}
