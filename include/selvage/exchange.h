/**
 * @file
 * Halo exchange. A plan is geometry, and serves any arrays of its grid's shape. An exchange binds a plan
 * to arrays; its creation checks, agrees and allocates, so that begin and end only run.
 */
#ifndef SELVAGE_EXCHANGE_H
#define SELVAGE_EXCHANGE_H

#include <selvage/base.h>
#include <selvage/grid.h>
#include <selvage/range.h>
#include <selvage/record.h>

#include <stdio.h>

typedef struct selv_plan selv_plan;
typedef struct selv_exchange selv_exchange;

/** @name Plans @{ */

/** A set of the ghost regions around a rank's cells, combined with `|`. In options, 0 is all of them. */
typedef uint64_t selv_sides;

/** The region that lies below (-1), level with (0) or above (1) the rank's cells on each axis. */
#define SELV_SIDE(di, dj, dk) ((selv_sides)1 << (13 + (di) + 3 * (dj) + 9 * (dk)))
/** The two faces across one axis. */
#define SELV_SIDES_AXIS(axis)                                    \
    (SELV_SIDE(-((axis) == 0), -((axis) == 1), -((axis) == 2)) | \
     SELV_SIDE((axis) == 0, (axis) == 1, (axis) == 2))
/** Faces only, without edges and corners. */
#define SELV_SIDES_FACES (SELV_SIDES_AXIS(0) | SELV_SIDES_AXIS(1) | SELV_SIDES_AXIS(2))
/** The face below (-1) or above (1) on an axis, with its edges and corners. */
#define SELV_SIDES_TOWARD(axis, direction)                           \
    ((axis) == 0   ? (selv_sides)0111111111 << (1 + (direction))     \
     : (axis) == 1 ? (selv_sides)0007007007 << (3 + 3 * (direction)) \
                   : (selv_sides)0000000777 << (9 + 9 * (direction)))

/** For each axis give either `width`, or `low` and `high`. A width may exceed the neighbour's cells. */
typedef struct selv_halo_options {
    int width[SELV_AXIS_SLOTS]; /**< the ghost layers to fill on both sides */
    int low[SELV_AXIS_SLOTS];   /**< below the rank's cells */
    int high[SELV_AXIS_SLOTS];  /**< above them */
    selv_sides sides;
    /**
     * Lets the core reach the ghosts that a rank fills by itself, on a periodic axis that it spans. Those are
     * ready for work queued after selv_exchange_begin() on the same stream, so the rim gets smaller.
     */
    int wide_core;
} selv_halo_options;
#define SELV_HALO(...) SELV_LITERAL_(selv_halo_options, __VA_ARGS__)

/**
 * Plan which ghosts are filled. Those beyond an edge that is not periodic are never touched.
 *
 * Collective. The caller destroys it. It does not change, so threads may share it.
 *
 * @retval SELV_ERR_MISMATCH  the ranks gave different grids or options
 */
SELV_API selv_status selv_plan_create_halo(const selv_grid *grid, const selv_halo_options *options,
                                           selv_plan **plan);

/** Destroy a plan; its exchanges stay valid. Accepts NULL. Local; no other thread may be using it. */
SELV_API selv_status selv_plan_destroy(selv_plan *plan);

/**
 * The cells from which a stencil of the plan's widths reaches no ghost. This and the next four are local
 * and thread-safe, and their ranges last as long as the plan.
 */
SELV_API selv_range selv_plan_core(const selv_plan *plan);

/** The rank's other cells. */
SELV_API selv_range selv_plan_rim(const selv_plan *plan);

/** The ghost cells within the plan's widths that lie outside the grid, for boundary conditions. */
SELV_API selv_range selv_plan_boundary(const selv_plan *plan);

/** The rim of one array: that of a staggered array includes the extra points that the rank owns. */
SELV_API selv_range selv_plan_rim_of(const selv_plan *plan, const selv_array *array);

/** The boundary of one array: that of a staggered array begins beyond the grid's last point. */
SELV_API selv_range selv_plan_boundary_of(const selv_plan *plan, const selv_array *array);

/** @} @name Exchanges @{ */

/** The most arrays in one exchange. An adopted one counts once for each of its buffers. */
#define SELV_MAX_EXCHANGE_ARRAYS 128

typedef enum selv_transport {
    SELV_TRANSPORT_AUTO = 0,
    SELV_TRANSPORT_SELF = 1,   /**< from source to ghosts with no buffer, within a rank */
    SELV_TRANSPORT_DIRECT = 2, /**< MPI is given device memory */
    SELV_TRANSPORT_STAGED = 3, /**< through pinned memory */
    SELV_TRANSPORT_PEER = 4    /**< packed straight into the buffer of a rank of the same node */
} selv_transport;

/** Sends one member of one array. An array that no pick names travels whole. */
typedef struct selv_pick {
    size_t array; /**< its index in the exchange */
    selv_member member;
    selv_sides sides; /**< the ghost regions that need it */
} selv_pick;

