/* The mover against a plain loop, with segments cut far shorter than any test could afford to make them. */
#include "move/mover.h"
#include "context/context.h"
#include "support/tap.h"

enum { SCALARS = 5, SIDE = 12, BYTES = 2 * 4 * SCALARS * SIDE * SIDE * SIDE };

static size_t word_of(const selvi_slot_column *site, const int64_t step[SELV_MAX_AXES], int scalar) {
    int64_t n = site->column.first;
    SELVI_EACH_AXIS(a) n += step[a] * site->column.stride[a];
    const int64_t element = n / SELV_TILE * site->column.tile + n % SELV_TILE * site->column.lane;
    return (size_t)(site->offset + scalar * site->column.step + element) / 4;
}

static void move_plainly(const selvi_piece *piece, selv_op op, int32_t *to, const int32_t *from) {
    const selv_box *const box = &piece->box;
    const selv_box from_zero = selvi_box_from_zero(box);
    for (int64_t n = 0; n < selvi_box_volume(box) * piece->run.count; n++) {
        const selv_box cell = selvi_box_piece(&from_zero, n / piece->run.count, 1);
        const int64_t *const step = cell.lo;
        int32_t *const a = &to[word_of(&piece->to, step, (int)(n % piece->run.count))];
        const int32_t b = from[word_of(&piece->from, step, (int)(n % piece->run.count))];
        *a = op == SELV_OP_SUM   ? *a + b
             : op == SELV_OP_MIN ? SELVI_MIN(*a, b)
             : op == SELV_OP_MAX ? SELVI_MAX(*a, b)
                                 : b;
    }
}

/* Without an operator the pieces keep to their own thirds of axis 0, and two of them can often pair. With six
 * axes, a nest has more loops than a segment. */
static void draw_pieces(uint64_t *seed, selv_op op, selvi_pieces *pieces) {
    const bool deep = !draw(seed, 0, 3);
    const selv_box all = deep ? (selv_box){{0}, {6, 3, 3, 3, 3, 3}} : selvi_box_block(SIDE, SIDE, SIDE);
    const int first = (int)draw(seed, 0, SCALARS - 1);
    const selvi_run run = {SELV_TYPE_I32, 4 * first, (int32_t)draw(seed, 1, SCALARS - first)};
    selvi_storage to, from;
    size_t bytes = 0;
    selv_box box = {{0}, {0}};
    selvi_storage_init(&to, (selv_layout)draw(seed, 1, 3), 4L * SCALARS, 1, &all, &bytes);
    selvi_storage_init(&from, (selv_layout)draw(seed, 1, 3), 4L * SCALARS, 1, &all, &bytes);
    for (int p = 0; p < (op ? 6 : 3); p++) {
        int64_t source[SELV_MAX_AXES];
        const bool alike = p && draw(seed, 0, 1);
        SELVI_EACH_AXIS(a) {
            const int64_t room = op || a ? all.hi[a] : all.hi[a] / 3, length = alike  ? box.hi[a] - box.lo[a]
                                                                               : deep ? 2
                                                                                      : draw(seed, 1, room);
            if (!alike || !a) box.lo[a] = draw(seed, 0, room - length) + (room == all.hi[a] ? 0 : p * room);
            box.hi[a] = box.lo[a] + length;
            source[a] = draw(seed, 0, all.hi[a] - length);
        }
        must(SELVI_PUSH(pieces, ((selvi_piece){run, box, selvi_stored_column(&to, 0, run, box.lo),
                                               selvi_stored_column(&from, 1, run, source), .group = 0})));
    }
}

