#include "grid/box_tree.h"

selv_status selvi_box_tree_init(selvi_box_tree *tree, int axes, int64_t count) {
    tree->axes = axes;
    for (tree->count[0] = count; tree->count[tree->top] > 1; tree->top++) {
        tree->count[tree->top + 1] = selvi_ceil_div(tree->count[tree->top], SELVI_TREE_FANOUT);
        tree->first[tree->top + 1] = tree->first[tree->top] + tree->count[tree->top];
    }
    const size_t places = (size_t)(tree->first[tree->top] + tree->count[tree->top]);
    return SELVI_NEW(tree->corners, 2 * (size_t)axes * places) || SELVI_NEW(tree->has_cells, places) ||
                   SELVI_NEW(tree->order, (size_t)count)
               ? SELV_ERR_MEMORY
               : SELV_OK;
}

void selvi_box_tree_finish(selvi_box_tree *tree) {
    free(tree->corners);
    free(tree->has_cells);
    free(tree->order);
}

static int64_t *corners_of(const selvi_box_tree *tree, int64_t place) {
    return tree->corners + place * 2 * tree->axes;
}

void selvi_box_tree_set(selvi_box_tree *tree, int64_t number, const selv_box *box) {
    int64_t *const corners = corners_of(tree, number);
    for (int a = 0; a < tree->axes; a++) {
        corners[a] = box->lo[a];
        corners[tree->axes + a] = box->hi[a];
    }
    tree->has_cells[number] = !selvi_box_empty(box);
}

selv_box selvi_box_tree_box(const selvi_box_tree *tree, int64_t number) {
    const int64_t *const corners = corners_of(tree, number);
    selv_box box = {{0}, {0}};
    SELV_UNROLL
    SELVI_EACH_AXIS(a) {
        box.lo[a] = a < tree->axes ? corners[a] : 0;
        box.hi[a] = a < tree->axes ? corners[tree->axes + a] : 1;
    }
    return box;
}

/* The place of a node in the tree's lists. That of a leaf is the number of its box. */
static int64_t place_of(const selvi_box_tree *tree, int level, int64_t node) {
    return level ? tree->first[level] + node : tree->order[node];
}

/* The node of the level below that follows the last child. The first is `node` * SELVI_TREE_FANOUT. */
static int64_t end_of(const selvi_box_tree *tree, int level, int64_t node) {
    return SELVI_MIN((node + 1) * SELVI_TREE_FANOUT, tree->count[level - 1]);
}

typedef struct plane {
    int axis;
    int64_t bit; /* of the indices above it; 0 if there is no plane */
} plane;

/* The coarsest that lies between corners which differ in these bits. */
static plane plane_between(const int64_t differing[SELV_MAX_AXES]) {
    plane found = {0, 0};
    SELVI_EACH_AXIS(a) {
        if (differing[a] && differing[a] >= found.bit)
            found = (plane){a, INT64_C(1) << (63 - __builtin_clzll((uint64_t)differing[a]))};
    }
    return found;
}

typedef struct leaf {
    int64_t lo[SELV_MAX_AXES];
    int32_t number;
} leaf;

static void sort_leaves(leaf *first, leaf *end) {
    while (end - first > 1) {
        int64_t differing[SELV_MAX_AXES] = {0};
        for (const leaf *it = first; it < end; it++) {
            SELV_UNROLL
            SELVI_EACH_AXIS(a) differing[a] |= it->lo[a] ^ first->lo[a];
        }
        const plane cut = plane_between(differing);
        leaf *above = first;
        if (!cut.bit) return;
        for (leaf *it = first; it < end; it++) {
            const leaf next = *it;
            *it = *above;
            *above = next;
            above += !(next.lo[cut.axis] & cut.bit);
        }
        sort_leaves(first, above);
        first = above;
    }
}

int64_t selvi_box_tree_divide(const selvi_box_tree *tree, int64_t first, int64_t end) {
    const int64_t *const low = corners_of(tree, tree->order[first]);
    int64_t differing[SELV_MAX_AXES] = {0}, last = end - 1;
    for (int a = 0; a < tree->axes; a++) differing[a] = low[a] ^ corners_of(tree, tree->order[last])[a];
    const plane cut = plane_between(differing);
    if (!cut.bit) return first + (end - first) / 2;
    while (last - first > 1) {
        const int64_t middle = first + (last - first) / 2;
        *(corners_of(tree, tree->order[middle])[cut.axis] & cut.bit ? &last : &first) = middle;
    }
    return last;
}

static void bound_node(selvi_box_tree *tree, int level, int64_t node) {
    const int64_t first = node * SELVI_TREE_FANOUT, place = place_of(tree, level, node);
    int64_t *const lo = corners_of(tree, place), *const hi = lo + tree->axes;
    for (int64_t child = first; child < end_of(tree, level, node); child++) {
        const int64_t below = place_of(tree, level - 1, child), *const corners = corners_of(tree, below);
        for (int a = 0; a < tree->axes; a++) {
            lo[a] = child == first ? corners[a] : SELVI_MIN(lo[a], corners[a]);
            hi[a] = SELVI_MAX(hi[a], corners[tree->axes + a]);
        }
        tree->has_cells[place] |= tree->has_cells[below];
    }
}

selv_status selvi_box_tree_build(selvi_box_tree *tree) {
    leaf *leaves = NULL;
    if (SELVI_NEW(leaves, (size_t)tree->count[0])) return SELV_ERR_MEMORY;
    for (int32_t n = 0; n < tree->count[0]; n++) {
        leaves[n].number = n;
        for (int a = 0; a < tree->axes; a++) leaves[n].lo[a] = corners_of(tree, n)[a];
    }
    sort_leaves(leaves, leaves + tree->count[0]);
    for (int64_t n = 0; n < tree->count[0]; n++) tree->order[n] = leaves[n].number;
    free(leaves);
    for (int level = 1; level <= tree->top; level++) {
        for (int64_t node = 0; node < tree->count[level]; node++) bound_node(tree, level, node);
    }
    return SELV_OK;
}

typedef struct search {
    const selvi_box_tree *tree;
    const selv_box *around;
    bool with_empty;
    selvi_box_numbers *found;
} search;

static bool meets(const search *it, int64_t place) {
    const int axes = it->tree->axes;
    const int64_t *const corners = corners_of(it->tree, place);
    bool met = it->with_empty || it->tree->has_cells[place];
    for (int a = 0; a < axes; a++)
        met &= (corners[a] <= it->around->hi[a]) & (it->around->lo[a] <= corners[axes + a]);
    return met;
}

static selv_status visit(const search *it, int level, int64_t first, int64_t end) {
    selv_status status = SELV_OK;
    for (int64_t node = first; !status && node < end; node++) {
        const int64_t place = place_of(it->tree, level, node);
        if (!meets(it, place)) continue;
        status = level ? visit(it, level - 1, node * SELVI_TREE_FANOUT, end_of(it->tree, level, node))
                       : SELVI_PUSH(it->found, (int32_t)place);
    }
    return status;
}

selv_status selvi_box_tree_find(const selvi_box_tree *tree, const selv_box *around, bool with_empty,
                                selvi_box_numbers *found) {
    return visit(&(search){tree, around, with_empty, found}, tree->top, 0, tree->count[tree->top]);
}
