/**
 * @file
 * Boxes of indices, and the ranges that kernels run over.
 *
 * Axis 0 is the one that varies fastest in memory. Indices are local to a rank: its first owned cell has the
 * index 0 on every axis, and the ghost cells below that have negative indices.
 *
 * Every function in this header is local and thread-safe, and cannot fail. A range is checked by the launch
 * that uses it.
 *
 * @see selv_array_owned(), selv_plan_core(), selv_plan_rim(), <selvage/kernel.h>
 */
#ifndef SELVAGE_RANGE_H
#define SELVAGE_RANGE_H

#include <selvage/base.h>

/** The most axes that an array, a grid or a range can have. */
#define SELV_MAX_AXES 6

/** The most axes of a particle's position, of bins, of a team's tile, and of a file for ParaView. */
#define SELV_MAX_SPATIAL_AXES 3

/**
 * The length of every struct member that has an entry for each axis. In options, leave the entries for the
 * axes that an object lacks at zero. In results, a missing axis among the first three has one cell, and the
 * entries for any later ones are zero.
 */
#define SELV_AXIS_SLOTS SELV_MAX_AXES

/* Kernels of up to so many axes are cut into tiles, and pay nothing for the upper axes. With more axes, every
 * index fits 32 bits. */
#define SELV_LOWER_AXES_ 3
#define SELV_UPPER_AXES_ (SELV_MAX_AXES - SELV_LOWER_AXES_)

/**
 * The indices with `lo[a] <= index < hi[a]` on each axis a. A call reads only the entries for the axes that
 * its array, grid or range has.
 */
typedef struct selv_box {
    int64_t lo[SELV_AXIS_SLOTS];
    int64_t hi[SELV_AXIS_SLOTS];
} selv_box;

/* Which cells of each of a rank's many boxes a range has. */
typedef struct selv_range_rule_ {
    int kind, staggered, low[SELV_MAX_AXES], high[SELV_MAX_AXES];
} selv_range_rule_;

/**
 * The indices over which a kernel runs: one box, or a list of boxes that do not overlap. Get a range from a
 * function instead of filling it in, and pass it by value.
 *
 * The range of a many-box array or of its halo plan has cells in each of the rank's boxes, and its `count` is
 * 0. selv_range_of_box() gives the part in one box.
 */
typedef struct selv_range {
    /** The number of axes. A launch refuses 0, which marks the range of a NULL or unsuitable object. */
    int axes;
    int count;             /**< The number of boxes. */
    const selv_box *boxes; /**< The boxes, borrowed, or NULL if `box` is the only one. */
    selv_box box;          /**< The only box, if `boxes` is NULL. */
    struct selv_box_set_ *many_;
    selv_range_rule_ rule_;
    int accumulates_;
    const struct selv_all_ranks_ *all_ranks_;
    const char *refusal_; /* why it has no axes, or NULL */
} selv_range;

/** A selv_box literal: `&SELV_BOX(.lo = {0, 0}, .hi = {8, 8})`. */
#define SELV_BOX(...) SELV_LITERAL_(selv_box, __VA_ARGS__)

/** Return the range that consists of one box with `axes` axes. */
static inline selv_range selv_range_box(int axes, selv_box box) {
    const selv_range range = {axes, 1, NULL, box, NULL, {0, 0, {0}, {0}}, 0, NULL, NULL};
    return range;
}

/**
 * Return the range that consists of `count` boxes. The range points to the caller's boxes, which must last
 * until the launch has returned, though not until the kernel has run.
 *
 * The boxes must not overlap, or the kernel would visit some indices twice. A launch refuses boxes that
 * overlap with SELV_ERR_ARGUMENT. With more than 32 boxes, only the `strict` back end makes that check.
 */
static inline selv_range selv_range_boxes(int axes, const selv_box *boxes, int count) {
    const selv_range range = {
        axes, boxes || count <= 0 ? count : -1, boxes, {{0}, {0}}, NULL, {0, 0, {0}, {0}}, 0, NULL, NULL};
    return range;
}

/** Return the range `0 <= i < ni`. */
static inline selv_range selv_range_1d(int64_t ni) {
    const selv_box box = {{0}, {ni, 1, 1}};
    return selv_range_box(1, box);
}

/** Return the range `0 <= i < ni`, `0 <= j < nj`. */
static inline selv_range selv_range_2d(int64_t ni, int64_t nj) {
    const selv_box box = {{0}, {ni, nj, 1}};
    return selv_range_box(2, box);
}

/** Return the range `0 <= i < ni`, `0 <= j < nj`, `0 <= k < nk`. */
static inline selv_range selv_range_3d(int64_t ni, int64_t nj, int64_t nk) {
    const selv_box box = {{0}, {ni, nj, nk}};
    return selv_range_box(3, box);
}

/** Return the range of four axes with these extents, whose indices start at 0. */
static inline selv_range selv_range_4d(int64_t ni, int64_t nj, int64_t nk, int64_t nl) {
    const selv_box box = {{0}, {ni, nj, nk, nl}};
    return selv_range_box(4, box);
}

/** Return the range of five axes with these extents, whose indices start at 0. */
static inline selv_range selv_range_5d(int64_t ni, int64_t nj, int64_t nk, int64_t nl, int64_t nm) {
    const selv_box box = {{0}, {ni, nj, nk, nl, nm}};
    return selv_range_box(5, box);
}

/** Return the range of six axes with these extents, whose indices start at 0. */
static inline selv_range selv_range_6d(int64_t ni, int64_t nj, int64_t nk, int64_t nl, int64_t nm,
                                       int64_t nn) {
    const selv_box box = {{0}, {ni, nj, nk, nl, nm, nn}};
    return selv_range_box(6, box);
}

#endif
