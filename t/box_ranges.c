/* Grids of many boxes: how they are dealt out, their ranges, and launches over them. */
#include "support/axes_kernels.h"
#include "support/box_kernels.h"
#include "support/cells.h"
#include "support/random_grid.h"

#include <math.h>

static selv_box_info box_numbered(const selv_grid *grid, int64_t number) {
    selv_box_info info = SELV_INIT(selv_box_info);
    must(selv_grid_numbered_box(grid, number, &info));
    return info;
}

static void max_box_cuts_evenly(void) {
    selv_grid *grid = NULL;
    selv_grid_info info = SELV_INIT(selv_grid_info);
    int covered[33][10] = {{0}};
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {33, 10, 3}, .max_box = {8, 4}), &grid));
    must(selv_grid_query(grid, &info));
    expect(info.many_boxes && info.box_count == 15 && labs(info.own_boxes * ranks - 15) < ranks);
    for (int64_t n = 0, own = 0; n < info.box_count; n++) {
        const selv_box_info box = box_numbered(grid, n);
        selv_box_info same = SELV_INIT(selv_box_info);
        const int64_t *const lo = box.cells.lo, *const hi = box.cells.hi;
        expect((hi[0] - lo[0]) / 2 == 3 && hi[1] - lo[1] == (lo[1] < 8 ? 4 : 2) && hi[2] - lo[2] == 3);
        expect(!n || box.owner >= box_numbered(grid, n - 1).owner);
        for (int64_t c = 0; c < (hi[0] - lo[0]) * (hi[1] - lo[1]); c++)
            covered[lo[0] + c % (hi[0] - lo[0])][lo[1] + c / (hi[0] - lo[0])]++;
        if (box.owner != rank) continue;
        must(selv_grid_own_box(grid, own++, &same));
        expect(same.number == n && same.cells.lo[1] == lo[1]);
    }
    for (int c = 0; c < 330; c++) expect(covered[c / 10][c % 10] == 1);
    must(selv_grid_destroy(grid));
}

static void weights_are_balanced(void) {
    enum { COUNT = 256, HEAVIEST = 9 };
    selv_box boxes[COUNT];
    double weights[COUNT], load = 0, total = 0;
    selv_grid *grid = NULL;
    uint64_t seed = 3;
    int owners[16][16], cuts = 0;
    for (int64_t n = 0; n < COUNT; n++) {
        const int64_t i = n * 37 % 16, j = n * 37 % COUNT / 16;
        boxes[n] = (selv_box){{4 * i, 4 * j}, {4 * i + 4, 4 * j + 4}};
        total += weights[n] = (double)draw(&seed, 0, i < 8 ? HEAVIEST : 1);
    }
    must(selv_grid_create(
        ctx, &SELV_GRID(.extent = {64, 64}, .boxes = boxes, .box_count = COUNT, .weights = weights), &grid));
    for (int n = 0; n < COUNT; n++) {
        const selv_box_info box = box_numbered(grid, n);
        expect(box.cells.lo[0] == boxes[n].lo[0] && box.cells.hi[1] == boxes[n].hi[1]);
        owners[box.cells.lo[0] / 4][box.cells.lo[1] / 4] = box.owner;
        load += box.owner == rank ? weights[n] : 0;
    }
    for (int n = 0; n < 15 * 16; n++)
        cuts += (owners[n / 16][n % 16] != owners[n / 16 + 1][n % 16]) +
                (owners[n % 16][n / 16] != owners[n % 16][n / 16 + 1]);
    expect(fabs(load - total / ranks) <= HEAVIEST && cuts <= 32 * (ranks - 1));
    must(selv_grid_destroy(grid));
}

#define GRID_OF(...) selv_grid_create(ctx, &SELV_GRID(.extent = {8, 8}, __VA_ARGS__), &grid)

