/**
 * @file
 * One spelling of CUDA and HIP, for hand-written kernels and the host code that launches them.
 *
 * <selvage.h> does not include this header. Most kernels need none of it, and are simpler to write with
 * <selvage/kernel.h>.
 *
 * @code
 * typedef SELV_FIXED_VIEW(cell, SELV_SOA, int32_t) cells;
 *
 * SELV_GPU_KERNEL void twice(cells c, int count) {
 *     SELV_THREADS_IN_GRID(int, i, count) SELV_AT1(c, i, rho) *= 2;
 * }
 *
 * cells c;
 * selv_status status = SELV_MAKE_VIEW(u, cell, &c);
 * if (status == SELV_OK) status = selv_array_use(u, stream);
 * if (status == SELV_OK) status = SELV_GPU_LAUNCH(twice, 1024, 256, stream, c, n);
 * @endcode
 *
 * The same file also builds with a host compiler, for the `cpu` back end. The markers such as SELV_GPU_KERNEL
 * are then empty, and a launch is a plain function call. Everything that names a part of the GPU runtime,
 * from SELV_GPU() to SELV_GPU_CHECK(), exists only under nvcc and hipcc.
 *
 * @see <selvage/loops.h>, SELV_FIXED_VIEW(), SELV_HOST_DEVICE
 */
#ifndef SELVAGE_GPU_H
#define SELVAGE_GPU_H

#include <selvage.h>

/* Sets this thread's error message from a failure of the GPU runtime, for SELV_GPU_CHECK(). */
SELV_API selv_status selv_gpu_error_(const char *file, int line, const char *call, const char *text,
                                     int out_of_memory);
/* Fails unless the stream's back end has this name, which is "cpu" for NULL. */
SELV_API selv_status selv_gpu_stream_check_(const selv_stream *stream, const char *backend,
                                            const char *kernel);

#ifdef SELV_GPU_COMPILER_

/** Marks a hand-written kernel as `__global__`. It is empty under a host compiler. */
#define SELV_GPU_KERNEL __global__
/** Marks a function as `__device__`. It is empty under a host compiler. */
#define SELV_DEVICE_ONLY __device__
/** Marks a function as `__host__`. It is empty under a host compiler. */
#define SELV_HOST_ONLY __host__

/**
 * A name of the GPU runtime, without its prefix. `SELV_GPU(MemcpyAsync)` is cudaMemcpyAsync under nvcc, and
 * hipMemcpyAsync under hipcc.
 */
#ifdef __HIP__
#define SELV_GPU(name) hip##name
#else
#define SELV_GPU(name) cuda##name
#endif

/** The runtime's error code: `cudaError_t` or `hipError_t`. */
typedef SELV_GPU(Error_t) selv_gpu_error;

/** The runtime's stream: `cudaStream_t` or `hipStream_t`. */
typedef SELV_GPU(Stream_t) selv_gpu_stream;

/** The runtime's event: `cudaEvent_t` or `hipEvent_t`. */
typedef SELV_GPU(Event_t) selv_gpu_event;

#ifdef __HIP__
/** The runtime's description of a device: `cudaDeviceProp` or `hipDeviceProp_t`. */
typedef hipDeviceProp_t selv_gpu_properties;

/** Allocate pinned memory with cudaHostAlloc() or hipHostMalloc(), and give the runtime's error code. */
#define SELV_GPU_MALLOC_HOST(memory, bytes) hipHostMalloc(memory, bytes, 0)
/** Free memory from SELV_GPU_MALLOC_HOST(), and give the runtime's error code. */
#define SELV_GPU_FREE_HOST(memory) hipHostFree(memory)
/** The device attribute for the number of multiprocessors, for `SELV_GPU(DeviceGetAttribute)`. */
#define SELV_GPU_MULTIPROCESSORS hipDeviceAttributeMultiprocessorCount
#else
typedef cudaDeviceProp selv_gpu_properties;
#define SELV_GPU_MALLOC_HOST(memory, bytes) cudaHostAlloc(memory, bytes, 0)
#define SELV_GPU_FREE_HOST(memory) cudaFreeHost(memory)
#define SELV_GPU_MULTIPROCESSORS cudaDevAttrMultiProcessorCount
#endif

/**
 * Make a call of the GPU runtime, and turn its result into a selv_status. After a failure,
 * selv_error_message() names the file, the line and the call. Local and thread-safe.
 */
#define SELV_GPU_CHECK(call) selv_gpu_status_(call, __FILE__, __LINE__, #call)

static inline selv_status selv_gpu_status_(selv_gpu_error error, const char *file, int line,
                                           const char *call) {
    if (error == SELV_GPU(Success)) return SELV_OK;
    (void)SELV_GPU(GetLastError)();
    return selv_gpu_error_(file, line, call, SELV_GPU(GetErrorString)(error),
                           error == SELV_GPU(ErrorMemoryAllocation));
}

/**
 * Queue a hand-written kernel in stream order, and evaluate to a selv_status. Local and thread-safe.
 *
 * The library cannot see which arrays the kernel uses, so first pass each of them to selv_array_use(). An
 * error that an earlier call has left with the runtime is cleared, so that it is not taken for the launch's.
 *
 * @param blocks   the number of blocks, as in `<<<blocks, threads>>>`
 * @param threads  the number of threads in a block
 * @param stream   a selv_stream of the thread's current device
 * @param ...      the kernel's arguments
 * @retval SELV_ERR_ARGUMENT  the stream's back end is not the one that this file was compiled for, or the
 * stream is recording a graph
 */
#define SELV_GPU_LAUNCH(kernel, blocks, threads, stream, ...)                                         \
    (selv_gpu_stream_check_(stream, SELV_GPU_BACKEND_, #kernel)                                       \
         ? SELV_ERR_ARGUMENT                                                                          \
         : ((void)SELV_GPU(GetLastError)(),                                                           \
            kernel<<<blocks, threads, 0, (selv_gpu_stream)selv_stream_native(stream)>>>(__VA_ARGS__), \
            selv_gpu_status_(SELV_GPU(GetLastError)(), __FILE__, __LINE__, #kernel)))

#else

#define SELV_GPU_KERNEL
#define SELV_DEVICE_ONLY
#define SELV_HOST_ONLY
#define SELV_GPU_LAUNCH(kernel, blocks, threads, stream, ...) \
    (selv_gpu_stream_check_(stream, NULL, #kernel) ? SELV_ERR_ARGUMENT : (kernel(__VA_ARGS__), SELV_OK))

#endif
#endif
