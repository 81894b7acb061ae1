/*
 * The transport `nccl`: NCCL carries the packed buffers, on a stream of its own that follows the packing, and
 * that the unpacking follows. The host waits for nothing, between nodes too.
 *
 * NCCL has no tags, and matches messages by their order. So the ranks have to begin their exchanges in one
 * order.
 */
#include "mpi/nccl.h"
#include "backend/watchdog.h"
#include "transport/transport.h"

typedef struct nccl_connection {
    selvi_connection base;
    selvi_nccl *nccl;
    SELVI_LIST(selvi_nccl_message) messages;
    selvi_message_buffer buffers[SELVI_DIRECTIONS];
    selvi_event packed, arrived;
    selvi_watchdog watchdog;
    selvi_stall stall; /* the watchdog's */
} nccl_connection;

static bool is_ours(const selvi_link *link) {
    return link->transport == SELV_TRANSPORT_NCCL;
}

/* NCCL does not say which neighbour is late, so each is suspected in turn, for longer than a query takes. */
static int suspect(const nccl_connection *it) {
    const double turn = 3;
    return it->messages.at[(size_t)(selvi_seconds() / turn) % it->messages.count].rank;
}

static selv_status poll(selvi_watchdog *watchdog, bool waiting) {
    nccl_connection *const it =
        (nccl_connection *)(void *)((char *)watchdog - offsetof(nccl_connection, watchdog));
    selv_status status = selvi_nccl_poll(it->nccl, waiting);
    if (!waiting) it->stall = (selvi_stall){0};
    if (!status && waiting) status = selvi_channel_watch_stall(it->base.channel, &it->stall, suspect(it));
    if (status) selvi_nccl_abort(it->nccl, selvi_mpi_callable());
    return status;
}

static selv_status lay_out(nccl_connection *it, int direction) {
    selvi_channel *const channel = it->base.channel;
    selvi_buffer_request request = {SELVI_DEVICE_MESSAGES, 0,
                                    direction == SELVI_OUT ? "send buffers" : "receive buffers",
                                    .zero = direction == SELVI_OUT};
    SELVI_EACH(link, &channel->links) {
        selvi_message_place *const message = &link->message[direction];
        if (!is_ours(link)) continue;
        *message = (selvi_message_place){.slot = (uint32_t)channel->slot_count[direction],
                                         .offset = request.bytes,
                                         .bytes = message->bytes};
        request.bytes += (int64_t)selvi_round_up((size_t)message->bytes, SELV_ALIGNMENT);
    }
    selv_status status =
        request.bytes ? selvi_buffer_allocate(channel->context, request, &it->buffers[direction]) : SELV_OK;
    if (status || !request.bytes) return status;
    selvi_channel_add_buffer(channel, direction, it->buffers[direction].span, it->buffers[direction].span);
    SELVI_EACH(link, &channel->links) {
        const size_t bytes = (size_t)link->message[direction].bytes;
        if (!status && is_ours(link) && bytes)
            status =
                SELVI_PUSH(&it->messages,
                           ((selvi_nccl_message){link->rank, direction == SELVI_OUT,
                                                 selvi_channel_address(channel, link, direction, 0), bytes}));
    }
    return status;
}

static selv_status nccl_open(selvi_connection *connection) {
    nccl_connection *const it = (nccl_connection *)connection;
    selvi_channel *const channel = connection->channel;
    selv_status status = SELV_OK;
    it->nccl = channel->options.world->nccl;
    it->watchdog.poll = poll;
    SELVI_EACH(link, &channel->links) {
        if (status || link->transport || channel->options.on_host) continue;
        link->transport = SELV_TRANSPORT_NCCL;
        link->stream_ordered = channel->remote[SELVI_OUT] = channel->remote[SELVI_IN] = true;
        status = selvi_nccl_add_neighbour(it->nccl, link->rank);
    }
    for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++)
        status = lay_out(it, direction);
    if (!status) status = selvi_event_create(&channel->context->device, &it->packed);
    return status ? status : selvi_event_create(&channel->context->device, &it->arrived);
}