static void bad_boxes_are_named(void) {
    const selv_box boxes[] = {
        {{0, 0}, {4, 4}}, {{4, 0}, {8, 4}}, {{7, 3}, {8, 5}}, {{0, 6}, {2, 9}}, {{3, 7}, {2, 8}}};
    selv_grid *grid = NULL;
    refused(GRID_OF(.boxes = boxes, .box_count = 3), SELV_ERR_ARGUMENT,
            "options->boxes[1], [4, 8) x [0, 4), and options->boxes[2], [7, 8) x [3, 5), overlap");
    refused(GRID_OF(.boxes = boxes + 2, .box_count = 2), SELV_ERR_ARGUMENT,
            "options->boxes[1], [0, 2) x [6, 9), does not lie within");
    refused(GRID_OF(.boxes = boxes + 4, .box_count = 1), SELV_ERR_ARGUMENT,
            "options->boxes[0]: the box runs backwards");
    refused(GRID_OF(.boxes = boxes, .box_count = 2, .owners = (int[]){0, ranks}), SELV_ERR_ARGUMENT,
            "options->owners[1] is");
    refused(GRID_OF(.boxes = boxes, .box_count = 2, .weights = (double[]){1, NAN}), SELV_ERR_ARGUMENT,
            "options->weights[1] is");
    refused(GRID_OF(.boxes = boxes, .box_count = 2, .max_box = {2}), SELV_ERR_ARGUMENT,
            "both max_box and boxes");
    refused(GRID_OF(.ranks = {1}, .max_box = {2}), SELV_ERR_ARGUMENT, "both ranks and max_box");
    refused(GRID_OF(.box_count = 2), SELV_ERR_ARGUMENT, "need a list in options->boxes");
    refused(selv_grid_create(ctx, &SELV_GRID(.extent = {1 << 20, 1 << 20}, .max_box = {1, 1}), &grid),
            SELV_ERR_OVERFLOW, "2^31 boxes");
    if (ranks > 1)
        refused(GRID_OF(.boxes = boxes + !rank, .box_count = 1), SELV_ERR_MISMATCH,
                "which rank owns which cells");
    expect(!grid);
}

typedef struct trial {
    random_grid on;
    selv_halo_options halo;
    int staggered[AXES];
    selv_array *visits;
} trial;

/* The box that owns a point of the box `number`, by its local indices; or -1. */
static int owner_at(const trial *it, int number, const int64_t local[AXES], const int staggered[AXES]) {
    int64_t place[AXES];
    for (int a = 0; a < AXES; a++) place[a] = it->on.boxes[number].cells.lo[a] + local[a];
    return box_with(&it->on, place, staggered, NULL);
}

typedef enum part { OWNED, STORED, CORE, BOUNDARY } part;

static bool belongs_to(const trial *it, part which, int number, const int64_t at[AXES]) {
    const selv_box *const cells = &it->on.boxes[number].cells;
    bool core = true, reached = true;
    for (int a = 0; a < AXES; a++) {
        const int64_t count = cells->hi[a] - cells->lo[a];
        core &= at[a] >= it->halo.low[a] && at[a] < count - it->halo.high[a];
        reached &= at[a] >= -it->halo.low[a] && at[a] < count + it->staggered[a] + it->halo.high[a];
    }
    return which == OWNED  ? box_owns(&it->on, number, at, it->staggered)
           : which == CORE ? core
                           : which == STORED || (reached && owner_at(it, number, at, it->staggered) < 0);
}

static bool reads_only_this_rank(const trial *it, int number, const int64_t at[AXES]) {
    selv_box stencil = {{0}, {0}};
    bool ours = true;
    for (int a = 0; a < AXES; a++) {
        stencil.lo[a] = at[a] - it->halo.low[a];
        stencil.hi[a] = at[a] + it->halo.high[a] + 1;
    }
    for (size_t n = 0; ours && n < cells_of(&stencil); n++) {
        int64_t read[AXES];
        index_of(&stencil, n, read);
        const int box = owner_at(it, number, read, (int[AXES]){0});
        ours = box >= 0 && it->on.boxes[box].owner == rank;
    }
    return ours;
}

