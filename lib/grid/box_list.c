/* Partitions that are lists: reading and checking the program's boxes, and dealing them out. */
#include "grid/partition.h"

#include <inttypes.h>
#include <math.h>

static selv_status read_box(selvi_partition *partition, const selv_box *given, int64_t n) {
    const selv_box domain = selvi_partition_domain(partition);
    char texts[2][SELVI_BOX_TEXT];
    selv_box box;
    const selv_status status = selvi_box_read(given, partition->axes, &box);
    if (status) return SELVI_FAIL(status, "options->boxes[%" PRId64 "]: %s", n, selvi_cause());
    if (!selvi_box_contains(&domain, &box))
        return SELVI_INVALID("options->boxes[%" PRId64 "], %s, does not lie within the grid, %s", n,
                             selvi_box_describe(&box, partition->axes, texts[0]),
                             selvi_box_describe(&domain, partition->axes, texts[1]));
    selvi_box_tree_set(&partition->tree, n, &box);
    return SELV_OK;
}

static selv_status read_owners(selvi_partition *partition, const int *owners) {
    for (int64_t n = 0; n < partition->count; n++) {
        if (owners[n] < 0 || owners[n] >= partition->ranks)
            return SELVI_INVALID("options->owners[%" PRId64 "] is %d, but the ranks are 0 to %d", n,
                                 owners[n], partition->ranks - 1);
        partition->owners[n] = owners[n];
    }
    return SELV_OK;
}

static double weight_of(const selvi_partition *partition, const double *weights, int32_t number) {
    if (weights) return weights[number];
    const selv_box box = selvi_partition_box(partition, number);
    return (double)selvi_box_volume(&box);
}

/* The curve is cut into stretches of equal weight, and a box goes to the one that has its middle. */
static selv_status balance(selvi_partition *partition, const double *weights) {
    double total = 0, before = 0;
    for (int32_t n = 0; n < partition->count; n++) {
        const double weight = weight_of(partition, weights, n);
        if (!(weight >= 0 && isfinite(total += weight)))
            return SELVI_INVALID(
                "options->weights[%d] is %g; the weights have to be 0 or more, with a finite sum", n, weight);
    }
    for (int64_t n = 0; n < partition->count; n++) {
        const int32_t number = partition->tree.order[n];
        const double share =
            total > 0 ? weight_of(partition, weights, number) / total : 1 / (double)partition->count;
        partition->owners[number] = (int)fmin((before + share / 2) * partition->ranks, partition->ranks - 1);
        before += share;
    }
    return SELV_OK;
}

/* Negative if there are too many, in which case the ranks whose boxes overlap say so. */
static int64_t missing_cells(const selvi_partition *partition) {
    const selv_box domain = selvi_partition_domain(partition);
    int64_t missing = selvi_box_volume(&domain);
    for (int32_t n = 0; missing >= 0 && n < partition->count; n++) {
        const selv_box box = selvi_partition_box(partition, n);
        missing -= selvi_box_volume(&box);
    }
    return missing;
}

selv_status selvi_partition_index_list(selvi_partition *partition) {
    partition->has_gaps = missing_cells(partition) > 0;
    return selvi_box_tree_build(&partition->tree);
}

selv_status selvi_partition_read_list(selvi_partition *partition, const selv_grid_options *options) {
    if (options->box_count < 0 || options->box_count > SELVI_MOST_BOXES)
        return SELVI_FAIL(options->box_count < 0 ? SELV_ERR_ARGUMENT : SELV_ERR_OVERFLOW,
                          "options->box_count is %" PRId64 ", outside 0 to 2^31 - 1", options->box_count);
    if (options->owners && options->weights) return SELVI_INVALID("options gives both owners and weights");
    partition->count = options->box_count;
    selv_status status = selvi_box_tree_init(&partition->tree, partition->axes, partition->count);
    if (!status) status = SELVI_NEW(partition->owners, (size_t)partition->count);
    for (int64_t n = 0; !status && n < partition->count; n++)
        status = read_box(partition, &options->boxes[n], n);
    if (!status) status = selvi_partition_index_list(partition);
    if (status) return status;
    return options->owners ? read_owners(partition, options->owners) : balance(partition, options->weights);
}

selv_status selvi_partition_take_gathered(selvi_partition *partition, const selv_box *boxes) {
    for (int rank = 0; rank < partition->ranks; rank++)
        selvi_box_tree_set(&partition->tree, rank, &boxes[rank]);
    const int64_t missing = missing_cells(partition);
    if (missing > 0)
        return SELVI_INVALID("the ranks' boxes leave at least %" PRId64 " cells uncovered", missing);
    return selvi_box_tree_build(&partition->tree);
}

static selv_status refuse_overlap(const selvi_partition *partition, int32_t one, int32_t other) {
    const selv_box boxes[] = {selvi_partition_box(partition, one), selvi_partition_box(partition, other)};
    char texts[2][SELVI_BOX_TEXT];
    if (!partition->many_boxes) return SELVI_INVALID("the boxes of ranks %d and %d overlap", one, other);
    return SELVI_INVALID("options->boxes[%d], %s, and options->boxes[%d], %s, overlap", one,
                         selvi_box_describe(&boxes[0], partition->axes, texts[0]), other,
                         selvi_box_describe(&boxes[1], partition->axes, texts[1]));
}

/* Whatever touches a box that has lost a cell at each end overlaps the whole box. */
selv_status selvi_partition_check_apart(const selvi_partition *partition, const selvi_box_numbers *numbers) {
    selvi_box_numbers found = {0};
    selv_status status = SELV_OK;
    SELVI_EACH(number, numbers) {
        selv_box inner = selvi_partition_box(partition, *number);
        if (status || selvi_box_empty(&inner)) continue;
        SELVI_EACH_AXIS(a) {
            inner.lo[a]++;
            inner.hi[a]--;
        }
        found.count = 0;
        status = selvi_box_tree_find(&partition->tree, &inner, false, &found);
        SELVI_EACH(other, &found) {
            if (!status && *other != *number)
                status = refuse_overlap(partition, SELVI_MIN(*number, *other), SELVI_MAX(*number, *other));
        }
    }
    free(found.at);
    return status;
}
