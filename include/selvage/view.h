/**
 * @file
 * Views: how kernels, and host code that may touch the memory, read and write an array in any layout.
 *
 * All layouts follow one rule. Elements are numbered along the axes, and stored in tiles of W elements;
 * within a tile each scalar has W consecutive places. AoS has W = 1, AoSoA has W = SELV_TILE, and SoA is a
 * single tile.
 *
 * A view borrows its array, and may be copied freely.
 */
#ifndef SELVAGE_VIEW_H
#define SELVAGE_VIEW_H

#include <selvage/base.h>
#include <selvage/range.h>

/** The elements in one tile of an AoSoA array, on every back end. */
#define SELV_TILE 32

typedef enum selv_layout {
    SELV_LAYOUT_DEFAULT = 0, /**< SoA, unless the call says otherwise */
    SELV_AOS = 1,
    SELV_SOA = 2,
    SELV_AOSOA = 3
} selv_layout;

/** The untyped part of a view. It is compiled into programs; read it through the macros below. */
typedef struct selv_view {
    char *base;
    int64_t origin; /* the number of the element (0, 0, 0) */
    int64_t stride[SELV_MAX_AXES];
    int64_t width, mask; /* W, and the bits of an element's number that count within a tile */
    int64_t extent[SELV_MAX_AXES], global[SELV_MAX_AXES];
    int32_t record_size;
    int32_t known; /* the layout, where a kernel's instance has made it a constant; else 0 */
    const void *reserved[2];
} selv_view;

/** The types of the views of a record, for helpers' parameters and for selv_array_view(). */
#define SELV_VIEW(record) record##_view_
#define SELV_CONST_VIEW(record) record##_const_view_

/** One scalar of one element, as an lvalue: `SELV_AT3(v, i, j + 1, k, u[2]) = 0;` */
#define SELV_AT1(v, i, member) SELV_AT3(v, i, 0, 0, member)
#define SELV_AT2(v, i, j, member) SELV_AT3(v, i, j, 0, member)
/* The product compiles only for a scalar: a member that is an array or a struct is not in one piece. */
#define SELV_AT3(v, i, j, k, member)                                                            \
    (*(__typeof__(&(v).type_->member))selv_address_(                                            \
        (v).view, i, j, k, (const char *)&SELV_FIRST_(v)->member - (const char *)(v).view.base, \
        (int64_t)(sizeof((v).type_->member) + 0 * sizeof((v).type_->member * 1))))
#define SELV_FIRST_(v) ((__typeof__((v).type_))(void *)(v).view.base)

/** The view of the inner array `i` of a nested one: `SELV_VIEW(cell) row = SELV_INNER(rows, i);` */
#define SELV_INNER(v, i) (SELV_FIRST_(v)[i])

/** The cells on an axis, without ghosts. */
#define SELV_EXTENT(v, axis) ((v).view.extent[axis] + 0)

/** The index in the whole grid of the local index `i`. That of a periodic ghost is not wrapped. */
#define SELV_GLOBAL(v, axis, i) ((v).view.global[axis] + (i))

/** The scalars in an element of a vector record, such as selv_f64_vector. */
#define SELV_COMPONENTS(v) ((v).view.record_size / (int32_t)sizeof((v).type_->at[0]))

/* On a GPU a layout's own instance runs only where element numbers fit 32 bits. */
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
typedef int32_t selv_number_;
#else
typedef int64_t selv_number_;
#endif

SELV_INLINE void *selv_address_(const selv_view v, int64_t i, int64_t j, int64_t k, int64_t offset,
                                int64_t size) {
    if (!v.known) {
        const int64_t n = v.origin + i * v.stride[0] + j * v.stride[1] + k * v.stride[2];
        return v.base + (n & ~v.mask) * v.record_size + offset * v.width + (n & v.mask) * size;
    }
    const selv_number_ row = (selv_number_)v.origin + (selv_number_)j * (selv_number_)v.stride[1] +
                             (selv_number_)k * (selv_number_)v.stride[2];
    if (v.known == SELV_AOS) return v.base + (row + i) * v.record_size + offset;
    if (v.known == SELV_SOA) return v.base + offset * v.width + (row + i) * size;
    const selv_number_ n = row + (selv_number_)i;
    return v.base + (int64_t)(n & -SELV_TILE) * v.record_size + offset * SELV_TILE +
           (n & (SELV_TILE - 1)) * size;
}

/* The same view, with what an instance knows put in as constants for the compiler to fold. */
SELV_INLINE selv_view selv_view_known_(selv_view v, int32_t layout, int32_t record_size) {
    v.known = layout;
    if (record_size) v.record_size = record_size;
    return v;
}

#endif
