/* The life of a heap, and what is done to one as a whole. */
#include "base/options.h"
#include "memory/inner.h"

const char *selvi_space_name(selv_space space) {
    static const char *const names[] = {"device", "host", "pinned", "device", "managed"};
    return names[space];
}

void selvi_heaps_init(selvi_heaps *heaps, selvi_device *device) {
    heaps->device = device;
    pthread_rwlock_init(&heaps->lock, NULL);
}

void selvi_heaps_finish(selvi_heaps *heaps) {
    if (heaps->device) pthread_rwlock_destroy(&heaps->lock);
}

static selv_status read_options(const selv_allocator_options *options, selv_memory_source *source) {
    selv_status status = selvi_check_range("options->kind", options->kind, SELV_ALLOCATOR_PLAIN);
    if (!status) status = selvi_check_range("options->space", options->space, SELV_SPACE_MANAGED);
    *source = SELVI_OR_DEFAULTS(options->source);
    if (!status && options->source && (!source->allocate || !source->free))
        status = SELVI_INVALID("options->source needs both allocate and free");
    if (!status && options->kind == SELV_ALLOCATOR_ARENA &&
        (!options->limit || options->limit > SELVI_MOST_BYTES))
        status = SELVI_INVALID("options->limit is %zu, which is no size for an arena", options->limit);
    return status;
}

static selv_status open_kind(selvi_heap *heap) {
    if (heap->kind == SELV_ALLOCATOR_POOL) return SELVI_NEW(heap->bins, SELVI_SHELVES);
    if (heap->kind == SELV_ALLOCATOR_PLAIN) return SELV_OK;
    const size_t size = heap->info.limit = selvi_round_up(heap->info.limit, heap->granule);
    const selv_status status = selvi_slab_take(heap, size, SELVI_RESERVED, &heap->top);
    return status == SELV_ERR_MEMORY ? selvi_heap_explain(heap, size, "the arena") : status;
}

selv_status selvi_heap_open(selvi_heaps *heaps, const selv_allocator_options *options, selvi_heap *heap) {
    selv_status status = read_options(options, &heap->source);
    if (status) return status;
    const selv_space space = options->space ? options->space : SELV_SPACE_DEVICE;
    pthread_mutex_init(&heap->lock, NULL);
    heap->heaps = heaps;
    heap->device = heaps->device;
    heap->kind =
        options->kind == SELV_ALLOCATOR_POOL && !heaps->pooled ? SELV_ALLOCATOR_PLAIN : options->kind;
    heap->granule = space == SELV_SPACE_MANAGED ? selvi_page_size() : SELV_ALIGNMENT;
    heap->watched = selvi_watch_active() &&
                    (space <= SELV_SPACE_PINNED || selvi_host_reaches(heap->device, SELV_SPACE_DEVICE));
    heap->name = selvi_strdup(options->name ? options->name : selvi_space_name(space));
    heap->info = (selv_allocator_info){
        .name = heap->name, .kind = heap->kind, .space = space, .limit = options->limit};
    status = heap->name ? selvi_live_grow(&heap->live) : SELV_ERR_MEMORY;
    if (!status) status = open_kind(heap);
    if (status) return status;
    pthread_rwlock_wrlock(&heaps->lock);
    selvi_heap **link = &heaps->first;
    while (*link) link = &(*link)->next;
    *link = heap;
    pthread_rwlock_unlock(&heaps->lock);
    return SELV_OK;
}

static void unlist(const selvi_heap *heap) {
    pthread_rwlock_wrlock(&heap->heaps->lock);
    selvi_heap **link = &heap->heaps->first;
    while (*link && *link != heap) link = &(*link)->next;
    if (*link) *link = heap->next;
    pthread_rwlock_unlock(&heap->heaps->lock);
}

void selvi_heap_close(selvi_heap *heap) {
    if (!heap->heaps) return;
    unlist(heap);
    if (heap->slabs) selvi_device_synchronize(heap->device);
    selvi_heap_collect(heap, true);
    if (heap->live.count && heap->heaps->report_leaks) {
        fputs("selvage: leaked from ", stderr);
        selvi_heap_report(heap, stderr);
    }
    for (size_t c = 0; heap->live.count; c++) {
        while (heap->live.chains[c]) selvi_heap_retire(heap, &heap->live.chains[c], 0, false);
    }
    while (heap->slabs) selvi_slab_return(heap->slabs);
    while (heap->chunks) {
        selvi_block *const chunk = heap->chunks;
        heap->chunks = chunk->next;
        free(chunk);
    }
    free(heap->live.chains);
    free(heap->bins);
    free(heap->name);
    pthread_mutex_destroy(&heap->lock);
}

bool selvi_rival_lock(const selvi_heap *heap, selvi_heap *other) {
    const bool same = selvi_host_reaches(heap->device, SELV_SPACE_DEVICE) ||
                      (heap->info.space >= SELV_SPACE_DEVICE) == (other->info.space >= SELV_SPACE_DEVICE);
    if (other == heap || !same) return false;
    /* A heap with a source of its own may be the very caller, and hold its lock. */
    return (other->source.allocate ? pthread_mutex_trylock(&other->lock)
                                   : pthread_mutex_lock(&other->lock)) == 0;
}

selv_status selvi_heap_trim(selvi_heap *heap, size_t keep) {
    pthread_mutex_lock(&heap->lock);
    selvi_heap_collect(heap, false);
    const selv_status status =
        heap->bins ? selvi_pool_release(heap, SELVI_SMALL, SELVI_RESERVED, keep) : SELV_OK;
    pthread_mutex_unlock(&heap->lock);
    return status;
}

selv_status selvi_heap_set_limit(selvi_heap *heap, size_t bytes) {
    if (heap->kind == SELV_ALLOCATOR_ARENA) return SELVI_INVALID("the size of an arena cannot change");
    pthread_mutex_lock(&heap->lock);
    heap->info.limit = bytes;
    pthread_mutex_unlock(&heap->lock);
    return SELV_OK;
}
