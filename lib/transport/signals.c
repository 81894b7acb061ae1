#include "transport/signals.h"

#include "base/cleanup.h"

enum { FAILED = 1, CLOSED };

static selvi_link_flags *flags_of(const selvi_signal_link *link, int direction) {
    return link->flags[direction].on_host;
}

static void release(selvi_link_flags *flags) {
    flags->ready[0].released = 1;
    flags->ready[1].released = 1;
}

/* Our own streams are released last, since they may then run ahead, and overwrite what a neighbour has yet to
 * unpack. */
static void stop_links(const selvi_signal_link *links, size_t count, int ending, uint64_t valid) {
    for (size_t n = 0; n < count; n++) {
        flags_of(&links[n], SELVI_OUT)->valid = valid;
        flags_of(&links[n], SELVI_OUT)->ending = ending;
        release(flags_of(&links[n], SELVI_OUT));
    }
    for (size_t n = 0; n < count; n++) release(flags_of(&links[n], SELVI_IN));
}

static void stop(selvi_signals *signals, int ending, uint64_t valid) {
    if (!atomic_exchange(&signals->stopped, true))
        stop_links(signals->links.at, signals->links.count, ending, valid);
}

static void let_go(const selvi_signal_link *link) {
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++) flags_of(link, direction)->holders--;
}

selv_status selvi_signals_add(selvi_signals *signals, selvi_signal_link link) {
    if (!SELVI_PUSH(&signals->links, link)) return SELV_OK;
    let_go(&link);
    return SELV_ERR_MEMORY;
}

static selv_status check_neighbours(const selvi_signals *signals, uint64_t rounds) {
    SELVI_EACH(link, &signals->links) {
        const selvi_link_flags *const told = flags_of(link, SELVI_IN);
        if (!told->ending || told->valid >= rounds) continue;
        return told->ending == FAILED
                   ? selvi_aborted_by(link->rank)
                   : SELVI_FAIL(SELV_ERR_PEER,
                                "rank %d has destroyed the exchange without running this round", link->rank);
    }
    return SELV_OK;
}

/* A neighbour that has not begun so many rounds, or SELVI_NO_RANK. */
static int late_rank(const selvi_signals *signals, uint64_t rounds) {
    SELVI_EACH(link, &signals->links) {
        if (flags_of(link, SELVI_IN)->begun < rounds) return link->rank;
    }
    return SELVI_NO_RANK;
}

static selv_status poll(selvi_watchdog *watchdog, bool waiting) {
    selvi_signals *const signals = (selvi_signals *)watchdog;
    selv_status status = check_neighbours(signals, signals->queued);
    if (!waiting) signals->stall = (selvi_stall){0};
    const int late = waiting ? late_rank(signals, signals->queued) : SELVI_NO_RANK;
    if (!status && late != SELVI_NO_RANK && selvi_cleanup_is_overdue())
        status =
            SELVI_FAIL(SELV_ERR_PEER, "a clean-up has given up a round that rank %d had not begun", late);
    if (!status && waiting) status = selvi_channel_watch_stall(signals->channel, &signals->stall, late);
    if (status) stop(signals, FAILED, 0);
    return status;
}

static selvi_flag **device_flags(const selvi_signals *signals, int direction, unsigned parity) {
    return signals->on_device + (size_t)(2 * direction + (int)parity) * signals->links.count;
}

selv_status selvi_signals_open(selvi_signals *signals, selvi_channel *channel) {
    bool reached = signals->links.count;
    signals->channel = channel;
    signals->watchdog.poll = poll;
    SELVI_EACH(link, &signals->links) {
        reached &= link->flags[SELVI_OUT].on_device && link->flags[SELVI_IN].on_device;
        channel->remote[SELVI_OUT] = channel->remote[SELVI_IN] = channel->polls_memory = true;
    }
    channel->host_driven |= signals->links.count && !reached;
    if (!reached) return SELV_OK;
    channel->awaits_packing = true;
    if (!(signals->on_device = selvi_calloc(4 * signals->links.count, sizeof(selvi_flag *))))
        return SELV_ERR_MEMORY;
    for (size_t n = 0; n < 4 * signals->links.count; n++) {
        const size_t list = n / signals->links.count;
        signals->on_device[n] =
            &signals->links.at[n % signals->links.count].flags[list / 2].on_device->ready[list % 2];
    }
    return SELV_OK;
}

static void publish_rounds(const selvi_signals *signals, const selvi_signal_link *link) {
    atomic_store_explicit(&flags_of(link, SELVI_OUT)->begun, signals->channel->rounds, memory_order_relaxed);
}

/* A host that signals publishes its rounds along with the flag, which spares the cache line a journey. */
void selvi_signals_begin(selvi_signals *signals) {
    if (signals->on_device)
        SELVI_EACH(link, &signals->links) publish_rounds(signals, link);
}

