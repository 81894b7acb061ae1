#include "grid/box_tree.h"

typedef struct leaves {
    selvi_box_node *first, *end;
} leaves;

/* Also gives the highest of their lower corners. */
static selv_box bounds_of(leaves all, int64_t last_lo[SELV_MAX_AXES]) {
    selv_box bounds = all.first->bounds;
    SELVI_EACH_AXIS(a) last_lo[a] = bounds.lo[a];
    for (const selvi_box_node *it = all.first; it < all.end; it++) {
        SELVI_EACH_AXIS(a) {
            bounds.lo[a] = SELVI_MIN(bounds.lo[a], it->bounds.lo[a]);
            bounds.hi[a] = SELVI_MAX(bounds.hi[a], it->bounds.hi[a]);
            last_lo[a] = SELVI_MAX(last_lo[a], it->bounds.lo[a]);
        }
    }
    return bounds;
}

/* Moves those that start at or below the plane to the front, and gives the first of the others. */
static selvi_box_node *divide(leaves all, int axis, int64_t plane) {
    selvi_box_node *rest = all.first;
    for (selvi_box_node *it = all.first; it < all.end; it++) {
        if (it->bounds.lo[axis] > plane) continue;
        const selvi_box_node low = *it;
        *it = *rest;
        *rest++ = low;
    }
    return rest;
}

/* Each split halves the spread of the lower corners on one axis. That needs no sorting, keeps the layers of a
 * lattice whole, and bounds the depth by the bits of the grid's volume. */
static void add_subtree(leaves all, selvi_box_tree *tree) {
    selvi_box_node *const node = &tree->at[tree->count++];
    int64_t last_lo[SELV_MAX_AXES];
    const selv_box bounds = bounds_of(all, last_lo);
    int widest = 0;
    SELVI_EACH_AXIS(a) widest = last_lo[a] - bounds.lo[a] > last_lo[widest] - bounds.lo[widest] ? a : widest;
    const int64_t spread = last_lo[widest] - bounds.lo[widest];
    *node = (selvi_box_node){bounds, .box = spread ? -1 : all.first->box};
    if (spread) {
        selvi_box_node *const middle = divide(all, widest, bounds.lo[widest] + spread / 2);
        add_subtree((leaves){all.first, middle}, tree);
        add_subtree((leaves){middle, all.end}, tree);
    }
    node->end = (int64_t)tree->count;
}

selv_status selvi_box_tree_build(const selv_box *boxes, size_t count, selvi_box_tree *tree) {
    leaves all = {NULL, NULL};
    if (SELVI_NEW(tree->at, 2 * count) || SELVI_NEW(all.first, count)) return SELV_ERR_MEMORY;
    tree->capacity = 2 * count;
    all.end = all.first;
    for (size_t n = 0; n < count; n++) {
        if (!selvi_box_empty(&boxes[n])) *all.end++ = (selvi_box_node){boxes[n], .box = (int64_t)n};
    }
    if (all.end > all.first) add_subtree(all, tree);
    free(all.first);
    return SELV_OK;
}
