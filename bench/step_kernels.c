#include "step_kernels.h"

SELV_KERNEL_3D(seed, (i, j, k), SELV_OUT(selv_f64, u)) {
    SELV_AT3(u, i, j, k, value) = (double)((i * i + 3 * j + 5 * k * j) % 11);
}

SELV_KERNEL_3D(diffuse, (i, j, k), SELV_IN(selv_f64, u), SELV_OUT(selv_f64, v)) {
    SELV_AT3(v, i, j, k, value) = 0.25 * SELV_AT3(u, i, j, k, value) +
                                  0.125 * (SELV_AT3(u, i - 1, j, k, value) + SELV_AT3(u, i + 1, j, k, value) +
                                           SELV_AT3(u, i, j - 1, k, value) + SELV_AT3(u, i, j + 1, k, value) +
                                           SELV_AT3(u, i, j, k - 1, value) + SELV_AT3(u, i, j, k + 1, value));
}

SELV_KERNEL_3D(dot, (i, j, k), SELV_IN(selv_f64, u), SELV_IN(selv_f64, v), SELV_SUM(double, sum)) {
    *sum += SELV_AT3(u, i, j, k, value) * SELV_AT3(v, i, j, k, value);
}

SELV_KERNEL_3D(add_up, (i, j, k), SELV_IN(selv_f64, u), SELV_SUM(double, sum)) {
    *sum += SELV_AT3(u, i, j, k, value);
}

SELV_KERNEL_1D(do_nothing, (i), SELV_IN(selv_f64, u)) {
    (void)u;
}
