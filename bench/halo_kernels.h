/* Gives every cell a value of its own, and checks every ghost. */
#ifndef BENCH_HALO_KERNELS_H
#define BENCH_HALO_KERNELS_H

#include <selvage.h>

typedef struct pattern {
    int64_t period[3];
    double salt; /* differs for each field and each trial */
} pattern;

/* Ghosts get -1. */
SELV_DECLARE_KERNEL(paint, SELV_OUT(selv_f64, field), SELV_ARG(pattern, with));

/* Over the axes 0 and 1: adds the wrong cells along axis 2, ghosts included, to `wrong`. */
SELV_DECLARE_KERNEL(count_wrong, SELV_IN(selv_f64, field), SELV_ARG(pattern, with), SELV_ARG(int, width),
                    SELV_INOUT(selv_i32, wrong));

#endif
