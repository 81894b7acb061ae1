/* Putting a swarm back as it was, after a failure on any rank. That lets the arrivals be placed before the
 * last agreement. */
#include "particles/swarm.h"

/* The ghosts of the arrays may differ in number, if the program has dropped some. */
selv_status selvi_routing_save_ghosts(selvi_routing *routing, int64_t length) {
    const selv_swarm *const swarm = routing->swarm;
    int64_t ghosts = 0;
    for (size_t i = 0; i < swarm->count; i++) ghosts = SELVI_MAX(ghosts, swarm->arrays[i]->particles.ghosts);
    const int64_t count = SELVI_MIN(ghosts, length - routing->job.count);
    if (count <= 0) return SELV_OK;
    const selvi_gather pack = {
        .mode = SELVI_PACK,
        .from = {NULL, routing->job.count},
        .message = selvi_runner_scratch(&routing->runner, count, (size_t)routing->delivery.entry_size)};
    if (!pack.message) return selvi_runner_refusal(&routing->runner);
    const selv_status status =
        selvi_entries_run(&routing->layout, &routing->runner, routing->slots, pack, 0, count);
    routing->saved = pack.message;
    routing->saved_count = status ? 0 : count;
    return status;
}

selv_status selvi_routing_unwrap(selvi_routing *routing) {
    selvi_route_job *const job = &routing->job;
    if (!job->wraps.entries) return SELV_OK;
    job->column = selvi_array_column(routing->swarm->arrays[0], routing->swarm->position);
    return selvi_runner_run(&routing->runner, selvi_unwrap_work(job),
                            selvi_box_line(SELVI_WRAP_LISTS * job->wraps.capacity));
}

static void unpack(selvi_routing *routing, char *entries, selvi_indices places, int64_t count) {
    const selvi_gather gather = {.mode = SELVI_UNPACK, .to = places, .message = entries};
    if (count) selvi_entries_run(&routing->layout, &routing->runner, routing->slots, gather, 0, count);
}

/* The leavers are still in the buffer that they were sent from. A particle that has filled a hole is still in
 * its old place too. */
void selvi_routing_undo(selvi_routing *routing) {
    const selvi_failure cause = selvi_failure_of(SELV_ERR_STATE);
    unpack(routing, routing->saved, (selvi_indices){NULL, routing->job.count}, routing->saved_count);
    if (routing->fills_holes)
        unpack(routing, selvi_alltoallv_entries(&routing->delivery, SELVI_OUT),
               (selvi_indices){routing->job.pairs.values, 0}, routing->leavers);
    selvi_routing_unwrap(routing);
    selvi_failure_raise(&cause);
}
