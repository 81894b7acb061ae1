/* A reduction over all ranks of values that lie on the device. */
#include "allreduce.h"
#include "base/options.h"
#include "move/runner.h"
#include "transport/reduction.h"

#include <selvage/mpi.h>

enum { MOST_VALUES = 1 << 24 };

typedef struct reduction {
    selvi_command base;
    selvi_world *world;
    selvi_widen_job job;  /* its numbers are scratch memory */
    selv_number *on_host; /* the same, or their copy if kernels reach no host memory */
    size_t count;
    bool on_stream; /* or else the host waits, and calls MPI */
} reduction;

static selvi_facts facts_of(const reduction *it) {
    selvi_facts facts = selvi_facts_of("selv_allreduce");
    selvi_fact(&facts, "count", (int64_t)it->count);
    selvi_fact(&facts, "type", it->job.type);
    selvi_fact(&facts, "op", it->job.op);
    return facts;
}

static selv_status widen(const reduction *it, bool back, selv_stream *stream) {
    selvi_widen_job job = it->job;
    selv_span spans[] = {{job.values, it->count * (size_t)selvi_type_size(job.type)},
                         {job.numbers, it->count * sizeof(selv_number)}};
    selvi_runner runner = {stream->context, stream, .touched = {spans, SELVI_LENGTH(spans), 0}};
    job.back = back;
    return selvi_runner_run(&runner, selvi_widen_work(&job), selvi_box_line((int64_t)it->count));
}

static selv_status copy_numbers(const reduction *it, bool back, selv_stream *stream) {
    const size_t bytes = it->on_host == it->job.numbers ? 0 : it->count * sizeof *it->on_host;
    return back ? selvi_stream_copy(stream, it->job.numbers, it->on_host, bytes, SELV_HOST_TO_DEVICE)
                : selvi_stream_copy(stream, it->on_host, it->job.numbers, bytes, SELV_DEVICE_TO_HOST);
}

static selv_status reduce_on_host(const reduction *it, selv_stream *stream, selv_status status) {
    const selvi_facts facts = facts_of(it);
    MPI_Op op = it->job.op == SELV_OP_SUM ? MPI_SUM : it->job.op == SELV_OP_MIN ? MPI_MIN : MPI_MAX;
    MPI_Datatype type = selvi_widens_to_double(&it->job) ? MPI_DOUBLE
                        : it->job.op == SELV_OP_SUM      ? MPI_UINT64_T
                                                         : MPI_INT64_T;
    if (!status) status = widen(it, false, stream);
    if (!status) status = copy_numbers(it, false, stream);
    status = selvi_agree(it->world, status ? status : selvi_stream_synchronize(stream), &facts);
    if (!status)
        status =
            SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, it->on_host, (int)it->count, type, op, it->world->comm);
    if (!status) status = copy_numbers(it, true, stream);
    return status ? status : widen(it, true, stream);
}

/* Only SELV_CHECK makes the ranks agree. Without it, a failure reaches the others as that of an exchange
 * does. */
static selv_status reduce_on_stream(const reduction *it, selv_stream *stream, selvi_pass pass,
                                    selv_status status) {
    const selvi_facts facts = facts_of(it);
    if (it->world->checked && (status = selvi_agree(it->world, status, &facts))) return status;
    if (!status) status = widen(it, false, stream);
    if (!status)
        status = selvi_reduction_queue(it->world, it->job.numbers, it->count,
                                       selvi_widens_to_double(&it->job), it->job.op, stream);
    /* The host may wait for NCCL only once that is being watched. */
    const bool blocking = stream->blocking;
    if (blocking) stream->blocking = false;
    if (!status) status = widen(it, true, stream);
    if (pass != SELVI_CAPTURE) status = selvi_reduction_end(it->world, stream, status);
    if (blocking) stream->blocking = true;
    return blocking && !status ? selvi_stream_synchronize(stream) : status;
}

/* `status` is the caller's so far. */
static selv_status reduce(const reduction *it, selv_stream *stream, selvi_pass pass, selv_status status) {
    if (it->world->ranks == 1) return status;
    return it->on_stream ? reduce_on_stream(it, stream, pass, status) : reduce_on_host(it, stream, status);
}

static selv_status run(const selvi_command *command, selv_stream *stream, selvi_pass pass) {
    return reduce((const reduction *)command, stream, pass, SELV_OK);
}

typedef struct recorded_world {
    selvi_dependency base;
    bool needs_host;
} recorded_world;

static selv_status check(const selvi_dependency *dependency) {
    selvi_world *world = NULL;
    return selvi_world_for_collective(((const selvi_world *)dependency->object)->context, &world);
}

