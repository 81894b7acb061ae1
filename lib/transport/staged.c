/*
 * The transport `staged`: MPI is given a copy of the device buffer in pinned host memory. The buffer is
 * copied in stages, on a stream for each direction, so that packing, copying and sending overlap.
 */
#include "transport/messages.h"

/* Consecutive messages that are copied in one go: the bytes from `first` to `end`, and the messages before
 * `message_end`. */
typedef struct stage {
    int64_t first, end;
    size_t message_end;
    selvi_event copied;
} stage;

typedef struct pipeline {
    selv_stream *stream;
    selvi_message_buffer pinned;
    SELVI_LIST(stage) stages;
} pipeline;

typedef struct staged_connection {
    selvi_mpi_connection mpi;
    pipeline pipelines[SELVI_DIRECTIONS];
} staged_connection;

/* A stage ends with the message that fills it. It spans padding, but not the messages of another transport,
 * which may lie between ours in a buffer of the caller's. */
static selv_status list_stages(staged_connection *staged, int direction) {
    const int64_t size = selvi_part_size((int64_t)staged->mpi.buffers[direction].bytes);
    const int64_t padding = staged->mpi.owned[direction].pool ? SELV_ALIGNMENT : 0;
    pipeline *const pipe = &staged->pipelines[direction];
    size_t count = 0;
    SELVI_EACH(message, &staged->mpi.lists[direction].messages) {
        const stage *const last = count ? &pipe->stages.at[pipe->stages.count - 1] : NULL;
        const bool joins = last && last->end - last->first < size && message->offset - last->end <= padding;
        if (!joins && SELVI_PUSH(&pipe->stages, (stage){.first = message->offset})) return SELV_ERR_MEMORY;
        pipe->stages.at[pipe->stages.count - 1].end = message->offset + message->bytes;
        pipe->stages.at[pipe->stages.count - 1].message_end = ++count;
    }
    return SELV_OK;
}

/* Points the messages at pinned memory. An outgoing one waits for its stage, and the unpacking for the last
 * incoming one. */
static selv_status redirect_messages(staged_connection *staged, int direction) {
    pipeline *const pipe = &staged->pipelines[direction];
    selvi_mpi_message *const messages = staged->mpi.lists[direction].messages.at;
    selv_status status = SELV_OK;
    size_t n = 0;
    SELVI_EACH(it, &pipe->stages) {
        for (; n < it->message_end; n++) {
            messages[n].buffer = &pipe->pinned.span;
            messages[n].ready = &it->copied;
        }
        if (!status && (direction == SELVI_OUT || it == &pipe->stages.at[pipe->stages.count - 1]))
            status = selvi_event_create(pipe->stream->device, &it->copied);
    }
    return status;
}

static selv_status open_pipeline(staged_connection *staged, int direction) {
    selvi_channel *const channel = staged->mpi.base.channel;
    pipeline *const pipe = &staged->pipelines[direction];
    const selvi_buffer_request request = {
        SELVI_PINNED_MESSAGES, (int64_t)staged->mpi.buffers[direction].bytes,
        direction == SELVI_OUT ? "send buffers" : "receive buffers", .varies = !channel->options.repeats};
    if (!request.bytes) return SELV_OK;
    selv_status status =
        selvi_device_copy_stream(&channel->context->device, direction == SELVI_IN, &pipe->stream);
    if (!status) channel->streams |= pipe->stream->bit;
    if (!status) status = selvi_buffer_allocate(channel->context, request, &pipe->pinned);
    if (!status) status = list_stages(staged, direction);
    return status ? status : redirect_messages(staged, direction);
}

/* An exchange packs the first stage ahead, so that its copy overlaps the rest of the packing. */
static void set_heads(staged_connection *staged) {
    const pipeline *const pipe = &staged->pipelines[SELVI_OUT];
    if (pipe->stages.count < 2 || !staged->mpi.base.channel->options.repeats) return;
    SELVI_EACH(link, &staged->mpi.base.channel->links) {
        selvi_message_place *const message = &link->message[SELVI_OUT];
        if (link->transport == SELV_TRANSPORT_STAGED && message->offset < pipe->stages.at->end)
            message->head = SELVI_MIN(message->bytes, pipe->stages.at->end - message->offset);
    }
}

/* Unless it is to take all links, it takes those that MPI could not serve either. Says whether there are any.
 */
static bool choose_links(staged_connection *staged) {
    const selvi_channel *const channel = staged->mpi.base.channel;
    bool any = false, all = true;
    if (channel->options.choice.stages) return true;
    staged->mpi.only_staged_ranks = true;
    SELVI_EACH(link, &channel->links) {
        const bool wanted = selvi_mpi_wants_link(&staged->mpi, link);
        if (wanted)
            link->reason = "MPI would have to map memory between the ranks of this node, which has failed";
        any |= wanted;
        all &= wanted || link->transport;
    }
    staged->mpi.only_staged_ranks = !all;
    return any;
}

