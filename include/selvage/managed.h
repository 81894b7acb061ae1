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
    size_t struct_size;
    int read_mostly;
    int preferred_location;
    int accessed_by_host;
    int accessed_by_device; /**< the context's own */
    int last_prefetch;      /**< the location last asked for, which the pages may not have reached yet */
    int active;             /**< 0 where the platform has no hints; then none of the above is set */
} selv_hints;

/** A part of an array. Of a nested one, `box` picks the inner arrays and `member` applies within them. */
typedef struct selv_part {
    size_t struct_size;
    selv_member member;  /**< else all. Only in SoA do members have pages of their own */
    const selv_box *box; /**< else all. Everything between its first and its last cell counts */
    int shallow;         /**< leave the inner arrays out; else those that are managed are hinted too */
    int reserved;
} selv_part;
#define SELV_PART(...) SELV_LITERAL_(selv_part, __VA_ARGS__)

/** Migrate part of a live managed block of the stream's context, in stream order. */
SELV_API selv_status selv_prefetch(const void *start, size_t bytes, int location, selv_stream *stream);

/** Give advice on part of a live managed block of the context. It takes effect at once. */
SELV_API selv_status selv_advise(selv_context *context, const void *start, size_t bytes, selv_advice advice,
                                 int location);

/** Read back the hints on part of a live managed block of the context. */
SELV_API selv_status selv_hints_query(selv_context *context, const void *start, size_t bytes,
                                      selv_hints *hints);

/** selv_prefetch() for a managed array, or a part of it. */
SELV_API selv_status selv_array_prefetch(const selv_array *array, const selv_part *part, int location,
                                         selv_stream *stream);

/** selv_advise() for a managed array, or a part of it. */
SELV_API selv_status selv_array_advise(const selv_array *array, const selv_part *part, selv_advice advice,
                                       int location);

#endif
