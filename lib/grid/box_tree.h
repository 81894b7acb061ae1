/*
 * A list of boxes, and a packed R-tree for searching it. The leaves are the boxes in the order of a Z-order
 * curve through their lower corners. Each node of a higher level bounds SELVI_TREE_FANOUT of the level below.
 */
#ifndef SELVI_GRID_BOX_TREE_H
#define SELVI_GRID_BOX_TREE_H

#include "base/box.h"

enum { SELVI_TREE_FANOUT = 4, SELVI_TREE_LEVELS = 17, SELVI_MOST_BOXES = INT32_MAX };

typedef SELVI_LIST(int32_t) selvi_box_numbers;

typedef struct selvi_box_tree {
    int axes, top;                                              /* the latter is the level of the root */
    int64_t count[SELVI_TREE_LEVELS], first[SELVI_TREE_LEVELS]; /* of each level, in the two lists below */
    int64_t *corners; /* two for each axis: of the boxes by their numbers, and then of the nodes */
    bool *has_cells;
    int32_t *order; /* the number of each leaf's box */
} selvi_box_tree;

/* Makes room for the boxes, which the caller then sets. The tree comes zeroed, and is to be finished even if
 * this fails. */
selv_status selvi_box_tree_init(selvi_box_tree *tree, int axes, int64_t count);
void selvi_box_tree_set(selvi_box_tree *tree, int64_t number, const selv_box *box);

/* No box has a negative index. */
selv_status selvi_box_tree_build(selvi_box_tree *tree);
void selvi_box_tree_finish(selvi_box_tree *tree);

selv_box selvi_box_tree_box(const selvi_box_tree *tree, int64_t number);

/* Divides two or more leaves that follow each other where the curve crosses its coarsest plane between them,
 * and gives the first one beyond that. The two parts overlap less than the tree's own nodes do. */
int64_t selvi_box_tree_divide(const selvi_box_tree *tree, int64_t first, int64_t end);

/* Appends the boxes that overlap or touch `around`, in no order. */
selv_status selvi_box_tree_find(const selvi_box_tree *tree, const selv_box *around, bool with_empty,
                                selvi_box_numbers *found);

#endif
