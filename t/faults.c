/* What an exchange asks of its back end, and what the ranks see when that fails on one of them. */
#include "support/kernels.h"
#include "support/plain_backend.h"
#include "support/ring.h"

static selv_context *context;
static selv_stream *on;

static void a_warm_exchange_only_runs(void) {
    ring r = ring_open(context, 16, ALL_AROUND, true);
    selv_array *arrays[3] = {r.field, r.wrong};
    selv_exchange *exchange = NULL;
    must(selv_grid_array_create(
        r.grid, &SELV_ARRAY(.record = &cell_record, .ghost = {1, 1, 1}, .layout = SELV_AOSOA), &arrays[2]));
    must(selv_exchange_create(r.plan, arrays, 3, NULL, &exchange));
    const uint64_t blocks = info_of(selv_context_allocator(context, SELV_SPACE_DEVICE)).allocations;
    plain = (plain_counts){0};
    must(selv_exchange_run(exchange, on));
    expect(plain.launches == 3 && plain.allocations == 0 && plain.copies[SELV_DEVICE_TO_HOST] == 1 &&
           plain.copies[SELV_HOST_TO_DEVICE] == 1);
    expect(info_of(selv_context_allocator(context, SELV_SPACE_DEVICE)).allocations == blocks);
    must(selv_exchange_destroy(exchange));
    must(selv_array_release(arrays[2]));
    ring_close(&r);
}

static void creation_fails_everywhere(void) {
    ring r = ring_open(context, 16, ALL_AROUND, true);
    selv_exchange *exchange = NULL;
    long faults = 0;
    while (!exchange) {
        plain.fail_in = rank == 1 ? ++faults : 0;
        const selv_status status = selv_exchange_create(r.plan, &r.field, 1, NULL, &exchange);
        if (status) refused(status, SELV_ERR_DEVICE, "a planted fault");
    }
    plain.fail_in = 0;
    expect(rank != 1 || faults > 5);
    ring_stamp(&r, 1, on);
    must(selv_exchange_run(exchange, on));
    ring_audit(&r, 1, on);
    expect(ring_wrong(&r, on) == 0);
    must(selv_exchange_destroy(exchange));
    expect(has_live_blocks(context));
    ring_close(&r);
    expect(!has_live_blocks(context));
}

/* A round is a pack, a copy out, the local move, a copy in and an unpack. */
static void a_failure_in_flight_is_passed_on(void) {
    for (long step = 1; step <= 10; step++) {
        ring r = ring_open(context, step > 5 ? 128 : 4, ALL_AROUND, true);
        selv_status status = SELV_OK;
        ring_stamp(&r, 1, on);
        plain.fail_in = rank == 1 ? (step - 1) % 5 + 1 : 0;
        for (int round = 0; round < 2 && !status; round++) status = selv_exchange_run(r.exchange, on);
        refused(status, rank == 1 ? SELV_ERR_DEVICE : SELV_ERR_PEER,
                rank == 1 ? "a planted fault" : "has failed on rank"); /* or on the third, in turn */
        refused(selv_exchange_begin(r.exchange, on), SELV_ERR_STATE, "broken");
        r.filled = selv_array_owned(r.field).box;
        ring_audit(&r, 1, on);
        expect(ring_wrong(&r, on) == 0);
        MPI_Barrier(MPI_COMM_WORLD);
        ring_close(&r);
    }
}

/* Messages go up the line only, so rank 0 hears nothing from rank 1 but its notice. */
static void a_one_way_sender_is_told(void) {
    ring r = ring_open(context, 256, SELV_HALO(.low = {0, 0, 1}), false);
    selv_status status = SELV_OK;
    plain.fail_in = rank == 1 ? 4 : 0;
    for (int round = 0; round < 5 && !status; round++) status = selv_exchange_run(r.exchange, on);
    refused(status, rank == 1 ? SELV_ERR_DEVICE : SELV_ERR_PEER,
            rank == 1 ? "a planted fault" : "has failed on rank 1");
    ring_close(&r);
}

