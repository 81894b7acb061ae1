/* What a regridding costs: a grid of many boxes and its halo, on one rank and in a job of a million boxes. */
#include "../examples/common.h"
#include "plan.h"
#include "timing.h"

#include <malloc.h>

enum { EDGE = 16, MOST_REPEATS = 5 };

enum { GRID, PLAN, EXCHANGE, STEPS };

typedef struct job {
    int ranks;
    int64_t parts[3];
} job;

static double bytes_in_use(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (double)heap.uordblks + (double)heap.hblkhd;
}

/* In an order that has nothing to do with their places. */
static selv_box *list_boxes(const job *it, int64_t count) {
    selv_box *const boxes = allocate((size_t)count, sizeof *boxes);
    for (int64_t n = 0; n < count; n++) {
        for (int64_t a = 0, rest = n * 7919 % count; a < 3; rest /= it->parts[a++])
            boxes[n].hi[a] = EDGE + (boxes[n].lo[a] = EDGE * (rest % it->parts[a]));
    }
    return boxes;
}

/* Returns the bytes that the grid holds. */
static double build_once(selv_context *context, const selv_grid_options *options, double seconds[STEPS]) {
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    selv_array *field = NULL;
    selv_exchange *exchange = NULL;
    double bytes = -bytes_in_use();
    TIME(seconds[GRID], check(selv_grid_create(context, options, &grid)));
    bytes += bytes_in_use();
    TIME(seconds[PLAN], check(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1}), &plan)));
    check(selv_grid_array_create(
        grid, &SELV_ARRAY(.record = &selv_f32_record, .ghost = {1, 1, 1}, .contents = SELV_CONTENTS_UNSET),
        &field));
    TIME(seconds[EXCHANGE], check(selv_exchange_create(plan, &field, 1, NULL, &exchange)));
    check(selv_exchange_destroy(exchange));
    check(selv_array_release(field));
    check(selv_plan_destroy(plan));
    check(selv_grid_destroy(grid));
    return bytes;
}

static void time_job(const job *it, int listed, size_t repeats) {
    const int64_t count = it->parts[0] * it->parts[1] * it->parts[2];
    selv_box *const boxes = listed ? list_boxes(it, count) : NULL;
    selv_grid_options options = SELV_GRID(.periodic = {1, 1, 1}, .boxes = boxes, .box_count = listed * count);
    selv_context *context = NULL;
    double samples[STEPS][MOST_REPEATS], bytes = 0;
    for (int a = 0; a < 3; a++) {
        options.extent[a] = EDGE * it->parts[a];
        options.max_box[a] = listed ? 0 : EDGE;
    }
    pretended_ranks = it->ranks;
    check(selv_context_create_mpi(MPI_COMM_SELF, &SELV_CONTEXT(.backend = "cpu"), &context));
    for (size_t n = 0; n < repeats; n++) {
        double seconds[STEPS];
        bytes = build_once(context, &options, seconds);
        for (int step = 0; step < STEPS; step++) samples[step][n] = 1e3 * seconds[step];
    }
    printf("%-8s %9ld %7d %9.2f %9.2f %9.2f %12.1f\n", listed ? "boxes" : "max_box", (long)count, it->ranks,
           median(samples[GRID], repeats), median(samples[PLAN], repeats), median(samples[EXCHANGE], repeats),
           bytes / (double)count);
    check(selv_context_destroy(context));
    free(boxes);
}

void time_regridding(size_t repeats) {
    static const job jobs[] = {
        {1, {16, 16, 16}}, {8, {32, 32, 32}}, {100000, {100, 100, 100}}, {1, {32, 32, 40}}};
    printf("\n%-8s %9s %7s %9s %9s %9s %12s  (milliseconds)\n", "option", "boxes", "ranks", "grid", "plan",
           "exchange", "bytes a box");
    for (size_t n = 0; n < 2 * (sizeof jobs / sizeof *jobs - (repeats == 1)); n++)
        time_job(&jobs[n / 2], (int)(n % 2), repeats);
}
