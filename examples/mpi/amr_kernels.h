/* A blob that a steady wind carries across the periodic unit square, and the kernels of two levels of cells.
 */
#ifndef EXAMPLES_MPI_AMR_KERNELS_H
#define EXAMPLES_MPI_AMR_KERNELS_H

#include <selvage.h>

enum { BLOCK = 8 }; /* the coarse cells along the edge of a box of the fine level */

typedef struct {
    double density;
    double flux[2]; /* through the upper face on each axis, in a unit of time and length */
} tracer;
SELV_RECORD(tracer, SELV_F64(density), SELV_F64(flux));

/* One level, and the time step, in the units of the square. */
typedef struct spacing {
    double dx, dt;
} spacing;

SELV_DECLARE_KERNEL(place_blob, SELV_OUT(tracer, level), SELV_ARG(spacing, step));
SELV_DECLARE_KERNEL(find_fluxes, SELV_INOUT(tracer, level), SELV_ARG(spacing, step));
SELV_DECLARE_KERNEL(apply_fluxes, SELV_INOUT(tracer, level), SELV_ARG(spacing, step));

/* Between the fine level and the coarse cells under it. The first gives each fine cell the values of the
 * coarse one. */
SELV_DECLARE_KERNEL(inject, SELV_IN(tracer, under), SELV_OUT(tracer, fine));
SELV_DECLARE_KERNEL(average, SELV_IN(tracer, fine), SELV_OUT(tracer, under));

/* Marks each block that the blob is in, or may reach before the next regridding. */
SELV_DECLARE_KERNEL(tag_blocks, SELV_IN(tracer, coarse), SELV_INOUT(selv_i32, tags));

/* The mass, and its distance from the exact solution at `time`. */
SELV_DECLARE_KERNEL(survey, SELV_IN(tracer, level), SELV_ARG(spacing, step), SELV_ARG(double, time),
                    SELV_SUM(double, mass), SELV_SUM(double, error));

#endif
