/* Allocating, resizing and freeing a block of any kind of allocator. */
#include "memory/hints.h"
#include "memory/internal.h"

#include <string.h>

enum { MOST_ALIGNMENT = 1 << 30, POISON = 0xff };

static selv_status plain_take(selv_allocator *allocator, size_t size, size_t alignment, selvi_block **block) {
    selvi_allocator_collect(allocator, false);
    const selv_status status =
        selvi_slab_take(allocator, size + alignment - allocator->granule, SELVI_LARGE, block);
    const size_t skew = status ? 0 : selvi_block_skew(*block, alignment);
    if (skew) *block = selvi_block_split(allocator, *block, skew);
    return status;
}

/* A watched block is followed by bytes that are nobody's, so that an overrun is seen. */
static size_t size_for(const selv_allocator *allocator, size_t bytes) {
    return selvi_round_up(bytes + (allocator->watched && allocator->kind == SELV_ALLOCATOR_POOL),
                          allocator->granule);
}

static void count_live(selv_allocator_info *info, size_t old_bytes, size_t bytes) {
    info->live += bytes - old_bytes;
    info->peak_live = SELVI_MAX(info->peak_live, info->live);
}

static inline selv_status take(selv_allocator *allocator, const selvi_request *request,
                               const selv_stream *stream, char *name, void **start, selvi_pending *pending) {
    const size_t size = size_for(allocator, request->bytes);
    const size_t alignment = SELVI_MAX(request->options.alignment, allocator->granule);
    selvi_block *block = NULL;
    pthread_mutex_lock(&allocator->lock);
    selv_status status = selvi_nodes_reserve(allocator);
    if (!status)
        status =
            allocator->ipc                            ? selvi_pool_take_slab(allocator, size, &block)
            : allocator->kind == SELV_ALLOCATOR_POOL  ? selvi_pool_take(allocator, size, alignment, &block)
            : allocator->kind == SELV_ALLOCATOR_ARENA ? selvi_arena_take(allocator, size, alignment, &block)
                                                      : plain_take(allocator, size, alignment, &block);
    if (!status) {
        *start = block->start;
        *pending = block->pending;
        block->pending = (selvi_pending){stream ? stream->bit : 0, 0};
        block->asked = request->bytes;
        block->name = name;
        block->advised = 0;
        block->state = SELVI_BLOCK_LIVE;
        block->alignment_bits = (uint8_t)selvi_floor_log2(alignment);
        block->policy = (uint8_t)request->options.policy;
        block->held = request->held;
        selvi_live_add(&allocator->live, block);
        allocator->info.allocations++;
        count_live(&allocator->info, 0, request->bytes);
        if (allocator->watched) selvi_watch_alloc(block, pending->streams);
    }
    pthread_mutex_unlock(&allocator->lock);
    return status;
}

static selv_status check_request(const selv_allocator *allocator, const selvi_request *request) {
    const size_t alignment = request->options.alignment;
    if (request->bytes > SELVI_MOST_BYTES)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "%zu bytes are too many", request->bytes);
    if (alignment & (alignment - 1) || alignment > MOST_ALIGNMENT)
        return SELVI_INVALID("options->alignment is %zu, not a power of two up to 2^30", alignment);
    return request->options.policy
               ? selvi_policy_check(request->options.policy, allocator->info.space, request->held)
               : SELV_OK;
}

static selv_status prepare(selv_allocator *allocator, const selvi_request *request, selv_stream *stream,
                           void *start) {
    const selv_block_options *const options = &request->options;
    const bool fill = options->zero || allocator->device->ops->flags & SELV_BACKEND_POISON;
    if (!fill && !options->policy) return SELV_OK;
    selv_stream *const on = stream ? stream : allocator->device->utility;
    /* The policy goes first, so that the fill finds the pages in place. */
    selv_status status = selvi_policy_apply(on, (selv_span){start, request->bytes}, options->policy);
    if (!status && fill)
        status =
            selvi_stream_fill(on, allocator->info.space, start, options->zero ? 0 : POISON, request->bytes);
    return status || stream ? status : selvi_stream_synchronize(on);
}

