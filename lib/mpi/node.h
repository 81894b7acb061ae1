/* The other ranks of the node, which may map our device memory. */
#ifndef SELVI_MPI_NODE_H
#define SELVI_MPI_NODE_H

#include "mpi/world.h"

/* Collective. Finds the node's ranks. The caller frees `*node`, their communicator, unless it is left
 * MPI_COMM_NULL. */
selv_status selvi_node_open(selvi_world *world, MPI_Comm *node);

/* NULL for a rank of another node. */
selvi_local_rank *selvi_local_rank_of(const selvi_world *world, int rank);

/* Closes our mappings, and waits until the neighbours have closed theirs, since only then may our memory be
 * freed. */
void selvi_node_unmap(selvi_world *world);

#endif
