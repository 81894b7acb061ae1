/* Choosing, tuning and describing transports; falling back; and capture in a graph. */
#include "support/graph.h"
#include "support/kernels.h"
#include "support/ring.h"

#include <sys/resource.h>
#include <unistd.h>

static selv_mpi_info mpi = SELV_INIT(selv_mpi_info);

static selv_peer_info peer_of(const selv_exchange *exchange, int which) {
    selv_peer_info peer = SELV_INIT(selv_peer_info);
    must(selv_exchange_peer_query(exchange, (size_t)which, &peer));
    return peer;
}

/* Without file descriptors rank 1 can neither share memory nor, once it has a window, map its peers' new
 * ones. */
static void both_ends_fall_back(void) {
    struct rlimit files;
    selv_context *context = NULL;
    selv_exchange *forced = NULL;
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, (int[3]){0}, 1, MPI_INT, MPI_COMM_WORLD); /* opens any sockets */
    getrlimit(RLIMIT_NOFILE, &files);
    for (int has_window = 0; has_window < 2; has_window++) {
        ring busy = {0};
        if (has_window) busy = ring_open(context, 8, SELV_HALO(.low = {0, 0, 1}), false);
        const int first_free = dup(0);
        close(first_free);
        if (rank == 1) setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)first_free, files.rlim_max});
        ring r = ring_open(context, 8, has_window ? SELV_HALO(.high = {0, 0, 1}) : ALL_AROUND, !has_window);
        refused(selv_exchange_create(r.plan, &r.field, 1, &SELV_EXCHANGE(.transport = SELV_TRANSPORT_PEER),
                                     &forced),
                SELV_ERR_UNAVAILABLE, "Too many open files");
        setrlimit(RLIMIT_NOFILE, &files);
        selv_exchange_info info = SELV_INIT(selv_exchange_info);
        must(selv_exchange_query(r.exchange, &info));
        for (int n = 0; n < (int)info.peers; n++) {
            const selv_peer_info peer = peer_of(r.exchange, n);
            const bool linked = rank != 1 && peer.rank != 1;
            if (peer.rank != rank)
                expect((peer.transport == SELV_TRANSPORT_PEER) == linked &&
                       (linked || strstr(peer.reason, "peer cannot be used: on rank 1")));
        }
        expect(ring_fills(&r, selv_context_stream(context)));
        ring_close(&r);
        ring_close(&busy);
    }
    must(selv_context_destroy(context));
}

static void long_messages_are_staged_in_parts(void) {
    for (int deferred = 0; deferred < 2; deferred++) {
        ring_options = SELV_EXCHANGE(.transport = SELV_TRANSPORT_STAGED, .deferred = deferred);
        ring r = ring_open(ctx, 401, ALL_AROUND, true);
        int arrived = 0;
        expect(ring_fills(&r, stream));
        ring_stamp(&r, 9, stream);
        must(selv_exchange_begin(r.exchange, stream));
        while (!arrived) must(selv_exchange_test(r.exchange, &arrived));
        must(selv_exchange_end(r.exchange, stream));
        ring_audit(&r, 9, stream);
        expect(ring_wrong(&r, stream) == 0);
        ring_close(&r);
    }
    ring_options = SELV_EXCHANGE(.deferred = 0);
}

/* On strict, work runs only when something waits for it. */
static void a_deferred_begin_waits_for_nothing(void) {
    selv_allocator *const pinned = selv_context_allocator(ctx, SELV_SPACE_PINNED);
    int32_t *flag = NULL;
    must(selv_alloc(pinned, sizeof *flag, NULL, NULL, (void **)&flag));
    for (int deferred = 0; deferred < 2; deferred++) {
        ring_options = SELV_EXCHANGE(.transport = SELV_TRANSPORT_STAGED, .deferred = deferred);
        ring r = ring_open(ctx, 8, ALL_AROUND, true);
        expect(ring_fills(&r, stream));
        *flag = 0;
        must(write_slowly(stream, selv_range_1d(1), flag, 1, 1));
        must(selv_exchange_begin(r.exchange, stream));
        expect(*flag == !deferred);
        must(selv_exchange_end(r.exchange, stream));
        ring_close(&r);
    }
    ring_options = SELV_EXCHANGE(.deferred = 0);
    must(selv_free(pinned, flag, NULL));
}

