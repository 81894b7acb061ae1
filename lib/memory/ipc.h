/*
 * Device memory that other processes of the node map.
 *
 * A GPU's slab must not be freed while another process has it mapped, yet trimming is a local call. So each
 * context shares a page of host memory, with a count of the mappings of each of its slabs. The owner raises a
 * count when it hears of a new mapping, and the importer lowers it when it unmaps. An importer that cannot
 * map that page leaves the count raised, and the slab then lasts until the context ends.
 */
#ifndef SELVI_MEMORY_IPC_H
#define SELVI_MEMORY_IPC_H

#include "base/host.h"
#include "memory/block.h"

enum { SELVI_IPC_SLABS = 256 }; /* on a CPU each holds a file descriptor */

/* A larger slab is unmapped as soon as it is idle, so that its owner can free it when it runs short. */
#define SELVI_IPC_LARGEST_KEPT ((size_t)16 << 20)

/* What another process needs to map a slab. */
typedef struct selvi_ipc_handle {
    uint64_t serial; /* names the slab among all that its owner has had */
    size_t bytes;
    int slot; /* of its count; -1 if the owner shares no counts */
    selv_share_key key, counts;
} selvi_ipc_handle;

/* Our mapping of another process's slab. */
typedef struct selvi_ipc_mapping {
    struct selvi_ipc_mapping *next;
    int owner, users;
    selvi_ipc_handle handle;
    char *start;
    atomic_int *counts; /* the owner's, or NULL */
    bool verified;      /* the owner has seen what was written through it */
} selvi_ipc_mapping;

typedef struct selvi_ipc {
    selvi_device *device;
    pthread_mutex_t lock; /* taken after an allocator's */
    uint64_t serial;
    atomic_int *counts;
    bool counts_shared;
    bool importers_linger; /* they have not all said that they have unmapped our slabs */
    selv_share_key counts_key;
    struct {
        const void *start; /* NULL if the slot is free */
        selvi_ipc_handle handle;
        bool waited_for, orphaned; /* the latter: it has been given up, but was still mapped */
    } slabs[SELVI_IPC_SLABS];
    selvi_ipc_mapping *mappings;
} selvi_ipc;

/* `ipc` comes zeroed. */
void selvi_ipc_init(selvi_ipc *ipc, selvi_device *device);
/* Slabs that another process still maps outlast this, and the device's state with them. A later call of
 * either function, for any context, frees them once it can. */
void selvi_ipc_finish(selvi_ipc *ipc);

/* The owner's side. `start` is that of a slab. */
selv_status selvi_ipc_allocate(selvi_ipc *ipc, size_t bytes, void **start);
void selvi_ipc_free(selvi_ipc *ipc, void *start);
bool selvi_ipc_is_shared(selvi_ipc *ipc, const void *start);
selvi_ipc_handle selvi_ipc_handle_of(selvi_ipc *ipc, const void *start);
void selvi_ipc_count_mapping(selvi_ipc *ipc, const void *start);

/* Whether no other process maps the slab. If one does, this may wait for it until `deadline`, once for each
 * use. */
bool selvi_ipc_is_unmapped(selvi_ipc *ipc, const void *start, double deadline);

/* The importer's side. Mapping is slow, so a mapping of a small slab is kept for later users. `*is_new` says
 * whether the owner has to count this one. */
selv_status selvi_ipc_map(selvi_ipc *ipc, int owner, const selvi_ipc_handle *handle,
                          selvi_ipc_mapping **mapping, bool *is_new);

/* Gives up a mapping on which no work is queued any more. With `keep` it stays open whatever its size.
 * Accepts NULL. */
void selvi_ipc_release(selvi_ipc *ipc, selvi_ipc_mapping *mapping, bool keep);

/* Closes the mappings that have no user, and more than `beyond` bytes. */
void selvi_ipc_unmap_idle(selvi_ipc *ipc, size_t beyond);

#endif
