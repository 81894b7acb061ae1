/**
 * @file
 * Managed memory: prefetch, advice, and allocation without a context.
 *
 * The first two correspond to cudaMemPrefetchAsync() and cudaMemAdvise(), and are together called hints.
 * Hints act on whole pages. A managed block shares no page with another block, and its advice is withdrawn
 * when it is freed.
 *
 * Some platforms have no hints, which `managed_hints` in selv_context_info tells. There these calls check
 * their arguments and do nothing more.
 *
 * Every call in this header is local and thread-safe.
 *
 * @see the SELV_POLICY_* flags in <selvage/memory.h>, which give the common hints automatically
 */
#ifndef SELVAGE_MANAGED_H
#define SELVAGE_MANAGED_H

#include <selvage/base.h>
#include <selvage/range.h>
#include <selvage/record.h>

/** A `location` is either the index of a device of the back end, or one of these values. */
enum {
    SELV_LOCATION_HOST = -1,  /**< Host memory. */
    SELV_LOCATION_NONE = -2,  /**< Only in results: the pages have no location, or not all the same one. */
    SELV_LOCATION_DEVICE = -3 /**< Only in arguments: the context's own device. */
};

/** Advice on how pages will be used. Each UNADVISE value withdraws the advice before it. */
typedef enum selv_advice {
    SELV_ADVISE_READ_MOSTLY = 1,          /**< Each reader keeps a copy. The location is ignored. */
    SELV_UNADVISE_READ_MOSTLY = 2,        /**< The location is ignored. */
    SELV_ADVISE_PREFERRED_LOCATION = 3,   /**< The pages should stay at the location. */
    SELV_UNADVISE_PREFERRED_LOCATION = 4, /**< The location is ignored. */
    SELV_ADVISE_ACCESSED_BY = 5,          /**< The location accesses the pages wherever they are. */
    SELV_UNADVISE_ACCESSED_BY = 6
} selv_advice;

/** The hints that hold for every page of a range, as the GPU runtime reports them. */
typedef struct selv_hints {
    int read_mostly;        /**< Whether SELV_ADVISE_READ_MOSTLY holds. */
    int preferred_location; /**< The preferred location, or SELV_LOCATION_NONE. */
    int accessed_by_host;   /**< Whether SELV_ADVISE_ACCESSED_BY holds for the host. */
    int accessed_by_device; /**< Whether it holds for the context's own device. */
    int last_prefetch;      /**< The target of the last prefetch. The pages may not have arrived yet. */
    int active;             /**< Whether the platform has hints. If not, none of the above is set. */
} selv_hints;

/**
 * Allocate managed memory without naming a context, as cudaMallocManaged() does. The block is idle when the
 * call returns. The caller frees it with selv_managed_free().
 *
 * It comes from the managed pool of the oldest context that the program has not destroyed, and stays valid
 * when that is destroyed. If there is none, the library calls selv_device_choose() and uses a context of its
 * own. A back end without managed memory gives pinned memory.
 *
 * @param bytes      the size of the block. If it is 0, `*block` is set to NULL.
 * @param alignment  a power of two, or 0 for SELV_ALIGNMENT
 */
SELV_API selv_status selv_managed_alloc(size_t bytes, size_t alignment, void **block);

/**
 * Free a block from selv_managed_alloc(), once the work queued so far on all streams of its context has
 * finished. Any other work on it must have finished already. NULL is accepted.
 */
SELV_API selv_status selv_managed_free(void *block);

/**
 * Migrate a range of managed memory to `location`, in stream order. The range must lie within a live managed
 * block of the stream's context.
 */
SELV_API selv_status selv_prefetch(const void *start, size_t bytes, int location, selv_stream *stream);

/**
 * Give advice on a range of managed memory. It takes effect at once, not in stream order. The range must lie
 * within a live managed block of the context.
 */
SELV_API selv_status selv_advise(selv_context *context, const void *start, size_t bytes, selv_advice advice,
                                 int location);

/**
 * Read back the hints that hold for a range of managed memory. The range must lie within a live managed block
 * of the context.
 */
SELV_API selv_status selv_hints_query(selv_context *context, const void *start, size_t bytes,
                                      selv_hints *hints);

/**
 * Migrate a managed array, or a part of it, to `location`, in stream order.
 *
 * More may move than was named. A box stands for all the memory between its first and its last cell, and
 * members have pages of their own only in the SoA layout. For a nested array, those of its inner arrays that
 * are managed move too, unless the part is `shallow`.
 *
 * @param part  a member and a box, or NULL for the whole array
 */
SELV_API selv_status selv_array_prefetch(const selv_array *array, const selv_part *part, int location,
                                         selv_stream *stream);

/**
 * Give advice on a managed array, or on a part of it. The advice takes effect at once, and lasts until the
 * array is converted to another layout or a resize moves its storage.
 *
 * @param part  a member and a box, or NULL for the whole array. It covers the same pages as in
 *              selv_array_prefetch().
 */
SELV_API selv_status selv_array_advise(const selv_array *array, const selv_part *part, selv_advice advice,
                                       int location);

/** Migrate a managed jagged array's elements and row offsets to `location`, in stream order. */
SELV_API selv_status selv_jagged_prefetch(const selv_jagged *jagged, int location, selv_stream *stream);

/**
 * Give advice on a managed jagged array's elements and row offsets. The advice takes effect at once, and
 * lasts until their storage moves.
 */
SELV_API selv_status selv_jagged_advise(const selv_jagged *jagged, selv_advice advice, int location);

#endif
