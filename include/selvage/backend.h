/**
 * @file
 * The interface for adding a back end of the program's own.
 *
 * A back end is a table of operations, a selv_backend. The built-in back ends fill in the same table. Four
 * operations are required: `allocate`, `free`, `copy` and `launch`. With those alone, the back end gets
 * pools, containers, kernels, algorithms and halo exchange. Any other operation may be left NULL, and then
 * has the default that its comment gives.
 *
 * @code
 * selv_backend_register(&SELV_BACKEND(.name = "mine", .allocate = my_allocate, .free = my_free,
 *                                     .copy = my_copy, .launch = my_launch));
 * selv_context_create(&SELV_CONTEXT(.backend = "mine"), &ctx);
 * @endcode
 *
 * A launch receives the kernel as it was compiled for the host, so the device must be able to run host code.
 * That code needs access to device memory only while a launch is running.
 *
 * The library may call the operations from several threads at once. An operation reports a failure by
 * returning the result of selv_backend_fail(). Three parameters recur:
 *
 * - `user` is the table's own `user` member.
 * - `state` is what `open` returned for the context.
 * - `stream` is the back end's handle of a stream, as `stream_create` returned it. It is NULL if the back end
 *   has no streams.
 */
#ifndef SELVAGE_BACKEND_H
#define SELVAGE_BACKEND_H

#include <selvage/base.h>
#include <selvage/context.h>
#include <selvage/detail/tiles.h>
#include <selvage/managed.h>
#include <selvage/memory.h>
#include <selvage/range.h>

/** The direction of a copy. Every memory space but SELV_SPACE_DEVICE counts as the host. */
typedef enum selv_route {
    SELV_HOST_TO_HOST = 0,
    SELV_HOST_TO_DEVICE = 1,
    SELV_DEVICE_TO_HOST = 2,
    SELV_DEVICE_TO_DEVICE = 3
} selv_route;

/** A contiguous range of memory. */
typedef struct selv_span {
    const void *start;
    size_t bytes;
} selv_span;

/**
 * A kernel for the back end to run, with its arguments and its range. It is valid only during the operation
 * that receives it. To run it later, keep a copy from selv_work_copy().
 */
typedef struct selv_work {
    const char *name; /**< The kernel's name, as a static string. */
    /**
     * Run the kernel over `part`, which is any box within one of `boxes`. Parts that do not overlap may run
     * concurrently.
     */
    void (*run)(const void *arguments, const selv_box *part);
    const void *arguments; /**< The kernel's arguments, to be passed to `run`. */
    size_t arguments_size; /**< Their size in bytes. */
    /** The range. Each box has three axes, even for a kernel with more, and none is empty. */
    const selv_box *boxes;
    size_t box_count;
    int64_t grain;            /**< The fewest indices that are worth a thread of their own. */
    const selv_span *touched; /**< The containers and buffers that the kernel is known to use. */
    size_t touched_count;
    const char *gpu_backend_;
    selv_gpu_launcher_ gpu_[SELV_LAUNCHERS_];
    void *const *gpu_functions_;    /* of a kernel that was compiled at run time: as many, or NULL */
    const selv_chunk_ *gpu_chunks_; /* if not NULL, the only box has an index for each of these */
    /* Its threads, its scratch memory and its finish. With reductions it has the blocks too, and work without
     * boxes then only folds. */
    selv_blocks_ gpu_shape_;
    int gpu_axes_;                       /* of a GPU's kernel whose boxes have more than three; else 0 */
    const int32_t *gpu_tile_;            /* of a team kernel, and static; else NULL */
    const struct selv_own_kernel_ *own_; /* where the source of one of the library's kernels is; else NULL */
} selv_work;

/**
 * The location of one scalar in each cell of a box, in any layout. The `reduce` operation receives its input
 * in this form, and reads it with selv_column_at().
 */
typedef struct selv_column {
    char *base; /**< The address of the scalar in the element number 0. */
    /**
     * `first` is the element number of the box's first cell, and `stride` is the step in element numbers
     * along each axis. `lane` is the bytes from one element to the next within a tile of SELV_TILE elements,
     * and `tile` is the bytes from one tile to the next.
     */
    int64_t first, stride[SELV_MAX_AXES], lane, tile;
    int64_t step;   /**< The bytes from this scalar to the next component of the same member. */
    selv_type type; /**< The type of the scalar. */
} selv_column;

/**
 * Return the address of a column's scalar in the cell (i, j, k). The indices count from 0 at the first cell
 * of the box. Local and thread-safe, and kernels may call it.
 */
SELV_INLINE char *selv_column_at(const selv_column *column, int64_t i, int64_t j, int64_t k) {
    const int64_t n = column->first + i * column->stride[0] + j * column->stride[1] + k * column->stride[2];
    return column->base + (n >> SELV_TILE_BITS_) * column->tile + (n & (SELV_TILE - 1)) * column->lane;
}

