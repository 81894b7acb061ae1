#include "transport/reduction.h"

#include "mpi/nccl.h"
#include "transport/choice.h"

selv_status selvi_reduction_choose(selvi_world *world, bool *on_stream) {
    selv_status status = SELV_OK;
    if (!world->nccl && !world->chose_reductions) {
        selvi_facts facts = selvi_facts_of("selv_allreduce");
        selvi_transport_choice choice = {0};
        status = selvi_transport_choose(world, SELV_TRANSPORT_AUTO, &choice);
        selvi_fact_hashed(&facts, "SELV_TRANSPORT", choice.forced == SELV_TRANSPORT_NCCL);
        status = selvi_agree(world, status, &facts);
        if (!status) status = selvi_transport_prepare(world, &choice);
        world->chose_reductions = !status;
    }
    *on_stream = world->nccl;
    return status;
}

selv_status selvi_reduction_begin(selvi_world *world) {
    return selvi_nccl_check(world->nccl, true);
}

selv_status selvi_reduction_queue(selvi_world *world, selv_number *values, size_t count, bool real,
                                  selv_op op, selv_stream *stream) {
    const selv_status status = selvi_reduction_begin(world);
    return status || !count ? status : selvi_nccl_reduce(world->nccl, values, count, real, op, stream);
}

selv_status selvi_reduction_end(selvi_world *world, selv_stream *stream, selv_status status) {
    selvi_nccl_count_reduction(world->nccl);
    if (status)
        selvi_nccl_abort(world->nccl, true);
    else
        selvi_nccl_watch(world->nccl, stream);
    return status;
}
