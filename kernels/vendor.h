/* One spelling for the CUDA and HIP runtimes: GPU(Malloc) is cudaMalloc or hipMalloc. */
#ifndef SELVI_KERNELS_VENDOR_H
#define SELVI_KERNELS_VENDOR_H

#if defined(SELVI_WITH_HIP) || defined(__HIP__)
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#define GPU_NAME "hip"
/* Without the second flag it would not be coherent while a kernel runs, as CUDA's is. */
#define GPU_PINNED_ALLOC(memory, bytes) \
    hipHostMalloc(memory, bytes, hipHostMallocPortable | hipHostMallocMapped)
#define GPU_PINNED_FREE hipHostFree
typedef hipDeviceProp_t gpu_properties;
#else
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#define GPU_NAME "cuda"
#define GPU_PINNED_ALLOC(memory, bytes) cudaHostAlloc(memory, bytes, cudaHostAllocPortable)
#define GPU_PINNED_FREE cudaFreeHost
typedef struct cudaDeviceProp gpu_properties;
#endif

typedef GPU(Error_t) gpu_error;
typedef GPU(Stream_t) gpu_stream;
typedef GPU(Event_t) gpu_event;

#endif
