/* The collective form of placement: each node's first rank decides for the node. */
#include "backend/threads.h"
#include "mpi/world.h"
#include "place/affinity.h"

/* A communicator that is only part of the job may share the node with ranks of which it knows nothing. The
 * node rank is -1 if it does not. */
static selvi_launcher launcher_of(const selvi_world *world) {
    const selvi_launcher launcher = selvi_launcher_read();
    int all = 0, rank = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &all);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (world->ranks >= all || launcher.node_ranks == world->node_ranks)
        return (selvi_launcher){.node_rank = -1};
    return launcher.node_rank < 0 ? (selvi_launcher){.node_rank = rank} : launcher;
}

static selv_status assign_devices(MPI_Comm node, const selvi_world *world, selvi_setup *setup,
                                  const selvi_launcher *launcher, selv_status status) {
    const selvi_facts facts = selvi_facts_of("placement");
    const size_t gathered = world->node_rank == 0 ? (size_t)world->node_ranks : 0;
    selvi_place_request request = {0}, *requests = NULL;
    selvi_assignment assignment = {0}, *assignments = NULL;
    if (!status) status = selvi_setup_request(setup, launcher, &request);
    if (!status) status = SELVI_NEW(requests, gathered);
    if (!status) status = SELVI_NEW(assignments, gathered);
    status = selvi_agree_on(node, status, &facts);
    if (!status)
        status = SELVI_MPI(MPI_Gather, &request, sizeof request, MPI_BYTE, requests, sizeof request, MPI_BYTE,
                           0, node);
    if (!status) status = selvi_agree_on(node, selvi_place_here(requests, gathered, assignments), &facts);
    if (!status)
        status = SELVI_MPI(MPI_Scatter, assignments, sizeof assignment, MPI_BYTE, &assignment,
                           sizeof assignment, MPI_BYTE, 0, node);
    if (!status) selvi_setup_accept(setup, &assignment);
    free(requests);
    free(assignments);
    return status;
}

/* This follows any binding. `sets` has room for each rank of the node. */
static selv_status share_cpus(MPI_Comm node, const selvi_world *world, const selvi_launcher *launcher,
                              selvi_cpus *sets) {
    const selvi_cpus own = selvi_cpus_own();
    if (SELVI_MPI(MPI_Allgather, &own, sizeof own, MPI_BYTE, sets, sizeof own, MPI_BYTE, node))
        return SELV_ERR_MPI;
    const int share = selvi_cpus_share(&own, sets, (size_t)world->node_ranks),
              estimate = launcher->node_ranks ? selvi_cpus_estimate_share(launcher->node_ranks) : share;
    selvi_threads_share(SELVI_MIN(share, estimate), launcher->node_rank < 0);
    return SELV_OK;
}

selv_status selvi_place_on_node(const selvi_world *world, MPI_Comm node, selvi_setup *setup) {
    const selvi_launcher launcher = launcher_of(world);
    selvi_cpus *sets = NULL;
    selv_status status =
        assign_devices(node, world, setup, &launcher, SELVI_NEW(sets, (size_t)world->node_ranks));
    if (!status) status = share_cpus(node, world, &launcher, sets);
    free(sets);
    return status;
}
