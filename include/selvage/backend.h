/**
 * @file
 * Back ends that programs supply. The built-in ones fill the same table.
 *
 * Four operations are required: allocate, free, copy and launch. From them the back end gets pools,
 * containers, kernels, algorithms and halo exchange. Its device memory need be addressable only during a
 * launch. Any other operation may be left NULL, and then has the default stated beside it.
 *
 * Operations may be called from several threads at once. They report failure with selv_backend_fail().
 * `state` is what `open` gave. `queue` is what `stream_create` gave, or NULL.
 */
#ifndef SELVAGE_BACKEND_H
#define SELVAGE_BACKEND_H

#include <selvage/base.h>
#include <selvage/context.h>
#include <selvage/detail/tiles.h>
#include <selvage/managed.h>
#include <selvage/memory.h>
#include <selvage/range.h>

/** Which ends of a copy are device memory. All other spaces count as the host. */
typedef enum selv_route {
    SELV_HOST_TO_HOST = 0,
    SELV_HOST_TO_DEVICE = 1,
    SELV_DEVICE_TO_HOST = 2,
    SELV_DEVICE_TO_DEVICE = 3
} selv_route;

typedef struct selv_span {
    const void *start;
    size_t bytes;
} selv_span;

/** A kernel compiled for the host, with its range. It lasts only for the call; see selv_work_copy(). */
typedef struct selv_work {
    const char *name; /**< static */
    /** Runs any part of one of `boxes`. Parts that do not overlap may run at once. */
    void (*run)(const void *arguments, const selv_box *part);
    const void *arguments;
    size_t arguments_size;
    const selv_box *boxes; /**< each has three axes and is not empty */
    size_t box_count;
    int64_t grain;            /**< the fewest indices that are worth a thread */
    const selv_span *touched; /**< the containers and buffers that it is known to use */
    size_t touched_count;
    const char *gpu_backend_;
    selv_gpu_launcher_ gpu_;
    void *gpu_function_;
    int64_t gpu_blocks_;
} selv_work;

/** One scalar of each cell of a box, whose indices count from 0. */
typedef struct selv_column {
    char *base;
    int64_t first, stride[SELV_MAX_AXES], lane, tile;
    selv_type type;
} selv_column;

SELV_INLINE char *selv_column_at(const selv_column *column, int64_t i, int64_t j, int64_t k) {
    const int64_t n = column->first + i * column->stride[0] + j * column->stride[1] + k * column->stride[2];
    return column->base + (n >> SELV_TILE_BITS_) * column->tile + (n & (SELV_TILE - 1)) * column->lane;
}

/** A scalar in the widest type of its kind. */
typedef union selv_number {
    double f64;
    int64_t i64;
    uint64_t u64;
} selv_number;

typedef struct selv_pairs {
    uint64_t *keys;
    int64_t *values;
} selv_pairs;

/** An algorithm is called twice: with a NULL `start` only to set `bytes`, and then with that device memory.
 */
typedef struct selv_scratch {
    void *start;
    size_t bytes;
} selv_scratch;

/** What another process of the node needs to map shared memory. */
typedef struct selv_share_key {
    uint64_t words[16];
} selv_share_key;

enum {
    SELV_BACKEND_HOST_MEMORY = 1, /**< the host and MPI may touch device memory */
    SELV_BACKEND_PINNED = 2,      /**< `allocate` serves pinned memory too; else it is plain host memory */
    SELV_BACKEND_MANAGED = 4,     /**< `allocate` serves managed memory too; else there is none */
    SELV_BACKEND_POISON = 8,      /**< the library fills each fresh block with 0xff */
    SELV_BACKEND_CHECKS = 16      /**< the library checks kernels and exchanges, as on `strict` */
};

