/* Verifies and times a full periodic halo update, beside the code that one would otherwise write. */
#include "halo.h"

#include "halo_kernels.h"
#include "timing.h"

#include <string.h>

static const char usage[] =
    "usage: halo [--tsv] [--case small|medium|wide|large] [--split slowest|fastest] [--repeats N]\n"
    "  --tsv      print case, method and microseconds, with tabs and no header\n"
    "  --split    the axis along which several ranks stand (slowest)\n"
    "  --repeats  the timed exchanges of each method (500 on a GPU alone, else 50)";

static const halo_case cases[] = {
    {"small", 64, 1, 1}, {"medium", 128, 2, 5}, {"wide", 256, 3, 8}, {"large", 512, 1, 1}};

static const method *const methods[] = {
    &selvage_method,
#ifdef BENCH_WITH_GPU
    &fused_method,     &fused_staged_method, &source_to_ghosts_method, &per_region_method,
#endif
    &datatypes_method, &packed_method,
#ifdef BENCH_WITH_PETSC
    &petsc_method,
#endif
};

enum {
    CASES = sizeof cases / sizeof *cases,
    METHODS = sizeof methods / sizeof(const method *),
    ROUNDS = 5,
    WARM_UP = 3
};

typedef struct settings {
    bool tsv;
    const char *only;
    int split;
    long repeats;
} settings;

typedef struct entrant {
    const method *does;
    state *own;
    double *samples;
    size_t taken;
} entrant;

static settings read_arguments(int argc, char **argv) {
    settings given = {.split = 2};
    for (int i = 1; i < argc; i++) {
        const char *const option = argv[i];
        if (strcmp(option, "--help") == 0) stop(0, usage);
        if (strcmp(option, "--tsv") == 0) {
            given.tsv = true;
            continue;
        }
        if (++i == argc) stop(2, usage);
        bool valid = false;
        if (strcmp(option, "--case") == 0) {
            given.only = argv[i];
            for (int c = 0; c < CASES; c++) valid |= strcmp(given.only, cases[c].name) == 0;
        } else if (strcmp(option, "--split") == 0) {
            given.split = strcmp(argv[i], "fastest") == 0 ? 0 : 2;
            valid = !given.split || strcmp(argv[i], "slowest") == 0;
        } else if (strcmp(option, "--repeats") == 0) {
            given.repeats = number(argv[i], 1000000);
            valid = given.repeats > 0;
        }
        if (!valid) stop(2, usage);
    }
    return given;
}

static void create_fields(problem *task) {
    const int n = task->is.n, w = task->is.width;
    selv_grid_options shape = SELV_GRID(.extent = {n, n, n}, .periodic = {1, 1, 1}, .ranks = {1, 1, 1});
    shape.extent[task->split] *= shape.ranks[task->split] = task->ranks;
    check_collective(selv_grid_create(task->context, &shape, &task->grid));
    task->data = (fields){.count = task->is.fields, .pitch = n + 2 * w};
    for (int f = 0; f < task->is.fields; f++) {
        selv_array_info info = SELV_INIT(selv_array_info);
        check(selv_grid_array_create(task->grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {w, w, w}),
                                     &task->arrays[f]));
        check(selv_array_query(task->arrays[f], &info));
        task->data.data[f] = info.data;
    }
}

static pattern pattern_of(const problem *task, int trial, int field) {
    pattern made = {{task->is.n, task->is.n, task->is.n}, (trial * MOST_FIELDS + field) / 1024.0};
    made.period[task->split] *= task->ranks;
    return made;
}

static long wrong_cells(const problem *task, int trial) {
    const size_t columns = (size_t)task->data.pitch * (size_t)task->data.pitch;
    int32_t *const counts = allocate(columns, sizeof *counts);
    selv_array *wrong = NULL;
    long total = 0;
    check(selv_array_create(
        task->context,
        &SELV_ARRAY(.record = &selv_i32_record, .extent = {task->data.pitch, task->data.pitch}), &wrong));
    for (int f = 0; f < task->is.fields; f++)
        check(count_wrong(task->stream, selv_array_owned(wrong), task->arrays[f], pattern_of(task, trial, f),
                          task->is.width, wrong));
    check(selv_array_export(wrong, NULL, counts, task->stream));
    check(selv_array_release(wrong));
    for (size_t c = 0; c < columns; c++) total += counts[c];
    free(counts);
    return total;
}

