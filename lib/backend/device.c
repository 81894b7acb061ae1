#include "backend/device.h"

#include "backend/registry.h"
#include "base/arith.h"
#include "base/host.h"

#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, FILL_GRAIN = 1 << 18 };
static const uint64_t shared_bit = (uint64_t)1 << (SELVI_QUEUE_BITS - 1);

selv_status selvi_device_open(const selv_backend *backend, int index, selvi_device *device) {
    *device = (selvi_device){.state = backend->user, .index = index, .clock = 1};
    const selv_status status = backend->open ? backend->open(backend->user, index, &device->state) : SELV_OK;
    if (status) return status;
    device->ops = backend;
#ifdef SELVI_WITH_GPU
    if (backend->flags & SELVI_BACKEND_GPU) device->compiler = &selvi_gpu_compiler;
#endif
    device->hints = backend->has_hints && backend->has_hints(device->state);
    pthread_mutex_init(&device->lock, NULL);
    return selvi_queue_create(device, &device->utility);
}

void selvi_device_close(selvi_device *device) {
    if (!device->ops) return;
    selvi_queue_destroy(device->utility);
    if (device->ops->close) device->ops->close(device->state);
    pthread_mutex_destroy(&device->lock);
}

selv_status selvi_device_synchronize(selvi_device *device) {
    selv_status status = SELV_OK;
    pthread_mutex_lock(&device->lock);
    for (selvi_queue *queue = device->queues; queue; queue = queue->next) {
        const selv_status outcome = selvi_queue_synchronize(queue);
        if (!status) status = outcome;
    }
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* A kernel that overcommits would grant any size, and end the process when it is touched. */
selv_status selvi_host_allocate(size_t bytes, void **memory) {
    if (bytes > HUGE_PAGE && bytes > selvi_host_memory())
        return SELVI_FAIL(SELV_ERR_MEMORY, "the host has only %zu bytes", selvi_host_memory());
    *memory = selvi_aligned(bytes >= HUGE_PAGE ? HUGE_PAGE : selvi_page_size(), bytes);
#ifdef MADV_HUGEPAGE
    /* A face across the fastest axis touches a new small page with nearly every row. */
    if (*memory && bytes >= HUGE_PAGE) madvise(*memory, bytes, MADV_HUGEPAGE);
#endif
    return *memory ? SELV_OK : SELV_ERR_MEMORY;
}

static bool is_plain_host(const selvi_device *device, selv_space space) {
    return space == SELV_SPACE_HOST ||
           (space == SELV_SPACE_PINNED && !(device->ops->flags & SELV_BACKEND_PINNED));
}

selv_status selvi_device_allocate(selvi_device *device, selv_space space, size_t bytes, void **memory) {
    if (is_plain_host(device, space)) return selvi_host_allocate(bytes, memory);
    if (space == SELV_SPACE_MANAGED && !(device->ops->flags & SELV_BACKEND_MANAGED))
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the %s back end has no managed memory", device->ops->name);
    return device->ops->allocate(device->state, space, bytes, memory);
}

void selvi_device_free(selvi_device *device, selv_space space, void *memory, size_t bytes) {
    if (is_plain_host(device, space))
        free(memory);
    else
        device->ops->free(device->state, space, memory, bytes);
}

static void enlist(selvi_device *device, selvi_queue *queue) {
    queue->device = device;
    pthread_mutex_lock(&device->lock);
    if (device->ops->synchronize) {
        queue->own_bit = ~device->bits_taken & (device->bits_taken + 1) & ~shared_bit;
        queue->bit = queue->own_bit ? queue->own_bit : shared_bit;
        device->bits_taken |= queue->own_bit;
    }
    queue->next = device->queues;
    device->queues = queue;
    pthread_mutex_unlock(&device->lock);
}

selv_status selvi_queue_create(selvi_device *device, selvi_queue **queue) {
    selvi_queue *made = NULL;
    selv_status status = SELVI_NEW(made, 1);
    if (!status && device->ops->stream_create)
        status = device->ops->stream_create(device->state, &made->native);
    if (status) {
        free(made);
        return status;
    }
    enlist(device, made);
    *queue = made;
    return SELV_OK;
}

selv_status selvi_queue_wrap(selvi_device *device, void *native, selvi_queue **queue) {
    if (!(device->ops->flags & SELVI_BACKEND_GPU)) {
        if (!native) return selvi_queue_create(device, queue);
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the %s back end has no native streams", device->ops->name);
    }
    /* The handle of the per-thread stream, in CUDA and in HIP. Another thread could not record an event on
     * it. */
    if ((uintptr_t)native == 2)
        return SELVI_INVALID("the per-thread default stream cannot be wrapped; create a stream");
    if (SELVI_NEW(*queue, 1)) return SELV_ERR_MEMORY;
    (*queue)->native = native;
    (*queue)->borrowed = true;
    enlist(device, *queue);
    return SELV_OK;
}

selv_status selvi_queue_destroy(selvi_queue *queue) {
    if (!queue) return SELV_OK;
    selvi_device *const device = queue->device;
    const selv_status status = selvi_queue_synchronize(queue);
    pthread_mutex_lock(&device->lock);
    selvi_queue **link = &device->queues;
    while (*link != queue) link = &(*link)->next;
    *link = queue->next;
    device->bits_taken &= ~queue->own_bit;
    pthread_mutex_unlock(&device->lock);
    if (queue->fence) device->ops->event_destroy(device->state, queue->fence);
    if (!queue->borrowed && device->ops->stream_destroy)
        device->ops->stream_destroy(device->state, queue->native);
    free(queue);
    return status;
}

selv_status selvi_queue_synchronize(selvi_queue *queue) {
    selvi_device *const device = queue->device;
    if (!device->ops->synchronize) return SELV_OK;
    const uint64_t now = atomic_fetch_add(&device->clock, 1);
    const selv_status status = device->ops->synchronize(device->state, queue->native);
    if (!status && queue->own_bit) selvi_raise(&device->idle_until[selvi_floor_log2(queue->own_bit)], now);
    return status;
}

selv_status selvi_queue_copy(selvi_queue *queue, void *to, const void *from, size_t bytes, selv_route route) {
    if (!bytes) return SELV_OK;
    return queue->device->ops->copy(queue->device->state, queue->native, to, from, bytes, route);
}

typedef struct fill_arguments {
    char *to;
    unsigned char value;
} fill_arguments;

static void fill_part(const void *arguments, const selv_box *part) {
    const fill_arguments *const fill = arguments;
    memset(fill->to + part->lo[0], fill->value, (size_t)(part->hi[0] - part->lo[0]));
}

selv_status selvi_queue_fill(selvi_queue *queue, selv_space space, void *to, unsigned char value,
                             size_t bytes) {
    selvi_device *const device = queue->device;
    if (!bytes) return SELV_OK;
    if (!selvi_device_reaches(device, space)) {
        const selv_status status = selvi_queue_synchronize(queue);
        if (!status) memset(to, value, bytes);
        return status;
    }
    if (device->ops->fill) return device->ops->fill(device->state, queue->native, to, value, bytes);
    const selv_work work = {.name = "a fill",
                            .run = fill_part,
                            .arguments = &(fill_arguments){to, value},
                            .arguments_size = sizeof(fill_arguments),
                            .boxes = &(selv_box){{0}, {(int64_t)bytes, 1, 1}},
                            .box_count = 1,
                            .grain = FILL_GRAIN,
                            .touched = &(selv_span){to, bytes},
                            .touched_count = 1};
    return selvi_queue_launch(queue, &work);
}

selv_status selvi_queue_launch(selvi_queue *queue, const selv_work *work) {
    return queue->device->ops->launch(queue->device->state, queue->native, work);
}

selv_status selvi_queue_call(selvi_queue *queue, const char *name,
                             void (*function)(const void *, const selv_box *), const void *arguments,
                             size_t size) {
    const selv_work work = {.name = name,
                            .run = function,
                            .arguments = arguments,
                            .arguments_size = size,
                            .boxes = &(selv_box){{0}, {1, 1, 1}},
                            .box_count = 1,
                            .grain = 1};
    return selvi_queue_launch(queue, &work);
}

selv_status selvi_queue_move(selvi_queue *queue, const selv_work *work) {
    const selvi_device *const device = queue->device;
    return (device->ops->move ? device->ops->move : device->ops->launch)(device->state, queue->native, work);
}

selv_status selvi_queue_wait(selvi_queue *queue, const selvi_mark *mark) {
    if (!mark->recorded || !mark->native) return SELV_OK;
    return queue->device->ops->stream_wait(queue->device->state, queue->native, mark->native);
}

selv_status selvi_mark_create(selvi_device *device, selvi_mark *mark) {
    if (mark->native || !device->ops->event_create) return SELV_OK;
    return device->ops->event_create(device->state, &mark->native);
}

selv_status selvi_mark_record(selvi_mark *mark, selvi_queue *queue) {
    selvi_device *const device = queue->device;
    selv_status status = selvi_mark_create(device, mark);
    if (!status && mark->native)
        status = device->ops->event_record(device->state, mark->native, queue->native);
    if (!status) mark->recorded = true;
    return status;
}

selv_status selvi_mark_test(selvi_device *device, selvi_mark *mark, bool *complete) {
    int done = 1;
    const selv_status status = mark->recorded && mark->native
                                   ? device->ops->event_test(device->state, mark->native, &done)
                                   : selvi_mark_synchronize(device, mark);
    if (!status) *complete = done;
    return status;
}

selv_status selvi_mark_synchronize(selvi_device *device, selvi_mark *mark) {
    if (!mark->recorded) return SELV_OK;
    const selv_status status = mark->native ? device->ops->event_synchronize(device->state, mark->native)
                                            : selvi_queue_synchronize(device->utility);
    if (!status) mark->recorded = false;
    return status;
}

void selvi_mark_destroy(selvi_device *device, selvi_mark *mark) {
    if (mark->native) device->ops->event_destroy(device->state, mark->native);
    *mark = (selvi_mark){0};
}
