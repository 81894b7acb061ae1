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

/** Set a member, or whole elements, to `*value`, which is copied. Without a box, the ghosts are set too. */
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
    double real;        /**< the result. Floats are added as doubles */
    int64_t integer;    /**< the result for an integer member, exact modulo 2^64; else 0 */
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

/** Give `position`, `lo` and `hi`, or `cell`. */
typedef struct selv_bin_options {
    /** Along each axis; there is an axis for each that is not 0. Cells are numbered with axis 0 fastest. */
    int64_t cells[SELV_AXIS_SLOTS];
    selv_member position;                            /**< floats or doubles, of which each axis takes one */
    double lo[SELV_AXIS_SLOTS], hi[SELV_AXIS_SLOTS]; /**< the corners of the box that the cells divide */
    selv_member cell; /**< an integer that is the number of the element's cell */
} selv_bin_options;
#define SELV_BINS(...) SELV_LITERAL_(selv_bin_options, __VA_ARGS__)

/** The cell of a coordinate along one axis, for kernels too. One outside the box is in the nearest cell. */
SELV_INLINE int64_t selv_bin_of(double x, double lo, double hi, int64_t cells) {
    const double at = (x - lo) / (hi - lo) * (double)cells;
    return at >= (double)cells ? cells - 1 : at > 0 ? (int64_t)at : 0;
}

/**
 * Create a jagged array of selv_i64, in the array's space, whose row c has the indices of the elements in the
 * cell c, in rising order. Its flat array serves as the `order` of selv_array_permute(). It is complete on
 * return, and the caller releases it.
 *
 * @retval SELV_ERR_ARGUMENT  a position is NaN, or a cell is out of range
 */
SELV_API selv_status selv_array_bin(const selv_array *array, const selv_bin_options *options,
                                    selv_stream *stream, selv_jagged **bins);

/** @} */
#endif
