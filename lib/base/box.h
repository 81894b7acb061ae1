/* Inside the library every box has three axes; those that its owner lacks are [0, 1). */
#ifndef SELVI_BASE_BOX_H
#define SELVI_BASE_BOX_H

#include "base/arith.h"

#include <selvage/range.h>

#define SELVI_EACH_AXIS(a) for (int a = 0; a < SELV_MAX_AXES; a++)

enum { SELVI_SHELL_BOXES = 2 * SELV_MAX_AXES };

static inline bool selvi_box_empty(const selv_box *box) {
    return box->hi[0] <= box->lo[0] || box->hi[1] <= box->lo[1] || box->hi[2] <= box->lo[2];
}

/* For boxes that are not empty. */
static inline bool selvi_boxes_overlap(const selv_box *a, const selv_box *b) {
    for (int axis = SELV_MAX_AXES - 1; axis >= 0; axis--) {
        if (a->hi[axis] <= b->lo[axis] || b->hi[axis] <= a->lo[axis]) return false;
    }
    return true;
}

int64_t selvi_box_volume(const selv_box *box);
selv_box selvi_box_overlap(const selv_box *a, const selv_box *b);
bool selvi_box_contains(const selv_box *outer, const selv_box *inner);

/* Cuts `outer` less `inner` into boxes, and counts them. */
int selvi_box_shell(const selv_box *outer, const selv_box *inner, selv_box shell[SELVI_SHELL_BOXES]);

/* One of `chunks` parts, which may be empty. */
selv_box selvi_box_chunk(const selv_box *box, int64_t chunk, int64_t chunks);

/* The largest box of up to `most` cells that follow each other from the cell `first`, axis 0 fastest. */
selv_box selvi_box_piece(const selv_box *box, int64_t first, int64_t most);

static inline selv_box selvi_box_line(int64_t length) {
    return (selv_box){{0}, {length, 1, 1}};
}

/* Checks a caller's box, and fills in the axes it lacks. Its volume then fits. */
selv_status selvi_box_read(const selv_box *given, int axes, selv_box *box);

#endif
