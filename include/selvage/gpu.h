/**
 * @file
 * One spelling for CUDA and HIP, for hand-written kernels and their host code.
 *
 *     SELV_GPU_KERNEL void scale(cells v, int n) { SELV_THREADS_IN_GRID(int, i, n) SELV_AT1(v, i, rho) *= 2;
 * } status = SELV_GPU_LAUNCH(scale, 1024, 256, stream, v, n);
 *
 * With a host compiler the markers are empty and a launch is a plain call, for the `cpu` back end; the
 * runtime's names exist only under nvcc and hipcc. <selvage.h> does not include this header.
 */
#ifndef SELVAGE_GPU_H
#define SELVAGE_GPU_H

#include <selvage.h>

/** Set this thread's message from a vendor's error. For SELV_GPU_CHECK(). */
SELV_API selv_status selv_gpu_error_(const char *file, int line, const char *call, const char *text,
                                     int out_of_memory);
/* Fails unless the stream's back end has this name, which is "cpu" for NULL. */
SELV_API selv_status selv_gpu_stream_check_(const selv_stream *stream, const char *backend,
                                            const char *kernel);

#ifdef SELV_GPU_COMPILER_

#define SELV_GPU_KERNEL __global__
#define SELV_DEVICE_ONLY __device__
#define SELV_HOST_ONLY __host__

/** A name that the runtimes share: `SELV_GPU(MemcpyAsync)` is cudaMemcpyAsync or hipMemcpyAsync. */
#ifdef __HIP__
#define SELV_GPU(name) hip##name
#else
#define SELV_GPU(name) cuda##name
#endif

typedef SELV_GPU(Error_t) selv_gpu_error;
typedef SELV_GPU(Stream_t) selv_gpu_stream;
typedef SELV_GPU(Event_t) selv_gpu_event;

/** The common names that differ by more than their prefix. */
#ifdef __HIP__
typedef hipDeviceProp_t selv_gpu_properties;
#define SELV_GPU_MALLOC_HOST(memory, bytes) hipHostMalloc(memory, bytes, 0)
#define SELV_GPU_FREE_HOST(memory) hipHostFree(memory)
#define SELV_GPU_MULTIPROCESSORS hipDeviceAttributeMultiprocessorCount
#else
typedef cudaDeviceProp selv_gpu_properties;
#define SELV_GPU_MALLOC_HOST(memory, bytes) cudaHostAlloc(memory, bytes, 0)
#define SELV_GPU_FREE_HOST(memory) cudaFreeHost(memory)
#define SELV_GPU_MULTIPROCESSORS cudaDevAttrMultiProcessorCount
#endif

/** Turn a runtime call's result into a status, with a message that names the file, the line and the call. */
#define SELV_GPU_CHECK(call) selv_gpu_status_(call, __FILE__, __LINE__, #call)

static inline selv_status selv_gpu_status_(selv_gpu_error error, const char *file, int line,
                                           const char *call) {
    if (error == SELV_GPU(Success)) return SELV_OK;
    (void)SELV_GPU(GetLastError)();
    return selv_gpu_error_(file, line, call, SELV_GPU(GetErrorString)(error),
                           error == SELV_GPU(ErrorMemoryAllocation));
}

/**
 * Queue a kernel on a selv_stream of the current device, and give a status. Before it, pass the arrays that
 * it works on to selv_array_use().
 */
#define SELV_GPU_LAUNCH(kernel, blocks, threads, stream, ...)                                         \
    (selv_gpu_stream_check_(stream, SELV_GPU_BACKEND_, #kernel)                                       \
         ? SELV_ERR_ARGUMENT                                                                          \
         : (kernel<<<blocks, threads, 0, (selv_gpu_stream)selv_stream_native(stream)>>>(__VA_ARGS__), \
            selv_gpu_status_(SELV_GPU(GetLastError)(), __FILE__, __LINE__, #kernel)))

#else

#define SELV_GPU_KERNEL
#define SELV_DEVICE_ONLY
#define SELV_HOST_ONLY
#define SELV_GPU_LAUNCH(kernel, blocks, threads, stream, ...) \
    (selv_gpu_stream_check_(stream, NULL, #kernel) ? SELV_ERR_ARGUMENT : (kernel(__VA_ARGS__), SELV_OK))

#endif
#endif
