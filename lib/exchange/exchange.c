/* Creating, rebinding, describing and destroying exchanges. */
#include "exchange/exchange.h"

#include "base/options.h"

#include <string.h>

_Static_assert(SELV_MAX_EXCHANGE_ARRAYS < SELVI_MOVE_SLOTS,
               "a move has a slot for each array and the buffer");

static const char *const transport_names[] = {"auto", "self", "direct", "staged"};

const char *selv_transport_name(selv_transport transport) {
    return (size_t)transport < SELVI_LENGTH(transport_names) ? transport_names[transport]
                                                             : "(not a transport)";
}

static selv_status choose_transport(selv_exchange *exchange, selv_transport option) {
    const selvi_world *const world = exchange->world;
    const char *const source = option ? "options->transport" : "SELV_TRANSPORT";
    int forced = (int)option;
    const selv_status status =
        option ? selvi_check_range(source, option, SELV_TRANSPORT_STAGED)
               : selvi_setting_word(source, transport_names, SELVI_LENGTH(transport_names), &forced);
    if (status) return status;
    exchange->transport = forced             ? (selv_transport)forced
                          : world->gpu_aware ? SELV_TRANSPORT_DIRECT
                                             : SELV_TRANSPORT_STAGED;
    if (forced)
        snprintf(exchange->reason, sizeof exchange->reason, "%s forces it", source);
    else
        snprintf(exchange->reason, sizeof exchange->reason, "%s", world->gpu_aware_reason);
    if (forced != SELV_TRANSPORT_DIRECT || world->gpu_aware) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "%s forces direct, but %s", source, world->gpu_aware_reason);
}

static selv_status check_list(selv_array *const *arrays, size_t count) {
    if (count < 1 || count > SELV_MAX_EXCHANGE_ARRAYS)
        return SELVI_INVALID("count is %zu, outside 1 to %d", count, SELV_MAX_EXCHANGE_ARRAYS);
    if (!arrays) return SELVI_GIVEN(arrays);
    for (size_t i = 0; i < count; i++) {
        if (!arrays[i]) return SELVI_INVALID("arrays[%zu] is NULL", i);
        for (size_t j = 0; j < i; j++) {
            if (arrays[i] == arrays[j])
                return SELVI_INVALID("arrays[%zu] and arrays[%zu] are the same array", j, i);
        }
    }
    return SELV_OK;
}

/* All are retained before any is released, since the new arrays may be the old ones in another order. */
static void bind(selv_exchange *exchange, selv_array *const *arrays, size_t count) {
    for (size_t i = 0; i < count; i++) selv_array_retain(arrays[i]);
    exchange->slot_count = 0;
    for (size_t i = 0; i < count; i++) {
        selvi_binding *const binding = &exchange->bindings[i];
        selv_array_release(exchange->arrays[i]);
        exchange->arrays[i] = arrays[i];
        if (!exchange->count) *binding = (selvi_binding){arrays[i]->storage, arrays[i]->stored, 0};
        binding->storage.buffers = arrays[i]->storage.buffers;
        binding->generation = arrays[i]->generation;
        for (size_t s = 0; s < binding->storage.slots; s++)
            exchange->slots[exchange->slot_count++] = arrays[i]->spans[s];
    }
    exchange->count = count;
}

static selv_status check_arrays(const selv_plan *plan, selv_array *const *arrays, size_t count) {
    selv_status status = check_list(arrays, count);
    for (size_t i = 0, slots = 0; !status && i < count; i++) {
        if ((slots += arrays[i]->storage.slots) > SELV_MAX_EXCHANGE_ARRAYS)
            return SELVI_INVALID("the arrays have more than %d buffers", SELV_MAX_EXCHANGE_ARRAYS);
        char what[32];
        snprintf(what, sizeof what, "arrays[%zu]", i);
        status = selvi_plan_check_array(plan, arrays[i], what);
    }
    return status;
}

