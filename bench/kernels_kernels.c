#include "kernels_kernels.h"

/* Sixteenths add up exactly, in any order. */
SELV_KERNEL_1D(place, (i), SELV_OUT(particle, p), SELV_ARG(int64_t, side)) {
    const int64_t cell = i * side * side * side / SELV_EXTENT(p, 0),
                  at[] = {cell % side, cell / side % side, cell / side / side};
    for (int a = 0; a < 3; a++) SELV_AT1(p, i, x[a]) = (double)at[a] + (double)(i * (2 * a + 3) % 16) / 16;
    SELV_AT1(p, i, weight) = (double)(1 + i % 3);
}

SELV_KERNEL_2D(ripple, (i, j), SELV_OUT(double, u)) {
    SELV_AT(u, i, j) = (double)((i * i + 3 * j + 7) % BINS);
}

SELV_KERNEL_1D(digest, (i), SELV_IN(particle, p), SELV_SUM(double, sum)) {
    *sum += (double)(i % 5) * (SELV_AT1(p, i, x[0]) + 2 * SELV_AT1(p, i, x[1]) + 3 * SELV_AT1(p, i, x[2])) +
            SELV_AT1(p, i, weight);
}

SELV_INLINE particle scaled(particle p, material m) {
    SELV_UNROLL
    for (int a = 0; a < 3; a++) p.x[a] = m.gain * p.x[a] + m.shift;
    p.weight = m.gain * p.weight + m.shift;
    return p;
}

SELV_KERNEL_1D(scale_by_arguments, (i), SELV_IN(particle, from), SELV_OUT(particle, to),
               SELV_ARG(material, m)) {
    SELV_STORE1(particle, to, i, scaled(SELV_LOAD1(particle, from, i), m));
}

SELV_KERNEL_1D(scale_by_value, (i), SELV_IN(particle, from), SELV_OUT(particle, to), SELV_IN(material, m)) {
    SELV_STORE1(particle, to, i, scaled(SELV_LOAD1(particle, from, i), SELV_LOAD1(material, m, 0)));
}

SELV_KERNEL_1D(scale_by_table, (i), SELV_IN(particle, from), SELV_OUT(particle, to), SELV_IN(material, m)) {
    SELV_STORE1(particle, to, i,
                scaled(SELV_LOAD1(particle, from, i), SELV_LOAD1(material, m, i & (MATERIALS - 1))));
}

#define SCATTER(a, b, c, amount) SELV_ADD(rho, i + (a), j + (b), k + (c), amount)
SELV_KERNEL_1D(deposit, (n), SELV_IN(particle, p), SELV_SCATTER(double, rho)) {
    const particle it = SELV_LOAD1(particle, p, n);
    CLOUD_IN_CELL(it.x[0], it.x[1], it.x[2], it.weight, SCATTER);
}

#define ATOMIC(a, b, c, amount) SELV_ATOMIC_ADD(&SELV_AT(rho, i + (a), j + (b), k + (c)), amount)
SELV_KERNEL_1D(deposit_atomically, (n), SELV_IN(particle, p), SELV_INOUT(double, rho)) {
    const particle it = SELV_LOAD1(particle, p, n);
    CLOUD_IN_CELL(it.x[0], it.x[1], it.x[2], it.weight, ATOMIC);
}

SELV_TEAM_KERNEL_2D(tiled_stencil, (team), (TILE_I, TILE_J), TEAM_THREADS, SELV_IN(double, u),
                    SELV_OUT(double, v)) {
    SELV_SHARED double near[TILE_J + 2][TILE_I + 2];
    SELV_TEAM_FOR_2D(team, (i, j), 1) near[j - team.lo[1] + 1][i - team.lo[0] + 1] = SELV_AT(u, i, j);
    SELV_TEAM_FOR_2D(team, (i, j), 0) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the first loop fills it */
        SELV_AT(v, i, j) = NINE_POINTS(near, i - team.lo[0] + 1, j - team.lo[1] + 1);
    }
}

SELV_KERNEL_3D(plain_sum, (i, j, k), SELV_IN(double, u), SELV_SUM(double, sum)) {
    *sum += SELV_AT(u, i, j, k);
}

SELV_KERNEL_2D(least_with_place, (i, j), SELV_IN(double, u), SELV_MINLOC(least)) {
    selv_minloc(least, SELV_AT(u, i, j), i, j, 0);
}

SELV_KERNEL_2D(profile, (i, j), SELV_IN(double, u), SELV_SUMS(double, sums, BINS)) {
    SELV_ADD_TO(sums, j & (BINS - 1), SELV_AT(u, i, j));
}

SELV_KERNEL_2D(histogram, (i, j), SELV_IN(double, u), SELV_SUMS(int64_t, counts, BINS)) {
    SELV_ADD_TO(counts, (int64_t)SELV_AT(u, i, j), 1);
}
