/**
 * @file
 * Prefetch and advice for managed memory.
 *
 * Hints act on whole pages. A managed block shares no page with another, and its advice is withdrawn when
 * it is freed. Where the platform has no hints (selv_context_info::managed_hints) the calls check their
 * arguments and do nothing. Every call here is local and thread-safe.
 */
#ifndef SELVAGE_MANAGED_H
#define SELVAGE_MANAGED_H

#include <selvage/base.h>
#include <selvage/range.h>
#include <selvage/record.h>

/** A location is the index of a device of the back end, or one of these. */
enum {
    SELV_LOCATION_HOST = -1,
    SELV_LOCATION_NONE = -2,  /**< in results: no location, or not the same for all pages */
    SELV_LOCATION_DEVICE = -3 /**< in arguments: the context's own device */
};

typedef enum selv_advice {
    SELV_ADVISE_READ_MOSTLY = 1, /**< this pair ignores the location */
    SELV_UNADVISE_READ_MOSTLY = 2,
    SELV_ADVISE_PREFERRED_LOCATION = 3,
    SELV_UNADVISE_PREFERRED_LOCATION = 4, /**< ignores the location */
    SELV_ADVISE_ACCESSED_BY = 5,
    SELV_UNADVISE_ACCESSED_BY = 6
} selv_advice;

/** The hints that hold for every page of a range, as the runtime reports them. */
typedef struct selv_hints {
    int read_mostly;
    int preferred_location;
    int accessed_by_host;
    int accessed_by_device; /**< the context's own */
    int last_prefetch;      /**< the location last asked for, which the pages may not have reached yet */
    int active;             /**< 0 where the platform has no hints; then none of the above is set */
} selv_hints;

/** Migrate part of a live managed block of the stream's context, in stream order. */
SELV_API selv_status selv_prefetch(const void *start, size_t bytes, int location, selv_stream *stream);

/** Give advice on part of a live managed block of the context. It takes effect at once. */
SELV_API selv_status selv_advise(selv_context *context, const void *start, size_t bytes, selv_advice advice,
                                 int location);

/** Read back the hints on part of a live managed block of the context. */
SELV_API selv_status selv_hints_query(selv_context *context, const void *start, size_t bytes,
                                      selv_hints *hints);

/**
 * selv_prefetch() for a managed array, or a part of it. Everything between a box's first and last cell
 * counts, and only in SoA do members have pages of their own. Inner arrays that are managed are reached too.
 */
SELV_API selv_status selv_array_prefetch(const selv_array *array, const selv_part *part, int location,
                                         selv_stream *stream);

/** selv_advise() likewise. The advice lasts until the array is converted, or is moved by a resize. */
SELV_API selv_status selv_array_advise(const selv_array *array, const selv_part *part, selv_advice advice,
                                       int location);

/** selv_array_prefetch() for a managed jagged array: its elements and its rows. */
SELV_API selv_status selv_jagged_prefetch(const selv_jagged *jagged, int location, selv_stream *stream);

/** selv_array_advise() likewise. */
SELV_API selv_status selv_jagged_advise(const selv_jagged *jagged, selv_advice advice, int location);

#endif
