/* What migration and ghosts share: finding, packing and delivering the particles that travel. */
#include "particles/swarm.h"

#include <inttypes.h>

enum { LEAST_CAPACITY = 256, LEAST_RANGES = 64, LEAST_WRAPS = 16 };

/* For the arrays' storage as it is now. */
static selv_status lay_out_entry(selvi_routing *routing) {
    const selv_swarm *const swarm = routing->swarm;
    selv_status status = SELV_OK;
    routing->layout =
        (selvi_entry_layout){.fields = {routing->layout.fields.at, 0, routing->layout.fields.capacity}};
    for (uint32_t i = 0; !status && i < swarm->count; i++) {
        const selv_array *const array = swarm->arrays[i];
        routing->slots[i] = *array->spans;
        status = selvi_array_use_in(array, &routing->runner);
        SELVI_EACH(run, &array->element.all_runs) {
            if (!status)
                status = selvi_entries_add(&routing->layout, &array->storage, i, *run,
                                           i ? (selvi_run){0} : swarm->position);
        }
    }
    routing->delivery.entry_size = selvi_entries_size(&routing->layout);
    return status;
}

selv_status selvi_routing_open(selvi_routing *routing, selv_swarm *swarm, selv_stream *stream,
                               selvi_route_mode mode, const char *call) {
    selvi_world *world = NULL;
    *routing = (selvi_routing){.swarm = swarm, .stream = stream, .facts = selvi_facts_of(call)};
    selv_status status = swarm || stream
                             ? selvi_world_for_collective(swarm ? swarm->context : stream->context, &world)
                             : SELVI_GIVEN(swarm);
    if (status) return status;
    routing->world = world;
    routing->delivery =
        (selvi_alltoallv){world, &routing->runner, swarm ? &swarm->choice : NULL, .keeps_mappings = true};
    if (!swarm) return SELVI_GIVEN(swarm);
    routing->job = (selvi_route_job){mode, world->rank, world->ranks, .domain = swarm->domain,
                                     .count = selvi_swarm_owned(swarm)};
    selvi_fact_hashed(&routing->facts, "the swarm", swarm->serial);
    if (mode != SELVI_BY_RANK && !swarm->grid)
        return SELVI_FAIL(SELV_ERR_STATE, "the swarm was created without a grid");
    status = selvi_stream_check(stream, swarm->context, "the swarm");
    if (!status) status = selvi_swarm_check(swarm);
    if (!status)
        status = selvi_runner_open(&routing->runner, swarm->context, stream,
                                   swarm->on_host ? SELV_SPACE_HOST : SELV_SPACE_DEVICE);
    if (status) return status;
    if (mode != SELVI_BY_RANK) routing->job.column = selvi_array_column(swarm->arrays[0], swarm->position);
    if (swarm->table) status = selvi_array_use_in(swarm->table, &routing->runner);
    return status ? status : lay_out_entry(routing);
}

static int64_t counts_words(const selvi_route_job *job) {
    return ((int64_t)sizeof(selvi_route_counts) + job->range_capacity * (int64_t)sizeof(selvi_key_range)) /
           (int64_t)sizeof(int64_t);
}

static selv_status read_counts(selvi_routing *routing, selvi_route_counts *counts) {
    return selvi_runner_copy(&routing->runner, counts, routing->job.counts,
                             (size_t)counts_words(&routing->job) * sizeof(int64_t));
}

/* Marks the leavers, and wraps the positions of those that stay. A log of those lasts over further attempts.
 * One block holds all that starts as zero. */
static selv_status flag_leavers(selvi_routing *routing, int64_t words) {
    selvi_route_job *const job = &routing->job;
    const bool opens_log = job->mode == SELVI_BY_POSITION && !job->wraps.entries;
    const int64_t zeros = words + 1 + counts_words(job) + (words + 1) / 2,
                  all = zeros + (opens_log ? SELVI_WRAP_COUNTS : 0);
    selvi_wrap_log log = {.capacity = SELVI_MAX(routing->swarm->wrap_capacity, LEAST_WRAPS)};
    if (SELVI_SCRATCH(&routing->runner, job->places, all) ||
        (opens_log && SELVI_SCRATCH(&routing->runner, log.entries, SELVI_WRAP_LISTS * log.capacity)))
        return selvi_runner_refusal(&routing->runner);
    job->counts = (selvi_route_counts *)(void *)(job->places + words + 1);
    job->flags = (uint32_t *)(void *)(job->places + words + 1 + counts_words(job));
    log.counts = job->places + zeros;
    const selv_status status =
        selvi_runner_zero(&routing->runner, job->places, (size_t)all * sizeof(int64_t));
    if (!status && opens_log) job->wraps = log;
    return status
               ? status
               : selvi_runner_run(&routing->runner, selvi_flag_leavers_work(job), selvi_box_line(job->count));
}

