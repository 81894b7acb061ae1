/**
 * @file
 * Halo exchange, which fills the ghost cells of arrays with the values of the cells that they mirror.
 *
 * selv_array_fill_ghosts() does that in one call. For more control it takes two objects. A plan says which
 * ghost cells are filled. It is pure geometry, and serves any arrays of its grid. An exchange binds a plan to
 * particular arrays. Creating the exchange does all the checking, agreement between ranks and allocation, so
 * that running it does none.
 *
 * A plan also divides a rank's owned cells into two ranges. The core is the cells whose stencil reaches no
 * ghost cell, and the rim is the rest. The core can be computed while the messages travel:
 *
 * @code
 * selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1}), &plan);
 * selv_exchange_create(plan, &u, 1, NULL, &halo);
 *
 * selv_exchange_begin(halo, stream);
 * smooth(stream, selv_plan_core(plan), u, v, 0.5);
 * selv_exchange_end(halo, stream);
 * smooth(stream, selv_plan_rim(plan), u, v, 0.5);
 * @endcode
 *
 * Between its begin and its end an exchange is in flight, and one begin with its end is a round. A rank's
 * neighbours are the ranks that it sends to or receives from. On a periodic axis, a rank can be its own
 * neighbour.
 *
 * A forward exchange copies from owned cells to ghosts. A reverse exchange goes the other way, and
 * accumulates the ghosts into their owners.
 *
 * @see <selvage/grid.h>, <selvage/copy.h> for copies between grids, <selvage/indices.h> for unstructured
 *      meshes, <selvage/swarm.h> for particles
 */
#ifndef SELVAGE_EXCHANGE_H
#define SELVAGE_EXCHANGE_H

#include <selvage/base.h>
#include <selvage/grid.h>
#include <selvage/range.h>
#include <selvage/record.h>

#include <stdio.h>

/** Says which ghosts are filled, and from which cells of which ranks. */
typedef struct selv_plan selv_plan;

/** A plan that is bound to arrays, with the buffers for its messages. */
typedef struct selv_exchange selv_exchange;

/**
 * Fill all the ghost cells of a grid's array that mirror a cell of the grid, in stream order. It is
 * selv_exchange_run() for a plan and an exchange that the library makes at the first call, and keeps.
 *
 * They do not keep the array alive, and releasing the array stays local. Their buffers are freed when all
 * ranks have released it and another array has its first call, or with the context. To overlap work with the
 * messages, or to send several arrays together, create an exchange instead.
 *
 * Collective, from one thread at a time. The first call for an array involves all ranks, and so does the
 * first after selv_array_convert(), which all ranks therefore have to make. Later calls involve only the
 * neighbours. It can be recorded in a graph.
 *
 * @retval SELV_ERR_MISMATCH  the ranks' arrays differ in their ghost layers or their records
 */
SELV_API selv_status selv_array_fill_ghosts(selv_array *array, selv_stream *stream);

/** @name Plans @{ */

/**
 * A set of the ghost regions around a rank's box. In three dimensions there are 26 regions: 6 faces, 12 edges
 * and 8 corners. Combine sets with `|`. In an option, 0 stands for all regions.
 *
 * With more than three axes, such a set can name only faces, or be 0. For some of the edges and corners, give
 * the option `offsets` instead.
 */
typedef uint64_t selv_sides;

/**
 * One ghost region. Each argument is -1, 0 or 1, for below, level with or above the rank's cells on that
 * axis. `SELV_SIDE(-1, 0, 0)` is thus the lower face on axis 0, and `SELV_SIDE(1, 1, 1)` is a corner.
 */
#define SELV_SIDE(di, dj, dk) ((selv_sides)1 << (13 + (di) + 3 * (dj) + 9 * (dk)))
/** The lower and the upper face on any one axis, without edges and corners. */
#define SELV_SIDES_AXIS(axis)                                                  \
    ((axis) >= 3 ? (selv_sides)3 << (21 + 2 * (axis))                          \
                 : SELV_SIDE(-((axis) == 0), -((axis) == 1), -((axis) == 2)) | \
                       SELV_SIDE((axis) == 0, (axis) == 1, (axis) == 2))

/** The faces on all axes, without edges and corners. That is enough for a star-shaped stencil. */
#define SELV_SIDES_FACES                                                                 \
    (SELV_SIDES_AXIS(0) | SELV_SIDES_AXIS(1) | SELV_SIDES_AXIS(2) | SELV_SIDES_AXIS(3) | \
     SELV_SIDES_AXIS(4) | SELV_SIDES_AXIS(5))
