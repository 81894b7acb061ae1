/*
 * Advection on an adaptive mesh of two levels. The fine level follows the blob, and is dealt out anew each
 * time.
 *
 * Data passes between the levels through `under`, an array on the coarsened grid of the fine level. Its boxes
 * match the fine ones, so one kernel takes both, and copies between grids join it to the coarse level. Mass
 * is conserved because the two levels use the same flux at each face between them.
 */
#include "../common.h"
#include "amr_kernels.h"

#include <math.h>
#include <stdbool.h>

static const char usage[] =
    "usage: amr [--size N] [--steps K] [--layout auto|aos|soa|aosoa] [--no-refinement]\n"
    "  --size   the coarse cells along each edge, a multiple of 8 from 16 to 16384 (64)\n"
    "  --steps  in 8 N of which the blob crosses the square once (256)";

enum { STEPS_BETWEEN_REGRIDS = 16, REPORTS = 8 };

typedef struct level {
    selv_grid *grid;
    selv_plan *plan;
    selv_exchange *halo;
    selv_array *cells;
    spacing step;
} level;

typedef struct refinement {
    level fine;
    selv_array *under;
    selv_exchange *fetch, *deliver; /* from the coarse level to `under` and its ghosts, and back */
} refinement;

typedef struct mesh {
    selv_context *context;
    selv_stream *stream;
    long size, steps, layout;
    bool refines;
    level coarse;
    refinement patch;
} mesh;

static mesh read_arguments(int argc, char **argv) {
    static const struct option options[] = {{"size", required_argument, NULL, 'n'},
                                            {"steps", required_argument, NULL, 's'},
                                            {"layout", required_argument, NULL, 'l'},
                                            {"no-refinement", no_argument, NULL, 'r'},
                                            STANDARD_OPTIONS};
    mesh given = {.size = 64, .steps = 256, .layout = SELV_SOA, .refines = true};
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 'n') given.size = number(optarg, 16384);
        if (option == 's') given.steps = number(optarg, 1000000000);
        if (option == 'l') given.layout = layout_named(optarg);
        if (option == 'r') given.refines = false;
        if (given.size < 2L * BLOCK || given.size % BLOCK || given.steps < 0 || given.layout < 1)
            stop(2, usage);
    }
    return given;
}

static selv_array *cells_on(const mesh *amr, const selv_grid *grid) {
    selv_array *cells = NULL;
    check(selv_grid_array_create(
        grid, &SELV_ARRAY(.record = &tracer_record, .ghost = {1, 1}, .layout = (selv_layout)amr->layout),
        &cells));
    return cells;
}

static level create_level(const mesh *amr, long size, selv_grid_options options) {
    level made = {.step = {1 / (double)size, 1 / (8 * (double)amr->size)}};
    for (int a = 0; a < 2; a++) {
        options.extent[a] = size;
        options.periodic[a] = 1;
    }
    check_collective(selv_grid_create(amr->context, &options, &made.grid));
    made.cells = cells_on(amr, made.grid);
    check_collective(
        selv_plan_create_halo(made.grid, &SELV_HALO(.width = {1, 1}, .sides = SELV_SIDES_FACES), &made.plan));
    check_collective(selv_exchange_create(made.plan, &made.cells, 1, NULL, &made.halo));
    return made;
}

static void destroy_level(const level *old) {
    check(selv_exchange_destroy(old->halo));
    check(selv_plan_destroy(old->plan));
    check(selv_array_release(old->cells));
    check(selv_grid_destroy(old->grid));
}

static selv_exchange *create_copy(const selv_grid *to_grid, selv_array *to, const selv_grid *from_grid,
                                  selv_array *from, int ghost) {
    selv_plan *plan = NULL;
    selv_exchange *copy = NULL;
    check_collective(
        selv_plan_create_copy(to_grid, from_grid, &SELV_COPY(.to_ghost = {ghost, ghost}), &plan));
    check_collective(selv_exchange_create_copy(plan, &to, &from, 1, NULL, &copy));
    check(selv_plan_destroy(plan));
    return copy;
}

/* The same on all ranks. The caller frees them. */
static selv_box *choose_boxes(const mesh *amr, int64_t *count) {
    const int64_t blocks = amr->size / BLOCK, edge = 2L * BLOCK;
    int32_t *const tagged = allocate((size_t)(blocks * blocks), sizeof *tagged);
    selv_box *const boxes = allocate((size_t)(blocks * blocks), sizeof *boxes);
    selv_array *tags = NULL;
    check(selv_array_create(amr->context, &SELV_ARRAY(.record = &selv_i32_record, .extent = {blocks, blocks}),
                            &tags));
    if (amr->refines)
        check(tag_blocks(amr->stream, selv_array_owned(amr->coarse.cells), amr->coarse.cells, tags));
    check(selv_array_export(tags, NULL, tagged, amr->stream));
    check(selv_array_release(tags));
    MPI_Allreduce(MPI_IN_PLACE, tagged, (int)(blocks * blocks), MPI_INT32_T, MPI_MAX, MPI_COMM_WORLD);
    for (int64_t n = 0; n < blocks * blocks; n++) {
        const int64_t x = n % blocks * edge, y = n / blocks * edge;
        if (tagged[n]) boxes[(*count)++] = (selv_box){{x, y}, {x + edge, y + edge}};
    }
    free(tagged);
    return boxes;
}

