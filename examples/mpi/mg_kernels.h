/* The operators of NAS MG. */
#ifndef MG_KERNELS_H
#define MG_KERNELS_H

#include <selvage.h>

/* The weights of a 27-point stencil. */
typedef struct stencil {
    double centre, face, edge, corner;
} stencil;

/* out = base + weights * in. `base` may be `out`. */
SELV_DECLARE_KERNEL(apply, SELV_IN(selv_f64, in), SELV_IN(selv_f64, base), SELV_OUT(selv_f64, out),
                    SELV_ARG(stencil, weights));

/* Over the coarse cells. */
SELV_DECLARE_KERNEL(restrict_to, SELV_IN(selv_f64, fine), SELV_OUT(selv_f64, coarse));

/* Over the fine cells; with `add`, on top of what they hold. */
SELV_DECLARE_KERNEL(prolong, SELV_IN(selv_f64, coarse), SELV_INOUT(selv_f64, fine), SELV_ARG(int, add));

/* Sums the squares along axis 2. */
SELV_DECLARE_KERNEL(sum_squares, SELV_IN(selv_f64, in), SELV_SUM(double, sum));

#endif
