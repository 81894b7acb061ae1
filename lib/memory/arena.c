/* The arena: one slab, filled from the bottom. Only its highest block is ever free. */
#include "memory/internal.h"

selv_status selvi_arena_take(selv_allocator *allocator, size_t size, size_t alignment, selvi_block **taken) {
    selvi_block *block = allocator->top;
    const size_t skew = selvi_block_skew(block, alignment);
    if (block->size < skew + size)
        return SELVI_FAIL(SELV_ERR_MEMORY, "the arena has %zu bytes left", block->size);
    if (skew) {
        block->state = SELVI_BLOCK_DEFERRED;
        block = selvi_block_split(allocator, block, skew);
    }
    allocator->top = selvi_block_split(allocator, block, size);
    *taken = block;
    return SELV_OK;
}

static selv_status check_is_arena(const selv_allocator *allocator) {
    return allocator->kind == SELV_ALLOCATOR_ARENA ? SELV_OK
                                                   : SELVI_INVALID("\"%s\" is not an arena", allocator->name);
}

static size_t offset_of(const selvi_block *block) {
    return (size_t)(block->start - block->slab->start);
}

selv_status selvi_allocator_mark(selv_allocator *allocator, size_t *mark) {
    const selv_status status = check_is_arena(allocator);
    if (status) return status;
    pthread_mutex_lock(&allocator->lock);
    *mark = offset_of(allocator->top);
    pthread_mutex_unlock(&allocator->lock);
    return SELV_OK;
}

static selv_status check_mark(const selv_allocator *allocator, size_t mark) {
    const selvi_block *block = allocator->top;
    for (const selvi_deferred_free *deferred = allocator->deferred_frees; deferred;
         deferred = deferred->next) {
        if (offset_of(deferred->block) >= mark)
            return SELVI_FAIL(SELV_ERR_STATE, "an MPI request still uses a block above the mark");
    }
    for (; offset_of(block) > mark; block = block->below) {
        if (block->below->state == SELVI_BLOCK_LIVE && block->below->held)
            return SELVI_FAIL(SELV_ERR_STATE, "the container \"%s\" lives above the mark; release it first",
                              block->below->name);
    }
    return offset_of(block) == mark ? SELV_OK
                                    : SELVI_INVALID("%zu is not a mark of \"%s\" now", mark, allocator->name);
}

selv_status selvi_allocator_rewind(selv_allocator *allocator, size_t mark, uint64_t streams) {
    selv_status status = check_is_arena(allocator);
    if (status) return status;
    pthread_mutex_lock(&allocator->lock);
    selvi_allocator_collect(allocator, false);
    status = check_mark(allocator, mark);
    while (!status && mark < offset_of(allocator->top)) {
        selvi_block *const block = allocator->top = allocator->top->below;
        if (block->state == SELVI_BLOCK_LIVE)
            selvi_allocator_untrack(allocator, selvi_live_link(&allocator->live, block->start), streams,
                                    false);
        block->state = SELVI_BLOCK_FREE;
        selvi_block_join(allocator, block);
    }
    pthread_mutex_unlock(&allocator->lock);
    return status;
}
