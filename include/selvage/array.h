/**
 * @file
 * Arrays of structs, with 1 to 6 axes and optional ghost layers, in any layout and memory space.
 *
 * An array has one element in each of its cells, and a record (see <selvage/record.h>) describes the element.
 * The owned cells have indices from 0. Around them the array may store layers of ghost cells, which hold
 * copies of other cells and have indices below 0 and beyond the extent.
 *
 * @code
 * selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {64, 64}, .ghost = {1, 1}), &u);
 * selv_array_clone(u, &SELV_CLONE(.layout = SELV_AOS, .space = SELV_SPACE_HOST), &v);
 * selv_array_release(v);
 * selv_array_release(u);
 * @endcode
 *
 * An array is reference-counted, and keeps its context and its allocator alive.
 *
 * Every call in this header is local. Several threads may use one array at once, except while it is being
 * resized or converted. That protects the handle only: the program must order its accesses to the elements,
 * with streams and events.
 *
 * @see selv_grid_array_create(), <selvage/algorithm.h>, <selvage/kernel.h>
 */
#ifndef SELVAGE_ARRAY_H
#define SELVAGE_ARRAY_H

#include <selvage/base.h>
#include <selvage/range.h>
#include <selvage/record.h>
#include <selvage/view.h>

/** What a new array holds. */
typedef enum selv_contents {
    SELV_CONTENTS_DEFAULT = 0, /**< Zeros, except that a clone holds a copy of its original. */
    SELV_CONTENTS_ZERO = 1,    /**< Zeros. */
    /**
     * Unspecified values. On the `strict` back end every byte is 0xff, so floating-point members are NaNs.
     */
    SELV_CONTENTS_UNSET = 2
} selv_contents;

/** The most levels that a nested array can have. See selv_array_create_nested(). */
#define SELV_MAX_NESTING 16

/** The most buffers that one array can adopt. */
#define SELV_MAX_BUFFERS 64

/**
 * A piece of the program's own memory, for an array to adopt. It holds one member, or whole structs, for all
 * of the array's cells, including the ghost cells.
 */
typedef struct selv_buffer {
    void *data; /**< The first stored cell. If the array has ghost layers, that is the lowest ghost cell. */
    selv_member member; /**< The member that the buffer holds. Default: whole structs. */
    /**
     * The bytes from one cell to the next on each axis. Default, for each entry that is 0: densely packed, in
     * the adoption's `order`.
     */
    int64_t stride[SELV_AXIS_SLOTS];
    /**
     * The bytes from one scalar of the member to the next, for memory like Fortran's u(nx, ny, 3). Default:
     * the scalars are adjacent, as in the struct.
     */
    int64_t scalar_stride;
} selv_buffer;

/** Which axis varies fastest in memory that the program has laid out. */
typedef enum selv_order {
    SELV_ORDER_FORTRAN = 0, /**< Axis 0 does, as in Fortran's u(i, j, k) or C's u[k][j][i]. */
    SELV_ORDER_C = 1        /**< The last axis does, as in C's u[i][j][k]. Kernels still run along axis 0. */
} selv_order;

/**
 * Memory of the program's that an array is to use in place, without copying it. The buffers must all be in
 * one memory space, must not overlap, and must between them hold each listed scalar of the record exactly
 * once.
 *
 * @code
 * selv_buffer buffers[] = {{.data = x, .member = SELV_MEMBER(atom, x)},    // double (*x)[3]
 *                          {.data = id, .member = SELV_MEMBER(atom, id)}}; // int64_t *id
 * selv_adoption memory = SELV_ADOPTION(.buffers = buffers, .count = 2);
 * selv_array_create(ctx, &SELV_ARRAY(.record = &atom_record, .extent = {n}, .adopt = &memory), &atoms);
 * @endcode
 */
