/* Allocating, resizing and freeing a block of any kind of heap. */
#include "memory/hints.h"
#include "memory/inner.h"

#include <string.h>

enum { MOST_ALIGNMENT = 1 << 30, POISON = 0xff };

static selv_status plain_take(selvi_heap *heap, size_t size, size_t alignment, selvi_block **block) {
    selvi_heap_collect(heap, false);
    const selv_status status = selvi_slab_take(heap, size + alignment - heap->granule, SELVI_LARGE, block);
    const size_t skew = status ? 0 : selvi_block_skew(*block, alignment);
    if (skew) *block = selvi_block_split(heap, *block, skew);
    return status;
}

/* A watched block is followed by bytes that are nobody's, so that an overrun is seen. */
static size_t size_for(const selvi_heap *heap, size_t bytes) {
    return selvi_round_up(bytes + (heap->watched && heap->kind == SELV_ALLOCATOR_POOL), heap->granule);
}

static void count_live(selv_allocator_info *info, size_t old_bytes, size_t bytes) {
    info->live += bytes - old_bytes;
    info->peak_live = SELVI_MAX(info->peak_live, info->live);
}

static inline selv_status take(selvi_heap *heap, const selvi_request *request, const selvi_queue *queue,
                               char *name, void **start, selvi_pending *pending) {
    const size_t size = size_for(heap, request->bytes);
    const size_t alignment = SELVI_MAX(request->options.alignment, heap->granule);
    selvi_block *block = NULL;
    pthread_mutex_lock(&heap->lock);
    selv_status status = selvi_nodes_stock(heap);
    if (!status)
        status = heap->ipc                            ? selvi_pool_take_slab(heap, size, &block)
                 : heap->kind == SELV_ALLOCATOR_POOL  ? selvi_pool_take(heap, size, alignment, &block)
                 : heap->kind == SELV_ALLOCATOR_ARENA ? selvi_arena_take(heap, size, alignment, &block)
                                                      : plain_take(heap, size, alignment, &block);
    if (!status) {
        *start = block->start;
        *pending = block->pending;
        block->pending = (selvi_pending){queue ? queue->bit : 0, 0};
        block->asked = request->bytes;
        block->name = name;
        block->advised = 0;
        block->state = SELVI_BLOCK_LIVE;
        block->alignment_bits = (uint8_t)selvi_floor_log2(alignment);
        block->policy = (uint8_t)request->options.policy;
        block->held = request->held;
        selvi_live_add(&heap->live, block);
        heap->info.allocations++;
        count_live(&heap->info, 0, request->bytes);
        if (heap->watched) selvi_watch_alloc(block, pending->queues);
    }
    pthread_mutex_unlock(&heap->lock);
    return status;
}

static selv_status check_request(const selvi_heap *heap, const selvi_request *request) {
    const size_t alignment = request->options.alignment;
    if (request->bytes > SELVI_MOST_BYTES)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "%zu bytes are too many", request->bytes);
    if (alignment & (alignment - 1) || alignment > MOST_ALIGNMENT)
        return SELVI_INVALID("options->alignment is %zu, not a power of two up to 2^30", alignment);
    return request->options.policy
               ? selvi_policy_check(request->options.policy, heap->info.space, request->held)
               : SELV_OK;
}

static selv_status prepare(selvi_heap *heap, const selvi_request *request, selvi_queue *queue, void *start) {
    const selv_block_options *const options = &request->options;
    const bool fill = options->zero || heap->device->ops->flags & SELV_BACKEND_POISON;
    if (!fill && !options->policy) return SELV_OK;
    selvi_queue *const on = queue ? queue : heap->device->utility;
    /* The policy goes first, so that the fill finds the pages in place. */
    selv_status status = selvi_policy_apply(on, (selv_span){start, request->bytes}, options->policy);
    if (!status && fill)
        status = selvi_queue_fill(on, heap->info.space, start, options->zero ? 0 : POISON, request->bytes);
    return status || queue ? status : selvi_queue_synchronize(on);
}

