/* The data of bench/io: every value follows from its place, or from its particle's id. */
#ifndef BENCH_IO_KERNELS_H
#define BENCH_IO_KERNELS_H

#include <selvage.h>

enum { SIDE = 256 };

/* Both take 64 bytes. */
typedef struct {
    double rho, u[3], q[4];
} fluid;
SELV_RECORD(fluid, SELV_F64(rho), SELV_F64(u), SELV_F64(q));

typedef struct {
    double x[3], v[3], mass;
    int64_t id;
} particle;
SELV_RECORD(particle, SELV_F64(x), SELV_F64(v), SELV_F64(mass), SELV_I64(id));

SELV_DECLARE_KERNEL(fill_cells, SELV_OUT(fluid, cells));
SELV_DECLARE_KERNEL(count_right_cells, SELV_IN(fluid, cells), SELV_SUM(int64_t, right));

/* One particle lies in each cell of a grid of SIDE^2 cells a plane. */
SELV_DECLARE_KERNEL(fill_particles, SELV_OUT(particle, particles), SELV_ARG(int64_t, first));
SELV_DECLARE_KERNEL(count_right_particles, SELV_IN(particle, particles), SELV_SUM(int64_t, right));

#endif
