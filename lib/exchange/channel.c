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

static selv_status add_listener(selvi_channel *channel, const selvi_peer *peer, MPI_Comm comm, int tag) {
    const int n = channel->count + channel->listeners;
    const selv_status status =
        SELVI_MPI(MPI_Recv_init, NULL, 0, MPI_UINT64_T, peer->rank, tag, comm, &channel->requests[n]);
    channel->ranks[n] = peer->rank;
    channel->listeners += !status;
    return status;
}

selv_status selvi_channel_open(selvi_channel *channel, selv_context *context, const selvi_cargo *cargo,
                               int way, bool staged, MPI_Comm comm, int tag) {
    int rank = 0;
    channel->context = context;
    channel->way = way;
    if (!cargo->bytes[way]) return SELV_OK;
    MPI_Comm_rank(comm, &rank);
    channel->requests = selvi_calloc(2 * cargo->peers.count, sizeof(MPI_Request));
    selv_status status =
        channel->requests ? SELVI_NEW(channel->statuses, cargo->peers.count) : SELV_ERR_MEMORY;
    if (!status) status = SELVI_NEW(channel->ranks, 2 * cargo->peers.count);
    if (!status) status = allocate(channel, SELVI_DEVICE_MESSAGES, cargo->bytes[way], &channel->device);
    if (!status && staged)
        status = allocate(channel, SELVI_PINNED_MESSAGES, cargo->bytes[way], &channel->pinned);
    SELVI_EACH(peer, &cargo->peers) {
        if (!status && peer->rank != rank && peer->bytes[way]) status = add_request(channel, peer, comm, tag);
    }
    SELVI_EACH(peer, &cargo->peers) {
        if (!status && way == SELVI_OUT && !peer->bytes[SELVI_IN])
            status = add_listener(channel, peer, comm, tag);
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
    const int requests = channel->count + (channel->listening ? 0 : channel->listeners);
    channel->active = channel->listening = true;
    return SELVI_MPI(MPI_Startall, requests, channel->requests);
}

static selv_status notice_from(int rank) {
    return SELVI_FAIL(SELV_ERR_PEER, "the exchange has failed on rank %d", rank);
}

static selv_status check_for_notices(const selvi_channel *channel) {
    for (int n = 0; n < channel->count; n++) {
        int words = 0;
        MPI_Get_count(&channel->statuses[n], MPI_UINT64_T, &words);
        if (!words) return notice_from(channel->ranks[n]);
    }
    return SELV_OK;
}

static selv_status test_once(selvi_channel *channel, int *complete) {
    int which = MPI_UNDEFINED, heard = 0;
    selv_status status = SELV_OK;
    if (channel->listeners)
        status = SELVI_MPI(MPI_Testany, channel->listeners, channel->requests + channel->count, &which,
                           &heard, MPI_STATUS_IGNORE);
    if (!status && heard && which != MPI_UNDEFINED)
        return notice_from(channel->ranks[channel->count + which]);
    return status ? status
                  : SELVI_MPI(MPI_Testall, channel->count, channel->requests, complete, channel->statuses);
}

selv_status selvi_channel_finish(selvi_channel *channel, bool wait) {
    if (!channel->active) return SELV_OK;
    int complete = 1;
    selv_status status = SELV_OK;
    if (wait && !channel->listeners)
        status = SELVI_MPI(MPI_Waitall, channel->count, channel->requests, channel->statuses);
    else
        do status = test_once(channel, &complete);
        while (!status && wait && !complete);
    if (status || !complete) return status;
    take_back(channel);
    return channel->way == SELVI_IN ? check_for_notices(channel) : SELV_OK;
}

void selvi_give_notice(const selvi_peers *peers, MPI_Comm comm, int tag) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    SELVI_EACH(peer, peers) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (peer->rank != rank &&
            MPI_Isend(NULL, 0, MPI_UINT64_T, peer->rank, tag, comm, &request) == MPI_SUCCESS)
            MPI_Request_free(&request);
    }
}

static void withdraw_receives(MPI_Request *requests, int count) {
    for (int n = 0; n < count; n++) {
        int complete = 1;
        if (requests[n] != MPI_REQUEST_NULL)
            MPI_Request_get_status(requests[n], &complete, MPI_STATUS_IGNORE);
        if (!complete) MPI_Cancel(&requests[n]);
        MPI_Wait(&requests[n], MPI_STATUS_IGNORE);
    }
}

/* Only a broken exchange is closed with messages under way. */
static void drop_requests(selvi_channel *channel) {
    int complete = 1;
    if (channel->listening) withdraw_receives(channel->requests + channel->count, channel->listeners);
    if (channel->active && channel->way == SELVI_IN) withdraw_receives(channel->requests, channel->count);
    if (channel->active) MPI_Testall(channel->count, channel->requests, &complete, channel->statuses);
    if (channel->active && complete) take_back(channel);
    for (int n = 0; n < channel->count + channel->listeners; n++) {
        if (channel->requests[n] != MPI_REQUEST_NULL) MPI_Request_free(&channel->requests[n]);
    }
}

static void release(const selvi_channel *channel, int allocator, selv_span buffer) {
    if (buffer.start)
        selvi_heap_free(&channel->context->allocators[allocator].heap, buffer.start, channel->queues, true);
}

void selvi_channel_close(selvi_channel *channel) {
    const bool with_mpi = channel->count && selvi_mpi_running();
    if (with_mpi) drop_requests(channel);
    if (with_mpi && channel->active) {
        /* A send cannot be withdrawn, and nothing will say when it is over: its memory has to stay for good.
         */
        selvi_context_retain(channel->context);
    } else {
        release(channel, SELVI_DEVICE_MESSAGES, channel->device);
        release(channel, SELVI_PINNED_MESSAGES, channel->pinned);
    }
    free(channel->requests);
    free(channel->statuses);
    free(channel->ranks);
}