static void verify(const problem *task, const entrant *one, int trial) {
    for (int f = 0; f < task->is.fields; f++)
        check(paint(task->stream, selv_array_stored(task->arrays[f]), task->arrays[f],
                    pattern_of(task, trial, f)));
    check(selv_stream_synchronize(task->stream));
    if (one->does->mirror) one->does->mirror(task, one->own, true);
    one->does->run(task, one->own);
    if (one->does->mirror) one->does->mirror(task, one->own, false);
    const long wrong = wrong_cells(task, trial);
    if (wrong) fprintf(stderr, "%s, %s: %ld cells are wrong\n", task->is.name, one->does->name, wrong);
    if (wrong) die("verification failed");
}

/* From the first call to a synchronised stream. */
static double time_once(const problem *task, const entrant *one) {
    if (task->ranks > 1) MPI_Barrier(MPI_COMM_WORLD);
    const double start = seconds_now();
    one->does->run(task, one->own);
    check(selv_stream_synchronize(task->stream));
    return seconds_now() - start;
}

/* The methods take turns, so that a drift in the machine's speed meets them all. */
static void race(const problem *task, entrant *field, int count, long repeats) {
    for (int round = 1; round <= ROUNDS; round++) {
        const size_t goal = (size_t)(repeats * round / ROUNDS);
        for (entrant *one = field; one < field + count; one++) {
            for (int n = 0; n < WARM_UP && one->taken < goal; n++) time_once(task, one);
            while (one->taken < goal) one->samples[one->taken++] = time_once(task, one);
        }
    }
}

static void run_case(problem *task, const settings *given) {
    entrant field[METHODS];
    int count = 0;
    create_fields(task);
    for (int m = 0; m < METHODS; m++) {
        if (!methods[m]->usable(task)) continue;
        field[count] = (entrant){methods[m], methods[m]->open(task),
                                 allocate((size_t)given->repeats, sizeof(double)), 0};
        verify(task, &field[count++], m);
    }
    race(task, field, count, given->repeats);
    double ours = 0;
    for (entrant *one = field; one < field + count; one++) {
        MPI_Allreduce(MPI_IN_PLACE, one->samples, (int)one->taken, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        const double microseconds = 1e6 * median(one->samples, one->taken);
        if (one == field) ours = microseconds;
        if (!task->rank && given->tsv) printf("%s\t%s\t%.2f\n", task->is.name, one->does->name, microseconds);
        if (!task->rank && !given->tsv)
            printf("%-8s %-18s %12.2f %10.2fx\n", task->is.name, one->does->name, microseconds,
                   microseconds / ours);
        one->does->close(one->own);
        free(one->samples);
    }
    fflush(stdout);
    for (int f = 0; f < task->is.fields; f++) check(selv_array_release(task->arrays[f]));
    check(selv_grid_destroy(task->grid));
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
    if (!task.rank && !given->tsv)
        printf("%s (%s), %d rank%s; %s\n%-8s %-18s %12s %11s\n", info.backend, device.name, mpi.ranks,
               mpi.ranks == 1 ? "" : "s", mpi.gpu_aware_reason, "case", "method", "microseconds",
               "vs selvage");
    return task;
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    settings given = read_arguments(argc, argv);
    problem task = set_up(&given);
    if (!given.repeats) given.repeats = task.gpu && task.ranks == 1 ? 500 : 50;
    for (int c = 0; c < CASES; c++) {
        task.is = cases[c];
        if (!given.only || strcmp(given.only, cases[c].name) == 0) run_case(&task, &given);
    }
    check(selv_context_destroy(task.context));
    MPI_Finalize();
    return 0;
}
