/* The pool: a close fit among the free blocks, and slabs little larger than the requests that need them. */
#include "memory/internal.h"

enum { LARGEST_SMALL = 1 << 20, QUICK_TRIES = 4, SLOW_TRIES = 64 };

/* A block goes into no slab beyond 2^SLACK_BITS times its size, rounded up, unless that has at most
 * 2^FIRST_LARGE_BITS bytes. */
enum { SLACK_BITS = 2, FIRST_LARGE_BITS = 25 };

static selvi_bins *bins_of(const selv_allocator *allocator, const selvi_block *block) {
    return &allocator->bins[block->size_class];
}

static selvi_size_class large_class(unsigned bits) {
    return (selvi_size_class)SELVI_MIN(SELVI_LARGE + SELVI_MAX(bits, FIRST_LARGE_BITS) - FIRST_LARGE_BITS,
                                       SELVI_SIZE_CLASSES - 1);
}

/* The closest fit in the size classes from `first` to `last`. */
static selvi_block *find_on(const selv_allocator *allocator, selvi_size_class first, selvi_size_class last,
                            size_t size, size_t tries) {
    selvi_block *best = NULL;
    for (selvi_size_class size_class = first; size_class <= last; size_class++) {
        selvi_block *const block = selvi_bins_find(&allocator->bins[size_class], size, tries);
        if (block && (!best || block->size < best->size)) best = block;
    }
    return best;
}

static inline selvi_block *find(const selv_allocator *allocator, size_t size, size_t tries) {
    const unsigned bits = selvi_ceil_log2(size);
    selvi_block *const block =
        size <= LARGEST_SMALL
            ? selvi_bins_find(&allocator->bins[SELVI_SMALL], size, tries)
            : find_on(allocator, large_class(bits), large_class(bits + SLACK_BITS), size, tries);
    return block ? block : selvi_bins_find(&allocator->bins[SELVI_RESERVED], size, tries);
}

static bool is_whole_slab(const selvi_block *block) {
    return !block->below && !block->above;
}

/* A slab stays on the list of idle ones when it is used again, until the next release finds that out. */
static inline void add_free(selv_allocator *allocator, selvi_block *block) {
    selvi_bins_add(bins_of(allocator, block), block);
    if (!is_whole_slab(block) || block->slab->listed_idle) return;
    block->slab->listed_idle = true;
    block->slab->next_idle = allocator->idle;
    allocator->idle = block->slab;
}

selv_status selvi_pool_release(selv_allocator *allocator, selvi_release which) {
    for (selvi_slab **link = &allocator->idle; *link && allocator->info.reserved > which.keep;) {
        selvi_slab *const slab = *link;
        const selvi_block *const block = slab->first;
        const bool idle = block->state == SELVI_BLOCK_FREE && is_whole_slab(block);
        if (idle &&
            ((block->size_class == SELVI_RESERVED && !which.reserves) ||
             (which.below && slab->size >= which.below) ||
             (allocator->ipc && !selvi_ipc_is_unmapped(allocator->ipc, slab->start, which.deadline)))) {
            link = &slab->next_idle;
            continue;
        }
        const selv_status status =
            idle ? selvi_pending_follow(allocator->device, block->pending, NULL) : SELV_OK;
        if (status) return status;
        *link = slab->next_idle;
        slab->listed_idle = false;
        if (idle) selvi_bins_remove(bins_of(allocator, block), block);
        if (idle) selvi_slab_return(slab);
    }
    return SELV_OK;
}

static selv_status add_slab(selv_allocator *allocator, size_t size, size_t wanted,
                            selvi_size_class size_class, selvi_block **block) {
    const selv_allocator_info *const info = &allocator->info;
    if (info->limit && info->reserved + wanted > info->limit && info->reserved + size <= info->limit)
        wanted = (info->limit - info->reserved) & ~(allocator->granule - 1);
    if (size_class == SELVI_LARGE) size_class = large_class(selvi_ceil_log2(wanted));
    const selv_status status = selvi_slab_take(allocator, wanted, size_class, block);
    if (!status) add_free(allocator, *block);
    return status;
}

/* How many blocks of this size have been given new slabs, if it is among the last few sizes that needed one.
 */
static size_t *count_of(selv_allocator *allocator, size_t size) {
    size_t n = 0;
    while (n < SELVI_RECENT_SIZES && allocator->recent[n].size != size) n++;
    if (n == SELVI_RECENT_SIZES)
        allocator->recent[n = allocator->growths++ % SELVI_RECENT_SIZES] = (selvi_recent_size){size, 0};
    return &allocator->recent[n].count;
}

/*
 * A size that keeps coming gets slabs for several blocks, so that little is lost to the rounding of slabs.
 * The best slab weighs that loss against the blocks of the last one that may never be used.
 */
static size_t slab_for(selv_allocator *allocator, size_t size) {
    enum { USUAL_BLOCKS = 100, LARGEST_SHARED = 32 << 20 };
    size_t *const count = count_of(allocator, size), best = selvi_round_up(size, SELVI_SLAB_UNIT);
    const double expected = (double)SELVI_MAX(*count, USUAL_BLOCKS);
    double least = 2;
    for (size_t slab = best; *count && slab <= LARGEST_SHARED; slab += SELVI_SLAB_UNIT) {
        const size_t blocks = slab / size;
        const double loss =
            (double)(slab % size) / (double)(blocks * size) + (double)(blocks - 1) / (2 * expected);
        if (loss < least || slab == selvi_round_up(size, SELVI_SLAB_UNIT)) least = loss, best = slab;
    }
    *count += best / size;
    return best;
}