static void moves_match_a_plain_loop(void) {
    static int32_t words[2][BYTES / 4], result[BYTES / 4];
    selv_allocator *const device = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    char *memory = NULL;
    must(selv_alloc(device, sizeof words, NULL, stream, (void **)&memory));
    for (uint64_t trial = 0; trial < 300; trial++) {
        uint64_t seed = trial;
        const selv_op op = trial % 2 ? SELV_OP_REPLACE : (selv_op)draw(&seed, 1, 3);
        selvi_pieces pieces = {0};
        selvi_move move;
        for (size_t w = 0; w < BYTES / 2; w++) words[w % 2][w / 2] = (int32_t)draw(&seed, -9999, 9999);
        draw_pieces(&seed, op, &pieces);
        must(selv_copy(memory, words, sizeof words, stream));
        must(selvi_move_plan(&pieces, op, trial % 3 ? draw(&seed, 64, 3000) : SELVI_MOVE_SPAN, trial % 4 == 1,
                             device, &move));
        must(selvi_move_run(&move, stream, (selv_span[]){{memory, BYTES}, {memory + BYTES, BYTES}}, 2));
        selvi_move_destroy(&move);
        must(selv_copy(result, memory, BYTES, stream));
        must(selv_stream_synchronize(stream));
        SELVI_EACH(piece, &pieces) move_plainly(piece, op, words[0], words[1]);
        if (!expect(memcmp(result, words[0], BYTES) == 0)) fprintf(stderr, "# in trial %d\n", (int)trial);
        free(pieces.at);
    }
    must(selv_free(device, memory, stream));
}

/* As threads would run it, with and without streaming stores. */
static void the_host_takes_tasks_in_any_parts(void) {
    static _Alignas(16) int32_t words[2][BYTES / 4], result[BYTES / 4];
    for (uint64_t trial = 0; trial < 300; trial++) {
        uint64_t seed = trial;
        const selv_op op = trial % 4 ? SELV_OP_REPLACE : SELV_OP_SUM;
        selvi_pieces pieces = {0};
        selvi_move move;
        for (size_t w = 0; w < BYTES / 2; w++) words[w % 2][w / 2] = (int32_t)draw(&seed, -9999, 9999);
        draw_pieces(&seed, op, &pieces);
        if (trial % 3 == 0 &&
            pieces.at->to.column.stride[1] == SIDE) { /* whole planes, which merge into long rows */
            pieces.count = 1;
            pieces.at->box = selvi_box_block(SIDE, SIDE, SIDE - 2);
            pieces.at->to.column.first = draw(&seed, 0, 2L * SIDE * SIDE);
            pieces.at->from.column.first = draw(&seed, 0, 2L * SIDE * SIDE);
        }
        memcpy(result, words[0], BYTES);
        must(selvi_move_plan(&pieces, op, SELVI_MOVE_SPAN, false, NULL, &move));
        const selvi_move_arguments arguments = {(const void *)move.table,
                                                (const void *)(move.table + move.more_at),
                                                (const void *)(move.table + move.tasks_at),
                                                move.tasks,
                                                move.task_words,
                                                op,
                                                .bulky = trial % 2,
                                                .base = {(char *)result, (char *)words[1]}};
        for (selv_box part = {{move.tasks}, {0}}; (part.hi[0] = part.lo[0]);) {
            part.lo[0] = draw(&seed, SELVI_MAX(part.hi[0] - 5, 0), part.hi[0] - 1);
            selvi_move_on_host(&arguments, &part);
        }
        selvi_move_destroy(&move);
        SELVI_EACH(piece, &pieces) move_plainly(piece, op, words[0], words[1]);
        if (!expect(memcmp(result, words[0], BYTES) == 0)) fprintf(stderr, "# in trial %d\n", (int)trial);
        free(pieces.at);
    }
}

