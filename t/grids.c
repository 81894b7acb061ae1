/* Grids, their arrays and the ranges of their plans, on 4 ranks. */
#include "support/kernels.h"
#include "support/tap.h"

#include <selvage/mpi.h>

static selv_grid_info described(selv_grid *grid, bool keep) {
    selv_grid_info info = SELV_INIT(selv_grid_info);
    must(selv_grid_query(grid, &info));
    if (!keep) must(selv_grid_destroy(grid));
    return info;
}

static selv_grid *grid_of(selv_grid_options options) {
    selv_grid *grid = NULL;
    must(selv_grid_create(ctx, &options, &grid));
    return grid;
}

static void the_process_grid_is_chosen(void) {
    selv_grid_info info = described(grid_of(SELV_GRID(.extent = {64, 64, 64})), false);
    expect(info.ranks[0] == 1 && info.ranks[1] == 2 && info.ranks[2] == 2 && info.coords[1] == rank % 2 &&
           info.coords[2] == rank / 2);
    info = described(grid_of(SELV_GRID(.extent = {1000, 8, 8})), false);
    expect(info.ranks[0] == 4 && info.box.lo[0] == 250L * rank);
    info = described(grid_of(SELV_GRID(.extent = {1000, 8}, .ranks = {2})), false);
    expect(info.axes == 2 && info.ranks[1] == 2 && info.box.hi[2] == 1);
    info = described(grid_of(SELV_GRID(.extent = {10})), false);
    expect(info.box.lo[0] == ((int[]){0, 3, 6, 8})[rank] && info.box.hi[0] == ((int[]){3, 6, 8, 10})[rank]);
    info = described(grid_of(SELV_GRID(.extent = {10}, .ranks = {4}, .splits = {(int64_t[]){1, 0, 7, 2}})),
                     false);
    expect(info.box.lo[0] == ((int[]){0, 1, 1, 8})[rank] && info.box.hi[0] == ((int[]){1, 1, 8, 10})[rank]);
}

static void a_cartesian_communicator_is_followed(void) {
    MPI_Comm shuffled = MPI_COMM_NULL, cart = MPI_COMM_NULL;
    selv_grid *grid = NULL;
    int coords[2], dims[] = {2, 2}, periods[] = {0, 1};
    MPI_Comm_split(MPI_COMM_WORLD, 0, (rank + 1) % 4, &shuffled);
    MPI_Cart_create(shuffled, 2, dims, periods, 0, &cart);
    MPI_Cart_get(cart, 2, dims, periods, coords);
    must(selv_grid_create_cart(ctx, cart, &SELV_GRID(.extent = {6, 10}), &grid));
    const selv_grid_info info = described(grid, false);
    expect(info.box.lo[0] == 3L * coords[0] && info.box.lo[1] == 5L * coords[1] && !info.periodic[0] &&
           info.periodic[1]);
    must(selv_grid_create_cart(ctx, cart, &SELV_GRID(.extent = {10, 6}, .cart_order = SELV_ORDER_C), &grid));
    const selv_grid_info turned = described(grid, false);
    expect(turned.box.lo[1] == 3L * coords[0] && turned.box.lo[0] == 5L * coords[1] && turned.periodic[0] &&
           !turned.periodic[1]);
    refused(selv_grid_create_cart(ctx, cart, &SELV_GRID(.extent = {6}), &grid), SELV_ERR_ARGUMENT,
            "cart has 2 dimensions");
    refused(selv_grid_create_cart(ctx, shuffled, &SELV_GRID(.extent = {6}), &grid), SELV_ERR_ARGUMENT,
            "not a Cartesian");
    MPI_Comm other = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, 0, &other);
    refused(selv_grid_create_cart(ctx, rank ? cart : other, &SELV_GRID(.extent = {6, 10}), &grid),
            SELV_ERR_MISMATCH, "differ in their Cartesian");
    MPI_Comm_free(&other);
    MPI_Cart_create(MPI_COMM_SELF, 1, (int[]){1}, periods, 0, &other);
    refused(selv_grid_create_cart(ctx, other, &SELV_GRID(.extent = {6}), &grid), SELV_ERR_ARGUMENT,
            "the same processes");
    MPI_Comm_free(&other);
    MPI_Comm_free(&cart);
    MPI_Comm_free(&shuffled);
}

