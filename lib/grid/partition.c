/* Making partitions. */
#include "grid/partition.h"

#include <inttypes.h>
#include <string.h>

static selv_status read_axes(selvi_partition *partition, const selv_grid_options *options) {
    int64_t cells = 1;
    SELVI_EACH_AXIS(a) partition->extent[a] = partition->parts[a] = 1;
    while (partition->axes < SELV_MAX_AXES && options->extent[partition->axes]) partition->axes++;
    if (!partition->axes) return SELVI_INVALID("options->extent[0] is 0: a grid needs cells");
    for (int a = partition->axes; a < SELV_AXIS_SLOTS; a++) {
        const char *const given = options->extent[a]                            ? "extent"
                                  : options->periodic[a]                        ? "periodic"
                                  : options->splits[a]                          ? "splits"
                                  : options->max_box[a]                         ? "max_box"
                                  : options->ranks[a] && options->ranks[a] != 1 ? "ranks"
                                                                                : NULL;
        if (given)
            return SELVI_INVALID("options->%s[%d] is set, but the grid has only the axes 0 to %d, since "
                                 "options->extent[%d] is 0",
                                 given, a, partition->axes - 1, partition->axes);
    }
    for (int a = 0; a < partition->axes; a++) {
        if (options->extent[a] < 0)
            return SELVI_INVALID("options->extent[%d] is %" PRId64, a, options->extent[a]);
        if (!selvi_scale(&cells, options->extent[a]) || cells > SELVI_MAX_INDEX)
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "the grid has more than 2^56 cells");
        if (selvi_check_short_axis("the grid", partition->axes, a, options->extent[a]))
            return SELV_ERR_OVERFLOW;
        if (options->ranks[a] < 0) return SELVI_INVALID("options->ranks[%d] is %d", a, options->ranks[a]);
        if (options->splits[a] && !options->ranks[a])
            return SELVI_INVALID("options->splits[%d] needs options->ranks[%d]", a, a);
        if (options->max_box[a] < 0)
            return SELVI_INVALID("options->max_box[%d] is %" PRId64, a, options->max_box[a]);
        partition->extent[a] = options->extent[a];
        partition->period[a] = options->periodic[a] ? options->extent[a] : 0;
        partition->parts[a] = options->ranks[a];
    }
    return SELV_OK;
}

/* The area of all cuts. Ties go to the slower axes, whose faces are long rows; an idle rank outweighs all. */
static double cost_of(const selvi_partition *partition, const int parts[SELV_MAX_AXES]) {
    double area = 0, busy = 1;
    SELVI_EACH_AXIS(a) {
        const int cuts = parts[a] - 1 + (parts[a] > 1 && partition->period[a]);
        area += (1.02 - 0.01 * a) * cuts / (double)partition->extent[a];
        busy *= (double)SELVI_MIN(parts[a], partition->extent[a]);
    }
    return area + 8.0 * partition->ranks * (partition->ranks - busy);
}

/* The next larger divisor of `n`, which must have one. Those above the square root are found by their
 * partners. */
static int next_divisor(int n, int divisor) {
    int small = divisor + 1;
    for (; small <= n / small; small++) {
        if (n % small == 0) return small;
    }
    for (small = SELVI_MIN(small - 1, n / (divisor + 1)); small > 1 && n % small;) small--;
    return small > 1 ? n / small : n;
}

/* The numbers of parts that an axis may have, in turn. */
static int next_choice(int ranks, int given, int previous) {
    if (given) return previous || ranks % given ? 0 : given;
    return previous == ranks ? 0 : next_divisor(ranks, previous);
}

/* Tries each way to share `ranks` among the axes from `a` on. */
static void try_parts(const selvi_partition *partition, int a, int ranks, int parts[SELV_MAX_AXES],
                      int best[SELV_MAX_AXES]) {
    const int given = partition->parts[a];
    if (a + 1 < partition->axes) {
        for (parts[a] = 0; (parts[a] = next_choice(ranks, given, parts[a]));)
            try_parts(partition, a + 1, ranks / parts[a], parts, best);
        return;
    }
    parts[a] = ranks;
    if ((!given || given == ranks) && (!best[0] || cost_of(partition, parts) < cost_of(partition, best)))
        memcpy(best, parts, SELV_MAX_AXES * sizeof *best);
}

