/* The cargo of a halo plan. A message holds its items in order, and each item's regions in order. */
#include "exchange/packer.h"

typedef struct loader {
    const selvi_exchange_spec *spec;
    uint32_t first_slot[SELV_MAX_EXCHANGE_ARRAYS], peer;
    int64_t bytes; /* of the message so far */
    selvi_regions regions;
    selvi_cargo *cargo;
} loader;

static const selvi_storage *storage_of(const loader *job, const selvi_item *item) {
    return &job->spec->arrays[item->array]->storage;
}

static selvi_slot_column site_of(const loader *job, const selvi_item *item, selvi_run part,
                                 const selv_box *box) {
    return selvi_stored_column(storage_of(job, item), job->first_slot[item->array], part, box->lo);
}

/* In reverse these are part of the unpacking, because each cell is folded by one thread of one launch. */
static selv_status load_local(loader *job, const selvi_item *item, const selvi_region *region) {
    const bool reverse = job->spec->reverse;
    const selv_box *const to = reverse ? &region->cells : &region->ghosts;
    const selv_box *const from = reverse ? &region->ghosts : &region->cells;
    job->bytes += selvi_box_volume(to) * item->run.count * selvi_type_size(item->run.type);
    SELVI_EACH_PART(part, item->run, storage_of(job, item), NULL) {
        if (!selvi_storage_holds(storage_of(job, item), part)) continue;
        const selvi_piece piece = {part, *to, site_of(job, item, part, to), site_of(job, item, part, from)};
        if (SELVI_PUSH(&job->cargo->pieces[reverse ? SELVI_STEP_UNPACK : SELVI_STEP_SELF], piece))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

/* The parts of a run follow each other in the message as the whole run's scalars would. */
static selv_status load_packed(loader *job, const selvi_item *item, const selv_box *box, int direction) {
    SELVI_EACH_PART(part, item->run, storage_of(job, item), NULL) {
        const selvi_slot_column packed = selvi_packed_column(job->peer, part, box, &job->bytes);
        if (!selvi_storage_holds(storage_of(job, item), part)) continue;
        const selvi_slot_column stored = site_of(job, item, part, box);
        const selvi_piece piece = {part, *box, direction == SELVI_OUT ? packed : stored,
                                   direction == SELVI_OUT ? stored : packed};
        if (SELVI_PUSH(&job->cargo->pieces[direction == SELVI_OUT ? SELVI_STEP_PACK : SELVI_STEP_UNPACK],
                       piece))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status load_way(loader *job, selvi_peer *peer, int direction) {
    const selv_plan *const plan = job->spec->plan;
    const int rank = plan->grid->rank;
    const bool our_ghosts = (direction == SELVI_IN) == !job->spec->reverse,
               local = peer->transport == SELV_TRANSPORT_SELF;
    unsigned listed = SELVI_STAGGERINGS;
    selv_status status = SELV_OK;
    job->bytes = 0;
    SELVI_EACH(item, &job->spec->items) {
        const unsigned staggered = job->spec->arrays[item->array]->staggered;
        if (!status && staggered != listed)
            status = selvi_plan_regions(plan, staggered, our_ghosts ? rank : peer->rank,
                                        our_ghosts ? peer->rank : rank, &job->regions);
        listed = staggered;
        SELVI_EACH(region, &job->regions) {
            if (status || !(region->side & item->sides)) continue;
            status = local ? load_local(job, item, region)
                           : load_packed(job, item, our_ghosts ? &region->ghosts : &region->cells, direction);
        }
    }
    if (local) peer->berths[SELVI_OUT].bytes = peer->berths[SELVI_IN].bytes = job->bytes;
    return status || local ? status : selvi_berth_size(&peer->berths[direction], job->bytes, peer->rank);
}

static selv_status measure(const selvi_exchange_spec *spec, selvi_cargo *cargo, selvi_peers *peers) {
    const selv_plan *const plan = spec->plan;
    loader job = {.spec = spec, .cargo = cargo};
    for (size_t i = 1; i < spec->count; i++)
        job.first_slot[i] = job.first_slot[i - 1] + (uint32_t)spec->arrays[i - 1]->storage.slots;
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && n < plan->near.count; n++) {
        selvi_peer peer = {.rank = plan->near.at[n]};
        if (peer.rank == plan->grid->rank)
            peer.transport = spec->buffer_self ? SELV_TRANSPORT_PEER : SELV_TRANSPORT_SELF;
        job.peer = (uint32_t)peers->count;
        if (peer.transport != SELV_TRANSPORT_SELF) status = load_way(&job, &peer, SELVI_OUT);
        if (!status) status = load_way(&job, &peer, SELVI_IN);
        if (!status && (peer.berths[SELVI_OUT].bytes || peer.berths[SELVI_IN].bytes))
            status = SELVI_PUSH(peers, peer);
    }
    free(job.regions.at);
    return status;
}

static void moor(const selvi_exchange_spec *spec, const selvi_peers *peers, int direction,
                 selvi_slot_column *site) {
    if (!site->packed) return;
    const selvi_berth *const berth = &peers->at[site->slot].berths[direction];
    site->slot = (uint32_t)spec->slot_count + berth->slot;
    site->offset += berth->offset;
}

static selv_status stow(const selvi_exchange_spec *spec, selvi_cargo *cargo, const selvi_peers *peers,
                        const selvi_hold *hold) {
    selv_allocator *const tables = spec->on_host ? NULL : &spec->plan->context->allocators[SELVI_TABLES];
    selvi_pieces *const pack = &cargo->pieces[SELVI_STEP_PACK];
    size_t kept = 0;
    SELVI_EACH(piece, &cargo->pieces[SELVI_STEP_UNPACK]) moor(spec, peers, SELVI_IN, &piece->from);
    SELVI_EACH(piece, pack) {
        moor(spec, peers, SELVI_OUT, &piece->to);
        if (piece->to.slot != spec->slot_count + SELVI_SLOT_MPI || piece->to.offset >= hold->head)
            pack->at[kept++] = *piece;
        else if (SELVI_PUSH(&cargo->pieces[SELVI_STEP_HEAD], *piece))
            return SELV_ERR_MEMORY;
    }
    pack->count = kept;
    selv_status status = SELV_OK;
    for (int step = 0; !status && step < SELVI_STEPS; step++) {
        status =
            selvi_move_plan(&cargo->pieces[step], step == SELVI_STEP_UNPACK ? spec->reverse : SELV_OP_REPLACE,
                            SELVI_MOVE_SPAN, true, tables, &cargo->moves[step]);
        free(cargo->pieces[step].at);
        cargo->pieces[step] = (selvi_pieces){0};
    }
    return status;
}

static selv_status move(selvi_cargo *cargo, selvi_step step, SELV_UNUSED_ unsigned parity,
                        selvi_runner *runner) {
    return selvi_move_run(&cargo->moves[step], runner->stream, runner->touched.at, runner->touched.count);
}

const selvi_cargo_kind selvi_boxes = {measure, stow, move};
