/*
 * Finds the particles that go somewhere, and lists them by where. A first pass marks and counts them in words
 * of 32, so that the scan is short and all later steps cost only as much as there are leavers.
 */
#ifndef SELVI_KERNELS_ROUTE_H
#define SELVI_KERNELS_ROUTE_H

#include "gather.h"

enum { SELVI_ROUTE_WORD = 32 };

/* A node of the tree of a grid's boxes, which its descendants follow. A search that misses it goes on at
 * `end`. Only a leaf has a rank. */
typedef struct selvi_domain_node {
    double lo[SELV_MAX_SPATIAL_AXES], hi[SELV_MAX_SPATIAL_AXES];
    int32_t end, rank;
} selvi_domain_node;

/* The box that a grid's cells divide. Each rank's part includes its lower edges and not its upper ones. */
typedef struct selvi_domain {
    int axes, periodic[SELV_MAX_SPATIAL_AXES], drop_outside;
    double lo[SELV_MAX_SPATIAL_AXES], hi[SELV_MAX_SPATIAL_AXES];
    double least[SELV_MAX_SPATIAL_AXES]; /* the lowest coordinate that the positions' type has */
    double most[SELV_MAX_SPATIAL_AXES];  /* the double below `hi` */
    double wall_lo[SELV_MAX_SPATIAL_AXES],
        wall_hi[SELV_MAX_SPATIAL_AXES]; /* the farthest coordinates that still count as inside */
    double own_lo[SELV_MAX_SPATIAL_AXES],
        own_hi[SELV_MAX_SPATIAL_AXES]; /* this rank's part, or with many boxes a large piece of it */
    /* The lower edges of the parts of each axis in turn, and if `mapped` the rank at each place. With no
     * parts, a selvi_domain_node for each node of the tree. */
    int parts[SELV_MAX_SPATIAL_AXES], mapped;
    const double *table;
} selvi_domain;

typedef enum selvi_route_mode {
    SELVI_BY_RANK,
    SELVI_BY_POSITION,
    SELVI_AS_GHOSTS,
    SELVI_ROUTE_MODES
} selvi_route_mode;

typedef enum selvi_route_error {
    SELVI_NO_SUCH_RANK,
    SELVI_NOT_FINITE,
    SELVI_OUTSIDE,
    SELVI_UNCOVERED,
    SELVI_ON_WRONG_RANK,
    SELVI_ROUTE_ERRORS
} selvi_route_error;

/* Where the sorted leavers that have this key begin. */
typedef struct selvi_key_range {
    int64_t key, first;
} selvi_key_range;

/* All that the host reads. The key ranges follow it, in no order. */
typedef struct selvi_route_counts {
    /* 0 if all particles are in order. Otherwise it encodes the first bad particle `i`, so that an atomic
     * maximum finds that one: SELVI_ROUTE_ERRORS * (count - i) + its selvi_route_error. */
    int64_t error;
    int64_t leavers, key_ranges;
    int64_t any_leaver;        /* known after the first pass already */
    int64_t longest_wrap_list; /* 0 unless one has overflowed */
} selvi_route_counts;

/* A position as it was before it was wrapped in place. */
typedef struct selvi_wrap_entry {
    int64_t index;
    double x[SELV_MAX_SPATIAL_AXES];
} selvi_wrap_entry;

/* One counter for all threads would take longer than the whole pass. So the words take turns among many
 * lists, whose counters lie far apart. */
enum {
    SELVI_WRAP_LISTS = 127,
    SELVI_WRAP_SPACING = 16,
    SELVI_WRAP_COUNTS = SELVI_WRAP_LISTS * SELVI_WRAP_SPACING
};

/* A particle that finds its list full is not wrapped. */
typedef struct selvi_wrap_log {
    selvi_wrap_entry *entries; /* list after list */
    int64_t *counts;
    int64_t capacity; /* of each list */
} selvi_wrap_log;

/* A leaver's key is its new rank, or `ranks` if it is dropped; for a ghost, the number of its periodic image.
 */
typedef struct selvi_route_job {
    selvi_route_mode mode;
    int rank, ranks;
    selv_column column; /* of the positions, or of the destinations */
    selvi_domain domain;
    const selvi_periodic_image *images;
    int64_t image_count;
    double inner_lo[SELV_MAX_SPATIAL_AXES],
        inner_hi[SELV_MAX_SPATIAL_AXES]; /* no particle between these is in a periodic image */
    int64_t count, capacity, range_capacity;
    /* These three come zeroed. The first two have an entry for each word, and `places` one more. */
    uint32_t *flags;
    int64_t *places;
    selvi_route_counts *counts;
    selv_pairs pairs; /* keys and particles, which come as all ones; those beyond `capacity` are left out */
    int64_t *holes;   /* the particles again, in rising order; may be NULL */
    selvi_wrap_log wraps; /* for SELVI_BY_POSITION */
} selvi_route_job;

/* Over the particles; after a scan of `places`, over the words; after a sort of `pairs`, over `capacity`. */
SELVI_DECLARE_WORK(selvi_flag_leavers_work, selvi_route_job);
SELVI_DECLARE_WORK(selvi_list_leavers_work, selvi_route_job);
SELVI_DECLARE_WORK(selvi_count_keys_work, selvi_route_job);

/* Over the particles. Sets `holes` to each one's key, or to `rank` if it stays, and of `counts` only the
 * error. */
SELVI_DECLARE_WORK(selvi_owners_work, selvi_route_job);

/* Restores the positions in the log. Over all the places of its lists. */
SELVI_DECLARE_WORK(selvi_unwrap_work, selvi_route_job);

/*
 * Over the larger of the two counts. The first arrivals fill the holes, in order; the others are appended. If
 * holes are left, the last particles fill those: each entry from `arrivals` on moves `from` to `to`, or has
 * -1.
 */
typedef struct selvi_places_job {
    const int64_t *holes;
    int64_t count, leavers, arrivals;
    int64_t *to, *from;
} selvi_places_job;
SELVI_DECLARE_WORK(selvi_places_work, selvi_places_job);

/* Wraps the positions of the listed particles into the domain. */
typedef struct selvi_wrap_job {
    selv_column column;
    selvi_domain domain;
    const int64_t *index;
} selvi_wrap_job;
SELVI_DECLARE_WORK(selvi_wrap_work, selvi_wrap_job);

/* The same over all particles, with no list. */
SELVI_DECLARE_WORK(selvi_wrap_all_work, selvi_wrap_job);

#endif
