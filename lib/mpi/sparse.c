#include "mpi/sparse.h"

#include "base/arith.h"

#include <string.h>

/* MPI's counts are ints. */
enum { LONGEST_MESSAGE = 1 << 30 };

selv_status selvi_shares_add(selvi_shares *shares, int rank, int64_t count) {
    if (!count) return SELV_OK;
    if (shares->count && shares->at[shares->count - 1].rank == rank) {
        shares->at[shares->count - 1].count += count;
        return SELV_OK;
    }
    const selvi_share share = {rank, selvi_shares_total(shares), count};
    return SELVI_PUSH(shares, share);
}

static int by_rank(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_share *)a)->rank, ((const selvi_share *)b)->rank);
}

const selvi_share *selvi_shares_find(const selvi_shares *shares, int rank) {
    return shares->at
               ? bsearch(&(selvi_share){.rank = rank}, shares->at, shares->count, sizeof *shares->at, by_rank)
               : NULL;
}

/* A rank that has finished one agreement may already send the counts of the next, so the two take different
 * tags. */
typedef struct consensus {
    selvi_world *world;
    int tag;
    selvi_shares *in;
    selvi_failure kept;
    MPI_Request *sends;
    int count;
} consensus;

/* Takes one count, if any is there. One that a rank in another call has sent is dropped, so that it can go
 * on. */
static selv_status take_count(consensus *it) {
    MPI_Status envelope;
    MPI_Message message = MPI_MESSAGE_NULL;
    int found = 0;
    int64_t count = 0;
    selv_status status =
        SELVI_MPI(MPI_Improbe, MPI_ANY_SOURCE, it->tag, it->world->comm, &found, &message, &envelope);
    if (!status && found) status = SELVI_MPI(MPI_Mrecv, &count, 1, MPI_INT64_T, &message, MPI_STATUS_IGNORE);
    if (!status && found && it->in && !it->kept.status)
        it->kept = selvi_failure_of(SELVI_PUSH(it->in, ((selvi_share){envelope.MPI_SOURCE, 0, count})));
    return status;
}

static selv_status complete(consensus *it, MPI_Request *requests, int count) {
    selv_status status = SELV_OK;
    for (int over = !count; !status && !over;) {
        status = SELVI_MPI(MPI_Testall, count, requests, &over, MPI_STATUSES_IGNORE);
        if (!status && !over) status = take_count(it);
        if (!status && !over) selvi_world_progress(it->world);
    }
    return status;
}

static selv_status send_counts(consensus *it, const selvi_shares *out) {
    selv_status status =
        (it->sends = selvi_calloc(out->count, sizeof(MPI_Request))) ? SELV_OK : SELV_ERR_MEMORY;
    SELVI_EACH(share, out) {
        if (status) break;
        const bool own = share->rank == it->world->rank;
        status = own ? SELVI_PUSH(it->in, *share)
                     : SELVI_MPI(MPI_Issend, &share->count, 1, MPI_INT64_T, share->rank, it->tag,
                                 it->world->comm, &it->sends[it->count]);
        it->count += !status && !own;
    }
    return status;
}

/* A rank joins the reduction once its own counts have been taken, so when the reduction ends all have. */
static selv_status agree(consensus *it, selv_status status, const selvi_facts *facts) {
    selvi_world *const world = it->world;
    const selvi_failure ours = selvi_failure_of(status);
    selvi_agreement agreement;
    if (complete(it, it->sends, it->count) || selvi_agreement_start(&agreement, world->comm, status, facts) ||
        complete(it, &agreement.request, 1))
        return SELV_ERR_MPI;
    return selvi_agreement_finish(&agreement, world->comm, &ours, facts);
}

static consensus next_consensus(selvi_world *world, selvi_shares *in) {
    return (consensus){world, SELVI_TAG_EVEN_COUNTS + (int)(world->agreements++ % 2), in, .count = 0};
}

