/* The results of a kernel's reductions. */
#ifndef SELVI_COMPUTE_RESULTS_H
#define SELVI_COMPUTE_RESULTS_H

#include "compute/launch.h"

/* Those that pass through the host: all of them in a launch over all ranks, and otherwise those that no
 * kernel can write. */
typedef struct selvi_results {
    uint64_t on_host;   /* a bit for each parameter */
    uint64_t in_stream; /* those of them that lie in memory which queued work may use */
    char *totals;       /* the caller's room for the kernel's struct of totals */
    selv_number *sums;  /* the arrays of sums among them, one after another. Release with free(). */
    int64_t sum_count;
    bool can_fault; /* the kernel has arrays of sums, whose bounds every back end checks */
} selvi_results;

/* What selv_range_all_ranks() attaches to a range. */
struct selv_all_ranks_ {
    /* Collective. `status` is this rank's so far. */
    selv_status (*combine)(const selv_call_ *call, const selvi_results *results, selv_status status);
};

static inline selv_sums *selvi_sums_in(const void *arguments, const selv_parameter_ *parameter) {
    return (selv_sums *)(void *)((char *)arguments + parameter->offset);
}

static inline bool selvi_call_accumulates(const selv_call_ *call) {
    return call->range && call->range->accumulates_;
}

/* Checks where the results go, and sorts them. It sets the identities, and the places of those that the
 * device writes. */
selv_status selvi_results_prepare(const selv_call_ *call, selvi_results *results);

/* Queues the launch. If any result passes through the host, it waits and fills in the totals and the sums. */
selv_status selvi_launch_reducing(selvi_launch *launch, const selvi_results *results);

/* Combines those with the program's earlier results. */
selv_status selvi_results_accumulate(const selv_call_ *call, const selvi_results *results);

/* Writes them to the program's memory. */
selv_status selvi_results_deliver(const selv_call_ *call, const selvi_results *results);

/* These two convert between a result and its member of the totals. */
void selvi_total_load(const selv_parameter_ *parameter, char *totals, const void *result);
void selvi_total_store(const selv_parameter_ *parameter, const char *totals, void *result);

#endif
