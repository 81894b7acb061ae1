/* Creating, rebinding and destroying exchanges. */
#include "exchange/check.h"

#include "base/cleanup.h"
#include "base/options.h"
#include "base/settings.h"
#include "container/many_boxes.h"
#include "exchange/array_set.h"
#include "exchange/write_check.h"

#include <string.h>

_Static_assert(SELV_MAX_EXCHANGE_ARRAYS + SELVI_CHANNEL_SLOTS <= SELVI_MOVE_SLOTS,
               "a move has a slot for each array and buffer");

/* The items of an array follow each other. */
static selv_status describe_accesses(selv_exchange *exchange) {
    const selvi_exchange_spec *const spec = &exchange->spec;
    if (SELVI_NEW(exchange->members, spec->items.count)) return SELV_ERR_MEMORY;
    SELVI_EACH(item, &spec->items) {
        selv_member *const member = &exchange->members[item - spec->items.at];
        *member =
            selv_member_at((size_t)item->run.offset, (size_t)(selvi_run_end(item->run) - item->run.offset));
        for (size_t i = item->array; i < spec->count; i += spec->sources ? spec->sources : spec->count) {
            if (!exchange->accesses[i].member_count++) exchange->accesses[i].members = member;
        }
    }
    return SELV_OK;
}

/* The ghosts' copies of the positions are no contributions. */
static selv_status check_spares_positions(const selvi_exchange_spec *spec) {
    const selvi_run position = spec->plan->lists.position;
    SELVI_EACH(item, &spec->items) {
        const selv_array *const array = spec->arrays[item->array];
        if (position.count && array->particles.swarms && array->particles.role == SELVI_ROLE_POSITIONS &&
            item->run.offset < selvi_run_end(position) && position.offset < selvi_run_end(item->run))
            return SELVI_INVALID("a reverse sum of \"%s\" would add the ghosts' positions to their owners'; "
                                 "pick the members to add, with options->picks",
                                 array->name);
    }
    return SELV_OK;
}

/* What the program calls an array of the list. */
typedef struct argument {
    char text[32];
} argument;

static argument argument_for(size_t i, size_t sources) {
    argument it;
    snprintf(it.text, sizeof it.text, "%s[%zu]",
             !sources      ? "arrays"
             : i < sources ? "to"
                           : "from",
             sources ? i % sources : i);
    return it;
}

/* For an exchange that combines or copies. The sources of a copy may overlap each other. */
static selv_status check_apart(selv_array *const *arrays, size_t count, size_t sources) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < (sources ? SELVI_MIN(i, sources) : i); j++) {
            if (arrays[i] && arrays[j] &&
                (arrays[i] == arrays[j] || selvi_arrays_share_cells(arrays[i], arrays[j])))
                return SELVI_INVALID("%s and %s share cells, which %s", argument_for(j, sources).text,
                                     argument_for(i, sources).text,
                                     sources ? "a copy cannot both use"
                                             : "a reverse exchange would combine twice");
        }
    }
    return SELV_OK;
}

static selv_status check_pair(const selv_plan *plan, const selv_array *to, const selv_array *from) {
    SELVI_EACH_AXIS(a) {
        if ((to->staggered >> a & 1) != (from->staggered >> plan->copy.axis[a] & 1))
            return SELVI_INVALID("only one of the target (\"%s\") and the source (\"%s\") is staggered on "
                                 "the target's axis %d",
                                 to->name, from->name, a);
    }
    return selvi_array_check_same_record(to, from);
}

/* The shared points of a staggered array need no width. */
static selv_status check_has_width(const selv_plan *plan, selv_array *const *arrays, size_t count) {
    const selv_array *with_ghosts = NULL;
    for (size_t i = 0; selvi_plan_is_halo(plan) && !plan->has_width && i < count; i++) {
        if (arrays[i]->staggered) return SELV_OK;
        SELVI_EACH_AXIS(a) with_ghosts = arrays[i]->ghost[a] ? arrays[i] : with_ghosts;
    }
    if (!with_ghosts) return SELV_OK;
    return SELVI_INVALID(
        "the plan has no width on any of its sides, so it would fill none of the ghosts of \"%s\"; give "
        "selv_plan_create_halo() a width, "
        "as in SELV_HALO(.width = {1, 1, 1})",
        with_ghosts->name);
}

