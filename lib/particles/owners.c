/* Where particles belong that are not in the swarm yet. */
#include "particles/swarm.h"

selv_status selvi_owner_search_open(selvi_owner_search *search, const selv_swarm *swarm,
                                    const selvi_world *world, selv_stream *stream) {
    const selv_array *const table = swarm->table;
    if (SELVI_NEW(search->table, (size_t)table->owned.hi[0])) return SELV_ERR_MEMORY;
    search->job = (selvi_route_job){SELVI_BY_POSITION, world->rank, world->ranks, .domain = swarm->domain};
    search->job.domain.table = search->table;
    return selvi_array_copy_host(table, SELV_WHOLE, &table->owned, search->table, false, stream);
}

void selvi_owner_search_close(selvi_owner_search *search) {
    free(search->table);
}

selv_status selvi_owner_search_run(selvi_owner_search *search, selv_column positions, int64_t first,
                                   int64_t count, int64_t *owners) {
    selvi_route_counts counts = {0};
    selvi_route_job job = search->job;
    job.column = positions;
    job.count = count;
    job.holes = owners;
    job.counts = &counts;
    const selv_status status =
        selvi_runner_run(&(selvi_runner){0}, selvi_owners_work(&job), selvi_box_line(count));
    return status || !counts.error ? status : selvi_route_refuse(first + count, counts.error);
}

selv_status selvi_swarm_wrap(const selv_swarm *swarm, selv_stream *stream) {
    const selvi_wrap_job job = {selvi_array_column(swarm->arrays[0], swarm->position), swarm->domain, NULL};
    selvi_runner runner;
    selv_status status = selvi_array_runner(swarm->arrays[0], stream, &runner);
    if (!status)
        status =
            selvi_runner_run(&runner, selvi_wrap_all_work(&job), selvi_box_line(selvi_swarm_owned(swarm)));
    return selvi_runner_close(&runner, status ? status : selvi_stream_synchronize(stream));
}
