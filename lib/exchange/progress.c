/*
 * Begin, test and end. No rank waits for a peer while it has messages to post, so MPI's own progress moves
 * all exchanges along, and ranks may end them in any order.
 *
 * Linked peers ring each other in every round, even if data goes only one way. The bell of a round is thus
 * the credit for the half of the window that the round before used, and has always come by the time that half
 * is packed again.
 */
#include "exchange/check.h"

#include "exchange/write_check.h"

#include <string.h>

selv_status selvi_exchange_expect(const selv_exchange *exchange, selvi_phase phase) {
    static const char *const states[] = {[SELVI_IDLE] = "is not in flight: begin it first",
                                         [SELVI_IN_FLIGHT] = "is in flight: end it first",
                                         [SELVI_BROKEN] =
                                             "is broken by an earlier failure, and can only be destroyed"};
    if (!exchange) return SELVI_GIVEN(exchange);
    return exchange->phase == phase ? SELV_OK
                                    : SELVI_FAIL(SELV_ERR_STATE, "the exchange %s", states[exchange->phase]);
}

void selvi_exchange_enter(selv_exchange *exchange, selvi_phase phase) {
    const long change = (phase == SELVI_IN_FLIGHT) - (exchange->phase == SELVI_IN_FLIGHT);
    for (size_t i = 0; change && i < exchange->spec.count; i++) {
        exchange->spec.arrays[i]->pins += change;
        exchange->spec.arrays[i]->in_flight += (int)change;
    }
    exchange->phase = phase;
}

static bool has_messages(const selv_exchange *exchange) {
    return exchange->rig->channels[SELVI_OUT].count || exchange->rig->channels[SELVI_IN].count;
}

static selv_status check_call(const selv_exchange *exchange, selvi_phase phase) {
    const selv_status status = selvi_exchange_expect(exchange, phase);
    if (status || !has_messages(exchange) || selvi_mpi_running()) return status;
    return SELVI_FAIL(SELV_ERR_STATE, "MPI has been finalised");
}

selv_status selvi_exchange_check(const selv_exchange *exchange, selvi_phase phase,
                                 const selv_stream *stream) {
    selv_status status =
        exchange && phase == SELVI_IDLE ? selvi_plan_check_current(exchange->spec.plan) : SELV_OK;
    if (!status) status = check_call(exchange, phase);
    for (size_t i = 0; !status && i < exchange->spec.count; i++) {
        if (exchange->spec.arrays[i]->generation != exchange->bindings[i].generation)
            return SELVI_FAIL(
                SELV_ERR_STATE,
                "\"%s\" has been resized or converted since it was bound, or its particles have moved",
                exchange->spec.arrays[i]->name);
    }
    return status ? status : selvi_stream_check(stream, exchange->context, "the exchange");
}

/* The peers get a notice in place of our next message, and their own next one is still received. */
selv_status selvi_exchange_break_if(selv_exchange *exchange, selv_status status) {
    if (!status) return SELV_OK;
    selvi_rig *const rig = exchange->rig;
    selvi_exchange_recall(exchange);
    snprintf(exchange->cause, sizeof exchange->cause, "%s", selvi_cause());
    selvi_exchange_enter(exchange, SELVI_BROKEN);
    if (selvi_rig_in_place(rig)) exchange->stuck = selvi_array_pin(exchange->spec.arrays[0]);
    if (has_messages(exchange)) {
        selvi_device_synchronize(&exchange->context->device);
        selvi_channel_receive(&rig->channels[SELVI_IN]);
        selvi_tag_retire(exchange->world, rig->tag);
        selvi_give_notice(&rig->peers, exchange->world, rig->tag);
    }
    selvi_set_cause("%s", exchange->cause);
    return status;
}

/* A ghost plan that has gone stale on this rank alone can never run again, so the peers are told, and do not
 * wait. */
static selv_status check_begin(selv_exchange *exchange, const selv_stream *stream) {
    const selv_status status = selvi_exchange_check(exchange, SELVI_IDLE, stream);
    if (status && exchange && exchange->phase == SELVI_IDLE &&
        selvi_plan_staleness(exchange->spec.plan) == SELVI_STALE_HERE && has_messages(exchange) &&
        selvi_mpi_running()) {
        selvi_exchange_enter(exchange, SELVI_BROKEN);
        selvi_tag_retire(exchange->world, exchange->rig->tag);
        selvi_give_notice(&exchange->rig->peers, exchange->world, exchange->rig->tag);
    }
    return status;
}

/* One of the phases that are timed, and shown to a profiler. */
typedef struct lap {
    selv_exchange *exchange;
    selv_stream *stream;
    selvi_clock clock;
    double start;
} lap;

static lap start_lap(selv_exchange *exchange, selv_stream *stream, selvi_clock clock) {
    static const char *const names[] = {"selvage: pack", "selvage: self", "selvage: wait", "selvage: unpack"};
    if (stream->device->ops->annotate) stream->device->ops->annotate(stream->device->state, names[clock]);
    return (lap){exchange, stream, clock, selvi_seconds()};
}

