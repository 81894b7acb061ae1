/*
 * Sending, receiving and broadcasting whole containers. A header goes first, and all ends agree that they are
 * ready. The owned cells then travel as structs, a piece at a time, and the ends agree once more.
 */
#include "base/options.h"
#include "container/jagged.h"
#include "mpi/world.h"

#include <selvage/mpi.h>

#include <inttypes.h>

enum { PIECE_BYTES = 32 << 20, EVERYONE = -1 };

typedef struct route {
    selvi_world *world;
    selv_stream *stream;
    int source, target, tag; /* the target may be EVERYONE */
    selvi_heap *heap;
    selv_span buffer; /* for pieces that MPI cannot take where they lie */
} route;

typedef struct header {
    int64_t valid, jagged, full, rows;
    int64_t identity, record_size, extent[SELV_MAX_AXES];
} header;

/* An array, or else a jagged array with the rows that arrive for it. */
typedef struct parcel {
    selv_array *array;
    selv_jagged *jagged;
    selvi_rows rows;
} parcel;

static bool sends(const route *way) {
    return way->source == way->world->rank;
}

static selv_status carry(const route *way, void *bytes, size_t count) {
    MPI_Comm comm = way->world->post;
    if (way->target == EVERYONE) return SELVI_MPI(MPI_Bcast, bytes, (int)count, MPI_BYTE, way->source, comm);
    if (sends(way)) return SELVI_MPI(MPI_Send, bytes, (int)count, MPI_BYTE, way->target, way->tag, comm);
    return SELVI_MPI(MPI_Recv, bytes, (int)count, MPI_BYTE, way->source, way->tag, comm, MPI_STATUS_IGNORE);
}

static selv_status settle(const route *way, selv_status status) {
    const selvi_facts facts = selvi_facts_of("a broadcast");
    if (way->target == EVERYONE) return selvi_agree(way->world->comm, status, &facts);
    const selv_status agreed =
        selvi_agree_with(way->world->post, sends(way) ? way->target : way->source, way->tag, status);
    return agreed ? agreed : status;
}

static header header_of(const parcel *goods) {
    const selv_array *const array = goods->array;
    header made = {.valid = 1,
                   .jagged = goods->jagged != NULL,
                   .identity = (int64_t)array->element.identity,
                   .record_size = array->element.size};
    if (goods->jagged) {
        made.full = goods->jagged->rows.full;
        made.rows = goods->jagged->rows.count;
    }
    SELVI_EACH_AXIS(a) made.extent[a] = array->owned.hi[a];
    return made;
}

static selv_status make_way(const route *way, parcel *goods, const header *theirs) {
    const header ours = header_of(goods);
    const char *const name = goods->array->name;
    if (ours.jagged != theirs->jagged)
        return SELVI_FAIL(SELV_ERR_MISMATCH, "one end has a jagged array, and the other has not");
    if (ours.identity != theirs->identity || ours.record_size != theirs->record_size)
        return SELVI_FAIL(SELV_ERR_MISMATCH, "\"%s\" holds another record than rank %d sends", name,
                          way->source);
    if (goods->jagged) {
        goods->rows = (selvi_rows){theirs->rows, theirs->extent[0], theirs->full, NULL, NULL};
        const selv_status status = selvi_rows_allocate(&goods->rows, goods->array, way->stream);
        return status ? status : selvi_jagged_prepare(goods->jagged, theirs->extent[0], way->stream);
    }
    for (int a = selvi_array_takes_any_length(goods->array); a < SELV_MAX_AXES; a++) {
        if (ours.extent[a] != theirs->extent[a])
            return SELVI_FAIL(SELV_ERR_MISMATCH,
                              "\"%s\" has %" PRId64 " cells on axis %d, but rank %d sends %" PRId64, name,
                              ours.extent[a], a, way->source, theirs->extent[a]);
    }
    return selvi_array_takes_any_length(goods->array)
               ? selvi_array_prepare_length(goods->array, theirs->extent[0], 0, way->stream)
               : SELV_OK;
}

