/* Ghost particles. Each comes straight from its owner, however many parts and periods lie between. */
#include "exchange/renewal.h"
#include "particles/swarm.h"

/* One replacement of a swarm's ghosts. */
typedef struct replacement {
    selvi_routing routing;
    selvi_image_search search;
    selv_plan *made; /* with the new lists */
    bool keeps_lists;
    selv_exchange *const *exchanges;
    selvi_renewal *renewals; /* one for each exchange */
    size_t count;
} replacement;

static selv_status upload_images(selvi_routing *routing, selvi_image_search *search, selvi_lists *lists) {
    selv_status status = selvi_images_find(search, &routing->job);
    if (!status)
        status = selvi_numbers_copy(
            &routing->runner, search->images.at,
            (int64_t)(search->images.count * sizeof(selvi_periodic_image) / sizeof(int64_t)), "index plans",
            &lists->images);
    routing->job.images = (const selvi_periodic_image *)(const void *)selvi_numbers(lists->images);
    routing->job.image_count = (int64_t)search->images.count;
    routing->rank_of = search->ranks.at;
    return status;
}

static selv_status keep_lists(selvi_routing *routing, selvi_lists *lists) {
    const int64_t owned = routing->job.count;
    lists->position_record = selvi_element_hash(&routing->swarm->arrays[0]->element);
    lists->swarm = routing->swarm->serial;
    lists->position = routing->swarm->position;
    lists->position_is_record = routing->swarm->position_is_record;
    lists->of[SELVI_CELLS] = (selvi_index_list){.end = owned, .repeats = true};
    lists->of[SELVI_GHOSTS] =
        (selvi_index_list){.first = owned, .end = owned + selvi_ranges_total(&routing->ranges[SELVI_IN])};
    const selv_status status =
        selvi_numbers_copy(&routing->runner, routing->job.pairs.values, routing->leavers, "index plans",
                           &lists->of[SELVI_CELLS].index);
    return status ? status
                  : selvi_numbers_copy(&routing->runner, routing->job.pairs.keys, routing->leavers,
                                       "index plans", &lists->image_of);
}

static selv_status make_plan(replacement *it) {
    selv_status status = selvi_plan_new(it->search.swarm->context, &it->made);
    if (!status) status = SELVI_NEW(it->made->lists.ghost_set, 1);
    if (status) return status;
    it->made->lists.ghost_set->refs = 1;
    return upload_images(&it->routing, &it->search, &it->made->lists);
}

static selv_status receive(replacement *it, selv_status status) {
    selvi_routing *const routing = &it->routing;
    selvi_lists *const lists = &it->made->lists;
    if (!status && it->keeps_lists) status = keep_lists(routing, lists);
    if (!status) status = SELVI_COPY_LIST(&lists->of[SELVI_CELLS].ranges, &routing->ranges[SELVI_OUT]);
    if (!status) status = SELVI_COPY_LIST(&lists->of[SELVI_GHOSTS].ranges, &routing->ranges[SELVI_IN]);
    if (!status)
        status = selvi_routing_deliver(routing,
                                       routing->job.count + selvi_ranges_total(&routing->ranges[SELVI_IN]));
    if (!status) status = selvi_routing_unpack(routing, (selvi_indices){NULL, routing->job.count});
    for (size_t n = 0; !status && n < it->count; n++)
        status = selvi_renewal_prepare(&it->renewals[n], it->exchanges[n], it->made);
    return status;
}

/* Collective. `status` is the caller's so far. */
static selv_status replace(replacement *it, selv_status status) {
    selvi_routing *const routing = &it->routing;
    selv_status unagreed = SELV_OK;
    selvi_fact_hashed(&routing->facts, "the distance", (selv_number){.f64 = it->search.distance + 0.0}.u64);
    if (!status) status = make_plan(it);
    status = selvi_still_failed(status, selvi_routing_pack(routing, status, &unagreed));
    if (!status) status = selvi_routing_agree(routing, receive(it, unagreed));
    if (status) return status;
    selvi_swarm_set_counts(routing->swarm, routing->job.count, selvi_ranges_total(&routing->ranges[SELVI_IN]),
                           it->made->lists.ghost_set);
    it->made->hash = ++routing->world->serial;
    return SELV_OK;
}

