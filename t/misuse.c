/* Bad input on one rank or on all: a status and a message everywhere, no hang, and no data changed. */
#include "support/kernels.h"
#include "support/ring.h"

static ring r;
static bool last;

#define refused_grid(status, words, ...) \
    refused(selv_grid_create(ctx, &SELV_GRID(__VA_ARGS__), &grid), status, words)
#define refused_plan(status, words, ...) \
    refused(selv_plan_create_halo(r.grid, &SELV_HALO(__VA_ARGS__), &plan), status, words)
#define refused_exchange(status, words, array, ...)                                                       \
    refused(                                                                                              \
        selv_exchange_create(r.plan, (selv_array *[]){array}, 1, &SELV_EXCHANGE(__VA_ARGS__), &exchange), \
        status, words)
#define refused_in_flight(call) refused(call, SELV_ERR_STATE, "an exchange in flight")

static void bad_grids(void) {
    const int64_t huge = (int64_t)1 << 30;
    selv_grid *grid = NULL;
    refused_grid(SELV_ERR_MISMATCH,
                 "selv_grid_create: the ranks disagree on the extent on axis 1: from 8 to 9",
                 .extent = {8, 8 + last});
    refused_grid(SELV_ERR_MISMATCH, "periodicity on axis 0", .extent = {8}, .periodic = {last});
    refused_grid(SELV_ERR_MISMATCH, "which rank owns which cells", .extent = {8}, .ranks = {3},
                 .splits = {(int64_t[]){2 + last, 3 - last, 3}});
    refused_grid(SELV_ERR_MISMATCH, "their own boxes", .extent = {8},
                 .box = last ? &(selv_box){{0}, {8}} : NULL);
    refused_grid(SELV_ERR_ARGUMENT,
                 last ? "create: options->extent[0] is -1" : "on rank 2: options->extent[0] is -1",
                 .extent = {last ? -1 : 8});
    refused_grid(SELV_ERR_ARGUMENT, "a grid needs cells", .periodic = {1});
    refused_grid(SELV_ERR_ARGUMENT,
                 "extent[2] is set, but the grid has only the axes 0 to 0, since options->extent[1] is 0",
                 .extent = {8, 0, 8});
    refused_grid(SELV_ERR_ARGUMENT, "3 ranks cannot fill", .extent = {8, 8}, .ranks = {2});
    refused_grid(SELV_ERR_ARGUMENT, "add up to the extent 8", .extent = {8}, .ranks = {3},
                 .splits = {(int64_t[]){4, 5, -1}});
    refused_grid(SELV_ERR_ARGUMENT, "overlap", .extent = {9},
                 .box = &(selv_box){{3L * rank - last}, {3L * rank + 3}});
    refused_grid(SELV_ERR_ARGUMENT, "uncovered", .extent = {9},
                 .box = &(selv_box){{3L * rank + last}, {3L * rank + 3}});
    refused_grid(SELV_ERR_ARGUMENT, "within the grid", .extent = {8},
                 .box = &(selv_box){{3L * rank}, {3L * rank + 3}});
    refused_grid(SELV_ERR_OVERFLOW, "more than 2^56 cells", .extent = {huge, huge, huge});
    refused(selv_grid_create(ctx, &SELV_GRID(.extent = {8}), last ? NULL : &grid), SELV_ERR_ARGUMENT,
            "is NULL");
    refused(selv_grid_coarsen(r.grid, NULL, &grid), SELV_ERR_ARGUMENT,
            "the 9 cells of axis 2 cannot be coarsened by 2");
    expect(!grid);
}

static void bad_plans(void) {
    selv_plan *plan = NULL;
    selv_grid *grid = NULL;
    refused_plan(SELV_ERR_MISMATCH, "the low width on axis 2: from 1 to 2", .width = {1, 1, 1 + last});
    refused_plan(SELV_ERR_MISMATCH, "the sides", .width = {1, 1, 1}, .sides = last ? SELV_SIDES_FACES : 0);
    refused_plan(SELV_ERR_ARGUMENT, "negative width on axis 1", .low = {1, -last});
    refused_plan(SELV_ERR_ARGUMENT, "both width and low or high", .width = {1}, .high = {2});
    refused_plan(SELV_ERR_ARGUMENT, "no side", .sides = (selv_sides)1 << 33);
    refused(last ? selv_grid_create(ctx, &SELV_GRID(.extent = {8}), &grid)
                 : selv_plan_create_halo(r.grid, NULL, &plan),
            SELV_ERR_MISMATCH, "which collective call comes next");
    expect(!plan && !grid);
}

