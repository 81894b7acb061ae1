/* A member of an array as an address and strides. */
#include "container/array.h"

static selv_status read_member(const selv_array *array, selv_member member, selvi_run *run) {
    selv_status status = selvi_array_check_flat(array);
    if (!status) status = selvi_array_check_one_box(array);
    if (!status) status = selvi_element_member(&array->element, &member);
    if (status) return status;
    const selv_type type = selvi_element_member_type(&array->element, member);
    if (!type)
        return SELVI_INVALID("this member of %s has scalars of several types, or gaps; name a part of it",
                             array->element.name);
    *run = (selvi_run){type, (int32_t)member.offset, (int32_t)(member.size / (size_t)selvi_type_size(type))};
    return SELV_OK;
}

/* The strides of a column whose elements are a constant distance apart. */
static void describe(const selv_array *array, selvi_run run, selv_strided_member *info) {
    const selv_column column = selvi_records_column(selvi_array_records(array), run, array->stored.lo);
    *info = (selv_strided_member){
        .data = selvi_box_empty(&array->stored) ? NULL : column.base + column.first * column.lane,
        .type = run.type,
        .space = selvi_array_space(array),
        .axes = array->footprint.axes,
        .components = run.count,
        .component_stride = run.count > 1 ? column.step : selvi_type_size(run.type)};
    for (int a = 0; a < info->axes; a++) {
        info->extent[a] = array->stored.hi[a] - array->stored.lo[a];
        info->ghost[a] = array->ghost[a];
        info->stride[a] = column.stride[a] * column.lane;
    }
}

static selv_status check_strided(const selv_array *array, selvi_run run) {
    if (array->storage.layout == SELV_AOSOA && !selvi_element_single(&array->element))
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                          "\"%s\" is AoSoA, whose tiles no strides describe; convert it to SoA or AoS",
                          array->name);
    if (selvi_run_clip(run, &array->storage).count == run.count) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                      "this member lies in several buffers of \"%s\"; name a part of it", array->name);
}

selv_status selv_array_query_member(const selv_array *array, selv_member member, selv_strided_member *info) {
    selvi_run run = {SELV_TYPE_RECORD, 0, 0};
    selv_status status = array ? SELVI_GIVEN(info) : SELVI_GIVEN(array);
    if (!status) status = read_member(array, member, &run);
    if (!status) status = check_strided(array, run);
    if (!status) describe(array, run, info);
    return SELVI_RESULT(status);
}
