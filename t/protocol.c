/* The order in which ranks and streams may begin and end exchanges. Nothing here waits between rounds. */
#include "support/kernels.h"
#include "support/ring.h"

#include <unistd.h>

enum { ROUNDS = 6, LARGE = 96, SMALL = 4 };

static void the_audit_can_fail(void) {
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    ring_stamp(&r, 1, stream);
    must(selv_exchange_run(r.exchange, stream));
    ring_stamp(&r, 2, stream);
    ring_audit(&r, 2, stream);
    expect(ring_wrong(&r, stream) == 6 * 6 * 5 - 4 * 4 * 3);
    ring_close(&r);
}

static void orders_may_differ(void) {
    ring pair[] = {ring_open(ctx, LARGE, ALL_AROUND, true), ring_open(ctx, LARGE, ALL_AROUND, true)};
    for (int round = 0; round < ROUNDS; round++) {
        for (int n = 0; n < 2; n++) ring_stamp(&pair[n], 2 * round + n, stream);
        for (int n = 0; n < 2; n++)
            must(selv_exchange_begin(pair[(n + rank * (round / 2)) % 2].exchange, stream));
        for (int n = 0; n < 2; n++) must(selv_exchange_end(pair[(n + rank + round) % 2].exchange, stream));
        for (int n = 0; n < 2; n++) ring_audit(&pair[n], 2 * round + n, stream);
    }
    for (int n = 0; n < 2; n++) {
        expect(ring_wrong(&pair[n], stream) == 0);
        ring_close(&pair[n]);
    }
}

static void an_end_needs_only_the_peers_begins(void) {
    ring r = ring_open(ctx, LARGE, ALL_AROUND, true);
    for (int round = 0; round < ROUNDS; round++) {
        const bool early = rank == round % ranks;
        ring_stamp(&r, round, stream);
        must(selv_exchange_begin(r.exchange, stream));
        if (early) must(selv_exchange_end(r.exchange, stream));
        if (early) must(selv_stream_synchronize(stream));
        MPI_Barrier(MPI_COMM_WORLD);
        if (!early) must(selv_exchange_end(r.exchange, stream));
        ring_audit(&r, round, stream);
    }
    expect(ring_wrong(&r, stream) == 0);
    ring_close(&r);
}

static void a_begin_waits_for_no_peer(void) {
    ring r = ring_open(ctx, LARGE, ALL_AROUND, true);
    int arrived = 0;
    ring_stamp(&r, 1, stream);
    if (rank == 0) {
        must(selv_exchange_begin(r.exchange, stream));
        must(selv_exchange_test(r.exchange, &arrived));
        expect(!arrived);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank != 0) must(selv_exchange_begin(r.exchange, stream));
    while (!arrived) must(selv_exchange_test(r.exchange, &arrived));
    must(selv_exchange_end(r.exchange, stream));
    ring_audit(&r, 1, stream);
    expect(ring_wrong(&r, stream) == 0);
    ring_close(&r);
}

/* The last rank only receives, and dawdles on the host and on its stream. */
static void a_slow_receiver_is_not_overrun(void) {
    selv_allocator *const device = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    int32_t *scratch = NULL;
    must(selv_alloc(device, sizeof *scratch, NULL, stream, (void **)&scratch));
    for (int64_t side = SMALL; side <= LARGE; side += LARGE - SMALL) {
        ring r = ring_open(ctx, side, SELV_HALO(.low = {0, 0, 1}), false);
        selv_peer_info peer = SELV_INIT(selv_peer_info);
        must(selv_exchange_peer_query(r.exchange, 0, &peer));
        expect(rank ? !peer.send_bytes && peer.receive_bytes : peer.send_bytes && !peer.receive_bytes);
        for (int round = 0; round < ROUNDS; round++) {
            ring_stamp(&r, round, stream);
            must(selv_exchange_begin(r.exchange, stream));
            if (rank == ranks - 1) usleep(2000);
            if (rank == ranks - 1) must(write_slowly(stream, selv_range_1d(1), scratch, 1, 300000));
            must(selv_exchange_end(r.exchange, stream));
            ring_audit(&r, round, stream);
        }
        expect(ring_wrong(&r, stream) == 0);
        ring_close(&r);
    }
    must(selv_free(device, scratch, stream));
}

