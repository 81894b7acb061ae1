/**
 * @file
 * Arrays of records, with 1 to 3 axes and optional ghosts, in any layout and space.
 *
 * An array is a counted reference that keeps its context and allocator alive. Every call here is local,
 * and thread-safe as far as the handle goes, except for those that resize or convert it. Access to the
 * elements is the caller's to order.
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

#define SELV_MAX_NESTING 16

/** The most buffers that one array can adopt. */
#define SELV_MAX_BUFFERS 64

/** Existing memory that holds one member, or with none named whole structs, for all cells and ghosts. */
typedef struct selv_buffer {
    void *data; /**< the first stored cell, which is the lowest ghost if there are any */
    selv_member member;
    int64_t stride[SELV_AXIS_SLOTS]; /**< bytes between cells; where 0, as densely as the order allows */
    /** Bytes between the member's scalars, as in Fortran's u(nx, ny, 3); else they lie as in the struct. */
    int64_t scalar_stride;
} selv_buffer;

typedef enum selv_order {
    SELV_ORDER_FORTRAN = 0, /**< axis 0 is the fastest: u(i, j, k), or in C u[k][j][i] */
    SELV_ORDER_C = 1        /**< the last axis is: u[i][j][k]. Kernels still run along axis 0 */
} selv_order;

/** The buffers must hold each scalar of the record once, and be in one space.
 */
typedef struct selv_adoption {
    const selv_buffer *buffers;
    size_t count;
    selv_order order;
    /** Makes the array their owner, if its creation succeeds: called for each buffer after the last release.
     */
    void (*free)(void *user, void *data);
    void *user;
} selv_adoption;
#define SELV_ADOPTION(...) SELV_LITERAL_(selv_adoption, __VA_ARGS__)

/** Give at most one of `contents`, `fill`, `structs`, `members` and `adopt`. */
typedef struct selv_array_options {
    const selv_record *record;       /**< required */
    int components;                  /**< required with a vector record, else 0 */
    int axes;                        /**< else up to the last extent that is not 0, and at least 1 */
    int64_t extent[SELV_AXIS_SLOTS]; /**< cells without ghosts; on a grid, else those of this rank */
    int ghost[SELV_AXIS_SLOTS];      /**< layers on each side */
    int staggered[SELV_AXIS_SLOTS];  /**< one point more than cells on this axis */
    selv_layout layout;
    selv_space space; /**< else the allocator's, or that of adopted memory, else the device */
    selv_contents contents;
    unsigned policy;           /**< SELV_POLICY_*, for managed memory */
    selv_allocator *allocator; /**< else the context's pool for the space */
    selv_stream *stream;       /**< orders the creation; if NULL, the array is ready on return */
    const char *name;          /**< for messages and reports; else the record's */
    const void *fill;          /**< a struct to copy into every cell, ghosts included */
    const void *structs;       /**< as for selv_array_import(); ghosts are zero */
    /** Likewise from a dense host array for each entry of the record, in the order of SELV_RECORD(). */
    const void *const *members;
    /** Use the caller's memory where it lies, and leave its contents alone. No layout, alignment or policy
     * goes with it.
     */
    const selv_adoption *adopt;
    /**
     * Pads the rows so that the cell 0 of each has a number that is a multiple of this, a power of two up to
     * 256. With SELV_TILE, kernels that write many members run faster, and halos across axis 0 slower.
     */
    int row_alignment;
} selv_array_options;
#define SELV_ARRAY(...) SELV_LITERAL_(selv_array_options, __VA_ARGS__)

/** What a clone changes. An option left at zero is inherited; the policy, if the clone is managed too. */
typedef struct selv_clone_options {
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
    /** The storage, borrowed, ghosts and padding included. Of a slice its parent's; else the first buffer.
     */
    void *data;
    size_t bytes;
    int64_t capacity; /**< the cells, ghosts and padding included, that it has room for */
    int row_alignment;
    int64_t ghost_particles; /**< how many of its last elements are a swarm's ghosts */
    int64_t references; /**< the caller's, and those of the slices, containers and exchanges that use it */
} selv_array_info;

/**
 * Create an array that belongs to no grid. The caller releases it.
 *
 * @retval SELV_ERR_OVERFLOW  its size in bytes does not fit 63 bits
 */
SELV_API selv_status selv_array_create(selv_context *context, const selv_array_options *options,
                                       selv_array **array);

/**
 * Create a single value: an AoS array of one element. `options` gives no shape or layout, and its `fill` is
 * the first value. The caller releases it with selv_array_release().
 */
SELV_API selv_status selv_value_create(selv_context *context, const selv_array_options *options,
                                       selv_array **value);

/** selv_array_get() and selv_array_set() for an array of one element. */
SELV_API selv_status selv_value_get(const selv_array *value, void *element, selv_stream *stream);
SELV_API selv_status selv_value_set(selv_array *value, const void *element, selv_stream *stream);

