#include "memory/ipc.h"

#include "backend/shared.h"

#include <sched.h>

enum { COUNTS_BYTES = SELVI_IPC_SLABS * sizeof(atomic_int) };

/* What is left of a context whose slabs other processes still map. */
typedef struct orphans {
    struct orphans *next;
    const selv_backend *ops;
    void *state;
    selvi_ipc ipc;
} orphans;

static pthread_mutex_t orphans_lock = PTHREAD_MUTEX_INITIALIZER;
static orphans *all_orphans;

static void free_counts(selvi_ipc *ipc) {
    if (ipc->counts_shared)
        selvi_host_unshare(NULL, ipc->counts, COUNTS_BYTES, &ipc->counts_key);
    else
        free(ipc->counts);
}

/* Says whether any is left. */
static bool free_unmapped(selvi_ipc *ipc, const selv_backend *ops, void *state) {
    bool left = false;
    for (int slot = 0; slot < SELVI_IPC_SLABS; slot++) {
        if (!ipc->slabs[slot].orphaned) continue;
        const selvi_ipc_handle *const handle = &ipc->slabs[slot].handle;
        ipc->slabs[slot].orphaned = ipc->counts[slot];
        if (!ipc->slabs[slot].orphaned)
            ops->unshare(state, (void *)ipc->slabs[slot].start, handle->bytes, &handle->key);
        left |= ipc->slabs[slot].orphaned;
    }
    return left;
}

static void collect_orphans(void) {
    pthread_mutex_lock(&orphans_lock);
    for (orphans **link = &all_orphans; *link;) {
        orphans *const it = *link;
        if (free_unmapped(&it->ipc, it->ops, it->state)) {
            link = &it->next;
            continue;
        }
        *link = it->next;
        free_counts(&it->ipc);
        if (it->ops->close) it->ops->close(it->state);
        free(it);
    }
    pthread_mutex_unlock(&orphans_lock);
}

/* Without memory for this, they are left to the process's exit. */
static void keep_orphans(selvi_ipc *ipc) {
    orphans *const it = selvi_calloc(1, sizeof *it);
    ipc->device->state_is_kept = true;
    if (!it) return;
    pthread_mutex_lock(&orphans_lock);
    *it = (orphans){all_orphans, ipc->device->ops, ipc->device->state, *ipc};
    all_orphans = it;
    pthread_mutex_unlock(&orphans_lock);
}

void selvi_ipc_init(selvi_ipc *ipc, selvi_device *device) {
    collect_orphans();
    ipc->device = device;
    pthread_mutex_init(&ipc->lock, NULL);
}

void selvi_ipc_finish(selvi_ipc *ipc) {
    selvi_ipc_unmap_idle(ipc, 0);
    collect_orphans();
    pthread_mutex_destroy(&ipc->lock);
    if (free_unmapped(ipc, ipc->device->ops, ipc->device->state))
        keep_orphans(ipc);
    else
        free_counts(ipc);
}

/* With NULL, a free slot. SELVI_IPC_SLABS if there is none. */
static int slot_of(const selvi_ipc *ipc, const void *start) {
    int slot = 0;
    while (slot < SELVI_IPC_SLABS && ipc->slabs[slot].start != start) slot++;
    return slot;
}

static selv_status make_counts(selvi_ipc *ipc) {
    void *shared = NULL;
    ipc->counts_shared = !selvi_host_share(NULL, COUNTS_BYTES, &shared, &ipc->counts_key);
    ipc->counts = shared;
    return shared ? SELV_OK : SELVI_NEW(ipc->counts, SELVI_IPC_SLABS);
}

static selv_status allocate(selvi_ipc *ipc, size_t bytes, void **start) {
    const int slot = slot_of(ipc, NULL);
    selvi_ipc_handle handle = {.serial = ++ipc->serial, .bytes = bytes};
    if (slot == SELVI_IPC_SLABS)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the context has %d shared buffers already", SELVI_IPC_SLABS);
    selv_status status = ipc->device->ops->share(ipc->device->state, bytes, start, &handle.key);
    if (status) return status;
    if (!ipc->counts && (status = make_counts(ipc))) {
        ipc->device->ops->unshare(ipc->device->state, *start, bytes, &handle.key);
        return status;
    }
    handle.slot = ipc->counts_shared ? slot : -1;
    handle.counts = ipc->counts_key;
    ipc->slabs[slot].start = *start;
    ipc->slabs[slot].handle = handle;
    return SELV_OK;
}

selv_status selvi_ipc_allocate(selvi_ipc *ipc, size_t bytes, void **start) {
    pthread_mutex_lock(&ipc->lock);
    const selv_status status = allocate(ipc, bytes, start);
    pthread_mutex_unlock(&ipc->lock);
    return status;
}

