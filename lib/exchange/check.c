#include "exchange/check.h"

#include <inttypes.h>
#include <string.h>

/* Arrays have no identity across ranks, but their names do, and so does the way in which they were swapped.
 */
typedef struct stamp {
    uint64_t names, swaps;
} stamp;

typedef struct contact {
    int rank;
    stamp theirs;
    MPI_Request requests[SELVI_DIRECTIONS];
} contact;

struct selvi_checker {
    stamp ours;
    size_t count, heard;
    contact contacts[];
};

selv_status selvi_checker_create(selv_exchange *exchange) {
    const selv_plan *const plan = exchange->spec.plan;
    const size_t peers = plan->near.count + plan->lists.of[SELVI_CELLS].ranges.count +
                         plan->lists.of[SELVI_GHOSTS].ranges.count;
    exchange->guard = selvi_calloc(1, sizeof(struct selvi_checker) + peers * sizeof(contact));
    return exchange->guard ? SELV_OK : SELV_ERR_MEMORY;
}

/* A send cannot be withdrawn, so while one is open its stamp has to stay. */
void selvi_checker_destroy(selv_exchange *exchange) {
    struct selvi_checker *const guard = exchange->guard;
    bool open = false;
    for (size_t n = guard ? guard->heard : 0; guard && n < guard->count && selvi_mpi_running(); n++) {
        MPI_Request *const requests = guard->contacts[n].requests;
        if (requests[SELVI_IN] != MPI_REQUEST_NULL) MPI_Cancel(&requests[SELVI_IN]);
        MPI_Wait(&requests[SELVI_IN], MPI_STATUS_IGNORE);
        const bool sent = selvi_sends_end(&requests[SELVI_OUT], 1);
        if (!sent) MPI_Request_free(&requests[SELVI_OUT]);
        open |= !sent;
    }
    if (!open) free(guard);
}

void selvi_checker_rebind(selv_exchange *exchange, selv_array *const *arrays) {
    const selvi_exchange_spec *const spec = &exchange->spec;
    uint64_t *const swaps = &exchange->guard->ours.swaps;
    for (size_t i = 0; i < spec->count; i++) {
        size_t was = 0;
        while (was < spec->count && spec->arrays[was] != arrays[i]) was++;
        if (was != i) *swaps = selvi_mix(selvi_mix(*swaps, (int64_t)i), (int64_t)was);
    }
}

static selv_status tell_peers(const selv_exchange *exchange) {
    struct selvi_checker *const guard = exchange->guard;
    const int tag = SELVI_EXCHANGE_TAGS + exchange->rig->tag;
    selv_status status = SELV_OK;
    guard->ours.names = guard->count = guard->heard = 0;
    for (size_t i = 0; i < exchange->spec.count; i++)
        guard->ours.names = selvi_mix_text(guard->ours.names, exchange->spec.arrays[i]->name);
    SELVI_EACH(peer, &exchange->rig->peers) {
        if (status || peer->rank == exchange->world->rank) continue;
        contact *const it = &guard->contacts[guard->count++];
        *it = (contact){peer->rank, {0, 0}, {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};
        status = SELVI_MPI(MPI_Irecv, &it->theirs, sizeof(stamp), MPI_BYTE, it->rank, tag,
                           exchange->world->comm, &it->requests[SELVI_IN]);
        if (!status)
            status = SELVI_MPI(MPI_Isend, &guard->ours, sizeof(stamp), MPI_BYTE, it->rank, tag,
                               exchange->world->comm, &it->requests[SELVI_OUT]);
    }
    return status;
}

/* Unpacks the last round's buffers again, filled with ones. No peer writes to those until it has our next
 * message. */
static selv_status poison(selv_exchange *exchange, selv_stream *stream) {
    const selvi_rig *const rig = exchange->rig;
    const selv_span *const buffers = rig->hold.spans[!rig->parity][SELVI_IN];
    selv_status status = selvi_stream_wait(stream, &exchange->unpacked);
    if (!status) status = selvi_pending_follow(stream->device, exchange->looping, stream);
    for (size_t n = 0; !status && n < rig->hold.count[SELVI_IN]; n++) {
        if (exchange->spec.on_host && buffers[n].bytes)
            memset((void *)buffers[n].start, 0xff, buffers[n].bytes);
        if (!exchange->spec.on_host)
            status = selvi_stream_fill(stream, SELV_SPACE_DEVICE, (void *)buffers[n].start, 0xff,
                                       buffers[n].bytes);
    }
    if (!status) status = selvi_exchange_step(exchange, SELVI_STEP_UNPACK, !rig->parity, stream);
    return status || !rig->channels[SELVI_IN].count ? status
                                                    : selvi_event_record(&exchange->unpacked, stream);
}

/* A reverse exchange sends its ghosts, and so does an index plan that overlaps. */
selv_status selvi_checker_begin(selv_exchange *exchange, selv_stream *stream) {
    const selv_status status = tell_peers(exchange);
    return status || exchange->spec.reverse || exchange->spec.plan->lists.overlap ? status
                                                                                  : poison(exchange, stream);
}

selv_status selvi_checker_test(selv_exchange *exchange, bool *heard) {
    struct selvi_checker *const guard = exchange->guard;
    for (int complete = 1; complete && guard->heard < guard->count; guard->heard += (size_t)complete) {
        contact *const it = &guard->contacts[guard->heard];
        MPI_Status ignored[SELVI_DIRECTIONS];
        if (SELVI_MPI(MPI_Testall, SELVI_DIRECTIONS, it->requests, &complete, ignored)) return SELV_ERR_MPI;
        if (complete && it->theirs.names != guard->ours.names)
            return SELVI_FAIL(SELV_ERR_MISMATCH,
                              "rank %d exchanges arrays of other names, or in another order, than \"%s\"%s",
                              it->rank, exchange->spec.arrays[0]->name,
                              exchange->spec.count > 1 ? " and the rest" : "");
        if (complete && it->theirs.swaps != guard->ours.swaps)
            return SELVI_FAIL(SELV_ERR_MISMATCH,
                              "rank %d has not rebound the exchange of \"%s\" as this rank has", it->rank,
                              exchange->spec.arrays[0]->name);
    }
    *heard = guard->heard == guard->count;
    return SELV_OK;
}

/* A peer that has not begun is the likelier culprit than one whose data is late. */
static selv_status give_up(const selv_exchange *exchange, const selvi_channel *channel) {
    const struct selvi_checker *const guard = exchange->guard;
    const bool begun = guard->heard == guard->count;
    return SELVI_FAIL(SELV_ERR_TIMEOUT,
                      "after %g s (SELV_CHECK_TIMEOUT), rank %d has not %s round %" PRId64
                      " of the exchange of \"%s\"",
                      exchange->world->check_timeout,
                      begun ? channel->messages.at[channel->done].rank : guard->contacts[guard->heard].rank,
                      !begun                           ? "begun"
                      : channel->direction == SELVI_IN ? "sent its data for"
                                                       : "taken our data of",
                      exchange->rounds, exchange->spec.arrays[0]->name);
}

selv_status selvi_checker_wait(selv_exchange *exchange, int direction) {
    selvi_channel *const channel = &exchange->rig->channels[direction];
    const double start = selvi_seconds(), limit = exchange->world->check_timeout;
    for (bool heard = false;;) {
        selv_status status = selvi_checker_test(exchange, &heard);
        if (!status) status = selvi_channel_finish(channel, false);
        if (status || (heard && !channel->active)) return status;
        if (limit > 0 && selvi_seconds() - start > limit) return give_up(exchange, channel);
    }
}
