/**
 * @file
 * Team kernels, whose body runs once for each tile of a range, on a group of threads with scratch memory.
 *
 * This stencil reads each tile and its border into scratch memory, and computes from there:
 *
 * @code
 * SELV_TEAM_KERNEL_2D(blur, (team), (64, 16), 256, SELV_IN(double, u), SELV_OUT(double, v)) {
 *     SELV_SHARED double near[16 + 2][64 + 2];
 *     SELV_TEAM_FOR_2D(team, (i, j), 1) near[j - team.lo[1] + 1][i - team.lo[0] + 1] = SELV_AT(u, i, j);
 *     SELV_TEAM_FOR_2D(team, (i, j), 0) {
 *         const int64_t x = i - team.lo[0] + 1, y = j - team.lo[1] + 1;
 *         SELV_AT(v, i, j) = (near[y][x - 1] + near[y][x + 1] + near[y - 1][x] + near[y + 1][x]) / 4;
 *     }
 * }
 * @endcode
 *
 * The launcher, the parameters and the ranges are those of any other kernel, and SELV_DECLARE_KERNEL()
 * declares it. Each box of the range is cut into tiles from its lower corner, so the last tiles may be
 * smaller. Teams run concurrently and in any order.
 *
 * On a GPU a team is a block of threads, and each thread runs the whole body. On the host a team is one
 * thread, so its tile is a cache block. A body gives the same result on both if it keeps to these rules:
 *
 * - It writes to arrays, scratch memory and reductions only inside the team's loops or SELV_TEAM_ONCE().
 * - All threads reach the same loops, barriers and team reductions. So do not nest them, and do not leave a
 *   team's loop with `break` or `return`.
 *
 * @see <selvage/kernel.h>
 */
#ifndef SELVAGE_TEAM_H
#define SELVAGE_TEAM_H

#include <selvage/detail/address.h>
#include <selvage/detail/each.h>
#include <selvage/detail/folds.h>
#include <selvage/range.h>

/** The most indices that a team's tile can have on one axis. */
#define SELV_MAX_TEAM_TILE 65536
/** The most bytes that all the SELV_SCRATCH() parameters of a kernel can have together. */
#define SELV_MAX_TEAM_SCRATCH 40960

/** A team, as the body of its kernel sees it. It may be passed to SELV_INLINE functions. */
typedef struct selv_team {
    /** The tile has the indices from `lo[a]` to `hi[a] - 1` on each axis a. */
    int64_t lo[SELV_MAX_SPATIAL_AXES], hi[SELV_MAX_SPATIAL_AXES];
    int32_t shape[SELV_MAX_SPATIAL_AXES]; /**< The extents of a whole tile. */
    int32_t rank, size; /**< This thread's number, and the number of threads. On the host they are 0 and 1. */
    char *scratch_;
    int whole_; /* the tile is known to have its full shape */
} selv_team;

/** @name Defining team kernels @{ */

/**
 * Define a team kernel over a range of one axis, and its launcher. The body follows the macro, in braces.
 *
 * @param name     the name of the launcher
 * @param team     the name of the selv_team in parentheses, such as `(team)`
 * @param tile     the indices for each team, as a constant in parentheses. `(1)` gives a team to each index.
 * @param threads  the threads of a team on a GPU, a constant multiple of 32 up to 1024
 * @param ...      from 1 to 64 parameters, as for SELV_KERNEL_1D(). SELV_SCRATCH() is allowed too.
 */
#define SELV_TEAM_KERNEL_1D(name, team, tile, threads, ...) \
    SELV_KERNEL_(TEAMS_, 1, 1, name, team, threads, tile, __VA_ARGS__)
/** Define a team kernel over two axes, with a tile such as `(64, 16)`. See SELV_TEAM_KERNEL_1D(). */
#define SELV_TEAM_KERNEL_2D(name, team, tile, threads, ...) \
    SELV_KERNEL_(TEAMS_, 2, 1, name, team, threads, tile, __VA_ARGS__)
/** Define a team kernel over three axes, with a tile such as `(32, 8, 8)`. See SELV_TEAM_KERNEL_1D(). */
#define SELV_TEAM_KERNEL_3D(name, team, tile, threads, ...) \
    SELV_KERNEL_(TEAMS_, 3, 1, name, team, threads, tile, __VA_ARGS__)

/** @} */

/**
 * @name Scratch memory
 * Each team has its own, whose contents start unspecified. On NVIDIA's GPUs, both kinds together are limited
 * to 48 KiB.
 * @{
 */

