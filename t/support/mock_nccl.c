/*
 * Plays NCCL on the streams of `strict`, as the back end `mocked`. As in NCCL, messages match by their order
 * alone, a stream waits for them, and a graph can hold them. MPI carries them, and moves along whenever the
 * library asks for errors.
 */
#include "backend/strict.h"
#include "capable.h"
#include "mpi/nccl_library.h"
#include "tap.h"

#include <mpi.h>
#include <unistd.h>

enum { MOST_PARTS = 16, SEND = -1, RECEIVE = -2 };

typedef struct part {
    int kind, rank; /* the kind is SEND, RECEIVE, or a reduction's operation */
    MPI_Datatype type;
    char *data, *copy;
    size_t bytes;
} part;

/* It lasts as long as the process, since a graph may run it again. */
typedef struct group {
    struct group *next;
    selvi_nccl_comm *comm;
    void *stream;
    selvi_flag finished;
    bool running;
    int count;
    part parts[MOST_PARTS];
    MPI_Request requests[MOST_PARTS];
} group;

struct selvi_nccl_comm {
    MPI_Comm mpi;
    void *device;
    group *groups;
    atomic_bool aborted;
};

static void *newest_device; /* so a communicator is of the newest context */
static group *open_group;

static void start_group(const void *argument, SELV_UNUSED_ const selv_box *range) {
    group *const it = *(group *const *)argument;
    it->running = !it->comm->aborted;
    for (int n = 0; it->running && n < it->count; n++) {
        const part *const p = &it->parts[n];
        MPI_Op op = p->kind == SELVI_NCCL_SUM ? MPI_SUM : p->kind == SELVI_NCCL_MIN ? MPI_MIN : MPI_MAX;
        memcpy(p->copy, p->data, p->bytes);
        if (p->kind == SEND)
            MPI_Isend(p->copy, (int)p->bytes, MPI_BYTE, p->rank, 0, it->comm->mpi, &it->requests[n]);
        if (p->kind == RECEIVE)
            MPI_Irecv(p->copy, (int)p->bytes, MPI_BYTE, p->rank, 0, it->comm->mpi, &it->requests[n]);
        if (p->kind >= 0)
            MPI_Iallreduce(MPI_IN_PLACE, p->copy, (int)p->bytes / 8, p->type, op, it->comm->mpi,
                           &it->requests[n]);
    }
}

static void finish_group(const void *argument, SELV_UNUSED_ const selv_box *range) {
    group *const it = *(group *const *)argument;
    for (int n = 0; n < it->count; n++) {
        if (it->running && it->parts[n].kind == RECEIVE && it->requests[n] != MPI_REQUEST_NULL)
            MPI_Cancel(&it->requests[n]);
        if (!it->running && it->parts[n].kind != SEND)
            memcpy(it->parts[n].data, it->parts[n].copy, it->parts[n].bytes);
    }
}

static int queue_call(group *it, void (*run)(const void *, const selv_box *)) {
    const selv_work work = {"NCCL", run, &it, sizeof(group *), &(selv_box){{0}, {1, 1, 1}}, 1, .grain = 1};
    return (int)selvi_strict_launch(it->comm->device, it->stream, &work);
}

static int add_part(selvi_nccl_comm *comm, void *on, part next) {
    if (open_group->count == MOST_PARTS) return 1;
    next.copy = t_calloc(next.bytes, 1);
    open_group->comm = comm;
    open_group->stream = on;
    open_group->parts[open_group->count++] = next;
    return 0;
}

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int ncclGetUniqueId(SELV_UNUSED_ selvi_nccl_id *id) {
    return 0;
}

int ncclCommInitRank(selvi_nccl_comm **comm, SELV_UNUSED_ int count, SELV_UNUSED_ selvi_nccl_id id,
                     SELV_UNUSED_ int own) {
    *comm = t_calloc(1, sizeof **comm);
    (*comm)->device = newest_device;
    return MPI_Comm_dup(MPI_COMM_WORLD, &(*comm)->mpi);
}

/* NCCL's waits for the node's other ranks, for which a test stands in. */
atomic_bool mock_others_stay;
atomic_int mock_destroyed;

int ncclCommDestroy(SELV_UNUSED_ selvi_nccl_comm *comm) {
    while (mock_others_stay) usleep(1000);
    mock_destroyed++;
    return 0;
}

int ncclCommAbort(selvi_nccl_comm *comm) {
    comm->aborted = true;
    for (group *it = comm->groups; it; it = it->next) it->finished.released = 1;
    return 0;
}

int ncclCommGetAsyncError(selvi_nccl_comm *comm, int *error) {
    for (group *it = comm->groups; it; it = it->next) {
        int complete = 0;
        MPI_Status ignored[MOST_PARTS];
        if (it->running) MPI_Testall(it->count, it->requests, &complete, ignored);
        if (complete) it->running = false, it->finished.raised = 1;
    }
    return *error = 0;
}

int ncclGroupStart(void) {
    open_group = t_calloc(1, sizeof *open_group);
    return 0;
}

int ncclGroupEnd(void) {
    group *const it = open_group;
    it->next = it->comm->groups;
    it->comm->groups = it;
    return queue_call(it, start_group) ||
           selvi_strict_flags.signal(it->comm->device, it->stream, NULL, &(selvi_flag *){&it->finished}, 1) ||
           queue_call(it, finish_group);
}

int ncclSend(const void *data, size_t count, SELV_UNUSED_ int type, int to, selvi_nccl_comm *comm, void *on) {
    return add_part(comm, on, (part){SEND, to, .data = (char *)data, .bytes = count});
}

int ncclRecv(void *data, size_t count, SELV_UNUSED_ int type, int from, selvi_nccl_comm *comm, void *on) {
    return add_part(comm, on, (part){RECEIVE, from, .data = data, .bytes = count});
}

int ncclAllReduce(const void *from, void *to, size_t count, int type, int op, selvi_nccl_comm *comm,
                  void *on) {
    MPI_Datatype as = type == SELVI_NCCL_DOUBLE ? MPI_DOUBLE
                      : op == SELVI_NCCL_SUM    ? MPI_UINT64_T
                                                : MPI_INT64_T;
    return from != to || ncclGroupStart() || add_part(comm, on, (part){op, 0, as, to, NULL, 8 * count}) ||
           ncclGroupEnd();
}

const char *ncclGetErrorString(SELV_UNUSED_ int error) {
    return "the mock has failed";
}

static selv_status open_device(void *user, int index, void **state) {
    const selv_status status = selvi_strict_backend.open(user, index, state);
    newest_device = status ? NULL : *state;
    return status;
}

/* An empty name stands for the program itself. */
__attribute__((constructor)) static void register_backend(void) {
    static selvi_capabilities can;
    selv_backend table = selvi_strict_backend;
    can = *table.capabilities_;
    can.nccl_library = getenv("SELV_TEST_NO_NCCL") ? "libnccl-missing.so" : "";
    table.name = "mocked";
    table.open = open_device;
    register_with(&table, &can);
}
