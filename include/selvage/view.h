/**
 * @file
 * Views: how kernels, and host code that may touch the memory, read and write an array in any layout.
 *
 * All layouts follow one rule. Elements are numbered along the axes, and stored in tiles of W elements;
 * within a tile each scalar has W consecutive places. AoS has W = 1, AoSoA has W = SELV_TILE, and SoA is a
 * single tile. Adopted memory that fits none of them has a base and strides for each scalar.
 *
 * A view borrows its array and may be copied freely. It lasts until the array is resized or converted.
 *
 * Accesses are checked on the `strict` back end, and on every back end in a file compiled with
 * -DSELV_CHECK_BOUNDS. An access outside the array then goes to a spare place, and SELV_ERR_BOUNDS names the
 * array and the index. With that flag the launch itself waits and returns the error, and a view that was made
 * in such a file is also caught once it is stale. In all other cases the error comes from the next launch or
 * synchronisation after the access has run.
 */
#ifndef SELVAGE_VIEW_H
#define SELVAGE_VIEW_H

#include <selvage/detail/address.h>

/** The types of the views of a record, for helpers' parameters and for selv_array_view(). */
#define SELV_VIEW(record) record##_view_
#define SELV_CONST_VIEW(record) record##_const_view_

/**
 * A view type whose layout, and whose arithmetic of 32 or 64 bits, are constants: the fastest kind for a
 * hand-written kernel. Give it a name, and fill it with SELV_MAKE_VIEW(), which checks both.
 *
 *     typedef SELV_FIXED_VIEW(const cell, SELV_SOA, int32_t) cells_in;
 */
#define SELV_FIXED_VIEW(record, layout, index_type) \
    SELV_VIEW_TYPE_(record, (layout) | (sizeof(index_type) > 4 ? SELV_WIDE_ : 0), )

/** One scalar of one element, as an lvalue: `SELV_AT3(v, i, j + 1, k, u[2]) = 0;` */
#define SELV_AT1(v, i, member) SELV_AT_(v, 1, i, 0, 0, member)
#define SELV_AT2(v, i, j, member) SELV_AT_(v, 2, i, j, 0, member)
#define SELV_AT3(v, i, j, k, member) SELV_AT_(v, 3, i, j, k, member)
/* The product compiles only for a scalar: a member that is an array or a struct is not in one piece. */
#define SELV_AT_(v, axes, i, j, k, member)                                                                 \
    (*(SELV_TYPEOF_(&(v).type_->member))selv_address_(                                                     \
        SELV_SPOT_(v, axes, i, j, k), (const char *)&SELV_FIRST_(v)->member - (const char *)(v).view.base, \
        (int64_t)(sizeof((v).type_->member) + 0 * sizeof((v).type_->member * 1))))
#define SELV_FIRST_(v) ((SELV_TYPEOF_((v).type_))(void *)(v).view.base)

/** One scalar of a single value. */
#define SELV_VALUE(v, member) SELV_AT1(v, 0, member)

/** A whole element as a struct: `cell c = SELV_LOAD2(cell, v, i, j);` Not for vector records. */
#define SELV_LOAD1(record, v, i) SELV_LOAD_(record, v, 1, i, 0, 0)
#define SELV_LOAD2(record, v, i, j) SELV_LOAD_(record, v, 2, i, j, 0)
#define SELV_LOAD3(record, v, i, j, k) SELV_LOAD_(record, v, 3, i, j, k)
#define SELV_LOAD_(record, v, axes, i, j, k) \
    record##_load_(SELV_SPOT_(v, axes, i, j, k), (SELV_TYPEOF_((v).type_))0)

/** The reverse: `SELV_STORE2(cell, v, i, j, c);` */
#define SELV_STORE1(record, v, i, value) SELV_STORE_(record, v, 1, i, 0, 0, value)
#define SELV_STORE2(record, v, i, j, value) SELV_STORE_(record, v, 2, i, j, 0, value)
#define SELV_STORE3(record, v, i, j, k, value) SELV_STORE_(record, v, 3, i, j, k, value)
#define SELV_STORE_(record, v, axes, i, j, k, value) \
    record##_store_(SELV_SPOT_(v, axes, i, j, k), (SELV_TYPEOF_((v).type_))0, value)

/** The view of the inner array `i` of a nested one: `SELV_VIEW(cell) row = SELV_INNER(rows, i);` */
#define SELV_INNER(v, i) (SELV_FIRST_(v)[selv_inner_(&(v).view, i)])

/** The same where the inner array is nested too. It has the type of `v`, which is SELV_NESTED_VIEW(). */
#define SELV_INNER_NESTED(v, i) \
    (((const SELV_TYPEOF_(v) *)(const void *)(v).view.base)[selv_inner_(&(v).view, i)])
#define SELV_NESTED_VIEW(record) record##_nested_view_

/** The cells on an axis, without ghosts. */
#define SELV_EXTENT(v, axis) ((v).view.extent[axis] + 0)

/** The index in the whole grid of the local index `i`. That of a periodic ghost is not wrapped. */
#define SELV_GLOBAL(v, axis, i) ((v).view.global[axis] + (i))

/** The scalars in an element of a vector record, such as selv_f64_vector. */
#define SELV_COMPONENTS(v) ((v).view.record_size / (int32_t)sizeof((v).type_->at[0]))

/** @name Jagged arrays
 * Their views are also views of the flat array, for SELV_AT1() and the like. @{ */

#define SELV_JAGGED_VIEW(record) record##_jagged_view_
#define SELV_CONST_JAGGED_VIEW(record) record##_const_jagged_view_

#define SELV_ROW_COUNT(v) ((v).rows.count + 0)
#define SELV_ROW_SIZE(v, row) selv_row_size_(&(v).view, &(v).rows, row)
/** The flat index at which a row starts. */
#define SELV_ROW_START(v, row) selv_row_start_(&(v).view, &(v).rows, row)
/** One scalar of one element of a row, as an lvalue. */
#define SELV_AT_ROW(v, row, column, member) SELV_AT1(v, selv_flat_(&(v).view, &(v).rows, row, column), member)

/**
 * Lengthen a row by one element, atomically, and give its column. If the row has no room the result is -1,
 * and selv_jagged_overflow() counts it.
 */
#define SELV_APPEND(v, row) selv_append_(&(v).view, &(v).rows, row)

/** @} */
#endif