void selvi_ipc_free(selvi_ipc *ipc, void *start) {
    pthread_mutex_lock(&ipc->lock);
    const int slot = slot_of(ipc, start);
    const selvi_ipc_handle *const handle = &ipc->slabs[slot].handle;
    ipc->slabs[slot].orphaned = ipc->importers_linger && ipc->counts[slot];
    if (!ipc->slabs[slot].orphaned) {
        ipc->device->ops->unshare(ipc->device->state, start, handle->bytes, &handle->key);
        ipc->slabs[slot].start = NULL;
    }
    pthread_mutex_unlock(&ipc->lock);
}

bool selvi_ipc_is_shared(selvi_ipc *ipc, const void *start) {
    pthread_mutex_lock(&ipc->lock);
    const int slot = slot_of(ipc, start);
    pthread_mutex_unlock(&ipc->lock);
    return slot < SELVI_IPC_SLABS;
}

selvi_ipc_handle selvi_ipc_handle_of(selvi_ipc *ipc, const void *start) {
    pthread_mutex_lock(&ipc->lock);
    const int slot = slot_of(ipc, start);
    const selvi_ipc_handle handle = ipc->slabs[slot].handle;
    ipc->slabs[slot].waited_for = false;
    pthread_mutex_unlock(&ipc->lock);
    return handle;
}

void selvi_ipc_count_mapping(selvi_ipc *ipc, const void *start) {
    pthread_mutex_lock(&ipc->lock);
    ipc->counts[slot_of(ipc, start)]++;
    pthread_mutex_unlock(&ipc->lock);
}

bool selvi_ipc_is_unmapped(selvi_ipc *ipc, const void *start, double deadline) {
    pthread_mutex_lock(&ipc->lock);
    const int slot = slot_of(ipc, start);
    const bool waits = deadline > 0 && ipc->counts_shared && !ipc->slabs[slot].waited_for;
    ipc->slabs[slot].waited_for |= waits;
    pthread_mutex_unlock(&ipc->lock);
    while (waits && ipc->counts[slot] && selvi_seconds() < deadline) sched_yield();
    return !ipc->counts[slot];
}

static selv_status add_mapping(selvi_ipc *ipc, int owner, const selvi_ipc_handle *handle) {
    selvi_ipc_mapping *made = NULL;
    void *start = NULL, *counts = NULL;
    selv_status status = SELVI_NEW(made, 1);
    if (!status) status = ipc->device->ops->map(ipc->device->state, &handle->key, handle->bytes, &start);
    if (status) {
        free(made);
        return status;
    }
    if (handle->slot >= 0) selvi_host_map(NULL, &handle->counts, COUNTS_BYTES, &counts);
    *made = (selvi_ipc_mapping){ipc->mappings, owner, 0, *handle, start, counts, false};
    ipc->mappings = made;
    return SELV_OK;
}

selv_status selvi_ipc_map(selvi_ipc *ipc, int owner, const selvi_ipc_handle *handle,
                          selvi_ipc_mapping **mapping, bool *is_new) {
    pthread_mutex_lock(&ipc->lock);
    selvi_ipc_mapping *found = ipc->mappings;
    while (found && (found->owner != owner || found->handle.serial != handle->serial)) found = found->next;
    const selv_status status = found ? SELV_OK : add_mapping(ipc, owner, handle);
    if (!status) {
        *is_new = !found;
        *mapping = found ? found : ipc->mappings;
        (*mapping)->users++;
    }
    pthread_mutex_unlock(&ipc->lock);
    return status;
}

/* The caller holds the lock. */
static void unmap(selvi_ipc *ipc, selvi_ipc_mapping *mapping) {
    selvi_ipc_mapping **link = &ipc->mappings;
    while (*link != mapping) link = &(*link)->next;
    *link = mapping->next;
    ipc->device->ops->unmap(ipc->device->state, mapping->start, mapping->handle.bytes);
    if (mapping->counts) mapping->counts[mapping->handle.slot]--;
    if (mapping->counts) selvi_host_unmap(NULL, mapping->counts, COUNTS_BYTES);
    free(mapping);
}

void selvi_ipc_release(selvi_ipc *ipc, selvi_ipc_mapping *mapping, bool keep) {
    if (!mapping) return;
    pthread_mutex_lock(&ipc->lock);
    if (!--mapping->users && !keep && mapping->handle.bytes > SELVI_IPC_LARGEST_KEPT) unmap(ipc, mapping);
    pthread_mutex_unlock(&ipc->lock);
}

void selvi_ipc_unmap_idle(selvi_ipc *ipc, size_t beyond) {
    pthread_mutex_lock(&ipc->lock);
    for (selvi_ipc_mapping *it = ipc->mappings, *next = NULL; it; it = next) {
        next = it->next;
        if (!it->users && it->handle.bytes > beyond) unmap(ipc, it);
    }
    pthread_mutex_unlock(&ipc->lock);
}
