/**
 * @file
 * Swarms: particles that move between ranks, and their ghosts.
 *
 * The particle i is the element i of each of a swarm's arrays. Ghosts, if there are any, follow the rank's
 * own particles. While there are none, the caller may resize, sort and compact the arrays, as long as they
 * end up equally long.
 *
 * The calls that move particles are collective, and for one thread at a time. They follow the work queued on
 * `stream`, wait for it, and order their result there. Only counts cross to the host. They end the arrays'
 * views and exchanges. If one is refused or runs out of memory on any rank it fails on all, and every
 * particle is as it was.
 */
#ifndef SELVAGE_SWARM_H
#define SELVAGE_SWARM_H

#include <selvage/exchange.h>

typedef struct selv_swarm selv_swarm;

/** In place of a rank: the particle is removed. */
#define SELV_DROP (-1)

/** All but the transport are needed only to migrate by position, and for ghosts. */
typedef struct selv_swarm_options {
    const selv_grid *grid; /**< a particle belongs to the rank of its cell, which includes its lower edges */
    selv_member
        position; /**< in the first array: floats or doubles, of which each axis of the grid takes one */
    /** The corners of the grid, whose cells are equal. Where both are 0, a cell is 1 wide. */
    double lo[SELV_AXIS_SLOTS], hi[SELV_AXIS_SLOTS];
    int drop_outside; /**< removes particles beyond an edge that is not periodic, which else are an error */
    selv_transport transport; /**< direct or staged; else as for an exchange */
} selv_swarm_options;
#define SELV_SWARM(...) SELV_LITERAL_(selv_swarm_options, __VA_ARGS__)

typedef struct selv_swarm_info {
    int64_t owned, ghosts;
    int64_t sent, received,
        dropped; /**< by this rank's last migration; the first two count only other ranks */
    double lo[SELV_AXIS_SLOTS], hi[SELV_AXIS_SLOTS]; /**< this rank's part of the grid */
} selv_swarm_info;

/**
 * Make a swarm of up to SELV_MAX_EXCHANGE_ARRAYS arrays of one axis, in any layouts, that can be resized and
 * have no ghost layers. Either the device or the host must reach them all.
 *
 * Collective. The swarm retains the arrays; the caller destroys it.
 *
 * @retval SELV_ERR_MISMATCH  the ranks gave different records or options
 */
SELV_API selv_status selv_swarm_create(selv_context *context, selv_array *const *arrays, size_t count,
                                       const selv_swarm_options *options, selv_swarm **swarm);

/** Destroy a swarm; its arrays and plans stay valid. Accepts NULL. Local; no other thread may be using it. */
SELV_API selv_status selv_swarm_destroy(selv_swarm *swarm);

/**
 * Drop the ghosts, wrap the positions into the grid on its periodic axes, and send each particle to the rank
 * of its cell, however far.
 *
 * The arrays grow and shrink. Particles that stay keep their places, except that the last ones may move into
 * holes. Arrivals fill the holes and are then appended, in the order of their ranks and old indices. A
 * particle that wraps leaves, even if it then arrives from its own rank.
 *
 * @retval SELV_ERR_ARGUMENT  a position is not finite, or lies outside the grid
 */
SELV_API selv_status selv_swarm_migrate(selv_swarm *swarm, selv_stream *stream);

/**
 * The same by a rank, or SELV_DROP, for each particle. Positions are left alone. `ranks` may be one of the
 * swarm's arrays, and is at least as long as the rank has particles of its own; `member` is an integer.
 *
 * @retval SELV_ERR_ARGUMENT  a destination is neither
 */
SELV_API selv_status selv_swarm_migrate_to(selv_swarm *swarm, const selv_array *ranks, selv_member member,
                                           selv_stream *stream);

/**
 * Replace the ghosts by copies of all particles, and of all their periodic images, that lie within `distance`
 * of this rank's part on every axis. The distance may exceed a part, or the grid. Each particle must be on
 * its rank, as after selv_swarm_migrate().
 *
 * `plan` may be NULL. Else it gets an index plan, for the caller to destroy, that fills the same ghosts again
 * or folds them into their owners. An exchange of it shifts the positions of the swarm's first array, if that
 * is among those that it was created with.
 *
 * @retval SELV_ERR_OVERFLOW  the distance reaches more than 2^20 parts and images of parts
 */
SELV_API selv_status selv_swarm_add_ghosts(selv_swarm *swarm, double distance, selv_stream *stream,
                                           selv_plan **plan);

/** Shorten the arrays to the rank's own particles. Local, with no device work. One thread per swarm. */
SELV_API selv_status selv_swarm_drop_ghosts(selv_swarm *swarm);

/** The rank's own particles, as a kernel's range. Local and thread-safe. */
SELV_API selv_range selv_swarm_owned(const selv_swarm *swarm);

/** Describe a swarm. Local and thread-safe. */
SELV_API selv_status selv_swarm_query(const selv_swarm *swarm, selv_swarm_info *info);

#endif
