/* Allocation traces: CSV with the columns lower, upper and size. A buffer lives over [lower, upper). */
#ifndef BENCH_TRACE_H
#define BENCH_TRACE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct lifetime {
    double lower, upper;
    size_t size;
} lifetime;

/* On failure it prints the file, the line and the cause. The caller frees `*buffers` either way. */
bool trace_read(const char *path, lifetime **buffers, size_t *count);

#endif
