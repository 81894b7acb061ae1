#include "mpi/nccl.h"

#include "backend/watchdog.h"
#include "base/cleanup.h"
#include "mpi/nccl_library.h"

typedef struct neighbour {
    int rank;
    uint32_t rounds;
} neighbour;

struct selvi_nccl {
    selvi_watchdog watchdog;
    selvi_nccl *replaced; /* exchanges may still refer to it */
    selvi_world *world;
    selvi_nccl_library library;
    selvi_nccl_comm *comm;
    selv_stream *stream;
    int tag;              /* of the messages that tell of a failure */
    pthread_mutex_t lock; /* of the calls on `comm`, and of what follows */
    SELVI_LIST(neighbour) neighbours;
    uint32_t reductions;
    bool aborted, told, has_aborter;
    pthread_t aborter;
};

#define CALL(nccl, member, name, ...) \
    selvi_nccl_status(&(nccl)->library, (nccl)->library.member(__VA_ARGS__), name)

static selvi_device *device_of(const selvi_nccl *nccl) {
    return &nccl->world->context->device;
}

static void *abort_comm(void *argument) {
    const selvi_nccl *const nccl = argument;
    selvi_device_enter(device_of(nccl));
    nccl->library.abort(nccl->comm);
    return NULL;
}

/* After a reduction any rank may be waiting, so the news also goes round the ring of all ranks. */
static void tell_neighbours(selvi_nccl *nccl) {
    const selvi_world *const world = nccl->world;
    nccl->told = true;
    selvi_tag_retire(nccl->world, nccl->tag);
    SELVI_EACH(it, &nccl->neighbours) selvi_send_empty(world->comm, it->rank, nccl->tag);
    if (nccl->reductions) selvi_send_empty(world->comm, (world->rank + 1) % world->ranks, nccl->tag);
}

/* NCCL's call releases the streams at once, but returns only when no graph has its operations any more. */
void selvi_nccl_abort(selvi_nccl *nccl, bool tells) {
    pthread_mutex_lock(&nccl->lock);
    if (tells && !nccl->told && !nccl->world->closed) tell_neighbours(nccl);
    if (!nccl->aborted && !(nccl->has_aborter = !pthread_create(&nccl->aborter, NULL, abort_comm, nccl)))
        nccl->library.abort(nccl->comm);
    nccl->aborted = true;
    pthread_mutex_unlock(&nccl->lock);
}

static void destroy(selvi_nccl *nccl) {
    const int previous = selvi_device_enter(device_of(nccl));
    selvi_device_synchronize(device_of(nccl));
    selvi_watchdog_stop(&nccl->watchdog, device_of(nccl));
    selvi_stream_destroy(nccl->stream);
    if (nccl->has_aborter) pthread_join(nccl->aborter, NULL);
    if (nccl->comm && !nccl->aborted) selvi_nccl_destroy_comm(&nccl->library, nccl->comm);
    selvi_device_leave(device_of(nccl), previous);
    pthread_mutex_destroy(&nccl->lock);
    free(nccl->neighbours.at);
    free(nccl);
}

void selvi_nccl_close(selvi_world *world) {
    for (selvi_nccl *it = world->nccl, *next = NULL; it; it = next) {
        next = it->replaced;
        destroy(it);
    }
}

selv_status selvi_nccl_poll(selvi_nccl *nccl, bool waiting) {
    if (!waiting || !selvi_cleanup_is_overdue()) return selvi_nccl_check(nccl, selvi_mpi_callable());
    selvi_nccl_abort(nccl, selvi_mpi_callable());
    return SELVI_FAIL(SELV_ERR_PEER, "a clean-up has given up waiting for NCCL");
}

static selv_status poll(selvi_watchdog *watchdog, bool waiting) {
    return selvi_nccl_poll((selvi_nccl *)watchdog, waiting);
}

void selvi_nccl_watch(selvi_nccl *nccl, selv_stream *stream) {
    if (stream->bit) selvi_watchdog_start(&nccl->watchdog, stream);
}

static selv_status make(selvi_world *world, selvi_nccl **nccl, selvi_nccl_id *id) {
    if (SELVI_NEW(*nccl, 1)) return SELV_ERR_MEMORY;
    **nccl = (selvi_nccl){.watchdog.poll = poll, .replaced = world->nccl, .world = world};
    pthread_mutex_init(&(*nccl)->lock, NULL);
    selv_status status = selvi_nccl_load(device_of(*nccl), &(*nccl)->library);
    if (!status) status = selvi_stream_create(device_of(*nccl), &(*nccl)->stream);
    if (!status) status = selvi_tag_peek(world, &(*nccl)->tag);
    return status || world->rank ? status : CALL(*nccl, get_id, "ncclGetUniqueId", id);
}

static selv_status join(selvi_nccl *nccl, selvi_nccl_id *id) {
    const selvi_world *const world = nccl->world;
    selv_status status = selvi_tag_agree(world, &nccl->tag);
    if (!status) status = SELVI_MPI(MPI_Bcast, id, sizeof *id, MPI_BYTE, 0, world->comm);
    const int previous = selvi_device_enter(device_of(nccl));
    if (!status)
        status = CALL(nccl, create, "ncclCommInitRank, which needs a GPU for each rank", &nccl->comm,
                      world->ranks, *id, world->rank);
    selvi_device_leave(device_of(nccl), previous);
    return status;
}