typedef struct selv_adoption {
    const selv_buffer *buffers;
    size_t count;     /**< The number of buffers, from 1 to SELV_MAX_BUFFERS. */
    selv_order order; /**< Determines the strides that the buffers leave at 0. Default: SELV_ORDER_FORTRAN. */
    /**
     * If this is set and the creation succeeds, the array owns the buffers, and calls this function for each
     * of them after its last release. Default: the buffers remain the program's, and must outlive the array.
     */
    void (*free)(void *user, void *data);
    void *user; /**< Passed to `free`. */
} selv_adoption;

/** A selv_adoption literal: `&SELV_ADOPTION(.buffers = buffers, .count = 2)`. */
#define SELV_ADOPTION(...) SELV_LITERAL_(selv_adoption, __VA_ARGS__)

/**
 * Options for selv_array_create() and the other calls that create an array. Set at most one of `contents`,
 * `fill`, `structs`, `members` and `adopt`.
 */
typedef struct selv_array_options {
    const selv_record *record; /**< The description of an element. Required. */
    /**
     * The scalars in an element of a vector record, such as selv_f64_vector_record. Required with such a
     * record, and 0 with any other.
     */
    int components;
    int axes; /**< The number of axes. Default: up to the last nonzero extent, and at least 1. */
    /** The cells on each axis, without ghost cells. Default for a grid's array: the cells of this rank. */
    int64_t extent[SELV_AXIS_SLOTS];
    int ghost[SELV_AXIS_SLOTS]; /**< The ghost layers at each end of each axis. */
    /**
     * If nonzero, the values lie on the cells' boundaries along this axis, so that n cells have n + 1 points.
     * See selv_grid_array_create().
     */
    int staggered[SELV_AXIS_SLOTS];
    selv_layout
        layout; /**< SELV_LAYOUT_AUTO leaves it to SELV_LAYOUT and to the library. Default: SELV_SOA. */
    /**
     * The memory space. Default: that of `allocator` or of the adopted memory if either is given, otherwise
     * device memory. For memory that directives have mapped, see <selvage/directives.h>.
     */
    selv_space space;
    selv_contents contents;    /**< Default: zeros. */
    unsigned policy;           /**< SELV_POLICY_* flags, for managed memory. Default: none. */
    selv_allocator *allocator; /**< Default: the context's own pool for the space. */
    /**
     * The stream on which the array is allocated and filled. Default: none, and the array is ready for any
     * use when the call returns.
     */
    selv_stream *stream;
    const char *name; /**< A name for messages and reports. Default: the record's name. */
    const void *fill; /**< One struct, which is copied into every cell, including the ghost cells. */
    /**
     * A dense host array of structs, axis 0 fastest, which is copied into the owned cells. The ghost cells
     * are zero.
     */
    const void *structs;
    /**
     * A dense host array for each member of the record, in the order in which SELV_RECORD() lists them. They
     * are copied into the owned cells, and the ghost cells are zero.
     */
    const void *const *members;
    /**
     * Memory of the program's for the array to use in place. Its contents are left alone. It cannot be
     * combined with `layout`, `row_alignment` or `policy`.
     */
    const selv_adoption *adopt;
    /**
     * On a grid of many boxes, `adopt` points to one adoption for each of this rank's boxes, in their order,
     * and this is their number. Each holds its box and its ghost layers.
     */
    int64_t adopt_count;
    /**
     * Pads each row along axis 0, so that its first owned cell lies a multiple of this many elements from the
     * start of the storage. It must be a power of two, up to 256, or SELV_ALIGN_AUTO. With padding, kernels
     * that write many members run faster, and halo exchanges across axis 0 run slower. Default: none, unless
     * the layout is SELV_LAYOUT_AUTO.
     */
    int row_alignment;
} selv_array_options;

/** A selv_array_options literal: `&SELV_ARRAY(.record = &cell_record, .extent = {n})`. */
#define SELV_ARRAY(...) SELV_LITERAL_(selv_array_options, __VA_ARGS__)

