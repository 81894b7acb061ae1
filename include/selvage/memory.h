/**
 * @file
 * Allocators and raw blocks of memory.
 *
 * An allocator hands out blocks of one memory space. The usual kind is a pool, which takes large allocations,
 * called slabs, from the back end and divides them into blocks. Every context has a pool for each space.
 *
 * Allocation is ordered on streams, as with cudaMallocAsync():
 *
 * - A block that is allocated on a stream may be used by work that is queued on that stream afterwards.
 * - A block that is freed on a stream may still be in use by work that was queued there before.
 * - A block that is allocated with a NULL stream is idle when the call returns, so the host, MPI or any
 *   stream may use it. Free a block with a NULL stream only if nothing is using it.
 *
 * @code
 * selv_allocator *pool = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
 * void *work;
 * selv_alloc(pool, 1 << 20, &SELV_BLOCK(.name = "work", .zero = 1), stream, &work);
 * // Queue kernels that use the block here.
 * selv_free(pool, work, stream);
 * @endcode
 *
 * Every call in this header is local and thread-safe, except that no thread may be using an allocator while
 * it is destroyed.
 */
#ifndef SELVAGE_MEMORY_H
#define SELVAGE_MEMORY_H

#include <selvage/base.h>

#include <stdio.h>

/** @name Blocks @{ */

/** Every block is aligned to at least this many bytes. */
#define SELV_ALIGNMENT 256

/**
 * Policies for managed memory. A policy is given once, when a block or an array is created, and the library
 * then gives the hints of <selvage/managed.h> itself. Combine policies with `|`.
 */
enum {
    SELV_POLICY_DEVICE_RESIDENT = 1, /**< The pages start on the device, and prefer to stay there. */
    SELV_POLICY_HOST_RESIDENT = 2,   /**< The pages prefer the host, and the device reads them there. */
    SELV_POLICY_READ_MOSTLY = 4,     /**< Each reader keeps a copy of the pages, so writes are slow. */
    SELV_POLICY_PREFETCH = 8,        /**< Containers only: prefetch before each launch and exchange. */
    SELV_POLICY_NONE = 16            /**< Keeps a clone from inheriting its original's policy. */
};

/** Options for selv_alloc(). */
typedef struct selv_block_options {
    const char *name; /**< A name for reports and out-of-memory messages. It is copied. */
    size_t alignment; /**< In bytes: a power of two, up to 1 GiB. Default: SELV_ALIGNMENT. */
    int zero;         /**< If nonzero, the block is filled with zeros. */
    unsigned policy;  /**< SELV_POLICY_* flags, for managed memory. Default: none. */
} selv_block_options;

/** A selv_block_options literal: `&SELV_BLOCK(.name = "work")`. */
#define SELV_BLOCK(...) SELV_LITERAL_(selv_block_options, __VA_ARGS__)

/**
 * Return the context's own pool for a memory space. Containers use these pools by default.
 *
 * @return A borrowed allocator, or NULL if an argument is not valid.
 */
SELV_API selv_allocator *selv_context_allocator(selv_context *context, selv_space space);

/**
 * Allocate a block in stream order. The caller frees it with selv_free(). A block that is never freed is
 * released together with its allocator.
 *
 * The call can wait when a pool has to grow. Before a pool adds a slab for a large block, it returns the
 * unused slabs that are too small for that block, and waits for the streams on which they were freed. If
 * memory has run out, the library trims the pools and tries once more before it fails.
 *
 * @param bytes   the size of the block. If it is 0, `*block` is set to NULL.
 * @param stream  the stream that will use the block, or NULL for a block that is idle on return
 * @retval SELV_ERR_MEMORY  memory has run out. The message says what was asked for, how much is held, and
 *                          under which names.
 * @see selv_allocator_reserve()
 */
SELV_API selv_status selv_alloc(selv_allocator *allocator, size_t bytes, const selv_block_options *options,
                                selv_stream *stream, void **block);

/**
 * Resize a block in stream order, keeping its contents, name, alignment and policy. On failure the old block
 * is untouched.
 *
 * @param bytes  the new size. If it is 0, the block is freed.
 * @param block  holds the old address, and receives the new one, which may differ. If `*block` is NULL, a new
 *               block is allocated.
 */