selv_status selvi_heap_alloc(selvi_heap *heap, const selvi_request *request, selvi_queue *queue,
                             void **start) {
    char *name = NULL;
    void *made = NULL;
    selvi_pending pending = {0, 0};
    selv_status status = check_request(heap, request);
    if (status) return status;
    if (request->options.name && !(name = selvi_strdup(request->options.name))) return SELV_ERR_MEMORY;
    for (int tries = 0; (status = take(heap, request, queue, name, &made, &pending)); tries++) {
        if (status != SELV_ERR_MEMORY || tries || heap->kind == SELV_ALLOCATOR_ARENA) {
            free(name);
            return status == SELV_ERR_MEMORY ? selvi_heap_explain(heap, request->bytes, request->options.name)
                                             : status;
        }
        selvi_heaps_make_room(heap, request->bytes, true);
    }
    status = selvi_pending_follow(heap->device, pending, queue);
    if (!status) status = prepare(heap, request, queue, made);
    if (!status)
        *start = made;
    else
        selvi_heap_free(heap, made, pending.queues | (queue ? queue : heap->device->utility)->bit,
                        request->held);
    return status;
}

void selvi_heap_retire(selvi_heap *heap, selvi_block **link, uint64_t queues, bool loaned) {
    selvi_block *const block = *link;
    /* In a crowded pool each of these is a cache miss, and they may as well overlap. */
    __builtin_prefetch(block->below, 1);
    __builtin_prefetch(block->above, 1);
    selvi_live_remove(&heap->live, link);
    /* The queue that it was allocated on may still have the last owner's work on it, or our own fill. */
    block->pending = selvi_pending_now(heap->device, queues | block->pending.queues);
    block->state = SELVI_BLOCK_SPENT;
    heap->info.live -= block->asked;
    if (block->name) free(block->name);
    if (block->advised) selvi_hints_withdraw(heap->device, block);
    if (heap->watched) selvi_watch_free(block, loaned || block->pending.queues);
}

static selv_status give(selvi_heap *heap, selvi_block *block) {
    if (heap->kind == SELV_ALLOCATOR_POOL) selvi_pool_give(heap, block);
    if (heap->kind != SELV_ALLOCATOR_PLAIN) return SELV_OK;
    const selv_status status = selvi_pending_follow(heap->device, block->pending, NULL);
    selvi_slab_return(block->slab);
    return status;
}

static selv_status explain_stray(const selvi_heap *heap, const void *start) {
    const selvi_heap *const owner = selvi_regions_heap(start);
    const selvi_block *const block = owner == heap ? selvi_regions_block(heap, start) : NULL;
    if (block && block->start == start)
        return SELVI_INVALID("%p belongs to the container \"%s\"", start, block->name);
    if (block)
        return SELVI_INVALID("%p is inside the block at %p, not its start", start, (void *)block->start);
    if (owner == heap)
        return SELVI_INVALID("%p is not a live block of \"%s\": freed twice?", start, heap->name);
    if (owner) return SELVI_INVALID("%p belongs to \"%s\", not to \"%s\"", start, owner->name, heap->name);
    return SELVI_INVALID("%p was not allocated by \"%s\", or was freed before", start, heap->name);
}

static inline selv_status find_live(const selvi_heap *heap, const void *start, bool held,
                                    selvi_block ***link) {
    *link = selvi_live_link(&heap->live, start);
    if (**link && (**link)->held == held) return SELV_OK;
    explain_stray(heap, start);
    return SELV_ERR_ARGUMENT;
}

selv_status selvi_heap_free(selvi_heap *heap, const void *start, uint64_t queues, bool held) {
    selvi_block **link = NULL;
    pthread_mutex_lock(&heap->lock);
    selv_status status = find_live(heap, start, held, &link);
    if (!status) {
        selvi_block *const block = *link;
        selvi_heap_retire(heap, link, queues, false);
        status = give(heap, block);
    }
    pthread_mutex_unlock(&heap->lock);
    return status;
}

