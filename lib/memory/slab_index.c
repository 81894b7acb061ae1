/* Which allocator and block a pointer is in, among all the slabs of the process. */
#include "memory/internal.h"

#include <search.h>

static void *tree;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

/* Slabs that overlap compare equal, so that one byte finds its slab. */
static int compare(const void *left, const void *right) {
    const selvi_slab *const a = left, *const b = right;
    if ((uintptr_t)a->start + a->size <= (uintptr_t)b->start) return -1;
    return (uintptr_t)b->start + b->size <= (uintptr_t)a->start;
}

/* An allocator whose source is another allocator has its slabs inside that one's. */
selv_status selvi_slab_index_add(selvi_slab *slab) {
    pthread_rwlock_wrlock(&lock);
    slab->tree = &tree;
    selvi_slab *const *node = NULL;
    while ((node = tsearch(slab, slab->tree, compare)) && *node != slab) slab->tree = &(*node)->inner;
    pthread_rwlock_unlock(&lock);
    return node ? SELV_OK : SELVI_FAIL(SELV_ERR_MEMORY, "the host has no memory for the index of slabs");
}

void selvi_slab_index_remove(selvi_slab *slab) {
    pthread_rwlock_wrlock(&lock);
    tdelete(slab, slab->tree, compare);
    pthread_rwlock_unlock(&lock);
}

/* The slab of `wanted` around the pointer, or else the innermost. It stays valid only under its allocator's
 * lock.
 */
static selvi_slab *find(const void *pointer, const selv_allocator *wanted, selv_allocator **allocator) {
    const selvi_slab key = {.start = (char *)pointer, .size = 1};
    selvi_slab *slab = NULL;
    pthread_rwlock_rdlock(&lock);
    for (selvi_slab *const *node = tfind(&key, &tree, compare); node;
         node = tfind(&key, &slab->inner, compare)) {
        slab = *node;
        if (slab->allocator == wanted) break;
    }
    *allocator = slab ? slab->allocator : NULL;
    pthread_rwlock_unlock(&lock);
    return slab;
}

selv_allocator *selvi_slab_index_allocator(const void *pointer) {
    selv_allocator *allocator = NULL;
    find(pointer, NULL, &allocator);
    return allocator;
}

/*
 * A crowded slab gets a directory, which for each stretch of it names a block that began no later. Searches
 * fill it in as they go, and check an entry against the live blocks before they trust it, so allocating and
 * freeing never touch it.
 */
enum { SHORT_SEARCH = 16, LEAST_STRETCH_BITS = 12, MOST_STRETCHES_BITS = 18 };

static size_t section_of(const selvi_slab *slab, const void *pointer) {
    const unsigned bits = SELVI_MAX(selvi_ceil_log2(slab->size), LEAST_STRETCH_BITS + MOST_STRETCHES_BITS) -
                          MOST_STRETCHES_BITS;
    return (size_t)((const char *)pointer - slab->start) >> bits;
}

/* Looks back over the stretches in growing steps. */
static selvi_block *block_before(const selvi_slab *slab, const void *pointer) {
    const size_t stretch = section_of(slab, pointer);
    for (size_t back = 0; slab->directory && back <= stretch; back += 1 + back / 8) {
        const char *const start = slab->directory[stretch - back];
        selvi_block *const block = start ? *selvi_live_link(&slab->allocator->live, start) : NULL;
        if (block) return block;
    }
    return slab->first;
}

static selvi_block *search(selvi_slab *slab, const char *pointer) {
    selvi_block *block = block_before(slab, pointer);
    for (size_t steps = 1; pointer >= block->start + block->size; block = block->above, steps++) {
        if (steps == SHORT_SEARCH && !slab->directory)
            slab->directory = calloc(section_of(slab, slab->start + slab->size) + 2, sizeof *slab->directory);
        if (!slab->directory || block->state != SELVI_BLOCK_LIVE) continue;
        slab->directory[section_of(slab, block->start) + 1] =
            slab->directory[section_of(slab, block->start + block->size - 1) + 1] = block->start;
    }
    return block->state == SELVI_BLOCK_LIVE && (size_t)(pointer - block->start) < block->asked ? block : NULL;
}

selvi_block *selvi_slab_index_block(const selv_allocator *allocator, const void *pointer) {
    selvi_block *const block = *selvi_live_link(&allocator->live, pointer);
    if (block) return block;
    selv_allocator *owner = NULL;
    selvi_slab *const slab = find(pointer, allocator, &owner);
    return slab && owner == allocator ? search(slab, pointer) : NULL;
}
