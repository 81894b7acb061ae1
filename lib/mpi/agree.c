#include "mpi/agree.h"

#include "base/arith.h"
#include "base/host.h"

#include <inttypes.h>
#include <stdio.h>

/* Added to a rank that has only heard of a neighbour's failure, so that the first cause is the one to be
 * shared. */
#define SECOND_HAND (INT64_C(1) << 32)

enum { NO_AXIS = -1, HASHED = -2, PREMISE = -3 };

void selvi_fact_on_axis(selvi_facts *facts, const char *name, int axis, int64_t value) {
    if (facts->count == SELVI_MOST_FACTS) {
        value = (int64_t)selvi_mix(selvi_mix(0, facts->of[--facts->count].value), value);
        name = "the call's other arguments";
        axis = HASHED;
    }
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

void selvi_fact_if(selvi_facts *facts, uint64_t premise, const char *name, uint64_t hash) {
    selvi_fact_on_axis(facts, NULL, PREMISE, (int64_t)premise);
    selvi_fact_hashed(facts, name, hash);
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

bool selvi_mpi_callable(void) {
    int threading = MPI_THREAD_SERIALIZED, is_main = 0;
    if (!selvi_mpi_running()) return false;
    MPI_Query_thread(&threading);
    MPI_Is_thread_main(&is_main);
    return threading == MPI_THREAD_MULTIPLE || (threading < MPI_THREAD_SERIALIZED && is_main);
}

void selvi_send_empty(MPI_Comm comm, int rank, int tag) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (MPI_Isend(NULL, 0, MPI_BYTE, rank, tag, comm, &request) == MPI_SUCCESS) MPI_Request_free(&request);
}

static selv_status share_failure(MPI_Comm comm, int failed_rank, const selvi_failure *ours) {
    selvi_failure theirs = *ours;
    if (SELVI_MPI(MPI_Bcast, &theirs, sizeof theirs, MPI_BYTE, failed_rank, comm)) return SELV_ERR_MPI;
    if (ours->status == theirs.status) return selvi_failure_raise(ours);
    return SELVI_FAIL(theirs.status, "on rank %d: %s", failed_rank, theirs.cause);
}

static selv_status describe_mismatch(const char *name, int axis, int64_t least, int64_t most) {
    char where[32] = "";
    if (axis == HASHED) return SELVI_FAIL(SELV_ERR_MISMATCH, "the ranks disagree on %s", name);
    if (axis != NO_AXIS) snprintf(where, sizeof where, " on axis %d", axis);
    return SELVI_FAIL(SELV_ERR_MISMATCH, "the ranks disagree on %s%s: from %" PRId64 " to %" PRId64, name,
                      where, least, most);
}

selv_status selvi_agreement_start(selvi_agreement *agreement, MPI_Comm comm, selv_status status,
                                  const selvi_facts *facts) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    *agreement = (selvi_agreement){{facts->leaving ? rank : INT64_MAX, facts->waiting ? rank : INT64_MAX,
                                    .failed_rank = !status                   ? INT64_MAX
                                                   : status == SELV_ERR_PEER ? SECOND_HAND + rank
                                                                             : rank},
                                   MPI_REQUEST_NULL};
    for (size_t f = 0; f < facts->count; f++) {
        agreement->all.least[f] = facts->of[f].value;
        agreement->all.not_most[f] = ~facts->of[f].value;
    }
    return SELVI_MPI(MPI_Iallreduce, MPI_IN_PLACE, &agreement->all, sizeof agreement->all / sizeof(int64_t),
                     MPI_INT64_T, MPI_MIN, comm, &agreement->request);
}

selv_status selvi_agreement_finish(const selvi_agreement *agreement, MPI_Comm comm, const selvi_failure *ours,
                                   const selvi_facts *facts) {
    const int64_t *const least = agreement->all.least, *const not_most = agreement->all.not_most;
    if (selvi_agreement_saw_departure(agreement))
        return SELVI_FAIL(
            SELV_ERR_MISMATCH,
            "every rank has to make this call, but rank %d has destroyed its context or is finalising MPI",
            (int)agreement->all.leaving_rank);
    if (agreement->all.waiting_rank != INT64_MAX)
        return SELVI_FAIL(
            SELV_ERR_MISMATCH,
            "every rank has to make this call, but rank %d waits in an exchange, a send or a receive",
            (int)agreement->all.waiting_rank);
    if (agreement->all.failed_rank != INT64_MAX)
        return share_failure(comm, (int)(agreement->all.failed_rank % SECOND_HAND), ours);
    for (size_t f = 0; f < facts->count; f++) {
        if (least[f] == ~not_most[f]) continue;
        if (facts->of[f].axis != PREMISE)
            return describe_mismatch(facts->of[f].name, facts->of[f].axis, least[f], ~not_most[f]);
        f++;
    }
    return SELV_OK;
}

selv_status selvi_agree_on_now(MPI_Comm comm, selv_status status, const selvi_facts *facts) {
    const selvi_failure ours = selvi_failure_of(status);
    selvi_agreement agreement;
    if (selvi_agreement_start(&agreement, comm, status, facts) ||
        SELVI_MPI(MPI_Wait, &agreement.request, MPI_STATUS_IGNORE))
        return SELV_ERR_MPI;
    return selvi_agreement_finish(&agreement, comm, &ours, facts);
}

void selvi_receives_withdraw(MPI_Request *requests, size_t count) {
    for (size_t n = 0; n < count; n++) {
        int complete = 1;
        MPI_Test(&requests[n], &complete, MPI_STATUS_IGNORE);
        if (!complete) MPI_Cancel(&requests[n]);
        MPI_Wait(&requests[n], MPI_STATUS_IGNORE);
    }
}

bool selvi_sends_end(MPI_Request *requests, size_t count) {
    const double grace = 0.25, start = selvi_seconds();
    size_t done = 0;
    for (int complete = 0; done < count && selvi_seconds() - start < grace; done += (size_t)complete)
        MPI_Test(&requests[done], &complete, MPI_STATUS_IGNORE);
    return done == count;
}
