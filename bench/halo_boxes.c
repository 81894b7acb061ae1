/* Verifies and times a halo and a stencil over many boxes, and transpositions. */
#include "halo_ways.h"

enum { SIDE = 256 };

static void paint(const subject *it, selv_range range) {
    check(paint_cube(it->task->stream, range, it->field, it->side));
}

static void smooth(const subject *it) {
    check(smooth_cube(it->task->stream, selv_array_owned(it->field), it->field, it->result));
}

static void copy_plainly(const subject *it) {
    check(selv_array_copy(it->result, it->field, it->task->stream));
}

/* As many bytes as the ghosts have, in one piece. */
static void copy_ghost_bytes(const subject *it) {
    const size_t n = (size_t)it->shape.n, side = n + 2 * (size_t)GHOSTS;
    check(selv_copy(about(it->result).data, about(it->field).data,
                    (side * side * side - n * n * n) * (size_t)it->shape.count * sizeof(double),
                    it->task->stream));
}

#ifdef BENCH_WITH_GPU
static void fill_by_hand(const subject *it) {
    gpu_fill_cubes(selv_stream_native(it->task->stream), &it->shape, about(it->field).data);
}

static void smooth_by_cell(const subject *it) {
    gpu_smooth_cubes(selv_stream_native(it->task->stream), &it->shape, about(it->result).data,
                     about(it->field).data, 1);
}

static void smooth_by_column(const subject *it) {
    gpu_smooth_cubes(selv_stream_native(it->task->stream), &it->shape, about(it->result).data,
                     about(it->field).data, 8);
}
#endif

static int64_t wrong_in(const subject *it, const selv_array *array) {
    int64_t wrong = 0;
    check(audit_cube(it->task->stream, selv_array_stored(array), array, it->side, it->turns, &wrong));
    return wrong;
}

static int64_t wrong_ghosts(const subject *it) {
    return wrong_in(it, it->field);
}

static int64_t wrong_results(const subject *it) {
    return wrong_in(it, it->result);
}

static int64_t wrong_smoothed(const subject *it) {
    int64_t wrong = 0;
    check(audit_smoothed(it->task->stream, selv_array_owned(it->result), it->result, it->side, &wrong));
    return wrong;
}

/* The caller releases the table that `*shape` points to. */
static selv_array *describe_cubes(const problem *task, const selv_grid *grid, const selv_array *field, int n,
                                  cubes *shape) {
    static int at[MOST_BOXES], place[MOST_BOXES][3], around[MOST_BOXES * 27];
    const int parts = SIDE / n, count = parts * parts * parts;
    selv_array *table = NULL;
    for (int box = 0; box < count; box++) {
        selv_box_info info = SELV_INIT(selv_box_info);
        check(selv_grid_own_box(grid, box, &info));
        for (int a = 0; a < 3; a++) place[box][a] = (int)info.cells.lo[a] / n;
        at[place[box][0] + parts * (place[box][1] + parts * place[box][2])] = box;
    }
    for (int entry = 0; entry < 27 * count; entry++) {
        int other = 0;
        for (int a = 2, unit = 9; a >= 0; a--, unit /= 3)
            other = other * parts + (place[entry / 27][a] + entry / unit % 3 - 1 + parts) % parts;
        around[entry] = at[other];
    }
    check(selv_array_create(
        task->context, &SELV_ARRAY(.record = &selv_i32_record, .extent = {27L * count}, .structs = around),
        &table));
    *shape = (cubes){n, count, about(field).capacity / count, about(table).data};
    return table;
}

void time_boxes(const problem *task, long repeats, bool tsv) {
    static const int sizes[] = {SIDE, 64, 32};
    static const way halos[] = {{"selvage", run_exchange, wrong_ghosts, false},
                                {"contiguous", copy_ghost_bytes, NULL, false},
#ifdef BENCH_WITH_GPU
                                {"plain", fill_by_hand, wrong_ghosts, true},
#endif
                                {0}};
    static const way stencils[] = {{"selvage", smooth, wrong_smoothed, false},
#ifdef BENCH_WITH_GPU
                                   {"plain-cell", smooth_by_cell, wrong_smoothed, true},
                                   {"plain-column", smooth_by_column, wrong_smoothed, true},
#endif
                                   {0}};
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
        const int most = sizes[s] < SIDE ? sizes[s] : 0;
        subject it = {task, SIDE, .paint = paint};
        selv_grid *grid = NULL;
        selv_plan *plan = NULL;
        check(selv_grid_create(
            task->context,
            &SELV_GRID(.extent = {SIDE, SIDE, SIDE}, .periodic = {1, 1, 1}, .max_box = {most, most, most}),
            &grid));
        check(selv_grid_array_create(
            grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {GHOSTS, GHOSTS, GHOSTS}), &it.field));
        check(selv_array_clone(it.field, NULL, &it.result));
        check(selv_plan_create_halo(grid, &SELV_HALO(.width = {GHOSTS, GHOSTS, GHOSTS}), &plan));
        check(selv_exchange_create(plan, &it.field, 1, NULL, &it.exchange));
        selv_array *const table = describe_cubes(task, grid, it.field, sizes[s], &it.shape);
        race_ways(&it, "boxes", sizes[s], halos, repeats, tsv);
        race_ways(&it, "stencil", sizes[s], stencils, repeats, tsv);
        release_subject(&it);
        check(selv_array_release(table));
        check(selv_plan_destroy(plan));
        check(selv_grid_destroy(grid));
    }
}

/* An element is two doubles, as a complex number is. */
void time_transpositions(const problem *task, long repeats, bool tsv) {
    static const way ways[] = {
        {"selvage", run_exchange, wrong_results, false}, {"copy", copy_plainly, NULL, false}, {0}};
    const int64_t side = task->gpu ? 512 : 128;
    for (int n = 0; n < 6; n++) {
        subject it = {task, side, .paint = paint, .turns = 1 + n % 2};
        const selv_layout layout = (selv_layout)(SELV_AOS + n / 2);
        const selv_copy_options swapped[] = {SELV_COPY(.axes = {1, 0, 2}), SELV_COPY(.axes = {2, 1, 0})};
        selv_grid *grid = NULL;
        selv_plan *plan = NULL;
        check(selv_grid_create(task->context, &SELV_GRID(.extent = {side, side, side}), &grid));
        check(selv_grid_array_create(
            grid, &SELV_ARRAY(.record = &selv_f64_vector_record, .components = 2, .layout = layout),
            &it.field));
        check(selv_array_clone(it.field, NULL, &it.result));
        check(selv_plan_create_copy(grid, grid, &swapped[n % 2], &plan));
        check(selv_exchange_create_copy(plan, &it.result, &it.field, 1, NULL, &it.exchange));
        race_ways(&it, layout_names[layout], it.turns, ways, repeats, tsv);
        release_subject(&it);
        check(selv_plan_destroy(plan));
        check(selv_grid_destroy(grid));
    }
}
