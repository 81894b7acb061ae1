/* Lennard-Jones molecular dynamics: the melt of LAMMPS's examples, and the energy of a configuration. */
#include "../common.h"
#include "md_input.h"
#include "restart.h"

#include <math.h>
#include <string.h>

static const char usage[] =
    "usage: md --melt [--cells N] [--steps K] [--layout auto|aos|soa|aosoa] [--pairs half|full]\n"
    "          [--checkpoint FILE] [--restart FILE] [--vtk FILE]\n"
    "       md --config FILE --cutoff R [--layout auto|aos|soa|aosoa] [--pairs half|full]\n"
    "  --pairs       whether a pair is listed with one of its atoms, or with both (full on a GPU, otherwise "
    "half)\n"
    "  --cells       fcc cells of 4 atoms along each edge, from 1 to 4000 (10)\n"
    "  --steps       with a row for every 50th and the last (250)\n"
    "  --config      a line of 3 box edges, one of the count, then `index x y z` for each atom\n" FILE_USAGE;

enum { REBUILD_EVERY = 20, REPORT_EVERY = 50, USUAL_PAIRS = 64, GPU_LANES = 4 };
enum { ENERGY, VIRIAL, SQUARES, LISTED, SUMS };

static const double density = 0.8442, temperature = 3, melt_cutoff = 2.5, skin = 0.3, dt = 0.005;

typedef struct settings {
    bool melt;
    long steps, layout;
    long cells, full; /* or -1 for the default */
    file_names files;
    const char *config;
    double cutoff;
} settings;

typedef struct fluid {
    selv_context *context;
    selv_stream *stream;
    selv_array *atoms;
    selv_swarm *swarm;
    selv_jagged *pairs;
    selv_plan *ghosts;
    selv_exchange *positions, *forces;
    pairing way;
    double cutoff, reach;
} fluid;

static settings read_arguments(int argc, char **argv) {
    static const struct option options[] = {{"melt", no_argument, NULL, 'm'},
                                            {"cells", required_argument, NULL, 'n'},
                                            {"steps", required_argument, NULL, 's'},
                                            {"layout", required_argument, NULL, 'l'},
                                            {"pairs", required_argument, NULL, 'p'},
                                            {"config", required_argument, NULL, 'f'},
                                            {"cutoff", required_argument, NULL, 'r'},
                                            FILE_OPTIONS,
                                            STANDARD_OPTIONS};
    settings given = {.cells = -1, .steps = 250, .layout = SELV_LAYOUT_AUTO, .full = -1};
    bool dynamic = false;
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 'm') given.melt = true;
        if (option == 'n') given.cells = number(optarg, 4000);
        if (option == 's') given.steps = number(optarg, 1000000000);
        if (option == 'l') given.layout = layout_named(optarg);
        if (option == 'p' && (given.full = choice(optarg, (const char *const[]){"half", "full"}, 2)) < 0)
            stop(2, usage);
        if (option == 'f') given.config = optarg;
        if (option == 'r' && (!read_real(optarg, &given.cutoff) || given.cutoff <= 0)) stop(2, usage);
        take_file_option(&given.files, option);
        dynamic |= strchr("nsCRK", option) != NULL;
        if ((option == 'n' && given.cells < 1) || given.steps < 0 || given.layout < 1) stop(2, usage);
    }
    if (given.melt ? given.config || given.cutoff > 0 : !given.config || given.cutoff <= 0 || dynamic)
        stop(2, usage);
    return given;
}

static void open_context(fluid *md) {
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &md->context));
    md->stream = selv_context_stream(md->context);
}

/* The atoms may start on any rank. */
static void set_up(fluid *md, const settings *given, const selv_array_options *atoms, const double edges[3]) {
    enum { CELLS = 55440 }; /* which many counts of ranks divide */
    selv_grid *grid = NULL;
    const bool full = given->full < 0 ? selv_stream_native(md->stream) != NULL : given->full;
    md->way = (pairing){full ? GPU_LANES : 1, full};
    check_collective(selv_grid_create(
        md->context, &SELV_GRID(.extent = {CELLS, CELLS, CELLS}, .periodic = {1, 1, 1}), &grid));
    check(selv_array_create(md->context, atoms, &md->atoms));
    check_collective(selv_swarm_create(
        md->context, &md->atoms, 1,
        &SELV_SWARM(.grid = grid, .position = SELV_MEMBER(atom, x), .hi = {edges[0], edges[1], edges[2]}),
        &md->swarm));
    check(selv_jagged_create(md->context, &SELV_ROWS(.count = 0), &SELV_ARRAY(.record = &selv_i32_record),
                             &md->pairs));
    check(selv_grid_destroy(grid));
}

static void tear_down(const fluid *md) {
    check(selv_exchange_destroy(md->positions));
    check(selv_exchange_destroy(md->forces));
    check(selv_plan_destroy(md->ghosts));
    check(selv_jagged_release(md->pairs));
    check(selv_swarm_destroy(md->swarm));
    check(selv_array_release(md->atoms));
    check(selv_context_destroy(md->context));
}