/* Each rank's element 0 is both sent and received, so a second round would change the result. */
static void tuning_repeats_no_shift(void) {
    selv_plan *plan = NULL;
    selv_array *token = NULL;
    selv_exchange *exchange = NULL;
    double value = rank;
    must(selv_plan_create_owners(
        ctx, &SELV_OWNERS(.ghost_count = 1, .ranks = (int[]){(rank + 1) % ranks}, .indices = (int64_t[]){0}),
        &plan));
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {1}, .fill = &value),
                           &token));
    must(selv_exchange_create(plan, &token, 1, NULL, &exchange));
    must(selv_exchange_tune(exchange, stream));
    must(selv_exchange_run(exchange, stream));
    must(selv_value_get(token, &value, stream));
    expect(value == (rank + 1) % ranks);
    must(selv_exchange_destroy(exchange));
    must(selv_array_release(token));
    must(selv_plan_destroy(plan));
}

static void host_arrays_are_exchanged_by_the_host(void) {
    ring r = ring_open(ctx, 8, ALL_AROUND, true);
    selv_array *twin = NULL;
    selv_exchange *exchange = NULL;
    must(selv_array_clone(
        r.field, &SELV_CLONE(.space = rank == 1 ? pinned_or(SELV_SPACE_HOST) : SELV_SPACE_HOST), &twin));
    must(selv_exchange_create(r.plan, &twin, 1, NULL, &exchange));
    ring_stamp(&r, 1, stream);
    must(selv_array_copy(twin, r.field, stream));
    must(selv_exchange_run(exchange, stream));
    must(selv_array_copy(r.field, twin, stream));
    ring_audit(&r, 1, stream);
    expect(ring_wrong(&r, stream) == 0);
    must(selv_exchange_destroy(exchange));
    if (!ctx_info.host_memory)
        refused(selv_exchange_create(r.plan, (selv_array *[]){twin, r.field}, 2, NULL, &exchange),
                SELV_ERR_ARGUMENT, "neither side reaches both");
    must(selv_array_release(twin));
    ring_close(&r);
}

static void tuning_keeps_the_fastest(void) {
    ring r = ring_open(ctx, 16, ALL_AROUND, true);
    selv_exchange *back = NULL, *forced = NULL;
    selv_exchange_info info = SELV_INIT(selv_exchange_info);
    must(selv_exchange_tune(r.exchange, stream));
    const selv_peer_info peer = peer_of(r.exchange, (rank + 1) % ranks);
    const char *const names[] = {"peer", "direct", "staged"};
    const bool possible[] = {has_peer(), mpi.gpu_aware, !ctx_info.host_memory};
    double least = 1e99, chosen = -1;
    for (size_t n = 0; n < LENGTH(names); n++) {
        const char *const entry = strstr(peer.reason, names[n]);
        const double time = entry ? strtod(entry + strlen(names[n]), NULL) : 1e99;
        expect(!entry == !possible[n]);
        least = time < least ? time : least;
        if (strcmp(names[n], selv_transport_name(peer.transport)) == 0) chosen = time;
    }
    must(selv_exchange_query(r.exchange, &info));
    expect(chosen == least && info.rounds == 0 && ring_fills(&r, stream));

    must(selv_exchange_create(r.plan, &r.field, 1, &SELV_EXCHANGE(.reverse = SELV_OP_SUM), &back));
    must(selv_exchange_tune(back, stream));
    ring_audit(&r, 2, stream);
    expect(ring_wrong(&r, stream) == 0);
    must(selv_exchange_create(r.plan, &r.field, 1, &SELV_EXCHANGE(.transport = SELV_TRANSPORT_STAGED),
                              &forced));
    must(selv_exchange_tune(forced, stream));
    expect(peer_of(forced, (rank + 1) % ranks).transport == SELV_TRANSPORT_STAGED);
    refused(selv_exchange_tune(rank ? back : r.exchange, stream), SELV_ERR_MISMATCH, "the exchange");
    refused(selv_exchange_tune(back, rank ? stream : NULL), SELV_ERR_ARGUMENT, "stream is NULL");
    must(selv_exchange_destroy(back));
    must(selv_exchange_destroy(forced));
    ring_close(&r);
}

