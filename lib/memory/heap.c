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
    selv_status status = selvi_slab_take(heap, size, SELVI_RESERVED, &heap->top);
    if (status == SELV_ERR_MEMORY) {
        selvi_heaps_make_room(heap, size, false);
        status = selvi_slab_take(heap, size, SELVI_RESERVED, &heap->top);
    }
    return status == SELV_ERR_MEMORY ? selvi_heap_explain(heap, size, "the arena") : status;
}

selv_status selvi_heap_open(selvi_heaps *heaps, const selv_allocator_options *options, selvi_heap *heap) {
    selv_status status = read_options(options, &heap->source);
    if (status) return status;
    const selv_space space = options->space ? options->space : SELV_SPACE_DEVICE;
    pthread_mutex_init(&heap->lock, NULL);
    heap->heaps = heaps;
    heap->device = heaps->device;
    heap->kind = options->kind == SELV_ALLOCATOR_POOL && !heaps->pooled && !heap->ipc ? SELV_ALLOCATOR_PLAIN
                                                                                      : options->kind;
    heap->granule = space == SELV_SPACE_MANAGED ? selvi_page_size() : SELV_ALIGNMENT;
    heap->watched = selvi_watch_active() && !heap->ipc &&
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

/* The caller holds the lock. */
static selv_status release(selvi_heap *heap, selvi_release which) {
    selvi_heap_collect(heap, false);
    if (heap->ipc) selvi_ipc_unmap_idle(heap->ipc);
    return heap->bins ? selvi_pool_release(heap, which) : SELV_OK;
}

static selv_status lock_and_release(selvi_heap *heap, selvi_release which) {
    pthread_mutex_lock(&heap->lock);
    const selv_status status = release(heap, which);
    pthread_mutex_unlock(&heap->lock);
    return status;
}

/* Ranks usually trim, and destroy their exchanges, at about the same time, so the others get a moment to
 * unmap our slabs. */
static double deadline_for_unmapping(void) {
    return selvi_seconds() + 1;
}

selv_status selvi_heap_trim(selvi_heap *heap, size_t keep) {
    if (heap->ipc && keep && selvi_heap_info(heap).reserved <= keep) return SELV_OK;
    return lock_and_release(
        heap, (selvi_release){.reserves = true, .keep = keep, .deadline = deadline_for_unmapping()});
}

void selvi_heaps_make_room(selvi_heap *heap, size_t bytes, bool reserves) {
    const double deadline = deadline_for_unmapping();
    lock_and_release(heap, (selvi_release){.reserves = reserves, .deadline = deadline});
    const selv_allocator_info info = selvi_heap_info(heap);
    if (info.limit && info.reserved + bytes > info.limit) return;
    pthread_rwlock_rdlock(&heap->heaps->lock);
    for (selvi_heap *other = heap->heaps->first; other; other = other->next) {
        if (!selvi_rival_lock(heap, other)) continue;
        release(other, (selvi_release){.deadline = deadline});
        pthread_mutex_unlock(&other->lock);
    }
    pthread_rwlock_unlock(&heap->heaps->lock);
}

selv_status selvi_heap_set_limit(selvi_heap *heap, size_t bytes) {
    if (heap->kind == SELV_ALLOCATOR_ARENA) return SELVI_INVALID("the size of an arena cannot change");
    pthread_mutex_lock(&heap->lock);
    heap->info.limit = bytes;
    pthread_mutex_unlock(&heap->lock);
    return SELV_OK;
}
