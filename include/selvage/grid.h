/**
 * @file
 * Grids, which divide a global box of cells among the ranks of an MPI context.
 *
 * By default each rank owns one box of the cells. A grid holds no data. selv_grid_array_create() makes arrays
 * over a rank's cells, <selvage/exchange.h> fills their ghost cells, and <selvage/copy.h> copies them to
 * another grid.
 *
 * @code
 * selv_grid_create(ctx, &SELV_GRID(.extent = {256, 256}, .periodic = {1, 0}), &grid);
 * selv_grid_array_create(grid, &SELV_ARRAY(.record = &cell_record, .ghost = {1, 1}), &u);
 * @endcode
 *
 * A rank may own no cells at all. Its empty box still has a position in the grid, and the ghost cells around
 * it are still filled. The coarse levels of a multigrid solver rely on that.
 *
 * With the option `max_box` or `boxes`, a rank owns any number of boxes, and an array on the grid is a
 * many-box array. It is still one handle, and a kernel runs over all its boxes in one launch, with local
 * indices in each.
 *
 * @code
 * selv_grid_create(ctx, &SELV_GRID(.extent = {256, 256}, .max_box = {32, 32}), &grid);
 * @endcode
 */
#ifndef SELVAGE_GRID_H
#define SELVAGE_GRID_H

#include <selvage/array.h>
#include <selvage/base.h>
#include <selvage/range.h>

/** A global box of cells, and the rank that owns each of them. */
typedef struct selv_grid selv_grid;

/** Options for selv_grid_create() and selv_grid_create_cart(). */
typedef struct selv_grid_options {
    /** The cells of the whole grid on each axis. Required. The first entry of 0 ends the grid's axes. */
    int64_t extent[SELV_AXIS_SLOTS];
    int periodic[SELV_AXIS_SLOTS]; /**< Nonzero for each axis that wraps around. */
    /**
     * The number of ranks along each axis. Rank numbers increase fastest along axis 0. Default, for each
     * entry that is 0: the number that gives the ranks' boxes the least surface.
     */
    int ranks[SELV_AXIS_SLOTS];
    /**
     * For the axis a, a host array with the number of cells in each of its `ranks[a]` parts. Default: parts
     * that are as equal as possible, with the larger ones first.
     */
    const int64_t *splits[SELV_AXIS_SLOTS];
    /**
     * This rank's own cells in global indices, for a program that has divided the grid itself. It replaces
     * `ranks` and `splits`. The boxes of all ranks must cover the grid without overlapping.
     */
    const selv_box *box;
    /**
     * Cuts the grid into many boxes with at most so many cells on each axis. They are nearly equal, and start
     * on multiples of 2 or 4 if that divides both the entry and the extent. An entry of 0 leaves its axis
     * uncut. The boxes are numbered along a space-filling curve, and each rank gets an equal stretch of that.
     * It cannot be combined with `ranks`, `splits` or `box`.
     */
    int64_t max_box[SELV_AXIS_SLOTS];
    /**
     * The program's own list of many boxes in global indices, which is the same on all ranks, and is copied.
     * A box's number is its place in the list. The boxes must not overlap, but need not cover the grid. It
     * cannot be combined with `ranks`, `splits`, `box` or `max_box`.
     */
    const selv_box *boxes;
    int64_t box_count; /**< The number of `boxes`, which may be 0. */
    /** The rank that owns each of `boxes`. Default: the library balances their weights. */
    const int *owners;
    /**
     * The cost of each of `boxes`, in any unit. The library orders the boxes along a space-filling curve, and
     * cuts that into stretches of nearly equal weight. It cannot be combined with `owners`. Default: their
     * cells.
     */
    const double *weights;
    /**
     * Only for selv_grid_create_cart(). With SELV_ORDER_C the communicator's last dimension becomes axis 0,
     * which suits C arrays indexed as u[i][j][k]. Default: the dimension d becomes the axis d.
     */
    selv_order cart_order;
} selv_grid_options;

/** A selv_grid_options literal: `&SELV_GRID(.extent = {64, 64})`. */
#define SELV_GRID(...) SELV_LITERAL_(selv_grid_options, __VA_ARGS__)

/**
 * Options for selv_grid_coarsen(). On each axis, the coarse cell c goes to the rank that owns the fine cell
 * `factor * c + offset`.
 */
typedef struct selv_coarsen_options {
    /**
     * The fine cells in one coarse cell. A factor of 1 leaves an axis as it is. On a periodic axis the factor
     * must divide the extent. Default: 2.
     */
    int factor[SELV_AXIS_SLOTS];
    int offset[SELV_AXIS_SLOTS]; /**< Which of those fine cells decides the owner, from 0 to `factor` - 1. */
} selv_coarsen_options;

/** A selv_coarsen_options literal: `&SELV_COARSEN(.factor = {2, 1})`. */
#define SELV_COARSEN(...) SELV_LITERAL_(selv_coarsen_options, __VA_ARGS__)

