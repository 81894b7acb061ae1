#include "plan/pairs.h"

#include <string.h>

/* The box of the lower rank decides first. */
static int compare(const selvi_box_pair *a, const selvi_box_pair *b, bool we_are_lower) {
    const int ours = SELVI_ORDER(a->ours, b->ours), theirs = SELVI_ORDER(a->theirs, b->theirs);
    if (a->rank != b->rank) return SELVI_ORDER(a->rank, b->rank);
    return (we_are_lower && ours) || !theirs ? ours : theirs;
}

static int for_lower_ranks(const void *a, const void *b) {
    return compare(a, b, false);
}

static int for_higher_ranks(const void *a, const void *b) {
    return compare(a, b, true);
}

enum { LOWER, SAME, HIGHER, KINDS };

/* Most pairs lie within the rank, and are found in their order. */
static selv_status join(selvi_box_pairs lists[KINDS], selvi_box_pairs *pairs) {
    if (SELVI_NEW(pairs->at, lists[LOWER].count + lists[SAME].count + lists[HIGHER].count))
        return SELV_ERR_MEMORY;
    for (int kind = 0; kind < KINDS; kind++) {
        if (!lists[kind].at) continue;
        if (kind != SAME)
            qsort(lists[kind].at, lists[kind].count, sizeof *pairs->at,
                  kind == LOWER ? for_lower_ranks : for_higher_ranks);
        memcpy(pairs->at + pairs->count, lists[kind].at, lists[kind].count * sizeof *pairs->at);
        pairs->count += lists[kind].count;
    }
    return SELV_OK;
}

selv_status selvi_pairs_find(const selvi_pair_search *search, selvi_box_pairs *pairs) {
    const selvi_partition *const theirs = &search->theirs->partition;
    selvi_box_pairs lists[KINDS] = {{0}};
    selvi_box_numbers found = {0};
    selv_status status = SELV_OK;
    if (!search->receives && theirs->ranks == 1) return SELV_OK;
    for (uint32_t n = 0; !status && n < search->ours->own.count; n++) {
        const selv_box box = selvi_grid_own_box(search->ours, n), around = search->reach(search, box);
        if (!search->receives && selvi_box_empty(&box)) continue;
        status = selvi_partition_find(theirs, &around, search->period, !search->receives, &found);
        SELVI_EACH(number, &found) {
            const selvi_box_pair pair = {selvi_partition_owner(theirs, *number), n, *number};
            const int kind = SAME + SELVI_ORDER(pair.rank, search->ours->rank);
            if (!status && (kind != SAME || search->receives)) status = SELVI_PUSH(&lists[kind], pair);
        }
    }
    if (!status) status = join(lists, pairs);
    for (int kind = 0; kind < KINDS; kind++) free(lists[kind].at);
    free(found.at);
    return status;
}

size_t selvi_pairs_first(const selvi_box_pairs *pairs, int rank) {
    size_t first = 0;
    for (size_t end = pairs->count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (pairs->at[middle].rank < rank)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}
