/* What migration and ghosts share: finding, packing and delivering the particles that travel. */
#include "exchange/swarm.h"

#include <inttypes.h>

enum { LEAST_ROOM = 256, LEAST_STRETCHES = 64 };

selvi_bearings selvi_bearings_of(const selv_array *array, selvi_run run) {
    return (selvi_bearings){selvi_body_column(selvi_array_body(array), run, array->owned.lo),
                            selvi_site_stored(&array->storage, 0, run, array->owned.lo).step};
}

/* For the arrays' storage as it is now. */
static selv_status wire_up(selvi_trip *trip) {
    const selv_swarm *const swarm = trip->swarm;
    selv_status status = SELV_OK;
    trip->wire = (selvi_wire){.yarns = {trip->wire.yarns.at, 0, trip->wire.yarns.room}};
    for (uint32_t i = 0; !status && i < swarm->count; i++) {
        const selv_array *const array = swarm->arrays[i];
        trip->slots[i] = *array->spans;
        status = selvi_array_join(array, &trip->runner);
        SELVI_EACH(run, &array->element.all_runs) {
            if (!status)
                status = selvi_wire_add(&trip->wire, &array->storage, i, *run,
                                        i ? (selvi_run){0} : swarm->position);
        }
    }
    trip->parcel.mail.size = selvi_wire_size(&trip->wire);
    return status;
}

selv_status selvi_trip_open(selvi_trip *trip, selv_swarm *swarm, selv_stream *stream, selvi_errand errand,
                            const char *call) {
    selvi_world *world = NULL;
    *trip = (selvi_trip){.swarm = swarm, .stream = stream, .facts = selvi_facts_of(call)};
    selv_status status = swarm || stream
                             ? selvi_world_for_collective(swarm ? swarm->context : stream->context, &world)
                             : SELVI_GIVEN(swarm);
    if (status) return status;
    trip->world = world;
    trip->parcel = (selvi_parcel){world, &trip->runner, .staged = swarm && swarm->staged};
    if (!swarm) return SELVI_GIVEN(swarm);
    trip->job = (selvi_route_job){errand, world->rank, world->ranks, .domain = swarm->domain,
                                  .count = selvi_swarm_owned(swarm)};
    selvi_fact_hashed(&trip->facts, "the swarm", swarm->serial);
    if (errand != SELVI_BY_RANK && !swarm->grid)
        return SELVI_FAIL(SELV_ERR_STATE, "the swarm was created without a grid");
    status = selvi_stream_check(stream, swarm->context, "the swarm");
    if (!status) status = selvi_swarm_check(swarm);
    if (!status)
        status = selvi_runner_open(&trip->runner, swarm->context, stream,
                                   swarm->on_host ? SELV_SPACE_HOST : SELV_SPACE_DEVICE);
    if (status) return status;
    if (errand != SELVI_BY_RANK) trip->job.bearings = selvi_bearings_of(swarm->arrays[0], swarm->position);
    if (swarm->table) status = selvi_array_join(swarm->table, &trip->runner);
    return status ? status : wire_up(trip);
}

static int64_t tally_words(const selvi_route_job *job) {
    return ((int64_t)sizeof(selvi_tally) + job->stretch_room * (int64_t)sizeof(selvi_stretch)) /
           (int64_t)sizeof(int64_t);
}

static selv_status clear_lists(selvi_trip *trip, int64_t words) {
    selvi_route_job *const job = &trip->job;
    const int64_t zeros = words + 1 + tally_words(job) + (words + 1) / 2;
    if (SELVI_SCRATCH(&trip->runner, job->places, zeros) ||
        SELVI_SCRATCH(&trip->runner, job->pairs.values, 2 * job->room) ||
        (job->errand != SELVI_AS_GHOSTS && SELVI_SCRATCH(&trip->runner, job->holes, job->room)))
        return selvi_runner_refusal(&trip->runner);
    job->tally = (selvi_tally *)(void *)(job->places + words + 1);
    job->marks = (uint32_t *)(void *)(job->places + words + 1 + tally_words(job));
    job->pairs.keys = (uint64_t *)job->pairs.values + job->room;
    const selv_status status = selvi_runner_zero(&trip->runner, job->places, (size_t)zeros * sizeof(int64_t));
    return status ? status
                  : selvi_runner_fill(&trip->runner, job->pairs.values, 0xff,
                                      2 * (size_t)job->room * sizeof(int64_t));
}

/* Queues everything up to the packing, for as many travellers as there is room for, and then reads the tally.
 */
static selv_status attempt(selvi_trip *trip, selvi_tally *tally) {
    selvi_runner *const runner = &trip->runner;
    selvi_route_job *const job = &trip->job;
    const int64_t words = selvi_ceil_div(job->count, SELVI_ROUTE_WORD),
                  keys = SELVI_MAX(job->mirror_count, job->ranks + (int64_t)1);
    selv_status status = clear_lists(trip, words);
    if (!status) status = selvi_parcel_reserve(&trip->parcel, job->room);
    if (!status) status = selvi_runner_run(runner, selvi_mark_work(job), selvi_box_line(job->count));
    if (!status) status = selvi_scan(runner, (selv_number *)job->places, words + 1, SELVI_SIGNED);
    if (!status) status = selvi_runner_run(runner, selvi_enlist_work(job), selvi_box_line(words));
    if (!status)
        status = selvi_sort(runner, &job->pairs, job->room, (int)selvi_ceil_log2((uint64_t)keys + 1));
    if (!status) status = selvi_runner_run(runner, selvi_tally_work(job), selvi_box_line(job->room));
    const selvi_list_move pack = {.way = SELVI_PACK,
                                  .from = {job->pairs.values, 0},
                                  .message = selvi_parcel_entries(&trip->parcel, SELVI_OUT),
                                  .mirror_of = (const int64_t *)job->pairs.keys,
                                  .mirrors = job->mirrors};
    if (!status) status = selvi_wire_run(&trip->wire, runner, trip->slots, pack, 0, job->room);
    return status ? status
                  : selvi_runner_copy(runner, tally, job->tally, (size_t)tally_words(job) * sizeof(int64_t));
}

