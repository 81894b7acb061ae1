/* What the files of the allocator share. The caller holds the allocator's lock, unless a function says
 * otherwise. */
#ifndef SELVI_MEMORY_INTERNAL_H
#define SELVI_MEMORY_INTERNAL_H

#include "memory/allocator.h"

/* Plain allocations in multiples of this keep working with IPC under every common MPI. */
#define SELVI_SLAB_UNIT ((size_t)2 << 20)
#define SELVI_MOST_BYTES ((size_t)1 << 60)

/* Has three nodes spare, for a new slab and two splits, so that an allocation cannot fail halfway. */
selv_status selvi_nodes_grow(selv_allocator *allocator);

static inline selv_status selvi_nodes_reserve(selv_allocator *allocator) {
    return allocator->spares >= 3 ? SELV_OK : selvi_nodes_grow(allocator);
}

static inline void selvi_node_drop(selv_allocator *allocator, selvi_block *node) {
    node->next = allocator->spare;
    allocator->spare = node;
    allocator->spares++;
}

static inline selvi_block *selvi_node_take(selv_allocator *allocator) {
    selvi_block *const node = allocator->spare;
    allocator->spare = node->next;
    allocator->spares--;
    return node;
}

/* Leaves `size` bytes in the block, and returns the free rest above it, in no bin. */
static inline selvi_block *selvi_block_split(selv_allocator *allocator, selvi_block *block, size_t size) {
    selvi_block *const rest = selvi_node_take(allocator);
    rest->start = block->start + size;
    rest->size = block->size - size;
    rest->below = block;
    rest->above = block->above;
    rest->slab = block->slab;
    rest->size_class = block->size_class;
    rest->pending = block->pending;
    rest->state = SELVI_BLOCK_FREE;
    if (block->above) block->above->below = rest;
    block->above = rest;
    block->size = size;
    return rest;
}

/* The block takes in the one above it, which is in no bin. */
static inline void selvi_block_join(selv_allocator *allocator, selvi_block *block) {
    selvi_block *const above = block->above;
    block->size += above->size;
    block->pending = selvi_pending_both(block->pending, above->pending);
    block->above = above->above;
    if (block->above) block->above->below = block;
    selvi_node_drop(allocator, above);
}

/* The bytes from a block's start to the next aligned address. */
static inline size_t selvi_block_skew(const selvi_block *block, size_t alignment) {
    return (0 - (uintptr_t)block->start) & (alignment - 1);
}

/* Takes a slab from the source, within the limit, and returns its one free block, in no bin. */
selv_status selvi_slab_take(selv_allocator *allocator, size_t size, selvi_size_class size_class,
                            selvi_block **block);
/* Gives a slab back, with all its nodes. Nothing may be using it. */
void selvi_slab_return(selvi_slab *slab);

/* Each kind's way to find a block of `size` aligned bytes, and to take one back. */
selv_status selvi_pool_take(selv_allocator *allocator, size_t size, size_t alignment, selvi_block **taken);
void selvi_pool_give(selv_allocator *allocator, selvi_block *block);
selv_status selvi_arena_take(selv_allocator *allocator, size_t size, size_t alignment, selvi_block **taken);

/* The same for a pool whose slabs other processes map. */
selv_status selvi_pool_take_slab(selv_allocator *allocator, size_t size, selvi_block **taken);

/* Grows a live block of a pool into its free neighbour, if that is large enough. */
bool selvi_pool_extend(selv_allocator *allocator, selvi_block *block, size_t size);
/* Which wholly free slabs to return. All zero is all but the reserves. */
typedef struct selvi_release {
    bool reserves;
    size_t keep;     /* stop once no more is reserved */
    size_t below;    /* if not 0, only slabs smaller than this */
    double deadline; /* until which to wait for other processes to unmap a slab */
} selvi_release;
selv_status selvi_pool_release(selv_allocator *allocator, selvi_release which);

/* After `allocator` has failed to get `bytes`: has it give back what it can, with its reserves if `reserves`
 * is set, and then the allocators that draw on the same memory, without theirs. It takes the locks itself. */
void selvi_allocators_free_idle(selv_allocator *allocator, size_t bytes, bool reserves);

/* Takes the block out of the live table and the totals, and withdraws its advice. */
void selvi_allocator_untrack(selv_allocator *allocator, selvi_block **link, uint64_t streams, bool deferred);
/* Takes back the blocks whose deferred frees are over. */
void selvi_allocator_collect(selv_allocator *allocator, bool wait);
/* Locks `other` if it is another allocator that draws on the same memory. The caller holds neither lock. */
bool selvi_lock_if_same_memory(const selv_allocator *allocator, selv_allocator *other);
/* Adds what was asked for and what is held to the cause of a failure. Takes the locks itself. */
selv_status selvi_allocator_explain(selv_allocator *allocator, size_t bytes, const char *name);

/* The process-wide index of slabs by address. These need no allocator's lock. */
selv_status selvi_slab_index_add(selvi_slab *slab);
void selvi_slab_index_remove(selvi_slab *slab);
selv_allocator *selvi_slab_index_allocator(const void *pointer);
/* The live block that holds `pointer`, or NULL. This one needs the lock. */
selvi_block *selvi_slab_index_block(const selv_allocator *allocator, const void *pointer);

/* What ASan and Valgrind are told. `busy` memory may still be touched by queued work. */
bool selvi_watch_active(void);
void selvi_watch_slab(const selvi_slab *slab, bool ours);
void selvi_watch_alloc(const selvi_block *block, bool busy);
void selvi_watch_free(const selvi_block *block, bool busy);

void selvi_hints_withdraw(selvi_device *device, selvi_block *block);

#endif
