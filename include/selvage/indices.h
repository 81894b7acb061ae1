/**
 * @file
 * Index plans: the ghosts of an unstructured mesh, in arrays of one axis that hold owned elements and ghosts
 * alike.
 *
 * They serve selv_exchange_create() as halo plans do, but have no core, rim or boundary, and no sides. An
 * index is at least 0, and may be repeated: an element goes to all its ghosts, a ghost that is listed twice
 * gets the last of its values, and a reverse exchange folds them all. Both go in the order of the ranks and
 * then of their lists. Every element is read before any is written.
 *
 * Each call here is collective, and copies its lists, which are on the host. None uses an all-to-all, or
 * memory that grows with the number of ranks. The caller destroys the plan.
 */
#ifndef SELVAGE_INDICES_H
#define SELVAGE_INDICES_H

#include <selvage/exchange.h>

/** Elements that go to, or come from, one rank. */
typedef struct selv_list {
    int rank;
    int64_t count;
    const int64_t *indices; /**< if NULL, they count up from `first` */
    int64_t first;
} selv_list;

/** A rank may be named more than once, this one too. Its lists then count as one, in their order. */
typedef struct selv_lists_options {
    const selv_list *sends; /**< our elements that are the ranks' ghosts */
    size_t send_count;
    const selv_list *receives; /**< our ghosts, in the order in which their owners send them */
    size_t receive_count;
} selv_lists_options;
#define SELV_LISTS(...) SELV_LITERAL_(selv_lists_options, __VA_ARGS__)

/**
 * Plan from lists that both ends know.
 *
 * @retval SELV_ERR_MISMATCH  a rank sends another count than its peer receives
 */
SELV_API selv_status selv_plan_create_lists(selv_context *context, const selv_lists_options *options,
                                            selv_plan **plan);

/** The ghost g mirrors the element `indices[g]` of the rank `ranks[g]`. */
typedef struct selv_owners_options {
    int64_t ghost_count;
    const int *ranks;
    const int64_t *indices;
    const int64_t *places; /**< of the ghosts in our arrays; if NULL, they count up from `first` */
    int64_t first;
} selv_owners_options;
#define SELV_OWNERS(...) SELV_LITERAL_(selv_owners_options, __VA_ARGS__)

/** Plan from the owner of each ghost. The owners need not know who wants their elements. */
SELV_API selv_status selv_plan_create_owners(selv_context *context, const selv_owners_options *options,
                                             selv_plan **plan);

/** Ids are any numbers, dense or not. Each has one owner. */
typedef struct selv_ids_options {
    int64_t owned_count;
    const int64_t *owned; /**< the ids of our elements */
    int64_t ghost_count;
    const int64_t *ghosts;       /**< and of our ghosts, which may be our own */
    const int64_t *owned_places; /**< in our arrays; if NULL, they count up from 0 */
    const int64_t *ghost_places; /**< if NULL, they count up from `owned_count` */
} selv_ids_options;
#define SELV_IDS(...) SELV_LITERAL_(selv_ids_options, __VA_ARGS__)

/**
 * Plan from global ids alone.
 *
 * @retval SELV_ERR_ARGUMENT  an id is owned twice, or that of a ghost by nobody
 */
SELV_API selv_status selv_plan_create_ids(selv_context *context, const selv_ids_options *options,
                                          selv_plan **plan);

/**
 * Replace each ghost row of a jagged array, whose rows are an index plan's elements, by its owner's: length
 * and elements. Rows are added as far as the plan's ghosts need them, and the flat array grows. The rows are
 * then full, and the array's views have ended.
 *
 * Collective, in any layout and space. It follows the work queued on `stream` and is complete on return.
 *
 * @retval SELV_ERR_MISMATCH  the ranks gave different plans or records
 */
SELV_API selv_status selv_jagged_exchange(selv_jagged *jagged, const selv_plan *plan, selv_stream *stream);

#endif
