/* Arrays that share a box of another's cells, or one of its many boxes. */
#include "container/many_boxes.h"

#include <string.h>

static selv_status share(selv_array *slice, selv_array *parent, selvi_records records, const int64_t at[]) {
    const selvi_storage *const theirs = records.storage;
    selvi_storage *const ours = &slice->storage;
    slice->ownership = SELVI_SLICE;
    slice->parent = selvi_array_pin(parent);
    slice->policy = parent->policy;
    slice->capacity = selvi_box_volume(&slice->stored);
    *ours = *theirs;
    ours->cells = -1;
    ours->origin = selvi_storage_number(theirs, at);
    ours->buffers = NULL;
    if (SELVI_NEW(slice->spans, ours->slots) || (theirs->buffers && SELVI_NEW(ours->buffers, ours->slots)))
        return SELV_ERR_MEMORY;
    memcpy(slice->spans, records.spans, ours->slots * sizeof *slice->spans);
    for (size_t b = 0; theirs->buffers && b < ours->slots; b++) {
        ours->buffers[b] = theirs->buffers[b];
        SELVI_EACH_AXIS(a) ours->buffers[b].origin += at[a] * ours->buffers[b].stride[a];
    }
    selvi_array_set_view(slice);
    return selvi_array_make_tables(slice);
}

selv_status selv_array_slice(selv_array *parent, const selv_box *box, selv_array **slice) {
    selv_box part;
    selv_status status = parent ? SELVI_GIVEN(slice) : SELVI_GIVEN(parent);
    if (!status) status = box ? selvi_array_check_flat(parent) : SELVI_GIVEN(box);
    if (!status) status = selvi_array_read_box(parent, box, &part);
    if (status) return SELVI_RESULT(status);
    selvi_footprint footprint = {.axes = parent->footprint.axes};
    SELVI_EACH_AXIS(a) {
        footprint.cells[a] = SELVI_MAX(part.hi[a] - part.lo[a], 0);
        footprint.global[a] = parent->footprint.global[a] + part.lo[a];
        footprint.whole[a] = selv_whole_extent_(&parent->view.map, a);
    }
    const selv_array_options options = {.allocator = parent->allocator, .name = parent->name};
    selv_array *made = NULL;
    status = selvi_array_describe(parent->context, &options, &footprint, &parent->element, &made);
    if (!status) made->box = parent->box;
    if (!status)
        status = share(made, parent, selvi_array_records(parent),
                       selvi_box_empty(&part) ? parent->stored.lo : part.lo);
    return SELVI_RESULT(selvi_array_publish(status, made, slice));
}

/* A box below a gap owns its last points too. An ordinary array can say so only if they make a box. */
static selv_status footprint_of_box(const selv_array *array, size_t box, selvi_footprint *footprint) {
    const selvi_box_set *const set = array->footprint.set;
    selvi_boxes owned = {0};
    *footprint = set->footprints[box];
    if (!array->staggered) return SELV_OK;
    const selv_range range = selv_array_owned(array);
    const selv_status status = set->list(set, &range.rule_, box, &owned);
    for (int a = 0; owned.count == 1 && a < SELV_MAX_AXES; a++)
        footprint->owns_last_point[a] |= owned.at->hi[a] > footprint->cells[a];
    free(owned.at);
    return status;
}

selv_status selvi_array_box(const selv_array *array, size_t box, selv_array **one) {
    static const int64_t first_cell[SELV_MAX_AXES] = {0};
    selv_array *const whole = (selv_array *)array, *made = NULL;
    if (!array->boxes) return selv_array_retain(*one = whole);
    selv_array_options options = {
        .allocator = array->allocator, .name = array->name, .row_alignment = array->row_alignment};
    selvi_array_copy_shape(array, &options);
    selvi_footprint footprint;
    selv_status status = footprint_of_box(array, box, &footprint);
    if (!status) status = selvi_array_describe(array->context, &options, &footprint, &array->element, &made);
    if (!status) made->box = 1 + box;
    if (!status) status = share(made, whole, selvi_box_records(array, box), first_cell);
    return selvi_array_publish(status, made, one);
}

selv_status selv_array_box(selv_array *array, int64_t box, selv_array **one) {
    selv_status status = array ? SELVI_GIVEN(one) : SELVI_GIVEN(array);
    if (!status) status = selvi_check_own_box(box, array->boxes ? array->footprint.set->count : 1);
    return SELVI_RESULT(status ? status : selvi_array_box(array, (size_t)box, one));
}