static void bad_exchanges(void) {
    selv_array *thin = NULL, *short_one = NULL, *staggered = NULL;
    selv_plan *faces = NULL;
    selv_exchange *exchange = NULL;
    must(selv_grid_array_create(r.grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1, 1, !last}),
                                &thin));
    must(selv_grid_array_create(
        r.grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1, 1, 1}, .staggered = {last}),
        &staggered));
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {4, 4, 2}, .ghost = {1, 1, 1}), &short_one));
    must(selv_plan_create_halo(r.grid, &SELV_HALO(.width = {1, 1, 1}, .sides = SELV_SIDES_FACES), &faces));
    refused_exchange(SELV_ERR_ARGUMENT, "arrays[0] has 0 ghost layers on axis 2, the plan needs 1", thin,
                     .pick_count = 0);
    refused_exchange(SELV_ERR_ARGUMENT, "arrays[0] has 2 cells on axis 2", short_one, .pick_count = 0);
    refused_exchange(SELV_ERR_ARGUMENT, "arrays[0] is NULL", last ? NULL : r.field, .pick_count = 0);
    refused_exchange(SELV_ERR_MISMATCH, "the arrays' records", last ? r.wrong : r.field, .pick_count = 0);
    refused_exchange(SELV_ERR_MISMATCH, "staggering", staggered, .pick_count = 0);
    refused_exchange(SELV_ERR_MISMATCH, "options->reverse", r.field,
                     .reverse = last ? SELV_OP_SUM : SELV_OP_MAX);
    refused_exchange(SELV_ERR_MISMATCH, "the picks", r.field,
                     .picks = &(selv_pick){.sides = SELV_SIDES_FACES}, .pick_count = last);
    refused_exchange(SELV_ERR_ARGUMENT, "picks[0]: the 4 bytes at offset 0 are not a member", r.field,
                     .picks = &(selv_pick){.member = {.size = 4}}, .pick_count = 1);
    refused_exchange(SELV_ERR_ARGUMENT, "names array 1 of 1", r.field, .picks = &(selv_pick){.array = 1},
                     .pick_count = 1);
    refused(selv_exchange_create(last ? faces : r.plan, &r.field, 1, NULL, &exchange), SELV_ERR_MISMATCH,
            "the plan");
    refused(
        selv_exchange_create(r.plan, (selv_array *[]){r.field, r.wrong}, 1 + (size_t)last, NULL, &exchange),
        SELV_ERR_MISMATCH, "the number of arrays");
    refused(selv_exchange_create(r.plan, (selv_array *[]){r.field, r.field}, 2, NULL, &exchange),
            SELV_ERR_ARGUMENT, "the same array");
    refused(selv_exchange_create(r.plan, &r.field, 0, NULL, &exchange), SELV_ERR_ARGUMENT, "count is 0");
    refused(selv_exchange_rebind(r.exchange, &r.wrong, 1), SELV_ERR_ARGUMENT, "another record");
    refused(selv_exchange_rebind(r.exchange, &short_one, 1), SELV_ERR_ARGUMENT, "another shape");
    expect(!exchange);
    must(selv_plan_destroy(faces));
    must(selv_array_release(thin));
    must(selv_array_release(short_one));
    must(selv_array_release(staggered));
}

