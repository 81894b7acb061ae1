/* The two lists of an index plan. */
#ifndef SELVI_PLAN_INDEX_H
#define SELVI_PLAN_INDEX_H

#include "container/array.h"
#include "gather.h"
#include "mpi/sparse.h"

#include <selvage/indices.h>

/* Our elements that are others' ghosts, or our ghosts. */
typedef struct selvi_index_list {
    selvi_rank_ranges ranges;
    selv_array *index; /* of each entry; if NULL, they count up from `first` */
    int64_t first;
    int64_t *starts; /* for each range, its first index if the others count up from that, else -1; or NULL */
    int64_t end;     /* above every index */
    bool repeats;    /* may be true even if there are none */
} selvi_index_list;

enum { SELVI_CELLS, SELVI_GHOSTS };

typedef struct selvi_lists {
    selvi_index_list of[2];
    bool overlap; /* an element is both sent and received */
    /* The rest is for ghost particles. */
    selvi_ghost_set *ghost_set;
    uint64_t swarm;           /* its serial number */
    uint64_t position_record; /* the hash of the record that has the positions */
    selvi_run position;
    bool position_is_record; /* the record has nothing but the member that holds them */
    selv_array *images; /* the selvi_periodic_image of each part and period that gets ghosts from this rank */
    selv_array *image_of; /* for each entry that is sent, the number of its image */
} selvi_lists;

/* Whether a ghost plan shifts this array's positions across periodic edges. */
bool selvi_lists_shift(const selvi_lists *lists, const selv_array *array);

/* The indices of a range, if they count up; else -1. */
static inline int64_t selvi_index_list_start(const selvi_index_list *list, const selvi_rank_range *range) {
    return !list->index   ? list->first + range->first
           : list->starts ? list->starts[range - list->ranges.at]
                          : -1;
}

/* An index list on the host, on its way into a plan. All zero is empty. */
typedef struct selvi_host_list {
    selvi_rank_ranges ranges;
    int64_t *index;
} selvi_host_list;

static inline void selvi_host_list_finish(selvi_host_list *host_list) {
    free(host_list->ranges.at);
    free(host_list->index);
}

/* Fails unless `indices`, or without them `count` from `first`, are all valid. */
selv_status selvi_check_indices(const int64_t *indices, int64_t first, int64_t count, const char *what);

/* The collective start and end of making an index plan. The latter finishes the host lists, whatever `status`
 * is.
 */
selv_status selvi_lists_begin(selvi_world *world, const char *call, selv_status status, selv_plan **plan);
selv_status selvi_lists_publish(selv_context *context, selvi_world *world, selvi_host_list host_lists[2],
                                selv_status status, selv_plan **plan);

#endif
