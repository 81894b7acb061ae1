/* Ghost particles. Each comes straight from its owner, however many parts and periods lie between. */
#include "exchange/plan.h"
#include "exchange/swarm.h"

#include <math.h>

enum { MOST_MIRRORS = 1 << 20 };

typedef struct survey {
    const selv_swarm *swarm;
    double distance;
    SELVI_LIST(selvi_mirror) mirrors;
    selvi_ranks ranks; /* of each mirror */
} survey;

static selv_status too_far(const survey *around) {
    return SELVI_FAIL(SELV_ERR_OVERFLOW,
                      "the distance %g reaches more than %d parts of the grid and images of them",
                      around->distance, MOST_MIRRORS);
}

/* The periods by which our part can be shifted to meet a box: `*count` of them, from the one that is
 * returned. */
static double shifts_to(const selvi_domain *domain, int a, const selvi_mirror *box, double *count) {
    const double period = domain->hi[a] - domain->lo[a], slack = 1e-9;
    const double least = ceil((box->lo[a] - domain->own_hi[a]) / period - slack),
                 most = floor((box->hi[a] - domain->own_lo[a]) / period + slack);
    *count = domain->periodic[a] ? most - least + 1 : least <= 0 && most >= 0;
    return domain->periodic[a] ? least : 0;
}

