/* The parts of bench/alloc. */
#ifndef BENCH_ALLOC_H
#define BENCH_ALLOC_H

#include <selvage.h>

#include <stdbool.h>
#include <stdlib.h>

static inline void require(bool holds, const char *otherwise) {
    if (holds) return;
    fprintf(stderr, "alloc: %s\n", otherwise);
    exit(EXIT_FAILURE);
}

static inline void check(selv_status status) {
    if (status) require(false, selv_error_message());
}

void time_pairs(selv_context *context, const selv_context_info *info);
void time_prefetch(selv_context *context);
bool replay_trace(selv_context *context, const char *path);

#endif
