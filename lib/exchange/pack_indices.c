/* The packer of an index plan. A message holds entry after entry, and each entry its items in order. */
#include "exchange/packer.h"
#include "steps.h"

typedef struct index_step {
    selvi_gather move; /* the table of messages for odd rounds follows its own */
    int64_t first, end;
} index_step;

typedef struct index_packer {
    selvi_packer base;
    selvi_entry_layout layout;
    index_step steps[SELVI_STEPS];
    SELVI_LIST(selv_array *) held; /* the lists that the steps read */
} index_packer;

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
static selv_status size_message(const index_packer *packer, int direction, selvi_link *link) {
    const selvi_exchange_spec *const spec = packer->base.spec;
    const selvi_index_list *const list = list_of(spec, direction);
    const selvi_rank_range *const range = selvi_ranges_find(&list->ranges, link->rank);
    selvi_message_place *const message = &link->message[direction];
    const int64_t size = selvi_entries_size(&packer->layout);
    int64_t bytes = range ? range->count : 0;
    const selv_status status =
        selvi_link_set_size(link, direction, selvi_scale(&bytes, size) ? bytes : INT64_MAX);
    if (status || !range || packer->layout.payload != size || spec->plan->lists.overlap) return status;
    if (direction == SELVI_IN ? spec->reverse || list->repeats : shifts(spec)) return SELV_OK;
    message->in_place = selvi_index_list_start(list, range) >= 0 &&
                        selvi_entries_lie_in_place(&packer->layout, &message->slot, &message->offset);
    if (message->in_place) message->offset += selvi_index_list_start(list, range) * size;
    return SELV_OK;
}

/* Only distinct ghosts that are nobody's source can be filled with no buffer. */
static bool needs_self_buffer(const selvi_exchange_spec *spec) {
    const selvi_lists *const lists = &spec->plan->lists;
    return spec->buffer_self || spec->reverse || lists->overlap || lists->of[SELVI_GHOSTS].repeats;
}

static selv_status size_indices(selvi_packer *packer, selvi_links *links) {
    const selvi_exchange_spec *const spec = packer->spec;
    selv_status status = lay_out_entry(spec, &((index_packer *)packer)->layout);
    SELVI_EACH_RANK_OF_BOTH(rank, &list_of(spec, SELVI_OUT)->ranges, &list_of(spec, SELVI_IN)->ranges) {
        selvi_link link = {rank, .unbuffered = rank == spec->world->rank && !needs_self_buffer(spec)};
        for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++)
            status = size_message((index_packer *)packer, direction, &link);
        if (!status) status = SELVI_PUSH(links, link);
    }
    return status;
}

typedef struct planner {
    const selvi_exchange_spec *spec;
    index_packer *packer;
    const selvi_channel *channel;
    selvi_runner runner;
} planner;

/* A new place in the packer's list of arrays. */
static selv_array **next_held(planner *job) {
    index_packer *const packer = job->packer;
    packer->held.at =
        selvi_grow(packer->held.at, packer->held.count, &packer->held.capacity, sizeof(selv_array *));
    if (!packer->held.at || packer->held.count == packer->held.capacity) return NULL;
    packer->held.at[packer->held.count] = NULL;
    return &packer->held.at[packer->held.count++];
}

/* One of the plan's lists, within reach. NULL stays NULL. */
static selv_status hold_list(planner *job, const selv_array *list, const int64_t **numbers) {
    selv_array **const near = list ? next_held(job) : NULL;
    if (!near) return list ? SELV_ERR_MEMORY : SELV_OK;
    const selv_status status =
        selvi_array_make_reachable(list, &job->runner, job->runner.context->device.utility, near);
    *numbers = selvi_numbers(*near);
    return status;
}

static selv_status hold_copy(planner *job, const void *words, int64_t count, const int64_t **numbers) {
    selv_array **const copy = next_held(job);
    const selv_status status =
        copy ? selvi_numbers_copy(&job->runner, words, count, "index plans", copy) : SELV_ERR_MEMORY;
    if (!status) *numbers = selvi_numbers(*copy);
    return status;
}

/* Fills the tables of both parities, and narrows the step to the entries that it has to move. */
static void fill_message_tables(const planner *job, int direction, int64_t *table, index_step *step) {
    const selvi_rank_ranges *const ranges = &list_of(job->spec, direction)->ranges;
    SELVI_EACH(link, &job->channel->links) {
        const selvi_rank_range *const range = selvi_ranges_find(ranges, link->rank);
        const selvi_message_place *const message = &link->message[direction];
        if (!range) continue;
        const bool moved = message->bytes && !message->in_place && !link->unbuffered;
        for (unsigned parity = 0; parity < 2; parity++) {
            int64_t *const entry = table + 2 * ranges->count * parity + (range - ranges->at);
            entry[0] = range->first;
            if (moved)
                entry[ranges->count] =
                    (int64_t)(uintptr_t)selvi_channel_address(job->channel, link, direction, parity);
        }
        if (moved && !step->end) step->first = range->first;
        if (moved) step->end = range->first + range->count;
    }
}

static selv_status plan_messages(planner *job, int direction, index_step *step) {
    const size_t message_count = list_of(job->spec, direction)->ranges.count;
    int64_t *table = NULL;
    if (SELVI_NEW(table, 4 * message_count)) return SELV_ERR_MEMORY;
    fill_message_tables(job, direction, table, step);
    step->move.message_count = (int64_t)message_count;
    const selv_status status =
        step->end ? hold_copy(job, table, 4 * (int64_t)message_count, &step->move.message_table) : SELV_OK;
    free(table);
    return status;
}

