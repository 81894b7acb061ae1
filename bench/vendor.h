/* The baselines call the vendor's runtime themselves: GPU(Malloc) is cudaMalloc or hipMalloc. */
#ifndef BENCH_VENDOR_H
#define BENCH_VENDOR_H

#include <stdio.h>
#include <stdlib.h>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define IN_PLACE
#else
#define GPU(name) cuda##name
/* Without this nvcc copies an argument that is indexed at run time to each thread's local memory. */
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define IN_PLACE __grid_constant__
#else
#define IN_PLACE
#endif
#endif

static inline void must(GPU(Error_t) error) {
    if (error == GPU(Success)) return;
    fprintf(stderr, "a baseline failed: %s\n", GPU(GetErrorString)(error));
    abort();
}

#endif
