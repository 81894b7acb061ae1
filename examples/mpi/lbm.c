/* Lattice Boltzmann (D3Q19, BGK) of a decaying Taylor-Green vortex, in any layout. */
#include "../common.h"
#include "lbm_kernels.h"
#include "picture.h"
#include "restart.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char usage[] =
    "usage: lbm [--size N] [--steps K] [--layout auto|aos|soa|aosoa] [--axis x|y|z] [--image FILE]\n"
    "           [--max-box M] [--graph] [--checkpoint FILE] [--restart FILE] [--vtk FILE]\n"
    "  --size        the cells along each edge of the periodic cube, from 4 to 16384 (64)\n"
    "  --steps       at least 1 (100)\n"
    "  --axis        along which the vortex is extruded (z)\n"
    "  --image       write the vorticity to a PNG file\n"
    "  --max-box     cut the cube into boxes of up to M^3 cells, in place of one for each rank\n"
    "  --graph       record two steps once, and launch them as a graph\n" FILE_USAGE;

static const char *const axes[] = {"x", "y", "z"};
static const double tau = 0.8, speed = 0.02;

typedef struct settings {
    long size, axis; /* negative until they are known */
    long steps, layout;
    const char *image;
    bool graph;
    long max_box;
    file_names files;
} settings;

typedef struct lattice {
    selv_context *context;
    selv_stream *stream;
    selv_grid *grid;
    selv_plan *plan;
    selv_exchange *halo;
    selv_array *now, *next;
    vortex flow;
    selv_file *restart; /* or NULL */
    long first_step;
    selv_graph *two_steps;         /* or NULL */
    const selv_array *graph_start; /* the array that the first of those reads */
} lattice;

static settings read_arguments(int argc, char **argv) {
    static const struct option options[] = {{"size", required_argument, NULL, 'n'},
                                            {"steps", required_argument, NULL, 's'},
                                            {"layout", required_argument, NULL, 'l'},
                                            {"axis", required_argument, NULL, 'a'},
                                            {"image", required_argument, NULL, 'i'},
                                            {"max-box", required_argument, NULL, 'b'},
                                            {"graph", no_argument, NULL, 'g'},
                                            FILE_OPTIONS,
                                            STANDARD_OPTIONS};
    settings given = {.size = -1, .axis = -1, .steps = 100, .layout = SELV_LAYOUT_AUTO};
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 'n') given.size = number(optarg, 16384);
        if (option == 's') given.steps = number(optarg, 1000000000);
        if (option == 'l') given.layout = layout_named(optarg);
        if (option == 'a') given.axis = choice(optarg, axes, 3);
        if (option == 'i') given.image = optarg;
        if (option == 'b') given.max_box = max_box_named(optarg);
        if (option == 'g') given.graph = true;
        take_file_option(&given.files, option);
        if ((option == 'n' && given.size < 4) || (option == 'a' && given.axis < 0) || given.steps < 1 ||
            given.layout < 1)
            stop(2, usage);
    }
    if (given.image && !can_write_pictures)
        stop(EXIT_FAILURE,
             "lbm: --image needs libpng; install it (libpng-dev on Debian) and configure again");
    return given;
}

/* A population is needed only in the ghosts that it streams in from: a face, or two and their edge. */
static selv_pick pick_of(int q) {
    selv_pick pick = {.member = SELV_MEMBER(site, f[q])};
    for (int used = 1; used < 8; used++)
        pick.sides |= SELV_SIDE(-heading(q, 0) * (used & 1), -heading(q, 1) * (used >> 1 & 1),
                                -heading(q, 2) * (used >> 2));
    return pick;
}

/* A checkpoint is asked for its settings before the arrays are made. */
static void settle(lattice *lb, settings *given) {
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &lb->context));
    lb->stream = selv_context_stream(lb->context);
    try_outputs(lb->context, &given->files);
    if (given->files.restart) {
        check_collective(selv_file_open(lb->context, given->files.restart, &lb->restart));
        given->size = read_setting(lb->restart, "size", given->size, 16384);
        given->axis = read_setting(lb->restart, "axis", given->axis, 2);
        lb->first_step = read_number(lb->restart, "step", given->steps);
    }
    if (given->size < 0) given->size = 64;
    if (given->axis < 0) given->axis = 2;
}

