/* The cargo of an index plan. A message holds entry after entry, and each entry its items in order. */
#include "exchange/cargo.h"
#include "steps.h"

static int side_of(const selvi_manifest *manifest, int way) {
    return (way == SELVI_IN) == !manifest->reverse ? SELVI_GHOSTS : SELVI_CELLS;
}

static const selvi_roll *roll_of(const selvi_manifest *manifest, int way) {
    return &manifest->plan->lists.rolls[side_of(manifest, way)];
}

static bool shifts(const selvi_manifest *manifest) {
    return manifest->any_shifted && !manifest->reverse;
}

static selv_status wire_up(const selvi_manifest *manifest, selvi_wire *wire) {
    uint32_t slot = 0, array = 0;
    SELVI_EACH(item, &manifest->items) {
        for (; array < item->array; array++) slot += (uint32_t)manifest->arrays[array]->storage.slots;
        const selvi_run position =
            shifts(manifest) && manifest->shifted[array] ? manifest->plan->lists.position : (selvi_run){0};
        if (selvi_wire_add(wire, &manifest->arrays[array]->storage, slot, item->run, position))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

/* MPI would write padding too, and what it reads must not change while it does. */
static selv_status size_up(const selvi_manifest *manifest, const selvi_wire *wire, int way,
                           selvi_peer *peer) {
    const selvi_roll *const roll = roll_of(manifest, way);
    const selvi_share *const share = selvi_shares_find(&roll->shares, peer->rank);
    selvi_berth *const berth = &peer->berths[way];
    const int64_t size = selvi_wire_size(wire);
    int64_t bytes = share ? share->count : 0;
    const selv_status status =
        selvi_berth_size(berth, selvi_scale(&bytes, size) ? bytes : INT64_MAX, peer->rank);
    if (status || !share || berth->bytes != bytes || wire->payload != size || manifest->plan->lists.overlap)
        return status;
    if (way == SELVI_IN ? manifest->reverse || roll->repeats : shifts(manifest)) return SELV_OK;
    berth->in_place =
        selvi_roll_run(roll, share) >= 0 && selvi_wire_lies_in_place(wire, &berth->slot, &berth->offset);
    if (berth->in_place) berth->offset += selvi_roll_run(roll, share) * size;
    return SELV_OK;
}

/* Only distinct ghosts that are nobody's source can be filled with no buffer. */
static selv_transport transport_to_self(const selvi_manifest *manifest) {
    const selvi_lists *const lists = &manifest->plan->lists;
    return manifest->buffer_self || manifest->reverse || lists->overlap || lists->rolls[SELVI_GHOSTS].repeats
               ? SELV_TRANSPORT_PEER
               : SELV_TRANSPORT_SELF;
}

static selv_status measure(const selvi_manifest *manifest, selvi_cargo *cargo, selvi_peers *peers) {
    const selvi_shares *const out = &roll_of(manifest, SELVI_OUT)->shares, *const in =
                                                                               &roll_of(manifest, SELVI_IN)
                                                                                    ->shares;
    selvi_world *world = NULL;
    selv_status status = selvi_world_of(manifest->plan->context, &world);
    if (!status) status = wire_up(manifest, &cargo->wire);
    for (size_t o = 0, i = 0; !status && (o < out->count || i < in->count);) {
        const int to = o < out->count ? out->at[o].rank : world->ranks,
                  from = i < in->count ? in->at[i].rank : world->ranks;
        selvi_peer peer = {.rank = SELVI_MIN(to, from)};
        o += to == peer.rank;
        i += from == peer.rank;
        if (peer.rank == world->rank) peer.transport = transport_to_self(manifest);
        for (int way = 0; !status && way < SELVI_WAYS; way++)
            status = size_up(manifest, &cargo->wire, way, &peer);
        if (!status) status = SELVI_PUSH(peers, peer);
    }
    return status;
}

typedef struct stower {
    const selvi_manifest *manifest;
    selvi_cargo *cargo;
    const selvi_peers *peers;
    const selvi_hold *hold;
    selvi_runner runner;
} stower;

/* A new place in the cargo's list of arrays. */
static selv_array **next_held(stower *job) {
    selvi_cargo *const cargo = job->cargo;
    cargo->held.at = selvi_grow(cargo->held.at, cargo->held.count, &cargo->held.room, sizeof(selv_array *));
    if (!cargo->held.at || cargo->held.count == cargo->held.room) return NULL;
    cargo->held.at[cargo->held.count] = NULL;
    return &cargo->held.at[cargo->held.count++];
}

/* One of the plan's lists, within reach. NULL stays NULL. */
static selv_status bring(stower *job, const selv_array *list, const int64_t **numbers) {
    selv_array **const near = list ? next_held(job) : NULL;
    if (!near) return list ? SELV_ERR_MEMORY : SELV_OK;
    const selv_status status =
        selvi_array_bring(list, &job->runner, job->runner.context->device.utility, near);
    *numbers = selvi_numbers(*near);
    return status;
}

static selv_status keep(stower *job, const void *words, int64_t count, const int64_t **numbers) {
    selv_array **const copy = next_held(job);
    const selv_status status =
        copy ? selvi_numbers_copy(&job->runner, words, count, "index plans", copy) : SELV_ERR_MEMORY;
    if (!status) *numbers = selvi_numbers(*copy);
    return status;
}

/* Fills the tables of both parities, and narrows the step to the entries that it has to move. */
static void list_legs(const stower *job, int way, int64_t *table, selvi_listed_step *step) {
    const selvi_shares *const shares = &roll_of(job->manifest, way)->shares;
    const size_t legs = shares->count;
    SELVI_EACH(peer, job->peers) {
        const selvi_share *const share = selvi_shares_find(shares, peer->rank);
        const selvi_berth *const berth = &peer->berths[way];
        if (!share) continue;
        const bool moved = !berth->in_place && peer->transport != SELV_TRANSPORT_SELF;
        for (size_t parity = 0, leg = (size_t)(share - shares->at); parity < 2; parity++, leg += 2 * legs) {
            table[leg] = share->first;
            if (moved)
                table[legs + leg] =
                    (int64_t)(uintptr_t)job->hold->spans[parity][way][berth->slot].start + berth->offset;
        }
        if (moved && !step->end) step->first = share->first;
        if (moved) step->end = share->first + share->count;
    }
}

static selv_status plan_legs(stower *job, int way, selvi_listed_step *step) {
    const size_t legs = roll_of(job->manifest, way)->shares.count;
    int64_t *table = NULL;
    if (SELVI_NEW(table, 4 * legs)) return SELV_ERR_MEMORY;
    list_legs(job, way, table, step);
    step->move.legs = (int64_t)legs;
    const selv_status status =
        step->end ? keep(job, table, 4 * (int64_t)legs, &step->move.leg_table) : SELV_OK;
    free(table);
    return status;
}

/* The head takes all entries up to the last that lies in its bytes. */
static void split_head(const stower *job, selvi_listed_step *head, selvi_listed_step *rest) {
    const int64_t size = selvi_wire_size(&job->cargo->wire);
    *head = *rest;
    head->end = head->first;
    SELVI_EACH(peer, job->peers) {
        const selvi_berth *const berth = &peer->berths[SELVI_OUT];
        const selvi_share *const share =
            selvi_shares_find(&roll_of(job->manifest, SELVI_OUT)->shares, peer->rank);
        if (share && size && peer->transport == SELV_TRANSPORT_STAGED && berth->offset < job->hold->head)
            head->end = rest->first =
                share->first + SELVI_MIN(share->count, selvi_ceil_div(job->hold->head - berth->offset, size));
    }
}

/* Brings the entries of each element together, in their order. */
static selv_status sort_by_element(stower *job, const selvi_roll *roll, selvi_listed_step *step) {
    const int64_t count = selvi_shares_total(&roll->shares);
    selvi_keys_job keys = {selvi_list_column(step->move.to.of, SELV_TYPE_U64), {NULL, NULL}};
    if (SELVI_SCRATCH(&job->runner, keys.pairs.keys, count) ||
        SELVI_SCRATCH(&job->runner, keys.pairs.values, count))
        return selvi_runner_refusal(&job->runner);
    selv_status status = selvi_runner_run(&job->runner, selvi_keys_work(&keys), selvi_box_line(count));
    if (!status)
        status = selvi_sort(&job->runner, &keys.pairs, count, (int)selvi_ceil_log2((uint64_t)roll->end + 1));
    if (!status) status = keep(job, keys.pairs.keys, count, &step->move.to.of);
    step->move.sorted = count;
    return status ? status : keep(job, keys.pairs.values, count, &step->move.from.of);
}

static selvi_indices from_entry(selvi_indices indices, int64_t entry) {
    return (selvi_indices){indices.of ? indices.of + entry : NULL, indices.first + entry};
}

static void plan_self(const stower *job, selvi_listed_step *steps) {
    SELVI_EACH(peer, job->peers) {
        const selvi_share *const out =
            selvi_shares_find(&roll_of(job->manifest, SELVI_OUT)->shares, peer->rank);
        const selvi_share *const in =
            selvi_shares_find(&roll_of(job->manifest, SELVI_IN)->shares, peer->rank);
        const selvi_list_move *const pack = &steps[SELVI_STEP_PACK].move;
        if (peer->transport != SELV_TRANSPORT_SELF || !out || !in) continue;
        steps[SELVI_STEP_SELF].end = out->count;
        steps[SELVI_STEP_SELF].move =
            (selvi_list_move){.way = SELVI_WITHIN,
                              .to = from_entry(steps[SELVI_STEP_UNPACK].move.to, in->first),
                              .from = from_entry(pack->from, out->first),
                              .mirror_of = pack->mirrors ? pack->mirror_of + out->first : NULL,
                              .mirrors = pack->mirrors};
    }
}

static selv_status plan_steps(stower *job, selvi_listed_step *steps) {
    const selvi_lists *const lists = &job->manifest->plan->lists;
    const selvi_roll *const out = roll_of(job->manifest, SELVI_OUT), *const in =
                                                                         roll_of(job->manifest, SELVI_IN);
    selvi_listed_step *const pack = &steps[SELVI_STEP_PACK], *const unpack = &steps[SELVI_STEP_UNPACK];
    const int64_t *mirrors = NULL;
    pack->move = (selvi_list_move){.way = SELVI_PACK, .from.first = out->first};
    unpack->move =
        (selvi_list_move){.way = SELVI_UNPACK, .op = job->manifest->reverse, .to.first = in->first};
    selv_status status = bring(job, out->index, &pack->move.from.of);
    if (!status) status = bring(job, in->index, &unpack->move.to.of);
    if (!status && shifts(job->manifest)) status = bring(job, lists->mirror_of, &pack->move.mirror_of);
    if (!status && shifts(job->manifest)) status = bring(job, lists->mirrors, &mirrors);
    pack->move.mirrors = (const selvi_mirror *)(const void *)mirrors;
    if (!status) status = plan_legs(job, SELVI_OUT, pack);
    if (!status) status = plan_legs(job, SELVI_IN, unpack);
    if (status) return status;
    plan_self(job, steps);
    split_head(job, &steps[SELVI_STEP_HEAD], pack);
    return in->repeats && unpack->end ? sort_by_element(job, in, unpack) : SELV_OK;
}

static selv_status stow(const selvi_manifest *manifest, selvi_cargo *cargo, const selvi_peers *peers,
                        const selvi_hold *hold) {
    selv_context *const context = manifest->plan->context;
    stower job = {manifest, cargo, peers, hold, {0}};
    const selv_status status = selvi_runner_open(&job.runner, context, context->device.utility,
                                                 manifest->on_host ? SELV_SPACE_HOST : SELV_SPACE_DEVICE);
    return selvi_runner_close(&job.runner, status ? status : plan_steps(&job, cargo->listed));
}

static selv_status move(selvi_cargo *cargo, selvi_step step, unsigned parity, selvi_runner *runner) {
    const selvi_listed_step *const listed = &cargo->listed[step];
    selvi_list_move turn = listed->move;
    if (listed->first >= listed->end) return SELV_OK;
    if (parity && turn.legs) turn.leg_table += 2 * turn.legs;
    for (size_t n = 0; runner->stream && n < cargo->held.count; n++)
        selvi_array_touch(cargo->held.at[n], runner->stream);
    return selvi_wire_run(&cargo->wire, runner, runner->touched.at, turn, listed->first, listed->end);
}

const selvi_cargo_kind selvi_listed = {measure, stow, move};
