/* A message holds its items in order, and each item's regions in order. */
#include "exchange/cargo.h"

#include <limits.h>

typedef struct loader {
    const selv_plan *plan;
    selv_array *const *arrays;
    const uint32_t *first_slot; /* of each array, and last that of the buffer */
    size_t count;
    const selvi_items *items;
    bool reverse;
    selvi_regions regions;
    selvi_cargo *cargo;
} loader;

static const selvi_storage *storage_of(const loader *job, const selvi_item *item) {
    return &job->arrays[item->array]->storage;
}

static selvi_site site_of(const loader *job, const selvi_item *item, selvi_run part, const selv_box *box) {
    return selvi_site_stored(storage_of(job, item), job->first_slot[item->array], part, box->lo);
}

static selv_status load_local(loader *job, const selvi_item *item, const selvi_region *region,
                              selvi_peer *peer) {
    const selv_box *const to = job->reverse ? &region->cells : &region->ghosts;
    const selv_box *const from = job->reverse ? &region->ghosts : &region->cells;
    peer->bytes[SELVI_IN] += selvi_box_volume(to) * item->run.count * selvi_type_size(item->run.type);
    peer->bytes[SELVI_OUT] = peer->bytes[SELVI_IN];
    selvi_pieces *const pieces = job->reverse ? &job->cargo->pieces[SELVI_IN] : &job->cargo->local;
    SELVI_EACH_PART(part, item->run, storage_of(job, item), NULL) {
        const selvi_piece piece = {part, *to, site_of(job, item, part, to), site_of(job, item, part, from)};
        if (SELVI_PUSH(pieces, piece)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

/* The parts of a run follow each other in the message as the whole run's scalars would. */
static selv_status load_remote(loader *job, const selvi_item *item, const selv_box *box, int way) {
    SELVI_EACH_PART(part, item->run, storage_of(job, item), NULL) {
        const selvi_site stored = site_of(job, item, part, box);
        const selvi_site packed =
            selvi_site_packed(job->first_slot[job->count], part, box, &job->cargo->bytes[way]);
        const selvi_piece piece = {part, *box, way == SELVI_OUT ? packed : stored,
                                   way == SELVI_OUT ? stored : packed};
        if (SELVI_PUSH(&job->cargo->pieces[way], piece)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status load_way(loader *job, selvi_peer *peer, int way) {
    const int rank = job->plan->grid->rank;
    const bool our_ghosts = (way == SELVI_IN) != job->reverse;
    unsigned listed = SELVI_STAGGERINGS;
    selv_status status = SELV_OK;
    SELVI_EACH(item, job->items) {
        const unsigned staggered = job->arrays[item->array]->staggered;
        if (!status && staggered != listed)
            status = selvi_plan_regions(job->plan, staggered, our_ghosts ? rank : peer->rank,
                                        our_ghosts ? peer->rank : rank, &job->regions);
        listed = staggered;
        SELVI_EACH(region, &job->regions) {
            if (status || !(region->side & item->sides)) continue;
            status = peer->rank == rank
                         ? load_local(job, item, region, peer)
                         : load_remote(job, item, our_ghosts ? &region->ghosts : &region->cells, way);
        }
    }
    return status;
}

/* Messages are counted in 8-byte words, since MPI's counts are ints. */
static selv_status load_message(loader *job, selvi_peer *peer, int way) {
    int64_t *const end = &job->cargo->bytes[way];
    peer->at[way] = *end;
    const selv_status status = load_way(job, peer, way);
    peer->bytes[way] = (int64_t)selvi_round_up((size_t)(*end - peer->at[way]), sizeof(uint64_t));
    *end = (int64_t)selvi_round_up((size_t)*end, SELV_ALIGNMENT);
    if (status || peer->bytes[way] / (int64_t)sizeof(uint64_t) <= INT_MAX) return status;
    return SELVI_FAIL(SELV_ERR_OVERFLOW, "the message for rank %d would exceed 16 GiB", peer->rank);
}

selv_status selvi_cargo_load(const selv_plan *plan, selv_array *const *arrays, size_t count,
                             const selvi_items *items, bool reverse, selvi_cargo *cargo) {
    uint32_t first_slot[SELV_MAX_EXCHANGE_ARRAYS + 1] = {0};
    for (size_t i = 0; i < count; i++) first_slot[i + 1] = first_slot[i] + (uint32_t)arrays[i]->storage.slots;
    loader job = {plan, arrays, first_slot, count, items, reverse, {0}, cargo};
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && n < plan->near.count; n++) {
        selvi_peer peer = {.rank = plan->near.at[n]};
        if (peer.rank == plan->grid->rank) {
            status = load_way(&job, &peer, SELVI_IN);
        } else {
            status = load_message(&job, &peer, SELVI_OUT);
            if (!status) status = load_message(&job, &peer, SELVI_IN);
        }
        if (!status && (peer.bytes[SELVI_OUT] || peer.bytes[SELVI_IN]))
            status = SELVI_PUSH(&cargo->peers, peer);
    }
    free(job.regions.at);
    return status;
}

void selvi_cargo_finish(selvi_cargo *cargo) {
    free(cargo->peers.at);
    for (int way = 0; way < SELVI_WAYS; way++) free(cargo->pieces[way].at);
    free(cargo->local.at);
}
