#include "plan/plan.h"

#include "base/options.h"

#include <inttypes.h>
#include <string.h>

selv_status selvi_sides_read(selv_sides *sides, const char *what) {
    if (*sides & ~SELVI_ALL_SIDES) return SELVI_INVALID("%s has a bit that is no side", what);
    *sides = (*sides ? *sides : SELVI_ALL_SIDES) | SELVI_CENTRE;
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
        plan->has_width |= width || low || high;
    }
    const selv_status status = selvi_sides_read(&options->sides, "options->sides");
    plan->sides = options->sides;
    plan->wide_core = options->wide_core;
    SELVI_EACH_AXIS(a) {
        if (plan->sides & SELV_SIDES_TOWARD(a, -1)) plan->low[a] = options->width[a] + options->low[a];
        if (plan->sides & SELV_SIDES_TOWARD(a, 1)) plan->high[a] = options->width[a] + options->high[a];
    }
    return status;
}

static void lay_out_ranges(selv_plan *plan, unsigned staggered) {
    const selvi_footprint *const ours = &plan->grid->footprint;
    const selvi_partition *const partition = &plan->grid->partition;
    selv_box owned = {{0}, {0}}, reached = {{0}, {0}}, inside = {{0}, {0}};
    SELVI_EACH_AXIS(a) {
        const int extra = (int)(staggered >> a & 1);
        const bool own = plan->wide_core && partition->periodic[a] && ours->cells[a] == partition->extent[a];
        plan->core.lo[a] = own ? 0 : plan->low[a];
        plan->core.hi[a] = own ? ours->cells[a] : SELVI_MAX(plan->low[a], ours->cells[a] - plan->high[a]);
        owned.hi[a] = ours->cells[a] + (extra && ours->owns_last_point[a]);
        reached.lo[a] = -plan->low[a];
        reached.hi[a] = ours->cells[a] + extra + plan->high[a];
        inside.lo[a] = partition->periodic[a] ? reached.lo[a] : -ours->global[a];
        inside.hi[a] =
            partition->periodic[a] ? reached.hi[a] : partition->extent[a] + extra - ours->global[a];
    }
    plan->filled[staggered] = selvi_box_overlap(&reached, &inside);
    plan->rim[staggered].count = selvi_box_shell(&owned, &plan->core, plan->rim[staggered].boxes);
    plan->boundary[staggered].count = selvi_box_shell(&reached, &inside, plan->boundary[staggered].boxes);
}

static selv_status build(const selv_grid *grid, const selv_halo_options *options, selv_plan *plan,
                         selvi_facts *facts) {
    selv_halo_options given = SELVI_OR_DEFAULTS(options);
    int64_t reach[SELV_MAX_AXES];
    plan->grid = selvi_grid_retain(grid);
    selv_status status = read_widths(&given, grid->partition.axes, plan);
    if (status) return status;
    for (unsigned staggered = 0; staggered < SELVI_STAGGERINGS; staggered++) lay_out_ranges(plan, staggered);
    selvi_fact_hashed(facts, "the grid", grid->hash);
    selvi_fact_hashed(facts, "the sides", plan->sides);
    plan->hash = selvi_mix(grid->hash, (int64_t)plan->sides);
    SELVI_EACH_AXIS(a) {
        selvi_fact_on_axis(facts, "the low width", a, plan->low[a]);
        selvi_fact_on_axis(facts, "the high width", a, plan->high[a]);
        plan->hash = selvi_mix(selvi_mix(plan->hash, plan->low[a]), plan->high[a]);
        reach[a] = SELVI_MAX(plan->low[a], plan->high[a]);
    }
    return selvi_partition_near(&grid->partition, grid->rank, reach, &plan->near);
}

selv_status selvi_plan_new(selv_context *context, selv_plan **plan) {
    if (SELVI_NEW(*plan, 1)) return SELV_ERR_MEMORY;
    (*plan)->context = selvi_context_retain(context);
    (*plan)->refs = 1;
    return SELV_OK;
}

selv_status selv_plan_create_halo(const selv_grid *grid, const selv_halo_options *options, selv_plan **plan) {
    selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selv_plan *made = NULL;
    selv_status status = grid ? selvi_world_for_collective(grid->context, &world) : SELVI_GIVEN(grid);
    if (status) return SELVI_RESULT(status);
    status = plan ? selvi_plan_new(grid->context, &made) : SELVI_GIVEN(plan);
    if (!status) status = build(grid, options, made, &facts);
    status = selvi_agree(world, status, &facts);
    if (status)
        selv_plan_destroy(made);
    else
        *plan = made;
    return SELVI_RESULT(status);
}

static void finish_lists(selvi_lists *lists) {
    for (int side = 0; side < 2; side++) {
        free(lists->of[side].ranges.at);
        free(lists->of[side].starts);
        selv_array_release(lists->of[side].index);
    }
    selvi_ghost_set_release(lists->ghost_set);
    selv_array_release(lists->image_of);
    selv_array_release(lists->images);
}