static selv_status choose_parts(selvi_partition *partition) {
    int parts[SELV_MAX_AXES], best[SELV_MAX_AXES] = {0};
    int64_t given[SELV_MAX_AXES];
    char text[SELVI_BOX_TEXT];
    SELVI_EACH_AXIS(a) given[a] = parts[a] = partition->parts[a];
    try_parts(partition, 0, partition->ranks, parts, best);
    if (!best[0])
        return SELVI_INVALID("options->ranks is %s, which %d ranks cannot fill",
                             selvi_extents_describe(given, partition->axes, text), partition->ranks);
    memcpy(partition->parts, best, sizeof best);
    return SELV_OK;
}

/* Many boxes start on multiples of 4 or 2 where they can, so that they coarsen exactly. */
static int64_t unit_of(int64_t extent, int64_t max_box) {
    return !max_box || (extent | max_box) % 2 ? 1 : (extent | max_box) % 4 ? 2 : 4;
}

static selv_status cut_axis(selvi_partition *partition, int a, const selv_grid_options *options) {
    const int64_t extent = partition->extent[a], unit = unit_of(extent, options->max_box[a]);
    const int64_t *const splits = options->splits[a];
    const int parts = partition->parts[a];
    if (SELVI_NEW(partition->cuts[a], (size_t)parts + 1)) return SELV_ERR_MEMORY;
    int64_t *const cuts = partition->cuts[a];
    bool valid = true;
    for (int p = 0; valid && p < parts; p++) {
        const int64_t cells =
            splits ? splits[p] : unit * (extent / unit / parts + (p < extent / unit % parts));
        valid = cells >= 0 && cells <= extent - cuts[p];
        cuts[p + 1] = valid ? cuts[p] + cells : 0;
    }
    if (valid && cuts[parts] == extent) return SELV_OK;
    return SELVI_INVALID("options->splits[%d] is not %d counts that add up to the extent %" PRId64, a, parts,
                         extent);
}

static selv_status read_own_box(selvi_partition *partition, const selv_box *given, selv_box *own) {
    const selv_box domain = selvi_partition_domain(partition);
    char texts[2][SELVI_BOX_TEXT];
    selv_status status = selvi_box_read(given, partition->axes, own);
    if (!status && !selvi_box_contains(&domain, own))
        status = SELVI_INVALID("options->box, %s, does not lie within the grid, %s",
                               selvi_box_describe(own, partition->axes, texts[0]),
                               selvi_box_describe(&domain, partition->axes, texts[1]));
    return status ? status : selvi_box_tree_init(&partition->tree, partition->axes, partition->ranks);
}

static selv_status count_parts(selvi_partition *partition, const int64_t *max_box) {
    partition->count = 1;
    SELVI_EACH_AXIS(a) {
        const int64_t parts = max_box[a] ? selvi_ceil_div(partition->extent[a], max_box[a]) : 1;
        if ((partition->count *= parts) > SELVI_MOST_BOXES)
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "options->max_box cuts the grid into 2^31 boxes or more");
        partition->parts[a] = (int)parts;
    }
    return SELV_OK;
}

static selv_status choose_division(selvi_partition *partition, const selv_grid_options *options) {
    static const char *const names[] = {"a box", "ranks", "max_box", "boxes"};
    bool given[] = {options->box, false, false, options->boxes};
    for (int a = 0; a < partition->axes; a++) {
        given[1] |= options->ranks[a] != 0;
        given[2] |= options->max_box[a] != 0;
    }
    for (size_t one = 0; one < SELVI_LENGTH(given); one++) {
        for (size_t other = one + 1; given[one] && other < SELVI_LENGTH(given); other++) {
            if (given[other]) return SELVI_INVALID("options gives both %s and %s", names[one], names[other]);
        }
    }
    if (!options->boxes && (options->box_count || options->owners || options->weights))
        return SELVI_INVALID(
            "options gives box_count, owners or weights, which need a list in options->boxes");
    partition->many_boxes = given[2] || options->boxes;
    if (options->box || options->boxes) memset(partition->parts, 0, sizeof partition->parts);
    return SELV_OK;
}