static selv_status end_lap(const lap *it, selv_status status) {
    const selvi_device *const device = it->stream->device;
    if (!status && it->exchange->timed) status = selvi_stream_synchronize(it->stream);
    it->exchange->seconds[it->clock] += selvi_seconds() - it->start;
    if (device->ops->annotate) device->ops->annotate(device->state, NULL);
    return status;
}

selv_status selvi_exchange_step(selv_exchange *exchange, selvi_step step, unsigned parity,
                                selv_stream *stream) {
    selvi_exchange_spec *const spec = &exchange->spec;
    selvi_rig *const rig = exchange->rig;
    const int direction = step == SELVI_STEP_UNPACK ? SELVI_IN : SELVI_OUT;
    const size_t buffers = step == SELVI_STEP_SELF ? 0 : rig->hold.count[direction];
    memcpy(spec->slots + spec->slot_count, rig->hold.spans[parity][direction], buffers * sizeof(selv_span));
    selvi_runner runner = {exchange->context, spec->on_host ? NULL : stream,
                           .touched = {spec->slots, spec->slot_count + buffers, 0}};
    if (buffers) rig->channels[direction].streams |= stream->bit;
    if (buffers && rig->loop) selvi_array_touch(rig->loop, stream);
    return rig->kind->move(&rig->cargo, step, parity, &runner);
}

static selv_status run_step(selv_exchange *exchange, selvi_step step, selv_stream *stream) {
    return selvi_exchange_step(exchange, step, exchange->rig->parity, stream);
}

static selv_status pack(selv_exchange *exchange, selv_stream *stream) {
    selvi_rig *const rig = exchange->rig;
    selvi_channel *const out = &rig->channels[SELVI_OUT];
    selv_status status =
        rig->loop ? selvi_pending_follow(stream->device, exchange->looping, stream) : SELV_OK;
    const int heads = rig->hold.head != 0;
    if (!status && heads) status = run_step(exchange, SELVI_STEP_HEAD, stream);
    if (!status && heads) status = selvi_event_record(&exchange->packed, stream);
    if (!status) status = selvi_channel_stage(out, 0, heads, &exchange->packed);
    if (!status) status = run_step(exchange, SELVI_STEP_PACK, stream);
    if (!status && rig->packs) status = selvi_event_record(&exchange->packed, stream);
    return status ? status : selvi_channel_stage(out, heads, out->stage_count, &exchange->packed);
}

static selv_status copy_within(selv_exchange *exchange, selv_stream *stream) {
    const lap copying = start_lap(exchange, stream, SELVI_COPYING);
    return end_lap(&copying, run_step(exchange, SELVI_STEP_SELF, stream));
}

/* The receives are posted as early as the last unpacking allows: before the packing if it is over. */
static selv_status post_receives_and_pack(selv_exchange *exchange, selv_stream *stream) {
    selvi_channel *const in = &exchange->rig->channels[SELVI_IN];
    selv_status status = SELV_OK;
    exchange->receiving = false;
    exchange->rig->channels[SELVI_OUT].posted = 0;
    if (in->count && !in->in_place)
        status = selvi_event_test(stream->device, &exchange->unpacked, &exchange->receiving);
    if (!status && exchange->receiving) status = selvi_channel_receive(in);
    return status ? status : pack(exchange, stream);
}

/* A device copies within the rank while the host posts the sends. The host itself first posts them. */
static selv_status dispatch(selv_exchange *exchange, selv_stream *stream, bool defer) {
    const bool queued = stream->bit && !exchange->spec.on_host && !exchange->timed;
    lap packing = start_lap(exchange, stream, SELVI_PACKING);
    selv_status status = post_receives_and_pack(exchange, stream);
    if (queued) {
        status = end_lap(&packing, status);
        if (!status) status = copy_within(exchange, stream);
        packing = start_lap(exchange, stream, SELVI_PACKING);
    }
    if (!status && has_messages(exchange) && !(queued && defer)) status = selvi_exchange_post(exchange, true);
    status = end_lap(&packing, status);
    return status || queued ? status : copy_within(exchange, stream);
}

static selv_status begin(selv_exchange *exchange, selv_stream *stream, bool ends_at_once) {
    const selvi_exchange_spec *const spec = &exchange->spec;
    selv_status status = spec->on_host || exchange->timed ? selvi_stream_synchronize(stream) : SELV_OK;
    selvi_exchange_enter(exchange, SELVI_IN_FLIGHT);
    exchange->begun_on = stream;
    exchange->rounds++;
    for (size_t i = 0; !status && !spec->on_host && i < spec->count; i++)
        status = selvi_array_use(spec->arrays[i], stream);
    if (!status && exchange->guard) status = selvi_checker_begin(exchange, stream);
    if (!status && exchange->write_check && !ends_at_once)
        status = selvi_write_check_queue(exchange->write_check, false, stream);
    if (!status)
        status = has_messages(exchange) || exchange->rig->loop
                     ? dispatch(exchange, stream, ends_at_once || exchange->deferred)
                     : copy_within(exchange, stream);
    if (!status && !ends_at_once) status = selvi_event_record(&exchange->begun, stream);
    const selvi_channel *const out = &exchange->rig->channels[SELVI_OUT];
    if (!status && has_messages(exchange) && (!exchange->receiving || out->posted < out->count))
        selvi_exchange_defer(exchange);
    return selvi_exchange_break_if(exchange, status);
}

