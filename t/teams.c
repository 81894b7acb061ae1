/* Team kernels, and kernels that scatter. */
#include "support/cells.h"
#include "support/reducing_kernels.h"

#include <selvage/mpi.h>

#include <math.h>

enum { NI = 53, NJ = 38, NK = 17, LEVELS = 97 };

static selv_array *on_grid(const selv_grid *grid, const selv_record *record, selv_layout layout, int ghost) {
    selv_array *array = NULL;
    selv_grid_info info = SELV_INIT(selv_grid_info);
    must(selv_grid_query(grid, &info));
    must(selv_grid_array_create(
        grid,
        &SELV_ARRAY(.record = record, .layout = layout, .ghost = {ghost, ghost, info.axes > 2 ? ghost : 0}),
        &array));
    return array;
}

/* Calls `check` for the stored cells of each box, as a pinned array. */
static void each_box(const selv_array *array, void (*check)(const selv_array *box, const selv_shape *shape)) {
    selv_array *near = NULL, *box = NULL;
    must(selv_array_clone(array, &SELV_CLONE(.space = pinned_or(SELV_SPACE_HOST)), &near));
    for (int64_t b = 0; b < about(near).own_boxes; b++) {
        selv_shape shape;
        must(selv_array_box(near, b, &box));
        must(selv_array_owned_shape(box, &shape));
        check(box, &shape);
        must(selv_array_release(box));
    }
    must(selv_array_release(near));
}

#define EACH_CELL(shape)                                 \
    for (int64_t k = 0; k < (shape)->extent[2]; k++)     \
        for (int64_t j = 0; j < (shape)->extent[1]; j++) \
            for (int64_t i = 0; i < (shape)->extent[0]; i++)

static void check_corners(const selv_array *box, const selv_shape *shape) {
    SELV_VIEW(cell) out;
    bool right = true;
    must(SELV_MAKE_VIEW(box, cell, &out));
    EACH_CELL(shape)
    right &= SELV_AT3(out, i, j, k, rho) ==
             2 * (double)label_of(SELV_GLOBAL(out, 0, i), SELV_GLOBAL(out, 1, j), SELV_GLOBAL(out, 2, k));
    expect(right);
}

static void tiles_cover_each_cell_once(void) {
    for (int variant = 0; variant < 8; variant++) {
        const int64_t most = (int64_t)(variant / 4) * 20;
        selv_grid *grid = NULL;
        selv_plan *plan = NULL;
        must(selv_grid_create(ctx, &SELV_GRID(.extent = {NI, NJ, NK}, .max_box = {most, most, most}), &grid));
        must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 2, 1}), &plan));
        selv_array *const in = on_grid(grid, &cell_record, SELV_AOS + variant % 4 % 3, 1);
        selv_array *const out =
            on_grid(grid, &cell_record, variant % 4 == 3 ? SELV_AOSOA : about(in).layout, 0);
        must(label_cells(stream, selv_array_stored(in), in, 0));
        must(tiled_corners(stream, selv_plan_core(plan), in, out));
        must(tiled_corners(stream, selv_plan_rim(plan), in, out));
        each_box(out, check_corners);
        must(selv_array_release(in));
        must(selv_array_release(out));
        must(selv_plan_destroy(plan));
        must(selv_grid_destroy(grid));
    }
}

static int64_t wanted_teams;
static double wanted_widths[6];

static void check_statistics(const selv_array *box, const selv_shape *shape) {
    SELV_VIEW(double) out;
    bool right = true;
    must(SELV_MAKE_VIEW(box, double, &out));
    EACH_CELL(shape) {
        double sum = 0, least = 99, most = 0;
        for (int64_t y = j / 3 * 3; y < j / 3 * 3 + 3 && y < shape->extent[1]; y++) {
            for (int64_t x = i / 5 * 5; x < i / 5 * 5 + 5 && x < shape->extent[0]; x++) {
                const double level = (double)level_of(shape->global[0] + x, shape->global[1] + y, 0);
                sum += level, least = fmin(least, level), most = fmax(most, level);
            }
        }
        right &= SELV_AT(out, i, j) == sum - most + 1000 * least;
        wanted_teams += i % 5 == 0 && j % 3 == 0;
        wanted_widths[shape->extent[0] - i < 5 ? shape->extent[0] - i : 5] += i % 5 == 0 && j % 3 == 0;
    }
    expect(right);
}

