/*
 * A context's NCCL communicator, or under HIP its RCCL one. The library is loaded when it is first asked for.
 *
 * NCCL cannot withdraw one operation. So a failure aborts the whole communicator, and is passed on through
 * MPI to each rank that has been a neighbour.
 */
#ifndef SELVI_MPI_NCCL_H
#define SELVI_MPI_NCCL_H

#include "mpi/world.h"

typedef struct selvi_nccl selvi_nccl;

typedef struct selvi_nccl_message {
    int rank;
    bool sent; /* or else received */
    char *data;
    size_t bytes;
} selvi_nccl_message;

/* Collective, and fails on all ranks or on none. Sets `world->nccl` to a communicator that works. */
selv_status selvi_nccl_open(selvi_world *world);

/* For the end of the context: closes that, and those that it has replaced. */
void selvi_nccl_close(selvi_world *world);

/* The stream that carries all messages, in the order in which they were begun. */
selv_stream *selvi_nccl_stream(const selvi_nccl *nccl);

/* Notes a neighbour, who is to hear of a failure. */
selv_status selvi_nccl_add_neighbour(selvi_nccl *nccl, int rank);

/* Counts a round with a neighbour. Gives its place among the operations that both take part in. */
uint64_t selvi_nccl_count_round(selvi_nccl *nccl, int rank);

/* Counts a reduction, in which all do. */
void selvi_nccl_count_reduction(selvi_nccl *nccl);

/* Queues the messages together, on selvi_nccl_stream(). */
selv_status selvi_nccl_transfer(selvi_nccl *nccl, const selvi_nccl_message *messages, size_t count);

/* Queues a reduction in place, of doubles or else of signed integers. */
selv_status selvi_nccl_reduce(selvi_nccl *nccl, selv_number *values, size_t count, bool real, selv_op op,
                              selv_stream *stream);

/* Has a watchdog make the next call while the host waits for what has been queued on the stream. */
void selvi_nccl_watch(selvi_nccl *nccl, selv_stream *stream);

/* selvi_nccl_check() for a watchdog. It also aborts the communicator if a clean-up has waited long enough. */
selv_status selvi_nccl_poll(selvi_nccl *nccl, bool waiting);

/* Fails, and aborts, if NCCL or a neighbour has reported a failure. It asks MPI only if `asks_mpi` is set. */
selv_status selvi_nccl_check(selvi_nccl *nccl, bool asks_mpi);

/* Releases the streams that wait in its operations, and tells the neighbours if `tells` is set. */
void selvi_nccl_abort(selvi_nccl *nccl, bool tells);

#endif
