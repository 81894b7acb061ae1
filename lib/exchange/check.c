#include "exchange/check.h"

#include <inttypes.h>
#include <string.h>

/* Arrays have no identity across ranks, but their names do, and so does the way in which they were swapped.
 */
typedef struct identity {
    uint64_t names, swaps;
    uint64_t place; /* the link's */
} identity;

typedef struct neighbour {
    int rank;
    identity ours, theirs;
    MPI_Request requests[SELVI_DIRECTIONS];
} neighbour;

struct selvi_checker {
    identity ours;
    size_t count, heard;
    neighbour neighbours[];
};

selv_status selvi_checker_create(const selv_plan *plan, const struct selvi_checker *before,
                                 struct selvi_checker **checker) {
    const size_t peers = plan->near.count + plan->lists.of[SELVI_CELLS].ranges.count +
                         plan->lists.of[SELVI_GHOSTS].ranges.count;
    *checker = selvi_calloc(1, sizeof(struct selvi_checker) + peers * sizeof(neighbour));
    if (*checker && before) (*checker)->ours = before->ours;
    return *checker ? SELV_OK : SELV_ERR_MEMORY;
}

/* A send cannot be withdrawn, so while one is open its stamp has to stay. */
void selvi_checker_destroy(struct selvi_checker *checker) {
    bool open = false;
    for (size_t n = checker ? checker->heard : 0; checker && n < checker->count && selvi_mpi_running(); n++) {
        MPI_Request *const requests = checker->neighbours[n].requests;
        selvi_receives_withdraw(&requests[SELVI_IN], 1);
        const bool sent = selvi_sends_end(&requests[SELVI_OUT], 1);
        if (!sent) MPI_Request_free(&requests[SELVI_OUT]);
        open |= !sent;
    }
    if (!open) free(checker);
}

void selvi_checker_rebind(selv_exchange *exchange, selv_array *const *arrays) {
    const selvi_exchange_spec *const spec = &exchange->spec;
    uint64_t *const swaps = &exchange->checker->ours.swaps;
    for (size_t i = 0; i < spec->count; i++) {
        size_t was = 0;
        while (was < spec->count && spec->arrays[was] != arrays[i]) was++;
        if (was != i) *swaps = selvi_mix(selvi_mix(*swaps, (int64_t)i), (int64_t)was);
    }
}

static selv_status tell_neighbours(const selv_exchange *exchange) {
    struct selvi_checker *const checker = exchange->checker;
    const int tag = SELVI_EXCHANGE_TAGS + exchange->comm->tag;
    selv_status status = SELV_OK;
    checker->ours.names = checker->count = checker->heard = 0;
    for (size_t i = 0; i < exchange->spec.count; i++)
        checker->ours.names = selvi_mix_text(checker->ours.names, exchange->spec.arrays[i]->name);
    SELVI_EACH(link, &exchange->comm->channel->links) {
        if (status || link->rank == exchange->spec.world->rank) continue;
        neighbour *const it = &checker->neighbours[checker->count++];
        *it = (neighbour){link->rank, checker->ours, {0, 0, 0}, {MPI_REQUEST_NULL, MPI_REQUEST_NULL}};
        it->ours.place = link->place;
        status = SELVI_MPI(MPI_Irecv, &it->theirs, sizeof(identity), MPI_BYTE, it->rank, tag,
                           exchange->spec.world->comm, &it->requests[SELVI_IN]);
        if (!status)
            status = SELVI_MPI(MPI_Isend, &it->ours, sizeof(identity), MPI_BYTE, it->rank, tag,
                               exchange->spec.world->comm, &it->requests[SELVI_OUT]);
    }
    return status;
}

/* Unpacks the last round's buffers again, filled with ones. No neighbour writes to those until it has our
 * next message. */