static selv_status create(selvi_world *world) {
    const selvi_facts facts = selvi_facts_of("starting NCCL");
    selvi_nccl *made = NULL;
    selvi_nccl_id id = {{0}};
    selv_status status = selvi_agree(world, make(world, &made, &id), &facts);
    if (!status) status = selvi_agree(world, join(made, &id), &facts);
    if (status && made && made->comm) selvi_nccl_abort(made, false);
    if (status && made) destroy(made);
    if (status) return status;
    selvi_tag_reserve(world, made->tag);
    world->nccl = made;
    return SELV_OK;
}

selv_status selvi_nccl_open(selvi_world *world) {
    int broken = !world->nccl || selvi_nccl_check(world->nccl, true);
    if (SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &broken, 1, MPI_INT, MPI_LOR, world->comm))
        return SELV_ERR_MPI;
    if (broken && world->nccl) selvi_nccl_abort(world->nccl, false);
    return broken ? create(world) : SELV_OK;
}

selv_stream *selvi_nccl_stream(const selvi_nccl *nccl) {
    return nccl->stream;
}

static neighbour *find_neighbour(const selvi_nccl *nccl, int rank) {
    SELVI_EACH(it, &nccl->neighbours) {
        if (it->rank == rank) return it;
    }
    return NULL;
}

selv_status selvi_nccl_add_neighbour(selvi_nccl *nccl, int rank) {
    pthread_mutex_lock(&nccl->lock);
    const selv_status status =
        find_neighbour(nccl, rank) ? SELV_OK : SELVI_PUSH(&nccl->neighbours, (neighbour){.rank = rank});
    pthread_mutex_unlock(&nccl->lock);
    return status;
}

uint64_t selvi_nccl_count_round(selvi_nccl *nccl, int rank) {
    pthread_mutex_lock(&nccl->lock);
    const uint64_t place = (uint64_t)nccl->reductions << 32 | ++find_neighbour(nccl, rank)->rounds;
    pthread_mutex_unlock(&nccl->lock);
    return place;
}

void selvi_nccl_count_reduction(selvi_nccl *nccl) {
    pthread_mutex_lock(&nccl->lock);
    nccl->reductions++;
    pthread_mutex_unlock(&nccl->lock);
}

/* Takes the lock and makes the device current, even if it fails. */
static selv_status enter(selvi_nccl *nccl, int *previous) {
    pthread_mutex_lock(&nccl->lock);
    *previous = selvi_device_enter(device_of(nccl));
    return nccl->aborted
               ? SELVI_FAIL(SELV_ERR_PEER,
                            "an earlier failure has stopped all of this context's work through NCCL")
               : SELV_OK;
}

static selv_status leave(selvi_nccl *nccl, int previous, selv_status status) {
    selvi_device_leave(device_of(nccl), previous);
    pthread_mutex_unlock(&nccl->lock);
    return status;
}

static selv_status queue_message(const selvi_nccl *nccl, const selvi_nccl_message *it) {
    void *const stream = nccl->stream->native;
    return it->sent ? CALL(nccl, send, "ncclSend", it->data, it->bytes, SELVI_NCCL_BYTE, it->rank, nccl->comm,
                           stream)
                    : CALL(nccl, receive, "ncclRecv", it->data, it->bytes, SELVI_NCCL_BYTE, it->rank,
                           nccl->comm, stream);
}

selv_status selvi_nccl_transfer(selvi_nccl *nccl, const selvi_nccl_message *messages, size_t count) {
    int previous = -1;
    selv_status status = enter(nccl, &previous);
    if (!status) status = selvi_nccl_status(&nccl->library, nccl->library.group_start(), "ncclGroupStart");
    if (status) return leave(nccl, previous, status);
    for (size_t n = 0; !status && n < count; n++) status = queue_message(nccl, &messages[n]);
    const int error = nccl->library.group_end();
    return leave(nccl, previous, status ? status : selvi_nccl_status(&nccl->library, error, "ncclGroupEnd"));
}

selv_status selvi_nccl_reduce(selvi_nccl *nccl, selv_number *values, size_t count, bool real, selv_op op,
                              selv_stream *stream) {
    static const int ops[] = {
        [SELV_OP_SUM] = SELVI_NCCL_SUM, [SELV_OP_MIN] = SELVI_NCCL_MIN, [SELV_OP_MAX] = SELVI_NCCL_MAX};
    int previous = -1;
    selv_status status = enter(nccl, &previous);
    if (!status)
        status = CALL(nccl, reduce, "ncclAllReduce", values, values, count,
                      real ? SELVI_NCCL_DOUBLE : SELVI_NCCL_INT64, ops[op], nccl->comm, stream->native);
    return leave(nccl, previous, status);
}

static selv_status listen(const selvi_nccl *nccl) {
    MPI_Status envelope;
    int found = 0;
    if (!nccl->world->closed) MPI_Iprobe(MPI_ANY_SOURCE, nccl->tag, nccl->world->comm, &found, &envelope);
    if (!found) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_PEER, "an exchange or a reduction through NCCL has failed on rank %d",
                      envelope.MPI_SOURCE);
}

selv_status selvi_nccl_check(selvi_nccl *nccl, bool asks_mpi) {
    int previous = -1, error = 0;
    selv_status status = enter(nccl, &previous);
    if (!status && asks_mpi) status = listen(nccl);
    if (!status) status = CALL(nccl, get_error, "ncclCommGetAsyncError", nccl->comm, &error);
    if (leave(nccl, previous, status) || (status = selvi_nccl_status(&nccl->library, error, "NCCL")))
        selvi_nccl_abort(nccl, asks_mpi);
    return status;
}
