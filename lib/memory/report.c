/* What a heap holds, and by which names. */
#include "memory/inner.h"

#include <string.h>

enum { NAMES_IN_A_MESSAGE = 5 };

typedef struct holder {
    const char *name;
    size_t bytes, blocks;
} holder;

typedef SELVI_LIST(holder) holders;

static int by_name(const void *a, const void *b) {
    return strcmp(((const holder *)a)->name, ((const holder *)b)->name);
}

static int by_bytes(const void *a, const void *b) {
    const int order = SELVI_ORDER(((const holder *)b)->bytes, ((const holder *)a)->bytes);
    return order ? order : by_name(a, b);
}

/* The live blocks summed by name, largest first. The names last while the heap stays locked. */
static selv_status list_holders(const selvi_heap *heap, holders *list) {
    for (const selvi_slab *slab = heap->slabs; slab; slab = slab->next) {
        for (const selvi_block *block = slab->first; block; block = block->above) {
            if (block->state != SELVI_BLOCK_LIVE) continue;
            if (SELVI_PUSH(list, ((holder){block->name ? block->name : "(unnamed)", block->asked, 1})))
                return SELV_ERR_MEMORY;
        }
    }
    if (!list->count) return SELV_OK;
    qsort(list->at, list->count, sizeof *list->at, by_name);
    holder *last = list->at;
    for (const holder *next = last + 1; next < list->at + list->count; next++) {
        if (by_name(last, next) != 0) {
            *++last = *next;
            continue;
        }
        last->bytes += next->bytes;
        last->blocks++;
    }
    list->count = (size_t)(last - list->at) + 1;
    qsort(list->at, list->count, sizeof *list->at, by_bytes);
    return SELV_OK;
}

static void append_holdings(const selvi_heap *heap, char text[SELVI_CAUSE_SIZE]) {
    holders list = {0};
    const size_t names = list_holders(heap, &list) ? 0 : list.count;
    selvi_append(text, SELVI_CAUSE_SIZE, " holds %zu live in %zu reserved", heap->info.live,
                 heap->info.reserved);
    for (size_t i = 0; i < SELVI_MIN(names, NAMES_IN_A_MESSAGE); i++)
        selvi_append(text, SELVI_CAUSE_SIZE, "%s %.60s %zu", i ? "," : ":", list.at[i].name,
                     list.at[i].bytes);
    if (names > NAMES_IN_A_MESSAGE)
        selvi_append(text, SELVI_CAUSE_SIZE, " and %zu more", names - NAMES_IN_A_MESSAGE);
    free(list.at);
}

selv_status selvi_heap_explain(selvi_heap *heap, size_t bytes, const char *name) {
    char text[SELVI_CAUSE_SIZE] = "";
    selvi_append(text, sizeof text, "\"%.60s\" has no %zu bytes of %s memory for %.60s (%s); it", heap->name,
                 bytes, selvi_space_name(heap->info.space), name ? name : "an unnamed block", selvi_cause());
    pthread_mutex_lock(&heap->lock);
    append_holdings(heap, text);
    pthread_mutex_unlock(&heap->lock);
    pthread_rwlock_rdlock(&heap->heaps->lock);
    for (selvi_heap *other = heap->heaps->first; other; other = other->next) {
        if (!selvi_rival_lock(heap, other)) continue;
        if (other->live.count) {
            selvi_append(text, sizeof text, "; \"%.60s\"", other->name);
            append_holdings(other, text);
        }
        pthread_mutex_unlock(&other->lock);
    }
    pthread_rwlock_unlock(&heap->heaps->lock);
    return SELVI_FAIL(SELV_ERR_MEMORY, "%s", text);
}

selv_allocator_info selvi_heap_info(selvi_heap *heap) {
    pthread_mutex_lock(&heap->lock);
    selv_allocator_info info = heap->info;
    info.blocks = heap->live.count;
    pthread_mutex_unlock(&heap->lock);
    return info;
}

selv_status selvi_heap_report(selvi_heap *heap, FILE *file) {
    const selv_allocator_info *const info = &heap->info;
    holders list = {0};
    pthread_mutex_lock(&heap->lock);
    const selv_status status = list_holders(heap, &list);
    if (!status) {
        fprintf(file, "allocator \"%s\", %s memory: %zu bytes live (peak %zu), %zu reserved (peak %zu)\n",
                heap->name, selvi_space_name(info->space), info->live, info->peak_live, info->reserved,
                info->peak_reserved);
        SELVI_EACH(entry, &list)
            fprintf(file, "  %14zu bytes in %zu block%s: %s\n", entry->bytes, entry->blocks,
                    entry->blocks == 1 ? "" : "s", entry->name);
    }
    pthread_mutex_unlock(&heap->lock);
    free(list.at);
    return status;
}

selv_status selvi_heaps_report(selvi_heaps *heaps, FILE *file) {
    selv_status status = SELV_OK;
    pthread_rwlock_rdlock(&heaps->lock);
    for (selvi_heap *heap = heaps->first; heap && !status; heap = heap->next) {
        if (selvi_heap_info(heap).peak_reserved) status = selvi_heap_report(heap, file);
    }
    pthread_rwlock_unlock(&heaps->lock);
    return status;
}

selv_allocator_info selvi_heaps_total(selvi_heaps *heaps, selv_space space) {
    selv_allocator_info total = {.space = space};
    pthread_rwlock_rdlock(&heaps->lock);
    for (selvi_heap *heap = heaps->first; heap; heap = heap->next) {
        const selv_allocator_info info = selvi_heap_info(heap);
        if (info.space != space) continue;
        total.live += info.live;
        total.peak_live += info.peak_live;
        total.reserved += info.reserved;
    }
    pthread_rwlock_unlock(&heaps->lock);
    return total;
}
