/*
 * The order of a GPU's tasks. The segments of each array, or of each row of its boxes, advance side by side,
 * so that scattered accesses overlap dense ones and neighbouring rows share their DRAM pages. Each turn gets
 * a copy of its segment. A turn is one task unless those are very many, which saves its block a dependent
 * load.
 */
#include "move/mover.h"

enum { MOST_TURNS = 1 << 15 }; /* besides one for each segment; their copies take 4 MB */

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

selv_status selvi_move_schedule(selvi_move *move, const uint32_t *group_of_segment, size_t *bytes) {
    const uint32_t length = (uint32_t)selvi_ceil_div(move->tasks, MOST_TURNS);
    turns all = {0};
    const selv_status status = list_turns(move, group_of_segment, length, &all);
    const size_t tasks_at = all.count * sizeof(selvi_segment);
    *bytes = tasks_at + (length > 1 ? move->tasks * sizeof(uint32_t) : 0);
    selvi_segment *const copies = status ? NULL : selvi_aligned(SELV_ALIGNMENT, *bytes);
    if (!copies) {
        free(all.at);
        return SELV_ERR_MEMORY;
    }
    uint32_t *const turn_of_task = (void *)(copies + all.count), task = 0;
    for (uint32_t n = 0; n < all.count; task += all.at[n++].tasks) {
        copies[n] = ((const selvi_segment *)(const void *)move->table)[all.at[n].segment];
        copies[n].first_task += task - all.at[n].task; /* may wrap, as the kernel's subtraction does */
        for (uint32_t t = 0; length > 1 && t < all.at[n].tasks; t++) turn_of_task[task + t] = n;
    }
    free(all.at);
    free(move->table);
    move->table = (char *)copies;
    move->more_at = move->tasks_at = length > 1 ? tasks_at : 0;
    return SELV_OK;
}