static selv_status add_mirrors(survey *around, int rank) {
    const selvi_domain *const domain = &around->swarm->domain;
    selvi_mirror mirror = {{0}, {0}, {0}};
    double first[SELV_MAX_AXES] = {0}, count[SELV_MAX_AXES] = {1, 1, 1};
    selvi_domain_part(around->swarm, rank, mirror.lo, mirror.hi);
    for (int a = 0; a < domain->axes; a++) {
        if (mirror.lo[a] == mirror.hi[a]) return SELV_OK;
        mirror.lo[a] -= around->distance;
        mirror.hi[a] = nextafter(mirror.hi[a] + around->distance, INFINITY);
        first[a] = shifts_to(domain, a, &mirror, &count[a]);
        if (count[a] < 1) return SELV_OK;
    }
    if (!((double)around->mirrors.count + count[0] * count[1] * count[2] <= MOST_MIRRORS))
        return too_far(around);
    for (int n = 0; n < (int)(count[0] * count[1] * count[2]); n++) {
        bool shifted = false;
        for (int a = 0, rest = n; a < domain->axes; rest /= (int)count[a++]) {
            mirror.shift[a] = (first[a] + rest % (int)count[a]) * (domain->hi[a] - domain->lo[a]);
            shifted |= mirror.shift[a] != 0;
        }
        if (!shifted && rank == around->swarm->grid->rank) continue;
        if (SELVI_PUSH(&around->mirrors, mirror) || SELVI_PUSH(&around->ranks, rank)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status find_mirrors(survey *around, selvi_route_job *job) {
    const selvi_domain *const domain = &around->swarm->domain;
    const selv_grid *const grid = around->swarm->grid;
    int64_t reach[SELV_MAX_AXES] = {0};
    selvi_ranks near = {0};
    if (!(around->distance >= 0 && isfinite(around->distance)))
        return SELVI_INVALID("distance is %g", around->distance);
    for (int a = 0; a < domain->axes; a++) {
        const double extent = (double)grid->partition.extent[a];
        const double margin =
            around->distance + 1e-12 * (around->distance + fabs(domain->lo[a]) + fabs(domain->hi[a]));
        reach[a] = (int64_t)fmin(margin / (domain->hi[a] - domain->lo[a]) * extent, extent) + 1;
        job->inner_lo[a] = domain->own_lo[a] + margin;
        job->inner_hi[a] = domain->own_hi[a] - margin;
    }
    selv_status status = selvi_partition_near(&grid->partition, grid->rank, reach, &near);
    SELVI_EACH(rank, &near) {
        if (!status) status = add_mirrors(around, *rank);
    }
    free(near.at);
    return status;
}

static selv_status hang_mirrors(selvi_trip *trip, survey *around, selvi_lists *lists) {
    selv_status status = find_mirrors(around, &trip->job);
    if (!status)
        status = selvi_numbers_copy(&trip->runner, around->mirrors.at,
                                    (int64_t)(around->mirrors.count * sizeof(selvi_mirror) / sizeof(int64_t)),
                                    "index plans", &lists->mirrors);
    trip->job.mirrors = (const selvi_mirror *)(const void *)selvi_numbers(lists->mirrors);
    trip->job.mirror_count = (int64_t)around->mirrors.count;
    trip->rank_of = around->ranks.at;
    return status;
}

static selv_status keep_lists(selvi_trip *trip, selvi_lists *lists) {
    const int64_t owned = trip->job.count;
    lists->position_record = selvi_element_hash(&trip->swarm->arrays[0]->element);
    lists->position = trip->swarm->position;
    lists->position_is_record = trip->swarm->position_is_record;
    lists->rolls[SELVI_CELLS] = (selvi_roll){.end = owned, .repeats = true};
    lists->rolls[SELVI_GHOSTS] =
        (selvi_roll){.first = owned, .end = owned + selvi_shares_total(&trip->shares[SELVI_IN])};
    const selv_status status = selvi_numbers_copy(&trip->runner, trip->job.pairs.values, trip->travellers,
                                                  "index plans", &lists->rolls[SELVI_CELLS].index);
    return status ? status
                  : selvi_numbers_copy(&trip->runner, trip->job.pairs.keys, trip->travellers, "index plans",
                                       &lists->mirror_of);
}

/* `lists` is NULL if the caller wants no plan. */
static selv_status prepare(selvi_trip *trip, selvi_lists *lists) {
    const selv_status status = lists ? keep_lists(trip, lists) : SELV_OK;
    return status ? status
                  : selvi_trip_make_room(trip, trip->job.count + selvi_shares_total(&trip->shares[SELVI_IN]));
}

static selv_status arrive(selvi_trip *trip) {
    const selv_status status = selvi_parcel_deliver(&trip->parcel);
    return status ? status : selvi_trip_arrive(trip, (selvi_indices){NULL, trip->job.count});
}

/* The plan takes over the shares. */
static void publish(selvi_trip *trip, selv_plan *made) {
    selvi_swarm_settle(trip->swarm, trip->job.count, selvi_shares_total(&trip->shares[SELVI_IN]),
                       made->lists.ghost_set);
    made->hash = ++trip->world->serial;
    made->lists.rolls[SELVI_CELLS].shares = trip->shares[SELVI_OUT];
    made->lists.rolls[SELVI_GHOSTS].shares = trip->shares[SELVI_IN];
    for (int way = 0; way < SELVI_WAYS; way++) trip->shares[way] = (selvi_shares){0};
}

selv_status selv_swarm_add_ghosts(selv_swarm *swarm, double distance, selv_stream *stream, selv_plan **plan) {
    selvi_trip trip;
    survey around = {.swarm = swarm, .distance = distance};
    selv_plan *made = NULL;
    selv_status status = selvi_trip_open(&trip, swarm, stream, SELVI_AS_GHOSTS, __func__);
    if (!trip.world) return SELVI_RESULT(status);
    selvi_fact_hashed(&trip.facts, "the distance", (selv_number){.f64 = distance + 0.0}.u64);
    if (!status) status = selvi_plan_new(swarm->context, &made);
    if (!status) status = SELVI_NEW(made->lists.ghost_set, 1);
    if (!status) made->lists.ghost_set->refs = 1;
    if (!status) status = hang_mirrors(&trip, &around, &made->lists);
    selv_status unagreed = SELV_OK;
    status = selvi_still_failed(status, selvi_trip_pack(&trip, status, &unagreed));
    if (!status)
        status = selvi_trip_agree(&trip, unagreed ? unagreed : prepare(&trip, plan ? &made->lists : NULL));
    if (!status) status = selvi_trip_agree(&trip, arrive(&trip));
    if (!status) publish(&trip, made);
    if (!status && plan)
        *plan = made;
    else
        selv_plan_destroy(made);
    free(around.mirrors.at);
    free(around.ranks.at);
    return SELVI_RESULT(selvi_trip_close(&trip, status));
}