selv_status selvi_agree_now(selvi_world *world, selv_status status, const selvi_facts *facts) {
    consensus it = next_consensus(world, NULL);
    return agree(&it, status, facts);
}

selv_status selvi_agree_and_count(selvi_world *world, selv_status status, const selvi_facts *facts,
                                  const selvi_shares *out, selvi_shares *in, selv_status *unagreed) {
    consensus it = next_consensus(world, in);
    status = agree(&it, status ? status : send_counts(&it, out), facts);
    free(it.sends);
    if (in->at) qsort(in->at, in->count, sizeof *in->at, by_rank);
    int64_t first = 0;
    SELVI_EACH(share, in) {
        share->first = first;
        first += share->count;
    }
    *unagreed = status ? SELV_OK : selvi_failure_raise(&it.kept);
    return status;
}

selv_status selvi_shares_tell(selvi_world *world, selv_status status, const selvi_shares *out,
                              selvi_shares *in) {
    const selvi_facts facts = selvi_facts_of(__func__);
    selv_status unagreed = SELV_OK;
    status = selvi_agree_and_count(world, status, &facts, out, in, &unagreed);
    return status ? status : unagreed;
}

selv_status selvi_mail_prepare(selvi_mail *mail) {
    size_t messages = 0;
    for (int way = 0; way < SELVI_WAYS; way++) {
        int64_t bytes = selvi_shares_total(mail->shares[way]);
        if (!selvi_scale(&bytes, mail->size))
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "there is too much to send at once");
        messages += mail->shares[way]->count + (size_t)(bytes / LONGEST_MESSAGE);
    }
    mail->requests = selvi_calloc(messages, sizeof(MPI_Request));
    return mail->requests ? SELV_OK : SELV_ERR_MEMORY;
}

selv_status selvi_mail_deliver(const selvi_mail *mail, const selvi_world *world, const char *out, char *in) {
    selv_status status = SELV_OK;
    int count = 0;
    for (int way = SELVI_IN; way >= SELVI_OUT; way--) {
        SELVI_EACH(share, mail->shares[way]) {
            const int64_t end = (share->first + share->count) * mail->size;
            for (int64_t at = share->first * mail->size; !status && share->rank != world->rank && at < end;
                 at += LONGEST_MESSAGE) {
                const int bytes = (int)SELVI_MIN(end - at, LONGEST_MESSAGE);
                MPI_Request *const request = &mail->requests[count];
                status = way == SELVI_IN ? SELVI_MPI(MPI_Irecv, in + at, bytes, MPI_BYTE, share->rank,
                                                     SELVI_TAG_MAIL, world->comm, request)
                                         : SELVI_MPI(MPI_Isend, out + at, bytes, MPI_BYTE, share->rank,
                                                     SELVI_TAG_MAIL, world->comm, request);
                count += !status;
            }
        }
    }
    const selv_status waited = SELVI_MPI(MPI_Waitall, count, mail->requests, MPI_STATUSES_IGNORE);
    return status ? status : waited;
}

selv_status selvi_mail_swap_now(selvi_world *world, selv_status status, const selvi_shares *to,
                                const int64_t *out, int words, selvi_shares *from, bool tell, int64_t **in) {
    const selvi_facts facts = selvi_facts_of(__func__);
    selvi_mail mail = {{to, from}, words * (int64_t)sizeof *out, NULL};
    if (tell) status = selvi_shares_tell(world, status, to, from);
    if (!status) status = selvi_mail_prepare(&mail);
    if (!status) status = SELVI_NEW(*in, (size_t)(selvi_shares_total(from) * words));
    status = selvi_agree(world, status, &facts);
    if (!status) status = selvi_mail_deliver(&mail, world, (const char *)out, (char *)*in);
    const selvi_share *const sent = selvi_shares_find(to, world->rank), *const got = selvi_shares_find(
                                                                            from, world->rank);
    if (!status && sent && got)
        memcpy(*in + got->first * words, out + sent->first * words, (size_t)(sent->count * mail.size));
    free(mail.requests);
    return status;
}
