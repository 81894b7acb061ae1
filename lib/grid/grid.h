/* Grids as plans see them. */
#ifndef SELVI_GRID_GRID_H
#define SELVI_GRID_GRID_H

#include "container/array.h"
#include "grid/partition.h"
#include "mpi/world.h"

struct selv_grid {
    selvi_box_set own;
    selvi_box_numbers numbers; /* of those boxes, in order */
    selvi_partition partition;
    uint64_t hash;
    int rank;
    selvi_footprint footprint; /* of its arrays */
};

static inline selv_grid *selvi_grid_retain(const selv_grid *grid) {
    return (selv_grid *)selvi_box_set_retain(&grid->own);
}

/* NULL for an array that was not made on a grid, such as a slice. */
static inline const selv_grid *selvi_grid_of(const selv_array *array) {
    return (const selv_grid *)array->footprint.set;
}

/* Fills in `own` and what follows from it, once the grid has its partition and its rank. */
selv_status selvi_grid_find_own(selv_grid *grid);

/* One of this rank's boxes, in global indices. */
static inline selv_box selvi_grid_own_box(const selv_grid *grid, size_t box) {
    const selvi_footprint *const footprint = &grid->own.footprints[box];
    return selvi_box_moved(selvi_footprint_owned(footprint, 0), footprint->global, 1);
}

/* The index among this rank's of a box that it owns. */
size_t selvi_grid_index_of(const selv_grid *grid, int32_t number);

/* The cells of a box from which a stencil of these widths reaches no ghost cell, in local indices. */
selv_box selvi_core_of(const selvi_footprint *box, const int low[SELV_MAX_AXES],
                       const int high[SELV_MAX_AXES]);

#endif