selv_status selvi_allocator_alloc(selv_allocator *allocator, const selvi_request *request,
                                  selv_stream *stream, void **start) {
    char *name = NULL;
    void *made = NULL;
    selvi_pending pending = {0, 0};
    selv_status status = check_request(allocator, request);
    if (status) return status;
    if (request->options.name && !(name = selvi_strdup(request->options.name))) return SELV_ERR_MEMORY;
    for (int tries = 0; (status = take(allocator, request, stream, name, &made, &pending)); tries++) {
        if (status != SELV_ERR_MEMORY || tries || allocator->kind == SELV_ALLOCATOR_ARENA) {
            free(name);
            return status == SELV_ERR_MEMORY
                       ? selvi_allocator_explain(allocator, request->bytes, request->options.name)
                       : status;
        }
        selvi_allocators_free_idle(allocator, request->bytes, true);
    }
    status = selvi_pending_follow(allocator->device, pending, stream);
    if (!status) status = prepare(allocator, request, stream, made);
    if (!status)
        *start = made;
    else
        selvi_allocator_free(allocator, made,
                             pending.streams | (stream ? stream : allocator->device->utility)->bit,
                             request->held);
    return status;
}

void selvi_allocator_untrack(selv_allocator *allocator, selvi_block **link, uint64_t streams, bool deferred) {
    selvi_block *const block = *link;
    /* In a crowded pool each of these is a cache miss, and they may as well overlap. */
    __builtin_prefetch(block->below, 1);
    __builtin_prefetch(block->above, 1);
    selvi_live_remove(&allocator->live, link);
    /* The stream that it was allocated on may still have the last owner's work on it, or our own fill. */
    block->pending = selvi_pending_now(allocator->device, streams | block->pending.streams);
    block->state = SELVI_BLOCK_DEFERRED;
    allocator->info.live -= block->asked;
    if (block->name) free(block->name);
    if (block->advised) selvi_hints_withdraw(allocator->device, block);
    if (allocator->watched) selvi_watch_free(block, deferred || block->pending.streams);
}

static selv_status give(selv_allocator *allocator, selvi_block *block) {
    if (allocator->kind == SELV_ALLOCATOR_POOL) selvi_pool_give(allocator, block);
    if (allocator->kind != SELV_ALLOCATOR_PLAIN) return SELV_OK;
    const selv_status status = selvi_pending_follow(allocator->device, block->pending, NULL);
    selvi_slab_return(block->slab);
    return status;
}

static selv_status explain_unknown(const selv_allocator *allocator, const void *start) {
    const selv_allocator *const owner = selvi_slab_index_allocator(start);
    const selvi_block *const block = owner == allocator ? selvi_slab_index_block(allocator, start) : NULL;
    if (block && block->start == start)
        return SELVI_INVALID("%p belongs to the container \"%s\"", start, block->name);
    if (block)
        return SELVI_INVALID("%p is inside the block at %p, not its start", start, (void *)block->start);
    if (owner == allocator)
        return SELVI_INVALID("%p is not a live block of \"%s\": freed twice?", start, allocator->name);
    if (owner)
        return SELVI_INVALID("%p belongs to \"%s\", not to \"%s\"", start, owner->name, allocator->name);
    return SELVI_INVALID("%p was not allocated by \"%s\", or was freed before", start, allocator->name);
}

static inline selv_status find_live(const selv_allocator *allocator, const void *start, bool held,
                                    selvi_block ***link) {
    *link = selvi_live_link(&allocator->live, start);
    if (**link && (**link)->held == held) return SELV_OK;
    explain_unknown(allocator, start);
    return SELV_ERR_ARGUMENT;
}

selv_status selvi_allocator_free(selv_allocator *allocator, const void *start, uint64_t streams, bool held) {
    selvi_block **link = NULL;
    pthread_mutex_lock(&allocator->lock);
    selv_status status = find_live(allocator, start, held, &link);
    if (!status) {
        selvi_block *const block = *link;
        selvi_allocator_untrack(allocator, link, streams, false);
        status = give(allocator, block);
    }
    pthread_mutex_unlock(&allocator->lock);
    return status;
}

