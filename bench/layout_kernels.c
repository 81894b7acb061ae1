#include "layout_kernels.h"

#include <string.h>

SELV_KERNEL_1D(seed, (i), SELV_OUT(particle, p)) {
    const double n = (double)(i % 1021);
    const particle made = {{n, n + 1, n + 2}, {n / 2, n / 4, n / 8}, n * n, -n};
    SELV_STORE1(particle, p, i, made);
}

SELV_KERNEL_1D(seed_tracers, (i), SELV_OUT(tracer, t)) {
    const float n = (float)(i % 1021);
    const tracer made = {
        (uint8_t)i, {n, n + 1, n + 2}, {n / 2, n / 4, n / 8}, {(int16_t)n, 1, (int16_t)-n}, (int32_t)(i / 3),
        i};
    SELV_STORE1(tracer, t, i, made);
}

SELV_INLINE uint64_t stirred(uint64_t hash, double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    hash = (hash ^ bits) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

SELV_KERNEL_1D(digest, (i), SELV_IN(particle, p), SELV_SUM(uint64_t, hash)) {
    const particle q = SELV_LOAD1(particle, p, i);
    uint64_t own = stirred(stirred((uint64_t)i, q.mass), q.charge);
    for (int c = 0; c < 3; c++) own = stirred(stirred(own, q.x[c]), q.v[c]);
    *hash += own;
}

SELV_KERNEL_1D(digest_tracers, (i), SELV_IN(tracer, t), SELV_SUM(uint64_t, hash)) {
    const tracer q = SELV_LOAD1(tracer, t, i);
    uint64_t own = stirred(stirred(stirred((uint64_t)i, q.kind), q.owner), (double)q.id);
    for (int c = 0; c < 3; c++) own = stirred(stirred(stirred(own, q.x[c]), q.v[c]), q.cell[c]);
    *hash += own;
}

SELV_KERNEL_1D(drift, (i), SELV_INOUT(particle, p), SELV_ARG(double, dt)) {
    const double x = SELV_AT1(p, i, x[0]) + dt * SELV_AT1(p, i, v[0]);
    const double y = SELV_AT1(p, i, x[1]) + dt * SELV_AT1(p, i, v[1]);
    const double z = SELV_AT1(p, i, x[2]) + dt * SELV_AT1(p, i, v[2]);
    SELV_AT1(p, i, x[0]) = x;
    SELV_AT1(p, i, x[1]) = y;
    SELV_AT1(p, i, x[2]) = z;
}

SELV_KERNEL_1D(ionise, (i), SELV_INOUT(particle, p), SELV_ARG(double, factor)) {
    SELV_AT1(p, i, charge) = factor * SELV_AT1(p, i, mass);
}

SELV_KERNEL_1D(stencil, (i), SELV_INOUT(particle, p)) {
    SELV_AT1(p, i, charge) = SELV_AT1(p, i - STENCIL_ROW, mass) + SELV_AT1(p, i - 1, mass) +
                             SELV_AT1(p, i + 1, mass) + SELV_AT1(p, i + STENCIL_ROW, mass) -
                             4 * SELV_AT1(p, i, mass);
}

SELV_KERNEL_1D(sum_rows, (row), SELV_JAGGED_INOUT(particle, p)) {
    const int64_t size = SELV_ROW_SIZE(p, row);
    double sum = 0;
    for (int64_t c = 0; c < size; c++) sum += SELV_AT_ROW(p, row, c, mass);
    SELV_AT_ROW(p, row, size - 1, charge) = sum;
}