static selv_status unpack(selv_exchange *exchange, selv_stream *stream) {
    selvi_rig *const rig = exchange->rig;
    const lap unpacking = start_lap(exchange, stream, SELVI_UNPACKING);
    for (size_t i = 0; i < exchange->spec.count; i++) selvi_array_touch(exchange->spec.arrays[i], stream);
    selv_status status = exchange->spec.on_host ? selvi_stream_synchronize(stream)
                                                : selvi_channel_land(&rig->channels[SELVI_IN], stream);
    if (!status && !exchange->dry) status = run_step(exchange, SELVI_STEP_UNPACK, stream);
    if (!status && rig->channels[SELVI_IN].count) status = selvi_event_record(&exchange->unpacked, stream);
    if (rig->loop) exchange->looping = selvi_pending_now(stream->device, stream->bit);
    rig->streams |= stream->bit;
    return end_lap(&unpacking, status);
}

/* What another call met while it posted this exchange's messages. */
static selv_status late_failure(const selv_exchange *exchange) {
    return exchange->failure ? SELVI_FAIL(exchange->failure, "%s", exchange->cause) : SELV_OK;
}

/* If the peers' data comes before our own is packed, the unpacking is queued behind the packing, so that the
 * device does not idle between them. */
static selv_status wait_for(selv_exchange *exchange, int direction, selv_stream *stream) {
    if (!has_messages(exchange)) return SELV_OK;
    const lap waiting = start_lap(exchange, stream, SELVI_WAITING);
    selvi_exchange_recall(exchange);
    selvi_post_unsent(exchange->world, true);
    selv_status status = late_failure(exchange);
    if (!status)
        status = direction == SELVI_IN ? selvi_exchange_post_until_arrival(exchange)
                                       : selvi_exchange_post(exchange, true);
    if (!status)
        status = exchange->guard ? selvi_checker_wait(exchange, direction)
                                 : selvi_channel_finish(&exchange->rig->channels[direction], true);
    return end_lap(&waiting, status);
}

/* The sends are waited for too: an MPI without a progress thread would leave the peers waiting for them. */
static selv_status end(selv_exchange *exchange, selv_stream *stream, bool at_once) {
    selv_status status = stream == exchange->begun_on ? SELV_OK : selvi_stream_wait(stream, &exchange->begun);
    if (!status && exchange->write_check && !at_once)
        status = selvi_write_check_queue(exchange->write_check, true, stream);
    if (!status && exchange->timed) status = selvi_stream_synchronize(stream);
    if (!status) status = wait_for(exchange, SELVI_IN, stream);
    if (!status) status = unpack(exchange, stream);
    if (!status) status = wait_for(exchange, SELVI_OUT, stream);
    exchange->rig->parity ^= 1;
    selvi_exchange_enter(exchange, SELVI_IDLE);
    return selvi_exchange_break_if(exchange, status);
}

selv_status selvi_exchange_round(selv_exchange *exchange, selv_stream *stream) {
    const selv_status status = begin(exchange, stream, true);
    return status ? status : end(exchange, stream, true);
}

selv_status selv_exchange_begin(selv_exchange *exchange, selv_stream *stream) {
    const selv_status status = check_begin(exchange, stream);
    return SELVI_RESULT(status ? status : begin(exchange, stream, false));
}

selv_status selv_exchange_test(selv_exchange *exchange, int *arrived) {
    selv_status status = check_call(exchange, SELVI_IN_FLIGHT);
    if (!status) status = SELVI_GIVEN(arrived);
    if (status) return SELVI_RESULT(status);
    selvi_channel *const channels = exchange->rig->channels;
    if (selvi_mpi_running()) selvi_post_unsent(exchange->world, false);
    const bool posted = !exchange->unsent;
    if (posted) status = late_failure(exchange);
    for (int direction = 0; !status && posted && direction < SELVI_DIRECTIONS; direction++)
        status = selvi_channel_finish(&channels[direction], false);
    bool heard = true;
    if (!status && exchange->guard) status = selvi_checker_test(exchange, &heard);
    if (!status) *arrived = heard && posted && !channels[SELVI_OUT].active && !channels[SELVI_IN].active;
    return SELVI_RESULT(selvi_exchange_break_if(exchange, status));
}

selv_status selv_exchange_end(selv_exchange *exchange, selv_stream *stream) {
    const selv_status status = selvi_exchange_check(exchange, SELVI_IN_FLIGHT, stream);
    return SELVI_RESULT(status ? status : end(exchange, stream, false));
}

selv_status selv_exchange_run(selv_exchange *exchange, selv_stream *stream) {
    const selv_status status = check_begin(exchange, stream);
    return SELVI_RESULT(status ? status : selvi_exchange_round(exchange, stream));
}
