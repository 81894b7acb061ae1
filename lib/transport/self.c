/* The transport `self`: the link from a rank to itself. The caller copies directly, or packs into the buffer
 * that it unpacks. */
#include "transport/transport.h"

typedef struct self_connection {
    selvi_connection base;
    selvi_message_buffer buffer;
} self_connection;

static selv_status add_buffer(self_connection *self, selvi_link *link) {
    selvi_channel *const channel = self->base.channel;
    const selvi_buffer_request request = {selvi_message_pool(channel->options.on_host),
                                          link->message[SELVI_IN].bytes, .name = "send buffers"};
    const selv_status status = selvi_buffer_allocate(channel->context, request, &self->buffer);
    for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++)
        link->message[direction].slot =
            selvi_channel_add_buffer(channel, direction, self->buffer.span, self->buffer.span);
    return status;
}

/* A buffered link is reported as `peer`, since the rank packs straight into the receiver's buffer. */
static selv_status self_open(selvi_connection *connection) {
    SELVI_EACH(link, &connection->channel->links) {
        if (link->rank != connection->channel->options.world->rank) continue;
        link->transport = link->unbuffered ? SELV_TRANSPORT_SELF : SELV_TRANSPORT_PEER;
        link->reason = link->unbuffered
                           ? "it is this rank"
                           : "it is this rank, and the options, the lists or SELV_CHECK call for a buffer";
        for (int direction = 0; direction < SELVI_DIRECTIONS; direction++)
            link->message[direction] = (selvi_message_place){.bytes = link->message[SELVI_IN].bytes};
        return link->unbuffered ? SELV_OK : add_buffer((self_connection *)connection, link);
    }
    return SELV_OK;
}

static selv_status self_acquire(selvi_connection *connection, selv_stream *stream) {
    if (!((self_connection *)connection)->buffer.pool) return SELV_OK;
    return selvi_pending_follow(stream->device, connection->channel->unpacking, stream);
}

static bool self_close(selvi_connection *connection) {
    selvi_buffer_free(&((self_connection *)connection)->buffer, connection->channel->streams);
    return true;
}

const selvi_transport selvi_self_transport = {.id = SELV_TRANSPORT_SELF,
                                              .size = sizeof(self_connection),
                                              .out_of_reach = "it is another rank",
                                              .open = self_open,
                                              .acquire = self_acquire,
                                              .close = self_close};