/* The head takes all entries up to the last that lies in its bytes. */
static void split_head(const planner *job, index_step *head, index_step *rest) {
    const int64_t size = selvi_entries_size(&job->packer->layout);
    *head = *rest;
    head->end = head->first;
    SELVI_EACH(link, &job->channel->links) {
        const selvi_rank_range *const range =
            selvi_ranges_find(&list_of(job->spec, SELVI_OUT)->ranges, link->rank);
        if (range && size && link->message[SELVI_OUT].head)
            head->end = rest->first = range->first + selvi_ceil_div(link->message[SELVI_OUT].head, size);
    }
}

/* Brings the entries of each element together, in their order. */
static selv_status sort_by_element(planner *job, const selvi_index_list *list, index_step *step) {
    const int64_t count = selvi_ranges_total(&list->ranges);
    selvi_keys_job keys = {selvi_list_column(step->move.to.of, SELV_TYPE_U64), {NULL, NULL}};
    if (SELVI_SCRATCH(&job->runner, keys.pairs.keys, count) ||
        SELVI_SCRATCH(&job->runner, keys.pairs.values, count))
        return selvi_runner_refusal(&job->runner);
    selv_status status = selvi_runner_run(&job->runner, selvi_keys_work(&keys), selvi_box_line(count));
    if (!status)
        status = selvi_sort(&job->runner, &keys.pairs, count, (int)selvi_ceil_log2((uint64_t)list->end + 1));
    if (!status) status = hold_copy(job, keys.pairs.keys, count, &step->move.to.of);
    step->move.sorted = count;
    return status ? status : hold_copy(job, keys.pairs.values, count, &step->move.from.of);
}

static selvi_indices from_entry(selvi_indices indices, int64_t entry) {
    return (selvi_indices){indices.of ? indices.of + entry : NULL, indices.first + entry};
}

static void plan_self(const planner *job, index_step *steps) {
    SELVI_EACH(link, &job->channel->links) {
        const selvi_rank_range *const out =
            selvi_ranges_find(&list_of(job->spec, SELVI_OUT)->ranges, link->rank);
        const selvi_rank_range *const in =
            selvi_ranges_find(&list_of(job->spec, SELVI_IN)->ranges, link->rank);
        const selvi_gather *const pack = &steps[SELVI_STEP_PACK].move;
        if (!link->unbuffered || !out || !in) continue;
        steps[SELVI_STEP_SELF].end = out->count;
        steps[SELVI_STEP_SELF].move =
            (selvi_gather){.mode = SELVI_WITHIN,
                           .to = from_entry(steps[SELVI_STEP_UNPACK].move.to, in->first),
                           .from = from_entry(pack->from, out->first),
                           .image_of = pack->images ? pack->image_of + out->first : NULL,
                           .images = pack->images};
    }
}

static selv_status plan_steps(planner *job, index_step *steps) {
    const selvi_lists *const lists = &job->spec->plan->lists;
    const selvi_index_list *const out = list_of(job->spec, SELVI_OUT), *const in =
                                                                           list_of(job->spec, SELVI_IN);
    index_step *const pack = &steps[SELVI_STEP_PACK], *const unpack = &steps[SELVI_STEP_UNPACK];
    const int64_t *images = NULL;
    pack->move = (selvi_gather){.mode = SELVI_PACK, .from.first = out->first};
    unpack->move = (selvi_gather){.mode = SELVI_UNPACK, .op = job->spec->op, .to.first = in->first};
    selv_status status = hold_list(job, out->index, &pack->move.from.of);
    if (!status) status = hold_list(job, in->index, &unpack->move.to.of);
    if (!status && shifts(job->spec)) status = hold_list(job, lists->image_of, &pack->move.image_of);
    if (!status && shifts(job->spec)) status = hold_list(job, lists->images, &images);
    pack->move.images = (const selvi_periodic_image *)(const void *)images;
    if (!status) status = plan_messages(job, SELVI_OUT, pack);
    if (!status) status = plan_messages(job, SELVI_IN, unpack);
    if (status) return status;
    plan_self(job, steps);
    split_head(job, &steps[SELVI_STEP_HEAD], pack);
    return in->repeats && unpack->end ? sort_by_element(job, in, unpack) : SELV_OK;
}

static selv_status plan_indices(selvi_packer *packer, const selvi_channel *channel) {
    planner job = {packer->spec, (index_packer *)packer, channel, {0}};
    const selv_status status =
        selvi_runner_open(&job.runner, channel->context, channel->context->device.utility,
                          job.spec->on_host ? SELV_SPACE_HOST : SELV_SPACE_DEVICE);
    return selvi_runner_close(&job.runner, status ? status : plan_steps(&job, job.packer->steps));
}

static selv_status run_indices(selvi_packer *packer, selvi_step which, unsigned parity,
                               selvi_runner *runner) {
    const index_packer *const indices = (index_packer *)packer;
    const index_step *const step = &indices->steps[which];
    selvi_gather move = step->move;
    if (step->first >= step->end) return SELV_OK;
    if (parity && move.message_count) move.message_table += 2 * move.message_count;
    for (size_t n = 0; runner->stream && n < indices->held.count; n++)
        selvi_array_touch(indices->held.at[n], runner->stream);
    return selvi_entries_run(&indices->layout, runner, runner->touched.at, move, step->first, step->end);
}

static void finish_indices(selvi_packer *packer) {
    index_packer *const indices = (index_packer *)packer;
    for (size_t n = 0; n < indices->held.count; n++) selv_array_release(indices->held.at[n]);
    free(indices->held.at);
    free(indices->layout.fields.at);
}

const selvi_pack_ops selvi_index_pack_ops = {sizeof(index_packer), size_indices, plan_indices, run_indices,
                                             finish_indices};
