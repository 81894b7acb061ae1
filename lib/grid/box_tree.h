/* A bounding-volume hierarchy over boxes that do not overlap, in a form that is searched with no stack. */
#ifndef SELVI_GRID_BOX_TREE_H
#define SELVI_GRID_BOX_TREE_H

#include "base/box.h"
#include "base/host.h"

/* Each node is followed by its descendants. A search that misses its bounds goes on at `end`. */
typedef struct selvi_box_node {
    selv_box bounds;
    int64_t end;
    int64_t box; /* for a leaf, the number of its box; otherwise -1 */
} selvi_box_node;

typedef SELVI_LIST(selvi_box_node) selvi_box_tree;

/* Empty boxes are left out. The tree comes zeroed, and the caller frees `at` even after a failure. */
selv_status selvi_box_tree_build(const selv_box *boxes, size_t count, selvi_box_tree *tree);

#endif