/* NCCL connects two ranks at their first message, and blocks the host until both are there. */
static selv_status nccl_connect(selvi_connection *connection) {
    const nccl_connection *const it = (nccl_connection *)connection;
    const selv_status status = selvi_nccl_transfer(it->nccl, it->messages.at, it->messages.count);
    selvi_nccl_watch(it->nccl, selvi_nccl_stream(it->nccl));
    return status ? status : selvi_stream_synchronize(selvi_nccl_stream(it->nccl));
}

static void nccl_begin(selvi_connection *connection) {
    if (!connection->channel->options.world->checked) return;
    SELVI_EACH(link, &connection->channel->links) {
        if (is_ours(link))
            link->place = selvi_nccl_count_round(((nccl_connection *)connection)->nccl, link->rank);
    }
}

/* The last unpacking has followed that round's sends too. */
static selv_status nccl_acquire(selvi_connection *connection, selv_stream *stream) {
    return selvi_pending_follow(stream->device, connection->channel->unpacking, stream);
}

static selv_status nccl_packed(selvi_connection *connection, selv_stream *stream, bool head) {
    nccl_connection *const it = (nccl_connection *)connection;
    selv_stream *const carrier = selvi_nccl_stream(it->nccl);
    if (head || !it->messages.count) return SELV_OK;
    selv_status status = selvi_event_record(&it->packed, stream);
    if (!status) status = selvi_stream_wait(carrier, &it->packed);
    if (!status) status = selvi_nccl_transfer(it->nccl, it->messages.at, it->messages.count);
    return status ? status : selvi_event_record(&it->arrived, carrier);
}

static selv_status nccl_check(selvi_connection *connection) {
    return selvi_nccl_check(((nccl_connection *)connection)->nccl, true);
}

static selv_status nccl_test(selvi_connection *connection, SELV_UNUSED_ int direction, int *awaited) {
    nccl_connection *const it = (nccl_connection *)connection;
    bool arrived = true;
    const selv_status status =
        selvi_event_test(&connection->channel->context->device, &it->arrived, &arrived);
    if (!arrived) *awaited = suspect(it);
    return status ? status : nccl_check(connection);
}

static selv_status nccl_finish(selvi_connection *connection, selv_stream *stream) {
    return selvi_stream_wait(stream, &((nccl_connection *)connection)->arrived);
}

static void nccl_end(selvi_connection *connection, selv_stream *stream) {
    nccl_connection *const it = (nccl_connection *)connection;
    if (stream->bit && it->messages.count) selvi_watchdog_start(&it->watchdog, stream);
}

static void nccl_release(selvi_connection *connection) {
    nccl_connection *const it = (nccl_connection *)connection;
    selvi_watchdog_stop(&it->watchdog, &connection->channel->context->device);
    selvi_nccl_abort(it->nccl, selvi_mpi_running());
}

static bool nccl_close(selvi_connection *connection) {
    nccl_connection *const it = (nccl_connection *)connection;
    selvi_channel *const channel = connection->channel;
    selvi_device *const device = &channel->context->device;
    selvi_pending_follow(device, channel->unpacking, NULL);
    selvi_watchdog_stop(&it->watchdog, device);
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++)
        selvi_buffer_free(&it->buffers[direction], channel->streams);
    selvi_event_destroy(device, &it->packed);
    selvi_event_destroy(device, &it->arrived);
    free(it->messages.at);
    return true;
}

const selvi_transport selvi_nccl_transport = {.id = SELV_TRANSPORT_NCCL,
                                              .size = sizeof(nccl_connection),
                                              .out_of_reach = "the arrays are in host memory",
                                              .prepare = selvi_nccl_open,
                                              .open = nccl_open,
                                              .connect = nccl_connect,
                                              .begin = nccl_begin,
                                              .acquire = nccl_acquire,
                                              .packed = nccl_packed,
                                              .test = nccl_test,
                                              .check = nccl_check,
                                              .finish = nccl_finish,
                                              .end = nccl_end,
                                              .release = nccl_release,
                                              .close = nccl_close};
