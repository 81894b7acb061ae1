/**
 * @file
 * Allocators and raw memory.
 *
 * Allocation is stream-ordered. A block allocated *on a stream* may be used by work queued on that stream
 * afterwards; a block freed on a stream may still be in use by work queued there before. A NULL stream
 * stands for the host: the block is idle when the call returns (so the host and MPI may touch it), or the
 * caller says it is idle when freed.
 *
 * Every call here is local and thread-safe, except that an allocator must not be in use while destroyed.
 */
#ifndef SELVAGE_MEMORY_H
#define SELVAGE_MEMORY_H

#include <selvage/base.h>

#include <stdio.h>

/** @name Blocks @{ */

/** Every block is aligned to at least this many bytes. */
#define SELV_ALIGNMENT 256

/** How the library looks after a block of managed memory. Combine them with `|`. */
enum {
    SELV_POLICY_DEVICE_RESIDENT = 1, /**< prefers the device, and starts there */
    SELV_POLICY_HOST_RESIDENT = 2,   /**< prefers the host; the device reads it in place */
    SELV_POLICY_READ_MOSTLY = 4,     /**< each reader keeps a copy; writes are dear */
    SELV_POLICY_PREFETCH = 8,        /**< containers only: prefetched for each launch and exchange */
    SELV_POLICY_NONE = 16            /**< for a clone that is not to inherit one */
};

typedef struct selv_block_options {
    const char *name; /**< for reports and out-of-memory messages; copied */
    size_t alignment; /**< a power of two, up to 1 GiB */
    int zero;         /**< fill it with zeros */
    unsigned policy;  /**< SELV_POLICY_*, for managed memory */
} selv_block_options;
#define SELV_BLOCK(...) SELV_LITERAL_(selv_block_options, __VA_ARGS__)

/** The context's own pool for a space, borrowed; NULL if an argument is not valid. */
SELV_API selv_allocator *selv_context_allocator(selv_context *context, selv_space space);

/**
 * Allocate `bytes` on `stream`. Zero bytes give NULL. The caller frees the block; one that is still live
 * goes with its allocator. A pool that has to grow first returns its free slabs, and waits for the streams
 * that they were freed on.
 *
 * @retval SELV_ERR_MEMORY  with a message that says what was asked for, what is held and by which names
 */
SELV_API selv_status selv_alloc(selv_allocator *allocator, size_t bytes, const selv_block_options *options,
                                selv_stream *stream, void **block);

/**
 * Resize `*block` on `stream`, keeping its contents, name, alignment and policy. It may move. NULL is
 * allocated, and zero bytes free it. On failure the old block is untouched.
 */
SELV_API selv_status selv_realloc(selv_allocator *allocator, size_t bytes, selv_stream *stream, void **block);

/**
 * Free a block after the work queued so far on `stream`. Accepts a NULL block.
 *
 * @retval SELV_ERR_ARGUMENT  it is not a live block of this allocator: freed twice, interior or foreign
 */
SELV_API selv_status selv_free(selv_allocator *allocator, void *block, selv_stream *stream);

/**
 * Copy between any two spaces, in stream order. Both buffers, host ones too, belong to the stream until it
 * has got that far; they must not overlap. Device memory of a context on another back end is copied
 * through the host, after all that context's work, and the call then waits for the copy.
 */
SELV_API selv_status selv_copy(void *to, const void *from, size_t bytes, selv_stream *stream);

/** Set `bytes` bytes of any space to `value`, in stream order. Host memory waits for the stream. */
SELV_API selv_status selv_fill(void *to, unsigned char value, size_t bytes, selv_stream *stream);

typedef struct selv_pointer_info {
    selv_allocator *allocator; /**< borrowed; NULL unless the pointer is inside a live block */
    void *block;               /**< that block's start, or NULL */
    size_t bytes;              /**< that block's size, or 0 */
    char name[60];             /**< the start of that block's name, or "" */
    selv_space space;
} selv_pointer_info;

/**
 * Say what a pointer points into. It may be interior, or belong to another context. Of a foreign pointer
 * the context's back end is asked the space; one that it does not know counts as host memory.
 */
