#include "axes.h"

/* Small enough for a float to hold a stencil's sum exactly. */
SELV_INLINE int32_t painted(int64_t side, const int64_t at[SELV_MAX_AXES]) {
    uint32_t n = 0;
    for (int a = 0; a < SELV_MAX_AXES; a++)
        n = n * (uint32_t)side + (uint32_t)(at[a] + side) % (uint32_t)side;
    return (int32_t)(1 + (n * 2654435761U >> 14));
}

SELV_INLINE int axes_outside(int64_t side, const int64_t at[SELV_MAX_AXES]) {
    int count = 0;
    for (int a = 0; a < SELV_MAX_AXES; a++) count += at[a] < 0 || at[a] >= side;
    return count;
}

enum { ENTRIES = COLOURS * COLOURS };
#define ENTRY(q) toward[(q) / ENTRIES].at[(q) / COLOURS % COLOURS][(q) % COLOURS]

SELV_KERNEL_4D(paint_links, (x, y, z, t), SELV_OUT(links, field)) {
    const int64_t at[SELV_MAX_AXES] = {x, y, z, t, 0, 0};
    const double value = painted(SELV_EXTENT(field, 0), at);
    for (int q = 0; q < DIRECTIONS * ENTRIES; q++) {
        SELV_AT4(field, x, y, z, t, ENTRY(q).re) = value * (q + 1);
        SELV_AT4(field, x, y, z, t, ENTRY(q).im) = -value * (q + 1);
    }
}

SELV_KERNEL_4D(audit_links, (x, y, z, t), SELV_IN(links, field), SELV_SUM(int64_t, wrong)) {
    const int64_t at[SELV_MAX_AXES] = {x, y, z, t, 0, 0}, side = SELV_EXTENT(field, 0);
    const double value = axes_outside(side, at) > 1 ? 0 : painted(side, at);
    for (int q = 0; q < DIRECTIONS * ENTRIES; q++)
        *wrong += SELV_AT4(field, x, y, z, t, ENTRY(q).re) != value * (q + 1) ||
                  SELV_AT4(field, x, y, z, t, ENTRY(q).im) != -value * (q + 1);
}

SELV_KERNEL_6D(paint_phase_space, (i, j, k, l, m, n), SELV_OUT(float, field)) {
    const int64_t at[SELV_MAX_AXES] = {i, j, k, l, m, n};
    SELV_AT6(field, i, j, k, l, m, n, value) = (float)painted(SELV_EXTENT(field, 0), at);
}

SELV_KERNEL_6D(audit_phase_space, (i, j, k, l, m, n), SELV_IN(float, field), SELV_SUM(int64_t, wrong)) {
    const int64_t at[SELV_MAX_AXES] = {i, j, k, l, m, n}, side = SELV_EXTENT(field, 0);
    *wrong += SELV_AT6(field, i, j, k, l, m, n, value) !=
              (float)(axes_outside(side, at) > 1 ? 0 : painted(side, at));
}

#define STORED(a, b, c, d, e, f) SELV_AT6(from, i + (a), j + (b), k + (c), l + (d), m + (e), n + (f), value)
#define PAIR(a, b, c, d, e, f) (STORED(-(a), -(b), -(c), -(d), -(e), -(f)) + STORED(a, b, c, d, e, f))

SELV_KERNEL_6D(smooth_phase_space, (i, j, k, l, m, n), SELV_IN(float, from), SELV_OUT(float, to)) {
    SELV_AT6(to, i, j, k, l, m, n, value) =
        PAIR(1, 0, 0, 0, 0, 0) + PAIR(0, 1, 0, 0, 0, 0) + PAIR(0, 0, 1, 0, 0, 0) + PAIR(0, 0, 0, 1, 0, 0) +
        PAIR(0, 0, 0, 0, 1, 0) + PAIR(0, 0, 0, 0, 0, 1) - 12 * STORED(0, 0, 0, 0, 0, 0);
}

SELV_KERNEL_6D(audit_smoothed_phase_space, (i, j, k, l, m, n), SELV_IN(float, field),
               SELV_SUM(int64_t, wrong)) {
    int64_t at[SELV_MAX_AXES] = {i, j, k, l, m, n};
    int32_t wanted = -12 * painted(SELV_EXTENT(field, 0), at);
    for (int a = 0; a < SELV_MAX_AXES; a++) {
        for (int64_t step = -1; step <= 1; step += 2) {
            at[a] += step;
            wanted += painted(SELV_EXTENT(field, 0), at);
            at[a] -= step;
        }
    }
    *wrong += SELV_AT6(field, i, j, k, l, m, n, value) != (float)wanted;
}
