#include "move/entries.h"

#include "words.h"

/* The run lies in one buffer of a storage that has one axis. */
static selvi_entry_field field_of(const selvi_storage *storage, uint32_t slot, selvi_run run) {
    selvi_slot_column stored = selvi_stored_column(storage, slot, run, (int64_t[SELV_MAX_AXES]){0});
    const selv_column *const it = &stored.column;
    const int word = selvi_type_size(run.type);
    selvi_line_column column = {NULL,    it->first, it->lane, it->tile, run.count == 1 ? word : it->step,
                                run.type};
    if (!selvi_column_is_tiled(it)) {
        stored.offset += it->first * it->lane;
        column.first = 0;
        column.lane *= it->stride[0];
        column.tile = SELV_TILE * column.lane;
    }
    return (selvi_entry_field){
        {column, 0, (int16_t)run.count, (uint8_t)word, -1}, stored.slot, stored.offset};
}

static selvi_gather_field bind_field(const selvi_entry_field *it, const selv_span *slots) {
    selvi_gather_field field = it->field;
    field.column.base = (char *)slots[it->slot].start + it->offset;
    return field;
}

/* A part that the storage lacks keeps its place in the entry, since the other end may have it. */
static selv_status add_part(selvi_entry_layout *layout, const selvi_storage *storage, uint32_t slot,
                            selvi_run run, int axis) {
    const int64_t word = selvi_type_size(run.type),
                  at = (int64_t)selvi_round_up((size_t)layout->end, (size_t)word);
    layout->end = at + run.count * word;
    layout->alignment = SELVI_MAX(layout->alignment, word);
    if (!selvi_storage_holds(storage, run)) return SELV_OK;
    selvi_entry_field added = field_of(storage, slot, run);
    added.field.at = (int32_t)at;
    added.field.axis = (int8_t)axis;
    layout->payload += run.count * word;
    return SELVI_PUSH(&layout->fields, added);
}

selv_status selvi_entries_add(selvi_entry_layout *layout, const selvi_storage *storage, uint32_t slot,
                              selvi_run run, selvi_run position) {
    const size_t from = (size_t)position.offset, to = position.count ? (size_t)selvi_run_end(position) : 0;
    const selv_member thirds[] = {selv_member_at(0, from), selv_member_at(from, to - from),
                                  selv_member_at(to, INT32_MAX - to)};
    selv_status status = SELV_OK;
    for (size_t n = 0; n < SELVI_LENGTH(thirds); n++) {
        SELVI_EACH_PART(part, selvi_run_within(run, thirds[n]), storage, NULL) {
            const int axis = n == 1 ? (part.offset - position.offset) / selvi_type_size(part.type) : -1;
            if (!status) status = add_part(layout, storage, slot, part, axis);
        }
    }
    return status;
}

bool selvi_entries_lie_in_place(const selvi_entry_layout *layout, uint32_t *slot, int64_t *offset) {
    const selvi_entry_field *const first = layout->fields.at;
    SELVI_EACH(it, &layout->fields) {
        const selvi_line_column *const column = &it->field.column;
        if (it->slot != first->slot || it->offset - it->field.at != first->offset ||
            column->step != it->field.word || column->lane != selvi_entries_size(layout) ||
            column->tile != SELV_TILE * column->lane)
            return false;
    }
    if (!first) return false;
    *slot = first->slot;
    *offset = first->offset;
    return true;
}

static bool is_plain(const selvi_gather_field *field, const selvi_gather *move) {
    return move->op == SELV_OP_REPLACE && !(field->axis >= 0 && move->images) &&
           field->column.step == field->word;
}

/* Neighbouring members of a struct are copied as one, even if their types differ. */
static bool join(selvi_gather_field *last, const selvi_gather_field *next, const selvi_gather *move) {
    const selvi_line_column *const one = &last->column, *const other = &next->column;
    const int bytes = last->count * last->word;
    if (!is_plain(last, move) || !is_plain(next, move) || last->word != next->word ||
        one->base + bytes != other->base || last->at + bytes != next->at || one->first != other->first ||
        one->lane != other->lane || one->tile != other->tile || last->count + next->count > INT16_MAX)
        return false;
    last->count = (int16_t)(last->count + next->count);
    return true;
}

