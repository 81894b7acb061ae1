/*
 * Intersects one rank's ghosts with another's cells in global indices, periodic images included. Uneven
 * splits, empty ranks, a rank that neighbours itself and wide ghosts then need no case of their own.
 */
#include "plan/plan.h"

/* A region's extent along one axis. */
typedef struct interval {
    int direction;
    bool shifted;
    int64_t ghost, cell, length;
} interval;

typedef SELVI_LIST(interval) intervals;

/* Most indices lie within the grid, and need no division. */
static int64_t period_of(int64_t index, int64_t period) {
    return index >= 0 && index < period ? 0 : selvi_floor_div(index, period);
}

static selv_status list_intervals(const selv_plan *plan, int a, bool staggered, const selv_box *holder,
                                  const selv_box *owner, intervals *list) {
    const selvi_partition *const partition = &plan->grid->partition;
    const int64_t period = partition->extent[a], top = holder->hi[a] + staggered;
    const int64_t edges[] = {holder->lo[a] - plan->low[a], holder->lo[a], top, top + plan->high[a]};
    const int64_t lo = owner->lo[a],
                  hi = owner->hi[a] + (staggered && selvi_owns_last_point(partition, owner, a));
    for (int direction = -1; direction <= 1; direction++) {
        const int64_t from = edges[direction + 1], to = edges[direction + 2];
        const int64_t first = partition->periodic[a] ? period_of(from, period) : 0;
        const int64_t last = partition->periodic[a] ? period_of(to - 1, period) : 0;
        for (int64_t shift = first * period; shift <= last * period; shift += period) {
            const int64_t start = SELVI_MAX(from, lo + shift), end = SELVI_MIN(to, hi + shift);
            const interval found = {direction, shift != 0, start - holder->lo[a], start - shift - lo,
                                    end - start};
            if (start < end && SELVI_PUSH(list, found)) return SELV_ERR_MEMORY;
        }
    }
    return SELV_OK;
}

static selv_status add_region(const selv_plan *plan, const interval *const along[], bool same_rank,
                              selvi_regions *regions) {
    selvi_region region = {.side = SELV_SIDE(along[0]->direction, along[1]->direction, along[2]->direction)};
    const bool shifted = along[0]->shifted || along[1]->shifted || along[2]->shifted;
    if (!(region.side & plan->sides) || (same_rank && !shifted)) return SELV_OK;
    SELVI_EACH_AXIS(a) {
        region.ghosts.lo[a] = along[a]->ghost;
        region.ghosts.hi[a] = along[a]->ghost + along[a]->length;
        region.cells.lo[a] = along[a]->cell;
        region.cells.hi[a] = along[a]->cell + along[a]->length;
    }
    return SELVI_PUSH(regions, region);
}

selv_status selvi_plan_regions(const selv_plan *plan, unsigned staggered, int holder, int owner,
                               selvi_regions *regions) {
    const selv_box theirs = selvi_partition_box(&plan->grid->partition, owner);
    const selv_box ours = selvi_partition_box(&plan->grid->partition, holder);
    intervals all = {0};
    size_t ends[SELV_MAX_AXES] = {0}; /* of each axis's part of the list */
    selv_status status = SELV_OK;
    regions->count = 0;
    for (int a = 0; !status && a < SELV_MAX_AXES; ends[a++] = all.count)
        status = list_intervals(plan, a, staggered >> a & 1, &ours, &theirs, &all);
    for (size_t k = ends[1]; !status && all.at && k < ends[2]; k++) {
        for (size_t j = ends[0]; !status && j < ends[1]; j++) {
            for (size_t i = 0; !status && i < ends[0]; i++)
                status = add_region(plan, (const interval *[]){&all.at[i], &all.at[j], &all.at[k]},
                                    holder == owner, regions);
        }
    }
    free(all.at);
    return status;
}
