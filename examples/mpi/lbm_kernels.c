/* This one file builds with cc, nvcc or hipcc. */
#include "lbm_kernels.h"

#include <math.h>
#include <string.h>

typedef struct moments {
    double rho, u[3];
} moments;

/* Adds or takes away only what counts: the compiler may not drop a product with 0. */
SELV_INLINE double along(double total, int direction, double x) {
    return direction > 0 ? total + x : direction < 0 ? total - x : total;
}

SELV_INLINE moments moments_of(const site *s) {
    moments m = {0, {0, 0, 0}};
    SELV_UNROLL
    for (int q = 0; q < DIRECTIONS; q++) {
        m.rho += s->f[q];
        SELV_UNROLL
        for (int a = 0; a < 3; a++) m.u[a] = along(m.u[a], heading(q, a), s->f[q]);
    }
    const double inverse = 1 / m.rho;
    SELV_UNROLL
    for (int a = 0; a < 3; a++) m.u[a] *= inverse;
    return m;
}

SELV_INLINE double square(const double u[3]) {
    return u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
}

SELV_INLINE double equilibrium(int q, const moments *m) {
    const double weight = q == 0 ? 1.0 / 3 : q < 7 ? 1.0 / 18 : 1.0 / 36;
    const double cu =
        along(along(along(0, heading(q, 0), m->u[0]), heading(q, 1), m->u[1]), heading(q, 2), m->u[2]);
    return weight * m->rho * (1 - 1.5 * square(m->u) + cu * (3 + 4.5 * cu));
}

SELV_INLINE int64_t on_axis(int64_t axis, int64_t i, int64_t j, int64_t k) {
    return axis % 3 == 0 ? i : axis % 3 == 1 ? j : k;
}
#define GLOBAL_ON(v, axis) on_axis(axis, SELV_GLOBAL(v, 0, i), SELV_GLOBAL(v, 1, j), SELV_GLOBAL(v, 2, k))

/* The density carries the vortex's pressure, without which sound waves would start. */
SELV_KERNEL_3D(stir, (i, j, k), SELV_OUT(site, out), SELV_ARG(vortex, flow)) {
    const double x = flow.wavenumber * (double)GLOBAL_ON(out, flow.axis + 1);
    const double y = flow.wavenumber * (double)GLOBAL_ON(out, flow.axis + 2);
    const double first = -flow.speed * cos(x) * sin(y), second = flow.speed * sin(x) * cos(y);
    moments m = {1 - 0.75 * flow.speed * flow.speed * (cos(2 * x) + cos(2 * y)), {0, 0, 0}};
    SELV_UNROLL
    for (int a = 0; a < 3; a++)
        m.u[a] = a == (flow.axis + 1) % 3 ? first : a == (flow.axis + 2) % 3 ? second : 0;
    SELV_UNROLL
    for (int q = 0; q < DIRECTIONS; q++) SELV_AT3(out, i, j, k, f[q]) = equilibrium(q, &m);
}

SELV_KERNEL_3D(stream_and_collide, (i, j, k), SELV_IN(site, in), SELV_OUT(site, out),
               SELV_ARG(double, rate)) {
    site s;
    SELV_UNROLL
    for (int q = 0; q < DIRECTIONS; q++)
        s.f[q] = SELV_AT3(in, i - heading(q, 0), j - heading(q, 1), k - heading(q, 2), f[q]);
    const moments m = moments_of(&s);
    SELV_UNROLL
    for (int q = 0; q < DIRECTIONS; q++)
        SELV_AT3(out, i, j, k, f[q]) = s.f[q] + rate * (equilibrium(q, &m) - s.f[q]);
}

SELV_INLINE uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 29) * 0xd1342543de82ef95U;
    return x ^ x >> 32;
}

SELV_KERNEL_3D(survey, (i, j, k), SELV_IN(site, in), SELV_ARG(int64_t, size), SELV_SUM(double, energy),
               SELV_SUM(uint64_t, checksum)) {
    const site s = SELV_LOAD3(site, in, i, j, k);
    const moments m = moments_of(&s);
    const int64_t cell =
        SELV_GLOBAL(in, 0, i) + size * (SELV_GLOBAL(in, 1, j) + size * SELV_GLOBAL(in, 2, k));
    *energy += m.rho * square(m.u) / 2;
    SELV_UNROLL
    for (int q = 0; q < DIRECTIONS; q++) {
        uint64_t bits = 0;
        memcpy(&bits, &s.f[q], sizeof bits);
        *checksum += scramble(scramble((uint64_t)(cell * DIRECTIONS + q + 1)) ^ bits);
    }
}

SELV_KERNEL_3D(find_velocities, (i, j, k), SELV_IN(site, in), SELV_OUT(velocity, out)) {
    const site s = SELV_LOAD3(site, in, i, j, k);
    const moments m = moments_of(&s);
    const velocity v = {{m.u[0], m.u[1], m.u[2]}};
    SELV_STORE3(velocity, out, i, j, k, v);
}

SELV_KERNEL_3D(sample, (i, j, k), SELV_IN(site, in), SELV_ARG(vortex, flow), SELV_OUT(velocity, plane)) {
    if (GLOBAL_ON(in, flow.axis)) return;
    const site s = SELV_LOAD3(site, in, i, j, k);
    const moments m = moments_of(&s);
    const velocity v = {{m.u[0], m.u[1], m.u[2]}};
    SELV_STORE2(velocity, plane, GLOBAL_ON(in, flow.axis + 1), GLOBAL_ON(in, flow.axis + 2), v);
}
