/* Collective calls fail on every rank or on none. */
#ifndef SELVI_MPI_AGREE_H
#define SELVI_MPI_AGREE_H

#include "base/error.h"

#include <mpi.h>
#include <stdbool.h>

/* Enough for a grid of six axes. Any further facts are compared too, as one hash. */
enum { SELVI_MOST_FACTS = 24 };

/* What must be the same on all ranks. The first fact of every call is the call's own name. */
typedef struct selvi_facts {
    /* For a rank that is in no collective call: it has destroyed its context, or waits for a rank that is in
     * one. */
    bool leaving, waiting;
    size_t count;
    struct {
        const char *name;
        int axis; /* or a negative kind: a plain number, a hash, or the premise of the next fact */
        int64_t value;
    } of[SELVI_MOST_FACTS];
} selvi_facts;

selvi_facts selvi_facts_of(const char *call);
void selvi_fact(selvi_facts *facts, const char *name, int64_t value);
void selvi_fact_on_axis(selvi_facts *facts, const char *name, int axis, int64_t value);
void selvi_fact_hashed(selvi_facts *facts, const char *name, uint64_t hash);

/* A hash that has to agree only if `premise` does. */
void selvi_fact_if(selvi_facts *facts, uint64_t premise, const char *name, uint64_t hash);

/* One reduction of one length serves every call, so that even ranks in different calls get an answer. */
typedef struct selvi_agreement {
    struct {
        int64_t leaving_rank, waiting_rank, failed_rank; /* the lowest of each, or INT64_MAX */
        int64_t least[SELVI_MOST_FACTS], not_most[SELVI_MOST_FACTS];
    } all;
    MPI_Request request;
} selvi_agreement;

/* Starts the reduction, whose request the caller completes. */
selv_status selvi_agreement_start(selvi_agreement *agreement, MPI_Comm comm, selv_status status,
                                  const selvi_facts *facts);

static inline bool selvi_agreement_saw_departure(const selvi_agreement *agreement) {
    return agreement->all.leaving_rank != INT64_MAX;
}

/* Gives all ranks the status and cause of the lowest rank that failed; failing that, compares the facts. It
 * needs nothing more of a rank that is leaving or waiting. */
selv_status selvi_agreement_finish(const selvi_agreement *agreement, MPI_Comm comm, const selvi_failure *ours,
                                   const selvi_facts *facts);

/* Says, where an analyser sees it, that a collective step never turns a failure into success. */
static inline selv_status selvi_still_failed(selv_status before, selv_status after) {
    return after ? after : before;
}

/* Both steps, on a communicator other than a context's. */
selv_status selvi_agree_on_now(MPI_Comm comm, selv_status status, const selvi_facts *facts);

static inline selv_status selvi_agree_on(MPI_Comm comm, selv_status status, const selvi_facts *facts) {
    return selvi_still_failed(status, selvi_agree_on_now(comm, status, facts));
}

selv_status selvi_mpi_status(int error, const char *call);
#define SELVI_MPI(call, ...) selvi_mpi_status(call(__VA_ARGS__), #call)

/* Cancels those that have not completed. */
void selvi_receives_withdraw(MPI_Request *requests, size_t count);

/* Gives sends a moment, and says whether they have ended. One that nobody receives never will. */
bool selvi_sends_end(MPI_Request *requests, size_t count);

/* Sends a message of no bytes, and forgets it. */
void selvi_send_empty(MPI_Comm comm, int rank, int tag);

/* Whether this thread may call MPI from a call that is documented as thread-safe. */
bool selvi_mpi_callable(void);

/* Whether MPI has been initialised and not yet finalised. */
bool selvi_mpi_running(void);

#endif
