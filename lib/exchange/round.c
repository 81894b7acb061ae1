#include "exchange/round.h"

#include "exchange/check.h"
#include "exchange/write_check.h"

static selvi_channel *channel_of(const selv_exchange *exchange) {
    return exchange->comm->channel;
}

/* Breaks an exchange in flight, unless `status` is SELV_OK. */
static selv_status abort_if(selv_exchange *exchange, selv_status status) {
    if (status) selvi_comm_state_abort(exchange->comm, true);
    return status;
}

typedef struct timer {
    selv_exchange *exchange;
    selv_stream *stream;
    selvi_phase phase;
    double start;
} timer;

static timer start_timer(selv_exchange *exchange, selv_stream *stream, selvi_phase phase) {
    static const char *const names[] = {"selvage: pack", "selvage: self", "selvage: wait", "selvage: unpack"};
    if (stream->device->ops->annotate) stream->device->ops->annotate(stream->device->state, names[phase]);
    return (timer){exchange, stream, phase, selvi_seconds()};
}

static selv_status stop_timer(const timer *it, selv_status status) {
    const selvi_device *const device = it->stream->device;
    if (!status && it->exchange->timed) status = selvi_stream_synchronize(it->stream);
    it->exchange->seconds[it->phase] += selvi_seconds() - it->start;
    if (device->ops->annotate) device->ops->annotate(device->state, NULL);
    return status;
}

static selv_status run_step(selv_exchange *exchange, selvi_step step, selv_stream *stream) {
    return selvi_comm_state_step(exchange->comm, step, channel_of(exchange)->parity, stream);
}

static selv_status pack(selv_exchange *exchange, selv_stream *stream) {
    selvi_channel *const channel = channel_of(exchange);
    selv_status status = selvi_channel_acquire(channel, stream);
    if (!status && channel->has_head) status = run_step(exchange, SELVI_STEP_HEAD, stream);
    if (!status && channel->has_head) status = selvi_channel_packed(channel, stream, true);
    if (!status) status = run_step(exchange, SELVI_STEP_PACK, stream);
    return status ? status : selvi_channel_packed(channel, stream, false);
}

static selv_status copy_within(selv_exchange *exchange, selv_stream *stream) {
    const timer copying = start_timer(exchange, stream, SELVI_COPYING);
    return stop_timer(&copying, run_step(exchange, SELVI_STEP_SELF, stream));
}

/* A device copies within the rank while the host posts the sends. The host itself first posts them. */
static selv_status pack_and_post(selv_exchange *exchange, selv_stream *stream, bool defer) {
    const bool queued = stream->bit && !exchange->spec.on_host && !exchange->timed;
    timer packing = start_timer(exchange, stream, SELVI_PACKING);
    selv_status status = pack(exchange, stream);
    if (queued) {
        status = stop_timer(&packing, status);
        if (!status) status = copy_within(exchange, stream);
        packing = start_timer(exchange, stream, SELVI_PACKING);
    }
    if (!status && !(queued && defer)) status = selvi_channel_post(channel_of(exchange), true);
    status = stop_timer(&packing, status);
    return status || queued ? status : copy_within(exchange, stream);
}

static selv_status begin(selv_exchange *exchange, selv_stream *stream, bool ends_at_once) {
    const selvi_exchange_spec *const spec = &exchange->spec;
    selvi_channel *const channel = channel_of(exchange);
    selv_status status = spec->on_host || exchange->timed ? selvi_stream_synchronize(stream) : SELV_OK;
    selvi_channel_begin(channel);
    exchange->begun_on = stream;
    exchange->rounds++;
    for (size_t i = 0; !status && !spec->on_host && i < spec->count; i++)
        status = selvi_array_use(spec->arrays[i], stream);
    if (!status && exchange->checker) status = selvi_checker_begin(exchange, stream);
    if (!status && exchange->write_check && !ends_at_once)
        status = selvi_write_check_queue(exchange->write_check, false, stream);
    if (!status)
        status = selvi_channel_is_remote(channel) || channel->slot_count[SELVI_OUT]
                     ? pack_and_post(exchange, stream, ends_at_once || exchange->deferred)
                     : copy_within(exchange, stream);
    if (!status && !ends_at_once) status = selvi_event_record(&exchange->begun, stream);
    if (!status) selvi_channel_defer(channel);
    return abort_if(exchange, status);
}

static selv_status unpack(selv_exchange *exchange, selv_stream *stream, bool unpacks) {
    const timer unpacking = start_timer(exchange, stream, SELVI_UNPACKING);
    for (size_t i = 0; i < exchange->spec.count; i++) selvi_array_touch(exchange->spec.arrays[i], stream);
    selv_status status = selvi_channel_finish(channel_of(exchange), stream);
    if (!status && exchange->spec.on_host) status = selvi_stream_synchronize(stream);
    if (!status && unpacks) status = run_step(exchange, SELVI_STEP_UNPACK, stream);
    return stop_timer(&unpacking, status ? status : selvi_channel_unpacked(channel_of(exchange), stream));
}

