/* Plans that copy from one grid to another. The source's boxes are put into the target's axes and indices,
 * where they and their periodic images meet the target's boxes. */
#include "plan/plan.h"

#include "base/options.h"
#include "grid/cover.h"

/* A copy that repeats its source more often than this is surely a mistake. */
enum { MOST_IMAGES = 1 << 20 };

static selv_box in_target(const selvi_copy_rule *copy, const selv_box *source) {
    selv_box box = {{0}, {0}};
    SELVI_EACH_AXIS(a) {
        box.lo[a] = source->lo[copy->axis[a]] + copy->shift[a];
        box.hi[a] = source->hi[copy->axis[a]] + copy->shift[a];
    }
    return box;
}

static selv_box in_source(const selvi_copy_rule *copy, const selv_box *target) {
    selv_box box = {{0}, {0}};
    SELVI_EACH_AXIS(a) {
        box.lo[copy->axis[a]] = target->lo[a] - copy->shift[a];
        box.hi[copy->axis[a]] = target->hi[a] - copy->shift[a];
    }
    return box;
}

static selv_box reach(const selvi_pair_search *search, selv_box box) {
    const selv_plan *const plan = search->plan;
    const int *const read = plan->copy.from_ghost;
    if (!search->receives) {
        box = selvi_box_grown(box, read, read);
        return selvi_box_grown(in_target(&plan->copy, &box), plan->low, plan->high);
    }
    box = selvi_box_grown(box, plan->low, plan->high);
    return selvi_box_grown(in_source(&plan->copy, &box), read, read);
}

/* Where the source repeats, its last point is its first again. With ghost layers, a point that the box does
 * not own is read like one of them. */
static selv_status list_read(const selv_plan *plan, selv_box box, unsigned staggered, selvi_boxes *points) {
    const selvi_partition *const source = &plan->source->partition;
    const selvi_copy_rule *const copy = &plan->copy;
    int64_t period[SELV_MAX_AXES];
    unsigned in_own_axes = 0;
    bool with_ghosts = false;
    SELVI_EACH_AXIS(a) {
        period[copy->axis[a]] = copy->period[a] ? copy->period[a] : source->period[copy->axis[a]];
        in_own_axes |= (staggered >> a & 1) << copy->axis[a];
        with_ghosts |= copy->from_ghost[a] != 0;
    }
    if (!with_ghosts) return selvi_partition_points(source, &box, in_own_axes, period, points);
    return SELVI_PUSH(
        points, selvi_box_grown(selvi_box_points(box, in_own_axes), copy->from_ghost, copy->from_ghost));
}

