/*
 * Finds the particles that go somewhere, and lists them by where. A first pass marks and counts them in words
 * of 32, so that the scan is short and all later steps cost only as much as there are travellers.
 */
#ifndef SELVI_KERNELS_ROUTE_H
#define SELVI_KERNELS_ROUTE_H

#include "list.h"

enum { SELVI_ROUTE_WORD = 32 };

/* The box that a grid's cells divide. Each rank's part includes its lower edges and not its upper ones. */
typedef struct selvi_domain {
    int axes, periodic[SELV_MAX_AXES], drop_outside;
    double lo[SELV_MAX_AXES], hi[SELV_MAX_AXES];
    double least[SELV_MAX_AXES]; /* the lowest coordinate that the positions' type has */
    double most[SELV_MAX_AXES];  /* the double below `hi` */
    double wall_lo[SELV_MAX_AXES],
        wall_hi[SELV_MAX_AXES]; /* the farthest coordinates that still count as inside */
    double own_lo[SELV_MAX_AXES], own_hi[SELV_MAX_AXES];
    /* The lower edges of the parts of each axis in turn, and if `mapped` the rank at each place. With no
     * parts, `lo` and `hi` of each rank. */
    int parts[SELV_MAX_AXES], mapped;
    const double *table;
} selvi_domain;

/* Positions or destinations. */
typedef struct selvi_bearings {
    selv_column column;
    int64_t step;
} selvi_bearings;

typedef enum selvi_errand { SELVI_BY_RANK, SELVI_BY_POSITION, SELVI_AS_GHOSTS, SELVI_ERRANDS } selvi_errand;

typedef enum selvi_flaw {
    SELVI_NO_SUCH_RANK,
    SELVI_NOT_FINITE,
    SELVI_OUTSIDE,
    SELVI_ASTRAY,
    SELVI_FLAWS
} selvi_flaw;

/* The stretch of the sorted travellers that share a key starts here. */
typedef struct selvi_stretch {
    int64_t key, first;
} selvi_stretch;

/* All that the host reads. The stretches follow it, in no order. */
typedef struct selvi_tally {
    int64_t flaw; /* SELVI_FLAWS times (`count` less the first flawed particle), plus its flaw; else 0 */
    int64_t travellers, stretches;
} selvi_tally;

/* A traveller's key is its new rank, or `ranks` if it is dropped; for a ghost, the number of its mirror. */
typedef struct selvi_route_job {
    selvi_errand errand;
    int rank, ranks;
    selvi_bearings bearings;
    selvi_domain domain;
    const selvi_mirror *mirrors;
    int64_t mirror_count;
    double inner_lo[SELV_MAX_AXES], inner_hi[SELV_MAX_AXES]; /* no particle between these is in a mirror */
    int64_t count, room, stretch_room;
    /* These three come zeroed. The first two have an entry for each word, and `places` one more. */
    uint32_t *marks;
    int64_t *places;
    selvi_tally *tally;
    selv_pairs pairs; /* keys and particles, which come as all ones; those beyond `room` are left out */
    int64_t *holes;   /* the particles again, in rising order; may be NULL */
} selvi_route_job;

/* Over the particles; after a scan of `places`, over the words; after a sort of `pairs`, over `room`. */
SELVI_DECLARE_WORK(selvi_mark_work, selvi_route_job);
SELVI_DECLARE_WORK(selvi_enlist_work, selvi_route_job);
SELVI_DECLARE_WORK(selvi_tally_work, selvi_route_job);

/*
 * Over the larger of the two counts. The first arrivals fill the holes, in order; the others are appended. If
 * holes are left, the last particles fill those: each entry from `arrivals` on moves `from` to `to`, or has
 * -1.
 */
typedef struct selvi_seats_job {
    const int64_t *holes;
    int64_t count, leavers, arrivals;
    int64_t *to, *from;
} selvi_seats_job;
SELVI_DECLARE_WORK(selvi_seats_work, selvi_seats_job);

/* Wraps the positions of the listed particles into the domain. */
typedef struct selvi_wrap_job {
    selvi_bearings bearings;
    selvi_domain domain;
    const int64_t *index;
} selvi_wrap_job;
SELVI_DECLARE_WORK(selvi_wrap_work, selvi_wrap_job);

#endif
