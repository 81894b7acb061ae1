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

selv_box selvi_box_tree_box(const selvi_box_tree *tree, int64_t place) {
    const int64_t *const corners = corners_of(tree, place);
    selv_box box = {{0}, {0}};
    SELVI_EACH_AXIS(a) {
        box.lo[a] = a < tree->axes ? corners[a] : 0;
        box.hi[a] = a < tree->axes ? corners[tree->axes + a] : 1;
    }
    return box;
}

typedef struct leaf {
    uint64_t key;
    int32_t number;
} leaf;

static int by_key(const void *left, const void *right) {
    const leaf *const a = left, *const b = right;
    return a->key != b->key ? SELVI_ORDER(a->key, b->key) : SELVI_ORDER(a->number, b->number);
}

/* Each axis gives only the bits that its extent needs, so that they fit. */
static uint64_t key_of(const int64_t *lo, int axes, const int64_t extent[SELV_MAX_AXES], int bits) {
    uint64_t key = 0;
    while (bits--) {
        for (int a = axes - 1; a >= 0; a--) {
            if ((extent[a] - 1) >> bits)
                key = key << 1 | (uint64_t)(SELVI_MIN(lo[a], extent[a] - 1) >> bits & 1);
        }
    }
    return key;
}

static void bound_node(selvi_box_tree *tree, int level, int64_t node) {
    const int64_t first = node * SELVI_TREE_FANOUT, place = selvi_box_tree_place(tree, level, node);
    selv_box bounds = selvi_box_tree_box(tree, selvi_box_tree_place(tree, level - 1, first));
    bool has_cells = false;
    for (int64_t child = first; child < selvi_box_tree_end(tree, level, node); child++) {
        const int64_t below = selvi_box_tree_place(tree, level - 1, child);
        const selv_box box = selvi_box_tree_box(tree, below);
        bounds = selvi_box_hull(bounds, &box);
        has_cells |= tree->has_cells[below];
    }
    selvi_box_tree_set(tree, place, &bounds);
    tree->has_cells[place] = has_cells;
}

selv_status selvi_box_tree_build(selvi_box_tree *tree, const int64_t extent[SELV_MAX_AXES]) {
    leaf *leaves = NULL;
    int bits = 0;
    if (SELVI_NEW(leaves, (size_t)tree->count[0])) return SELV_ERR_MEMORY;
    SELVI_EACH_AXIS(a) bits = SELVI_MAX(bits, (int)selvi_ceil_log2((uint64_t)extent[a]));
    for (int32_t n = 0; n < tree->count[0]; n++)
        leaves[n] = (leaf){key_of(corners_of(tree, n), tree->axes, extent, bits), n};
    qsort(leaves, (size_t)tree->count[0], sizeof *leaves, by_key);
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
        const int64_t place = selvi_box_tree_place(it->tree, level, node);
        if (!meets(it, place)) continue;
        status =
            level ? visit(it, level - 1, node * SELVI_TREE_FANOUT, selvi_box_tree_end(it->tree, level, node))
                  : SELVI_PUSH(it->found, (int32_t)place);
    }
    return status;
}

selv_status selvi_box_tree_find(const selvi_box_tree *tree, const selv_box *around, bool with_empty,
                                selvi_box_numbers *found) {
    return visit(&(search){tree, around, with_empty, found}, tree->top, 0, tree->count[tree->top]);
}
