/**
 * @file
 * Devices, contexts, streams and events.
 *
 * A back end is what runs Selvage's work: `cuda`, `hip` or `opencl` for a GPU, `cpu` for OpenMP threads, or
 * `strict`, a simulated GPU that finds a program's mistakes. A context selects one back end and one of its
 * devices, and holds the streams and memory pools on that device. Every other object belongs to a context,
 * and a process may have several.
 *
 * Calls leave the calling thread's current GPU as they found it. There are three exceptions, because a
 * GPU-aware MPI needs the rank's GPU to be current. selv_device_choose() selects it. So does
 * selv_context_create_mpi(), unless the program has chosen another. On a CUDA thread that had not chosen a
 * GPU, any call leaves the context's GPU current.
 */
#ifndef SELVAGE_CONTEXT_H
#define SELVAGE_CONTEXT_H

#include <selvage/base.h>

/** @name Devices @{ */

/** The result of selv_device_query(). */
typedef struct selv_device_info {
    char name[256];  /**< The device's product name. */
    char pci_id[32]; /**< Its PCI address, such as "0000:3b:00.0", or "" if it has none. */
    char uuid[48];   /**< An id that differs between the partitions of one card, or "". */
    size_t memory;   /**< Its memory in bytes, or 0 if that is unknown. */
} selv_device_info;

/**
 * List the back ends of this process. A back end that is listed may still have no device.
 *
 * Local and thread-safe.
 *
 * @param index  the number of the back end, from 0
 * @return Its name, which lasts as long as the process, or NULL if `index` is past the last one.
 */
SELV_API const char *selv_backend_name(int index);

/**
 * Count the devices that the named back end sees. On a node with no GPU or no driver the call succeeds, and
 * the count is 0.
 *
 * Local and thread-safe.
 *
 * @retval SELV_ERR_UNAVAILABLE  the back end is not in this build
 */
SELV_API selv_status selv_device_count(const char *backend, int *count);

/** Describe one device of the named back end. Devices count from 0. Local and thread-safe. */
SELV_API selv_status selv_device_query(const char *backend, int device, selv_device_info *info);

/** @} */

/** @name Contexts @{ */

/**
 * The value for the `device` option of a context that selects the device `index`, counting from 0. A plain
 * index will not do, because 0 means the default.
 */
#define SELV_DEVICE_INDEX(index) ((index) + 1)

/**
 * Options for selv_context_create(), selv_context_create_mpi() and selv_device_choose(). An option that the
 * program sets overrides its environment variable.
 */
typedef struct selv_context_options {
    /**
     * The name of the back end. Default: SELV_BACKEND if it is set, otherwise the GPU's back end if there is
     * a GPU, otherwise "cpu".
     */
    const char *backend;
    /**
     * The device, written as SELV_DEVICE_INDEX(n). Default: SELV_DEVICE if it is set, otherwise the library
     * chooses.
     */
    int device;
    /**
     * Whether MPI accepts pointers to device memory. Only MPI contexts use it. Default: SELV_GPU_AWARE_MPI if
     * it is set, otherwise the library asks MPI.
     */
    selv_choice gpu_aware_mpi;
    /**
     * Whether memory is pooled. With SELV_NO, each block is a separate allocation from the back end. Default:
     * SELV_POOL if it is set, otherwise yes.
     */
    selv_choice pool;
    /**
     * Whether managed memory may exceed what the device has free. Default: SELV_OVERSUBSCRIBE if it is set,
     * otherwise no.
     */
    selv_choice oversubscribe;
    /**
     * Whether to bind the process to the CPUs that are local to its GPU. Default: SELV_BIND if it is set,
     * otherwise no.
     */
    selv_choice bind;
    /**
     * Whether exchanges look for the program's mistakes, such as a ghost that is read too early or a rank
     * that never begins. Default: SELV_CHECK if it is set, otherwise no.
     */
    selv_choice check;
    /**
     * Whether, with the `peer` transport, a stream itself signals its neighbours and waits for them, so that
     * the host waits for nothing. Where the device cannot do that, the host does it in any case. Default:
     * SELV_STREAM_ORDERED if it is set, otherwise yes on `cuda` and `strict`, unless MPI runs at
     * MPI_THREAD_MULTIPLE.
     */
    selv_choice stream_ordered;
} selv_context_options;

/** A selv_context_options literal: `&SELV_CONTEXT(.backend = "cpu")`. */
#define SELV_CONTEXT(...) SELV_LITERAL_(selv_context_options, __VA_ARGS__)

/** The result of selv_context_query(). Its strings are borrowed, and last as long as the context. */
typedef struct selv_context_info {
    const char *backend; /**< The name of the back end. */
    const char *reason;  /**< Why this back end and this device were chosen. */
    int device;          /**< The index of the device, from 0. */
    int threads; /**< The OpenMP threads that run a kernel on the host, if the calling thread launches it. */
    int host_memory;      /**< Whether the host can access device memory, as on `cpu`. */
    int managed;          /**< Whether the back end has managed memory. */
    int managed_hints;    /**< Whether prefetch and advice have an effect. If not, they are skipped. */
    int64_t variants;     /**< How many variants of kernels have been loaded at run time. */
    int64_t compilations; /**< How many of those this process compiled, and did not find on disk. */
} selv_context_info;