static void coarse_cells_stay_with_their_fine_cell(void) {
    const selv_box own = {{((int[]){5, 0, 6, 11})[rank]}, {((int[]){6, 5, 11, 12})[rank], 4}};
    selv_grid *const fine[] = {
        grid_of(SELV_GRID(.extent = {12, 4}, .ranks = {4}, .splits = {(int64_t[]){5, 1, 5, 1}})),
        grid_of(SELV_GRID(.extent = {12, 4}, .box = &own))};
    for (int n = 0; n < 12; n++) {
        const int factor = 2 + n / 2 % 3, offset = n / 6;
        const selv_box box = described(fine[n % 2], true).box;
        selv_grid *coarse = NULL;
        must(selv_grid_coarsen(fine[n % 2], &SELV_COARSEN(.factor = {factor, 1}, .offset = {offset}),
                               &coarse));
        const selv_grid_info info = described(coarse, false);
        expect(info.extent[0] == 12 / factor && info.extent[1] == 4 && info.cartesian == !(n % 2));
        for (int c = 0; c < 12 / factor; c++)
            expect((c >= info.box.lo[0] && c < info.box.hi[0]) ==
                   (factor * c + offset >= box.lo[0] && factor * c + offset < box.hi[0]));
    }
    for (int n = 0; n < 2; n++) must(selv_grid_destroy(fine[n]));
}

static void kernels_know_global_indices(void) {
    selv_grid *const grid = grid_of(SELV_GRID(.extent = {7, 6}, .periodic = {0, 1}, .ranks = {2, 2}));
    const selv_box box = described(grid, true).box;
    selv_array_info info = SELV_INIT(selv_array_info);
    selv_array *array = NULL;
    double corner = 0;
    must(selv_grid_array_create(
        grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1, 2}, .staggered = {1, 1}), &array));
    must(selv_grid_destroy(grid));
    must(selv_array_query(array, &info));
    const selv_box owned = selv_array_owned(array).box;
    expect(info.extent[0] == box.hi[0] - box.lo[0] + 1 && info.extent[1] == 4 && info.global[1] == box.lo[1]);
    expect(owned.hi[0] == 4 &&
           owned.hi[1] == 3); /* 4 cells, or 3 and the last point; a ring has no last point */
    must(stamp(stream, selv_array_stored(array), array, 0.5));
    must(selv_array_export(array, &(selv_box){{-1, 5}, {0, 6}}, &corner, stream));
    expect(corner == (double)label_of(box.lo[0] - 1, box.lo[1] + 5, 0) + 0.5);
    must(selv_array_release(array));
}

/* The core adds 1 to a cell, the rim 2 and the boundary 4. */
static void check_ranges(selv_grid *grid, const int low[3], const int high[3], int staggered) {
    const selv_grid_info info = described(grid, true);
    selv_plan *plan = NULL;
    selv_array *visits = NULL;
    static int32_t counts[20 * 20 * 20];
    must(selv_plan_create_halo(
        grid, &SELV_HALO(.low = {low[0], low[1], low[2]}, .high = {high[0], high[1], high[2]}), &plan));
    must(selv_grid_array_create(
        grid, &SELV_ARRAY(.record = &selv_i32_record, .ghost = {3, 3, 3}, .staggered = {0, staggered}),
        &visits));
    must(visit_3d(stream, selv_plan_core(plan), visits));
    for (int n = 0; n < 2; n++)
        must(visit_3d(stream, staggered ? selv_plan_rim_of(plan, visits) : selv_plan_rim(plan), visits));
    for (int n = 0; n < 4; n++)
        must(visit_3d(stream, staggered ? selv_plan_boundary_of(plan, visits) : selv_plan_boundary(plan),
                      visits));
    const selv_box all = selv_array_stored(visits).box, owned = selv_array_owned(visits).box;
    const int64_t row = all.hi[0] + 3, rows = all.hi[1] + 3;
    must(selv_array_export(visits, &all, counts, stream));
    for (int64_t n = 0; n < row * rows * (all.hi[2] + 3); n++) {
        const int64_t at[] = {n % row - 3, n / row % rows - 3, n / row / rows - 3};
        bool ours = true, core = true, reached = true, outside = false;
        for (int a = 0; a < 3; a++) {
            const int64_t cells = info.box.hi[a] - info.box.lo[a], global = info.box.lo[a] + at[a];
            ours &= at[a] >= 0 && at[a] < owned.hi[a];
            core &= at[a] >= low[a] && at[a] + high[a] < cells;
            reached &= at[a] >= -low[a] && at[a] < cells + (a == 1 && staggered) + high[a];
            outside |= !info.periodic[a] && (global < 0 || global >= info.extent[a] + (a == 1 && staggered));
        }
        expect(counts[n] == (core ? 1 : 2 * ours) + 4 * (reached && outside));
    }
    must(selv_array_release(visits));
    must(selv_plan_destroy(plan));
}

