/* Where the data that MPI carries lies, and the parts in which it travels. */
#include "mpi/node.h"
#include "transport/messages.h"

/* Long enough that a part's fixed costs are a few percent of its time. */
enum { LEAST_PART = 512 << 10 };

/* MPI's counts are ints, and some networks take no more, such as Slingshot. */
enum { LONGEST_PART = 1 << 30 };

int64_t selvi_part_size(int64_t bytes) {
    const int64_t parts = SELVI_MIN(SELVI_MAX(bytes / LEAST_PART, 1), SELVI_MOST_PARTS);
    return (int64_t)selvi_round_up((size_t)selvi_ceil_div(bytes, parts), SELV_ALIGNMENT);
}

static bool is_staged_rank(const selvi_channel *channel, const selvi_link *link) {
    const selvi_local_rank *const local = selvi_local_rank_of(channel->options.world, link->rank);
    return local && local->staged;
}

bool selvi_mpi_wants_link(const selvi_mpi_connection *connection, const selvi_link *link) {
    return !link->transport &&
           (!connection->only_staged_ranks || is_staged_rank(connection->base.channel, link));
}

static selv_span given_buffer(const selvi_mpi_connection *connection, int direction) {
    return connection->only_staged_ranks ? (selv_span){0}
                                         : connection->base.channel->options.buffers[direction];
}

static selv_status list_parts(selvi_mpi_connection *connection, int direction, const selvi_link *link) {
    selvi_channel *const channel = connection->base.channel;
    const selvi_message_place *const whole = &link->message[direction];
    const selv_span *const buffer =
        whole->in_place ? &channel->options.arrays[whole->slot] : &connection->buffers[direction];
    const int64_t part = SELVI_MIN(channel->options.choice.splits || is_staged_rank(channel, link)
                                       ? selvi_part_size(whole->bytes)
                                       : whole->bytes,
                                   LONGEST_PART);
    for (int64_t at = 0; at < whole->bytes; at += part) {
        const selvi_mpi_message message = {link->rank, buffer, whole->offset + at,
                                           SELVI_MIN(part, whole->bytes - at), .ready = &channel->packed};
        if (SELVI_PUSH(&connection->lists[direction].messages, message)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status add_buffer(selvi_mpi_connection *connection, int direction, int64_t bytes) {
    selvi_channel *const channel = connection->base.channel;
    selv_span *const buffer = &connection->buffers[direction];
    const selvi_buffer_request request = {selvi_message_pool(channel->options.on_host), bytes,
                                          direction == SELVI_OUT ? "send buffers" : "receive buffers",
                                          .zero = direction == SELVI_OUT};
    *buffer = given_buffer(connection, direction);
    if (!buffer->start) {
        const selv_status status =
            selvi_buffer_allocate(channel->context, request, &connection->owned[direction]);
        if (status) return status;
        *buffer = connection->owned[direction].span;
    }
    selvi_channel_add_buffer(channel, direction, *buffer, *buffer);
    return SELV_OK;
}

static selv_status lay_out(selvi_mpi_connection *connection, int direction, bool in_place) {
    selvi_channel *const channel = connection->base.channel;
    const bool given = given_buffer(connection, direction).start;
    int64_t bytes = 0;
    SELVI_EACH(link, &channel->links) {
        selvi_message_place *const message = &link->message[direction];
        if (!selvi_mpi_wants_link(connection, link)) continue;
        if (!in_place || !message->in_place) {
            *message = (selvi_message_place){.slot = (uint32_t)channel->slot_count[direction],
                                             .offset = given ? message->offset : bytes,
                                             .bytes = message->bytes};
            bytes += (int64_t)selvi_round_up((size_t)message->bytes, SELV_ALIGNMENT);
        }
        if (list_parts(connection, direction, link)) return SELV_ERR_MEMORY;
    }
    return bytes ? add_buffer(connection, direction, bytes) : SELV_OK;
}

selv_status selvi_mpi_take_links(selvi_mpi_connection *connection, bool in_place) {
    selvi_channel *const channel = connection->base.channel;
    selv_status status = lay_out(connection, SELVI_OUT, in_place);
    if (!status) status = lay_out(connection, SELVI_IN, in_place);
    SELVI_EACH(link, &channel->links) {
        if (status || !selvi_mpi_wants_link(connection, link)) continue;
        link->transport = connection->base.transport->id;
        if (channel->options.repeats && !link->message[SELVI_IN].bytes)
            status = SELVI_PUSH(&connection->listeners.messages, (selvi_mpi_message){.rank = link->rank});
    }
    return status;
}

void selvi_mpi_free_buffers(selvi_mpi_connection *connection, bool sends_are_over) {
    const uint64_t streams = connection->base.channel->streams;
    if (sends_are_over) selvi_buffer_free(&connection->owned[SELVI_OUT], streams);
    selvi_buffer_free(&connection->owned[SELVI_IN], streams);
}
