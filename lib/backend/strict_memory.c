#include "backend/strict_memory.h"

#include "base/arith.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static selv_status protect(const char *start, const char *end, int access) {
    if (start >= end || mprotect((void *)start, (size_t)(end - start), access) == 0) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_DEVICE, "strict: mprotect failed: %s", strerror(errno));
}

static selv_status make_managed(selvi_strict_region *region) {
    const size_t pages = region->bytes / selvi_page_size();
    if (SELVI_NEW(region->hints, pages)) return SELV_ERR_MEMORY;
    for (size_t p = 0; p < pages; p++)
        region->hints[p].preferred_location = region->hints[p].last_prefetch = SELV_LOCATION_NONE;
    return protect(region->start, region->start + region->bytes, PROT_READ | PROT_WRITE);
}

/* A page beyond each region stays closed, and catches overruns. */
static void unmap(const selvi_strict_region *region) {
    munmap(region->start, region->bytes + selvi_page_size());
    free(region->hints);
}

selv_status selvi_strict_allocate(selvi_strict_memory *memory, selv_space space, size_t bytes, void **start) {
    selvi_strict_region region = {.bytes = selvi_round_up(bytes, selvi_page_size())};
    const bool managed = space == SELV_SPACE_MANAGED;
    if (!managed && region.bytes > memory->capacity - memory->used)
        return SELVI_FAIL(SELV_ERR_MEMORY, "the simulated device is full");
    region.start =
        mmap(NULL, region.bytes + selvi_page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region.start == MAP_FAILED) return SELVI_FAIL(SELV_ERR_MEMORY, "mmap failed: %s", strerror(errno));
#ifdef MADV_HUGEPAGE
    madvise(region.start, region.bytes, MADV_HUGEPAGE); /* fewer pages to open and close */
#endif
    selv_status status = managed ? make_managed(&region) : SELV_OK;
    if (!status) status = SELVI_PUSH(&memory->regions, region);
    if (status) {
        unmap(&region);
        return status;
    }
    if (!managed) memory->used += region.bytes;
    *start = region.start;
    return SELV_OK;
}

static selvi_strict_region *region_of(const selvi_strict_memory *memory, const void *pointer) {
    SELVI_EACH(region, &memory->regions) {
        if ((uintptr_t)pointer - (uintptr_t)region->start < region->bytes) return region;
    }
    return NULL;
}

void selvi_strict_free(selvi_strict_memory *memory, const void *start) {
    selvi_strict_region *const region = region_of(memory, start);
    if (!region) return;
    if (!region->hints) memory->used -= region->bytes;
    unmap(region);
    *region = memory->regions.at[--memory->regions.count];
}

selv_status selvi_strict_adopt(selvi_strict_memory *memory, selv_span pages) {
    const selvi_strict_region region = {(char *)pages.start, pages.bytes, NULL};
    const selv_status status = protect(region.start, region.start + region.bytes, PROT_NONE);
    return status ? status : SELVI_PUSH(&memory->regions, region);
}

void selvi_strict_forget(selvi_strict_memory *memory, const void *start) {
    selvi_strict_region *const region = region_of(memory, start);
    if (region) *region = memory->regions.at[--memory->regions.count];
}

static const char *page_below(const void *pointer) {
    return (const char *)pointer - (uintptr_t)pointer % selvi_page_size();
}

static const char *page_above(selv_span span) {
    return page_below((const char *)span.start + span.bytes - 1) + selvi_page_size();
}

/* Lent pages are never closed, even for a moment: another rank's MPI may be reading them. */
static selv_status close_region(const selvi_strict_memory *memory, const selvi_strict_region *region) {
    const char *const end = region->start + region->bytes;
    selv_status status = SELV_OK;
    for (const char *at = region->start; at < end && !status;) {
        const char *gap = end, *resume = end;
        SELVI_EACH(lent, &memory->lent) {
            if (selvi_spans_overlap(*lent, (selv_span){at, (size_t)(end - at)}) &&
                page_below(lent->start) < gap) {
                gap = page_below(lent->start);
                resume = page_above(*lent);
            }
        }
        status = protect(at, gap, PROT_NONE);
        at = resume;
    }
    return status;
}

selv_status selvi_strict_expose(const selvi_strict_memory *memory, bool all) {
    SELVI_EACH(region, &memory->regions) {
        if (region->hints) continue;
        const selv_status status =
            all ? protect(region->start, region->start + region->bytes, PROT_READ | PROT_WRITE)
                : close_region(memory, region);
        if (status) return status;
    }
    return SELV_OK;
}

selv_status selvi_strict_lend(selvi_strict_memory *memory, selv_span buffer) {
    const selv_status status = SELVI_PUSH(&memory->lent, buffer);
    return status ? status : protect(page_below(buffer.start), page_above(buffer), PROT_READ | PROT_WRITE);
}

void selvi_strict_reclaim(selvi_strict_memory *memory, selv_span buffer) {
    SELVI_EACH(lent, &memory->lent) {
        if (lent->start != buffer.start) continue;
        *lent = memory->lent.at[--memory->lent.count];
        break;
    }
    const selvi_strict_region *const region = region_of(memory, buffer.start);
    if (region && !region->hints) close_region(memory, region);
}

static selv_status hints_of(selvi_strict_memory *memory, selv_span pages, selv_hints **first) {
    const selvi_strict_region *const region = region_of(memory, pages.start);
    if (!region || !region->hints)
        return SELVI_FAIL(SELV_ERR_DEVICE, "strict: a hint on memory that is not managed");
    *first = region->hints + (size_t)((const char *)pages.start - region->start) / selvi_page_size();
    return SELV_OK;
}

static void hint_page(selv_hints *page, int advice, int location, int device) {
    const int set = advice % 2;
    if (advice == 0)
        page->last_prefetch = location;
    else if (advice <= SELV_UNADVISE_READ_MOSTLY)
        page->read_mostly = set;
    else if (advice <= SELV_UNADVISE_PREFERRED_LOCATION)
        page->preferred_location = set ? location : SELV_LOCATION_NONE;
    else if (location == SELV_LOCATION_HOST)
        page->accessed_by_host = set;
    else if (location == device)
        page->accessed_by_device = set;
}

selv_status selvi_strict_hint(selvi_strict_memory *memory, selv_span pages, int advice, int location) {
    selv_hints *first = NULL;
    const selv_status status = hints_of(memory, pages, &first);
    const size_t count = status ? 0 : pages.bytes / selvi_page_size();
    for (size_t p = 0; p < count; p++) hint_page(&first[p], advice, location, memory->device);
    return status;
}

selv_status selvi_strict_hints(selvi_strict_memory *memory, selv_span pages, selv_hints *hints) {
    selv_hints *first = NULL;
    const selv_status status = hints_of(memory, pages, &first);
    if (status) return status;
    *hints = *first;
    for (const selv_hints *page = first; page < first + pages.bytes / selvi_page_size(); page++) {
        hints->read_mostly &= page->read_mostly;
        hints->accessed_by_host &= page->accessed_by_host;
        hints->accessed_by_device &= page->accessed_by_device;
        if (page->preferred_location != first->preferred_location)
            hints->preferred_location = SELV_LOCATION_NONE;
        if (page->last_prefetch != first->last_prefetch) hints->last_prefetch = SELV_LOCATION_NONE;
    }
    return SELV_OK;
}
