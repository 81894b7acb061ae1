/*
 * The order of a GPU's tasks. The segments of each array, or of each row of its boxes, advance side by side,
 * so that scattered accesses overlap dense ones and neighbouring rows share their DRAM pages.
 */
#include "move/mover.h"

/* A turn is one task, unless there are more than this. Copies of so many segments take 4 MB. */
enum { MOST_TURNS = 1 << 15 };

typedef struct turn {
    uint32_t slot, segment, task, tasks;
    double time;
} turn;

typedef SELVI_LIST(turn) turns;

static int by_time(const void *left, const void *right) {
    const turn *const a = left, *const b = right;
    if (a->slot != b->slot) return SELVI_ORDER(a->slot, b->slot);
    return a->time != b->time ? SELVI_ORDER(a->time, b->time) : SELVI_ORDER(a->task, b->task);
}

static selv_status list_turns(const selvi_move *move, const uint32_t *group_of_segment, uint32_t length,
                              turns *all) {
    const selvi_segment *const segments = (const void *)move->table;
    selv_status status = SELV_OK;
    for (uint32_t n = 0; !status && n < move->more_at / sizeof *segments; n++) {
        const selvi_segment *const it = &segments[n];
        const uint32_t tasks = (uint32_t)selvi_ceil_div(it->words, move->task_words);
        for (uint32_t done = 0; !status && done < tasks; done += length) {
            const turn next = {SELVI_MIN(it->to.slot, it->from.slot), n, it->first_task + done,
                               SELVI_MIN(length, tasks - done), group_of_segment[n] + (done + 0.5) / tasks};
            status = SELVI_PUSH(all, next);
        }
    }
    if (!status && all->at) qsort(all->at, all->count, sizeof *all->at, by_time);
    return status;
}

/* Each task gets a copy of its segment, which saves its block a dependent load. */
static selv_status copy_segments(selvi_move *move, const turns *all, size_t *bytes) {
    const selvi_segment *const segments = (const void *)move->table;
    selvi_segment *const copies = selvi_aligned(SELV_ALIGNMENT, *bytes = move->tasks * sizeof *copies);
    if (!copies) return SELV_ERR_MEMORY;
    for (uint32_t task = 0; task < all->count; task++) {
        copies[task] = segments[all->at[task].segment];
        copies[task].first_task += task - all->at[task].task; /* may wrap, as the kernel's subtraction does */
    }
    free(move->table);
    move->table = (char *)copies;
    move->more_at = move->tasks_at = 0;
    return SELV_OK;
}

static void renumber_tasks(const selvi_move *move, const turns *all) {
    const selvi_segment *const segments = (const void *)move->table;
    uint32_t *entry = (void *)(move->table + move->tasks_at);
    SELVI_EACH(it, all) {
        const uint32_t first = it->task - segments[it->segment].first_task;
        for (uint32_t n = first; n < first + it->tasks; n++)
            *entry++ = SELVI_MOVE_REORDERED | n * SELVI_MOVE_REORDERED_SEGMENTS | it->segment;
    }
}

selv_status selvi_move_schedule(selvi_move *move, const uint32_t *group_of_segment, size_t *bytes) {
    const uint32_t length = (uint32_t)selvi_ceil_div(move->tasks, MOST_TURNS);
    if (length > 1 && move->more_at > SELVI_MOVE_REORDERED_SEGMENTS * sizeof(selvi_segment)) return SELV_OK;
    turns all = {0};
    selv_status status = list_turns(move, group_of_segment, length, &all);
    if (!status && length == 1) status = copy_segments(move, &all, bytes);
    if (!status && length > 1) renumber_tasks(move, &all);
    free(all.at);
    return status;
}
