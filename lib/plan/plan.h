/* A plan: for each neighbour, which of our ghosts it owns, and which of its ghosts we own, as boxes or as
 * lists.
 */
#ifndef SELVI_PLAN_PLAN_H
#define SELVI_PLAN_PLAN_H

#include "grid/grid.h"
#include "plan/index.h"

#include <selvage/exchange.h>

#define SELVI_ALL_SIDES (((selv_sides)1 << 27) - 1)
/* The shared points of a staggered array lie level with the cells, and are always wanted. */
#define SELVI_CENTRE SELV_SIDE(0, 0, 0)

enum { SELVI_STAGGERINGS = 1 << SELV_MAX_AXES };

typedef struct selvi_shell {
    int count;
    selv_box boxes[SELVI_SHELL_BOXES];
} selvi_shell;

struct selv_plan {
    selv_context *context;
    uint64_t hash;
    selvi_refs refs;
    selvi_lists lists;
    selv_grid *grid; /* NULL for an index plan, which has none of what follows */
    int low[SELV_MAX_AXES], high[SELV_MAX_AXES];
    selv_sides sides;
    bool wide_core, has_width;
    selvi_ranks near; /* in order; every neighbour is among them */
    selv_box core;
    selv_box filled[SELVI_STAGGERINGS]; /* the owned cells, and the ghosts around them that lie in the grid */
    selvi_shell rim[SELVI_STAGGERINGS], boundary[SELVI_STAGGERINGS];
};

/* An empty index plan. */
selv_status selvi_plan_new(selv_context *context, selv_plan **plan);

/* Counting references is bookkeeping, so `const` does not forbid it. */
static inline selv_plan *selvi_plan_retain(const selv_plan *plan) {
    selv_plan *const shared = (selv_plan *)plan;
    selvi_refs_take(&shared->refs);
    return shared;
}

/* Ghosts of one rank, and the cells of another that they mirror, each in its own rank's indices. */
typedef struct selvi_region {
    selv_sides side;
    selv_box ghosts, cells;
} selvi_region;

typedef SELVI_LIST(selvi_region) selvi_regions;

/* Replaces the list by the ghosts of `holder` that `owner` owns. Both ranks get the same list from this. */
selv_status selvi_plan_regions(const selv_plan *plan, unsigned staggered, int holder, int owner,
                               selvi_regions *regions);

static inline selvi_staleness selvi_plan_staleness(const selv_plan *plan) {
    return plan->lists.ghost_set ? plan->lists.ghost_set->staleness : SELVI_CURRENT;
}

/* Fails for a ghost plan whose ghosts are gone. */
selv_status selvi_plan_check_current(const selv_plan *plan);

/* Fails unless the plan can serve the array. The message starts with `what`. */
selv_status selvi_plan_check_array(const selv_plan *plan, const selv_array *array, const char *what);

/* The cells of an array that an exchange of the plan uses while it is in flight. The members are left out. */
selvi_access selvi_plan_access(const selv_plan *plan, const selv_array *array, bool reverse);

/* Fails for bits that name no side. Turns 0 into all sides. */
selv_status selvi_sides_read(selv_sides *sides, const char *what);

#endif
