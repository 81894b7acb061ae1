/* Links with the ranks of the node, each of which then packs straight into the other's window. */
#include "exchange/comm_state.h"

#include <string.h>

/* Where the sender is to put its messages. It also serves as the answer to one. */
typedef struct offer {
    uint64_t backend;
    selvi_ipc_handle handle;
    bool mapped_anew; /* the other's window, in an answer */
    int64_t offset, half;
    char refusal[SELVI_REASON_SIZE]; /* empty if there is none */
} offer;

static void refuse(offer *it, const selvi_world *world, const char *cause) {
    if (!*it->refusal) selvi_append(it->refusal, sizeof it->refusal, "on rank %d, %s", world->rank, cause);
}

static selv_status trade(const selvi_world *world, int rank, const offer *ours, offer *theirs) {
    return SELVI_MPI(MPI_Sendrecv, ours, sizeof *ours, MPI_BYTE, rank, SELVI_TAG_WINDOWS, theirs,
                     sizeof *theirs, MPI_BYTE, rank, SELVI_TAG_WINDOWS, world->comm, MPI_STATUS_IGNORE);
}

static int64_t room_for(const selvi_peer *peer) {
    return (int64_t)selvi_round_up((size_t)peer->berths[SELVI_IN].bytes, SELV_ALIGNMENT);
}

static selvi_local_rank *neighbour_of(const selvi_rig *rig, const selvi_peer *peer) {
    return peer->rank == rig->world->rank ? NULL : selvi_local_rank_of(rig->world, peer->rank);
}

static selv_allocator *windows_of(const selvi_rig *rig) {
    return &rig->context->allocators[SELVI_PEER_BUFFERS];
}

static selv_status take_window(selvi_rig *rig, size_t bytes) {
    void *start = NULL;
    const selv_status status = selvi_allocator_alloc(
        windows_of(rig), &(selvi_request){bytes, {.name = "receive buffers"}, true}, NULL, &start);
    rig->window = start;
    return status;
}

void selvi_rig_unlink(selvi_rig *rig) {
    SELVI_EACH(peer, &rig->peers) {
        selvi_ipc_release(&rig->context->ipc, peer->mapping);
        peer->mapping = NULL;
    }
    if (rig->window) selvi_allocator_free(windows_of(rig), rig->window, rig->streams, true);
    rig->window = NULL;
}

static offer open_window(selvi_rig *rig, bool on_host) {
    const selv_backend *const backend = rig->context->device.ops;
    offer ours;
    memset(&ours, 0, sizeof ours);
    ours.backend = selvi_mix_text(0, backend->name);
    SELVI_EACH(peer, &rig->peers) ours.half += neighbour_of(rig, peer) ? room_for(peer) : 0;
    if (!backend->share)
        refuse(&ours, rig->world, "the back end shares no memory");
    else if (on_host)
        refuse(&ours, rig->world, "the arrays are in host memory");
    else if (ours.half && take_window(rig, 2 * (size_t)ours.half))
        refuse(&ours, rig->world, selvi_cause());
    if (rig->window) ours.handle = selvi_ipc_handle_of(&rig->context->ipc, rig->window);
    return ours;
}

static void moor(selvi_rig *rig, selvi_peer *peer, const offer *ours, const offer *theirs,
                 const char *start) {
    selvi_hold *const hold = &rig->hold;
    selvi_berth *const out = &peer->berths[SELVI_OUT], *const in = &peer->berths[SELVI_IN];
    peer->transport = SELV_TRANSPORT_PEER;
    *in = (selvi_berth){false, SELVI_SLOT_WINDOW, ours->offset, in->bytes};
    *out = (selvi_berth){false, (uint32_t)hold->count[SELVI_OUT], 0, out->bytes};
    for (int parity = 0; parity < 2; parity++) {
        if (start)
            hold->spans[parity][SELVI_OUT][out->slot] =
                (selv_span){start + theirs->offset + parity * theirs->half, (size_t)out->bytes};
        if (rig->window)
            hold->spans[parity][SELVI_IN][SELVI_SLOT_WINDOW] =
                (selv_span){rig->window + parity * ours->half, (size_t)ours->half};
    }
    hold->count[SELVI_OUT] += start != NULL;
    hold->count[SELVI_IN] = SELVI_SLOT_WINDOW + 1;
}

/* The ends trade offers, map, and trade the outcomes, so that both link or neither does. */
static selv_status link_with(selvi_rig *rig, selvi_peer *peer, offer ours, selvi_local_rank *neighbour) {
    offer theirs;
    selv_status status = trade(rig->world, peer->rank, &ours, &theirs);
    if (status) return status;
    if (theirs.backend != ours.backend) refuse(&ours, rig->world, "the back end is another");
    if (!*ours.refusal && !*theirs.refusal) {
        neighbour->linked = true;
        if (rig->hold.count[SELVI_OUT] == SELVI_BUFFER_SLOTS)
            refuse(&ours, rig->world, "too many peers are linked already");
        if (!*ours.refusal && peer->berths[SELVI_OUT].bytes &&
            selvi_ipc_map(&rig->context->ipc, peer->rank, &theirs.handle, &peer->mapping, &ours.mapped_anew))
            refuse(&ours, rig->world, selvi_cause());
        status = trade(rig->world, peer->rank, &ours, &theirs);
        if (!status && theirs.mapped_anew) selvi_ipc_count_mapping(&rig->context->ipc, rig->window);
    }
    if (status) return status;
    if (*ours.refusal || *theirs.refusal)
        peer->reason = selvi_strdup(*ours.refusal ? ours.refusal : theirs.refusal);
    else
        moor(rig, peer, &ours, &theirs, peer->mapping ? peer->mapping->start : NULL);
    return peer->transport || peer->reason ? SELV_OK : SELV_ERR_MEMORY;
}

/* All ranks take their peers in rising order, so none waits in a circle. A failure must not make this rank
 * skip the rest. */
selv_status selvi_rig_link(selvi_rig *rig, bool on_host) {
    offer ours = open_window(rig, on_host);
    selv_status status = SELV_OK;
    SELVI_EACH(peer, &rig->peers) {
        selvi_local_rank *const neighbour = neighbour_of(rig, peer);
        if (!neighbour) continue;
        const selv_status outcome = link_with(rig, peer, ours, neighbour);
        if (!status) status = outcome;
        ours.offset += room_for(peer);
    }
    if (rig->hold.count[SELVI_IN] <= SELVI_SLOT_WINDOW) selvi_rig_unlink(rig);
    return status;
}