static selv_status check_arrays(const selv_plan *plan, selv_array *const *arrays, size_t count,
                                bool *on_host) {
    const size_t sources = plan->source ? count / 2 : 0;
    selv_status status = selvi_plan_check_current(plan);
    if (!status && sources) status = check_apart(arrays, count, sources);
    if (!status) status = selvi_array_set_check(plan->context, arrays, count, on_host);
    for (size_t i = 0; !status && i < count; i++)
        status =
            selvi_plan_check_array(plan, arrays[i], sources && i >= sources, argument_for(i, sources).text);
    for (size_t i = 0; !status && i < sources; i++) status = check_pair(plan, arrays[i], arrays[sources + i]);
    return status ? status : check_has_width(plan, arrays, count);
}

static void state_facts(const selvi_exchange_spec *spec, selvi_facts *facts) {
    uint64_t staggering = 0, shifted = 0, picks = 0;
    for (size_t i = 0; i < spec->count; i++) {
        staggering = selvi_mix(staggering, spec->arrays[i]->staggered);
        shifted = selvi_mix(shifted, spec->shifted[i]);
    }
    SELVI_EACH(item, &spec->items) {
        picks = selvi_sides_mix(selvi_mix(picks, item->array), &item->sides);
        picks = selvi_mix(selvi_mix(picks, item->run.offset), item->run.count);
    }
    selvi_fact_hashed(facts, "the plan", spec->plan->hash);
    selvi_fact(facts, "options->reverse", spec->op);
    selvi_array_set_facts(spec->arrays, spec->count, facts);
    selvi_fact_hashed(facts, "the arrays' staggering", staggering);
    selvi_fact_hashed(facts, "the picks", picks);
    selvi_fact_hashed(facts, "which array has the positions", shifted);
}

static selv_status read_options(selv_exchange *exchange, const selv_exchange_options *options,
                                selvi_transport_choice *choice) {
    selvi_exchange_spec *const spec = &exchange->spec;
    selv_exchange_options given = SELVI_OR_DEFAULTS(options);
    selv_choice timed = SELV_AUTO;
    selv_status status = selvi_check_range("options->reverse", given.reverse, SELV_OP_MAX);
    if (!status) status = selvi_setting_choice("SELV_TIMING", given.timed, &timed);
    if (!status) status = selvi_transport_choose(spec->world, given.transport, choice);
    if (!status && given.reverse && spec->sources)
        status = SELVI_INVALID("options->reverse does not go with a copy plan; give the plan an op");
    spec->reverse = given.reverse;
    spec->op = spec->sources ? spec->plan->copy.op : given.reverse;
    if (!status)
        status = selvi_items_pick(spec->arrays, spec->count - spec->sources, &given, spec->op, &spec->items);
    if (status) return status;
    for (size_t p = 0; !selvi_plan_is_halo(spec->plan) && p < given.pick_count; p++) {
        if (given.picks[p].sides || given.picks[p].offsets)
            return SELVI_INVALID("options->picks[%zu] names sides, which %s plan lacks", p,
                                 spec->sources ? "a copy" : "an index");
    }
    for (size_t p = 0; p < given.pick_count; p++) {
        if (selvi_plan_check_offsets(spec->plan, given.picks[p].offsets, given.picks[p].offset_count, ""))
            return SELVI_INVALID("options->picks[%zu]: %s", p, selvi_cause());
    }
    if (given.buffer_self && spec->plan->wide_core)
        return SELVI_INVALID("options->buffer_self does not go with a plan's wide core");
    for (size_t i = 0; i < spec->count; i++)
        spec->any_shifted |= spec->shifted[i] = selvi_lists_shift(&spec->plan->lists, spec->arrays[i]);
    /* Ghosts can be poisoned only if they come through a buffer. */
    spec->buffer_self = given.buffer_self || (exchange->spec.world->checked && !spec->plan->wide_core);
    exchange->deferred = given.deferred;
    exchange->timed = timed == SELV_YES;
    return SELV_OK;
}

