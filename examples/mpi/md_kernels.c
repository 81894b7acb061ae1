#include "md_kernels.h"

/* Jenkins's one-at-a-time hash, of little-endian bytes that are read as signed. */
SELV_INLINE uint32_t absorb(uint32_t hash, uint64_t bits, int bytes) {
    for (; bytes; bytes--, bits >>= 8) {
        hash += (uint32_t)(bits & 127) - (uint32_t)(bits & 128);
        hash += hash << 10;
        hash ^= hash >> 6;
    }
    return hash;
}

SELV_INLINE uint64_t seed_at(const double x[3]) {
    uint32_t hash = absorb(0, 87287, 4);
    for (int a = 0; a < 3; a++) {
        const union {
            double real;
            uint64_t bits;
        } both = {x[a]};
        hash = absorb(hash, both.bits, 8);
    }
    hash += hash << 3;
    hash ^= hash >> 11;
    hash += hash << 15;
    hash &= (1U << 27) - 1;
    return hash ? hash : 1;
}

SELV_KERNEL_1D(crystallise, (i), SELV_OUT(atom, atoms), SELV_ARG(int64_t, first), SELV_ARG(int64_t, cells),
               SELV_ARG(double, spacing), SELV_SUM(double, px), SELV_SUM(double, py), SELV_SUM(double, pz),
               SELV_SUM(double, squares)) {
    const uint64_t modulus = 2147483647;
    atom made = {{0}, {0}, {0}, first + i};
    const int64_t basis = made.id % 4;
    for (int64_t a = 0, cell = made.id / 4; a < 3; a++, cell /= cells)
        made.x[a] = ((double)(cell % cells) + (basis && basis != 3 - a ? 0.5 : 0)) * spacing;
    uint64_t state = seed_at(made.x);
    for (int a = -5; a < 3; a++) {
        state = 16807 * state % modulus;
        if (a >= 0) made.v[a] = (double)state / (double)modulus - 0.5;
    }
    SELV_STORE1(atom, atoms, i, made);
    *px += made.v[0];
    *py += made.v[1];
    *pz += made.v[2];
    *squares += made.v[0] * made.v[0] + made.v[1] * made.v[1] + made.v[2] * made.v[2];
}

SELV_KERNEL_1D(rescale, (i), SELV_INOUT(atom, atoms), SELV_ARG(triple, drift), SELV_ARG(double, factor)) {
    for (int a = 0; a < 3; a++) SELV_AT1(atoms, i, v[a]) = (SELV_AT1(atoms, i, v[a]) - drift.of[a]) * factor;
}

/* From the atom j to the atom i. */
#define APART(i, j)                                              \
    {                                                            \
        SELV_AT1(atoms, i, x[0]) - SELV_AT1(atoms, j, x[0]),     \
            SELV_AT1(atoms, i, x[1]) - SELV_AT1(atoms, j, x[1]), \
            SELV_AT1(atoms, i, x[2]) - SELV_AT1(atoms, j, x[2])  \
    }

