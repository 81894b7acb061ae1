/* The layout and the padding of an array that leaves them to the library, and how a profile shows them. */
#include "container/array.h"

#include <string.h>

/* A GPU stores whole sectors only in rows that start on one. A CPU gains from aligned vectors, but a longer
 * gap between rows stops its prefetcher. Padding may add an eighth to a row. */
enum { GPU_ALIGNMENT = SELV_TILE, CPU_ALIGNMENT = 4, ROW_OVER_PADDING = 8 };

selv_layout selvi_array_resolve_layout(const selv_array *array, selv_layout layout) {
    if (layout == SELV_LAYOUT_AUTO) return selvi_layouts_choose(&array->context->layouts, array->name);
    return layout ? layout : SELV_SOA;
}

/* A single scalar gains less than its halo loses. Of many boxes, the first stands for all. */
int selvi_array_best_alignment(const selv_array *array, selv_layout layout) {
    const selvi_footprint *footprint = &array->footprint;
    if (selvi_footprint_has_many_boxes(footprint) && footprint->set->count)
        footprint = footprint->set->footprints;
    if (layout == SELV_AOS || footprint->axes == 1 || selvi_element_single(&array->element)) return 1;
    const int64_t row = footprint->cells[0] + (array->staggered & 1) + 2 * (int64_t)array->ghost[0];
    if (layout == SELV_AOSOA && row >= 2 * (int64_t)SELV_TILE) return SELV_TILE;
    int alignment = array->context->device.can.thread_blocks ? GPU_ALIGNMENT : CPU_ALIGNMENT;
    while ((-row & (alignment - 1)) * ROW_OVER_PADDING > row) alignment /= 2;
    return alignment < CPU_ALIGNMENT ? 1 : alignment;
}

void selvi_array_add_to_key(const selv_array *array, selvi_profile_key *key) {
    char entry[sizeof key->layouts] = "", all[sizeof key->layouts + 2] = "";
    if (array && array->inner) array = array->leaf;
    if (!array || (selvi_element_single(&array->element) && array->storage.layout != SELV_STRIDED)) return;
    selvi_append(entry, sizeof entry, ",%s:%s,", array->name, selvi_layout_name(array->storage.layout));
    selvi_append(all, sizeof all, ",%s,", key->layouts);
    if (strstr(all, entry)) return;
    selvi_append(key->layouts, sizeof key->layouts, "%s%s:%s", *key->layouts ? "," : "", array->name,
                 selvi_layout_name(array->storage.layout));
}
