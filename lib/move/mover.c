/* Turns nests into the table, puts it on the device, and launches it. */
#include "move/nest.h"

#include <string.h>

enum {
    DEEP_WORDS = 1 << 18, /* a word for each thread that a large GPU holds at once */
    BULKY_BYTES = 2 << 20,
    THREAD_WORDS = 1 << 13 /* the least that is worth waking a CPU thread for */
};

typedef struct builder {
    SELVI_LIST(selvi_segment) segments;
    SELVI_LIST(selvi_segment_operand) more;
    SELVI_LIST(uint32_t) groups; /* of the segments */
    int64_t span, words, bytes;
} builder;

/* Moves as much of the position as it can into the offset. False if what is left does not fit. */
static bool narrow(const selvi_nest *nest, const selvi_nest_operand *operand, int64_t span,
                   selvi_segment_operand *narrowed) {
    int64_t least = operand->start, most = operand->start;
    *narrowed = (selvi_segment_operand){.slot = operand->slot, .gap = (uint32_t)operand->gap};
    for (int d = 0; d < SELVI_MOVE_DIMS; d++) {
        *(operand->stride[d] < 0 ? &least : &most) += (nest->count[d] - 1) * operand->stride[d];
        if (nest->count[d] > 1) narrowed->stride[d] = (int32_t)operand->stride[d];
    }
    if (operand->gap) least -= least % SELV_TILE;
    narrowed->offset = operand->offset + (least + least / SELV_TILE * operand->gap) * nest->size;
    narrowed->start = (uint32_t)(operand->start - least);
    return most - least + (most - least) / SELV_TILE * operand->gap < span;
}

static int64_t words_of(const selvi_nest *nest) {
    int64_t words = 1;
    for (int d = 0; d < SELVI_MOVE_DIMS; d++) words *= nest->count[d];
    return words;
}

static bool fits(const builder *table, const selvi_nest *nest, const selvi_nest_operand *operands) {
    selvi_segment_operand narrowed;
    for (size_t t = 0; t < nest->operands; t++) {
        if (!narrow(nest, &operands[t], table->span, &narrowed)) return false;
    }
    return words_of(nest) < table->span;
}

static selv_status add_segment(builder *table, const selvi_nest *nest, const selvi_nest_operand *operands) {
    selvi_segment segment = {.words = (uint32_t)words_of(nest),
                             .size = (uint8_t)nest->size,
                             .dims = 1,
                             .type = (uint8_t)nest->type,
                             .more = (uint32_t)table->more.count,
                             .more_count = (uint32_t)nest->operands - 2};
    for (int d = 0; d < SELVI_MOVE_DIMS; d++) {
        segment.count[d] = selvi_divisor((uint32_t)nest->count[d]);
        if (nest->count[d] > 1) segment.dims = (uint8_t)(d + 1);
    }
    narrow(nest, &operands[0], table->span, &segment.to);
    narrow(nest, &operands[1], table->span, &segment.from);
    for (size_t t = 2; t < nest->operands; t++) {
        selvi_segment_operand narrowed;
        narrow(nest, &operands[t], table->span, &narrowed);
        if (SELVI_PUSH(&table->more, narrowed)) return SELV_ERR_MEMORY;
    }
    table->words += segment.words;
    table->bytes += (int64_t)segment.words * segment.size;
    return SELVI_PUSH(&table->groups, nest->group) ? SELV_ERR_MEMORY : SELVI_PUSH(&table->segments, segment);
}

static int farthest_loop(const selvi_nest *nest, const selvi_nest_operand *operands) {
    int farthest = 0;
    int64_t reach = -1;
    for (int d = 0; d < SELVI_MOVE_DIMS; d++) {
        for (size_t t = 0; t < nest->operands && nest->count[d] > 1; t++) {
            const int64_t distance =
                (nest->count[d] - 1) * llabs(operands[t].stride[d]) * (1 + operands[t].gap / SELV_TILE);
            if (distance <= reach) continue;
            reach = distance;
            farthest = d;
        }
    }
    return farthest;
}

/* Halves a nest until its positions fit 31 bits, which keeps all of the kernel's arithmetic narrow. */
static selv_status add_nest(builder *table, selvi_nest nest, selvi_nest_operand *operands) {
    if (fits(table, &nest, operands)) return add_segment(table, &nest, operands);
    const int d = farthest_loop(&nest, operands);
    const int64_t whole = nest.count[d], half = nest.count[d] = whole / 2;
    selv_status status = add_nest(table, nest, operands);
    nest.count[d] = whole - half;
    for (size_t t = 0; t < nest.operands; t++) operands[t].start += half * operands[t].stride[d];
    if (!status) status = add_nest(table, nest, operands);
    for (size_t t = 0; t < nest.operands; t++) operands[t].start -= half * operands[t].stride[d];
    return status;
}