SELV_INLINE double square(const double d[3]) {
    return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

/* Parity shares the pairs out evenly. In a small box an atom meets its own images, of which half count. */
SELV_INLINE int keeps(int64_t ours, int64_t theirs, const double d[3]) {
    if (ours != theirs) return (ours < theirs) == ((ours ^ theirs) & 1);
    return (d[0] != 0 ? d[0] : d[1] != 0 ? d[1] : d[2]) > 0;
}

SELV_KERNEL_2D(find_pairs, (lane, i), SELV_IN(atom, atoms), SELV_JAGGED_IN(selv_i64, bins),
               SELV_ARG(binning, in), SELV_JAGGED_INOUT(selv_i32, pairs), SELV_ARG(pairing, way)) {
    int64_t lo[3], hi[3];
    SELV_UNROLL
    for (int a = 0; a < 3; a++) {
        lo[a] = selv_bin_of(SELV_AT1(atoms, i, x[a]) - in.reach, in.lo[a], in.hi[a], in.cells[a]);
        hi[a] = selv_bin_of(SELV_AT1(atoms, i, x[a]) + in.reach, in.lo[a], in.hi[a], in.cells[a]);
    }
    for (int64_t z = lo[2]; z <= hi[2]; z++) {
        for (int64_t y = lo[1]; y <= hi[1]; y++) {
            /* The cells along axis 0 follow each other in the flat array. */
            const int64_t row = in.cells[0] * (y + in.cells[1] * z);
            const int64_t end = SELV_ROW_START(bins, row + hi[0]) + SELV_ROW_SIZE(bins, row + hi[0]);
            for (int64_t n = SELV_ROW_START(bins, row + lo[0]) + lane; n < end; n += way.lanes) {
                const int64_t j = SELV_AT1(bins, n, value);
                const double d[] = APART(i, j);
                if (square(d) > in.reach * in.reach ||
                    !(way.full ? i != j : keeps(SELV_AT1(atoms, i, id), SELV_AT1(atoms, j, id), d)))
                    continue;
                const int64_t column = SELV_APPEND(pairs, i);
                if (column >= 0) SELV_AT_ROW(pairs, i, column, value) = (int32_t)j;
            }
        }
    }
}

SELV_KERNEL_2D(add_forces, (lane, i), SELV_INOUT(atom, atoms), SELV_JAGGED_IN(selv_i32, pairs),
               SELV_ARG(double, cutoff), SELV_ARG(pairing, way)) {
    const int64_t count = SELV_ROW_SIZE(pairs, i);
    double force[] = {0, 0, 0};
    for (int64_t n = lane; n < count; n += way.lanes) {
        const int64_t j = SELV_AT_ROW(pairs, i, n, value);
        const double d[] = APART(i, j);
        if (square(d) >= cutoff * cutoff) continue;
        const double r2 = 1 / square(d), r6 = r2 * r2 * r2, push = 48 * r6 * (r6 - 0.5) * r2;
        SELV_UNROLL
        for (int a = 0; a < 3; a++) {
            force[a] += push * d[a];
            if (!way.full) SELV_ATOMIC_ADD(&SELV_AT1(atoms, j, f[a]), -push * d[a]);
        }
    }
    SELV_UNROLL
    for (int a = 0; a < 3; a++) SELV_ATOMIC_ADD(&SELV_AT1(atoms, i, f[a]), force[a]);
}

SELV_KERNEL_1D(survey, (i), SELV_IN(atom, atoms), SELV_JAGGED_IN(selv_i32, pairs), SELV_ARG(double, cutoff),
               SELV_ARG(double, share), SELV_SUM(double, energy), SELV_SUM(double, virial),
               SELV_SUM(double, squares), SELV_SUM(double, listed)) {
    const int64_t count = SELV_ROW_SIZE(pairs, i);
    for (int64_t n = 0; n < count; n++) {
        const int64_t j = SELV_AT_ROW(pairs, i, n, value);
        const double d[] = APART(i, j);
        if (square(d) >= cutoff * cutoff) continue;
        const double r2 = 1 / square(d), r6 = r2 * r2 * r2;
        *energy += share * 4 * r6 * (r6 - 1);
        *virial += share * 48 * r6 * (r6 - 0.5);
    }
    for (int a = 0; a < 3; a++) *squares += SELV_AT1(atoms, i, v[a]) * SELV_AT1(atoms, i, v[a]);
    *listed += share * (double)count;
}

SELV_KERNEL_1D(advance, (i), SELV_INOUT(atom, atoms), SELV_ARG(double, kick), SELV_ARG(double, drift)) {
    SELV_UNROLL
    for (int a = 0; a < 3; a++) {
        SELV_AT1(atoms, i, v[a]) += kick * SELV_AT1(atoms, i, f[a]);
        SELV_AT1(atoms, i, x[a]) += drift * SELV_AT1(atoms, i, v[a]);
    }
}
