/*
 * Sending and receiving whole containers. Nothing here blocks, so the two transfers of a send-and-receive go
 * on independently of each other. The two ends swap their statuses to leave PREPARED, READY and MOVED, and go
 * to OVER if either has failed:
 *
 *                                 +--- next piece ---+
 *                                 v                  |
 *     REQUESTED --> PREPARED --> READY ---------> MOVING --> MOVED --> OVER
 *         |                                          |         ^        ^
 *         |                                          +-> DRAINING       |
 *         +------------------------- refused ---------------------------+
 */
#include "base/options.h"
#include "mpi/stall.h"
#include "transfer/payload.h"
#include "transport/channel.h"

#include <selvage/mpi.h>

typedef enum transfer_state { OVER, REQUESTED, PREPARED, READY, MOVING, DRAINING, MOVED } transfer_state;

typedef struct transfer {
    selvi_endpoint end;
    selvi_payload payload;
    transfer_state state;
    selvi_failure failure; /* the first */
    selvi_transport_choice choice;
    selvi_channel *channel; /* of the current piece */
} transfer;

static void note_failure(transfer *it, selv_status status) {
    if (status && !it->failure.status) it->failure = selvi_failure_of(status);
}

static void send_control(selvi_world *world, transfer *it, selvi_control_kind kind, transfer_state next) {
    selvi_control control = {
        .kind = kind, .label = SELVI_NO_LABEL, .header = it->payload.header, .failure = it->failure};
    const selv_status status = selvi_control_send(world, it->end, &control);
    note_failure(it, status);
    it->state = status ? OVER : next;
}

/* If the two ends have failed differently, both take the sender's failure. */
static void take_status(transfer *it, const selvi_failure *theirs) {
    if (!theirs->status || theirs->status == it->failure.status || (it->failure.status && it->end.sending))
        return;
    it->failure = selvi_failure_of(SELVI_FAIL(theirs->status, "on rank %d: %s", it->end.rank, theirs->cause));
}

static selv_status open_channel(selvi_world *world, transfer *it, selv_span piece) {
    const int direction = it->end.sending ? SELVI_OUT : SELVI_IN;
    selvi_channel_options options = {world, world->post, it->end.tag, it->choice,
                                     .on_host = selvi_payload_on_host(&it->payload)};
    selvi_link link = {.rank = it->end.rank};
    selvi_links links = {0};
    options.buffers[direction] = piece;
    options.choice.splits = it->payload.header.splits;
    link.message[direction].bytes = (int64_t)piece.bytes;
    selvi_channel_close(it->channel);
    it->channel = NULL;
    selv_status status = SELVI_PUSH(&links, link);
    if (!status) status = selvi_channel_open(&options, &links, &it->channel);
    free(links.at);
    return status;
}

/* A channel for the largest piece fills the pools, so that memory runs out before anything has changed, if it
 * does. */
static void take_request(selvi_world *world, transfer *it, const selvi_control *request) {
    const selvi_header header = it->end.sending ? it->payload.header : request->header;
    if (!it->failure.status && !request->failure.status) {
        const selv_status status = selvi_payload_prepare(&it->payload, world, &header, it->end.rank);
        note_failure(it, status ? status : open_channel(world, it, it->payload.buffer.span));
    }
    send_control(world, it, SELVI_CONTROL_STATUS, PREPARED);
}

static void take_refusal(selvi_world *world, transfer *it, const selvi_control *refusal, selvi_wait *wait) {
    note_failure(
        it, SELVI_FAIL(SELV_ERR_MISMATCH,
                       "deadlock: this rank waits to %s rank %d with the tag %d, but that rank is in another "
                       "send or receive, "
                       "which waits for this one; check the ranks and tags, and for a swap or a ring use "
                       "selv_%s_send_receive()",
                       it->end.sending ? "send to" : "receive from", it->end.rank, it->end.tag,
                       it->payload.is_jagged ? "jagged" : "array"));
    selvi_refuse_circle(world, refusal->label, wait);
    it->state = OVER;
}

static void prepare_piece(selvi_world *world, transfer *it) {
    selv_status status = it->failure.status;
    const selv_span piece = status ? (selv_span){0} : selvi_payload_next(&it->payload, &status);
    note_failure(it, status || !piece.bytes ? status : open_channel(world, it, piece));
    send_control(world, it, SELVI_CONTROL_STATUS, piece.bytes ? READY : MOVED);
}

