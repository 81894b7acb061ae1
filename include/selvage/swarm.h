/**
 * @file
 * Swarms of particles that migrate between ranks, and their ghost particles.
 *
 * A swarm is a set of equally long arrays of one axis. The particle i consists of the element i of each
 * array, and these elements always move together. Ghost particles are copies of nearby particles of other
 * ranks, or periodic images. They are stored after the rank's own particles.
 *
 * @code
 * selv_swarm_create(ctx, &atoms, 1, &SELV_SWARM(.grid = grid, .position = SELV_MEMBER(atom, x)), &swarm);
 * selv_swarm_migrate(swarm, stream);
 * selv_swarm_add_ghosts(swarm, 2.5, stream, &plan);
 * selv_exchange_create(plan, &atoms, 1, NULL, &halo);
 * // After each small move of the particles, update the same ghosts:
 * selv_exchange_run(halo, stream);
 * @endcode
 *
 * While a swarm has no ghosts, the program may resize, sort, permute and compact its arrays. It must do the
 * same to all of them.
 *
 * The arrays know which of their elements are ghosts:
 *
 * - selv_array_reduce(), selv_array_send() and selv_array_open_buffer() leave the ghosts out by default.
 * - selv_array_owned(), selv_array_export() and selv_array_bin() include them.
 * - A call that would mix ghosts with the rank's own particles fails with SELV_ERR_STATE. That covers
 *   sorting, permuting, compacting or lengthening such an array, receiving into it, and making a new swarm of
 *   it. Call selv_swarm_drop_ghosts() first.
 */
#ifndef SELVAGE_SWARM_H
#define SELVAGE_SWARM_H

#include <selvage/exchange.h>

/** A set of arrays whose elements migrate between ranks together. */
typedef struct selv_swarm selv_swarm;

/** A destination for selv_swarm_migrate_to() that removes the particle instead of sending it. */
#define SELV_DROP (-1)

/**
 * Options for selv_swarm_create(). A swarm that only uses selv_swarm_migrate_to() needs no grid, and then
 * only `transport` applies.
 */
typedef struct selv_swarm_options {
    /**
     * The grid that divides space among the ranks. A particle belongs to the rank that owns the cell in which
     * it lies. A cell includes its lower edges.
     */
    const selv_grid *grid;
    /**
     * The member of the first array that holds a particle's position, with a float or double for each axis of
     * the grid.
     */
    selv_member position;
    /**
     * The coordinates of the lower and upper corner of the grid, whose cells are all of one size. Default, on
     * an axis where both are 0: the grid starts at 0, and each cell is 1 wide.
     */
    double lo[SELV_AXIS_SLOTS], hi[SELV_AXIS_SLOTS];
    /**
     * If nonzero, a migration removes the particles that lie beyond an edge that is not periodic, or in none
     * of the grid's boxes. Default: such a particle makes the migration fail. A particle exactly on that edge
     * is inside, and so is a float position that has been rounded from the edge.
     */
    int drop_outside;
    /**
     * The transport to other ranks, with the same values as for an exchange. Default: SELV_TRANSPORT if it is
     * set, otherwise the first usable of peer, direct and staged. SELV_TRANSPORT=peer is only a preference
     * here, and `nccl` stands for the default, because the host has to wait for the counts in any case.
     */
    selv_transport transport;
} selv_swarm_options;

/** A selv_swarm_options literal: `&SELV_SWARM(.grid = grid, .position = SELV_MEMBER(atom, x))`. */
#define SELV_SWARM(...) SELV_LITERAL_(selv_swarm_options, __VA_ARGS__)

/** The result of selv_swarm_query(). */
typedef struct selv_swarm_info {
    int64_t owned, ghosts; /**< The number of this rank's own particles, and of its ghosts. */
    /**
     * The particles that this rank's last migration sent to other ranks, received from other ranks, and
     * removed.
     */
    int64_t sent, received, dropped;
    /** The coordinates of the corners of this rank's box, or of the smallest box around all its boxes. */
    double lo[SELV_AXIS_SLOTS], hi[SELV_AXIS_SLOTS];
} selv_swarm_info;

/** @name Creating and destroying swarms @{ */

/**
 * Create a swarm from `count` arrays, up to SELV_MAX_EXCHANGE_ARRAYS. No particle moves yet.
 *
 * Each array must have one axis and no ghost layers, and must be resizable, so it cannot be a slice, adopted
 * memory or a grid's array. The layouts may differ. Either the device must be able to access all of the
 * arrays, or the host must.
 *
 * Collective, from one thread at a time. The caller destroys the swarm with selv_swarm_destroy(). Until then
 * the swarm retains the arrays and the grid.
 *
 * @retval SELV_ERR_MISMATCH  the ranks gave different records or options, or listed arrays with the same
 *                            names in different orders
 * @retval SELV_ERR_STATE     an array holds ghost particles
 */
SELV_API selv_status selv_swarm_create(selv_context *context, selv_array *const *arrays, size_t count,
                                       const selv_swarm_options *options, selv_swarm **swarm);

/**
 * Destroy a swarm, and release its references to its arrays. The program's own references to them stay valid,
 * and so do the swarm's ghost plans. NULL is accepted.
 *
 * Local. No other thread may be using the swarm.
 */
SELV_API selv_status selv_swarm_destroy(selv_swarm *swarm);

/** @} */

