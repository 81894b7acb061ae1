/* The kernels of NAS FT. Each array has whole rows along its axis 0, and each transform runs along that. */
#ifndef EXAMPLES_MPI_FT_KERNELS_H
#define EXAMPLES_MPI_FT_KERNELS_H

#include <selvage/complex.h>

typedef struct extents {
    int64_t x, y, z;
} extents;

/* The benchmark's random numbers, into an array with the axes x, y, z. */
SELV_DECLARE_KERNEL(draw_points, SELV_OUT(selv_complex, out), SELV_ARG(extents, size));

/* The powers of exp(2 pi i / n), for an array of n elements. */
SELV_DECLARE_KERNEL(find_roots, SELV_OUT(selv_complex, roots));

/* One pass of Stockham's transform, which joins those of `length` points in pairs. `roots` is at least a row
 * long. */
SELV_DECLARE_KERNEL(join_transforms, SELV_IN(selv_complex, in), SELV_OUT(selv_complex, out),
                    SELV_IN(selv_complex, roots), SELV_ARG(int64_t, length), SELV_ARG(int, sign));

/* Lets a spectrum with the axes z, x, y diffuse for a time. */
SELV_DECLARE_KERNEL(evolve, SELV_IN(selv_complex, in), SELV_OUT(selv_complex, out), SELV_ARG(extents, size),
                    SELV_ARG(double, time));

/* This rank's share of the benchmark's sum, from its pencil with the axes x, y, z. */
SELV_DECLARE_KERNEL(add_samples, SELV_IN(selv_complex, in), SELV_ARG(extents, size), SELV_SUM(double, re),
                    SELV_SUM(double, im));

#endif
