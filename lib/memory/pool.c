/* The pool: a close fit among the free blocks, and slabs no larger than the request that needs them. */
#include "memory/inner.h"

enum { LARGEST_SMALL = 1 << 20, QUICK_TRIES = 4 };

static selvi_bins *bins_of(const selvi_heap *heap, const selvi_block *block) {
    return &heap->bins[block->shelf];
}

static selvi_block *find(const selvi_heap *heap, selvi_shelf shelf, size_t size, size_t tries) {
    selvi_block *const block = selvi_bins_find(&heap->bins[shelf], size, tries);
    return block ? block : selvi_bins_find(&heap->bins[SELVI_RESERVED], size, tries);
}

selv_status selvi_pool_release(selvi_heap *heap, selvi_shelf first, selvi_shelf last, size_t keep) {
    selvi_slab *next = NULL;
    for (selvi_slab *slab = heap->slabs; slab && heap->info.reserved > keep; slab = next) {
        const selvi_block *const block = slab->first;
        next = slab->next;
        if (block->state != SELVI_BLOCK_FREE || block->above || block->shelf < first || block->shelf > last)
            continue;
        const selv_status status = selvi_pending_follow(heap->device, block->pending, NULL);
        if (status) return status;
        selvi_bins_remove(bins_of(heap, block), block);
        selvi_slab_return(slab);
    }
    return SELV_OK;
}

static selv_status add_slab(selvi_heap *heap, size_t size, selvi_shelf shelf, selvi_block **block) {
    const selv_allocator_info *const info = &heap->info;
    size_t rounded = selvi_round_up(size, SELVI_SLAB_UNIT);
    if (info->limit && info->reserved + rounded > info->limit && info->reserved + size <= info->limit)
        rounded = (info->limit - info->reserved) & ~(heap->granule - 1);
    const selv_status status = selvi_slab_take(heap, rounded, shelf, block);
    if (!status) selvi_bins_add(bins_of(heap, *block), *block);
    return status;
}

/*
 * A large request that fits nowhere first returns the wholly free slabs, which are all too small for it.
 * Slabs thus only ever give way to a larger one, so that a repeating pattern settles, and a buffer that
 * grows leaves nothing behind.
 */
static selv_status find_slowly(selvi_heap *heap, selvi_shelf shelf, size_t size, selvi_block **block) {
    selvi_heap_collect(heap, false);
    *block = find(heap, shelf, size, SIZE_MAX);
    if (*block) return SELV_OK;
    selv_status status = SELV_OK;
    if (shelf == SELVI_LARGE && !heap->lasting)
        status = selvi_pool_release(heap, SELVI_SMALL, SELVI_LARGE, 0);
    if (!status) status = add_slab(heap, size, shelf, block);
    if (status != SELV_ERR_MEMORY) return status;
    *block = find(heap, shelf == SELVI_SMALL ? SELVI_LARGE : SELVI_SMALL, size, SIZE_MAX);
    return *block ? SELV_OK : status;
}

selv_status selvi_pool_take(selvi_heap *heap, size_t size, size_t alignment, selvi_block **taken) {
    const size_t padded = size + alignment - heap->granule;
    const selvi_shelf shelf = padded <= LARGEST_SMALL ? SELVI_SMALL : SELVI_LARGE;
    selvi_block *block = find(heap, shelf, padded, QUICK_TRIES);
    if (!block) {
        const selv_status status = find_slowly(heap, shelf, padded, &block);
        if (status) return status;
    }
    selvi_bins *const bins = bins_of(heap, block);
    selvi_bins_remove(bins, block);
    const size_t skew = selvi_block_skew(block, alignment);
    if (skew) {
        block = selvi_block_split(heap, block, skew);
        selvi_bins_add(bins, block->below);
    }
    if (block->size > size) selvi_bins_add(bins, selvi_block_split(heap, block, size));
    *taken = block;
    return SELV_OK;
}

void selvi_pool_give(selvi_heap *heap, selvi_block *block) {
    selvi_bins *const bins = bins_of(heap, block);
    block->state = SELVI_BLOCK_FREE;
    if (block->above && block->above->state == SELVI_BLOCK_FREE) {
        selvi_bins_remove(bins, block->above);
        selvi_block_join(heap, block);
    }
    if (block->below && block->below->state == SELVI_BLOCK_FREE) {
        block = block->below;
        selvi_bins_remove(bins, block);
        selvi_block_join(heap, block);
    }
    selvi_bins_add(bins, block);
}

bool selvi_pool_extend(selvi_heap *heap, selvi_block *block, size_t size) {
    selvi_block *const above = block->above;
    if (!above || above->state != SELVI_BLOCK_FREE || block->size + above->size < size) return false;
    selvi_bins *const bins = bins_of(heap, block);
    selvi_bins_remove(bins, above);
    if (block->size + above->size > size)
        selvi_bins_add(bins, selvi_block_split(heap, above, size - block->size));
    selvi_block_join(heap, block);
    return true;
}

selv_status selvi_heap_reserve(selvi_heap *heap, size_t bytes) {
    if (heap->kind != SELV_ALLOCATOR_POOL || !bytes) return SELV_OK;
    if (bytes > SELVI_MOST_BYTES) return SELVI_FAIL(SELV_ERR_OVERFLOW, "%zu bytes are too many", bytes);
    selvi_block *block = NULL;
    pthread_mutex_lock(&heap->lock);
    const selv_status status = add_slab(heap, selvi_round_up(bytes, heap->granule), SELVI_RESERVED, &block);
    pthread_mutex_unlock(&heap->lock);
    return status == SELV_ERR_MEMORY ? selvi_heap_explain(heap, bytes, "a reserve") : status;
}
