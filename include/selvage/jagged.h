/**
 * @file
 * Jagged arrays, whose rows differ in length.
 *
 * The rows lie one after another in an ordinary array of one axis, the flat array, which may have any layout
 * and memory space. Each row has a size and a capacity. If they are equal for all rows, the jagged array is
 * full, and is stored like a CSR matrix. Otherwise kernels can append to the rows with SELV_APPEND().
 *
 * An append to a row that has reached its capacity is dropped, and counted. A program that cannot know the
 * sizes in advance checks that count and tries again:
 *
 * @code
 * int64_t dropped;
 * selv_jagged_create(ctx, &SELV_ROWS(.count = n, .each = 40, .empty = 1),
 *                    &SELV_ARRAY(.record = &selv_i32_record), &list);
 * find_neighbours(stream, selv_jagged_rows(list), atoms, list);
 * selv_jagged_overflow(list, &dropped, stream);
 * if (dropped) {
 *     selv_jagged_make_room(list, 0, stream);
 *     selv_jagged_clear(list, stream);
 *     find_neighbours(stream, selv_jagged_rows(list), atoms, list);
 * }
 * @endcode
 *
 * A jagged array is reference-counted. Every call in this header is local. Several threads may use one jagged
 * array at once, except during a call that changes its rows or its layout.
 */
#ifndef SELVAGE_JAGGED_H
#define SELVAGE_JAGGED_H

#include <selvage/array.h>

/**
 * The rows of a jagged array. Set at most one of `sizes`, `offsets` and `counts` to give the length of each
 * row. `each` is added to every length, and with none of the three it is the length.
 */
typedef struct selv_rows {
    int64_t count;          /**< The number of rows. With `counts` it may be left 0. */
    const int64_t *sizes;   /**< A host array of `count` lengths. */
    const int64_t *offsets; /**< A host array of `count` + 1 CSR row pointers, the first of which is 0. */
    /**
     * An array of one axis that holds the lengths, such as a kernel has filled. It is scanned in its own
     * memory space, and only the total is copied to the host.
     */
    const selv_array *counts;
    /** The integer member of `counts` that holds the length. Default: its whole record. */
    selv_member member;
    int64_t each; /**< A number of elements to add to every row. */
    /**
     * If nonzero, the lengths are capacities, and the rows start empty, ready for SELV_APPEND(). Default: the
     * rows are full.
     */
    int empty;
    /**
     * The initial contents, as a host array of structs for each row. It cannot be combined with `counts` or
     * `empty`.
     */
    const void *const *row_structs;
} selv_rows;

/** A selv_rows literal: `&SELV_ROWS(.count = n, .sizes = sizes)`. */
#define SELV_ROWS(...) SELV_LITERAL_(selv_rows, __VA_ARGS__)

/** The result of selv_jagged_query(). */
typedef struct selv_jagged_info {
    int64_t rows;       /**< The number of rows. */
    int64_t room;       /**< The capacity of all rows together, which is the length of the flat array. */
    int full;           /**< Whether the rows are full, so that the flat array has no gaps. */
    int64_t references; /**< The number of references to the jagged array. */
} selv_jagged_info;

/** @name Creating and releasing jagged arrays @{ */

/**
 * Create a jagged array and its flat array. The caller releases it with selv_jagged_release().
 *
 * The work is ordered on the stream in `elements`, if there is one. The call waits until the rows have been
 * laid out.
 *
 * @param elements  the options of the flat array, which must have one axis and no ghost layers. Its extent is
 *                  needed only with `structs`, `members` or `adopt`.
 * @retval SELV_ERR_ARGUMENT  a length is negative, or the lengths do not add up to the extent that was given
 */
SELV_API selv_status selv_jagged_create(selv_context *context, const selv_rows *rows,
                                        const selv_array_options *elements, selv_jagged **jagged);

/**
 * Create a jagged array that divides an existing array into rows, without copying it. The call follows the
 * work queued on `stream`, and waits until the rows have been laid out.
 *
 * The caller releases the jagged array with selv_jagged_release(). Until then the jagged array retains
 * `flat`.
 *
 * @param flat  an array of one axis, without ghost layers
 * @retval SELV_ERR_ARGUMENT  a length is negative, or the lengths do not add up to the length of `flat`
 */
SELV_API selv_status selv_jagged_create_over(selv_array *flat, const selv_rows *rows, selv_stream *stream,
                                             selv_jagged **jagged);

/**
 * Create a copy of a jagged array. The caller releases it with selv_jagged_release().
 *
 * The options, including the stream, have the same meaning as in selv_array_clone(). Their `contents` applies
 * to the elements only, and the sizes and capacities of the rows are always copied.
 */
SELV_API selv_status selv_jagged_clone(const selv_jagged *original, const selv_clone_options *options,
                                       selv_jagged **clone);

/** Take one more reference to a jagged array. The caller releases it with selv_jagged_release(). */
SELV_API selv_status selv_jagged_retain(selv_jagged *jagged);

/**
 * Give up one reference to a jagged array. The last release destroys it. Work that Selvage has queued on it
 * need not have finished. NULL is accepted.
 */
SELV_API selv_status selv_jagged_release(selv_jagged *jagged);

/** @} */

/**
 * @name Descriptions, ranges and views
 * No call in this group waits for a stream.
 * @{
 */

