/*
 * Halo plans. One box's ghosts are intersected with another's cells in global indices, periodic images
 * included. Uneven splits, empty ranks, a rank that neighbours itself and wide ghosts then need no case of
 * their own.
 */
#include "plan/plan.h"

#include "base/options.h"
#include "grid/cover.h"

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

/* `points` are some of those that the box of the cells owns. */
static selv_status list_intervals(const selv_plan *plan, int a, bool staggered, const selvi_region *boxes,
                                  const selv_box *points, intervals *list) {
    const selv_box *const holder = &boxes->box[SELVI_GHOSTS], *const owner = &boxes->box[SELVI_CELLS];
    const selvi_partition *const partition = &plan->grid->partition;
    const int64_t period = partition->extent[a], top = holder->hi[a] + staggered;
    const int64_t edges[] = {holder->lo[a] - plan->low[a], holder->lo[a], top, top + plan->high[a]};
    const int64_t lo = points->lo[a], hi = points->hi[a];
    for (int direction = -1; direction <= 1; direction++) {
        const int64_t from = edges[direction + 1], to = edges[direction + 2];
        const int64_t first = partition->period[a] ? period_of(from - (hi > period), period) : 0;
        const int64_t last = partition->period[a] ? period_of(to - 1, period) : 0;
        for (int64_t shift = first * period; shift <= last * period; shift += period) {
            const int64_t start = SELVI_MAX(from, lo + shift), end = SELVI_MIN(to, hi + shift);
            const interval found = {direction, shift != 0, start - holder->lo[a],
                                    start - shift - owner->lo[a], end - start};
            if (start < end && SELVI_PUSH(list, found)) return SELV_ERR_MEMORY;
        }
    }
    return SELV_OK;
}

static selv_status add_region(const selv_plan *plan, const interval *const along[], int axes,
                              selvi_region region, bool same, selvi_regions *regions) {
    bool shifted = false;
    int direction[SELV_MAX_AXES] = {0};
    for (int a = 0; a < axes; a++) {
        direction[a] = along[a]->direction;
        shifted |= along[a]->shifted;
        region.box[SELVI_GHOSTS].lo[a] = along[a]->ghost;
        region.box[SELVI_GHOSTS].hi[a] = along[a]->ghost + along[a]->length;
        region.box[SELVI_CELLS].lo[a] = along[a]->cell;
        region.box[SELVI_CELLS].hi[a] = along[a]->cell + along[a]->length;
    }
    region.side = selvi_side_toward(direction);
    return selvi_sides_have(&plan->sides, region.side) && (shifted || !same) ? SELVI_PUSH(regions, region)
                                                                             : SELV_OK;
}

/* A region is one interval of each axis. An axis that the grid lacks has one cell, as the boxes have it
 * already, unless an array is staggered there. */
static selv_status intersect(const selv_plan *plan, unsigned staggered, const selvi_region *boxes,
                             const selv_box *points, bool same, selvi_regions *regions) {
    const int axes = SELVI_MAX(plan->grid->own.axes, (int)selvi_ceil_log2(staggered + 1));
    intervals all = {0};
    size_t first[SELV_MAX_AXES + 1] = {0}, count = 1; /* of each axis's part of the list; and of regions */
    selv_status status = SELV_OK;
    for (int a = 0; !status && a < axes; a++) {
        status = list_intervals(plan, a, staggered >> a & 1, boxes, points, &all);
        first[a + 1] = all.count;
        count *= all.count - first[a];
    }
    for (size_t n = 0; !status && all.at && n < count; n++) {
        const interval *along[SELV_MAX_AXES];
        size_t rest = n;
        for (int a = 0; a < axes; a++) {
            along[a] = &all.at[first[a] + rest % (first[a + 1] - first[a])];
            rest /= first[a + 1] - first[a];
        }
        status = add_region(plan, along, axes, *boxes, same, regions);
    }
    free(all.at);
    return status;
}

static selv_status list_read(const selv_plan *plan, selv_box box, unsigned staggered, selvi_boxes *points) {
    return selvi_partition_points(&plan->grid->partition, &box, staggered, plan->grid->partition.period,
                                  points);
}

static selv_box reach(const selvi_pair_search *search, selv_box box) {
    const selv_plan *const plan = search->plan;
    return search->receives ? selvi_box_grown(box, plan->low, plan->high)
                            : selvi_box_grown(box, plan->high, plan->low);
}

