/* The tree that finds the box of a cell. */
#include "grid/box_tree.h"
#include "support/tap.h"

enum { MOST_BOXES = 20000 };

static selv_box boxes[MOST_BOXES];

/* The number of the box, or -1. Counts the nodes that it looks at. */
static int64_t search(const selvi_box_tree *tree, const selv_box *cell, int64_t *steps) {
    for (int64_t n = 0; n < (int64_t)tree->count; ++*steps) {
        const bool inside = selvi_boxes_overlap(&tree->at[n].bounds, cell);
        if (inside && tree->at[n].box >= 0) return tree->at[n].box;
        n = inside ? n + 1 : tree->at[n].end;
    }
    return -1;
}

static selv_box cell_in(const selv_box *box, uint64_t *seed) {
    selv_box cell;
    SELVI_EACH_AXIS(a) cell.hi[a] = 1 + (cell.lo[a] = draw(seed, box->lo[a], box->hi[a] - 1));
    return cell;
}

/* Boxes that are thrown in, with gaps and with empty ones, need no plane that parts them. */
static void random_boxes_are_found(void) {
    const selv_box space = {{0}, {40, 40, 40}};
    uint64_t seed = 1;
    for (int trial = 0; trial < 100; trial++) {
        selvi_box_tree tree = {0};
        size_t count = 0;
        int64_t steps = 0;
        for (int n = 0; n < 3 * trial; n++) {
            bool fits = true;
            boxes[count] = cell_in(&space, &seed);
            SELVI_EACH_AXIS(a) boxes[count].hi[a] += draw(&seed, -1, 15);
            for (size_t b = 0; b < count && !selvi_box_empty(&boxes[count]); b++)
                fits &= selvi_box_empty(&boxes[b]) || !selvi_boxes_overlap(&boxes[b], &boxes[count]);
            count += fits;
        }
        must(selvi_box_tree_build(boxes, count, &tree));
        for (int n = 0; n < 200; n++) {
            const selv_box cell = cell_in(&space, &seed);
            int64_t wanted = -1;
            for (size_t b = 0; b < count; b++)
                wanted =
                    selvi_box_contains(&boxes[b], &cell) && !selvi_box_empty(&boxes[b]) ? (int64_t)b : wanted;
            expect(search(&tree, &cell, &steps) == wanted);
        }
        free(tree.at);
    }
}

static void bisect(selv_box box, selv_box *first, int count, int axis, uint64_t *seed) {
    selv_box high = box;
    *first = box;
    if (count == 1) return;
    box.hi[axis] = high.lo[axis] = box.lo[axis] + (box.hi[axis] - box.lo[axis]) * draw(seed, 30, 70) / 100;
    bisect(box, first, count / 2, (axis + 1) % 3, seed);
    bisect(high, first + count / 2, count - count / 2, (axis + 1) % 3, seed);
}

static void a_search_takes_few_steps(void) {
    selvi_box_tree tree = {0};
    uint64_t seed = 2;
    int64_t steps = 0;
    bisect((selv_box){{0}, {1 << 18, 1 << 18, 1 << 18}}, boxes, MOST_BOXES, 0, &seed);
    must(selvi_box_tree_build(boxes, MOST_BOXES, &tree));
    for (int n = 0; n < MOST_BOXES; n++) {
        const selv_box cell = cell_in(&boxes[n], &seed);
        expect(search(&tree, &cell, &steps) == n);
    }
    expect(steps < 100L * MOST_BOXES);
    free(tree.at);
}

int main(void) {
    test(random_boxes_are_found, "the tree finds the box of a cell, as a search through all does");
    test(a_search_takes_few_steps, "among 20,000 uneven boxes it looks at fewer than 100 nodes on average");
    return done();
}
