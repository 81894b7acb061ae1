/*
 * Times one rank's share of building a grid, a plan and an exchange, on process grids of any size. One
 * process passes for the rank 0 of many, so the collectives' own cost is not in the figures.
 */
#include "plan.h"
#include "../examples/common.h"
#include "timing.h"

enum { CELLS = 16, REPEATS = 2001 };

enum { GRID, PLAN, EXCHANGE, STEPS };

/* Returns the number of peers. */
static size_t build_once(selv_context *context, int side, double seconds[STEPS]) {
    const int64_t n = (int64_t)CELLS * side;
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    selv_array *field = NULL;
    selv_exchange *exchange = NULL;
    selv_exchange_info info = SELV_INIT(selv_exchange_info);
    double start = seconds_now();
    check(selv_grid_create(
        context, &SELV_GRID(.extent = {n, n, n}, .periodic = {1, 1, 1}, .ranks = {side, side, side}), &grid));
    seconds[GRID] = seconds_now() - start;
    check(selv_grid_array_create(grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1, 1, 1}), &field));
    start = seconds_now();
    check(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1}), &plan));
    seconds[PLAN] = seconds_now() - start;
    check(selv_exchange_create(plan, &field, 1, NULL, &exchange));
    seconds[EXCHANGE] = seconds_now() - start - seconds[PLAN];
    check(selv_exchange_query(exchange, &info));
    check(selv_exchange_destroy(exchange));
    check(selv_array_release(field));
    check(selv_plan_destroy(plan));
    check(selv_grid_destroy(grid));
    return info.peers;
}

static void measure(int side) {
    static double samples[STEPS][REPEATS];
    selv_context *context = NULL;
    size_t peers = 0;
    pretended_ranks = side * side * side;
    check(selv_context_create_mpi(MPI_COMM_SELF, &SELV_CONTEXT(.backend = "cpu"), &context));
    for (int n = 0; n < REPEATS; n++) {
        double seconds[STEPS];
        peers = build_once(context, side, seconds);
        for (int step = 0; step < STEPS; step++) samples[step][n] = 1e6 * seconds[step];
    }
    printf("%9d %6zu %9.2f %9.2f %9.2f\n", pretended_ranks, peers, median(samples[GRID], REPEATS),
           median(samples[PLAN], REPEATS), median(samples[EXCHANGE], REPEATS));
    check(selv_context_destroy(context));
}

/* The medians of the first hundred, and of the last. */
static void time_many_exchanges(void) {
    enum { EXCHANGES = 10000, TIMED = 100 };
    static selv_exchange *exchanges[EXCHANGES];
    static double samples[EXCHANGES];
    selv_context *context = NULL;
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    selv_array *field = NULL;
    pretended_ranks = 1;
    check(selv_context_create_mpi(MPI_COMM_SELF, &SELV_CONTEXT(.backend = "cpu"), &context));
    check(
        selv_grid_create(context, &SELV_GRID(.extent = {CELLS, CELLS, CELLS}, .periodic = {1, 1, 1}), &grid));
    check(selv_grid_array_create(grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1, 1, 1}), &field));
    check(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1}), &plan));
    for (int n = 0; n < EXCHANGES; n++) {
        const double start = seconds_now();
        check(selv_exchange_create(plan, &field, 1, NULL, &exchanges[n]));
        samples[n] = 1e6 * (seconds_now() - start);
    }
    printf("exchanges of one rank: the first %.2f, the %dth %.2f\n", median(samples, TIMED), EXCHANGES,
           median(samples + EXCHANGES - TIMED, TIMED));
    for (int n = 0; n < EXCHANGES; n++) check(selv_exchange_destroy(exchanges[n]));
    check(selv_array_release(field));
    check(selv_plan_destroy(plan));
    check(selv_grid_destroy(grid));
    check(selv_context_destroy(context));
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    static const struct option options[] = {{"quick", no_argument, NULL, 'q'}, STANDARD_OPTIONS};
    size_t repeats = 5;
    while (next_option(argc, argv, options, "usage: plan [--quick]") != -1) repeats = 1;
    printf("%9s %6s %9s %9s %9s  (microseconds)\n", "ranks", "peers", "grid", "plan", "exchange");
    measure(4);
    measure(100);
    time_many_exchanges();
    time_growth(repeats);
    time_regridding(repeats);
    MPI_Finalize();
    return 0;
}
