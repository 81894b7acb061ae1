/* Work for the start of MPI_Finalize(). A channel may outlive that call, which allows no receive to be
 * pending. */
#ifndef SELVI_MPI_FINALIZE_H
#define SELVI_MPI_FINALIZE_H

#include "base/error.h"

/* All zero is one that is not listed. */
typedef struct selvi_finalizer {
    struct selvi_finalizer *next, *previous;
    void (*run)(struct selvi_finalizer *finalizer);
} selvi_finalizer;

/* Has MPI_Finalize() remove it and call `run`, while all of MPI still works. The newest runs first. */
selv_status selvi_finalizer_add(selvi_finalizer *finalizer, void (*run)(selvi_finalizer *finalizer));

/* Accepts one that is not listed. */
void selvi_finalizer_remove(selvi_finalizer *finalizer);

#endif