static void set_up(lattice *lb, const settings *given) {
    const int64_t n = given->size, most = given->max_box;
    selv_pick picks[DIRECTIONS - 1];
    for (int q = 1; q < DIRECTIONS; q++) picks[q - 1] = pick_of(q);
    lb->flow = (vortex){n, given->axis, speed, 2 * acos(-1) / (double)n};
    /* With one box a rank, rows stay whole, because a rim across them is slow. */
    check_collective(selv_grid_create(lb->context,
                                      &SELV_GRID(.extent = {n, n, n}, .periodic = {1, 1, 1}, .ranks = {!most},
                                                 .max_box = {most, most, most}),
                                      &lb->grid));
    check(selv_grid_array_create(lb->grid,
                                 &SELV_ARRAY(.record = &site_record, .name = "lattice", .ghost = {1, 1, 1},
                                             .layout = (selv_layout)given->layout,
                                             .row_alignment = SELV_ALIGN_AUTO),
                                 &lb->now));
    check(selv_array_clone(lb->now, NULL, &lb->next));
    check_collective(
        selv_plan_create_halo(lb->grid, &SELV_HALO(.width = {1, 1, 1}, .wide_core = 1), &lb->plan));
    check_collective(selv_exchange_create(
        lb->plan, &lb->now, 1, &SELV_EXCHANGE(.picks = picks, .pick_count = DIRECTIONS - 1), &lb->halo));
}

static void tear_down(const lattice *lb) {
    check(selv_graph_destroy(lb->two_steps));
    check(selv_exchange_destroy(lb->halo));
    check(selv_plan_destroy(lb->plan));
    check(selv_array_release(lb->now));
    check(selv_array_release(lb->next));
    check(selv_grid_destroy(lb->grid));
    check(selv_context_destroy(lb->context));
}

static void step(lattice *lb) {
    selv_array *const now = lb->now;
    check(selv_exchange_rebind(lb->halo, &now, 1));
    check(selv_exchange_begin(lb->halo, lb->stream));
    check(stream_and_collide(lb->stream, selv_plan_core(lb->plan), now, lb->next, 1 / tau));
    check(selv_exchange_end(lb->halo, lb->stream));
    check(stream_and_collide(lb->stream, selv_plan_rim(lb->plan), now, lb->next, 1 / tau));
    lb->now = lb->next;
    lb->next = now;
}

/* The two arrays change places in each step, so they are back in theirs after two. */
static void record_steps(lattice *lb) {
    lb->graph_start = lb->now;
    check(selv_graph_begin(lb->stream));
    step(lb);
    step(lb);
    check(selv_graph_end(lb->stream, &lb->two_steps));
}

static void advance(lattice *lb, long steps) {
    while (steps) {
        const bool pair = steps >= 2 && lb->now == lb->graph_start;
        if (pair)
            check(selv_graph_launch(lb->two_steps, lb->stream));
        else
            step(lb);
        steps -= pair ? 2 : 1;
    }
}