/** How a clone differs from its original. */
typedef struct selv_clone_options {
    selv_layout layout;     /**< Default: the original's, or SoA if that is SELV_STRIDED. */
    selv_space space;       /**< Default: that of `allocator` if one is given, otherwise the original's. */
    selv_contents contents; /**< Default: a copy of the original's. */
    /** SELV_POLICY_* flags. Default: the original's, if the clone is in managed memory too. */
    unsigned policy;
    /**
     * The allocator. If it is another context's, the clone belongs to that context. Default: the original's,
     * or the context's own pool if `space` differs from the original's.
     */
    selv_allocator *allocator;
    /**
     * The stream on which the clone is allocated and filled. Default: none, so that the copy follows all
     * queued work on the original and is complete when the call returns.
     */
    selv_stream *stream;
    const char *name; /**< Default: the original's. */
} selv_clone_options;

/** A selv_clone_options literal: `&SELV_CLONE(.layout = SELV_AOS)`. */
#define SELV_CLONE(...) SELV_LITERAL_(selv_clone_options, __VA_ARGS__)

/** The result of selv_array_query(). */
typedef struct selv_array_info {
    const char *name; /**< Borrowed. It lasts as long as the array. */
    int axes;
    selv_layout layout;
    selv_space space;
    unsigned policy;
    /**
     * The cells on each axis, without ghost cells but with the extra point of a staggered axis. A missing
     * axis among the first three has the extent 1, and a later one has 0.
     */
    int64_t extent[SELV_AXIS_SLOTS];
    int64_t global[SELV_AXIS_SLOTS]; /**< The index in the whole grid of the local index 0. */
    int ghost[SELV_AXIS_SLOTS];      /**< The ghost layers at each end of each axis. */
    int staggered[SELV_AXIS_SLOTS];
    size_t record_size; /**< The bytes of one element. */
    /**
     * The raw storage, borrowed, including ghost cells and padding. For a slice it is the parent's storage,
     * and for adopted memory it is the first buffer.
     */
    void *data;
    size_t bytes;     /**< The size of that storage. */
    int64_t capacity; /**< The cells that fit into the storage, counting ghost cells and padding. */
    int row_alignment;
    int64_t ghost_particles; /**< How many elements at the end of the array are a swarm's ghost particles. */
    /** The program's references, and those of the slices, containers and exchanges that use the array. */
    int64_t references;
    /**
     * Whether the array is on a grid of many boxes. If so, `extent` and `global` are 0; ask selv_array_box()
     * for those. `data`, `bytes` and `capacity` then span all boxes, and say nothing if the memory is
     * adopted.
     */
    int many_boxes;
    int64_t own_boxes; /**< The number of the array's boxes on this rank. It is 1 for an ordinary array. */
} selv_array_info;

/** The result of selv_array_owned_shape(). On the axes that the array lacks, the extents are 1. */
typedef struct selv_shape {
    int axes;
    /** This rank's cells on each axis. Of a staggered array's shared points, it counts only those that the
     * rank owns. */
    int64_t extent[SELV_AXIS_SLOTS];
    int64_t global[SELV_AXIS_SLOTS];        /**< The index in the whole grid of the local index 0. */
    int64_t global_extent[SELV_AXIS_SLOTS]; /**< As SELV_GLOBAL_EXTENT() gives it. */
    /** The product of `extent`, or for a nested array the sum of that over its innermost arrays. */
    int64_t elements;
} selv_shape;

/**
 * The result of selv_array_query_member(). The scalar q of the cell (i, j) is at the byte
 * `(i + ghost[0]) * stride[0] + (j + ghost[1]) * stride[1] + q * component_stride` from `data`.
 */
typedef struct selv_strided_member {
    /** The member's first scalar in the lowest ghost cell, borrowed. It is NULL if no cell is stored. */
    void *data;
    selv_type type;
    selv_space space;
    int axes;
    int ghost[SELV_AXIS_SLOTS];      /**< The ghost layers at each end of each axis. */
    int64_t extent[SELV_AXIS_SLOTS]; /**< The stored cells on each axis, including the ghost cells. */
    int64_t stride[SELV_AXIS_SLOTS]; /**< The bytes from one cell to the next on each axis. */
    int64_t components;              /**< The scalars of the member in one cell. */
    int64_t component_stride;        /**< The bytes from one of those to the next. */
} selv_strided_member;

