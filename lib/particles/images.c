/* The parts of the grid, and their periodic images, that get ghosts from this rank. */
#include "particles/swarm.h"

#include <math.h>

enum { MOST_IMAGES = 1 << 20 };

static selv_status too_far(const selvi_image_search *search) {
    return SELVI_FAIL(SELV_ERR_OVERFLOW,
                      "the distance %g reaches more than %d parts of the grid and images of them",
                      search->distance, MOST_IMAGES);
}

/* The periods by which the hull of our part can be shifted to meet a box: `*count` of them, from the one that
 * is returned. */
static double shifts_to(const selv_swarm *swarm, int a, const selvi_periodic_image *box, double *count) {
    const selvi_domain *const domain = &swarm->domain;
    const double period = domain->hi[a] - domain->lo[a], slack = 1e-9;
    double lo[SELV_MAX_SPATIAL_AXES], hi[SELV_MAX_SPATIAL_AXES];
    selvi_domain_corners(swarm, &swarm->hull, lo, hi);
    const double least = ceil((box->lo[a] - hi[a]) / period - slack),
                 most = floor((box->hi[a] - lo[a]) / period + slack);
    *count = domain->periodic[a] ? most - least + 1 : least <= 0 && most >= 0;
    return domain->periodic[a] ? least : 0;
}

static selv_status add_images(selvi_image_search *search, int rank, const selv_box *box) {
    const selvi_domain *const domain = &search->swarm->domain;
    selvi_periodic_image image = {{0}, {0}, {0}, 0};
    double first[SELV_MAX_SPATIAL_AXES] = {0}, count[SELV_MAX_SPATIAL_AXES] = {1, 1, 1};
    selvi_domain_corners(search->swarm, box, image.lo, image.hi);
    for (int a = 0; a < domain->axes; a++) {
        if (image.lo[a] == image.hi[a]) return SELV_OK;
        image.lo[a] -= search->distance;
        image.hi[a] = nextafter(image.hi[a] + search->distance, INFINITY);
        first[a] = shifts_to(search->swarm, a, &image, &count[a]);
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

static int by_shift(const void *left, const void *right) {
    const selvi_periodic_image *const a = left, *const b = right;
    int order = 0;
    for (int x = SELV_MAX_SPATIAL_AXES - 1; !order && x >= 0; x--)
        order = SELVI_ORDER(a->shift[x], b->shift[x]);
    return order;
}

static int by_shift_then_place(const void *left, const void *right) {
    const selvi_periodic_image *const a = left, *const b = right;
    int order = by_shift(a, b);
    for (int x = 0; !order && x < SELV_MAX_SPATIAL_AXES; x++) order = SELVI_ORDER(a->lo[x], b->lo[x]);
    return order;
}

static selv_status add_rank(selvi_image_search *search, int rank, selvi_boxes *boxes) {
    const size_t first = search->images.count;
    selv_status status = SELV_OK;
    selvi_boxes_coalesce(boxes);
    SELVI_EACH(box, boxes) {
        if (!status) status = add_images(search, rank, box);
    }
    boxes->count = 0;
    if (status || search->images.count == first) return status;
    selvi_periodic_image *const images = search->images.at;
    qsort(images + first, search->images.count - first, sizeof *images, by_shift_then_place);
    for (size_t n = search->images.count - 1; n > first; n--)
        images[n - 1].alike = by_shift(&images[n - 1], &images[n]) ? 0 : images[n].alike + 1;
    return SELV_OK;
}

/* A box's owner in the upper half, and its number in the lower. */
typedef SELVI_LIST(int64_t) owned_boxes;

static int by_value(const void *a, const void *b) {
    return SELVI_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* In order, but with repeats. */
static selv_status find_near(const selv_swarm *swarm, const int64_t reach[SELV_MAX_AXES], owned_boxes *near) {
    const selvi_partition *const partition = &swarm->grid->partition;
    selvi_box_numbers found = {0};
    selv_status status = SELV_OK;
    SELVI_EACH(box, &swarm->own) {
        const selv_box above = selvi_box_moved(*box, reach, 1),
                       around = selvi_box_hull(selvi_box_moved(*box, reach, -1), &above);
        if (!status) status = selvi_partition_find(partition, &around, partition->period, false, &found);
        SELVI_EACH(number, &found) {
            if (!status)
                status = SELVI_PUSH(near, (int64_t)selvi_partition_owner(partition, *number) << 32 | *number);
        }
    }
    if (near->at) qsort(near->at, near->count, sizeof *near->at, by_value);
    free(found.at);
    return status;
}

static selv_status add_all(selvi_image_search *search, const int64_t reach[SELV_MAX_AXES]) {
    owned_boxes near = {0};
    selvi_boxes boxes = {0};
    selv_status status = find_near(search->swarm, reach, &near);
    for (size_t n = 0; !status && n < near.count; n++) {
        const int64_t next = n + 1 < near.count ? near.at[n + 1] : INT64_MAX;
        if (next != near.at[n])
            status = SELVI_PUSH(&boxes, selvi_partition_box(&search->swarm->grid->partition,
                                                            (int32_t)(near.at[n] & INT32_MAX)));
        if (!status && next >> 32 != near.at[n] >> 32)
            status = add_rank(search, (int)(near.at[n] >> 32), &boxes);
    }
    free(near.at);
    free(boxes.at);
    return status;
}

selv_status selvi_images_find(selvi_image_search *search, selvi_route_job *job) {
    const selvi_domain *const domain = &search->swarm->domain;
    const selv_grid *const grid = search->swarm->grid;
    int64_t reach[SELV_MAX_AXES] = {0};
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
    return add_all(search, reach);
}