/* Cells cover the rank's part and its ghosts. A sparse box gets no more of them than its atoms call for. */
static selv_jagged *bin_atoms(const fluid *md, binning *in) {
    selv_swarm_info part = SELV_INIT(selv_swarm_info);
    selv_bin_options options = SELV_BINS(.position = SELV_MEMBER(atom, x));
    selv_jagged *bins = NULL;
    check(selv_swarm_query(md->swarm, &part));
    if (part.owned + part.ghosts > INT32_MAX) die("md: too many atoms for one rank");
    const double most = 2 * cbrt((double)(part.owned + part.ghosts));
    in->reach = md->reach;
    for (int a = 0; a < 3; a++) {
        in->lo[a] = options.lo[a] = part.lo[a] - md->reach;
        in->hi[a] = options.hi[a] = part.hi[a] + md->reach;
        in->cells[a] = options.cells[a] = (int64_t)fmax(1, fmin(most, (in->hi[a] - in->lo[a]) / md->reach));
    }
    check(selv_array_bin(md->atoms, &options, md->stream, &bins));
    return bins;
}

static selv_range lanes_by_atoms(const fluid *md) {
    return selv_range_2d(md->way.lanes, selv_swarm_owned(md->swarm).box.hi[0]);
}

static void list_pairs(const fluid *md) {
    const selv_range owned = selv_swarm_owned(md->swarm);
    binning in;
    selv_jagged *const bins = bin_atoms(md, &in);
    int64_t dropped = 0;
    check(selv_jagged_reshape(md->pairs,
                              &SELV_ROWS(.count = owned.box.hi[0],
                                         .each = md->way.full ? 2 * USUAL_PAIRS : USUAL_PAIRS, .empty = 1),
                              md->stream));
    check(find_pairs(md->stream, lanes_by_atoms(md), md->atoms, bins, in, md->pairs, md->way));
    check(selv_jagged_overflow(md->pairs, &dropped, md->stream));
    if (dropped) {
        check(selv_jagged_make_room(md->pairs, 0, md->stream));
        check(selv_jagged_clear(md->pairs, md->stream));
        check(find_pairs(md->stream, lanes_by_atoms(md), md->atoms, bins, in, md->pairs, md->way));
    }
    check(selv_jagged_release(bins));
}

static selv_exchange *exchange_of(const fluid *md, selv_member member, selv_op reverse) {
    selv_exchange *exchange = NULL;
    check_collective(selv_exchange_create(
        md->ghosts, &md->atoms, 1,
        &SELV_EXCHANGE(.picks = &(selv_pick){.member = member}, .pick_count = 1, .reverse = reverse),
        &exchange));
    return exchange;
}

static void find_ghosts(fluid *md) {
    if (md->ghosts) {
        selv_exchange *const both[] = {md->positions, md->forces};
        check_collective(
            selv_swarm_renew_ghosts(md->swarm, md->reach, md->ghosts, both, md->forces ? 2 : 1, md->stream));
        return;
    }
    check_collective(selv_swarm_add_ghosts(md->swarm, md->reach, md->stream, &md->ghosts));
    md->positions = exchange_of(md, SELV_MEMBER(atom, x), SELV_OP_REPLACE);
    if (!md->way.full) md->forces = exchange_of(md, SELV_MEMBER(atom, f), SELV_OP_SUM);
}

/* Sorting by cell keeps neighbours near each other in memory. */
static void rebuild(fluid *md) {
    binning in;
    check_collective(selv_swarm_migrate(md->swarm, md->stream));
    selv_jagged *const bins = bin_atoms(md, &in);
    check(selv_array_permute(md->atoms, md->atoms, selv_jagged_flat(bins), md->stream));
    check(selv_jagged_release(bins));
    find_ghosts(md);
    list_pairs(md);
}

static void compute_forces(const fluid *md) {
    check(selv_array_fill(md->atoms, &SELV_PART(.member = SELV_MEMBER(atom, f)), &(triple){{0}}, md->stream));
    check(add_forces(md->stream, lanes_by_atoms(md), md->atoms, md->pairs, md->cutoff, md->way));
    if (md->forces) check(selv_exchange_run(md->forces, md->stream));
}

static void step(fluid *md, long number) {
    check(advance(md->stream, selv_swarm_owned(md->swarm), md->atoms, dt / 2, dt));
    if (number % REBUILD_EVERY == 0)
        rebuild(md);
    else
        check(selv_exchange_run(md->positions, md->stream));
    compute_forces(md);
    check(advance(md->stream, selv_swarm_owned(md->swarm), md->atoms, dt / 2, 0));
}

