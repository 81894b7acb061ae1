/* An open device of a back end, with its streams. Here the table's missing operations get their defaults. */
#ifndef SELVI_BACKEND_DEVICE_H
#define SELVI_BACKEND_DEVICE_H

#include "backend/capabilities.h"
#include "base/error.h"

#include <selvage/backend.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Sets of streams are masks. Streams that find no bit of their own share the last. */
enum { SELVI_STREAM_BITS = 64 };

typedef struct selvi_device selvi_device;

struct selv_stream {
    selv_context *context; /* a stream that the program has made holds a reference to it */
    selvi_device *device;
    void *native;
    bool borrowed;
    bool blocking;    /* the host waits for each piece of its work, as it does for an OpenMP target region */
    uint64_t bit;     /* 0 on a back end that never has work pending */
    uint64_t own_bit; /* `bit`, unless that is shared */
    struct selvi_recording *recording; /* or NULL; it is changed under the device's lock */
    /* Under the device's lock: */
    selv_stream *next;
    void *fence;                      /* an event, for ordering other streams after this one */
    uint64_t seen[SELVI_STREAM_BITS]; /* this stream follows the others' work up to these times */
};

/* See "backend/watchdog.h". */
typedef struct selvi_watchdogs {
    pthread_mutex_t lock; /* held while one is polled; no other is taken under it */
    struct selvi_watchdog *_Atomic first;
    atomic_bool failed;
    selvi_failure failure;
} selvi_watchdogs;

struct selvi_device {
    const selv_backend *ops;
    selv_context *context;
    selvi_capabilities can;
    void *state;
    int index;
    bool hints, managed;
    bool reaches_pinned;
    bool state_is_kept;   /* by somebody who will close it later */
    selv_stream *utility; /* for the library's own brief work, so that it waits for none of the user's */
    selv_stream *_Atomic copy_streams[2];
    pthread_mutex_t lock;
    selv_stream *streams;
    uint64_t bits_taken;
    uint32_t *_Atomic counters; /* on the device, one for each bit; NULL until they are asked for */
    selvi_watchdogs watchdogs;
    /* The clock ticks only when a stream is waited for, so that stamping a free is a plain read. */
    _Atomic uint64_t clock;
    _Atomic uint64_t last_stamp[SELVI_STREAM_BITS], idle_until[SELVI_STREAM_BITS];
};

typedef struct selvi_event {
    void *native;
    bool recorded;
} selvi_event;

selv_status selvi_device_open(const selv_backend *backend, int index, selv_context *context,
                              selvi_device *device);
void selvi_device_close(selvi_device *device);
/* As selvi_stream_drain() for each stream. */
selv_status selvi_device_synchronize(selvi_device *device);

/* The set of all its streams. */
uint64_t selvi_device_streams(selvi_device *device);

/* Makes the device this thread's current one, for calls of MPI on its memory. The result is for
 * selvi_device_leave(). */
static inline int selvi_device_enter(const selvi_device *device) {
    return device->can.enter ? device->can.enter(device->state) : -1;
}

/* Restores the device that was current before, if any was. */
static inline void selvi_device_leave(const selvi_device *device, int previous) {
    if (previous >= 0) device->can.leave(previous);
}

/* Host memory for a slab: aligned to a page, or to a huge page if it fills one. Release with free(). */
selv_status selvi_host_allocate(size_t bytes, void **memory);
selv_status selvi_device_allocate(selvi_device *device, selv_space space, size_t bytes, void **memory);
void selvi_device_free(selvi_device *device, selv_space space, void *memory, size_t bytes);

/* Whether the device's kernels can touch a space, and whether the host can. */
static inline bool selvi_device_reaches(const selvi_device *device, selv_space space) {
    if (space == SELV_SPACE_PINNED) return device->reaches_pinned;
    return space != SELV_SPACE_HOST || device->ops->flags & SELV_BACKEND_HOST_MEMORY;
}

static inline bool selvi_host_reaches(const selvi_device *device, selv_space space) {
    return space != SELV_SPACE_DEVICE || device->ops->flags & SELV_BACKEND_HOST_MEMORY;
}

/* The stream for copies of messages to the device, or that for copies to the host. It is made on first use.
 */
selv_status selvi_device_copy_stream(selvi_device *device, bool to_device, selv_stream **stream);

selv_status selvi_stream_create(selvi_device *device, selv_stream **stream);
selv_status selvi_stream_wrap(selvi_device *device, void *native, selv_stream **stream);
/* Waits for the stream first, and destroys it even if that fails. */
selv_status selvi_stream_destroy(selv_stream *stream);
/* Waits for a stream whose memory is needed, but not its results. */
selv_status selvi_stream_drain(selv_stream *stream);
/* Waits for its results. It also fails if it is recording, or if another process has failed some stream's
 * work. */
selv_status selvi_stream_synchronize(selv_stream *stream);
/* What follows the queuing of work, whose outcome is `status`. A stream that is being captured has no bit. */
static inline selv_status selvi_stream_queued(selv_stream *stream, selv_status status) {
    return stream->blocking && !status && stream->bit ? selvi_stream_drain(stream) : status;
}
selv_status selvi_stream_copy(selv_stream *stream, void *to, const void *from, size_t bytes,
                              selv_route route);
selv_status selvi_stream_fill(selv_stream *stream, selv_space space, void *to, unsigned char value,
                              size_t bytes);
selv_status selvi_stream_launch(selv_stream *stream, const selv_work *work);
/* Has a back end that runs host code call `function` once, with a copy of the `size` bytes of its arguments.
 */
selv_status selvi_stream_call(selv_stream *stream, const char *name,
                              void (*function)(const void *, const selv_box *), const void *arguments,
                              size_t size);
selv_status selvi_stream_move(selv_stream *stream, const selv_work *work);
selv_status selvi_stream_wait(selv_stream *stream, const selvi_event *event);

/* For a stream with a bit of its own: a word of device memory for its kernels, each of which finds it 0 and
 * leaves it so. */
selv_status selvi_stream_counter(const selv_stream *stream, uint32_t **counter);

/* An event. All zero is a valid one that is complete; creating it ahead spares its first record. */
selv_status selvi_event_create(selvi_device *device, selvi_event *event);
selv_status selvi_event_record(selvi_event *event, selv_stream *stream);
selv_status selvi_event_test(selvi_device *device, selvi_event *event, bool *complete);
selv_status selvi_event_synchronize(selvi_device *device, selvi_event *event);
void selvi_event_destroy(selvi_device *device, selvi_event *event);

static inline bool selvi_spans_overlap(selv_span a, selv_span b) {
    return (uintptr_t)a.start < (uintptr_t)b.start + b.bytes &&
           (uintptr_t)b.start < (uintptr_t)a.start + a.bytes;
}

static inline void selvi_raise(_Atomic uint64_t *time, uint64_t to) {
    uint64_t now = atomic_load_explicit(time, memory_order_relaxed);
    while (now < to && !atomic_compare_exchange_weak(time, &now, to)) continue;
}

#endif
