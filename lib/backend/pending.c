#include "backend/pending.h"

static selv_status follow_stream(selv_stream *stream, selv_stream *other) {
    selvi_event fence = {other->fence, false};
    selv_status status = selvi_event_record(&fence, other);
    other->fence = fence.native;
    if (!status) status = selvi_stream_wait(stream, &fence);
    return status;
}

static selv_status follow_bit(selvi_device *device, int bit, uint64_t time, selv_stream *stream) {
    if (stream && stream->seen[bit] >= time) return SELV_OK;
    const uint64_t now = atomic_fetch_add(&device->clock, 1);
    selv_status status = SELV_OK;
    for (selv_stream *other = device->streams; other; other = other->next) {
        if (other == stream || !(other->bit >> bit & 1) || other->recording) continue;
        const selv_status outcome = stream ? follow_stream(stream, other) : selvi_stream_drain(other);
        if (!status) status = outcome;
    }
    if (status) return status;
    if (stream)
        stream->seen[bit] = now;
    else
        selvi_raise(&device->idle_until[bit], now);
    return SELV_OK;
}

/* Merged blocks keep one time for all their streams; no stream is later than its own last stamp. */
static uint64_t time_on(selvi_device *device, selvi_pending pending, int bit) {
    const uint64_t stamp = atomic_load(&device->last_stamp[bit]);
    return SELVI_MIN(pending.time, stamp);
}

bool selvi_pending_is_over(selvi_device *device, selvi_pending pending) {
    for (uint64_t rest = pending.streams; rest; rest &= rest - 1) {
        const int bit = __builtin_ctzll(rest);
        if (atomic_load(&device->idle_until[bit]) < time_on(device, pending, bit)) return false;
    }
    return true;
}

/* A failure on one stream does not spare the others, since the caller may free the memory all the same. */
selv_status selvi_pending_wait(selvi_device *device, selvi_pending pending, selv_stream *stream) {
    selv_status status = SELV_OK;
    if (stream && stream->recording) stream = NULL; /* its work may be launched on any stream */
    for (uint64_t rest = pending.streams; rest; rest &= rest - 1) {
        const int bit = __builtin_ctzll(rest);
        const uint64_t time = time_on(device, pending, bit);
        if (atomic_load(&device->idle_until[bit]) >= time) continue;
        pthread_mutex_lock(&device->lock);
        const selv_status outcome = follow_bit(device, bit, time, stream);
        if (!status) status = outcome;
        pthread_mutex_unlock(&device->lock);
    }
    return status;
}