static selv_status report_flaw(const selvi_route_job *job, int64_t flaw) {
    static const char *const flaws[] = {
        [SELVI_NO_SUCH_RANK] = "has a destination that is neither a rank nor SELV_DROP",
        [SELVI_NOT_FINITE] = "has a position that is not finite",
        [SELVI_OUTSIDE] = "lies beyond an edge of the grid that is not periodic",
        [SELVI_ASTRAY] = "lies outside its rank's part of the grid: migrate first"};
    return SELVI_INVALID("the particle %" PRId64 " %s", job->count - flaw / SELVI_FLAWS,
                         flaws[flaw % SELVI_FLAWS]);
}

static int by_key(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_stretch *)a)->key, ((const selvi_stretch *)b)->key);
}

static selv_status share_out(selvi_trip *trip, selvi_tally *tally) {
    selvi_stretch *const stretches = (selvi_stretch *)(void *)(tally + 1);
    qsort(stretches, (size_t)tally->stretches, sizeof *stretches, by_key);
    trip->travellers = tally->travellers;
    for (int64_t n = 0; n < tally->stretches; n++) {
        const int rank = trip->rank_of ? trip->rank_of[stretches[n].key] : (int)stretches[n].key;
        const int64_t end = n + 1 < tally->stretches ? stretches[n + 1].first : tally->travellers;
        if (rank < trip->job.ranks &&
            selvi_shares_add(&trip->shares[SELVI_OUT], rank, end - stretches[n].first))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

/* The room changes seldom, so that the pools are asked for the same blocks each time. */
static int64_t room_for(int64_t needed, int64_t room, int64_t least) {
    return needed > room || needed < room / 4 ? needed + needed / 8 + least : room;
}

static selv_status route(selvi_trip *trip) {
    selv_swarm *const swarm = trip->swarm;
    selvi_route_job *const job = &trip->job;
    int64_t *const room = &swarm->room[job->errand];
    selv_status status = SELV_OK;
    for (bool fits = !job->count; !status && !fits;) {
        job->room = SELVI_MAX(*room, LEAST_ROOM);
        job->stretch_room = SELVI_MAX(swarm->stretch_room, LEAST_STRETCHES);
        selvi_tally *const tally = selvi_calloc((size_t)tally_words(job), sizeof(int64_t));
        if (!tally) return SELV_ERR_MEMORY;
        status = attempt(trip, tally);
        if (!status && tally->flaw) status = report_flaw(job, tally->flaw);
        fits = tally->travellers <= job->room && tally->stretches <= job->stretch_room;
        if (!status && fits) status = share_out(trip, tally);
        *room = status ? 0 : room_for(tally->travellers, job->room, LEAST_ROOM);
        swarm->stretch_room = SELVI_MAX(swarm->stretch_room, 2 * tally->stretches);
        free(tally);
    }
    return status || job->count ? status : selvi_parcel_reserve(&trip->parcel, 0);
}

selv_status selvi_trip_pack(selvi_trip *trip, selv_status status, selv_status *unagreed) {
    return selvi_agree_and_count(trip->world, status ? status : route(trip), &trip->facts,
                                 &trip->shares[SELVI_OUT], &trip->shares[SELVI_IN], unagreed);
}

selv_status selvi_trip_make_room(selvi_trip *trip, int64_t length) {
    selv_status status = SELV_OK;
    for (size_t i = 0; !status && i < trip->swarm->count; i++)
        status = selvi_array_prepare_length(trip->swarm->arrays[i], length, 0, trip->stream);
    if (!status && !trip->runner.stream) status = selvi_stream_synchronize(trip->stream);
    if (!status) status = wire_up(trip);
    return status ? status
                  : selvi_parcel_seal(&trip->parcel, &trip->shares[SELVI_OUT], &trip->shares[SELVI_IN]);
}

selv_status selvi_trip_arrive(selvi_trip *trip, selvi_indices seats) {
    const selvi_list_move unpack = {
        .way = SELVI_UNPACK, .to = seats, .message = selvi_parcel_entries(&trip->parcel, SELVI_IN)};
    return selvi_wire_run(&trip->wire, &trip->runner, trip->slots, unpack, 0,
                          selvi_shares_total(&trip->shares[SELVI_IN]));
}

selv_status selvi_trip_close(selvi_trip *trip, selv_status status) {
    selvi_parcel_close(&trip->parcel);
    for (int way = 0; way < SELVI_WAYS; way++) free(trip->shares[way].at);
    free(trip->wire.yarns.at);
    return selvi_runner_close(&trip->runner, status);
}
