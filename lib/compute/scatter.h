/* The private copies into which the host's threads scatter. */
#ifndef SELVI_COMPUTE_SCATTER_H
#define SELVI_COMPUTE_SCATTER_H

#include "compute/launch.h"

/* The first thread uses the array itself, and the thread t the copy that starts at `first + (t - 1) * bytes`.
 */
typedef struct selvi_copies {
    char *first; /* NULL if all threads use the array */
    size_t bytes;
} selvi_copies;

/* For the launch's SELV_SCATTER() parameter, and that many threads. It tells the view whether it needs
 * atomics. */
selv_status selvi_copies_create(selvi_launch *launch, size_t parameter, int64_t threads,
                                selvi_copies *copies);

/* Queues the work that adds the copies to the array. */
selv_status selvi_copies_add(selvi_launch *launch, size_t parameter, int64_t threads, selvi_copies copies);

#endif
