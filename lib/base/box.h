/* Inside the library every box has three axes; those that its owner lacks are [0, 1). */
#ifndef SELVI_BASE_BOX_H
#define SELVI_BASE_BOX_H

#include "base/arith.h"
#include "base/host.h"

#include <selvage/range.h>

#define SELVI_EACH_AXIS(a) for (int a = 0; a < SELV_MAX_AXES; a++)

enum { SELVI_SHELL_BOXES = 2 * SELV_MAX_AXES };

typedef SELVI_LIST(selv_box) selvi_boxes;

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

/* With `sign` -1 it moves the other way. */
static inline selv_box selvi_box_moved(selv_box box, const int64_t by[SELV_MAX_AXES], int sign) {
    SELVI_EACH_AXIS(a) {
        box.lo[a] += sign * by[a];
        box.hi[a] += sign * by[a];
    }
    return box;
}

static inline selv_box selvi_box_grown(selv_box box, const int low[SELV_MAX_AXES],
                                       const int high[SELV_MAX_AXES]) {
    SELVI_EACH_AXIS(a) {
        box.lo[a] -= low[a];
        box.hi[a] += high[a];
    }
    return box;
}

/* The points around a box's cells, on the axes with a bit in `staggered`. */
static inline selv_box selvi_box_points(selv_box box, unsigned staggered) {
    SELVI_EACH_AXIS(a) box.hi[a] += staggered >> a & 1;
    return box;
}

/* The least box that holds both. */
static inline selv_box selvi_box_hull(selv_box box, const selv_box *other) {
    SELVI_EACH_AXIS(a) {
        box.lo[a] = SELVI_MIN(box.lo[a], other->lo[a]);
        box.hi[a] = SELVI_MAX(box.hi[a], other->hi[a]);
    }
    return box;
}

int64_t selvi_box_volume(const selv_box *box);
selv_box selvi_box_overlap(const selv_box *a, const selv_box *b);
bool selvi_box_contains(const selv_box *outer, const selv_box *inner);

/* Cuts `outer` less `inner` into boxes, and counts them. */
int selvi_box_shell(const selv_box *outer, const selv_box *inner, selv_box shell[SELVI_SHELL_BOXES]);

/* Takes `hole`, which is not empty, out of the boxes from `first` on. */
selv_status selvi_boxes_subtract(selvi_boxes *boxes, size_t first, const selv_box *hole);

/* Joins boxes that share a whole face, in one pass for each axis. */
void selvi_boxes_coalesce(selvi_boxes *boxes);

/* One of `chunks` parts, which may be empty. */
selv_box selvi_box_chunk(const selv_box *box, int64_t chunk, int64_t chunks);

/* The largest box of up to `most` cells that follow each other from the cell `first`, axis 0 fastest. */
selv_box selvi_box_piece(const selv_box *box, int64_t first, int64_t most);

/* The shape of a GPU's block of threads for a box that is not empty: 2^bits on each axis. */
void selvi_box_tile(const selv_box *box, uint32_t bits[SELV_MAX_AXES]);

/* The whole periods by which a box can be moved to touch or overlap another. A period of 0 allows no move. */
typedef struct selvi_shifts {
    int64_t total, first[SELV_MAX_AXES], count[SELV_MAX_AXES], period[SELV_MAX_AXES];
} selvi_shifts;

selvi_shifts selvi_shifts_to(const selv_box *box, const selv_box *target,
                             const int64_t period[SELV_MAX_AXES]);

/* One of the `total`, in cells. */
void selvi_shift_at(const selvi_shifts *shifts, int64_t n, int64_t shift[SELV_MAX_AXES]);

static inline selv_box selvi_box_line(int64_t length) {
    return (selv_box){{0}, {length, 1, 1}};
}

/* Checks a caller's box, and fills in the axes it lacks. Its volume then fits. */
selv_status selvi_box_read(const selv_box *given, int axes, selv_box *box);

enum { SELVI_BOX_TEXT = 48 * SELV_MAX_AXES };

/* As "[0, 8) x [4, 6)". */
const char *selvi_box_describe(const selv_box *box, int axes, char text[SELVI_BOX_TEXT]);

#endif
