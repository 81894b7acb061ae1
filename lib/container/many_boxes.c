/* Where the boxes of an array lie in memory. */
#include "container/many_boxes.h"

#include <string.h>

static selv_status add_boxes(selv_array *array) {
    array->boxes =
        selvi_calloc(1, sizeof(selvi_many_boxes) + array->footprint.set->count * sizeof(selvi_box_memory));
    return array->boxes ? SELV_OK : SELV_ERR_MEMORY;
}

/* Each box starts a tile, so that its rows are aligned as those of an array of its own would be. */
selv_status selvi_boxes_lay_out(selv_array *array, selv_layout layout) {
    const selvi_box_set *const set = array->footprint.set;
    int64_t end = 0;
    if (add_boxes(array)) return SELV_ERR_MEMORY;
    for (size_t n = 0; n < set->count; n++) {
        selvi_storage *const storage = &array->boxes->of[n].storage;
        const selv_box stored =
            selvi_footprint_grown(&set->footprints[n], array->staggered, array->ghost, array->ghost);
        size_t bytes = 0;
        if (!selvi_storage_init(storage, layout, array->element.size, array->row_alignment, &stored,
                                &bytes) ||
            end > SELVI_MAX_INDEX)
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "the boxes have too many elements of %d bytes",
                              array->element.size);
        storage->origin += end;
        storage->cells = -1;
        end +=
            (int64_t)selvi_round_up((size_t)storage->end, (size_t)SELVI_MAX(SELV_TILE, array->row_alignment));
    }
    array->footprint.cells[0] = end;
    selvi_array_set_boxes(array);
    return SELV_OK;
}

selv_status selvi_boxes_make_views(selv_array *array) {
    const selvi_box_set *const set = array->footprint.set;
    const selvi_device *const device = &array->context->device;
    const bool for_gpu = device->can.device_tables && selvi_device_reaches(device, selvi_array_space(array));
    selv_view *views = NULL;
    selv_status status = SELVI_NEW(views, set->count);
    for (size_t n = 0; !status && n < set->count; n++) {
        selvi_box_memory *const memory = &array->boxes->of[n];
        if (!memory->adopted) memory->storage.width = array->storage.width;
        views[n] = memory->adopted ? memory->adopted->view : array->view;
        views[n].checks.label = array->label.number;
        selvi_view_place(&views[n], array, &memory->storage, &set->footprints[n]);
    }
    for (int side = 0; !status && side <= for_gpu; side++) {
        const void *table = NULL;
        status = selvi_table_create(array->context, side, views, set->count * sizeof *views,
                                    "tables of views", &table);
        array->boxes->views[side] = table;
    }
    free(views);
    return status;
}

void selvi_boxes_finish(selv_array *array) {
    if (!array->boxes) return;
    for (size_t n = 0; n < array->footprint.set->count; n++) {
        if (array->boxes->of[n].adopted) array->boxes->of[n].adopted->streams |= array->streams;
        selv_array_release(array->boxes->of[n].adopted);
    }
    for (int side = 0; side < 2; side++)
        selvi_table_free(array->context, side, array->boxes->views[side], array->streams);
    free(array->boxes);
}

/* The buffers stay the program's until all boxes have been adopted. */
static selv_status adopt_box(selv_array *array, const selv_array_options *options, size_t n) {
    selvi_box_memory *const memory = &array->boxes->of[n];
    selv_adoption adoption = options->adopt[n];
    selv_array_options own = *options;
    adoption.free = NULL;
    own.adopt = &adoption;
    own.adopt_count = 0;
    const selv_status status =
        selvi_array_create(array->context, &own, &array->footprint.set->footprints[n], &memory->adopted);
    if (status) return SELVI_FAIL(status, "for the box %zu of this rank: %s", n, selvi_cause());
    memory->storage = memory->adopted->storage;
    return SELV_OK;
}

typedef struct buffer {
    selv_span span;
    size_t box;
} buffer;

static int by_start(const void *a, const void *b) {
    return SELVI_ORDER((uintptr_t)((const buffer *)a)->span.start,
                       (uintptr_t)((const buffer *)b)->span.start);
}

