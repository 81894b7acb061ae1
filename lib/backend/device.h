/* An open device of a back end, with its queues. Here the table's missing operations get their defaults. */
#ifndef SELVI_BACKEND_DEVICE_H
#define SELVI_BACKEND_DEVICE_H

#include "backend/compiler.h"
#include "base/error.h"

#include <selvage/backend.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Sets of queues are masks. Queues that find no bit of their own share the last. */
enum { SELVI_QUEUE_BITS = 64 };

typedef struct selvi_device selvi_device;
typedef struct selvi_queue selvi_queue;

struct selvi_queue {
    selvi_device *device;
    void *native;
    bool borrowed;
    uint64_t bit;     /* 0 on a back end that never has work pending */
    uint64_t own_bit; /* `bit`, unless that is shared */
    /* Under the device's lock: */
    selvi_queue *next;
    void *fence;                     /* an event, for ordering other queues after this one */
    uint64_t seen[SELVI_QUEUE_BITS]; /* this queue follows the others' work up to these times */
};

struct selvi_device {
    const selv_backend *ops;
    const selvi_compiler *compiler; /* or NULL */
    void *state;
    int index;
    bool hints;
    selvi_queue *utility; /* for the library's own brief work, so that it waits for none of the user's */
    pthread_mutex_t lock;
    selvi_queue *queues;
    uint64_t bits_taken;
    /* The clock ticks only when a queue is waited for, so that stamping a free is a plain read. */
    _Atomic uint64_t clock;
    _Atomic uint64_t last_stamp[SELVI_QUEUE_BITS], idle_until[SELVI_QUEUE_BITS];
};

typedef struct selvi_mark {
    void *native;
    bool recorded;
} selvi_mark;

selv_status selvi_device_open(const selv_backend *backend, int index, selvi_device *device);
void selvi_device_close(selvi_device *device);
selv_status selvi_device_synchronize(selvi_device *device);

/* Host memory for a slab: aligned to a page, or to a huge page if it fills one. Release with free(). */
selv_status selvi_host_allocate(size_t bytes, void **memory);
selv_status selvi_device_allocate(selvi_device *device, selv_space space, size_t bytes, void **memory);
void selvi_device_free(selvi_device *device, selv_space space, void *memory, size_t bytes);

/* Whether the device's kernels can touch a space, and whether the host can. */
static inline bool selvi_device_reaches(const selvi_device *device, selv_space space) {
    return space != SELV_SPACE_HOST || device->ops->flags & SELV_BACKEND_HOST_MEMORY;
}

static inline bool selvi_host_reaches(const selvi_device *device, selv_space space) {
    return space != SELV_SPACE_DEVICE || device->ops->flags & SELV_BACKEND_HOST_MEMORY;
}

selv_status selvi_queue_create(selvi_device *device, selvi_queue **queue);
selv_status selvi_queue_wrap(selvi_device *device, void *native, selvi_queue **queue);
/* Waits for the queue first, and destroys it even if that fails. */
selv_status selvi_queue_destroy(selvi_queue *queue);
selv_status selvi_queue_synchronize(selvi_queue *queue);
selv_status selvi_queue_copy(selvi_queue *queue, void *to, const void *from, size_t bytes, selv_route route);
selv_status selvi_queue_fill(selvi_queue *queue, selv_space space, void *to, unsigned char value,
                             size_t bytes);
selv_status selvi_queue_launch(selvi_queue *queue, const selv_work *work);
/* Has a back end that runs host code call `function` once, with a copy of the `size` bytes of its arguments.
 */
selv_status selvi_queue_call(selvi_queue *queue, const char *name,
                             void (*function)(const void *, const selv_box *), const void *arguments,
                             size_t size);
selv_status selvi_queue_move(selvi_queue *queue, const selv_work *work);
selv_status selvi_queue_wait(selvi_queue *queue, const selvi_mark *mark);

/* A mark is an event. All zero is a valid one that is complete; creating it ahead spares its first record. */
selv_status selvi_mark_create(selvi_device *device, selvi_mark *mark);
selv_status selvi_mark_record(selvi_mark *mark, selvi_queue *queue);
selv_status selvi_mark_test(selvi_device *device, selvi_mark *mark, bool *complete);
selv_status selvi_mark_synchronize(selvi_device *device, selvi_mark *mark);
void selvi_mark_destroy(selvi_device *device, selvi_mark *mark);

static inline bool selvi_spans_overlap(selv_span a, selv_span b) {
    return (uintptr_t)a.start < (uintptr_t)b.start + b.bytes &&
           (uintptr_t)b.start < (uintptr_t)a.start + a.bytes;
}

static inline void selvi_raise(_Atomic uint64_t *time, uint64_t to) {
    uint64_t now = atomic_load_explicit(time, memory_order_relaxed);
    while (now < to && !atomic_compare_exchange_weak(time, &now, to)) continue;
}

#endif
