/* All about an exchange that depends on its transports. Tuning builds several and keeps one. */
#ifndef SELVI_EXCHANGE_COMM_STATE_H
#define SELVI_EXCHANGE_COMM_STATE_H

#include "exchange/array_set.h"
#include "mpi/node.h"
#include "transport/channel.h"

typedef struct selvi_rig {
    selv_context *context;
    selvi_world *world;
    int tag;
    bool holds_tag;
    selvi_carrier carrier;
    selvi_peers peers;
    const selvi_cargo_kind *kind;
    selvi_cargo cargo;
    selvi_hold hold;
    selvi_channel channels[SELVI_DIRECTIONS];
    selv_array *loop; /* the buffer for what stays within the rank */
    char *window; /* into which the linked peers pack: one half in even rounds, and the other in odd ones */
    bool packs;   /* whether any outgoing message waits for the device */
    unsigned parity;
    uint64_t streams; /* that have unpacked */
} selvi_rig;

/* Collective; `status` and `facts` are the caller's so far. Fails on all ranks or on none. */
selv_status selvi_rig_create(const selvi_exchange_spec *spec, selvi_world *world,
                             const selvi_carrier *carrier, selv_status status, selvi_facts *facts,
                             selvi_rig **rig);

/* Accepts NULL. False if a send is still open, so that the context and any array that is sent in place have
 * to stay for good. */
bool selvi_rig_destroy(selvi_rig *rig);

/* Collective over the peers of the node. Gives those that can map each other's windows the peer transport and
 * their berths, and the others a reason. */
selv_status selvi_rig_link(selvi_rig *rig, bool on_host);

/* Gives up the window and the mappings. */
void selvi_rig_unlink(selvi_rig *rig);

/* Lasts as long as the rig. */
const char *selvi_rig_reason(const selvi_rig *rig, const selvi_peer *peer);

static inline bool selvi_rig_in_place(const selvi_rig *rig) {
    return rig->channels[SELVI_OUT].in_place || rig->channels[SELVI_IN].in_place;
}

#endif
