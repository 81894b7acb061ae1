/* The CPUs that this process runs on, and its share of them. */
#ifndef SELVI_PLACE_AFFINITY_H
#define SELVI_PLACE_AFFINITY_H

#include "place/cpus.h"

/* Those that the process may run on; none if that cannot be read. */
selvi_cpus selvi_cpus_own(void);

/* Moves all threads to those of their CPUs that are `near`, or if there are none to all of `near`. */
bool selvi_cpus_bind(const selvi_cpus *near);

/* How many CPUs fall to `own` if each is divided among those of the `count` sets that have it. `own` is one
 * of them. */
int selvi_cpus_share(const selvi_cpus *own, const selvi_cpus *sets, size_t count);

/* The same for this process, if only the number of ranks on the node is known. */
int selvi_cpus_estimate_share(int node_ranks);

#endif
