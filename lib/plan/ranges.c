/* The core, the rim and the boundary of a halo plan. Those of many boxes are the grid's to work out. */
#include "plan/plan.h"

#include <string.h>

static void cut_shell(const selv_box *outer, const selv_box *inner, int axes, selvi_shell *shell) {
    shell->count = selvi_box_shell(outer, inner, shell->boxes);
    for (int n = 0; n < shell->count; n++) shell->boxes[n] = selvi_box_reported(shell->boxes[n], axes);
}

static void lay_out(selv_plan *plan, unsigned staggered) {
    const selvi_footprint *const ours = &plan->grid->footprint;
    const selvi_partition *const partition = &plan->grid->partition;
    const selv_box owned = selvi_footprint_owned(ours, staggered),
                   reached = selvi_footprint_grown(ours, staggered, plan->low, plan->high);
    selv_box inside = reached;
    SELVI_EACH_AXIS(a) {
        if (partition->period[a]) continue;
        inside.lo[a] = -ours->global[a];
        inside.hi[a] = partition->extent[a] + (staggered >> a & 1) - ours->global[a];
    }
    selvi_halo_ranges *const ranges = &plan->ranges[staggered];
    ranges->filled = selvi_box_overlap(&reached, &inside);
    cut_shell(&owned, &plan->core, ours->axes, &ranges->rim);
    cut_shell(&reached, &inside, ours->axes, &ranges->boundary);
}

selv_status selvi_plan_lay_out_ranges(selv_plan *plan) {
    const selvi_footprint *const ours = &plan->grid->footprint;
    const unsigned staggerings = 1U << selvi_reported_axes(ours->axes);
    if (SELVI_NEW(plan->ranges, staggerings)) return SELV_ERR_MEMORY;
    plan->core = selvi_core_of(ours, plan->low, plan->high);
    SELVI_EACH_AXIS(a) {
        const int64_t period = plan->grid->partition.period[a];
        if (!plan->wide_core || !period || ours->cells[a] != period) continue;
        plan->core.lo[a] = 0;
        plan->core.hi[a] = period;
    }
    for (unsigned staggered = 0; staggered < staggerings; staggered++) lay_out(plan, staggered);
    return SELV_OK;
}

static selv_range range_of(const selv_plan *plan, int kind, unsigned staggered) {
    if (!plan || !selvi_plan_is_halo(plan)) return (selv_range){0};
    const selvi_box_set *const own = &plan->grid->own;
    const int wide = kind == SELVI_CORE ? SELVI_WIDE_CORE : kind == SELVI_RIM ? SELVI_WIDE_RIM : kind;
    if (own->many_boxes)
        return selvi_box_set_range(own, plan->wide_core ? wide : kind, staggered, plan->low, plan->high);
    const selvi_shell *const shell =
        kind == SELVI_RIM ? &plan->ranges[staggered].rim : &plan->ranges[staggered].boundary;
    return kind == SELVI_CORE ? selv_range_box(own->axes, selvi_box_reported(plan->core, own->axes))
                              : selv_range_boxes(own->axes, shell->boxes, shell->count);
}

selv_range selv_plan_core(const selv_plan *plan) {
    return range_of(plan, SELVI_CORE, 0);
}

selv_range selv_plan_rim(const selv_plan *plan) {
    return range_of(plan, SELVI_RIM, 0);
}

selv_range selv_plan_boundary(const selv_plan *plan) {
    return range_of(plan, SELVI_BOUNDARY, 0);
}

static bool has_shape_of(const selv_plan *plan, const selv_array *array) {
    if (!plan || !plan->grid || !array) return false;
    const selvi_footprint *const ours = &plan->grid->footprint, *const theirs = &array->footprint;
    if (array->boxes || ours->set->many_boxes)
        return array->boxes && ours->set->many_boxes && theirs->set->places == ours->set->places;
    return selvi_axes_fit(theirs, ours) && memcmp(theirs->cells, ours->cells, sizeof ours->cells) == 0 &&
           (!theirs->on_grid || memcmp(theirs->global, ours->global, sizeof ours->global) == 0);
}

selv_range selv_plan_rim_of(const selv_plan *plan, const selv_array *array) {
    return has_shape_of(plan, array) ? range_of(plan, SELVI_RIM, array->staggered) : (selv_range){0};
}

selv_range selv_plan_boundary_of(const selv_plan *plan, const selv_array *array) {
    return has_shape_of(plan, array) ? range_of(plan, SELVI_BOUNDARY, array->staggered) : (selv_range){0};
}
