#include "plan/plan.h"

selv_status selvi_plan_new(selv_context *context, selv_plan **plan) {
    if (SELVI_NEW(*plan, 1)) return SELV_ERR_MEMORY;
    (*plan)->context = selvi_context_retain(context);
    (*plan)->refs = 1;
    return SELV_OK;
}

selv_status selvi_plan_publish(selv_status status, selv_plan *made, selv_plan **plan) {
    if (status)
        selv_plan_destroy(made);
    else
        *plan = made;
    return status;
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
    selv_grid_destroy(plan->source);
    selvi_context_release(plan->context);
    for (int side = 0; side < 2; side++) free(plan->pairs[side].at);
    free(plan->near.at);
    free(plan->ranges);
    free(plan);
    return SELV_OK;
}

static selv_status check_listed(const selvi_lists *lists, const selv_array *array, const char *what) {
    const int64_t end = SELVI_MAX(lists->of[SELVI_CELLS].end, lists->of[SELVI_GHOSTS].end);
    if (array->boxes) return SELVI_INVALID("%s has many boxes, an index plan needs one", what);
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

selv_status selvi_plan_check_array(const selv_plan *plan, const selv_array *array, bool source,
                                   const char *what) {
    if (!plan->grid) return check_listed(&plan->lists, array, what);
    const selvi_footprint *const ours = &(source && plan->source ? plan->source : plan->grid)->footprint;
    const char *const grid = !plan->source ? "" : source ? "source's " : "target's ";
    if (!selvi_axes_fit(&array->footprint, ours))
        return SELVI_INVALID("%s has %d axes, the %sgrid %d", what, array->footprint.axes, grid, ours->axes);
    SELVI_EACH_AXIS(a) {
        const int needed = source ? plan->copy.from_ghost[a] : SELVI_MAX(plan->low[a], plan->high[a]);
        if (!array->boxes && !ours->set->many_boxes && array->footprint.cells[a] != ours->cells[a])
            return SELVI_INVALID("%s has %" PRId64
                                 " cells on axis %d, this rank's part of the %sgrid %" PRId64,
                                 what, array->footprint.cells[a], a, grid, ours->cells[a]);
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
        access.spared = selvi_box_stretch(reverse ? 0 : cells->end, ghosts->end ? ghosts->first : cells->end);
    return access;
}

/* A reverse exchange lets all owned cells be written. A forward one gives no wrong value if the cells are not
 * sent. */
selvi_access selvi_plan_access(const selv_plan *plan, const selv_array *array, selvi_access_kind kind) {
    static const selvi_footprint any_box = {0};
    const selvi_footprint *const box = array->boxes ? &any_box : &array->footprint;
    const int *const read = plan->copy.from_ghost;
    selvi_access access = {kind, .array = array};
    if (!plan->grid) return access_of_lists(&plan->lists, access);
    access.cells = kind == SELVI_COPY_SOURCE ? selvi_footprint_grown(box, array->staggered, read, read)
                   : plan->source || array->boxes
                       ? selvi_footprint_grown(box, array->staggered, plan->low, plan->high)
                       : plan->ranges[array->staggered].filled;
    access.spared = selvi_footprint_owned(box, array->staggered);
    for (int a = 0; kind != SELVI_REVERSE_EXCHANGE && a < SELV_MAX_AXES; a++) {
        access.spared.lo[a] =
            plan->source ? SELVI_MAX_INDEX : plan->high[a] + (int)(array->staggered >> a & 1);
        access.spared.hi[a] = box->cells[a] - plan->low[a];
    }
    return access;
}
