/* The two lists of an index plan. */
#ifndef SELVI_EXCHANGE_LISTS_H
#define SELVI_EXCHANGE_LISTS_H

#include "container/array.h"
#include "list.h"
#include "mpi/sparse.h"

#include <selvage/indices.h>

/* Our elements that are others' ghosts, or our ghosts. */
typedef struct selvi_roll {
    selvi_shares shares;
    selv_array *index; /* of each entry; if NULL, they count up from `first` */
    int64_t first;
    int64_t *runs; /* for each share, its first index if the others count up from that, else -1; or NULL */
    int64_t end;   /* above every index */
    bool repeats;  /* may be true even if there are none */
} selvi_roll;

enum { SELVI_CELLS, SELVI_GHOSTS };

typedef struct selvi_lists {
    selvi_roll rolls[2];
    bool overlap; /* an element is both sent and received */
    /* The rest is for ghost particles. */
    selvi_ghost_set *ghost_set;
    uint64_t position_record; /* the hash of the record that has the positions */
    selvi_run position;
    bool position_is_record;         /* the record has nothing but the member that holds them */
    selv_array *mirror_of, *mirrors; /* the selvi_mirror of each entry of the cells, and those */
} selvi_lists;

void selvi_lists_finish(selvi_lists *lists);

/* Whether a ghost plan shifts this array's positions across periodic edges. */
bool selvi_lists_shift(const selvi_lists *lists, const selv_array *array);

/* The indices of a share, if they count up; else -1. */
static inline int64_t selvi_roll_run(const selvi_roll *roll, const selvi_share *share) {
    return !roll->index ? roll->first + share->first : roll->runs ? roll->runs[share - roll->shares.at] : -1;
}

/* A roll on the host, on its way into a plan. All zero is empty. */
typedef struct selvi_draft {
    selvi_shares shares;
    int64_t *index;
} selvi_draft;

static inline void selvi_draft_finish(selvi_draft *draft) {
    free(draft->shares.at);
    free(draft->index);
}

/* Fails unless `indices`, or without them `count` from `first`, are all valid. */
selv_status selvi_check_indices(const int64_t *indices, int64_t first, int64_t count, const char *what);

/* The collective start and end of making an index plan. The latter finishes the drafts, whatever `status` is.
 */
selv_status selvi_lists_begin(selvi_world *world, const char *call, selv_status status, selv_plan **plan);
selv_status selvi_lists_publish(selv_context *context, selvi_world *world, selvi_draft drafts[2],
                                selv_status status, selv_plan **plan);

#endif
