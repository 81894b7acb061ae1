/* A channel's messages in flight. Requests start one by one, because the parts of a message match by their
 * order. */
#include "transport/channel.h"

static selv_status copy_stage(selvi_channel *channel, int number) {
    selv_stream *const stream = channel->world->stagers[channel->direction];
    selvi_stage *const stage = &channel->stages[number];
    char *const device = (char *)channel->buffer.start + stage->first;
    char *const pinned = (char *)channel->pinned.start + stage->first;
    const size_t bytes = (size_t)(stage->end - stage->first);
    const selv_status status = channel->direction == SELVI_OUT
                                   ? selvi_stream_copy(stream, pinned, device, bytes, SELV_DEVICE_TO_HOST)
                                   : selvi_stream_copy(stream, device, pinned, bytes, SELV_HOST_TO_DEVICE);
    if (status || (channel->direction == SELVI_IN && number + 1 < channel->stage_count)) return status;
    return selvi_event_record(&stage->copied, stream);
}

selv_status selvi_channel_stage(selvi_channel *channel, int first, int end, const selvi_event *packed) {
    selv_status status =
        first < end ? selvi_stream_wait(channel->world->stagers[SELVI_OUT], packed) : SELV_OK;
    for (int s = first; !status && s < end; s++) status = copy_stage(channel, s);
    return status;
}

selv_status selvi_channel_land(selvi_channel *channel, selv_stream *stream) {
    return channel->stage_count ? selvi_stream_wait(stream, &channel->stages[channel->stage_count - 1].copied)
                                : SELV_OK;
}

static selv_status activate(selvi_channel *channel) {
    const selvi_device *const device = &channel->context->device;
    const selv_status status = !channel->active && selvi_channel_lends(channel)
                                   ? device->ops->lend(device->state, channel->buffer)
                                   : SELV_OK;
    channel->active = !status;
    return status;
}

selv_status selvi_channel_receive(selvi_channel *channel) {
    if (!channel->count) return SELV_OK;
    const int idle = channel->active ? channel->done : channel->count;
    selv_status status = activate(channel);
    for (int n = 0; !status && n < idle; n++) status = SELVI_MPI(MPI_Start, &channel->requests[n]);
    channel->posted = channel->count;
    channel->done = 0;
    return status;
}

static selv_status start_sending(selvi_channel *channel) {
    const int listeners = channel->listening ? 0 : (int)channel->messages.count - channel->count;
    const selv_status status = activate(channel);
    channel->done = 0;
    if (status || !listeners) return status;
    channel->listening = true;
    return SELVI_MPI(MPI_Startall, listeners, channel->requests + channel->count);
}

selv_status selvi_channel_send(selvi_channel *channel, selvi_event *packed, bool wait) {
    selv_status status = SELV_OK;
    for (const selvi_event *seen = NULL; !status && channel->posted < channel->count;) {
        const int stage = channel->messages.at[channel->posted].stage;
        selvi_event *const event = stage < 0 ? packed : &channel->stages[stage].copied;
        bool ready = true;
        if (event != seen) status = selvi_event_reach(&channel->context->device, event, wait, &ready);
        if (status || !ready) break;
        seen = event;
        if (!channel->posted) status = start_sending(channel);
        if (!status) status = SELVI_MPI(MPI_Start, &channel->requests[channel->posted++]);
    }
    return status;
}

static selv_status notice_from(int rank) {
    return SELVI_FAIL(SELV_ERR_PEER, "the exchange has failed on rank %d", rank);
}

static selv_status listen_for_notices(selvi_channel *channel) {
    int which = MPI_UNDEFINED, heard = 0;
    const selv_status status =
        SELVI_MPI(MPI_Testany, (int)channel->messages.count - channel->count,
                  channel->requests + channel->count, &which, &heard, MPI_STATUS_IGNORE);
    return status || !heard || which == MPI_UNDEFINED
               ? status
               : notice_from(channel->messages.at[channel->count + which].rank);
}

/* A peer that has sent us its data and then failed never takes ours. Its notice is then the next message. */
static selv_status look_for_notice(const selvi_channel *channel, int rank) {
    MPI_Status envelope;
    int found = 0, bytes = 1;
    const selv_status status =
        SELVI_MPI(MPI_Iprobe, rank, channel->tag, channel->world->comm, &found, &envelope);
    if (!status && found) MPI_Get_count(&envelope, MPI_BYTE, &bytes);
    return bytes ? status : notice_from(rank);
}

static selv_status take_in(selvi_channel *channel, const selvi_message *message, const MPI_Status *envelope) {
    int bytes = 0;
    MPI_Get_count(envelope, MPI_BYTE, &bytes);
    if (!bytes) return notice_from(message->rank);
    const bool ends_stage =
        message->stage >= 0 && (channel->done == channel->count || message[1].stage != message->stage);
    return ends_stage ? copy_stage(channel, message->stage) : SELV_OK;
}

selv_status selvi_channel_finish(selvi_channel *channel, bool wait) {
    const selvi_device *const device = &channel->context->device;
    selv_status status = SELV_OK;
    if (!channel->active) return SELV_OK;
    for (int complete = 1; !status && (complete || wait) && channel->done < channel->posted;) {
        MPI_Request *const request = &channel->requests[channel->done];
        MPI_Status envelope;
        if (channel->listening) status = listen_for_notices(channel);
        if (!status)
            status = wait && channel->direction == SELVI_IN
                         ? SELVI_MPI(MPI_Wait, request, &envelope)
                         : SELVI_MPI(MPI_Test, request, &complete, &envelope);
        if (!status && !complete && channel->direction == SELVI_OUT)
            status = look_for_notice(channel, channel->messages.at[channel->done].rank);
        if (status || !complete) continue;
        const selvi_message *const message = &channel->messages.at[channel->done++];
        if (channel->direction == SELVI_IN) status = take_in(channel, message, &envelope);
    }
    if (status || channel->done < channel->count) return status;
    channel->active = false;
    if (selvi_channel_lends(channel)) device->ops->reclaim(device->state, channel->buffer);
    return SELV_OK;
}

void selvi_give_notice(const selvi_peers *peers, const selvi_world *world, int tag) {
    SELVI_EACH(peer, peers) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (peer->rank != world->rank &&
            MPI_Isend(NULL, 0, MPI_BYTE, peer->rank, tag, world->comm, &request) == MPI_SUCCESS)
            MPI_Request_free(&request);
    }
}
