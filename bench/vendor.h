/* The baselines call the vendor's runtime themselves: GPU(Malloc) is cudaMalloc or hipMalloc. */
#ifndef BENCH_VENDOR_H
#define BENCH_VENDOR_H

#include <stdio.h>
#include <stdlib.h>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

static inline void must(GPU(Error_t) error) {
    if (error == GPU(Success)) return;
    fprintf(stderr, "a baseline failed: %s\n", GPU(GetErrorString)(error));
    abort();
}

#endif
