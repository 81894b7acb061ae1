#include "backend/pending.h"

static selv_status follow_queue(selvi_queue *queue, selvi_queue *other) {
    selvi_mark fence = {other->fence, false};
    selv_status status = selvi_mark_record(&fence, other);
    other->fence = fence.native;
    if (!status) status = selvi_queue_wait(queue, &fence);
    return status;
}

static selv_status follow_bit(selvi_device *device, int bit, uint64_t time, selvi_queue *queue) {
    if (queue && queue->seen[bit] >= time) return SELV_OK;
    const uint64_t now = atomic_fetch_add(&device->clock, 1);
    selv_status status = SELV_OK;
    for (selvi_queue *other = device->queues; other; other = other->next) {
        if (other == queue || !(other->bit >> bit & 1)) continue;
        const selv_status outcome = queue ? follow_queue(queue, other) : selvi_queue_synchronize(other);
        if (!status) status = outcome;
    }
    if (status) return status;
    if (queue)
        queue->seen[bit] = now;
    else
        selvi_raise(&device->idle_until[bit], now);
    return SELV_OK;
}

/* A failure on one queue does not spare the others, since the caller may free the memory all the same. */
selv_status selvi_pending_wait(selvi_device *device, selvi_pending pending, selvi_queue *queue) {
    selv_status status = SELV_OK;
    for (uint64_t rest = pending.queues; rest; rest &= rest - 1) {
        const int bit = __builtin_ctzll(rest);
        /* Merged blocks keep one time for all their queues; no queue is later than its own last stamp. */
        const uint64_t stamp = atomic_load(&device->last_stamp[bit]), time = SELVI_MIN(pending.time, stamp);
        if (atomic_load(&device->idle_until[bit]) >= time) continue;
        pthread_mutex_lock(&device->lock);
        const selv_status outcome = follow_bit(device, bit, time, queue);
        if (!status) status = outcome;
        pthread_mutex_unlock(&device->lock);
    }
    return status;
}
