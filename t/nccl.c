/* The transport `nccl`, with the real library on a GPU, or with t/support/mock_nccl.c. */
#include "support/kernels.h"
#include "support/sums.h"
#include "support/transfers.h"

#include <stdatomic.h>
#include <unistd.h>

enum { SMALL = 4, LARGE = 128, ROUNDS = 6 };

static selv_status first_use;

static void a_missing_library_is_named(void) {
    refused(first_use, SELV_ERR_UNAVAILABLE, "LD_LIBRARY_PATH");
}

static bool uses_nccl(const ring *r) {
    selv_peer_info peer = SELV_INIT(selv_peer_info);
    must(selv_exchange_peer_query(r->exchange, !rank, &peer));
    return peer.transport == SELV_TRANSPORT_NCCL && ring_is_stream_ordered(r);
}

static void halos_are_filled(void) {
    for (int n = 0; n < 3; n++) {
        ring r = ring_open(ctx, n ? LARGE : SMALL, n < 2 ? ALL_AROUND : SELV_HALO(.low = {0, 0, 1}), n < 2);
        expect((n == 2 || uses_nccl(&r)) && ring_fills(&r, stream));
        ring_close(&r);
    }
    migrate_ids(ctx, SELV_TRANSPORT_NCCL);
    exchange_rows(ctx);
    shift_round_the_ring(ctx);
}

static void queue_pair(const ring *pair, int round) {
    for (int n = 0; n < 2; n++) ring_stamp(&pair[n], 2 * round + n, stream);
    for (int n = 0; n < 2; n++) must(selv_exchange_begin(pair[n].exchange, stream));
    for (int n = 0; n < 2; n++) must(selv_exchange_end(pair[(n + rank + round) % 2].exchange, stream));
    for (int n = 0; n < 2; n++) ring_audit(&pair[n], 2 * round + n, stream);
}

/* Each rank starts only when the one before has queued all its work. */
static void the_host_waits_for_nothing(void) {
    ring pair[] = {ring_open(ctx, SMALL, ALL_AROUND, true), ring_open(ctx, LARGE, ALL_AROUND, true)};
    selv_allocator *const pool = selv_context_allocator(ctx, SELV_SPACE_PINNED);
    int32_t *count = NULL;
    must(selv_alloc(pool, sizeof *count, NULL, NULL, (void **)&count));
    for (int pass = 0; pass < 2; pass++) {
        *count = 1;
        if (pass && rank) MPI_Recv(NULL, 0, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int round = 0; round < ROUNDS; round++) queue_pair(pair, round);
        must(selv_allreduce(count, 1, SELV_TYPE_I32, SELV_OP_SUM, stream));
        if (pass && rank + 1 < ranks) MPI_Send(NULL, 0, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD);
        expect(!ring_wrong(&pair[0], stream) && !ring_wrong(&pair[1], stream) && *count == ranks);
    }
    for (int n = 0; n < 2; n++) ring_close(&pair[n]);
    must(selv_free(pool, count, NULL));
}

static void graphs_are_native(void) {
    ring pair[] = {ring_open(ctx, SMALL, ALL_AROUND, true), ring_open(ctx, LARGE, ALL_AROUND, true)};
    selv_graph_info info = SELV_INIT(selv_graph_info);
    selv_graph *graph = NULL;
    must(selv_graph_begin(stream));
    for (int round = 0; round < 3; round++) queue_pair(pair, round);
    must(selv_graph_end(stream, &graph));
    for (int launch = 0; launch < 3; launch++) {
        must(selv_graph_launch(graph, stream));
        queue_pair(pair, ROUNDS + launch);
    }
    must(selv_graph_query(graph, &info));
    expect(!ring_wrong(&pair[0], stream) && !ring_wrong(&pair[1], stream));
    expect(info.native_launches == 3 && reduce_in_a_graph() == 3);
    must(selv_graph_destroy(graph));
    for (int n = 0; n < 2; n++) ring_close(&pair[n]);
}

static void another_order_is_found(void) {
    selv_context *context = NULL;
    must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.check = SELV_YES), &context));
    selv_stream *const on = selv_context_stream(context);
    ring pair[] = {ring_open(context, SMALL, ALL_AROUND, true), ring_open(context, SMALL, ALL_AROUND, true)};
    expect(ring_fills(&pair[0], on) && ring_fills(&pair[1], on));
    for (int n = 0; n < 2; n++) must(selv_exchange_begin(pair[(n + rank) % 2].exchange, on));
    MPI_Barrier(MPI_COMM_WORLD);
    refused(selv_exchange_end(pair[0].exchange, on), SELV_ERR_MISMATCH, "begin them in one order");
    expect(selv_exchange_end(pair[1].exchange, on));
    for (int n = 0; n < 2; n++) ring_close(&pair[n]);
    selv_context_destroy(context);
}

