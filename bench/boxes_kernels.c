#include "boxes.h"

SELV_INLINE double painted(int64_t side, int64_t i, int64_t j, int64_t k) {
    const int64_t n = (i + side) % side + side * ((j + side) % side + side * ((k + side) % side));
    return (double)(n * n % 1000000007);
}

SELV_KERNEL_3D(paint_cube, (i, j, k), SELV_OUT(selv_f64_vector, field), SELV_ARG(int64_t, side)) {
    for (int q = 0; q < SELV_COMPONENTS(field); q++)
        SELV_AT3(field, i, j, k, at[q]) =
            q + painted(side, SELV_GLOBAL(field, 0, i), SELV_GLOBAL(field, 1, j), SELV_GLOBAL(field, 2, k));
}

/* With one turn the axes 0 and 1 have changed places, and with two the axes 0 and 2. */
SELV_KERNEL_3D(audit_cube, (i, j, k), SELV_IN(selv_f64_vector, field), SELV_ARG(int64_t, side),
               SELV_ARG(int, turns), SELV_SUM(int64_t, wrong)) {
    const int64_t x = SELV_GLOBAL(field, 0, i), y = SELV_GLOBAL(field, 1, j), z = SELV_GLOBAL(field, 2, k);
    const double wanted = painted(side,
                                  turns == 1 ? y
                                  : turns    ? z
                                             : x,
                                  turns == 1 ? x : y, turns == 2 ? x : z);
    for (int q = 0; q < SELV_COMPONENTS(field); q++) *wrong += SELV_AT3(field, i, j, k, at[q]) != q + wanted;
}

#define STENCIL(at) \
    (at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1) - 6 * at(0, 0, 0))
#define STORED(x, y, z) SELV_AT3(from, i + (x), j + (y), k + (z), value)
#define PAINTED(x, y, z)                                                          \
    painted(side, SELV_GLOBAL(field, 0, i) + (x), SELV_GLOBAL(field, 1, j) + (y), \
            SELV_GLOBAL(field, 2, k) + (z))

SELV_KERNEL_3D(smooth_cube, (i, j, k), SELV_IN(selv_f64, from), SELV_OUT(selv_f64, to)) {
    SELV_AT3(to, i, j, k, value) = STENCIL(STORED);
}

SELV_KERNEL_3D(audit_smoothed, (i, j, k), SELV_IN(selv_f64, field), SELV_ARG(int64_t, side),
               SELV_SUM(int64_t, wrong)) {
    *wrong += SELV_AT3(field, i, j, k, value) != STENCIL(PAINTED);
}
