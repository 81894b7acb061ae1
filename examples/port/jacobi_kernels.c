#include "jacobi_kernels.h"

SELV_KERNEL_2D(relax, (j, i), SELV_IN(selv_f64, u), SELV_OUT(selv_f64, v)) {
    SELV_AT2(v, j, i, value) = 0.25 * (SELV_AT2(u, j, i - 1, value) + SELV_AT2(u, j, i + 1, value) +
                                       SELV_AT2(u, j - 1, i, value) + SELV_AT2(u, j + 1, i, value));
}

SELV_KERNEL_2D(compare, (j, i), SELV_IN(selv_f64, u), SELV_IN(selv_f64, v), SELV_SUM(double, squares)) {
    const double change = SELV_AT2(v, j, i, value) - SELV_AT2(u, j, i, value);
    *squares += change * change;
}
