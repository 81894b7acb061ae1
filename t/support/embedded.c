#include "embedded.h"

#include <selvage/mpi.h>

#include <float.h>
#include <math.h>
#include <stdint.h>

SELV_KERNEL_1D(raise_ids, (i), SELV_INOUT(cell, cells), SELV_CONST(int, power), SELV_CONST(weights, w),
               SELV_ARG(double, shift)) {
    cell c = SELV_LOAD1(cell, cells, i);
    c.rho = 1;
    for (int n = 0; n < power; n++) c.rho *= (double)c.id;
    for (int n = 0; n < 3; n++) c.rho += w.of[n] * c.tensor[0][n];
    c.rho += shift;
    SELV_STORE1(cell, cells, i, c);
}

SELV_KERNEL_1D(measure_rows, (r), SELV_JAGGED_IN(cell, rows), SELV_INOUT(selv_i32, longest),
               SELV_SUM(double, roots), SELV_MIN(double, least)) {
    SELV_ATOMIC_MAX(&SELV_VALUE(longest, value), (int32_t)SELV_ROW_SIZE(rows, r));
    *roots += sqrt((double)SELV_ROW_SIZE(rows, r));
    *least = fmin(*least, SELV_ROW_SIZE(rows, r) ? (double)SELV_AT_ROW(rows, r, 0, id) : DBL_MAX);
}

SELV_UNUSED_ static SELV_TASK(unused, SELV_OUT(int64_t, out)) {
    SELV_AT(out, 0) = 1;
}

SELV_TEAM_KERNEL_1D(survey_teams, (team), (10), 32, SELV_IN(cell, cells), SELV_CONST(int, bins),
                    SELV_SCRATCH(double, ids, 10), SELV_SUMS(int64_t, counts, bins), SELV_MINLOC(least),
                    SELV_SCATTER(double, total)) {
    double sum = 0;
    SELV_TEAM_FOR_1D(team, (i), 0) {
        ids[i - team.lo[0]] = (double)SELV_AT1(cells, i, id);
        SELV_ADD_TO(counts, SELV_AT1(cells, i, id) % bins, 1);
        selv_minloc(least, (double)SELV_AT1(cells, i, id), i, 0, 0);
    }
    SELV_TEAM_FOR(team, n, team.hi[0] - team.lo[0]) sum += ids[n];
    SELV_TEAM_SUM(team, sum);
    SELV_TEAM_ONCE(team) SELV_ADD(total, 0, sum);
}

SELV_TASK(set_first, SELV_OUT(two_faced, out)) {
    SELV_VALUE(out, first) = 1;
}
