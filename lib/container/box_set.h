/* The boxes that a rank has of a grid, as arrays and launches see them. A grid starts with one of these. */
#ifndef SELVI_CONTAINER_BOX_SET_H
#define SELVI_CONTAINER_BOX_SET_H

#include "base/box.h"
#include "context/context.h"

#include <inttypes.h>

/* The cells that an array stands for. An axis that it lacks has one cell and nothing else. */
typedef struct selvi_footprint {
    int axes;
    int64_t cells[SELV_MAX_AXES], global[SELV_MAX_AXES];
    int64_t whole[SELV_MAX_AXES];        /* the cells of its grid, or of a slice's parent; else 0 */
    unsigned periodic;                   /* a bit for each such axis of its grid */
    bool owns_last_point[SELV_MAX_AXES]; /* if the axis is staggered */
    bool on_grid;
    const struct selv_box_set_
        *set; /* the grid's, unless this is one of its many boxes; an array retains it */
} selvi_footprint;

/* In local indices. `staggered` has a bit for each axis. */
static inline selv_box selvi_footprint_owned(const selvi_footprint *footprint, unsigned staggered) {
    selv_box box = {{0}, {0}};
    SELVI_EACH_AXIS(a)
        box.hi[a] = footprint->cells[a] + (staggered >> a & 1 && footprint->owns_last_point[a]);
    return box;
}

/* All points, owned or not, and so many ghost layers below and above them. */
static inline selv_box selvi_footprint_grown(const selvi_footprint *footprint, unsigned staggered,
                                             const int low[SELV_MAX_AXES], const int high[SELV_MAX_AXES]) {
    selv_box box = {{0}, {0}};
    SELVI_EACH_AXIS(a) box.hi[a] = footprint->cells[a] + (staggered >> a & 1);
    return selvi_box_grown(box, low, high);
}

/* The part of `points` that lies beyond one edge of the whole. `side` is twice the axis, plus 1 for its upper
 * end. */
static inline selv_box selvi_footprint_beyond(const selvi_footprint *footprint, unsigned staggered,
                                              selv_box points, int side) {
    const int a = side / 2;
    const int64_t end =
        (footprint->whole[a] ? footprint->whole[a] - footprint->global[a] : footprint->cells[a]) +
        (staggered >> a & 1);
    if (side % 2)
        points.lo[a] = SELVI_MIN(SELVI_MAX(points.lo[a], end), points.hi[a]);
    else
        points.hi[a] =
            SELVI_MAX(SELVI_MIN(points.hi[a], footprint->whole[a] ? -footprint->global[a] : 0), points.lo[a]);
    if (footprint->periodic >> a & 1) points.hi[a] = points.lo[a];
    return points;
}

/* The kinds of a selv_range_rule_. For a core, a rim and the boundary, `low` and `high` are a stencil's
 * widths. A side's number is added to the last kind. */
enum {
    SELVI_OWNED,
    SELVI_GROWN,
    SELVI_CORE,
    SELVI_RIM,
    SELVI_WIDE_CORE,
    SELVI_WIDE_RIM,
    SELVI_BOUNDARY,
    SELVI_SIDE
};

typedef struct selv_box_set_ selvi_box_set;

struct selv_box_set_ {
    selv_context *context;
    selvi_refs refs;
    int axes;
    bool many_boxes; /* otherwise there is exactly one */
    size_t count;
    selvi_footprint *footprints;
    int64_t cells;   /* of them all */
    uint64_t places; /* a hash of the boxes and their numbers */
    /* Two hashes. Sets that have either in common have boxes that correspond one to one. The second is the
     * same for boxes that differ by a factor on each axis. The first is passed on by coarsening, and starts
     * as the shape of a lattice, or else as the second. */
    uint64_t ancestry, proportions;
    /* Appends the cells of one box that a rule names, in local indices. */
    selv_status (*list)(const selvi_box_set *set, const selv_range_rule_ *rule, size_t box,
                        selvi_boxes *parts);
    void (*destroy)(selvi_box_set *set);
    pthread_mutex_t lock; /* of the ranges */
    struct selvi_box_range *ranges;
};

/* Counting references is bookkeeping, so `const` does not forbid it. Both accept NULL. */
static inline selvi_box_set *selvi_box_set_retain(const selvi_box_set *set) {
    selvi_box_set *const shared = (selvi_box_set *)set;
    if (shared) selvi_refs_take(&shared->refs);
    return shared;
}
void selvi_box_set_release(selvi_box_set *set);

static inline bool selvi_box_sets_correspond(const selvi_box_set *a, const selvi_box_set *b) {
    return a->ancestry == b->ancestry || a->proportions == b->proportions || a->ancestry == b->proportions ||
           a->proportions == b->ancestry;
}

/* Checks a caller's index among a rank's `count` boxes. */
static inline selv_status selvi_check_own_box(int64_t box, size_t count) {
    return (uint64_t)box < count
               ? SELV_OK
               : SELVI_INVALID("the box's index is %" PRId64 ", but this rank has %zu box%s", box, count,
                               count == 1 ? "" : "es");
}

selv_range selvi_box_set_range(const selvi_box_set *set, int kind, unsigned staggered,
                               const int low[SELV_MAX_AXES], const int high[SELV_MAX_AXES]);

typedef struct selvi_chunks {
    const selv_chunk_ *at;
    int64_t count, cells;
} selvi_chunks;

selv_status selvi_range_cells(const selv_range *range, int64_t *cells);

/* Cuts such a range into chunks, the first time that they are asked for. They are in host memory if `axes` is
 * 0. Otherwise they are on the device, for a GPU's kernel of so many axes. They last as long as the set, and
 * until the work on `stream`, which may be NULL, is done. With the `tile` of a team kernel, each chunk is one
 * tile. */
selv_status selvi_range_chunks(const selv_range *range, int axes, const int32_t *tile, selv_stream *stream,
                               selvi_chunks *chunks);

#endif
