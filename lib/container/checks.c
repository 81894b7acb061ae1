/* What calls ask of the arrays that they are given. */
#include "container/array.h"

#include <inttypes.h>

selv_status selvi_array_check_recordable(const selv_array *array, const selv_stream *stream,
                                         const char *what) {
    if (!array) return SELVI_INVALID("%s is NULL", what);
    const selv_status status = selvi_stream_check_recordable(stream, array->context, what);
    return status ? status : selvi_array_check_flat(array);
}

selv_status selvi_array_check_any_boxes(const selv_array *array, const selv_stream *stream,
                                        const char *what) {
    const selv_status status = selvi_array_check_recordable(array, stream, what);
    return status ? status : selvi_recording_refuse(stream, NULL);
}

selv_status selvi_array_check(const selv_array *array, const selv_stream *stream, const char *what) {
    const selv_status status = selvi_array_check_any_boxes(array, stream, what);
    return status ? status : selvi_array_check_one_box(array);
}

selv_status selvi_array_check_line(const selv_array *array, const selv_stream *stream, const char *what) {
    const selv_status status = selvi_array_check(array, stream, what);
    if (status || array->footprint.axes == 1) return status;
    return SELVI_INVALID("%s (\"%s\") has %d axes, where one is needed", what, array->name,
                         array->footprint.axes);
}

selv_status selvi_array_check_record(const selv_array *array, const selv_record *record) {
    if (!record) return SELVI_GIVEN(record);
    if (selvi_element_is(&array->element, record)) return SELV_OK;
    return SELVI_INVALID("\"%s\" holds %s, which is not this record", array->name, array->element.name);
}

selv_status selv_array_check_record_(const selv_array *array, const selv_record *record) {
    return selvi_name_call("selv::array",
                           array ? selvi_array_check_record(array, record) : SELVI_GIVEN(array));
}

selv_status selvi_array_check_same_record(const selv_array *to, const selv_array *from) {
    if (selvi_element_same(&to->element, &from->element)) return SELV_OK;
    return SELVI_INVALID("to holds %s of %d bytes, and from holds %s of %d", to->element.name,
                         to->element.size, from->element.name, from->element.size);
}

selv_status selvi_array_check_same_extents(const selv_array *to, const selv_array *from) {
    if (to->boxes && from->boxes && to->staggered != from->staggered)
        return SELVI_INVALID("to and from are staggered on different axes");
    for (int a = 0; !to->boxes && !from->boxes && a < SELV_MAX_AXES; a++) {
        if (selv_extent_(&to->view.map, a) != selv_extent_(&from->view.map, a))
            return SELVI_INVALID("on axis %d, to has the extent %" PRId64 " and from has %" PRId64, a,
                                 selv_extent_(&to->view.map, a), selv_extent_(&from->view.map, a));
    }
    return selvi_footprint_check_place(&to->footprint, "to", &from->footprint, "from");
}

selv_status selvi_footprint_check_place(const selvi_footprint *one, const char *what,
                                        const selvi_footprint *other, const char *other_what) {
    const bool many = selvi_footprint_has_many_boxes(one);
    if (many != selvi_footprint_has_many_boxes(other))
        return SELVI_INVALID("%s has %s, and %s has %s: they belong to different grids", what,
                             many ? "many boxes" : "one box", other_what, many ? "one" : "many");
    if (many && one->set->places != other->set->places)
        return SELVI_INVALID("%s and %s have different boxes: they belong to different grids", what,
                             other_what);
    for (int a = 0; one->on_grid && other->on_grid && a < SELV_MAX_AXES; a++) {
        if (one->global[a] != other->global[a])
            return SELVI_INVALID("%s begins at the global index %" PRId64 " on axis %d, and %s at %" PRId64
                                 ": they belong to different grids",
                                 what, one->global[a], a, other_what, other->global[a]);
    }
    return SELV_OK;
}

