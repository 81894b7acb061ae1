/* Combines the partial results of reductions in a fixed order. Its range has an index for each reduction. */
#ifndef SELVI_KERNELS_FOLD_H
#define SELVI_KERNELS_FOLD_H

#include "kernel.h"

enum { SELVI_FOLD_ITEMS = 8 };

typedef struct selvi_fold_item {
    const char *first; /* of the partial results */
    void *result;
    selv_type type, result_type;
    selv_op op;
} selvi_fold_item;

typedef struct selvi_fold_job {
    int64_t partials, stride;
    int64_t count;
    selvi_fold_item items[SELVI_FOLD_ITEMS];
} selvi_fold_job;

SELVI_DECLARE_WORK(selvi_fold_work, selvi_fold_job);

#endif