/* Rank 1 gives up, and destroys everything, before rank 2 has asked for its message. */
static void an_open_send_keeps_its_memory(void) {
    selv_context *brief = NULL;
    must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.backend = "plain"), &brief));
    selv_stream *const its = selv_context_stream(brief);
    ring r = ring_open(brief, 256, SELV_HALO(.low = {0, 0, 1}), false);
    ring_stamp(&r, 1, its);
    plain.fail_in = rank == 0;
    for (int turn = 0; turn < 2; turn++) {
        if (turn == (rank == 2)) {
            const selv_status status = selv_exchange_run(r.exchange, its);
            expect(status == (rank == 0 ? SELV_ERR_DEVICE : rank == 1 ? SELV_ERR_PEER : SELV_OK));
            if (rank == 2) ring_audit(&r, 1, its);
            expect(ring_wrong(&r, its) == 0);
            ring_close(&r);
            must(selv_context_destroy(brief));
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Rank 1 has sent rank 2 its data, and has failed and destroyed its exchange, before rank 2 begins. */
static void a_late_sender_is_told(void) {
    selv_context *brief = NULL;
    must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.backend = "plain"), &brief));
    ring r = ring_open(brief, 256, ALL_AROUND, false);
    plain.fail_in = rank == 0;
    for (int turn = 0; turn < 2; turn++) {
        if (turn == (rank == 2)) {
            if (rank == 1) must(selv_exchange_begin(r.exchange, selv_context_stream(brief)));
            const selv_status status =
                (rank == 1 ? selv_exchange_end : selv_exchange_run)(r.exchange, selv_context_stream(brief));
            expect(status == (rank == 0 ? SELV_ERR_DEVICE : SELV_ERR_PEER));
            ring_close(&r);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    must(selv_context_destroy(brief));
}

/* Rank 0 fails before it sends, and its notice is left with peers that never begin. */
static void leave_a_notice(selv_context *in) {
    ring r = ring_open(in, 4, ALL_AROUND, true);
    plain.fail_in = rank == 0;
    if (rank == 0) expect(selv_exchange_run(r.exchange, selv_context_stream(in)) == SELV_ERR_DEVICE);
    MPI_Barrier(MPI_COMM_WORLD);
    ring_close(&r);
}

static void exchange_afresh(selv_context *in) {
    ring r = ring_open(in, 4, ALL_AROUND, true);
    expect(ring_fills(&r, selv_context_stream(in)));
    ring_close(&r);
}

static void leftovers_reach_no_later_exchange(void) {
    enum { MOST_EXCHANGES = 16377, NEAR = 4 };
    selv_context *brief = NULL;
    for (int turn = 0; turn < 2; turn++) {
        must(selv_context_destroy(brief));
        must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.backend = "plain"), &brief));
        if (turn) exchange_afresh(brief);
        leave_a_notice(brief);
    }
    /* The tags come round again. */
    ring lone = ring_open(brief, 4, SELV_HALO(.low = {1}), false);
    for (int n = 0; n < MOST_EXCHANGES - NEAR; n++) {
        must(selv_exchange_destroy(lone.exchange));
        must(selv_exchange_create(lone.plan, &lone.field, 1, NULL, &lone.exchange));
    }
    ring_close(&lone);
    for (int n = 0; n < 2 * NEAR; n++) exchange_afresh(brief);
    must(selv_context_destroy(brief));
}

int main(int argc, char **argv) {
    const selv_backend backend = plain_backend("plain");
    must(selv_backend_register(&backend));
    start_mpi(&argc, &argv);
    must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.backend = "plain", .pool = SELV_NO),
                                 &context));
    on = selv_context_stream(context);
    test(a_warm_exchange_only_runs,
         "a warm exchange of several arrays allocates nothing and launches three times");
    test(creation_fails_everywhere,
         "a fault at any step of creation on one rank fails it on all, and leaks nothing");
    test(a_failure_in_flight_is_passed_on,
         "a fault in flight reaches the neighbours, and leaves owned cells intact");
    test(a_one_way_sender_is_told, "a rank that only sends is told too");
    test(a_late_sender_is_told, "so is one whose send nobody will take");
    test(an_open_send_keeps_its_memory, "a send that a broken exchange leaves open still delivers its data");
    test(leftovers_reach_no_later_exchange,
         "what a broken exchange leaves in MPI reaches no later exchange, in its context or the next");
    must(selv_context_destroy(context));
    return done();
}
