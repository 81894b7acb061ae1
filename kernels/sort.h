/* One pass of a radix sort, for back ends that have no sort of their own. Its range has an index for each
 * chunk. */
#ifndef SELVI_KERNELS_SORT_H
#define SELVI_KERNELS_SORT_H

#include "kernel.h"

enum { SELVI_MOST_DIGITS = 256 };

typedef struct selvi_sort_job {
    selv_pairs to, from;
    int64_t count, chunks, share; /* the last is the pairs of a chunk */
    int shift, digits;
    selv_number *places; /* indexed by digit and then by chunk */
} selvi_sort_job;

/* The first counts into `places`. After a scan of those, the second moves the pairs. */
SELVI_DECLARE_WORK(selvi_count_digits_work, selvi_sort_job);
SELVI_DECLARE_WORK(selvi_place_pairs_work, selvi_sort_job);

#endif
