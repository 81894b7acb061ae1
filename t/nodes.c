/* A job of two nodes with two ranks each. */
#include "support/transfers.h"

static void halos_mix_transports(void) {
    selv_mpi_info info = SELV_INIT(selv_mpi_info);
    ring r = ring_open(ctx, 200, ALL_AROUND, true);
    must(selv_context_query_mpi(ctx, &info));
    expect(info.node_ranks == 2 && info.node_rank == rank % 2 && ring_fills(&r, stream));
    for (size_t n = 0; n < 3; n++) {
        selv_peer_info peer = SELV_INIT(selv_peer_info);
        must(selv_exchange_peer_query(r.exchange, n, &peer));
        expect(peer.transport == (peer.rank == rank                         ? SELV_TRANSPORT_SELF
                                  : peer.rank / 2 == rank / 2 && has_peer() ? SELV_TRANSPORT_PEER
                                  : info.gpu_aware                          ? SELV_TRANSPORT_DIRECT
                                                                            : SELV_TRANSPORT_STAGED));
    }
    ring_close(&r);
}

static void elements_cross_nodes(void) {
    migrate_ids(ctx, SELV_TRANSPORT_AUTO);
    exchange_rows(ctx);
    shift_round_the_ring(ctx);
    broadcast_ids(ctx);
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(halos_mix_transports, "a halo takes peer within a node and MPI between nodes");
    test(elements_cross_nodes, "particles, rows and whole arrays arrive from both");
    return done();
}
