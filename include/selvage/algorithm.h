/**
 * @file
 * Fills, conversions, reductions, scans, sorting and binning, on arrays in any layout and memory space.
 *
 * These rules hold for every function in this header that takes a stream:
 *
 * - It is local, and keeps no reference to its arrays, which must all belong to one context.
 * - It works in stream order. If it gives the host a result, it waits for that result.
 * - If the device cannot access the array that is written, the call waits for the stream and the host does
 *   the work.
 * - Several threads may read an array at once, but only one thread at a time may write it.
 * - The result does not depend on timing.
 */
#ifndef SELVAGE_ALGORITHM_H
#define SELVAGE_ALGORITHM_H

#include <selvage/base.h>
#include <selvage/range.h>
#include <selvage/record.h>

/**
 * Set one member, or whole elements, to the same value in many cells.
 *
 * @param part   the member and the box of cells. Default: whole elements, in all cells including the ghost
 *               cells.
 * @param value  a host pointer to one value of that member, or to one struct. It is copied before the call
 *               returns.
 * @see selv_array_zero()
 */
SELV_API selv_status selv_array_fill(selv_array *array, const selv_part *part, const void *value,
                                     selv_stream *stream);

/**
 * Copy a member of one array to a member of another, or of the same array, converting between types.
 *
 * The two members must have equally many scalars, which are paired in the order of their offsets. Either may
 * be SELV_WHOLE. The arrays must have the same extents, and the ghost layers that both have are copied too.
 * If the arrays are slices that overlap, the result is that of a copy through a temporary array.
 *
 * Values are converted as by a cast, with two exceptions. A floating-point value outside the range of an
 * integer type becomes the nearest value of that type, and a NaN becomes the integer 0.
 *
 * @retval SELV_ERR_ARGUMENT  the extents or the numbers of scalars differ, two members of one array partly
 *                            overlap, or both arrays belong to grids and lie at different global indices
 * @see selv_array_copy()
 */
SELV_API selv_status selv_array_copy_member(selv_array *to, selv_member to_member, const selv_array *from,
                                            selv_member from_member, selv_stream *stream);

/**
 * One sum, minimum or maximum for selv_array_reduce(). The caller sets `member` and `op`, and the call sets
 * `real` and `integer`.
 *
 * A minimum or maximum is a NaN if any value is one. Over no cells at all, a sum is 0, a minimum is the
 * largest value of the member's type, and a maximum is the smallest. For floating-point types those are the
 * infinities.
 */
typedef struct selv_reduction {
    selv_member member; /**< The member to reduce, which must be a single scalar. */
    selv_op op;         /**< SELV_OP_SUM, SELV_OP_MIN or SELV_OP_MAX. */
    double real;        /**< The result as a double. Floats are added in double precision. */
    int64_t integer; /**< The result for an integer member, exact modulo 2^64. It is 0 for other members. */
} selv_reduction;

/**
 * Compute `count` sums, minima or maxima over this rank's cells of an array. The call waits once for all of
 * the results.
 *
 * @code
 * selv_reduction r[] = {{.member = SELV_MEMBER(cell, rho), .op = SELV_OP_SUM},
 *                       {.member = SELV_MEMBER(cell, u[0]), .op = SELV_OP_MAX}};
 * selv_array_reduce(u, NULL, r, 2, stream);
 * printf("mass %g, largest u[0] %g\n", r[0].real, r[1].real);
 * @endcode
 *
 * @param box  the cells to reduce, or NULL for the owned cells. NULL leaves out both ghost layers and a
 *             swarm's ghost particles, but a box covers whatever lies in it.
 * @see selv_array_reduce_mpi(), SELV_SUM()
 */
SELV_API selv_status selv_array_reduce(const selv_array *array, const selv_box *box,
                                       selv_reduction *reductions, size_t count, selv_stream *stream);

/**
 * @name Algorithms for arrays of one axis
 * Every call in this group works on the range of selv_array_owned(), and ignores ghost layers.
 *
 * Sorting, permuting or compacting a swarm's array is refused while it holds ghost particles, since they
 * would be mixed with the rank's own. Call selv_swarm_drop_ghosts() first. Any such reordering makes the
 * swarm's ghost plan stale.
 * @{
 */

/** Whether the running sum at an element leaves that element out (exclusive) or includes it. */
typedef enum selv_scan_kind { SELV_SCAN_EXCLUSIVE = 0, SELV_SCAN_INCLUSIVE = 1 } selv_scan_kind;

/**
 * Write the running sums (prefix sums) of one scalar member to another, or over the same member. The sums are
 * taken in 64 bits.
 *
 * @param to  an array as long as `from`. For an exclusive scan it may be one element longer, and its last
 *            element then receives the total.
 */
