/* This one file builds with cc, nvcc or hipcc. */
#include "ft_kernels.h"

#define PI 3.14159265358979323846

/* The draw number `n`, from 1, of x <- 5^13 x mod 2^46. */
SELV_INLINE double drawn(int64_t n) {
    const uint64_t period = (uint64_t)1 << 46;
    uint64_t x = 314159265;
    for (uint64_t power = 1220703125; n; n >>= 1, power *= power) x *= n & 1 ? power : 1;
    return (double)(x % period) / (double)period;
}

SELV_KERNEL_3D(draw_points, (i, j, k), SELV_OUT(selv_complex, out), SELV_ARG(extents, size)) {
    const int64_t n = i + size.x * (SELV_GLOBAL(out, 1, j) + size.y * SELV_GLOBAL(out, 2, k));
    SELV_STORE3(selv_complex, out, i, j, k, selv_complex_of(drawn(2 * n + 1), drawn(2 * n + 2)));
}

SELV_KERNEL_1D(find_roots, (i), SELV_OUT(selv_complex, roots)) {
    SELV_STORE1(selv_complex, roots, i,
                selv_complex_polar(1, 2 * PI * (double)i / (double)SELV_EXTENT(roots, 0)));
}

/* Its range is the lower half of each row. */
SELV_KERNEL_3D(join_transforms, (i, j, k), SELV_IN(selv_complex, in), SELV_OUT(selv_complex, out),
               SELV_IN(selv_complex, roots), SELV_ARG(int64_t, length), SELV_ARG(int, sign)) {
    const int64_t within = i & (length - 1), first = 2 * i - within;
    selv_complex root = SELV_LOAD1(selv_complex, roots, within * (SELV_EXTENT(roots, 0) / (2 * length)));
    root.im *= sign;
    const selv_complex even = SELV_LOAD3(selv_complex, in, i, j, k);
    const selv_complex odd =
        selv_complex_mul(root, SELV_LOAD3(selv_complex, in, i + SELV_EXTENT(in, 0) / 2, j, k));
    SELV_STORE3(selv_complex, out, first, j, k, selv_complex_add(even, odd));
    SELV_STORE3(selv_complex, out, first + length, j, k, selv_complex_sub(even, odd));
}

SELV_INLINE double squared_wavenumber(int64_t index, int64_t extent) {
    const double k = (double)(2 * index < extent ? index : index - extent);
    return k * k;
}

SELV_KERNEL_3D(evolve, (i, j, k), SELV_IN(selv_complex, in), SELV_OUT(selv_complex, out),
               SELV_ARG(extents, size), SELV_ARG(double, time)) {
    const double squared = squared_wavenumber(i, size.z) + squared_wavenumber(SELV_GLOBAL(in, 1, j), size.x) +
                           squared_wavenumber(SELV_GLOBAL(in, 2, k), size.y);
    SELV_STORE3(
        selv_complex, out, i, j, k,
        selv_complex_scale(SELV_LOAD3(selv_complex, in, i, j, k), exp(-4e-6 * PI * PI * time * squared)));
}

/* Its range has an index for each sample. */
SELV_KERNEL_1D(add_samples, (n), SELV_IN(selv_complex, in), SELV_ARG(extents, size), SELV_SUM(double, re),
               SELV_SUM(double, im)) {
    const int64_t i = (n + 1) % size.x, j = 3 * (n + 1) % size.y - SELV_GLOBAL(in, 1, 0),
                  k = 5 * (n + 1) % size.z - SELV_GLOBAL(in, 2, 0);
    if (j < 0 || j >= SELV_EXTENT(in, 1) || k < 0 || k >= SELV_EXTENT(in, 2)) return;
    *re += SELV_AT3(in, i, j, k, re);
    *im += SELV_AT3(in, i, j, k, im);
}
