/* A plan: for each neighbour, which of our ghosts it owns, and which of its ghosts we own, as boxes or as
 * lists. In a copy between grids, the target takes the place of the ghosts. */
#ifndef SELVI_PLAN_PLAN_H
#define SELVI_PLAN_PLAN_H

#include "plan/index.h"
#include "plan/pairs.h"
#include "plan/sides.h"

#include <selvage/copy.h>

typedef struct selvi_shell {
    int count;
    selv_box boxes[SELVI_SHELL_BOXES];
} selvi_shell;

/* The ranges of a halo plan of one box that depend on an array's staggering. */
typedef struct selvi_halo_ranges {
    selv_box filled; /* the owned cells, and the ghosts around them that lie in the grid */
    selvi_shell rim, boundary;
} selvi_halo_ranges;

/* Ghosts of one box, and the cells of another that they mirror. The pairs are by SELVI_CELLS and
 * SELVI_GHOSTS. */
typedef struct selvi_region {
    selvi_side side;
    uint32_t index[2]; /* of the box among this rank's, if it is one of those */
    selv_box box[2];   /* each in the local indices of its box */
} selvi_region;

typedef SELVI_LIST(selvi_region) selvi_regions;

/* As in selv_copy_options. */
typedef struct selvi_copy_rule {
    int axis[SELV_MAX_AXES], from_ghost[SELV_MAX_AXES];
    int64_t shift[SELV_MAX_AXES],
        period[SELV_MAX_AXES]; /* the latter is 0 where the source does not repeat */
    selv_op op;
} selvi_copy_rule;

struct selv_plan {
    selv_context *context;
    uint64_t hash;
    selvi_refs refs;
    selvi_lists lists;
    selv_grid *grid; /* NULL for an index plan, which has none of what follows */
    int low[SELV_MAX_AXES], high[SELV_MAX_AXES];
    selvi_box_pairs pairs[2]; /* in which our box has the cells, and in which it has the ghosts */
    SELVI_LIST(int) near;     /* their ranks, in order */
    /* Appends the points that are read of a box with cells, in global indices. `staggered` is that of the
     * ghosts' array. */
    selv_status (*list_read)(const selv_plan *plan, selv_box box, unsigned staggered, selvi_boxes *points);
    /* Appends the regions of two boxes, which `boxes` has in global indices, for one part of those points.
     * The boxes may be the `same`. */
    selv_status (*intersect)(const selv_plan *plan, unsigned staggered, const selvi_region *boxes,
                             const selv_box *points, bool same, selvi_regions *regions);
    selv_grid *source; /* NULL unless it copies from that grid */
    selvi_copy_rule copy;
    /* The rest is for a halo, and from `core` on for one box. */
    selvi_sides sides;
    bool wide_core, has_width;
    selv_box core;
    selvi_halo_ranges *ranges; /* for each staggering of an array that fits the plan */
};

/* An empty index plan. */
selv_status selvi_plan_new(selv_context *context, selv_plan **plan);

/* Counting references is bookkeeping, so `const` does not forbid it. */
static inline selv_plan *selvi_plan_retain(const selv_plan *plan) {
    selv_plan *const shared = (selv_plan *)plan;
    selvi_refs_take(&shared->refs);
    return shared;
}

/* The last step of creation: destroys `made` if `status` is a failure, and otherwise hands it over. */
selv_status selvi_plan_publish(selv_status status, selv_plan *made, selv_plan **plan);

static inline bool selvi_plan_is_halo(const selv_plan *plan) {
    return plan->grid && !plan->source;
}

/* Fills `pairs` and `near`. The searches are by SELVI_CELLS and SELVI_GHOSTS. */
selv_status selvi_plan_find_pairs(selv_plan *plan, const selvi_pair_search searches[2]);

/* For a halo of one box. */
selv_status selvi_plan_lay_out_ranges(selv_plan *plan);

/* Replaces the list by the regions between this rank and another, of which this one has the side `ours`. Both
 * ranks get the same list. `staggered` is that of the ghosts' array. */
selv_status selvi_plan_regions(const selv_plan *plan, unsigned staggered, int rank, int ours,
                               selvi_regions *regions);

static inline selvi_staleness selvi_plan_staleness(const selv_plan *plan) {
    return plan->lists.ghost_set ? plan->lists.ghost_set->staleness : SELVI_CURRENT;
}

/* Fails for a ghost plan whose ghosts are gone. */
selv_status selvi_plan_check_current(const selv_plan *plan);

/* Fails unless the plan can serve the array, which may be the `source` of a copy. The message starts with
 * `what`. */
selv_status selvi_plan_check_array(const selv_plan *plan, const selv_array *array, bool source,
                                   const char *what);

/* The cells of an array that an exchange of the plan uses while it is in flight. The members are left out. */
selvi_access selvi_plan_access(const selv_plan *plan, const selv_array *array, selvi_access_kind kind);

/* Up to three axes, an array may have more or fewer than the grid, if those have one cell. */
static inline bool selvi_axes_fit(const selvi_footprint *array, const selvi_footprint *grid) {
    return selvi_reported_axes(array->axes) == selvi_reported_axes(grid->axes);
}

/* Fails unless a halo plan fills each of these valid offsets. A message starts with `prefix`. */
selv_status selvi_plan_check_offsets(const selv_plan *plan, const selv_offset *offsets, size_t count,
                                     const char *prefix);

#endif