SELV_API selv_status selv_array_scan(selv_array *to, selv_member to_member, const selv_array *from,
                                     selv_member from_member, selv_scan_kind kind, selv_stream *stream);

/**
 * Sort an array's elements by one scalar member, in ascending order. The sort is stable. -0.0 and 0.0 count
 * as equal, and NaNs come last.
 *
 * @param order  NULL, or an array of selv_i64 that is as long as `array`, which receives the old index of
 *               each element. Pass it to selv_array_permute() to reorder other arrays, such as the rest of a
 *               swarm, in the same way.
 * @retval SELV_ERR_STATE  the array holds ghost particles, or an exchange of it is in flight
 */
SELV_API selv_status selv_array_sort(selv_array *array, selv_member key, selv_array *order,
                                     selv_stream *stream);

/**
 * Gather elements by index, so that `to[i] = from[order[i]]`. The two arrays have the same record, and may be
 * the same array. The call waits while it checks the indices.
 *
 * Ghost particles may be gathered into a separate array that belongs to no swarm, for example to get a copy
 * that is sorted by bin. That array cannot then become part of a swarm, or be copied into one.
 *
 * @param order  an array that is as long as `to`, and whose record is a single integer
 * @retval SELV_ERR_ARGUMENT  an index is out of range. Nothing has been changed.
 * @retval SELV_ERR_STATE     the call would mix ghost particles with a swarm's own, or an exchange of `to` is
 *                            in flight
 */
SELV_API selv_status selv_array_permute(selv_array *to, const selv_array *from, const selv_array *order,
                                        selv_stream *stream);

/**
 * Remove the elements whose flag is 0 from an array, and keep the others in their order. The call waits for
 * the number of elements that are kept, and nothing else is copied to the host.
 *
 * The array is resized to that number, which invalidates its views. A slice, adopted memory, a staggered
 * array and a grid's array keep their length instead, and have the kept elements at the front.
 *
 * @param flags  an array that is as long as `array`. It may be `array` itself.
 * @param flag   the scalar member of `flags` that is nonzero for the elements to keep
 * @param kept   receives the number of elements kept. It may be NULL.
 * @retval SELV_ERR_STATE  the array holds ghost particles, or an exchange of it is in flight, or it is to be
 *                         resized while a slice, a container or an MPI buffer uses it
 */
SELV_API selv_status selv_array_compact(selv_array *array, const selv_array *flags, selv_member flag,
                                        int64_t *kept, selv_stream *stream);

/**
 * Options for selv_array_bin(). The bins are the equal cells of a box. Set `cells`, and then either
 * `position`, `lo` and `hi`, or `cell`.
 */
typedef struct selv_bin_options {
    /**
     * The number of bins along each axis. There is an axis for each nonzero entry. Bins are numbered with
     * axis 0 fastest.
     */
    int64_t cells[SELV_AXIS_SLOTS];
    selv_member position; /**< The member with an element's coordinates: a float or double for each axis. */
    double lo[SELV_AXIS_SLOTS], hi[SELV_AXIS_SLOTS]; /**< The lower and upper corner of the box. */
    selv_member cell; /**< An integer member that already holds the number of the element's bin. */
} selv_bin_options;

/** A selv_bin_options literal: `&SELV_BINS(.cells = {64}, .cell = SELV_MEMBER(atom, id))`. */
#define SELV_BINS(...) SELV_LITERAL_(selv_bin_options, __VA_ARGS__)

/**
 * Return the bin that the coordinate `x` falls into, on an axis from `lo` to `hi` that has `cells` bins. A
 * coordinate outside that interval falls into the nearest bin. This is the rule that selv_array_bin() uses.
 *
 * Local and thread-safe. Kernels may call it.
 */
SELV_INLINE int64_t selv_bin_of(double x, double lo, double hi, int64_t cells) {
    const double at = (x - lo) / (hi - lo) * (double)cells;
    return at >= (double)cells ? cells - 1 : at > 0 ? (int64_t)at : 0;
}

/**
 * Build a cell list, which gives the elements of an array that lie in each bin. A swarm's ghost particles are
 * binned along with its own particles. The array is not changed.
 *
 * The result is complete when the call returns. The caller releases it with selv_jagged_release().
 *
 * @param bins  receives a jagged array of selv_i64, in the same memory space as `array`. Its row c holds the
 *              indices of the elements in the bin c, in ascending order. Its flat array can serve as the
 *              `order` of selv_array_permute().
 * @retval SELV_ERR_ARGUMENT  a position is a NaN, or the number of a bin is out of range
 */
SELV_API selv_status selv_array_bin(const selv_array *array, const selv_bin_options *options,
                                    selv_stream *stream, selv_jagged **bins);

/** @} */
#endif
