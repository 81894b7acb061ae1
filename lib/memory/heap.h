/* A heap is what stands behind an allocator: a pool, an arena or a plain source. All calls are thread-safe.
 */
#ifndef SELVI_MEMORY_HEAP_H
#define SELVI_MEMORY_HEAP_H

#include "base/host.h"
#include "memory/bins.h"
#include "memory/ipc.h"
#include "memory/live.h"

#include <selvage/memory.h>

#include <stdio.h>

/* The heaps of one device. */
typedef struct selvi_heaps {
    selvi_device *device;
    bool pooled, oversubscribe, report_leaks;
    pthread_rwlock_t lock; /* of the list; taken before a heap's own */
    selvi_heap *first;
    atomic_size_t on_device; /* the device and managed bytes taken from the back end */
} selvi_heaps;

/* A freed block that something outside stream order still uses. */
typedef struct selvi_loan {
    struct selvi_loan *next;
    selvi_block *block;
    /* Once this has said true, the heap free()s the loan. */
    bool (*over)(struct selvi_loan *loan, bool wait);
} selvi_loan;

enum { SELVI_RECENT_SIZES = 16 };

/* A size of block for which a pool has grown, and how many such blocks the new slabs had room for. */
typedef struct selvi_recent_size {
    size_t size, count;
} selvi_recent_size;

struct selvi_heap {
    pthread_mutex_t lock;
    selvi_device *device;
    selv_allocator_kind kind;
    size_t granule; /* of sizes and addresses */
    bool watched;   /* by ASan or Valgrind */
    bool lasting;   /* keeps its free slabs when it grows, because MPI caches mappings of them */
    selvi_ipc *ipc; /* if its slabs are for other processes to map; each is then one block */
    selvi_live live;
    selvi_block *spare, *chunks; /* unused nodes; the chunks that all nodes are in, linked by their first */
    size_t spares;
    selv_allocator_info info;
    selvi_bins *bins;         /* a pool's, one for each shelf */
    selvi_block *top;         /* an arena's highest block */
    selvi_slab *slabs, *idle; /* the latter lists all that are wholly free, and some that were */
    selvi_loan *loans;
    selv_memory_source source;
    selvi_heaps *heaps;
    selvi_heap *next;
    char *name;
    selvi_recent_size recent[SELVI_RECENT_SIZES];
    size_t growths;
};

typedef struct selvi_request {
    size_t bytes;
    selv_block_options options;
    bool held;
} selvi_request;

/* `heaps` comes with its three switches set, and otherwise zeroed. */
void selvi_heaps_init(selvi_heaps *heaps, selvi_device *device);
void selvi_heaps_finish(selvi_heaps *heaps);

/* `heap` comes zeroed but for `lasting` and `ipc`, and is to be closed even if this fails. Closing waits for
 * the device. */
selv_status selvi_heap_open(selvi_heaps *heaps, const selv_allocator_options *options, selvi_heap *heap);
void selvi_heap_close(selvi_heap *heap);

/* With a NULL queue the block is idle on return. `request->bytes` is not 0. */
selv_status selvi_heap_alloc(selvi_heap *heap, const selvi_request *request, selvi_queue *queue,
                             void **start);
selv_status selvi_heap_realloc(selvi_heap *heap, size_t bytes, selvi_queue *queue, void **start);
/* `queues` is the set that may still be using it. Only its container frees a block that is `held`. */
selv_status selvi_heap_free(selvi_heap *heap, const void *start, uint64_t queues, bool held);
selv_status selvi_heap_free_loaned(selvi_heap *heap, const void *start, selvi_loan *loan);

selv_status selvi_heap_reserve(selvi_heap *heap, size_t bytes);
selv_status selvi_heap_trim(selvi_heap *heap, size_t keep);
selv_status selvi_heap_set_limit(selvi_heap *heap, size_t bytes);
selv_status selvi_heap_mark(selvi_heap *heap, size_t *mark);
selv_status selvi_heap_rewind(selvi_heap *heap, size_t mark, uint64_t queues);

selv_allocator_info selvi_heap_info(selvi_heap *heap);
selv_status selvi_heap_report(selvi_heap *heap, FILE *file);
/* Of all the heaps that have been used. */
selv_status selvi_heaps_report(selvi_heaps *heaps, FILE *file);
/* The sums over the heaps of one space. */
selv_allocator_info selvi_heaps_total(selvi_heaps *heaps, selv_space space);

const char *selvi_space_name(selv_space space);

/* Copies between any two pointers, of this device or another. */
selv_status selvi_copy(selvi_queue *queue, void *to, const void *from, size_t bytes);
selv_status selvi_fill(selvi_queue *queue, void *to, unsigned char value, size_t bytes);
/* Whether the device's kernels can write there. */
bool selvi_pointer_reached(selvi_device *device, const void *pointer);
/* Fills in all but `allocator`, and returns the heap of the live block there, if any. */
selvi_heap *selvi_pointer_describe(selvi_device *device, const void *pointer, selv_pointer_info *info);

#endif
