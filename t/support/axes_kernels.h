/* Kernels for the tests of more than three axes. */
#ifndef T_SUPPORT_AXES_KERNELS_H
#define T_SUPPORT_AXES_KERNELS_H

#include <selvage.h>

typedef struct {
    double label;
    int32_t extents[2];
} phase;
SELV_RECORD(phase, SELV_F64(label), SELV_I32(extents));

/* Each index is one or two decimal digits of it. */
SELV_INLINE double label_at(int64_t i, int64_t j, int64_t k, int64_t l, int64_t m, int64_t n) {
    return (double)(i + 100 * (j + 10 * (k + 10 * (l + 10 * (m + 10 * n)))));
}

SELV_DECLARE_KERNEL(visit_4d, SELV_INOUT(int32_t, visits));
SELV_DECLARE_KERNEL(visit_5d, SELV_INOUT(int32_t, visits));
SELV_DECLARE_KERNEL(visit_6d, SELV_INOUT(int32_t, visits));

/* Sets the label of the global index, and the extents of the whole grid on the axes 3 and 5. */
SELV_DECLARE_KERNEL(label_6d, SELV_OUT(phase, out));

/* Sets each label to the sum over the axes a of (a + 1) times the one above, less the one below. */
SELV_DECLARE_KERNEL(differences_6d, SELV_IN(phase, in), SELV_OUT(phase, out));

/* A kernel of three axes, which sums the labels over the upper three. */
SELV_DECLARE_KERNEL(moment, SELV_IN(phase, in), SELV_OUT(double, density));

/* Also adds each label to the cell (0, l, m, n) of `marginal`. */
SELV_DECLARE_KERNEL(survey_6d, SELV_IN(phase, in), SELV_SCATTER(double, marginal), SELV_SUM(double, total),
                    SELV_MAXLOC6(most), SELV_MINLOC6(least));

/* Adds up the last index. */
SELV_DECLARE_KERNEL(sum_indices_4d, SELV_SUM(int64_t, total));

/* Reads the first cell with so many indices, the last of which is `last`. */
SELV_DECLARE_KERNEL(read_with, SELV_IN(int32_t, in), SELV_ARG(int, indices), SELV_ARG(int64_t, last),
                    SELV_SUM(int64_t, total));

/* Copies a table of one axis to each row. */
SELV_DECLARE_KERNEL(spread_row, SELV_IN(phase, table), SELV_OUT(phase, out));

#endif
