/* Work that may still be using some memory, and how a stream or the host gets behind it. */
#ifndef SELVI_BACKEND_PENDING_H
#define SELVI_BACKEND_PENDING_H

#include "backend/device.h"
#include "base/arith.h"

/* Whatever was queued on `streams` up to `time`. All zero is none. */
typedef struct selvi_pending {
    uint64_t streams, time;
} selvi_pending;

/* The work queued so far on a set of streams. No event is recorded until somebody has to wait. */
static inline selvi_pending selvi_pending_now(selvi_device *device, uint64_t streams) {
    if (!streams) return (selvi_pending){0, 0};
    const uint64_t now = atomic_load(&device->clock);
    for (uint64_t rest = streams; rest; rest &= rest - 1)
        selvi_raise(&device->last_stamp[__builtin_ctzll(rest)], now);
    return (selvi_pending){streams, now};
}

static inline selvi_pending selvi_pending_both(selvi_pending a, selvi_pending b) {
    return (selvi_pending){a.streams | b.streams, SELVI_MAX(a.time, b.time)};
}

/* Whether the host has waited for all of it. */
bool selvi_pending_is_over(selvi_device *device, selvi_pending pending);

selv_status selvi_pending_wait(selvi_device *device, selvi_pending pending, selv_stream *stream);

/* Orders `stream` after the work, without blocking. With NULL, the host waits for it. */
static inline selv_status selvi_pending_follow(selvi_device *device, selvi_pending pending,
                                               selv_stream *stream) {
    if (stream) pending.streams &= ~stream->own_bit;
    return pending.streams ? selvi_pending_wait(device, pending, stream) : SELV_OK;
}

#endif
