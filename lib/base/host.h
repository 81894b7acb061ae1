/* The library's own bookkeeping memory: single objects, strings, lists and reference counts. */
#ifndef SELVI_BASE_HOST_H
#define SELVI_BASE_HOST_H

#include "base/error.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define SELVI_LENGTH(array) (sizeof(array) / sizeof(array)[0])

/* These return NULL, with the cause set, when the host is out of memory. Release with free(). */
void *selvi_calloc(size_t count, size_t size);
void *selvi_aligned(size_t alignment, size_t bytes);
char *selvi_strdup(const char *text);
void *selvi_duplicate(const void *items, size_t count, size_t size);

/* Points `pointer` at `count` zeroed objects, and gives a status. */
#define SELVI_NEW(pointer, count) \
    (((pointer) = selvi_calloc(count, sizeof *(pointer))) ? SELV_OK : SELV_ERR_MEMORY)

/* A list that grows; all zero is empty. Release with free(list.at). */
#define SELVI_LIST(type)        \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }

/* Returns the items, moved if need be. `*capacity` stays at `count` if there was no memory. */
void *selvi_grow(void *items, size_t count, size_t *capacity, size_t size);

#define SELVI_PUSH(list, item)                                                                        \
    ((list)->at = selvi_grow((list)->at, (list)->count, &(list)->capacity, sizeof *(list)->at),       \
     (list)->at && (list)->count < (list)->capacity ? ((list)->at[(list)->count++] = (item), SELV_OK) \
                                                    : SELV_ERR_MEMORY)

/* Fills an empty list from another, and gives a status. */
#define SELVI_COPY_LIST(to, from)                                                \
    (((to)->at = selvi_duplicate((from)->at, (from)->count, sizeof *(from)->at)) \
         ? ((to)->count = (to)->capacity = (from)->count, SELV_OK)               \
         : SELV_ERR_MEMORY)

/* `item` points at each item in turn. The list must not grow meanwhile. */
#define SELVI_EACH(item, list) \
    for (__typeof__(*(list)->at) *item = (list)->at; item && item < (list)->at + (list)->count; item++)

typedef atomic_long selvi_refs;

static inline void selvi_refs_take(selvi_refs *refs) {
    atomic_fetch_add_explicit(refs, 1, memory_order_relaxed);
}

/* Whether that was the last. */
static inline bool selvi_refs_drop(selvi_refs *refs) {
    return atomic_fetch_sub_explicit(refs, 1, memory_order_acq_rel) == 1;
}

/* Appends to the string in a buffer of `size` bytes, as far as it fits. */
void selvi_append(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* A string that is written through `out`. Release `chars` with free(), once it has been closed. */
typedef struct selvi_text {
    FILE *out;
    char *chars;
    size_t length;
} selvi_text;

selv_status selvi_text_open(selvi_text *text);
selv_status selvi_text_close(selvi_text *text);

size_t selvi_page_size(void);

bool selvi_host_has_avx2(void);

/* Physical, in bytes. */
size_t selvi_host_memory(void);

/* For each turn of a loop that polls memory, counted from 0. After a few microseconds it yields the core, in
 * case the process that it waits for needs that. */
void selvi_spin(unsigned turn);

/* On a clock that never goes back. */
double selvi_seconds(void);

#endif
