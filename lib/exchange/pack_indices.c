/* The cargo of an index plan. A message holds entry after entry, and each entry its items in order. */
#include "exchange/packer.h"
#include "steps.h"

static int side_of(const selvi_exchange_spec *spec, int direction) {
    return (direction == SELVI_IN) == !spec->reverse ? SELVI_GHOSTS : SELVI_CELLS;
}

static const selvi_index_list *list_of(const selvi_exchange_spec *spec, int direction) {
    return &spec->plan->lists.of[side_of(spec, direction)];
}

static bool shifts(const selvi_exchange_spec *spec) {
    return spec->any_shifted && !spec->reverse;
}

static selv_status lay_out_entry(const selvi_exchange_spec *spec, selvi_entry_layout *layout) {
    uint32_t slot = 0, array = 0;
    SELVI_EACH(item, &spec->items) {
        for (; array < item->array; array++) slot += (uint32_t)spec->arrays[array]->storage.slots;
        const selvi_run position =
            shifts(spec) && spec->shifted[array] ? spec->plan->lists.position : (selvi_run){0};
        if (selvi_entries_add(layout, &spec->arrays[array]->storage, slot, item->run, position))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

/* MPI would write padding too, and what it reads must not change while it does. */
static selv_status size_up(const selvi_exchange_spec *spec, const selvi_entry_layout *layout, int direction,
                           selvi_peer *peer) {
    const selvi_index_list *const list = list_of(spec, direction);
    const selvi_rank_range *const range = selvi_ranges_find(&list->ranges, peer->rank);
    selvi_berth *const berth = &peer->berths[direction];
    const int64_t size = selvi_entries_size(layout);
    int64_t bytes = range ? range->count : 0;
    const selv_status status =
        selvi_berth_size(berth, selvi_scale(&bytes, size) ? bytes : INT64_MAX, peer->rank);
    if (status || !range || berth->bytes != bytes || layout->payload != size || spec->plan->lists.overlap)
        return status;
    if (direction == SELVI_IN ? spec->reverse || list->repeats : shifts(spec)) return SELV_OK;
    berth->in_place = selvi_index_list_start(list, range) >= 0 &&
                      selvi_entries_lies_in_place(layout, &berth->slot, &berth->offset);
    if (berth->in_place) berth->offset += selvi_index_list_start(list, range) * size;
    return SELV_OK;
}

/* Only distinct ghosts that are nobody's source can be filled with no buffer. */
static selv_transport transport_to_self(const selvi_exchange_spec *spec) {
    const selvi_lists *const lists = &spec->plan->lists;
    return spec->buffer_self || spec->reverse || lists->overlap || lists->of[SELVI_GHOSTS].repeats
               ? SELV_TRANSPORT_PEER
               : SELV_TRANSPORT_SELF;
}

static selv_status measure(const selvi_exchange_spec *spec, selvi_cargo *cargo, selvi_peers *peers) {
    const selvi_rank_ranges *const out = &list_of(spec, SELVI_OUT)->ranges, *const in =
                                                                                &list_of(spec, SELVI_IN)
                                                                                     ->ranges;
    selvi_world *world = NULL;
    selv_status status = selvi_world_of(spec->plan->context, &world);
    if (!status) status = lay_out_entry(spec, &cargo->layout);
    for (size_t o = 0, i = 0; !status && (o < out->count || i < in->count);) {
        const int to = o < out->count ? out->at[o].rank : world->ranks,
                  from = i < in->count ? in->at[i].rank : world->ranks;
        selvi_peer peer = {.rank = SELVI_MIN(to, from)};
        o += to == peer.rank;
        i += from == peer.rank;
        if (peer.rank == world->rank) peer.transport = transport_to_self(spec);
        for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++)
            status = size_up(spec, &cargo->layout, direction, &peer);
        if (!status) status = SELVI_PUSH(peers, peer);
    }
    return status;
}

typedef struct stower {
    const selvi_exchange_spec *spec;
    selvi_cargo *cargo;
    const selvi_peers *peers;
    const selvi_hold *hold;
    selvi_runner runner;
} stower;

/* A new place in the cargo's list of arrays. */
static selv_array **next_held(stower *job) {
    selvi_cargo *const cargo = job->cargo;
    cargo->held.at =
        selvi_grow(cargo->held.at, cargo->held.count, &cargo->held.capacity, sizeof(selv_array *));
    if (!cargo->held.at || cargo->held.count == cargo->held.capacity) return NULL;
    cargo->held.at[cargo->held.count] = NULL;
    return &cargo->held.at[cargo->held.count++];
}

/* One of the plan's lists, within reach. NULL stays NULL. */
static selv_status bring(stower *job, const selv_array *list, const int64_t **numbers) {
    selv_array **const near = list ? next_held(job) : NULL;
    if (!near) return list ? SELV_ERR_MEMORY : SELV_OK;
    const selv_status status =
        selvi_array_make_reachable(list, &job->runner, job->runner.context->device.utility, near);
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
static void list_legs(const stower *job, int direction, int64_t *table, selvi_listed_step *step) {
    const selvi_rank_ranges *const ranges = &list_of(job->spec, direction)->ranges;
    const size_t message_count = ranges->count;
    SELVI_EACH(peer, job->peers) {
        const selvi_rank_range *const range = selvi_ranges_find(ranges, peer->rank);
        const selvi_berth *const berth = &peer->berths[direction];
        if (!range) continue;
        const bool moved = !berth->in_place && peer->transport != SELV_TRANSPORT_SELF;
        for (size_t parity = 0, leg = (size_t)(range - ranges->at); parity < 2;
             parity++, leg += 2 * message_count) {
            table[leg] = range->first;
            if (moved)
                table[message_count + leg] =
                    (int64_t)(uintptr_t)job->hold->spans[parity][direction][berth->slot].start +
                    berth->offset;
        }
        if (moved && !step->end) step->first = range->first;
        if (moved) step->end = range->first + range->count;
    }
}

static selv_status plan_legs(stower *job, int direction, selvi_listed_step *step) {
    const size_t message_count = list_of(job->spec, direction)->ranges.count;
    int64_t *table = NULL;
    if (SELVI_NEW(table, 4 * message_count)) return SELV_ERR_MEMORY;
    list_legs(job, direction, table, step);
    step->move.message_count = (int64_t)message_count;
    const selv_status status =
        step->end ? keep(job, table, 4 * (int64_t)message_count, &step->move.message_table) : SELV_OK;
    free(table);
    return status;
}

/* The head takes all entries up to the last that lies in its bytes. */
static void split_head(const stower *job, selvi_listed_step *head, selvi_listed_step *rest) {
    const int64_t size = selvi_entries_size(&job->cargo->layout);
    *head = *rest;
    head->end = head->first;
    SELVI_EACH(peer, job->peers) {
        const selvi_berth *const berth = &peer->berths[SELVI_OUT];
        const selvi_rank_range *const range =
            selvi_ranges_find(&list_of(job->spec, SELVI_OUT)->ranges, peer->rank);
        if (range && size && peer->transport == SELV_TRANSPORT_STAGED && berth->offset < job->hold->head)
            head->end = rest->first =
                range->first + SELVI_MIN(range->count, selvi_ceil_div(job->hold->head - berth->offset, size));
    }
}

/* Brings the entries of each element together, in their order. */
static selv_status sort_by_element(stower *job, const selvi_index_list *list, selvi_listed_step *step) {
    const int64_t count = selvi_ranges_total(&list->ranges);
    selvi_keys_job keys = {selvi_list_column(step->move.to.of, SELV_TYPE_U64), {NULL, NULL}};
    if (SELVI_SCRATCH(&job->runner, keys.pairs.keys, count) ||
        SELVI_SCRATCH(&job->runner, keys.pairs.values, count))
        return selvi_runner_refusal(&job->runner);
    selv_status status = selvi_runner_run(&job->runner, selvi_keys_work(&keys), selvi_box_line(count));
    if (!status)
        status = selvi_sort(&job->runner, &keys.pairs, count, (int)selvi_ceil_log2((uint64_t)list->end + 1));
    if (!status) status = keep(job, keys.pairs.keys, count, &step->move.to.of);
    step->move.sorted = count;
    return status ? status : keep(job, keys.pairs.values, count, &step->move.from.of);
}

static selvi_indices from_entry(selvi_indices indices, int64_t entry) {
    return (selvi_indices){indices.of ? indices.of + entry : NULL, indices.first + entry};
}

static void plan_self(const stower *job, selvi_listed_step *steps) {
    SELVI_EACH(peer, job->peers) {
        const selvi_rank_range *const out =
            selvi_ranges_find(&list_of(job->spec, SELVI_OUT)->ranges, peer->rank);
        const selvi_rank_range *const in =
            selvi_ranges_find(&list_of(job->spec, SELVI_IN)->ranges, peer->rank);
        const selvi_gather *const pack = &steps[SELVI_STEP_PACK].move;
        if (peer->transport != SELV_TRANSPORT_SELF || !out || !in) continue;
        steps[SELVI_STEP_SELF].end = out->count;
        steps[SELVI_STEP_SELF].move =
            (selvi_gather){.mode = SELVI_WITHIN,
                           .to = from_entry(steps[SELVI_STEP_UNPACK].move.to, in->first),
                           .from = from_entry(pack->from, out->first),
                           .image_of = pack->images ? pack->image_of + out->first : NULL,
                           .images = pack->images};
    }
}

static selv_status plan_steps(stower *job, selvi_listed_step *steps) {
    const selvi_lists *const lists = &job->spec->plan->lists;
    const selvi_index_list *const out = list_of(job->spec, SELVI_OUT), *const in =
                                                                           list_of(job->spec, SELVI_IN);
    selvi_listed_step *const pack = &steps[SELVI_STEP_PACK], *const unpack = &steps[SELVI_STEP_UNPACK];
    const int64_t *images = NULL;
    pack->move = (selvi_gather){.mode = SELVI_PACK, .from.first = out->first};
    unpack->move = (selvi_gather){.mode = SELVI_UNPACK, .op = job->spec->reverse, .to.first = in->first};
    selv_status status = bring(job, out->index, &pack->move.from.of);
    if (!status) status = bring(job, in->index, &unpack->move.to.of);
    if (!status && shifts(job->spec)) status = bring(job, lists->image_of, &pack->move.image_of);
    if (!status && shifts(job->spec)) status = bring(job, lists->images, &images);
    pack->move.images = (const selvi_periodic_image *)(const void *)images;
    if (!status) status = plan_legs(job, SELVI_OUT, pack);
    if (!status) status = plan_legs(job, SELVI_IN, unpack);
    if (status) return status;
    plan_self(job, steps);
    split_head(job, &steps[SELVI_STEP_HEAD], pack);
    return in->repeats && unpack->end ? sort_by_element(job, in, unpack) : SELV_OK;
}

static selv_status stow(const selvi_exchange_spec *spec, selvi_cargo *cargo, const selvi_peers *peers,
                        const selvi_hold *hold) {
    selv_context *const context = spec->plan->context;
    stower job = {spec, cargo, peers, hold, {0}};
    const selv_status status = selvi_runner_open(&job.runner, context, context->device.utility,
                                                 spec->on_host ? SELV_SPACE_HOST : SELV_SPACE_DEVICE);
    return selvi_runner_close(&job.runner, status ? status : plan_steps(&job, cargo->listed));
}

static selv_status move(selvi_cargo *cargo, selvi_step step, unsigned parity, selvi_runner *runner) {
    const selvi_listed_step *const listed = &cargo->listed[step];
    selvi_gather turn = listed->move;
    if (listed->first >= listed->end) return SELV_OK;
    if (parity && turn.message_count) turn.message_table += 2 * turn.message_count;
    for (size_t n = 0; runner->stream && n < cargo->held.count; n++)
        selvi_array_touch(cargo->held.at[n], runner->stream);
    return selvi_entries_run(&cargo->layout, runner, runner->touched.at, turn, listed->first, listed->end);
}

const selvi_cargo_kind selvi_listed = {measure, stow, move};
