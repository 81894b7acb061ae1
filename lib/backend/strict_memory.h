/* The simulated device's memory: pages that fault unless work is running or MPI has been lent them. */
#ifndef SELVI_BACKEND_STRICT_MEMORY_H
#define SELVI_BACKEND_STRICT_MEMORY_H

#include "backend/device.h"
#include "base/host.h"

typedef struct selvi_strict_region {
    char *start;
    size_t bytes;
    selv_hints *hints; /* one for each page of managed memory; NULL for device memory */
} selvi_strict_region;

/* The caller holds the device's lock throughout. */
typedef struct selvi_strict_memory {
    size_t capacity, used;
    int device;
    SELVI_LIST(selvi_strict_region) regions;
    SELVI_LIST(selv_span) lent;
} selvi_strict_memory;

selv_status selvi_strict_allocate(selvi_strict_memory *memory, selv_space space, size_t bytes, void **start);
void selvi_strict_free(selvi_strict_memory *memory, const void *start);

/* Makes memory that was mapped elsewhere device memory, and takes it out again. */
selv_status selvi_strict_adopt(selvi_strict_memory *memory, selv_span pages);
void selvi_strict_forget(selvi_strict_memory *memory, const void *start);

/* Makes all device memory addressable, or else only what is lent. */
selv_status selvi_strict_expose(const selvi_strict_memory *memory, bool all);
selv_status selvi_strict_lend(selvi_strict_memory *memory, selv_span buffer);
void selvi_strict_reclaim(selvi_strict_memory *memory, selv_span buffer);

/* Hints are remembered page by page, and have no other effect. The advice 0 records a prefetch. */
selv_status selvi_strict_hint(selvi_strict_memory *memory, selv_span pages, int advice, int location);
selv_status selvi_strict_hints(selvi_strict_memory *memory, selv_span pages, selv_hints *hints);

#endif
