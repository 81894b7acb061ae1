/* The arena: one slab, filled from the bottom. Only its highest block is ever free. */
#include "memory/inner.h"

selv_status selvi_arena_take(selvi_heap *heap, size_t size, size_t alignment, selvi_block **taken) {
    selvi_block *block = heap->top;
    const size_t skew = selvi_block_skew(block, alignment);
    if (block->size < skew + size)
        return SELVI_FAIL(SELV_ERR_MEMORY, "the arena has %zu bytes left", block->size);
    if (skew) {
        block->state = SELVI_BLOCK_SPENT;
        block = selvi_block_split(heap, block, skew);
    }
    heap->top = selvi_block_split(heap, block, size);
    *taken = block;
    return SELV_OK;
}

static selv_status check_is_arena(const selvi_heap *heap) {
    return heap->kind == SELV_ALLOCATOR_ARENA ? SELV_OK : SELVI_INVALID("\"%s\" is not an arena", heap->name);
}

static size_t offset_of(const selvi_block *block) {
    return (size_t)(block->start - block->slab->start);
}

selv_status selvi_heap_mark(selvi_heap *heap, size_t *mark) {
    const selv_status status = check_is_arena(heap);
    if (status) return status;
    pthread_mutex_lock(&heap->lock);
    *mark = offset_of(heap->top);
    pthread_mutex_unlock(&heap->lock);
    return SELV_OK;
}

static selv_status check_mark(const selvi_heap *heap, size_t mark) {
    const selvi_block *block = heap->top;
    for (const selvi_loan *loan = heap->loans; loan; loan = loan->next) {
        if (offset_of(loan->block) >= mark)
            return SELVI_FAIL(SELV_ERR_STATE, "an MPI request still uses a block above the mark");
    }
    for (; offset_of(block) > mark; block = block->below) {
        if (block->below->state == SELVI_BLOCK_LIVE && block->below->held)
            return SELVI_FAIL(SELV_ERR_STATE, "the container \"%s\" lives above the mark; release it first",
                              block->below->name);
    }
    return offset_of(block) == mark ? SELV_OK
                                    : SELVI_INVALID("%zu is not a mark of \"%s\" now", mark, heap->name);
}

selv_status selvi_heap_rewind(selvi_heap *heap, size_t mark, uint64_t queues) {
    selv_status status = check_is_arena(heap);
    if (status) return status;
    pthread_mutex_lock(&heap->lock);
    selvi_heap_collect(heap, false);
    status = check_mark(heap, mark);
    while (!status && mark < offset_of(heap->top)) {
        selvi_block *const block = heap->top = heap->top->below;
        if (block->state == SELVI_BLOCK_LIVE)
            selvi_heap_retire(heap, selvi_live_link(&heap->live, block->start), queues, false);
        block->state = SELVI_BLOCK_FREE;
        selvi_block_join(heap, block);
    }
    pthread_mutex_unlock(&heap->lock);
    return status;
}
