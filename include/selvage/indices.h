/**
 * @file
 * Index plans, for exchanging the ghosts of an unstructured mesh.
 *
 * Such a mesh keeps its owned elements and its ghosts together in arrays of one axis. An index plan lists
 * which elements are ghosts, and which element of which rank each one mirrors. Pass it to
 * selv_exchange_create() like a halo plan. It has no core, rim, boundary or sides.
 *
 * There are three ways to create one, depending on what the program knows:
 *
 * - selv_plan_create_lists(), if each rank knows both what it sends and what it receives.
 * - selv_plan_create_owners(), if it knows the owning rank of each ghost, and the index there.
 * - selv_plan_create_ids(), if it knows only global ids.
 *
 * The first two exchange messages only with the neighbours. The last also sends each id to a rank that keeps
 * a directory for a block of ids. That takes few messages if a rank's ids are consecutive, but one to every
 * rank if they are interleaved.
 *
 * Indices start at 0, and may be repeated. An element that has several ghosts is sent to all of them, and a
 * reverse exchange accumulates all of them into it. A ghost that is listed twice gets the last of its values.
 * Values are applied in the order of the ranks, and for one rank in the order of its lists. Every element is
 * read before any is written.
 *
 * @see <selvage/exchange.h>
 */
#ifndef SELVAGE_INDICES_H
#define SELVAGE_INDICES_H

#include <selvage/exchange.h>

/** The elements that this rank sends to one rank, or receives from it. */
typedef struct selv_list {
    int rank;      /**< The rank at the other end, which may be this rank. */
    int64_t count; /**< The number of elements. */
    /** Their indices in this rank's arrays. Default: `first`, `first` + 1 and so on. */
    const int64_t *indices;
    int64_t first; /**< The first index, if `indices` is NULL. */
} selv_list;

/**
 * Options for selv_plan_create_lists(). Several lists may name the same rank, and then count as one list,
 * joined in their order.
 */
typedef struct selv_lists_options {
    const selv_list *sends; /**< This rank's elements that are ghosts on the rank of each list. */
    size_t send_count;
    const selv_list *receives; /**< This rank's ghosts, in the order in which each owner sends them. */
    size_t receive_count;
} selv_lists_options;

/** A selv_lists_options literal: `&SELV_LISTS(.sends = sends, .send_count = 2)`. */
#define SELV_LISTS(...) SELV_LITERAL_(selv_lists_options, __VA_ARGS__)

/**
 * Create an index plan from lists of what this rank sends and receives. The lists are host arrays, and are
 * copied.
 *
 * Collective, from one thread at a time. The caller destroys the plan with selv_plan_destroy().
 *
 * @retval SELV_ERR_MISMATCH  a rank sends a different number of elements than its neighbour expects
 */
SELV_API selv_status selv_plan_create_lists(selv_context *context, const selv_lists_options *options,
                                            selv_plan **plan);

/**
 * Options for selv_plan_create_owners(). The ghost g mirrors the element `indices[g]` of the rank `ranks[g]`.
 */
typedef struct selv_owners_options {
    int64_t ghost_count;    /**< The number of this rank's ghosts. */
    const int *ranks;       /**< The rank that owns each ghost. */
    const int64_t *indices; /**< The index of each ghost's element on that rank. */
    /** The index of each ghost in this rank's arrays. Default: `first`, `first` + 1 and so on. */
    const int64_t *places;
    int64_t first; /**< The index of the first ghost, if `places` is NULL. */
} selv_owners_options;

/** A selv_owners_options literal: `&SELV_OWNERS(.ghost_count = 40, .first = n, ...)`. */
#define SELV_OWNERS(...) SELV_LITERAL_(selv_owners_options, __VA_ARGS__)

/**
 * Create an index plan from the owner of each of this rank's ghosts. The owners need not know which ranks
 * want their elements. The lists are host arrays, and are copied.
 *
 * Collective, from one thread at a time. The caller destroys the plan with selv_plan_destroy().
 */
SELV_API selv_status selv_plan_create_owners(selv_context *context, const selv_owners_options *options,
                                             selv_plan **plan);

/**
 * Options for selv_plan_create_ids(). Global ids may be any numbers, and need not be consecutive. Each must
 * be owned exactly once.
 */
typedef struct selv_ids_options {
    int64_t owned_count;   /**< The number of elements that this rank owns. */
    const int64_t *owned;  /**< The global id of each of them. */
    int64_t ghost_count;   /**< The number of this rank's ghosts. */
    const int64_t *ghosts; /**< The global id of each ghost. This rank may own it too. */
    /** The index of each owned element in this rank's arrays. Default: 0, 1 and so on. */
    const int64_t *owned_places;
    /** The index of each ghost in this rank's arrays. Default: `owned_count`, `owned_count` + 1 and so on. */
    const int64_t *ghost_places;
} selv_ids_options;

/** A selv_ids_options literal: `&SELV_IDS(.owned_count = n, .owned = ids, ...)`. */
#define SELV_IDS(...) SELV_LITERAL_(selv_ids_options, __VA_ARGS__)

/**
 * Create an index plan from the global ids of this rank's elements and ghosts. The library finds the owner of
 * each ghost. The lists are host arrays, and are copied.
 *
 * Collective, from one thread at a time. The caller destroys the plan with selv_plan_destroy().
 *
 * @code
 * // The first n ids are those of owned elements, and the next 40 are those of ghosts.
 * selv_ids_options mesh = SELV_IDS(.owned_count = n, .owned = id, .ghost_count = 40, .ghosts = id + n);
 * selv_plan_create_ids(ctx, &mesh, &plan);
 * selv_exchange_create(plan, &u, 1, NULL, &halo);
 * @endcode
 *
 * @retval SELV_ERR_ARGUMENT  an id is owned twice, or no rank owns the id of a ghost
 */
SELV_API selv_status selv_plan_create_ids(selv_context *context, const selv_ids_options *options,
                                          selv_plan **plan);

/**
 * Fill the ghost rows of a jagged array from their owners. The indices of the plan are taken as row numbers,
 * and each ghost row gets both the length and the elements of the row that it mirrors.
 *
 * Rows are added if the plan's ghosts lie beyond the last row, and the flat array grows as needed. The rows
 * are full afterwards, and the call invalidates the jagged array's views. The count of dropped appends is
 * kept.
 *
 * The jagged array may have any layout and memory space. The data travels by the same transports as that of
 * an exchange: SELV_TRANSPORT if it is set, otherwise the first usable of peer, direct and staged.
 *
 * Collective, from one thread at a time. The call follows the work queued on `stream`, and is complete when
 * it returns. It keeps no reference to its arguments.
 *
 * @param plan  an index plan
 * @retval SELV_ERR_MISMATCH  the ranks gave different plans or records
 * @retval SELV_ERR_STATE     the plan is a stale ghost plan, or a slice or an MPI buffer uses the flat array
 */
SELV_API selv_status selv_jagged_exchange(selv_jagged *jagged, const selv_plan *plan, selv_stream *stream);

#endif
