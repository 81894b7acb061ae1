#include "backend/device.h"

#include "backend/recording.h"
#include "backend/watchdog.h"
#include "base/arith.h"
#include "base/host.h"

#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, FILL_GRAIN = 1 << 18, COUNTERS_BYTES = SELVI_STREAM_BITS * sizeof(uint32_t) };
static const uint64_t shared_bit = (uint64_t)1 << (SELVI_STREAM_BITS - 1);

selv_status selvi_device_open(const selv_backend *backend, int index, selv_context *context,
                              selvi_device *device) {
    *device = (selvi_device){.context = context, .state = backend->user, .index = index, .clock = 1};
    const selv_status status = backend->open ? backend->open(backend->user, index, &device->state) : SELV_OK;
    if (status) return status;
    device->ops = backend;
    device->can = selvi_capabilities_of(backend);
    device->reaches_pinned = !device->can.shares_host_memory || device->can.shares_host_memory(device->state);
    device->managed = backend->flags & SELV_BACKEND_MANAGED && device->reaches_pinned;
    device->hints = backend->has_hints && backend->has_hints(device->state);
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->watchdogs.lock, NULL);
    return selvi_stream_create(device, &device->utility);
}

void selvi_device_close(selvi_device *device) {
    if (!device->ops) return;
    selvi_stream_destroy(device->utility);
    for (size_t n = 0; n < SELVI_LENGTH(device->copy_streams); n++)
        selvi_stream_destroy(device->copy_streams[n]);
    if (device->counters) selvi_device_free(device, SELV_SPACE_DEVICE, device->counters, COUNTERS_BYTES);
    if (device->ops->close && !device->state_is_kept) device->ops->close(device->state);
    pthread_mutex_destroy(&device->watchdogs.lock);
    pthread_mutex_destroy(&device->lock);
}