SELV_API selv_status selv_pointer_query(selv_context *context, const void *pointer, selv_pointer_info *info);

/** @} @name Allocators @{ */

/** A source of memory other than the back end, such as a framework's own allocator. */
typedef struct selv_memory_source {
    /** Return idle memory in the allocator's space, aligned to `alignment`, or NULL. */
    void *(*allocate)(void *user, size_t bytes, size_t alignment);
    /** Take back what `allocate` returned. No queued work uses it any more. */
    void (*free)(void *user, void *memory, size_t bytes);
    void *user;
} selv_memory_source;
#define SELV_SOURCE(...) SELV_LITERAL_(selv_memory_source, __VA_ARGS__)

typedef enum selv_allocator_kind {
    SELV_ALLOCATOR_POOL = 0,  /**< carves blocks from slabs that it keeps, in constant time */
    SELV_ALLOCATOR_ARENA = 1, /**< bumps a pointer; memory comes back by selv_arena_rewind() alone */
    SELV_ALLOCATOR_PLAIN = 2  /**< passes each request on to the source; a free waits for its stream */
} selv_allocator_kind;

typedef struct selv_allocator_options {
    const char *name; /**< copied */
    selv_allocator_kind kind;
    selv_space space;
    size_t limit; /**< on the bytes taken from the source; 0 for none. An arena's size, which it needs */
    /** Else the back end. Its functions run under the allocator's lock, so must not call back into it. */
    const selv_memory_source *source;
} selv_allocator_options;
#define SELV_ALLOCATOR(...) SELV_LITERAL_(selv_allocator_options, __VA_ARGS__)

typedef struct selv_allocator_info {
    const char *name; /**< lasts as long as the allocator */
    selv_allocator_kind kind;
    selv_space space;
    size_t limit;
    size_t blocks;                    /**< that are live */
    size_t live, peak_live;           /**< bytes asked for */
    size_t reserved, peak_reserved;   /**< bytes taken from the source */
    uint64_t allocations, slab_calls; /**< ever served, and ever asked of the source */
} selv_allocator_info;

/** Create an allocator beside the context's own. The caller destroys it. */
SELV_API selv_status selv_allocator_create(selv_context *context, const selv_allocator_options *options,
                                           selv_allocator **allocator);

/**
 * Give up the caller's hold. Once its last container is released, it waits for the context's streams and
 * returns all its memory, live blocks included. Accepts NULL.
 */
SELV_API selv_status selv_allocator_destroy(selv_allocator *allocator);

/** Describe an allocator and what it holds. */
SELV_API selv_status selv_allocator_query(selv_allocator *allocator, selv_allocator_info *info);

/** Set the limit on a pool's or a plain allocator's reserved bytes; 0 lifts it. Live blocks stay. */
SELV_API selv_status selv_allocator_set_limit(selv_allocator *allocator, size_t bytes);

/** Have a pool take one more slab of `bytes` now, and keep it until trimmed. Others ignore the call. */
SELV_API selv_status selv_allocator_reserve(selv_allocator *allocator, size_t bytes);

/**
 * Return wholly free slabs to the source until no more than `keep` bytes are reserved, or none is left.
 * It waits for the streams on which they were freed.
 */
SELV_API selv_status selv_allocator_trim(selv_allocator *allocator, size_t keep);

/** Print the allocator's totals and its live blocks by name. At the end of a run that is a leak report. */
SELV_API selv_status selv_allocator_report(selv_allocator *allocator, FILE *file);

/** selv_allocator_report() for each allocator of the context that has been used. */
SELV_API selv_status selv_context_report(selv_context *context, FILE *file);

/** Note how far an arena is filled. */
SELV_API selv_status selv_arena_mark(selv_allocator *arena, size_t *mark);

/**
 * Free, on `stream`, every block allocated since `mark`. The mark 0 is the empty arena.
 *
 * @retval SELV_ERR_STATE  a container that has not been released, or an MPI request, still uses that part
 */
SELV_API selv_status selv_arena_rewind(selv_allocator *arena, size_t mark, selv_stream *stream);

/** @} */
#endif
