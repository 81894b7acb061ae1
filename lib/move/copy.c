/* Copies a box: whole buffers as they are or by a transpose, and anything else by the mover. */
#include "move/copy.h"

#include "transpose.h"

#include <string.h>

static bool is_all_of_both(const selvi_storage *to, const selvi_storage *from, selvi_scalars scalars,
                           const selv_box *box) {
    return to->cells == selvi_box_volume(box) && from->cells == to->cells && from->origin == to->origin &&
           memcmp(from->stride, to->stride, sizeof to->stride) == 0 &&
           scalars.member.size == (size_t)to->record_size;
}

static selvi_tiling tiling_of(selvi_records records) {
    const selvi_storage *const storage = records.storage;
    return (selvi_tiling){(char *)records.spans->start, storage->width, selvi_storage_mask(storage)};
}

static selv_status transpose(selvi_runner *runner, selvi_records to, selvi_records from,
                             selvi_scalars scalars) {
    selvi_transpose_job job = {
        tiling_of(to), tiling_of(from), to.storage->end, (uint32_t)to.storage->record_size, 0, {0}};
    job.batch_bits = selvi_floor_log2(SELVI_BATCH_BYTES / job.record_size);
    for (const selvi_run *run = scalars.runs; run < scalars.runs + scalars.count; run++)
        memset(job.sizes + run->offset, selvi_type_size(run->type),
               (size_t)(selvi_run_end(*run) - run->offset));
    return selvi_runner_run(runner, selvi_transpose_work(&job),
                            selvi_box_line(selvi_ceil_div(job.cells, (int64_t)1 << job.batch_bits)));
}

static selv_status plan(const selvi_runner *runner, const selvi_storage *to, const selvi_storage *from,
                        selvi_scalars scalars, const selv_box *box, selvi_move *move) {
    selvi_pieces pieces = {0};
    selv_status status = SELV_OK;
    for (size_t r = 0; r < scalars.count; r++) {
        SELVI_EACH_PART(part, selvi_run_within(scalars.runs[r], scalars.member), to, from) {
            if (!selvi_storage_holds(to, part) || !selvi_storage_holds(from, part)) continue;
            const selvi_piece piece = {part, *box, selvi_stored_column(to, 0, part, box->lo),
                                       selvi_stored_column(from, (uint32_t)to->slots, part, box->lo),
                                       .group = 0};
            if (!status) status = SELVI_PUSH(&pieces, piece);
        }
    }
    selv_allocator *const tables = runner->stream ? &runner->context->allocators[SELVI_TABLES] : NULL;
    if (!status) status = selvi_move_plan(&pieces, SELV_OP_REPLACE, SELVI_MOVE_SPAN, false, tables, move);
    free(pieces.at);
    return status;
}

static selv_status run(const selvi_runner *runner, selvi_move *move, selvi_records to, selvi_records from) {
    selv_span slots[SELVI_MOVE_SLOTS];
    memcpy(slots, to.spans, to.storage->slots * sizeof *slots);
    memcpy(slots + to.storage->slots, from.spans, from.storage->slots * sizeof *slots);
    return selvi_move_run(move, runner->stream, slots, to.storage->slots + from.storage->slots);
}

static selv_status move_box(const selvi_runner *runner, selvi_records to, selvi_records from,
                            selvi_scalars scalars, const selv_box *box, selvi_kept_move *kept) {
    if (kept && kept->move.tasks && selvi_storage_fits(&kept->from, from.storage) &&
        memcmp(&kept->box, box, sizeof *box) == 0)
        return run(runner, &kept->move, to, from);
    selvi_kept_move next = {*from.storage, *box, {0}};
    selv_status status = plan(runner, to.storage, from.storage, scalars, box, &next.move);
    if (!status) status = run(runner, &next.move, to, from);
    if (runner->stream && runner->stream->recording && next.move.allocator)
        selvi_stream_free(runner->stream, next.move.allocator, next.move.table, true);
    else
        selvi_move_destroy(kept ? &kept->move : &next.move);
    if (kept) *kept = next;
    return status;
}

selv_status selvi_copy_box(selvi_runner *runner, selvi_records to, selvi_records from, selvi_scalars scalars,
                           const selv_box *box, selvi_kept_move *kept) {
    if (selvi_box_empty(box)) return SELV_OK;
    const bool mixes = to.storage->record_size > selvi_type_size(scalars.runs->type);
    if (mixes && to.storage->layout != from.storage->layout &&
        to.storage->record_size <= SELVI_TRANSPOSED_RECORD &&
        is_all_of_both(to.storage, from.storage, scalars, box))
        return transpose(runner, to, from, scalars);
    /* A list of buffers is its array's, and may be gone by the next copy. A graph needs a table of its own.
     */
    const bool keeps = runner->stream && !runner->stream->recording && !from.storage->buffers;
    return move_box(runner, to, from, scalars, box, keeps ? kept : NULL);
}
