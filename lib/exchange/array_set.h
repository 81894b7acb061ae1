/* The arrays that travel together, in an exchange or as a swarm. */
#ifndef SELVI_EXCHANGE_ARRAY_SET_H
#define SELVI_EXCHANGE_ARRAY_SET_H

#include "container/array.h"
#include "mpi/agree.h"

#include <selvage/exchange.h>

/* Checks a caller's list. `*on_host` says that the device cannot reach them all, so that the host does the
 * work. */
selv_status selvi_array_set_check(const selv_context *context, selv_array *const *arrays, size_t count,
                                  bool *on_host);

/* States their number, their records, and the order of their names. */
void selvi_array_set_facts(selv_array *const *arrays, size_t count, selvi_facts *facts);

#endif