typedef struct selv_exchange_options {
    const selv_pick *picks;
    size_t pick_count;
    /** With a sum, min or max, ghosts are folded into their owners, in a fixed order, and keep their values.
     */
    selv_op reverse;
    selv_transport transport; /**< to other ranks; else SELV_TRANSPORT, else the best there is */
    /**
     * Lets selv_exchange_begin() return without waiting for the device. Its messages then leave in a
     * selv_exchange_test() that finds them packed, or at the latest in the next selv_exchange_end() of any of
     * the context's exchanges that has other ranks as peers. Until then the rank must not wait for its peers
     * in any other way.
     */
    int deferred;
    int buffer_self;   /**< sends what stays within the rank through a buffer too, as to a peer of the node */
    selv_choice timed; /**< waits for the device after each phase, so that its time is counted; else
                          SELV_TIMING, else no */
} selv_exchange_options;
#define SELV_EXCHANGE(...) SELV_LITERAL_(selv_exchange_options, __VA_ARGS__)

typedef struct selv_peer_info {
    int rank;
    selv_transport transport;
    const char *reason; /**< why that transport; lasts until the exchange is tuned or destroyed */
    size_t send_bytes, receive_bytes;
    /** Whether MPI is given the array's own memory, since the message is one stretch of it. */
    int sends_in_place, receives_in_place;
} selv_peer_info;

typedef struct selv_exchange_info {
    size_t peers;
    size_t send_bytes, receive_bytes; /**< of one round, those within the rank included */
    int64_t rounds;
    /** The host's seconds over all rounds. They include the device's only where the host waits for it; see
     * `timed`. */
    double pack_seconds, self_seconds, wait_seconds, unpack_seconds;
} selv_exchange_info;

/**
 * Bind a plan to arrays, which travel together in one message for each peer. They may differ in record,
 * layout, ghosts and staggering, and their layouts and ghosts may differ between ranks. Either the device or
 * the host must reach them all; the host first waits for the stream.
 *
 * Collective. The exchange retains the arrays; the caller destroys it.
 *
 * @retval SELV_ERR_MISMATCH     the ranks gave different plans, records or options
 * @retval SELV_ERR_UNAVAILABLE  the transport that was forced cannot be used
 */
SELV_API selv_status selv_exchange_create(const selv_plan *plan, selv_array *const *arrays, size_t count,
                                          const selv_exchange_options *options, selv_exchange **exchange);

/**
 * Swap in arrays of the same records, shapes and layouts, such as the next time level.
 *
 * Local, with no device work. One thread per exchange.
 *
 * @retval SELV_ERR_STATE  the exchange is in flight
 */
SELV_API selv_status selv_exchange_rebind(selv_exchange *exchange, selv_array *const *arrays, size_t count);

/**
 * Start filling the ghosts, after the work already queued on `stream`. On return every send and receive
 * is posted. The call waits only for its own packing. If the rank is its only peer, neither this call nor the
 * end waits at all, and both may be captured in a graph.
 *
 * Collective over the plan's neighbours, though different exchanges may begin and end in any order. Until
 * selv_exchange_end(), owned cells may be read but not written, and ghosts may not be touched; in a reverse
 * exchange owned cells may be written too. One thread per exchange.
 *
 * @retval SELV_ERR_STATE  the exchange is already in flight or broken, or an array was resized or converted
 */
SELV_API selv_status selv_exchange_begin(selv_exchange *exchange, selv_stream *stream);

/**
 * Move all messages along, and say whether selv_exchange_end() would return without waiting for a peer.
 * Local. One thread per exchange.
 */
SELV_API selv_status selv_exchange_test(selv_exchange *exchange, int *arrived);

/**
 * Wait for the messages, and order the unpacking on `stream`, which need not be that of the begin. Work
 * queued there afterwards sees the result, and so does the host at once if the arrays are in host memory. The
 * peers need only have begun. One thread per exchange.
 *
 * A failure in flight breaks the exchange: ghosts are unspecified, owned cells are intact, the neighbours
 * get SELV_ERR_PEER, and it can only be destroyed.
 *
 * @retval SELV_ERR_STATE  the exchange is not in flight
 */
SELV_API selv_status selv_exchange_end(selv_exchange *exchange, selv_stream *stream);

/** selv_exchange_begin(), then selv_exchange_end(). */
SELV_API selv_status selv_exchange_run(selv_exchange *exchange, selv_stream *stream);

/**
 * Time each transport that can be used, and keep the fastest; one that was forced stays. That takes about a
 * dozen rounds of each. They may fill the ghosts of a forward exchange, and change nothing else. It
 * follows the work queued on `stream`, and waits.
 *
 * Collective. One thread per exchange.
 *
 * @retval SELV_ERR_STATE  the exchange is in flight or broken
 */
SELV_API selv_status selv_exchange_tune(selv_exchange *exchange, selv_stream *stream);

/** Describe an exchange. Its peers are the ranks that it sends to or receives from, this one included. Local.
 * One thread per exchange. */
SELV_API selv_status selv_exchange_query(const selv_exchange *exchange, selv_exchange_info *info);

/** Print that and each peer as a table. Local. One thread per exchange. */
SELV_API selv_status selv_exchange_report(const selv_exchange *exchange, FILE *file);

/** Describe one of the peers, which are in the order of their ranks. Local and thread-safe. */
SELV_API selv_status selv_exchange_peer_query(const selv_exchange *exchange, size_t peer,
                                              selv_peer_info *info);

/**
 * Destroy an exchange; its queued work still completes. Accepts NULL. Collective. One thread per exchange.
 *
 * @retval SELV_ERR_STATE  the exchange is in flight
 */
SELV_API selv_status selv_exchange_destroy(selv_exchange *exchange);

/** "auto", "self", "direct", "staged" or "peer", as a static string. Local and thread-safe. */
SELV_API const char *selv_transport_name(selv_transport transport);

/** @} */
#endif
