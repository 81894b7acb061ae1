/* What the parts of bench/particles share. */
#ifndef BENCH_PARTICLES_H
#define BENCH_PARTICLES_H

#include "../examples/common.h"
#include "particles_gpu.h"

typedef struct bench {
    int64_t count; /* of particles on each rank */
    long repeats;
    selv_layout layout;
    int rank, ranks;
    bool gpu, gpu_aware;
    selv_context *context;
    selv_stream *stream;
    selv_allocator *device, *pinned; /* plain ones, for the baselines' buffers */
} bench;

/* Opens the rest of a bench whose first three members are set. Its blocks end with it. */
bench bench_open(bench given);
void bench_close(const bench *it);
void *block(selv_allocator *from, size_t bytes);

/* The clock, once all ranks are idle; and the seconds from then to a synchronised stream. */
double start_timing(const bench *it);
double stop_timing(const bench *it, double start);

/* The median microseconds of the slowest rank. */
double microseconds(double *samples, long count);
void print_row(const char *test, const char *method, double figure, const char *unit, double ours);

/* The baselines' buffers of one exchange, with the stretch for each rank in bytes. `pinned` is for an MPI
 * that is not GPU-aware. */
enum { SEND, RECEIVE };
typedef struct consignment {
    char *device[2], *pinned[2];
    int *first[2], *bytes[2];
} consignment;

consignment consignment_open(const bench *it, size_t room);
void consign(const bench *it, const consignment *goods);
void consignment_close(const consignment *goods);

void time_migration(bench given);
void time_scaling(bench given);
void time_index_exchange(bench given, int lists);

#endif
