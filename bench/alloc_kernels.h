#ifndef BENCH_ALLOC_KERNELS_H
#define BENCH_ALLOC_KERNELS_H

#include <selvage.h>

SELV_DECLARE_KERNEL(increment, SELV_INOUT(selv_f64, x));

#endif