/* Its size is a power of two, so that the pool, whose slabs last, sees few sizes. */
static selv_status take_buffer(route *way, const selv_array *array, const header *sent) {
    selv_context *const context = array->context;
    const int64_t bytes = SELVI_MAX(sent->extent[0] * sent->extent[1] * sent->extent[2] * sent->record_size,
                                    (sent->rows + 1) * (int64_t)sizeof(int64_t));
    const bool direct = selvi_array_space(array) > SELV_SPACE_PINNED &&
                        selvi_mpi_takes(way->world, &context->device, SELV_SPACE_DEVICE);
    const size_t page = selvi_page_size();
    const selvi_request request = {
        .bytes = SELVI_MAX((size_t)1 << selvi_ceil_log2((uint64_t)SELVI_MIN(bytes, PIECE_BYTES)), page),
        .options = {.name = "whole containers", .alignment = page, .zero = sends(way)}};
    void *start = NULL;
    way->heap = &context->allocators[direct ? SELVI_DEVICE_MESSAGES : SELVI_PINNED_MESSAGES].heap;
    const selv_status status = selvi_heap_alloc(way->heap, &request, NULL, &start);
    way->buffer = (selv_span){start, request.bytes};
    return status;
}

/* Between the array and the buffer. It waits. */
static selv_status load(const route *way, const selv_array *array, const selv_box *piece) {
    selvi_queue *const queue = way->stream->queue;
    if (way->heap->info.space == SELV_SPACE_PINNED)
        return selvi_array_cross(array, SELV_WHOLE, piece, way->buffer.start, !sends(way), queue);
    selvi_runner runner;
    selv_status status = selvi_array_runner(array, queue, &runner);
    if (!status) status = SELVI_PUSH(&runner.touched, way->buffer);
    if (!status) status = selvi_array_pack(&runner, array, SELV_WHOLE, piece, way->buffer.start, !sends(way));
    const selv_status waited = selvi_queue_synchronize(queue);
    return selvi_runner_close(&runner, status ? status : waited);
}

/* After a failure the pieces still travel, so that the other ends do not hang. */
static selv_status move_piece(const route *way, const selv_array *array, const selv_box *piece,
                              selv_status status) {
    const selvi_device *const device = &array->context->device;
    const size_t bytes = (size_t)(selvi_box_volume(piece) * array->element.size);
    char *const structs = selvi_mpi_takes(way->world, device, selvi_array_space(array))
                              ? selvi_array_structs(array, piece)
                              : NULL;
    if (!status && !structs && sends(way)) status = load(way, array, piece);
    const selv_status carried = carry(way, structs ? structs : (void *)way->buffer.start, bytes);
    if (!status) status = carried;
    return status || structs || sends(way) ? status : load(way, array, piece);
}

static selv_status move_array(const route *way, const selv_array *array, selv_status status) {
    const int64_t cells = selvi_box_volume(&array->owned),
                  most = (int64_t)way->buffer.bytes / array->element.size;
    for (int64_t done = 0; done < cells;) {
        const selv_box piece = selvi_box_stretch(&array->owned, done, most);
        status = move_piece(way, array, &piece, status);
        done += selvi_box_volume(&piece);
    }
    return status;
}

static selv_status move_parcel(const route *way, parcel *goods, const header *sent) {
    if (!goods->jagged) {
        if (!sends(way) && selvi_array_takes_any_length(goods->array))
            selvi_array_set_length(goods->array, sent->extent[0]);
        return move_array(way, goods->array, SELV_OK);
    }
    if (!sends(way)) selvi_jagged_commit(goods->jagged, &goods->rows);
    selv_status status = SELV_OK;
    for (int n = 0; n < SELVI_JAGGED_ARRAYS; n++)
        status = move_array(way, selvi_jagged_array(goods->jagged, n), status);
    return status;
}

/* Offsets that arrived in part could point anywhere, so the rows are emptied. The cause of the failure is
 * kept. */
static void empty_rows(const route *way, const selv_jagged *jagged) {
    char cause[SELVI_CAUSE_SIZE];
    snprintf(cause, sizeof cause, "%s", selvi_cause());
    for (int n = 0; n < SELVI_JAGGED_ARRAYS; n++) selv_array_zero(selvi_jagged_array(jagged, n), way->stream);
    selvi_set_cause("%s", cause);
}

