#include "memory/hints.h"

#include "backend/registry.h"
#include "memory/internal.h"

/* In selvi_block::advised the host has the bit 0, and the device d the bit d + 1. */
enum { MOST_DEVICES = 63 };

static selv_span pages_of(selv_span span) {
    const size_t page = selvi_page_size(), skew = (uintptr_t)span.start % page;
    return (selv_span){(const char *)span.start - skew, selvi_round_up(span.bytes + skew, page)};
}

/* Also notes, in the block, the locations that advice is about to name. */
static selv_status check_span(const selvi_device *device, selv_span span, uint64_t advised) {
    selv_allocator *const allocator = selvi_slab_index_allocator(span.start);
    if (!allocator || allocator->device != device || allocator->info.space != SELV_SPACE_MANAGED)
        return SELVI_INVALID("%p is not managed memory of this context", span.start);
    selv_status status = SELV_OK;
    pthread_mutex_lock(&allocator->lock);
    selvi_block *const block = selvi_slab_index_block(allocator, span.start);
    if (!block)
        status = SELVI_INVALID("%p is not in a live block", span.start);
    else if (span.bytes > block->asked - (size_t)((const char *)span.start - block->start))
        status = SELVI_INVALID("%zu bytes from %p run past the end of the block", span.bytes, span.start);
    else if (device->hints)
        block->advised |= advised;
    pthread_mutex_unlock(&allocator->lock);
    return status;
}

static selv_status resolve(const selvi_device *device, int *location) {
    if (*location == SELV_LOCATION_DEVICE) *location = device->index;
    if (*location == SELV_LOCATION_HOST || (*location == device->index && *location < MOST_DEVICES))
        return SELV_OK;
    int count = 0;
    selvi_backend_count(device->ops, &count);
    if (*location >= 0 && *location < SELVI_MIN(count, MOST_DEVICES)) return SELV_OK;
    return SELVI_INVALID("location is %d, neither the host nor one of the %d devices", *location, count);
}

selv_status selvi_prefetch(selv_stream *stream, selv_span span, int location) {
    const selvi_device *const device = stream->device;
    selv_status status = resolve(device, &location);
    if (!status && span.bytes) status = check_span(device, span, 0);
    if (status || !span.bytes || !device->hints) return status;
    return device->ops->prefetch(device->state, stream->native, pages_of(span), location);
}

selv_status selvi_prefetch_here(selv_stream *stream, selv_span span) {
    const selvi_device *const device = stream->device;
    if (!span.bytes || !device->hints) return SELV_OK;
    return device->ops->prefetch(device->state, stream->native, pages_of(span), device->index);
}

selv_status selvi_advise(selvi_device *device, selv_span span, selv_advice advice, int location) {
    if (advice < SELV_ADVISE_READ_MOSTLY || advice > SELV_UNADVISE_ACCESSED_BY)
        return SELVI_INVALID("advice is %d, not a selv_advice", (int)advice);
    if (advice <= SELV_UNADVISE_READ_MOSTLY || advice == SELV_UNADVISE_PREFERRED_LOCATION)
        location = SELV_LOCATION_HOST;
    selv_status status = resolve(device, &location);
    if (!status && span.bytes) status = check_span(device, span, (uint64_t)1 << (location + 1));
    if (status || !span.bytes || !device->hints) return status;
    return device->ops->advise(device->state, pages_of(span), advice, location);
}

selv_status selvi_hints_query(selvi_device *device, selv_span span, selv_hints *hints) {
    *hints = (selv_hints){.preferred_location = SELV_LOCATION_NONE, .last_prefetch = SELV_LOCATION_NONE};
    selv_status status = span.bytes ? check_span(device, span, 0) : SELV_OK;
    if (!status && span.bytes && device->hints)
        status = device->ops->hints_query(device->state, pages_of(span), hints);
    hints->active = device->hints;
    return status;
}

void selvi_hints_withdraw(selvi_device *device, selvi_block *block) {
    const selv_span pages = pages_of((selv_span){block->start, block->size});
    device->ops->advise(device->state, pages, SELV_UNADVISE_READ_MOSTLY, SELV_LOCATION_HOST);
    device->ops->advise(device->state, pages, SELV_UNADVISE_PREFERRED_LOCATION, SELV_LOCATION_HOST);
    for (; block->advised; block->advised &= block->advised - 1)
        device->ops->advise(device->state, pages, SELV_UNADVISE_ACCESSED_BY,
                            __builtin_ctzll(block->advised) - 1);
}

selv_status selvi_policy_check(unsigned policy, selv_space space, bool container) {
    if (policy == SELV_POLICY_NONE) return SELV_OK;
    if (policy > SELV_POLICY_NONE)
        return SELVI_INVALID("options->policy is %u, which is no set of policies", policy);
    if (space != SELV_SPACE_MANAGED)
        return SELVI_INVALID("options->policy is for managed memory, not %s memory", selvi_space_name(space));
    if (policy & SELV_POLICY_HOST_RESIDENT && policy & (SELV_POLICY_DEVICE_RESIDENT | SELV_POLICY_PREFETCH))
        return SELVI_INVALID("options->policy keeps the memory on the host, and also moves it to the device");
    if (policy & SELV_POLICY_PREFETCH && !container)
        return SELVI_INVALID("SELV_POLICY_PREFETCH is for containers");
    return SELV_OK;
}

selv_status selvi_policy_apply(selv_stream *stream, selv_span block, unsigned policy) {
    selvi_device *const device = stream->device;
    const bool on_host = policy & SELV_POLICY_HOST_RESIDENT;
    const int home = on_host ? SELV_LOCATION_HOST : SELV_LOCATION_DEVICE;
    selv_status status = SELV_OK;
    if (policy & SELV_POLICY_READ_MOSTLY) status = selvi_advise(device, block, SELV_ADVISE_READ_MOSTLY, home);
    if (status || !(on_host || policy & SELV_POLICY_DEVICE_RESIDENT)) return status;
    status = selvi_advise(device, block, SELV_ADVISE_PREFERRED_LOCATION, home);
    if (!status && on_host)
        status = selvi_advise(device, block, SELV_ADVISE_ACCESSED_BY, SELV_LOCATION_DEVICE);
    return status ? status : selvi_prefetch(stream, block, home);
}
