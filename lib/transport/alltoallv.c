#include "transport/alltoallv.h"

#include "mpi/node.h"

#include <string.h>

static uint64_t streams_of(const selvi_alltoallv *delivery) {
    return (delivery->runner->stream ? delivery->runner->stream->bit : 0) |
           (delivery->channel ? delivery->channel->streams : 0);
}

static selv_status allocate(selvi_alltoallv *delivery, int direction, int pool, int64_t entries) {
    selvi_runner *const runner = delivery->runner;
    selvi_buffer_request request = {pool, entries, "travelling elements", .varies = true};
    if (!selvi_scale(&request.bytes, delivery->entry_size) || request.bytes > SELVI_MAX_INDEX)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "there is too much to send at once");
    const selv_status status = selvi_buffer_allocate(runner->context, request, &delivery->buffers[direction]);
    return status ? status : SELVI_PUSH(&runner->touched, delivery->buffers[direction].span);
}

selv_status selvi_alltoallv_reserve(selvi_alltoallv *delivery, int64_t entries) {
    selvi_buffer_free(&delivery->buffers[SELVI_OUT], streams_of(delivery));
    return allocate(delivery, SELVI_OUT, selvi_message_pool(!delivery->runner->stream), entries);
}

/* If a rank of this node sends any, the incoming entries go to memory that it can map, which spares a copy.
 */
static selv_status reserve_incoming(selvi_alltoallv *delivery) {
    const selvi_world *const world = delivery->world;
    const int64_t entries = selvi_ranges_total(delivery->ranges[SELVI_IN]);
    bool local = false;
    SELVI_EACH(range, delivery->ranges[SELVI_IN])
        local |= range->rank != world->rank && selvi_local_rank_of(world, range->rank);
    const bool shared = local && delivery->runner->stream && world->context->device.ops->share &&
                        selvi_choice_maps_memory(delivery->choice);
    const selv_status status = shared ? allocate(delivery, SELVI_IN, SELVI_PEER_BUFFERS, entries) : SELV_OK;
    if (delivery->buffers[SELVI_IN].pool) return status;
    return allocate(delivery, SELVI_IN, selvi_message_pool(!delivery->runner->stream), entries);
}

/* Where a rank's entries start in the buffer of a direction. */
static int64_t offset_of(const selvi_alltoallv *delivery, int direction, int rank) {
    const selvi_rank_range *const range = selvi_ranges_find(delivery->ranges[direction], rank);
    return range ? range->first * delivery->entry_size : 0;
}

static selv_status list_links(const selvi_alltoallv *delivery, selvi_links *links) {
    selv_status status = SELV_OK;
    SELVI_EACH_RANK_OF_BOTH(rank, delivery->ranges[SELVI_OUT], delivery->ranges[SELVI_IN]) {
        selvi_link link = {.rank = rank, .unbuffered = rank == delivery->world->rank};
        for (int direction = 0; direction < SELVI_DIRECTIONS; direction++) {
            const selvi_rank_range *const range = selvi_ranges_find(delivery->ranges[direction], rank);
            link.message[direction].offset = offset_of(delivery, direction, rank);
            link.message[direction].bytes = range ? range->count * delivery->entry_size : 0;
        }
        if (!status) status = SELVI_PUSH(links, link);
    }
    return status;
}

selv_status selvi_alltoallv_open(selvi_alltoallv *delivery, const selvi_rank_ranges *out,
                                 const selvi_rank_ranges *in) {
    selvi_links links = {0};
    delivery->ranges[SELVI_OUT] = out;
    delivery->ranges[SELVI_IN] = in;
    selv_status status = reserve_incoming(delivery);
    const selvi_channel_options options = {
        delivery->world,
        delivery->world->comm,
        SELVI_TAG_ALLTOALLV,
        *delivery->choice,
        .on_host = !delivery->runner->stream,
        .keeps_mappings = delivery->keeps_mappings,
        .buffers = {delivery->buffers[SELVI_OUT].span, delivery->buffers[SELVI_IN].span}};
    if (!status) status = list_links(delivery, &links);
    if (!status) status = selvi_channel_open(&options, &links, &delivery->channel);
    free(links.at);
    return status;
}