/** @name Creating and releasing arrays @{ */

/**
 * Create an array that belongs to no grid. The caller releases it with selv_array_release().
 *
 * The work is ordered on the stream in `options`. Without one, the array is ready when the call returns.
 *
 * @retval SELV_ERR_ARGUMENT  the options contradict each other, or adopted buffers do not meet the conditions
 *                            of selv_adoption
 * @retval SELV_ERR_OVERFLOW  the array's size in bytes does not fit into 63 bits
 * @see selv_grid_array_create()
 */
SELV_API selv_status selv_array_create(selv_context *context, const selv_array_options *options,
                                       selv_array **array);

/**
 * Create a single value, which is an AoS array of one element. It keeps something like a time step or a norm
 * on the device. The caller releases it with selv_array_release().
 *
 * @param options  as for selv_array_create(), but without a shape or a layout. `fill` gives the initial
 *                 value.
 * @see SELV_VALUE()
 */
SELV_API selv_status selv_value_create(selv_context *context, const selv_array_options *options,
                                       selv_array **value);

/** Copy a single value into the host struct `element`, after the work queued on `stream`, and wait. */
SELV_API selv_status selv_value_get(const selv_array *value, void *element, selv_stream *stream);

/** Copy the host struct `element` into a single value, after the work queued on `stream`, and wait. */
SELV_API selv_status selv_value_set(selv_array *value, const void *element, selv_stream *stream);

/**
 * Return the address of a single value's struct, in the value's memory space. Pass it as the result of a
 * kernel's SELV_SUM(), for example, so that the launch need not wait.
 *
 * @return A borrowed address, or NULL if `value` is not a single value.
 */
SELV_API void *selv_value_address(const selv_array *value);

/**
 * Create a slice: an array that shares the memory of a box of another array's cells. The slice's indices
 * start at 0, and it has no ghost layers of its own.
 *
 * The caller releases the slice with selv_array_release(). Until then the slice retains its parent, which
 * cannot be resized or converted.
 *
 * @param box  the cells, in the parent's indices. They may include the parent's ghost cells.
 */
SELV_API selv_status selv_array_slice(selv_array *parent, const selv_box *box, selv_array **slice);

/**
 * Get one box of a many-box array as an ordinary array, with its ghost layers, and sharing its memory. That
 * is the way to a view of the box, to its elements on the host, and to a kernel over a plain range.
 *
 * The caller releases `*one` with selv_array_release(). Until then it retains the whole array, which cannot
 * be converted. An ordinary array has only the box 0, which is the array itself.
 *
 * @param box  an index among this rank's boxes, from 0 to `own_boxes` - 1
 * @see selv_grid_own_box(), selv_range_of_box()
 */
SELV_API selv_status selv_array_box(selv_array *array, int64_t box, selv_array **one);

/**
 * Create an array with the same record, shape and place in its grid as another, and by default with a copy of
 * its contents. The caller releases it with selv_array_release().
 *
 * The work is ordered on the stream in `options`. Without one, the clone is ready when the call returns.
 *
 * A clone of a swarm's array does not join the swarm, but it knows which of its elements are ghost particles.
 *
 * A clone of a nested array holds a clone of each inner array, made with the same options apart from `name`,
 * and is always ready when the call returns. As in any nested array, the device has to be able to access
 * them.
 */
SELV_API selv_status selv_array_clone(const selv_array *original, const selv_clone_options *options,
                                      selv_array **clone);