/* The first rank waits in a round, and the last fails a reduction before it begins that. */
static void a_failure_releases_the_streams(void) {
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    expect(ring_fills(&r, stream));
    if (!rank) must(selv_exchange_run(r.exchange, stream));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank)
        refused(selv_allreduce(NULL, 1, SELV_TYPE_F64, SELV_OP_SUM, stream), SELV_ERR_ARGUMENT,
                "values is NULL");
    if (!rank) expect(selv_stream_synchronize(stream));
    must(selv_stream_synchronize(stream));
    refused(selv_exchange_run(r.exchange, stream), SELV_ERR_PEER, "an earlier failure");
    ring_close(&r);
    r = ring_open(ctx, SMALL, ALL_AROUND, true);
    expect(uses_nccl(&r) && ring_fills(&r, stream));
    ring_close(&r);
}

/* The others are in a call of their own until the first rank is done. */
static void one_rank_cleans_up_alone(void) {
    selv_context *context = NULL;
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    selv_stream *const on = selv_context_stream(context);
    ring r = ring_open(context, SMALL, ALL_AROUND, true);
    expect(uses_nccl(&r) && ring_fills(&r, on));
    if (!rank) must(selv_exchange_run(r.exchange, on));
    if (rank) MPI_Barrier(MPI_COMM_WORLD);
    if (rank) expect(run_and_wait(r.exchange, on) || run_and_wait(r.exchange, on));
    selv_cleanup_begin();
    ring_close(&r);
    const selv_status status = selv_context_destroy(context);
    if (!rank) refused(status, SELV_ERR_PEER, "given up waiting");
    selv_cleanup_end();
    if (!rank) MPI_Barrier(MPI_COMM_WORLD);
}

__attribute__((weak)) atomic_bool mock_others_stay;
__attribute__((weak)) atomic_int mock_destroyed;

static void one_rank_leaves_its_scope_early(void) {
    const int before = mock_destroyed;
    mock_others_stay = !rank;
    {
        SELV_SCOPED(selv_context) *context = NULL;
        must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
        ring r = ring_open(context, SMALL, ALL_AROUND, true);
        expect(uses_nccl(&r) && ring_fills(&r, selv_context_stream(context)));
        ring_close(&r);
        if (rank) MPI_Barrier(MPI_COMM_WORLD);
    }
    if (!rank) MPI_Barrier(MPI_COMM_WORLD);
    mock_others_stay = false;
    while (backend_is("mocked") && mock_destroyed == before) usleep(1000);
}

int main(int argc, char **argv) {
    char host[32];
    start_mpi(&argc, &argv);
    /* NCCL lets two ranks share a GPU only if it takes them for two nodes. */
    snprintf(host, sizeof host, "rank-%d", rank);
    setenv("NCCL_HOSTID", host, 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("SELV_TRANSPORT", "nccl", 1);
    first_use = selv_allreduce(NULL, 0, SELV_TYPE_F64, SELV_OP_SUM, stream);
    if (first_use) {
        test(a_missing_library_is_named, "without the library, the error says where it is looked for");
        return done();
    }
    test(halos_are_filled, "halos go through NCCL, while particles, rows and whole arrays take the default");
    test(reduce_each_type, "every type is reduced through NCCL");
    test(reduce_reals_with_care, "a NaN wins there too, and floats are summed as doubles");
    test(the_host_waits_for_nothing,
         "a rank queues rounds and a reduction before its neighbours begin, and may end them in any order");
    test(graphs_are_native, "a native graph holds rounds and reductions");
    test(a_failure_releases_the_streams,
         "a failure releases the neighbours' streams, and a new exchange works");
    test(one_rank_cleans_up_alone, "a rank gives up its queued round in a clean-up, and the others are told");
    test(one_rank_leaves_its_scope_early,
         "a rank leaves its scope early, and NCCL ends when the others follow");
    test_if(ranks == 2, "on two ranks", another_order_is_found,
            "SELV_CHECK finds ranks that begin in different orders");
    return done();
}
