#include "mpi/node.h"

#include "base/arith.h"
#include "mpi/departure.h"

static int by_rank(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_local_rank *)a)->rank, ((const selvi_local_rank *)b)->rank);
}

selvi_local_rank *selvi_local_rank_of(const selvi_world *world, int rank) {
    return bsearch(&(selvi_local_rank){.rank = rank}, world->local_ranks, (size_t)world->node_ranks,
                   sizeof *world->local_ranks, by_rank);
}

/* That rank may be in a collective call, which only our departure can end. */
static void wait_until_unmapped(const selvi_world *world, int rank) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status ignored[2];
    MPI_Isend(NULL, 0, MPI_BYTE, rank, SELVI_TAG_UNMAPPED, world->comm, &requests[0]);
    if (!world->abandoned) MPI_Irecv(NULL, 0, MPI_BYTE, rank, SELVI_TAG_UNMAPPED, world->comm, &requests[1]);
    for (int over = 0; !over && MPI_Testall(2, requests, &over, ignored) == MPI_SUCCESS;)
        selvi_departures_poll();
}

/* Host memory lasts until its last mapping is closed, so there the ranks need not wait for each other. */
void selvi_node_unmap(selvi_world *world) {
    selvi_ipc_unmap_idle(&world->context->ipc, 0);
    if (world->context->device.ops->flags & SELV_BACKEND_HOST_MEMORY || !selvi_mpi_running()) return;
    for (const selvi_local_rank *it = world->local_ranks; it < world->local_ranks + world->node_ranks; it++) {
        if (it->linked) wait_until_unmapped(world, it->rank);
    }
}
