/* Inside the library every box has six axes; those that its owner lacks are [0, 1). */
#ifndef SELVI_BASE_BOX_H
#define SELVI_BASE_BOX_H

#include "base/arith.h"
#include "base/host.h"

#include <selvage/range.h>

#define SELVI_EACH_AXIS(a) for (int a = 0; a < SELV_MAX_AXES; a++)

#define SELVI_EACH_SPATIAL_AXIS(a) for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++)

/* Beyond three axes, extents and indices stay within this, so that kernels can keep them in 32 bits. */
#define SELVI_MAX_SHORT_INDEX ((int64_t)1 << 30)

enum { SELVI_SHELL_BOXES = 2 * SELV_MAX_AXES };

typedef SELVI_LIST(selv_box) selvi_boxes;

static inline bool selvi_box_empty(const selv_box *box) {
    SELVI_EACH_AXIS(a) {
        if (box->hi[a] <= box->lo[a]) return true;
    }
    return false;
}

/* For boxes that are not empty. */
static inline bool selvi_boxes_overlap(const selv_box *a, const selv_box *b) {
    SELVI_EACH_AXIS(axis) {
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

/* The shape of a GPU's block of threads for a box of up to three axes that is not empty: 2^bits on each. */
void selvi_box_tile(const selv_box *box, uint32_t bits[SELV_LOWER_AXES_]);

/* The whole periods by which a box can be moved to touch or overlap another. A period of 0 allows no move. */
typedef struct selvi_shifts {
    int64_t total, first[SELV_MAX_AXES], count[SELV_MAX_AXES], period[SELV_MAX_AXES];
} selvi_shifts;

selvi_shifts selvi_shifts_to(const selv_box *box, const selv_box *target,
                             const int64_t period[SELV_MAX_AXES]);

/* One of the `total`, in cells. */
void selvi_shift_at(const selvi_shifts *shifts, int64_t n, int64_t shift[SELV_MAX_AXES]);

/* The cells from `first` to `end` - 1 of axis 0. */
static inline selv_box selvi_box_stretch(int64_t first, int64_t end) {
    return (selv_box){{first}, {end, 1, 1, 1, 1, 1}};
}

static inline selv_box selvi_box_line(int64_t length) {
    return selvi_box_stretch(0, length);
}

/* A box of three axes from the index 0. */
static inline selv_box selvi_box_block(int64_t ni, int64_t nj, int64_t nk) {
    return (selv_box){{0}, {ni, nj, nk, 1, 1, 1}};
}

/* The same extents from the index 0, which are thus its `hi`. */
static inline selv_box selvi_box_from_zero(const selv_box *box) {
    return selvi_box_moved(*box, box->lo, -1);
}

/* The range of the library's own kernels over so many cells. Its axis 2 numbers the planes along all the
 * axes from 2 on, for selvi_plane_at(). */
static inline selv_box selvi_box_of_planes(const int64_t extent[SELV_MAX_AXES]) {
    return selvi_box_block(extent[0], extent[1], extent[2] * extent[3] * extent[4] * extent[5]);
}

/* How many entries of a list for each axis are set in a result for the caller. The rest are 0. */
static inline int selvi_reported_axes(int axes) {
    return SELVI_MAX(axes, SELV_LOWER_AXES_);
}

static inline selv_box selvi_box_reported(selv_box box, int axes) {
    for (int a = selvi_reported_axes(axes); a < SELV_MAX_AXES; a++) box.hi[a] = 0;
    return box;
}

/* Fails unless a number of axes is from 0 to the limit. The message starts with `what`. */
selv_status selvi_check_axes(const char *what, int axes);

/* Fails if `what` has more than three axes, and too many cells along this one. */
selv_status selvi_check_short_axis(const char *what, int axes, int axis, int64_t cells);

/* Checks a caller's box, and fills in the axes it lacks. Its volume then fits. */
selv_status selvi_box_read(const selv_box *given, int axes, selv_box *box);

enum { SELVI_BOX_TEXT = 48 * SELV_MAX_AXES };

/* As "[0, 8) x [4, 6)". */
const char *selvi_box_describe(const selv_box *box, int axes, char text[SELVI_BOX_TEXT]);

/* As "8 x 4". */
const char *selvi_extents_describe(const int64_t *extent, int axes, char text[SELVI_BOX_TEXT]);

#endif
