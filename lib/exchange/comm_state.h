/* All about an exchange that depends on its transports: a channel, and a packer that is planned for it.
 * Tuning builds several of these, and keeps one. */
#ifndef SELVI_EXCHANGE_COMM_STATE_H
#define SELVI_EXCHANGE_COMM_STATE_H

#include "exchange/packer.h"

typedef struct selvi_comm_state {
    selvi_exchange_spec *spec;
    int tag;
    bool holds_tag;
    selvi_packer *packer;
    selvi_channel *channel;
    uint64_t graph_streams; /* that have launched it in a native graph, of which its tables know nothing */
    selv_array *pinned;     /* once broken, the array in which messages lie */
} selvi_comm_state;

/* Collective; `status` and `facts` are the caller's so far. Fails on all ranks or on none. */
selv_status selvi_comm_state_create(selvi_exchange_spec *spec, selvi_world *world,
                                    const selvi_transport_choice *choice, selv_status status,
                                    selvi_facts *facts, selvi_comm_state **comm);

/* Makes one for the spec as it is now, with the tag and the choice of `before`, and with no agreement. It
 * does not hold the tag. `*comm` is to be destroyed even if this fails. */
selv_status selvi_comm_state_follow(const selvi_comm_state *before, selvi_comm_state **comm);

/* Accepts NULL. */
void selvi_comm_state_destroy(selvi_comm_state *comm);

/* Queues one step, on the buffers of even or odd rounds. */
selv_status selvi_comm_state_step(selvi_comm_state *comm, selvi_step step, unsigned parity,
                                  selv_stream *stream);

/* As selvi_channel_abort(). */
void selvi_comm_state_abort(selvi_comm_state *comm, bool receives);

#endif
