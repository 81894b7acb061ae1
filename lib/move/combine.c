/* Plans a combining move by destination: each cell gets one list of sources, in the order of the pieces. */
#include "move/nest.h"

typedef const selvi_piece *piece_ref;

static int by_destination(const selvi_piece *a, const selvi_piece *b) {
    if (a->target != b->target) return SELVI_ORDER(a->target, b->target);
    return a->to.slot != b->to.slot ? SELVI_ORDER(a->to.slot, b->to.slot)
                                    : SELVI_ORDER(a->to.offset, b->to.offset);
}

static int by_destination_then_place(const void *left, const void *right) {
    const piece_ref a = *(const piece_ref *)left, b = *(const piece_ref *)right;
    const int order = by_destination(a, b);
    return order ? order : SELVI_ORDER(a, b);
}

/* A plane through `box` on which some piece begins or ends. Slow axes are cut first, to keep rows long. */
static bool find_cut(const selv_box *box, const piece_ref *pieces, size_t count, int *axis, int64_t *at) {
    for (*axis = SELV_MAX_AXES - 1; *axis >= 0; --*axis) {
        for (size_t p = 0; p < count; p++) {
            *at = pieces[p]->box.lo[*axis] > box->lo[*axis] ? pieces[p]->box.lo[*axis]
                                                            : pieces[p]->box.hi[*axis];
            if (*at < box->hi[*axis]) return true;
        }
    }
    return false;
}

static selv_status cover(selvi_nests *plan, const selv_box *box, const piece_ref *pieces, size_t count) {
    piece_ref *const inside = selvi_calloc(count, sizeof(piece_ref));
    if (!inside) return SELV_ERR_MEMORY;
    size_t found = 0;
    for (size_t p = 0; p < count; p++) {
        const selv_box shared = selvi_box_overlap(box, &pieces[p]->box);
        if (!selvi_box_empty(&shared)) inside[found++] = pieces[p];
    }
    int axis = 0;
    int64_t at = 0;
    selv_status status = SELV_OK;
    if (find_cut(box, inside, found, &axis, &at)) {
        selv_box low = *box, high = *box;
        low.hi[axis] = high.lo[axis] = at;
        status = cover(plan, &low, inside, found);
        if (!status) status = cover(plan, &high, inside, found);
    } else if (found) {
        status = selvi_nests_add(plan, box, inside, found);
    }
    free(inside);
    return status;
}

selv_status selvi_nests_add_combined(selvi_nests *plan, const selvi_pieces *pieces) {
    selv_box everywhere;
    SELVI_EACH_AXIS(a) everywhere.lo[a] = -(everywhere.hi[a] = INT64_MAX);
    piece_ref *const sorted = selvi_calloc(pieces->count, sizeof(piece_ref));
    if (!sorted) return SELV_ERR_MEMORY;
    for (size_t p = 0; p < pieces->count; p++) sorted[p] = &pieces->at[p];
    qsort(sorted, pieces->count, sizeof(piece_ref), by_destination_then_place);
    selv_status status = SELV_OK;
    for (size_t first = 0, end = 0; !status && first < pieces->count; first = end) {
        while (end < pieces->count && by_destination(sorted[first], sorted[end]) == 0) end++;
        status = cover(plan, &everywhere, sorted + first, end - first);
    }
    free(sorted);
    return status;
}