/* The array takes the space of its boxes. Its one span is empty, and starts below them all. */
static selv_status join_buffers(selv_array *array) {
    SELVI_LIST(buffer) all = {0};
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && n < array->footprint.set->count; n++) {
        const selv_array *const box = array->boxes->of[n].adopted;
        if (selvi_box_empty(&box->stored)) continue;
        if (!all.count) selvi_array_set_allocator(array, box->allocator);
        if (box->allocator != array->allocator)
            status = SELVI_INVALID(
                "the box %zu of this rank is in %s memory, and an earlier one in %s memory", n,
                selvi_space_name(selvi_array_space(box)), selvi_space_name(selvi_array_space(array)));
        array->storage.layout =
            !all.count || array->storage.layout == box->storage.layout ? box->storage.layout : SELV_STRIDED;
        array->storage.loose |= box->storage.loose;
        array->mappable_cell = box->mappable_cell;
        array->has_wide_box |= selvi_array_wide(box);
        for (size_t slot = 0; !status && slot < box->storage.slots; slot++)
            status = SELVI_PUSH(&all, ((buffer){selvi_array_gapless_span(box, slot), n}));
    }
    if (all.at) qsort(all.at, all.count, sizeof *all.at, by_start);
    for (size_t n = 1; !status && n < all.count; n++) {
        if (selvi_spans_overlap(all.at[n - 1].span, all.at[n].span))
            status = SELVI_INVALID("the buffers for the boxes %zu and %zu of this rank overlap; each has to "
                                   "hold its box and its ghost layers",
                                   all.at[n - 1].box, all.at[n].box);
    }
    if (all.count)
        array->spans->start =
            (const char *)all.at->span.start - (uintptr_t)all.at->span.start % SELV_ALIGNMENT;
    free(all.at);
    return status;
}

selv_status selvi_boxes_adopt(selv_array *array, const selv_array_options *options) {
    const size_t count = array->footprint.set->count;
    if (options->adopt_count != (int64_t)count)
        return SELVI_INVALID("options->adopt_count is %" PRId64
                             ", but this rank has %zu box%s, each of which needs an adoption",
                             options->adopt_count, count, count == 1 ? "" : "es");
    array->ownership = SELVI_ADOPTED;
    array->storage = (selvi_storage){
        .layout = SELV_AOS, .record_size = array->element.size, .width = 1, .cells = -1, .slots = 1};
    selv_status status = SELVI_NEW(array->spans, 1) ? SELV_ERR_MEMORY : add_boxes(array);
    for (size_t n = 0; !status && n < count; n++) status = adopt_box(array, options, n);
    if (!status) status = join_buffers(array);
    if (status) return status;
    selvi_array_set_view(array);
    status = selvi_boxes_make_views(array);
    for (size_t n = 0; !status && n < count; n++) array->boxes->of[n].adopted->free = options->adopt[n].free;
    return status;
}

/* From the start of the array's one span to that of one of a box's. */
static int64_t offset_of(const selv_array *array, size_t box, size_t slot) {
    return (int64_t)((uintptr_t)selvi_box_records(array, box).spans[slot].start -
                     (uintptr_t)array->spans->start);
}

selvi_slot_column selvi_box_column(const selv_array *array, size_t box, uint32_t slot, selvi_run run,
                                   const int64_t at[]) {
    selvi_slot_column column = selvi_stored_column(selvi_box_records(array, box).storage, slot, run, at);
    if (!array->boxes) return column;
    column.offset += offset_of(array, box, column.slot - slot);
    column.slot = slot;
    return column;
}

bool selvi_boxes_lie_alike(const selv_array *a, const selv_array *b) {
    return a->ownership == SELVI_OWN && b->ownership == SELVI_OWN && a->row_alignment == b->row_alignment &&
           memcmp(a->ghost, b->ghost, sizeof a->ghost) == 0;
}

bool selvi_boxes_fit(const selv_array *planned, const selv_array *other) {
    if (planned->ownership != SELVI_ADOPTED || other->ownership != SELVI_ADOPTED)
        return selvi_boxes_lie_alike(planned, other);
    bool fit = true;
    for (size_t n = 0; fit && n < planned->footprint.set->count; n++) {
        fit = selvi_storage_fits(&planned->boxes->of[n].storage, &other->boxes->of[n].storage);
        for (size_t slot = 0; fit && slot < planned->boxes->of[n].storage.slots; slot++)
            fit = offset_of(planned, n, slot) == offset_of(other, n, slot);
    }
    return fit;
}
