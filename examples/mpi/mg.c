/* The MG benchmark of the NAS Parallel Benchmarks: V-cycles for Poisson's equation on a periodic cube. */
#include "../common.h"
#include "mg_charges.h"
#include "mg_kernels.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>

static const char usage[] =
    "usage: mg [--class S|W|A|B|C | --size N --cycles K] [--max-box M] [--graph]\n"
    "  N is a power of two from 4 to 65536. The default is class S.\n"
    "  --max-box  cut the grid into boxes of up to M^3 points, in place of one for each rank\n"
    "  --graph    record a cycle once, and launch it as a graph";

static const stencil minus_a = {8.0 / 3, 0, -1.0 / 6, -1.0 / 12};
static const stencil smoother_a = {-3.0 / 8, 1.0 / 32, -1.0 / 64, 0};
static const stencil smoother_b = {-3.0 / 17, 1.0 / 33, -1.0 / 61, 0};

enum { MOST_LEVELS = 16, OVERLAP_FROM = 128 };

typedef struct problem {
    char class;
    long size, cycles;
    const stencil *smoother;
} problem;

static const problem classes[] = {{'S', 32, 4, &smoother_a},
                                  {'W', 128, 4, &smoother_a},
                                  {'A', 256, 4, &smoother_a},
                                  {'B', 256, 20, &smoother_b},
                                  {'C', 512, 20, &smoother_b}};

typedef struct field {
    selv_array *array;
    selv_exchange *halo;
} field;

typedef struct level {
    selv_grid *grid;
    selv_plan *plan;
    field u, r;
    int overlap; /* whether its messages take long enough to be worth a second launch */
} level;

typedef struct solver {
    selv_context *context;
    selv_stream *stream;
    stencil smoother;
    selv_array *v;
    selv_graph *cycle; /* or NULL */
    int coarsest;
    level levels[MOST_LEVELS]; /* finest first */
} solver;

static problem class_named(const char *name) {
    for (size_t c = 0; c < sizeof classes / sizeof *classes; c++) {
        if (classes[c].class == toupper((unsigned char)name[0]) && !name[1]) return classes[c];
    }
    stop(2, "mg: --class takes S, W, A, B or C");
}

static problem read_arguments(int argc, char **argv, bool *graph, long *max_box) {
    static const struct option options[] = {
        {"class", required_argument, NULL, 'c'},  {"size", required_argument, NULL, 'n'},
        {"cycles", required_argument, NULL, 'k'}, {"max-box", required_argument, NULL, 'b'},
        {"graph", no_argument, NULL, 'g'},        STANDARD_OPTIONS};
    problem task = classes[0];
    int by_class = 0, by_size = 0;
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 'c') task = class_named(optarg);
        if (option == 'n') task.size = number(optarg, 1L << MOST_LEVELS);
        if (option == 'k') task.cycles = number(optarg, 1000000);
        if (option == 'b') *max_box = max_box_named(optarg);
        by_class |= option == 'c';
        by_size |= option == 'n' || option == 'k';
        *graph |= option == 'g';
    }
    if (by_class && by_size) stop(2, "mg: give either --class, or --size and --cycles");
    if (task.size < 4 || task.size & (task.size - 1))
        stop(2, "mg: --size takes a power of two from 4 to 65536");
    if (task.cycles < 0) stop(2, "mg: --cycles takes a whole number from 0 to 1000000");
    return task;
}

static field create_field(const level *on, const char *name) {
    field made = {NULL, NULL};
    check(selv_grid_array_create(
        on->grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1, 1, 1}, .name = name), &made.array));
    check_collective(selv_exchange_create(on->plan, &made.array, 1, NULL, &made.halo));
    return made;
}

static void set_up(solver *mg, long n, long max_box) {
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    check(selv_context_query_mpi(mg->context, &mpi));
    check_collective(selv_grid_create(
        mg->context,
        &SELV_GRID(.extent = {n, n, n}, .periodic = {1, 1, 1}, .max_box = {max_box, max_box, max_box}),
        &mg->levels[0].grid));
    for (level *on = mg->levels;; on++, mg->coarsest++, n /= 2) {
        check_collective(selv_plan_create_halo(on->grid, &SELV_HALO(.width = {1, 1, 1}), &on->plan));
        on->u = create_field(on, "u");
        on->r = create_field(on, "r");
        on->overlap = mpi.ranks > 1 && n >= OVERLAP_FROM;
        if (n == 2) break;
        check_collective(selv_grid_coarsen(on->grid, &SELV_COARSEN(.offset = {1, 1, 1}), &on[1].grid));
    }
    check(selv_grid_array_create(mg->levels[0].grid, &SELV_ARRAY(.record = &selv_f64_record, .name = "v"),
                                 &mg->v));
    place_charges(mg->levels[0].grid, mg->v, mg->stream);
}