static selv_status wait_for(selv_exchange *exchange, int direction, selv_stream *stream) {
    const timer waiting = start_timer(exchange, stream, SELVI_WAITING);
    return stop_timer(&waiting, exchange->checker ? selvi_checker_wait(exchange, direction)
                                                  : selvi_channel_wait(channel_of(exchange), direction));
}

/* The checks travel through MPI, and the timers want to see the wait. A blocking stream would wait for the
 * unpacking before any watchdog looks after it. */
static bool host_waits(const selv_exchange *exchange, const selv_stream *stream) {
    const selvi_channel *const channel = channel_of(exchange);
    return selvi_channel_needs_host(channel) ||
           (selvi_channel_is_remote(channel) && (exchange->checker || exchange->timed || stream->blocking));
}

/* The sends are waited for too: an MPI without a progress thread would leave the neighbours waiting for them.
 */
static selv_status end(selv_exchange *exchange, selv_stream *stream, bool at_once, bool unpacks) {
    const bool waits = host_waits(exchange, stream);
    selv_status status = stream == exchange->begun_on ? SELV_OK : selvi_stream_wait(stream, &exchange->begun);
    if (!status && exchange->write_check && !at_once)
        status = selvi_write_check_queue(exchange->write_check, true, stream);
    if (!status && exchange->timed) status = selvi_stream_synchronize(stream);
    if (!status && waits) status = wait_for(exchange, SELVI_IN, stream);
    if (!status) status = unpack(exchange, stream, unpacks);
    if (!status && waits) status = wait_for(exchange, SELVI_OUT, stream);
    if (!status) selvi_channel_end(channel_of(exchange), stream);
    return abort_if(exchange, selvi_stream_queued(stream, status));
}

selv_status selvi_exchange_round(selv_exchange *exchange, selv_stream *stream, bool unpacks) {
    const selv_status status = begin(exchange, stream, true);
    return status ? status : end(exchange, stream, true, unpacks);
}

static selv_status queue(selv_exchange *exchange, selvi_halves halves, selv_stream *stream) {
    if (halves == SELVI_BEGIN_AND_END) return selvi_exchange_round(exchange, stream, true);
    const selv_status status =
        halves == SELVI_BEGIN ? begin(exchange, stream, false) : end(exchange, stream, false, true);
    if (!status || halves == SELVI_END) selvi_exchange_hold_arrays(exchange, halves == SELVI_BEGIN);
    return status;
}

static struct selvi_interval *begin_profile(const selv_exchange *exchange, selvi_halves halves,
                                            selv_stream *stream) {
    const selvi_exchange_spec *const spec = &exchange->spec;
    selvi_profile_key key = {.kind = SELVI_EXCHANGE_ROW};
    selvi_append(key.name, sizeof key.name, "%s %s",
                 spec->sources   ? "copy to"
                 : spec->reverse ? "reverse"
                                 : "ghosts of",
                 spec->arrays[0]->name);
    const size_t others = (spec->sources ? spec->sources : spec->count) - 1;
    if (others) selvi_append(key.name, sizeof key.name, " and %zu more", others);
    for (size_t i = 0; i < spec->count; i++) selvi_array_add_to_key(spec->arrays[i], &key);
    return selvi_profile_begin(stream, &key, halves != SELVI_END);
}

selv_status selvi_exchange_queue(selv_exchange *exchange, selvi_halves halves, selv_stream *stream) {
    struct selvi_interval *const interval =
        exchange->context->profile ? begin_profile(exchange, halves, stream) : NULL;
    const selv_status status = queue(exchange, halves, stream);
    if (interval) selvi_profile_end(stream, interval, status);
    return status;
}

/* A flag travels too fast for the copy within the rank to be worth putting between the signal and the wait.
 */
selv_status selvi_exchange_capture(selv_exchange *exchange, selvi_halves halves, selv_stream *stream) {
    selvi_channel *const channel = channel_of(exchange);
    const bool joined = halves == SELVI_BEGIN_AND_END && channel->polls_memory;
    selv_status status = exchange->write_check && halves != SELVI_BEGIN_AND_END
                             ? selvi_write_check_queue(exchange->write_check, halves == SELVI_END, stream)
                             : SELV_OK;
    if (halves & SELVI_BEGIN) {
        if (!status) status = run_step(exchange, SELVI_STEP_PACK, stream);
        if (!status)
            status = (joined ? selvi_channel_capture_both : selvi_channel_capture_send)(channel, stream);
        if (!status) status = run_step(exchange, SELVI_STEP_SELF, stream);
    }
    if (status || !(halves & SELVI_END)) return status;
    if (!joined) status = selvi_channel_capture_receive(channel, stream);
    if (!status) status = run_step(exchange, SELVI_STEP_UNPACK, stream);
    channel->parity ^= 1;
    return status;
}
