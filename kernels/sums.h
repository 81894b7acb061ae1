/* Adds up the private copies of an array of sums in a fixed order. Its range has an index for each sum. */
#ifndef SELVI_KERNELS_SUMS_H
#define SELVI_KERNELS_SUMS_H

#include "kernel.h"

typedef struct selvi_sums_job {
    const selv_number *copies;
    int64_t count, copy_count;
    int64_t sum_step, copy_step; /* in numbers */
    char *results;
    selv_type type; /* of the results */
    int accumulates;
} selvi_sums_job;

SELVI_DECLARE_WORK(selvi_sums_work, selvi_sums_job);

#endif