/** The address of a single value's struct, borrowed, as for a kernel's SELV_SUM(); else NULL. */
SELV_API void *selv_value_address(const selv_array *value);

/**
 * Create an array that shares a box of another's cells, which may include ghosts. Its indices start at 0 and
 * it has no ghosts. While it lives the parent cannot be resized or converted. The caller releases it.
 */
SELV_API selv_status selv_array_slice(selv_array *parent, const selv_box *box, selv_array **slice);

/** Create an array of the same record, shape and place in its grid. The caller releases it. */
SELV_API selv_status selv_array_clone(const selv_array *original, const selv_clone_options *options,
                                      selv_array **clone);

/**
 * Create an array of one axis whose elements are `count` arrays of one record, of any shapes and layouts,
 * that the device reaches. It retains them, and its elements cannot be changed. `options` gives only its
 * space, allocator, policy, stream and name. It is complete on return. The caller releases it.
 *
 * The inner arrays may themselves be nested, all to one depth of up to SELV_MAX_NESTING. A kernel takes it
 * with SELV_NESTED(). Copies and exchanges are for the innermost arrays.
 */
SELV_API selv_status selv_array_create_nested(selv_context *context, selv_array *const *inner, size_t count,
                                              const selv_array_options *options, selv_array **array);

/** Take one more reference, for the caller to release. */
SELV_API selv_status selv_array_retain(selv_array *array);

/**
 * Drop a reference. Work that Selvage has queued on the array need not be complete: its memory is not
 * reused before. For adopted memory the last release waits for that work. Accepts NULL.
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

/** The same for any view type, also a SELV_FIXED_VIEW(): `SELV_MAKE_VIEW(u, cell, &v)` gives a status. */
#define SELV_MAKE_VIEW(array, record, v)                                                            \
    selv_array_view_(array, &record##_record,                                                       \
                     sizeof *(v)->known_ - 1 + 0 * sizeof((v)->type_ - (record *)1), SELV_CHECKED_, \
                     &(v)->view)
SELV_API selv_status selv_array_view_(const selv_array *array, const selv_record *record, size_t known,
                                      int checked, selv_view *view);
#ifdef SELV_CHECK_BOUNDS
#define selv_array_view(array, record, view) selv_array_view_(array, record, 0, 1, view)
#endif

/**
 * Say that work of the caller's own on the array is about to be queued on `stream`. That applies its prefetch
 * policy, and keeps its memory from being reused too early.
 */
SELV_API selv_status selv_array_use(const selv_array *array, selv_stream *stream);

/** @name Changing an array's storage
 * These are in stream order, and need room for the old and the new storage at once. They end the array's
 * views, and an exchange that it is bound to has to be rebound. They give SELV_ERR_STATE for a slice, for
 * adopted memory, and while a slice, a nested or jagged array or an exchange in flight uses the array. @{ */

/** Change the layout. */
SELV_API selv_status selv_array_convert(selv_array *array, selv_layout layout, selv_stream *stream);

/**
 * Give an array that belongs to no grid new extents, one for each of its axes. Cells that both shapes store
 * keep their values, and the others are zero. Growth along the last axis alone takes amortised constant time
 * for each cell, and shrinking along it keeps the room.
 */
SELV_API selv_status selv_array_resize(selv_array *array, const int64_t *extent, selv_stream *stream);

/** Make room for `cells` cells, ghosts and padding included, so that growing along the last axis moves
 * nothing. */
SELV_API selv_status selv_array_reserve(selv_array *array, int64_t cells, selv_stream *stream);

/** @} */

/** Set every scalar to zero, ghosts included, in stream order. */
SELV_API selv_status selv_array_zero(selv_array *array, selv_stream *stream);

/**
 * Copy between arrays of one record and extent, in any layouts and spaces, with the ghosts that both have.
 * It is in stream order. The call may also wait: where the stream's device cannot reach one of them, and
 * when it first has to plan a change of layout or ghosts. One thread at a time copies to an array. Two slices
 * of one array must not overlap. selv_array_copy_member() changes types.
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

/** The same two for one member, whose values lie densely on the host, as in `double (*u)[3]`. */
SELV_API selv_status selv_array_import_member(selv_array *array, selv_member member, const selv_box *box,
                                              const void *values, selv_stream *stream);
SELV_API selv_status selv_array_export_member(const selv_array *array, selv_member member,
                                              const selv_box *box, void *values, selv_stream *stream);

/**
 * Read one element, write it, or swap it with the caller's struct. `index` has an entry for each axis. They
 * follow the work queued on `stream` and are complete on return, so they are not for loops.
 */
SELV_API selv_status selv_array_get(const selv_array *array, const int64_t *index, void *element,
                                    selv_stream *stream);
SELV_API selv_status selv_array_set(selv_array *array, const int64_t *index, const void *element,
                                    selv_stream *stream);
SELV_API selv_status selv_array_swap(selv_array *array, const int64_t *index, void *element,
                                     selv_stream *stream);

#endif
