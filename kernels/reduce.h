/* A reduction of a column, for back ends that have none of their own. Its range has an index for each partial
 * result. */
#ifndef SELVI_KERNELS_REDUCE_H
#define SELVI_KERNELS_REDUCE_H

#include "kernel.h"

/* The part i takes `share` cells from the cell `i * spacing` on, which lie `step` apart. Axis 0 is the
 * fastest. */
typedef struct selvi_reduce_job {
    selv_column column;
    int64_t extent[SELV_MAX_AXES];
    int64_t share, spacing, step;
    selv_op op;
    selv_number *partials;
} selvi_reduce_job;

SELVI_DECLARE_WORK(selvi_reduce_work, selvi_reduce_job);

#endif