/** The result of selv_grid_query(). */
typedef struct selv_grid_info {
    int axes;
    /**
     * Whether the ranks form a process grid. With their own boxes or with many, this, `ranks` and `coords`
     * are 0.
     */
    int cartesian;
    int64_t extent[SELV_AXIS_SLOTS]; /**< The cells of the whole grid on each axis. */
    int periodic[SELV_AXIS_SLOTS];
    int ranks[SELV_AXIS_SLOTS];  /**< The number of ranks along each axis. */
    int coords[SELV_AXIS_SLOTS]; /**< This rank's position in the process grid. */
    selv_box box;                /**< This rank's cells, in global indices. With many boxes it is all 0. */
    /** Whether the grid, or the one that it is coarsened from, was given `max_box` or `boxes`. */
    int many_boxes;
    int64_t box_count; /**< The boxes of all ranks. */
    int64_t own_boxes; /**< Those of this rank. It is 1 unless the grid has many boxes. */
} selv_grid_info;

/** One box of a grid. */
typedef struct selv_box_info {
    int64_t number; /**< Its number among the boxes of all ranks. With one box a rank, that is the rank. */
    int owner;      /**< The rank that owns it. */
    selv_box cells; /**< Its cells, in global indices. */
} selv_box_info;

/**
 * Create a grid, and divide its cells among the ranks of an MPI context.
 *
 * Collective, from one thread at a time. The caller destroys the grid with selv_grid_destroy(). A grid never
 * changes, so threads may share it.
 *
 * @retval SELV_ERR_ARGUMENT  boxes overlap or lie outside the grid, or an owner is not a rank
 * @retval SELV_ERR_MISMATCH  the ranks gave different options
 * @see selv_grid_create_cart()
 */
SELV_API selv_status selv_grid_create(selv_context *context, const selv_grid_options *options,
                                      selv_grid **grid);

/**
 * Create a coarser version of a grid, in which each cell stays on the rank that owns the fine cell at its
 * position. Some ranks may be left with no cells. Each box keeps its number and its owner, even if it becomes
 * empty, so one kernel can take arrays of both grids.
 *
 * Collective, from one thread at a time. The caller destroys the new grid with selv_grid_destroy(). A grid
 * never changes, so threads may share it.
 *
 * @retval SELV_ERR_MISMATCH  the ranks gave different options
 */
SELV_API selv_status selv_grid_coarsen(const selv_grid *fine, const selv_coarsen_options *options,
                                       selv_grid **coarse);

/**
 * Give up the caller's handle on a grid. Arrays, plans and swarms that were made from it stay valid. NULL is
 * accepted.
 *
 * Local and thread-safe.
 */
SELV_API selv_status selv_grid_destroy(selv_grid *grid);

/** Describe a grid, and this rank's part of it. Local and thread-safe. */
SELV_API selv_status selv_grid_query(const selv_grid *grid, selv_grid_info *info);

/** Find any rank's cells in global indices, in a grid with one box a rank. Local and thread-safe. */
SELV_API selv_status selv_grid_box(const selv_grid *grid, int rank, selv_box *box);

/**
 * Describe one of this rank's boxes. Local and thread-safe.
 *
 * @param box  an index from 0 to `own_boxes` - 1. A rank's boxes are in the order of their numbers.
 */
SELV_API selv_status selv_grid_own_box(const selv_grid *grid, int64_t box, selv_box_info *info);

/** Describe a box of any rank, by its number from 0 to `box_count` - 1. Local and thread-safe. */
SELV_API selv_status selv_grid_numbered_box(const selv_grid *grid, int64_t number, selv_box_info *info);

/**
 * Get the part of a range that lies in one of this rank's boxes, as a plain range in that box's local
 * indices. It suits the array from selv_array_box(), and a loop of the program's own. It is valid for as long
 * as the array or plan that the range came from. A plain range has only the box 0, which is the range itself.
 *
 * Local and thread-safe.
 *
 * @param box  an index from 0 to `own_boxes` - 1
 */
SELV_API selv_status selv_range_of_box(selv_range range, int64_t box, selv_range *part);

/**
 * Create an array over this rank's cells of a grid. The array remembers where it lies in the global indices,
 * so that exchanges and copies can refuse an array of another grid.
 *
 * On a staggered axis, a rank with n cells stores the n + 1 points from 0 to n, and its ghost layers lie
 * beyond those. The point n is the same as the point 0 of the next rank along the axis. That rank owns it,
 * and every forward exchange fills it like a ghost. A rank owns its point n only at the upper edge of an axis
 * that is not periodic. Each of many boxes is stored in the same way, and also owns those last points that
 * have a gap above them. All boxes lie in one allocation.
 *
 * Local and thread-safe. The work is ordered on the stream in `options`, and without one the array is ready
 * when the call returns. The caller releases the array with selv_array_release().
 *
 * If the call fails on one rank only, that rank can pass NULL for the array to selv_exchange_create(), which
 * then fails on all ranks.
 *
 * @param options  as for selv_array_create(). `extent` may be left out, except with `adopt`. If it is given,
 *                 it must equal this rank's number of cells. With many boxes it is always left out, and so
 *                 are `structs` and `members`.
 */
SELV_API selv_status selv_grid_array_create(const selv_grid *grid, const selv_array_options *options,
                                            selv_array **array);

#endif
