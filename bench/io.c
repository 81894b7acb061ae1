/* Checkpoints against MPI-IO on as many bytes of contiguous host memory. */
#include "../examples/common.h"
#include "io_kernels.h"
#include "timing.h"

#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: io [--mib N] [--repeats R] [--folder PATH] [--case slabs|columns|boxes|swarm] [--layout "
    "aos|soa|aosoa]\n"
    "  --mib      the size of the data of all ranks together, a multiple of 4 (2048)\n"
    "  --repeats  of which the median counts, up to 99 (3)\n"
    "  --folder   for the files (.)\n"
    "  --case     the ranks split the slowest axis, or the fastest, or have boxes of 32^3, or particles "
    "(all)\n"
    "It prints GB/s, the ratios to MPI-IO, and the most MiB that a rank has needed beyond its arrays.";

enum { SLABS, COLUMNS, BOXES, SWARM, CASES };
enum { WRITE, READ, BASE_WRITE, BASE_READ, TIMES, MOST_REPEATS = 99, PIECE = 1 << 30 };
static const char *const case_names[] = {"slabs", "columns", "boxes", "swarm"};

typedef struct settings {
    long mib, repeats, only_case, only_layout;
    const char *folder;
} settings;

typedef struct trial {
    selv_context *context;
    selv_stream *stream;
    selv_array *array;
    selv_swarm *swarm; /* or NULL */
    int64_t elements;  /* of all ranks */
    const char *folder;
    char path[PATH_MAX];
    char *plain; /* this rank's bytes for MPI-IO */
    int64_t plain_bytes;
} trial;

static settings read_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"mib", required_argument, NULL, 'm'},    {"repeats", required_argument, NULL, 'r'},
        {"folder", required_argument, NULL, 'f'}, {"case", required_argument, NULL, 'c'},
        {"layout", required_argument, NULL, 'l'}, STANDARD_OPTIONS};
    settings given = {2048, 3, -1, 0, "."};
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 'm') given.mib = number(optarg, 1 << 30);
        if (option == 'r') given.repeats = number(optarg, MOST_REPEATS);
        if (option == 'f') given.folder = optarg;
        if (option == 'c' && (given.only_case = choice(optarg, case_names, CASES)) < 0) stop(2, usage);
        if (option == 'l' && (given.only_layout = choice(optarg, layout_names, SELV_AOSOA + 1)) < 1)
            stop(2, usage);
        if (given.mib < 4 || given.mib % 4 || given.repeats < 1) stop(2, usage);
    }
    return given;
}

static double settled_time(const trial *it) {
    check(selv_stream_synchronize(it->stream));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

/* So that the reading comes from the disk, as that of a restart does. */
static void drop_from_cache(const trial *it) {
    const int file = open(it->path, O_RDONLY);
    if (file < 0 || posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) != 0) die("io: the file has gone");
    close(file);
}

static void remove_file(const trial *it) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank()) return;
    unlink(it->path);
    const int folder = open(it->folder, O_RDONLY);
    if (folder >= 0) syncfs(folder), close(folder);
}

static double time_mpi_io(const trial *it, bool reading) {
    MPI_File file = MPI_FILE_NULL;
    const double start = settled_time(it);
    int failed =
        MPI_File_open(MPI_COMM_WORLD, it->path, reading ? MPI_MODE_RDONLY : MPI_MODE_WRONLY | MPI_MODE_CREATE,
                      MPI_INFO_NULL, &file);
    for (int64_t done = 0; !failed && done < it->plain_bytes; done += PIECE) {
        const MPI_Offset offset = world_rank() * it->plain_bytes + done;
        const int bytes = (int)(it->plain_bytes - done < PIECE ? it->plain_bytes - done : PIECE);
        int moved = 0;
        MPI_Status status;
        failed = reading ? MPI_File_read_at(file, offset, it->plain + done, bytes, MPI_BYTE, &status)
                         : MPI_File_write_at(file, offset, it->plain + done, bytes, MPI_BYTE, &status);
        failed = failed || MPI_Get_count(&status, MPI_BYTE, &moved) || moved != bytes;
    }
    if (failed || (!reading && MPI_File_sync(file)) || MPI_File_close(&file)) die("io: MPI-IO has failed");
    return settled_time(it) - start;
}

static double time_checkpoint(const trial *it, bool reading) {
    selv_file *file = NULL;
    const double start = settled_time(it);
    check_collective((reading ? selv_file_open : selv_file_create)(it->context, it->path, &file));
    if (it->swarm)
        check_collective(reading ? selv_file_read_swarm(file, "data", it->swarm, NULL, it->stream)
                                 : selv_file_write_swarm(file, "data", it->swarm, NULL, it->stream));
    else
        check_collective(reading ? selv_file_read(file, "data", it->array, NULL, it->stream)
                                 : selv_file_write(file, "data", it->array, NULL, it->stream));
    check_collective(selv_file_close(file));
    return settled_time(it) - start;
}

static void verify(const trial *it) {
    int64_t right = 0;
    check((it->swarm ? count_right_particles : count_right_cells)(it->stream, selv_array_owned(it->array),
                                                                  it->array, &right));
    MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (right != it->elements) stop(EXIT_FAILURE, "io: the data have not come back");
}

/* A field of /proc/self/status, in MiB. */
static double process_mib(const char *field) {
    char line[256];
    double kib = 0;
    FILE *const status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0) kib = strtod(line + strlen(field), NULL);
    }
    if (status) fclose(status);
    return kib / 1024;
}