/**
 * Create a nested array: an array of one axis whose elements are other arrays. A kernel takes it with
 * SELV_NESTED(), and so can work on all the inner arrays in one launch. Its elements cannot be changed later.
 * It can be cloned and exported. Apply imports, copies and exchanges to the innermost arrays.
 *
 * The nested array is ready when the call returns. The caller releases it with selv_array_release(). Until
 * then the nested array retains the inner arrays, which cannot be resized or converted.
 *
 * @param inner    `count` arrays of one record, in memory that the device can access. They may differ in
 *                 shape and layout. They may themselves be nested, all to the same depth, up to
 *                 SELV_MAX_NESTING levels in all.
 * @param options  may set only `space`, `allocator`, `policy`, `stream` and `name`
 */
SELV_API selv_status selv_array_create_nested(selv_context *context, selv_array *const *inner, size_t count,
                                              const selv_array_options *options, selv_array **array);

/** Get the inner array `i` of a nested array. The caller releases `*inner` with selv_array_release(). */
SELV_API selv_status selv_array_inner(const selv_array *nested, int64_t i, selv_array **inner);

/** Take one more reference to an array. The caller releases it with selv_array_release(). */
SELV_API selv_status selv_array_retain(selv_array *array);

/**
 * Give up one reference to an array. The last release destroys the array. NULL is accepted.
 *
 * Work that Selvage has queued on the array need not have finished, because the memory is not reused until it
 * has. For adopted memory, the last release waits for that work.
 *
 * @see selv_array_use(), for work that the program has queued itself
 */
SELV_API selv_status selv_array_release(selv_array *array);

/** @} */

/** @name Descriptions, ranges and views @{ */

/** Describe an array. The call does not wait for any stream. */
SELV_API selv_status selv_array_query(const selv_array *array, selv_array_info *info);

/**
 * Describe one member of an array as an address, a shape and strides, for the program's own loops and for
 * other libraries. The description holds until the array is resized, converted or destroyed. The call waits
 * for nothing.
 *
 * @code
 * selv_strided_member rho;
 * if (selv_array_query_member(u, SELV_MEMBER(cell, rho), &rho) == SELV_OK)
 *     printf("%p, in steps of %d bytes\n", rho.data, (int)rho.stride[0]);
 * @endcode
 *
 * @param member  scalars of one type that follow each other in the struct. It may be SELV_WHOLE.
 * @retval SELV_ERR_UNAVAILABLE  the layout has no such form: it is AoSoA with more than one scalar in an
 * element, or the member lies in several adopted buffers
 * @see selv_array_use(), selv_array_box()
 */
SELV_API selv_status selv_array_query_member(const selv_array *array, selv_member member,
                                             selv_strided_member *info);

/* Fails unless the array holds this record. */
SELV_API selv_status selv_array_check_record_(const selv_array *array, const selv_record *record);

/**
 * Return the range of an array's owned cells, without its ghost layers.
 *
 * For a swarm's array this covers all elements, including the ghost particles. selv_swarm_owned() leaves
 * those out.
 */
SELV_API selv_range selv_array_owned(const selv_array *array);

/** Return the range of all the cells that an array stores, including its ghost layers. */
SELV_API selv_range selv_array_stored(const selv_array *array);

/**
 * Return the range of an array's cells and `layers` of its ghost layers, on each axis that has any. It
 * includes all points of a staggered array, shared or not. A launch refuses the range if the array has too
 * few layers.
 */
SELV_API selv_range selv_array_grown(const selv_array *array, int layers);

/**
 * Return the range of an array's ghost cells that lie beyond one edge of its grid, for a boundary condition.
 * It is empty on a periodic axis, and on a rank that stores no such cell. For an array of no grid, its own
 * ends are the edges.
 *
 * On the other axes the range includes the ghost layers. So if the ghosts are exchanged first, and the
 * conditions are then applied axis after axis, the edges and corners get their values too.
 *
 * @param direction  -1 for the lower edge, or 1 for the upper one
 * @see selv_plan_boundary(), for all sides at once and for gaps between boxes
 */
SELV_API selv_range selv_array_boundary(const selv_array *array, int axis, int direction);

/**
 * Get the shape of selv_array_owned(), which is what selv_array_export() copies by default. For a many-box
 * array, ask each selv_array_box().
 */