static selv_status visit(selv_stream *on, selv_range range, selv_array *visits) {
    return (range.axes == 6   ? visit_6d
            : range.axes == 5 ? visit_5d
            : range.axes == 4 ? visit_4d
                              : visit_3d)(on, range, visits);
}

/* The ranges have visited that part once, and nothing else. A wide core may have more. */
static void expect_visits(const trial *it, part which, selv_range one, selv_range other) {
    must(selv_array_zero(it->visits, stream));
    must(visit(stream, one, it->visits));
    if (other.axes) must(visit(stream, other, it->visits));
    for (int box = 0; box < it->on.own_count; box++) {
        const selv_box stored = stored_in(it->visits, box);
        int32_t *const visits = export_box(it->visits, box, stream);
        for (size_t n = 0; n < cells_of(&stored); n++) {
            int64_t at[AXES];
            index_of(&stored, n, at);
            const bool wanted = belongs_to(it, which, it->on.own[box], at);
            expect(visits[n] == wanted || (which == CORE && it->halo.wide_core && visits[n] == 1 &&
                                           reads_only_this_rank(it, it->on.own[box], at)));
        }
        free(visits);
    }
}

static void ranges_have_their_cells(void) {
    for (uint64_t number = 0; number < 40; number++) {
        uint64_t seed = number;
        trial it = {shape_of_trial(&seed, number), .halo = SELV_HALO(.wide_core = number % 3 == 0)};
        selv_array_options options =
            SELV_ARRAY(.record = &selv_i32_record, .row_alignment = number % 4 ? 0 : 8);
        selv_plan *plan = NULL;
        random_division(&seed, &it.on, ctx, MPI_COMM_WORLD);
        for (int a = 0; a < it.on.axes; a++) {
            const int most = options.ghost[a] = it.on.axes > 3 ? 1 : 2;
            it.halo.low[a] = (int)draw(&seed, 0, most);
            it.halo.high[a] = (int)draw(&seed, 0, most);
            options.staggered[a] = it.staggered[a] = !draw(&seed, 0, 3);
        }
        must(selv_grid_array_create(it.on.grid, &options, &it.visits));
        must(selv_plan_create_halo(it.on.grid, &it.halo, &plan));
        expect_visits(&it, OWNED, selv_array_owned(it.visits), (selv_range){0});
        expect_visits(&it, STORED, selv_array_stored(it.visits), (selv_range){0});
        expect_visits(&it, OWNED, selv_plan_core(plan), selv_plan_rim_of(plan, it.visits));
        if (it.on.many_boxes || !it.halo.wide_core)
            expect_visits(&it, CORE, selv_plan_core(plan), (selv_range){0});
        expect_visits(&it, BOUNDARY, selv_plan_boundary_of(plan, it.visits), (selv_range){0});
        must(selv_array_release(it.visits) | selv_plan_destroy(plan) | selv_grid_destroy(it.on.grid));
    }
}

static selv_array *array_on(selv_grid_options options, selv_array_options like, selv_grid **kept) {
    selv_grid *grid = NULL;
    selv_array *array = NULL;
    must(selv_grid_create(ctx, &options, &grid));
    must(selv_grid_array_create(grid, &like, &array));
    if (kept) *kept = grid;
    if (!kept) must(selv_grid_destroy(grid));
    return array;
}

static int64_t sum_of(const selv_array *array, selv_member member) {
    selv_reduction sum = {.member = member, .op = SELV_OP_SUM};
    must(selv_array_reduce_mpi(array, NULL, &sum, 1, stream));
    return sum.integer;
}

