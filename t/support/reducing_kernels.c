#include "reducing_kernels.h"

#define GLOBAL(v) SELV_GLOBAL(v, 0, i), SELV_GLOBAL(v, 1, j), SELV_GLOBAL(v, 2, k)

SELV_KERNEL_3D(set_levels, (i, j, k), SELV_OUT(double, u)) {
    SELV_AT(u, i, j, k) = (double)level_of(GLOBAL(u));
}

SELV_TEAM_KERNEL_1D(poke_scratch, (team), (1), 32, SELV_ARG(const int, n), SELV_SCRATCH(float, first, 5),
                    SELV_SCRATCH(int, second, 1)) {
    SELV_TEAM_ONCE(team) first[n] = 1;
}

SELV_KERNEL_3D(extremes, (i, j, k), SELV_IN(const double, u), SELV_MINLOC(least), SELV_MAXLOC(most)) {
    selv_minloc(least, SELV_AT(u, i, j, k), GLOBAL(u));
    selv_maxloc(most, SELV_AT(u, i, j, k), GLOBAL(u));
}

SELV_INLINE hull no_hull(void) {
    const hull none = {{INT16_MAX, INT16_MAX, INT16_MAX}, {-1, -1, -1}, 0};
    return none;
}

SELV_INLINE hull joined(hull a, hull b) {
    for (int n = 0; n < 3; n++) {
        if (b.lo[n] < a.lo[n]) a.lo[n] = b.lo[n];
        if (b.hi[n] > a.hi[n]) a.hi[n] = b.hi[n];
    }
    a.cells = (int16_t)(a.cells + b.cells);
    return a;
}

SELV_KERNEL_3D(own_operators, (i, j, k), SELV_IN(double, u), SELV_PRODUCT(int, sign),
               SELV_REDUCE(hull, fives, joined, no_hull()), SELV_SUM(float, total)) {
    const int level = (int)SELV_AT(u, i, j, k);
    const int16_t x = (int16_t)SELV_GLOBAL(u, 0, i), y = (int16_t)SELV_GLOBAL(u, 1, j),
                  z = (int16_t)SELV_GLOBAL(u, 2, k);
    const hull own = {{x, y, z}, {x, y, z}, 1};
    *sign *= level % 2 ? -1 : 1;
    if (level == 5) *fives = joined(*fives, own);
    *total += (float)level;
}

SELV_KERNEL_3D(histograms, (i, j, k), SELV_IN(double, u), SELV_ARG(int, levels), SELV_ARG(int64_t, planes),
               SELV_SUMS(int32_t, counts, levels), SELV_SUMS(float, profile, planes),
               SELV_SUMS(double, inexact, 2)) {
    SELV_ADD_TO(counts, (int64_t)SELV_AT(u, i, j, k), 1);
    if (planes) SELV_ADD_TO(profile, SELV_GLOBAL(u, 2, k), SELV_AT(u, i, j, k));
    SELV_ADD_TO(inexact, 0, 1 / (1 + SELV_AT(u, i, j, k)));
    SELV_ADD_TO(inexact, 1, -1 / (3 + SELV_AT(u, i, j, k)));
}

SELV_INLINE void fill_tank(SELV_SCATTER_VIEW(tank) tanks, int64_t level, int64_t side) {
    SELV_ADD2(tanks, level, side, share, 0.5F);
    SELV_ADD2(tanks, level, side, mass[side], (double)level);
    SELV_ADD2(tanks, level, side, hits, -1);
    SELV_ADD2(tanks, level, side, ids, (int64_t)1 << 40);
}

SELV_KERNEL_3D(pour, (i, j, k), SELV_IN(double, u), SELV_SCATTER(tank, tanks), SELV_SCATTER(double, spread)) {
    fill_tank(tanks, (int64_t)SELV_AT(u, i, j, k), SELV_GLOBAL(u, 1, j) % 2);
    SELV_ADD(spread, i, j, k, 1);
    SELV_ADD(spread, i + 1, j, k, SELV_AT(u, i, j, k));
}

SELV_KERNEL_3D(pour_and_count, (i, j, k), SELV_IN(double, u), SELV_SCATTER(int64_t, counts),
               SELV_SUM(int64_t, cells)) {
    SELV_ADD(counts, (int64_t)SELV_AT(u, i, j, k), 1);
    ++*cells;
}

