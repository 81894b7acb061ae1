/* The boxes of a grid, and their owners. Pure geometry, the same on every rank. */
#ifndef SELVI_GRID_PARTITION_H
#define SELVI_GRID_PARTITION_H

#include "grid/box_tree.h"

#include <selvage/grid.h>

typedef struct selvi_partition {
    int axes, ranks;
    int64_t extent[SELV_MAX_AXES];
    int64_t period[SELV_MAX_AXES]; /* the extent, or 0 on an axis that is not periodic */
    int64_t count;                 /* of boxes */
    bool many_boxes;               /* otherwise a box has the number of its rank */
    /* Either a lattice. With many boxes they are numbered along a curve, and each rank has a stretch of that.
     * Otherwise the places count along axis 0 first. */
    int parts[SELV_MAX_AXES];
    int64_t *cuts[SELV_MAX_AXES]; /* parts + 1 on each axis */
    int *rank_at, *place_of;      /* NULL where each rank has the place of its own number */
    /* Or a list. */
    selvi_box_tree tree;
    int *owners;   /* with many boxes */
    bool has_gaps; /* some cells are in no box */
} selvi_partition;

static inline bool selvi_partition_is_list(const selvi_partition *partition) {
    return !partition->parts[0];
}

/* All cells of the grid. */
static inline selv_box selvi_partition_domain(const selvi_partition *partition) {
    selv_box domain = {{0}, {0}};
    SELVI_EACH_AXIS(a) domain.hi[a] = partition->extent[a];
    return domain;
}

/* Reads the options. If they give this rank's box, it is checked and put in `*own`. The caller then gathers
 * all ranks' for selvi_partition_take_gathered(). */
selv_status selvi_partition_init(selvi_partition *partition, const selv_grid_options *options, int ranks,
                                 selv_box *own);
selv_status selvi_partition_coarsen(selvi_partition *coarse, const selvi_partition *fine,
                                    const selv_coarsen_options *options);
/* A partition comes zeroed, and is to be finished even if making it failed. */
void selvi_partition_finish(selvi_partition *partition);

/* For the former: the list of the options, and its owners. */
selv_status selvi_partition_read_list(selvi_partition *partition, const selv_grid_options *options);
selv_status selvi_partition_take_gathered(selvi_partition *partition, const selv_box *boxes);

/* The last step for a list whose boxes are set. */
selv_status selvi_partition_index_list(selvi_partition *partition);

/* Fails if one of these boxes overlaps any other. */
selv_status selvi_partition_check_apart(const selvi_partition *partition, const selvi_box_numbers *numbers);

/* For a lattice. */
void selvi_partition_coords(const selvi_partition *partition, int32_t number, int coords[SELV_MAX_AXES]);
int32_t selvi_partition_number(const selvi_partition *partition, const int coords[SELV_MAX_AXES]);

selv_box selvi_partition_box(const selvi_partition *partition, int32_t number);
int selvi_partition_owner(const selvi_partition *partition, int32_t number);

/* Appends a rank's boxes, in order. */
selv_status selvi_partition_boxes_of(const selvi_partition *partition, int rank, selvi_box_numbers *numbers);

uint64_t selvi_partition_hash(const selvi_partition *partition);
/* Leaves out a list, and the ranks' places. */
uint64_t selvi_partition_hash_cuts(const selvi_partition *partition);

/* Whether a box owns the last point of a staggered axis, which has no cell above it. */
static inline bool selvi_owns_last_point(const selvi_partition *partition, const selv_box *box, int axis) {
    return !partition->period[axis] && box->hi[axis] == partition->extent[axis] &&
           box->lo[axis] < box->hi[axis];
}

/* Replaces the list by the boxes, in order, that overlap or touch `around`, or would if they were moved by
 * whole periods. Touching counts because an empty box has a position, and a staggered array has points there.
 */
selv_status selvi_partition_find(const selvi_partition *partition, const selv_box *around,
                                 const int64_t period[SELV_MAX_AXES], bool with_empty,
                                 selvi_box_numbers *found);

#endif