/**
 * Put this before a variable or an array of constant size in the body, to share it within the team. For
 * OpenCL it has to stand in the body's outermost braces.
 */
#ifdef SELV_DEVICE_PASS_
#define SELV_SHARED __shared__
#else
#define SELV_SHARED
#endif

/**
 * A parameter for scratch memory whose size is known only at the launch. In the body it is a `type *`. The
 * launcher takes no argument for it, and fails with SELV_ERR_OVERFLOW beyond SELV_MAX_TEAM_SCRATCH.
 *
 * @param count  the number of elements, as an expression that may use the kernel's SELV_ARG() parameters
 */
#define SELV_SCRATCH(type, name, count) (SCRATCH_, SELV_ACCESS_SCRATCH_, , count, type, name)

/** @} */

/**
 * @name Loops
 * Each of these takes the place of a `for` statement, and divides its passes among the team's threads. The
 * passes run concurrently. Each loop ends with a barrier, so what it has written can be read by any thread
 * afterwards.
 * @{
 */

/** Declare `int64_t n`, and visit `0 <= n < count`. */
#define SELV_TEAM_FOR(team, n, count) \
    SELV_THEN_BARRIER_(n) for (int64_t n##_end_ = (count), n = (team).rank; n < n##_end_; n += (team).size)

/**
 * Visit the indices of the team's tile, and `border` more at both of its ends.
 *
 * @param indices  the name of the index in parentheses, such as `(i)`. The loop declares it as `int64_t`.
 * @param border   best a constant
 */
#define SELV_TEAM_FOR_1D(team, indices, border) \
    SELV_CALL_(SELV_TILE_LOOP_1_, team, border, SELV_OPEN_ indices)
/** Visit the tile and its border on two axes, with indices such as `(i, j)`. The border includes the corners.
 */
#define SELV_TEAM_FOR_2D(team, indices, border) \
    SELV_CALL_(SELV_TILE_LOOP_2_, team, border, SELV_OPEN_ indices)
/** Visit the tile and its border on three axes, with indices such as `(i, j, k)`. */
#define SELV_TEAM_FOR_3D(team, indices, border) \
    SELV_CALL_(SELV_TILE_LOOP_3_, team, border, SELV_OPEN_ indices)

/** Run the statement that follows on one thread of the team, and end with a barrier. */
#define SELV_TEAM_ONCE(team) SELV_TEAM_FOR(team, selv_once_, 1)

/** Wait for all threads of the team. Only code that divides its work by `rank` needs this. */
#define SELV_TEAM_BARRIER(team) ((void)(team), SELV_BARRIER_())

/** @} */

/**
 * @name Reductions within a team
 * Each of these statements replaces a local variable, which the threads have updated in a loop, with the
 * combination of all their values. The variable has to start from the identity of the operation, such as 0
 * for a sum. The order is fixed, but differs between the host and a GPU.
 *
 * @code
 * SELV_TEAM_KERNEL_1D(row_sums, (team), (1), 128, SELV_IN(double, matrix), SELV_OUT(double, sums)) {
 *     double sum = 0;
 *     SELV_TEAM_FOR(team, column, SELV_EXTENT(matrix, 0)) sum += SELV_AT(matrix, column, team.lo[0]);
 *     SELV_TEAM_SUM(team, sum);
 *     SELV_TEAM_ONCE(team) SELV_AT(sums, team.lo[0]) = sum;
 * }
 * @endcode
 * @{
 */

/** Give every thread the sum of `variable` over the team. */
#define SELV_TEAM_SUM(team, variable) \
    SELV_TEAM_FOLD_(team, variable, SELV_SUM_OF_(SELV_TYPEOF_(selv_a_), selv_a_, selv_b_))
/** Give every thread the minimum of `variable` over the team, or a NaN if any thread has one. */
#define SELV_TEAM_MIN(team, variable) \
    SELV_TEAM_FOLD_(team, variable, SELV_MIN_OF_(SELV_TYPEOF_(selv_a_), selv_a_, selv_b_))
/** Give every thread the maximum of `variable` over the team, or a NaN if any thread has one. */
#define SELV_TEAM_MAX(team, variable) \
    SELV_TEAM_FOLD_(team, variable, SELV_MAX_OF_(SELV_TYPEOF_(selv_a_), selv_a_, selv_b_))
/** Combine `variable` over the team with a function like that of SELV_REDUCE(). */
#define SELV_TEAM_REDUCE(team, variable, combine) \
    (0 ? (void)combine(variable, variable) : SELV_TEAM_FOLD_(team, variable, combine(selv_a_, selv_b_)))

/** @} */

#ifdef SELV_DEVICE_PASS_
#define SELV_BARRIER_() __syncthreads()
#define SELV_THEN_BARRIER_(name) \
    for (bool name##_open_ = true; name##_open_; name##_open_ = false, __syncthreads())
#define SELV_TEAM_FOLD_(team, variable, combined) \
    SELV_FOLD_BLOCK_(variable, combined, (team).size, (team).scratch_)

/* The threads go over a whole tile, whose constant shape spares them divisions, and skip what lies outside.
 */
typedef struct selv_tile_cell_ {
    int64_t at[SELV_MAX_SPATIAL_AXES];
    bool inside;
} selv_tile_cell_;

SELV_ON_DEVICE_ uint32_t selv_tile_cells_(const selv_team *team, int axes, int32_t border) {
    uint32_t cells = 1;
#pragma unroll
    for (int a = 0; a < axes; a++)
        cells *= team->shape[a] + 2 * border > 0 ? (uint32_t)(team->shape[a] + 2 * border) : 0;
    return cells;
}

SELV_ON_DEVICE_ selv_tile_cell_ selv_tile_cell_at_(const selv_team *team, int axes, int32_t border,
                                                   uint32_t done) {
    const uint32_t left = selv_tile_cells_(team, axes, border) - done;
    selv_tile_cell_ cell = {{0, 0, 0}, left >= (uint32_t)team->size || (uint32_t)team->rank < left};
    uint32_t n = done + (uint32_t)team->rank;
#pragma unroll
    for (int a = 0; a < axes; a++) {
        const uint32_t extent = (uint32_t)(team->shape[a] + 2 * border),
                       offset = a + 1 < axes ? n % extent : n;
        cell.at[a] = team->lo[a] + ((int32_t)offset - border);
        cell.inside &= team->whole_ || (int32_t)offset < (int32_t)(team->hi[a] - team->lo[a]) + 2 * border;
        n /= extent;
    }
    return cell;
}

#ifdef __cplusplus
#define SELV_IF_INSIDE_(cell)                                            \
    if (const selv_tile_cell_ selv_cell_ = (cell); !selv_cell_.inside) { \
    } else
#else
#define SELV_IF_INSIDE_(cell) \
    for (selv_tile_cell_ selv_cell_ = (cell); selv_cell_.inside; selv_cell_.inside = false)
#endif

#define SELV_TILE_LOOP_(team, axes, border, i, ...)                                   \
    SELV_THEN_BARRIER_(i)                                                             \
    for (uint32_t i##_done_ = 0; i##_done_ < selv_tile_cells_(&(team), axes, border); \
         i##_done_ += (team).size)                                                    \
        SELV_IF_INSIDE_(selv_tile_cell_at_(&(team), axes, border, i##_done_))         \
    for (SELV_UNUSED_ int64_t __VA_ARGS__, i##_due_ = 1; i##_due_; i##_due_ = 0)
#define SELV_TILE_LOOP_1_(team, border, i) SELV_TILE_LOOP_(team, 1, border, i, i = selv_cell_.at[0])
#define SELV_TILE_LOOP_2_(team, border, i, j) \
    SELV_TILE_LOOP_(team, 2, border, i, i = selv_cell_.at[0], j = selv_cell_.at[1])
#define SELV_TILE_LOOP_3_(team, border, i, j, k) \
    SELV_TILE_LOOP_(team, 3, border, i, i = selv_cell_.at[0], j = selv_cell_.at[1], k = selv_cell_.at[2])
#else
#define SELV_BARRIER_() (void)0
#define SELV_THEN_BARRIER_(name)
#define SELV_TEAM_FOLD_(team, variable, combined) ((void)(team), (void)(variable))
#define SELV_ALONG_(team, axis, border, i) \
    for (int64_t i = (team).lo[axis] - (border); i < (team).hi[axis] + (border); i++)
#define SELV_TILE_LOOP_1_(team, border, i) SELV_ALONG_(team, 0, border, i)
#define SELV_TILE_LOOP_2_(team, border, i, j) SELV_ALONG_(team, 1, border, j) SELV_ALONG_(team, 0, border, i)
#define SELV_TILE_LOOP_3_(team, border, i, j, k) \
    SELV_ALONG_(team, 2, border, k) SELV_TILE_LOOP_2_(team, border, i, j)
#endif

#endif
