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

SELV_TASK(set_first, SELV_OUT(two_faced, out)) {
    SELV_VALUE(out, first) = 1;
}
