/* A recorded round keeps the arrays that the exchange was bound to. A launch binds them again for that round,
 * and restores the program's binding afterwards. */
#include "exchange/recorded.h"

#include <string.h>

typedef struct saved_binding {
    selv_array *array;
    uint64_t generation;
} saved_binding;

typedef struct recorded_exchange {
    selvi_dependency base;
    const selvi_recording *recording;
    uint64_t rounds;
    unsigned parity; /* of the channel, during a pass */
    bool rebound;    /* in this pass, so that `saved` holds the program's arrays */
    saved_binding saved[];
} recorded_exchange;

typedef struct round_command {
    selvi_command base;
    recorded_exchange *owner;
    selvi_halves halves;
    selv_array *arrays[];
} round_command;

static selv_exchange *exchange_of(const selvi_dependency *dependency) {
    return (selv_exchange *)dependency->object;
}

static selv_status check(const selvi_dependency *dependency) {
    const selv_exchange *const exchange = exchange_of(dependency);
    if (exchange->begun_in == ((const recorded_exchange *)dependency)->recording)
        return SELVI_FAIL(SELV_ERR_STATE,
                          "the exchange of \"%s\" is in flight: end it before the recording ends",
                          exchange->spec.arrays[0]->name);
    const selv_status status = selvi_exchange_check_plan(exchange);
    return status ? SELVI_FAIL(status, "%s; then record the graph again", selvi_cause())
                  : selvi_exchange_check_call(exchange, false);
}

static bool allows_native(const selvi_dependency *dependency, uint64_t *key) {
    const selv_exchange *const exchange = exchange_of(dependency);
    const selvi_channel *const channel = exchange->comm->channel;
    *key = selvi_mix(
        *key, (int64_t)(2 * channel->serial + (selvi_channel_is_remote(channel) ? channel->parity : 0)));
    return !selvi_channel_needs_host(channel) && !exchange->spec.on_host && !exchange->timed &&
           !exchange->checker;
}

static selv_status enter(selvi_dependency *dependency, selv_stream *stream, selvi_pass pass) {
    recorded_exchange *const it = (recorded_exchange *)dependency;
    selv_exchange *const exchange = exchange_of(dependency);
    it->parity = exchange->comm->channel->parity;
    if (pass != SELVI_NATIVE) return SELV_OK;
    exchange->rounds += (int64_t)it->rounds;
    exchange->comm->graph_streams |= stream->bit;
    return selvi_channel_begin_captured(exchange->comm->channel, it->rounds, stream);
}

static void bind_recorded(recorded_exchange *it, selv_array *const *arrays) {
    selv_exchange *const exchange = exchange_of(&it->base);
    for (size_t i = 0; !it->rebound && i < exchange->spec.count; i++) {
        it->saved[i] = (saved_binding){exchange->spec.arrays[i], exchange->bindings[i].generation};
        selv_array_retain(it->saved[i].array);
    }
    it->rebound = true;
    selvi_exchange_bind(exchange, arrays, exchange->spec.count);
}

/* An array that was stale before the launch stays so. */
static void restore_binding(recorded_exchange *it) {
    selv_exchange *const exchange = exchange_of(&it->base);
    selv_array *arrays[SELV_MAX_EXCHANGE_ARRAYS];
    for (size_t i = 0; i < exchange->spec.count; i++) arrays[i] = it->saved[i].array;
    selvi_exchange_bind(exchange, arrays, exchange->spec.count);
    for (size_t i = 0; i < exchange->spec.count; i++) {
        exchange->bindings[i].generation = it->saved[i].generation;
        selv_array_release(it->saved[i].array);
    }
    it->rebound = false;
}

/* The neighbours count on all of the graph's rounds. */
static void give_up(selv_exchange *exchange, selvi_pass pass) {
    const selvi_channel *const channel = exchange->comm->channel;
    if (pass == SELVI_REPLAY && selvi_channel_in_flight(channel)) selvi_exchange_hold_arrays(exchange, false);
    if (channel->state != SELVI_BROKEN &&
        (selvi_channel_is_remote(channel) || selvi_channel_in_flight(channel)))
        selvi_comm_state_abort(exchange->comm, true);
}

static void leave(selvi_dependency *dependency, selv_stream *stream, selvi_pass pass, selv_status status) {
    recorded_exchange *const it = (recorded_exchange *)dependency;
    selv_exchange *const exchange = exchange_of(dependency);
    if (pass == SELVI_CAPTURE)
        exchange->comm->channel->parity = it->parity;
    else if (status)
        give_up(exchange, pass);
    else if (pass == SELVI_NATIVE)
        selvi_channel_end_captured(exchange->comm->channel, it->rounds, stream);
    if (it->rebound) restore_binding(it);
}

static void release(selvi_dependency *dependency, SELV_UNUSED_ uint64_t streams) {
    selv_exchange *const exchange = exchange_of(dependency);
    if (exchange->begun_in == ((const recorded_exchange *)dependency)->recording) {
        selvi_exchange_hold_arrays(exchange, false);
        exchange->begun_in = NULL;
    }
    selvi_exchange_release(exchange);
}

static selv_status run(const selvi_command *command, selv_stream *stream, selvi_pass pass) {
    const round_command *const it = (const round_command *)command;
    selv_exchange *const exchange = exchange_of(&it->owner->base);
    if (it->halves & SELVI_BEGIN) bind_recorded(it->owner, it->arrays);
    if (pass == SELVI_CAPTURE) return selvi_exchange_capture(exchange, it->halves, stream);
    const selv_status status =
        it->halves & SELVI_BEGIN ? selvi_exchange_check(exchange, false, stream) : SELV_OK;
    return status ? status : selvi_exchange_queue(exchange, it->halves, stream);
}

static recorded_exchange *dependency_on(selv_exchange *exchange, selvi_recording *recording) {
    static const selvi_dependency_ops ops = {check, allows_native, enter, leave, release};
    recorded_exchange *it = (recorded_exchange *)selvi_recording_find(recording, exchange);
    if (it) return it;
    it = (recorded_exchange *)selvi_recording_add_dependency(
        recording, sizeof *it + exchange->spec.count * sizeof *it->saved, &ops, exchange);
    if (!it) return NULL;
    it->recording = recording;
    selvi_refs_take(&exchange->refs);
    return it;
}

selv_status selvi_exchange_record(selv_exchange *exchange, selvi_halves halves, selv_stream *stream) {
    const selvi_exchange_spec *const spec = &exchange->spec;
    const size_t listed = spec->count * sizeof(selv_array *);
    recorded_exchange *const owner = dependency_on(exchange, stream->recording);
    round_command *const it =
        owner ? (round_command *)selvi_recording_add_command(stream->recording, sizeof *it + listed, run)
              : NULL;
    if (!it) return SELV_ERR_MEMORY;
    it->owner = owner;
    it->halves = halves;
    memcpy(it->arrays, spec->arrays, listed);
    for (size_t i = 0; i < spec->count; i++) selvi_array_touch(spec->arrays[i], stream);
    owner->rounds += halves != SELVI_END;
    if (halves != SELVI_BEGIN_AND_END) selvi_exchange_hold_arrays(exchange, halves == SELVI_BEGIN);
    exchange->begun_in = halves == SELVI_BEGIN ? stream->recording : NULL;
    return SELV_OK;
}
