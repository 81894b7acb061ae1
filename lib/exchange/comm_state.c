#include "exchange/comm_state.h"

static selv_status check_forced(const selvi_rig *rig, const selvi_peer *peer) {
    const selvi_carrier *const carrier = &rig->carrier;
    if (carrier->forced == SELV_TRANSPORT_SELF)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the transport self cannot reach other ranks, but %s",
                          carrier->reason);
    if (carrier->forced != SELV_TRANSPORT_PEER) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the transport peer cannot reach rank %d (%s), but %s",
                      peer->rank, peer->reason ? peer->reason : "it is on another node", carrier->reason);
}

/* Whether MPI can be given the memory of the one array whose messages might be in place. */
static bool takes_array(const selvi_rig *rig, const selvi_exchange_spec *spec) {
    const selv_space space = selvi_array_space(spec->arrays[0]);
    return spec->on_host ||
           (!rig->carrier.staged && selvi_mpi_takes(rig->world, &rig->context->device, space) &&
            (space != SELV_SPACE_MANAGED || selvi_host_reaches(&rig->context->device, SELV_SPACE_DEVICE)));
}

static selv_status give_to_mpi(selvi_rig *rig, const selvi_exchange_spec *spec, selvi_peer *peer) {
    const selv_status status = check_forced(rig, peer);
    if (status) return status;
    peer->transport = rig->carrier.staged && !spec->on_host ? SELV_TRANSPORT_STAGED : SELV_TRANSPORT_DIRECT;
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++) {
        selvi_berth *const berth = &peer->berths[direction];
        int64_t *const end = &rig->channels[direction].bytes;
        if (berth->in_place && !rig->world->checked && takes_array(rig, spec)) continue;
        *berth = (selvi_berth){false, SELVI_SLOT_MPI, *end, berth->bytes};
        *end += (int64_t)selvi_round_up((size_t)berth->bytes, SELV_ALIGNMENT);
    }
    char *const refusal = peer->reason, both[3 * SELVI_REASON_SIZE] = "";
    if (!refusal) return SELV_OK;
    selvi_append(both, sizeof both, "it cannot be linked: %s; %s", refusal, rig->carrier.reason);
    free(refusal);
    return (peer->reason = selvi_strdup(both)) ? SELV_OK : SELV_ERR_MEMORY;
}

static selv_status loop_back(selvi_rig *rig, const selvi_exchange_spec *spec, selvi_peer *peer) {
    const int64_t bytes = peer->berths[SELVI_IN].bytes;
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++)
        peer->berths[direction] = (selvi_berth){false, SELVI_SLOT_LOOP, 0, bytes};
    if (peer->transport == SELV_TRANSPORT_SELF) return SELV_OK;
    const selv_array_options options =
        SELV_ARRAY(.record = &selv_i64_record, .extent = {selvi_ceil_div(bytes, sizeof(int64_t))},
                   .space = spec->on_host ? SELV_SPACE_HOST : SELV_SPACE_DEVICE,
                   .contents = SELV_CONTENTS_UNSET, .name = "send buffers");
    return selv_array_create(rig->context, &options, &rig->loop);
}

static selv_status equip(selvi_rig *rig, const selvi_exchange_spec *spec) {
    selvi_hold *const hold = &rig->hold;
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++) {
        hold->count[direction] = SELVI_SLOT_WINDOW;
        rig->channels[direction] = (selvi_channel){rig->context, rig->world,    direction,
                                                   rig->tag,     spec->on_host, .cut = rig->carrier.staged};
    }
    selv_status status = rig->carrier.linked ? selvi_rig_link(rig, spec->on_host) : SELV_OK;
    SELVI_EACH(peer, &rig->peers) {
        const bool self = peer->rank == rig->world->rank;
        if (!status && self) status = loop_back(rig, spec, peer);
        if (!status && !peer->transport) status = give_to_mpi(rig, spec, peer);
        rig->packs |= !self && (peer->berths[SELVI_OUT].bytes || peer->berths[SELVI_IN].in_place);
    }
    for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++) {
        status = selvi_channel_open(&rig->channels[direction], &rig->peers, spec->slots);
        for (int parity = 0; parity < 2; parity++) {
            hold->spans[parity][direction][SELVI_SLOT_MPI] = rig->channels[direction].buffer;
            if (rig->loop) hold->spans[parity][direction][SELVI_SLOT_LOOP] = *rig->loop->spans;
        }
    }
    if (rig->channels[SELVI_OUT].stage_count > 1) hold->head = rig->channels[SELVI_OUT].stages->end;
    return status ? status : rig->kind->stow(spec, &rig->cargo, &rig->peers, hold);
}

selv_status selvi_rig_create(const selvi_exchange_spec *spec, selvi_world *world,
                             const selvi_carrier *carrier, selv_status status, selvi_facts *facts,
                             selvi_rig **rig) {
    selvi_rig *made = NULL;
    if (!status) status = SELVI_NEW(made, 1);
    if (!status) {
        made->context = spec->plan->context;
        made->world = world;
        made->carrier = *carrier;
        made->kind = spec->plan->grid ? &selvi_boxes : &selvi_listed;
        status = selvi_tag_peek(world, &made->tag);
        selvi_fact_hashed(facts, "the transport", 2U * carrier->linked + carrier->staged);
        selvi_fact_hashed(facts, "which exchanges have been destroyed", (uint64_t)made->tag);
    }
    if (!status) status = made->kind->measure(spec, &made->cargo, &made->peers);
    status = selvi_agree(world, status, facts);
    if (!status) status = selvi_tag_agree(world, &made->tag);
    if (!status) status = selvi_agree(world, equip(made, spec), facts);
    if (status) {
        selvi_rig_destroy(made);
        return status;
    }
    selvi_tag_take(world, made->tag);
    made->holds_tag = true;
    *rig = made;
    return SELV_OK;
}

bool selvi_rig_destroy(selvi_rig *rig) {
    if (!rig) return true;
    bool over = true;
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++)
        over &= selvi_channel_close(&rig->channels[direction]);
    selvi_cargo_finish(&rig->cargo);
    selv_array_release(rig->loop);
    selvi_rig_unlink(rig);
    if (rig->holds_tag) selvi_tag_return(rig->world, rig->tag);
    SELVI_EACH(peer, &rig->peers) free(peer->reason);
    free(rig->peers.at);
    free(rig);
    return over;
}

const char *selvi_rig_reason(const selvi_rig *rig, const selvi_peer *peer) {
    if (peer->rank == rig->world->rank)
        return rig->loop ? "the peer is this rank, and the options, the lists or SELV_CHECK call for a buffer"
                         : "the peer is this rank";
    if (peer->reason) return peer->reason;
    if (peer->transport == SELV_TRANSPORT_DIRECT && rig->channels->on_host)
        return "the arrays are in host memory";
    return peer->transport != SELV_TRANSPORT_PEER || rig->carrier.forced || rig->carrier.tuned
               ? rig->carrier.reason
               : "it is on this node, and its memory can be mapped";
}