static void abort_if(transfer *it, selv_status status) {
    if (!status) return;
    note_failure(it, status);
    selvi_channel_abort(it->channel, true);
    it->state = DRAINING;
}

/* The piece has been packed and waited for, so the channel needs no stream. */
static void start_piece(transfer *it) {
    it->state = MOVING;
    selvi_channel_begin(it->channel);
    abort_if(it, selvi_channel_packed(it->channel, NULL, false));
}

static void test_piece(selvi_world *world, transfer *it) {
    bool complete = false;
    abort_if(it, selvi_channel_test(it->channel, &complete));
    if (it->state != MOVING || !complete) return;
    const selv_status status = selvi_channel_finish(it->channel, it->payload.stream);
    note_failure(it, status ? status : selvi_payload_store(&it->payload));
    prepare_piece(world, it);
}

static void take_control(selvi_world *world, transfer *it, const selvi_control *control, selvi_wait *wait) {
    if (control->kind == SELVI_CONTROL_STATUS) take_status(it, &control->failure);
    if (control->kind == SELVI_CONTROL_REFUSAL)
        take_refusal(world, it, control, wait);
    else if (control->kind == SELVI_CONTROL_REQUEST)
        take_request(world, it, control);
    else if (it->failure.status || it->state == MOVED)
        it->state = OVER;
    else if (it->state == PREPARED)
        prepare_piece(world, it);
    else
        start_piece(it);
}

static void advance(selvi_world *world, transfer *it, selvi_wait *wait) {
    selvi_control control;
    if (it->state == MOVING)
        test_piece(world, it);
    else if (it->state == DRAINING && selvi_channel_is_drained(it->channel))
        prepare_piece(world, it);
    else if (it->state != OVER && it->state != DRAINING && selvi_control_take(world, it->end, &control))
        take_control(world, it, &control, wait);
}

/* The neighbour is in a collective call, and has dropped our requests. */
static void give_up_on(selvi_world *world, transfer both[2], int rank) {
    const selv_status status = selvi_agree_on_deadlock(world, rank, "a send or a receive");
    for (transfer *it = both; it < both + 2; it++) {
        if (it->state != REQUESTED || it->end.rank != rank) continue;
        note_failure(it, status);
        it->state = OVER;
    }
}

/* The first of two transfers is the send. Either may be OVER from the start. */
static selv_status run(selvi_world *world, transfer both[2]) {
    selvi_wait wait = selvi_wait_begin(world);
    selvi_stall stall = {.tag = SELVI_NO_EXCHANGE};
    selv_status status = SELV_OK;
    for (transfer *it = both; it < both + 2; it++) {
        if (it->state != OVER) send_control(world, it, SELVI_CONTROL_REQUEST, REQUESTED);
    }
    while (!status && (both[0].state != OVER || both[1].state != OVER)) {
        selvi_progress_run(&world->context->progress, false);
        status = selvi_inbox_collect(world);
        for (transfer *it = both; it < both + 2; it++) advance(world, it, &wait);
        transfer *const waiting = both[0].state == REQUESTED   ? &both[0]
                                  : both[1].state == REQUESTED ? &both[1]
                                                               : NULL;
        if (!status && waiting) status = selvi_wait_for_circle(world, waiting->end, &wait);
        if (!status && waiting && selvi_stall_is_deadlock(world, &stall, waiting->end.rank))
            give_up_on(world, both, waiting->end.rank);
    }
    for (transfer *it = both; it < both + 2; it++) {
        note_failure(it, status);
        if (it->channel && it->failure.status) selvi_device_synchronize(&world->context->device);
        selvi_channel_close(it->channel);
        note_failure(it, selvi_payload_finish(&it->payload, it->failure.status));
    }
    return selvi_failure_raise(&both[!both[0].failure.status].failure);
}

static selv_status open_transfer(const selvi_world *world, transfer *it, const char *what) {
    selv_status status = selvi_check_range(what, it->end.rank, world->ranks - 1);
    if (!status) status = selvi_check_range("tag", it->end.tag, SELVI_TAGS - 1);
    if (status) return status;
    it->payload.sending = it->end.sending;
    it->state = REQUESTED;
    note_failure(it, selvi_payload_check(&it->payload));
    note_failure(it, selvi_transport_choose_for_mpi(world, &it->choice));
    it->payload.header.splits = it->choice.splits;
    return SELV_OK;
}