static void forced_transports(void) {
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    selv_peer_info peer = SELV_INIT(selv_peer_info);
    selv_exchange *exchange = NULL;
    must(selv_context_query_mpi(ctx, &mpi));
    refused_exchange(SELV_ERR_UNAVAILABLE, "self cannot reach rank", r.field,
                     .transport = SELV_TRANSPORT_SELF);
    if (!mpi.gpu_aware)
        refused_exchange(SELV_ERR_UNAVAILABLE, "forces direct, but", r.field,
                         .transport = SELV_TRANSPORT_DIRECT);
    if (mpi.gpu_aware)
        refused_exchange(SELV_ERR_MISMATCH, "the transport", r.field,
                         .transport = last ? SELV_TRANSPORT_STAGED : SELV_TRANSPORT_AUTO);
    setenv("SELV_TRANSPORT", last ? "pigeon" : "Staged", 1);
    refused_exchange(SELV_ERR_SETTING, "the choices are auto, self, direct, staged", r.field,
                     .pick_count = 0);
    setenv("SELV_TRANSPORT", "Staged", 1);
    must(selv_exchange_create(r.plan, &r.field, 1, NULL, &exchange));
    unsetenv("SELV_TRANSPORT");
    must(selv_exchange_peer_query(exchange, (size_t)(rank + 1) % 3, &peer));
    expect(peer.transport == SELV_TRANSPORT_STAGED && strstr(peer.reason, "SELV_TRANSPORT") &&
           peer.send_bytes == sizeof(double[6][6]));
    must(selv_exchange_destroy(exchange));
}

static void one_doubter_stages_all(void) {
    selv_context *context = NULL;
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    refused(
        selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.backend = last ? "abacus" : "cpu"), &context),
        SELV_ERR_ARGUMENT, "abacus");
    refused(selv_context_create_mpi(MPI_COMM_NULL, NULL, &context), SELV_ERR_ARGUMENT, "MPI_COMM_NULL");
    must(selv_context_create_mpi(
        MPI_COMM_WORLD,
        &SELV_CONTEXT(.backend = rank ? "strict" : "cpu", .gpu_aware_mpi = last ? SELV_NO : SELV_YES),
        &context));
    must(selv_context_query_mpi(context, &mpi));
    expect(!mpi.gpu_aware && (last || strstr(mpi.gpu_aware_reason, "on rank 2")));
    ring mixed = ring_open(context, 4, ALL_AROUND, true);
    expect(ring_fills(&mixed, selv_context_stream(context)));
    must(selv_context_destroy(context));
    selv_plan *plan = NULL;
    refused(selv_plan_create_halo(mixed.grid, NULL, &plan), SELV_ERR_STATE, "the context has been destroyed");
    ring_close(&mixed);
}

static void wrong_states(void) {
    int arrived = 0;
    refused(selv_exchange_end(r.exchange, stream), SELV_ERR_STATE,
            "selv_exchange_end: the exchange is not in flight");
    refused(selv_exchange_test(r.exchange, &arrived), SELV_ERR_STATE, "not in flight");
    refused(selv_exchange_begin(r.exchange, NULL), SELV_ERR_ARGUMENT, "stream is NULL");
    must(selv_exchange_begin(r.exchange, stream));
    if (last) {
        refused(selv_exchange_begin(r.exchange, stream), SELV_ERR_STATE,
                "selv_exchange_begin: the exchange is in flight");
        refused(selv_exchange_run(r.exchange, stream), SELV_ERR_STATE, "is in flight");
        refused(selv_exchange_rebind(r.exchange, &r.field, 1), SELV_ERR_STATE, "is in flight");
        refused(selv_exchange_destroy(r.exchange), SELV_ERR_STATE, "is in flight");
    }
    must(selv_exchange_end(r.exchange, stream));
}

static void whole_writes_in_flight(void) {
    selv_array *twin = NULL, *line = NULL, *order = NULL;
    selv_plan *plan = NULL;
    selv_exchange *listed = NULL;
    must(selv_array_clone(r.field, &SELV_CLONE(.contents = SELV_CONTENTS_ZERO), &twin));
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i64_record, .extent = {4}), &line));
    must(selv_array_clone(line, NULL, &order));
    must(selv_plan_create_owners(
        ctx,
        &SELV_OWNERS(.ghost_count = 1, .ranks = (int[]){rank_above()}, .indices = (int64_t[]){0}, .first = 3),
        &plan));
    must(selv_exchange_create(plan, &line, 1, NULL, &listed));
    must(selv_exchange_begin(r.exchange, stream));
    must(selv_exchange_begin(listed, stream));
    refused_in_flight(selv_array_zero(r.field, stream));
    refused_in_flight(selv_array_fill(r.field, NULL, &(double){0}, stream));
    refused_in_flight(selv_array_copy(r.field, twin, stream));
    refused_in_flight(selv_array_copy_member(r.field, SELV_WHOLE, twin, SELV_WHOLE, stream));
    refused_in_flight(selv_array_broadcast(r.field, 0, stream));
    refused_in_flight(selv_array_send_receive(twin, rank_above(), r.field, rank_below(), 0, stream));
    refused_in_flight(selv_array_sort(line, SELV_WHOLE, NULL, stream));
    refused_in_flight(selv_array_sort(order, SELV_WHOLE, line, stream));
    refused_in_flight(selv_array_permute(line, order, order, stream));
    refused_in_flight(selv_array_compact(line, order, SELV_WHOLE, NULL, stream));
    refused_in_flight(selv_array_scan(line, SELV_WHOLE, order, SELV_WHOLE, SELV_SCAN_INCLUSIVE, stream));
    must(selv_array_fill(line, &SELV_PART(.box = &(selv_box){{1}, {3}}), &(int64_t){1}, stream));
    must(selv_exchange_end(listed, stream));
    must(selv_exchange_end(r.exchange, stream));
    must(selv_array_zero(line, stream));
    must(selv_exchange_destroy(listed));
    must(selv_plan_destroy(plan));
    must(selv_array_release(twin));
    must(selv_array_release(line));
    must(selv_array_release(order));
}