static void an_exchange_describes_itself(void) {
    char text[2000] = "";
    selv_exchange_info info = SELV_INIT(selv_exchange_info);
    ring_options.timed = SELV_YES;
    ring r = ring_open(ctx, 4, ALL_AROUND, true);
    ring_options.timed = SELV_AUTO;
    expect(ring_fills(&r, stream));
    must(selv_exchange_query(r.exchange, &info));
    expect(info.rounds == 3 && info.peers == 3 && info.send_bytes == sizeof(double[6 * 6 * 5 - 4 * 4 * 3]) &&
           info.receive_bytes == info.send_bytes);
    expect(info.pack_seconds > 0 && info.self_seconds > 0 && info.wait_seconds > 0 &&
           info.unpack_seconds > 0);
    FILE *const file = fmemopen(text, sizeof text - 1, "w");
    must(selv_exchange_report(r.exchange, file));
    fclose(file);
    expect(strstr(text, "3 rounds") && strstr(text, " 288  ") && strstr(text, "self       it is this rank"));
    expect(strstr(text, peer_of(r.exchange, (rank + 1) % ranks).reason));
    ring_close(&r);
}

static void an_exchange_within_a_rank_is_captured(void) {
    selv_context *context = NULL;
    const int all = ranks;
    must(selv_context_create_mpi(MPI_COMM_SELF, NULL, &context));
    selv_stream *const on = selv_context_stream(context);
    ranks = 1;
    for (int buffered = 0; buffered < 2; buffered++) {
        size_t nodes = 0;
        ring_options.buffer_self = buffered;
        ring r = ring_open(context, 16, ALL_AROUND, true);
        expect(ring_fills(&r, on));
        must(graph_begin(on));
        ring_stamp(&r, 7, on);
        must(selv_exchange_run(r.exchange, on));
        ring_stamp(&r, 8, on);
        must(selv_exchange_begin(r.exchange, on));
        must(selv_exchange_end(r.exchange, on));
        must(graph_replay(on, 2, &nodes));
        ring_audit(&r, 8, on);
        expect(nodes == (buffered ? 6 : 4) && ring_wrong(&r, on) == 0 && ring_fills(&r, on));
        ring_close(&r);
    }
    ring_options.buffer_self = 0;
    ranks = all;
    must(selv_context_destroy(context));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    must(selv_context_query_mpi(ctx, &mpi));
    test(long_messages_are_staged_in_parts,
         "long staged messages arrive whole, whether the rank waits or polls");
    /* Not the first, since an OpenMP runtime may open files as it starts. */
    test_if(
        backend_is("cpu") || backend_is("strict"), "its memory is not shared through files",
        both_ends_fall_back,
        "where sharing or mapping fails on one end, both use MPI and say why; forcing peer is then an error");
    test_if(backend_is("strict"), "it needs strict", a_deferred_begin_waits_for_nothing,
            "a deferred begin waits for no queued work");
    test(tuning_repeats_no_shift, "tuning leaves elements alone that are both sent and received");
    test(host_arrays_are_exchanged_by_the_host, "arrays in host memory are exchanged too");
    test(tuning_keeps_the_fastest,
         "tuning tries each usable transport, keeps the fastest, and folds nothing");
    test(an_exchange_describes_itself, "an exchange gives its peers, bytes, reasons and times");
    test_if(selv_stream_native(stream), "it needs a GPU", an_exchange_within_a_rank_is_captured,
            "an exchange within a rank can be captured in a graph");
    return done();
}
