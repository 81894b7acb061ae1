/* The kernels of bench/step. */
#ifndef BENCH_STEP_KERNELS_H
#define BENCH_STEP_KERNELS_H

#include <selvage.h>

/* Small whole numbers, so that sums of their products are exact in any order. */
SELV_DECLARE_KERNEL(seed, SELV_OUT(selv_f64, u));
SELV_DECLARE_KERNEL(diffuse, SELV_IN(selv_f64, u), SELV_OUT(selv_f64, v));
SELV_DECLARE_KERNEL(dot, SELV_IN(selv_f64, u), SELV_IN(selv_f64, v), SELV_SUM(double, sum));
SELV_DECLARE_KERNEL(add_up, SELV_IN(selv_f64, u), SELV_SUM(double, sum));
SELV_DECLARE_KERNEL(do_nothing, SELV_IN(selv_f64, u));

#endif
