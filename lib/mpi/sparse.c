#include "mpi/sparse.h"

#include "base/arith.h"
#include "mpi/departure.h"
#include "mpi/stall.h"

#include <limits.h>
#include <string.h>

/* MPI's counts are ints. */
enum { LONGEST_MESSAGE = 1 << 30 };

enum { POLLS_PER_LOOK = 64 };

selv_status selvi_ranges_add(selvi_rank_ranges *ranges, int rank, int64_t count) {
    if (!count) return SELV_OK;
    if (ranges->count && ranges->at[ranges->count - 1].rank == rank) {
        ranges->at[ranges->count - 1].count += count;
        return SELV_OK;
    }
    const selvi_rank_range range = {rank, selvi_ranges_total(ranges), count};
    return SELVI_PUSH(ranges, range);
}

static int by_rank(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_rank_range *)a)->rank, ((const selvi_rank_range *)b)->rank);
}

const selvi_rank_range *selvi_ranges_find(const selvi_rank_ranges *ranges, int rank) {
    return ranges->at ? bsearch(&(selvi_rank_range){.rank = rank}, ranges->at, ranges->count,
                                sizeof *ranges->at, by_rank)
                      : NULL;
}

/* INT_MAX if there is none. */
static int first_above(const selvi_rank_ranges *ranges, int after) {
    size_t low = 0, high = ranges->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ranges->at[middle].rank > after)
            high = middle;
        else
            low = middle + 1;
    }
    return low < ranges->count ? ranges->at[low].rank : INT_MAX;
}

int selvi_ranges_next_rank(const selvi_rank_ranges *one, const selvi_rank_ranges *other, int after) {
    const int next = SELVI_MIN(first_above(one, after), first_above(other, after));
    return next == INT_MAX ? -1 : next;
}

typedef struct consensus {
    selvi_world *world;
    int tag;
    selvi_rank_ranges *in;
    selvi_failure kept;
    MPI_Request *sends;
    int count;
    bool failed;
    double deadline; /* 0 for none */
} consensus;

/* Takes one count, if any is there. One that a rank in another call has sent is dropped, so that it can go
 * on. */
static selv_status take_count(consensus *it, int *found) {
    MPI_Status envelope;
    MPI_Message message = MPI_MESSAGE_NULL;
    int64_t count = 0;
    selv_status status =
        SELVI_MPI(MPI_Improbe, MPI_ANY_SOURCE, it->tag, it->world->comm, found, &message, &envelope);
    if (!status && *found) status = SELVI_MPI(MPI_Mrecv, &count, 1, MPI_INT64_T, &message, MPI_STATUS_IGNORE);
    if (!status && *found && it->in && !it->kept.status)
        it->kept = selvi_failure_of(SELVI_PUSH(it->in, ((selvi_rank_range){envelope.MPI_SOURCE, 0, count})));
    return status;
}

/* A rank that has failed may not even know its neighbours, so it answers any handshake with an empty message.
 */