static double settled_time(const lattice *lb) {
    check(selv_stream_synchronize(lb->stream));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

/* The bytes a second that plain copies of the lattice read and write. This also loads the step's code. */
static double copy_bandwidth(lattice *lb) {
    enum { COPIES = 5 };
    selv_array_info info = SELV_INIT(selv_array_info);
    check(selv_array_query(lb->now, &info));
    check(stir(lb->stream, selv_array_owned(lb->now), lb->now, lb->flow));
    advance(lb, 2);
    check(selv_array_copy(lb->next, lb->now, lb->stream));
    const double start = settled_time(lb);
    for (int n = 0; n < COPIES; n++) check(selv_array_copy(lb->next, lb->now, lb->stream));
    double bandwidth = 2.0 * COPIES * (double)info.bytes / (settled_time(lb) - start);
    MPI_Allreduce(MPI_IN_PLACE, &bandwidth, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return bandwidth;
}

static double energy_of(const lattice *lb, uint64_t *checksum) {
    double energy = 0;
    check_collective(survey(lb->stream, selv_range_all_ranks(selv_array_owned(lb->now)), lb->now,
                            lb->flow.size, &energy, checksum));
    return energy;
}

static void start_flow(const lattice *lb) {
    if (!lb->restart) {
        check(stir(lb->stream, selv_array_owned(lb->now), lb->now, lb->flow));
        return;
    }
    check_collective(selv_file_read(lb->restart, "lattice", lb->now, NULL, lb->stream));
    check(selv_file_close(lb->restart));
}

static void run(lattice *lb, long steps) {
    enum { REPORTS = 10 };
    const double bandwidth = copy_bandwidth(lb), cells = pow((double)lb->flow.size, 3),
                 k = lb->flow.wavenumber;
    const long half = steps / 2;
    double seconds = 0, energy = 0, energy_at_half = 0;
    uint64_t checksum = 0;
    start_flow(lb);
    for (long report = 0, done = 0; report <= REPORTS; report++) {
        const long goal = steps * report / REPORTS;
        if (report && goal == done) continue;
        const double start = settled_time(lb);
        advance(lb, goal - done);
        done = goal;
        seconds += settled_time(lb) - start;
        energy = energy_of(lb, &checksum);
        if (done == half) energy_at_half = energy;
        if (world_rank() == 0) printf("step %ld energy %.9e\n", lb->first_step + done, energy / cells);
        fflush(stdout);
    }
    const double rate = log(energy_at_half / energy) / (double)(steps - half),
                 exact = 4 * (tau - 0.5) / 3 * k * k;
    const double updates = cells * (double)steps / seconds;
    if (world_rank() == 0 && steps)
        printf("mlups %.1f\nof_copy_bandwidth %.3f\ndecay_error %.6f\n", updates / 1e6,
               updates * 2 * sizeof(site) / bandwidth, fabs(rate / exact - 1));
    if (world_rank() == 0) printf("checksum %016" PRIx64 "\n", checksum);
}

/* Closing fails if any write has. */
static void write_checkpoint(const lattice *lb, const settings *given) {
    selv_file *file = NULL;
    check_collective(selv_file_create(lb->context, given->files.checkpoint, &file));
    selv_file_write(file, "lattice", lb->now, NULL, lb->stream);
    write_number(file, "step", given->steps);
    write_number(file, "size", given->size);
    write_number(file, "axis", given->axis);
    check_collective(selv_file_close(file));
}

static void write_vtk(const lattice *lb, const char *path) {
    selv_array *fields[] = {lb->now, NULL};
    check(selv_grid_array_create(lb->grid, &SELV_ARRAY(.record = &velocity_record), &fields[1]));
    check(find_velocities(lb->stream, selv_array_owned(lb->now), lb->now, fields[1]));
    check_collective(selv_vtk_write(path, fields, 2, NULL, lb->stream));
    check(selv_array_release(fields[1]));
}

/* Each rank that has a part of the first plane adds it to zeros. */
static velocity *gather_plane(const lattice *lb) {
    const int64_t n = lb->flow.size;
    velocity *const values = allocate((size_t)(n * n), sizeof *values);
    selv_array *plane = NULL;
    check(selv_array_create(lb->context, &SELV_ARRAY(.record = &velocity_record, .extent = {n, n}), &plane));
    check(sample(lb->stream, selv_array_owned(lb->now), lb->now, lb->flow, plane));
    check(selv_array_export(plane, NULL, values, lb->stream));
    check(selv_array_release(plane));
    MPI_Allreduce(MPI_IN_PLACE, values, (int)(3 * n * n), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return values;
}

static void draw(const lattice *lb, FILE *file) {
    const int64_t n = lb->flow.size, first = (lb->flow.axis + 1) % 3, second = (lb->flow.axis + 2) % 3;
    velocity *const v = gather_plane(lb);
    double *const vorticity = allocate((size_t)(n * n), sizeof *vorticity);
    for (int64_t y = 0; y < n; y++) {
        for (int64_t x = 0; x < n; x++)
            vorticity[y * n + x] = (v[y * n + (x + 1) % n].u[second] - v[y * n + (x + n - 1) % n].u[second] -
                                    v[(y + 1) % n * n + x].u[first] + v[(y + n - 1) % n * n + x].u[first]) /
                                   2;
    }
    if (file && (!write_picture(file, vorticity, n) || fclose(file) != 0))
        die("the image could not be written");
    free(vorticity);
    free(v);
}

/* Before the run, which a bad path would otherwise waste. */
static FILE *open_image(const char *path) {
    char message[512] = "";
    FILE *const file = world_rank() == 0 ? fopen(path, "wb") : NULL;
    if (world_rank() == 0 && !file) snprintf(message, sizeof message, "lbm: %s: %s", path, strerror(errno));
    MPI_Bcast(message, sizeof message, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (*message) stop(EXIT_FAILURE, message);
    return file;
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    settings given = read_arguments(argc, argv);
    selv_context_info info = SELV_INIT(selv_context_info);
    lattice lb = {0};
    settle(&lb, &given);
    set_up(&lb, &given);
    FILE *const image = given.image ? open_image(given.image) : NULL;
    selv_array_info array = SELV_INIT(selv_array_info);
    check(selv_context_query(lb.context, &info));
    check(selv_array_query(lb.now, &array));
    if (world_rank() == 0)
        printf("Taylor-Green vortex along %s, %ld^3 cells in %s\nbackend %s (%s)\n", axes[given.axis],
               given.size, layout_names[array.layout], info.backend, info.reason);
    if (given.graph) record_steps(&lb);
    run(&lb, given.steps - lb.first_step);
    if (given.files.checkpoint) write_checkpoint(&lb, &given);
    if (given.files.vtk) write_vtk(&lb, given.files.vtk);
    if (given.image) draw(&lb, image);
    tear_down(&lb);
    MPI_Finalize();
    return 0;
}
