#include "base/box.h"

#include "base/error.h"

#include <inttypes.h>

int64_t selvi_box_volume(const selv_box *box) {
    if (selvi_box_empty(box)) return 0;
    return (box->hi[0] - box->lo[0]) * (box->hi[1] - box->lo[1]) * (box->hi[2] - box->lo[2]);
}

selv_box selvi_box_overlap(const selv_box *a, const selv_box *b) {
    selv_box both = {{0}, {0}};
    SELVI_EACH_AXIS(x) {
        both.lo[x] = SELVI_MAX(a->lo[x], b->lo[x]);
        both.hi[x] = SELVI_MIN(a->hi[x], b->hi[x]);
    }
    return both;
}

bool selvi_box_contains(const selv_box *outer, const selv_box *inner) {
    SELVI_EACH_AXIS(a) {
        if (inner->lo[a] < outer->lo[a] || inner->hi[a] > outer->hi[a]) return false;
    }
    return true;
}

int selvi_box_shell(const selv_box *outer, const selv_box *inner, selv_box shell[SELVI_SHELL_BOXES]) {
    if (selvi_box_empty(outer)) return 0;
    const selv_box hole = selvi_box_overlap(outer, inner);
    if (selvi_box_empty(&hole)) {
        shell[0] = *outer;
        return 1;
    }
    /* The slowest axis goes first, which leaves the most cells in long rows. */
    selv_box rest = *outer;
    int count = 0;
    for (int a = SELV_MAX_AXES - 1; a >= 0; a--) {
        if (rest.lo[a] < hole.lo[a]) {
            shell[count] = rest;
            shell[count++].hi[a] = rest.lo[a] = hole.lo[a];
        }
        if (rest.hi[a] > hole.hi[a]) {
            shell[count] = rest;
            shell[count++].lo[a] = rest.hi[a] = hole.hi[a];
        }
    }
    return count;
}

selv_status selvi_box_read(const selv_box *given, int axes, selv_box *box) {
    selv_box read = {{0}, {1, 1, 1}};
    int64_t volume = 1;
    for (int a = 0; a < axes; a++) {
        const int64_t lo = read.lo[a] = given->lo[a], hi = read.hi[a] = given->hi[a];
        if (hi < lo)
            return SELVI_INVALID("the box runs backwards on axis %d, from %" PRId64 " to %" PRId64, a, lo,
                                 hi);
        if (lo < -SELVI_MAX_INDEX || hi > SELVI_MAX_INDEX || !selvi_scale(&volume, hi - lo))
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "the box is too large on axis %d", a);
    }
    *box = read;
    return SELV_OK;
}

/* The slowest axis that gives each chunk a few slices; failing that, the longest. */
static int axis_to_split(const selv_box *box, int64_t chunks) {
    int longest = SELV_MAX_AXES - 1;
    for (int a = SELV_MAX_AXES - 1; a >= 0; a--) {
        const int64_t extent = box->hi[a] - box->lo[a];
        if (extent >= 4 * chunks) return a;
        if (extent > box->hi[longest] - box->lo[longest]) longest = a;
    }
    return longest;
}

selv_box selvi_box_chunk(const selv_box *box, int64_t chunk, int64_t chunks) {
    selv_box part = *box;
    const int a = axis_to_split(box, chunks);
    const int64_t each = (part.hi[a] - part.lo[a]) / chunks, spare = (part.hi[a] - part.lo[a]) % chunks;
    part.lo[a] += each * chunk + SELVI_MIN(chunk, spare);
    part.hi[a] = part.lo[a] + each + (chunk < spare);
    return part;
}

selv_box selvi_box_piece(const selv_box *box, int64_t first, int64_t most) {
    selv_box part = {{0}, {0}};
    bool whole = true;
    SELVI_EACH_AXIS(a) {
        const int64_t extent = box->hi[a] - box->lo[a], skipped = first % extent;
        const int64_t taken = whole ? SELVI_MIN(extent - skipped, most) : 1;
        part.lo[a] = box->lo[a] + skipped;
        part.hi[a] = part.lo[a] + taken;
        whole &= taken == extent;
        first /= extent;
        most /= extent;
    }
    return part;
}
