#include "exchange/channel.h"

/* Whole pages, because that is how MPI registers memory; zeroed, because padding is sent too. */
static selv_status allocate(selvi_channel *channel, int allocator, int64_t bytes, selv_span *buffer) {
    const size_t page = selvi_page_size();
    const selvi_request request = {
        .bytes = selvi_round_up((size_t)bytes, page),
        .options = {.name = channel->way == SELVI_OUT ? "send buffers" : "receive buffers",
                    .alignment = page,
                    .zero = 1},
        .held = true};
    void *start = NULL;
    const selv_status status =
        selvi_heap_alloc(&channel->context->allocators[allocator].heap, &request, NULL, &start);
    if (!status) *buffer = (selv_span){start, (size_t)bytes};
    return status;
}

static selv_status add_request(selvi_channel *channel, const selvi_peer *peer, MPI_Comm comm, int tag) {
    char *const start =
        (char *)(channel->pinned.start ? channel->pinned : channel->device).start + peer->at[channel->way];
    const int words = (int)(peer->bytes[channel->way] / (int64_t)sizeof(uint64_t));
    MPI_Request *const request = &channel->requests[channel->count];
    const selv_status status =
        channel->way == SELVI_OUT
            ? SELVI_MPI(MPI_Send_init, start, words, MPI_UINT64_T, peer->rank, tag, comm, request)
            : SELVI_MPI(MPI_Recv_init, start, words, MPI_UINT64_T, peer->rank, tag, comm, request);
    if (!status) channel->ranks[channel->count++] = peer->rank;
    return status;
}

selv_status selvi_channel_open(selvi_channel *channel, selv_context *context, const selvi_cargo *cargo,
                               int way, bool staged, MPI_Comm comm, int tag) {
    int rank = 0;
    channel->context = context;
    channel->way = way;
    if (!cargo->bytes[way]) return SELV_OK;
    MPI_Comm_rank(comm, &rank);
    channel->requests = selvi_calloc(cargo->peers.count, sizeof(MPI_Request));
    selv_status status =
        channel->requests ? SELVI_NEW(channel->statuses, cargo->peers.count) : SELV_ERR_MEMORY;
    if (!status) status = SELVI_NEW(channel->ranks, cargo->peers.count);
    if (!status) status = allocate(channel, SELVI_DEVICE_MESSAGES, cargo->bytes[way], &channel->device);
    if (!status && staged)
        status = allocate(channel, SELVI_PINNED_MESSAGES, cargo->bytes[way], &channel->pinned);
    SELVI_EACH(peer, &cargo->peers) {
        if (!status && peer->rank != rank && peer->bytes[way]) status = add_request(channel, peer, comm, tag);
    }
    return status;
}

selv_status selvi_channel_stage(selvi_channel *channel, selvi_queue *queue) {
    void *const device = (void *)channel->device.start, *const pinned = (void *)channel->pinned.start;
    channel->queues |= queue->bit;
    if (channel->way == SELVI_OUT)
        return selvi_queue_copy(queue, pinned, device, channel->pinned.bytes, SELV_DEVICE_TO_HOST);
    return selvi_queue_copy(queue, device, pinned, channel->pinned.bytes, SELV_HOST_TO_DEVICE);
}

static void take_back(selvi_channel *channel) {
    const selvi_device *const device = &channel->context->device;
    channel->active = false;
    if (!channel->pinned.start && device->ops->reclaim) device->ops->reclaim(device->state, channel->device);
}

selv_status selvi_channel_start(selvi_channel *channel) {
    const selvi_device *const device = &channel->context->device;
    if (!channel->count || channel->active) return SELV_OK;
    const selv_status status = !channel->pinned.start && device->ops->lend
                                   ? device->ops->lend(device->state, channel->device)
                                   : SELV_OK;
    if (status) return status;
    channel->active = true;
    return SELVI_MPI(MPI_Startall, channel->count, channel->requests);
}

static selv_status check_for_notices(const selvi_channel *channel) {
    for (int n = 0; n < channel->count; n++) {
        int words = 0;
        MPI_Get_count(&channel->statuses[n], MPI_UINT64_T, &words);
        if (!words) return SELVI_FAIL(SELV_ERR_PEER, "the exchange has failed on rank %d", channel->ranks[n]);
    }
    return SELV_OK;
}

selv_status selvi_channel_finish(selvi_channel *channel, bool wait) {
    if (!channel->active) return SELV_OK;
    int complete = 1;
    const selv_status status =
        wait ? SELVI_MPI(MPI_Waitall, channel->count, channel->requests, channel->statuses)
             : SELVI_MPI(MPI_Testall, channel->count, channel->requests, &complete, channel->statuses);
    if (status || !complete) return status;
    take_back(channel);
    return channel->way == SELVI_IN ? check_for_notices(channel) : SELV_OK;
}

void selvi_channel_give_notice(const selvi_channel *channel, MPI_Comm comm, int tag) {
    for (int n = 0; n < channel->count; n++) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (MPI_Isend(NULL, 0, MPI_UINT64_T, channel->ranks[n], tag, comm, &request) == MPI_SUCCESS)
            MPI_Request_free(&request);
    }
}

/* Only a broken exchange is closed with messages under way. */
static void drop_requests(selvi_channel *channel) {
    for (int n = 0; channel->active && channel->way == SELVI_IN && n < channel->count; n++) {
        int complete = 0;
        MPI_Request_get_status(channel->requests[n], &complete, MPI_STATUS_IGNORE);
        if (!complete) MPI_Cancel(&channel->requests[n]);
    }
    selvi_channel_finish(channel, channel->way == SELVI_IN);
    for (int n = 0; n < channel->count; n++) {
        if (channel->requests[n] != MPI_REQUEST_NULL) MPI_Request_free(&channel->requests[n]);
    }
}

void selvi_channel_close(selvi_channel *channel) {
    if (!channel->context) return;
    selv_allocator *const allocators = channel->context->allocators;
    if (channel->count && selvi_mpi_running()) drop_requests(channel);
    /* A send cannot be withdrawn. If one is still open, its buffer stays allocated as long as the context. */
    if (channel->device.start && !channel->active)
        selvi_heap_free(&allocators[SELVI_DEVICE_MESSAGES].heap, channel->device.start, channel->queues,
                        true);
    if (channel->pinned.start && !channel->active)
        selvi_heap_free(&allocators[SELVI_PINNED_MESSAGES].heap, channel->pinned.start, channel->queues,
                        true);
    free(channel->requests);
    free(channel->statuses);
    free(channel->ranks);
}
