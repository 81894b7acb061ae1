/* Fills, copies and reductions over all the boxes of an array. */
#include "chunks.h"
#include "container/many_boxes.h"

enum { GPU_LANES = 64 };

selv_status selvi_boxes_fill(selvi_runner *runner, const selv_array *array, selvi_scalars scalars,
                             const void *value) {
    selv_status status = selvi_map_fill(runner, selvi_array_records(array), scalars, &array->stored, value);
    for (size_t n = 0; !status && array->ownership == SELVI_ADOPTED && n < array->footprint.set->count; n++)
        status = selvi_map_fill(runner, selvi_box_records(array, n), scalars,
                                &array->boxes->of[n].adopted->stored, value);
    return status;
}

/* Also gives the range of the job's work. */
static selv_status start_job(const selvi_runner *runner, selv_range cells, const selv_array *to,
                             const selv_array *from, selvi_chunk_job *job, selv_box *range) {
    const bool on_gpu = runner->stream && runner->context->device.can.thread_blocks;
    selvi_chunks chunks = {0};
    const selv_status status =
        selvi_range_chunks(&cells, on_gpu ? cells.axes : 0, NULL, runner->stream, &chunks);
    *job = (selvi_chunk_job){chunks.at, on_gpu ? GPU_LANES : 1, .to = to->boxes->views[on_gpu],
                             .from = from->boxes->views[on_gpu]};
    *range = selvi_box_block(job->lanes, chunks.count, 1);
    return status;
}

selv_status selvi_boxes_convert(selvi_runner *runner, const selv_array *to, selvi_scalars to_scalars,
                                const selv_array *from, selvi_scalars from_scalars) {
    int ghost[SELV_MAX_AXES];
    selvi_chunk_job job;
    selv_box range;
    selvi_run target = {0}, source = {0};
    SELVI_EACH_AXIS(a) ghost[a] = SELVI_MIN(to->ghost[a], from->ghost[a]);
    selv_status status =
        start_job(runner, selvi_box_set_range(to->footprint.set, SELVI_GROWN, to->staggered, ghost, ghost),
                  to, from, &job, &range);
    while (!status && selvi_scalars_next(&to_scalars, &target) &&
           selvi_scalars_next(&from_scalars, &source)) {
        const int32_t count = SELVI_MIN(target.count, source.count);
        if (job.count == SELVI_CHUNK_FIELDS)
            status = selvi_runner_run(runner, selvi_copy_chunks_work(&job), range);
        job.count %= SELVI_CHUNK_FIELDS;
        job.fields[job.count++] =
            (selvi_chunk_field){target.offset, source.offset, count, target.type, source.type};
        target = selvi_run_after(target, count);
        source = selvi_run_after(source, count);
    }
    return status ? status : selvi_runner_run(runner, selvi_copy_chunks_work(&job), range);
}

selv_status selvi_boxes_reduce(selvi_runner *runner, const selv_array *array, selvi_run scalar, selv_op op,
                               selv_number *result) {
    selvi_chunk_job job;
    selv_box range;
    selv_status status = start_job(runner, selv_array_owned(array), array, array, &job, &range);
    const int64_t count = selvi_box_volume(&range);
    job.fields[0] = (selvi_chunk_field){.from = scalar.offset, .from_type = scalar.type};
    job.op = op;
    if (!status) status = SELVI_SCRATCH(runner, job.partials, count);
    if (!status) status = selvi_runner_run(runner, selvi_reduce_chunks_work(&job), range);
    const selv_column partials = selvi_list_column(job.partials, selvi_widest_type(scalar.type));
    return status ? status : selvi_reduce(runner, &partials, selvi_box_line(count), op, result);
}
