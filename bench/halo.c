/* Verifies and times a full periodic halo update, beside the code that one would otherwise write. */
#include "halo.h"

#include "timing.h"

#include <inttypes.h>
#include <string.h>

static const char usage[] =
    "usage: halo [--tsv] [--variants | --queued] [--case NAME] [--split slowest|fastest] [--repeats N]\n"
    "  --case      only small, medium, wide or large; or on one rank, boxes (halos and a stencil over many "
    "boxes),\n"
    "              transpose (LAYOUT-A swaps the axes 0 and A of a cube of complex numbers)\n"
    "              or axes (faces of four and six axes, and a stencil of six)\n"
    "  --tsv       print case, method and microseconds, with tabs and no header\n"
    "  --variants  in place of the baselines, time other layouts, sizes, types and transports\n"
    "  --queued    queue 50 exchanges before each wait; METHOD-host is the time until they are queued\n"
    "  --split     the axis along which several ranks stand (slowest)\n"
    "  --repeats   the timed exchanges of each method (500 on a GPU alone, else 50), or with --queued the "
    "timed waits (10)";

static const halo_case cases[] = {
    {"small", 64, 1, 1}, {"medium", 128, 2, 5}, {"wide", 256, 3, 8}, {"large", 512, 1, 1}};

static const method *const baselines[] = {&selvage_method,
#ifdef BENCH_WITH_GPU
                                          &fused_method,
                                          &fused_staged_method,
                                          &source_to_ghosts_method,
                                          &ipc_method,
                                          &buffered_method,
                                          &pack_unpack_method,
#endif
                                          &datatypes_method,
                                          &packed_method,
#ifdef BENCH_WITH_PETSC
                                          &petsc_method,
#endif
                                          NULL};

static const method *const variants[] = {&selvage_method, &aos_method,   &aosoa_method,
                                         &odd_method,     &float_method, &direct_method,
                                         &staged_method,  &copy_method,  NULL};

static const method *const queued[] = {&selvage_method, &graph_method,
#ifdef BENCH_WITH_GPU
                                       &ipc_method,     &source_to_ghosts_method,
#endif
                                       &packed_method,  NULL};

enum { CASES = sizeof cases / sizeof *cases, MOST_METHODS = 16, ROUNDS = 5, WARM_UP = 3 };

typedef struct settings {
    bool tsv, variants, queued;
    const halo_case *only;
    void (*other)(const problem *task, long repeats, bool tsv); /* in place of the standard cases */
    int split;
    long repeats;
} settings;

typedef struct entrant {
    const method *does;
    problem task;
    state *own;
    int exchanges; /* before each wait */
    double *samples, *host_samples;
    size_t taken;
} entrant;

static const halo_case *case_named(const char *name) {
    for (int c = 0; c < CASES; c++) {
        if (strcmp(name, cases[c].name) == 0) return &cases[c];
    }
    stop(2, usage);
}

static int axis_named(const char *name) {
    if (strcmp(name, "fastest") == 0) return 0;
    if (strcmp(name, "slowest") == 0) return 2;
    stop(2, usage);
}

static settings read_arguments(int argc, char **argv) {
    static const struct option options[] = {{"tsv", no_argument, NULL, 't'},
                                            {"variants", no_argument, NULL, 'v'},
                                            {"case", required_argument, NULL, 'c'},
                                            {"split", required_argument, NULL, 's'},
                                            {"repeats", required_argument, NULL, 'r'},
                                            {"queued", no_argument, NULL, 'q'},
                                            STANDARD_OPTIONS};
    settings given = {.split = 2};
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 't') given.tsv = true;
        if (option == 'v') given.variants = true;
        if (option == 'q') given.queued = true;
        if (given.queued && given.variants) stop(2, usage);
        if (option == 'c')
            given.other = !strcmp(optarg, "boxes")       ? time_boxes
                          : !strcmp(optarg, "transpose") ? time_transpositions
                          : !strcmp(optarg, "axes")      ? time_axes
                                                         : NULL;
        if (option == 'c' && !given.other) given.only = case_named(optarg);
        if (given.other && (given.queued || given.variants || world_size() > 1)) stop(2, usage);
        if (option == 's') given.split = axis_named(optarg);
        if (option == 'r') given.repeats = number(optarg, 1000000);
        if (option == 'r' && given.repeats < 1) stop(2, usage);
    }
    return given;
}

static void run_all(const entrant *one) {
    for (int n = 0; n < (one->does->whole_queue ? 1 : one->exchanges); n++)
        one->does->run(&one->task, one->own);
}

static void verify(const entrant *one, int trial) {
    const problem *const task = &one->task;
    paint_fields(task, trial);
    if (one->does->mirror) one->does->mirror(task, one->own, true);
    run_all(one);
    if (one->does->mirror) one->does->mirror(task, one->own, false);
    const int64_t wrong = wrong_scalars(task, trial);
    if (wrong)
        fprintf(stderr, "%s, %s: %" PRId64 " scalars are wrong\n", task->is.name, one->does->name, wrong);
    if (wrong) die("verification failed");
}

