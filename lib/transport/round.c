/*
 * The rounds of a channel. No rank waits for a neighbour while its context has messages to post, so MPI's own
 * progress moves all channels along, and ranks may end them in any order.
 */
#include "transport/transport.h"

/* Calls an operation of each connection that has it, until one fails. */
#define EACH_CONNECTION(status, channel, operation, ...)                                         \
    for (size_t n_ = 0; !(status) && n_ < (channel)->connection_count; n_++) {                   \
        selvi_connection *const it_ = (channel)->connections[n_];                                \
        if (it_->transport->operation) (status) = it_->transport->operation(it_, ##__VA_ARGS__); \
    }

/* The same for an operation that cannot fail. */
#define TELL_CONNECTIONS(channel, operation, ...)                                     \
    for (size_t n_ = 0; n_ < (channel)->connection_count; n_++) {                     \
        selvi_connection *const it_ = (channel)->connections[n_];                     \
        if (it_->transport->operation) it_->transport->operation(it_, ##__VA_ARGS__); \
    }

/* Only one thread at a time changes the state, and the lock of the progress list orders those threads. */
static void enter(selvi_channel *channel, selvi_state state) {
    atomic_store_explicit(&channel->state, state, memory_order_release);
}

static void count_rounds(selvi_channel *channel, uint64_t rounds) {
    channel->rounds += rounds;
    if (channel->options.repeats) channel->options.world->rounds[channel->options.tag] += (uint32_t)rounds;
    TELL_CONNECTIONS(channel, begin);
}

/* The messages of a single round are over before its call returns. */
static void count_open_round(selvi_channel *channel, int change) {
    if (channel->uses_mpi && channel->options.repeats) channel->options.world->open_rounds += change;
}

void selvi_channel_begin(selvi_channel *channel) {
    count_rounds(channel, 1);
    count_open_round(channel, 1);
    enter(channel, channel->host_driven ? SELVI_BEGUN : SELVI_POSTED);
}

/* A receive that is in place also waits for the work before the packing, which may read the old ghosts. */
static selv_status post_receives(selvi_channel *channel, bool wait) {
    selvi_device *const device = &channel->context->device;
    bool ready = false;
    selv_status status = selvi_event_reach(device, &channel->unpacked, wait, &ready);
    if (!status && ready && channel->in_place[SELVI_IN])
        status = selvi_event_reach(device, &channel->packed, wait, &ready);
    if (status || !ready) return status;
    enter(channel, SELVI_RECEIVING);
    EACH_CONNECTION(status, channel, receive);
    return status;
}

selv_status selvi_channel_acquire(selvi_channel *channel, selv_stream *stream) {
    selv_status status = channel->state == SELVI_BEGUN && !channel->in_place[SELVI_IN]
                             ? post_receives(channel, false)
                             : SELV_OK;
    if (!stream) return status;
    channel->streams |= stream->bit;
    EACH_CONNECTION(status, channel, acquire, stream);
    return status;
}

selv_status selvi_channel_packed(selvi_channel *channel, selv_stream *stream, bool head) {
    selv_status status =
        stream && channel->awaits_packing ? selvi_event_record(&channel->packed, stream) : SELV_OK;
    EACH_CONNECTION(status, channel, packed, stream, head);
    return status;
}

selv_status selvi_channel_complete(selvi_channel *channel, int direction, int *awaited) {
    selv_status status = SELV_OK;
    *awaited = SELVI_NO_RANK;
    EACH_CONNECTION(status, channel, test, direction, awaited);
    return status;
}

static selv_status test_both_directions(selvi_channel *channel, bool *complete) {
    int sending = SELVI_NO_RANK, receiving = SELVI_NO_RANK;
    selv_status status = selvi_channel_complete(channel, SELVI_OUT, &sending);
    if (!status) status = selvi_channel_complete(channel, SELVI_IN, &receiving);
    *complete = sending == SELVI_NO_RANK && receiving == SELVI_NO_RANK;
    return status;
}

/* A send may tell a neighbour that our last unpacking is over, so none goes before the receives. */
selv_status selvi_channel_post(selvi_channel *channel, bool wait) {
    selv_status status = channel->state == SELVI_BEGUN ? post_receives(channel, wait) : SELV_OK;
    while (!status && channel->state == SELVI_RECEIVING) {
        bool all = true, complete = false;
        EACH_CONNECTION(status, channel, send, wait, &all);
        if (!status && all) enter(channel, SELVI_POSTED);
        /* While later parts get ready, MPI moves the earlier ones. */
        if (!status && !all) status = test_both_directions(channel, &complete);
        if (!wait) break;
    }
    return status;
}

static bool post_deferred(selvi_task *task, bool wait) {
    selvi_channel *const channel = (selvi_channel *)task;
    const selv_status status = selvi_channel_post(channel, wait);
    if (!status) return channel->state == SELVI_POSTED;
    channel->failure = selvi_failure_of(status);
    enter(channel, SELVI_FAILED);
    return true;
}

void selvi_channel_defer(selvi_channel *channel) {
    if (channel->state == SELVI_POSTED) return;
    channel->posting.advance = post_deferred;
    selvi_progress_add(&channel->context->progress, &channel->posting);
}

/* If the neighbours' data comes before our own is packed, the caller can queue the unpacking behind the
 * packing, so that the device does not idle between the two. */
static selv_status post_until_arrival(selvi_channel *channel) {
    selv_status status = channel->state == SELVI_BEGUN ? post_receives(channel, true) : SELV_OK;
    for (int awaited = 0; !status && awaited != SELVI_NO_RANK && channel->state == SELVI_RECEIVING;) {
        status = selvi_channel_post(channel, false);
        if (!status && channel->state == SELVI_RECEIVING)
            status = selvi_channel_complete(channel, SELVI_IN, &awaited);
    }
    return status;
}

selv_status selvi_channel_flush(selvi_channel *channel, int direction) {
    selvi_progress_remove(&channel->context->progress, &channel->posting);
    selvi_progress_run(&channel->context->progress, true);
    if (channel->state == SELVI_FAILED) return selvi_failure_raise(&channel->failure);
    return direction == SELVI_IN ? post_until_arrival(channel) : selvi_channel_post(channel, true);
}

/* MPI moves a long message only inside its calls. No rank sends itself this tag. */
static void move_messages_along(const selvi_world *world) {
    int found = 0;
    MPI_Iprobe(world->rank, SELVI_TAG_STALLS, world->comm, &found, MPI_STATUS_IGNORE);
}

/* After so long, the neighbour may be waiting for a message of the program's own. */
static bool is_slow(selvi_stall *stall) {
    const double patience = 2e-3, now = selvi_seconds();
    if (stall->start == 0) stall->start = now;
    return now - stall->start > patience;
}

/* A channel of one round runs between two agreements, where all ranks are known to be. */
static selv_status check_deadlock(selvi_channel *channel, selvi_stall *stall, int awaited) {
    selvi_world *const world = channel->options.world;
    stall->tag = channel->options.tag;
    if (awaited == SELVI_NO_RANK || !channel->options.repeats ||
        !selvi_stall_is_deadlock(world, stall, awaited))
        return SELV_OK;
    return selvi_agree_on_deadlock(world, awaited, "an exchange");
}

selv_status selvi_channel_check_stall(selvi_channel *channel, selvi_stall *stall, int awaited) {
    if (awaited == SELVI_NO_RANK || !channel->polls_memory) return check_deadlock(channel, stall, awaited);
    selvi_spin(stall->turns++);
    if (!channel->options.world->open_rounds && !is_slow(stall)) return SELV_OK;
    move_messages_along(channel->options.world);
    return check_deadlock(channel, stall, awaited);
}

selv_status selvi_channel_watch_stall(selvi_channel *channel, selvi_stall *stall, int awaited) {
    if (!is_slow(stall) || !selvi_mpi_callable()) return SELV_OK;
    move_messages_along(channel->options.world);
    const selv_status status = check_deadlock(channel, stall, awaited);
    if (status) channel->options.world->interrupted = true;
    return status;
}

selv_status selvi_channel_wait(selvi_channel *channel, int direction) {
    selvi_stall stall = {0};
    selv_status status = selvi_channel_flush(channel, direction);
    for (int awaited = 0; !status && awaited != SELVI_NO_RANK;) {
        status = selvi_channel_complete(channel, direction, &awaited);
        if (!status) status = selvi_channel_check_stall(channel, &stall, awaited);
    }
    return status;
}

selv_status selvi_channel_test(selvi_channel *channel, bool *complete) {
    *complete = false;
    if (selvi_mpi_running()) selvi_progress_run(&channel->context->progress, false);
    if (channel->posting.listed) return SELV_OK;
    if (channel->state == SELVI_FAILED) return selvi_failure_raise(&channel->failure);
    selv_status status = selvi_channel_post(channel, false);
    if (!status && channel->state == SELVI_POSTED) status = test_both_directions(channel, complete);
    if (!*complete && channel->polls_memory) move_messages_along(channel->options.world);
    return status;
}

selv_status selvi_channel_finish(selvi_channel *channel, selv_stream *stream) {
    selv_status status = SELV_OK;
    if (!stream) return SELV_OK;
    channel->streams |= stream->bit;
    EACH_CONNECTION(status, channel, check);
    if (!status) channel->awaited = channel->rounds;
    EACH_CONNECTION(status, channel, finish, stream);
    return status;
}

static void note_unpacking(selvi_channel *channel, selv_stream *stream) {
    channel->streams |= stream->bit;
    channel->unpacking = selvi_pending_now(stream->device, stream->bit);
}

selv_status selvi_channel_unpacked(selvi_channel *channel, selv_stream *stream) {
    const bool awaits = channel->polls_memory || (channel->remote[SELVI_IN] && !channel->host_driven);
    if (!stream || (!channel->slot_count[SELVI_IN] && !awaits)) return SELV_OK;
    note_unpacking(channel, stream);
    return channel->remote[SELVI_IN] && channel->host_driven ? selvi_event_record(&channel->unpacked, stream)
                                                             : SELV_OK;
}

void selvi_channel_end(selvi_channel *channel, selv_stream *stream) {
    TELL_CONNECTIONS(channel, end, stream);
    count_open_round(channel, -1);
    channel->parity ^= 1;
    enter(channel, SELVI_IDLE);
}

selv_status selvi_channel_capture_send(selvi_channel *channel, selv_stream *stream) {
    selv_status status = SELV_OK;
    EACH_CONNECTION(status, channel, packed, stream, false);
    return status;
}

selv_status selvi_channel_capture_receive(selvi_channel *channel, selv_stream *stream) {
    selv_status status = SELV_OK;
    EACH_CONNECTION(status, channel, finish, stream);
    return status;
}

selv_status selvi_channel_capture_both(selvi_channel *channel, selv_stream *stream) {
    channel->signals_at_finish = true;
    selv_status status = selvi_channel_capture_send(channel, stream);
    if (!status) status = selvi_channel_capture_receive(channel, stream);
    channel->signals_at_finish = false;
    return status;
}

selv_status selvi_channel_begin_captured(selvi_channel *channel, uint64_t rounds, selv_stream *stream) {
    count_rounds(channel, rounds);
    enter(channel, SELVI_POSTED);
    selv_status status = selvi_channel_acquire(channel, stream);
    EACH_CONNECTION(status, channel, check);
    if (!status) channel->awaited = channel->rounds;
    return status;
}

void selvi_channel_end_captured(selvi_channel *channel, uint64_t rounds, selv_stream *stream) {
    note_unpacking(channel, stream);
    channel->parity ^= (unsigned)(rounds - 1) % 2;
    selvi_channel_end(channel, stream);
}

void selvi_channel_abort(selvi_channel *channel, bool receives) {
    const selvi_failure cause = selvi_failure_of(SELV_ERR_STATE);
    selvi_progress_remove(&channel->context->progress, &channel->posting);
    if (selvi_channel_in_flight(channel)) count_open_round(channel, -1);
    enter(channel, SELVI_BROKEN);
    if (!selvi_channel_is_remote(channel)) return;
    TELL_CONNECTIONS(channel, release);
    selvi_device_synchronize(&channel->context->device);
    TELL_CONNECTIONS(channel, abort, receives);
    selvi_failure_raise(&cause);
}

bool selvi_channel_is_drained(selvi_channel *channel) {
    const selvi_failure cause = selvi_failure_of(SELV_ERR_STATE);
    bool complete = false;
    const bool failed = test_both_directions(channel, &complete);
    selvi_failure_raise(&cause);
    return complete || failed;
}