/**
 * Create a context that does not use MPI. Unless the options or SELV_DEVICE name a device, it takes the one
 * that the process has already made current, or otherwise the first.
 *
 * Local and thread-safe. The caller destroys the context with selv_context_destroy().
 *
 * @retval SELV_ERR_UNAVAILABLE  the back end or the device that was asked for does not exist
 * @retval SELV_ERR_DEVICE       no back end was named, and the GPU's runtime fails for another reason than
 * that there is no GPU
 * @see selv_context_create_mpi()
 */
SELV_API selv_status selv_context_create(const selv_context_options *options, selv_context **context);

/**
 * Wait for the work on all of a context's streams, and give up the caller's handle. Objects that were made
 * from the context keep its device and pools alive, so they may be released before or after this call. NULL
 * is accepted.
 *
 * Collective for an MPI context, and otherwise local. No other thread may be using the handle.
 */
SELV_API selv_status selv_context_destroy(selv_context *context);

/* The same at the end of a scope, which the other ranks need not be leaving. */
SELV_API selv_status selv_context_leave_(selv_context *context);

/** Describe a context. Local and thread-safe. */
SELV_API selv_status selv_context_query(const selv_context *context, selv_context_info *info);

/**
 * Wait for the work queued on all of a context's streams.
 *
 * Local and thread-safe.
 *
 * @retval SELV_ERR_BOUNDS  a check has found a wrong access; see <selvage/view.h>
 */
SELV_API selv_status selv_context_synchronize(selv_context *context);

/**
 * Return the context's own stream, for programs that need just one.
 *
 * Local and thread-safe.
 *
 * @return A borrowed stream that lasts as long as the context, or NULL if `context` is NULL.
 */
SELV_API selv_stream *selv_context_stream(selv_context *context);

/** @} */

/**
 * @name Streams
 * Work on one stream runs in the order in which it was queued. Different streams are not ordered with each
 * other, nor with the GPU runtime's default stream. On the `cpu` back end, work is complete when the call
 * that queued it returns.
 * @{
 */

/** Create a stream. Local and thread-safe. The caller destroys it with selv_stream_destroy(). */
SELV_API selv_status selv_stream_create(selv_context *context, selv_stream **stream);

/**
 * Wrap one of the program's own GPU streams, so that Selvage's work can be queued on it.
 *
 * Local and thread-safe. The caller destroys the wrapper with selv_stream_destroy(). The native stream
 * remains the caller's, and must outlive the wrapper.
 *
 * @param native  a `cudaStream_t` or `hipStream_t` of the context's device. NULL is the legacy default
 *                stream. The per-thread default stream is refused.
 * @retval SELV_ERR_UNAVAILABLE  `native` is not NULL, and the back end has no native streams
 */
SELV_API selv_status selv_stream_wrap(selv_context *context, void *native, selv_stream **stream);

/**
 * Return the GPU stream behind a Selvage stream, so that the program can queue its own work on it.
 *
 * Local and thread-safe.
 *
 * @return A borrowed `cudaStream_t` or `hipStream_t`, or NULL if the back end has no native streams.
 */
SELV_API void *selv_stream_native(const selv_stream *stream);

/**
 * Wait for the work queued on a stream so far.
 *
 * Local and thread-safe.
 *
 * @retval SELV_ERR_BOUNDS  a check has found a wrong access; see <selvage/view.h>
 */
SELV_API selv_status selv_stream_synchronize(selv_stream *stream);

/**
 * Make the work that is queued on `stream` from now on wait for the work that `event` last recorded. The host
 * does not wait.
 *
 * Local and thread-safe.
 */
SELV_API selv_status selv_stream_wait(selv_stream *stream, selv_event *event);

/**
 * Wait for a stream's work, and then destroy the stream. NULL is accepted.
 *
 * Local. No other thread may be using the stream.
 *
 * @retval SELV_ERR_ARGUMENT  the stream came from selv_context_stream()
 */
SELV_API selv_status selv_stream_destroy(selv_stream *stream);

/** @} */

/**
 * @name Events
 * An event marks a point in a stream's work, so that the host or another stream can wait for it. An event
 * that has never been recorded counts as complete.
 *
 * Every call in this group is local, and only one thread at a time may use an event.
 * @{
 */

/** Create an event. The caller destroys it with selv_event_destroy(). */
SELV_API selv_status selv_event_create(selv_context *context, selv_event **event);

/** Make an event stand for the work queued on `stream` so far, in place of what it recorded before. */
SELV_API selv_status selv_event_record(selv_event *event, selv_stream *stream);

/** Set `*complete` to whether the work that an event recorded has finished, without waiting. */
SELV_API selv_status selv_event_test(selv_event *event, int *complete);

/** Wait for the work that an event recorded. */
SELV_API selv_status selv_event_synchronize(selv_event *event);

/** Destroy an event. A stream that was told to wait for it still does so. NULL is accepted. */
SELV_API selv_status selv_event_destroy(selv_event *event);

/** @} */
#endif
