#include "context/progress.h"

#include <stddef.h>

void selvi_progress_add(selvi_progress *progress, selvi_task *task) {
    pthread_mutex_lock(&progress->lock);
    task->listed = true;
    task->next = progress->first;
    progress->first = task;
    pthread_mutex_unlock(&progress->lock);
}

/* The owner may free the task as soon as `listed` is false, so that is written last. */
static void unlist(selvi_progress *progress, selvi_task *task) {
    selvi_task *before = progress->first;
    while (before != task && before->next != task) before = before->next;
    if (before == task)
        progress->first = task->next;
    else
        before->next = task->next;
    task->listed = false;
}

void selvi_progress_remove(selvi_progress *progress, selvi_task *task) {
    if (!task->listed) return;
    pthread_mutex_lock(&progress->lock);
    if (task->listed) unlist(progress, task);
    pthread_mutex_unlock(&progress->lock);
}

void selvi_progress_run(selvi_progress *progress, bool wait) {
    if (!progress->first) return;
    pthread_mutex_lock(&progress->lock);
    for (selvi_task *task = progress->first, *next = NULL; task; task = next) {
        next = task->next;
        if (task->advance(task, wait)) unlist(progress, task);
    }
    pthread_mutex_unlock(&progress->lock);
}
