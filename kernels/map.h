/* Element-wise moves that need no table: fills and changes of type. */
#ifndef SELVI_KERNELS_MAP_H
#define SELVI_KERNELS_MAP_H

#include "kernel.h"

enum { SELVI_MAP_FIELDS = 8, SELVI_MAP_VALUES = 32 };

/* `count` scalars of each cell. Without a base, the source is the job's values from `from.first` on. */
typedef struct selvi_map_field {
    selv_column to, from;
    int32_t count;
    int32_t word; /* the bytes of each, up to 16, if they are copied as they are; else 0 */
} selvi_map_field;

typedef struct selvi_map_job {
    int64_t extent[SELV_MAX_AXES]; /* of the box, whose planes the range has */
    int32_t count;
    selvi_map_field fields[SELVI_MAP_FIELDS];
    uint64_t values[SELVI_MAP_VALUES];
} selvi_map_job;

SELVI_DECLARE_WORK(selvi_map_work, selvi_map_job);

#endif
