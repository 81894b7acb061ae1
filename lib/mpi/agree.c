#include "mpi/agree.h"

#include "base/arith.h"

#include <inttypes.h>
#include <stdio.h>

enum { NO_AXIS = -1, HASHED = -2 };

void selvi_fact_on_axis(selvi_facts *facts, const char *name, int axis, int64_t value) {
    facts->of[facts->count].name = name;
    facts->of[facts->count].axis = axis;
    facts->of[facts->count++].value = value;
}

void selvi_fact(selvi_facts *facts, const char *name, int64_t value) {
    selvi_fact_on_axis(facts, name, NO_AXIS, value);
}

void selvi_fact_hashed(selvi_facts *facts, const char *name, uint64_t hash) {
    selvi_fact_on_axis(facts, name, HASHED, (int64_t)hash);
}

selvi_facts selvi_facts_of(const char *call) {
    selvi_facts facts = {0};
    selvi_fact_hashed(&facts, "which collective call comes next", selvi_mix_text(0, call));
    return facts;
}

selv_status selvi_mpi_status(int error, const char *call) {
    if (error == MPI_SUCCESS) return SELV_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(error, text, &length);
    return SELVI_FAIL(SELV_ERR_MPI, "%s: %s", call, text);
}

bool selvi_mpi_running(void) {
    int initialized = 0, finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized;
}

typedef struct outcome {
    selv_status status;
    char cause[SELVI_CAUSE_SIZE];
} outcome;

static outcome outcome_of(selv_status status) {
    outcome made = {status, ""};
    if (status) snprintf(made.cause, sizeof made.cause, "%s", selvi_cause());
    return made;
}

selv_status selvi_agree_with(MPI_Comm comm, int peer, int tag, selv_status status) {
    outcome theirs = outcome_of(status);
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    if (SELVI_MPI(MPI_Sendrecv_replace, &theirs, sizeof theirs, MPI_BYTE, peer, tag, peer, tag, comm,
                  MPI_STATUS_IGNORE))
        return SELV_ERR_MPI;
    if (!theirs.status || theirs.status == status || (status && rank < peer)) return status;
    return SELVI_FAIL(theirs.status, "on rank %d: %s", peer, theirs.cause);
}

static selv_status share_failure(MPI_Comm comm, int rank, int culprit, selv_status status) {
    outcome failure = outcome_of(status);
    if (SELVI_MPI(MPI_Bcast, &failure, sizeof failure, MPI_BYTE, culprit, comm)) return SELV_ERR_MPI;
    if (rank == culprit || status == failure.status) return status;
    return SELVI_FAIL(failure.status, "on rank %d: %s", culprit, failure.cause);
}

static selv_status describe_mismatch(const char *name, int axis, int64_t least, int64_t most) {
    char where[32] = "";
    if (axis == HASHED) return SELVI_FAIL(SELV_ERR_MISMATCH, "the ranks disagree on %s", name);
    if (axis != NO_AXIS) snprintf(where, sizeof where, " on axis %d", axis);
    return SELVI_FAIL(SELV_ERR_MISMATCH, "the ranks disagree on %s%s: from %" PRId64 " to %" PRId64, name,
                      where, least, most);
}

/* One reduction of one length serves every call, so that even ranks in different calls get an answer. */
selv_status selvi_agree_now(MPI_Comm comm, selv_status status, const selvi_facts *facts) {
    struct {
        int64_t culprit, least[SELVI_MOST_FACTS], not_most[SELVI_MOST_FACTS];
    } all = {0};
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    all.culprit = status ? rank : INT64_MAX;
    for (size_t f = 0; f < facts->count; f++) {
        all.least[f] = facts->of[f].value;
        all.not_most[f] = ~facts->of[f].value;
    }
    if (SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &all, 1 + 2 * SELVI_MOST_FACTS, MPI_INT64_T, MPI_MIN, comm))
        return SELV_ERR_MPI;
    if (all.culprit != INT64_MAX) return share_failure(comm, rank, (int)all.culprit, status);
    for (size_t f = 0; f < facts->count; f++) {
        if (all.least[f] != ~all.not_most[f])
            return describe_mismatch(facts->of[f].name, facts->of[f].axis, all.least[f], ~all.not_most[f]);
    }
    return SELV_OK;
}
