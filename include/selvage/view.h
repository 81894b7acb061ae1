/**
 * @file
 * Views, through which kernels and host code read and write an array in any layout.
 *
 * In the body of a kernel, each array parameter is a view. Host code and hand-written kernels get one from
 * selv_array_view() or SELV_MAKE_VIEW(). The macros in this header turn a view and local indices into an
 * address, so the code that uses them runs unchanged in every layout. They are local, wait for nothing, and
 * are as thread-safe as any plain access to memory. The host may use them only on memory that it can access.
 *
 * All layouts follow one rule. The elements are numbered along the axes and stored in tiles of W elements,
 * and within a tile each scalar has W consecutive places. AoS has W = 1, AoSoA has W = SELV_TILE, and SoA is
 * a single tile. Adopted memory that fits none of these has a base address and strides for each scalar.
 *
 * A view holds no reference to its array, and may be copied freely. It becomes stale, and must be made again,
 * when the array is resized, converted or destroyed.
 *
 * Accesses can be checked in two ways. A check finds an index outside the array, an accessor with fewer
 * indices than the array has axes, and one of four or more indices with too many. The wrong access is
 * redirected to spare memory, and is reported as SELV_ERR_BOUNDS with a message that names the array and the
 * index.
 *
 * - The `strict` back end always checks, and needs no compiler flag. The error comes from the first launch or
 *   synchronisation after the access has run.
 * - A file that is compiled with -DSELV_CHECK_BOUNDS is checked on every back end. The launchers of its
 *   kernels wait, and return the error themselves. For host code and hand-written kernels, the next
 *   synchronisation returns it. A view that was made in such a file is also caught if it is used when stale.
 */
#ifndef SELVAGE_VIEW_H
#define SELVAGE_VIEW_H

#include <selvage/detail/view_types.h>

/** @name View types @{ */

/**
 * The type of a view of an array of the struct `record`, for variables and helpers' parameters. For plain
 * numbers, `record` may also be `float`, `double`, `int32_t` or `int64_t`.
 */
#define SELV_VIEW(record) SELV_OF_RECORD_(record, view_)
/**
 * The type of a read-only view, which is what a kernel's SELV_IN() parameter is. A function that takes one
 * can be passed a writable view too.
 */
#define SELV_CONST_VIEW(record) SELV_OF_RECORD_(record, const_view_)

/**
 * The type of a view whose layout and index width are compile-time constants. It is the fastest kind of view
 * for a hand-written kernel. Give the type a name with `typedef`, and fill the view with SELV_MAKE_VIEW(),
 * which checks that the array fits both constants.
 *
 * @code
 * typedef SELV_FIXED_VIEW(const cell, SELV_SOA, int32_t) cells_in;
 *
 * cells_in in;
 * if (SELV_MAKE_VIEW(u, cell, &in) != SELV_OK) fprintf(stderr, "%s\n", selv_error_message());
 * @endcode
 *
 * @param record      the name of the struct, after `const` for a read-only view
 * @param layout      SELV_AOS, SELV_SOA or SELV_AOSOA
 * @param index_type  `int32_t` for an array of fewer than 2^31 elements, or `int64_t` for any
 */
#define SELV_FIXED_VIEW(record, layout, index_type) \
    SELV_VIEW_TYPE_(record, (layout) | (sizeof(index_type) > 4 ? SELV_WIDE_ : 0), )

/** @} */

/** @name Accessing elements @{ */

/**
 * One scalar of the element `i` of an array of one axis, as an lvalue.
 *
 * `member` must name a single scalar of a listed member, such as `rho`, `u[2]` or `corner[1].x`. Do not step
 * a pointer from one scalar to the next, because they are adjacent only in the AoS layout.
 */