/* The library balances the boxes, since they are given no owners. */
static refinement refine(const mesh *amr) {
    int64_t count = 0;
    selv_box *const boxes = choose_boxes(amr, &count);
    refinement made = {.fine =
                           create_level(amr, 2 * amr->size, SELV_GRID(.boxes = boxes, .box_count = count))};
    selv_grid *grid = NULL;
    free(boxes);
    check_collective(selv_grid_coarsen(made.fine.grid, NULL, &grid));
    made.under = cells_on(amr, grid);
    made.fetch = create_copy(grid, made.under, amr->coarse.grid, amr->coarse.cells, 1);
    made.deliver = create_copy(amr->coarse.grid, amr->coarse.cells, grid, made.under, 0);
    check(selv_grid_destroy(grid));
    return made;
}

static void destroy_refinement(const refinement *old) {
    check(selv_exchange_destroy(old->fetch));
    check(selv_exchange_destroy(old->deliver));
    check(selv_array_release(old->under));
    destroy_level(&old->fine);
}

static void prolong(const mesh *amr, selv_range range) {
    check(selv_exchange_run(amr->patch.fetch, amr->stream));
    check(inject(amr->stream, range, amr->patch.under, amr->patch.fine.cells));
}

static void restrict_to_coarse(const mesh *amr) {
    check(average(amr->stream, selv_array_owned(amr->patch.under), amr->patch.fine.cells, amr->patch.under));
    check(selv_exchange_run(amr->patch.deliver, amr->stream));
}

/* The new fine level has the old one's cells where there were any, and the coarse level's elsewhere. */
static void regrid(mesh *amr) {
    const refinement old = amr->patch;
    amr->patch = refine(amr);
    prolong(amr, selv_array_owned(amr->patch.fine.cells));
    check_collective(selv_array_redistribute(amr->patch.fine.cells, old.fine.cells, NULL, amr->stream));
    destroy_refinement(&old);
}

static void sweep(const mesh *amr, const level *on,
                  selv_status (*kernel)(selv_stream *, selv_range, selv_array *, spacing)) {
    check(selv_exchange_run(on->halo, amr->stream));
    check(kernel(amr->stream, selv_array_owned(on->cells), on->cells, on->step));
}

/* The fine level takes the coarse fluxes at its lower edges, and gives the coarse level its own at all other
 * faces. */
static void advance(const mesh *amr) {
    sweep(amr, &amr->coarse, find_fluxes);
    prolong(amr, selv_plan_boundary(amr->patch.fine.plan));
    sweep(amr, &amr->patch.fine, find_fluxes);
    restrict_to_coarse(amr);
    sweep(amr, &amr->coarse, apply_fluxes);
    sweep(amr, &amr->patch.fine, apply_fluxes);
}

enum { MASS, ERROR };

/* Over the fine level, and the part of the coarse one that it leaves free. */
static void measure(const mesh *amr, long step, double totals[2]) {
    const level *const coarse = &amr->coarse, under = {.cells = amr->patch.under, .step = coarse->step};
    const level *const parts[] = {coarse, &amr->patch.fine, &under};
    check(selv_exchange_run(amr->patch.fetch, amr->stream));
    totals[MASS] = totals[ERROR] = 0;
    for (int n = 0; n < 3; n++) {
        double mass = 0, error = 0;
        check(survey(amr->stream, selv_array_owned(parts[n]->cells), parts[n]->cells, parts[n]->step,
                     (double)step * coarse->step.dt, &mass, &error));
        totals[MASS] += parts[n] == &under ? -mass : mass;
        totals[ERROR] += parts[n] == &under ? -error : error;
    }
    MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void report(const mesh *amr, long step, double totals[2]) {
    selv_grid_info fine = SELV_INIT(selv_grid_info);
    measure(amr, step, totals);
    check(selv_grid_query(amr->patch.fine.grid, &fine));
    MPI_Allreduce(MPI_IN_PLACE, &fine.own_boxes, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (world_rank() == 0)
        printf("step %ld boxes %ld most_on_a_rank %ld mass %.15e error %.6e\n", step, (long)fine.box_count,
               (long)fine.own_boxes, totals[MASS], totals[ERROR]);
}

static void run(mesh *amr) {
    double first[2], last[2];
    amr->coarse = create_level(amr, amr->size, SELV_GRID(.max_box = {2L * BLOCK, 2L * BLOCK}));
    check(place_blob(amr->stream, selv_array_owned(amr->coarse.cells), amr->coarse.cells, amr->coarse.step));
    amr->patch = refine(amr);
    check(place_blob(amr->stream, selv_array_owned(amr->patch.fine.cells), amr->patch.fine.cells,
                     amr->patch.fine.step));
    restrict_to_coarse(amr);
    report(amr, 0, first);
    last[MASS] = first[MASS];
    for (long step = 1; step <= amr->steps; step++) {
        advance(amr);
        if (step % STEPS_BETWEEN_REGRIDS == 0) regrid(amr);
        if (step * REPORTS / amr->steps > (step - 1) * REPORTS / amr->steps) report(amr, step, last);
    }
    if (world_rank() == 0) printf("mass_drift %.3e\n", fabs(last[MASS] / first[MASS] - 1));
    destroy_refinement(&amr->patch);
    destroy_level(&amr->coarse);
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    mesh amr = read_arguments(argc, argv);
    selv_context_info info = SELV_INIT(selv_context_info);
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &amr.context));
    amr.stream = selv_context_stream(amr.context);
    check(selv_context_query(amr.context, &info));
    if (world_rank() == 0)
        printf("advection on %ld^2 coarse cells in %s\nbackend %s (%s)\n", amr.size, layout_names[amr.layout],
               info.backend, info.reason);
    run(&amr);
    check(selv_context_destroy(amr.context));
    MPI_Finalize();
    return 0;
}
