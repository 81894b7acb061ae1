/* Gives every cell a value of its own, and checks every ghost. */
#ifndef BENCH_HALO_KERNELS_H
#define BENCH_HALO_KERNELS_H

#include <selvage.h>

typedef struct pattern {
    int64_t period[3];
    int64_t salt; /* differs for each field and each trial */
} pattern;

/* Ghosts get -1. */
SELV_DECLARE_KERNEL(paint_f64, SELV_OUT(selv_f64_vector, field), SELV_ARG(pattern, with));
SELV_DECLARE_KERNEL(paint_f32, SELV_OUT(selv_f32_vector, field), SELV_ARG(pattern, with));

/* Counts the scalars that differ from those of their cell's owner. */
SELV_DECLARE_KERNEL(audit_f64, SELV_IN(selv_f64_vector, field), SELV_ARG(pattern, with),
                    SELV_SUM(int64_t, wrong));
SELV_DECLARE_KERNEL(audit_f32, SELV_IN(selv_f32_vector, field), SELV_ARG(pattern, with),
                    SELV_SUM(int64_t, wrong));

#endif