/** A scalar, widened to the 64-bit type of its kind: floating-point, signed or unsigned. */
typedef union selv_number {
    double f64;
    int64_t i64;
    uint64_t u64;
} selv_number;

/** Two arrays in device memory for the `sort` operation: keys, and the value that goes with each. */
typedef struct selv_pairs {
    uint64_t *keys;
    int64_t *values;
} selv_pairs;

/**
 * Temporary device memory for the `reduce`, `scan` and `sort` operations. As with CUB, each of them is called
 * twice. In the first call `start` is NULL, and the operation only sets `bytes` to what it needs. In the
 * second, `start` points to that much memory, and the operation does its work.
 */
typedef struct selv_scratch {
    void *start;
    size_t bytes;
} selv_scratch;

/** Whatever another process on the node needs to map shared memory, such as a CUDA IPC handle. */
typedef struct selv_share_key {
    uint64_t words[16];
} selv_share_key;

/** The flags of a back end. Combine them with `|`. */
enum {
    /** The host and MPI can access device memory at any time. */
    SELV_BACKEND_HOST_MEMORY = 1,
    /** `allocate` serves pinned memory too. Without this flag, pinned memory is ordinary host memory. */
    SELV_BACKEND_PINNED = 2,
    /** `allocate` serves managed memory too. Without this flag, there is no managed memory. */
    SELV_BACKEND_MANAGED = 4,
    /** The library fills each new block with bytes of 0xff. */
    SELV_BACKEND_POISON = 8,
    /** The library checks kernels and exchanges for wrong accesses, as it does on `strict`. */
    SELV_BACKEND_CHECKS = 16
};

/** The operations of a back end, for selv_backend_register(). */
typedef struct selv_backend {
    const char *name; /**< The name that selects the back end: up to 31 characters, in either case. */
    void *user;       /**< Passed to the operations that have a `user` parameter. */
    uint64_t flags;   /**< SELV_BACKEND_* flags. */

    /**
     * Allocate idle memory, aligned to SELV_ALIGNMENT, or to a page if it is managed. Fail with
     * SELV_ERR_MEMORY if there is not enough. Required.
     */
    selv_status (*allocate)(void *state, selv_space space, size_t bytes, void **memory);
    /** Free memory from `allocate`. No queued work uses it any more. Required. */
    void (*free)(void *state, selv_space space, void *memory, size_t bytes);
    /** Copy bytes, in stream order. Required. */
    selv_status (*copy)(void *state, void *stream, void *to, const void *from, size_t bytes,
                        selv_route route);
    /** Run a kernel over its whole range, in stream order. Required. */
    selv_status (*launch)(void *state, void *stream, const selv_work *work);

    /** Count the devices. With a count of 0 it may also fail, to say why. Default: one device. */
    selv_status (*device_count)(void *user, int *count);
    /** Describe a device in `info`, which arrives zeroed. Default: a device with the back end's name. */
    selv_status (*device_query)(void *user, int device, selv_device_info *info);
    /** Return the device that the program has made current, or -1. Default: there is none. */
    int (*device_current)(void *user);
    /** Make a device current. Default: nothing is done. */
    selv_status (*device_select)(void *user, int device);
    /** Create the state for one context on a device. Default: `state` is `user`. */
    selv_status (*open)(void *user, int device, void **state);
    /** Destroy the state of a context. Default: nothing is done. */
    void (*close)(void *state);

    /**
     * Wait for a stream's work. Even if this fails, none of that work may run afterwards. Default: all work
     * is complete when its operation returns.
     */
    selv_status (*synchronize)(void *state, void *stream);
    /** Set bytes to `value`, in stream order. It is never used for SELV_SPACE_HOST. Default: a `launch`. */
    selv_status (*fill)(void *state, void *stream, void *to, unsigned char value, size_t bytes);
    /** Run one of the library's own kernels that pack, unpack or convert data. Default: `launch`. */
    selv_status (*move)(void *state, void *stream, const selv_work *work);
    /**
     * Report the device's free and total memory. Default: they are unknown, so that the library cannot keep
     * managed memory from oversubscribing the device.
     */
    selv_status (*memory_query)(void *state, size_t *free_bytes, size_t *total_bytes);
    /** Return the space of memory that the library did not allocate. Default: SELV_SPACE_HOST. */
    selv_space (*classify)(void *state, const void *pointer);
    /** Return the index of the device that holds memory which `classify` has called device memory. Default:
     * it is the context's device. */
    int (*device_of)(void *state, const void *pointer);

    /**
     * Create a stream. Give this and the next seven operations together with `synchronize`, or give none of
     * the eight. Default: all of a context's streams are one and the same.
     */
    selv_status (*stream_create)(void *state, void **stream);
    /** Destroy a stream. */
    void (*stream_destroy)(void *state, void *stream);
    /** Make a stream's later work wait for the work that an event last recorded. */
    selv_status (*stream_wait)(void *state, void *stream, void *event);
    /** Create an event. */
    selv_status (*event_create)(void *state, void **event);
    /** Destroy an event. */
    void (*event_destroy)(void *state, void *event);
    /** Make an event stand for the work queued on a stream so far. */
    selv_status (*event_record)(void *state, void *event, void *stream);
    /** Set `*complete` to whether an event's work has finished, without waiting. */
    selv_status (*event_test)(void *state, void *event, int *complete);
    /** Wait for an event's work. */
    selv_status (*event_synchronize)(void *state, void *event);

    /**
     * Return whether the device takes hints for managed memory. Give this and the next three operations, or
     * none of them. Their ranges are always whole pages. Default: hints are skipped.
     */
    int (*has_hints)(void *state);
    /** Migrate pages to `location`, in stream order. */
    selv_status (*prefetch)(void *state, void *stream, selv_span pages, int location);
    /** Give advice on pages. */
    selv_status (*advise)(void *state, selv_span pages, selv_advice advice, int location);
    /** Report the hints that hold for all of the pages. */
    selv_status (*hints_query)(void *state, selv_span pages, selv_hints *hints);

    /**
     * Called before the library passes a buffer in device memory to a GPU-aware MPI. Default: nothing is
     * done.
     */
    selv_status (*lend)(void *state, selv_span buffer);
    /** Called when MPI has finished with a buffer that was passed to `lend`. Default: nothing is done. */
    void (*reclaim)(void *state, selv_span buffer);

    /**
     * Compute the sum, minimum or maximum of a column into `result`, which is in device memory, in stream
     * order. `extent` has the box's size on each of three axes. The library reduces arrays with more axes
     * itself. Default: the library's own kernels.
     */
    selv_status (*reduce)(void *state, void *stream, const selv_column *column, const int64_t *extent,
                          selv_op op, selv_number *result, selv_scratch *scratch);
    /**
     * Replace `values` with their exclusive prefix sums, in stream order. Default: the library's own kernels.
     */
    selv_status (*scan)(void *state, void *stream, uint64_t *values, int64_t count, selv_scratch *scratch);
    /**
     * Sort pairs stably by the lowest `bits` bits of their keys, from `from` into `to`, in stream order. It
     * may overwrite `from`. Default: the library's own kernels.
     */
    selv_status (*sort)(void *state, void *stream, selv_pairs to, selv_pairs from, int64_t count, int bits,
                        selv_scratch *scratch);

    /**
     * Allocate whole pages of device memory that other processes on the node can map, and describe them in
     * `key`. This and the next three operations enable the `peer` transport. Give all four or none. Default:
     * all messages go through MPI.
     */
    selv_status (*share)(void *state, size_t bytes, void **memory, selv_share_key *key);
    /** Free memory from `share`, in the process that allocated it. */
    void (*unshare)(void *state, void *memory, size_t bytes, const selv_share_key *key);
    /** Map the memory that another process's `key` describes. After SELV_ERR_DEVICE, the library does not try
     * to map that process's memory again. */
    selv_status (*map)(void *state, const selv_share_key *key, size_t bytes, void **memory);
    /** Remove a mapping that `map` made. */
    void (*unmap)(void *state, void *memory, size_t bytes);

    /**
     * Open a named range on this thread for a profiler, or close the last one if `name` is NULL. Default:
     * nothing is done.
     */
    void (*annotate)(void *state, const char *name);
    const struct selv_capabilities_ *capabilities_; /* of the built-in back ends */
} selv_backend;

