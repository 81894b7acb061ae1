#include "base/box.h"

#include "base/error.h"

#include <inttypes.h>

int64_t selvi_box_volume(const selv_box *box) {
    int64_t volume = 1;
    if (selvi_box_empty(box)) return 0;
    SELVI_EACH_AXIS(a) volume *= box->hi[a] - box->lo[a];
    return volume;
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

selv_status selvi_check_axes(const char *what, int axes) {
    if (axes >= 0 && axes <= SELV_MAX_AXES) return SELV_OK;
    return SELVI_INVALID("%s has %d axes, but Selvage takes 1 to %d", what, axes, SELV_MAX_AXES);
}

selv_status selvi_check_short_axis(const char *what, int axes, int axis, int64_t cells) {
    if (axes <= SELV_LOWER_AXES_ || cells <= SELVI_MAX_SHORT_INDEX) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_OVERFLOW,
                      "%s has %" PRId64 " cells on axis %d, but with more than 3 axes the limit is 2^30",
                      what, cells, axis);
}

selv_status selvi_box_read(const selv_box *given, int axes, selv_box *box) {
    const int64_t most = axes > SELV_LOWER_AXES_ ? SELVI_MAX_SHORT_INDEX : SELVI_MAX_INDEX;
    selv_box read = selvi_box_line(1);
    int64_t volume = 1;
    for (int a = 0; a < axes; a++) {
        const int64_t lo = read.lo[a] = given->lo[a], hi = read.hi[a] = given->hi[a];
        if (hi < lo)
            return SELVI_INVALID("the box runs backwards on axis %d, from %" PRId64 " to %" PRId64, a, lo,
                                 hi);
        if (lo < -most || hi > most)
            return SELVI_FAIL(SELV_ERR_OVERFLOW,
                              "the box is too large on axis %d, where its indices pass 2^%u", a,
                              selvi_floor_log2((uint64_t)most));
        if (!selvi_scale(&volume, hi - lo))
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "the box is too large on axis %d, where its cells pass 2^63",
                              a);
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

/* Hands the bits out to the axes that can use them, so that a thin box too fills its warps. */
void selvi_box_tile(const selv_box *box, uint32_t bits[SELV_LOWER_AXES_]) {
    enum { ROW_BITS = 6 }; /* rows this long coalesce fully; the other threads go to neighbouring rows */
    uint32_t room[SELV_LOWER_AXES_], left = SELV_TILE_THREAD_BITS_;
    for (int a = 0; a < SELV_LOWER_AXES_; a++) room[a] = selvi_ceil_log2((uint64_t)(box->hi[a] - box->lo[a]));
    left -= bits[0] = SELVI_MIN(room[0], ROW_BITS);
    bits[1] = bits[2] = 0;
    for (int turn = 0; left && (bits[1] < room[1] || bits[2] < room[2]); turn++) {
        const int a = 1 + turn % 2;
        if (bits[a] == room[a]) continue;
        bits[a]++;
        left--;
    }
    bits[0] += left;
}

selvi_shifts selvi_shifts_to(const selv_box *box, const selv_box *target,
                             const int64_t period[SELV_MAX_AXES]) {
    selvi_shifts shifts = {.total = 1};
    SELVI_EACH_AXIS(a) {
        const int64_t least = target->lo[a] - box->hi[a], most = target->hi[a] - box->lo[a];
        shifts.period[a] = period[a];
        shifts.first[a] = period[a] ? selvi_ceil_div(least, period[a]) : 0;
        shifts.count[a] =
            period[a] ? selvi_floor_div(most, period[a]) - shifts.first[a] + 1 : least <= 0 && most >= 0;
        shifts.total *= shifts.count[a];
    }
    return shifts;
}

void selvi_shift_at(const selvi_shifts *shifts, int64_t n, int64_t shift[SELV_MAX_AXES]) {
    SELVI_EACH_AXIS(a) {
        shift[a] = (shifts->first[a] + (n ? n % shifts->count[a] : 0)) * shifts->period[a];
        if (n) n /= shifts->count[a];
    }
}

/* Boxes that differ only on axis 0 come together, in the order of that. */
static int by_cross_section(const void *left, const void *right) {
    const selv_box *const a = left, *const b = right;
    for (int x = SELV_MAX_AXES - 1; x >= 0; x--) {
        if (a->lo[x] != b->lo[x]) return SELVI_ORDER(a->lo[x], b->lo[x]);
        if (a->hi[x] != b->hi[x]) return SELVI_ORDER(a->hi[x], b->hi[x]);
    }
    return 0;
}

static bool continues(const selv_box *box, selv_box next) {
    const bool adjacent = next.lo[0] == box->hi[0];
    next.lo[0] = box->lo[0];
    next.hi[0] = box->hi[0];
    return adjacent && !by_cross_section(box, &next);
}

/* Each pass joins along axis 0, and then gives the next axis its place. */
void selvi_boxes_coalesce(selvi_boxes *boxes) {
    for (int pass = 0; boxes->at && pass < SELV_MAX_AXES; pass++) {
        size_t kept = 0;
        qsort(boxes->at, boxes->count, sizeof *boxes->at, by_cross_section);
        SELVI_EACH(box, boxes) {
            if (kept && continues(&boxes->at[kept - 1], *box))
                boxes->at[kept - 1].hi[0] = box->hi[0];
            else
                boxes->at[kept++] = *box;
        }
        boxes->count = kept;
        SELVI_EACH(box, boxes) {
            const selv_box before = *box;
            SELVI_EACH_AXIS(a) {
                box->lo[a] = before.lo[(a + 1) % SELV_MAX_AXES];
                box->hi[a] = before.hi[(a + 1) % SELV_MAX_AXES];
            }
        }
    }
}

selv_status selvi_boxes_subtract(selvi_boxes *boxes, size_t first, const selv_box *hole) {
    for (size_t n = boxes->count; n-- > first;) {
        selv_box shell[SELVI_SHELL_BOXES];
        if (!selvi_boxes_overlap(&boxes->at[n], hole)) continue;
        const int count = selvi_box_shell(&boxes->at[n], hole, shell);
        boxes->at[n] = boxes->at[--boxes->count];
        for (int s = 0; s < count; s++) {
            if (SELVI_PUSH(boxes, shell[s])) return SELV_ERR_MEMORY;
        }
    }
    return SELV_OK;
}

const char *selvi_extents_describe(const int64_t *extent, int axes, char text[SELVI_BOX_TEXT]) {
    *text = 0;
    for (int a = 0; a < axes; a++)
        selvi_append(text, SELVI_BOX_TEXT, "%s%" PRId64, a ? " x " : "", extent[a]);
    return text;
}

const char *selvi_box_describe(const selv_box *box, int axes, char text[SELVI_BOX_TEXT]) {
    *text = 0;
    for (int a = 0; a < axes; a++)
        selvi_append(text, SELVI_BOX_TEXT, "%s[%" PRId64 ", %" PRId64 ")", a ? " x " : "", box->lo[a],
                     box->hi[a]);
    return text;
}
