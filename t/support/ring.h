/* A field on a periodic grid that is cut along axis 2, with its exchange and a tally of wrong ghosts. */
#ifndef T_SUPPORT_RING_H
#define T_SUPPORT_RING_H

#include "tap.h"

#include <selvage/mpi.h>

typedef struct ring {
    selv_grid *grid;
    selv_plan *plan;
    selv_array *field, *wrong;
    selv_exchange *exchange;
    selv_box whole, filled; /* the grid, and our cells with the ghosts that the plan fills */
} ring;

/* For the exchanges of the rings that are opened next. */
extern selv_exchange_options ring_options;

/* `halo` gives `low` and `high`, up to 1. Faces of side^2 doubles are past any MPI's eager limit from 128. */
ring ring_open(selv_context *context, int64_t side, selv_halo_options halo, bool periodic);
void ring_close(ring *r);

void ring_stamp(const ring *r, int round, selv_stream *on);
void ring_audit(const ring *r, int round, selv_stream *on);
/* Waits, and returns what the audits have found. */
long ring_wrong(const ring *r, selv_stream *on);
/* Runs three rounds, and says whether every ghost was right. */
bool ring_fills(const ring *r, selv_stream *on);

/* Runs a round and waits, since a stream-ordered link may give its error only then. */
selv_status run_and_wait(selv_exchange *exchange, selv_stream *on);

/* Whether it has links to other ranks, and all of those are stream-ordered. */
bool ring_is_stream_ordered(const ring *r);

/* `name` is the default, which is `peer` where it can be, then `direct` if MPI allows it, then `staged`. */
#define EACH_TRANSPORT(name)                                                       \
    for (selv_transport name = SELV_TRANSPORT_AUTO; name <= SELV_TRANSPORT_STAGED; \
         name = next_transport(name))
selv_transport next_transport(selv_transport now);

#define ALL_AROUND SELV_HALO(.low = {1, 1, 1}, .high = {1, 1, 1})

#endif
