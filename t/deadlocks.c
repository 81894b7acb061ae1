/* Ranks that would wait for each other for ever get an error, and can go on. It needs three ranks. */
#include "support/kit.h"
#include "support/ring.h"

#include <time.h>

/* Each rank sends a new line round the ring, and expects exactly that to arrive. */
static bool a_later_message_is_right(void) {
    static int64_t first;
    first += 1000;
    selv_array *const array = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, first + 100L * rank, 5 + rank);
    must(selv_array_send_receive(array, rank_above(), array, rank_below(), 0, stream));
    const bool right = holds_line(array, first + 100L * rank_below(), 5 + rank_below());
    must(selv_array_release(array));
    return right;
}

static void expect_deadlock(selv_status status, const char *remedy) {
    refused(status, SELV_ERR_MISMATCH, "deadlock");
    expect(strstr(selv_error_message(), remedy) && kit_is_intact());
}

static void a_ring_that_sends_first(void) {
    kit_open(ctx);
    expect_deadlock(selv_array_send(kit.line, rank_above(), 0, stream), "selv_array_send_receive()");
    expect(a_later_message_is_right());
    expect_deadlock(selv_jagged_receive(kit.jagged, rank_below(), 0, stream), "selv_jagged_send_receive()");
    expect(a_later_message_is_right());
    kit_close();
}

/* Rank 2 is no part of the circle, and its send is received afterwards. */
static void a_pair_that_sends_first(void) {
    selv_array *const array = line_of((form){SELV_AOS, SELV_SPACE_DEVICE}, 100L * rank + 1, 4);
    kit_open(ctx);
    if (rank < 2)
        expect_deadlock(selv_array_send(kit.line, 1 - rank, 0, stream), "selv_array_send_receive()");
    if (rank == 0) must(selv_array_receive(array, 2, 0, stream));
    if (rank == 2) must(selv_array_send(array, 0, 0, stream));
    expect(holds_line(array, rank == 1 ? 101 : 201, 4));
    MPI_Barrier(MPI_COMM_WORLD);
    expect(a_later_message_is_right());
    must(selv_array_release(array));
    kit_close();
}

/* Rank 0 waits for 1, and 1 for 2, for longer than it takes to find a circle. */
static void a_slow_chain_is_no_circle(void) {
    selv_array *const array = line_of((form){SELV_AOS, SELV_SPACE_DEVICE}, 100L * rank + 1, 4);
    if (rank == 2) nanosleep(&(struct timespec){.tv_nsec = 400000000}, NULL);
    if (rank < 2) must(selv_array_send(array, rank + 1, 0, stream));
    if (rank > 0) must(selv_array_receive(array, rank - 1, 0, stream));
    expect(holds_line(array, rank == 2 ? 101 : 1, 4) && a_later_message_is_right());
    must(selv_array_release(array));
}

enum { COLLECTIVE_CALLS = 17 };

static selv_status collective_call(int which) {
    selv_reduction sum = {.op = SELV_OP_SUM};
    switch (which) {
    case 0: return selv_swarm_migrate(kit.swarm, stream);
    case 1: return selv_swarm_migrate_to(kit.swarm, kit.order, SELV_WHOLE, stream);
    case 2: return selv_swarm_add_ghosts(made.swarm, 1, stream, &made.plan);
    case 3: return selv_swarm_create(ctx, &kit.twin, 1, NULL, &made.swarm);
    case 4: return selv_array_reduce_mpi(kit.field, NULL, &sum, 1, stream);
    case 5: return selv_array_broadcast(kit.twin, 0, stream);
    case 6: return selv_jagged_broadcast(kit.jagged, 0, stream);
    case 7: return selv_jagged_exchange(kit.jagged, kit.lists, stream);
    case 8: return selv_grid_create(ctx, &SELV_GRID(.extent = {9}), &made.grid);
    case 9: return selv_grid_coarsen(kit.grid, NULL, &made.grid);
    case 10: return selv_plan_create_halo(kit.grid, &SELV_HALO(.width = {1}), &made.plan);
    case 11: return selv_plan_create_lists(ctx, NULL, &made.plan);
    case 12: return selv_plan_create_owners(ctx, NULL, &made.plan);
    case 13: return selv_plan_create_ids(ctx, NULL, &made.plan);
    case 14: return selv_exchange_create(kit.plan, &kit.field, 1, NULL, &made.exchange);
    case 15: return selv_exchange_tune(kit.exchange, stream);
    default: return selv_context_report_mpi(ctx, stderr);
    }
}

static int64_t particles_of_all(const selv_swarm *swarm) {
    int64_t count = selv_swarm_owned(swarm).box.hi[0];
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return count;
}

/* Each pair of calls, with one rank or another in the odd one. A true migration then finds no stray counts.
 */
static void different_collective_calls(void) {
    kit_open(ctx);
    must(selv_array_clone(kit.line, NULL, &made.line));
    must(selv_swarm_create(ctx, &made.line, 1,
                           &SELV_SWARM(.grid = kit.grid, .position = SELV_MEMBER(cell, u)), &made.swarm));
    must(selv_swarm_migrate(made.swarm, stream));
    const int64_t at_home = length_of(made.line);
    for (int usual = 0; usual < COLLECTIVE_CALLS; usual++) {
        for (int odd = 0; odd < COLLECTIVE_CALLS; odd++) {
            if (odd == usual) continue;
            refused(collective_call(rank == (usual + odd) % ranks ? odd : usual), SELV_ERR_MISMATCH, "");
            if (odd > 2 && usual > 2) continue;
            must(selv_swarm_migrate(made.swarm, stream));
            expect(length_of(made.line) == at_home);
        }
        expect(kit_is_intact() && a_later_message_is_right());
    }
    must(selv_swarm_migrate(kit.swarm, stream));
    expect(length_of(kit.line) == at_home && particles_of_all(kit.swarm) == (int64_t)KIT_CELLS * ranks);
    kit_close();
}

