#include "mpi/node.h"

#include "base/arith.h"
#include "base/cleanup.h"
#include "mpi/departure.h"
#include "mpi/handshake.h"

/* Nodes may have the same name, and containers on one node the same kernel. */
static uint64_t host_identity(void) {
    char name[MPI_MAX_PROCESSOR_NAME] = "", boot[64] = "";
    int length = 0;
    MPI_Get_processor_name(name, &length);
    FILE *const file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file && !fgets(boot, sizeof boot, file)) *boot = 0;
    if (file) fclose(file);
    return selvi_mix_text(selvi_mix_text(0, name), boot);
}

/* Replaces `*node`. A colour has too few bits to tell thousands of nodes apart, so there are two splits. */
static selv_status split_by_host(const selvi_world *world, MPI_Comm *node) {
    uint64_t host = host_identity();
    MPI_Comm alike = MPI_COMM_NULL;
    selv_status status = SELVI_MPI(MPI_Bcast, &host, 1, MPI_UINT64_T, 0, *node);
    MPI_Comm_free(node);
    if (!status)
        status = SELVI_MPI(MPI_Comm_split, world->comm, (int)(host & INT32_MAX), world->rank, &alike);
    if (status) return status;
    status = SELVI_MPI(MPI_Comm_split, alike, (int)(host >> 33), world->rank, node);
    MPI_Comm_free(&alike);
    return status;
}

static selv_status list_ranks(selvi_world *world, MPI_Comm node) {
    const selvi_facts facts = selvi_facts_of("placement");
    MPI_Comm_rank(node, &world->node_rank);
    MPI_Comm_size(node, &world->node_ranks);
    const selv_status status =
        selvi_agree_on(node, SELVI_NEW(world->local_ranks, (size_t)world->node_ranks), &facts);
    if (status) return status;
    world->local_ranks[world->node_rank].rank = world->rank;
    return SELVI_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, world->local_ranks,
                     sizeof *world->local_ranks, MPI_BYTE, node);
}

/* Some MPIs put only a part of a node, or each rank alone, into a communicator of shared memory. So those of
 * one host are joined. */
selv_status selvi_node_open(selvi_world *world, MPI_Comm *node) {
    int sharers = 0;
    selv_status status =
        SELVI_MPI(MPI_Comm_split_type, world->comm, MPI_COMM_TYPE_SHARED, world->rank, MPI_INFO_NULL, node);
    if (!status) MPI_Comm_size(*node, &sharers);
    if (!status && sharers < world->ranks) status = split_by_host(world, node);
    return status ? status : list_ranks(world, *node);
}

static int by_rank(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_local_rank *)a)->rank, ((const selvi_local_rank *)b)->rank);
}

selvi_local_rank *selvi_local_rank_of(const selvi_world *world, int rank) {
    return bsearch(&(selvi_local_rank){.rank = rank}, world->local_ranks, (size_t)world->node_ranks,
                   sizeof *world->local_ranks, by_rank);
}

/* That rank may be in a collective call, which only our departure can end. */
static bool has_unmapped(const selvi_world *world, int rank, double deadline) {
    MPI_Message message = MPI_MESSAGE_NULL;
    int found = 0;
    while (MPI_Improbe(rank, SELVI_TAG_UNMAPPED, world->comm, &found, &message, MPI_STATUS_IGNORE) ==
               MPI_SUCCESS &&
           !found && selvi_seconds() < deadline)
        selvi_departures_poll();
    return found && MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

/* Host memory lasts until its last mapping is closed, so there the ranks need not wait for each other.
 * Elsewhere a short wait usually lets the slabs be freed at once. */
void selvi_node_unmap(selvi_world *world) {
    const selvi_local_rank *const first = world->local_ranks, *const end = first + world->node_ranks;
    selvi_ipc *const ipc = &world->context->ipc;
    selvi_ipc_unmap_idle(ipc, 0);
    if (world->context->device.ops->flags & SELV_BACKEND_HOST_MEMORY) return;
    ipc->importers_linger = !selvi_mpi_running();
    if (!selvi_mpi_running()) return;
    const double deadline =
        world->abandoned || selvi_cleaning_up() ? 0 : selvi_seconds() + SELVI_PATIENCE_SECONDS;
    for (const selvi_local_rank *it = first; it < end; it++) {
        if (it->linked) selvi_send_empty(world->comm, it->rank, SELVI_TAG_UNMAPPED);
    }
    for (const selvi_local_rank *it = first; it < end; it++)
        ipc->importers_linger |= it->linked && !has_unmapped(world, it->rank, deadline);
    if (ipc->importers_linger) selvi_tag_retire(world, SELVI_TAG_UNMAPPED);
}
