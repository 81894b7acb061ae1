#include "plan/sides.h"

#include "base/error.h"

#include <string.h>

/* A mask has a bit for each side on the first three axes, and then two for the faces on each further one. */
enum { LOWER_SIDES = 27, MASK_BITS = LOWER_SIDES + 2 * SELV_UPPER_AXES_ };

static const int step_along[SELV_MAX_AXES] = {1, 3, 9, 27, 81, 243};

selvi_side selvi_side_toward(const selv_offset direction) {
    selvi_side side = SELVI_CENTRE;
    SELVI_EACH_AXIS(a) side += direction[a] * step_along[a];
    return side;
}

static void add(selvi_sides *sides, selvi_side side) {
    sides->bits[side / 64] |= (uint64_t)1 << side % 64;
}

selvi_sides selvi_all_sides(void) {
    selvi_sides all;
    memset(&all, 0xff, sizeof all);
    return all;
}

void selvi_sides_join(selvi_sides *sides, const selvi_sides *more) {
    for (size_t n = 0; n < SELVI_LENGTH(sides->bits); n++) sides->bits[n] |= more->bits[n];
}

uint64_t selvi_sides_mix(uint64_t hash, const selvi_sides *sides) {
    for (size_t n = 0; n < SELVI_LENGTH(sides->bits); n++) hash = selvi_mix(hash, (int64_t)sides->bits[n]);
    return hash;
}

bool selvi_sides_reach(const selvi_sides *sides, int axis, int direction) {
    for (selvi_side side = 0; side < SELVI_SIDES; side++) {
        if (selvi_sides_have(sides, side) && side / step_along[axis] % 3 == direction + 1) return true;
    }
    return false;
}

static selvi_side side_of_bit(int bit) {
    const int face = bit - LOWER_SIDES;
    if (face < 0) return SELVI_CENTRE - LOWER_SIDES / 2 + bit;
    return SELVI_CENTRE + (face % 2 ? 1 : -1) * step_along[SELV_LOWER_AXES_ + face / 2];
}

static selv_status read_mask(selv_sides mask, int axes, const char *prefix, selvi_sides *sides) {
    if (mask >> MASK_BITS) return SELVI_INVALID("%ssides has a bit that is no side", prefix);
    if (axes > SELV_LOWER_AXES_ && mask & ~(SELV_SIDES_FACES | SELV_SIDE(0, 0, 0)))
        return SELVI_INVALID(
            "%ssides names edges or corners of 3 axes, but the grid has %d; list the regions in %soffsets",
            prefix, axes, prefix);
    for (int bit = 0; bit < LOWER_SIDES + 2 * SELVI_MAX(axes - SELV_LOWER_AXES_, 0); bit++) {
        if (mask >> bit & 1) add(sides, side_of_bit(bit));
    }
    /* So that ranks which spell out all sides agree with those that leave them to the default. */
    if (!mask || (~(mask | SELV_SIDE(0, 0, 0)) & (((selv_sides)1 << LOWER_SIDES) - 1)) == 0)
        *sides = selvi_all_sides();
    return SELV_OK;
}

static selv_status read_offset(const selv_offset offset, size_t n, int axes, const char *prefix,
                               selvi_sides *sides) {
    SELVI_EACH_AXIS(a) {
        if (offset[a] < -1 || offset[a] > 1)
            return SELVI_INVALID("%soffsets[%zu] is %d on axis %d, but has to be -1, 0 or 1; the widths say "
                                 "how far a region reaches",
                                 prefix, n, offset[a], a);
        if (offset[a] && a >= axes)
            return SELVI_INVALID("%soffsets[%zu] is %d on axis %d, but the grid has only the axes 0 to %d",
                                 prefix, n, offset[a], a, axes - 1);
    }
    add(sides, selvi_side_toward(offset));
    return SELV_OK;
}

selv_status selvi_sides_read(selvi_given_sides given, int axes, const char *prefix, selvi_sides *sides) {
    *sides = (selvi_sides){{0}};
    add(sides, SELVI_CENTRE);
    if (!given.offsets != !given.offset_count)
        return SELVI_INVALID("%soffsets is %s, but %soffset_count is %zu", prefix,
                             given.offsets ? "given" : "NULL", prefix, given.offset_count);
    if (!given.offsets) return read_mask(given.mask, axes, prefix, sides);
    if (given.mask) return SELVI_INVALID("%ssides and %soffsets are both given", prefix, prefix);
    if (given.offset_count > INT32_MAX)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "%soffset_count is 2^31 or more", prefix);
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && n < given.offset_count; n++)
        status = read_offset(given.offsets[n], n, axes, prefix, sides);
    return status;
}
