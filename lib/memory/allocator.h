/* Allocators: a pool, an arena or a plain source. All calls are thread-safe. */
#ifndef SELVI_MEMORY_ALLOCATOR_H
#define SELVI_MEMORY_ALLOCATOR_H

#include "base/host.h"
#include "memory/bins.h"
#include "memory/ipc.h"
#include "memory/live.h"

#include <selvage/memory.h>

#include <stdio.h>

/* Is told of the slabs of device and managed memory from which the program gets blocks. It runs under their
 * allocator's lock. */
typedef struct selvi_slab_observer {
    void (*taken)(const selvi_device *device, void *start, size_t bytes);
    void (*returned)(const selvi_device *device, void *start);
} selvi_slab_observer;

/* The allocators of one device. */
typedef struct selvi_allocator_list {
    selvi_device *device;
    bool pooled, oversubscribe, report_leaks;
    pthread_rwlock_t lock; /* of the list; taken before an allocator's own */
    selv_allocator *first;
    const selvi_slab_observer *_Atomic observer; /* or NULL */
    atomic_size_t on_device;                     /* the device and managed bytes taken from the back end */
} selvi_allocator_list;

/* A freed block that something outside stream order still uses. */
typedef struct selvi_deferred_free {
    struct selvi_deferred_free *next;
    selvi_block *block;
    /* Once this has said true, the allocator free()s this. */
    bool (*over)(struct selvi_deferred_free *deferred, bool wait);
} selvi_deferred_free;

enum { SELVI_RECENT_SIZES = 16 };

/* A size of block for which a pool has grown, and how many such blocks the new slabs had room for. */
typedef struct selvi_recent_size {
    size_t size, count;
} selvi_recent_size;

struct selv_allocator {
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
    selvi_bins *bins;         /* a pool's, one for each size class */
    selvi_block *top;         /* an arena's highest block */
    selvi_slab *slabs, *idle; /* the latter lists all that are wholly free, and some that were */
    selvi_deferred_free *deferred_frees;
    selv_memory_source source;
    selvi_allocator_list *allocator_list;
    selv_allocator *next;
    char *name;
    selvi_recent_size recent[SELVI_RECENT_SIZES];
    size_t growths;
    selv_context *context; /* an allocator that the program has made holds a reference to it */
    bool built_in;
    selvi_refs refs;
};

typedef struct selvi_request {
    size_t bytes;
    selv_block_options options;
    bool held;
} selvi_request;

/* `allocator_list` comes with its three switches set, and otherwise zeroed. */
void selvi_allocators_init(selvi_allocator_list *allocator_list, selvi_device *device);
void selvi_allocators_finish(selvi_allocator_list *allocator_list);

/* Sets the observer, unless there is one, and tells it of the slabs that are held already. */
void selvi_allocators_observe(selvi_allocator_list *allocator_list, const selvi_slab_observer *observer);

/* `allocator` comes zeroed but for `lasting`, `ipc` and the last three members, and is to be closed even if
 * this fails. Closing waits for the device. */
selv_status selvi_allocator_open(selvi_allocator_list *allocator_list, const selv_allocator_options *options,
                                 selv_allocator *allocator);
void selvi_allocator_close(selv_allocator *allocator);

/* With a NULL stream the block is idle on return. `request->bytes` is not 0. */
selv_status selvi_allocator_alloc(selv_allocator *allocator, const selvi_request *request,
                                  selv_stream *stream, void **start);
selv_status selvi_allocator_realloc(selv_allocator *allocator, size_t bytes, selv_stream *stream,
                                    void **start);
/* `streams` is the set that may still be using it. Only its container frees a block that is `held`. */
selv_status selvi_allocator_free(selv_allocator *allocator, const void *start, uint64_t streams, bool held);
selv_status selvi_allocator_free_later(selv_allocator *allocator, const void *start,
                                       selvi_deferred_free *deferred);

selv_status selvi_allocator_reserve(selv_allocator *allocator, size_t bytes);
selv_status selvi_allocator_trim(selv_allocator *allocator, size_t keep);
selv_status selvi_allocator_set_limit(selv_allocator *allocator, size_t bytes);
selv_status selvi_allocator_mark(selv_allocator *allocator, size_t *mark);
selv_status selvi_allocator_rewind(selv_allocator *allocator, size_t mark, uint64_t streams);

selv_allocator_info selvi_allocator_info(selv_allocator *allocator);
selv_status selvi_allocator_report(selv_allocator *allocator, FILE *file);
/* Of all the allocators that have been used. */
selv_status selvi_allocators_report(selvi_allocator_list *allocator_list, FILE *file);
/* The sums over the allocators of one space. */
selv_allocator_info selvi_allocators_total(selvi_allocator_list *allocator_list, selv_space space);

const char *selvi_space_name(selv_space space);

/* Copies between any two pointers, of this device or another. */
selv_status selvi_copy(selv_stream *stream, void *to, const void *from, size_t bytes);
selv_status selvi_fill(selv_stream *stream, void *to, unsigned char value, size_t bytes);
/* Whether the device's kernels can write there. Finding the space may take a call of the GPU's runtime, so it
 * gives that too, unless `space` is NULL. */
bool selvi_pointer_reached(selvi_device *device, const void *pointer, selv_space *space);

/* Fails for memory of another device. */
selv_status selvi_pointer_check_device(selvi_device *device, const void *pointer);
/* Fills in all but `allocator`, and returns the allocator of the live block there, if any. */
selv_allocator *selvi_pointer_describe(selvi_device *device, const void *pointer, selv_pointer_info *info);

#endif
