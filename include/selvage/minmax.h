/**
 * @file
 * Minima and maxima that keep a NaN, for kernels and for host code.
 *
 * A plain comparison, fmin() and fmax() all ignore a NaN, so a solver that has diverged can seem to have
 * converged. The functions here return a NaN if either argument is one, even under -ffast-math.
 *
 * @code
 * SELV_KERNEL_1D(max_norm, (i), SELV_IN(selv_f64, residual), SELV_MAX(double, largest)) {
 *     *largest = selv_maximum(*largest, fabs(SELV_AT1(residual, i, value)));
 * }
 * @endcode
 */
#ifndef SELVAGE_MINMAX_H
#define SELVAGE_MINMAX_H

#include <selvage/base.h>

/** Return the smaller of two doubles, or a NaN if either is one. Local and thread-safe. */
SELV_INLINE double selv_minimum(double a, double b) {
    return SELV_REPLACES_(SELV_OP_MIN, double, a, b) ? b : a;
}

/** Return the larger of two doubles, or a NaN if either is one. Local and thread-safe. */
SELV_INLINE double selv_maximum(double a, double b) {
    return SELV_REPLACES_(SELV_OP_MAX, double, a, b) ? b : a;
}

/** Return the smaller of two floats, or a NaN if either is one. Local and thread-safe. */
SELV_INLINE float selv_minimumf(float a, float b) {
    return (float)selv_minimum(a, b);
}

/** Return the larger of two floats, or a NaN if either is one. Local and thread-safe. */
SELV_INLINE float selv_maximumf(float a, float b) {
    return (float)selv_maximum(a, b);
}

#endif
