/* The baselines that pack into buffers by hand, with one message for each peer. */
#include "halo.h"

#include <string.h>

struct state {
    selv_allocator *device, *pinned;
    regions list[2];
    message messages[2][MOST_PEERS];
    int peers, requested;
    double *buffer[2], *staging[2];
    MPI_Request requests[2 * MOST_PEERS];
};

/* Each buffer is one plain allocation of the runtime's. */
static double *plain_buffer(const problem *task, selv_space space, int doubles, selv_allocator **allocator) {
    void *buffer = NULL;
    if (!*allocator)
        check(selv_allocator_create(
            task->context, &SELV_ALLOCATOR(.kind = SELV_ALLOCATOR_PLAIN, .space = space), allocator));
    check(selv_alloc(*allocator, (size_t)doubles * sizeof(double), NULL, NULL, &buffer));
    return buffer;
}

static state *open_buffers(const problem *task, bool staged) {
    state *const own = allocate(1, sizeof *own);
    for (int way = RECEIVE; way >= SEND; way--) {
        own->peers = list_regions(task, way, &own->list[way], own->messages[way]);
        own->buffer[way] = plain_buffer(task, SELV_SPACE_DEVICE, own->list[way].doubles, &own->device);
        if (staged)
            own->staging[way] = plain_buffer(task, SELV_SPACE_PINNED, own->list[way].doubles, &own->pinned);
        for (const message *m = own->messages[way]; m < own->messages[way] + own->peers; m++) {
            double *const start = (staged ? own->staging : own->buffer)[way] + m->start;
            if (m->rank == task->rank) continue;
            MPI_Request *const request = &own->requests[own->requested++];
            if (way == SEND)
                MPI_Send_init(start, m->doubles, MPI_DOUBLE, m->rank, 0, MPI_COMM_WORLD, request);
            if (way == RECEIVE)
                MPI_Recv_init(start, m->doubles, MPI_DOUBLE, m->rank, 0, MPI_COMM_WORLD, request);
        }
    }
    return own;
}

static state *open_direct(const problem *task) {
    return open_buffers(task, false);
}

static void close_buffers(state *own) {
    for (int r = 0; r < own->requested; r++) MPI_Request_free(&own->requests[r]);
    for (int way = SEND; way <= RECEIVE; way++) {
        check(selv_free(own->device, own->buffer[way], NULL));
        if (own->pinned) check(selv_free(own->pinned, own->staging[way], NULL));
    }
    check(selv_allocator_destroy(own->device));
    check(selv_allocator_destroy(own->pinned));
    free(own);
}

/* The index among the messages of the one that stays on this rank. */
static int own_message(const problem *task, const state *own) {
    int m = 0;
    while (own->messages[SEND][m].rank != task->rank) m++;
    return m;
}

static inline void copy_row(double *restrict to, const double *restrict from, int length) {
    if (length == 1)
        *to = *from;
    else
        memcpy(to, from, (size_t)length * sizeof *to);
}

static void pack_on_host(const fields *data, const regions *list, double *buffer, direction way) {
    for (const region *part = list->of; part < list->of + REGIONS; part++) {
        for (int f = 0; f < data->count; f++) {
            for (int k = 0; k < part->size[2]; k++) {
                double *row = data->data[f] + part->corner + (ptrdiff_t)data->pitch * data->pitch * k;
                for (int j = 0; j < part->size[1]; j++, row += data->pitch, buffer += part->size[0])
                    copy_row(way == PACK ? buffer : row, way == PACK ? row : buffer, part->size[0]);
            }
        }
    }
}

static void run_packed(const problem *task, state *own) {
    const int m = own_message(task, own);
    pack_on_host(&task->data, &own->list[SEND], own->buffer[SEND], PACK);
    MPI_Startall(own->requested, own->requests);
    copy_row(own->buffer[RECEIVE] + own->messages[RECEIVE][m].start,
             own->buffer[SEND] + own->messages[SEND][m].start, own->messages[SEND][m].doubles);
    MPI_Waitall(own->requested, own->requests, MPI_STATUSES_IGNORE);
    pack_on_host(&task->data, &own->list[RECEIVE], own->buffer[RECEIVE], UNPACK);
}

#define PACKED(title, when, opening, running) \
    { title, when, opening, running, .close = close_buffers }
const method packed_method = PACKED("packed", on_host, open_direct, run_packed);

static void run_copy(const problem *task, state *own) {
    check(selv_copy(own->buffer[RECEIVE], own->buffer[SEND], (size_t)own->list[SEND].doubles * sizeof(double),
                    task->stream));
}

const method copy_method = {"contiguous-copy", always,        open_direct,
                            run_copy,          close_buffers, .yardstick = true};

#ifdef BENCH_WITH_GPU
static void stage(const problem *task, const state *own, int way) {
    for (const message *m = own->messages[way]; own->pinned && m < own->messages[way] + own->peers; m++) {
        double *const device = own->buffer[way] + m->start, *const host = own->staging[way] + m->start;
        if (m->rank != task->rank)
            gpu_copy(selv_stream_native(task->stream), way == SEND ? host : device,
                     way == SEND ? device : host, m->doubles);
    }
}

static void deliver(const problem *task, state *own) {
    const int m = own_message(task, own);
    if (own->requested) {
        stage(task, own, SEND);
        check(selv_stream_synchronize(task->stream));
        MPI_Startall(own->requested, own->requests);
    }
    gpu_copy(selv_stream_native(task->stream), own->buffer[RECEIVE] + own->messages[RECEIVE][m].start,
             own->buffer[SEND] + own->messages[SEND][m].start, own->messages[SEND][m].doubles);
    if (own->requested) MPI_Waitall(own->requested, own->requests, MPI_STATUSES_IGNORE);
    stage(task, own, RECEIVE);
}

static void run_fused(const problem *task, state *own) {
    gpu_fused(selv_stream_native(task->stream), PACK, &task->data, &own->list[SEND], own->buffer[SEND]);
    deliver(task, own);
    gpu_fused(selv_stream_native(task->stream), UNPACK, &task->data, &own->list[RECEIVE],
              own->buffer[RECEIVE]);
}

static void run_source_to_ghosts(const problem *task, state *own) {
    gpu_fused(selv_stream_native(task->stream), SOURCE_TO_GHOSTS, &task->data, &own->list[SEND], NULL);
}

static state *open_staged(const problem *task) {
    return open_buffers(task, true);
}

static void run_pack_unpack(const problem *task, state *own) {
    gpu_fused(selv_stream_native(task->stream), PACK, &task->data, &own->list[SEND], own->buffer[SEND]);
    gpu_fused(selv_stream_native(task->stream), UNPACK, &task->data, &own->list[RECEIVE], own->buffer[SEND]);
}

static bool without_staging(const problem *task) {
    return task->gpu && (task->ranks == 1 || task->gpu_aware);
}

const method fused_method = PACKED("fused", without_staging, open_direct, run_fused);
const method fused_staged_method = PACKED("fused-staged", in_company, open_staged, run_fused);
const method source_to_ghosts_method = PACKED("source-to-ghosts", alone, open_direct, run_source_to_ghosts);
const method pack_unpack_method = PACKED("pack-unpack", alone, open_direct, run_pack_unpack);
#endif
