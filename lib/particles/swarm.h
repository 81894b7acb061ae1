/* A swarm, and one routing of some of its particles. */
#ifndef SELVI_PARTICLES_SWARM_H
#define SELVI_PARTICLES_SWARM_H

#include "exchange/array_set.h"
#include "grid/grid.h"
#include "move/entries.h"
#include "route.h"
#include "transport/alltoallv.h"

#include <selvage/swarm.h>

struct selv_swarm {
    selv_context *context;
    uint64_t serial;
    selv_grid *grid; /* may be NULL */
    selvi_run position;
    bool position_is_record; /* the record has nothing but the member that holds it */
    selvi_boxes own;         /* this rank's boxes, joined where they can be */
    selv_box hull;           /* of those */
    selvi_domain domain;
    selv_array *table; /* the domain's */
    bool on_host;
    selvi_transport_choice choice;
    int64_t sent, received, dropped;
    /* What the last routing of each kind needed, and a little more. A routing that fits waits for the device
     * only once. */
    int64_t capacity[SELVI_ROUTE_MODES], range_capacity, wrap_capacity;
    bool nobody_left[SELVI_ROUTE_MODES]; /* so the next routing first looks whether anybody leaves at all */
    size_t count;
    selv_array *arrays[SELV_MAX_EXCHANGE_ARRAYS];
};

/* Reads the options into all of the swarm that concerns positions. */
selv_status selvi_domain_init(selv_swarm *swarm, const selv_swarm_options *options, selvi_facts *facts);

/* The corners of a box of cells. */
void selvi_domain_corners(const selv_swarm *swarm, const selv_box *box, double lo[SELV_MAX_SPATIAL_AXES],
                          double hi[SELV_MAX_SPATIAL_AXES]);

/* The caller sets the first two members, zeroes the rest, and frees the lists. */
typedef struct selvi_image_search {
    const selv_swarm *swarm;
    double distance;
    SELVI_LIST(selvi_periodic_image) images;
    SELVI_LIST(int) ranks; /* of each periodic image */
} selvi_image_search;

/* Fills the lists, and the job's inner corners. */
selv_status selvi_images_find(selvi_image_search *search, selvi_route_job *job);

/* Finds on the host the owners of particles that are not in a swarm yet. All zero is closed. */
typedef struct selvi_owner_search {
    selvi_route_job job;
    double *table;
} selvi_owner_search;

/* For a swarm with a grid. It is to be closed even if this fails. */
selv_status selvi_owner_search_open(selvi_owner_search *search, const selv_swarm *swarm,
                                    const selvi_world *world, selv_stream *stream);
void selvi_owner_search_close(selvi_owner_search *search);

/* A particle that is dropped gets the number of ranks. Messages number the particles from `first` on. */
selv_status selvi_owner_search_run(selvi_owner_search *search, selv_column positions, int64_t first,
                                   int64_t count, int64_t *owners);

/* Wraps all positions into the grid, and waits. */
selv_status selvi_swarm_wrap(const selv_swarm *swarm, selv_stream *stream);

/* Gives the failure for the `error` of selvi_route_counts. `end` is the number after that of the last
 * particle. */
selv_status selvi_route_refuse(int64_t end, int64_t error);

/* Fails unless the arrays hold equally many particles. */
selv_status selvi_swarm_check_lengths(const selv_swarm *swarm);

/* Also fails unless they may be resized. */
selv_status selvi_swarm_check(const selv_swarm *swarm);

static inline int64_t selvi_swarm_owned(const selv_swarm *swarm) {
    return selvi_array_own_length(swarm->arrays[0]);
}

/* Gives the arrays a length for which they have room, and makes their exchanges and their last ghost plan
 * stale. `set` stands for the new ghosts, and is NULL after a migration. */
void selvi_swarm_set_counts(selv_swarm *swarm, int64_t owned, int64_t ghosts, selvi_ghost_set *set);

typedef struct selvi_routing {
    selv_swarm *swarm;
    selv_stream *stream;
    selvi_world *world;
    selvi_facts facts;
    selvi_runner runner;
    selvi_route_job job;
    const int *rank_of; /* each periodic image */
    selvi_entry_layout layout;
    selv_span slots[SELV_MAX_EXCHANGE_ARRAYS];
    selvi_alltoallv delivery;
    selvi_rank_ranges ranges[SELVI_DIRECTIONS];
    int64_t leavers; /* those that are dropped included */
    /* For undoing: */
    bool fills_holes; /* the leavers' places may have been overwritten */
    char *saved;      /* the entries of the first ghosts */
    int64_t saved_count;
} selvi_routing;

/* If this sets `routing->world`, the rank has to go on to selvi_routing_pack() and the agreement, and to
 * close the routing, whatever the status. */
selv_status selvi_routing_open(selvi_routing *routing, selv_swarm *swarm, selv_stream *stream,
                               selvi_route_mode mode, const char *call);

/* Collective. Finds and packs the leavers, and learns who will arrive, as selvi_agree_and_count() does. */
selv_status selvi_routing_pack(selvi_routing *routing, selv_status status, selv_status *unagreed);

/* Reserves capacity in the arrays, and delivers the entries. All ranks go on to the agreement; one that has
 * failed already skips this. */
selv_status selvi_routing_deliver(selvi_routing *routing, int64_t length);

static inline selv_status selvi_routing_agree(selvi_routing *routing, selv_status status) {
    return selvi_agree(routing->world, status, &routing->facts);
}

/* Unpacks the arrivals, once the entries have been delivered. */
selv_status selvi_routing_unpack(selvi_routing *routing, selvi_indices places);

/* Keeps a copy of the ghosts that the arrays would lose by holding so many new elements. */
selv_status selvi_routing_save_ghosts(selvi_routing *routing, int64_t length);

/* Restores the positions that have been wrapped in place. */
selv_status selvi_routing_unwrap(selvi_routing *routing);

/* Restores all that the routing has changed in the arrays. It keeps the cause of the failure. */
void selvi_routing_undo(selvi_routing *routing);

/* It undoes the routing if `status` is a failure, and returns that. */
selv_status selvi_routing_close(selvi_routing *routing, selv_status status);

#endif