static bool allows_native(const selvi_dependency *dependency, uint64_t *key) {
    const selvi_world *const world = dependency->object;
    *key = selvi_mix(*key, (int64_t)(uintptr_t)world->nccl);
    return !((const recorded_world *)dependency)->needs_host && !world->checked;
}

static selv_status enter(selvi_dependency *dependency, SELV_UNUSED_ selv_stream *stream, selvi_pass pass) {
    return pass == SELVI_NATIVE ? selvi_reduction_begin((selvi_world *)dependency->object) : SELV_OK;
}

static void leave(selvi_dependency *dependency, selv_stream *stream, selvi_pass pass, selv_status status) {
    if (pass == SELVI_NATIVE) selvi_reduction_end((selvi_world *)dependency->object, stream, status);
}

static void release(SELV_UNUSED_ selvi_dependency *dependency, SELV_UNUSED_ uint64_t streams) {
}

static selv_status record(const reduction *it, selvi_recording *recording) {
    static const selvi_dependency_ops ops = {check, allows_native, enter, leave, release};
    if (it->world->ranks == 1) return SELV_OK;
    selvi_dependency *world = selvi_recording_find(recording, it->world);
    if (!world) world = selvi_recording_add_dependency(recording, sizeof(recorded_world), &ops, it->world);
    reduction *const command =
        world ? (reduction *)selvi_recording_add_command(recording, sizeof *it, run) : NULL;
    if (!command) return SELV_ERR_MEMORY;
    ((recorded_world *)world)->needs_host |= !it->on_stream;
    *command = (reduction){command->base, it->world, it->job, it->on_host, it->count, it->on_stream};
    return SELV_OK;
}

static selv_status check_arguments(const reduction *it, selv_stream *stream) {
    selvi_device *const device = stream->device;
    const void *const values = it->job.values;
    if (it->job.type < SELV_TYPE_F32 || it->job.type > SELV_TYPE_U64)
        return SELVI_INVALID("type is %d, which is no selv_type", (int)it->job.type);
    if (it->job.op < SELV_OP_SUM || it->job.op > SELV_OP_MAX)
        return SELVI_INVALID("op is %d, not a sum, min or max", (int)it->job.op);
    if (it->count > MOST_VALUES)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "count is %zu, more than 2^24", it->count);
    const size_t size = (size_t)selvi_type_size(it->job.type);
    const selv_status status = selvi_check_block(values, it->count * size, stream, "values");
    if (status || !it->count) return status;
    if ((uintptr_t)values % size) return SELVI_INVALID("values is not aligned for its type");
    selv_space space = SELV_SPACE_HOST;
    if (selvi_pointer_reached(device, values, &space) && space != SELV_SPACE_HOST) return SELV_OK;
    if (selvi_pointer_check_device(device, values)) return SELVI_INVALID("values: %s", selvi_cause());
    return SELVI_INVALID("values is in ordinary host memory; give device, pinned or managed memory, such as "
                         "selv_value_address() of a single value");
}

selv_status selv_allreduce(void *values, size_t count, selv_type type, selv_op op, selv_stream *stream) {
    reduction it = {.job = {values, NULL, type, op, false}, .count = count};
    selv_status status =
        stream ? selvi_world_for_collective(stream->context, &it.world) : SELVI_GIVEN(stream);
    if (!status) status = selvi_reduction_choose(it.world, &it.on_stream);
    if (status) return SELVI_RESULT(status);
    selv_allocator *const device_pool = selvi_context_allocator(stream->context, SELV_SPACE_DEVICE);
    selv_allocator *const host_pool = selvi_context_staging(stream->context);
    const selvi_request scratch = {SELVI_MAX(count, 1) * sizeof(selv_number), .options = {.name = "scratch"}};
    void *on_device = NULL, *on_host = NULL;
    status = check_arguments(&it, stream);
    if (!status && (it.on_stream || !stream->device->reaches_pinned))
        status = selvi_allocator_alloc(device_pool, &scratch, stream, &on_device);
    if (!status && !it.on_stream) status = selvi_allocator_alloc(host_pool, &scratch, stream, &on_host);
    it.job.numbers = on_device ? on_device : on_host;
    it.on_host = on_host;
    if (!stream->recording)
        status = reduce(&it, stream, SELVI_REPLAY, status);
    else if (!status)
        status = record(&it, stream->recording);
    if (on_device) selvi_stream_free(stream, device_pool, on_device, false);
    if (on_host) selvi_stream_free(stream, host_pool, on_host, false);
    return SELVI_RESULT(status);
}
