/* With the compiler's own OpenMP target or OpenACC, on a ring of ranks. `offload early` runs a loop before
 * Selvage has a context. */
#include "support/tap.h"

#include <selvage/mpi.h>

enum { CELLS = 1 << 16, STORED = CELLS + 2 };

#ifdef _OPENACC
#include <openacc.h>
#define EITHER(omp, acc) _Pragma(acc)
#define ON_HOST() acc_on_device(acc_device_host)
#else
#include <omp.h>
#define EITHER(omp, acc) _Pragma(omp)
#define ON_HOST() omp_is_initial_device()
#endif

static selv_grid *grid;
static selv_stream *queue;
static double *cells;

static bool loops_run_on_host(void) {
    int on_host = -1;
    EITHER("omp target map(from: on_host)", "acc parallel num_gangs(1) copyout(on_host)")
    on_host = ON_HOST();
    return on_host;
}

static void map(SELV_UNUSED_ double *it) {
    EITHER("omp target enter data map(to: it[0:STORED])", "acc enter data copyin(it[0:STORED])");
}

static void unmap(SELV_UNUSED_ double *it) {
    EITHER("omp target exit data map(from: it[0:STORED])", "acc exit data copyout(it[0:STORED])");
}

static selv_status adopt(selv_space space, selv_array **array) {
    const selv_buffer buffer = {.data = cells};
    return selv_grid_array_create(grid,
                                  &SELV_ARRAY(.record = &selv_f64_record, .extent = {CELLS}, .ghost = {1},
                                              .space = space,
                                              .adopt = &SELV_ADOPTION(.buffers = &buffer, .count = 1)),
                                  array);
}

static void both_use_one_device(void) {
#ifdef _OPENACC
    must(selv_stream_wrap_openacc(ctx, 7, &queue));
#else
    must(selv_context_use_openmp(ctx));
    queue = stream;
#endif
    expect(loops_run_on_host() == !selv_stream_native(queue));
}

/* Each round adds the ghost, which the loop of the round before has set on another rank. */
static void mapped_memory_is_exchanged_in_order(void) {
    enum { ROUNDS = 50 };
    double *const it = cells;
    selv_array *array = NULL;
    map(it);
    must(adopt(SELV_SPACE_DEVICE, &array));
    for (int round = 1; round <= ROUNDS; round++) {
        EITHER("omp target teams distribute parallel for", "acc parallel loop present(it[0:STORED]) async(7)")
        for (int i = 1; i <= CELLS; i++) it[i] = it[0] + round;
        must(selv_array_fill_ghosts(array, queue));
    }
    must(selv_stream_synchronize(queue));
    must(selv_array_release(array));
    unmap(it);
    expect(2 * it[0] == ROUNDS * (ROUNDS + 1) && it[CELLS + 1] == it[0]);
}

static void loops_use_pooled_arrays(void) {
    const selv_space space = selv_stream_native(queue) ? SELV_SPACE_DEVICE : SELV_SPACE_PINNED;
    selv_array *array = NULL;
    selv_strided_member found;
    selv_reduction sum = {.op = SELV_OP_SUM};
    must(selv_grid_array_create(grid, &SELV_ARRAY(.record = &selv_f64_record, .space = space), &array));
    must(selv_array_query_member(array, SELV_WHOLE, &found));
    must(selv_array_fill(array, NULL, &(double){2}, queue));
    double *const it = found.data;
    EITHER("omp target teams distribute parallel for", "acc parallel loop present(it[0:CELLS]) async(7)")
    for (int i = 0; i < CELLS; i++) it[i] *= i;
    must(selv_array_reduce(array, NULL, &sum, 1, queue));
    expect(sum.real == (double)CELLS * (CELLS - 1));
    must(selv_array_release(array));
}

static void the_hosts_copy_is_refused(void) {
    selv_array *before = NULL, *meant = NULL, *none = NULL;
    must(adopt(SELV_SPACE_DEFAULT, &before));
    must(selv_array_fill_ghosts(before, queue));
    map(cells);
    refused(adopt(SELV_SPACE_DEFAULT, &none), SELV_ERR_ARGUMENT, "may be stale");
    refused(selv_array_fill_ghosts(before, queue), SELV_ERR_ARGUMENT, "may be stale");
    must(adopt(SELV_SPACE_HOST, &meant));
    must(selv_array_fill_ghosts(meant, queue));
    unmap(cells);
    must(selv_array_release(before));
    must(selv_array_release(meant));
}

int main(int argc, char **argv) {
    if (argc > 1) loops_run_on_host();
    start_mpi(&argc, &argv);
    cells = t_calloc(STORED, sizeof *cells);
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {(int64_t)CELLS * ranks}, .periodic = {1}), &grid));
    test(both_use_one_device, "the loops run on the context's GPU, or on the host if it has none");
    test(mapped_memory_is_exchanged_in_order,
         "mapped memory is adopted, and exchanged in order with the loops");
    test(loops_use_pooled_arrays, "the loops work on an array of Selvage's");
    test_if(selv_stream_native(queue), "needs a GPU", the_hosts_copy_is_refused,
            "the host's copy of mapped memory is refused, unless it is asked for");
    if (queue != stream) must(selv_stream_destroy(queue));
    must(selv_grid_destroy(grid));
    must(selv_context_destroy(ctx)); /* with the buffers of selv_array_fill_ghosts() */
    ctx = NULL;
    free(cells);
    return done();
}