/*
 * A large request that fits nowhere first returns the wholly free slabs that are too small for it. Slabs thus
 * only ever give way to a larger one, so that a repeating pattern settles, and a buffer that grows leaves
 * nothing behind. Only when no memory is to be had does a block go into a slab that it may pin.
 */
static selv_status find_slowly(selv_allocator *allocator, size_t size, selvi_block **block) {
    const selvi_size_class size_class = size <= LARGEST_SMALL ? SELVI_SMALL : SELVI_LARGE;
    selvi_allocator_collect(allocator, false);
    *block = find(allocator, size, SLOW_TRIES);
    if (*block) return SELV_OK;
    selv_status status = size_class == SELVI_LARGE && !allocator->lasting
                             ? selvi_pool_release(allocator, (selvi_release){.below = size})
                             : SELV_OK;
    if (!status) status = add_slab(allocator, size, slab_for(allocator, size), size_class, block);
    if (status != SELV_ERR_MEMORY) return status;
    status = selvi_pool_release(allocator, (selvi_release){0});
    if (!status) status = add_slab(allocator, size, selvi_round_up(size, SELVI_SLAB_UNIT), size_class, block);
    if (status != SELV_ERR_MEMORY) return status;
    *block = find_on(allocator, 0, SELVI_SIZE_CLASSES - 1, size, SIZE_MAX);
    return *block ? SELV_OK : status;
}

selv_status selvi_pool_take(selv_allocator *allocator, size_t size, size_t alignment, selvi_block **taken) {
    const size_t padded = size + alignment - allocator->granule;
    selvi_block *block = find(allocator, padded, QUICK_TRIES);
    if (!block) {
        const selv_status status = find_slowly(allocator, padded, &block);
        if (status) return status;
    }
    selvi_bins *const bins = bins_of(allocator, block);
    selvi_bins_remove(bins, block);
    const size_t skew = selvi_block_skew(block, alignment);
    if (skew) {
        block = selvi_block_split(allocator, block, skew);
        selvi_bins_add(bins, block->below);
    }
    if (block->size > size) selvi_bins_add(bins, selvi_block_split(allocator, block, size));
    *taken = block;
    return SELV_OK;
}

/* A slab that has been outgrown may still be mapped, so the next is twice as large, and slow growth wastes
 * little. */
selv_status selvi_pool_take_slab(selv_allocator *allocator, size_t size, selvi_block **taken) {
    enum { MOST_WASTE = 4 };
    selvi_bins *const bins = &allocator->bins[SELVI_SMALL];
    selvi_block *block = selvi_bins_find(bins, size, SIZE_MAX);
    if (!block || block->size > SELVI_MAX(MOST_WASTE * size, SELVI_SLAB_UNIT)) {
        selv_status status = selvi_pool_release(allocator, (selvi_release){.below = size});
        size_t wanted = selvi_round_up(size, selvi_page_size());
        for (const selvi_slab *slab = allocator->idle; slab; slab = slab->next_idle) {
            if (slab->size < size && slab->first->state == SELVI_BLOCK_FREE)
                wanted = SELVI_MAX(wanted, 2 * slab->size);
        }
        if (!status) status = add_slab(allocator, size, wanted, SELVI_SMALL, &block);
        if (status) return status;
    }
    selvi_bins_remove(bins, block);
    *taken = block;
    return SELV_OK;
}

void selvi_pool_give(selv_allocator *allocator, selvi_block *block) {
    selvi_bins *const bins = bins_of(allocator, block);
    block->state = SELVI_BLOCK_FREE;
    if (block->above && block->above->state == SELVI_BLOCK_FREE) {
        selvi_bins_remove(bins, block->above);
        selvi_block_join(allocator, block);
    }
    if (block->below && block->below->state == SELVI_BLOCK_FREE) {
        block = block->below;
        selvi_bins_remove(bins, block);
        selvi_block_join(allocator, block);
    }
    add_free(allocator, block);
}

bool selvi_pool_extend(selv_allocator *allocator, selvi_block *block, size_t size) {
    selvi_block *const above = block->above;
    if (!above || above->state != SELVI_BLOCK_FREE || block->size + above->size < size) return false;
    selvi_bins *const bins = bins_of(allocator, block);
    selvi_bins_remove(bins, above);
    if (block->size + above->size > size)
        selvi_bins_add(bins, selvi_block_split(allocator, above, size - block->size));
    selvi_block_join(allocator, block);
    return true;
}

selv_status selvi_allocator_reserve(selv_allocator *allocator, size_t bytes) {
    if (allocator->kind != SELV_ALLOCATOR_POOL || !bytes) return SELV_OK;
    if (bytes > SELVI_MOST_BYTES) return SELVI_FAIL(SELV_ERR_OVERFLOW, "%zu bytes are too many", bytes);
    const size_t size = selvi_round_up(bytes, allocator->granule);
    selv_status status = SELV_ERR_MEMORY;
    for (int tries = 0; status == SELV_ERR_MEMORY && tries < 2; tries++) {
        selvi_block *block = NULL;
        if (tries) selvi_allocators_free_idle(allocator, size, false);
        pthread_mutex_lock(&allocator->lock);
        status = add_slab(allocator, size, selvi_round_up(size, SELVI_SLAB_UNIT), SELVI_RESERVED, &block);
        pthread_mutex_unlock(&allocator->lock);
    }
    return status == SELV_ERR_MEMORY ? selvi_allocator_explain(allocator, bytes, "a reserve") : status;
}
