/* Ghost particles. Each comes straight from its owner, however many parts and periods lie between. */
#include "particles/swarm.h"
#include "plan/plan.h"

#include <math.h>

enum { MOST_IMAGES = 1 << 20 };

typedef struct image_search {
    const selv_swarm *swarm;
    double distance;
    SELVI_LIST(selvi_periodic_image) images;
    selvi_ranks ranks; /* of each periodic image */
} image_search;

static selv_status too_far(const image_search *search) {
    return SELVI_FAIL(SELV_ERR_OVERFLOW,
                      "the distance %g reaches more than %d parts of the grid and images of them",
                      search->distance, MOST_IMAGES);
}

/* The periods by which our part can be shifted to meet a box: `*count` of them, from the one that is
 * returned. */
static double shifts_to(const selvi_domain *domain, int a, const selvi_periodic_image *box, double *count) {
    const double period = domain->hi[a] - domain->lo[a], slack = 1e-9;
    const double least = ceil((box->lo[a] - domain->own_hi[a]) / period - slack),
                 most = floor((box->hi[a] - domain->own_lo[a]) / period + slack);
    *count = domain->periodic[a] ? most - least + 1 : least <= 0 && most >= 0;
    return domain->periodic[a] ? least : 0;
}

static selv_status add_images(image_search *search, int rank) {
    const selvi_domain *const domain = &search->swarm->domain;
    selvi_periodic_image image = {{0}, {0}, {0}};
    double first[SELV_MAX_AXES] = {0}, count[SELV_MAX_AXES] = {1, 1, 1};
    selvi_domain_part(search->swarm, rank, image.lo, image.hi);
    for (int a = 0; a < domain->axes; a++) {
        if (image.lo[a] == image.hi[a]) return SELV_OK;
        image.lo[a] -= search->distance;
        image.hi[a] = nextafter(image.hi[a] + search->distance, INFINITY);
        first[a] = shifts_to(domain, a, &image, &count[a]);
        if (count[a] < 1) return SELV_OK;
    }
    if (!((double)search->images.count + count[0] * count[1] * count[2] <= MOST_IMAGES))
        return too_far(search);
    for (int n = 0; n < (int)(count[0] * count[1] * count[2]); n++) {
        bool shifted = false;
        for (int a = 0, rest = n; a < domain->axes; rest /= (int)count[a++]) {
            image.shift[a] = (first[a] + rest % (int)count[a]) * (domain->hi[a] - domain->lo[a]);
            shifted |= image.shift[a] != 0;
        }
        if (!shifted && rank == search->swarm->grid->rank) continue;
        if (SELVI_PUSH(&search->images, image) || SELVI_PUSH(&search->ranks, rank)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status find_images(image_search *search, selvi_route_job *job) {
    const selvi_domain *const domain = &search->swarm->domain;
    const selv_grid *const grid = search->swarm->grid;
    int64_t reach[SELV_MAX_AXES] = {0};
    selvi_ranks near = {0};
    if (!(search->distance >= 0 && isfinite(search->distance)))
        return SELVI_INVALID("distance is %g", search->distance);
    for (int a = 0; a < domain->axes; a++) {
        const double extent = (double)grid->partition.extent[a];
        const double margin =
            search->distance + 1e-12 * (search->distance + fabs(domain->lo[a]) + fabs(domain->hi[a]));
        reach[a] = (int64_t)fmin(margin / (domain->hi[a] - domain->lo[a]) * extent, extent) + 1;
        job->inner_lo[a] = domain->own_lo[a] + margin;
        job->inner_hi[a] = domain->own_hi[a] - margin;
    }
    selv_status status = selvi_partition_near(&grid->partition, grid->rank, reach, &near);
    SELVI_EACH(rank, &near) {
        if (!status) status = add_images(search, *rank);
    }
    free(near.at);
    return status;
}

static selv_status upload_images(selvi_routing *routing, image_search *search, selvi_lists *lists) {
    selv_status status = find_images(search, &routing->job);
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

/* `lists` is NULL if the caller wants no plan. */
static selv_status prepare(selvi_routing *routing, selvi_lists *lists) {
    const selv_status status = lists ? keep_lists(routing, lists) : SELV_OK;
    return status ? status
                  : selvi_routing_reserve(routing, routing->job.count +
                                                       selvi_ranges_total(&routing->ranges[SELVI_IN]));
}

static selv_status arrive(selvi_routing *routing) {
    const selv_status status = selvi_alltoallv_run(&routing->delivery);
    return status ? status : selvi_routing_unpack(routing, (selvi_indices){NULL, routing->job.count});
}

/* The plan takes over the ranges. */
static void publish(selvi_routing *routing, selv_plan *made) {
    selvi_swarm_set_counts(routing->swarm, routing->job.count, selvi_ranges_total(&routing->ranges[SELVI_IN]),
                           made->lists.ghost_set);
    made->hash = ++routing->world->serial;
    made->lists.of[SELVI_CELLS].ranges = routing->ranges[SELVI_OUT];
    made->lists.of[SELVI_GHOSTS].ranges = routing->ranges[SELVI_IN];
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++)
        routing->ranges[direction] = (selvi_rank_ranges){0};
}

selv_status selv_swarm_add_ghosts(selv_swarm *swarm, double distance, selv_stream *stream, selv_plan **plan) {
    selvi_routing routing;
    image_search search = {.swarm = swarm, .distance = distance};
    selv_plan *made = NULL;
    selv_status status = selvi_routing_open(&routing, swarm, stream, SELVI_AS_GHOSTS, __func__);
    if (!routing.world) return SELVI_RESULT(status);
    selvi_fact_hashed(&routing.facts, "the distance", (selv_number){.f64 = distance + 0.0}.u64);
    if (!status) status = selvi_plan_new(swarm->context, &made);
    if (!status) status = SELVI_NEW(made->lists.ghost_set, 1);
    if (!status) made->lists.ghost_set->refs = 1;
    if (!status) status = upload_images(&routing, &search, &made->lists);
    selv_status unagreed = SELV_OK;
    status = selvi_still_failed(status, selvi_routing_pack(&routing, status, &unagreed));
    if (!status)
        status = selvi_routing_agree(&routing,
                                     unagreed ? unagreed : prepare(&routing, plan ? &made->lists : NULL));
    if (!status) status = selvi_routing_agree(&routing, arrive(&routing));
    if (!status) publish(&routing, made);
    if (!status && plan)
        *plan = made;
    else
        selv_plan_destroy(made);
    free(search.images.at);
    free(search.ranks.at);
    return SELVI_RESULT(selvi_routing_close(&routing, status));
}