static selv_status transfer(route way, parcel goods, selv_status status) {
    header sent = status || !sends(&way) ? (header){0} : header_of(&goods);
    const selv_status carried = carry(&way, &sent, sizeof sent);
    if (!status) status = carried;
    if (!status && sent.valid && !sends(&way)) status = make_way(&way, &goods, &sent);
    if (!status && sent.valid) status = take_buffer(&way, goods.array, &sent);
    if (!status) status = selvi_queue_synchronize(way.stream->queue);
    status = settle(&way, status);
    if (!status && sent.valid) {
        status = settle(&way, move_parcel(&way, &goods, &sent));
        if (status && goods.jagged && !sends(&way)) empty_rows(&way, goods.jagged);
    }
    if (way.buffer.start) selvi_heap_free(way.heap, way.buffer.start, 0, false);
    selvi_rows_finish(&goods.rows);
    return status;
}

static selv_status check_parcel(parcel *goods, bool jagged, const selv_stream *stream) {
    if (!jagged) return selvi_array_check(goods->array, stream, "array");
    const selv_status status = selvi_jagged_check(goods->jagged, stream);
    if (!status) goods->array = goods->jagged->flat;
    return status;
}

/* A rank that lacks the stream or the container can still tell the others. */
static selv_status find_world(const parcel *goods, selv_stream *stream, route *way) {
    const selv_array *const array = goods->jagged ? goods->jagged->flat : goods->array;
    way->stream = stream;
    if (!stream && !array) return SELVI_GIVEN(stream);
    return selvi_world_for_collective(stream ? stream->context : array->context, &way->world);
}

static selv_status with_one(parcel goods, bool jagged, bool sending, int rank, int tag, selv_stream *stream) {
    route way = {.tag = tag};
    selv_status status = find_world(&goods, stream, &way);
    if (!status) status = selvi_check_range("rank", rank, way.world->ranks - 1);
    if (!status) status = selvi_check_range("tag", tag, SELVI_TAGS - 1);
    if (!status && rank == way.world->rank)
        status = SELVI_INVALID("rank is this rank, which would wait for itself");
    if (status) return status;
    way.source = sending ? way.world->rank : rank;
    way.target = sending ? rank : way.world->rank;
    status = check_parcel(&goods, jagged, stream);
    return transfer(way, goods, status);
}

static selv_status with_all(parcel goods, bool jagged, int root, selv_stream *stream) {
    route way = {.source = root, .target = EVERYONE};
    selvi_facts facts = selvi_facts_of("a broadcast");
    selv_status status = find_world(&goods, stream, &way);
    if (status) return status;
    selvi_fact(&facts, "root", root);
    status = selvi_check_range("root", root, way.world->ranks - 1);
    if (!status) status = check_parcel(&goods, jagged, stream);
    status = selvi_agree(way.world->comm, status, &facts);
    return status || way.world->ranks == 1 ? status : transfer(way, goods, SELV_OK);
}

selv_status selv_array_send(const selv_array *array, int rank, int tag, selv_stream *stream) {
    return SELVI_RESULT(with_one((parcel){.array = (selv_array *)array}, false, true, rank, tag, stream));
}

selv_status selv_array_receive(selv_array *array, int rank, int tag, selv_stream *stream) {
    return SELVI_RESULT(with_one((parcel){.array = array}, false, false, rank, tag, stream));
}

selv_status selv_jagged_send(const selv_jagged *jagged, int rank, int tag, selv_stream *stream) {
    return SELVI_RESULT(with_one((parcel){.jagged = (selv_jagged *)jagged}, true, true, rank, tag, stream));
}

selv_status selv_jagged_receive(selv_jagged *jagged, int rank, int tag, selv_stream *stream) {
    return SELVI_RESULT(with_one((parcel){.jagged = jagged}, true, false, rank, tag, stream));
}

selv_status selv_array_broadcast(selv_array *array, int root, selv_stream *stream) {
    return SELVI_RESULT(with_all((parcel){.array = array}, false, root, stream));
}

selv_status selv_jagged_broadcast(selv_jagged *jagged, int root, selv_stream *stream) {
    return SELVI_RESULT(with_all((parcel){.jagged = jagged}, true, root, stream));
}
