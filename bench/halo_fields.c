/* The arrays of a case, and their verification. */
#include "halo.h"
#include "halo_kernels.h"

void create_fields(problem *task) {
    const int n = task->is.n, w = task->is.width;
    selv_grid_options shape = SELV_GRID(.extent = {n, n, n}, .periodic = {1, 1, 1}, .ranks = {1, 1, 1});
    shape.extent[task->split] *= shape.ranks[task->split] = task->ranks;
    check_collective(selv_grid_create(task->context, &shape, &task->grid));
    task->data = (fields){.count = task->is.fields, .pitch = n + 2 * w};
    task->array_count = task->as.layout ? 1 : task->is.fields;
    const selv_array_options each =
        SELV_ARRAY(.record = task->as.floats ? &selv_f32_vector_record : &selv_f64_vector_record,
                   .components = task->is.fields / task->array_count, .ghost = {w, w, w},
                   .layout = task->as.layout);
    for (int f = 0; f < task->array_count; f++) {
        selv_array_info info = SELV_INIT(selv_array_info);
        check(selv_grid_array_create(task->grid, &each, &task->arrays[f]));
        check(selv_array_query(task->arrays[f], &info));
        task->data.data[f] = info.data;
    }
}

void release_fields(const problem *task) {
    for (int f = 0; f < task->array_count; f++) check(selv_array_release(task->arrays[f]));
    check(selv_grid_destroy(task->grid));
}

static pattern pattern_of(const problem *task, int trial, int field) {
    pattern made = {{task->is.n, task->is.n, task->is.n}, trial * MOST_FIELDS + field};
    made.period[task->split] *= task->ranks;
    return made;
}

void paint_fields(const problem *task, int trial) {
    for (int f = 0; f < task->array_count; f++)
        check((task->as.floats ? paint_f32 : paint_f64)(task->stream, selv_array_stored(task->arrays[f]),
                                                        task->arrays[f], pattern_of(task, trial, f)));
    check(selv_stream_synchronize(task->stream));
}

int64_t wrong_scalars(const problem *task, int trial) {
    int64_t total = 0;
    for (int f = 0; f < task->array_count; f++) {
        int64_t wrong = 0;
        check((task->as.floats ? audit_f32 : audit_f64)(task->stream, selv_array_stored(task->arrays[f]),
                                                        task->arrays[f], pattern_of(task, trial, f), &wrong));
        total += wrong;
    }
    return total;
}