static void widen(selvi_gather_field *field, int64_t size) {
    selvi_line_column *const column = &field->column;
    const int64_t bytes = (int64_t)field->count * field->word;
    const int64_t bits = bytes | (int64_t)(uintptr_t)column->base | column->lane | column->tile | field->at |
                         size | SELVI_WIDEST_WORD;
    column->step = bits & -bits;
    field->word = (uint8_t)column->step;
    field->count = (int16_t)(bytes / column->step);
}

static selv_status launch(selvi_runner *runner, selvi_gather_job *job, int64_t first, int64_t end) {
    for (int32_t f = 0; job->move.mode != SELVI_BETWEEN && f < job->count; f++) {
        if (is_plain(&job->fields[f], &job->move)) widen(&job->fields[f], job->size);
    }
    job->end = end;
    const selv_status status =
        selvi_runner_run(runner, selvi_gather_work(job), selvi_box_stretch(first, end));
    job->count = 0;
    return status;
}

/* The job's fields are many, and few are used, so they are not zeroed. */
static void start_job(selvi_gather_job *job, selvi_gather move, int64_t size) {
    job->move = move;
    job->size = size;
    job->count = 0;
}

selv_status selvi_entries_run(const selvi_entry_layout *layout, selvi_runner *runner, const selv_span *slots,
                              selvi_gather move, int64_t first, int64_t end) {
    selvi_gather_job job;
    selv_status status = SELV_OK;
    start_job(&job, move, selvi_entries_size(layout));
    SELVI_EACH(it, &layout->fields) {
        const selvi_gather_field field = bind_field(it, slots);
        if (status || (job.count && join(&job.fields[job.count - 1], &field, &move))) continue;
        if (job.count == SELVI_GATHER_FIELDS) status = launch(runner, &job, first, end);
        job.fields[job.count++] = field;
    }
    return status || !job.count ? status : launch(runner, &job, first, end);
}

static void add_side(selvi_gather_job *job, selvi_records records, selvi_run run) {
    const selvi_entry_field field = field_of(records.storage, 0, run);
    job->fields[job->count++] = bind_field(&field, records.spans);
}

/* Neighbouring threads take the words of one struct. */
static selv_status gather_structs(selvi_runner *runner, selvi_gather_job *job, selvi_records to,
                                  selvi_records from, int64_t count) {
    const int64_t size = to.storage->record_size, word = SELVI_MIN(size & -size, SELVI_WIDEST_WORD);
    job->move.mode = SELVI_STRUCTS;
    add_side(job, from, (selvi_run){SELV_TYPE_U8, 0, 1});
    add_side(job, to, (selvi_run){SELV_TYPE_U8, 0, 1});
    job->fields->word = (uint8_t)word;
    return selvi_runner_run(runner, selvi_gather_work(job), selvi_box_block(size / word, count, 1));
}

static bool has_own_structs(const selvi_storage *storage) {
    return storage->layout == SELV_AOS && storage->cells >= 0;
}

selv_status selvi_gather_records(selvi_runner *runner, selvi_records to, selvi_records from,
                                 selvi_scalars scalars, const int64_t *index, int64_t count) {
    selvi_gather_job job;
    selv_status status = SELV_OK;
    start_job(&job, (selvi_gather){.mode = SELVI_BETWEEN, .from = {index, 0}}, 0);
    if (!count) return SELV_OK;
    if (has_own_structs(to.storage) && has_own_structs(from.storage))
        return gather_structs(runner, &job, to, from, count);
    for (size_t r = 0; r < scalars.count; r++) {
        SELVI_EACH_PART(part, scalars.runs[r], to.storage, from.storage) {
            if (status || !selvi_storage_holds(to.storage, part) || !selvi_storage_holds(from.storage, part))
                continue;
            if (job.count == SELVI_GATHER_FIELDS) status = launch(runner, &job, 0, count);
            add_side(&job, from, part);
            add_side(&job, to, part);
        }
    }
    return status || !job.count ? status : launch(runner, &job, 0, count);
}
