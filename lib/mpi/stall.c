#include "mpi/stall.h"

#include "mpi/handshake.h"

#include <math.h>

enum { POLLS_PER_LOOK = 256 };

typedef struct selvi_stall_message message;

static bool take(MPI_Comm comm, message *it, int *source) {
    MPI_Status envelope;
    MPI_Message matched = MPI_MESSAGE_NULL;
    int found = 0;
    MPI_Improbe(MPI_ANY_SOURCE, SELVI_TAG_STALLS, comm, &found, &matched, &envelope);
    if (found) *source = envelope.MPI_SOURCE;
    return found && MPI_Mrecv(it, sizeof *it, MPI_BYTE, &matched, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

/* Where threads may call MPI at once, another of the awaited rank's may yet send. */
static double deadline_from_now(void) {
    int threading = MPI_THREAD_SINGLE;
    MPI_Query_thread(&threading);
    return threading == MPI_THREAD_MULTIPLE ? INFINITY : selvi_seconds() + 1;
}

/* One query at a time is under way, so that a rank that is always late does not collect them. */
static void ask(selvi_world *world, selvi_stall *stall, int awaited) {
    int taken = 1;
    if (world->query.serial) MPI_Test(&world->query_request, &taken, MPI_STATUS_IGNORE);
    if (!taken) return;
    world->query = (message){.serial = world->query.serial + 1,
                             .agreements = world->agreements,
                             .tag = stall->tag,
                             .round = stall->tag == SELVI_NO_EXCHANGE ? 0 : world->rounds[stall->tag]};
    selvi_tag_retire(world, SELVI_TAG_STALLS);
    MPI_Issend(&world->query, sizeof world->query, MPI_BYTE, awaited, SELVI_TAG_STALLS, world->comm,
               &world->query_request);
    stall->query = world->query.serial;
    stall->deadline = selvi_seconds() + 1;
}

/* A rank that waits itself drops the queries of others, who ask again. */
bool selvi_stall_is_deadlock(selvi_world *world, selvi_stall *stall, int awaited) {
    if (++stall->polls % POLLS_PER_LOOK) return false;
    if (stall->deadline == 0) stall->deadline = deadline_from_now();
    if (selvi_seconds() > stall->deadline) ask(world, stall, awaited);
    message arrived;
    for (int source = 0;
         (stall->query || selvi_seconds() > stall->deadline) && take(world->comm, &arrived, &source);) {
        if (arrived.is_answer && arrived.serial == stall->query && source == awaited) return true;
    }
    return false;
}

static bool waits_in_vain(const message *query, uint64_t agreements, const uint32_t *rounds) {
    return !query->is_answer && query->agreements < agreements &&
           (query->tag == SELVI_NO_EXCHANGE || (int32_t)(query->round - rounds[query->tag]) > 0);
}

static void answer(MPI_Comm comm, message query, int source) {
    query.is_answer = true;
    MPI_Send(&query, sizeof query, MPI_BYTE, source, SELVI_TAG_STALLS, comm);
}

void selvi_stall_answer(selvi_world *world) {
    message query;
    int source = 0;
    if (!take(world->comm, &query, &source) || !waits_in_vain(&query, world->agreements, world->rounds))
        return;
    if (query.tag == SELVI_NO_EXCHANGE) selvi_inbox_drop_requests(world, source);
    selvi_tag_retire(world, SELVI_TAG_STALLS);
    answer(world->comm, query, source);
}

bool selvi_stall_answer_when_gone(MPI_Comm comm, const uint32_t *rounds) {
    message query;
    int source = 0;
    const bool asked = take(comm, &query, &source);
    if (asked && waits_in_vain(&query, UINT64_MAX, rounds)) answer(comm, query, source);
    return asked;
}
