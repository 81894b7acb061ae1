/* What an exchange says about itself. */
#include "base/options.h"
#include "exchange/exchange.h"

#include <inttypes.h>

static selv_exchange_info info_of(const selv_exchange *exchange) {
    selv_exchange_info info = {.peers = exchange->rig->peers.count,
                               .rounds = exchange->rounds,
                               .pack_seconds = exchange->seconds[SELVI_PACKING],
                               .self_seconds = exchange->seconds[SELVI_COPYING],
                               .wait_seconds = exchange->seconds[SELVI_WAITING],
                               .unpack_seconds = exchange->seconds[SELVI_UNPACKING]};
    SELVI_EACH(peer, &exchange->rig->peers) {
        info.send_bytes += (size_t)peer->berths[SELVI_OUT].bytes;
        info.receive_bytes += (size_t)peer->berths[SELVI_IN].bytes;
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
    const selvi_peers *const peers = &exchange->rig->peers;
    if (peer >= peers->count)
        return SELVI_RESULT(SELVI_INVALID("peer is %zu, but there are %zu", peer, peers->count));
    const selvi_peer *const theirs = &peers->at[peer];
    const selv_peer_info ours = {.rank = theirs->rank,
                                 .transport = theirs->transport,
                                 .reason = selvi_rig_reason(exchange->rig, theirs),
                                 .send_bytes = (size_t)theirs->berths[SELVI_OUT].bytes,
                                 .receive_bytes = (size_t)theirs->berths[SELVI_IN].bytes,
                                 .sends_in_place = theirs->berths[SELVI_OUT].in_place,
                                 .receives_in_place = theirs->berths[SELVI_IN].in_place};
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
            exchange->world->rank, info.rounds, each * info.pack_seconds, each * info.self_seconds,
            each * info.wait_seconds, each * info.unpack_seconds);
    fprintf(file, "%6s %12s %12s  %-9s  %s\n", "peer", "bytes sent", "received", "transport", "reason");
    SELVI_EACH(peer, &exchange->rig->peers)
        fprintf(file, "%6d %12" PRId64 " %12" PRId64 "  %-9s  %s\n", peer->rank,
                peer->berths[SELVI_OUT].bytes, peer->berths[SELVI_IN].bytes,
                selv_transport_name(peer->transport), selvi_rig_reason(exchange->rig, peer));
    return SELV_OK;
}
