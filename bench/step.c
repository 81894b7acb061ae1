/* Verifies and times what the host adds to a short time step: launches, graphs, and a reduction that it waits
 * for. */
#include "../examples/common.h"
#include "step_gpu.h"
#include "step_kernels.h"
#include "timing.h"

#include <math.h>
#include <stdbool.h>

static const char usage[] = "usage: step [--tsv] [--repeats N]\n"
                            "  --tsv      print test, method and microseconds, with tabs and no header\n"
                            "  --repeats  the timed batches of each method (50)";

enum { SIDE = 64, STEPS = 100, STEPS_IN_GRAPH = 10, LAUNCHES = 500, DOTS = 20 };

typedef struct bench {
    selv_context *context;
    selv_stream *stream;
    selv_plan *plan;
    selv_exchange *halo;
    selv_graph *graph;
    selv_array *fields[2], *plain[2]; /* the latter have no ghosts */
    const double *data[2];            /* theirs */
    dot_scratch *scratch;
    double *pinned, product;
} bench;

/* `run` does `count` of what is timed. The stream is synchronised afterwards. */
typedef struct method {
    const char *test, *name;
    void (*run)(bench *it);
    int count;
    bool needs_gpu;
} method;

static void queue_steps(const bench *it, int steps) {
    for (int n = 0; n < steps; n++) {
        selv_array *const now = it->fields[n % 2], *const next = it->fields[!(n % 2)];
        check(selv_exchange_rebind(it->halo, &now, 1));
        check(selv_exchange_begin(it->halo, it->stream));
        check(diffuse(it->stream, selv_plan_core(it->plan), now, next));
        check(selv_exchange_end(it->halo, it->stream));
        check(diffuse(it->stream, selv_plan_rim(it->plan), now, next));
    }
}

static void step_eagerly(bench *it) {
    queue_steps(it, STEPS);
}

static void step_by_graph(bench *it) {
    for (int n = 0; n < STEPS / STEPS_IN_GRAPH; n++) check(selv_graph_launch(it->graph, it->stream));
}

static void dot_by_library(bench *it) {
    for (int n = 0; n < DOTS; n++)
        check(dot(it->stream, selv_array_owned(it->plain[0]), it->plain[0], it->plain[1], &it->product));
}

static void launch_by_library(bench *it) {
    for (int n = 0; n < LAUNCHES; n++) check(do_nothing(it->stream, selv_range_1d(1), it->plain[0]));
}

#ifdef BENCH_WITH_GPU
static void dot_by_hand(bench *it) {
    for (int n = 0; n < DOTS; n++)
        gpu_dot(selv_stream_native(it->stream), it->data[0], it->data[1], SIDE * SIDE * SIDE, it->scratch,
                it->pinned);
}

static void launch_by_hand(bench *it) {
    void *const native = selv_stream_native(it->stream);
    for (int n = 0; n < LAUNCHES; n++) gpu_do_nothing(native, it->data[0]);
}
#endif

static const method methods[] = {{"step", "graph", step_by_graph, STEPS, false},
                                 {"step", "eager", step_eagerly, STEPS, false},
                                 {"dot", "selvage", dot_by_library, DOTS, false},
#ifdef BENCH_WITH_GPU
                                 {"dot", "pinned", dot_by_hand, DOTS, true},
                                 {"launch", "plain", launch_by_hand, LAUNCHES, true},
#endif
                                 {"launch", "selvage", launch_by_library, LAUNCHES, false}};

enum { METHODS = sizeof methods / sizeof *methods };

static void *zeroed_block(const bench *it, selv_space space, size_t bytes) {
    void *block = NULL;
    check(
        selv_alloc(selv_context_allocator(it->context, space), bytes, &SELV_BLOCK(.zero = 1), NULL, &block));
    return block;
}

