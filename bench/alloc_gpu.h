/* The vendor's own allocators. Each call returns the seconds that `count` allocate-and-free pairs take. */
#ifndef BENCH_ALLOC_GPU_H
#define BENCH_ALLOC_GPU_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

double gpu_plain_pairs(size_t bytes, long count);

/* The stream-ordered pool, told never to give memory back. */
double gpu_async_pairs(size_t bytes, long count, int device, void *stream);

#ifdef __cplusplus
}
#endif

#endif