static void teams_reduce(void) {
    for (int64_t most = 0; most <= 64; most += 64) {
        selv_grid *grid = NULL;
        selv_extremum peak, least, plain;
        int64_t teams = 0;
        double widths[6];
        must(selv_grid_create(ctx, &SELV_GRID(.extent = {303, 200}, .max_box = {most, most}), &grid));
        selv_array *const u = on_grid(grid, &selv_f64_record, SELV_SOA, 0), *const out = on_grid(
                                                                                grid, &selv_f64_record,
                                                                                SELV_AOS, 1);
        must(set_levels(stream, selv_array_owned(u), u));
        must(tile_statistics(stream, selv_array_owned(u), u, out, &teams, &peak, widths));
        must(extremes(stream, selv_array_owned(u), u, &least, &plain));
        memset(wanted_widths, 0, sizeof wanted_widths);
        wanted_teams = 0;
        each_box(out, check_statistics);
        expect(teams == wanted_teams && peak.value == plain.value &&
               memcmp(peak.at, plain.at, sizeof peak.at) == 0);
        for (int n = 0; n < 6; n++) expect(widths[n] == wanted_widths[n]);
        must(selv_array_release(u));
        must(selv_array_release(out));
        must(selv_grid_destroy(grid));
    }
}

static void scratch_has_the_size_of_the_launch(void) {
    enum { COLUMNS = (SELV_MAX_TEAM_SCRATCH - 16) / 8, ROWS = 7 };
    static int32_t numbers[ROWS][COLUMNS];
    int32_t bits[2], wanted[2] = {0};
    selv_array *rows = NULL, *sums = NULL;
    for (int r = 0; r < ROWS; r++) {
        int32_t all = 0;
        for (int n = 0; n < COLUMNS; n++) all ^= numbers[r][n] = 7 * n + r;
        wanted[r % 2] += all;
    }
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {COLUMNS, ROWS}, .structs = numbers), &rows));
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {2}), &sums));
    refused(reverse_rows(stream, selv_range_1d(ROWS), rows, COLUMNS + 1, sums), SELV_ERR_OVERFLOW,
            "of row take a team's scratch memory past 40960");
    refused(reverse_rows(stream, selv_range_1d(ROWS), rows, -1, sums), SELV_ERR_ARGUMENT,
            "row has -1 elements");
    must(reverse_rows(stream, selv_range_1d(0), rows, 9, sums));
    must(reverse_rows(stream, selv_range_1d(ROWS), rows, 0, sums));
    must(reverse_rows(stream, selv_range_1d(ROWS), rows, COLUMNS, sums));
    must(selv_array_export(rows, NULL, numbers, stream));
    must(selv_array_export(sums, NULL, bits, stream));
    for (int n = 0; n < ROWS * COLUMNS; n++)
        expect(numbers[n / COLUMNS][n % COLUMNS] == 7 * (COLUMNS - 1 - n % COLUMNS) + n / COLUMNS);
    expect(bits[0] == wanted[0] && bits[1] == wanted[1]);
    must(selv_array_release(rows));
    must(selv_array_release(sums));
}

static void stray_scratch_is_found(void) {
    static const int strays[] = {5, 200, -1};
    for (size_t n = 0; n < LENGTH(strays); n++) {
        must(poke_scratch(stream, selv_range_1d(3), strays[n]));
        refused(selv_stream_synchronize(stream), SELV_ERR_BOUNDS,
                "poke_scratch, a team wrote outside the 5 elements of its scratch memory first");
    }
    must(poke_scratch(stream, selv_range_1d(3), 4));
    must(selv_stream_synchronize(stream));
}

static int64_t poured[2][LEVELS];