static void open_bench(bench *it) {
    selv_grid *grid = NULL;
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &it->context));
    it->stream = selv_context_stream(it->context);
    check_collective(selv_grid_create(
        it->context, &SELV_GRID(.extent = {SIDE, SIDE, SIDE}, .periodic = {1, 1, 1}), &grid));
    check_collective(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1}), &it->plan));
    for (int n = 0; n < 2; n++) {
        selv_array_info info = SELV_INIT(selv_array_info);
        check(selv_grid_array_create(grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1, 1, 1}),
                                     &it->fields[n]));
        check(selv_grid_array_create(grid, &SELV_ARRAY(.record = &selv_f64_record), &it->plain[n]));
        check(seed(it->stream, selv_array_owned(it->plain[n]), it->plain[n]));
        check(selv_array_query(it->plain[n], &info));
        it->data[n] = info.data;
    }
    check_collective(selv_exchange_create(it->plan, it->fields, 1, NULL, &it->halo));
    check(selv_grid_destroy(grid));
    it->scratch = zeroed_block(it, SELV_SPACE_DEVICE, sizeof *it->scratch);
    it->pinned = zeroed_block(it, SELV_SPACE_PINNED, sizeof *it->pinned);
    check(selv_graph_begin(it->stream));
    queue_steps(it, STEPS_IN_GRAPH);
    check(selv_graph_end(it->stream, &it->graph));
}

static void close_bench(const bench *it) {
    check(selv_graph_destroy(it->graph));
    check(selv_exchange_destroy(it->halo));
    check(selv_plan_destroy(it->plan));
    for (int n = 0; n < 2; n++) {
        check(selv_array_release(it->fields[n]));
        check(selv_array_release(it->plain[n]));
    }
    check(selv_free(selv_context_allocator(it->context, SELV_SPACE_DEVICE), it->scratch, it->stream));
    check(selv_free(selv_context_allocator(it->context, SELV_SPACE_PINNED), it->pinned, it->stream));
    check(selv_context_destroy(it->context));
}

/* Diffusion keeps the sum only if the ghosts are right. It returns the sum of the squares. */
static double verify_steps(bench *it, void (*run)(bench *it)) {
    const selv_range owned = selv_array_owned(it->fields[0]);
    double before = 0, after = 0, squares = 0;
    check(seed(it->stream, owned, it->fields[0]));
    check(add_up(it->stream, owned, it->fields[0], &before));
    run(it);
    check(add_up(it->stream, owned, it->fields[0], &after));
    check(dot(it->stream, owned, it->fields[0], it->fields[0], &squares));
    if (!(fabs(after / before - 1) < 1e-12)) die("verification failed: the steps lose heat");
    return squares;
}

static void verify_dots(const bench *it) {
    double *const values = allocate((size_t)SIDE * SIDE * SIDE, sizeof *values), product = 0;
    check(selv_array_export(it->plain[0], NULL, values, it->stream));
    for (int n = 0; n < SIDE * SIDE * SIDE; n++) product += values[n] * values[n];
    free(values);
    if (it->product != product || (selv_stream_native(it->stream) && *it->pinned != product))
        die("verification failed: a dot product is wrong");
}

/* The methods take turns. The first batch of each is not timed. */
static void race(bench *it, long repeats, bool tsv) {
    const bool gpu = selv_stream_native(it->stream);
    double *const samples = allocate(METHODS * (size_t)repeats, sizeof *samples);
    for (long n = -1; n < repeats; n++) {
        for (int m = 0; m < METHODS; m++) {
            const double start = seconds_now();
            if (gpu || !methods[m].needs_gpu) methods[m].run(it);
            check(selv_stream_synchronize(it->stream));
            if (n >= 0) samples[m * repeats + n] = 1e6 * (seconds_now() - start) / methods[m].count;
        }
    }
    verify_dots(it);
    if (!tsv) printf("%-8s %-8s %12s\n", "test", "method", "microseconds");
    for (int m = 0; m < METHODS; m++) {
        if (gpu || !methods[m].needs_gpu)
            printf(tsv ? "%s\t%s\t%.2f\n" : "%-8s %-8s %12.2f\n", methods[m].test, methods[m].name,
                   median(samples + m * repeats, (size_t)repeats));
    }
    free(samples);
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"tsv", no_argument, NULL, 't'}, {"repeats", required_argument, NULL, 'r'}, STANDARD_OPTIONS};
    int threading = 0;
    long repeats = 50;
    bool tsv = false;
    bench it = {0};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        tsv |= option == 't';
        if (option == 'r' && (repeats = number(optarg, 1000000)) < 1) stop(2, usage);
    }
    if (world_size() > 1) stop(2, "step: run it on one rank");
    open_bench(&it);
    if (verify_steps(&it, step_by_graph) != verify_steps(&it, step_eagerly))
        die("verification failed: the graph's steps differ");
    race(&it, repeats, tsv);
    close_bench(&it);
    MPI_Finalize();
    return 0;
}