#define SELV_AT1(v, i, member) SELV_AT_(v, SELV_SPOT1_(v, i), member)
/** One scalar of the element (i, j), as an lvalue. `member` names it as in SELV_AT1(). */
#define SELV_AT2(v, i, j, member) SELV_AT_(v, SELV_SPOT2_(v, i, j), member)
/** One scalar of the element (i, j, k), as an lvalue: `SELV_AT3(v, i, j + 1, k, u[2]) = 0;` */
#define SELV_AT3(v, i, j, k, member) SELV_AT_(v, SELV_SPOT3_(v, i, j, k), member)
/** One scalar of an element of an array of four axes, as an lvalue. */
#define SELV_AT4(v, i, j, k, l, member) SELV_AT_(v, SELV_SPOT4_(v, i, j, k, l), member)
/** One scalar of an element of an array of five axes, as an lvalue. */
#define SELV_AT5(v, i, j, k, l, m, member) SELV_AT_(v, SELV_SPOT5_(v, i, j, k, l, m), member)
/** One scalar of an element of an array of six axes, as an lvalue. */
#define SELV_AT6(v, i, j, k, l, m, n, member) SELV_AT_(v, SELV_SPOT6_(v, i, j, k, l, m, n), member)
/** A compile-time error that names the limit of six axes. */
#define SELV_AT7(v, ...) \
    _Pragma("GCC error \"an accessor takes at most 6 indices\"") SELV_AT6(v, 0, 0, 0, 0, 0, 0, value)
/* The multiplication by 1 compiles only for a scalar. An array or a struct is not contiguous outside AoS. */
#define SELV_AT_(v, spot, member)                      \
    (*(SELV_TYPEOF_(&(v).type_->member))selv_address_( \
        spot, SELV_OFFSET_(v, member),                 \
        (int64_t)(sizeof((v).type_->member) + 0 * sizeof((v).type_->member * 1))))
#define SELV_OFFSET_(v, member) ((const char *)&SELV_FIRST_(v)->member - (const char *)(v).view.map.base)
#define SELV_FIRST_(v) ((SELV_TYPEOF_((v).type_))(void *)(v).view.map.base)

/** An element of an array of plain numbers, as an lvalue, with one to six indices: `SELV_AT(u, i, j) = 0;` */
#define SELV_AT(v, ...) SELV_JOIN_(SELV_AT, SELV_COUNT_(__VA_ARGS__), )(v, __VA_ARGS__, value)

/** One scalar of a single value from selv_value_create(), as an lvalue. */
#define SELV_VALUE(v, member) SELV_AT1(v, 0, member)

/**
 * Read the whole element `i` of an array of one axis, as a struct of the type `record`. Vector records, such
 * as selv_f64_vector, cannot be loaded or stored whole.
 *
 * @code
 * SELV_KERNEL_1D(accelerate, (i), SELV_INOUT(cell, cells), SELV_ARG(double, impulse)) {
 *     cell c = SELV_LOAD1(cell, cells, i);
 *     c.u[0] += impulse / c.rho;
 *     SELV_STORE1(cell, cells, i, c);
 * }
 * @endcode
 */
#define SELV_LOAD1(record, v, i) SELV_LOAD_(record, v, SELV_SPOT1_(v, i))
/** Read the whole element (i, j) as a struct of the type `record`. */
#define SELV_LOAD2(record, v, i, j) SELV_LOAD_(record, v, SELV_SPOT2_(v, i, j))
/** Read the whole element (i, j, k) as a struct of the type `record`. */
#define SELV_LOAD3(record, v, i, j, k) SELV_LOAD_(record, v, SELV_SPOT3_(v, i, j, k))
/** Read a whole element of an array of four axes. */
#define SELV_LOAD4(record, v, i, j, k, l) SELV_LOAD_(record, v, SELV_SPOT4_(v, i, j, k, l))
/** Read a whole element of an array of five axes. */
#define SELV_LOAD5(record, v, i, j, k, l, m) SELV_LOAD_(record, v, SELV_SPOT5_(v, i, j, k, l, m))
/** Read a whole element of an array of six axes. */
#define SELV_LOAD6(record, v, i, j, k, l, m, n) SELV_LOAD_(record, v, SELV_SPOT6_(v, i, j, k, l, m, n))
#define SELV_LOAD_(record, v, spot) record##_load_(spot, 0, (SELV_TYPEOF_((v).type_))0)