/* Rank 0 migrates, while rank 1 runs an exchange with it and rank 2 sends to it. */
static void a_collective_call_beside_other_waits(void) {
    ring r = ring_open(ctx, 4, SELV_HALO(.low = {0, 0, 1}), false);
    kit_open(ctx);
    expect(ring_fills(&r, stream));
    const selv_status status = rank == 0   ? selv_swarm_migrate(kit.swarm, stream)
                               : rank == 1 ? selv_exchange_run(r.exchange, stream)
                                           : selv_array_send(kit.line, 0, 0, stream);
    refused(status, SELV_ERR_MISMATCH,
            rank ? "for rank 0, which is in a collective call" : "rank 1 waits in an exchange");
    expect(kit_is_intact() && a_later_message_is_right());
    must(selv_swarm_migrate(kit.swarm, stream));
    expect(particles_of_all(kit.swarm) == (int64_t)KIT_CELLS * ranks);
    kit_close();
    ring_close(&r);
}

/* Rank 1 asks rank 0 why it is late. Rank 0 reads that only when it has sent its data and is in a collective
 * call. */
static void a_late_rank_is_no_deadlock(void) {
    ring r = ring_open(ctx, 4, ALL_AROUND, true);
    selv_reduction sum = {.op = SELV_OP_SUM};
    if (rank == 0) nanosleep(&(struct timespec){1, 300000000}, NULL);
    expect(ring_fills(&r, stream));
    if (rank > 0) nanosleep(&(struct timespec){0, 50000000}, NULL);
    must(selv_array_reduce_mpi(r.wrong, NULL, &sum, 1, stream));
    expect(sum.integer == 0 && ring_fills(&r, stream));
    ring_close(&r);
}

/* Rank 2 waits in a call of the program's own, and so comes to the reduction only when rank 1 has given up.
 */
static void a_rank_that_stays_away(void) {
    selv_context *context = NULL;
    selv_reduction sum = {.op = SELV_OP_SUM};
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    selv_stream *const on = selv_context_stream(context);
    ring r = ring_open(context, 4, SELV_HALO(.low = {0, 0, 1}), false);
    if (rank == 1) {
        refused(selv_exchange_run(r.exchange, on), SELV_ERR_MISMATCH, "different calls");
        MPI_Send(NULL, 0, MPI_BYTE, 2, 0, MPI_COMM_WORLD);
    }
    if (rank == 2) MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    refused(selv_array_reduce_mpi(r.wrong, NULL, &sum, 1, on), rank == 1 ? SELV_ERR_STATE : SELV_ERR_MISMATCH,
            rank == 1 ? "can only be destroyed" : "rank 1 waits in an exchange");
    MPI_Barrier(MPI_COMM_WORLD);
    ring_close(&r);
    must(selv_context_destroy(context));
}

/* On strict the ranks also wait for each other to unmap their buffers. A migration has counts to send. */
static void a_collective_call_beside_a_destruction(void) {
    for (int strict = 0; strict < 2; strict++) {
        selv_context *context = NULL;
        selv_array *to = NULL;
        selv_swarm *swarm = NULL;
        must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.backend = strict ? "strict" : "cpu"),
                                     &context));
        selv_stream *const on = selv_context_stream(context);
        must(selv_array_create(
            context, &SELV_ARRAY(.record = &selv_i32_record, .extent = {3}, .fill = &(int){rank_above()}),
            &to));
        must(selv_swarm_create(context, &to, 1, NULL, &swarm));
        must(selv_swarm_migrate_to(swarm, to, SELV_WHOLE, on));
        must(selv_array_fill(to, NULL, &(int){rank_above()}, on));
        if (rank == 0)
            refused(strict ? selv_swarm_migrate_to(swarm, to, SELV_WHOLE, on)
                           : selv_array_reduce_mpi(to, NULL, &(selv_reduction){.op = SELV_OP_SUM}, 1, on),
                    SELV_ERR_MISMATCH, "rank 1 has destroyed its context");
        must(selv_swarm_destroy(swarm));
        must(selv_array_release(to));
        must(selv_context_destroy(context));
    }
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(a_ring_that_sends_first, "a ring that all send first, or all receive first, is told of the remedy");
    test(a_pair_that_sends_first, "so is a pair, while a rank that only waits for one of them is served");
    test(a_slow_chain_is_no_circle, "ranks that wait in a chain for a slow one get their data");
    test(different_collective_calls,
         "ranks in any two different collective calls are told, and nothing is spoilt");
    test(a_collective_call_beside_other_waits,
         "so are ranks that wait in an exchange or a send for one in a collective call");
    test(a_late_rank_is_no_deadlock, "a rank that is only late for an exchange causes no error");
    test(a_rank_that_stays_away, "the waiting rank gets its error even if a third is busy elsewhere");
    test(a_collective_call_beside_a_destruction,
         "a collective call fails if the other ranks destroy their contexts instead");
    return done();
}
