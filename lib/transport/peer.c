/*
 * The transport `peer`: a rank maps the receive buffer of a neighbour on its node, and packs straight into
 * it. MPI carries only a ready signal each way, in every round, even if the data goes only one way.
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
    const selvi_mpi_message sent = {link->rank, &signal, 0, sizeof word, .ready = &channel->packed};
    const selvi_mpi_message received = {link->rank, &peer->signals,
                                        (char *)&it->signal - (char *)peer->links.at, .bytes = sizeof word};
    const selv_status status = SELVI_PUSH(&peer->mpi.lists[SELVI_OUT].messages, sent);
    return status ? status : SELVI_PUSH(&peer->mpi.lists[SELVI_IN].messages, received);
}

static selv_status take_links(selvi_peer_connection *peer) {
    selvi_channel *const channel = peer->mpi.base.channel;
    const uint32_t receive_slot = (uint32_t)channel->slot_count[SELVI_IN];
    const selv_span buffer = peer->buffer;
    selv_status status = SELV_OK;
    peer->signals = (selv_span){peer->links.at, peer->links.count * sizeof *peer->links.at};
    SELVI_EACH(it, &peer->links) {
        if (status) break;
        if (!selvi_peer_is_refused(it))
            status = take_link(peer, it, receive_slot);
        else if (!(it->link->refusal =
                       selvi_strdup(*it->ours.refusal ? it->ours.refusal : it->theirs.refusal)))
            status = SELV_ERR_MEMORY;
    }
    const int64_t half = peer->links.at->ours.half;
    if (buffer.start && peer->mpi.lists[SELVI_IN].messages.count)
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

/* A signal is sent from static memory, so an open send holds nothing. */
static bool peer_close(selvi_connection *connection) {
    selvi_peer_connection *const peer = (selvi_peer_connection *)connection;
    const selvi_channel *const channel = connection->channel;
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
                                              .receive = selvi_mpi_receive,
                                              .send = selvi_mpi_send,
                                              .test = selvi_mpi_test,
                                              .abort = selvi_mpi_abort,
                                              .close = peer_close};
