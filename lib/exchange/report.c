/* What an exchange says about itself. */
#include "base/options.h"
#include "exchange/exchange.h"

#include <inttypes.h>

static selv_exchange_info info_of(const selv_exchange *exchange) {
    selv_exchange_info info = {.peers = exchange->comm->channel->links.count,
                               .rounds = exchange->rounds,
                               .pack_seconds = exchange->seconds[SELVI_PACKING],
                               .self_seconds = exchange->seconds[SELVI_COPYING],
                               .wait_seconds = exchange->seconds[SELVI_WAITING],
                               .unpack_seconds = exchange->seconds[SELVI_UNPACKING]};
    SELVI_EACH(link, &exchange->comm->channel->links) {
        info.send_bytes += (size_t)link->message[SELVI_OUT].bytes;
        info.receive_bytes += (size_t)link->message[SELVI_IN].bytes;
    }
    return info;
}

selv_status selv_exchange_query(const selv_exchange *exchange, selv_exchange_info *info) {
    if (!exchange) return SELVI_RESULT(SELVI_GIVEN(exchange));
    const selv_exchange_info ours = info_of(exchange);
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

selv_status selv_exchange_peer_query(const selv_exchange *exchange, size_t peer, selv_peer_info *info) {
    if (!exchange) return SELVI_RESULT(SELVI_GIVEN(exchange));
    const selvi_links *const links = &exchange->comm->channel->links;
    if (peer >= links->count)
        return SELVI_RESULT(SELVI_INVALID("peer is %zu, but there are %zu", peer, links->count));
    const selvi_link *const theirs = &links->at[peer];
    const selv_peer_info ours = {.rank = theirs->rank,
                                 .transport = theirs->transport,
                                 .reason = selvi_channel_reason(exchange->comm->channel, theirs),
                                 .send_bytes = (size_t)theirs->message[SELVI_OUT].bytes,
                                 .receive_bytes = (size_t)theirs->message[SELVI_IN].bytes,
                                 .sends_in_place = theirs->message[SELVI_OUT].in_place,
                                 .receives_in_place = theirs->message[SELVI_IN].in_place,
                                 .stream_ordered = theirs->stream_ordered};
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

selv_status selv_exchange_report(const selv_exchange *exchange, FILE *file) {
    const selv_status status = exchange ? SELVI_GIVEN(file) : SELVI_GIVEN(exchange);
    if (status) return SELVI_RESULT(status);
    const selv_exchange_info info = info_of(exchange);
    const double each = info.rounds ? 1e6 / (double)info.rounds : 0;
    fprintf(file,
            "rank %d: %" PRId64
            " rounds, in microseconds each: pack %.1f, self %.1f, wait %.1f, unpack %.1f\n",
            exchange->spec.world->rank, info.rounds, each * info.pack_seconds, each * info.self_seconds,
            each * info.wait_seconds, each * info.unpack_seconds);
    fprintf(file, "%6s %12s %12s  %-6s  %-9s  %s\n", "peer", "bytes sent", "received", "waiter", "transport",
            "reason");
    SELVI_EACH(link, &exchange->comm->channel->links) {
        const char *const waiter = link->rank == exchange->spec.world->rank     ? "none"
                                   : link->stream_ordered && !exchange->checker ? "stream"
                                                                                : "host";
        fprintf(file, "%6d %12" PRId64 " %12" PRId64 "  %-6s  %-9s  %s\n", link->rank,
                link->message[SELVI_OUT].bytes, link->message[SELVI_IN].bytes, waiter,
                selv_transport_name(link->transport), selvi_channel_reason(exchange->comm->channel, link));
    }
    return SELV_OK;
}