static void check_spread(const selv_array *box, const selv_shape *shape) {
    SELV_VIEW(double) spread;
    bool right = true;
    must(SELV_MAKE_VIEW(box, double, &spread));
    EACH_CELL(shape) {
        const int64_t y = SELV_GLOBAL(spread, 1, j),
                      level = level_of(SELV_GLOBAL(spread, 0, i), y, SELV_GLOBAL(spread, 2, k));
        right &= SELV_AT(spread, i + 1, j, k) == 2 * (double)(level + (i + 1 < shape->extent[0]));
        poured[y % 2][level] += 2;
    }
    expect(right);
}

static void expect_poured(const selv_array *tanks, const selv_array *counts) {
    tank got[2][LEVELS];
    int64_t totals[LEVELS];
    must(selv_array_export(tanks, NULL, got, stream));
    must(selv_array_export(counts, NULL, totals, stream));
    for (int n = 0; n < 2 * LEVELS; n++) {
        const int side = n / LEVELS, level = n % LEVELS;
        const tank *const it = &got[side][level];
        const int64_t times = poured[side][level];
        expect(it->tag == 9 && it->share == (float)times / 2 && it->mass[side] == (double)(times * level) &&
               it->hits == 5 - times && it->ids == times << 40 && it->mass[!side] == 0 &&
               signbit(it->mass[!side]));
        expect(2 * totals[level] == poured[0][level] + poured[1][level]);
    }
}

/* The targets take private copies, and where they are strided or many boxes, atomics. */
static void scatters_add_to_what_is_there(void) {
    for (int variant = 0; variant < 6; variant++) {
        const int64_t most = (int64_t)(variant / 3) * 20;
        selv_grid *grid = NULL;
        selv_array *tanks = NULL, *memory = NULL, *counts = NULL;
        int64_t cells = 0, all = 0;
        must(selv_grid_create(ctx, &SELV_GRID(.extent = {NI, NJ, NK}, .max_box = {most, most, most}), &grid));
        selv_array *const u = on_grid(grid, &selv_f64_record, SELV_SOA, 0), *const spread = on_grid(
                                                                                grid, &selv_f64_record,
                                                                                SELV_SOA, 1);
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &tank_record, .extent = {LEVELS, 2},
                                           .ghost = {variant % 2}, .layout = SELV_AOS + variant % 3,
                                           .fill = &(tank){9, 0, {-0.0, -0.0}, 5, 0}),
                               &tanks));
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i64_record, .extent = {2 * (int64_t)LEVELS}),
                               &memory));
        const selv_buffer buffer = {.data = about(memory).data, .stride = {variant % 2 ? 16 : 8}};
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &selv_i64_record, .extent = {LEVELS},
                                           .adopt = &SELV_ADOPTION(.buffers = &buffer, .count = 1)),
                               &counts));
        must(set_levels(stream, selv_array_owned(u), u));
        refused(pour(stream, selv_array_owned(u), spread, tanks, spread), SELV_ERR_ARGUMENT,
                "cannot also use its cells as u");
        for (int round = 0; round < 2; round++) must(pour(stream, selv_array_owned(u), u, tanks, spread));
        must(pour_and_count(stream, selv_array_owned(u), u, counts, &cells));
        memset(poured, 0, sizeof poured);
        each_box(spread, check_spread);
        expect_poured(tanks, counts);
        MPI_Allreduce(&cells, &all, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
        expect(all == (int64_t)NI * NJ * NK);
        selv_array *const arrays[] = {u, spread, tanks, counts, memory};
        for (size_t n = 0; n < LENGTH(arrays); n++) must(selv_array_release(arrays[n]));
        must(selv_grid_destroy(grid));
    }
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(tiles_cover_each_cell_once, "a tiled stencil covers core, rim and many boxes once, in every layout");
    test(teams_reduce,
         "teams reduce within themselves and into the kernel's results, with the same tiles everywhere");
    test(scratch_has_the_size_of_the_launch,
         "scratch memory has the size that the launch asks for, up to the limit");
    test_if(backend_is("strict"), "only on strict", stray_scratch_is_found,
            "a write outside scratch memory is found");
    test(scatters_add_to_what_is_there,
         "a scatter adds to every type in every layout, and leaves the rest alone");
    return done();
}
