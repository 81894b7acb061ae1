/* The ranges and the shape of an array. */
#include "base/options.h"
#include "container/array.h"

static selv_range range_of(const selv_array *array, int kind, const int grown[SELV_MAX_AXES], selv_box box) {
    return array->boxes
               ? selvi_box_set_range(array->footprint.set, kind, array->staggered, grown, grown)
               : selv_range_box(array->footprint.axes, selvi_box_reported(box, array->footprint.axes));
}

selv_range selv_array_owned(const selv_array *array) {
    return array ? range_of(array, SELVI_OWNED, NULL, array->owned) : (selv_range){0};
}

selv_range selv_array_stored(const selv_array *array) {
    return array ? range_of(array, SELVI_GROWN, array->ghost, array->stored) : (selv_range){0};
}

selv_range selv_array_grown(const selv_array *array, int layers) {
    int grown[SELV_MAX_AXES];
    bool fits = layers >= 0, grows = !layers;
    if (!array) return (selv_range){0};
    SELVI_EACH_AXIS(a) {
        grown[a] = array->ghost[a] ? layers : 0;
        fits &= grown[a] <= array->ghost[a];
        grows |= grown[a] > 0;
    }
    return fits && grows
               ? range_of(array, SELVI_GROWN, grown,
                          selvi_footprint_grown(&array->footprint, array->staggered, grown, grown))
               : (selv_range){
                     .refusal_ =
                         "selv_array_grown() was asked for fewer than 0 layers, or more than the array has"};
}

selv_range selv_array_boundary(const selv_array *array, int axis, int direction) {
    if (!array) return (selv_range){0};
    if (axis < 0 || axis >= array->footprint.axes)
        return (selv_range){.refusal_ = "selv_array_boundary() was given an axis that the array lacks"};
    if (direction != -1 && direction != 1)
        return (selv_range){.refusal_ = "the direction of selv_array_boundary() has to be -1 or 1"};
    const int side = 2 * axis + (direction > 0);
    return range_of(array, SELVI_SIDE + side, array->ghost,
                    selvi_footprint_beyond(&array->footprint, array->staggered, array->stored, side));
}

static int64_t count_elements(const selv_array *array) {
    if (!array->inner) return selvi_box_volume(&array->owned);
    int64_t elements = 0;
    for (size_t i = 0; i < array->inner_count; i++) elements += count_elements(array->inner[i]);
    return elements;
}

selv_status selv_array_owned_shape(const selv_array *array, selv_shape *shape) {
    const selv_status status = array ? selvi_array_check_one_box(array) : SELVI_GIVEN(array);
    if (status) return SELVI_RESULT(status);
    selv_shape ours = {.axes = array->footprint.axes, .elements = count_elements(array)};
    for (int a = 0; a < selvi_reported_axes(ours.axes); a++) {
        ours.extent[a] = array->owned.hi[a];
        ours.global[a] = selv_global_(&array->view.map, a);
        ours.global_extent[a] = selv_whole_extent_(&array->view.map, a);
    }
    return SELVI_RESULT(SELVI_WRITE(shape, &ours));
}
