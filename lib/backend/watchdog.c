#include "backend/watchdog.h"

#include "base/host.h"

void selvi_watchdog_start(selvi_watchdog *watchdog, selv_stream *stream) {
    selvi_watchdogs *const list = &stream->device->watchdogs;
    const selvi_pending now = selvi_pending_now(stream->device, stream->bit);
    pthread_mutex_lock(&list->lock);
    watchdog->work = watchdog->listed ? selvi_pending_both(watchdog->work, now) : now;
    if (!watchdog->listed) {
        watchdog->next = list->first;
        list->first = watchdog;
    }
    watchdog->listed = true;
    pthread_mutex_unlock(&list->lock);
}

/* `before` is NULL for the first. */
static void unlist(selvi_watchdogs *list, selvi_watchdog *before, selvi_watchdog *watchdog) {
    if (before)
        before->next = watchdog->next;
    else
        list->first = watchdog->next;
    watchdog->listed = false;
}

void selvi_watchdog_stop(selvi_watchdog *watchdog, selvi_device *device) {
    selvi_watchdogs *const list = &device->watchdogs;
    selvi_watchdog *before = NULL;
    pthread_mutex_lock(&list->lock);
    for (selvi_watchdog *it = list->first; watchdog->listed && it != watchdog; it = it->next) before = it;
    if (watchdog->listed) unlist(list, before, watchdog);
    pthread_mutex_unlock(&list->lock);
}

static bool poll_one(selvi_watchdogs *list, selvi_watchdog *watchdog, bool waiting) {
    const selv_status status = watchdog->poll(watchdog, waiting);
    if (status && !list->failed) list->failure = selvi_failure_of(status);
    if (status) list->failed = true;
    return !status;
}

/* A failure is posted before the release that ends the work, so a poll after that end sees it. */
void selvi_watchdogs_poll(selvi_device *device, bool waiting) {
    selvi_watchdogs *const list = &device->watchdogs;
    if (!list->first) return;
    const selvi_failure earlier = selvi_failure_of(SELV_ERR_STATE); /* which the caller may be dealing with */
    pthread_mutex_lock(&list->lock);
    for (selvi_watchdog *it = list->first, *before = NULL; it; it = it->next) {
        const bool over = selvi_pending_is_over(device, it->work);
        if (poll_one(list, it, waiting && !over) && !over)
            before = it;
        else
            unlist(list, before, it);
    }
    pthread_mutex_unlock(&list->lock);
    if (list->failed) selvi_failure_raise(&earlier);
}

selv_status selvi_watchdogs_wait(selvi_device *device,
                                 selv_status (*test)(void *state, void *handle, int *complete),
                                 void *handle) {
    int complete = 0;
    selv_status status = test(device->state, handle, &complete);
    for (unsigned turn = 0; !status && !complete; turn++) {
        selvi_watchdogs_poll(device, true);
        selvi_spin(turn);
        status = test(device->state, handle, &complete);
    }
    return status;
}

selv_status selvi_watchdogs_take_failure(selvi_device *device) {
    selvi_watchdogs *const list = &device->watchdogs;
    if (!list->failed) return SELV_OK;
    pthread_mutex_lock(&list->lock);
    const selv_status status = list->failed ? selvi_failure_raise(&list->failure) : SELV_OK;
    list->failed = false;
    pthread_mutex_unlock(&list->lock);
    return status;
}
