/* This one file builds with cc, nvcc or hipcc. */
#include "amr_kernels.h"

#include <math.h>

SELV_INLINE double wind(int axis) {
    return axis ? 0.5 : 1;
}

SELV_INLINE double exact(int64_t i, int64_t j, double dx, double time) {
    const double x = remainder(((double)i + 0.5) * dx - 0.3 - wind(0) * time, 1.0),
                 y = remainder(((double)j + 0.5) * dx - 0.3 - wind(1) * time, 1.0);
    return exp(-(x * x + y * y) / 0.005);
}

SELV_KERNEL_2D(place_blob, (i, j), SELV_OUT(tracer, level), SELV_ARG(spacing, step)) {
    SELV_AT2(level, i, j, density) = exact(SELV_GLOBAL(level, 0, i), SELV_GLOBAL(level, 1, j), step.dx, 0);
}

/* Van Leer's limiter. */
SELV_INLINE double slope(double below, double here, double above) {
    return (here - below) * (above - here) > 0 ? 2 * (here - below) * (above - here) / (above - below) : 0;
}

/* The density that the wind brings to each face in half a step. */
SELV_KERNEL_2D(find_fluxes, (i, j), SELV_INOUT(tracer, level), SELV_ARG(spacing, step)) {
    const double here = SELV_AT2(level, i, j, density);
    const double along_x =
        slope(SELV_AT2(level, i - 1, j, density), here, SELV_AT2(level, i + 1, j, density));
    const double along_y =
        slope(SELV_AT2(level, i, j - 1, density), here, SELV_AT2(level, i, j + 1, density));
    const double later = here - (wind(0) * along_x + wind(1) * along_y) * step.dt / step.dx / 2;
    SELV_AT2(level, i, j, flux[0]) = wind(0) * (later + along_x / 2);
    SELV_AT2(level, i, j, flux[1]) = wind(1) * (later + along_y / 2);
}

SELV_KERNEL_2D(apply_fluxes, (i, j), SELV_INOUT(tracer, level), SELV_ARG(spacing, step)) {
    const double gain = (SELV_AT2(level, i - 1, j, flux[0]) - SELV_AT2(level, i, j, flux[0])) +
                        (SELV_AT2(level, i, j - 1, flux[1]) - SELV_AT2(level, i, j, flux[1]));
    SELV_AT2(level, i, j, density) += gain * step.dt / step.dx;
}

/* The boxes of the fine level start on coarse cells, so local indices halve as global ones do. */
SELV_KERNEL_2D(inject, (i, j), SELV_IN(tracer, under), SELV_OUT(tracer, fine)) {
    SELV_STORE2(tracer, fine, i, j, SELV_LOAD2(tracer, under, i >> 1, j >> 1));
}

SELV_KERNEL_2D(average, (i, j), SELV_IN(tracer, fine), SELV_OUT(tracer, under)) {
    const tracer a = SELV_LOAD2(tracer, fine, 2 * i, 2 * j), b = SELV_LOAD2(tracer, fine, 2 * i + 1, 2 * j);
    const tracer c = SELV_LOAD2(tracer, fine, 2 * i, 2 * j + 1),
                 d = SELV_LOAD2(tracer, fine, 2 * i + 1, 2 * j + 1);
    const tracer mean = {((a.density + b.density) + (c.density + d.density)) / 4,
                         {(b.flux[0] + d.flux[0]) / 2, (c.flux[1] + d.flux[1]) / 2}};
    SELV_STORE2(tracer, under, i, j, mean);
}

SELV_KERNEL_2D(tag_blocks, (i, j), SELV_IN(tracer, coarse), SELV_INOUT(selv_i32, tags)) {
    const int64_t blocks = SELV_EXTENT(tags, 0), lead = 3;
    for (int corner = 0; corner < 4 && SELV_AT2(coarse, i, j, density) > 0.01; corner++) {
        const int64_t x = (SELV_GLOBAL(coarse, 0, i) + corner % 2 * lead) / BLOCK,
                      y = (SELV_GLOBAL(coarse, 1, j) + corner / 2 * lead) / BLOCK;
        SELV_ATOMIC_MAX(&SELV_AT2(tags, x % blocks, y % blocks, value), 1);
    }
}

SELV_KERNEL_2D(survey, (i, j), SELV_IN(tracer, level), SELV_ARG(spacing, step), SELV_ARG(double, time),
               SELV_SUM(double, mass), SELV_SUM(double, error)) {
    const double density = SELV_AT2(level, i, j, density), area = step.dx * step.dx;
    *mass += density * area;
    *error += fabs(density - exact(SELV_GLOBAL(level, 0, i), SELV_GLOBAL(level, 1, j), step.dx, time)) * area;
}
