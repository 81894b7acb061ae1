/* Collective calls fail on every rank or on none. */
#ifndef SELVI_MPI_AGREE_H
#define SELVI_MPI_AGREE_H

#include "base/error.h"

#include <mpi.h>
#include <stdbool.h>

enum { SELVI_MOST_FACTS = 16 };

/* What must be the same on all ranks. The first fact of every call is the call's own name. */
typedef struct selvi_facts {
    size_t count;
    struct {
        const char *name;
        int axis; /* -1 for none, and -2 if the value is a hash, which would mean nothing in a message */
        int64_t value;
    } of[SELVI_MOST_FACTS];
} selvi_facts;

selvi_facts selvi_facts_of(const char *call);
void selvi_fact(selvi_facts *facts, const char *name, int64_t value);
void selvi_fact_on_axis(selvi_facts *facts, const char *name, int axis, int64_t value);
void selvi_fact_hashed(selvi_facts *facts, const char *name, uint64_t hash);

selv_status selvi_agree_now(MPI_Comm comm, selv_status status, const selvi_facts *facts);

/* Says, where an analyser sees it, that a collective step never turns a failure into success. */
static inline selv_status selvi_still_failed(selv_status before, selv_status after) {
    return after ? after : before;
}

/* Gives all ranks the status and cause of the lowest rank that failed; failing that, compares the facts. */
static inline selv_status selvi_agree(MPI_Comm comm, selv_status status, const selvi_facts *facts) {
    return selvi_still_failed(status, selvi_agree_now(comm, status, facts));
}

/* The same between two ranks alone, with no facts. */
selv_status selvi_agree_with(MPI_Comm comm, int peer, int tag, selv_status status);

selv_status selvi_mpi_status(int error, const char *call);
#define SELVI_MPI(call, ...) selvi_mpi_status(call(__VA_ARGS__), #call)

/* Whether MPI has been initialised and not yet finalised. */
bool selvi_mpi_running(void);

#endif