static void add_up(const fluid *md, double sums[SUMS]) {
    check(survey(md->stream, selv_swarm_owned(md->swarm), md->atoms, md->pairs, md->cutoff,
                 md->way.full ? 0.5 : 1, &sums[ENERGY], &sums[VIRIAL], &sums[SQUARES], &sums[LISTED]));
    MPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* The momentum is removed, and the rest scaled to the temperature. */
static void heat(const fluid *md, int64_t first, long cells, double spacing, double count) {
    const selv_range owned = selv_swarm_owned(md->swarm);
    double sums[4];
    triple drift;
    check(crystallise(md->stream, owned, md->atoms, first, cells, spacing, &sums[0], &sums[1], &sums[2],
                      &sums[3]));
    MPI_Allreduce(MPI_IN_PLACE, sums, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int a = 0; a < 3; a++) {
        drift.of[a] = sums[a] / count;
        sums[3] -= sums[a] * drift.of[a];
    }
    check(rescale(md->stream, owned, md->atoms, drift, sqrt(temperature * (3 * count - 3) / sums[3])));
}

static double spacing_of_cells(void) {
    return pow(4 / density, 1.0 / 3);
}

/* Makes the crystal, or reads the atoms of a checkpoint. Returns the step that they are at. */
static long start_melt(fluid *md, settings *given) {
    selv_file *restart = NULL;
    if (given->files.restart) check_collective(selv_file_open(md->context, given->files.restart, &restart));
    if (restart) given->cells = read_setting(restart, "cells", given->cells, 4000);
    if (given->cells < 0) given->cells = 10;
    const long step = restart ? read_number(restart, "step", given->steps) : 0;
    const int64_t total = restart ? 0 : 4 * given->cells * given->cells * given->cells;
    const int64_t first = total * world_rank() / world_size(),
                  end = total * (world_rank() + 1) / world_size();
    const double edge = (double)given->cells * spacing_of_cells();
    set_up(md, given,
           &SELV_ARRAY(.record = &atom_record, .extent = {end - first}, .name = "atoms",
                       .layout = (selv_layout)given->layout),
           (double[]){edge, edge, edge});
    if (restart)
        check_collective(selv_file_read_swarm(restart, "atoms", md->swarm, NULL, md->stream));
    else
        heat(md, first, given->cells, spacing_of_cells(), (double)total);
    check(selv_file_close(restart));
    return step;
}

/* Closing fails if any write has. */
static void write_checkpoint(const fluid *md, const settings *given) {
    selv_file *file = NULL;
    check_collective(selv_file_create(md->context, given->files.checkpoint, &file));
    selv_file_write_swarm(file, "atoms", md->swarm, NULL, md->stream);
    write_number(file, "step", given->steps);
    write_number(file, "cells", given->cells);
    check_collective(selv_file_close(file));
}

static void melt(settings *given) {
    fluid md = {.cutoff = melt_cutoff, .reach = melt_cutoff + skin};
    double sums[SUMS] = {0};
    open_context(&md);
    try_outputs(md.context, &given->files);
    const long first = start_melt(&md, given);
    const double count = 4 * pow((double)given->cells, 3), edge = (double)given->cells * spacing_of_cells();
    rebuild(&md);
    compute_forces(&md);
    check(selv_stream_synchronize(md.stream));
    if (!world_rank()) puts("step T E_pair E_total P");
    const double start = MPI_Wtime();
    for (long number = first; number <= given->steps; number++) {
        if (number > first) step(&md, number);
        if (number % REPORT_EVERY && number < given->steps) continue;
        add_up(&md, sums);
        if (!world_rank())
            printf("%ld %.8g %.8g %.8g %.8g\n", number, sums[SQUARES] / (3 * count - 3), sums[ENERGY] / count,
                   (sums[ENERGY] + sums[SQUARES] / 2) / count,
                   (sums[SQUARES] + sums[VIRIAL]) / (3 * edge * edge * edge));
    }
    if (!world_rank())
        printf("atoms %.0f\npairs %.0f\natom_steps_per_second %.4g\n", count, sums[LISTED],
               count * (double)(given->steps - first) / (MPI_Wtime() - start));
    if (given->files.checkpoint) write_checkpoint(&md, given);
    if (given->files.vtk) check_collective(selv_vtk_write_swarm(given->files.vtk, md.swarm, NULL, md.stream));
    tear_down(&md);
}

/* Rank 0 reads all atoms, and the migration wraps them into the box and deals them out. */
static void weigh(const settings *given) {
    configuration read = {0};
    fluid md = {.cutoff = given->cutoff, .reach = given->cutoff};
    double sums[SUMS];
    int good = world_rank() || read_configuration(given->config, &read);
    MPI_Bcast(&good, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (!good) free(read.atoms);
    if (!good) stop(EXIT_FAILURE, read.error);
    MPI_Bcast(read.edges, 3, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    open_context(&md);
    set_up(&md, given,
           &SELV_ARRAY(.record = &atom_record, .extent = {read.count}, .name = "atoms",
                       .layout = (selv_layout)given->layout, .structs = read.atoms),
           read.edges);
    free(read.atoms);
    rebuild(&md);
    add_up(&md, sums);
    tear_down(&md);
    if (!isfinite(sums[ENERGY]))
        stop(EXIT_FAILURE, "md: two atoms lie in one place, so the energy is infinite");
    if (!world_rank()) printf("energy %#.11g\n", sums[ENERGY]);
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    settings given = read_arguments(argc, argv);
    if (given.melt)
        melt(&given);
    else
        weigh(&given);
    MPI_Finalize();
    return 0;
}