typedef struct selv_backend {
    const char *name; /**< up to 31 characters; letter case does not matter */
    void *user;
    uint64_t flags; /**< SELV_BACKEND_* */

    /** Idle memory aligned to SELV_ALIGNMENT, or managed memory to a page. SELV_ERR_MEMORY if full. */
    selv_status (*allocate)(void *state, selv_space space, size_t bytes, void **memory);
    /** No queued work uses the memory any more. */
    void (*free)(void *state, selv_space space, void *memory, size_t bytes);
    selv_status (*copy)(void *state, void *queue, void *to, const void *from, size_t bytes, selv_route route);
    selv_status (*launch)(void *state, void *queue, const selv_work *work);

    /** Default: one device. A count of 0 may come with a failure that says why. */
    selv_status (*device_count)(void *user, int *count);
    /** Default: a device with the back end's name. `info` comes zeroed. */
    selv_status (*device_query)(void *user, int device, selv_device_info *info);
    /** The device that the program has made current, or -1; and making one current. Default: there is none.
     */
    int (*device_current)(void *user);
    selv_status (*device_select)(void *user, int device);
    /** Once for each context. Default: `state` is `user`. */
    selv_status (*open)(void *user, int device, void **state);
    void (*close)(void *state);

    /** Wait for a queue. Even if that fails, none of its work may run later. Default: all work is complete
     * when its operation returns. */
    selv_status (*synchronize)(void *state, void *queue);
    /** Default: a launch. Never used for the host space. */
    selv_status (*fill)(void *state, void *queue, void *to, unsigned char value, size_t bytes);
    /** The library's own packing, unpacking and conversion. Default: `launch`. */
    selv_status (*move)(void *state, void *queue, const selv_work *work);
    /** Default: unknown, so that managed memory has no guard. */
    selv_status (*memory_query)(void *state, size_t *free_bytes, size_t *total_bytes);
    /** The space of memory that the library did not allocate. Default: the host. */
    selv_space (*classify)(void *state, const void *pointer);

    /** Give all of these eight, with `synchronize`, or none. Default: all streams are one queue. */
    selv_status (*stream_create)(void *state, void **queue);
    void (*stream_destroy)(void *state, void *queue);
    selv_status (*stream_wait)(void *state, void *queue, void *event);
    selv_status (*event_create)(void *state, void **event);
    void (*event_destroy)(void *state, void *event);
    selv_status (*event_record)(void *state, void *event, void *queue);
    selv_status (*event_test)(void *state, void *event, int *complete);
    selv_status (*event_synchronize)(void *state, void *event);

    /** Give all of these four or none. Ranges are whole pages. Default: hints are skipped. */
    int (*has_hints)(void *state);
    selv_status (*prefetch)(void *state, void *queue, selv_span pages, int location);
    selv_status (*advise)(void *state, selv_span pages, selv_advice advice, int location);
    selv_status (*hints_query)(void *state, selv_span pages, selv_hints *hints);

    /** Bracket the time for which a GPU-aware MPI holds a buffer of device memory. Default: nothing. */
    selv_status (*lend)(void *state, selv_span buffer);
    void (*reclaim)(void *state, selv_span buffer);

    /** Sum, min or max over `extent[3]` cells, into device memory. Default, for these three: launches. */
    selv_status (*reduce)(void *state, void *queue, const selv_column *column, const int64_t *extent,
                          selv_op op, selv_number *result, selv_scratch *scratch);
    /** Exclusive sums, in place. */
    selv_status (*scan)(void *state, void *queue, uint64_t *values, int64_t count, selv_scratch *scratch);
    /** Stably by the keys' low `bits`. It may overwrite `from`. */
    selv_status (*sort)(void *state, void *queue, selv_pairs to, selv_pairs from, int64_t count, int bits,
                        selv_scratch *scratch);

    /**
     * Device memory for the peer transport, in whole pages: the owner allocates and frees it, and other
     * processes of the node map and unmap it. Give all of these four or none. Default: all messages go
     * through MPI.
     */
    selv_status (*share)(void *state, size_t bytes, void **memory, selv_share_key *key);
    void (*unshare)(void *state, void *memory, size_t bytes, const selv_share_key *key);
    selv_status (*map)(void *state, const selv_share_key *key, size_t bytes, void **memory);
    void (*unmap)(void *state, void *memory, size_t bytes);

    /** Open a named range of this thread for a profiler, or with NULL close the last. Default: nothing. */
    void (*annotate)(void *state, const char *name);
} selv_backend;
#define SELV_BACKEND(...) SELV_LITERAL_(selv_backend, __VA_ARGS__)

/**
 * Add a back end for the life of the process, to be chosen by name like any other. The table is copied.
 * A process can have 16. Local and thread-safe.
 *
 * @retval SELV_ERR_ARGUMENT  the name is taken, or an operation is missing
 */
SELV_API selv_status selv_backend_register(const selv_backend *backend);

/** Set this thread's cause of failure, and return `status`. Local and thread-safe. */
SELV_API selv_status selv_backend_fail(selv_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/** Run all of `work` now, on the host's OpenMP threads. Local and thread-safe. */
SELV_API selv_status selv_work_run(const selv_work *work);

/** Copy `work` and all it points to, to run later. The caller destroys the copy. Local, thread-safe. */
SELV_API selv_status selv_work_copy(const selv_work *work, selv_work **copy);

/** Destroy such a copy. Accepts NULL. Local and thread-safe. */
SELV_API selv_status selv_work_destroy(selv_work *copy);

#endif
