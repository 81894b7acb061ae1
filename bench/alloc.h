/* The parts of bench/alloc. */
#ifndef BENCH_ALLOC_H
#define BENCH_ALLOC_H

#include "require.h"

void time_pairs(selv_context *context, const selv_context_info *info);
void measure_large_blocks(selv_context *context);
void time_prefetch(selv_context *context);
bool replay_trace(selv_context *context, const char *path);

#endif