SELV_API selv_status selv_realloc(selv_allocator *allocator, size_t bytes, selv_stream *stream, void **block);

/**
 * Free a block once the work queued on `stream` so far has finished. A NULL block is accepted.
 *
 * @param stream  the stream that used the block last, or NULL if nothing is using the block
 * @retval SELV_ERR_ARGUMENT  `block` is not the start of a live block of this allocator: it has been freed
 *                            already, points into the middle of a block, or came from elsewhere
 * @see selv_free_after_request()
 */
SELV_API selv_status selv_free(selv_allocator *allocator, void *block, selv_stream *stream);

/**
 * Copy bytes between any two memory spaces, in stream order. Leave both buffers alone until the stream has
 * done the copy, even if they are in host memory.
 *
 * If a buffer is device memory of a context on another back end, the copy goes through the host. The call
 * then waits for all of that context's work, and for the copy.
 *
 * @retval SELV_ERR_ARGUMENT  the two buffers overlap
 */
SELV_API selv_status selv_copy(void *to, const void *from, size_t bytes, selv_stream *stream);

/**
 * Set `bytes` bytes in any memory space to `value`, in stream order. For ordinary host memory the call waits
 * for the stream.
 */
SELV_API selv_status selv_fill(void *to, unsigned char value, size_t bytes, selv_stream *stream);

/**
 * The result of selv_pointer_query(). If the pointer is not inside a live block of Selvage's, all members but
 * `space` are NULL, 0 or "".
 */
typedef struct selv_pointer_info {
    selv_allocator *allocator; /**< The allocator of the block, borrowed. */
    void *block;               /**< The start of the block. */
    size_t bytes;              /**< The size of the block. */
    char name[60];             /**< The name of the block, cut short if it does not fit. */
    selv_space space;          /**< The memory space that the pointer points into. */
} selv_pointer_info;

/**
 * Find the block and the memory space that a pointer points into. It may point into the middle of a block,
 * and the block may belong to another context.
 *
 * For memory that Selvage did not allocate, the context's back end is asked for the space. Memory that the
 * back end does not know counts as host memory.
 */
SELV_API selv_status selv_pointer_query(selv_context *context, const void *pointer, selv_pointer_info *info);

/** @} */

/** @name Allocators @{ */

/**
 * Callbacks from which an allocator takes its memory in place of the back end, so that it can sit on top of a
 * framework's own allocator. They run under the allocator's lock, so they must not call that allocator.
 */
typedef struct selv_memory_source {
    /** Return idle memory in the allocator's space, aligned to `alignment`, or NULL if there is none. */
    void *(*allocate)(void *user, size_t bytes, size_t alignment);
    /** Take back memory that `allocate` returned. No queued work uses it any more. */
    void (*free)(void *user, void *memory, size_t bytes);
    void *user; /**< Passed to both callbacks. */
} selv_memory_source;

/** A selv_memory_source literal: `&SELV_SOURCE(.allocate = get, .free = put)`. */
#define SELV_SOURCE(...) SELV_LITERAL_(selv_memory_source, __VA_ARGS__)

/** How an allocator serves blocks from its source, which is the back end or a selv_memory_source. */
typedef enum selv_allocator_kind {
    /** Keeps slabs and divides them into blocks. Allocating and freeing take constant time. */
    SELV_ALLOCATOR_POOL = 0,
    /** Hands out one region from start to end. Only selv_arena_rewind() makes memory reusable. */
    SELV_ALLOCATOR_ARENA = 1,
    /** Passes each request on to the source. Freeing a block waits for its stream. */
    SELV_ALLOCATOR_PLAIN = 2
} selv_allocator_kind;

/** Options for selv_allocator_create(). */
typedef struct selv_allocator_options {
    const char *name;         /**< A name for reports and messages. It is copied. */
    selv_allocator_kind kind; /**< How blocks are served. Default: a pool. */
    selv_space space;         /**< The memory space. Default: device memory. */
    /**
     * The most bytes to take from the source. Default: no limit. For an arena this is its size, and is
     * required.
     */
    size_t limit;
    const selv_memory_source *source; /**< Where the memory comes from. Default: the back end. */
} selv_allocator_options;