selv_status selvi_partition_init(selvi_partition *partition, const selv_grid_options *options, int ranks,
                                 selv_box *own) {
    partition->count = partition->ranks = ranks;
    selv_status status = read_axes(partition, options);
    if (!status) status = choose_division(partition, options);
    if (status) return status;
    if (options->box) return read_own_box(partition, options->box, own);
    if (options->boxes) return selvi_partition_read_list(partition, options);
    status = partition->many_boxes ? count_parts(partition, options->max_box) : choose_parts(partition);
    for (int a = 0; !status && a < SELV_MAX_AXES; a++) status = cut_axis(partition, a, options);
    return status;
}

static void *duplicate(const void *items, size_t count, size_t size, selv_status *status) {
    void *const copy = items && !*status ? selvi_calloc(count, size) : NULL;
    if (items && !copy) *status = SELV_ERR_MEMORY;
    return copy ? memcpy(copy, items, count * size) : NULL;
}

static selv_status coarsen_axis(selvi_partition *coarse, int a, int factor, int offset) {
    if (factor < 1 || offset < 0 || offset >= factor)
        return SELVI_INVALID("on axis %d the factor is %d and the offset %d", a, factor, offset);
    if (coarse->extent[a] <= offset || (coarse->period[a] && coarse->extent[a] % factor))
        return SELVI_INVALID("the %" PRId64 " cells of axis %d cannot be coarsened by %d from %d",
                             coarse->extent[a], a, factor, offset);
    coarse->extent[a] = selvi_ceil_div(coarse->extent[a] - offset, factor);
    coarse->period[a] /= factor;
    for (int64_t p = 0; coarse->cuts[a] && p <= coarse->parts[a]; p++)
        coarse->cuts[a][p] = selvi_ceil_div(coarse->cuts[a][p] - offset, factor);
    return SELV_OK;
}

static int factor_of(const selv_coarsen_options *options, int a) {
    return options->factor[a] ? options->factor[a] : 2;
}

static selv_status coarsen_list(selvi_partition *coarse, const selvi_partition *fine,
                                const selv_coarsen_options *options) {
    if (selvi_box_tree_init(&coarse->tree, fine->axes, fine->count)) return SELV_ERR_MEMORY;
    for (int32_t n = 0; n < fine->count; n++) {
        selv_box box = selvi_partition_box(fine, n);
        for (int a = 0; a < fine->axes; a++) {
            box.lo[a] = selvi_ceil_div(box.lo[a] - options->offset[a], factor_of(options, a));
            box.hi[a] = selvi_ceil_div(box.hi[a] - options->offset[a], factor_of(options, a));
        }
        selvi_box_tree_set(&coarse->tree, n, &box);
    }
    return selvi_partition_index_list(coarse);
}

selv_status selvi_partition_coarsen(selvi_partition *coarse, const selvi_partition *fine,
                                    const selv_coarsen_options *options) {
    const size_t ranks = (size_t)fine->ranks;
    selv_status status = SELV_OK;
    *coarse = *fine;
    SELVI_EACH_AXIS(a)
        coarse->cuts[a] = duplicate(fine->cuts[a], (size_t)fine->parts[a] + 1, sizeof(int64_t), &status);
    coarse->rank_at = duplicate(fine->rank_at, ranks, sizeof(int), &status);
    coarse->place_of = duplicate(fine->place_of, ranks, sizeof(int), &status);
    coarse->owners = duplicate(fine->owners, (size_t)fine->count, sizeof(int), &status);
    coarse->tree = (selvi_box_tree){0};
    for (int a = 0; !status && a < fine->axes; a++)
        status = coarsen_axis(coarse, a, factor_of(options, a), options->offset[a]);
    return status || !selvi_partition_is_list(fine) ? status : coarsen_list(coarse, fine, options);
}

void selvi_partition_finish(selvi_partition *partition) {
    SELVI_EACH_AXIS(a) free(partition->cuts[a]);
    free(partition->rank_at);
    free(partition->place_of);
    free(partition->owners);
    selvi_box_tree_finish(&partition->tree);
}