/* Creates, runs and destroys an exchange of a plan without a width. */
static selv_status exchange_without_width(const selv_halo_options *halo, int ghost, int staggered) {
    selv_array *array = NULL;
    selv_plan *plan = NULL;
    selv_exchange *exchange = NULL;
    must(selv_plan_create_halo(r.grid, halo, &plan));
    must(selv_grid_array_create(r.grid,
                                &SELV_ARRAY(.record = &selv_i32_record, .ghost = {0, ghost},
                                            .staggered = {0, 0, staggered}, .fill = &rank),
                                &array));
    const selv_status status = selv_exchange_create(plan, &array, 1, NULL, &exchange);
    int shared = -1;
    if (!status) must(selv_exchange_run(exchange, stream));
    must(selv_array_get(array, (int64_t[]){0, 0, 2 + staggered}, &shared, stream));
    expect(shared == (staggered ? rank_above() : rank));
    must(selv_exchange_destroy(exchange));
    must(selv_plan_destroy(plan));
    must(selv_array_release(array));
    return status;
}

static void a_forgotten_width(void) {
    refused(exchange_without_width(NULL, 1, 0), SELV_ERR_ARGUMENT, "the plan has no width");
    refused(exchange_without_width(&SELV_HALO(.sides = SELV_SIDES_FACES), last, 0), SELV_ERR_ARGUMENT,
            ".width");
    must(exchange_without_width(NULL, 0, 1));
    must(exchange_without_width(NULL, 1, 1));
}

static void nothing_has_changed(void) {
    ring_audit(&r, 1, stream);
    ring_stamp(&r, 2, stream);
    must(selv_exchange_run(r.exchange, stream));
    ring_audit(&r, 2, stream);
    expect(ring_wrong(&r, stream) == 0);
}

int main(int argc, char **argv) {
    selv_context *survivor = NULL;
    start_mpi(&argc, &argv);
    last = rank == 2;
    r = ring_open(ctx, 4, ALL_AROUND, true);
    ring_stamp(&r, 1, stream);
    must(selv_exchange_run(r.exchange, stream));
    test(bad_grids, "a bad grid is refused on every rank");
    test(bad_plans, "ranks that disagree on a plan are told on what");
    test(bad_exchanges,
         "too few ghosts, and arrays or options that differ between ranks, are refused on every rank");
    test(forced_transports, "a transport can be forced, unless it is not available");
    test(one_doubter_stages_all,
         "ranks may differ in back end, and one rank's doubt about MPI makes all stage");
    test(wrong_states, "a second begin, or an end with no begin, is a local error");
    test(whole_writes_in_flight,
         "a call that writes all of an array in flight is refused, but not one for a part");
    test(a_forgotten_width,
         "an exchange with no width is refused, unless it fills the points of a staggered array");
    test(nothing_has_changed, "after all that the data is unchanged and the exchange still works");
    ring_close(&r);
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &survivor));
    r = ring_open(survivor, 4, ALL_AROUND, true);
    done();
    /* MPI has been finalised, so any call into it would end the program with an error. */
    if (selv_exchange_run(r.exchange, selv_context_stream(survivor)) != SELV_ERR_STATE) return 1;
    must(selv_context_destroy(survivor));
    ring_close(&r);
    return 0;
}
