#include "io_kernels.h"

SELV_INLINE fluid fluid_at(int64_t i, int64_t j, int64_t k) {
    const double n = 8 * (double)(i + SIDE * (j + SIDE * k));
    const fluid it = {n + 1, {n + 2, n + 3, n + 4}, {n + 5, n + 6, n + 7, n + 8}};
    return it;
}

#define FLUID_AT(cells) fluid_at(SELV_GLOBAL(cells, 0, i), SELV_GLOBAL(cells, 1, j), SELV_GLOBAL(cells, 2, k))

SELV_KERNEL_3D(fill_cells, (i, j, k), SELV_OUT(fluid, cells)) {
    SELV_STORE3(fluid, cells, i, j, k, FLUID_AT(cells));
}

SELV_KERNEL_3D(count_right_cells, (i, j, k), SELV_IN(fluid, cells), SELV_SUM(int64_t, right)) {
    const fluid got = SELV_LOAD3(fluid, cells, i, j, k), wanted = FLUID_AT(cells);
    int same = got.rho == wanted.rho && got.q[3] == wanted.q[3];
    for (int c = 0; c < 3; c++) same &= got.u[c] == wanted.u[c] && got.q[c] == wanted.q[c];
    *right += same;
}

SELV_INLINE particle particle_of(int64_t id) {
    const int64_t i = id % SIDE, j = id / SIDE % SIDE, k = id / SIDE / SIDE;
    const double n = 4 * (double)id;
    const particle it = {
        {(double)i + 0.5, (double)j + 0.5, (double)k + 0.5}, {n + 1, n + 2, n + 3}, n + 4, id};
    return it;
}

SELV_KERNEL_1D(fill_particles, (i), SELV_OUT(particle, particles), SELV_ARG(int64_t, first)) {
    SELV_STORE1(particle, particles, i, particle_of(first + i));
}

SELV_KERNEL_1D(count_right_particles, (i), SELV_IN(particle, particles), SELV_SUM(int64_t, right)) {
    const particle got = SELV_LOAD1(particle, particles, i), wanted = particle_of(got.id);
    int same = got.mass == wanted.mass;
    for (int c = 0; c < 3; c++) same &= got.x[c] == wanted.x[c] && got.v[c] == wanted.v[c];
    *right += same;
}
