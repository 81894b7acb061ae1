/*
 * The transport `peer`: a rank maps the receive buffer of a neighbour on its node, and packs straight into
 * it. MPI carries only a ready signal each way, in every round, even if the data goes only one way.
 *
 * The buffer has a half for even rounds and a half for odd ones. A signal says both that the round's data is
 * there and that the round before has been unpacked. So a half is always known to be free by the time it is
 * packed again.
 */
#include "mpi/node.h"
#include "transport/messages.h"

#include <string.h>

/* What each end tells the other: first where to put its messages, and then whether it could map that. */
typedef struct offer {
    uint64_t backend;
    selvi_ipc_handle handle;
    int64_t offset, half;
    bool mapped_anew;
    char refusal[SELVI_REASON_SIZE]; /* empty if there is none */
} offer;

_Static_assert(sizeof(offer) <= SELVI_LONGEST_HANDSHAKE, "a rank that has failed can take an offer");

/* A link to another rank of the node. */
typedef struct local_link {
    selvi_link *link;
    offer ours, theirs;
    MPI_Request requests[SELVI_DIRECTIONS];
    bool answers; /* neither end refused the first offer, so a second follows */
    selvi_ipc_mapping *mapping;
    uint64_t signal; /* where the neighbour's arrives */
} local_link;

typedef struct peer_connection {
    selvi_mpi_connection mpi;
    selv_span buffer; /* for receiving: the caller's if others can map that, and otherwise `owned` */
    selvi_message_buffer owned;
    SELVI_LIST(local_link) links;
    selv_span signals; /* spans `links` */
} peer_connection;

static void refuse(offer *it, const selvi_world *world, const char *cause) {
    if (!*it->refusal) selvi_append(it->refusal, sizeof it->refusal, "on rank %d, %s", world->rank, cause);
}

static bool is_refused(const local_link *it) {
    return *it->ours.refusal || *it->theirs.refusal;
}

static int64_t padded_size(const selvi_link *link) {
    return (int64_t)selvi_round_up((size_t)link->message[SELVI_IN].bytes, SELV_ALIGNMENT);
}

/* Reserves the receive buffer, and writes the part of the offer that is the same for all neighbours. */
static void make_offer(peer_connection *peer, offer *ours) {
    const selvi_channel *const channel = peer->mpi.base.channel;
    const selvi_channel_options *const options = &channel->options;
    const selv_span given = options->buffers[SELVI_IN];
    int64_t bytes = 0;
    SELVI_EACH(it, &peer->links) bytes += padded_size(it->link);
    const selvi_buffer_request request = {SELVI_PEER_BUFFERS, options->repeats ? 2 * bytes : bytes,
                                          "receive buffers", .varies = !options->repeats};
    ours->backend = selvi_mix_text(0, channel->context->device.ops->name);
    ours->half = options->repeats ? bytes : 0;
    if (!channel->context->device.ops->share)
        refuse(ours, options->world, "the back end shares no memory");
    else if (options->on_host)
        refuse(ours, options->world, "the arrays are in host memory");
    else if (given.start && selvi_ipc_is_shared(&channel->context->ipc, given.start))
        peer->buffer = given;
    else if (bytes && selvi_buffer_allocate(channel->context, request, &peer->owned))
        refuse(ours, options->world, selvi_cause());
    if (peer->owned.pool) peer->buffer = peer->owned.span;
    if (peer->buffer.start) ours->handle = selvi_ipc_handle_of(&channel->context->ipc, peer->buffer.start);
}

/* Swaps the first offers, or the second. A neighbour that has failed already answers with an empty message,
 * which leaves the refusal that is put there beforehand. */
static selv_status swap_offers(peer_connection *peer, bool first) {
    MPI_Comm comm = peer->mpi.base.channel->options.world->comm;
    selv_status status = SELV_OK;
    SELVI_EACH(it, &peer->links) {
        it->requests[SELVI_OUT] = it->requests[SELVI_IN] = MPI_REQUEST_NULL;
        if (status || (!first && !it->answers)) continue;
        snprintf(it->theirs.refusal, sizeof it->theirs.refusal, "rank %d has failed", it->link->rank);
        status = SELVI_MPI(MPI_Irecv, &it->theirs, sizeof it->theirs, MPI_BYTE, it->link->rank,
                           SELVI_TAG_HANDSHAKE, comm, &it->requests[SELVI_IN]);
        if (!status)
            status = SELVI_MPI(MPI_Isend, &it->ours, sizeof it->ours, MPI_BYTE, it->link->rank,
                               SELVI_TAG_HANDSHAKE, comm, &it->requests[SELVI_OUT]);
    }
    SELVI_EACH(it, &peer->links) {
        MPI_Status ignored[SELVI_DIRECTIONS];
        status = selvi_still_failed(status, SELVI_MPI(MPI_Waitall, SELVI_DIRECTIONS, it->requests, ignored));
    }
    return status;
}

