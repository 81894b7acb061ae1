/* The flags of a context's links. They lie in pages of host memory that the receiver owns, and that its
 * neighbours on the node map. All pages and mappings last as long as the context. One thread at a time takes
 * and maps. */
#ifndef SELVI_MEMORY_FLAG_PAGES_H
#define SELVI_MEMORY_FLAG_PAGES_H

#include "backend/device.h"

/* What one rank tells another about one link. It fills a cache line. */
typedef struct selvi_link_flags {
    _Alignas(64) selvi_flag ready[2]; /* for even rounds, and for odd ones */
    _Atomic uint64_t begun;           /* the rounds that the sender's host has begun */
    _Atomic uint64_t valid;           /* once `ending` is set, the rounds whose data can be trusted */
    atomic_int ending;                /* 0, or why the sender sends no more */
    atomic_int holders;               /* the ends that may still touch this */
} selvi_link_flags;

/* What another process needs to find one. All zero is none. */
typedef struct selvi_flags_handle {
    selv_share_key key;
    size_t bytes, offset; /* the former also names the pages among their owner's */
} selvi_flags_handle;

typedef struct selvi_flags_address {
    selvi_link_flags *on_host, *on_device; /* the latter is NULL if no stream can use them */
} selvi_flags_address;

typedef struct selvi_flag_pages {
    selvi_device *device;
    bool attaches;                         /* streams are to use the flags */
    struct selvi_flag_block *all, *newest; /* the latter is the largest of our own */
    size_t cursor;                         /* in that, where the search for a free line goes on */
} selvi_flag_pages;

/* Takes a cleared line of our own, with two holders. It is free again when it has none. */
selv_status selvi_flags_take(selvi_flag_pages *pages, selvi_flags_address *address,
                             selvi_flags_handle *handle);

selv_status selvi_flags_map(selvi_flag_pages *pages, int owner, const selvi_flags_handle *handle,
                            selvi_flags_address *address);

void selvi_flag_pages_finish(selvi_flag_pages *pages);

#endif
