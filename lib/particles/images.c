/* The parts of the grid, and their periodic images, that get ghosts from this rank. */
#include "particles/swarm.h"

#include <math.h>

enum { MOST_IMAGES = 1 << 20 };

static selv_status too_far(const selvi_image_search *search) {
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

static selv_status add_images(selvi_image_search *search, int rank) {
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

selv_status selvi_images_find(selvi_image_search *search, selvi_route_job *job) {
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