/** The lower (`direction` -1) or upper (1) face on one of three axes, together with its edges and corners. */
#define SELV_SIDES_TOWARD(axis, direction)                           \
    ((axis) == 0   ? (selv_sides)0111111111 << (1 + (direction))     \
     : (axis) == 1 ? (selv_sides)0007007007 << (3 + 3 * (direction)) \
                   : (selv_sides)0000000777 << (9 + 9 * (direction)))

/**
 * One ghost region on any number of axes. Each entry is -1, 0 or 1, as in SELV_SIDE(), and those that are
 * left out are 0.
 *
 * @code
 * static const selv_offset up[] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
 * selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1, 1}, .offsets = up, .offset_count = 4), &plan);
 * @endcode
 */
typedef int selv_offset[SELV_AXIS_SLOTS];

/**
 * Options for selv_plan_create_halo(). For each axis set either `width`, or `low` and `high`. A width may
 * exceed the number of cells that the neighbouring rank has, since every ghost comes directly from its owner.
 */
typedef struct selv_halo_options {
    int width[SELV_AXIS_SLOTS]; /**< The ghost layers to fill at both ends of each axis. */
    int low[SELV_AXIS_SLOTS];   /**< The ghost layers to fill below the rank's cells. */
    int high[SELV_AXIS_SLOTS];  /**< The ghost layers to fill above the rank's cells. */
    selv_sides sides;           /**< The ghost regions to fill. Default: all faces, edges and corners. */
    /**
     * If nonzero, the core extends to both ends of each periodic axis on which this rank owns all the cells,
     * so that the rim gets smaller. The rank fills the ghosts of such an axis by itself, in
     * selv_exchange_begin(). Launch the core after that call and on the same stream, where they are ready.
     * With many boxes, the core extends to each end of a box whose ghosts all come from this rank.
     */
    int wide_core;
    /** The ghost regions to fill, as a list in any order. It cannot be combined with `sides`. */
    const selv_offset *offsets;
    size_t offset_count; /**< The number of `offsets`. */
} selv_halo_options;

/** A selv_halo_options literal: `&SELV_HALO(.width = {1, 1, 1})`. */
#define SELV_HALO(...) SELV_LITERAL_(selv_halo_options, __VA_ARGS__)

/**
 * Create a plan that fills the ghost cells around each box of a grid. Ghost cells that no box owns, such as
 * those beyond an edge that is not periodic, are never touched. They are left to the program's boundary
 * conditions.
 *
 * Collective, from one thread at a time. The caller destroys the plan with selv_plan_destroy(). A plan never
 * changes, so threads may share it.
 *
 * @retval SELV_ERR_MISMATCH  the ranks gave different grids or options
 * @see selv_plan_boundary()
 */
SELV_API selv_status selv_plan_create_halo(const selv_grid *grid, const selv_halo_options *options,
                                           selv_plan **plan);

/**
 * Give up the caller's handle on a plan. Exchanges that were made from it stay valid. NULL is accepted.
 *
 * Local. No other thread may be using the plan.
 */
SELV_API selv_status selv_plan_destroy(selv_plan *plan);

/** @} */

/**
 * @name The ranges of a halo plan
 * Every call in this group is local and thread-safe, and its range is valid for as long as the plan is. For
 * NULL, for an index plan or a copy plan, and for an array that does not fit the plan's grid, it returns a
 * range that a launch refuses.
 * @{
 */

/**
 * Return the core: the owned cells from which a stencil of the plan's widths reaches no ghost cell. They can
 * be computed while an exchange is in flight.
 */
SELV_API selv_range selv_plan_core(const selv_plan *plan);

/**
 * Return the rim: the owned cells that are not in the core. Compute them after selv_exchange_end(). For a
 * staggered array use selv_plan_rim_of() instead.
 */
SELV_API selv_range selv_plan_rim(const selv_plan *plan);

/**
 * Return the ghost cells, within the plan's widths, that lie outside the grid or in a gap between its boxes.
 * No exchange fills them, so this is the range for boundary conditions. For a staggered array use
 * selv_plan_boundary_of() instead.
 */
SELV_API selv_range selv_plan_boundary(const selv_plan *plan);

/**
 * Return the rim of a particular array. For a staggered array it includes the extra points that this rank
 * owns at the upper edge of the grid, or below a gap. For any other it equals selv_plan_rim().
 */