static void faces_are_paired(void) {
    const selv_box all = {{-2, 0, 0}, {66, 64, 64, 1, 1, 1}}, low = {{-2, 0, 0}, {0, 64, 60, 1, 1, 1}},
                   high = {{64, 0, 0}, {66, 64, 60, 1, 1, 1}};
    const selvi_run run = {SELV_TYPE_F64, 0, 1};
    selvi_storage storage;
    selvi_move move;
    size_t bytes = 0;
    selvi_storage_init(&storage, SELV_SOA, 8, 1, &all, &bytes);
    selvi_piece faces[] = {{run, low, selvi_stored_column(&storage, 0, run, low.lo),
                            selvi_stored_column(&storage, 0, run, (int64_t[SELV_MAX_AXES]){62}), .group = 0},
                           {run, high, selvi_stored_column(&storage, 0, run, high.lo),
                            selvi_stored_column(&storage, 0, run, (int64_t[SELV_MAX_AXES]){0}), .group = 0}};
    must(selvi_move_plan(&(selvi_pieces){faces, 2, 2}, SELV_OP_REPLACE, SELVI_MOVE_SPAN, false, NULL, &move));
    const selvi_segment *const segment = (const void *)move.table;
    expect(move.more_at == sizeof *segment && segment->size == 16 && segment->count[0].value == 2 &&
           segment->dims == 2);
    selvi_move_destroy(&move);
}

/* The moves are planned but never run, so they need no memory. */
static void a_schedule_has_each_task_once(void) {
    const selvi_run run = {SELV_TYPE_F32, 0, 1};
    for (int64_t side = 101; side < 500; side += 300) {
        const selv_box all = selvi_box_block(side, side, side), thin = selvi_box_block(side - 2, 9, side),
                       thick = selvi_box_block(side - 4, side - 10, side);
        selvi_storage storage;
        selvi_move move;
        size_t bytes = 0;
        selvi_storage_init(&storage, SELV_SOA, 4, 1, &all, &bytes);
        const selvi_slot_column from = selvi_stored_column(&storage, 1, run, all.lo);
        selvi_piece pieces[] = {{run, thin, selvi_stored_column(&storage, 0, run, all.lo), from, .group = 0},
                                {run, thick,
                                 selvi_stored_column(&storage, 0, run, (int64_t[SELV_MAX_AXES]){0, 9}), from,
                                 .group = 0}};
        must(selvi_move_plan(&(selvi_pieces){pieces, 2, 2}, SELV_OP_REPLACE, SELVI_MOVE_SPAN, false, NULL,
                             &move));
        must(selvi_move_schedule(&move, (uint32_t[]){0, 0}, &bytes));
        const uint32_t *const entries = (const void *)(move.table + move.tasks_at),
                              most = SELVI_MOVE_REORDERED_SEGMENTS;
        uint32_t next[2] = {0}, changes = 0;
        for (uint32_t task = 0, last = 0; task < move.tasks; task++) {
            const selvi_segment *const it = (const selvi_segment *)(const void *)move.table +
                                            (move.tasks_at ? entries[task] % most : task);
            const uint32_t which = it->words == selvi_box_volume(&thick);
            expect((move.tasks_at ? (entries[task] - SELVI_MOVE_REORDERED) / most : task - it->first_task) ==
                   next[which]++);
            changes += which != last;
            last = which;
        }
        expect(next[0] == selvi_ceil_div(selvi_box_volume(&thin), move.task_words) && changes > 100);
        expect(!move.tasks_at == (side == 101));
        selvi_move_destroy(&move);
    }
}

static void division_is_exact(void) {
    uint64_t seed = 5;
    for (int trial = 0; trial < 200000; trial++) {
        const uint32_t by = (uint32_t)draw(&seed, 1, ((int64_t)1 << draw(&seed, 1, 31)) - 1);
        const uint32_t n =
            trial % 2 ? (uint32_t)draw(&seed, 0, INT32_MAX) : INT32_MAX / by * by - (uint32_t)(trial % 4 / 2);
        const selv_divisor_ divisor = selvi_divisor(by);
        expect(((uint32_t)((uint64_t)n * divisor.magic >> 32) + n) >> divisor.shift == n / by);
    }
}

int main(void) {
    start();
    test(moves_match_a_plain_loop,
         "random moves between layouts match a plain loop, however their segments are cut");
    test(the_host_takes_tasks_in_any_parts,
         "the host gives the same result however its threads share the tasks");
    test(faces_are_paired, "the two faces of the fastest axis become one segment of wide words");
    test(a_schedule_has_each_task_once,
         "a schedule mixes the segments and has each task once, however many there are");
    test(division_is_exact, "division by multiplication is exact below 2^31");
    return done();
}