/** Describe a jagged array. */
SELV_API selv_status selv_jagged_query(const selv_jagged *jagged, selv_jagged_info *info);

/**
 * Return the flat array that holds the elements of all rows. It may be passed to any call that does not
 * resize or convert it. Unless the rows are full it has gaps. A reduction without a box skips them, a call
 * that reorders the array is refused, and any other call treats them as elements.
 *
 * @return A borrowed array, or NULL if `jagged` is NULL.
 */
SELV_API selv_array *selv_jagged_flat(const selv_jagged *jagged);

/**
 * Return the index in the flat array at which each row starts, followed by the length of the flat array.
 *
 * @return An array of selv_i64, borrowed until the rows change, or NULL if `jagged` is NULL.
 */
SELV_API const selv_array *selv_jagged_offsets(const selv_jagged *jagged);

/** Return the range that has one index for each row of a jagged array. */
SELV_API selv_range selv_jagged_rows(const selv_jagged *jagged);

/**
 * Make a view of a jagged array, for host code or a hand-written kernel. The view holds no reference, and
 * becomes stale when the rows or the layout change.
 *
 * @code
 * SELV_JAGGED_VIEW(selv_i32) rows;
 * selv_jagged_view(list, &selv_i32_record, &rows.view, &rows.rows);
 * @endcode
 *
 * @retval SELV_ERR_ARGUMENT  the jagged array holds another record
 * @see selv_array_view(), SELV_AT_ROW()
 */
SELV_API selv_status selv_jagged_view(const selv_jagged *jagged, const selv_record *record, selv_view *view,
                                      selv_rows_view *rows);

SELV_API selv_status selv_jagged_checked_view_(const selv_jagged *jagged, const selv_record *record,
                                               selv_view *view, selv_rows_view *rows);
#ifdef SELV_CHECK_BOUNDS
#define selv_jagged_view(jagged, record, view, rows) selv_jagged_checked_view_(jagged, record, view, rows)
#endif

/**
 * Tell the library that the program is about to queue its own work on a jagged array on `stream`. This does
 * for the elements and the row offsets what selv_array_use() does for an array.
 */
SELV_API selv_status selv_jagged_use(const selv_jagged *jagged, selv_stream *stream);

/** @} */

/**
 * @name Reading the rows on the host
 * Every call in this group follows the work already queued on `stream`, and waits for it.
 * @{
 */

/** Copy the size of each row into the host array `sizes`. */
SELV_API selv_status selv_jagged_sizes(const selv_jagged *jagged, int64_t *sizes, selv_stream *stream);

/**
 * Find the box that one row's elements occupy in the flat array. Use it with selv_jagged_flat() to import,
 * export or slice that row.
 */
SELV_API selv_status selv_jagged_row(const selv_jagged *jagged, int64_t row, selv_box *box,
                                     selv_stream *stream);

/**
 * Report how many appends have been dropped because their rows had reached their capacity.
 *
 * A dropped append stays in the count until the program has learnt of it and the rows have then been cleared
 * or reshaped. The program learns of it from this call, or deals with it by selv_jagged_make_room(). The
 * count also survives compaction, cloning, sending and selv_jagged_exchange(), so that no loss can go
 * unnoticed.
 */
SELV_API selv_status selv_jagged_overflow(const selv_jagged *jagged, int64_t *dropped, selv_stream *stream);

/** @} */

/**
 * @name Changing the rows or the layout
 * No other thread may be using the jagged array during a call in this group, and each call invalidates its
 * views. All but selv_jagged_clear() give SELV_ERR_STATE while a slice of the flat array exists or an MPI
 * buffer of it is open.
 * @{
 */

/**
 * Give a jagged array new rows, and resize its flat array to fit them. The elements are unspecified
 * afterwards, unless `rows` has `row_structs`.
 *
 * The call follows the work queued on `stream`, and is complete when it returns.
 */
SELV_API selv_status selv_jagged_reshape(selv_jagged *jagged, const selv_rows *rows, selv_stream *stream);

/**
 * Shrink the capacity of each row to its size, which closes the gaps in the flat array. The elements keep
 * their order, and the rows are full afterwards.
 *
 * The call follows the work queued on `stream`, and is complete when it returns.
 */
SELV_API selv_status selv_jagged_compact(selv_jagged *jagged, selv_stream *stream);

/**
 * Set the capacity of each row to all that was appended to it, whether dropped or not, plus `more` elements.
 * The rows keep their elements, but the dropped ones are not restored: clear the rows and fill them again.
 *
 * A jagged array that is full counts its dropped appends only in total, not for each row. Each of its rows
 * therefore grows by just `more`, and the dropped appends stay in the count.
 *
 * The call follows the work queued on `stream`, and is complete when it returns.
 */
SELV_API selv_status selv_jagged_make_room(selv_jagged *jagged, int64_t more, selv_stream *stream);

/**
 * Empty every row and keep its capacity, in stream order. Dropped appends that selv_jagged_overflow() has not
 * yet reported stay in its count.
 */
SELV_API selv_status selv_jagged_clear(selv_jagged *jagged, selv_stream *stream);

/**
 * Change the layout of a jagged array's elements to SELV_AOS, SELV_SOA or SELV_AOSOA, in stream order. There
 * must be enough memory for the old and the new storage at once.
 */
SELV_API selv_status selv_jagged_convert(selv_jagged *jagged, selv_layout layout, selv_stream *stream);

/** @} */
#endif
