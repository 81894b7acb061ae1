/* Links whose streams signal and wait for each other, and links whose hosts do that through shared memory. */
#include "support/kernels.h"
#include "support/ring.h"

enum { SMALL = 4, LARGE = 128, ROUNDS = 50 };

static long messages;

int MPI_Start(MPI_Request *request) {
    messages++;
    return PMPI_Start(request);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    messages++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

static void queue_rounds(const ring *r, int rounds, selv_stream *on) {
    for (int round = 0; round < rounds; round++) {
        ring_stamp(r, round, on);
        must(selv_exchange_begin(r->exchange, on));
        must(selv_exchange_end(r->exchange, on));
        ring_audit(r, round, on);
    }
}

static bool streams_can_wait(void) {
    return backend_is("strict") || backend_is("cuda");
}

static void no_message_is_sent(void) {
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    const long before = messages;
    expect(ring_fills(&r, stream) && messages == before);
    expect(ring_is_stream_ordered(&r) == streams_can_wait());
    ring_close(&r);
}

/* Each rank starts only when the one before has queued all its rounds. Then the first blocks in MPI, while
 * the others need its signals. */
static void the_host_waits_for_nothing(void) {
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    expect(ring_fills(&r, stream));
    if (rank) MPI_Recv(NULL, 0, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    queue_rounds(&r, ROUNDS, stream);
    if (rank + 1 < ranks) MPI_Send(NULL, 0, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD);
    if (rank) must(selv_stream_synchronize(stream));
    MPI_Barrier(MPI_COMM_WORLD);
    expect(ring_wrong(&r, stream) == 0);
    ring_close(&r);
}

static void the_ends_may_differ(void) {
    selv_context *context = NULL;
    must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.stream_ordered = rank ? SELV_YES : SELV_NO),
                                 &context));
    ring r = ring_open(context, SMALL, ALL_AROUND, true);
    expect(ring_is_stream_ordered(&r) == (rank && streams_can_wait()));
    queue_rounds(&r, ROUNDS, selv_context_stream(context));
    expect(ring_wrong(&r, selv_context_stream(context)) == 0);
    ring_close(&r);
    must(selv_context_destroy(context));
}

/* The first rank ends `near` and waits, while the others begin it only once they have its long message. */
static void long_messages_keep_moving(void) {
    ring near = ring_open(ctx, LARGE, ALL_AROUND, true);
    for (int deferred = 0; deferred < 2; deferred++) {
        ring_options = SELV_EXCHANGE(.transport = SELV_TRANSPORT_STAGED, .deferred = deferred);
        ring far = ring_open(ctx, LARGE, ALL_AROUND, true);
        const ring *const pair[] = {&far, &near};
        for (int round = 0; round < 4; round++) {
            const bool first = rank == round % ranks;
            for (int n = 0; n < 2; n++) ring_stamp(pair[n], round + n, stream);
            must(selv_exchange_begin(far.exchange, stream));
            if (!first) must(selv_exchange_end(far.exchange, stream));
            must(selv_exchange_run(near.exchange, stream));
            must(selv_stream_synchronize(stream));
            MPI_Barrier(MPI_COMM_WORLD);
            if (first) must(selv_exchange_end(far.exchange, stream));
            for (int n = 0; n < 2; n++) ring_audit(pair[n], round + n, stream);
        }
        expect(!ring_wrong(&near, stream) && !ring_wrong(&far, stream));
        ring_close(&far);
    }
    ring_options = (selv_exchange_options)SELV_INIT(selv_exchange_options);
    ring_close(&near);
}