SELV_API selv_range selv_plan_rim_of(const selv_plan *plan, const selv_array *array);

/**
 * Return the ghost cells of a particular array that no box owns. For a staggered array they begin beyond the
 * last points of the boxes. For any other the range equals selv_plan_boundary().
 */
SELV_API selv_range selv_plan_boundary_of(const selv_plan *plan, const selv_array *array);

/** @} */

/** @name Exchanges @{ */

/** The most arrays in one exchange or swarm. An adopted array counts once for each of its buffers. */
#define SELV_MAX_EXCHANGE_ARRAYS 128

/** How data travels to a neighbour. The choice is made for each neighbour, and both ends agree on it. */
typedef enum selv_transport {
    /** The library chooses. */
    SELV_TRANSPORT_AUTO = 0,
    /** The rank copies from its own cells to its own ghosts, with no buffer. It reaches no other rank. */
    SELV_TRANSPORT_SELF = 1,
    /** MPI is given buffers in device memory. On a GPU this needs a GPU-aware MPI. */
    SELV_TRANSPORT_DIRECT = 2,
    /** The data is copied through pinned host memory, which any MPI accepts. */
    SELV_TRANSPORT_STAGED = 3,
    /**
     * The rank packs directly into the buffer of a neighbour on the same node, and raises a flag there. MPI
     * need not be GPU-aware.
     */
    SELV_TRANSPORT_PEER = 4,
    /**
     * NCCL carries the data, or under HIP RCCL does, so that the host waits for no link, within a node or
     * between nodes. It is used only when asked for, because all ranks must then begin their exchanges in the
     * same order.
     */
    SELV_TRANSPORT_NCCL = 5
} selv_transport;

/**
 * Selects one member of one array for an exchange to send. If any picks name an array, only the picked
 * members of it are sent. An array that no pick names is sent whole.
 */
typedef struct selv_pick {
    size_t array;       /**< The array's index in the list that is given to selv_exchange_create(). */
    selv_member member; /**< The member to send. */
    /**
     * The ghost regions that need this member. Default: all that the plan fills. It must be 0 with an index
     * plan.
     */
    selv_sides sides;
    const selv_offset *offsets; /**< The same as a list, in the place of `sides`. */
    size_t offset_count;        /**< The number of `offsets`. */
} selv_pick;

/** Options for selv_exchange_create(). */
typedef struct selv_exchange_options {
    const selv_pick *picks; /**< The members to send. Default: whole elements of all arrays. */
    size_t pick_count;      /**< The number of picks. */
    /**
     * SELV_OP_SUM, SELV_OP_MIN or SELV_OP_MAX makes this a reverse exchange, which accumulates the ghosts
     * into their owners with that operation. The order is fixed, so the result does not depend on timing. The
     * ghosts keep their values. Default: a forward exchange.
     */
    selv_op reverse;
    /**
     * The transport to other ranks. Default: SELV_TRANSPORT if it is set, otherwise the first usable of peer,
     * direct and staged.
     */
    selv_transport transport;
    /**
     * If nonzero, selv_exchange_begin() returns without waiting for the device to pack, and so without having
     * sent the messages of links that are not stream-ordered. A later call sends them: a selv_exchange_test()
     * that finds them packed, or at the latest the next selv_exchange_end() of any exchange of this context
     * that involves other ranks. Until then this rank must not wait for its neighbours in any other way, such
     * as in MPI_Allreduce(), or the ranks can deadlock.
     */
    int deferred;
    /**
     * If nonzero, data that stays within the rank is packed into a buffer and unpacked again, as it would be
     * for a neighbour on the same node. It cannot be combined with a plan's `wide_core`.
     */
    int buffer_self;
    /**
     * Whether to wait for the device after each phase, so that the times in selv_exchange_info include the
     * device's work. That prevents any overlap. Default: SELV_TIMING if it is set, otherwise no.
     */
    selv_choice timed;
} selv_exchange_options;

/** A selv_exchange_options literal: `&SELV_EXCHANGE(.reverse = SELV_OP_SUM)`. */
#define SELV_EXCHANGE(...) SELV_LITERAL_(selv_exchange_options, __VA_ARGS__)