/**
 * @name Moving particles between ranks
 * Every call in this group is collective, from one thread at a time. It waits for the work already queued on
 * `stream`, and work that is queued there afterwards sees its result. Only counts are copied to the host,
 * unless the transport is staged.
 *
 * Each call resizes the arrays, invalidates their views, and makes every earlier ghost plan of the swarm
 * stale. An exchange that is bound to the arrays refuses to run afterwards, until it is renewed.
 *
 * If a call is refused or runs out of memory on any rank, it fails on all ranks, and every particle is as it
 * was. It gives SELV_ERR_STATE if the arrays differ in length, or if a slice, a container, an open MPI buffer
 * or an exchange in flight uses one of them.
 * @{
 */

/**
 * Send each particle to the rank that owns the cell at its position, however far away that is. The ghosts are
 * dropped, and positions are wrapped into the grid on its periodic axes.
 *
 * The resulting order does not depend on timing. Arriving particles first fill the places of those that left,
 * and are then appended, in the order of their old ranks and indices. If places remain empty, the last
 * particles move into them. All other particles keep their indices. That includes a particle whose position
 * wraps onto the same rank.
 *
 * @retval SELV_ERR_ARGUMENT  a position is not finite, or lies outside the grid and `drop_outside` is not set
 * @retval SELV_ERR_STATE     the swarm was created without a grid
 */
SELV_API selv_status selv_swarm_migrate(selv_swarm *swarm, selv_stream *stream);

/**
 * Send each particle to a rank that the program names. The ghosts are dropped, and positions are neither read
 * nor changed. The particles end up in the order that selv_swarm_migrate() describes.
 *
 * @param ranks   an array of one axis with the destination of each of the rank's own particles: a rank, or
 *                SELV_DROP. It may be longer than that, and may be one of the swarm's arrays.
 * @param member  the integer member of `ranks` that holds the destination
 * @retval SELV_ERR_ARGUMENT  a destination is neither a rank of the context nor SELV_DROP
 */
SELV_API selv_status selv_swarm_migrate_to(selv_swarm *swarm, const selv_array *ranks, selv_member member,
                                           selv_stream *stream);

/**
 * Replace the swarm's ghosts with copies of the particles near this rank's part of the grid. Those are the
 * particles of other ranks, and the periodic images of all particles, that lie within `distance` of that part
 * on every axis. The position of a periodic image is shifted by the period.
 *
 * The call can also create a ghost plan. That is an index plan for selv_exchange_create(), whose exchanges
 * update the same ghosts again, or accumulate them into their owners. The plan becomes stale when the
 * particles migrate or are reordered, and when the ghosts are dropped or replaced. A stale plan is refused,
 * and neither a rebind nor a new exchange revives it. Only selv_swarm_renew_ghosts() does.
 *
 * A forward exchange of a ghost plan shifts the positions of periodic images in the swarm's first array, and
 * in any array that it was cloned or copied into before the exchange was created. It does so too in any other
 * array of that record outside the swarm, unless the record consists of nothing but the position, since such
 * an array could as well hold velocities.
 *
 * @param distance  may exceed the size of a rank's part, or of the whole grid
 * @param plan      receives the ghost plan, which the caller destroys with selv_plan_destroy(). It may be
 *                  NULL if no plan is wanted.
 * @retval SELV_ERR_ARGUMENT  a particle lies outside its rank's part. Call selv_swarm_migrate() first.
 * @retval SELV_ERR_OVERFLOW  the distance reaches more than 2^20 parts and periodic images of parts
 * @retval SELV_ERR_STATE     the swarm was created without a grid
 */
SELV_API selv_status selv_swarm_add_ghosts(selv_swarm *swarm, double distance, selv_stream *stream,
                                           selv_plan **plan);

/**
 * Replace the ghosts as selv_swarm_add_ghosts() does, and update an existing ghost plan and its exchanges in
 * place. The exchanges keep their options, and need no rebind. The call takes two global collectives, however
 * many exchanges there are.
 *
 * @code
 * selv_swarm_migrate(swarm, stream);
 * selv_swarm_renew_ghosts(swarm, 2.5, plan, &halo, 1, stream);
 * selv_exchange_run(halo, stream);
 * @endcode
 *
 * An exchange of the plan that is not listed refuses to run until a later call lists it. No other thread may
 * be using the plan or the exchanges.
 *
 * @param plan       a ghost plan of this swarm. It may be stale.
 * @param exchanges  `count` exchanges of that plan, in the same order on all ranks. Each must be bound to
 * arrays of the swarm only.
 * @retval SELV_ERR_STATE  an exchange is in flight or broken
 */
SELV_API selv_status selv_swarm_renew_ghosts(selv_swarm *swarm, double distance, selv_plan *plan,
                                             selv_exchange *const *exchanges, size_t count,
                                             selv_stream *stream);

/** @} */

/** @name Local calls @{ */

/**
 * Remove the ghosts, by shortening the arrays to the rank's own particles. That invalidates the arrays'
 * views, and makes the ghost plan stale.
 *
 * Local, and queues no work. One thread per swarm.
 *
 * @retval SELV_ERR_STATE  the arrays differ in their numbers of own particles, or one cannot be resized
 *                         because it is in use
 */
SELV_API selv_status selv_swarm_drop_ghosts(selv_swarm *swarm);

/** Return the range of the rank's own particles, without the ghosts. Local and thread-safe. */
SELV_API selv_range selv_swarm_owned(const selv_swarm *swarm);

/** Report a swarm's counts, and this rank's part of space. Local and thread-safe, and does not wait. */
SELV_API selv_status selv_swarm_query(const selv_swarm *swarm, selv_swarm_info *info);

/** @} */
#endif
