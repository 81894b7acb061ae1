/**
 * @file
 * Arrays of records, with 1 to 3 axes and optional ghosts, in any layout and space.
 *
 * An array is a counted reference that keeps its context and allocator alive. Every call here is local,
 * and thread-safe as far as the handle goes; access to the elements is the caller's to order.
 */
#ifndef SELVAGE_ARRAY_H
#define SELVAGE_ARRAY_H

#include <selvage/base.h>
#include <selvage/range.h>
#include <selvage/record.h>
#include <selvage/view.h>

/** What a new array holds. */
typedef enum selv_contents {
    SELV_CONTENTS_DEFAULT = 0, /**< zeros; for a clone, a copy */
    SELV_CONTENTS_ZERO = 1,
    SELV_CONTENTS_UNSET = 2 /**< anything; on `strict`, bytes of 0xff, which make NaNs */
} selv_contents;

typedef struct selv_array_options {
    size_t struct_size;
    const selv_record *record;       /**< required */
    int components;                  /**< required with a vector record, else 0 */
    int axes;                        /**< else up to the last extent that is not 0, and at least 1 */
    int64_t extent[SELV_AXIS_SLOTS]; /**< cells without ghosts; on a grid, leave it and `axes` zero */
    int ghost[SELV_AXIS_SLOTS];      /**< layers on each side */
    int staggered[SELV_AXIS_SLOTS];  /**< one point more than cells on this axis */
    selv_layout layout;
    selv_space space; /**< else the allocator's, else the device */
    selv_contents contents;
    unsigned policy;           /**< SELV_POLICY_*, for managed memory */
    selv_allocator *allocator; /**< else the context's pool for the space */
    selv_stream *stream;       /**< orders the creation; if NULL, the array is ready on return */
    const char *name;          /**< for messages and reports; else the record's */
} selv_array_options;
#define SELV_ARRAY(...) SELV_LITERAL_(selv_array_options, __VA_ARGS__)

/** What a clone changes. An option left at zero is inherited; the policy, if the clone is managed too. */
typedef struct selv_clone_options {
    size_t struct_size;
    selv_layout layout;
    selv_space space;
    selv_contents contents;
    unsigned policy;
    selv_allocator *allocator; /**< may be another context's, to which the clone then belongs */
    selv_stream *stream;       /**< orders the copy; if NULL, it follows all queued use of the original */
    const char *name;
} selv_clone_options;
#define SELV_CLONE(...) SELV_LITERAL_(selv_clone_options, __VA_ARGS__)

/** An axis that the array lacks has the extent 1. */
typedef struct selv_array_info {
    size_t struct_size;
    const char *name; /**< lasts as long as the array */
    int axes;
    selv_layout layout;
    selv_space space;
    unsigned policy;
    int64_t extent[SELV_AXIS_SLOTS]; /**< without ghosts, with the extra point of a staggered axis */
    int64_t global[SELV_AXIS_SLOTS]; /**< the grid's index of the local index 0 */
    int ghost[SELV_AXIS_SLOTS];
    int staggered[SELV_AXIS_SLOTS];
    size_t record_size;
    void *data; /**< the storage, borrowed: dense rows, ghosts included */
    size_t bytes;
} selv_array_info;

/**
 * Create an array that belongs to no grid. The caller releases it.
 *
 * @retval SELV_ERR_OVERFLOW  its size in bytes does not fit 63 bits
 */
SELV_API selv_status selv_array_create(selv_context *context, const selv_array_options *options,
                                       selv_array **array);

/** Create an array of the same record, shape and place in its grid. The caller releases it. */
SELV_API selv_status selv_array_clone(const selv_array *original, const selv_clone_options *options,
                                      selv_array **clone);

/**
 * Create an array of one axis whose elements are `count` arrays of one record, of any shapes and layouts,
 * that the device reaches. It retains them, and its elements cannot be changed. `options` gives only its
 * space, allocator, policy, stream and name. It is complete on return. The caller releases it.
 *
 * A kernel takes it with SELV_NESTED(). Copies and exchanges are for the inner arrays, which cannot
 * themselves be nested.
 */
SELV_API selv_status selv_array_create_nested(selv_context *context, selv_array *const *inner, size_t count,
                                              const selv_array_options *options, selv_array **array);

/** Take one more reference, for the caller to release. */
SELV_API selv_status selv_array_retain(selv_array *array);

/**
 * Drop a reference. Work that Selvage has queued on the array need not be complete: its memory is not
 * reused before. Accepts NULL.
 */
SELV_API selv_status selv_array_release(selv_array *array);

/** Describe an array. */
SELV_API selv_status selv_array_query(const selv_array *array, selv_array_info *info);

/** The cells that this rank owns, as a kernel's range. */
SELV_API selv_range selv_array_owned(const selv_array *array);

/** All stored cells, ghosts included, as a kernel's range. */
SELV_API selv_range selv_array_stored(const selv_array *array);

/**
 * Make a view, for host code or a hand-written kernel. It borrows the array, and waits for nothing.
 *
 *     SELV_VIEW(cell) v;
 *     selv_array_view(u, &cell_record, &v.view);
 *
 * @retval SELV_ERR_ARGUMENT  the array holds another record
 */
SELV_API selv_status selv_array_view(const selv_array *array, const selv_record *record, selv_view *view);

/** Set every byte to zero, ghosts included, in stream order. */
SELV_API selv_status selv_array_zero(selv_array *array, selv_stream *stream);

/**
 * Copy between arrays of one record and extent, in any layouts and spaces, with the ghosts that both have.
 * It is in stream order. The call may also wait: where the stream's device cannot reach one of them, and
 * when it first has to plan a change of layout or ghosts. One thread at a time copies to an array.
 */
SELV_API selv_status selv_array_copy(selv_array *to, const selv_array *from, selv_stream *stream);

/**
 * Copy a box of cells from a dense host array of structs, axis 0 fastest. NULL is the owned cells. It
 * follows the work queued on `stream`, and is complete on return.
 */
SELV_API selv_status selv_array_import(selv_array *array, const selv_box *box, const void *structs,
                                       selv_stream *stream);

/** The reverse of selv_array_import(), and complete on return too. Padding bytes are unspecified. */
SELV_API selv_status selv_array_export(const selv_array *array, const selv_box *box, void *structs,
                                       selv_stream *stream);

#endif