/** A selv_allocator_options literal: `&SELV_ALLOCATOR(.limit = 1 << 30)`. */
#define SELV_ALLOCATOR(...) SELV_LITERAL_(selv_allocator_options, __VA_ARGS__)

/** The result of selv_allocator_query(). */
typedef struct selv_allocator_info {
    const char *name; /**< Borrowed. It lasts as long as the allocator. */
    selv_allocator_kind kind;
    selv_space space;
    size_t limit;                   /**< The limit on `reserved`, or 0 if there is none. */
    size_t blocks;                  /**< The number of live blocks. */
    size_t live, peak_live;         /**< The bytes requested for live blocks: now, and at most. */
    size_t reserved, peak_reserved; /**< The bytes held from the source: now, and at most. */
    /** The blocks ever served, and the requests ever made of the source. */
    uint64_t allocations, slab_calls;
} selv_allocator_info;

/**
 * Create an allocator in addition to the context's own pools. The caller destroys it with
 * selv_allocator_destroy().
 */
SELV_API selv_status selv_allocator_create(selv_context *context, const selv_allocator_options *options,
                                           selv_allocator **allocator);

/**
 * Give up the caller's handle on an allocator. NULL is accepted.
 *
 * Containers keep their allocator alive. Once the last of them has been released, the allocator waits for the
 * context's streams and returns all of its memory, including blocks that were never freed.
 *
 * @retval SELV_ERR_ARGUMENT  the allocator came from selv_context_allocator()
 */
SELV_API selv_status selv_allocator_destroy(selv_allocator *allocator);

/** Describe an allocator and how much memory it holds. */
SELV_API selv_status selv_allocator_query(selv_allocator *allocator, selv_allocator_info *info);

/**
 * Limit the bytes that a pool or a plain allocator may hold from its source. A limit of 0 means none. Live
 * blocks stay, even if they exceed the new limit.
 *
 * @retval SELV_ERR_ARGUMENT  the allocator is an arena, whose size cannot change
 */
SELV_API selv_status selv_allocator_set_limit(selv_allocator *allocator, size_t bytes);

/**
 * Make a pool take one more slab of `bytes` now, so that later allocations need not call the back end. The
 * slab serves blocks of all sizes, and stays until the pool is trimmed. Arenas and plain allocators ignore
 * the call.
 *
 * @retval SELV_ERR_MEMORY  there is not enough memory, even after trimming the pools
 */
SELV_API selv_status selv_allocator_reserve(selv_allocator *allocator, size_t bytes);

/**
 * Return unused slabs to the source, until the allocator holds no more than `keep` bytes or has no unused
 * slab left. The call waits for the streams on which their blocks were freed.
 *
 * Trimming one of the context's own pools also returns the idle message buffers that the library keeps in
 * that memory space, including those of the `peer` transport.
 */
SELV_API selv_status selv_allocator_trim(selv_allocator *allocator, size_t keep);

/** Print an allocator's totals, and its live blocks by name. At the end of a run this is a leak report. */
SELV_API selv_status selv_allocator_report(selv_allocator *allocator, FILE *file);

/**
 * Print the report of selv_allocator_report() for each allocator of a context that has been used. That
 * includes the library's message buffers.
 *
 * @see selv_context_report_mpi()
 */
SELV_API selv_status selv_context_report(selv_context *context, FILE *file);

/** Store in `*mark` how far an arena is filled, for a later selv_arena_rewind(). */
SELV_API selv_status selv_arena_mark(selv_allocator *arena, size_t *mark);

/**
 * Free, in stream order, every block that an arena has served since `mark` was taken.
 *
 * @param mark    a result of selv_arena_mark(), or 0 to empty the arena
 * @param stream  the stream that used the blocks last, or NULL if nothing is using them
 * @retval SELV_ERR_STATE  one of the blocks belongs to a container that has not been released, or is still in
 *                         use by an MPI request
 */
SELV_API selv_status selv_arena_rewind(selv_allocator *arena, size_t mark, selv_stream *stream);

/** @} */
#endif
