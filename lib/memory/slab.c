/* Taking slabs from an allocator's source and giving them back. */
#include "memory/internal.h"

/* Chunks grow to a huge page, so that the nodes of a crowded pool cost few misses in the TLB. */
selv_status selvi_nodes_grow(selv_allocator *allocator) {
    const size_t bytes = allocator->chunks ? SELVI_MIN(8 * allocator->chunks->size, SELVI_SLAB_UNIT)
                                           : 32 * sizeof(selvi_block);
    void *memory = NULL;
    if (selvi_host_allocate(bytes, &memory)) return SELV_ERR_MEMORY;
    selvi_block *const chunk = memory;
    *chunk = (selvi_block){.size = bytes, .next = allocator->chunks};
    allocator->chunks = chunk;
    for (size_t n = bytes / sizeof *chunk - 1; n > 0; n--) selvi_node_drop(allocator, &chunk[n]);
    return SELV_OK;
}

static bool uses_device_memory(const selv_allocator *allocator) {
    return allocator->info.space >= SELV_SPACE_DEVICE && !allocator->source.allocate;
}

/* Untouched managed pages do not show in the free figure, so what is held counts against the total. */
static selv_status check_managed_fits(const selv_allocator *allocator, size_t size) {
    const selvi_device *const device = allocator->device;
    if (allocator->allocator_list->oversubscribe || !device->ops->memory_query) return SELV_OK;
    size_t available = 0, total = 0;
    const selv_status status = device->ops->memory_query(device->state, &available, &total);
    const size_t held = atomic_load(&allocator->allocator_list->on_device);
    available = SELVI_MIN(available, total - SELVI_MIN(held, total));
    if (status || size <= available) return status;
    return SELVI_FAIL(SELV_ERR_MEMORY,
                      "the device has %zu bytes free; SELV_OVERSUBSCRIBE=yes lets managed memory exceed that",
                      available);
}

static selv_status from_source(const selv_allocator *allocator, size_t size, void **start) {
    const selv_memory_source *const source = &allocator->source;
    if (allocator->ipc) return selvi_ipc_allocate(allocator->ipc, size, start);
    const selv_space space = allocator->info.space;
    if ((space == SELV_SPACE_PINNED || space == SELV_SPACE_MANAGED) && !allocator->device->reaches_pinned &&
        !allocator->lasting)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                          "this %s device has no %s memory, because it shares none with the host; use device "
                          "memory and copies",
                          allocator->device->ops->name, space == SELV_SPACE_PINNED ? "pinned" : "managed");
    if (!source->allocate)
        return selvi_device_allocate(allocator->device, allocator->info.space, size, start);
    *start = source->allocate(source->user, size, allocator->granule);
    return *start ? SELV_OK : SELVI_FAIL(SELV_ERR_MEMORY, "its source returned NULL");
}

static void to_source(const selv_allocator *allocator, void *start, size_t size) {
    if (allocator->ipc)
        selvi_ipc_free(allocator->ipc, start);
    else if (allocator->source.free)
        allocator->source.free(allocator->source.user, start, size);
    else
        selvi_device_free(allocator->device, allocator->info.space, start, size);
}

static selv_status fill_slab(selvi_slab *slab) {
    selv_allocator *const allocator = slab->allocator;
    void *start = NULL;
    selv_status status =
        allocator->info.space == SELV_SPACE_MANAGED ? check_managed_fits(allocator, slab->size) : SELV_OK;
    if (!status) status = from_source(allocator, slab->size, &start);
    if (status) return status;
    slab->start = start;
    if ((uintptr_t)start % allocator->granule)
        status = SELVI_INVALID("the source of \"%s\" returned %p, which is not aligned to %zu bytes",
                               allocator->name, start, allocator->granule);
    if (!status) status = selvi_slab_index_add(slab);
    if (status) to_source(allocator, start, slab->size);
    return status;
}

static void observe(selvi_slab *slab) {
    const selv_allocator *const allocator = slab->allocator;
    const selvi_slab_observer *const observer = allocator->allocator_list->observer;
    if (!observer || slab->observed || allocator->lasting || !uses_device_memory(allocator)) return;
    observer->taken(allocator->device, slab->start, slab->size);
    slab->observed = true;
}

void selvi_allocators_observe(selvi_allocator_list *allocator_list, const selvi_slab_observer *observer) {
    const selvi_slab_observer *none = NULL;
    if (!atomic_compare_exchange_strong(&allocator_list->observer, &none, observer)) return;
    pthread_rwlock_rdlock(&allocator_list->lock);
    for (selv_allocator *allocator = allocator_list->first; allocator; allocator = allocator->next) {
        pthread_mutex_lock(&allocator->lock);
        for (selvi_slab *slab = allocator->slabs; slab; slab = slab->next) observe(slab);
        pthread_mutex_unlock(&allocator->lock);
    }
    pthread_rwlock_unlock(&allocator_list->lock);
}

selv_status selvi_slab_take(selv_allocator *allocator, size_t size, selvi_size_class size_class,
                            selvi_block **block) {
    selv_allocator_info *const info = &allocator->info;
    if (info->limit && info->reserved + size > info->limit)
        return SELVI_FAIL(SELV_ERR_MEMORY, "its limit is %zu bytes", info->limit);
    selvi_slab *slab = NULL;
    selv_status status = selvi_nodes_reserve(allocator);
    if (!status) status = SELVI_NEW(slab, 1);
    if (!status) {
        *slab = (selvi_slab){.size = size, .allocator = allocator, .next = allocator->slabs};
        status = fill_slab(slab);
    }
    if (status) {
        free(slab);
        return status;
    }
    if (allocator->slabs) allocator->slabs->previous = slab;
    allocator->slabs = slab;
    info->slab_calls++;
    info->reserved += size;
    info->peak_reserved = SELVI_MAX(info->peak_reserved, info->reserved);
    if (uses_device_memory(allocator)) atomic_fetch_add(&allocator->allocator_list->on_device, size);
    if (allocator->watched) selvi_watch_slab(slab, true);
    observe(slab);
    *block = slab->first = selvi_node_take(allocator);
    **block =
        (selvi_block){.start = slab->start, .size = size, .slab = slab, .size_class = (uint8_t)size_class};
    return SELV_OK;
}

void selvi_slab_return(selvi_slab *slab) {
    selv_allocator *const allocator = slab->allocator;
    while (slab->first) {
        selvi_block *const block = slab->first;
        slab->first = block->above;
        selvi_node_drop(allocator, block);
    }
    *(slab->previous ? &slab->previous->next : &allocator->slabs) = slab->next;
    if (slab->next) slab->next->previous = slab->previous;
    allocator->info.reserved -= slab->size;
    if (uses_device_memory(allocator)) atomic_fetch_sub(&allocator->allocator_list->on_device, slab->size);
    if (allocator->watched) selvi_watch_slab(slab, false);
    if (slab->observed) allocator->allocator_list->observer->returned(allocator->device, slab->start);
    selvi_slab_index_remove(slab);
    to_source(allocator, slab->start, slab->size);
    free(slab->directory);
    free(slab);
}
