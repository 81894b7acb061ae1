/* The particle of bench/particles, and the GPU code of its baselines. */
#ifndef BENCH_PARTICLES_GPU_H
#define BENCH_PARTICLES_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct particle {
    double x[3], v[3], mass;
    int64_t id;
} particle;

/* The ranks stand in a ring along axis 0, each with a unit cube. All pointers but `starts` are the device's.
 */
typedef struct sorting {
    int rank, ranks, count;
    particle *particles;
    particle *sorted; /* if not NULL, indices are sorted and the particles gathered here; else they are sorted
                         in place */
    int *keys, *order;
    char *scratch;
    size_t scratch_bytes;
    int *starts; /* the result: where the particles for each rank begin. Those that stay come before them all
                  */
} sorting;

/* Whether the build has Thrust, which gpu_sort() needs. */
bool gpu_sorts(void);

/* Wraps the positions, sorts all particles by destination, and waits. */
void gpu_sort(void *stream, const sorting *job);

void gpu_gather(void *stream, double *buffer, const double *member, const int *indices, int count);
void gpu_scatter(void *stream, double *member, const double *buffer, const int *indices, int count);

#ifdef __cplusplus
}
#endif

#endif