selv_status selvi_allocator_free_later(selv_allocator *allocator, const void *start,
                                       selvi_deferred_free *deferred) {
    selvi_block **link = NULL;
    pthread_mutex_lock(&allocator->lock);
    const selv_status status = find_live(allocator, start, false, &link);
    if (!status) {
        deferred->block = *link;
        selvi_allocator_untrack(allocator, link, 0, true);
        selvi_allocator_collect(allocator, false);
        deferred->next = allocator->deferred_frees;
        allocator->deferred_frees = deferred;
    }
    pthread_mutex_unlock(&allocator->lock);
    return status;
}

void selvi_allocator_collect(selv_allocator *allocator, bool wait) {
    for (selvi_deferred_free **link = &allocator->deferred_frees; *link;) {
        selvi_deferred_free *const deferred = *link;
        if (!deferred->over(deferred, wait)) {
            link = &deferred->next;
            continue;
        }
        *link = deferred->next;
        give(allocator, deferred->block);
        free(deferred);
    }
}

/* Where memory is checked a block always moves, which exposes stale pointers. One with advice moves rather
 * than take on pages that have none. */
static selv_status resize_in_place(selv_allocator *allocator, selvi_block *block, size_t bytes,
                                   selv_stream *stream, bool *done) {
    const size_t size = size_for(allocator, bytes);
    const uint64_t allocated_on = block->pending.streams;
    if (allocator->device->ops->flags & SELV_BACKEND_POISON || allocator->watched) return SELV_OK;
    if (size > block->size) {
        const selvi_block *const above = block->above;
        if (!allocator->bins || block->advised || !above || above->state != SELVI_BLOCK_FREE) return SELV_OK;
        selv_status status = selvi_nodes_reserve(allocator);
        if (!status) status = selvi_pending_follow(allocator->device, above->pending, stream);
        if (status || !selvi_pool_extend(allocator, block, size)) return status;
    } else if (size <= block->size / 2) {
        return SELV_OK;
    }
    block->pending = (selvi_pending){allocated_on | (stream ? stream->bit : 0), 0};
    count_live(&allocator->info, block->asked, bytes);
    block->asked = bytes;
    *done = true;
    return SELV_OK;
}

static selv_status move_block(selv_allocator *allocator, const selvi_request *request, size_t kept,
                              selv_stream *stream, void **start) {
    selv_stream *const on = stream ? stream : allocator->device->utility;
    const selv_route route =
        allocator->info.space == SELV_SPACE_DEVICE ? SELV_DEVICE_TO_DEVICE : SELV_HOST_TO_HOST;
    void *moved = NULL;
    selv_status status = selvi_allocator_alloc(allocator, request, stream, &moved);
    if (status) return status;
    status = selvi_stream_copy(on, moved, *start, kept, route);
    if (!status && !stream) status = selvi_stream_synchronize(on);
    selvi_allocator_free(allocator, status ? moved : *start, stream ? stream->bit : 0, false);
    if (!status) *start = moved;
    return status;
}

selv_status selvi_allocator_realloc(selv_allocator *allocator, size_t bytes, selv_stream *stream,
                                    void **start) {
    selvi_request request = {.bytes = bytes};
    selvi_block **link = NULL;
    size_t kept = 0;
    bool done = false;
    selv_status status = check_request(allocator, &request);
    pthread_mutex_lock(&allocator->lock);
    if (!status) status = find_live(allocator, *start, false, &link);
    if (!status) {
        selvi_block *const block = *link;
        request.options = (selv_block_options){
            .name = block->name, .alignment = (size_t)1 << block->alignment_bits, .policy = block->policy};
        kept = SELVI_MIN(block->asked, bytes);
        status = resize_in_place(allocator, block, bytes, stream, &done);
    }
    pthread_mutex_unlock(&allocator->lock);
    return status || done ? status : move_block(allocator, &request, kept, stream, start);
}
