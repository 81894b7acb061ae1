/* What an allocator holds, and by which names. */
#include "memory/internal.h"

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

/* The live blocks summed by name, largest first. The names last while the allocator stays locked. */
static selv_status list_holders(const selv_allocator *allocator, holders *list) {
    for (const selvi_slab *slab = allocator->slabs; slab; slab = slab->next) {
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

static void append_usage(const selv_allocator *allocator, char text[SELVI_CAUSE_SIZE]) {
    holders list = {0};
    const size_t names = list_holders(allocator, &list) ? 0 : list.count;
    selvi_append(text, SELVI_CAUSE_SIZE, " holds %zu live in %zu reserved", allocator->info.live,
                 allocator->info.reserved);
    for (size_t i = 0; i < SELVI_MIN(names, NAMES_IN_A_MESSAGE); i++)
        selvi_append(text, SELVI_CAUSE_SIZE, "%s %.60s %zu", i ? "," : ":", list.at[i].name,
                     list.at[i].bytes);
    if (names > NAMES_IN_A_MESSAGE)
        selvi_append(text, SELVI_CAUSE_SIZE, " and %zu more", names - NAMES_IN_A_MESSAGE);
    free(list.at);
}

selv_status selvi_allocator_explain(selv_allocator *allocator, size_t bytes, const char *name) {
    char text[SELVI_CAUSE_SIZE] = "";
    selvi_append(text, sizeof text, "\"%.60s\" cannot allocate %zu bytes of %s memory for %.60s (%s); it",
                 allocator->name, bytes, selvi_space_name(allocator->info.space),
                 name ? name : "an unnamed block", selvi_cause());
    pthread_mutex_lock(&allocator->lock);
    append_usage(allocator, text);
    pthread_mutex_unlock(&allocator->lock);
    pthread_rwlock_rdlock(&allocator->allocator_list->lock);
    for (selv_allocator *other = allocator->allocator_list->first; other; other = other->next) {
        if (!selvi_lock_if_same_memory(allocator, other)) continue;
        if (other->live.count) {
            selvi_append(text, sizeof text, "; \"%.60s\"", other->name);
            append_usage(other, text);
        }
        pthread_mutex_unlock(&other->lock);
    }
    pthread_rwlock_unlock(&allocator->allocator_list->lock);
    return SELVI_FAIL(SELV_ERR_MEMORY, "%s", text);
}

selv_allocator_info selvi_allocator_info(selv_allocator *allocator) {
    pthread_mutex_lock(&allocator->lock);
    selv_allocator_info info = allocator->info;
    info.blocks = allocator->live.count;
    pthread_mutex_unlock(&allocator->lock);
    return info;
}

selv_status selvi_allocator_report(selv_allocator *allocator, FILE *file) {
    const selv_allocator_info *const info = &allocator->info;
    holders list = {0};
    pthread_mutex_lock(&allocator->lock);
    const selv_status status = list_holders(allocator, &list);
    if (!status) {
        fprintf(file, "allocator \"%s\", %s memory: %zu bytes live (peak %zu), %zu reserved (peak %zu)\n",
                allocator->name, selvi_space_name(info->space), info->live, info->peak_live, info->reserved,
                info->peak_reserved);
        SELVI_EACH(entry, &list)
            fprintf(file, "  %14zu bytes in %zu block%s: %s\n", entry->bytes, entry->blocks,
                    entry->blocks == 1 ? "" : "s", entry->name);
    }
    pthread_mutex_unlock(&allocator->lock);
    free(list.at);
    return status;
}

selv_status selvi_allocators_report(selvi_allocator_list *allocator_list, FILE *file) {
    selv_status status = SELV_OK;
    pthread_rwlock_rdlock(&allocator_list->lock);
    for (selv_allocator *allocator = allocator_list->first; allocator && !status;
         allocator = allocator->next) {
        if (selvi_allocator_info(allocator).peak_reserved) status = selvi_allocator_report(allocator, file);
    }
    pthread_rwlock_unlock(&allocator_list->lock);
    return status;
}

selv_allocator_info selvi_allocators_total(selvi_allocator_list *allocator_list, selv_space space) {
    selv_allocator_info total = {.space = space};
    pthread_rwlock_rdlock(&allocator_list->lock);
    for (selv_allocator *allocator = allocator_list->first; allocator; allocator = allocator->next) {
        const selv_allocator_info info = selvi_allocator_info(allocator);
        if (info.space != space) continue;
        total.live += info.live;
        total.peak_live += info.peak_live;
        total.reserved += info.reserved;
    }
    pthread_rwlock_unlock(&allocator_list->lock);
    return total;
}