static void so_do_the_programs_own(void) {
    enum { BYTES = 4 << 20 };
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    char *const data = t_calloc(BYTES, 1);
    MPI_Request request = MPI_REQUEST_NULL;
    data[BYTES - 1] = (char)rank;
    if (rank == 0) MPI_Irecv(data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    if (rank == 1) MPI_Ssend(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    expect(ring_fills(&r, stream));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(rank || data[BYTES - 1] == 1);
    free(data);
    ring_close(&r);
}

static selv_status wait_by(int way, selv_event *event) {
    double sum = 0;
    selv_status status = SELV_OK;
    must(selv_event_record(event, stream));
    for (int complete = way != 0; !status && !complete;) status = selv_event_test(event, &complete);
    return way == 0   ? status
           : way == 1 ? selv_event_synchronize(event)
           : way == 2 ? selv_context_synchronize(ctx)
           : way == 3 ? harmonic(stream, selv_range_1d(9), &sum)
                      : selv_stream_synchronize(stream);
}

/* The first rank queues rounds, directly or by a graph, that the others never run. */
static void a_late_failure_releases_the_stream(void) {
    selv_event *event = NULL;
    must(selv_event_create(ctx, &event));
    for (int way = 0; way < 6; way++) {
        ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
        selv_graph *graph = NULL;
        expect(ring_fills(&r, stream));
        if (!rank && way == 5) must(selv_graph_begin(stream));
        if (!rank) queue_rounds(&r, 7, stream);
        if (!rank && way == 5) must(selv_graph_end(stream, &graph));
        if (graph) must(selv_graph_launch(graph, stream));
        MPI_Barrier(MPI_COMM_WORLD);
        if (!rank) {
            refused(wait_by(way, event), SELV_ERR_PEER,
                    "has destroyed the exchange without running this round");
            must(selv_stream_synchronize(stream));
            refused(graph ? selv_graph_launch(graph, stream) : selv_exchange_run(r.exchange, stream),
                    SELV_ERR_STATE, "broken");
        }
        must(selv_graph_destroy(graph));
        ring_close(&r);
    }
    must(selv_event_destroy(event));
}

static void a_round_too_many_fails(void) {
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    expect(ring_fills(&r, stream));
    if (rank) ring_close(&r);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank) return;
    refused(selv_exchange_run(r.exchange, stream), SELV_ERR_PEER, "has destroyed the exchange");
    ring_close(&r);
}

/* The first rank queues rounds that the others leave out. Then it waits by itself, or within the same
 * collective call. */
static void a_missing_round_is_found(void) {
    for (int within = 0; within < 2; within++) {
        ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
        selv_reduction sum = {.op = SELV_OP_SUM};
        expect(ring_fills(&r, stream));
        if (!rank) queue_rounds(&r, 3, stream);
        refused(rank || within ? selv_array_reduce_mpi(r.wrong, NULL, &sum, 1, stream)
                               : selv_stream_synchronize(stream),
                SELV_ERR_MISMATCH, rank ? "rank 0 waits in an exchange" : "different calls");
        must(selv_array_reduce_mpi(r.wrong, NULL, &sum, 1, stream));
        ring_close(&r);
    }
}

/* A page holds the flags of 64 links. */
static void flags_are_not_shared(void) {
    enum { MANY = 100 };
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    selv_exchange *all[MANY] = {NULL};
    for (int n = 0; n < 2 * MANY; n++) {
        must(selv_exchange_destroy(all[n * 7 % MANY]));
        must(selv_exchange_create(r.plan, &r.field, 1, NULL, &all[n * 7 % MANY]));
        if (n % 3) continue;
        ring_stamp(&r, n, stream);
        must(selv_exchange_run(all[n / 2 * 7 % MANY], stream));
        ring_audit(&r, n, stream);
    }
    expect(ring_wrong(&r, stream) == 0);
    for (int n = 0; n < MANY; n++) must(selv_exchange_destroy(all[n]));
    ring_close(&r);
}

int main(int argc, char **argv) {
    const char *const why = "the host signals here";
    start_mpi(&argc, &argv);
    test(no_message_is_sent, "peer sends no MPI message, and is stream-ordered where the device allows");
    test_if(streams_can_wait(), why, the_host_waits_for_nothing,
            "a rank queues 50 rounds before its neighbours begin, and they complete without its host");
    test(the_ends_may_differ, "a rank whose host signals works with neighbours whose streams do");
    test(long_messages_keep_moving, "a wait for a flag keeps another exchange's long messages moving");
    test(so_do_the_programs_own, "and the program's own messages");
    test_if(streams_can_wait(), why, a_late_failure_releases_the_stream,
            "a failure after the end releases the stream, and each kind of wait reports it once");
    test(a_round_too_many_fails, "a round that the neighbours will never run is an error");
    test_if(streams_can_wait() && ranks == 2, "for streams that wait, on two ranks", a_missing_round_is_found,
            "a stream that waits for a rank in a collective call fails both, and spoils no later call");
    test(flags_are_not_shared, "exchanges that come and go by the hundred keep their signals apart");
    return done();
}
