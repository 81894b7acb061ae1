/* Allocation traces. The first line is "id,lower,upper,size", and each other line has those four whole
 * numbers for a buffer that lives over [lower, upper). Lines end in LF or CRLF. */
#ifndef BENCH_TRACE_H
#define BENCH_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct lifetime {
    uint64_t lower, upper;
    size_t size;
} lifetime;

/* On failure it prints the file, the line and the cause. The caller frees `*buffers` either way. */
bool trace_read(const char *path, lifetime **buffers, size_t *count);

#endif
