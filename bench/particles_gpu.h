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

/* Two ranks stand in a ring along axis 0, each with a unit cube. All pointers but `leavers` are the device's.
 */
typedef struct selection {
    int rank, count, room; /* the last is the most that may leave */
    particle *particles, *sent, *received;
    int *holes, *selected;
    int *leavers; /* pinned */
    char *scratch;
    size_t scratch_bytes;
} selection;

/* Whether the build has CUB, which gpu_pack_leavers() needs. */
bool gpu_selects(void);

/* Selects the leavers, packs them, and waits for their number. */
void gpu_pack_leavers(void *stream, const selection *job);

/* Wraps the arrivals into the leavers' places or behind the last particle, and closes the holes that are
 * left. */
void gpu_place_arrivals(void *stream, const selection *job, int arrivals);

enum { MEMBERS = 8, MOST_LISTS = 26 };

/* Lists of one length, each of which lies member after member at its place in a buffer. */
typedef struct gathering {
    double *members[MEMBERS];
    const int *indices; /* list after list */
    int lists, length;
    int place[MOST_LISTS];
} gathering;

/* One kernel for all lists and members, into the buffer or out of it. */
void gpu_gather(void *stream, const gathering *job, double *buffer, bool scatters);

#ifdef __cplusplus
}
#endif

#endif