/* A GPU's blocks then take several tiles each, and the last of them is cut short. */
static void large_boxes_are_visited_once(void) {
    const int64_t side = selv_stream_native(stream) ? 350 : 45, cells = side * side * 53;
    const selv_array_options ints = SELV_ARRAY(.record = &selv_i32_record);
    selv_array *const cube =
        array_on(SELV_GRID(.extent = {side, side, 53}, .max_box = {side / 2, side, 30}), ints, NULL);
    selv_array *const line = array_on(SELV_GRID(.extent = {cells}, .max_box = {cells / 5}), ints, NULL);
    selv_reduction most = {.op = SELV_OP_MAX};
    must(visit_3d(stream, selv_array_owned(cube), cube));
    must(visit_1d(stream, selv_array_owned(line), line));
    must(selv_array_reduce_mpi(cube, NULL, &most, 1, stream));
    expect(sum_of(cube, SELV_WHOLE) == cells && most.integer == 1);
    must(visit_3d(stream, selv_array_owned(line), line));
    must(selv_array_reduce_mpi(line, NULL, &most, 1, stream));
    expect(sum_of(line, SELV_WHOLE) == 2 * cells && most.integer == 2);
    must(selv_array_release(cube) | selv_array_release(line));
}

static void kernels_give_what_one_box_gives(void) {
    double sums[2][3];
    for (int n = 0; n < 6; n++) {
        const int64_t most = n % 2 ? 5 : 0;
        const selv_layout layout = (selv_layout)(SELV_AOS + n / 2);
        selv_array *const u = array_on(
                              SELV_GRID(.extent = {13, 9, 11}, .max_box = {most, most, most}),
                              SELV_ARRAY(.record = &cell_record, .ghost = {1, 1, 1}, .layout = layout), NULL),
                          *v = NULL;
        selv_graph *graph = NULL;
        uint64_t cells = 0;
        float least = 0;
        int16_t largest = 0;
        must(selv_array_clone(u, &SELV_CLONE(.layout = n > 3 ? SELV_AOS : layout), &v));
        must(selv_graph_begin(stream));
        must(label_cells(stream, selv_array_stored(u), u, 7));
        must(smooth(stream, selv_array_owned(v), u, v, 7));
        must(selv_graph_end(stream, &graph));
        must(selv_graph_launch(graph, stream));
        must(statistics(stream, selv_array_owned(v), v, &sums[n % 2][n / 2], &least, &largest, &cells));
        MPI_Allreduce(MPI_IN_PLACE, &sums[n % 2][n / 2], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, &cells, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
        expect(cells == 13L * 9 * 11 && sums[0][0] > 1e9 &&
               fabs(sums[n % 2][n / 2] / sums[0][0] - 1) < 1e-13);
        must(selv_array_release(u) | selv_array_release(v) | selv_graph_destroy(graph));
    }
}

static void the_core_of_a_rank_alone_is_everything(void) {
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    selv_range rim, core;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {8, 12L * ranks}, .periodic = {1, 1}, .max_box = {4, 6}),
                          &grid));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1}, .wide_core = 1), &plan));
    must(selv_range_of_box(selv_plan_rim(plan), 1, &rim));
    must(selv_range_of_box(selv_plan_core(plan), 1, &core));
    const int64_t width = core.box.hi[0] - core.box.lo[0], height = core.box.hi[1] - core.box.lo[1];
    expect(ranks > 1 ? width > 2 : !rim.count && width * height == 24);
    refused(selv_range_of_box(selv_plan_rim(plan), 4, &rim), SELV_ERR_ARGUMENT, "this rank has 4 boxes");
    must(selv_plan_destroy(plan) | selv_grid_destroy(grid));
}

