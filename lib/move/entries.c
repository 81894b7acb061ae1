#include "move/entries.h"

#include "words.h"

/* A part that the storage lacks keeps its place in the entry, since the other end may have it. */
static selv_status add_part(selvi_entry_layout *layout, const selvi_storage *storage, uint32_t slot,
                            selvi_run run, int axis) {
    const int64_t word = selvi_type_size(run.type),
                  at = (int64_t)selvi_round_up((size_t)layout->end, (size_t)word);
    layout->end = at + run.count * word;
    layout->alignment = SELVI_MAX(layout->alignment, word);
    if (!selvi_storage_holds(storage, run)) return SELV_OK;
    const selvi_slot_column site = selvi_stored_column(storage, slot, run, (int64_t[SELV_MAX_AXES]){0});
    const int64_t lane = site.lane * site.stride[0];
    const selvi_yarn yarn = {.fibre = {.first = site.tile ? site.first : 0,
                                       .lane = lane,
                                       .tile = site.tile ? site.tile : SELV_TILE * lane,
                                       .step = run.count > 1 ? site.step : word,
                                       .at = (int32_t)at,
                                       .count = (int16_t)run.count,
                                       .word = (uint8_t)word,
                                       .type = (uint8_t)run.type,
                                       .axis = (int8_t)axis},
                             .slot = site.slot,
                             .offset = site.offset + (site.tile ? 0 : site.first * site.lane)};
    layout->payload += run.count * word;
    return SELVI_PUSH(&layout->yarns, yarn);
}

selv_status selvi_entries_add(selvi_entry_layout *layout, const selvi_storage *storage, uint32_t slot,
                              selvi_run run, selvi_run position) {
    const size_t from = (size_t)position.offset, to = position.count ? (size_t)selvi_run_end(position) : 0;
    const selv_member stretches[] = {selv_member_at(0, from), selv_member_at(from, to - from),
                                     selv_member_at(to, INT32_MAX - to)};
    selv_status status = SELV_OK;
    for (size_t s = 0; s < SELVI_LENGTH(stretches); s++) {
        SELVI_EACH_PART(part, selvi_run_within(run, stretches[s]), storage, NULL) {
            const int axis = s == 1 ? (part.offset - position.offset) / selvi_type_size(part.type) : -1;
            if (!status) status = add_part(layout, storage, slot, part, axis);
        }
    }
    return status;
}

bool selvi_entries_lie_in_place(const selvi_entry_layout *layout, uint32_t *slot, int64_t *offset) {
    const selvi_yarn *const first = layout->yarns.at;
    SELVI_EACH(yarn, &layout->yarns) {
        const selvi_fibre *const fibre = &yarn->fibre;
        if (yarn->slot != first->slot || yarn->offset - fibre->at != first->offset ||
            fibre->step != fibre->word || fibre->lane != selvi_entries_size(layout) ||
            fibre->tile != SELV_TILE * fibre->lane || fibre->first)
            return false;
    }
    if (!first) return false;
    *slot = first->slot;
    *offset = first->offset;
    return true;
}

static bool is_plain(const selvi_fibre *fibre, const selvi_gather *move) {
    return move->op == SELV_OP_REPLACE && !(fibre->axis >= 0 && move->images) && fibre->step == fibre->word;
}

/* Neighbouring members of a struct are copied as one, even if their types differ. */
static bool join(selvi_fibre *last, const selvi_fibre *next, const selvi_gather *move) {
    const int bytes = last->count * last->word;
    if (!is_plain(last, move) || !is_plain(next, move) || last->word != next->word ||
        last->base + bytes != next->base || last->at + bytes != next->at || last->first != next->first ||
        last->lane != next->lane || last->tile != next->tile || last->count + next->count > INT16_MAX)
        return false;
    last->count = (int16_t)(last->count + next->count);
    return true;
}

static void widen(selvi_fibre *fibre, int64_t size) {
    const int64_t bytes = (int64_t)fibre->count * fibre->word;
    const int64_t bits = bytes | (int64_t)(uintptr_t)fibre->base | fibre->lane | fibre->tile | fibre->at |
                         size | SELVI_WIDEST_WORD;
    fibre->step = bits & -bits;
    fibre->word = (uint8_t)fibre->step;
    fibre->count = (int16_t)(bytes / fibre->step);
}

static selv_status launch(selvi_runner *runner, selvi_gather_job *job, int64_t first, int64_t end) {
    for (int32_t f = 0; f < job->count; f++) {
        if (is_plain(&job->fibres[f], &job->move)) widen(&job->fibres[f], job->size);
    }
    const selv_status status =
        selvi_runner_run(runner, selvi_gather_work(job), (selv_box){{first}, {end, 1, 1}});
    job->count = 0;
    return status;
}

selv_status selvi_entries_run(const selvi_entry_layout *layout, selvi_runner *runner, const selv_span *slots,
                              selvi_gather move, int64_t first, int64_t end) {
    selvi_gather_job job = {.move = move, .size = selvi_entries_size(layout)};
    selv_status status = SELV_OK;
    SELVI_EACH(yarn, &layout->yarns) {
        selvi_fibre fibre = yarn->fibre;
        fibre.base = (char *)slots[yarn->slot].start + yarn->offset;
        if (status || (job.count && join(&job.fibres[job.count - 1], &fibre, &move))) continue;
        if (job.count == SELVI_LIST_FIBRES) status = launch(runner, &job, first, end);
        job.fibres[job.count++] = fibre;
    }
    return status || !job.count ? status : launch(runner, &job, first, end);
}