selv_status selvi_heap_free_loaned(selvi_heap *heap, const void *start, selvi_loan *loan) {
    selvi_block **link = NULL;
    pthread_mutex_lock(&heap->lock);
    const selv_status status = find_live(heap, start, false, &link);
    if (!status) {
        loan->block = *link;
        selvi_heap_retire(heap, link, 0, true);
        selvi_heap_collect(heap, false);
        loan->next = heap->loans;
        heap->loans = loan;
    }
    pthread_mutex_unlock(&heap->lock);
    return status;
}

void selvi_heap_collect(selvi_heap *heap, bool wait) {
    for (selvi_loan **link = &heap->loans; *link;) {
        selvi_loan *const loan = *link;
        if (!loan->over(loan, wait)) {
            link = &loan->next;
            continue;
        }
        *link = loan->next;
        give(heap, loan->block);
        free(loan);
    }
}

/* Where memory is checked a block always moves, which exposes stale pointers. One with advice moves rather
 * than take on pages that have none. */
static selv_status resize_in_place(selvi_heap *heap, selvi_block *block, size_t bytes, selvi_queue *queue,
                                   bool *done) {
    const size_t size = size_for(heap, bytes);
    const uint64_t allocated_on = block->pending.queues;
    if (heap->device->ops->flags & SELV_BACKEND_POISON || heap->watched) return SELV_OK;
    if (size > block->size) {
        const selvi_block *const above = block->above;
        if (!heap->bins || block->advised || !above || above->state != SELVI_BLOCK_FREE) return SELV_OK;
        selv_status status = selvi_nodes_stock(heap);
        if (!status) status = selvi_pending_follow(heap->device, above->pending, queue);
        if (status || !selvi_pool_extend(heap, block, size)) return status;
    } else if (size <= block->size / 2) {
        return SELV_OK;
    }
    block->pending = (selvi_pending){allocated_on | (queue ? queue->bit : 0), 0};
    count_live(&heap->info, block->asked, bytes);
    block->asked = bytes;
    *done = true;
    return SELV_OK;
}

static selv_status move_block(selvi_heap *heap, const selvi_request *request, size_t kept, selvi_queue *queue,
                              void **start) {
    selvi_queue *const on = queue ? queue : heap->device->utility;
    const selv_route route =
        heap->info.space == SELV_SPACE_DEVICE ? SELV_DEVICE_TO_DEVICE : SELV_HOST_TO_HOST;
    void *moved = NULL;
    selv_status status = selvi_heap_alloc(heap, request, queue, &moved);
    if (status) return status;
    status = selvi_queue_copy(on, moved, *start, kept, route);
    if (!status && !queue) status = selvi_queue_synchronize(on);
    selvi_heap_free(heap, status ? moved : *start, queue ? queue->bit : 0, false);
    if (!status) *start = moved;
    return status;
}

selv_status selvi_heap_realloc(selvi_heap *heap, size_t bytes, selvi_queue *queue, void **start) {
    selvi_request request = {.bytes = bytes};
    selvi_block **link = NULL;
    size_t kept = 0;
    bool done = false;
    selv_status status = check_request(heap, &request);
    pthread_mutex_lock(&heap->lock);
    if (!status) status = find_live(heap, *start, false, &link);
    if (!status) {
        selvi_block *const block = *link;
        request.options = (selv_block_options){
            .name = block->name, .alignment = (size_t)1 << block->alignment_bits, .policy = block->policy};
        kept = SELVI_MIN(block->asked, bytes);
        status = resize_in_place(heap, block, bytes, queue, &done);
    }
    pthread_mutex_unlock(&heap->lock);
    return status || done ? status : move_block(heap, &request, kept, queue, start);
}
