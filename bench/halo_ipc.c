/* The baseline `ipc`: one fused kernel packs into the neighbours' buffers, the host waits for it and signals
 * them, and another unpacks. Even and odd rounds have a half of each buffer, so one signal a round is enough.
 */
#include "halo.h"

struct state {
    regions list[2];
    targets peers[2][2]; /* for each way and half */
    double *buffer, *mappings[MOST_PEERS];
    int requested, half;
    MPI_Request requests[2 * MOST_PEERS];
};

typedef struct offer {
    ipc_handle handle;
    int start;
} offer;

/* All ranks' lists have one length. */
static void connect(state *own, int peer, const message *out, const message *in, ipc_handle handle) {
    const offer ours = {handle, in->start};
    offer theirs;
    MPI_Sendrecv(&ours, sizeof ours, MPI_BYTE, out->rank, 1, &theirs, sizeof theirs, MPI_BYTE, out->rank, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    own->mappings[peer] = gpu_map(&theirs.handle);
    for (int half = 0; half < 2; half++) {
        const ptrdiff_t shift = (ptrdiff_t)half * own->list[RECEIVE].doubles;
        own->peers[SEND][half].buffer[peer] = own->mappings[peer] + shift + theirs.start - out->start;
        own->peers[RECEIVE][half].buffer[peer] = own->buffer + shift;
    }
    MPI_Recv_init(NULL, 0, MPI_BYTE, out->rank, 1, MPI_COMM_WORLD, &own->requests[own->requested++]);
    MPI_Send_init(NULL, 0, MPI_BYTE, out->rank, 1, MPI_COMM_WORLD, &own->requests[own->requested++]);
}

static state *open_ipc(const problem *task) {
    state *const own = allocate(1, sizeof *own);
    message messages[2][MOST_PEERS];
    ipc_handle handle;
    int peers = 0;
    for (int way = SEND; way <= RECEIVE; way++) {
        peers = list_regions(task, way, &own->list[way], messages[way]);
        for (int p = 0; p < peers; p++)
            own->peers[way][0].end[p] = own->peers[way][1].end[p] =
                messages[way][p].start + messages[way][p].doubles;
    }
    own->buffer = gpu_share(2 * own->list[RECEIVE].doubles, &handle);
    for (int p = 0; p < peers; p++) {
        if (messages[SEND][p].rank != task->rank)
            connect(own, p, &messages[SEND][p], &messages[RECEIVE][p], handle);
    }
    return own;
}

static void run_ipc(const problem *task, state *own) {
    void *const stream = selv_stream_native(task->stream);
    gpu_fused_by_peer(stream, PACK, &task->data, &own->list[SEND], &own->peers[SEND][own->half]);
    check(selv_stream_synchronize(task->stream));
    MPI_Startall(own->requested, own->requests);
    MPI_Waitall(own->requested, own->requests, MPI_STATUSES_IGNORE);
    gpu_fused_by_peer(stream, UNPACK, &task->data, &own->list[RECEIVE], &own->peers[RECEIVE][own->half]);
    own->half ^= 1;
}

static void close_ipc(state *own) {
    for (int r = 0; r < own->requested; r++) MPI_Request_free(&own->requests[r]);
    for (int p = 0; p < MOST_PEERS; p++) {
        if (own->mappings[p]) gpu_unmap(own->mappings[p]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    gpu_unshare(own->buffer);
    free(own);
}

static bool on_one_node(const problem *task) {
    return in_company(task) && task->one_node;
}

const method ipc_method = {"ipc", on_one_node, open_ipc, run_ipc, .close = close_ipc};
