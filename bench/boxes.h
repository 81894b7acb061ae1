/* The cases of bench/halo with many boxes, and with copies between grids. They run on one rank. */
#ifndef BENCH_BOXES_H
#define BENCH_BOXES_H

#include <selvage.h>

enum { GHOSTS = 2, MOST_BOXES = 512 };

/* Equal cubes of doubles that follow each other in memory, with the 27 boxes around each, itself included. */
typedef struct cubes {
    int n, count;
    int64_t stride; /* in doubles */
    const int *around;
} cubes;

#ifdef __cplusplus
extern "C" {
#endif
/* Hand-written kernels for those. */
void gpu_fill_cubes(void *stream, const cubes *shape, double *data);
void gpu_smooth_cubes(void *stream, const cubes *shape, double *to, const double *from, int cells_a_thread);
#ifdef __cplusplus
}
#endif

/* Whole numbers, which depend on the global indices in a periodic cube, whose axes may be turned. */
SELV_DECLARE_KERNEL(paint_cube, SELV_OUT(selv_f64_vector, field), SELV_ARG(int64_t, side));
SELV_DECLARE_KERNEL(audit_cube, SELV_IN(selv_f64_vector, field), SELV_ARG(int64_t, side),
                    SELV_ARG(int, turns), SELV_SUM(int64_t, wrong));

/* A 7-point stencil, and the cells that do not hold its result for the painted cube. */
SELV_DECLARE_KERNEL(smooth_cube, SELV_IN(selv_f64, from), SELV_OUT(selv_f64, to));
SELV_DECLARE_KERNEL(audit_smoothed, SELV_IN(selv_f64, field), SELV_ARG(int64_t, side),
                    SELV_SUM(int64_t, wrong));

#endif