static void map_buffers(peer_connection *peer) {
    const selvi_channel *const channel = peer->mpi.base.channel;
    const selvi_world *const world = channel->options.world;
    size_t mapped = 0;
    SELVI_EACH(it, &peer->links) {
        if (!is_refused(it) && it->theirs.backend != it->ours.backend)
            refuse(&it->ours, world, "the back end is another");
        it->answers = !is_refused(it);
        if (!it->answers) continue;
        selvi_local_rank_of(world, it->link->rank)->linked = true;
        if (!it->link->message[SELVI_OUT].bytes) continue;
        if (mapped++ >= SELVI_MOST_MAPPED)
            refuse(&it->ours, world, "too many neighbours are linked already");
        else if (selvi_ipc_map(&channel->context->ipc, it->link->rank, &it->theirs.handle, &it->mapping,
                               &it->ours.mapped_anew))
            refuse(&it->ours, world, selvi_cause());
    }
}

/* The ends swap offers, map, and swap the outcomes, so that both take a link or neither does. */
static selv_status shake_hands(peer_connection *peer) {
    offer common;
    memset(&common, 0, sizeof common);
    make_offer(peer, &common);
    SELVI_EACH(it, &peer->links) {
        memcpy(&it->ours, &common, sizeof common);
        if (!peer->owned.pool) it->ours.offset = peer->buffer.start ? it->link->message[SELVI_IN].offset : 0;
        common.offset += padded_size(it->link);
    }
    selv_status status = swap_offers(peer, true);
    if (!status) map_buffers(peer);
    if (!status) status = swap_offers(peer, false);
    SELVI_EACH(it, &peer->links) {
        if (!status && it->answers && it->theirs.mapped_anew)
            selvi_ipc_count_mapping(&peer->mpi.base.channel->context->ipc, peer->buffer.start);
    }
    return status;
}

static uint32_t add_halves(selvi_channel *channel, int direction, const char *start, int64_t half,
                           int64_t bytes) {
    return selvi_channel_add_buffer(channel, direction, (selv_span){start, (size_t)bytes},
                                    (selv_span){start + half, (size_t)bytes});
}

static selv_status take_link(peer_connection *peer, local_link *it, uint32_t receive_slot) {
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

static selv_status take_links(peer_connection *peer) {
    selvi_channel *const channel = peer->mpi.base.channel;
    const uint32_t receive_slot = (uint32_t)channel->slot_count[SELVI_IN];
    const selv_span buffer = peer->buffer;
    selv_status status = SELV_OK;
    peer->signals = (selv_span){peer->links.at, peer->links.count * sizeof *peer->links.at};
    SELVI_EACH(it, &peer->links) {
        if (status) break;
        if (!is_refused(it))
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
    peer_connection *const peer = (peer_connection *)connection;
    SELVI_EACH(link, &connection->channel->links) {
        if (link->transport || !selvi_local_rank_of(connection->channel->options.world, link->rank)) continue;
        if (SELVI_PUSH(&peer->links, (local_link){.link = link})) return SELV_ERR_MEMORY;
    }
    if (!peer->links.at) return SELV_OK;
    const selv_status status = shake_hands(peer);
    return status ? status : take_links(peer);
}

/* A signal is sent from static memory, so an open send holds nothing. */
static bool peer_close(selvi_connection *connection) {
    peer_connection *const peer = (peer_connection *)connection;
    const selvi_channel *const channel = connection->channel;
    selvi_mpi_free_requests(&peer->mpi);
    SELVI_EACH(it, &peer->links)
        selvi_ipc_release(&channel->context->ipc, it->mapping, channel->options.keeps_mappings);
    selvi_buffer_free(&peer->owned, channel->streams);
    free(peer->links.at);
    return true;
}

const selvi_transport selvi_peer_transport = {.id = SELV_TRANSPORT_PEER,
                                              .size = sizeof(peer_connection),
                                              .out_of_reach = "it is on another node",
                                              .open = peer_open,
                                              .receive = selvi_mpi_receive,
                                              .send = selvi_mpi_send,
                                              .test = selvi_mpi_test,
                                              .abort = selvi_mpi_abort,
                                              .close = peer_close};
