/* This one file builds with cc, nvcc or hipcc. */
#include "mg_kernels.h"

typedef SELV_CONST_VIEW(selv_f64) field;

SELV_INLINE double at(field f, int64_t i, int64_t j, int64_t k) {
    return SELV_AT3(f, i, j, k, value);
}

SELV_INLINE double faces(field f, int64_t i, int64_t j, int64_t k) {
    return at(f, i, j - 1, k) + at(f, i, j + 1, k) + at(f, i, j, k - 1) + at(f, i, j, k + 1);
}

SELV_INLINE double diagonals(field f, int64_t i, int64_t j, int64_t k) {
    return at(f, i, j - 1, k - 1) + at(f, i, j + 1, k - 1) + at(f, i, j - 1, k + 1) + at(f, i, j + 1, k + 1);
}

SELV_INLINE double weigh(field f, int64_t i, int64_t j, int64_t k, stencil w) {
    return w.centre * at(f, i, j, k) +
           w.face * (at(f, i - 1, j, k) + at(f, i + 1, j, k) + faces(f, i, j, k)) +
           w.edge * (faces(f, i - 1, j, k) + faces(f, i + 1, j, k) + diagonals(f, i, j, k)) +
           w.corner * (diagonals(f, i - 1, j, k) + diagonals(f, i + 1, j, k));
}

SELV_KERNEL_3D(apply, (i, j, k), SELV_IN(selv_f64, in), SELV_IN(selv_f64, base), SELV_OUT(selv_f64, out),
               SELV_ARG(stencil, weights)) {
    SELV_AT3(out, i, j, k, value) = at(base, i, j, k) + weigh(in, i, j, k, weights);
}

/* The coarse point c lies on the fine point 2c + 1, counting over the whole grid. */
SELV_INLINE int64_t fine_under(field fine, int axis, int64_t global) {
    return 2 * global + 1 - SELV_GLOBAL(fine, axis, 0);
}

SELV_KERNEL_3D(restrict_to, (i, j, k), SELV_IN(selv_f64, fine), SELV_OUT(selv_f64, coarse)) {
    const stencil weights = {1.0 / 2, 1.0 / 4, 1.0 / 8, 1.0 / 16};
    SELV_AT3(coarse, i, j, k, value) = weigh(fine, fine_under(fine, 0, SELV_GLOBAL(coarse, 0, i)),
                                             fine_under(fine, 1, SELV_GLOBAL(coarse, 1, j)),
                                             fine_under(fine, 2, SELV_GLOBAL(coarse, 2, k)), weights);
}

/* The two coarse points around a fine one; the same point twice if it lies on one. */
typedef struct bracket {
    int64_t below, above;
} bracket;

SELV_INLINE bracket coarse_around(field coarse, int axis, int64_t global) {
    const bracket around = {((global + 1) >> 1) - 1 - SELV_GLOBAL(coarse, axis, 0),
                            (global >> 1) - SELV_GLOBAL(coarse, axis, 0)};
    return around;
}

SELV_INLINE double square_sum(field f, bracket x, bracket y, int64_t k) {
    return (at(f, x.below, y.below, k) + at(f, x.above, y.below, k)) +
           (at(f, x.below, y.above, k) + at(f, x.above, y.above, k));
}

SELV_KERNEL_3D(prolong, (i, j, k), SELV_IN(selv_f64, coarse), SELV_INOUT(selv_f64, fine),
               SELV_ARG(int, add)) {
    const bracket x = coarse_around(coarse, 0, SELV_GLOBAL(fine, 0, i));
    const bracket y = coarse_around(coarse, 1, SELV_GLOBAL(fine, 1, j));
    const bracket z = coarse_around(coarse, 2, SELV_GLOBAL(fine, 2, k));
    const double mean = (square_sum(coarse, x, y, z.below) + square_sum(coarse, x, y, z.above)) / 8;
    SELV_AT3(fine, i, j, k, value) = add ? SELV_AT3(fine, i, j, k, value) + mean : mean;
}

SELV_KERNEL_3D(sum_squares, (i, j, k), SELV_IN(selv_f64, in), SELV_SUM(double, sum)) {
    *sum += at(in, i, j, k) * at(in, i, j, k);
}