static selv_status poison(selv_exchange *exchange, selv_stream *stream) {
    selvi_channel *const channel = exchange->comm->channel;
    const selv_span *const buffers = channel->buffers[!channel->parity][SELVI_IN];
    selv_status status = selvi_pending_follow(stream->device, channel->unpacking, stream);
    for (size_t n = 0; !status && n < channel->slot_count[SELVI_IN]; n++) {
        if (exchange->spec.on_host && buffers[n].bytes)
            memset((void *)buffers[n].start, 0xff, buffers[n].bytes);
        if (!exchange->spec.on_host)
            status = selvi_stream_fill(stream, SELV_SPACE_DEVICE, (void *)buffers[n].start, 0xff,
                                       buffers[n].bytes);
    }
    if (!status) status = selvi_comm_state_step(exchange->comm, SELVI_STEP_UNPACK, !channel->parity, stream);
    return status ? status : selvi_channel_unpacked(channel, stream);
}

/* An exchange that combines needs the old values, and so does an index plan that overlaps. */
selv_status selvi_checker_begin(selv_exchange *exchange, selv_stream *stream) {
    const selv_status status = tell_neighbours(exchange);
    return status || exchange->spec.op || exchange->spec.plan->lists.overlap ? status
                                                                             : poison(exchange, stream);
}

selv_status selvi_checker_test(selv_exchange *exchange, bool *heard) {
    struct selvi_checker *const checker = exchange->checker;
    for (int complete = 1; complete && checker->heard < checker->count; checker->heard += (size_t)complete) {
        neighbour *const it = &checker->neighbours[checker->heard];
        MPI_Status ignored[SELVI_DIRECTIONS];
        if (SELVI_MPI(MPI_Testall, SELVI_DIRECTIONS, it->requests, &complete, ignored)) return SELV_ERR_MPI;
        if (complete && it->theirs.place != it->ours.place)
            return SELVI_FAIL(SELV_ERR_MISMATCH,
                              "rank %d has begun the exchange of \"%s\" at another place among its exchanges "
                              "and reductions, but with nccl all ranks have to begin them in one order",
                              it->rank, exchange->spec.arrays[0]->name);
        if (complete && it->theirs.names != checker->ours.names)
            return SELVI_FAIL(SELV_ERR_MISMATCH,
                              "rank %d exchanges arrays of other names, or in another order, than \"%s\"%s",
                              it->rank, exchange->spec.arrays[0]->name,
                              exchange->spec.count > 1 ? " and the rest" : "");
        if (complete && it->theirs.swaps != checker->ours.swaps)
            return SELVI_FAIL(SELV_ERR_MISMATCH,
                              "rank %d has not rebound the exchange of \"%s\" as this rank has", it->rank,
                              exchange->spec.arrays[0]->name);
    }
    *heard = checker->heard == checker->count;
    return SELV_OK;
}

/* A neighbour that has not begun is the likelier cause than one whose data is late. */
static selv_status time_out(const selv_exchange *exchange, int direction, int awaited) {
    const struct selvi_checker *const checker = exchange->checker;
    const bool begun = checker->heard == checker->count;
    return SELVI_FAIL(
        SELV_ERR_TIMEOUT,
        "after %g s (SELV_CHECK_TIMEOUT), rank %d has not %s round %" PRId64 " of the exchange of \"%s\"",
        exchange->spec.world->check_timeout, begun ? awaited : checker->neighbours[checker->heard].rank,
        !begun                  ? "begun"
        : direction == SELVI_IN ? "sent its data for"
                                : "taken our data of",
        exchange->rounds, exchange->spec.arrays[0]->name);
}

selv_status selvi_checker_wait(selv_exchange *exchange, int direction) {
    selvi_channel *const channel = exchange->comm->channel;
    selv_status status = selvi_channel_flush(channel, direction);
    const double start = selvi_seconds(), limit = exchange->spec.world->check_timeout;
    selvi_stall stall = {0};
    for (bool heard = false; !status;) {
        int awaited = SELVI_NO_RANK;
        status = selvi_checker_test(exchange, &heard);
        if (!status) status = selvi_channel_complete(channel, direction, &awaited);
        if (status || (heard && awaited == SELVI_NO_RANK)) break;
        status = selvi_channel_check_stall(
            channel, &stall, heard ? awaited : exchange->checker->neighbours[exchange->checker->heard].rank);
        if (!status && limit > 0 && selvi_seconds() - start > limit)
            status = time_out(exchange, direction, awaited);
    }
    return status;
}
