/* The collective form of placement: each node's first rank decides for the node. */
#include "mpi/world.h"

/* A communicator that is only part of the job may share the node with others, of which it knows nothing. */
static int node_rank_of(const selvi_world *world) {
    const char *source = NULL;
    int all = 0, rank = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &all);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (world->ranks >= all) return -1;
    const int node_rank = selvi_launcher_rank(&source);
    return node_rank < 0 ? rank : node_rank;
}

static selv_status decide_on_node(MPI_Comm node, selvi_world *world, selvi_setup *setup) {
    const selvi_facts facts = selvi_facts_of("placement");
    const size_t gathered = world->node_rank == 0 ? (size_t)world->node_ranks : 0;
    selvi_place_request request = {0}, *requests = NULL;
    selvi_assignment assignment = {0}, *assignments = NULL;
    selv_status status = selvi_setup_request(setup, node_rank_of(world), &request);
    if (!status) status = SELVI_NEW(requests, gathered);
    if (!status) status = SELVI_NEW(assignments, gathered);
    if (!status) status = SELVI_NEW(world->local_ranks, (size_t)world->node_ranks);
    status = selvi_agree_on(node, status, &facts);
    if (!status) {
        world->local_ranks[world->node_rank].rank = world->rank;
        status = SELVI_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, world->local_ranks,
                           sizeof *world->local_ranks, MPI_BYTE, node);
    }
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

selv_status selvi_choose_device(selvi_world *world, selvi_setup *setup) {
    MPI_Comm node = MPI_COMM_NULL;
    if (SELVI_MPI(MPI_Comm_split_type, world->comm, MPI_COMM_TYPE_SHARED, world->rank, MPI_INFO_NULL, &node))
        return SELV_ERR_MPI;
    MPI_Comm_rank(node, &world->node_rank);
    MPI_Comm_size(node, &world->node_ranks);
    const selv_status status = decide_on_node(node, world, setup);
    MPI_Comm_free(&node);
    return status;
}
