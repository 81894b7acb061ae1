/* Messages between ranks that do not know beforehand who will write to them. */
#ifndef SELVI_MPI_SPARSE_H
#define SELVI_MPI_SPARSE_H

#include "mpi/world.h"

enum { SELVI_OUT, SELVI_IN, SELVI_DIRECTIONS };

/* The part of a list that goes to, or comes from, one rank. */
typedef struct selvi_rank_range {
    int rank;
    int64_t first, count;
} selvi_rank_range;

/* In the order of their ranks, one after another, and none empty. */
typedef SELVI_LIST(selvi_rank_range) selvi_rank_ranges;

static inline int64_t selvi_ranges_total(const selvi_rank_ranges *ranges) {
    return ranges->count ? ranges->at[ranges->count - 1].first + ranges->at[ranges->count - 1].count : 0;
}

/* Adds `count` entries for a rank that is no lower than the last. */
selv_status selvi_ranges_add(selvi_rank_ranges *ranges, int rank, int64_t count);

/* NULL if the rank has none. */
const selvi_rank_range *selvi_ranges_find(const selvi_rank_ranges *ranges, int rank);

/* The lowest rank above `after` that is in either list, or -1. */
int selvi_ranges_next_rank(const selvi_rank_ranges *one, const selvi_rank_ranges *other, int after);

#define SELVI_EACH_RANK_OF_BOTH(rank, one, other) \
    for (int rank = -1; (rank = selvi_ranges_next_rank(one, other, rank)) >= 0;)

/*
 * selvi_agree(), which also fills `in`, which comes empty, from the ranks' `out`. This is the nonblocking
 * consensus of Hoefler, Siebert and Lumsdaine (2010), with the agreement for its barrier, so it costs no
 * further collective.
 *
 * The result is the same on all ranks. A failure to keep `in` comes too late for that, and goes to
 * `*unagreed` for the caller's next agreement.
 */
selv_status selvi_agree_and_count(selvi_world *world, selv_status status, const selvi_facts *facts,
                                  const selvi_rank_ranges *out, selvi_rank_ranges *in, selv_status *unagreed);

/* The same within a call in which all ranks are known to be, and which agrees again afterwards. */
selv_status selvi_ranges_tell(selvi_world *world, selv_status status, const selvi_rank_ranges *out,
                              selvi_rank_ranges *in);

/*
 * Collective, for host memory: gives `*in`, for the caller to free, the entries that `from` describes. With
 * `tell`, `from` comes empty and is found out. All ranks fail if the `status` of one is a failure.
 */
selv_status selvi_alltoallv_words_now(selvi_world *world, selv_status status, const selvi_rank_ranges *to,
                                      const int64_t *out, int words, selvi_rank_ranges *from, bool tell,
                                      int64_t **in);
#define selvi_alltoallv_words(world, status, ...) \
    selvi_still_failed(status, selvi_alltoallv_words_now(world, status, __VA_ARGS__))

#endif