static selv_status staged_open(selvi_connection *connection) {
    staged_connection *const staged = (staged_connection *)connection;
    if (connection->channel->options.on_host || !choose_links(staged)) return SELV_OK;
    selv_status status = selvi_mpi_take_links(&staged->mpi, false);
    for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++)
        status = open_pipeline(staged, direction);
    if (status) return status;
    set_heads(staged);
    return selvi_mpi_make_requests(&staged->mpi);
}

static selv_status copy_stage(const staged_connection *staged, int direction, stage *it) {
    const pipeline *const pipe = &staged->pipelines[direction];
    char *const device = (char *)staged->mpi.buffers[direction].start + it->first;
    char *const pinned = (char *)pipe->pinned.span.start + it->first;
    const size_t bytes = (size_t)(it->end - it->first);
    const selv_status status =
        direction == SELVI_OUT ? selvi_stream_copy(pipe->stream, pinned, device, bytes, SELV_DEVICE_TO_HOST)
                               : selvi_stream_copy(pipe->stream, device, pinned, bytes, SELV_HOST_TO_DEVICE);
    if (status || (direction == SELVI_IN && it < &pipe->stages.at[pipe->stages.count - 1])) return status;
    return selvi_event_record(&it->copied, pipe->stream);
}

static selv_status staged_packed(selvi_connection *connection, SELV_UNUSED_ selv_stream *stream, bool head) {
    const staged_connection *const staged = (staged_connection *)connection;
    const pipeline *const pipe = &staged->pipelines[SELVI_OUT];
    const size_t heads = connection->channel->has_head, first = head ? 0 : heads,
                 end = head ? heads : pipe->stages.count;
    selv_status status =
        first < end ? selvi_stream_wait(pipe->stream, &connection->channel->packed) : SELV_OK;
    for (size_t n = first; !status && n < end; n++)
        status = copy_stage(staged, SELVI_OUT, &pipe->stages.at[n]);
    return status;
}

/* With several stages it does not block, so that MPI gets to move the earlier ones. */
static selv_status staged_send(selvi_connection *connection, bool wait, bool *all) {
    return selvi_mpi_send(
        connection, wait && ((staged_connection *)connection)->pipelines[SELVI_OUT].stages.count < 2, all);
}

static selv_status staged_test(selvi_connection *connection, int direction, int *awaited) {
    staged_connection *const staged = (staged_connection *)connection;
    const selvi_message_list *const in = &staged->mpi.lists[SELVI_IN];
    if (direction == SELVI_OUT || connection->channel->state == SELVI_BROKEN)
        return selvi_mpi_test(connection, direction, awaited);
    SELVI_EACH(it, &staged->pipelines[SELVI_IN].stages) {
        if (in->done >= it->message_end) continue;
        selv_status status = selvi_mpi_test_first(&staged->mpi, SELVI_IN, it->message_end, awaited);
        if (status || in->done < it->message_end || (status = copy_stage(staged, SELVI_IN, it)))
            return status;
    }
    return SELV_OK;
}

static selv_status staged_finish(selvi_connection *connection, selv_stream *stream) {
    const pipeline *const pipe = &((staged_connection *)connection)->pipelines[SELVI_IN];
    return pipe->stages.count ? selvi_stream_wait(stream, &pipe->stages.at[pipe->stages.count - 1].copied)
                              : SELV_OK;
}

static bool staged_close(selvi_connection *connection) {
    staged_connection *const staged = (staged_connection *)connection;
    const bool over = selvi_mpi_free_requests(&staged->mpi);
    selvi_mpi_free_buffers(&staged->mpi, true);
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++) {
        pipeline *const pipe = &staged->pipelines[direction];
        if (over || direction == SELVI_IN) selvi_buffer_free(&pipe->pinned, connection->channel->streams);
        SELVI_EACH(it, &pipe->stages) selvi_event_destroy(&connection->channel->context->device, &it->copied);
        free(pipe->stages.at);
    }
    return over;
}

const selvi_transport selvi_staged_transport = {.id = SELV_TRANSPORT_STAGED,
                                                .size = sizeof(staged_connection),
                                                .open = staged_open,
                                                .receive = selvi_mpi_receive,
                                                .packed = staged_packed,
                                                .send = staged_send,
                                                .test = staged_test,
                                                .finish = staged_finish,
                                                .rest = selvi_mpi_rest,
                                                .abort = selvi_mpi_abort,
                                                .close = staged_close};
