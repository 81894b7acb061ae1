/**
 * @file
 * Copies from the arrays of one grid to those of another.
 *
 * A cell of the target gets the value of the source's cell at the same global indices, whichever rank owns
 * that. This one operation transposes pencils, rebalances, gathers to one rank, and moves data between the
 * levels of an adaptive mesh. Target cells that no box of the source covers keep their values.
 *
 * @code
 * selv_array_redistribute(v, u, NULL, stream);
 * @endcode
 *
 * A copy that is repeated gets a plan and an exchange, which is begun and ended like that of a halo:
 *
 * @code
 * selv_plan_create_copy(pencils, grid, &SELV_COPY(.axes = {1, 0}), &plan);
 * selv_exchange_create_copy(plan, &v, &u, 1, NULL, &transpose);
 * selv_exchange_run(transpose, stream);
 * @endcode
 *
 * @see <selvage/grid.h>, <selvage/exchange.h>
 */
#ifndef SELVAGE_COPY_H
#define SELVAGE_COPY_H

#include <selvage/exchange.h>

/**
 * Options for selv_plan_create_copy() and selv_array_redistribute(). All but `from_ghost` are listed in the
 * order of the target's axes.
 */
typedef struct selv_copy_options {
    /**
     * The target's axis a is the source's axis `axes[a]`. With {1, 0}, the target's cell (j, i) gets the
     * source's cell (i, j). Default: the same order.
     */
    int axes[SELV_AXIS_SLOTS];
    int64_t shift[SELV_AXIS_SLOTS]; /**< The source's cell i goes to the target's cell i + `shift`. */
    /** The ghost layers of the target that are written too, at both ends of each axis. Default: none. */
    int to_ghost[SELV_AXIS_SLOTS];
    /**
     * The ghost layers of the source that are read too, as after a deposit. All points of a staggered box are
     * then read, whoever owns them. It needs an `op`, since several values go to one cell. Default: none.
     */
    int from_ghost[SELV_AXIS_SLOTS];
    /**
     * Whether the source repeats along an axis, with its extent as the period. Default: if its grid is
     * periodic there, or if the target's grid is and has the same extent.
     */
    selv_choice periodic[SELV_AXIS_SLOTS];
    /**
     * SELV_OP_SUM, SELV_OP_MIN or SELV_OP_MAX combines the source with what the target holds. The order is
     * fixed, so the result does not depend on timing. Default: the source replaces it.
     */
    selv_op op;
    /** If nonzero, the grids may differ in extent, as when a window is cut out. Default: that is refused. */
    int any_extent;
} selv_copy_options;

/** A selv_copy_options literal: `&SELV_COPY(.to_ghost = {1, 1})`. */
#define SELV_COPY(...) SELV_LITERAL_(selv_copy_options, __VA_ARGS__)

/**
 * Create a plan that copies cells from one grid to another. The grids belong to one context, have equally
 * many axes, and may be the same. Either may have many boxes.
 *
 * Collective, from one thread at a time. The caller destroys the plan with selv_plan_destroy(). A plan never
 * changes, so threads may share it.
 *
 * @retval SELV_ERR_ARGUMENT  the extents of the grids differ, and `any_extent` is not set
 * @retval SELV_ERR_MISMATCH  the ranks gave different grids or options
 */
SELV_API selv_status selv_plan_create_copy(const selv_grid *to, const selv_grid *from,
                                           const selv_copy_options *options, selv_plan **plan);

/**
 * Create an exchange that copies `from[n]` to `to[n]` by a copy plan, for `count` pairs of arrays. Run it
 * with selv_exchange_run(), or with selv_exchange_begin() and selv_exchange_end(). In between, the source may
 * only be read, and the target may not be touched.
 *
 * The two arrays of a pair have the same record, and are staggered alike. They may differ in layout and ghost
 * layers, but may not share cells. Either the device must be able to access all arrays, or the host must.
 *
 * Collective, from one thread at a time. The caller destroys the exchange with selv_exchange_destroy(). Until
 * then the exchange retains the plan and the arrays.
 *
 * @param count    up to half of SELV_MAX_EXCHANGE_ARRAYS
 * @param options  as for selv_exchange_create(), but without `reverse`. A pick names a pair, and has no
 *                 `sides`.
 * @retval SELV_ERR_ARGUMENT  an array is not of its grid, or has too few ghost layers
 * @retval SELV_ERR_MISMATCH  the ranks gave different plans, records or options
 */
SELV_API selv_status selv_exchange_create_copy(const selv_plan *plan, selv_array *const *to,
                                               selv_array *const *from, size_t count,
                                               const selv_exchange_options *options,
                                               selv_exchange **exchange);

/**
 * Replace the arrays of such an exchange, under the rules of selv_exchange_rebind().
 *
 * Local, and queues no work. One thread per exchange.
 */
SELV_API selv_status selv_exchange_rebind_copy(selv_exchange *exchange, selv_array *const *to,
                                               selv_array *const *from, size_t count);

/**
 * Copy an array to one of another grid, in one call. It creates a plan and an exchange, runs that after the
 * work queued on `stream`, waits, and destroys both. A graph can record it, and then keeps the exchange.
 *
 * Both arrays come from selv_grid_array_create(), or are clones of such arrays.
 *
 * Collective, from one thread at a time.
 */
SELV_API selv_status selv_array_redistribute(selv_array *to, const selv_array *from,
                                             const selv_copy_options *options, selv_stream *stream);

#endif