static void state_facts(const selv_exchange *exchange, const selvi_items *items, selvi_facts *facts) {
    uint64_t records = 0, staggering = 0, picks = 0;
    for (size_t i = 0; i < exchange->count; i++) {
        const selv_array *const array = exchange->arrays[i];
        records = selvi_mix(selvi_mix(records, (int64_t)array->element.identity), array->element.size);
        staggering = selvi_mix(staggering, array->staggered);
    }
    SELVI_EACH(item, items) {
        picks = selvi_mix(selvi_mix(picks, item->array), (int64_t)item->sides);
        picks = selvi_mix(selvi_mix(picks, item->run.offset), item->run.count);
    }
    selvi_fact(facts, "the number of arrays", (int64_t)exchange->count);
    selvi_fact_hashed(facts, "the arrays' records", records);
    selvi_fact_hashed(facts, "the arrays' staggering", staggering);
    selvi_fact_hashed(facts, "the picks", picks);
    selvi_fact_hashed(facts, "the transport", exchange->transport);
    selvi_fact_hashed(facts, "which exchanges have been destroyed", (uint64_t)exchange->tag.value);
}

static selv_status equip(selv_exchange *exchange, const selvi_cargo *cargo, selv_op reverse) {
    selv_context *const context = exchange->context;
    selvi_heap *const tables = &context->allocators[SELVI_TABLES].heap;
    if (exchange->transport == SELV_TRANSPORT_SELF && (cargo->bytes[SELVI_OUT] || cargo->bytes[SELVI_IN]))
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the transport self cannot reach other ranks, but %s",
                          exchange->reason);
    selv_status status =
        selvi_move_plan(&cargo->local, SELV_OP_REPLACE, SELVI_MOVE_SPAN, tables, &exchange->local);
    for (int way = 0; !status && way < SELVI_WAYS; way++) {
        status = selvi_move_plan(&cargo->pieces[way], way == SELVI_IN ? reverse : SELV_OP_REPLACE,
                                 SELVI_MOVE_SPAN, tables, &exchange->moves[way]);
        if (!status)
            status = selvi_channel_open(&exchange->channels[way], context, cargo, way,
                                        exchange->transport == SELV_TRANSPORT_STAGED, exchange->world->comm,
                                        exchange->tag.value);
    }
    if (!status) status = selvi_mark_create(&context->device, &exchange->begun);
    if (!status) status = selvi_mark_create(&context->device, &exchange->packed);
    if (!status) status = selvi_mark_create(&context->device, &exchange->unpacked);
    return status;
}

static selv_status build(selv_exchange *exchange, const selv_plan *plan, const selv_exchange_options *options,
                         selvi_facts *facts) {
    selv_exchange_options given;
    selvi_items items = {0};
    selvi_cargo cargo = {0};
    selv_status status = SELVI_READ(&given, options);
    if (!status) status = selvi_check_range("options->reverse", given.reverse, SELV_OP_MAX);
    if (!status) status = choose_transport(exchange, given.transport);
    if (!status) status = selvi_tag_peek(exchange->world, &exchange->tag.value);
    if (!status) status = selvi_items_pick(exchange->arrays, exchange->count, &given, &items);
    if (!status)
        status = selvi_cargo_load(plan, exchange->arrays, exchange->count, &items, given.reverse, &cargo);
    if (!status) status = equip(exchange, &cargo, given.reverse);
    selvi_fact_hashed(facts, "the plan", plan->hash);
    selvi_fact(facts, "options->reverse", given.reverse);
    state_facts(exchange, &items, facts);
    exchange->peers = cargo.peers;
    cargo.peers.at = NULL;
    selvi_cargo_finish(&cargo);
    free(items.at);
    return status;
}

static void destroy(selv_exchange *exchange) {
    if (!exchange) return;
    selvi_device *const device = &exchange->context->device;
    selvi_exchange_enter(exchange, SELVI_BROKEN);
    for (int way = 0; way < SELVI_WAYS; way++) {
        selvi_channel_close(&exchange->channels[way]);
        selvi_move_destroy(&exchange->moves[way]);
    }
    selvi_move_destroy(&exchange->local);
    selvi_mark_destroy(device, &exchange->begun);
    selvi_mark_destroy(device, &exchange->packed);
    selvi_mark_destroy(device, &exchange->unpacked);
    for (size_t i = 0; i < exchange->count; i++) selv_array_release(exchange->arrays[i]);
    selvi_tag_return(exchange->world, &exchange->tag);
    selvi_context_release(exchange->context);
    free(exchange->peers.at);
    free(exchange->bindings);
    free(exchange);
}

