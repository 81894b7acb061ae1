#include "mpi/node.h"

#include "base/arith.h"

static int by_rank(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_local_rank *)a)->rank, ((const selvi_local_rank *)b)->rank);
}

selvi_local_rank *selvi_local_rank_of(const selvi_world *world, int rank) {
    return bsearch(&(selvi_local_rank){.rank = rank}, world->local_ranks, (size_t)world->node_ranks,
                   sizeof *world->local_ranks, by_rank);
}

/* Host memory lasts until its last mapping is closed, so there the ranks need not wait for each other. */
void selvi_node_unmap(selvi_world *world) {
    selvi_ipc_unmap_idle(&world->context->ipc, 0);
    if (world->context->device.ops->flags & SELV_BACKEND_HOST_MEMORY || !selvi_mpi_running()) return;
    for (const selvi_local_rank *it = world->local_ranks; it < world->local_ranks + world->node_ranks; it++) {
        if (it->linked)
            MPI_Sendrecv(NULL, 0, MPI_BYTE, it->rank, SELVI_TAG_UNMAPPED, NULL, 0, MPI_BYTE,
                         world->abandoned ? MPI_PROC_NULL : it->rank, SELVI_TAG_UNMAPPED, world->comm,
                         MPI_STATUS_IGNORE);
    }
}