selv_status selv_plan_destroy(selv_plan *plan) {
    if (!plan || !selvi_refs_drop(&plan->refs)) return SELV_OK;
    finish_lists(&plan->lists);
    selv_grid_destroy(plan->grid);
    selvi_context_release(plan->context);
    free(plan->near.at);
    free(plan);
    return SELV_OK;
}

static selv_status check_listed(const selvi_lists *lists, const selv_array *array, const char *what) {
    const int64_t end = SELVI_MAX(lists->of[SELVI_CELLS].end, lists->of[SELVI_GHOSTS].end);
    if (array->footprint.axes != 1)
        return SELVI_INVALID("%s has %d axes, an index plan needs 1", what, array->footprint.axes);
    if (end <= array->stored.hi[0]) return SELV_OK;
    return SELVI_INVALID("%s has %" PRId64 " elements, the plan names the index %" PRId64, what,
                         array->stored.hi[0], end - 1);
}

selv_status selvi_plan_check_current(const selv_plan *plan) {
    if (!selvi_plan_staleness(plan)) return SELV_OK;
    return SELVI_FAIL(
        SELV_ERR_STATE,
        "the ghost plan is stale: its particles have moved, been reordered, or had their ghosts "
        "dropped or replaced; call selv_swarm_renew_ghosts(), or get a new plan from "
        "selv_swarm_add_ghosts()");
}

selv_status selvi_plan_check_array(const selv_plan *plan, const selv_array *array, const char *what) {
    if (!plan->grid) return check_listed(&plan->lists, array, what);
    const selvi_footprint *const ours = &plan->grid->footprint;
    SELVI_EACH_AXIS(a) {
        const int needed = SELVI_MAX(plan->low[a], plan->high[a]);
        if (array->footprint.cells[a] != ours->cells[a])
            return SELVI_INVALID("%s has %" PRId64 " cells on axis %d, this rank's part of the grid %" PRId64,
                                 what, array->footprint.cells[a], a, ours->cells[a]);
        if (array->ghost[a] < needed)
            return SELVI_INVALID("%s has %d ghost layer%s on axis %d, the plan needs %d", what,
                                 array->ghost[a], array->ghost[a] == 1 ? "" : "s", a, needed);
    }
    return selvi_footprint_check_place(&array->footprint, what, ours, "this rank's part of the plan's grid");
}

static selvi_access access_of_lists(const selvi_lists *lists, selvi_access access) {
    const selvi_index_list *const cells = &lists->of[SELVI_CELLS], *const ghosts = &lists->of[SELVI_GHOSTS];
    const bool reverse = access.kind == SELVI_REVERSE_EXCHANGE;
    access.cells = selvi_box_line(SELVI_MAX(cells->end, ghosts->end));
    access.scattered = reverse && ghosts->index;
    if (!ghosts->index)
        access.spared =
            (selv_box){{reverse ? 0 : cells->end}, {ghosts->end ? ghosts->first : cells->end, 1, 1}};
    return access;
}

/* A reverse exchange lets all owned cells be written. A forward one gives no wrong value if the cells are not
 * sent. */
selvi_access selvi_plan_access(const selv_plan *plan, const selv_array *array, bool reverse) {
    selvi_access access = {reverse ? SELVI_REVERSE_EXCHANGE : SELVI_FORWARD_EXCHANGE, .array = array};
    if (!plan->grid) return access_of_lists(&plan->lists, access);
    access.cells = plan->filled[array->staggered];
    access.spared = array->owned;
    for (int a = 0; !reverse && a < SELV_MAX_AXES; a++) {
        access.spared.lo[a] += plan->high[a] + (int)(array->staggered >> a & 1);
        access.spared.hi[a] = array->footprint.cells[a] - plan->low[a];
    }
    return access;
}

static selv_range range_of(const selv_plan *plan, const selvi_shell *shell) {
    return selv_range_boxes(plan->grid->partition.axes, shell->boxes, shell->count);
}

selv_range selv_plan_core(const selv_plan *plan) {
    return plan && plan->grid ? selv_range_box(plan->grid->partition.axes, plan->core) : (selv_range){0};
}

selv_range selv_plan_rim(const selv_plan *plan) {
    return plan && plan->grid ? range_of(plan, &plan->rim[0]) : (selv_range){0};
}

selv_range selv_plan_boundary(const selv_plan *plan) {
    return plan && plan->grid ? range_of(plan, &plan->boundary[0]) : (selv_range){0};
}

static bool has_shape_of(const selv_plan *plan, const selv_array *array) {
    if (!plan || !plan->grid || !array) return false;
    const selvi_footprint *const ours = &plan->grid->footprint, *const theirs = &array->footprint;
    return memcmp(theirs->cells, ours->cells, sizeof ours->cells) == 0 &&
           (!theirs->on_grid || memcmp(theirs->global, ours->global, sizeof ours->global) == 0);
}

selv_range selv_plan_rim_of(const selv_plan *plan, const selv_array *array) {
    return has_shape_of(plan, array) ? range_of(plan, &plan->rim[array->staggered]) : (selv_range){0};
}

selv_range selv_plan_boundary_of(const selv_plan *plan, const selv_array *array) {
    return has_shape_of(plan, array) ? range_of(plan, &plan->boundary[array->staggered]) : (selv_range){0};
}