static selv_status intersect(const selv_plan *plan, unsigned staggered, const selvi_region *boxes,
                             const selv_box *points, SELV_UNUSED_ bool same, selvi_regions *regions) {
    const selv_box read = in_target(&plan->copy, points);
    const selv_box written =
        selvi_box_grown(selvi_box_points(boxes->box[SELVI_GHOSTS], staggered), plan->low, plan->high);
    const selvi_shifts shifts = selvi_shifts_to(&read, &written, plan->copy.period);
    for (int64_t n = 0, shift[SELV_MAX_AXES]; n < shifts.total; n++) {
        selvi_region region = *boxes;
        selvi_shift_at(&shifts, n, shift);
        const selv_box image = selvi_box_moved(read, shift, 1), shared = selvi_box_overlap(&image, &written),
                       unmoved = selvi_box_moved(shared, shift, -1);
        region.side = SELVI_CENTRE;
        region.box[SELVI_GHOSTS] = selvi_box_moved(shared, boxes->box[SELVI_GHOSTS].lo, -1);
        region.box[SELVI_CELLS] =
            selvi_box_moved(in_source(&plan->copy, &unmoved), boxes->box[SELVI_CELLS].lo, -1);
        if (!selvi_box_empty(&shared) && SELVI_PUSH(regions, region)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status read_order(const selv_copy_options *options, int axes, selvi_copy_rule *copy) {
    bool given = false;
    unsigned used = 0;
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) given |= options->axes[a] != 0;
    SELVI_EACH_AXIS(a) {
        copy->axis[a] = given && a < axes ? options->axes[a] : a;
        if (a < axes && (copy->axis[a] < 0 || copy->axis[a] >= axes || used >> copy->axis[a] & 1))
            return SELVI_INVALID("options->axes[%d] is %d, but the list has to name each of the %d axes once",
                                 a, copy->axis[a], axes);
        used |= 1U << copy->axis[a];
    }
    for (int a = axes; a < SELV_AXIS_SLOTS; a++) {
        if (options->axes[a] || options->shift[a] || options->to_ghost[a] || options->from_ghost[a] ||
            options->periodic[a])
            return SELVI_INVALID("options describes axis %d, but the grids have %d axes", a, axes);
    }
    return SELV_OK;
}

static selv_status read_axis(const selv_copy_options *options, int a, selv_plan *plan) {
    const selvi_partition *const to = &plan->grid->partition, *const from = &plan->source->partition;
    selvi_copy_rule *const copy = &plan->copy;
    const int64_t extent = from->extent[copy->axis[a]];
    if (extent != to->extent[a] && !options->any_extent)
        return SELVI_INVALID(
            "the target has %" PRId64 " cells on axis %d, but the source has %" PRId64 " on axis %d; %s",
            to->extent[a], a, extent, copy->axis[a],
            copy->axis[a] != a
                ? "the target comes first, and its axis a is the source's axis options->axes[a]"
                : "coarsen the finer grid, give options->axes, or for a window set options->any_extent");
    if (options->to_ghost[a] < 0 || options->from_ghost[a] < 0)
        return SELVI_INVALID("options has a negative number of ghost layers on axis %d", a);
    if (options->from_ghost[a] && !options->op)
        return SELVI_INVALID(
            "options->from_ghost needs options->op, since several values then go to one cell");
    if (options->shift[a] < -SELVI_MAX_INDEX || options->shift[a] > SELVI_MAX_INDEX)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "options->shift[%d] is %" PRId64, a, options->shift[a]);
    if (options->periodic[a] != SELV_AUTO && options->periodic[a] != SELV_YES &&
        options->periodic[a] != SELV_NO)
        return SELVI_INVALID("options->periodic[%d] is %d, which is no selv_choice", a,
                             (int)options->periodic[a]);
    const bool repeats = options->periodic[a] ? options->periodic[a] == SELV_YES
                                              : from->period[copy->axis[a]] || to->period[a] == extent;
    copy->period[a] = repeats ? extent : 0;
    copy->shift[a] = options->shift[a];
    copy->from_ghost[a] = options->from_ghost[a];
    plan->low[a] = plan->high[a] = options->to_ghost[a];
    return SELV_OK;
}

static selv_status check_images(const selv_plan *plan) {
    double images = 1;
    SELVI_EACH_AXIS(a) {
        const int64_t reached = plan->grid->partition.extent[a] +
                                2 * ((int64_t)plan->low[a] + plan->copy.from_ghost[plan->copy.axis[a]]);
        if (plan->copy.period[a]) images *= (double)selvi_ceil_div(reached, plan->copy.period[a]);
    }
    return images > MOST_IMAGES
               ? SELVI_FAIL(SELV_ERR_OVERFLOW, "the copy would repeat its source more than 2^20 times")
               : SELV_OK;
}

static void state_facts(selv_plan *plan, selvi_facts *facts) {
    const selvi_copy_rule *const copy = &plan->copy;
    uint64_t hash = copy->op;
    SELVI_EACH_AXIS(a) {
        hash = selvi_mix(selvi_mix(selvi_mix(hash, copy->axis[a]), copy->shift[a]), copy->period[a]);
        hash = selvi_mix(selvi_mix(hash, copy->from_ghost[a]), plan->low[a]);
    }
    selvi_fact_hashed(facts, "the target's grid", plan->grid->hash);
    selvi_fact_hashed(facts, "the source's grid", plan->source->hash);
    selvi_fact_hashed(facts, "the options", hash);
    plan->hash = selvi_mix(selvi_mix(hash, (int64_t)plan->grid->hash), (int64_t)plan->source->hash);
}

static selv_status build(const selv_copy_options *options, selv_plan *plan, selvi_facts *facts) {
    const selv_grid *const to = plan->grid, *const from = plan->source;
    int64_t source_period[SELV_MAX_AXES];
    if (to->own.context != from->own.context) return SELVI_INVALID("to and from are of different contexts");
    if (to->own.axes != from->own.axes)
        return SELVI_INVALID("to has %d axes, and from has %d", to->own.axes, from->own.axes);
    selv_status status = selvi_check_range("options->op", plan->copy.op = options->op, SELV_OP_MAX);
    if (!status) status = read_order(options, to->own.axes, &plan->copy);
    for (int a = 0; !status && a < to->own.axes; a++) status = read_axis(options, a, plan);
    if (!status) status = check_images(plan);
    if (status) return status;
    state_facts(plan, facts);
    SELVI_EACH_AXIS(a) source_period[plan->copy.axis[a]] = plan->copy.period[a];
    plan->list_read = list_read;
    plan->intersect = intersect;
    return selvi_plan_find_pairs(
        plan, (selvi_pair_search[]){[SELVI_CELLS] = {from, to, false, plan->copy.period, reach, plan},
                                    [SELVI_GHOSTS] = {to, from, true, source_period, reach, plan}});
}

selv_status selv_plan_create_copy(const selv_grid *to, const selv_grid *from,
                                  const selv_copy_options *options, selv_plan **plan) {
    const selv_copy_options given = SELVI_OR_DEFAULTS(options);
    selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selv_plan *made = NULL;
    selv_status status =
        to || from ? selvi_world_for_collective((to ? to : from)->own.context, &world) : SELVI_GIVEN(to);
    if (status) return SELVI_RESULT(status);
    status = !to     ? SELVI_GIVEN(to)
             : !from ? SELVI_GIVEN(from)
             : plan  ? selvi_plan_new(world->context, &made)
                     : SELVI_GIVEN(plan);
    if (!status) {
        made->grid = selvi_grid_retain(to);
        made->source = selvi_grid_retain(from);
        status = build(&given, made, &facts);
    }
    return SELVI_RESULT(selvi_plan_publish(selvi_agree(world, status, &facts), made, plan));
}
