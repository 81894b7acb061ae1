/* Makes, moves and checks the particles. Each rank's part is the unit cube at x = rank. */
#ifndef BENCH_PARTICLES_KERNELS_H
#define BENCH_PARTICLES_KERNELS_H

#include "particles_gpu.h"

#include <selvage.h>

SELV_RECORD(particle, SELV_F64(x), SELV_F64(v), SELV_F64(mass), SELV_I64(id));

SELV_DECLARE_KERNEL(sow, SELV_OUT(particle, all), SELV_ARG(int, rank), SELV_ARG(int64_t, first_id));

/* Moves one in twenty, others in each round, into the next rank's part or the previous one's. */
SELV_DECLARE_KERNEL(stir, SELV_INOUT(particle, all), SELV_ARG(int64_t, round));

/* All that a migration has to do on one rank: one pass that wraps the positions into the unit cube. */
SELV_DECLARE_KERNEL(wrap, SELV_INOUT(particle, all));

/* Counts those that are damaged, or not where that many rounds lead; and sums a hash of the ids. */
SELV_DECLARE_KERNEL(audit, SELV_IN(particle, all), SELV_ARG(int, rank), SELV_ARG(int, ranks),
                    SELV_ARG(int64_t, each), SELV_ARG(int64_t, rounds), SELV_SUM(int64_t, wrong),
                    SELV_SUM(int64_t, hashes));

#endif