static selv_status build(selv_exchange *exchange, selv_array *const *arrays, size_t count,
                         const selv_exchange_options *options, selvi_transport_choice *choice) {
    selvi_device *const device = &exchange->context->device;
    selv_status status = check_arrays(exchange->spec.plan, arrays, count, &exchange->spec.on_host);
    if (!status) status = SELVI_NEW(exchange->bindings, count);
    if (!status) status = SELVI_NEW(exchange->accesses, count);
    if (status) return status;
    for (size_t i = 0; i < count; i++)
        selv_array_retain(exchange->spec.arrays[exchange->spec.count++] = arrays[i]);
    exchange->spec.sources = exchange->spec.plan->source ? count / 2 : 0;
    status = read_options(exchange, options, choice);
    if (!status && exchange->spec.reverse) status = check_apart(arrays, count, 0);
    if (!status && exchange->spec.op == SELV_OP_SUM) status = check_spares_positions(&exchange->spec);
    if (!status) status = describe_accesses(exchange);
    if (status) return status;
    selvi_exchange_note_plan(exchange);
    selvi_exchange_bind(exchange, arrays, count);
    if (exchange->spec.world->checked)
        status = selvi_checker_create(exchange->spec.plan, NULL, &exchange->checker);
    if (!status && selvi_context_checks(exchange->context) && !exchange->spec.reverse)
        status = selvi_write_check_create(&exchange->spec, &exchange->write_check);
    return status ? status : selvi_event_create(device, &exchange->begun);
}

selv_status selvi_exchange_create(const selv_plan *plan, selv_array *const *arrays, size_t count,
                                  const selv_exchange_options *options, selv_status status,
                                  selv_exchange **exchange) {
    selvi_facts facts = selvi_facts_of("selv_exchange_create");
    selvi_world *world = NULL;
    selv_exchange *made = NULL;
    selvi_transport_choice choice;
    selvi_comm_state *comm = NULL;
    /* A rank that lacks the plan can still tell the others. */
    const selv_context *const context = plan                           ? plan->context
                                        : arrays && count && arrays[0] ? arrays[0]->context
                                                                       : NULL;
    const selv_status usable = context ? selvi_world_for_collective(context, &world) : SELVI_GIVEN(plan);
    if (usable) return usable;
    if (!status) status = !plan ? SELVI_GIVEN(plan) : exchange ? SELVI_NEW(made, 1) : SELVI_GIVEN(exchange);
    if (!status) {
        made->refs = 1;
        made->context = plan->context;
        made->spec.world = world;
        made->spec.plan = selvi_plan_retain(plan);
        status = build(made, arrays, count, options, &choice);
    }
    if (!status) state_facts(&made->spec, &facts);
    const selv_status agreed =
        selvi_comm_state_create(made ? &made->spec : NULL, world, &choice, status, &facts, &comm);
    if (agreed || status) {
        selvi_exchange_release(made);
        return agreed;
    }
    made->comm = comm;
    *exchange = made;
    return SELV_OK;
}

selv_status selv_exchange_create(const selv_plan *plan, selv_array *const *arrays, size_t count,
                                 const selv_exchange_options *options, selv_exchange **exchange) {
    const selv_status status =
        plan && plan->source ? SELVI_INVALID("plan is a copy plan, which needs selv_exchange_create_copy()")
                             : SELV_OK;
    return SELVI_RESULT(selvi_exchange_create(plan, arrays, count, options, status, exchange));
}

/* A graph that is being recorded has its own reference, and lets go of a round that was begun in it. */
selv_status selv_exchange_destroy(selv_exchange *exchange) {
    if (!exchange) return SELV_OK;
    const bool in_flight = selvi_channel_in_flight(exchange->comm->channel) && selvi_mpi_running();
    if ((in_flight || exchange->begun_in) && !selvi_cleaning_up())
        return SELVI_RESULT(selvi_exchange_expect(exchange, false));
    if (in_flight) {
        selvi_comm_state_abort(exchange->comm, true);
        selvi_exchange_hold_arrays(exchange, false);
    }
    selvi_exchange_release(exchange);
    return SELV_OK;
}

