#include "alloc_kernels.h"

SELV_KERNEL_1D(increment, (i), SELV_INOUT(selv_f64, x)) {
    SELV_AT1(x, i, value) += 1;
}
