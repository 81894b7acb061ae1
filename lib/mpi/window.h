/*
 * Windows: device memory that the other ranks of the node can map. Mapping is slow, so windows and mappings
 * last as long as the context's communicator, and a window that is returned serves a later exchange.
 */
#ifndef SELVI_MPI_WINDOW_H
#define SELVI_MPI_WINDOW_H

#include "backend/pending.h"
#include "mpi/world.h"

/* What the owner tells the others. */
typedef struct selvi_deed {
    int owner, number;
    size_t bytes;
    selv_share_key key;
} selvi_deed;

/* One of ours, or our mapping of another rank's. */
typedef struct selvi_window {
    struct selvi_window *next;
    selvi_deed deed;
    char *start;
    bool taken;
    selvi_pending pending; /* the work that may still read it, once it is returned */
} selvi_window;

/* NULL for a rank of another node. */
selvi_neighbour *selvi_neighbour_of(const selvi_world *world, int rank);

/* An idle window of at least `bytes`. */
selv_status selvi_window_take(selvi_world *world, size_t bytes, selvi_window **window);
/* Accepts NULL. */
void selvi_window_return(selvi_world *world, selvi_window *window, uint64_t queues);

selv_status selvi_window_map(selvi_world *world, const selvi_deed *deed, char **start);

/* Collective over linked neighbours, since a mapping has to be closed before its window is freed. */
void selvi_windows_close(selvi_world *world);

#endif
