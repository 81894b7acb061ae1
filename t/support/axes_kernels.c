#include "axes_kernels.h"

SELV_KERNEL_4D(visit_4d, (i, j, k, l), SELV_INOUT(int32_t, visits)) {
    SELV_AT4(visits, i, j, k, l, value) += 1;
}

SELV_KERNEL_5D(visit_5d, (i, j, k, l, m), SELV_INOUT(int32_t, visits)) {
    SELV_AT5(visits, i, j, k, l, m, value) += 1;
}

SELV_KERNEL_6D(visit_6d, (i, j, k, l, m, n), SELV_INOUT(int32_t, visits)) {
    SELV_AT(visits, i, j, k, l, m, n) += 1;
}

SELV_KERNEL_6D(label_6d, (i, j, k, l, m, n), SELV_OUT(phase, out)) {
    const phase made = {label_at(SELV_GLOBAL(out, 0, i), SELV_GLOBAL(out, 1, j), SELV_GLOBAL(out, 2, k),
                                 SELV_GLOBAL(out, 3, l), SELV_GLOBAL(out, 4, m), SELV_GLOBAL(out, 5, n)),
                        {(int32_t)SELV_GLOBAL_EXTENT(out, 3), (int32_t)SELV_GLOBAL_EXTENT(out, 5)}};
    SELV_STORE6(phase, out, i, j, k, l, m, n, made);
}

SELV_KERNEL_6D(differences_6d, (i, j, k, l, m, n), SELV_IN(phase, in), SELV_OUT(phase, out)) {
    phase made = SELV_LOAD6(phase, in, i, j, k, l, m, n);
    made.label = 0;
    SELV_UNROLL
    for (int a = 0; a < 6; a++) {
        made.label += (a + 1) * SELV_AT6(in, i + (a == 0), j + (a == 1), k + (a == 2), l + (a == 3),
                                         m + (a == 4), n + (a == 5), label) -
                      SELV_AT6(in, i - (a == 0), j - (a == 1), k - (a == 2), l - (a == 3), m - (a == 4),
                               n - (a == 5), label);
    }
    SELV_STORE6(phase, out, i, j, k, l, m, n, made);
}

SELV_KERNEL_3D(moment, (i, j, k), SELV_IN(phase, in), SELV_OUT(double, density)) {
    double sum = 0;
    for (int64_t n = 0; n < SELV_EXTENT(in, 5); n++)
        for (int64_t m = 0; m < SELV_EXTENT(in, 4); m++)
            for (int64_t l = 0; l < SELV_EXTENT(in, 3); l++) sum += SELV_AT6(in, i, j, k, l, m, n, label);
    SELV_AT(density, i, j, k) = sum;
}

SELV_KERNEL_6D(survey_6d, (i, j, k, l, m, n), SELV_IN(phase, in), SELV_SCATTER(double, marginal),
               SELV_SUM(double, total), SELV_MAXLOC6(most), SELV_MINLOC6(least)) {
    const double label = SELV_AT6(in, i, j, k, l, m, n, label);
    const int64_t x = SELV_GLOBAL(in, 0, i), y = SELV_GLOBAL(in, 1, j), z = SELV_GLOBAL(in, 2, k),
                  u = SELV_GLOBAL(in, 3, l), v = SELV_GLOBAL(in, 4, m), w = SELV_GLOBAL(in, 5, n);
    SELV_ADD(marginal, 0, u, v, w, label);
    *total += label;
    selv_maxloc6(most, label, x, y, z, u, v, w);
    selv_minloc6(least, u + v + w == 1 && x == 2 ? -1 : 0, x, y, z, u, v, w);
}

SELV_KERNEL_4D(sum_indices_4d, (i, j, k, l), SELV_SUM(int64_t, total)) {
    *total += l;
}

SELV_KERNEL_1D(read_with, (i), SELV_IN(int32_t, in), SELV_ARG(int, indices), SELV_ARG(int64_t, last),
               SELV_SUM(int64_t, total)) {
    *total += indices == 3   ? SELV_AT(in, i, 0, last)
              : indices == 4 ? SELV_AT(in, i, 0, 0, last)
                             : SELV_AT(in, i, 0, 0, 0, last);
}

SELV_KERNEL_2D(spread_row, (i, j), SELV_IN(phase, table), SELV_OUT(phase, out)) {
    SELV_AT2(out, i, j, label) = SELV_AT1(table, i, label);
}