static selv_status clear_lists(selvi_routing *routing) {
    selvi_route_job *const job = &routing->job;
    if (SELVI_SCRATCH(&routing->runner, job->pairs.values, 2 * job->capacity) ||
        (job->mode != SELVI_AS_GHOSTS && SELVI_SCRATCH(&routing->runner, job->holes, job->capacity)))
        return selvi_runner_refusal(&routing->runner);
    job->pairs.keys = (uint64_t *)job->pairs.values + job->capacity;
    return selvi_runner_fill(&routing->runner, job->pairs.values, 0xff,
                             2 * (size_t)job->capacity * sizeof(int64_t));
}

/* Lists, sorts and packs as many leavers as there is room for. */
static selv_status pack_leavers(selvi_routing *routing, int64_t words) {
    selvi_runner *const runner = &routing->runner;
    selvi_route_job *const job = &routing->job;
    const int64_t keys = SELVI_MAX(job->image_count, job->ranks + (int64_t)1);
    selv_status status = clear_lists(routing);
    if (!status) status = selvi_alltoallv_reserve(&routing->delivery, job->capacity);
    if (!status) status = selvi_scan(runner, (selv_number *)job->places, words + 1, SELVI_SIGNED);
    if (!status) status = selvi_runner_run(runner, selvi_list_leavers_work(job), selvi_box_line(words));
    if (!status)
        status = selvi_sort(runner, &job->pairs, job->capacity, (int)selvi_ceil_log2((uint64_t)keys + 1));
    if (!status) status = selvi_runner_run(runner, selvi_count_keys_work(job), selvi_box_line(job->capacity));
    const selvi_gather pack = {.mode = SELVI_PACK,
                               .from = {job->pairs.values, 0},
                               .message = selvi_alltoallv_entries(&routing->delivery, SELVI_OUT),
                               .image_of = (const int64_t *)job->pairs.keys,
                               .images = job->images};
    return status ? status
                  : selvi_entries_run(&routing->layout, runner, routing->slots, pack, 0, job->capacity);
}

/* The host waits once, unless particles leave where none did the last time. */
static selv_status attempt(selvi_routing *routing, selvi_route_counts *counts) {
    const int64_t words = selvi_ceil_div(routing->job.count, SELVI_ROUTE_WORD);
    const bool looks_first = routing->swarm->nobody_left[routing->job.mode];
    selv_status status = flag_leavers(routing, words);
    if (!status && looks_first) status = read_counts(routing, counts);
    if (status || (looks_first && !counts->any_leaver)) return status;
    status = pack_leavers(routing, words);
    return status ? status : read_counts(routing, counts);
}

selv_status selvi_route_refuse(int64_t end, int64_t error) {
    static const char *const errors[] = {
        [SELVI_NO_SUCH_RANK] = "has a destination that is neither a rank nor SELV_DROP",
        [SELVI_NOT_FINITE] = "has a position that is not finite",
        [SELVI_OUTSIDE] = "lies beyond an edge of the grid that is not periodic",
        [SELVI_UNCOVERED] = "lies in none of the grid's boxes",
        [SELVI_ON_WRONG_RANK] = "lies outside its rank's part of the grid: migrate first"};
    return SELVI_INVALID("the particle %" PRId64 " %s", end - error / SELVI_ROUTE_ERRORS,
                         errors[error % SELVI_ROUTE_ERRORS]);
}

static int by_key(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_key_range *)a)->key, ((const selvi_key_range *)b)->key);
}

