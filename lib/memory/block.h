/* Slabs and the blocks that tile them. All bookkeeping is on the host, apart from the memory itself. */
#ifndef SELVI_MEMORY_BLOCK_H
#define SELVI_MEMORY_BLOCK_H

#include "backend/pending.h"

typedef struct selvi_block selvi_block;

/* Blocks keep to slabs of about their own size, or one that outlives a large neighbour would pin its slab. So
 * there is a size class of slabs for the small blocks, and from SELVI_LARGE on, one for each power of two. A
 * reserve serves all sizes. */
typedef enum selvi_size_class {
    SELVI_RESERVED,
    SELVI_SMALL,
    SELVI_LARGE,
    SELVI_SIZE_CLASSES = SELVI_LARGE + 14
} selvi_size_class;

typedef struct selvi_slab {
    char *start;
    size_t size;
    selv_allocator *allocator;
    selvi_block *first;
    struct selvi_slab *next, *previous;
    struct selvi_slab *next_idle;
    bool listed_idle, observed;
    const char **directory; /* for finding the block around a pointer; NULL until that takes long */
    void **tree,
        *inner; /* the index that it is in, and that of the slabs which other allocators have inside it */
} selvi_slab;

typedef enum selvi_block_state {
    SELVI_BLOCK_FREE,
    SELVI_BLOCK_LIVE,
    SELVI_BLOCK_DEFERRED /* freed, but waiting for a rewind or for an MPI request */
} selvi_block_state;

/* What a neighbour or a search looks at is in the first cache line. */
struct __attribute__((aligned(128))) selvi_block {
    char *start;
    size_t size;
    selvi_block *next, *previous; /* in its bin; a live block's `next` is its hash chain */
    selvi_block *below, *above;   /* in its slab */
    size_t asked;
    uint8_t state, size_class, alignment_bits, policy;
    bool held;             /* by a container */
    selvi_pending pending; /* of a live block, just the stream that it was allocated on */
    selvi_slab *slab;
    char *name;
    uint64_t advised; /* 0, or a bit for the host and for each device that advice has named */
};

#endif