/** Write the struct `value`, of the type `record`, to the element `i` of an array of one axis. */
#define SELV_STORE1(record, v, i, value) SELV_STORE_(record, v, SELV_SPOT1_(v, i), value)
/** Write the struct `value`, of the type `record`, to the element (i, j). */
#define SELV_STORE2(record, v, i, j, value) SELV_STORE_(record, v, SELV_SPOT2_(v, i, j), value)
/** Write the struct `value`, of the type `record`, to the element (i, j, k). */
#define SELV_STORE3(record, v, i, j, k, value) SELV_STORE_(record, v, SELV_SPOT3_(v, i, j, k), value)
/** Write the struct `value` to an element of an array of four axes. */
#define SELV_STORE4(record, v, i, j, k, l, value) SELV_STORE_(record, v, SELV_SPOT4_(v, i, j, k, l), value)
/** Write the struct `value` to an element of an array of five axes. */
#define SELV_STORE5(record, v, i, j, k, l, m, value) \
    SELV_STORE_(record, v, SELV_SPOT5_(v, i, j, k, l, m), value)
/** Write the struct `value` to an element of an array of six axes. */
#define SELV_STORE6(record, v, i, j, k, l, m, n, value) \
    SELV_STORE_(record, v, SELV_SPOT6_(v, i, j, k, l, m, n), value)
#define SELV_STORE_(record, v, spot, value) record##_store_(spot, 0, (SELV_TYPEOF_((v).type_))0, value)

/**
 * Read one member of the element `i` that is itself a struct with a record, such as a selv_complex. `record`
 * is the name of that struct, and `member` names a single one, such as `z` or `u[mu][1][2]`.
 */
#define SELV_LOAD_MEMBER1(record, v, i, member) SELV_LOAD_MEMBER_(record, v, SELV_SPOT1_(v, i), member)
/** Read such a member of the element (i, j). */
#define SELV_LOAD_MEMBER2(record, v, i, j, member) SELV_LOAD_MEMBER_(record, v, SELV_SPOT2_(v, i, j), member)
/** Read such a member of the element (i, j, k). */
#define SELV_LOAD_MEMBER3(record, v, i, j, k, member) \
    SELV_LOAD_MEMBER_(record, v, SELV_SPOT3_(v, i, j, k), member)
/** Read such a member of an element of an array of four axes. */
#define SELV_LOAD_MEMBER4(record, v, i, j, k, l, member) \
    SELV_LOAD_MEMBER_(record, v, SELV_SPOT4_(v, i, j, k, l), member)
/** Read such a member of an element of an array of five axes. */
#define SELV_LOAD_MEMBER5(record, v, i, j, k, l, m, member) \
    SELV_LOAD_MEMBER_(record, v, SELV_SPOT5_(v, i, j, k, l, m), member)
/** Read such a member of an element of an array of six axes. */
#define SELV_LOAD_MEMBER6(record, v, i, j, k, l, m, n, member) \
    SELV_LOAD_MEMBER_(record, v, SELV_SPOT6_(v, i, j, k, l, m, n), member)
#define SELV_LOAD_MEMBER_(record, v, spot, member) \
    record##_load_(spot, SELV_OFFSET_(v, member), (SELV_TYPEOF_(&(v).type_->member))0)

/** Write the struct `value`, of the type `record`, to such a member of the element `i`. */
#define SELV_STORE_MEMBER1(record, v, i, member, value) \
    SELV_STORE_MEMBER_(record, v, SELV_SPOT1_(v, i), member, value)
/** Write it to such a member of the element (i, j). */
#define SELV_STORE_MEMBER2(record, v, i, j, member, value) \
    SELV_STORE_MEMBER_(record, v, SELV_SPOT2_(v, i, j), member, value)
/** Write it to such a member of the element (i, j, k). */
#define SELV_STORE_MEMBER3(record, v, i, j, k, member, value) \
    SELV_STORE_MEMBER_(record, v, SELV_SPOT3_(v, i, j, k), member, value)
/** Write it to such a member of an element of an array of four axes. */
#define SELV_STORE_MEMBER4(record, v, i, j, k, l, member, value) \
    SELV_STORE_MEMBER_(record, v, SELV_SPOT4_(v, i, j, k, l), member, value)
/** Write it to such a member of an element of an array of five axes. */
#define SELV_STORE_MEMBER5(record, v, i, j, k, l, m, member, value) \
    SELV_STORE_MEMBER_(record, v, SELV_SPOT5_(v, i, j, k, l, m), member, value)