static selv_status list_ranges(selvi_routing *routing, selvi_route_counts *counts) {
    selvi_key_range *const key_ranges = (selvi_key_range *)(void *)(counts + 1);
    qsort(key_ranges, (size_t)counts->key_ranges, sizeof *key_ranges, by_key);
    routing->leavers = counts->leavers;
    for (int64_t n = 0; n < counts->key_ranges; n++) {
        const int rank = routing->rank_of ? routing->rank_of[key_ranges[n].key] : (int)key_ranges[n].key;
        const int64_t end = n + 1 < counts->key_ranges ? key_ranges[n + 1].first : counts->leavers;
        if (rank < routing->job.ranks &&
            selvi_ranges_add(&routing->ranges[SELVI_OUT], rank, end - key_ranges[n].first))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

/* The capacity changes seldom, so that the pools are asked for the same blocks each time. */
static int64_t capacity_for(int64_t needed, int64_t capacity, int64_t least) {
    return needed > capacity || needed < capacity / 4 ? needed + needed / 8 + least : capacity;
}

static selv_status enlarge_wrap_log(selvi_routing *routing, int64_t needed) {
    const selv_status status = selvi_routing_unwrap(routing);
    routing->swarm->wrap_capacity = capacity_for(needed, 0, LEAST_WRAPS) + needed / 8;
    if (!status) routing->job.wraps.entries = NULL;
    return status;
}

static selv_status try_to_route(selvi_routing *routing, bool *fits) {
    selv_swarm *const swarm = routing->swarm;
    selvi_route_job *const job = &routing->job;
    job->capacity = SELVI_MAX(swarm->capacity[job->mode], LEAST_CAPACITY);
    job->range_capacity = SELVI_MAX(swarm->range_capacity, LEAST_RANGES);
    selvi_route_counts *const counts = selvi_calloc((size_t)counts_words(job), sizeof(int64_t));
    if (!counts) return SELV_ERR_MEMORY;
    selv_status status = attempt(routing, counts);
    if (!status && counts->error) status = selvi_route_refuse(job->count, counts->error);
    *fits = counts->leavers <= job->capacity && counts->key_ranges <= job->range_capacity &&
            !counts->longest_wrap_list;
    if (!status && *fits) status = list_ranges(routing, counts);
    if (!status && counts->longest_wrap_list) status = enlarge_wrap_log(routing, counts->longest_wrap_list);
    swarm->capacity[job->mode] = status ? 0 : capacity_for(counts->leavers, job->capacity, LEAST_CAPACITY);
    swarm->range_capacity = SELVI_MAX(swarm->range_capacity, 2 * counts->key_ranges);
    swarm->nobody_left[job->mode] = !counts->any_leaver;
    free(counts);
    return status;
}

static selv_status route(selvi_routing *routing) {
    selv_status status = SELV_OK;
    for (bool fits = !routing->job.count; !status && !fits;) status = try_to_route(routing, &fits);
    return status || routing->delivery.buffers[SELVI_OUT].pool
               ? status
               : selvi_alltoallv_reserve(&routing->delivery, 0);
}

selv_status selvi_routing_pack(selvi_routing *routing, selv_status status, selv_status *unagreed) {
    return selvi_agree_and_count(routing->world, status ? status : route(routing), &routing->facts,
                                 &routing->ranges[SELVI_OUT], &routing->ranges[SELVI_IN], unagreed);
}

selv_status selvi_routing_deliver(selvi_routing *routing, int64_t length) {
    selv_status status = SELV_OK;
    for (size_t i = 0; !status && i < routing->swarm->count; i++)
        status = selvi_array_prepare_length(routing->swarm->arrays[i], length, 0, routing->stream);
    if (!status && !routing->runner.stream) status = selvi_stream_synchronize(routing->stream);
    if (!status) status = lay_out_entry(routing);
    if (!status) status = selvi_routing_save_ghosts(routing, length);
    if (!status)
        status =
            selvi_alltoallv_open(&routing->delivery, &routing->ranges[SELVI_OUT], &routing->ranges[SELVI_IN]);
    return status ? status : selvi_alltoallv_run_unagreed(&routing->delivery);
}

selv_status selvi_routing_unpack(selvi_routing *routing, selvi_indices places) {
    const selvi_gather unpack = {
        .mode = SELVI_UNPACK, .to = places, .message = selvi_alltoallv_entries(&routing->delivery, SELVI_IN)};
    return selvi_entries_run(&routing->layout, &routing->runner, routing->slots, unpack, 0,
                             selvi_ranges_total(&routing->ranges[SELVI_IN]));
}

selv_status selvi_routing_close(selvi_routing *routing, selv_status status) {
    if (status) selvi_routing_undo(routing);
    selvi_alltoallv_close(&routing->delivery);
    for (int direction = 0; direction < SELVI_DIRECTIONS; direction++) free(routing->ranges[direction].at);
    free(routing->layout.fields.at);
    return selvi_runner_close(&routing->runner, status);
}
