/*
 * The transport `peer`: a rank maps the receive buffer of a neighbour on its node, and packs straight into
 * it. A ready signal goes each way in every round, even if the data goes only one way. It is a flag in shared
 * memory. MPI carries it for a channel of one round, and where the two ranks can share no host memory.
 *
 * The buffer has a half for even rounds and a half for odd ones. A signal says both that the round's data is
 * there and that the round before has been unpacked. So a half is always known to be free by the time it is
 * packed again.
 */
#include "transport/peer.h"
#include "mpi/node.h"

static uint32_t add_halves(selvi_channel *channel, int direction, const char *start, int64_t half,
                           int64_t bytes) {
    return selvi_channel_add_buffer(channel, direction, (selv_span){start, (size_t)bytes},
                                    (selv_span){start + half, (size_t)bytes});
}

static selv_status take_link(selvi_peer_connection *peer, selvi_peer_link *it, uint32_t receive_slot) {
    static const uint64_t word = 0;
    static const selv_span signal = {&word, sizeof word};
    selvi_channel *const channel = peer->mpi.base.channel;
    selvi_link *const link = it->link;
    selvi_message_place *const out = &link->message[SELVI_OUT], *const in = &link->message[SELVI_IN];
    link->transport = SELV_TRANSPORT_PEER;
    if (!channel->options.choice.forced && !channel->options.choice.tuned)
        link->reason = "it is on this node, and its memory can be mapped";
    *in = (selvi_message_place){.slot = receive_slot, .offset = it->ours.offset, .bytes = in->bytes};
    *out = (selvi_message_place){.bytes = out->bytes};
    if (it->mapping)
        out->slot = add_halves(channel, SELVI_OUT, it->mapping->start + it->theirs.offset, it->theirs.half,
                               out->bytes);
    link->stream_ordered = link->has_flags && peer->signals.on_device;
    if (link->has_flags) return SELV_OK;
    const selvi_mpi_message sent = {link->rank, &signal, 0, sizeof word, .ready = &channel->packed};
    const selvi_mpi_message received = {link->rank, &peer->mpi_signals,
                                        (char *)&it->signal - (char *)peer->links.at, .bytes = sizeof word};
    const selv_status status = SELVI_PUSH(&peer->mpi.lists[SELVI_OUT].messages, sent);
    return status ? status : SELVI_PUSH(&peer->mpi.lists[SELVI_IN].messages, received);
}

static selv_status take_links(selvi_peer_connection *peer) {
    selvi_channel *const channel = peer->mpi.base.channel;
    const uint32_t receive_slot = (uint32_t)channel->slot_count[SELVI_IN];
    const selv_span buffer = peer->buffer;
    selv_status status = selvi_signals_open(&peer->signals, channel);
    peer->mpi_signals = (selv_span){peer->links.at, peer->links.count * sizeof *peer->links.at};
    SELVI_EACH(it, &peer->links) {
        if (status) break;
        if (!selvi_peer_is_refused(it))
            status = take_link(peer, it, receive_slot);
        else if (!(it->link->refusal =
                       selvi_strdup(*it->ours.refusal ? it->ours.refusal : it->theirs.refusal)))
            status = SELV_ERR_MEMORY;
    }
    const int64_t half = peer->links.at->ours.half;
    if (buffer.start && peer->mpi.lists[SELVI_IN].messages.count + peer->signals.links.count)
        add_halves(channel, SELVI_IN, buffer.start, half, (int64_t)buffer.bytes - half);
    return status ? status : selvi_mpi_make_requests(&peer->mpi);
}

static selv_status peer_open(selvi_connection *connection) {
    selvi_peer_connection *const peer = (selvi_peer_connection *)connection;
    SELVI_EACH(link, &connection->channel->links) {
        const selvi_local_rank *const local =
            selvi_local_rank_of(connection->channel->options.world, link->rank);
        if (link->transport || !local) continue;
        if (*local->refusal ? !(link->refusal = selvi_strdup(local->refusal))
                            : SELVI_PUSH(&peer->links, (selvi_peer_link){.link = link}))
            return SELV_ERR_MEMORY;
    }
    if (!peer->links.at) return SELV_OK;
    const selv_status status = selvi_peer_shake_hands(peer);
    return status ? status : take_links(peer);
}

static selvi_signals *signals_of(selvi_connection *connection) {
    return &((selvi_peer_connection *)connection)->signals;
}

static void peer_begin(selvi_connection *connection) {
    selvi_signals_begin(signals_of(connection));
}

static selv_status peer_acquire(selvi_connection *connection, selv_stream *stream) {
    return selvi_signals_acquire(signals_of(connection), stream);
}

static selv_status peer_packed(selvi_connection *connection, selv_stream *stream, bool head) {
    return head ? SELV_OK : selvi_signals_packed(signals_of(connection), stream);
}

static selv_status peer_send(selvi_connection *connection, bool wait, bool *all) {
    const selv_status status = selvi_signals_send(signals_of(connection), wait, all);
    return status ? status : selvi_mpi_send(connection, wait, all);
}

static selv_status peer_test(selvi_connection *connection, int direction, int *awaited) {
    const selv_status status = selvi_signals_test(signals_of(connection), direction, awaited);
    return status ? status : selvi_mpi_test(connection, direction, awaited);
}

static selv_status peer_check(selvi_connection *connection) {
    return selvi_signals_check(signals_of(connection));
}

static selv_status peer_finish(selvi_connection *connection, selv_stream *stream) {
    return selvi_signals_finish(signals_of(connection), stream);
}

static void peer_end(selvi_connection *connection, selv_stream *stream) {
    selvi_signals_end(signals_of(connection), stream);
}

static void peer_release(selvi_connection *connection) {
    selvi_signals_release(signals_of(connection));
}

static void peer_abort(selvi_connection *connection, bool receives) {
    selvi_signals_abort(signals_of(connection));
    selvi_mpi_abort(connection, receives);
}

/* A signal is sent from static memory, so an open send holds nothing. */
static bool peer_close(selvi_connection *connection) {
    selvi_peer_connection *const peer = (selvi_peer_connection *)connection;
    const selvi_channel *const channel = connection->channel;
    selvi_signals_close(&peer->signals);
    selvi_mpi_free_requests(&peer->mpi);
    SELVI_EACH(it, &peer->links)
        selvi_ipc_release(&channel->context->ipc, it->mapping, channel->options.keeps_mappings);
    selvi_buffer_free(&peer->owned, channel->streams);
    free(peer->links.at);
    return true;
}

const selvi_transport selvi_peer_transport = {.id = SELV_TRANSPORT_PEER,
                                              .size = sizeof(selvi_peer_connection),
                                              .out_of_reach = "it is on another node",
                                              .open = peer_open,
                                              .begin = peer_begin,
                                              .acquire = peer_acquire,
                                              .receive = selvi_mpi_receive,
                                              .packed = peer_packed,
                                              .send = peer_send,
                                              .test = peer_test,
                                              .check = peer_check,
                                              .finish = peer_finish,
                                              .end = peer_end,
                                              .release = peer_release,
                                              .abort = peer_abort,
                                              .close = peer_close};