/* A segment has fewer loops than a nest can. Each turn of the shortest outer loop then gets its own. */
static selv_status add_deep_nest(builder *table, selvi_nest nest, selvi_nest_operand *operands) {
    enum { INNER_LOOPS = 3 };
    int d = INNER_LOOPS, loops = SELVI_NEST_DIMS;
    while (loops > SELVI_MOVE_DIMS && nest.count[loops - 1] == 1) loops--;
    if (loops == SELVI_MOVE_DIMS) return add_nest(table, nest, operands);
    for (int next = d; next < loops; next++) d = nest.count[next] <= nest.count[d] ? next : d;
    for (; d + 1 < loops; d++) selvi_nest_swap(&nest, operands, d + 1);
    const int64_t turns = nest.count[d];
    selvi_nest_operand *const turn = selvi_duplicate(operands, nest.operands, sizeof *turn);
    selv_status status = turn ? SELV_OK : SELV_ERR_MEMORY;
    nest.count[d] = 1;
    for (int64_t n = 0; !status && n < turns; n++) {
        for (size_t t = 0; t < nest.operands; t++) {
            turn[t] = operands[t];
            turn[t].start += n * operands[t].stride[d];
        }
        status = add_deep_nest(table, nest, turn);
    }
    free(turn);
    return status;
}

/* The turns of the loop that do not fill a tile make a nest of their own. */
static selv_status add_tiled_nest(builder *table, selvi_nest nest, const selvi_nest_operand *operands) {
    const int d = selvi_nest_loop_to_tile(&nest, operands);
    selvi_nest_operand whole[] = {operands[0], operands[1]}, rest[] = {operands[0], operands[1]};
    if (d < 0) return add_deep_nest(table, nest, whole);
    selvi_nest last = nest;
    nest.count[d] -= last.count[d] %= SELVI_NEST_TILE;
    for (int t = 0; t < 2; t++) rest[t].start += nest.count[d] * rest[t].stride[d];
    selvi_nest_tile(&nest, whole, d);
    const selv_status status = add_deep_nest(table, nest, whole);
    return status || !last.count[d] ? status : add_deep_nest(table, last, rest);
}

static bool lies_alike(const selvi_segment_operand *a, const selvi_segment_operand *b) {
    return a->slot == b->slot && a->start == b->start && a->gap == b->gap &&
           memcmp(a->stride, b->stride, sizeof a->stride) == 0;
}

/* Whether a segment can lead the next one and its siblings. */
static bool is_sibling(const selvi_segment *it) {
    const selvi_segment *const next = it + 1;
    if (!(it->to.gap || it->from.gap) || next->later == UINT8_MAX || it->size != next->size ||
        !lies_alike(&it->to, &next->to) || !lies_alike(&it->from, &next->from))
        return false;
    for (int d = 0; d < SELVI_MOVE_DIMS; d++) {
        if (it->count[d].value != next->count[d].value) return false;
    }
    return !next->later || (next->to.offset - it->to.offset == next[1].to.offset - next->to.offset &&
                            next->from.offset - it->from.offset == next[1].from.offset - next->from.offset);
}

static int by_group(const void *left, const void *right) {
    const selvi_nest *const a = left, *const b = right;
    return a->group != b->group ? SELVI_ORDER(a->group, b->group)
                                : SELVI_ORDER(a->first_operand, b->first_operand);
}

static selv_status build_table(const selvi_pieces *pieces, selv_op op, builder *table) {
    selvi_nests plan = {0};
    selv_status status = op ? selvi_nests_add_combined(&plan, pieces) : SELV_OK;
    for (size_t p = 0; !status && !op && p < pieces->count; p++)
        status = selvi_nests_add(&plan, &pieces->at[p].box, &(const selvi_piece *){&pieces->at[p]}, 1);
    if (!status) status = selvi_nests_pair(&plan);
    if (!status && plan.nests.at) qsort(plan.nests.at, plan.nests.count, sizeof *plan.nests.at, by_group);
    for (size_t n = 0; !status && plan.nests.at && n < plan.nests.count; n++) {
        selvi_nest_operand *const operands = &plan.operands.at[plan.nests.at[n].first_operand];
        selvi_nest_simplify(&plan.nests.at[n], operands, op == SELV_OP_REPLACE);
        status = plan.nests.at[n].transposes ? add_tiled_nest(table, plan.nests.at[n], operands)
                                             : add_deep_nest(table, plan.nests.at[n], operands);
    }
    for (size_t n = table->segments.count; op == SELV_OP_REPLACE && n > 1; n--) {
        selvi_segment *const it = &table->segments.at[n - 2];
        if (is_sibling(it)) it->later = (uint8_t)(it[1].later + 1);
    }
    free(plan.nests.at);
    free(plan.operands.at);
    return status;
}