/* The first axis on which a direction meets no ghosts of the plan's, or -1. */
static int axis_without_width(const selv_plan *plan, const selv_offset direction) {
    SELVI_EACH_AXIS(a) {
        if (direction[a] && !(direction[a] < 0 ? plan->low : plan->high)[a]) return a;
    }
    return -1;
}

selv_status selvi_plan_check_offsets(const selv_plan *plan, const selv_offset *offsets, size_t count,
                                     const char *prefix) {
    for (size_t n = 0; n < count; n++) {
        const int a = axis_without_width(plan, offsets[n]);
        if (!selvi_sides_have(&plan->sides, selvi_side_toward(offsets[n])))
            return SELVI_INVALID("%soffsets[%zu] is not among the plan's sides", prefix, n);
        if (a >= 0)
            return SELVI_INVALID("%soffsets[%zu] lies %s the cells on axis %d, where the plan has no width",
                                 prefix, n, offsets[n][a] < 0 ? "below" : "above", a);
    }
    return SELV_OK;
}

static selv_status read_widths(selv_halo_options *options, int axes, selv_plan *plan) {
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) {
        const int width = options->width[a], low = options->low[a], high = options->high[a];
        if (width < 0 || low < 0 || high < 0)
            return SELVI_INVALID("options has a negative width on axis %d", a);
        if (width && (low || high))
            return SELVI_INVALID("options gives both width and low or high on axis %d", a);
        if (a >= axes && (width || low || high))
            return SELVI_INVALID("options has a width on axis %d, which the grid lacks", a);
        plan->has_width |= axes <= SELV_LOWER_AXES_ && !options->offsets && (width || low || high);
    }
    const selv_status status =
        selvi_sides_read((selvi_given_sides){options->sides, options->offsets, options->offset_count}, axes,
                         "options->", &plan->sides);
    plan->wide_core = options->wide_core;
    for (int a = 0; !status && a < axes; a++) {
        if (selvi_sides_reach(&plan->sides, a, -1)) plan->low[a] = options->width[a] + options->low[a];
        if (selvi_sides_reach(&plan->sides, a, 1)) plan->high[a] = options->width[a] + options->high[a];
        plan->has_width |= plan->low[a] || plan->high[a];
    }
    return status ? status
                  : selvi_plan_check_offsets(plan, options->offsets, options->offset_count, "options->");
}

static selv_status build(const selv_grid *grid, const selv_halo_options *options, selv_plan *plan,
                         selvi_facts *facts) {
    selv_halo_options given = SELVI_OR_DEFAULTS(options);
    plan->grid = selvi_grid_retain(grid);
    selv_status status = read_widths(&given, grid->partition.axes, plan);
    if (!status && !grid->own.many_boxes) status = selvi_plan_lay_out_ranges(plan);
    if (status) return status;
    selvi_fact_hashed(facts, "the grid", grid->hash);
    selvi_fact_hashed(facts, "the sides", selvi_sides_mix(0, &plan->sides));
    plan->hash = selvi_sides_mix(grid->hash, &plan->sides);
    SELVI_EACH_AXIS(a) {
        selvi_fact_on_axis(facts, "the low width", a, plan->low[a]);
        selvi_fact_on_axis(facts, "the high width", a, plan->high[a]);
        plan->hash = selvi_mix(selvi_mix(plan->hash, plan->low[a]), plan->high[a]);
    }
    plan->list_read = list_read;
    plan->intersect = intersect;
    return selvi_plan_find_pairs(
        plan,
        (selvi_pair_search[]){[SELVI_CELLS] = {grid, grid, false, grid->partition.period, reach, plan},
                              [SELVI_GHOSTS] = {grid, grid, true, grid->partition.period, reach, plan}});
}

selv_status selv_plan_create_halo(const selv_grid *grid, const selv_halo_options *options, selv_plan **plan) {
    selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selv_plan *made = NULL;
    selv_status status = grid ? selvi_world_for_collective(grid->own.context, &world) : SELVI_GIVEN(grid);
    if (status) return SELVI_RESULT(status);
    status = plan ? selvi_plan_new(grid->own.context, &made) : SELVI_GIVEN(plan);
    if (!status) status = build(grid, options, made, &facts);
    return SELVI_RESULT(selvi_plan_publish(selvi_agree(world, status, &facts), made, plan));
}