/** Write it to such a member of an element of an array of six axes. */
#define SELV_STORE_MEMBER6(record, v, i, j, k, l, m, n, member, value) \
    SELV_STORE_MEMBER_(record, v, SELV_SPOT6_(v, i, j, k, l, m, n), member, value)
#define SELV_STORE_MEMBER_(record, v, spot, member, value) \
    record##_store_(spot, SELV_OFFSET_(v, member), (SELV_TYPEOF_(&(v).type_->member))0, value)

/** @} */

/** @name Nested arrays @{ */

/**
 * The view of the inner array `i` of a nested array.
 *
 * @code
 * SELV_KERNEL_1D(clear_first, (i), SELV_NESTED(cell, patches)) {
 *     SELV_VIEW(cell) patch = SELV_INNER(patches, i);
 *     SELV_AT1(patch, 0, rho) = 0;
 * }
 * @endcode
 */
#define SELV_INNER(v, i) (SELV_FIRST_(v)[selv_inner_(&(v).view, i)])

/** The view of the inner array `i`, where that is itself nested. It is a SELV_NESTED_VIEW(), like `v`. */
#define SELV_INNER_NESTED(v, i) \
    (((const SELV_TYPEOF_(v) *)(const void *)(v).view.map.base)[selv_inner_(&(v).view, i)])

/** The type of a view of a nested array whose innermost arrays hold the struct `record`. */
#define SELV_NESTED_VIEW(record) SELV_OF_RECORD_(record, nested_view_)

/** @} */

/** @name The shape of an array @{ */

/** The number of cells on an axis, without the ghost cells. */
#define SELV_EXTENT(v, axis) selv_extent_(&(v).view.map, (int64_t)(axis))

/**
 * The index in the whole grid that corresponds to the local index `i` on an axis. It is not wrapped, so for a
 * ghost cell beyond a periodic edge it lies outside the grid.
 */
#define SELV_GLOBAL(v, axis, i) (selv_global_(&(v).view.map, (int64_t)(axis)) + (i))

/**
 * The number of cells of the whole grid on an axis, with the extra point if the array is staggered there. For
 * an array of no grid it equals SELV_EXTENT(), and a slice has that of its parent.
 */
#define SELV_GLOBAL_EXTENT(v, axis) selv_whole_extent_(&(v).view.map, (int64_t)(axis))

/** The number of scalars in an element of a vector record, such as selv_f64_vector. */
#define SELV_COMPONENTS(v) ((v).view.map.record_size / (int32_t)sizeof((v).type_->at[0]))

/** @} */

/**
 * @name Jagged arrays
 * A view of a jagged array is also a view of its flat array, so SELV_AT1(), SELV_LOAD1() and SELV_STORE1()
 * work on it with flat indices. See <selvage/jagged.h>.
 * @{
 */

/** The type of a view of a jagged array of the struct `record`. */
#define SELV_JAGGED_VIEW(record) SELV_OF_RECORD_(record, jagged_view_)
/** The type of a read-only view of a jagged array, which is what SELV_JAGGED_IN() gives a kernel. */
#define SELV_CONST_JAGGED_VIEW(record) SELV_OF_RECORD_(record, const_jagged_view_)

/** The number of rows. */
#define SELV_ROW_COUNT(v) ((v).rows.count + 0)
/** The number of elements in a row. Dropped appends do not count. */
#define SELV_ROW_SIZE(v, row) selv_row_size_(&(v).view, &(v).rows, row)
/** The index in the flat array at which a row starts. */
#define SELV_ROW_START(v, row) selv_row_start_(&(v).view, &(v).rows, row)
/** One scalar of the element `column` of a row, as an lvalue. Columns count from 0. */
#define SELV_AT_ROW(v, row, column, member) SELV_AT1(v, selv_flat_(&(v).view, &(v).rows, row, column), member)

/**
 * Lengthen a row by one element, atomically. The caller then writes the element with SELV_AT_ROW(). The order
 * of concurrent appends to one row depends on timing.
 *
 * @return The column of the new element, or -1 if the row has reached its capacity. In that case the append
 *         is dropped, and selv_jagged_overflow() counts it.
 */
#define SELV_APPEND(v, row) selv_append_(&(v).view, &(v).rows, row)

/** @} */
#endif