selv_box selvi_array_box_in_root(const selv_array *array, const selv_box *box) {
    const selv_array *const root = selvi_array_root(array);
    selv_box moved = *box;
    SELVI_EACH_AXIS(a) {
        moved.lo[a] += array->footprint.global[a] - root->footprint.global[a];
        moved.hi[a] += array->footprint.global[a] - root->footprint.global[a];
    }
    return moved;
}

/* Arrays that adopt one block may interleave, so they are compared by where their first scalars lie. */
bool selvi_arrays_share_cells(const selv_array *a, const selv_array *b) {
    if (!selvi_arrays_overlap(a, b)) return false;
    if (selvi_array_root(a) == selvi_array_root(b)) return true;
    if (a->boxes || b->boxes) return false;
    const selv_column one = selvi_records_column(selvi_array_records(a), *a->element.runs.at, a->stored.lo);
    const selv_column other = selvi_records_column(selvi_array_records(b), *b->element.runs.at, b->stored.lo);
    return selv_column_at(&one, 0, 0, 0) == selv_column_at(&other, 0, 0, 0);
}

bool selvi_arrays_overlap(const selv_array *a, const selv_array *b) {
    const selv_box one = selvi_array_box_in_root(a, &a->stored),
                   other = selvi_array_box_in_root(b, &b->stored);
    if (selvi_box_empty(&one) || selvi_box_empty(&other)) return false;
    if (selvi_array_root(a) == selvi_array_root(b))
        return a->boxes || b->boxes || (a->box == b->box && selvi_boxes_overlap(&one, &other));
    bool shared = false;
    for (size_t pair = 0; pair < a->storage.slots * b->storage.slots; pair++)
        shared |= selvi_spans_overlap(a->spans[pair / b->storage.slots], b->spans[pair % b->storage.slots]);
    return shared;
}

selv_status selvi_array_check_reached(const selv_array *array, const selv_context *context,
                                      const char *what) {
    if (!array) return SELVI_INVALID("%s is NULL", what);
    if (array->context != context)
        return SELVI_INVALID("%s (\"%s\") is of another context", what, array->name);
    if (selvi_device_reaches(&context->device, selvi_array_space(array)))
        return selvi_array_check_unmapped(array);
    return SELVI_INVALID(
        "%s (\"%s\") is in host memory, which %s cannot reach; use device, pinned or managed memory", what,
        array->name, context->device.ops->name);
}

selv_status selvi_array_position(const selv_array *array, selv_member member, int axes, selvi_run *position) {
    const selv_status status =
        selvi_element_position(&array->element, member, axes, "options->position", position);
    if (status || selvi_run_clip(*position, &array->storage).count == axes) return status;
    return SELVI_INVALID("options->position lies in more than one buffer of \"%s\"", array->name);
}

selv_status selvi_array_read_box(const selv_array *array, const selv_box *given, selv_box *box) {
    if (given && array->boxes) return selvi_array_check_one_box(array);
    const selv_status status = given ? selvi_box_read(given, array->footprint.axes, box) : SELV_OK;
    if (status || selvi_box_empty(box) || selvi_box_contains(&array->stored, box)) return status;
    return SELVI_INVALID("the box does not lie within \"%s\"", array->name);
}

selv_status selvi_array_check_movable(const selv_array *array, long own_pins) {
    if (array->ownership != SELVI_OWN)
        return SELVI_FAIL(SELV_ERR_STATE, "\"%s\" is %s, so its storage cannot change", array->name,
                          array->ownership == SELVI_SLICE ? "a slice" : "adopted memory");
    if (array->pins <= own_pins) return SELV_OK;
    return SELVI_FAIL(
        SELV_ERR_STATE,
        "\"%s\" is in use by %s, a nested or jagged array, an open MPI buffer, or an exchange in flight",
        array->name, array->boxes ? "an array from selv_array_box()" : "a slice");
}
