/* Grids as plans see them. */
#ifndef SELVI_GRID_GRID_H
#define SELVI_GRID_GRID_H

#include "container/array.h"
#include "grid/partition.h"
#include "mpi/world.h"

struct selv_grid {
    selv_context *context;
    selvi_partition partition;
    uint64_t hash;
    int rank;
    selvi_footprint footprint;
    selvi_refs refs;
};

/* Counting references is bookkeeping, so `const` does not forbid it. */
static inline selv_grid *selvi_grid_retain(const selv_grid *grid) {
    selv_grid *const shared = (selv_grid *)grid;
    selvi_refs_take(&shared->refs);
    return shared;
}

#endif