static selv_status finish(replacement *it, selv_status status) {
    status = selvi_routing_close(&it->routing, status);
    for (size_t n = 0; it->renewals && n < it->count; n++) selvi_renewal_finish(&it->renewals[n]);
    selv_plan_destroy(it->made);
    free(it->renewals);
    free(it->search.images.at);
    free(it->search.ranks.at);
    return status;
}

selv_status selv_swarm_add_ghosts(selv_swarm *swarm, double distance, selv_stream *stream, selv_plan **plan) {
    replacement it = {.search = {.swarm = swarm, .distance = distance}, .keeps_lists = plan};
    selv_status status = selvi_routing_open(&it.routing, swarm, stream, SELVI_AS_GHOSTS, __func__);
    if (!it.routing.world) return SELVI_RESULT(status);
    status = replace(&it, status);
    if (!status && plan) *plan = selvi_plan_retain(it.made);
    return SELVI_RESULT(finish(&it, status));
}

static bool has_array(const selv_swarm *swarm, const selv_array *array) {
    for (size_t i = 0; i < swarm->count; i++) {
        if (swarm->arrays[i] == array) return true;
    }
    return false;
}

static selv_status check_exchange(const replacement *it, const selv_plan *plan, size_t n) {
    const selv_exchange *const exchange = it->exchanges[n];
    if (!exchange) return SELVI_INVALID("exchanges[%zu] is NULL", n);
    if (exchange->spec.plan != plan) return SELVI_INVALID("exchanges[%zu] is of another plan", n);
    for (size_t earlier = 0; earlier < n; earlier++) {
        if (it->exchanges[earlier] == exchange)
            return SELVI_INVALID("exchanges[%zu] and exchanges[%zu] are the same", earlier, n);
    }
    for (size_t i = 0; i < exchange->spec.count; i++) {
        if (!has_array(it->search.swarm, exchange->spec.arrays[i]))
            return SELVI_INVALID(
                "exchanges[%zu] is bound to \"%s\", which is not one of the swarm's arrays, and so would not "
                "get the new length; create that exchange again after this call",
                n, exchange->spec.arrays[i]->name);
    }
    return selvi_exchange_expect(exchange, false);
}

static selv_status check_renewal(replacement *it, const selv_plan *plan) {
    const selv_swarm *const swarm = it->search.swarm;
    uint64_t tags = 0;
    if (!plan) return SELVI_GIVEN(plan);
    if (plan->context != swarm->context || plan->lists.swarm != swarm->serial)
        return SELVI_INVALID("plan is not a ghost plan of this swarm");
    if (it->count && !it->exchanges) return SELVI_INVALID("exchanges is NULL");
    if (it->count > SELVI_EXCHANGE_TAGS)
        return SELVI_INVALID("count is %zu, more exchanges than a context can have", it->count);
    for (size_t n = 0; n < it->count; n++) {
        const selv_status status = check_exchange(it, plan, n);
        if (status) return status;
        tags = selvi_mix(tags, it->exchanges[n]->comm->tag);
    }
    selvi_fact_hashed(&it->routing.facts, "the plan", plan->hash);
    selvi_fact_hashed(&it->routing.facts, "the exchanges, or their order", tags);
    return SELVI_NEW(it->renewals, it->count);
}

selv_status selv_swarm_renew_ghosts(selv_swarm *swarm, double distance, selv_plan *plan,
                                    selv_exchange *const *exchanges, size_t count, selv_stream *stream) {
    replacement it = {.search = {.swarm = swarm, .distance = distance},
                      .keeps_lists = true,
                      .exchanges = exchanges,
                      .count = count};
    selv_status status = selvi_routing_open(&it.routing, swarm, stream, SELVI_AS_GHOSTS, __func__);
    if (!it.routing.world) return SELVI_RESULT(status);
    status = replace(&it, status ? status : check_renewal(&it, plan));
    if (!status) {
        const selvi_lists old = plan->lists;
        plan->lists = it.made->lists;
        plan->hash = it.made->hash;
        it.made->lists = old;
        for (size_t n = 0; n < count; n++) selvi_renewal_commit(&it.renewals[n], exchanges[n]);
    }
    return SELVI_RESULT(finish(&it, status));
}
