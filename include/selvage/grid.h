/**
 * @file
 * Grids: a global box of cells, shared out among the ranks of an MPI context.
 *
 * A rank may own no cells. Its empty box still has a position, and the ghosts around it are still filled,
 * which is what the coarse levels of a multigrid need.
 */
#ifndef SELVAGE_GRID_H
#define SELVAGE_GRID_H

#include <selvage/array.h>
#include <selvage/base.h>
#include <selvage/range.h>

typedef struct selv_grid selv_grid;

typedef struct selv_grid_options {
    int64_t extent[SELV_AXIS_SLOTS]; /**< global cells; the grid has an axis for each that is not 0 */
    int periodic[SELV_AXIS_SLOTS];
    /** The ranks along each axis; where 0, chosen for the least surface. Ranks count along axis 0 first. */
    int ranks[SELV_AXIS_SLOTS];
    /** The cells of each of the `ranks[a]` parts of an axis; else as even as can be, larger parts first. */
    const int64_t *splits[SELV_AXIS_SLOTS];
    /** In place of `ranks` and `splits`: this rank's own cells. The ranks' boxes must tile the grid. */
    const selv_box *box;
    /** For selv_grid_create_cart(): with SELV_ORDER_C the communicator's last dimension is the axis 0, as
     * suits u[i][j][k]. */
    selv_order cart_order;
} selv_grid_options;
#define SELV_GRID(...) SELV_LITERAL_(selv_grid_options, __VA_ARGS__)

/** The coarse cell c goes to the rank that owns the fine cell `factor * c + offset`. */
typedef struct selv_coarsen_options {
    int factor[SELV_AXIS_SLOTS]; /**< else 2; 1 leaves an axis alone. It must divide a periodic extent */
    int offset[SELV_AXIS_SLOTS]; /**< less than the factor */
} selv_coarsen_options;
#define SELV_COARSEN(...) SELV_LITERAL_(selv_coarsen_options, __VA_ARGS__)

typedef struct selv_grid_info {
    int axes;
    int cartesian; /**< 0 for a grid of the ranks' own boxes, where `ranks` and `coords` are 0 */
    int64_t extent[SELV_AXIS_SLOTS];
    int periodic[SELV_AXIS_SLOTS];
    int ranks[SELV_AXIS_SLOTS];
    int coords[SELV_AXIS_SLOTS];
    selv_box box; /**< this rank's cells, in global indices */
} selv_grid_info;

/**
 * Create a grid. Collective. The caller destroys it. It does not change, so threads may share it.
 *
 * @retval SELV_ERR_MISMATCH  the ranks gave different options
 */
SELV_API selv_status selv_grid_create(selv_context *context, const selv_grid_options *options,
                                      selv_grid **grid);

/** Create a coarser grid whose cells stay with the ranks of the fine ones. As selv_grid_create(). */
SELV_API selv_status selv_grid_coarsen(const selv_grid *fine, const selv_coarsen_options *options,
                                       selv_grid **coarse);

/** Give up the caller's hold; its arrays and plans stay valid. Accepts NULL. Local and thread-safe. */
SELV_API selv_status selv_grid_destroy(selv_grid *grid);

/** Describe a grid and this rank's part of it. Local and thread-safe. */
SELV_API selv_status selv_grid_query(const selv_grid *grid, selv_grid_info *info);

/** The cells of any rank of the context, in global indices. Local and thread-safe. */
SELV_API selv_status selv_grid_box(const selv_grid *grid, int rank, selv_box *box);

/**
 * Create an array over this rank's cells. Local, and otherwise as selv_array_create(); if it fails on one
 * rank, passing NULL to selv_exchange_create() tells the others. Extents, if given, must be this rank's;
 * adopted memory has to give them.
 *
 * On a staggered axis a rank with n cells stores the points 0 to n, and its ghosts lie beyond them. The
 * point n is owned by the rank above, and is filled like a ghost by every exchange; only at the upper edge
 * of an axis that is not periodic is it the rank's own.
 */
SELV_API selv_status selv_grid_array_create(const selv_grid *grid, const selv_array_options *options,
                                            selv_array **array);

#endif
