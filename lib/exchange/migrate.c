/* Migration. Its cost beyond one look at each particle grows only with those that travel, since arrivals fill
 * the leavers' holes. */
#include "exchange/swarm.h"

#include <inttypes.h>

static selv_status seat(selvi_trip *trip, const selvi_seats_job *seats) {
    const selv_swarm *const swarm = trip->swarm;
    const selvi_list_move close_up = {.way = SELVI_WITHIN, .to = {seats->to, 0}, .from = {seats->from, 0}};
    selv_status status = selvi_parcel_deliver(&trip->parcel);
    if (!status)
        status = selvi_runner_run(&trip->runner, selvi_seats_work(seats),
                                  selvi_box_line(SELVI_MAX(seats->leavers, seats->arrivals)));
    if (!status) status = selvi_trip_arrive(trip, close_up.to);
    if (!status)
        status = selvi_wire_run(&trip->wire, &trip->runner, trip->slots, close_up, seats->arrivals,
                                seats->leavers);
    if (status || trip->job.errand != SELVI_BY_POSITION) return status;
    const selvi_wrap_job wrap = {selvi_bearings_of(swarm->arrays[0], swarm->position), swarm->domain,
                                 seats->to};
    return selvi_runner_run(&trip->runner, selvi_wrap_work(&wrap), selvi_box_line(seats->arrivals));
}

static void take_stock(const selvi_trip *trip, int64_t length) {
    selv_swarm *const swarm = trip->swarm;
    const selvi_share *const own = selvi_shares_find(&trip->shares[SELVI_OUT], trip->world->rank);
    const int64_t out = selvi_shares_total(&trip->shares[SELVI_OUT]), wrapped = own ? own->count : 0;
    swarm->sent = out - wrapped;
    swarm->received = selvi_shares_total(&trip->shares[SELVI_IN]) - wrapped;
    swarm->dropped = trip->travellers - out;
    selvi_swarm_settle(swarm, length, 0, NULL);
}

static selv_status migrate(selvi_trip *trip, selv_status opened) {
    selv_status status = SELV_OK;
    const selv_status agreed = selvi_still_failed(opened, selvi_trip_pack(trip, opened, &status));
    if (agreed) return selvi_trip_close(trip, agreed);
    selvi_seats_job seats = {trip->job.holes,
                             trip->job.count,
                             trip->travellers,
                             selvi_shares_total(&trip->shares[SELVI_IN]),
                             NULL,
                             NULL};
    const int64_t length = seats.count - seats.leavers + seats.arrivals;
    if (!status) status = SELVI_SCRATCH(&trip->runner, seats.to, SELVI_MAX(seats.leavers, seats.arrivals));
    if (!status) status = SELVI_SCRATCH(&trip->runner, seats.from, seats.leavers);
    if (!status) status = selvi_trip_make_room(trip, length);
    status = selvi_trip_agree(trip, status);
    if (!status) status = selvi_trip_agree(trip, seat(trip, &seats));
    if (!status) take_stock(trip, length);
    return selvi_trip_close(trip, status);
}

selv_status selv_swarm_migrate(selv_swarm *swarm, selv_stream *stream) {
    selvi_trip trip;
    const selv_status status = selvi_trip_open(&trip, swarm, stream, SELVI_BY_POSITION, __func__);
    return SELVI_RESULT(trip.world ? migrate(&trip, status) : status);
}

static selv_status read_ranks(selvi_trip *trip, const selv_array *ranks, selv_member member,
                              selv_array **near) {
    selvi_run scalar;
    selv_status status = selvi_array_check_line(ranks, trip->stream, "ranks");
    if (!status) status = selvi_element_scalar(&ranks->element, member, &scalar);
    if (status) return status;
    if (selvi_kind_of(scalar.type) == SELVI_REAL) return SELVI_INVALID("member is not an integer");
    if (ranks->owned.hi[0] < trip->job.count)
        return SELVI_INVALID("ranks has %" PRId64 " elements, for %" PRId64 " particles", ranks->owned.hi[0],
                             trip->job.count);
    status = selvi_array_bring(ranks, &trip->runner, trip->stream, near);
    if (!status) trip->job.bearings = selvi_bearings_of(*near, scalar);
    return status;
}

selv_status selv_swarm_migrate_to(selv_swarm *swarm, const selv_array *ranks, selv_member member,
                                  selv_stream *stream) {
    selvi_trip trip;
    selv_array *near = NULL;
    selv_status status = selvi_trip_open(&trip, swarm, stream, SELVI_BY_RANK, __func__);
    if (!status) status = read_ranks(&trip, ranks, member, &near);
    if (trip.world) status = migrate(&trip, status);
    selv_array_release(near);
    return SELVI_RESULT(status);
}