SELV_API selv_status selv_array_owned_shape(const selv_array *array, selv_shape *shape);

/**
 * Make a view of an array, through which host code or a hand-written kernel can use SELV_AT1() and the other
 * accessors of <selvage/view.h>.
 *
 * The call waits for nothing, so synchronise before the host uses the view. The view holds no reference, and
 * becomes stale when the array is resized, converted or destroyed.
 *
 * @code
 * SELV_VIEW(cell) cells;
 * selv_array_view(u, &cell_record, &cells.view);
 * selv_stream_synchronize(stream);
 * printf("%g\n", SELV_AT2(cells, 0, 0, rho)); // u must be in memory that the host can access
 * @endcode
 *
 * @retval SELV_ERR_ARGUMENT  the array holds another record
 */
SELV_API selv_status selv_array_view(const selv_array *array, const selv_record *record, selv_view *view);

/**
 * Make a view of any view type, including a SELV_FIXED_VIEW(), and evaluate to a selv_status. In all other
 * respects it is like selv_array_view().
 *
 * @param record  the name of the struct, such as `cell`
 * @param v       a pointer to the view
 * @retval SELV_ERR_ARGUMENT  the array has another record, or another layout than a fixed view's
 * @retval SELV_ERR_OVERFLOW  the fixed view has 32-bit indices, and the array has 2^31 elements or more
 */
#define SELV_MAKE_VIEW(array, record, v)                                                              \
    selv_array_view_(array, SELV_DESCRIPTION_OF_(record),                                             \
                     sizeof *(v)->known_ - 1 + 0 * sizeof((v)->type_ - (SELV_RECORD_OF_(record) *)1), \
                     SELV_CHECKED_, &(v)->view)
SELV_API selv_status selv_array_view_(const selv_array *array, const selv_record *record, size_t known,
                                      int checked, selv_view *view);
#ifdef SELV_CHECK_BOUNDS
#define selv_array_view(array, record, view) selv_array_view_(array, record, 0, 1, view)
#endif

/**
 * Tell the library that the program is about to queue its own work on an array, such as a hand-written
 * kernel. If the array has SELV_POLICY_PREFETCH, the prefetch is queued on `stream`. When the array is later
 * released or moved, its memory is not reused before that stream's work has finished.
 *
 * The launchers of <selvage/kernel.h> do this themselves.
 */
SELV_API selv_status selv_array_use(const selv_array *array, selv_stream *stream);

/** @} */

/**
 * @name Changing an array's storage
 * Every call in this group works in stream order, and no other thread may be using the array. Where the
 * storage has to move, there must be enough memory for the old and the new storage at once.
 *
 * Each call invalidates the array's views. An exchange that is bound to the array refuses to run until it has
 * been rebound with selv_exchange_rebind().
 *
 * Each call gives SELV_ERR_STATE for a slice and for adopted memory. It also does so while the array is in
 * use by a slice, a nested or jagged array, an open MPI buffer, or an exchange in flight.
 * @{
 */

/** Change an array's layout, keeping its values and its padding. SELV_LAYOUT_AUTO is accepted too. */
SELV_API selv_status selv_array_convert(selv_array *array, selv_layout layout, selv_stream *stream);

/**
 * Change the extents of an array that belongs to no grid.
 *
 * A cell that both the old and the new shape store keeps its value, unless it was a ghost cell and is now
 * owned. That cell is set to zero, and so is every new one.
 *
 * Growing along the last axis alone takes amortised constant time for each cell. Shrinking along it keeps the
 * capacity.
 *
 * While a swarm's array holds ghost particles, it can only be shortened to the number of the rank's own
 * particles or fewer, which drops the ghosts.
 *
 * @param extent  the new extent of each of the array's axes
 * @retval SELV_ERR_STATE  the array belongs to a grid, or the new length would mix a swarm's ghosts with its
 *                         particles. In that case call selv_swarm_drop_ghosts() first.
 */
