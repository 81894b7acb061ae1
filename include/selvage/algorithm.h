/**
 * @file
 * Algorithms on the members of arrays, in any layout and space.
 *
 * Each is local, borrows its arrays, and is ordered on `stream`; those that give the host a result wait for
 * it. Where the device cannot reach the array that is written, the host waits and does the work. Arrays of
 * one call belong to one context. Results do not depend on timing.
 */
#ifndef SELVAGE_ALGORITHM_H
#define SELVAGE_ALGORITHM_H

#include <selvage/base.h>
#include <selvage/range.h>
#include <selvage/record.h>

/** Set a member, or whole elements, to `*value`, which is copied. */
SELV_API selv_status selv_array_fill(selv_array *array, const selv_part *part, const void *value,
                                     selv_stream *stream);

/**
 * Copy a member, or with SELV_WHOLE a record, to another that has as many scalars, pairing them in order of
 * their offsets. The arrays have the same extents, and the ghosts that both have are copied too.
 *
 * Types change as by a cast, except that a floating-point value beyond an integer type gives that type's
 * nearest, and a NaN gives 0.
 */
SELV_API selv_status selv_array_copy_member(selv_array *to, selv_member to_member, const selv_array *from,
                                            selv_member from_member, selv_stream *stream);

/** One question and its answer. Minima and maxima pass over NaNs; of no cells they are the far end of the
 * type. */
typedef struct selv_reduction {
    selv_member member; /**< one scalar */
    selv_op op;         /**< a sum, min or max */
    int reserved;
    double real;     /**< the result. Floats are added as doubles */
    int64_t integer; /**< the result for an integer member, exact modulo 2^64; else 0 */
} selv_reduction;

/** Answer `count` reductions over a box, or with NULL the owned cells, and wait once for all of them. */
SELV_API selv_status selv_array_reduce(const selv_array *array, const selv_box *box,
                                       selv_reduction *reductions, size_t count, selv_stream *stream);

/** @name On the owned cells of arrays of one axis @{ */

typedef enum selv_scan_kind { SELV_SCAN_EXCLUSIVE = 0, SELV_SCAN_INCLUSIVE = 1 } selv_scan_kind;

/**
 * Write the running sums of one scalar to another, or over itself. They are taken in 64 bits. For an
 * exclusive scan `to` may be one element longer, and then ends with the total.
 */
SELV_API selv_status selv_array_scan(selv_array *to, selv_member to_member, const selv_array *from,
                                     selv_member from_member, selv_scan_kind kind, selv_stream *stream);

/**
 * Sort whole elements by a scalar, in rising order and stably. The two zeros are equal, and NaNs come last.
 * `order` may be NULL; else it is a selv_i64 array as long, and gets the old index of each element.
 */
SELV_API selv_status selv_array_sort(selv_array *array, selv_member key, selv_array *order,
                                     selv_stream *stream);

/**
 * Set `to[i] = from[order[i]]`. `to` may be `from`. `order` is as long as `to`, and its record is one
 * integer. The call waits while it checks the indices, and changes nothing if one is out of range.
 */
SELV_API selv_status selv_array_permute(selv_array *to, const selv_array *from, const selv_array *order,
                                        selv_stream *stream);

/**
 * Keep, in their order, the elements for which the scalar `flag` of `flags` is not 0. `flags` is as long, and
 * may be `array`. Only the count, for which the call waits, crosses to the host; `kept` may be NULL.
 *
 * The array is then resized to them. A slice, adopted memory, and a staggered or a grid's array have them at
 * the front instead.
 */
SELV_API selv_status selv_array_compact(selv_array *array, const selv_array *flags, selv_member flag,
                                        int64_t *kept, selv_stream *stream);

/** @} */
#endif
