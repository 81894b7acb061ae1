/* The library's own exchange, with all defaults. */
#include "halo.h"

struct state {
    selv_exchange *exchange;
};

static bool always(__attribute__((unused)) const problem *task) {
    return true;
}

static state *open_selvage(const problem *task) {
    state *const own = allocate(1, sizeof *own);
    const int w = task->is.width;
    selv_plan *plan = NULL;
    check_collective(selv_plan_create_halo(task->grid, &SELV_HALO(.width = {w, w, w}), &plan));
    check_collective(selv_exchange_create(plan, task->arrays, (size_t)task->is.fields, NULL, &own->exchange));
    check(selv_plan_destroy(plan));
    return own;
}

static void run_selvage(const problem *task, state *own) {
    check(selv_exchange_run(own->exchange, task->stream));
}

static void close_selvage(state *own) {
    check(selv_exchange_destroy(own->exchange));
    free(own);
}

const method selvage_method = {"selvage", always, open_selvage, run_selvage, close_selvage, NULL};
