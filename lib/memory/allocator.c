/* The life of an allocator, and what is done to one as a whole. */
#include "base/options.h"
#include "memory/internal.h"

const char *selvi_space_name(selv_space space) {
    static const char *const names[] = {"device", "host", "pinned", "device", "managed"};
    return names[space];
}

void selvi_allocators_init(selvi_allocator_list *allocator_list, selvi_device *device) {
    allocator_list->device = device;
    pthread_rwlock_init(&allocator_list->lock, NULL);
}

void selvi_allocators_finish(selvi_allocator_list *allocator_list) {
    if (allocator_list->device) pthread_rwlock_destroy(&allocator_list->lock);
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

static selv_status open_kind(selv_allocator *allocator) {
    if (allocator->kind == SELV_ALLOCATOR_POOL) return SELVI_NEW(allocator->bins, SELVI_SIZE_CLASSES);
    if (allocator->kind == SELV_ALLOCATOR_PLAIN) return SELV_OK;
    const size_t size = allocator->info.limit = selvi_round_up(allocator->info.limit, allocator->granule);
    selv_status status = selvi_slab_take(allocator, size, SELVI_RESERVED, &allocator->top);
    if (status == SELV_ERR_MEMORY) {
        selvi_allocators_free_idle(allocator, size, false);
        status = selvi_slab_take(allocator, size, SELVI_RESERVED, &allocator->top);
    }
    return status == SELV_ERR_MEMORY ? selvi_allocator_explain(allocator, size, "the arena") : status;
}

selv_status selvi_allocator_open(selvi_allocator_list *allocator_list, const selv_allocator_options *options,
                                 selv_allocator *allocator) {
    selv_status status = read_options(options, &allocator->source);
    if (status) return status;
    const selv_space space = options->space ? options->space : SELV_SPACE_DEVICE;
    pthread_mutex_init(&allocator->lock, NULL);
    allocator->allocator_list = allocator_list;
    allocator->device = allocator_list->device;
    allocator->kind = options->kind == SELV_ALLOCATOR_POOL && !allocator_list->pooled && !allocator->ipc
                          ? SELV_ALLOCATOR_PLAIN
                          : options->kind;
    allocator->granule = space == SELV_SPACE_MANAGED ? selvi_page_size() : SELV_ALIGNMENT;
    allocator->watched =
        selvi_watch_active() && !allocator->ipc &&
        (space <= SELV_SPACE_PINNED || selvi_host_reaches(allocator->device, SELV_SPACE_DEVICE));
    allocator->name = selvi_strdup(options->name ? options->name : selvi_space_name(space));
    allocator->info = (selv_allocator_info){
        .name = allocator->name, .kind = allocator->kind, .space = space, .limit = options->limit};
    status = allocator->name ? selvi_live_grow(&allocator->live) : SELV_ERR_MEMORY;
    if (!status) status = open_kind(allocator);
    if (status) return status;
    pthread_rwlock_wrlock(&allocator_list->lock);
    selv_allocator **link = &allocator_list->first;
    while (*link) link = &(*link)->next;
    *link = allocator;
    pthread_rwlock_unlock(&allocator_list->lock);
    return SELV_OK;
}

static void unlist(const selv_allocator *allocator) {
    pthread_rwlock_wrlock(&allocator->allocator_list->lock);
    selv_allocator **link = &allocator->allocator_list->first;
    while (*link && *link != allocator) link = &(*link)->next;
    if (*link) *link = allocator->next;
    pthread_rwlock_unlock(&allocator->allocator_list->lock);
}

void selvi_allocator_close(selv_allocator *allocator) {
    if (!allocator->allocator_list) return;
    unlist(allocator);
    if (allocator->slabs) selvi_device_synchronize(allocator->device);
    selvi_allocator_collect(allocator, true);
    if (allocator->live.count && allocator->allocator_list->report_leaks) {
        fputs("selvage: leaked from ", stderr);
        selvi_allocator_report(allocator, stderr);
    }
    for (size_t c = 0; allocator->live.count; c++) {
        while (allocator->live.chains[c])
            selvi_allocator_untrack(allocator, &allocator->live.chains[c], 0, false);
    }
    while (allocator->slabs) selvi_slab_return(allocator->slabs);
    while (allocator->chunks) {
        selvi_block *const chunk = allocator->chunks;
        allocator->chunks = chunk->next;
        free(chunk);
    }
    free(allocator->live.chains);
    free(allocator->bins);
    free(allocator->name);
    pthread_mutex_destroy(&allocator->lock);
}

bool selvi_lock_if_same_memory(const selv_allocator *allocator, selv_allocator *other) {
    const bool same =
        selvi_host_reaches(allocator->device, SELV_SPACE_DEVICE) ||
        (allocator->info.space >= SELV_SPACE_DEVICE) == (other->info.space >= SELV_SPACE_DEVICE);
    if (other == allocator || !same) return false;
    /* An allocator with a source of its own may be the very caller, and hold its lock. */
    return (other->source.allocate ? pthread_mutex_trylock(&other->lock)
                                   : pthread_mutex_lock(&other->lock)) == 0;
}

/* The caller holds the lock. */
static selv_status release(selv_allocator *allocator, selvi_release which) {
    selvi_allocator_collect(allocator, false);
    if (allocator->ipc) selvi_ipc_unmap_idle(allocator->ipc, 0);
    return allocator->bins ? selvi_pool_release(allocator, which) : SELV_OK;
}

static selv_status lock_and_release(selv_allocator *allocator, selvi_release which) {
    pthread_mutex_lock(&allocator->lock);
    const selv_status status = release(allocator, which);
    pthread_mutex_unlock(&allocator->lock);
    return status;
}

/* Ranks usually trim, and destroy their exchanges, at about the same time, so the others get a moment to
 * unmap our slabs. */
static double deadline_for_unmapping(void) {
    return selvi_seconds() + 1;
}

selv_status selvi_allocator_trim(selv_allocator *allocator, size_t keep) {
    if (allocator->ipc && keep && selvi_allocator_info(allocator).reserved <= keep) return SELV_OK;
    return lock_and_release(
        allocator, (selvi_release){.reserves = true, .keep = keep, .deadline = deadline_for_unmapping()});
}

void selvi_allocators_free_idle(selv_allocator *allocator, size_t bytes, bool reserves) {
    const double deadline = deadline_for_unmapping();
    lock_and_release(allocator, (selvi_release){.reserves = reserves, .deadline = deadline});
    const selv_allocator_info info = selvi_allocator_info(allocator);
    if (info.limit && info.reserved + bytes > info.limit) return;
    pthread_rwlock_rdlock(&allocator->allocator_list->lock);
    for (selv_allocator *other = allocator->allocator_list->first; other; other = other->next) {
        if (!selvi_lock_if_same_memory(allocator, other)) continue;
        release(other, (selvi_release){.deadline = deadline});
        pthread_mutex_unlock(&other->lock);
    }
    pthread_rwlock_unlock(&allocator->allocator_list->lock);
}

selv_status selvi_allocator_set_limit(selv_allocator *allocator, size_t bytes) {
    if (allocator->kind == SELV_ALLOCATOR_ARENA) return SELVI_INVALID("the size of an arena cannot change");
    pthread_mutex_lock(&allocator->lock);
    allocator->info.limit = bytes;
    pthread_mutex_unlock(&allocator->lock);
    return SELV_OK;
}