SELV_KERNEL_2D(look_up, (i, j), SELV_IN(cell, in), SELV_IN(point, table), SELV_IN(point, value),
               SELV_OUT(cell, out)) {
    SELV_AT2(out, i, j, rho) = SELV_AT2(in, i, j, u[0]) * SELV_AT1(table, SELV_AT2(in, i, j, id) % 7, x) +
                               SELV_VALUE(value, y) + SELV_AT2(in, i + 1, j, u[1]);
}

SELV_INLINE float y_of(SELV_CONST_VIEW(point) points, int64_t i) {
    return SELV_AT1(points, i, y);
}

SELV_KERNEL_1D(echo, (i), SELV_IN(point, read), SELV_OUT(point, written), SELV_OUT(cell, out)) {
    if (i >= 7) return;
    SELV_AT1(written, i, y) = (float)(50 + i);
    SELV_AT1(out, i, rho) = y_of(read, i) + 1000 * y_of(written, i);
}

SELV_TEAM_KERNEL_3D(tiled_corners, (team), (12, 5, 3), 96, SELV_IN(cell, in), SELV_OUT(cell, out)) {
    SELV_SHARED double near[3 + 2][5 + 2][12 + 2];
    SELV_TEAM_FOR_3D(team, (i, j, k), 1)
    near[k - team.lo[2] + 1][j - team.lo[1] + 1][i - team.lo[0] + 1] = (double)SELV_AT3(in, i, j, k, id);
    SELV_TEAM_FOR_3D(team, (i, j, k), 0) {
        const int64_t x = i - team.lo[0], y = j - team.lo[1], z = k - team.lo[2];
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the first loop fills it */
        SELV_AT3(out, i, j, k, rho) += near[z][y][x] + near[z + 2][y + 2][x + 2];
    }
}

SELV_TEAM_KERNEL_2D(tile_statistics, (team), (5, 3), 64, SELV_IN(double, u), SELV_OUT(double, out),
                    SELV_SUM(int64_t, teams), SELV_MAXLOC(peak), SELV_SUMS(double, widths, 6)) {
    double sum = 0, most = -1;
    int least = 99;
    SELV_TEAM_FOR_2D(team, (i, j), 0) {
        sum += SELV_AT(u, i, j);
        most = selv_maximum(most, SELV_AT(u, i, j));
        if (SELV_AT(u, i, j) < least) least = (int)SELV_AT(u, i, j);
        selv_maxloc(peak, SELV_AT(u, i, j), SELV_GLOBAL(u, 0, i), SELV_GLOBAL(u, 1, j), 0);
    }
    SELV_TEAM_SUM(team, sum);
    SELV_TEAM_MAX(team, most);
    SELV_TEAM_MIN(team, least);
    SELV_TEAM_FOR_2D(team, (i, j), 0) SELV_AT(out, i, j) = sum - most + 1000 * least;
    SELV_TEAM_ONCE(team) {
        ++*teams;
        SELV_ADD_TO(widths, team.hi[0] - team.lo[0], 1);
    }
}

SELV_INLINE int32_t exclusive_or(int32_t a, int32_t b) {
    return a ^ b;
}

SELV_TEAM_KERNEL_1D(reverse_rows, (team), (1), 1024, SELV_INOUT(int32_t, rows), SELV_ARG(int, length),
                    SELV_SCRATCH(char, odd, 3), SELV_SCRATCH(int64_t, row, length),
                    SELV_SCATTER(int32_t, bits)) {
    int32_t all = 0;
    for (int64_t n = team.rank; n < length; n += team.size)
        all ^= (int32_t)(row[n] = SELV_AT(rows, n, team.lo[0]));
    if (!team.rank) odd[0] = odd[1] = odd[2] = 1;
    SELV_TEAM_BARRIER(team);
    SELV_TEAM_FOR(team, n, length) SELV_AT(rows, n, team.lo[0]) = odd[2] * (int32_t)row[length - 1 - n];
    SELV_TEAM_REDUCE(team, all, exclusive_or);
    SELV_TEAM_ONCE(team) SELV_ADD(bits, team.lo[0] % 2, all);
}
