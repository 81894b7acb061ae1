/* Who owns which cells. Pure geometry, the same on every rank. */
#ifndef SELVI_GRID_PARTITION_H
#define SELVI_GRID_PARTITION_H

#include "base/box.h"
#include "base/host.h"

#include <selvage/grid.h>

typedef SELVI_LIST(int) selvi_ranks;

typedef struct selvi_partition {
    int axes, ranks;
    int64_t extent[SELV_MAX_AXES];
    bool periodic[SELV_MAX_AXES];
    /* Either a process grid, whose places count along axis 0 first, */
    int parts[SELV_MAX_AXES];
    int64_t *cuts[SELV_MAX_AXES]; /* parts + 1 on each axis */
    int *rank_at, *place_of;      /* NULL where each rank has the place of its own number */
    /* or a box for each rank. */
    selv_box *boxes;
} selvi_partition;

/* Reads the options. If they give a box, the caller then gathers all of `boxes`. */
selv_status selvi_partition_init(selvi_partition *partition, const selv_grid_options *options, int ranks,
                                 int rank);
selv_status selvi_partition_coarsen(selvi_partition *coarse, const selvi_partition *fine,
                                    const selv_coarsen_options *options);
/* A partition comes zeroed, and is to be finished even if making it failed. */
void selvi_partition_finish(selvi_partition *partition);

/* Checks that the box of `rank` overlaps no other, and that together they fill the grid. */
selv_status selvi_partition_check_boxes(const selvi_partition *partition, int rank);

void selvi_partition_coords(const selvi_partition *partition, int rank, int coords[SELV_MAX_AXES]);
selv_box selvi_partition_box(const selvi_partition *partition, int rank);
uint64_t selvi_partition_hash(const selvi_partition *partition);
/* Leaves out the ranks' boxes and places. */
uint64_t selvi_partition_hash_cuts(const selvi_partition *partition);

/* Whether a box owns the last point of a staggered axis, which has no cell above it. */
static inline bool selvi_owns_last_point(const selvi_partition *partition, const selv_box *box, int axis) {
    return !partition->periodic[axis] && box->hi[axis] == partition->extent[axis] &&
           box->lo[axis] < box->hi[axis];
}

/* The ranks, in order, whose boxes or their periodic images come within `reach` of that of `rank`. */
selv_status selvi_partition_near(const selvi_partition *partition, int rank,
                                 const int64_t reach[SELV_MAX_AXES], selvi_ranks *near);

#endif