/* Two fields share one exchange and nothing else, so only the exchange orders the two streams. */
static void streams_may_alternate(void) {
    ring pair[] = {ring_open(ctx, LARGE, ALL_AROUND, true), ring_open(ctx, LARGE, ALL_AROUND, true)};
    selv_stream *streams[2];
    for (int n = 0; n < 2; n++) must(selv_stream_create(ctx, &streams[n]));
    for (int round = 0; round < ROUNDS; round++) {
        const ring *const r = &pair[round % 2];
        ring_stamp(r, round, streams[round % 2]);
        must(selv_exchange_rebind(pair[0].exchange, &r->field, 1));
        must(selv_exchange_run(pair[0].exchange, streams[round % 2]));
        ring_audit(r, round, streams[round % 2]);
    }
    for (int n = 0; n < 2; n++) expect(ring_wrong(&pair[n], streams[n]) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        ring_stamp(&pair[1], round, streams[round % 2]);
        must(selv_exchange_begin(pair[1].exchange, streams[round % 2]));
        must(selv_exchange_end(pair[1].exchange, streams[1 - round % 2]));
        ring_audit(&pair[1], round, streams[1 - round % 2]);
    }
    expect(ring_wrong(&pair[1], streams[ROUNDS % 2]) == 0);
    for (int n = 0; n < 2; n++) {
        ring_close(&pair[n]);
        must(selv_stream_destroy(streams[n]));
    }
}

/* These terms give another sum in almost any other order. */
static void sums_do_not_depend_on_timing(void) {
    enum { CELLS = (SMALL + 2) * (SMALL + 2) * 5 };
    double terms[CELLS], first[CELLS], again[CELLS];
    uint64_t seed = (uint64_t)rank;
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    for (int c = 0; c < CELLS; c++)
        terms[c] = 1.0 / (double)draw(&seed, 3, 999) * (double)(1 << draw(&seed, 0, 12));
    for (int round = 0; round < 2 * ranks; round++) {
        selv_exchange *back = NULL;
        must(selv_exchange_create(
            r.plan, &r.field, 1,
            &SELV_EXCHANGE(.reverse = SELV_OP_SUM,
                           .transport = round % 2 ? SELV_TRANSPORT_STAGED : SELV_TRANSPORT_AUTO),
            &back));
        must(selv_array_import(r.field, &r.filled, terms, stream));
        if (rank == round / 2) usleep(3000);
        must(selv_exchange_run(back, stream));
        must(selv_exchange_destroy(back));
        must(selv_array_export(r.field, &r.filled, round ? again : first, stream));
        for (int c = 0; round && c < CELLS; c++) expect(first[c] == again[c]);
    }
    expect(first[CELLS / 2 - 2] > terms[CELLS / 2 - 2] || first[43] > terms[43]);
    ring_close(&r);
}

static void the_communicator_is_private(void) {
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    MPI_Request stray = MPI_REQUEST_NULL;
    int word = 0;
    MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &stray);
    ring_stamp(&r, 1, stream);
    must(selv_exchange_run(r.exchange, stream));
    ring_audit(&r, 1, stream);
    MPI_Send(&(int){77}, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&stray, MPI_STATUS_IGNORE);
    expect(word == 77 && ring_wrong(&r, stream) == 0);
    ring_close(&r);
}

static void run(void (*body)(void), const char *sentence) {
    char text[200];
    snprintf(text, sizeof text, "%s%s%s: %s", selv_transport_name(ring_options.transport),
             ring_options.deferred ? ", deferred" : "", ring_options.buffer_self ? ", buffered" : "",
             sentence);
    test(body, text);
}

static void run_for_one_transport(void) {
    run(an_end_needs_only_the_peers_begins,
        "one rank's end completes while its peers wait between begin and end");
    run(a_begin_waits_for_no_peer, "begin returns before the peers begin, and test tells when they have");
    for (int again = 0; again < 2; again++) {
        ring_options.deferred = ring_options.buffer_self = again;
        run(orders_may_differ, "ranks may begin and end two exchanges in opposite orders");
        run(a_slow_receiver_is_not_overrun, "one-way traffic does not overrun a slow receiver");
        run(streams_may_alternate, "rounds may alternate streams, and end on another than they began on");
    }
    ring_options.deferred = ring_options.buffer_self = 0;
}

int main(int argc, char **argv) {
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    start_mpi(&argc, &argv);
    must(selv_context_query_mpi(ctx, &mpi));
    test(the_audit_can_fail, "stale ghosts are noticed");
    test(sums_do_not_depend_on_timing,
         "a reverse sum has the same bits whatever the timing and the transport");
    test(the_communicator_is_private, "the program's own messages do not meet the library's");
    if (has_peer()) run_for_one_transport();
    ring_options.transport = mpi.gpu_aware ? SELV_TRANSPORT_DIRECT : SELV_TRANSPORT_STAGED;
    run_for_one_transport();
    return done();
}