selv_status selv_exchange_create(const selv_plan *plan, selv_array *const *arrays, size_t count,
                                 const selv_exchange_options *options, selv_exchange **exchange) {
    selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selv_exchange *made = NULL;
    selv_status status = plan ? selvi_world_for_collective(plan->grid->context, &world) : SELVI_GIVEN(plan);
    if (status) return SELVI_RESULT(status);
    status = exchange ? check_arrays(plan, arrays, count) : SELVI_GIVEN(exchange);
    if (!status) status = SELVI_NEW(made, 1);
    if (!status) {
        made->context = selvi_context_retain(plan->grid->context);
        made->world = world;
        status = SELVI_NEW(made->bindings, count);
    }
    if (!status) {
        bind(made, arrays, count);
        status = build(made, plan, options, &facts);
    }
    status = SELVI_RESULT(selvi_agree(world->comm, status, &facts));
    if (status) {
        destroy(made);
        return status;
    }
    selvi_tag_take(world, &made->tag);
    *exchange = made;
    return SELV_OK;
}

selv_status selv_exchange_destroy(selv_exchange *exchange) {
    if (exchange && exchange->phase == SELVI_IN_FLIGHT && selvi_mpi_running())
        return SELVI_RESULT(selvi_exchange_expect(exchange, SELVI_IDLE));
    destroy(exchange);
    return SELV_OK;
}

static const char *difference(const selv_array *ours, const selvi_binding *planned,
                              const selv_array *theirs) {
    if (theirs->context != ours->context) return "context";
    if (!selvi_device_reaches(&theirs->context->device, selvi_array_space(theirs))) return "space";
    if (!selvi_element_same(&ours->element, &theirs->element)) return "record";
    if (planned->storage.layout != theirs->storage.layout) return "layout";
    if (ours->staggered != theirs->staggered ||
        memcmp(&planned->stored, &theirs->stored, sizeof theirs->stored) != 0)
        return "shape";
    return selvi_storage_fits(&planned->storage, &theirs->storage) ? NULL : "capacity, stride or alignment";
}

selv_status selv_exchange_rebind(selv_exchange *exchange, selv_array *const *arrays, size_t count) {
    selv_status status = selvi_exchange_expect(exchange, SELVI_IDLE);
    if (!status && count != exchange->count)
        status = SELVI_INVALID("count is %zu, but the exchange has %zu arrays", count, exchange->count);
    if (!status) status = check_list(arrays, count);
    for (size_t i = 0; !status && i < count; i++) {
        const char *const other = difference(exchange->arrays[i], &exchange->bindings[i], arrays[i]);
        if (other)
            status = SELVI_INVALID("arrays[%zu] has another %s than the array that it replaces", i, other);
    }
    if (!status) bind(exchange, arrays, count);
    return SELVI_RESULT(status);
}

selv_status selv_exchange_peer_count(const selv_exchange *exchange, size_t *count) {
    const selv_status status = exchange ? SELVI_GIVEN(count) : SELVI_GIVEN(exchange);
    if (!status) *count = exchange->peers.count;
    return SELVI_RESULT(status);
}

selv_status selv_exchange_peer_query(const selv_exchange *exchange, size_t peer, selv_peer_info *info) {
    if (!exchange) return SELVI_RESULT(SELVI_GIVEN(exchange));
    if (peer >= exchange->peers.count)
        return SELVI_RESULT(SELVI_INVALID("peer is %zu, but there are %zu", peer, exchange->peers.count));
    const selvi_peer *const theirs = &exchange->peers.at[peer];
    const bool self = theirs->rank == exchange->world->rank;
    const selv_peer_info ours = {.rank = theirs->rank,
                                 .transport = self ? SELV_TRANSPORT_SELF : exchange->transport,
                                 .reason = self ? "the peer is this rank" : exchange->reason,
                                 .send_bytes = (size_t)theirs->bytes[SELVI_OUT],
                                 .receive_bytes = (size_t)theirs->bytes[SELVI_IN]};
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}