static selv_status decline_handshake(const selvi_world *world) {
    char offer[SELVI_LONGEST_HANDSHAKE];
    MPI_Status envelope;
    MPI_Message message = MPI_MESSAGE_NULL;
    int found = 0;
    selv_status status =
        SELVI_MPI(MPI_Improbe, MPI_ANY_SOURCE, SELVI_TAG_HANDSHAKE, world->comm, &found, &message, &envelope);
    if (!status && found)
        status = SELVI_MPI(MPI_Mrecv, offer, sizeof offer, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    if (status || !found) return status;
    return SELVI_MPI(MPI_Send, NULL, 0, MPI_BYTE, envelope.MPI_SOURCE, SELVI_TAG_HANDSHAKE, world->comm);
}

static selv_status complete(consensus *it, MPI_Request *requests, int count) {
    selv_status status = SELV_OK;
    for (int over = !count, polls = 1; !status; polls = polls % POLLS_PER_LOOK + 1) {
        if (!over) status = SELVI_MPI(MPI_Testall, count, requests, &over, MPI_STATUSES_IGNORE);
        if (status || over) break;
        /* All that are there, since testing the sends once for each would take quadratic time. */
        for (int found = 1; !status && found;) status = take_count(it, &found);
        if (!status && it->failed) status = decline_handshake(it->world);
        /* A rank that is deadlocked may have come here from a task of the progress list. */
        if (it->world->context && it->deadline == 0) selvi_progress_run(&it->world->context->progress, false);
        if (polls == POLLS_PER_LOOK) selvi_stall_answer(it->world);
        if (it->deadline > 0 && selvi_seconds() > it->deadline) status = SELV_ERR_TIMEOUT;
    }
    return status;
}

static selv_status send_counts(consensus *it, const selvi_rank_ranges *out) {
    selv_status status =
        (it->sends = selvi_calloc(out->count, sizeof(MPI_Request))) ? SELV_OK : SELV_ERR_MEMORY;
    SELVI_EACH(range, out) {
        if (status) break;
        const bool own = range->rank == it->world->rank;
        status = own ? SELVI_PUSH(it->in, *range)
                     : SELVI_MPI(MPI_Issend, &range->count, 1, MPI_INT64_T, range->rank, it->tag,
                                 it->world->comm, &it->sends[it->count]);
        it->count += !status && !own;
    }
    return status;
}

/* A rank that has left makes no further agreement, not even that of our own departure. */
static void note_departure(selvi_world *world, const selvi_agreement *agreement) {
    if (!selvi_agreement_saw_departure(agreement)) return;
    world->abandoned = true;
    selvi_departure_start(world->departure, false);
}

/* A rank joins the reduction once its own counts have been taken, so when the reduction ends all have. */
static selv_status agree(consensus *it, selv_status status, const selvi_facts *facts) {
    selvi_world *const world = it->world;
    const selvi_failure ours = selvi_failure_of(status);
    selvi_agreement agreement;
    it->failed = status;
    if (complete(it, it->sends, it->count) || selvi_agreement_start(&agreement, world->comm, status, facts) ||
        complete(it, &agreement.request, 1))
        return SELV_ERR_MPI;
    note_departure(world, &agreement);
    return selvi_agreement_finish(&agreement, world->comm, &ours, facts);
}

static consensus next_consensus(selvi_world *world, selvi_rank_ranges *in) {
    return (consensus){world, selvi_count_tag(world->agreements++), in, .count = 0};
}

/* The others have left this call already. */
static selv_status report_interruption(selvi_world *world) {
    world->interrupted = false;
    return SELVI_FAIL(SELV_ERR_MISMATCH,
                      "the ranks are in different calls: rank %d has queued a round of an exchange that a "
                      "neighbour has not begun before this call",
                      world->rank);
}

selv_status selvi_agree_now(selvi_world *world, selv_status status, const selvi_facts *facts) {
    if (world->interrupted) return report_interruption(world);
    consensus it = next_consensus(world, NULL);
    return agree(&it, status, facts);
}

/* An unfinished reduction cannot be withdrawn, so its memory is not on the stack, and may have to stay for
 * good. */
selv_status selvi_agree_on_deadlock(selvi_world *world, int awaited, const char *what) {
    const double patience = 3;
    const selvi_facts facts = {.waiting = true};
    selvi_failure ours =
        selvi_failure_of(SELVI_FAIL(SELV_ERR_MISMATCH,
                                    "the ranks are in different calls: rank %d waits in %s for rank %d, "
                                    "which is in a collective call such as a migration",
                                    world->rank, what, awaited));
    selvi_agreement *const agreement = selvi_calloc(1, sizeof *agreement);
    consensus it = next_consensus(world, NULL);
    it.deadline = selvi_seconds() + patience;
    world->abandoned = !agreement || selvi_agreement_start(agreement, world->comm, SELV_OK, &facts) ||
                       complete(&it, &agreement->request, 1);
    if (!world->abandoned) {
        if (selvi_agreement_saw_departure(agreement))
            ours = selvi_failure_of(SELVI_FAIL(
                SELV_ERR_MISMATCH,
                "rank %d waits in %s for rank %d, but rank %d has destroyed its context or is finalising MPI",
                world->rank, what, awaited, (int)agreement->all.leaving_rank));
        note_departure(world, agreement);
        free(agreement);
    }
    return selvi_failure_raise(&ours); /* NOLINT(clang-analyzer-unix.Malloc) */
}

selv_status selvi_agree_and_count(selvi_world *world, selv_status status, const selvi_facts *facts,
                                  const selvi_rank_ranges *out, selvi_rank_ranges *in,
                                  selv_status *unagreed) {
    if (world->interrupted) return report_interruption(world);
    consensus it = next_consensus(world, in);
    status = agree(&it, status ? status : send_counts(&it, out), facts);
    free(it.sends);
    if (in->at) qsort(in->at, in->count, sizeof *in->at, by_rank);
    int64_t first = 0;
    SELVI_EACH(range, in) {
        range->first = first;
        first += range->count;
    }
    *unagreed = status ? SELV_OK : selvi_failure_raise(&it.kept);
    return status;
}

selv_status selvi_ranges_tell(selvi_world *world, selv_status status, const selvi_rank_ranges *out,
                              selvi_rank_ranges *in) {
    const selvi_facts facts = selvi_facts_of(__func__);
    selv_status unagreed = SELV_OK;
    status = selvi_agree_and_count(world, status, &facts, out, in, &unagreed);
    return status ? status : unagreed;
}

/* Messages of host memory whose sizes both ends know. Their requests are allocated beforehand, so that
 * sending cannot fail on one rank for lack of memory. */
typedef struct host_messages {
    const selvi_rank_ranges *ranges[SELVI_DIRECTIONS];
    int64_t size; /* of an entry */
    MPI_Request *requests;
} host_messages;

static selv_status allocate_requests(host_messages *all) {
    size_t messages = 0;
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++) {
        int64_t bytes = selvi_ranges_total(all->ranges[direction]);
        if (!selvi_scale(&bytes, all->size))
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "there is too much to send at once");
        messages += all->ranges[direction]->count + (size_t)(bytes / LONGEST_MESSAGE);
    }
    all->requests = selvi_calloc(messages, sizeof(MPI_Request));
    return all->requests ? SELV_OK : SELV_ERR_MEMORY;
}