/** A selv_backend literal: `&SELV_BACKEND(.name = "mine", .allocate = my_allocate, ...)`. */
#define SELV_BACKEND(...) SELV_LITERAL_(selv_backend, __VA_ARGS__)

/**
 * Add a back end for the life of the process. It can then be chosen by name, like a built-in one. The table
 * is copied. A process can have up to 16 back ends.
 *
 * Local and thread-safe.
 *
 * @retval SELV_ERR_ARGUMENT  the name is taken, a required operation is missing, or a set of operations that
 *                            go together is incomplete
 */
SELV_API selv_status selv_backend_register(const selv_backend *backend);

#ifndef SELV_OPENCL_
/**
 * Record why an operation failed, in the manner of printf(), so that selv_error_message() reports it to the
 * calling thread.
 *
 * Local and thread-safe.
 *
 * @return `status`, for the operation to return in turn.
 */
SELV_API selv_status selv_backend_fail(selv_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#endif

/** Run a kernel over its whole range now, on the host's OpenMP threads, and wait. Local and thread-safe. */
SELV_API selv_status selv_work_run(const selv_work *work);

/**
 * Copy a kernel's selv_work together with its arguments and lists, so that it can run after the operation
 * that received it has returned.
 *
 * Local and thread-safe. The caller destroys the copy with selv_work_destroy().
 */
SELV_API selv_status selv_work_copy(const selv_work *work, selv_work **copy);

/** Destroy a copy that selv_work_copy() made. NULL is accepted. Local and thread-safe. */
SELV_API selv_status selv_work_destroy(selv_work *copy);

#endif
