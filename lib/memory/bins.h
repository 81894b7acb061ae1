/* Free blocks by size, found in constant time: a two-level segregated fit (Masmano and others, 2004). */
#ifndef SELVI_MEMORY_BINS_H
#define SELVI_MEMORY_BINS_H

#include "memory/block.h"

/* A row for each power of two, cut into columns 3% apart. Sizes are multiples of 256, so rows start at 8. */
enum { SELVI_BIN_ROWS = 64, SELVI_BIN_BITS = 5, SELVI_BIN_COLUMNS = 1 << SELVI_BIN_BITS };

typedef struct selvi_bins {
    uint64_t rows;
    uint32_t columns[SELVI_BIN_ROWS];
    selvi_block *head[SELVI_BIN_ROWS][SELVI_BIN_COLUMNS];
} selvi_bins;

typedef struct selvi_bin {
    unsigned row, column;
} selvi_bin;

static inline selvi_bin selvi_bin_of(size_t size) {
    const unsigned row = selvi_floor_log2(size);
    return (selvi_bin){row, (unsigned)(size >> (row - SELVI_BIN_BITS)) - SELVI_BIN_COLUMNS};
}

static inline void selvi_bins_add(selvi_bins *bins, selvi_block *block) {
    const selvi_bin bin = selvi_bin_of(block->size);
    selvi_block **const head = &bins->head[bin.row][bin.column];
    block->previous = NULL;
    block->next = *head;
    if (*head) (*head)->previous = block;
    *head = block;
    bins->columns[bin.row] |= 1U << bin.column;
    bins->rows |= (uint64_t)1 << bin.row;
}

static inline void selvi_bins_remove(selvi_bins *bins, const selvi_block *block) {
    if (block->next) block->next->previous = block->previous;
    if (block->previous) {
        block->previous->next = block->next;
        return;
    }
    const selvi_bin bin = selvi_bin_of(block->size);
    bins->head[bin.row][bin.column] = block->next;
    if (!block->next) bins->columns[bin.row] &= ~(1U << bin.column);
    if (!bins->columns[bin.row]) bins->rows &= ~((uint64_t)1 << bin.row);
}

/* The best fit among the first `tries` of a bin. */
static inline selvi_block *selvi_bin_best(selvi_block *block, size_t size, size_t tries) {
    selvi_block *best = NULL;
    for (; block && tries; block = block->next, tries--) {
        if (block->size == size) return block;
        if (block->size > size && (!best || block->size < best->size)) best = block;
    }
    return best;
}

/* A block of at least `size`. Only in the size's own bin can a block be too small, and so be overlooked. */
static inline selvi_block *selvi_bins_find(const selvi_bins *bins, size_t size, size_t tries) {
    selvi_bin bin = selvi_bin_of(size);
    selvi_block *const close = selvi_bin_best(bins->head[bin.row][bin.column], size, tries);
    if (close) return close;
    uint32_t columns = bins->columns[bin.row] & (~1U << bin.column);
    if (!columns) {
        const uint64_t rows = bins->rows & (~(uint64_t)1 << bin.row);
        if (!rows) return NULL;
        bin.row = (unsigned)__builtin_ctzll(rows);
        columns = bins->columns[bin.row];
    }
    return bins->head[bin.row][__builtin_ctz(columns)];
}

#endif
