/* How two ranks of a node map each other's receive buffers, and make sure that the mappings carry data. */
#include "mpi/node.h"
#include "transport/peer.h"

#include <string.h>

static void refuse(selvi_peer_offer *it, const selvi_world *world, const char *cause) {
    if (!*it->refusal) selvi_append(it->refusal, sizeof it->refusal, "on rank %d, %s", world->rank, cause);
}

static void refuse_for_good(selvi_peer_offer *it, const selvi_world *world, const char *cause) {
    refuse(it, world, cause);
    it->permanent = true;
}

static int64_t padded_size(const selvi_link *link) {
    return (int64_t)selvi_round_up((size_t)link->message[SELVI_IN].bytes, SELV_ALIGNMENT);
}

/* Reserves the receive buffer, and writes the part of the offer that is the same for all neighbours. */
static void make_offer(selvi_peer_connection *peer, selvi_peer_offer *ours) {
    const selvi_channel *const channel = peer->mpi.base.channel;
    const selvi_channel_options *const options = &channel->options;
    const selv_span given = options->buffers[SELVI_IN];
    int64_t bytes = 0;
    SELVI_EACH(it, &peer->links) bytes += padded_size(it->link);
    const selvi_buffer_request request = {SELVI_PEER_BUFFERS, options->repeats ? 2 * bytes : bytes,
                                          "receive buffers", .varies = !options->repeats || options->varies};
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

/* A neighbour that has failed already answers with an empty message,
 * which leaves the refusal that is put there beforehand. */
static selv_status swap_offers(selvi_peer_connection *peer) {
    MPI_Comm comm = peer->mpi.base.channel->options.world->comm;
    selv_status status = SELV_OK;
    SELVI_EACH(it, &peer->links) {
        it->requests[SELVI_OUT] = it->requests[SELVI_IN] = MPI_REQUEST_NULL;
        if (status || !it->talks) continue;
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

static void map_buffer(const selvi_channel *channel, selvi_peer_link *it) {
    selvi_peer_offer *const ours = &it->ours;
    const selv_status status = selvi_ipc_map(&channel->context->ipc, it->link->rank, &it->theirs.handle,
                                             &it->mapping, &ours->mapped_anew);
    if (status)
        (status == SELV_ERR_DEVICE ? refuse_for_good : refuse)(ours, channel->options.world, selvi_cause());
    if (status || it->mapping->verified || selvi_host_reaches(&channel->context->device, SELV_SPACE_DEVICE))
        return;
    const selv_span message = {it->mapping->start + it->theirs.offset,
                               (size_t)it->link->message[SELVI_OUT].bytes};
    if (selvi_probe_write(channel->context, message, &ours->probe))
        refuse(ours, channel->options.world, selvi_cause());
}

static void map_buffers(selvi_peer_connection *peer) {
    const selvi_channel *const channel = peer->mpi.base.channel;
    const selvi_world *const world = channel->options.world;
    size_t mapped = 0;
    SELVI_EACH(it, &peer->links) {
        if (!selvi_peer_is_refused(it) && it->theirs.backend != it->ours.backend)
            refuse(&it->ours, world, "the back end is another");
        it->talks = !selvi_peer_is_refused(it);
        if (!it->talks) continue;
        selvi_local_rank_of(world, it->link->rank)->linked = true;
        if (!it->theirs.flags.bytes || selvi_flags_map(&channel->context->flag_pages, it->link->rank,
                                                       &it->theirs.flags, &it->flags.flags[SELVI_OUT]))
            it->ours.flags.bytes = 0;
        if (!it->link->message[SELVI_OUT].bytes) continue;
        if (mapped++ >= SELVI_MOST_MAPPED)
            refuse(&it->ours, world, "too many neighbours are linked already");
        else
            map_buffer(channel, it);
    }
}

static void read_probes(selvi_peer_connection *peer) {
    const selvi_channel *const channel = peer->mpi.base.channel;
    SELVI_EACH(it, &peer->links) {
        bool arrived = true;
        if (it->talks && it->theirs.mapped_anew)
            selvi_ipc_count_mapping(&channel->context->ipc, peer->buffer.start);
        it->talks &= !selvi_peer_is_refused(it) && (it->ours.probe.count || it->theirs.probe.count);
        if (!it->talks || !it->theirs.probe.count) continue;
        if (selvi_probe_read(channel->context, (const char *)peer->buffer.start + it->ours.offset,
                             &it->theirs.probe, &arrived))
            refuse(&it->ours, channel->options.world, selvi_cause());
        else if (!arrived)
            refuse_for_good(&it->ours, channel->options.world, SELVI_LOST_WRITES);
    }
}

/* MPI would need the same mapping, so a pair whose mapping has failed for good is staged from now on. */
static void remember_outcome(selvi_world *world, const selvi_peer_link *it) {
    const selvi_peer_offer *const failed = it->ours.permanent     ? &it->ours
                                           : it->theirs.permanent ? &it->theirs
                                                                  : NULL;
    selvi_local_rank *const local = selvi_local_rank_of(world, it->link->rank);
    if (it->mapping && !selvi_peer_is_refused(it)) it->mapping->verified = true;
    if (!failed) return;
    memcpy(local->refusal, failed->refusal, sizeof local->refusal);
    world->stages_on_node = local->staged = true;
}

static selv_status settle_flags(selvi_peer_connection *peer, selvi_peer_link *it) {
    selvi_link_flags *const ours = it->flags.flags[SELVI_IN].on_host;
    it->link->has_flags = !selvi_peer_is_refused(it) && it->ours.flags.bytes && it->theirs.flags.bytes;
    it->flags.rank = it->link->rank;
    if (ours && !it->link->has_flags) ours->holders = 0;
    return it->link->has_flags ? selvi_signals_add(&peer->signals, it->flags) : SELV_OK;
}

/* The ends swap offers, map, and swap the outcomes. Only a new mapping adds a third swap, for its probe. */
selv_status selvi_peer_shake_hands(selvi_peer_connection *peer) {
    const selvi_channel *const channel = peer->mpi.base.channel;
    selvi_peer_offer common;
    memset(&common, 0, sizeof common);
    make_offer(peer, &common);
    SELVI_EACH(it, &peer->links) {
        memcpy(&it->ours, &common, sizeof common);
        if (!peer->owned.pool) it->ours.offset = peer->buffer.start ? it->link->message[SELVI_IN].offset : 0;
        common.offset += padded_size(it->link);
        it->talks = true;
        if (channel->options.repeats && !*common.refusal)
            selvi_flags_take(&channel->context->flag_pages, &it->flags.flags[SELVI_IN], &it->ours.flags);
    }
    selv_status status = swap_offers(peer);
    if (!status) map_buffers(peer);
    if (!status) status = swap_offers(peer);
    if (!status) read_probes(peer);
    if (!status) status = swap_offers(peer);
    if (status) return status;
    SELVI_EACH(it, &peer->links) {
        remember_outcome(channel->options.world, it);
        if (settle_flags(peer, it)) status = SELV_ERR_MEMORY;
    }
    return status;
}
