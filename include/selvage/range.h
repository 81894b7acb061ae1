/**
 * @file
 * Boxes of indices, and the ranges that kernels run over.
 *
 * Axis 0 is the fastest in memory. Indices are local: a rank's first owned cell is 0 on every axis, and
 * the ghosts below it are negative. The functions here are local, thread-safe and cannot fail.
 */
#ifndef SELVAGE_RANGE_H
#define SELVAGE_RANGE_H

#include <selvage/base.h>

/** The most axes that an array, a grid or a range can have. */
#define SELV_MAX_AXES 3
/** The length of every per-axis member. The slots beyond SELV_MAX_AXES are reserved: leave them zero. */
#define SELV_AXIS_SLOTS 6

/** The indices `lo[a] <= index < hi[a]`. Only the axes that its array, grid or range has are read. */
typedef struct selv_box {
    int64_t lo[SELV_AXIS_SLOTS];
    int64_t hi[SELV_AXIS_SLOTS];
} selv_box;

/** One box, or a list of boxes that do not overlap. Make it with a function, and pass it by value. */
typedef struct selv_range {
    int axes;              /**< 0 marks a range asked of a NULL object, which a launch refuses */
    int count;             /**< of boxes */
    const selv_box *boxes; /**< borrowed; NULL when `box` is the only one */
    selv_box box;
} selv_range;

/** The range of one box. */
static inline selv_range selv_range_box(int axes, selv_box box) {
    const selv_range range = {axes, 1, NULL, box};
    return range;
}

/** The range of `count` boxes. It borrows them; a launch has no need of them once it has returned. */
static inline selv_range selv_range_boxes(int axes, const selv_box *boxes, int count) {
    const selv_range range = {axes, boxes || count <= 0 ? count : -1, boxes, {{0}, {0}}};
    return range;
}

/** `0 <= i < ni`. */
static inline selv_range selv_range_1d(int64_t ni) {
    const selv_box box = {{0}, {ni, 1, 1}};
    return selv_range_box(1, box);
}

/** `0 <= i < ni`, `0 <= j < nj`. */
static inline selv_range selv_range_2d(int64_t ni, int64_t nj) {
    const selv_box box = {{0}, {ni, nj, 1}};
    return selv_range_box(2, box);
}

/** `0 <= i < ni`, `0 <= j < nj`, `0 <= k < nk`. */
static inline selv_range selv_range_3d(int64_t ni, int64_t nj, int64_t nk) {
    const selv_box box = {{0}, {ni, nj, nk}};
    return selv_range_box(3, box);
}

#endif