static void tear_down(solver *mg) {
    check(selv_graph_destroy(mg->cycle));
    for (level *on = mg->levels; on <= &mg->levels[mg->coarsest]; on++) {
        check(selv_exchange_destroy(on->u.halo));
        check(selv_exchange_destroy(on->r.halo));
        check(selv_array_release(on->u.array));
        check(selv_array_release(on->r.array));
        check(selv_plan_destroy(on->plan));
        check(selv_grid_destroy(on->grid));
    }
    check(selv_array_release(mg->v));
    check(selv_context_destroy(mg->context));
}

/* Fills the ghosts of `in`, and sets out = base + weights * in. */
static void sweep(const solver *mg, const level *on, field in, const selv_array *base, selv_array *out,
                  stencil weights) {
    if (!on->overlap) {
        check(selv_exchange_run(in.halo, mg->stream));
        check(apply(mg->stream, selv_array_owned(out), in.array, base, out, weights));
        return;
    }
    check(selv_exchange_begin(in.halo, mg->stream));
    check(apply(mg->stream, selv_plan_core(on->plan), in.array, base, out, weights));
    check(selv_exchange_end(in.halo, mg->stream));
    check(apply(mg->stream, selv_plan_rim(on->plan), in.array, base, out, weights));
}

static void find_residual(const solver *mg, const level *on) {
    sweep(mg, on, on->u, on == mg->levels ? mg->v : on->r.array, on->r.array, minus_a);
}

static void smooth(const solver *mg, const level *on) {
    sweep(mg, on, on->r, on->u.array, on->u.array, mg->smoother);
}

static void v_cycle(const solver *mg, const level *on) {
    if (on == &mg->levels[mg->coarsest]) {
        check(selv_array_zero(on->u.array, mg->stream));
    } else {
        const level *const below = on + 1;
        check(selv_exchange_run(on->r.halo, mg->stream));
        check(restrict_to(mg->stream, selv_array_owned(below->r.array), on->r.array, below->r.array));
        v_cycle(mg, below);
        check(selv_exchange_run(below->u.halo, mg->stream));
        check(prolong(mg->stream, selv_array_owned(on->u.array), below->u.array, on->u.array,
                      on == mg->levels));
        find_residual(mg, on);
    }
    smooth(mg, on);
}

static void run_cycle(const solver *mg) {
    v_cycle(mg, mg->levels);
    find_residual(mg, mg->levels);
}

static void record_cycle(solver *mg) {
    check(selv_graph_begin(mg->stream));
    run_cycle(mg);
    check(selv_graph_end(mg->stream, &mg->cycle));
}

static double residual_norm(const solver *mg, long n) {
    const selv_array *const r = mg->levels[0].r.array;
    double sum = 0;
    check(sum_squares(mg->stream, selv_array_owned(r), r, &sum));
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(sum / ((double)n * (double)n * (double)n));
}

/* Returns the seconds that it took. */
static double solve(const solver *mg, long cycles) {
    check(selv_array_zero(mg->levels[0].u.array, mg->stream));
    check(selv_stream_synchronize(mg->stream));
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    find_residual(mg, mg->levels);
    for (long cycle = 0; cycle < cycles; cycle++) {
        if (mg->cycle)
            check(selv_graph_launch(mg->cycle, mg->stream));
        else
            run_cycle(mg);
    }
    check(selv_stream_synchronize(mg->stream));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

static void describe(const solver *mg, problem task) {
    selv_context_info context = SELV_INIT(selv_context_info);
    selv_grid_info grid = SELV_INIT(selv_grid_info);
    selv_peer_info peer = SELV_INIT(selv_peer_info);
    selv_exchange_info halo = SELV_INIT(selv_exchange_info);
    check(selv_context_query(mg->context, &context));
    check(selv_grid_query(mg->levels[0].grid, &grid));
    check(selv_exchange_query(mg->levels[0].u.halo, &halo));
    check(selv_exchange_peer_query(mg->levels[0].u.halo, halo.peers - 1, &peer));
    printf("NAS MG, %ld^3 points, %ld cycles, ", task.size, task.cycles);
    if (grid.many_boxes)
        printf("%ld boxes on %d ranks\n", (long)grid.box_count, world_size());
    else
        printf("%d x %d x %d ranks\n", grid.ranks[0], grid.ranks[1], grid.ranks[2]);
    printf("backend %s (%s)\n", context.backend, context.reason);
    printf("transport %s (%s)\n", selv_transport_name(peer.transport), peer.reason);
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    bool graph = false;
    long max_box = 0;
    const problem task = read_arguments(argc, argv, &graph, &max_box);
    solver mg = {.smoother = *task.smoother};
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &mg.context));
    mg.stream = selv_context_stream(mg.context);
    set_up(&mg, task.size, max_box);
    if (world_rank() == 0) describe(&mg, task);
    if (graph) record_cycle(&mg);
    solve(&mg, 1); /* as in the original, one cycle that is not timed warms everything up */
    const double seconds = solve(&mg, task.cycles), norm = residual_norm(&mg, task.size);
    if (world_rank() == 0) printf("norm %.13e\ntime %.6f s\n", norm, seconds);
    tear_down(&mg);
    MPI_Finalize();
    return 0;
}
