/* Sets of the ghost regions around a box of up to six axes. */
#ifndef SELVI_PLAN_SIDES_H
#define SELVI_PLAN_SIDES_H

#include "base/box.h"

#include <selvage/exchange.h>

/* A region's direction on each axis, plus 1, is a digit of this number in base 3. Axis 0 has the lowest. */
typedef int selvi_side;

/* The shared points of a staggered array lie level with the cells. Every set that has been read has them. */
enum { SELVI_SIDES = 3 * 3 * 3 * 3 * 3 * 3, SELVI_CENTRE = SELVI_SIDES / 2 };

/* All zero is empty. */
typedef struct selvi_sides {
    uint64_t bits[(SELVI_SIDES + 63) / 64];
} selvi_sides;

/* The options in which a caller names a set. */
typedef struct selvi_given_sides {
    selv_sides mask;
    const selv_offset *offsets;
    size_t offset_count;
} selvi_given_sides;

selvi_side selvi_side_toward(const selv_offset direction);

static inline bool selvi_sides_have(const selvi_sides *sides, selvi_side side) {
    return sides->bits[side / 64] >> side % 64 & 1;
}

selvi_sides selvi_all_sides(void);
void selvi_sides_join(selvi_sides *sides, const selvi_sides *more);
uint64_t selvi_sides_mix(uint64_t hash, const selvi_sides *sides);

/* Whether any of them lies in this direction on an axis. */
bool selvi_sides_reach(const selvi_sides *sides, int axis, int direction);

/* For a grid of so many axes. In a message, `prefix` comes before the options' names. */
selv_status selvi_sides_read(selvi_given_sides given, int axes, const char *prefix, selvi_sides *sides);

#endif
