/* How the benchmarks that do without MPI stop on an error. */
#ifndef BENCH_REQUIRE_H
#define BENCH_REQUIRE_H

#include <selvage.h>

#include <stdbool.h>
#include <stdlib.h>

static inline void require(bool holds, const char *otherwise) {
    if (holds) return;
    fprintf(stderr, "error: %s\n", otherwise);
    exit(EXIT_FAILURE);
}

static inline void check(selv_status status) {
    if (status) require(false, selv_error_message());
}

#endif
