/* Which points the boxes of a partition own, and which they leave uncovered. `staggered` has a bit for each
 * axis. */
#ifndef SELVI_GRID_COVER_H
#define SELVI_GRID_COVER_H

#include "grid/partition.h"

/* Appends the points that a box owns, in global indices, if the grid repeats with this period. Of the cells
 * around a point, the highest one that is in a box decides, and the last axis counts most. A box thus owns
 * its last points only at an edge or below a gap. */
selv_status selvi_partition_points(const selvi_partition *partition, const selv_box *box, unsigned staggered,
                                   const int64_t period[SELV_MAX_AXES], selvi_boxes *parts);

enum { SELVI_ANY_RANK = -1 };

/* Appends the parts of `points` that are in no box of `rank`, nor in a periodic image of one. */
selv_status selvi_partition_uncovered(const selvi_partition *partition, const selv_box *points,
                                      unsigned staggered, int rank, selvi_boxes *parts);

#endif
