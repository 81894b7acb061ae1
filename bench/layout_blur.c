/* Built through selvage-embed, so that on a GPU both kernels come from one compiler. */
#include "layout_kernels.h"

SELV_INLINE double blurred(SELV_CONST_VIEW(selv_f64) in, int64_t i, int radius) {
    double sum = 0;
    SELV_UNROLL
    for (int d = -radius; d <= radius; d++) sum += SELV_AT1(in, i + d, value) * (1.0 / (1 + d * d));
    return sum;
}

SELV_KERNEL_1D(blur_generic, (i), SELV_IN(selv_f64, in), SELV_OUT(selv_f64, out), SELV_ARG(int, radius)) {
    SELV_AT1(out, i, value) = blurred(in, i, radius);
}

SELV_KERNEL_1D(blur_specialised, (i), SELV_IN(selv_f64, in), SELV_OUT(selv_f64, out),
               SELV_CONST(int, radius)) {
    SELV_AT1(out, i, value) = blurred(in, i, radius);
}
