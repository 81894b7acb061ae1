/* The D3Q19 lattice, and the kernels of the Taylor-Green vortex on it. */
#ifndef EXAMPLES_MPI_LBM_KERNELS_H
#define EXAMPLES_MPI_LBM_KERNELS_H

#include <selvage.h>

enum { DIRECTIONS = 19 };

/* The populations as they are after their collision. */
typedef struct {
    double f[DIRECTIONS];
} site;
SELV_RECORD(site, SELV_F64(f));

typedef struct {
    double u[3];
} velocity;
SELV_RECORD(velocity, SELV_F64(u));

/* The vortex turns in the plane of the two axes after `axis`. */
typedef struct vortex {
    int64_t size;
    int64_t axis;
    double speed, wavenumber;
} vortex;

/* The direction q along an axis: at rest, then to the six faces, then to the twelve edges. */
SELV_INLINE int heading(int q, int axis) {
    if (q < 7) return q && (q - 1) / 2 == axis ? 1 - 2 * ((q - 1) % 2) : 0;
    const int plane = (q - 7) / 4, corner = (q - 7) % 4;
    return axis == plane ? 1 - 2 * (corner % 2) : axis == (plane + 1) % 3 ? 1 - 2 * (corner / 2) : 0;
}

SELV_DECLARE_KERNEL(stir, SELV_OUT(site, out), SELV_ARG(vortex, flow));
SELV_DECLARE_KERNEL(stream_and_collide, SELV_IN(site, in), SELV_OUT(site, out), SELV_ARG(double, rate));
SELV_DECLARE_KERNEL(survey, SELV_IN(site, in), SELV_ARG(int64_t, size), SELV_SUM(double, energy),
                    SELV_SUM(uint64_t, checksum));
SELV_DECLARE_KERNEL(find_velocities, SELV_IN(site, in), SELV_OUT(velocity, out));
/* Writes the velocities in the first of the vortex's planes, at their global indices. */
SELV_DECLARE_KERNEL(sample, SELV_IN(site, in), SELV_ARG(vortex, flow), SELV_OUT(velocity, plane));

#endif
