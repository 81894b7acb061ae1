/*
 * The order of a GPU's tasks. The segments of each array, or of each row of its boxes, advance side by side,
 * so that scattered accesses overlap dense ones and neighbouring rows share their DRAM pages. Each task gets
 * a copy of its segment, which saves its block a dependent load.
 */
#include "move/mover.h"

typedef struct turn {
    uint32_t slot;
    double time;
    uint32_t task;
} turn;

static int by_time(const void *left, const void *right) {
    const turn *const a = left, *const b = right;
    if (a->slot != b->slot) return SELVI_ORDER(a->slot, b->slot);
    return a->time != b->time ? SELVI_ORDER(a->time, b->time) : SELVI_ORDER(a->task, b->task);
}

selv_status selvi_move_schedule(selvi_move *move, const uint32_t *group_of_segment, size_t *bytes) {
    const selvi_segment *const segments = (const void *)move->table;
    const uint32_t *const segment_of_task = (const void *)(move->table + move->tasks_at);
    turn *turns = NULL;
    selvi_segment *const copies = selvi_aligned(SELV_ALIGNMENT, *bytes = move->tasks * sizeof *copies);
    if (!copies || SELVI_NEW(turns, move->tasks)) {
        free(copies);
        return SELV_ERR_MEMORY;
    }
    for (uint32_t task = 0; task < move->tasks; task++) {
        const selvi_segment *const it = &segments[segment_of_task[task]];
        const double progress =
            (task - it->first_task + 0.5) / (double)selvi_ceil_div(it->words, move->task_words);
        turns[task] = (turn){SELVI_MIN(it->to.slot, it->from.slot),
                             group_of_segment[segment_of_task[task]] + progress, task};
    }
    qsort(turns, move->tasks, sizeof *turns, by_time);
    for (uint32_t task = 0; task < move->tasks; task++) {
        copies[task] = segments[segment_of_task[turns[task].task]];
        copies[task].first_task += task - turns[task].task; /* may wrap, as the kernel's subtraction does */
    }
    free(turns);
    free(move->table);
    move->table = (char *)copies;
    move->more_at = move->tasks_at = 0;
    return SELV_OK;
}
