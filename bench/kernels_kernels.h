/* The kernels of bench/kernels, through views and on raw pointers. */
#ifndef BENCH_KERNELS_KERNELS_H
#define BENCH_KERNELS_KERNELS_H

#include <selvage.h>

enum { MATERIALS = 8, TILE_I = 64, TILE_J = 16, TEAM_THREADS = 256, BINS = 256 };

typedef struct {
    double x[3], weight;
} particle;
SELV_RECORD(particle, SELV_F64(x), SELV_F64(weight));

typedef struct {
    double gain, shift;
} material;
SELV_RECORD(material, SELV_F64(gain), SELV_F64(shift));

/* The particles lie in a cube of `side` cells, in the order of their cells. */
SELV_DECLARE_KERNEL(place, SELV_OUT(particle, p), SELV_ARG(int64_t, side));
SELV_DECLARE_KERNEL(ripple, SELV_OUT(double, u));
SELV_DECLARE_KERNEL(digest, SELV_IN(particle, p), SELV_SUM(double, sum));

/* to = gain * from + shift for each member: with arguments, with a single value, and with the entry i mod 8
 * of a table */
SELV_DECLARE_KERNEL(scale_by_arguments, SELV_IN(particle, from), SELV_OUT(particle, to),
                    SELV_ARG(material, m));
SELV_DECLARE_KERNEL(scale_by_value, SELV_IN(particle, from), SELV_OUT(particle, to), SELV_IN(material, m));
SELV_DECLARE_KERNEL(scale_by_table, SELV_IN(particle, from), SELV_OUT(particle, to), SELV_IN(material, m));

/* Cloud in cell. */
SELV_DECLARE_KERNEL(deposit, SELV_IN(particle, p), SELV_SCATTER(double, rho));
SELV_DECLARE_KERNEL(deposit_atomically, SELV_IN(particle, p), SELV_INOUT(double, rho));

/* Nine points, through a tile in scratch memory. */
SELV_DECLARE_KERNEL(tiled_stencil, SELV_IN(double, u), SELV_OUT(double, v));

SELV_DECLARE_KERNEL(plain_sum, SELV_IN(double, u), SELV_SUM(double, sum));
SELV_DECLARE_KERNEL(least_with_place, SELV_IN(double, u), SELV_MINLOC(least));
SELV_DECLARE_KERNEL(profile, SELV_IN(double, u), SELV_SUMS(double, sums, BINS));
SELV_DECLARE_KERNEL(histogram, SELV_IN(double, u), SELV_SUMS(int64_t, counts, BINS));

/* The member 0 of the element 0, and for SoA the distance between members. */
typedef struct raw_array {
    double *first;
    int64_t width;
    selv_layout layout;
} raw_array;

/* For a field, `first` is the cell 0 and `width` the length of a stored row. A cube has as many rows in a
 * plane. */
typedef enum job { SCALE, DEPOSIT, STENCIL } job;
typedef struct raw_call {
    job does;
    raw_array from, to;
    int64_t count, rows; /* of particles, or of a row's cells */
    material m;
} raw_call;
SELV_EXTERN_C_ void raw_on_cpu(const raw_call *call);
SELV_EXTERN_C_ void raw_on_gpu(const raw_call *call, void *native);

SELV_INLINE int64_t raw_index(selv_layout layout, int64_t width, int64_t i, int64_t member) {
    return layout == SELV_AOS   ? 4 * i + member
           : layout == SELV_SOA ? member * width + i
                                : (i & -32) * 4 + member * 32 + (i & 31);
}

/* `ADD(a, b, c, amount)` adds to the cell (i + a, j + b, k + c). */
#define CLOUD_IN_CELL(x, y, z, weight, ADD)                                                 \
    const int64_t i = (int64_t)(x), j = (int64_t)(y), k = (int64_t)(z);                     \
    const double u = (x) - (double)i, v = (y) - (double)j, w = (z) - (double)k, q = weight; \
    SELV_UNROLL                                                                             \
    for (int c = 0; c < 8; c++)                                                             \
    ADD(c & 1, c >> 1 & 1, c >> 2, q * (c & 1 ? u : 1 - u) * (c & 2 ? v : 1 - v) * (c & 4 ? w : 1 - w))

#define NINE_POINTS(near, x, y)                                                                     \
    (near[y][x] / 4 + (near[y][(x)-1] + near[y][(x) + 1] + near[(y)-1][x] + near[(y) + 1][x]) / 8 + \
     (near[(y)-1][(x)-1] + near[(y)-1][(x) + 1] + near[(y) + 1][(x)-1] + near[(y) + 1][(x) + 1]) / 16)

#endif
