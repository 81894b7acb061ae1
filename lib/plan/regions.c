/* What travels between two ranks under a plan of boxes. */
#include "plan/plan.h"

static int next_rank(const selvi_box_pairs *pairs, int after) {
    const size_t first = selvi_pairs_first(pairs, after + 1);
    return first < pairs->count ? pairs->at[first].rank : INT32_MAX;
}

selv_status selvi_plan_find_pairs(selv_plan *plan, const selvi_pair_search searches[2]) {
    selv_status status = selvi_pairs_find(&searches[SELVI_CELLS], &plan->pairs[SELVI_CELLS]);
    if (!status) status = selvi_pairs_find(&searches[SELVI_GHOSTS], &plan->pairs[SELVI_GHOSTS]);
    for (int rank = -1; !status;) {
        const int sent_to = next_rank(&plan->pairs[SELVI_CELLS], rank),
                  received_from = next_rank(&plan->pairs[SELVI_GHOSTS], rank);
        if ((rank = SELVI_MIN(sent_to, received_from)) == INT32_MAX) break;
        status = SELVI_PUSH(&plan->near, rank);
    }
    return status;
}

selv_status selvi_plan_regions(const selv_plan *plan, unsigned staggered, int rank, int ours,
                               selvi_regions *regions) {
    const bool within = rank == plan->grid->rank;
    const int side = within ? SELVI_GHOSTS : ours;
    const selv_grid *const grids[] = {
        [SELVI_CELLS] = plan->source ? plan->source : plan->grid, [SELVI_GHOSTS] = plan->grid};
    const selvi_box_pairs *const pairs = &plan->pairs[side];
    selvi_boxes points = {0};
    selv_status status = SELV_OK;
    regions->count = 0;
    for (size_t n = selvi_pairs_first(pairs, rank); !status && n < pairs->count && pairs->at[n].rank == rank;
         n++) {
        selvi_region both = {0};
        both.index[side] = pairs->at[n].ours;
        both.box[side] = selvi_grid_own_box(grids[side], both.index[side]);
        both.index[!side] = within ? (uint32_t)selvi_grid_index_of(grids[!side], pairs->at[n].theirs) : 0;
        both.box[!side] = within ? selvi_grid_own_box(grids[!side], both.index[!side])
                                 : selvi_partition_box(&grids[!side]->partition, pairs->at[n].theirs);
        points.count = 0;
        status = plan->list_read(plan, both.box[SELVI_CELLS], staggered, &points);
        SELVI_EACH(part, &points) {
            const bool same = within && both.index[0] == both.index[1];
            if (!status) status = plan->intersect(plan, staggered, &both, part, same, regions);
        }
    }
    free(points.at);
    return status;
}