selv_status selvi_device_synchronize(selvi_device *device) {
    selv_status status = SELV_OK;
    pthread_mutex_lock(&device->lock);
    for (selv_stream *stream = device->streams; stream; stream = stream->next) {
        const selv_status outcome = selvi_stream_drain(stream);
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

static void add_stream(selvi_device *device, selv_stream *stream) {
    stream->device = device;
    stream->context = device->context;
    pthread_mutex_lock(&device->lock);
    if (device->ops->synchronize) {
        stream->own_bit = ~device->bits_taken & (device->bits_taken + 1) & ~shared_bit;
        stream->bit = stream->own_bit ? stream->own_bit : shared_bit;
        device->bits_taken |= stream->own_bit;
    }
    stream->next = device->streams;
    device->streams = stream;
    pthread_mutex_unlock(&device->lock);
}

selv_status selvi_stream_create(selvi_device *device, selv_stream **stream) {
    selv_stream *made = NULL;
    selv_status status = SELVI_NEW(made, 1);
    if (!status && device->ops->stream_create)
        status = device->ops->stream_create(device->state, &made->native);
    if (status) {
        free(made);
        return status;
    }
    add_stream(device, made);
    *stream = made;
    return SELV_OK;
}

selv_status selvi_device_copy_stream(selvi_device *device, bool to_device, selv_stream **stream) {
    selv_stream *made = NULL, *none = NULL;
    const selv_status status = device->copy_streams[to_device] ? SELV_OK : selvi_stream_create(device, &made);
    if (made && !atomic_compare_exchange_strong(&device->copy_streams[to_device], &none, made))
        selvi_stream_destroy(made);
    *stream = device->copy_streams[to_device];
    return status;
}

selv_status selvi_stream_wrap(selvi_device *device, void *native, selv_stream **stream) {
    if (!device->can.check_native_stream) {
        if (!native) return selvi_stream_create(device, stream);
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the %s back end has no native streams", device->ops->name);
    }
    const selv_status status = device->can.check_native_stream(native);
    if (status) return status;
    if (SELVI_NEW(*stream, 1)) return SELV_ERR_MEMORY;
    (*stream)->native = native;
    (*stream)->borrowed = true;
    add_stream(device, *stream);
    return SELV_OK;
}

selv_status selvi_stream_destroy(selv_stream *stream) {
    if (!stream) return SELV_OK;
    selvi_device *const device = stream->device;
    selvi_recording_discard(stream);
    const selv_status status = selvi_stream_synchronize(stream);
    pthread_mutex_lock(&device->lock);
    selv_stream **link = &device->streams;
    while (*link != stream) link = &(*link)->next;
    *link = stream->next;
    device->bits_taken &= ~stream->own_bit;
    pthread_mutex_unlock(&device->lock);
    if (stream->fence) device->ops->event_destroy(device->state, stream->fence);
    if (!stream->borrowed && device->ops->stream_destroy)
        device->ops->stream_destroy(device->state, stream->native);
    free(stream);
    return status;
}

uint64_t selvi_device_streams(selvi_device *device) {
    uint64_t all = 0;
    pthread_mutex_lock(&device->lock);
    for (const selv_stream *it = device->streams; it; it = it->next) all |= it->bit;
    pthread_mutex_unlock(&device->lock);
    return all;
}

selv_status selvi_stream_drain(selv_stream *stream) {
    selvi_device *const device = stream->device;
    if (!device->ops->synchronize || stream->recording) return SELV_OK;
    const uint64_t now = atomic_fetch_add(&device->clock, 1);
    const selv_status polled = device->watchdogs.first
                                   ? selvi_watchdogs_wait(device, device->can.stream_test, stream->native)
                                   : SELV_OK;
    const selv_status status = polled ? polled : device->ops->synchronize(device->state, stream->native);
    if (!status && stream->own_bit) selvi_raise(&device->idle_until[selvi_floor_log2(stream->own_bit)], now);
    selvi_watchdogs_poll(device, false);
    return status;
}

selv_status selvi_stream_synchronize(selv_stream *stream) {
    if (stream->recording)
        return selvi_recording_refuse(stream, "the host would have to wait for the stream");
    const selv_status status = selvi_stream_drain(stream);
    return status || stream == stream->device->utility ? status
                                                       : selvi_watchdogs_take_failure(stream->device);
}

static bool is_pageable(const selvi_device *device, const void *pointer) {
    return device->ops->classify && device->ops->classify(device->state, pointer) == SELV_SPACE_HOST;
}

/* A GPU's runtime would wait for the stream within such a copy, where no watchdog runs. It buffers a short
 * source. */
static bool copy_would_block(const selvi_device *device, const void *to, const void *from, size_t bytes) {
    enum { BUFFERED = 64 << 10 };
    return is_pageable(device, to) || (bytes > BUFFERED && is_pageable(device, from));
}

selv_status selvi_stream_copy(selv_stream *stream, void *to, const void *from, size_t bytes,
                              selv_route route) {
    if (!bytes) return SELV_OK;
    if (stream->recording) return selvi_record_copy(stream->recording, to, from, bytes, route);
    selvi_device *const device = stream->device;
    const bool waits = stream->bit && device->watchdogs.first && route != SELV_DEVICE_TO_DEVICE &&
                       copy_would_block(device, to, from, bytes);
    const selv_status status = waits ? selvi_stream_drain(stream) : SELV_OK;
    return status ? status
                  : selvi_stream_queued(
                        stream, device->ops->copy(device->state, stream->native, to, from, bytes, route));
}

typedef struct fill_arguments {
    char *to;
    unsigned char value;
} fill_arguments;

static void fill_part(const void *arguments, const selv_box *part) {
    const fill_arguments *const fill = arguments;
    memset(fill->to + part->lo[0], fill->value, (size_t)(part->hi[0] - part->lo[0]));
}

selv_status selvi_stream_fill(selv_stream *stream, selv_space space, void *to, unsigned char value,
                              size_t bytes) {
    selvi_device *const device = stream->device;
    if (!bytes) return SELV_OK;
    if (!selvi_device_reaches(device, space)) {
        const selv_status status = selvi_stream_synchronize(stream);
        if (!status) memset(to, value, bytes);
        return status;
    }
    if (stream->recording) return selvi_record_fill(stream->recording, space, to, value, bytes);
    if (device->ops->fill)
        return selvi_stream_queued(stream,
                                   device->ops->fill(device->state, stream->native, to, value, bytes));
    const selv_work work = {.name = "a fill",
                            .run = fill_part,
                            .arguments = &(fill_arguments){to, value},
                            .arguments_size = sizeof(fill_arguments),
                            .boxes = &(selv_box){{0}, {(int64_t)bytes, 1, 1, 1, 1, 1}},
                            .box_count = 1,
                            .grain = FILL_GRAIN,
                            .touched = &(selv_span){to, bytes},
                            .touched_count = 1};
    return selvi_stream_launch(stream, &work);
}

selv_status selvi_stream_launch(selv_stream *stream, const selv_work *work) {
    if (stream->recording) return selvi_record_work(stream->recording, work, false);
    return selvi_stream_queued(stream,
                               stream->device->ops->launch(stream->device->state, stream->native, work));
}

selv_status selvi_stream_call(selv_stream *stream, const char *name,
                              void (*function)(const void *, const selv_box *), const void *arguments,
                              size_t size) {
    const selv_work work = {.name = name,
                            .run = function,
                            .arguments = arguments,
                            .arguments_size = size,
                            .boxes = &(selv_box){{0}, {1, 1, 1, 1, 1, 1}},
                            .box_count = 1,
                            .grain = 1};
    return selvi_stream_launch(stream, &work);
}

selv_status selvi_stream_move(selv_stream *stream, const selv_work *work) {
    const selvi_device *const device = stream->device;
    if (stream->recording) return selvi_record_work(stream->recording, work, true);
    return selvi_stream_queued(stream, (device->ops->move ? device->ops->move : device->ops->launch)(
                                           device->state, stream->native, work));
}

selv_status selvi_stream_wait(selv_stream *stream, const selvi_event *event) {
    if (!event->recorded || !event->native) return SELV_OK;
    return selvi_stream_queued(
        stream, stream->device->ops->stream_wait(stream->device->state, stream->native, event->native));
}

static selv_status make_counters(selvi_device *device) {
    void *made = NULL;
    uint32_t *none = NULL;
    selv_status status = selvi_device_allocate(device, SELV_SPACE_DEVICE, COUNTERS_BYTES, &made);
    if (status) return status;
    status = selvi_stream_fill(device->utility, SELV_SPACE_DEVICE, made, 0, COUNTERS_BYTES);
    if (!status) status = selvi_stream_drain(device->utility);
    if (status || !atomic_compare_exchange_strong(&device->counters, &none, made))
        selvi_device_free(device, SELV_SPACE_DEVICE, made, COUNTERS_BYTES);
    return status;
}

selv_status selvi_stream_counter(const selv_stream *stream, uint32_t **counter) {
    const selv_status status = stream->device->counters ? SELV_OK : make_counters(stream->device);
    if (!status) *counter = stream->device->counters + selvi_floor_log2(stream->own_bit);
    return status;
}

selv_status selvi_event_create(selvi_device *device, selvi_event *event) {
    if (event->native || !device->ops->event_create) return SELV_OK;
    return device->ops->event_create(device->state, &event->native);
}

selv_status selvi_event_record(selvi_event *event, selv_stream *stream) {
    selvi_device *const device = stream->device;
    selv_status status = selvi_event_create(device, event);
    if (!status && event->native)
        status = device->ops->event_record(device->state, event->native, stream->native);
    if (!status) event->recorded = true;
    return status;
}

selv_status selvi_event_test(selvi_device *device, selvi_event *event, bool *complete) {
    int done = 1;
    const selv_status status = event->recorded && event->native
                                   ? device->ops->event_test(device->state, event->native, &done)
                                   : selvi_event_synchronize(device, event);
    if (!status) *complete = done;
    if (!status && done) selvi_watchdogs_poll(device, false);
    return status;
}

selv_status selvi_event_synchronize(selvi_device *device, selvi_event *event) {
    if (!event->recorded) return SELV_OK;
    selv_status status = event->native && device->watchdogs.first
                             ? selvi_watchdogs_wait(device, device->ops->event_test, event->native)
                             : SELV_OK;
    if (!status)
        status = event->native ? device->ops->event_synchronize(device->state, event->native)
                               : selvi_stream_drain(device->utility);
    if (!status) event->recorded = false;
    selvi_watchdogs_poll(device, false);
    return status;
}

void selvi_event_destroy(selvi_device *device, selvi_event *event) {
    if (event->native) device->ops->event_destroy(device->state, event->native);
    *event = (selvi_event){0};
}
