/* Which of this rank's boxes may have cells in common with which of any rank's. */
#ifndef SELVI_PLAN_PAIRS_H
#define SELVI_PLAN_PAIRS_H

#include "grid/grid.h"

typedef struct selvi_box_pair {
    int rank;       /* that owns the other box */
    uint32_t ours;  /* its index among this rank's */
    int32_t theirs; /* its number */
} selvi_box_pair;

typedef SELVI_LIST(selvi_box_pair) selvi_box_pairs;

typedef struct selvi_pair_search {
    const selv_grid *ours, *theirs;
    bool receives;         /* otherwise we send, and the pairs within this rank are left out */
    const int64_t *period; /* on the axes of `theirs` */
    /* The cells of `theirs` that concern one of our boxes. */
    selv_box (*reach)(const struct selvi_pair_search *search, selv_box box);
    const struct selv_plan *plan;
} selvi_pair_search;

/* Fills an empty list. It is sorted by rank, and the two ends of a link have their pairs in the same order. A
 * box without cells sends nothing, but may receive. */
selv_status selvi_pairs_find(const selvi_pair_search *search, selvi_box_pairs *pairs);

/* The first pair with `rank`, or the end. */
size_t selvi_pairs_first(const selvi_box_pairs *pairs, int rank);

#endif
