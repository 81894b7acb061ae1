/* The live blocks of an allocator, by address. */
#ifndef SELVI_MEMORY_LIVE_H
#define SELVI_MEMORY_LIVE_H

#include "memory/block.h"

typedef struct selvi_live {
    selvi_block **chains;
    unsigned bits;
    size_t count;
} selvi_live;

/* Makes the first chains, or twice as many. */
selv_status selvi_live_grow(selvi_live *live);

static inline selvi_block **selvi_live_chain(const selvi_live *live, const void *start) {
    return &live->chains[((uintptr_t)start >> 8) * 0x9e3779b97f4a7c15U >> (64 - live->bits)];
}

/* The link that points at the block, or at NULL if there is none. */
static inline selvi_block **selvi_live_link(const selvi_live *live, const void *start) {
    selvi_block **link = selvi_live_chain(live, start);
    while (*link && (*link)->start != start) link = &(*link)->next;
    return link;
}

static inline void selvi_live_add(selvi_live *live, selvi_block *block) {
    /* If there is no memory for more chains, longer ones still work. */
    if (live->count++ >> (live->bits - 1)) selvi_live_grow(live);
    selvi_block **const chain = selvi_live_chain(live, block->start);
    block->next = *chain;
    *chain = block;
}

static inline void selvi_live_remove(selvi_live *live, selvi_block **link) {
    *link = (*link)->next;
    live->count--;
}

#endif