static void ranges_tile_the_cells(void) {
    uint64_t seed = 11;
    for (int trial = 0; trial < 30; trial++) {
        selv_grid_options options = SELV_INIT(selv_grid_options);
        int low[3], high[3];
        for (int a = 0; a < 3; a++) {
            options.extent[a] = draw(&seed, 1, 12);
            options.periodic[a] = (int)draw(&seed, 0, 1);
            low[a] = (int)draw(&seed, 0, 2);
            high[a] = (int)draw(&seed, 0, 3);
        }
        selv_grid *const grid = grid_of(options);
        check_ranges(grid, low, high, trial % 2);
        must(selv_grid_destroy(grid));
    }
}

static void sides_are_what_they_say(void) {
    for (int n = 0; n < 27 * 3; n++) {
        const int step[] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 % 3 - 1}, axis = n / 27;
        const int away = abs(step[0]) + abs(step[1]) + abs(step[2]);
        const selv_sides side = SELV_SIDE(step[0], step[1], step[2]);
        expect(!!(side & SELV_SIDES_FACES) == (away == 1) &&
               !!(side & SELV_SIDES_AXIS(axis)) == (away == 1 && step[axis]));
        expect(!!(side & SELV_SIDES_TOWARD(axis, 1)) == (step[axis] > 0) &&
               !!(side & SELV_SIDES_TOWARD(axis, -1)) == (step[axis] < 0));
    }
}

static void each_rank_gets_a_device(void) {
    for (int devices = 2; devices <= 4; devices += 2) {
        selv_context *context = NULL;
        selv_context_info info = SELV_INIT(selv_context_info);
        int loads[4] = {0};
        setenv("SELV_STRICT_DEVICES", devices == 2 ? "2" : "4", 1);
        must(selv_context_create_mpi(
            MPI_COMM_WORLD,
            &SELV_CONTEXT(.backend = "strict", .device = rank == 3 ? SELV_DEVICE_INDEX(0) : 0), &context));
        must(selv_context_query(context, &info));
        loads[info.device]++;
        MPI_Allreduce(MPI_IN_PLACE, loads, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        for (int d = 0; d < devices; d++) expect(loads[d] == 4 / devices);
        expect((rank != 3 || info.device == 0) &&
               !!strstr(info.reason, "2 ranks share it") == (devices == 2));
        must(selv_context_destroy(context));
    }
    unsetenv("SELV_STRICT_DEVICES");
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(the_process_grid_is_chosen, "the process grid and the splits are chosen well, or taken as given");
    test(a_cartesian_communicator_is_followed,
         "a Cartesian communicator gives the coordinates and the periodicity");
    test(coarse_cells_stay_with_their_fine_cell, "a coarse cell stays with the rank of its fine cell");
    test(kernels_know_global_indices, "staggered arrays have a point more, and kernels know global indices");
    test(ranges_tile_the_cells,
         "core and rim tile the owned cells, and the boundary is the ghosts outside the grid");
    test(sides_are_what_they_say, "the sets of sides hold the regions that they name");
    test(each_rank_gets_a_device, "a node's devices are shared evenly, around a rank that names its own");
    return done();
}
