/* Element-wise moves that need no table: fills, changes of type, and gathers through a list of indices. */
#ifndef SELVI_KERNELS_MAP_H
#define SELVI_KERNELS_MAP_H

#include "kernel.h"

enum { SELVI_MAP_STRANDS = 8, SELVI_MAP_VALUES = 32 };

/* `count` scalars of each cell. Without a base, the source is the job's values from `from.first` on. */
typedef struct selvi_strand {
    selv_column to, from;
    int64_t to_step, from_step;
    int32_t count;
    int32_t word; /* the bytes of each, up to 16, if they are copied as they are; else 0 */
} selvi_strand;

typedef struct selvi_map_job {
    const int64_t *index; /* of the source along `index_axis`, 0 or 1; a negative one skips its cell */
    int32_t index_axis, count;
    selvi_strand strands[SELVI_MAP_STRANDS];
    uint64_t values[SELVI_MAP_VALUES];
} selvi_map_job;

SELVI_DECLARE_WORK(selvi_map_work, selvi_map_job);

#endif
