/* An exchange's state and its binding to arrays: checking them, changing them, and letting go of them. */
#include "base/cleanup.h"
#include "exchange/check.h"
#include "exchange/write_check.h"

selv_status selvi_exchange_expect(const selv_exchange *exchange, bool in_flight) {
    if (!exchange) return SELVI_GIVEN(exchange);
    if (exchange->comm->channel->state == SELVI_BROKEN) return selvi_broken_earlier();
    if (exchange->begun_in)
        return SELVI_FAIL(
            SELV_ERR_STATE,
            "the exchange is in flight in a graph that is being recorded: end it on that stream first");
    if (selvi_channel_in_flight(exchange->comm->channel) == in_flight) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_STATE, "the exchange %s",
                      in_flight ? "is not in flight: begin it first" : "is in flight: end it first");
}

selv_status selvi_exchange_check_call(const selv_exchange *exchange, bool in_flight) {
    const selv_status status = selvi_exchange_expect(exchange, in_flight);
    if (status || !selvi_channel_is_remote(exchange->comm->channel) || selvi_mpi_running()) return status;
    return SELVI_FAIL(SELV_ERR_STATE, "MPI has been finalised");
}

static selv_status check_binding(const selv_exchange *exchange, size_t i) {
    const selvi_exchange_spec *const spec = &exchange->spec;
    const selv_array *const array = spec->arrays[i];
    if (array->generation != exchange->bindings[i].generation)
        return SELVI_FAIL(
            SELV_ERR_STATE,
            "\"%s\" has been resized or converted since it was bound, or its particles have moved",
            array->name);
    if (array->particles.role != SELVI_ROLE_POSITIONS || spec->shifted[i] || spec->reverse ||
        !selvi_lists_shift(&spec->plan->lists, array))
        return SELV_OK;
    return SELVI_FAIL(SELV_ERR_STATE,
                      "\"%s\" was given the swarm's positions after this exchange was created, so they would "
                      "not be shifted; create the exchange after the copy",
                      array->name);
}

selv_status selvi_exchange_check_plan(const selv_exchange *exchange) {
    if (exchange->plan_hash == exchange->spec.plan->hash)
        return selvi_plan_check_current(exchange->spec.plan);
    return SELVI_FAIL(SELV_ERR_STATE, "the ghost plan has been renewed without this exchange; list it in "
                                      "selv_swarm_renew_ghosts(), or create a new one");
}

selv_status selvi_exchange_check(const selv_exchange *exchange, bool in_flight, const selv_stream *stream) {
    selv_status status = exchange && !in_flight ? selvi_exchange_check_plan(exchange) : SELV_OK;
    if (!status) status = selvi_exchange_check_call(exchange, in_flight);
    for (size_t i = 0; !status && i < exchange->spec.count; i++) status = check_binding(exchange, i);
    if (!status && !in_flight) status = selvi_accesses_check(exchange->accesses, exchange->spec.count);
    return status ? status : selvi_stream_check_recordable(stream, exchange->context, "the exchange");
}

void selvi_exchange_hold_arrays(const selv_exchange *exchange, bool held) {
    for (size_t i = 0; i < exchange->spec.count; i++) exchange->spec.arrays[i]->pins += held ? 1 : -1;
    (held ? selvi_accesses_begin : selvi_accesses_end)(exchange->accesses, exchange->spec.count);
}

void selvi_exchange_note_plan(selv_exchange *exchange) {
    const selvi_exchange_spec *const spec = &exchange->spec;
    exchange->plan_hash = spec->plan->hash;
    for (size_t i = 0; i < spec->count; i++) {
        selvi_access *const access = &exchange->accesses[i];
        const selvi_access members = *access;
        exchange->bindings[i] = (selvi_binding){spec->arrays[i]->storage, spec->arrays[i]->stored, 0};
        const selvi_access_kind of_halo = spec->reverse ? SELVI_REVERSE_EXCHANGE : SELVI_FORWARD_EXCHANGE;
        *access = selvi_plan_access(spec->plan, spec->arrays[i],
                                    !spec->sources      ? of_halo
                                    : i < spec->sources ? SELVI_COPY_TARGET
                                                        : SELVI_COPY_SOURCE);
        access->members = members.members;
        access->member_count = members.member_count;
    }
}

/* All are retained before any is released, since the new arrays may be the old ones in another order. */
void selvi_exchange_bind(selv_exchange *exchange, selv_array *const *arrays, size_t count) {
    selvi_exchange_spec *const spec = &exchange->spec;
    for (size_t i = 0; i < count; i++) selv_array_retain(arrays[i]);
    spec->slot_count = 0;
    for (size_t i = 0; i < count; i++) {
        selvi_binding *const binding = &exchange->bindings[i];
        selv_array_release(spec->arrays[i]);
        spec->arrays[i] = arrays[i];
        binding->storage.buffers = arrays[i]->storage.buffers;
        binding->generation = arrays[i]->generation;
        exchange->accesses[i].array = arrays[i];
        for (size_t s = 0; s < binding->storage.slots; s++)
            spec->slots[spec->slot_count++] = arrays[i]->spans[s];
    }
    spec->count = count;
}

/* A flag says by itself that its link is closed, but a neighbour that uses MPI would wait in its next round.
 * The rounds that are queued get their time first. */
static void tell_neighbours(const selv_exchange *exchange) {
    const selvi_channel *const channel = exchange->comm->channel;
    if (channel->state != SELVI_IDLE || !channel->uses_mpi || !selvi_mpi_running()) return;
    selvi_device_synchronize(&exchange->context->device);
    selvi_comm_state_abort(exchange->comm, false);
}

void selvi_exchange_release(selv_exchange *exchange) {
    if (!exchange || !selvi_refs_drop(&exchange->refs)) return;
    if (exchange->comm && selvi_cleaning_up()) tell_neighbours(exchange);
    selvi_device *const device = &exchange->context->device;
    selvi_exchange_spec *const spec = &exchange->spec;
    if (exchange->comm && selvi_channel_in_flight(exchange->comm->channel))
        selvi_exchange_hold_arrays(exchange, false);
    selvi_checker_destroy(exchange->checker);
    selvi_write_check_destroy(exchange->write_check);
    selvi_comm_state_destroy(exchange->comm);
    selvi_event_destroy(device, &exchange->begun);
    for (size_t i = 0; i < spec->count; i++) selv_array_release(spec->arrays[i]);
    selv_plan_destroy(spec->plan);
    free(spec->items.at);
    free(exchange->bindings);
    free(exchange->accesses);
    free(exchange->members);
    free(exchange);
}
