/* Which heap and block a pointer is in, among all the slabs of the process. */
#include "memory/inner.h"

#include <search.h>

static void *tree;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

/* Slabs that overlap compare equal, so that one byte finds its slab. */
static int compare(const void *left, const void *right) {
    const selvi_slab *const a = left, *const b = right;
    if ((uintptr_t)a->start + a->size <= (uintptr_t)b->start) return -1;
    return (uintptr_t)b->start + b->size <= (uintptr_t)a->start;
}

/* A heap whose source is another heap has its slabs inside that one's. */
selv_status selvi_regions_add(selvi_slab *slab) {
    pthread_rwlock_wrlock(&lock);
    slab->tree = &tree;
    selvi_slab *const *node = NULL;
    while ((node = tsearch(slab, slab->tree, compare)) && *node != slab) slab->tree = &(*node)->inner;
    pthread_rwlock_unlock(&lock);
    return node ? SELV_OK : SELVI_FAIL(SELV_ERR_MEMORY, "the host has no memory for the index of slabs");
}

void selvi_regions_remove(selvi_slab *slab) {
    pthread_rwlock_wrlock(&lock);
    tdelete(slab, slab->tree, compare);
    pthread_rwlock_unlock(&lock);
}

/* The slab of `wanted` around the pointer, or else the innermost. It stays valid only under its heap's lock.
 */
static const selvi_slab *find(const void *pointer, const selvi_heap *wanted, selvi_heap **heap) {
    const selvi_slab key = {.start = (char *)pointer, .size = 1}, *slab = NULL;
    pthread_rwlock_rdlock(&lock);
    for (selvi_slab *const *node = tfind(&key, &tree, compare); node;
         node = tfind(&key, &slab->inner, compare)) {
        slab = *node;
        if (slab->heap == wanted) break;
    }
    *heap = slab ? slab->heap : NULL;
    pthread_rwlock_unlock(&lock);
    return slab;
}

selvi_heap *selvi_regions_heap(const void *pointer) {
    selvi_heap *heap = NULL;
    find(pointer, NULL, &heap);
    return heap;
}

selvi_block *selvi_regions_block(const selvi_heap *heap, const void *pointer) {
    selvi_block *block = *selvi_live_link(&heap->live, pointer);
    if (block) return block;
    selvi_heap *owner = NULL;
    const selvi_slab *const slab = find(pointer, heap, &owner);
    for (block = slab && owner == heap ? slab->first : NULL; block; block = block->above) {
        if (block->state == SELVI_BLOCK_LIVE && (uintptr_t)pointer - (uintptr_t)block->start < block->asked)
            break;
    }
    return block;
}
