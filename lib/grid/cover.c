#include "grid/cover.h"

/* Appends the boxes of `rank`, and their periodic images, that overlap or touch `around`. */
static selv_status list_images(const selvi_partition *partition, const selv_box *around,
                               const int64_t period[SELV_MAX_AXES], int rank, selvi_boxes *images) {
    selvi_box_numbers found = {0};
    selv_status status = selvi_partition_find(partition, around, period, false, &found);
    SELVI_EACH(number, &found) {
        if (rank != SELVI_ANY_RANK && selvi_partition_owner(partition, *number) != rank) continue;
        const selv_box box = selvi_partition_box(partition, *number);
        const selvi_shifts shifts = selvi_shifts_to(&box, around, period);
        for (int64_t n = 0, shift[SELV_MAX_AXES]; !status && n < shifts.total; n++) {
            selvi_shift_at(&shifts, n, shift);
            status = SELVI_PUSH(images, selvi_box_moved(box, shift, 1));
        }
    }
    free(found.at);
    return status;
}

selv_status selvi_partition_uncovered(const selvi_partition *partition, const selv_box *points,
                                      unsigned staggered, int rank, selvi_boxes *parts) {
    const size_t first = parts->count;
    selvi_boxes images = {0};
    if (selvi_box_empty(points)) return SELV_OK;
    selv_status status = SELVI_PUSH(parts, *points);
    if (!status) status = list_images(partition, points, partition->period, rank, &images);
    SELVI_EACH(image, &images) {
        const selv_box covered = selvi_box_points(*image, staggered);
        if (!status) status = selvi_boxes_subtract(parts, first, &covered);
    }
    free(images.at);
    return status;
}

/* The points that have a cell of the box below them on the axes in `below`, and above them on the others. */
static selv_box points_above(selv_box box, unsigned below) {
    SELVI_EACH_AXIS(a) {
        box.lo[a] += below >> a & 1;
        box.hi[a] += below >> a & 1;
    }
    return box;
}

/* Appends the points that are the box's last on the axes in `last` alone, and that no higher cell claims. */
static selv_status add_last_points(selv_box points, unsigned last, unsigned staggered,
                                   const selvi_boxes *images, selvi_boxes *parts) {
    const size_t first = parts->count;
    SELVI_EACH_AXIS(a) {
        if (last >> a & 1) points.lo[a] = points.hi[a]++;
    }
    selv_status status = SELVI_PUSH(parts, points);
    for (unsigned below = 0; below < last && parts->count > first; below++) {
        if (below & ~staggered) continue;
        SELVI_EACH(image, images) {
            const selv_box claimed = points_above(*image, below);
            if (!status) status = selvi_boxes_subtract(parts, first, &claimed);
        }
    }
    return status;
}

static selv_status points_among_gaps(const selvi_partition *partition, const selv_box *box,
                                     unsigned staggered, const int64_t period[SELV_MAX_AXES],
                                     selvi_boxes *parts) {
    const size_t first = parts->count;
    selvi_boxes images = {0};
    selv_status status = list_images(partition, box, period, SELVI_ANY_RANK, &images);
    for (unsigned last = 0; !status && last <= staggered; last++) {
        if (!(last & ~staggered)) status = add_last_points(*box, last, staggered, &images, parts);
    }
    free(images.at);
    if (status) return status;
    selvi_boxes owned = {.at = parts->at + first, .count = parts->count - first};
    selvi_boxes_coalesce(&owned);
    parts->count = first + owned.count;
    return SELV_OK;
}

selv_status selvi_partition_points(const selvi_partition *partition, const selv_box *box, unsigned staggered,
                                   const int64_t period[SELV_MAX_AXES], selvi_boxes *parts) {
    selv_box points = *box;
    if (selvi_box_empty(box)) return SELV_OK;
    if (staggered && partition->has_gaps) return points_among_gaps(partition, box, staggered, period, parts);
    SELVI_EACH_AXIS(a)
        points.hi[a] += staggered >> a & 1 && !period[a] && selvi_owns_last_point(partition, box, a);
    return SELVI_PUSH(parts, points);
}