/* An L of three boxes with 4 x 4 cells has 65 nodes, and a patch alone has 25. */
static void points_below_a_gap_have_an_owner(void) {
    const selv_box boxes[] = {{{0, 0}, {4, 4}}, {{4, 0}, {8, 4}}, {{0, 4}, {4, 8}}, {{10, 10}, {14, 14}}};
    const selv_array_options nodes =
        SELV_ARRAY(.record = &selv_i32_record, .staggered = {1, 1}, .fill = &(int32_t){1});
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    selv_exchange *sum = NULL;
    selv_array *shares =
        array_on(SELV_GRID(.extent = {16, 16}, .boxes = boxes, .box_count = 4), nodes, &grid);
    selv_array *const whole = array_on(SELV_GRID(.extent = {16, 16}), nodes, NULL), *patch = NULL;
    selv_grid_info info = SELV_INIT(selv_grid_info);
    expect(sum_of(shares, SELV_WHOLE) == 65 + 25);
    must(selv_plan_create_halo(grid, NULL, &plan));
    must(selv_exchange_create(plan, &shares, 1, &SELV_EXCHANGE(.reverse = SELV_OP_SUM), &sum));
    must(selv_exchange_run(sum, stream));
    must(selv_array_zero(whole, stream));
    must(selv_array_redistribute(whole, shares, NULL, stream));
    expect(sum_of(shares, SELV_WHOLE) == 100 && sum_of(whole, SELV_WHOLE) == 100);
    must(selv_grid_query(grid, &info));
    if (box_numbered(grid, 3).owner == rank) {
        must(selv_array_box(shares, info.own_boxes - 1, &patch));
        expect(selv_array_owned(patch).box.hi[0] == 5 && selv_array_owned(patch).box.hi[1] == 5);
    }
    must(selv_exchange_destroy(sum) | selv_plan_destroy(plan) | selv_grid_destroy(grid));
    must(selv_array_release(patch) | selv_array_release(shares) | selv_array_release(whole));
}

static void a_field_of_one_box_is_no_table(void) {
    const selv_array_options doubles = SELV_ARRAY(.record = &selv_f64_record, .name = "old");
    selv_array *const field = array_on(SELV_GRID(.extent = {8, 4L * ranks}, .ranks = {1}), doubles, NULL);
    selv_array *const boxes =
        array_on(SELV_GRID(.extent = {8, 4L * ranks}, .max_box = {4, 2}), doubles, NULL);
    const selv_status status = copy_field(stream, selv_array_owned(boxes), field, boxes);
    if (backend_is("strict"))
        refused(status ? status : selv_stream_synchronize(stream), SELV_ERR_BOUNDS,
                "\"old\" is shared by all the boxes");
    else
        must(status);
    must(selv_array_release(field) | selv_array_release(boxes));
}

static void tables_are_shared(void) {
    selv_array *const field = array_on(SELV_GRID(.extent = {8, 4L * ranks}, .max_box = {4, 2}),
                                       SELV_ARRAY(.record = &selv_f64_record), NULL),
                      *counts = NULL;
    int32_t found[8];
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {8}, .name = "counts"),
                           &counts));
    must(count_columns(stream, selv_array_owned(field), field, counts, 0));
    must(selv_array_export(counts, NULL, found, stream));
    MPI_Allreduce(MPI_IN_PLACE, found, 8, MPI_INT32_T, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < 8; i++) expect(found[i] == 4 * ranks);
    if (backend_is("strict")) {
        const selv_status status = count_columns(stream, selv_array_owned(field), field, counts, 1);
        refused(status ? status : selv_stream_synchronize(stream), SELV_ERR_BOUNDS,
                "count_columns, \"counts\" is shared by all the boxes");
        must(count_columns(stream, selv_array_owned(field), field, counts, 0));
        must(selv_stream_synchronize(stream));
    }
    must(selv_array_release(field) | selv_array_release(counts));
}