SELV_API selv_status selv_array_resize(selv_array *array, const int64_t *extent, selv_stream *stream);

/**
 * Raise an array's capacity to at least `cells` cells, counting ghost cells and padding. Growing along the
 * last axis within the capacity does not move the storage.
 */
SELV_API selv_status selv_array_reserve(selv_array *array, int64_t cells, selv_stream *stream);

/** @} */

/** @name Zeroing and copying @{ */

/**
 * Set all of an array to zero, including its ghost cells, in stream order.
 *
 * @retval SELV_ERR_STATE  an exchange of the array is in flight
 * @see selv_array_fill()
 */
SELV_API selv_status selv_array_zero(selv_array *array, selv_stream *stream);

/**
 * Copy one array to another of the same record and extents, in stream order. They may differ in layout and
 * memory space. The ghost layers that both have are copied too, and so are the bytes of the record that no
 * listed member covers. If the arrays overlap, as two slices can, the result is that of a copy through a
 * temporary array.
 *
 * The call waits if the stream's device cannot access one of the arrays. It may also wait the first time that
 * it has to plan a copy between these layouts or numbers of ghost layers. Only one thread at a time may copy
 * to an array.
 *
 * @retval SELV_ERR_ARGUMENT  the records or extents differ, or both arrays belong to grids and lie at
 *                            different global indices. To copy by local index on purpose, copy between
 *                            slices.
 * @retval SELV_ERR_STATE     an exchange of `to` is in flight, or `to` belongs to a swarm that would take
 *                            ghost particles in `from` for its own particles
 * @see selv_array_copy_member(), which also converts between types
 */
SELV_API selv_status selv_array_copy(selv_array *to, const selv_array *from, selv_stream *stream);

/** @} */

/**
 * @name Copying to and from the host
 * Every call in this group follows the work already queued on `stream`, and is complete when it returns. It
 * works in any layout and memory space. Since each call waits, move many cells in one call instead of looping
 * over them.
 *
 * The program's buffer is a dense host array, with axis 0 fastest. A `box` may include ghost cells, and NULL
 * stands for the range of selv_array_owned().
 *
 * The exports also take a nested array. `box` then selects inner arrays, and the owned cells of the innermost
 * ones are written one array after another.
 * @{
 */

/** Copy a host array of structs into a box of an array's cells. */
SELV_API selv_status selv_array_import(selv_array *array, const selv_box *box, const void *structs,
                                       selv_stream *stream);

/**
 * Copy a box of an array's cells into a host array of structs. Bytes that no listed member covers are copied
 * too, but are unspecified if the array has adopted buffers that do not hold them.
 */
SELV_API selv_status selv_array_export(const selv_array *array, const selv_box *box, void *structs,
                                       selv_stream *stream);

/**
 * Copy a host array into one member of a box of an array's cells. `values` holds that member alone, so for a
 * member `double u[3]` it is a `double (*)[3]`.
 */
SELV_API selv_status selv_array_import_member(selv_array *array, selv_member member, const selv_box *box,
                                              const void *values, selv_stream *stream);

/**
 * Copy one member of a box of an array's cells into a host array. `values` receives that member alone, so for
 * a member `double u[3]` it is a `double (*)[3]`.
 */
SELV_API selv_status selv_array_export_member(const selv_array *array, selv_member member,
                                              const selv_box *box, void *values, selv_stream *stream);

/** Copy one element of an array into the host struct `element`. `index` has an entry for each axis. */
SELV_API selv_status selv_array_get(const selv_array *array, const int64_t *index, void *element,
                                    selv_stream *stream);

/** Copy the host struct `element` into one element of an array. `index` has an entry for each axis. */
SELV_API selv_status selv_array_set(selv_array *array, const int64_t *index, const void *element,
                                    selv_stream *stream);

/** Swap one element of an array with the host struct `element`. `index` has an entry for each axis. */
SELV_API selv_status selv_array_swap(selv_array *array, const int64_t *index, void *element,
                                     selv_stream *stream);

/** @} */
#endif
