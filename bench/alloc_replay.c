/* Replays a trace through the device pool. */
#include "alloc.h"
#include "trace.h"

#include <inttypes.h>

typedef struct event {
    uint64_t time;
    bool allocates;
    size_t buffer;
} event;

/* At a tie, frees come first; after that the order is the file's. */
static int by_time(const void *left, const void *right) {
    const event *const a = left, *const b = right;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    if (a->allocates != b->allocates) return a->allocates ? 1 : -1;
    return (a->buffer > b->buffer) - (a->buffer < b->buffer);
}

static void replay(selv_allocator *pool, selv_stream *stream, const lifetime *buffers, size_t count) {
    event *const events = calloc(2 * count, sizeof *events);
    void **const blocks = calloc(count, sizeof *blocks);
    require(events && blocks, "out of memory");
    for (size_t b = 0; b < count; b++) {
        events[2 * b] = (event){buffers[b].lower, true, b};
        events[2 * b + 1] = (event){buffers[b].upper, false, b};
    }
    qsort(events, 2 * count, sizeof *events, by_time);
    for (const event *next = events; next < events + 2 * count; next++) {
        void **const block = &blocks[next->buffer];
        check(next->allocates ? selv_alloc(pool, buffers[next->buffer].size, NULL, stream, block)
                              : selv_free(pool, *block, stream));
    }
    free(events);
    free(blocks);
}

bool replay_trace(selv_context *context, const char *path) {
    selv_allocator *const pool = selv_context_allocator(context, SELV_SPACE_DEVICE);
    selv_allocator_info info = SELV_INIT(selv_allocator_info);
    lifetime *buffers = NULL;
    size_t count = 0;
    const bool good = trace_read(path, &buffers, &count);
    if (good) {
        replay(pool, selv_context_stream(context), buffers, count);
        check(selv_allocator_query(pool, &info));
        require(info.peak_live, "every buffer of the trace is empty");
        printf("buffers %zu\npeak_live %zu\npeak_reserved %zu\n", count, info.peak_live, info.peak_reserved);
        printf("slab_allocations %" PRIu64 "\nreserved_over_live %.4f\n", info.slab_calls,
               (double)info.peak_reserved / (double)info.peak_live);
    }
    free(buffers);
    return good;
}