static void boxes_have_to_correspond(void) {
    enum { COUNT = 2 * MOST_RANKS };
    const selv_array_options doubles = SELV_ARRAY(.record = &selv_f64_record);
    selv_box boxes[3][COUNT];
    int owners[2][COUNT];
    for (int64_t n = 0; n < COUNT; n++) {
        boxes[0][n] = boxes[1][COUNT - 1 - n] = (selv_box){{3 * n}, {3 * n + 3}};
        boxes[2][n] = (selv_box){{6 * n}, {6 * n + 6}};
        owners[0][n] = (int)n % ranks;
        owners[1][n] = (int)n / 2 % ranks;
    }
    selv_grid_options options =
        SELV_GRID(.extent = {3L * COUNT}, .boxes = boxes[0], .box_count = COUNT, .owners = owners[0]);
    selv_grid *grid = NULL, *coarse = NULL;
    selv_array *arrays[6] = {array_on(options, doubles, &grid)};
    must(selv_grid_coarsen(grid, &SELV_COARSEN(.factor = {4}), &coarse));
    must(selv_grid_array_create(coarse, &doubles, &arrays[1]));
    arrays[2] = array_on(
        SELV_GRID(.extent = {6L * COUNT}, .boxes = boxes[2], .box_count = COUNT, .owners = owners[0]),
        doubles, NULL);
    options.owners = owners[1];
    arrays[3] = array_on(options, doubles, NULL);
    options.boxes = boxes[1];
    arrays[4] = array_on(options, doubles, NULL);
    arrays[5] = array_on(SELV_GRID(.extent = {3L * COUNT}), doubles, NULL);
    selv_range range = selv_array_owned(arrays[1]);
    for (int n = 0; n < 3; n++) must(stamp(stream, range, arrays[n], 0));
    for (int n = 3 + (ranks == 1); n < 5; n++)
        refused(stamp(stream, range, arrays[n], 0), SELV_ERR_ARGUMENT, "numbered or owned differently");
    refused(stamp(stream, selv_array_owned(arrays[5]), arrays[0], 0), SELV_ERR_ARGUMENT,
            "has many boxes, but the range names none");
    selv_array *const columns =
        array_on(SELV_GRID(.extent = {8L * ranks, 8L * ranks}, .max_box = {8}), doubles, NULL);
    selv_array *const rows =
        array_on(SELV_GRID(.extent = {8L * ranks, 8L * ranks}, .max_box = {0, 8}), doubles, NULL);
    if (ranks > 1)
        refused(copy_field(stream, selv_array_owned(rows), columns, rows), SELV_ERR_ARGUMENT,
                "numbered or owned differently");
    must(selv_array_release(columns) | selv_array_release(rows));
    range.box.hi[0] = 1;
    refused(stamp(stream, range, arrays[0], 0), SELV_ERR_ARGUMENT, "cannot be changed");
    for (size_t n = 0; n < LENGTH(arrays); n++) must(selv_array_release(arrays[n]));
    must(selv_grid_destroy(grid) | selv_grid_destroy(coarse));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(max_box_cuts_evenly, "max_box cuts a grid into nearly equal boxes with even corners where it can, "
                              "and deals them out evenly");
    test(weights_are_balanced, "weights are balanced to within one box, and a rank's boxes lie together");
    test(bad_boxes_are_named, "boxes that overlap or lie outside, and owners that do not exist, are named");
    test(ranges_have_their_cells, "the ranges of random grids have exactly their cells");
    test(large_boxes_are_visited_once, "each cell of large boxes is visited once");
    test(kernels_give_what_one_box_gives,
         "a stencil and a reduction give what they give on one box, in each layout and in a graph");
    test(the_core_of_a_rank_alone_is_everything, "a wide core reaches the faces between a rank's own boxes");
    test(points_below_a_gap_have_an_owner, "each node beside a gap is counted, summed and copied once");
    test(a_field_of_one_box_is_no_table,
         "strict refuses to read another grid's field at the local indices of many boxes");
    test(tables_are_shared,
         "an array of no grid is shared by all boxes, and strict refuses writes by local index");
    test(boxes_have_to_correspond, "the arrays of a launch need boxes that are numbered and owned alike");
    return done();
}