/* Sends and receives all but the rank's own range, and waits. */
static selv_status deliver(const host_messages *all, const selvi_world *world, const char *out, char *in) {
    selv_status status = SELV_OK;
    int count = 0;
    for (int direction = SELVI_IN; direction >= SELVI_OUT; direction--) {
        SELVI_EACH(range, all->ranges[direction]) {
            const int64_t end = (range->first + range->count) * all->size;
            for (int64_t at = range->first * all->size; !status && range->rank != world->rank && at < end;
                 at += LONGEST_MESSAGE) {
                const int bytes = (int)SELVI_MIN(end - at, LONGEST_MESSAGE);
                MPI_Request *const request = &all->requests[count];
                status = direction == SELVI_IN ? SELVI_MPI(MPI_Irecv, in + at, bytes, MPI_BYTE, range->rank,
                                                           SELVI_TAG_ALLTOALLV, world->comm, request)
                                               : SELVI_MPI(MPI_Isend, out + at, bytes, MPI_BYTE, range->rank,
                                                           SELVI_TAG_ALLTOALLV, world->comm, request);
                count += !status;
            }
        }
    }
    const selv_status waited = SELVI_MPI(MPI_Waitall, count, all->requests, MPI_STATUSES_IGNORE);
    return status ? status : waited;
}

selv_status selvi_alltoallv_words_now(selvi_world *world, selv_status status, const selvi_rank_ranges *to,
                                      const int64_t *out, int words, selvi_rank_ranges *from, bool tell,
                                      int64_t **in) {
    const selvi_facts facts = selvi_facts_of(__func__);
    host_messages all = {{to, from}, words * (int64_t)sizeof *out, NULL};
    if (tell) status = selvi_ranges_tell(world, status, to, from);
    if (!status) status = allocate_requests(&all);
    if (!status) status = SELVI_NEW(*in, (size_t)(selvi_ranges_total(from) * words));
    status = selvi_agree(world, status, &facts);
    if (!status) status = deliver(&all, world, (const char *)out, (char *)*in);
    const selvi_rank_range *const sent = selvi_ranges_find(to, world->rank), *const got = selvi_ranges_find(
                                                                                 from, world->rank);
    if (!status && sent && got)
        memcpy(*in + got->first * words, out + sent->first * words, (size_t)(sent->count * all.size));
    free(all.requests);
    return status;
}