static selv_status copy(const selvi_alltoallv *delivery, char *to, const char *from, int64_t bytes) {
    if (to == from || !bytes) return SELV_OK;
    if (delivery->runner->stream)
        return selvi_stream_copy(delivery->runner->stream, to, from, (size_t)bytes, SELV_DEVICE_TO_DEVICE);
    memcpy(to, from, (size_t)bytes);
    return SELV_OK;
}

static char *entries_of(const selvi_alltoallv *delivery, int direction, int rank) {
    return selvi_alltoallv_entries(delivery, direction) + offset_of(delivery, direction, rank);
}

/* Copies between our buffers and the channel's, for each link whose transport has buffers of its own. */
static selv_status copy_messages(const selvi_alltoallv *delivery, int direction) {
    selv_status status = SELV_OK;
    SELVI_EACH(link, &delivery->channel->links) {
        const int64_t bytes = link->message[direction].bytes;
        if (status || !bytes || (link->unbuffered && direction == SELVI_OUT)) continue;
        char *const ours = entries_of(delivery, direction, link->rank);
        char *const other = link->unbuffered ? entries_of(delivery, SELVI_OUT, link->rank)
                                             : selvi_channel_address(delivery->channel, link, direction, 0);
        status =
            direction == SELVI_OUT ? copy(delivery, other, ours, bytes) : copy(delivery, ours, other, bytes);
    }
    return status;
}

static selv_status give_up(selvi_channel *channel, selv_status status) {
    selvi_channel_abort(channel, true);
    while (!selvi_channel_is_drained(channel)) continue;
    return status;
}

selv_status selvi_alltoallv_run(selvi_alltoallv *delivery) {
    selvi_channel *const channel = delivery->channel;
    selv_stream *const stream = delivery->runner->stream;
    selvi_channel_begin(channel);
    selv_status status = selvi_channel_acquire(channel, stream);
    if (!status) status = copy_messages(delivery, SELVI_OUT);
    if (!status) status = selvi_channel_packed(channel, stream, false);
    if (!status) status = selvi_channel_wait(channel, SELVI_IN);
    if (!status) status = selvi_channel_wait(channel, SELVI_OUT);
    if (!status) status = selvi_channel_finish(channel, stream);
    return status ? give_up(channel, status) : copy_messages(delivery, SELVI_IN);
}

/* An empty answer is that of a rank that has failed. */
static selv_status hear_ready(const selvi_world *world, selvi_link *link) {
    MPI_Status envelope;
    char answer = 0;
    int bytes = 0;
    const selv_status status =
        SELVI_MPI(MPI_Recv, &answer, 1, MPI_BYTE, link->rank, SELVI_TAG_HANDSHAKE, world->comm, &envelope);
    if (!status) MPI_Get_count(&envelope, MPI_BYTE, &bytes);
    link->declined = !bytes;
    return status;
}

selv_status selvi_alltoallv_run_unagreed(selvi_alltoallv *delivery) {
    static const char ready = 1;
    const selvi_world *const world = delivery->world;
    selv_status status = SELV_OK;
    SELVI_EACH(link, &delivery->channel->links) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (!status && !link->unbuffered)
            status = SELVI_MPI(MPI_Isend, &ready, 1, MPI_BYTE, link->rank, SELVI_TAG_HANDSHAKE, world->comm,
                               &request);
        if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
    SELVI_EACH(link, &delivery->channel->links) {
        if (!status && !link->unbuffered) status = hear_ready(world, link);
    }
    if (status) return status;
    SELVI_EACH(link, &delivery->channel->links) {
        if (link->declined)
            status = SELVI_FAIL(SELV_ERR_PEER, "the delivery has failed on rank %d", link->rank);
    }
    return status ? give_up(delivery->channel, status) : selvi_alltoallv_run(delivery);
}

void selvi_alltoallv_close(selvi_alltoallv *delivery) {
    const uint64_t streams = streams_of(delivery);
    selvi_channel_close(delivery->channel);
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++)
        selvi_buffer_free(&delivery->buffers[direction], streams);
}