/** One neighbour of an exchange, as selv_exchange_peer_query() describes it. */
typedef struct selv_peer_info {
    int rank;                 /**< The neighbour's rank in the context. */
    selv_transport transport; /**< The transport that is used for it. */
    /** Why that transport was chosen. Borrowed, and lasts until the exchange is tuned or destroyed. */
    const char *reason;
    size_t send_bytes, receive_bytes; /**< The bytes sent to it and received from it in one round. */
    /**
     * Whether MPI is given the array's own memory, with no packing or unpacking, because the message is one
     * contiguous part of it.
     */
    int sends_in_place, receives_in_place;
    /** Whether the stream itself sends to this other rank and waits for it, with no help from the host. */
    int stream_ordered;
} selv_peer_info;

/** The result of selv_exchange_query(). */
typedef struct selv_exchange_info {
    size_t peers; /**< The number of neighbours, counting this rank if it fills ghosts of its own. */
    /** The bytes of one round, including those that stay within the rank. */
    size_t send_bytes, receive_bytes;
    int64_t rounds; /**< The number of rounds so far. */
    /**
     * The host's time over all rounds in packing, copying within the rank, waiting for messages and
     * unpacking. It includes the device's time only where the host waits for the device. The `timed` option
     * makes it wait in every phase.
     */
    double pack_seconds, self_seconds, wait_seconds, unpack_seconds;
} selv_exchange_info;

/**
 * Create an exchange, which binds a plan to `count` arrays. All of them travel together, in one message for
 * each neighbour.
 *
 * The arrays may differ in record, layout, ghost layers and staggering, and an array's layout and ghost
 * layers may differ between ranks. Either the device must be able to access all of them, or the host must. If
 * an array is in memory that the device cannot access, the host does the packing, and first waits for the
 * stream.
 *
 * Collective, from one thread at a time. The caller destroys the exchange with selv_exchange_destroy(). Until
 * then the exchange retains the plan and the arrays.
 *
 * @retval SELV_ERR_ARGUMENT     an array does not fit the plan: it has other extents, has too few ghost
 *                               layers, or belongs to a grid and lies elsewhere in the global indices. Or the
 *                               plan has no width, although an array has ghost layers and none is staggered.
 * @retval SELV_ERR_MISMATCH     the ranks gave different plans, records or options, or listed arrays with the
 *                               same names in different orders
 * @retval SELV_ERR_STATE        the plan is a swarm's ghost plan, and is stale
 * @retval SELV_ERR_UNAVAILABLE  the transport that was asked for cannot be used
 */
SELV_API selv_status selv_exchange_create(const selv_plan *plan, selv_array *const *arrays, size_t count,
                                          const selv_exchange_options *options, selv_exchange **exchange);

/**
 * Replace the arrays of an exchange with others, such as those of the next time level. The exchange retains
 * the new arrays and releases the old ones.
 *
 * Local, and queues no work. One thread per exchange.
 *
 * @param arrays  as many arrays as the exchange has. Each must have the record, shape and layout of the one
 *                that it replaces. If that has many adopted boxes, they must lie at the same distances from
 *                each other.
 * @retval SELV_ERR_ARGUMENT  an array differs from the one that it replaces, or belongs to a grid and lies
 *                            elsewhere in the global indices
 * @retval SELV_ERR_STATE     the exchange is in flight or broken, or its plan is a stale ghost plan
 */
SELV_API selv_status selv_exchange_rebind(selv_exchange *exchange, selv_array *const *arrays, size_t count);

/**
 * Start filling the ghosts, after the work already queued on `stream`. A reverse exchange starts accumulating
 * them into their owners instead.
 *
 * If all links to other ranks are stream-ordered, as `peer` is by default on CUDA, the call only queues work.
 * Otherwise it waits for this rank's own packing, and returns with every send and receive posted; the
 * `deferred` option avoids that wait. It can be recorded with selv_graph_begin(). If the rank has no
 * neighbour but itself, it may also be captured in a CUDA graph of the program's own.
 *
 * Until selv_exchange_end(), owned cells may be read but not written, and ghosts may not be touched. In a
 * reverse exchange, owned cells may be written too. Meanwhile the library refuses its own calls that would
 * write what is being sent or filled, or resize an array. The `strict` back end also catches any other write
 * to cells that a forward exchange is sending.
 *
 * Collective over the plan's neighbours. Several exchanges may be in flight at once. Ranks may begin and
 * end them in different orders, if each begins them all before it ends any. With the transport `nccl` they
 * have to begin them in one order. One thread per exchange.
 *
 * @retval SELV_ERR_STATE  the exchange is already in flight or is broken; or an array has been resized or
 *                         converted since it was bound; or the plan is a stale ghost plan; or the same
 *                         members are in an exchange in the other direction, or in an open MPI buffer
 * @see selv_exchange_run(), selv_exchange_test(), selv_plan_core()
 */
