/* Arrays that share a box of another's cells. */
#include "container/array.h"

#include <string.h>

static selv_status share(selv_array *slice, selv_array *parent, const int64_t at[]) {
    const selvi_storage *const theirs = &parent->storage;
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
    memcpy(slice->spans, parent->spans, ours->slots * sizeof *slice->spans);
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
    }
    const selv_array_options options = {.allocator = parent->allocator, .name = parent->name};
    selv_array *made = NULL;
    status = selvi_array_describe(parent->context, &options, &footprint, &parent->element, &made);
    if (!status) status = share(made, parent, selvi_box_empty(&part) ? parent->stored.lo : part.lo);
    if (status)
        selv_array_release(made);
    else
        *slice = made;
    return SELVI_RESULT(status);
}
