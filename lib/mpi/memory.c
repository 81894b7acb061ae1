/* Where allocators meet MPI: frees behind a request, and statistics over the ranks. */
#include "mpi/world.h"

#include <selvage/mpi.h>

typedef struct request_free {
    selvi_deferred_free deferred;
    MPI_Request request;
    pthread_t thread;
    bool any_thread;
} request_free;

static bool request_over(selvi_deferred_free *deferred, bool wait) {
    request_free *const ours = (request_free *)deferred;
    if (!wait && !ours->any_thread && !pthread_equal(ours->thread, pthread_self())) return false;
    if (!selvi_mpi_running()) return true;
    int complete = 0;
    do {
        /* A request that has failed no longer uses its buffer. */
        if (MPI_Test(&ours->request, &complete, MPI_STATUS_IGNORE) != MPI_SUCCESS) return true;
    } while (wait && !complete);
    return complete;
}

selv_status selv_free_after_request(selv_allocator *allocator, void *block, MPI_Request *request) {
    request_free *made = NULL;
    int level = MPI_THREAD_SINGLE;
    selv_status status = SELVI_GIVEN(allocator);
    if (!status) status = block ? SELVI_GIVEN(request) : SELVI_GIVEN(block);
    if (!status && !selvi_mpi_running()) status = SELVI_FAIL(SELV_ERR_STATE, "MPI is not running");
    if (!status) status = SELVI_NEW(made, 1);
    if (status) return SELVI_RESULT(status);
    MPI_Query_thread(&level);
    *made = (request_free){{.over = request_over}, *request, pthread_self(), level == MPI_THREAD_MULTIPLE};
    status = selvi_allocator_free_later(allocator, block, &made->deferred);
    if (status)
        free(made);
    else
        *request = MPI_REQUEST_NULL;
    return SELVI_RESULT(status);
}

enum { SPACES = SELV_SPACE_MANAGED, FIGURES = 3, CELLS = SPACES * FIGURES };

static void print_table(FILE *file, int ranks, const uint64_t *least, const uint64_t *sum,
                        const uint64_t *most) {
    static const char *const figures[FIGURES] = {"live", "peak", "reserved"};
    fprintf(file, "%-8s %-9s %15s %15s %15s   bytes, over %d ranks\n", "space", "figure", "min", "mean",
            "max", ranks);
    for (int c = 0; c < CELLS; c++)
        fprintf(file, "%-8s %-9s %15llu %15.0f %15llu\n", selvi_space_name((selv_space)(c / FIGURES + 1)),
                figures[c % FIGURES], (unsigned long long)least[c], (double)sum[c] / ranks,
                (unsigned long long)most[c]);
}

selv_status selv_context_report_mpi(selv_context *context, FILE *file) {
    const selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selv_status status = selvi_world_for_collective(context, &world);
    if (!status) status = selvi_agree(world, world->rank ? SELV_OK : SELVI_GIVEN(file), &facts);
    if (status) return SELVI_RESULT(status);
    uint64_t ours[SPACES][FIGURES], least[CELLS], sum[CELLS], most[CELLS];
    for (int s = 0; s < SPACES; s++) {
        const selv_allocator_info total =
            selvi_allocators_total(&context->allocator_list, (selv_space)(s + 1));
        ours[s][0] = total.live;
        ours[s][1] = total.peak_live;
        ours[s][2] = total.reserved;
    }
    status = SELVI_MPI(MPI_Reduce, ours, least, CELLS, MPI_UINT64_T, MPI_MIN, 0, world->comm);
    if (!status) status = SELVI_MPI(MPI_Reduce, ours, sum, CELLS, MPI_UINT64_T, MPI_SUM, 0, world->comm);
    if (!status) status = SELVI_MPI(MPI_Reduce, ours, most, CELLS, MPI_UINT64_T, MPI_MAX, 0, world->comm);
    if (!status && world->rank == 0) print_table(file, world->ranks, least, sum, most);
    return SELVI_RESULT(status);
}