SELV_API selv_status selv_exchange_begin(selv_exchange *exchange, selv_stream *stream);

/**
 * Let MPI make progress on the messages, and find out whether they have arrived, without waiting. Calling it
 * during a long computation keeps large messages moving.
 *
 * Local. One thread per exchange.
 *
 * @param arrived  is set to whether the round can end without the host or the stream waiting for a neighbour
 * @retval SELV_ERR_STATE  the exchange is not in flight
 */
SELV_API selv_status selv_exchange_test(selv_exchange *exchange, int *arrived);

/**
 * Finish a round: queue the unpacking of the messages on `stream`. That need not be the stream
 * of selv_exchange_begin().
 *
 * If all links to other ranks are stream-ordered, the stream waits for the messages, and the call returns at
 * once. The host waits for them if some link is not, if another exchange of the context has messages in MPI,
 * or under SELV_CHECK.
 *
 * Work that is queued on `stream` afterwards sees the result. If the arrays are in ordinary host memory, the
 * host sees it as soon as the call returns.
 *
 * Collective over the plan's neighbours, which need only have begun this round, not ended it. One thread per
 * exchange.
 *
 * A failure in flight leaves the exchange broken, after which it can only be destroyed. Its ghosts are then
 * unspecified and its owned cells are intact. The neighbours get SELV_ERR_PEER, in this round or a later one.
 * If this call has returned already, the next call that waits for a stream or an event of the context gives
 * the error. No stream is left waiting.
 *
 * @retval SELV_ERR_STATE  the exchange is not in flight
 * @retval SELV_ERR_PEER   the exchange has failed on a neighbouring rank
 */
SELV_API selv_status selv_exchange_end(selv_exchange *exchange, selv_stream *stream);

/**
 * Run a whole round on `stream`: selv_exchange_begin() followed at once by selv_exchange_end(), with the
 * statuses of both.
 *
 * Collective over the plan's neighbours. One thread per exchange.
 */
SELV_API selv_status selv_exchange_run(selv_exchange *exchange, selv_stream *stream);

/**
 * Time each transport that an exchange can use, apart from `nccl`, and keep the fastest. A transport that was
 * set by the option or by SELV_TRANSPORT is kept in any case.
 *
 * The call runs about a dozen rounds with each transport. They may fill the ghosts of a forward exchange, and
 * change nothing else in the arrays. It follows the work queued on `stream`, and waits.
 *
 * Collective over all ranks. One thread per exchange.
 *
 * @retval SELV_ERR_STATE  the exchange is in flight or broken
 */
SELV_API selv_status selv_exchange_tune(selv_exchange *exchange, selv_stream *stream);

/** Report an exchange's number of neighbours, its bytes and its times. Local. One thread per exchange. */
SELV_API selv_status selv_exchange_query(const selv_exchange *exchange, selv_exchange_info *info);

/**
 * Print the figures of selv_exchange_query(), and a table of each neighbour's bytes and transport.
 *
 * Local. One thread per exchange.
 */
SELV_API selv_status selv_exchange_report(const selv_exchange *exchange, FILE *file);

/**
 * Describe one neighbour of an exchange.
 *
 * Local and thread-safe.
 *
 * @param peer  an index below `peers` in selv_exchange_info, not a rank. The neighbours are in the order of
 *              their ranks.
 */
SELV_API selv_status selv_exchange_peer_query(const selv_exchange *exchange, size_t peer,
                                              selv_peer_info *info);

/**
 * Destroy an exchange, and release its plan and its arrays. Work that it has queued still completes, and the
 * call waits for that if a link is stream-ordered. A graph that has recorded the exchange keeps it until the
 * graph is destroyed. NULL is accepted.
 *
 * Collective. One thread per exchange.
 *
 * @retval SELV_ERR_STATE  the exchange is in flight
 * @see selv_cleanup_begin(), for destroying it on one rank after a failure
 */
SELV_API selv_status selv_exchange_destroy(selv_exchange *exchange);

/**
 * Return a transport's name as a static string: "auto", "self", "direct", "staged", "peer" or "nccl". Local
 * and thread-safe.
 */
SELV_API const char *selv_transport_name(selv_transport transport);

/** @} */
#endif
