#include "transport/alltoallv.h"

#include <string.h>

static bool is_staged(const selvi_parcel *parcel) {
    return parcel->staged && parcel->runner->stream && parcel->world->ranks > 1;
}

static selv_allocator *allocator_of(const selvi_parcel *parcel, bool pinned) {
    return &parcel->runner->context->allocators[pinned || !parcel->runner->stream ? SELVI_PINNED_MESSAGES
                                                                                  : SELVI_DEVICE_MESSAGES];
}

static void release(const selvi_parcel *parcel, bool pinned, selv_span *buffer) {
    const selv_stream *const stream = parcel->runner->stream;
    if (buffer->start)
        selvi_allocator_free(allocator_of(parcel, pinned), buffer->start, stream ? stream->bit : 0, true);
    *buffer = (selv_span){0};
}

/* These pools keep their slabs, so sizes go in powers of two. The block is idle, as MPI needs it to be. */
static selv_status allocate(const selvi_parcel *parcel, bool pinned, int64_t entries, selv_span *buffer) {
    if (!selvi_scale(&entries, parcel->mail.size) || entries > SELVI_MAX_INDEX)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "there is too much to send at once");
    const size_t page = selvi_page_size();
    selvi_request request = {.bytes = SELVI_MAX((size_t)1 << selvi_ceil_log2((uint64_t)entries), page),
                             .options = {.name = "travelling elements", .alignment = page},
                             .held = true};
    void *start = NULL;
    selv_status status = selvi_allocator_alloc(allocator_of(parcel, pinned), &request, NULL, &start);
    if (status == SELV_ERR_MEMORY && (size_t)entries > page) {
        request.bytes = selvi_round_up((size_t)entries, page);
        status = selvi_allocator_alloc(allocator_of(parcel, pinned), &request, NULL, &start);
    }
    if (status) return status;
    *buffer = (selv_span){start, request.bytes};
    return pinned ? SELV_OK : SELVI_PUSH(&parcel->runner->touched, *buffer);
}

selv_status selvi_parcel_reserve(selvi_parcel *parcel, int64_t entries) {
    release(parcel, false, &parcel->buffers[SELVI_OUT]);
    return allocate(parcel, false, entries, &parcel->buffers[SELVI_OUT]);
}

/* Copies all but the rank's own share between the device and pinned memory. */
static selv_status stage(const selvi_parcel *parcel, int direction) {
    const selvi_rank_range *const own =
        selvi_ranges_find(parcel->mail.ranges[direction], parcel->world->rank);
    const int64_t total = selvi_ranges_total(parcel->mail.ranges[direction]);
    const int64_t ends[] = {0, own ? own->first : total, own ? own->first + own->count : total, total};
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && is_staged(parcel) && n < SELVI_LENGTH(ends); n += 2) {
        char *const device = selvi_parcel_entries(parcel, direction) + ends[n] * parcel->mail.size;
        char *const pinned = (char *)parcel->pinned[direction].start + ends[n] * parcel->mail.size;
        const size_t bytes = (size_t)((ends[n + 1] - ends[n]) * parcel->mail.size);
        status = direction == SELVI_OUT
                     ? selvi_stream_copy(parcel->runner->stream, pinned, device, bytes, SELV_DEVICE_TO_HOST)
                     : selvi_stream_copy(parcel->runner->stream, device, pinned, bytes, SELV_HOST_TO_DEVICE);
    }
    return status;
}

static selv_status lend(selvi_parcel *parcel) {
    const selvi_device *const device = &parcel->runner->context->device;
    selv_status status = SELV_OK;
    while (!status && !parcel->staged && device->ops->lend && parcel->lent < SELVI_DIRECTIONS) {
        status = device->ops->lend(device->state, parcel->buffers[parcel->lent]);
        parcel->lent += !status;
    }
    return status;
}

static void reclaim(selvi_parcel *parcel) {
    for (; parcel->lent; parcel->lent--) {
        const selvi_device *const device = &parcel->runner->context->device;
        device->ops->reclaim(device->state, parcel->buffers[parcel->lent - 1]);
    }
}

selv_status selvi_parcel_seal(selvi_parcel *parcel, const selvi_rank_ranges *out,
                              const selvi_rank_ranges *in) {
    parcel->mail.ranges[SELVI_OUT] = out;
    parcel->mail.ranges[SELVI_IN] = in;
    selv_status status = selvi_mail_prepare(&parcel->mail);
    if (!status) status = allocate(parcel, false, selvi_ranges_total(in), &parcel->buffers[SELVI_IN]);
    for (int direction = 0; !status && is_staged(parcel) && direction < SELVI_DIRECTIONS; direction++)
        status = allocate(parcel, true, selvi_ranges_total(parcel->mail.ranges[direction]),
                          &parcel->pinned[direction]);
    if (!status) status = stage(parcel, SELVI_OUT);
    if (status || !parcel->runner->stream) return status;
    status = selvi_stream_synchronize(parcel->runner->stream);
    return status ? status : lend(parcel);
}

static selv_status keep_own_share(const selvi_parcel *parcel) {
    const selvi_rank_range *const out =
        selvi_ranges_find(parcel->mail.ranges[SELVI_OUT], parcel->world->rank);
    const selvi_rank_range *const in = selvi_ranges_find(parcel->mail.ranges[SELVI_IN], parcel->world->rank);
    if (!out || !in) return SELV_OK;
    char *const to = selvi_parcel_entries(parcel, SELVI_IN) + in->first * parcel->mail.size;
    const char *const from = selvi_parcel_entries(parcel, SELVI_OUT) + out->first * parcel->mail.size;
    const size_t bytes = (size_t)(in->count * parcel->mail.size);
    if (parcel->runner->stream)
        return selvi_stream_copy(parcel->runner->stream, to, from, bytes, SELV_DEVICE_TO_DEVICE);
    memcpy(to, from, bytes);
    return SELV_OK;
}

selv_status selvi_parcel_deliver(selvi_parcel *parcel) {
    const selv_span *const given = is_staged(parcel) ? parcel->pinned : parcel->buffers;
    selv_status status = selvi_mail_deliver(&parcel->mail, parcel->world, given[SELVI_OUT].start,
                                            (char *)given[SELVI_IN].start);
    reclaim(parcel);
    if (!status) status = stage(parcel, SELVI_IN);
    return status ? status : keep_own_share(parcel);
}

void selvi_parcel_close(selvi_parcel *parcel) {
    reclaim(parcel);
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++) {
        release(parcel, false, &parcel->buffers[direction]);
        release(parcel, true, &parcel->pinned[direction]);
    }
    free(parcel->mail.requests);
}
