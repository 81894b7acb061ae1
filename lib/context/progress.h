/* Work that a call has left unfinished, and that any later call of any thread may carry on. */
#ifndef SELVI_CONTEXT_PROGRESS_H
#define SELVI_CONTEXT_PROGRESS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* While a task is listed, its owner touches nothing that `advance` uses. */
typedef struct selvi_task {
    /* Does what it can without waiting, or with `wait` all. Says whether the task is finished. */
    bool (*advance)(struct selvi_task *task, bool wait);
    atomic_bool listed;
    struct selvi_task *next;
} selvi_task;

typedef struct selvi_progress {
    pthread_mutex_t lock; /* held while a task advances */
    selvi_task *_Atomic first;
} selvi_progress;

void selvi_progress_add(selvi_progress *progress, selvi_task *task);

/* Gives a task back to its owner. It need not be listed. */
void selvi_progress_remove(selvi_progress *progress, selvi_task *task);

/* Advances every task once, and drops those that are finished. */
void selvi_progress_run(selvi_progress *progress, bool wait);

#endif