/* Our signal also says that the last round has been unpacked. */
selv_status selvi_signals_acquire(selvi_signals *signals, selv_stream *stream) {
    if (signals->stopped) return selvi_broken_earlier();
    return signals->on_device ? selvi_pending_follow(stream->device, signals->channel->unpacking, stream)
                              : SELV_OK;
}

static selv_status queue_flags(const selvi_signals *signals, selv_stream *stream, bool raises, bool awaits) {
    const unsigned parity = signals->channel->parity;
    return stream->device->can.flags->signal(
        stream->device->state, stream->native, raises ? device_flags(signals, SELVI_OUT, parity) : NULL,
        awaits ? device_flags(signals, SELVI_IN, parity) : NULL, signals->links.count);
}

/* A stream that is being captured has no bit. */
selv_status selvi_signals_packed(selvi_signals *signals, selv_stream *stream) {
    if (!signals->on_device || signals->channel->signals_at_finish) return SELV_OK;
    const selv_status status = queue_flags(signals, stream, true, false);
    if (!status && stream->bit) signals->sent = signals->channel->rounds;
    return status;
}

selv_status selvi_signals_send(selvi_signals *signals, bool wait, bool *all) {
    selvi_channel *const channel = signals->channel;
    if (!signals->links.count || signals->sent == channel->rounds) return SELV_OK;
    bool packed = false;
    const selv_status status = selvi_event_reach(&channel->context->device, &channel->packed, wait, &packed);
    *all &= packed;
    if (status || !packed) return status;
    SELVI_EACH(link, &signals->links) {
        publish_rounds(signals, link);
        flags_of(link, SELVI_OUT)->ready[channel->parity].raised = 1;
    }
    signals->sent = channel->rounds;
    return SELV_OK;
}

selv_status selvi_signals_check(const selvi_signals *signals) {
    if (!signals->links.count) return SELV_OK;
    const selv_status status = check_neighbours(signals, signals->channel->rounds);
    return status || !signals->stopped ? status : selvi_broken_earlier();
}

/* Until the stream has packed, a flag may be one that it has yet to clear. */
selv_status selvi_signals_test(selvi_signals *signals, int direction, int *awaited) {
    selvi_channel *const channel = signals->channel;
    if (!signals->links.count || direction == SELVI_OUT) return SELV_OK;
    bool packed = true;
    const selv_status status =
        signals->on_device ? selvi_event_test(&channel->context->device, &channel->packed, &packed) : SELV_OK;
    int missing = late_rank(signals, channel->rounds);
    SELVI_EACH(link, &signals->links) {
        if (missing == SELVI_NO_RANK && !(packed && flags_of(link, SELVI_IN)->ready[channel->parity].raised))
            missing = link->rank;
    }
    if (missing != SELVI_NO_RANK) *awaited = missing;
    return status ? status : selvi_signals_check(signals);
}

selv_status selvi_signals_finish(selvi_signals *signals, selv_stream *stream) {
    return signals->on_device ? queue_flags(signals, stream, signals->channel->signals_at_finish, true)
                              : SELV_OK;
}

void selvi_signals_end(selvi_signals *signals, selv_stream *stream) {
    if (!signals->links.count) return;
    signals->sent = signals->channel->rounds;
    atomic_store_explicit(&signals->queued, signals->sent, memory_order_release);
    if (signals->on_device)
        selvi_watchdog_start(&signals->watchdog, stream);
    else
        SELVI_EACH(link, &signals->links)
            atomic_store_explicit(&flags_of(link, SELVI_IN)->ready[signals->channel->parity].raised, 0,
                                  memory_order_relaxed);
}

/* Waits that every neighbour has begun to answer will pass by themselves, which keeps their rounds valid. */
void selvi_signals_release(selvi_signals *signals) {
    if (!signals->on_device) return;
    const uint64_t rounds = signals->channel->awaited;
    if (late_rank(signals, rounds) == SELVI_NO_RANK && !check_neighbours(signals, rounds)) return;
    selvi_watchdog_stop(&signals->watchdog, &signals->channel->context->device);
    stop(signals, FAILED, 0);
}

void selvi_signals_abort(selvi_signals *signals) {
    stop(signals, FAILED, signals->sent);
}

/* The streams use the neighbours' buffers and flags until the last round is over. */
void selvi_signals_close(selvi_signals *signals) {
    if (signals->on_device) {
        selvi_device *const device = &signals->channel->context->device;
        selvi_pending_follow(device, signals->channel->unpacking, NULL);
        selvi_watchdogs_poll(device, false);
        selvi_watchdog_stop(&signals->watchdog, device);
    }
    stop(signals, CLOSED, signals->sent);
    SELVI_EACH(link, &signals->links) let_go(link);
    free(signals->links.at);
    free(signals->on_device);
}
