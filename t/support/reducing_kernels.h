/* Kernels with every kind of reduction, with scatters, and with teams. */
#ifndef T_SUPPORT_REDUCING_KERNELS_H
#define T_SUPPORT_REDUCING_KERNELS_H

#include "kernels.h"

/* A whole number from 0 to 96 for each global index. Each comes many times. */
SELV_INLINE int64_t level_of(int64_t i, int64_t j, int64_t k) {
    return (int64_t)((uint64_t)(label_of(i, j, k) + 9000000) * 2654435761U % 97);
}

/* An odd size and alignment. */
typedef struct hull {
    int16_t lo[3], hi[3], cells;
} hull;

typedef struct {
    uint8_t tag;
    float share;
    double mass[2];
    int32_t hits;
    int64_t ids;
} tank;
SELV_RECORD(tank, SELV_U8(tag), SELV_F32(share), SELV_F64(mass), SELV_I32(hits), SELV_I64(ids));

SELV_DECLARE_KERNEL(set_levels, SELV_OUT(double, u));
SELV_DECLARE_KERNEL(extremes, SELV_IN(double, u), SELV_MINLOC(least), SELV_MAXLOC(most));
/* The product of -1 for each odd level; the hull of the cells at the level 5; and the sum of the levels. */
SELV_DECLARE_KERNEL(own_operators, SELV_IN(double, u), SELV_PRODUCT(int, sign), SELV_REDUCE(hull, fives, , ),
                    SELV_SUM(float, total));
/* How often each level comes; the sum of the levels in each plane; and two sums whose bits show the order. */
SELV_DECLARE_KERNEL(histograms, SELV_IN(double, u), SELV_ARG(int, levels), SELV_ARG(int64_t, planes),
                    SELV_SUMS(int32_t, counts, levels), SELV_SUMS(float, profile, planes),
                    SELV_SUMS(double, inexact, 2));

/* Each cell adds to the tank (level, j mod 2), and its level to the cell of `spread` above it on axis 0. */
SELV_DECLARE_KERNEL(pour, SELV_IN(double, u), SELV_SCATTER(tank, tanks), SELV_SCATTER(double, spread));
SELV_DECLARE_KERNEL(pour_and_count, SELV_IN(double, u), SELV_SCATTER(int64_t, counts),
                    SELV_SUM(int64_t, cells));

/* rho = u[0] * the table's x at the cell's id mod 7 + the value's y + the u[1] of the next cell on axis 0 */
SELV_DECLARE_KERNEL(look_up, SELV_IN(cell, in), SELV_IN(point, table), SELV_IN(point, value),
                    SELV_OUT(cell, out));
/* Each of the first 7 indices writes its own entry through one view, and reads it back through the other. */
SELV_DECLARE_KERNEL(echo, SELV_IN(point, read), SELV_OUT(point, written), SELV_OUT(cell, out));

/* Adds to the rho of `out` the ids of `in` at the two opposite corners of the cell. */
SELV_DECLARE_KERNEL(tiled_corners, SELV_IN(cell, in), SELV_OUT(cell, out));
/* Each cell gets the sum of the levels of its tile of 5 x 3, less their maximum, plus 1000 times their
 * minimum. */
SELV_DECLARE_KERNEL(tile_statistics, SELV_IN(double, u), SELV_OUT(double, out), SELV_SUM(int64_t, teams),
                    SELV_MAXLOC(peak), SELV_SUMS(double, widths, 6));
/* A team for each row reverses its first `length` cells through scratch memory. */
SELV_DECLARE_KERNEL(reverse_rows, SELV_INOUT(int32_t, rows), SELV_ARG(int, length),
                    SELV_SCRATCH(char, odd, 3), SELV_SCRATCH(int64_t, row, length),
                    SELV_SCATTER(int32_t, bits));

/* Writes the element `n` of its first scratch memory. */
SELV_DECLARE_KERNEL(poke_scratch, SELV_ARG(const int, n));

#endif
