/**
 * @file
 * Jagged arrays: rows of different lengths, stored one after another in a flat array of any layout and space.
 *
 * Rows are either full, or have spare room into which kernels append. A jagged array is a counted reference.
 * Every call here is local. Those that lay the rows out anew are for one thread at a time, end its views, and
 * give SELV_ERR_STATE while a slice of its elements lives.
 */
#ifndef SELVAGE_JAGGED_H
#define SELVAGE_JAGGED_H

#include <selvage/array.h>

/** The rows' lengths come from at most one of `sizes`, `offsets` and `counts`, and `each` is added to them.
 */
typedef struct selv_rows {
    int64_t count;          /**< of rows; with `counts` it may be left 0 */
    const int64_t *sizes;   /**< on the host */
    const int64_t *offsets; /**< on the host: CSR row pointers, `count` + 1 of them, starting at 0 */
    /** An array of one axis that a kernel has filled. It is scanned where it lies; only the total is read. */
    const selv_array *counts;
    selv_member member; /**< the integer of `counts`; else its whole record */
    int64_t each;
    int empty; /**< the lengths are only room: the rows start empty, for SELV_APPEND() */
    /** The first contents: a host array of structs for each row. It goes with `sizes`, `offsets` or `each`.
     */
    const void *const *row_structs;
} selv_rows;
#define SELV_ROWS(...) SELV_LITERAL_(selv_rows, __VA_ARGS__)

typedef struct selv_jagged_info {
    int64_t rows;
    int64_t room; /**< the length of the flat array */
    int full;     /**< whether every row fills its room, so that the flat array has no gaps */
    int64_t references;
} selv_jagged_info;

/**
 * Create a jagged array, and wait for its rows. `elements` describes the flat array, of one axis and without
 * ghosts. Its extent is needed only with `structs`, `members` or `adopt`. The caller releases it.
 *
 * @retval SELV_ERR_ARGUMENT  a length is negative, or they do not add up to that extent
 */
SELV_API selv_status selv_jagged_create(selv_context *context, const selv_rows *rows,
                                        const selv_array_options *elements, selv_jagged **jagged);

/** The same over an existing flat array, which is retained and not copied. */
SELV_API selv_status selv_jagged_create_over(selv_array *flat, const selv_rows *rows, selv_stream *stream,
                                             selv_jagged **jagged);

/** As selv_array_clone(). The rows are always copied. */
SELV_API selv_status selv_jagged_clone(const selv_jagged *original, const selv_clone_options *options,
                                       selv_jagged **clone);

/** As for arrays. Thread-safe. */
SELV_API selv_status selv_jagged_retain(selv_jagged *jagged);
SELV_API selv_status selv_jagged_release(selv_jagged *jagged);

/** Describe a jagged array. Thread-safe. */
SELV_API selv_status selv_jagged_query(const selv_jagged *jagged, selv_jagged_info *info);

/** The flat array, borrowed, for any call that does not resize or convert it; NULL for NULL. */
SELV_API selv_array *selv_jagged_flat(const selv_jagged *jagged);

/** Where each row starts, and the last ends: a selv_i64 array, borrowed until the rows change; NULL for NULL.
 */
SELV_API const selv_array *selv_jagged_offsets(const selv_jagged *jagged);

/** The rows, as a kernel's range. */
SELV_API selv_range selv_jagged_rows(const selv_jagged *jagged);

/** As selv_array_view(): `selv_jagged_view(j, &pair_record, &v.view, &v.rows)` for a SELV_JAGGED_VIEW(). */
SELV_API selv_status selv_jagged_view(const selv_jagged *jagged, const selv_record *record, selv_view *view,
                                      selv_rows_view *rows);

SELV_API selv_status selv_jagged_checked_view_(const selv_jagged *jagged, const selv_record *record,
                                               selv_view *view, selv_rows_view *rows);
#ifdef SELV_CHECK_BOUNDS
#define selv_jagged_view(jagged, record, view, rows) selv_jagged_checked_view_(jagged, record, view, rows)
#endif

/** As selv_array_use(). */
SELV_API selv_status selv_jagged_use(const selv_jagged *jagged, selv_stream *stream);

/** @name These follow the work queued on `stream`, and wait for it @{ */

/** Copy each row's size to the host. */
SELV_API selv_status selv_jagged_sizes(const selv_jagged *jagged, int64_t *sizes, selv_stream *stream);

/** The box that a row takes up in the flat array, for importing, exporting or slicing it. */
SELV_API selv_status selv_jagged_row(const selv_jagged *jagged, int64_t row, selv_box *box,
                                     selv_stream *stream);

/** Count the appends that have found no room since the rows were last changed or cleared. */
SELV_API selv_status selv_jagged_overflow(const selv_jagged *jagged, int64_t *dropped, selv_stream *stream);

/** Lay the rows out anew, in the same flat array. The elements are unspecified, unless `rows` gives them.
 */
SELV_API selv_status selv_jagged_reshape(selv_jagged *jagged, const selv_rows *rows, selv_stream *stream);

/** Close the gaps, keeping each row's elements in order. The rows are then full. */
SELV_API selv_status selv_jagged_compact(selv_jagged *jagged, selv_stream *stream);

/** Give each row room for all that was appended to it, dropped or not, and `more`. Its elements stay.
 * Appends to rows that were full are not counted for each row, so for those it adds only `more`. */
SELV_API selv_status selv_jagged_make_room(selv_jagged *jagged, int64_t more, selv_stream *stream);

/** @} */

/** Empty every row and keep its room, in stream order. */
SELV_API selv_status selv_jagged_clear(selv_jagged *jagged, selv_stream *stream);

/** As selv_array_convert(). */
SELV_API selv_status selv_jagged_convert(selv_jagged *jagged, selv_layout layout, selv_stream *stream);

#endif
