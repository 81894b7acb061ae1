/**
 * @file
 * Devices, contexts, streams and events.
 *
 * A context binds one back end, one of its devices, and the streams and pools on it. A process may have
 * several. Calls leave a thread's current GPU as they found it; a CUDA thread that had chosen none keeps
 * the context's, since a GPU-aware MPI needs one.
 */
#ifndef SELVAGE_CONTEXT_H
#define SELVAGE_CONTEXT_H

#include <selvage/base.h>

/** @name Devices @{ */

typedef struct selv_device_info {
    char name[256];
    char pci_id[32]; /**< "0000:3b:00.0", or "" if it has none */
    char uuid[48];   /**< tells the partitions of one card apart, or "" */
    size_t memory;   /**< in bytes; 0 if unknown */
} selv_device_info;

/**
 * The name of the back end `index` of this process, or NULL past the last. A back end that is listed may
 * still have no device. Local and thread-safe; the string lasts as long as the process.
 */
SELV_API const char *selv_backend_name(int index);

/**
 * Count the devices that a back end sees: 0 on a node with no GPU or no driver. Local and thread-safe.
 *
 * @retval SELV_ERR_UNAVAILABLE  the back end is not in this build
 */
SELV_API selv_status selv_device_count(const char *backend, int *count);

/** Describe one device of a back end. Local and thread-safe. */
SELV_API selv_status selv_device_query(const char *backend, int device, selv_device_info *info);

/** @} @name Contexts @{ */

/** The value of selv_context_options::device that asks for the device `index`. */
#define SELV_DEVICE_INDEX(index) ((index) + 1)

/** An option that is left at zero falls to the environment variable named beside it. */
typedef struct selv_context_options {
    const char *backend;       /**< SELV_BACKEND; else the GPU if there is one, else "cpu" */
    int device;                /**< SELV_DEVICE_INDEX(n); SELV_DEVICE; else the library chooses */
    selv_choice gpu_aware_mpi; /**< SELV_GPU_AWARE_MPI; else MPI is asked. For MPI contexts */
    selv_choice pool;          /**< SELV_POOL; else yes. With no, each block is its own allocation */
    selv_choice oversubscribe; /**< SELV_OVERSUBSCRIBE; else no: managed memory must fit the device */
    selv_choice bind;  /**< SELV_BIND; else no. With yes, the process moves to the CPUs beside its GPU */
    selv_choice check; /**< SELV_CHECK; else no. With yes, exchanges look for the program's mistakes */
} selv_context_options;
#define SELV_CONTEXT(...) SELV_LITERAL_(selv_context_options, __VA_ARGS__)

typedef struct selv_context_info {
    const char *backend; /**< this and the next last as long as the context */
    const char *reason;  /**< why this back end and this device */
    int device;
    int host_memory;      /**< whether the host may touch device memory, as on `cpu` */
    int managed;          /**< whether there is managed memory */
    int managed_hints;    /**< whether prefetch and advice act; if not, they are skipped */
    int64_t variants;     /**< of kernels, loaded at run time */
    int64_t compilations; /**< those of them that this process compiled itself */
} selv_context_info;

/**
 * Create a context, without MPI. Its device is the one that the process has chosen, or else the first.
 * Local and thread-safe. The caller destroys it.
 *
 * @retval SELV_ERR_UNAVAILABLE  the back end or the device asked for is not there
 */
SELV_API selv_status selv_context_create(const selv_context_options *options, selv_context **context);

/**
 * Wait for the context's streams and give up the caller's hold on it. Objects made from it keep its
 * device and pools alive, so they may be released before or after. Accepts NULL.
 *
 * Collective for an MPI context, else local. No other thread may be using the handle.
 */
SELV_API selv_status selv_context_destroy(selv_context *context);

/** Describe a context. Local and thread-safe. */
SELV_API selv_status selv_context_query(const selv_context *context, selv_context_info *info);

/** Wait for the work queued on all the context's streams. Local and thread-safe. */
SELV_API selv_status selv_context_synchronize(selv_context *context);

/** A stream that the context owns, for programs that need just one; NULL for NULL. Local, thread-safe. */
SELV_API selv_stream *selv_context_stream(selv_context *context);

/** @} @name Streams
 * Work on one stream runs in the order queued. Streams are not ordered among themselves, nor with the
 * vendor's default stream. On `cpu`, work is complete when its call returns. @{ */

/** Create a stream. Local and thread-safe. The caller destroys it. */
SELV_API selv_status selv_stream_create(selv_context *context, selv_stream **stream);

/**
 * Queue Selvage's work on a `cudaStream_t` or `hipStream_t` of the context's device; NULL is the legacy
 * default stream, and the per-thread one is refused. The caller keeps the native stream, and destroys it
 * after the wrapper. Local and thread-safe.
 *
 * @retval SELV_ERR_UNAVAILABLE  `native` is not NULL, and the back end has no native streams
 */
SELV_API selv_status selv_stream_wrap(selv_context *context, void *native, selv_stream **stream);

/** The stream's `cudaStream_t` or `hipStream_t`, borrowed; else NULL. Local and thread-safe. */
SELV_API void *selv_stream_native(const selv_stream *stream);

/** Wait for the work queued so far. Local and thread-safe. */
SELV_API selv_status selv_stream_synchronize(selv_stream *stream);

/** Order the stream's later work after the event's last record, without waiting. Local, thread-safe. */
SELV_API selv_status selv_stream_wait(selv_stream *stream, selv_event *event);

/** Wait for the stream's work, then destroy it. Accepts NULL. Local; no other thread may be using it. */
SELV_API selv_status selv_stream_destroy(selv_stream *stream);

/** @} @name Events
 * An event marks a point on a stream. One that was never recorded is complete. These calls are local,
 * for one thread per event. @{ */

/** Create an event. The caller destroys it. */
SELV_API selv_status selv_event_create(selv_context *context, selv_event **event);

/** Mark the work queued so far on `stream`. */
SELV_API selv_status selv_event_record(selv_event *event, selv_stream *stream);

/** Say whether the marked work is complete. */
SELV_API selv_status selv_event_test(selv_event *event, int *complete);

/** Wait for the marked work. */
SELV_API selv_status selv_event_synchronize(selv_event *event);

/** Destroy an event; waits already queued on it still hold. Accepts NULL. */
SELV_API selv_status selv_event_destroy(selv_event *event);

/** @} */
#endif
