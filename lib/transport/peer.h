/* What the transport `peer` shares with its handshake. */
#ifndef SELVI_TRANSPORT_PEER_H
#define SELVI_TRANSPORT_PEER_H

#include "mpi/probe.h"
#include "transport/messages.h"
#include "transport/signals.h"

/* What each end tells the other: first where to put its messages, then whether it could map that, and after a
 * new mapping whether the other's probe has arrived. */
typedef struct selvi_peer_offer {
    uint64_t backend;
    selvi_ipc_handle handle;
    int64_t offset, half;
    selvi_flags_handle flags; /* none if it has none, or has failed to map the other's */
    bool mapped_anew;
    selvi_probe probe;
    bool permanent;                  /* the refusal will hold for every later mapping */
    char refusal[SELVI_REASON_SIZE]; /* empty if there is none */
} selvi_peer_offer;

_Static_assert(sizeof(selvi_peer_offer) <= SELVI_LONGEST_HANDSHAKE,
               "a rank that has failed can take an offer");

/* A link to another rank of the node. */
typedef struct selvi_peer_link {
    selvi_link *link;
    selvi_peer_offer ours, theirs;
    MPI_Request requests[SELVI_DIRECTIONS];
    bool talks; /* the next swap of offers includes this link */
    selvi_ipc_mapping *mapping;
    selvi_signal_link flags;
    uint64_t signal; /* where the neighbour's arrives, if MPI carries it */
} selvi_peer_link;

typedef struct selvi_peer_connection {
    selvi_mpi_connection mpi;
    selv_span buffer; /* for receiving: the caller's if others can map that, and otherwise `owned` */
    selvi_message_buffer owned;
    SELVI_LIST(selvi_peer_link) links;
    selv_span mpi_signals; /* spans `links` */
    selvi_signals signals;
} selvi_peer_connection;

static inline bool selvi_peer_is_refused(const selvi_peer_link *it) {
    return *it->ours.refusal || *it->theirs.refusal;
}

/* Reserves the receive buffer, and maps the neighbours'. The two ends of a link then agree on whether it is
 * refused, and on whether it has flags, which are added to `signals`. */
selv_status selvi_peer_shake_hands(selvi_peer_connection *peer);

#endif
