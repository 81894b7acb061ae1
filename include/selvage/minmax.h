/**
 * @file
 * Minima and maxima that keep a NaN, for kernels and for the host.
 *
 *     *largest = selv_maximum(*largest, fabs(residual));
 *
 * A comparison, fmin() and fmax() all pass over a NaN, so a solver that has diverged can seem to have
 * converged. These functions give a NaN if either argument is one, also under -ffast-math.
 */
#ifndef SELVAGE_MINMAX_H
#define SELVAGE_MINMAX_H

#include <selvage/base.h>

/** The smaller of two doubles, or a NaN if either is one. Local and thread-safe. */
SELV_INLINE double selv_minimum(double a, double b) {
    return SELV_REPLACES_(SELV_OP_MIN, double, a, b) ? b : a;
}

/** The larger of two doubles, or a NaN if either is one. Local and thread-safe. */
SELV_INLINE double selv_maximum(double a, double b) {
    return SELV_REPLACES_(SELV_OP_MAX, double, a, b) ? b : a;
}

/** The smaller of two floats, or a NaN if either is one. Local and thread-safe. */
SELV_INLINE float selv_minimumf(float a, float b) {
    return (float)selv_minimum(a, b);
}

/** The larger of two floats, or a NaN if either is one. Local and thread-safe. */
SELV_INLINE float selv_maximumf(float a, float b) {
    return (float)selv_maximum(a, b);
}

#endif
