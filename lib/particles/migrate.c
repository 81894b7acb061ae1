/* Migration. Its cost beyond one look at each particle grows only with those that travel, since arrivals fill
 * the leavers' holes. */
#include "particles/swarm.h"

#include <inttypes.h>

static selv_status place_arrivals(selvi_routing *routing, const selvi_places_job *places) {
    const selv_swarm *const swarm = routing->swarm;
    const selvi_gather close_up = {.mode = SELVI_WITHIN, .to = {places->to, 0}, .from = {places->from, 0}};
    routing->fills_holes = true;
    selv_status status = selvi_runner_run(&routing->runner, selvi_places_work(places),
                                          selvi_box_line(SELVI_MAX(places->leavers, places->arrivals)));
    if (!status) status = selvi_routing_unpack(routing, close_up.to);
    if (!status)
        status = selvi_entries_run(&routing->layout, &routing->runner, routing->slots, close_up,
                                   places->arrivals, places->leavers);
    if (status || routing->job.mode != SELVI_BY_POSITION) return status;
    const selvi_wrap_job wrap = {selvi_array_column(swarm->arrays[0], swarm->position), swarm->domain,
                                 places->to};
    return selvi_runner_run(&routing->runner, selvi_wrap_work(&wrap), selvi_box_line(places->arrivals));
}

static void record_counts(const selvi_routing *routing, int64_t length) {
    selv_swarm *const swarm = routing->swarm;
    swarm->sent = selvi_ranges_total(&routing->ranges[SELVI_OUT]);
    swarm->received = selvi_ranges_total(&routing->ranges[SELVI_IN]);
    swarm->dropped = routing->leavers - swarm->sent;
    selvi_swarm_set_counts(swarm, length, 0, NULL);
}

static selv_status migrate(selvi_routing *routing, selv_status opened) {
    selv_status status = SELV_OK;
    const selv_status agreed = selvi_still_failed(opened, selvi_routing_pack(routing, opened, &status));
    if (agreed) return selvi_routing_close(routing, agreed);
    selvi_places_job places = {routing->job.holes,
                               routing->job.count,
                               routing->leavers,
                               selvi_ranges_total(&routing->ranges[SELVI_IN]),
                               NULL,
                               NULL};
    const int64_t length = places.count - places.leavers + places.arrivals;
    if (!status)
        status = SELVI_SCRATCH(&routing->runner, places.to, SELVI_MAX(places.leavers, places.arrivals));
    if (!status) status = SELVI_SCRATCH(&routing->runner, places.from, places.leavers);
    if (!status) status = selvi_routing_deliver(routing, length);
    status = selvi_routing_agree(routing, status ? status : place_arrivals(routing, &places));
    if (!status) record_counts(routing, length);
    return selvi_routing_close(routing, status);
}

selv_status selv_swarm_migrate(selv_swarm *swarm, selv_stream *stream) {
    selvi_routing routing;
    const selv_status status = selvi_routing_open(&routing, swarm, stream, SELVI_BY_POSITION, __func__);
    return SELVI_RESULT(routing.world ? migrate(&routing, status) : status);
}

static selv_status read_ranks(selvi_routing *routing, const selv_array *ranks, selv_member member,
                              selv_array **near) {
    selvi_run scalar;
    selv_status status = selvi_array_check_line(ranks, routing->stream, "ranks");
    if (!status) status = selvi_element_scalar(&ranks->element, member, &scalar);
    if (status) return status;
    if (selvi_kind_of(scalar.type) == SELVI_REAL) return SELVI_INVALID("member is not an integer");
    if (ranks->owned.hi[0] < routing->job.count)
        return SELVI_INVALID("ranks has %" PRId64 " elements, for %" PRId64 " particles", ranks->owned.hi[0],
                             routing->job.count);
    status = selvi_array_make_reachable(ranks, &routing->runner, routing->stream, near);
    if (!status) routing->job.column = selvi_array_column(*near, scalar);
    return status;
}

selv_status selv_swarm_migrate_to(selv_swarm *swarm, const selv_array *ranks, selv_member member,
                                  selv_stream *stream) {
    selvi_routing routing;
    selv_array *near = NULL;
    selv_status status = selvi_routing_open(&routing, swarm, stream, SELVI_BY_RANK, __func__);
    if (!status) status = read_ranks(&routing, ranks, member, &near);
    if (routing.world) status = migrate(&routing, status);
    selv_array_release(near);
    return SELVI_RESULT(status);
}