static selv_status write_table(builder *table, selvi_move *move, size_t *bytes) {
    const bool deep = move->op == SELV_OP_REPLACE && table->words > DEEP_WORDS;
    int64_t tasks = 0;
    move->bulky = table->bytes >= BULKY_BYTES;
    move->task_words = SELVI_MOVE_THREADS * (deep ? SELVI_MOVE_DEPTH : 1);
    SELVI_EACH(segment, &table->segments) {
        segment->first_task = (uint32_t)tasks;
        tasks += selvi_ceil_div(segment->words, move->task_words);
    }
    if (tasks > INT32_MAX) return SELVI_FAIL(SELV_ERR_OVERFLOW, "there is too much to move at once");
    move->more_at = table->segments.count * sizeof(selvi_segment);
    move->tasks_at = move->more_at + table->more.count * sizeof(selvi_segment_operand);
    *bytes = move->tasks_at + (size_t)tasks * sizeof(uint32_t);
    move->table = selvi_aligned(SELV_ALIGNMENT, *bytes);
    if (!move->table) return SELV_ERR_MEMORY;
    if (table->segments.at) memcpy(move->table, table->segments.at, move->more_at);
    if (table->more.at) memcpy(move->table + move->more_at, table->more.at, move->tasks_at - move->more_at);
    uint32_t *const segment_of_task = (void *)(move->table + move->tasks_at);
    SELVI_EACH(segment, &table->segments) {
        const uint32_t end = segment->first_task + (uint32_t)selvi_ceil_div(segment->words, move->task_words);
        while (move->tasks < end) segment_of_task[move->tasks++] = (uint32_t)(segment - table->segments.at);
    }
    return SELV_OK;
}

static selv_status upload(selvi_move *move, size_t bytes, selv_allocator *allocator) {
    selv_stream *const stream = allocator->device->utility;
    const selvi_request request = {.bytes = bytes, .options = {.name = "tables of moves"}, .held = true};
    char *const on_host = move->table;
    void *on_device = NULL;
    selv_status status = selvi_allocator_alloc(allocator, &request, stream, &on_device);
    if (status) return status;
    status = selvi_stream_copy(stream, on_device, on_host, bytes, SELV_HOST_TO_DEVICE);
    if (!status) status = selvi_stream_synchronize(stream);
    move->allocator = allocator;
    move->table = on_device;
    free(on_host);
    return status;
}

selv_status selvi_move_plan(const selvi_pieces *pieces, selv_op op, int64_t span, bool lasting,
                            selv_allocator *allocator, selvi_move *move) {
    *move = (selvi_move){.op = op};
    if (!pieces->count) return SELV_OK;
    builder table = {.span = span};
    size_t bytes = 0;
    selv_status status = build_table(pieces, op, &table);
    if (!status) status = write_table(&table, move, &bytes);
    if (!status && lasting && allocator && allocator->device->can.thread_blocks && op == SELV_OP_REPLACE)
        status = selvi_move_schedule(move, table.groups.at, &bytes);
    if (!status && allocator) status = upload(move, bytes, allocator);
    if (status) selvi_move_destroy(move);
    free(table.segments.at);
    free(table.more.at);
    free(table.groups.at);
    return status;
}

selv_status selvi_move_run(selvi_move *move, selv_stream *stream, const selv_span *buffers, size_t count) {
    if (!move->tasks) return SELV_OK;
    selvi_move_arguments arguments; /* not zeroed: most of its slots are never read */
    arguments.segments = (const void *)move->table;
    arguments.more = (const void *)(move->table + move->more_at);
    arguments.segment_of_task = move->tasks_at ? (const void *)(move->table + move->tasks_at) : NULL;
    arguments.tasks = move->tasks;
    arguments.task_words = move->task_words;
    arguments.op = move->op;
    arguments.bulky = move->bulky;
    arguments.slots = (uint16_t)count;
    for (size_t slot = 0; slot < count; slot++) arguments.base[slot] = (char *)buffers[slot].start;
    const selv_work work = {.name = "a move",
                            .run = selvi_move_on_host,
                            .arguments = &arguments,
                            .arguments_size = selvi_move_arguments_size(count),
                            .boxes = &(selv_box){{0}, {move->tasks, 1, 1, 1, 1, 1}},
                            .box_count = 1,
                            .grain = THREAD_WORDS / move->task_words,
                            .touched = buffers,
                            .touched_count = count};
    if (!stream) return selv_work_run(&work);
    move->streams |= stream->bit;
    return selvi_stream_move(stream, &work);
}

void selvi_move_destroy(selvi_move *move) {
    if (move->allocator)
        selvi_allocator_free(move->allocator, move->table, move->streams, true);
    else
        free(move->table);
    *move = (selvi_move){0};
}