static selv_status one_way(selvi_endpoint end, selvi_payload payload) {
    transfer both[2] = {{.end = end, .payload = payload}, {.state = OVER}};
    selvi_world *world = NULL;
    selv_status status = selvi_payload_world(&payload, &world);
    if (!status) status = open_transfer(world, both, "rank");
    if (!status && end.rank == world->rank)
        status = SELVI_INVALID("rank is this rank, which would wait for itself");
    return status ? status : run(world, both);
}

/* What is sent must not change while the other container fills, so if they share memory a clone is sent. */
static selv_status set_apart(transfer *out, const transfer *in, selv_array **array, selv_jagged **jagged) {
    selvi_payload *const sent = &out->payload;
    if (out->state == OVER || in->state == OVER || out->failure.status || in->failure.status) return SELV_OK;
    if (sent->array != in->payload.array && !selvi_arrays_overlap(sent->array, in->payload.array))
        return SELV_OK;
    const selv_clone_options options = {
        .allocator = selvi_context_allocator(sent->array->context, selvi_array_space(sent->array)),
        .stream = sent->stream};
    const selv_status status = sent->jagged ? selv_jagged_clone(sent->jagged, &options, jagged)
                                            : selv_array_clone(sent->array, &options, array);
    if (status) return status;
    sent->jagged = *jagged;
    sent->array = *jagged ? (*jagged)->flat : *array;
    return SELV_OK;
}

static selv_status both_ways(selvi_payload out, int to, selvi_payload in, int from, int tag) {
    transfer both[2] = {{.end = {to, tag, true}, .payload = out}, {.end = {from, tag, false}, .payload = in}};
    selvi_world *world = NULL;
    selv_array *array = NULL;
    selv_jagged *jagged = NULL;
    selv_status status = selvi_payload_world(out.array || out.jagged ? &out : &in, &world);
    if (!status && to != MPI_PROC_NULL) status = open_transfer(world, &both[0], "to");
    if (!status && from != MPI_PROC_NULL) status = open_transfer(world, &both[1], "from");
    if (!status && (to == world->rank) != (from == world->rank))
        status = SELVI_INVALID("only one of to and from is this rank, which would wait for itself");
    if (status) return status;
    note_failure(&both[0], set_apart(&both[0], &both[1], &array, &jagged));
    /* Without its clone, the container would be overwritten before it has been sent. */
    if (both[0].failure.status && out.array == in.array && out.jagged == in.jagged)
        both[1].failure = both[0].failure;
    status = run(world, both);
    selv_array_release(array);
    selv_jagged_release(jagged);
    return status;
}

static selvi_payload of_array(const selv_array *array, selv_stream *stream) {
    return (selvi_payload){stream, .array = (selv_array *)array};
}

static selvi_payload of_jagged(const selv_jagged *jagged, selv_stream *stream) {
    return (selvi_payload){stream, .is_jagged = true, .jagged = (selv_jagged *)jagged};
}

selv_status selv_array_send(const selv_array *array, int rank, int tag, selv_stream *stream) {
    return SELVI_RESULT(one_way((selvi_endpoint){rank, tag, true}, of_array(array, stream)));
}

selv_status selv_array_receive(selv_array *array, int rank, int tag, selv_stream *stream) {
    return SELVI_RESULT(one_way((selvi_endpoint){rank, tag, false}, of_array(array, stream)));
}

selv_status selv_array_send_receive(const selv_array *out, int to, selv_array *in, int from, int tag,
                                    selv_stream *stream) {
    return SELVI_RESULT(both_ways(of_array(out, stream), to, of_array(in, stream), from, tag));
}

selv_status selv_jagged_send(const selv_jagged *jagged, int rank, int tag, selv_stream *stream) {
    return SELVI_RESULT(one_way((selvi_endpoint){rank, tag, true}, of_jagged(jagged, stream)));
}

selv_status selv_jagged_receive(selv_jagged *jagged, int rank, int tag, selv_stream *stream) {
    return SELVI_RESULT(one_way((selvi_endpoint){rank, tag, false}, of_jagged(jagged, stream)));
}

selv_status selv_jagged_send_receive(const selv_jagged *out, int to, selv_jagged *in, int from, int tag,
                                     selv_stream *stream) {
    return SELVI_RESULT(both_ways(of_jagged(out, stream), to, of_jagged(in, stream), from, tag));
}
