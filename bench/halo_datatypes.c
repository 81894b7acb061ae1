/* The baseline that leaves packing to MPI: a subarray type for each region, and persistent requests. */
#include "halo.h"

struct state {
    int count;
    MPI_Datatype types[2 * REGIONS];
    MPI_Request requests[2 * REGIONS * MOST_FIELDS];
};

static MPI_Datatype subarray(const problem *task, int towards, bool ghosts) {
    const int whole[] = {task->data.pitch, task->data.pitch, task->data.pitch};
    int lo[3], size[3];
    MPI_Datatype type = MPI_DATATYPE_NULL;
    slab_of(&task->is, towards, ghosts, lo, size);
    MPI_Type_create_subarray(3, whole, size, lo, MPI_ORDER_FORTRAN, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static state *open_datatypes(const problem *task) {
    state *const own = allocate(1, sizeof *own);
    for (int t = 0; t < 2 * REGIONS; t++) {
        const bool receive = t < REGIONS;
        const int sent = t % REGIONS, towards = receive ? REGIONS - 1 - sent : sent,
                  peer = neighbour(task, towards);
        own->types[t] = subarray(task, towards, receive);
        for (int f = 0; f < task->data.count; f++) {
            MPI_Request *const request = &own->requests[own->count++];
            const int tag = sent + REGIONS * f;
            if (receive)
                MPI_Recv_init(task->data.data[f], 1, own->types[t], peer, tag, MPI_COMM_WORLD, request);
            if (!receive)
                MPI_Send_init(task->data.data[f], 1, own->types[t], peer, tag, MPI_COMM_WORLD, request);
        }
    }
    return own;
}

static void run_datatypes(__attribute__((unused)) const problem *task, state *own) {
    MPI_Startall(own->count, own->requests);
    MPI_Waitall(own->count, own->requests, MPI_STATUSES_IGNORE);
}

static void close_datatypes(state *own) {
    for (int r = 0; r < own->count; r++) MPI_Request_free(&own->requests[r]);
    for (int t = 0; t < 2 * REGIONS; t++) MPI_Type_free(&own->types[t]);
    free(own);
}

const method datatypes_method = {"datatypes", on_host, open_datatypes, run_datatypes,
                                 .close = close_datatypes};
