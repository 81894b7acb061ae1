/* Which transports a channel may use. Each link then gets the first of them that can serve it. */
#ifndef SELVI_TRANSPORT_CHOICE_H
#define SELVI_TRANSPORT_CHOICE_H

#include "mpi/world.h"

#include <selvage/exchange.h>

/* A set of transports has the bit `1 << transport` for each. */
typedef unsigned selvi_transport_set;

/* The two ends of a link have to agree on `splits`, and on whether a transport with a handshake is allowed.
 */
typedef struct selvi_transport_choice {
    selvi_transport_set allowed;
    bool stages; /* `staged` takes all the links that it is offered, and not only those that need it */
    bool splits; /* long messages go through MPI in parts, so that either end can overlap its copies */
    selv_transport forced; /* by the option or by SELV_TRANSPORT */
    bool tuned;
    char reason[SELVI_REASON_SIZE];
} selvi_transport_choice;

/* Takes the option if it is set, and otherwise SELV_TRANSPORT. */
selv_status selvi_transport_choose(const selvi_world *world, selv_transport option,
                                   selvi_transport_choice *choice);

/* The same for a call whose neighbours the program cannot foresee. If SELV_TRANSPORT names a transport that
 * reaches only some ranks, the others get the default. So do all in place of `nccl`, since the host has to
 * wait for the counts anyway. */
selv_status selvi_transport_choose_for_any_rank(const selvi_world *world, selv_transport option,
                                                selvi_transport_choice *choice);

/* The same for two ends that open their channels independently, even if both are in this rank. Only MPI can
 * join those. */
selv_status selvi_transport_choose_for_mpi(const selvi_world *world, selvi_transport_choice *choice);

/* Whether the program has asked for a transport that all ranks have to prepare together. */
bool selvi_choice_needs_preparing(const selvi_transport_choice *choice);

/* Collective, once the ranks agree on the choice. Fails on all or on none. */
selv_status selvi_transport_prepare(selvi_world *world, const selvi_transport_choice *choice);

/* What all ranks have to agree on. */
static inline uint64_t selvi_choice_hash(const selvi_transport_choice *choice) {
    return 2 * (uint64_t)choice->allowed + choice->stages;
}

/* Whether neighbours may write into a receive buffer themselves, if it is in the pool of shared memory. */
static inline bool selvi_choice_maps_memory(const selvi_transport_choice *choice) {
    return choice->allowed >> SELV_TRANSPORT_PEER & 1;
}

enum { SELVI_MOST_CANDIDATES = 4 };

/* Collective. Lists the choices that are worth timing against each other. */
selv_status selvi_transport_candidates(const selvi_world *world,
                                       selvi_transport_choice candidates[SELVI_MOST_CANDIDATES],
                                       size_t *count);

/* Appends their names, as in "peer and staged", to the string in a buffer of `size` bytes. */
void selvi_transport_set_describe(selvi_transport_set set, char *text, size_t size);

#endif
