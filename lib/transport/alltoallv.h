/* One delivery of packed entries, whose counts change from call to call. Its buffers come from the pools for
 * messages. */
#ifndef SELVI_TRANSPORT_ALLTOALLV_H
#define SELVI_TRANSPORT_ALLTOALLV_H

#include "move/runner.h"
#include "mpi/sparse.h"

/* Starts with its first three members and `mail.size` set, and the rest zeroed. */
typedef struct selvi_parcel {
    const selvi_world *world;
    selvi_runner *runner;
    bool staged;
    selvi_mail mail;
    selv_span buffers[SELVI_DIRECTIONS]; /* that the runner reaches */
    selv_span pinned[SELVI_DIRECTIONS];
    int lent; /* the buffers that the back end knows MPI to hold */
} selvi_parcel;

static inline char *selvi_parcel_entries(const selvi_parcel *parcel, int direction) {
    return (char *)parcel->buffers[direction].start;
}

/* Makes room for outgoing entries, in place of any before. */
selv_status selvi_parcel_reserve(selvi_parcel *parcel, int64_t entries);

/* The last local step: gets all else that the delivery needs, and waits for the packing. The shares are
 * borrowed. */
selv_status selvi_parcel_seal(selvi_parcel *parcel, const selvi_rank_ranges *out,
                              const selvi_rank_ranges *in);

/* For once all ranks have agreed. Work that the runner is given afterwards sees the incoming entries. */
selv_status selvi_parcel_deliver(selvi_parcel *parcel);

void selvi_parcel_close(selvi_parcel *parcel);

#endif
