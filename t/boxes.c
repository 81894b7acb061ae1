/* The search for boxes, and the curve that numbers them. */
#include "grid/box_tree.h"
#include "grid/curve.h"
#include "support/tap.h"

enum { MOST_BOXES = 300, SIDE = 40 };

static selv_box random_box(uint64_t *seed, int axes, int64_t longest) {
    selv_box box = selvi_box_line(1);
    for (int a = 0; a < axes; a++) {
        const int64_t length = draw(seed, 0, longest);
        box.hi[a] = length + (box.lo[a] = draw(seed, 0, SIDE - length));
    }
    return box;
}

static bool touch(const selv_box *a, const selv_box *b) {
    bool touching = true;
    SELVI_EACH_AXIS(x) touching &= a->lo[x] <= b->hi[x] && b->lo[x] <= a->hi[x];
    return touching;
}

static void random_boxes_are_found(void) {
    static selv_box boxes[MOST_BOXES];
    uint64_t seed = 1;
    for (int count = 0; count < MOST_BOXES; count += 1 + count / 8) {
        const int axes = 1 + count % SELV_MAX_AXES;
        selvi_box_tree tree = {0};
        must(selvi_box_tree_init(&tree, axes, count));
        for (int n = 0; n < count; n++) {
            boxes[n] = random_box(&seed, axes, 6);
            selvi_box_tree_set(&tree, n, &boxes[n]);
        }
        must(selvi_box_tree_build(&tree));
        for (int trial = 0; trial < 50; trial++) {
            const selv_box around = random_box(&seed, axes, 15);
            selvi_box_numbers found = {0};
            int times[MOST_BOXES] = {0};
            must(selvi_box_tree_find(&tree, &around, trial % 2, &found));
            SELVI_EACH(number, &found) times[*number]++;
            for (int n = 0; n < count; n++)
                expect(times[n] == (touch(&boxes[n], &around) && (trial % 2 || !selvi_box_empty(&boxes[n]))));
            free(found.at);
        }
        selvi_box_tree_finish(&tree);
    }
}

/* That is what bounds the nodes that a search visits. */
static void nodes_are_compact(void) {
    enum { EDGE = 27, COUNT = EDGE * EDGE * EDGE };
    selvi_box_tree tree = {0};
    must(selvi_box_tree_init(&tree, 3, COUNT));
    for (int64_t n = 0; n < COUNT; n++) {
        const int64_t place = n * 7919 % COUNT, i = place % EDGE, j = place / EDGE % EDGE,
                      k = place / EDGE / EDGE;
        selvi_box_tree_set(&tree, n,
                           &(selv_box){{3 * i, 3 * j, 3 * k}, {3 * i + 3, 3 * j + 3, 3 * k + 3, 1, 1, 1}});
    }
    must(selvi_box_tree_build(&tree));
    for (int level = 1; level <= tree.top; level++) {
        int64_t volume = 0;
        for (int64_t node = 0; node < tree.count[level]; node++) {
            const selv_box bounds = selvi_box_tree_box(&tree, tree.first[level] + node);
            volume += selvi_box_volume(&bounds);
        }
        expect(volume < 6L * 27 * COUNT);
    }
    selvi_box_tree_finish(&tree);
}

static void the_curve_visits_each_place_once(void) {
    uint64_t seed = 2;
    int at[SELV_MAX_AXES];
    for (int trial = 0; trial < 50; trial++) {
        int parts[SELV_MAX_AXES], places = 1;
        SELVI_EACH_AXIS(a) places *= parts[a] = (int)draw(&seed, 1, trial % 2 ? 4 : a < 3 ? 11 : 1);
        for (int32_t n = 0; n < places; n++) {
            selvi_curve_coords(parts, n, at);
            SELVI_EACH_AXIS(a) expect(at[a] >= 0 && at[a] < parts[a]);
            expect(selvi_curve_number(parts, at) == n);
        }
    }
    for (int32_t n = 0; n < 512; n++) {
        selvi_curve_coords((int[]){8, 8, 8, 1, 1, 1}, n, at);
        SELVI_EACH_SPATIAL_AXIS(a) expect(at[a] / 4 == (n >> (6 + a) & 1));
    }
}

static void neighbours_coalesce(void) {
    selvi_boxes boxes = {0};
    for (int64_t n = 0; n < 13; n++) {
        const int64_t place = n * 5 % 13, i = place % 2, j = place / 2 % 3, k = place / 6;
        must(SELVI_PUSH(&boxes, ((selv_box){{i, 2 * j, 3 * k}, {i + 1, 2 * j + 2, 3 * k + 3, 1, 1, 1}})));
    }
    selvi_boxes_coalesce(&boxes);
    expect(boxes.count == 2 && selvi_box_volume(&boxes.at[0]) + selvi_box_volume(&boxes.at[1]) == 78);
    const selv_box most = selvi_box_block(2, 6, 6);
    expect(selvi_box_contains(&boxes.at[0], &most) || selvi_box_contains(&boxes.at[1], &most));
    free(boxes.at);
}

int main(void) {
    test(random_boxes_are_found, "the tree finds the boxes that a search through all does");
    test(nodes_are_compact,
         "the nodes of each of its levels overlap little, in whatever order the boxes come");
    test(the_curve_visits_each_place_once,
         "the curve visits each place of any lattice once, and an octant at a time");
    test(neighbours_coalesce, "boxes that share faces are joined");
    return done();
}
