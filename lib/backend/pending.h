/* Work that may still be using some memory, and how a queue or the host gets behind it. */
#ifndef SELVI_BACKEND_PENDING_H
#define SELVI_BACKEND_PENDING_H

#include "backend/device.h"
#include "base/arith.h"

/* Whatever was queued on `queues` up to `time`. All zero is none. */
typedef struct selvi_pending {
    uint64_t queues, time;
} selvi_pending;

/* The work queued so far on a set of queues. No event is recorded until somebody has to wait. */
static inline selvi_pending selvi_pending_now(selvi_device *device, uint64_t queues) {
    if (!queues) return (selvi_pending){0, 0};
    const uint64_t now = atomic_load(&device->clock);
    for (uint64_t rest = queues; rest; rest &= rest - 1)
        selvi_raise(&device->last_stamp[__builtin_ctzll(rest)], now);
    return (selvi_pending){queues, now};
}

static inline selvi_pending selvi_pending_both(selvi_pending a, selvi_pending b) {
    return (selvi_pending){a.queues | b.queues, SELVI_MAX(a.time, b.time)};
}

selv_status selvi_pending_wait(selvi_device *device, selvi_pending pending, selvi_queue *queue);

/* Orders `queue` after the work, without blocking. With NULL, the host waits for it. */
static inline selv_status selvi_pending_follow(selvi_device *device, selvi_pending pending,
                                               selvi_queue *queue) {
    if (queue) pending.queues &= ~queue->own_bit;
    return pending.queues ? selvi_pending_wait(device, pending, queue) : SELV_OK;
}

#endif