static void enter(entrant *one, int trial, long repeats) {
    if (one->does->as) {
        one->task.as = *one->does->as;
        one->task.is.n += one->task.as.odd;
        create_fields(&one->task);
    }
    one->own = one->does->open(&one->task);
    one->samples = allocate((size_t)repeats, sizeof(double));
    one->host_samples = allocate((size_t)repeats, sizeof(double));
    if (!one->does->yardstick) verify(one, trial);
}

static void leave(const entrant *one) {
    one->does->close(one->own);
    if (one->does->as) release_fields(&one->task);
    free(one->samples);
    free(one->host_samples);
}

/* From the first call until the last has returned, and until the stream is synchronised. */
static void time_once(entrant *one) {
    if (one->task.ranks > 1) MPI_Barrier(MPI_COMM_WORLD);
    const double start = seconds_now();
    run_all(one);
    const double queued_at = seconds_now();
    check(selv_stream_synchronize(one->task.stream));
    one->samples[one->taken] = (seconds_now() - start) / one->exchanges;
    one->host_samples[one->taken] = (queued_at - start) / one->exchanges;
}

/* The methods take turns, so that a drift in the machine's speed meets them all. */
static void race(entrant *field, int count, long repeats) {
    for (int round = 1; round <= ROUNDS; round++) {
        const size_t goal = (size_t)(repeats * round / ROUNDS);
        for (entrant *one = field; one < field + count; one++) {
            for (int n = 0; n < WARM_UP && one->taken < goal; n += one->exchanges) time_once(one);
            for (; one->taken < goal; one->taken++) time_once(one);
        }
    }
}

/* The median of the slowest rank. */
static double microseconds_of(double *samples, size_t count) {
    MPI_Allreduce(MPI_IN_PLACE, samples, (int)count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return 1e6 * median(samples, count);
}

void print_time(const char *in_case, const char *way, double microseconds, double ours, bool tsv) {
    if (tsv)
        printf("%s\t%s\t%.2f\n", in_case, way, microseconds);
    else
        printf("%-11s %-22s %12.2f %10.2fx\n", in_case, way, microseconds, microseconds / ours);
}

static void print_row(const entrant *one, const char *suffix, double microseconds, double ours, bool tsv) {
    char name[64];
    snprintf(name, sizeof name, "%s%s", one->does->name, suffix);
    if (!one->task.rank) print_time(one->task.is.name, name, microseconds, ours, tsv);
}

static void run_case(problem *task, const settings *given) {
    entrant field[MOST_METHODS];
    int count = 0;
    create_fields(task);
    for (const method *const *it = given->variants ? variants
                                   : given->queued ? queued
                                                   : baselines;
         *it; it++) {
        if (!(*it)->usable(task)) continue;
        field[count] = (entrant){.does = *it, .task = *task, .exchanges = given->queued ? QUEUED : 1};
        enter(&field[count], count, given->repeats);
        count++;
    }
    race(field, count, given->repeats);
    double ours = 0;
    for (entrant *one = field; one < field + count; one++) {
        const double microseconds = microseconds_of(one->samples, one->taken);
        if (one == field) ours = microseconds;
        print_row(one, "", microseconds, ours, given->tsv);
        if (given->queued)
            print_row(one, "-host", microseconds_of(one->host_samples, one->taken), ours, given->tsv);
        leave(one);
    }
    fflush(stdout);
    release_fields(task);
    check(selv_allocator_trim(selv_context_allocator(task->context, SELV_SPACE_DEVICE), 0));
}

static problem set_up(const settings *given) {
    problem task = {.split = given->split};
    selv_context_info info = SELV_INIT(selv_context_info);
    selv_device_info device = SELV_INIT(selv_device_info);
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &task.context));
    check(selv_context_query(task.context, &info));
    check(selv_context_query_mpi(task.context, &mpi));
    check(selv_device_query(info.backend, info.device, &device));
    task.stream = selv_context_stream(task.context);
    task.rank = mpi.rank;
    task.ranks = mpi.ranks;
    task.gpu = selv_stream_native(task.stream) != NULL;
    task.host_memory = info.host_memory;
    task.gpu_aware = mpi.gpu_aware;
    task.one_node = mpi.node_ranks == mpi.ranks;
    if (!task.rank && !given->tsv)
        printf("%s (%s), %d rank%s; %s\n%-11s %-22s %12s %11s\n", info.backend, device.name, mpi.ranks,
               mpi.ranks == 1 ? "" : "s", mpi.gpu_aware_reason, "case", "method", "microseconds",
               "vs selvage");
    return task;
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    settings given = read_arguments(argc, argv);
    problem task = set_up(&given);
    if (!given.repeats) given.repeats = given.queued ? 10 : task.gpu && task.ranks == 1 ? 500 : 50;
    if (given.other) given.other(&task, given.repeats, given.tsv);
    for (int c = 0; !given.other && c < CASES; c++) {
        task.is = cases[c];
        if (!given.only || given.only == &cases[c]) run_case(&task, &given);
    }
    check(selv_context_destroy(task.context));
    MPI_Finalize();
    return 0;
}
