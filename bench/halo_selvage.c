/* The library's own exchange: with all defaults, on variants of the arrays, and with one option changed. */
#include "halo.h"

struct state {
    selv_exchange *exchange;
    selv_graph *graph;
};

static state *open_with(const problem *task, const selv_exchange_options *options) {
    state *const own = allocate(1, sizeof *own);
    const int w = task->is.width;
    selv_plan *plan = NULL;
    check_collective(selv_plan_create_halo(task->grid, &SELV_HALO(.width = {w, w, w}), &plan));
    check_collective(
        selv_exchange_create(plan, task->arrays, (size_t)task->array_count, options, &own->exchange));
    check(selv_plan_destroy(plan));
    return own;
}

static state *open_selvage(const problem *task) {
    return open_with(task, NULL);
}

static state *open_buffered(const problem *task) {
    return open_with(task, &SELV_EXCHANGE(.buffer_self = 1));
}

static state *open_direct(const problem *task) {
    return open_with(task, &SELV_EXCHANGE(.transport = SELV_TRANSPORT_DIRECT));
}

static state *open_staged(const problem *task) {
    return open_with(task, &SELV_EXCHANGE(.transport = SELV_TRANSPORT_STAGED));
}

static void run_selvage(const problem *task, state *own) {
    check(selv_exchange_run(own->exchange, task->stream));
}

static state *open_graph(const problem *task) {
    state *const own = open_selvage(task);
    check(selv_graph_begin(task->stream));
    for (int n = 0; n < QUEUED; n++) run_selvage(task, own);
    check(selv_graph_end(task->stream, &own->graph));
    return own;
}

static void run_graph(const problem *task, state *own) {
    check(selv_graph_launch(own->graph, task->stream));
}

static void close_selvage(state *own) {
    check(selv_graph_destroy(own->graph));
    check(selv_exchange_destroy(own->exchange));
    free(own);
}

static bool mpi_takes_it(const problem *task) {
    return task->ranks > 1 && (task->host_memory || task->gpu_aware);
}

#define SELVAGE(title, when, opening, ...) \
    { title, when, opening, run_selvage, close_selvage, .as = __VA_ARGS__ }
const method selvage_method = SELVAGE("selvage", always, open_selvage, NULL);
const method graph_method = {"selvage-graph", always,        open_graph,
                             run_graph,       close_selvage, .whole_queue = true};
const method buffered_method = SELVAGE("selvage-buffered", alone, open_buffered, NULL);
const method direct_method = SELVAGE("selvage-direct", mpi_takes_it, open_direct, NULL);
const method staged_method = SELVAGE("selvage-staged", in_company, open_staged, NULL);
const method aos_method = SELVAGE("selvage-aos", always, open_selvage, &(const variant){.layout = SELV_AOS});
const method aosoa_method =
    SELVAGE("selvage-aosoa", always, open_selvage, &(const variant){.layout = SELV_AOSOA});
const method odd_method = SELVAGE("selvage-odd", always, open_selvage, &(const variant){.odd = true});
const method float_method = SELVAGE("selvage-float", always, open_selvage, &(const variant){.floats = true});