static const char *difference(const selv_exchange *exchange, size_t i, const selv_array *theirs) {
    const selv_array *const ours = exchange->spec.arrays[i];
    const selvi_binding *const planned = &exchange->bindings[i];
    const selvi_device *const device = &exchange->context->device;
    const selv_space space = selvi_array_space(theirs);
    if (exchange->spec.on_host ? !selvi_host_reaches(device, space) : !selvi_device_reaches(device, space))
        return "space";
    if (selvi_channel_has_in_place(exchange->comm->channel) && space != selvi_array_space(ours) &&
        !exchange->spec.on_host && !selvi_host_reaches(device, SELV_SPACE_DEVICE))
        return "space";
    if (!selvi_element_same(&ours->element, &theirs->element)) return "record";
    if (planned->storage.layout != theirs->storage.layout) return "layout";
    if (ours->staggered != theirs->staggered ||
        memcmp(&planned->stored, &theirs->stored, sizeof theirs->stored) != 0)
        return "shape";
    if (ours->boxes && theirs->boxes && ours->footprint.set->places == theirs->footprint.set->places &&
        !selvi_boxes_fit(ours, theirs))
        return ours->ownership == SELVI_ADOPTED ? "placement of its boxes in memory" : "shape";
    return selvi_storage_fits(&planned->storage, &theirs->storage) ? NULL : "capacity, stride or alignment";
}

static selv_status check_replacement(const selv_exchange *exchange, size_t i, const selv_array *array) {
    const selv_plan *const plan = exchange->spec.plan;
    const char *const other = difference(exchange, i, array);
    const size_t sources = exchange->spec.sources;
    if (other)
        return SELVI_INVALID("%s has another %s than the array that it replaces",
                             argument_for(i, sources).text, other);
    if (array->particles.role && !exchange->spec.reverse &&
        selvi_lists_shift(&plan->lists, array) != exchange->spec.shifted[i])
        return SELVI_INVALID(
            "only one of arrays[%zu] and the array that it replaces holds the swarm's positions", i);
    if (!plan->grid ||
        !selvi_footprint_check_place(&array->footprint, "it",
                                     &(sources && i >= sources ? plan->source : plan->grid)->footprint,
                                     "this rank's part of the plan's grid"))
        return SELV_OK;
    return SELVI_INVALID("%s: %s", argument_for(i, sources).text, selvi_cause());
}

selv_status selvi_exchange_rebind(selv_exchange *exchange, selv_array *const *arrays, size_t count) {
    bool on_host = false;
    selv_status status = selvi_exchange_expect(exchange, false);
    if (!status) status = selvi_exchange_check_plan(exchange);
    if (!status && count != exchange->spec.count)
        status = SELVI_INVALID("count is %zu, but the exchange has %zu arrays", count, exchange->spec.count);
    if (!status) status = selvi_array_set_check(exchange->context, arrays, count, &on_host);
    for (size_t i = 0; !status && i < count; i++) status = check_replacement(exchange, i, arrays[i]);
    if (!status && (exchange->spec.reverse || exchange->spec.sources))
        status = check_apart(arrays, count, exchange->spec.sources);
    if (status) return status;
    if (exchange->checker) selvi_checker_rebind(exchange, arrays);
    selvi_exchange_bind(exchange, arrays, count);
    return SELV_OK;
}

selv_status selv_exchange_rebind(selv_exchange *exchange, selv_array *const *arrays, size_t count) {
    if (!exchange) return SELVI_RESULT(SELVI_GIVEN(exchange));
    if (exchange->spec.sources)
        return SELVI_RESULT(
            SELVI_INVALID("the exchange is a copy between grids, which needs selv_exchange_rebind_copy()"));
    return SELVI_RESULT(selvi_exchange_rebind(exchange, arrays, count));
}
