/* The arrays that travel together, in an exchange or as a swarm, and how MPI is given their messages. */
#ifndef SELVI_EXCHANGE_ARRAY_SET_H
#define SELVI_EXCHANGE_ARRAY_SET_H

#include "container/array.h"
#include "mpi/world.h"

#include <selvage/exchange.h>

/* Checks a caller's list. `*on_host` says that the device cannot reach them all, so that the host does the
 * work. */
selv_status selvi_array_set_check(const selv_context *context, selv_array *const *arrays, size_t count,
                                  bool *on_host);

/* States their number, their records, and the order of their names. */
void selvi_array_set_facts(selv_array *const *arrays, size_t count, selvi_facts *facts);

typedef struct selvi_carrier {
    selv_transport forced; /* by the option or by SELV_TRANSPORT */
    bool linked;           /* with the ranks of the node, where that works */
    bool staged;           /* for what MPI carries */
    bool tuned;
    char reason[SELVI_REASON_SIZE];
} selvi_carrier;

selv_status selvi_carrier_choose(const selvi_world *world, selv_transport option, selvi_carrier *carrier);

#endif