static selv_allocator_info device_pool(const trial *it) {
    selv_allocator_info info = SELV_INIT(selv_allocator_info);
    check(selv_allocator_query(selv_context_allocator(it->context, SELV_SPACE_DEVICE), &info));
    return info;
}

/* The most that the process, and a GPU's pool, have ever held beyond what they held at the last call. */
static double growth_mib(const trial *it) {
    static double host, device;
    const double gpu = selv_stream_native(it->stream) ? 1.0 / (1 << 20) : 0;
    double growth = process_mib("VmHWM:") - host + gpu * (double)device_pool(it).peak_live - device;
    malloc_trim(0);
    FILE *const peaks = fopen("/proc/self/clear_refs", "w");
    if (peaks) fputs("5", peaks), fclose(peaks);
    host = process_mib("VmHWM:");
    device = gpu * (double)device_pool(it).peak_live;
    MPI_Allreduce(MPI_IN_PLACE, &growth, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return growth;
}

static void make_data(trial *it, long which, selv_layout layout) {
    const int64_t planes = it->elements / SIDE / SIDE, most = which == BOXES ? 32 : 0;
    selv_grid *grid = NULL;
    selv_grid_info info = SELV_INIT(selv_grid_info);
    check_collective(
        selv_grid_create(it->context,
                         &SELV_GRID(.extent = {SIDE, SIDE, planes}, .max_box = {most, most, most},
                                    .ranks = {!most && which != COLUMNS, !most, which == COLUMNS}),
                         &grid));
    check(selv_grid_query(grid, &info));
    if (which == SWARM) {
        const int64_t count = (info.box.hi[2] - info.box.lo[2]) * SIDE * SIDE;
        check(selv_array_create(it->context,
                                &SELV_ARRAY(.record = &particle_record, .extent = {count}, .layout = layout),
                                &it->array));
        check(
            fill_particles(it->stream, selv_array_owned(it->array), it->array, info.box.lo[2] * SIDE * SIDE));
        check_collective(selv_swarm_create(it->context, &it->array, 1,
                                           &SELV_SWARM(.grid = grid, .position = SELV_MEMBER(particle, x)),
                                           &it->swarm));
    } else {
        check(selv_grid_array_create(
            grid, &SELV_ARRAY(.record = &fluid_record, .ghost = {1, 1, 1}, .layout = layout), &it->array));
        check(fill_cells(it->stream, selv_array_owned(it->array), it->array));
    }
    check(selv_grid_destroy(grid));
}

/* The two take turns, so that a disk whose speed drifts favours neither. */
static void measure(const trial *it, long repeats, double times[TIMES][MOST_REPEATS]) {
    for (long n = 0; n < repeats; n++) {
        times[BASE_WRITE][n] = time_mpi_io(it, false);
        drop_from_cache(it);
        times[BASE_READ][n] = time_mpi_io(it, true);
        remove_file(it);
        times[WRITE][n] = time_checkpoint(it, false);
        drop_from_cache(it);
        check(selv_array_zero(it->array, it->stream));
        times[READ][n] = time_checkpoint(it, true);
        remove_file(it);
        verify(it);
    }
}

/* Each case has a context of its own, so that the peaks of its pools are its own. */
static void run_case(trial it, const settings *given, long which, selv_layout layout) {
    double times[TIMES][MOST_REPEATS], speed[TIMES];
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &it.context));
    it.stream = selv_context_stream(it.context);
    make_data(&it, which, layout);
    verify(&it);
    growth_mib(&it);
    measure(&it, given->repeats, times);
    const double growth = growth_mib(&it);
    for (int t = 0; t < TIMES; t++)
        speed[t] = (double)given->mib * (1 << 20) / 1e9 / median(times[t], (size_t)given->repeats);
    if (!world_rank())
        printf("%s\t%s\t%.2f\t%.2f\t%.2f\t%.2f\t%.2f\t%.2f\t%.0f\n", case_names[which], layout_names[layout],
               speed[WRITE], speed[BASE_WRITE], speed[WRITE] / speed[BASE_WRITE], speed[READ],
               speed[BASE_READ], speed[READ] / speed[BASE_READ], growth);
    fflush(stdout);
    check(selv_swarm_destroy(it.swarm));
    check(selv_array_release(it.array));
    check(selv_context_destroy(it.context));
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    const settings given = read_arguments(argc, argv);
    trial it = {.folder = given.folder,
                .elements = (given.mib << 20) / (int64_t)sizeof(fluid),
                .plain_bytes = (given.mib << 20) / world_size()};
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    snprintf(it.path, sizeof it.path, "%s/bench-io-%d.h5", given.folder, process);
    it.plain = allocate((size_t)it.plain_bytes, 1);
    for (int64_t n = 0; n < it.plain_bytes; n += 512) it.plain[n] = (char)(n / 512 % 127 + 1);
    if (!world_rank()) puts("case\tlayout\twrite\tmpi-io\tratio\tread\tmpi-io\tratio\tmore_mib");
    for (long which = 0; which < CASES; which++) {
        for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
            if ((given.only_case < 0 || which == given.only_case) &&
                (!given.only_layout || layout == given.only_layout))
                run_case(it, &given, which, layout);
        }
    }
    free(it.plain);
    MPI_Finalize();
    return 0;
}
