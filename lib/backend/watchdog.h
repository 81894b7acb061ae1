/*
 * A stream may wait for another process, which may fail or never come. While such work is queued, the host
 * does not block in the back end. It polls, and on each turn lets a watchdog look after that work.
 */
#ifndef SELVI_BACKEND_WATCHDOG_H
#define SELVI_BACKEND_WATCHDOG_H

#include "backend/pending.h"

typedef struct selvi_watchdog {
    /* Any thread may call this, though one at a time, and it may not wait for a stream. `waiting` says that
     * the host has been polling since the last call without it. Before it fails, it has released the streams.
     */
    selv_status (*poll)(struct selvi_watchdog *watchdog, bool waiting);
    /* Under the list's lock: */
    selvi_pending work;
    bool listed;
    struct selvi_watchdog *next;
} selvi_watchdog;

/* Lists the watchdog until the work that is queued on the stream so far is known to be over, or it fails. */
void selvi_watchdog_start(selvi_watchdog *watchdog, selv_stream *stream);

/* It need not be listed. */
void selvi_watchdog_stop(selvi_watchdog *watchdog, selvi_device *device);

/* Polls each watchdog once. The first failure is kept for selvi_watchdogs_take_failure(). */
void selvi_watchdogs_poll(selvi_device *device, bool waiting);

/* Polls until `test` finds a stream or an event complete. */
selv_status selvi_watchdogs_wait(selvi_device *device,
                                 selv_status (*test)(void *state, void *handle, int *complete), void *handle);

/* Gives that failure, once. */
selv_status selvi_watchdogs_take_failure(selvi_device *device);

#endif
