/* Opening and closing channels. */
#include "transport/channel.h"

#include <limits.h>

/* Long enough that a part's fixed costs are a few percent of its time. */
enum { LEAST_PART = 512 << 10 };

static int64_t part_of(int64_t bytes) {
    const int64_t parts = SELVI_MIN(SELVI_MAX(bytes / LEAST_PART, 1), SELVI_MOST_STAGES);
    return (int64_t)selvi_round_up((size_t)selvi_ceil_div(bytes, parts), SELV_ALIGNMENT);
}

/* A stage ends with the message that fills it, so there are no more stages than the buffer has parts. */
static int join_stage(selvi_channel *channel, const selvi_berth *berth) {
    const int last = channel->stage_count - 1;
    if (last < 0 || channel->stages[last].end - channel->stages[last].first >= part_of(channel->bytes))
        channel->stages[channel->stage_count++].first = berth->offset;
    channel->stages[channel->stage_count - 1].end = berth->offset + berth->bytes;
    return channel->stage_count - 1;
}

static selv_status add_parts(selvi_channel *channel, const selvi_peer *peer) {
    const selvi_berth *const whole = &peer->berths[channel->direction];
    const int64_t part = channel->cut ? part_of(whole->bytes) : whole->bytes;
    channel->in_place |= whole->in_place;
    for (int64_t at = 0; at < whole->bytes; at += part) {
        selvi_message message = {
            peer->rank,
            -1,
            false,
            {whole->in_place, whole->slot, whole->offset + at, SELVI_MIN(part, whole->bytes - at)},
            0};
        if (peer->transport == SELV_TRANSPORT_STAGED) message.stage = join_stage(channel, &message.berth);
        if (SELVI_PUSH(&channel->messages, message)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static bool is_by_mpi(const selvi_peer *peer) {
    return peer->transport == SELV_TRANSPORT_DIRECT || peer->transport == SELV_TRANSPORT_STAGED;
}

static selv_status list_messages(selvi_channel *channel, const selvi_peers *peers) {
    selv_status status = SELV_OK;
    SELVI_EACH(peer, peers) {
        const selvi_message bell = {peer->rank, -1, true, {.bytes = sizeof bell.word}, 0};
        if (!status && peer->transport == SELV_TRANSPORT_PEER && peer->rank != channel->world->rank)
            status = SELVI_PUSH(&channel->messages, bell);
    }
    SELVI_EACH(peer, peers) {
        if (!status && is_by_mpi(peer)) status = add_parts(channel, peer);
    }
    channel->count = (int)channel->messages.count;
    SELVI_EACH(peer, peers) {
        const selvi_message listener = {.rank = peer->rank, .stage = -1, .bell = true};
        if (!status && channel->direction == SELVI_OUT && is_by_mpi(peer) && !peer->berths[SELVI_IN].bytes)
            status = SELVI_PUSH(&channel->messages, listener);
    }
    return status;
}

static selv_allocator *allocator_of(const selvi_channel *channel, const selv_span *buffer) {
    return &channel->context
                ->allocators[channel->on_host || buffer == &channel->pinned ? SELVI_PINNED_MESSAGES
                                                                            : SELVI_DEVICE_MESSAGES];
}

/* Whole pages, because that is how MPI registers memory; zeroed, because padding is sent too. */
static selv_status allocate(const selvi_channel *channel, selv_span *buffer) {
    const size_t page = selvi_page_size();
    const selvi_request request = {
        .bytes = selvi_round_up((size_t)channel->bytes, page),
        .options = {.name = channel->direction == SELVI_OUT ? "send buffers" : "receive buffers",
                    .alignment = page,
                    .zero = 1},
        .held = true};
    void *start = NULL;
    const selv_status status = selvi_allocator_alloc(allocator_of(channel, buffer), &request, NULL, &start);
    if (!status) *buffer = (selv_span){start, (size_t)channel->bytes};
    return status;
}

static selv_status prepare_staging(selvi_channel *channel) {
    selvi_device *const device = &channel->context->device;
    selv_stream **const stager = &channel->world->stagers[channel->direction];
    selv_status status = allocate(channel, &channel->pinned);
    if (!status && !*stager) status = selvi_stream_create(device, stager);
    for (int s = 0; !status && s < channel->stage_count; s++)
        status = selvi_event_create(device, &channel->stages[s].copied);
    if (!status) channel->streams |= (*stager)->bit;
    return status;
}

static selv_status make_request(selvi_channel *channel, size_t n, const selv_span *slots) {
    selvi_message *const message = &channel->messages.at[n];
    const selvi_berth *const berth = &message->berth;
    const selv_span *const home = berth->in_place         ? &slots[berth->slot]
                                  : channel->pinned.start ? &channel->pinned
                                                          : &channel->buffer;
    char *const start = message->bell ? (char *)&message->word : (char *)home->start + berth->offset;
    const bool words = berth->bytes > INT_MAX;
    const int count = (int)(words ? berth->bytes / (int64_t)sizeof(uint64_t) : berth->bytes);
    MPI_Datatype type = words ? MPI_UINT64_T : MPI_BYTE;
    if (channel->direction == SELVI_OUT && n < (size_t)channel->count)
        return SELVI_MPI(MPI_Send_init, start, count, type, message->rank, channel->tag, channel->world->comm,
                         &channel->requests[n]);
    return SELVI_MPI(MPI_Recv_init, start, count, type, message->rank, channel->tag, channel->world->comm,
                     &channel->requests[n]);
}

selv_status selvi_channel_open(selvi_channel *channel, const selvi_peers *peers, const selv_span *slots) {
    selv_status status = list_messages(channel, peers);
    if (status || !channel->messages.count) return status;
    if (!(channel->requests = selvi_calloc(channel->messages.count, sizeof(MPI_Request))))
        return SELV_ERR_MEMORY;
    for (size_t n = 0; n < channel->messages.count; n++) channel->requests[n] = MPI_REQUEST_NULL;
    if (channel->bytes) status = allocate(channel, &channel->buffer);
    if (!status && channel->stage_count) status = prepare_staging(channel);
    for (size_t n = 0; !status && n < channel->messages.count; n++) status = make_request(channel, n, slots);
    return status;
}

selv_status selvi_channel_rebind(selvi_channel *channel, const selv_span *slots) {
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && channel->in_place && n < channel->messages.count; n++) {
        if (!channel->messages.at[n].berth.in_place) continue;
        status = SELVI_MPI(MPI_Request_free, &channel->requests[n]);
        if (!status) status = make_request(channel, n, slots);
    }
    return status;
}

static void withdraw_receives(MPI_Request *requests, int count) {
    for (int n = 0; n < count; n++) {
        int complete = 1;
        MPI_Test(&requests[n], &complete, MPI_STATUS_IGNORE);
        if (!complete) MPI_Cancel(&requests[n]);
        MPI_Wait(&requests[n], MPI_STATUS_IGNORE);
    }
}

bool selvi_sends_end(MPI_Request *requests, int count) {
    const double grace = 0.25, start = selvi_seconds();
    int done = 0;
    for (int complete = 0; done < count && selvi_seconds() - start < grace; done += complete)
        MPI_Test(&requests[done], &complete, MPI_STATUS_IGNORE);
    return done == count;
}

/* Only a broken exchange is closed with messages under way. */
static bool drop_requests(selvi_channel *channel) {
    const selvi_device *const device = &channel->context->device;
    const int all = (int)channel->messages.count;
    if (channel->listening) withdraw_receives(channel->requests + channel->count, all - channel->count);
    if (channel->active && channel->direction == SELVI_IN)
        withdraw_receives(channel->requests, channel->count);
    const bool complete = !channel->active || selvi_sends_end(channel->requests, channel->count);
    if (channel->active && complete && selvi_channel_lends(channel))
        device->ops->reclaim(device->state, channel->buffer);
    for (int n = 0; n < all; n++) {
        if (channel->requests[n] != MPI_REQUEST_NULL) MPI_Request_free(&channel->requests[n]);
    }
    return complete;
}

static void release(const selvi_channel *channel, const selv_span *buffer) {
    if (buffer->start)
        selvi_allocator_free(allocator_of(channel, buffer), buffer->start, channel->streams, true);
}

bool selvi_channel_close(selvi_channel *channel) {
    const bool over = !channel->requests || !selvi_mpi_running() || drop_requests(channel);
    for (int s = 0; s < channel->stage_count; s++)
        selvi_event_destroy(&channel->context->device, &channel->stages[s].copied);
    free(channel->requests);
    /* A send cannot be withdrawn, and nothing will say when it is over. */
    if (!over) return false;
    release(channel, &channel->buffer);
    release(channel, &channel->pinned);
    free(channel->messages.at);
    return true;
}
