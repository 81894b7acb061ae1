/* Index plans from the ghosts' owners, and from global ids, whose owners a directory spread over the ranks
 * finds. */
#include "base/options.h"
#include "plan/plan.h"

#include <inttypes.h>

/* Entries on their way to ranks. */
typedef struct batch {
    selvi_rank_ranges ranges;
    int64_t *order; /* the caller's number of each entry, in the order of their ranks */
    int64_t *words;
} batch;

static void finish(batch *it) {
    free(it->ranges.at);
    free(it->order);
    free(it->words);
}

typedef struct pair {
    int64_t key, value;
} pair;

static int by_key(const void *a, const void *b) {
    return SELVI_ORDER(((const pair *)a)->key, ((const pair *)b)->key);
}

static int by_key_then_value(const void *a, const void *b) {
    const int order = by_key(a, b);
    return order ? order : SELVI_ORDER(((const pair *)a)->value, ((const pair *)b)->value);
}

/* Sorts entries stably by rank, and reserves memory for their words. */
static selv_status group(const int *ranks, int64_t count, int words, batch *it) {
    pair *pairs = NULL;
    selv_status status = SELVI_NEW(it->order, (size_t)count);
    if (!status) status = SELVI_NEW(it->words, (size_t)(count * words));
    if (!status) status = SELVI_NEW(pairs, (size_t)count);
    if (status) return status;
    for (int64_t n = 0; n < count; n++) pairs[n] = (pair){ranks[n], n};
    qsort(pairs, (size_t)count, sizeof *pairs, by_key_then_value);
    for (int64_t n = 0; !status && n < count; n++) {
        it->order[n] = pairs[n].value;
        status = selvi_ranges_add(&it->ranges, (int)pairs[n].key, 1);
    }
    free(pairs);
    return status;
}

/* Collective. Tells each owner which of its elements we want. */
static selv_status ask_owners(selvi_world *world, selv_status status, const selv_owners_options *ghosts,
                              selvi_host_list host_lists[2]) {
    batch wanted = {0};
    if (!status) status = group(ghosts->ranks, ghosts->ghost_count, 1, &wanted);
    for (int64_t n = 0; !status && n < ghosts->ghost_count; n++) {
        const int64_t g = wanted.order[n];
        wanted.words[n] = ghosts->indices[g];
        wanted.order[n] = ghosts->places ? ghosts->places[g] : ghosts->first + g;
    }
    status = selvi_alltoallv_words(world, status, &wanted.ranges, wanted.words, 1,
                                   &host_lists[SELVI_CELLS].ranges, true, &host_lists[SELVI_CELLS].index);
    host_lists[SELVI_GHOSTS] = (selvi_host_list){wanted.ranges, wanted.order};
    free(wanted.words);
    return status;
}

static selv_status check_owners(const selv_owners_options *options, int ranks) {
    selv_status status = selvi_check_range("options->ghost_count", options->ghost_count, SELVI_MAX_INDEX);
    if (status || !options->ghost_count) return status;
    status = options->ranks ? SELVI_GIVEN(options->indices) : SELVI_GIVEN(options->ranks);
    if (!status) status = selvi_check_indices(options->indices, 0, options->ghost_count, "options->indices");
    if (!status)
        status = selvi_check_indices(options->places, options->first, options->ghost_count,
                                     options->places ? "options->places" : "options");
    for (int64_t g = 0; !status && g < options->ghost_count; g++) {
        if (options->ranks[g] < 0 || options->ranks[g] >= ranks)
            return SELVI_INVALID("options->ranks[%" PRId64 "] names rank %d of %d", g, options->ranks[g],
                                 ranks);
    }
    return status;
}

selv_status selv_plan_create_owners(selv_context *context, const selv_owners_options *options,
                                    selv_plan **plan) {
    selvi_world *world = NULL;
    selv_owners_options given = SELVI_OR_DEFAULTS(options);
    selvi_host_list host_lists[2] = {0};
    selv_status status = selvi_world_for_collective(context, &world);
    if (status) return SELVI_RESULT(status);
    status = selvi_lists_begin(world, __func__, status ? status : check_owners(&given, world->ranks), plan);
    if (status) return SELVI_RESULT(status);
    return SELVI_RESULT(
        selvi_lists_publish(context, world, host_lists, ask_owners(world, status, &given, host_lists), plan));
}

typedef struct ownership_entry {
    int64_t id, index;
    int rank;
} ownership_entry;

/* This rank's part of it. */
typedef struct directory {
    selvi_world *world;
    unsigned block_bits;
    ownership_entry *entries; /* by id */
    int64_t count;
} directory;

static int by_id(const void *a, const void *b) {
    return SELVI_ORDER(((const ownership_entry *)a)->id, ((const ownership_entry *)b)->id);
}

/*
 * Blocks of ids are hashed to ranks. With about eight blocks a rank, dense ids need few messages, and no ids,
 * however skewed, crowd onto one rank.
 */
static selv_status size_blocks(directory *dir, int64_t owned) {
    const selv_status status =
        SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &owned, 1, MPI_INT64_T, MPI_SUM, dir->world->comm);
    dir->block_bits = selvi_floor_log2((uint64_t)(owned / dir->world->ranks / 8) | 1);
    return status;
}

static selv_status group_ids(const directory *dir, const int64_t *ids, int64_t count, int words, batch *it) {
    int *ranks = NULL;
    if (SELVI_NEW(ranks, (size_t)count)) return SELV_ERR_MEMORY;
    for (int64_t n = 0; n < count; n++) {
        const uint64_t hash = selvi_mix(selvi_mix(0, (int64_t)((uint64_t)ids[n] >> dir->block_bits)), 0);
        ranks[n] = (int)(hash % (uint64_t)dir->world->ranks);
    }
    const selv_status status = group(ranks, count, words, it);
    for (int64_t n = 0; !status && n < count; n++) it->words[n * words] = ids[it->order[n]];
    free(ranks);
    return status;
}

static selv_status store_entries(directory *dir, const batch *got) {
    if (SELVI_NEW(dir->entries, (size_t)selvi_ranges_total(&got->ranges))) return SELV_ERR_MEMORY;
    SELVI_EACH(range, &got->ranges) {
        for (int64_t n = range->first; n < range->first + range->count; n++)
            dir->entries[dir->count++] =
                (ownership_entry){got->words[2 * n], got->words[2 * n + 1], range->rank};
    }
    qsort(dir->entries, (size_t)dir->count, sizeof *dir->entries, by_id);
    for (const ownership_entry *it = dir->entries + 1; it < dir->entries + dir->count; it++) {
        if (it[-1].id == it->id)
            return SELVI_INVALID("the id %" PRId64 " is owned twice, by the ranks %d and %d", it->id,
                                 SELVI_MIN(it[-1].rank, it->rank), SELVI_MAX(it[-1].rank, it->rank));
    }
    return SELV_OK;
}

/* Collective, as is the next. */
static selv_status register_ids(directory *dir, const selv_ids_options *ids) {
    batch sent = {0}, got = {0};
    selv_status status = size_blocks(dir, ids->owned_count);
    if (!status) status = group_ids(dir, ids->owned, ids->owned_count, 2, &sent);
    for (int64_t n = 0; !status && n < ids->owned_count; n++)
        sent.words[2 * n + 1] = ids->owned_places ? ids->owned_places[sent.order[n]] : sent.order[n];
    status =
        selvi_alltoallv_words(dir->world, status, &sent.ranges, sent.words, 2, &got.ranges, true, &got.words);
    if (!status) status = store_entries(dir, &got);
    finish(&sent);
    finish(&got);
    return status;
}

static selv_status answer(const directory *dir, const batch *questions, int64_t **answers) {
    if (SELVI_NEW(*answers, 2 * (size_t)selvi_ranges_total(&questions->ranges))) return SELV_ERR_MEMORY;
    SELVI_EACH(range, &questions->ranges) {
        for (int64_t n = range->first; n < range->first + range->count; n++) {
            const ownership_entry *const found =
                dir->entries ? bsearch(&(ownership_entry){.id = questions->words[n]}, dir->entries,
                                       (size_t)dir->count, sizeof *found, by_id)
                             : NULL;
            if (!found)
                return SELVI_INVALID("nobody owns the id %" PRId64 ", a ghost of rank %d",
                                     questions->words[n], range->rank);
            (*answers)[2 * n] = found->rank;
            (*answers)[2 * n + 1] = found->index;
        }
    }
    return SELV_OK;
}

static selv_status look_up(const directory *dir, selv_status status, const selv_ids_options *ids, int *ranks,
                           int64_t *indices) {
    batch asked = {0}, questions = {0};
    int64_t *answers = NULL, *replies = NULL;
    if (!status) status = group_ids(dir, ids->ghosts, ids->ghost_count, 1, &asked);
    status = selvi_alltoallv_words(dir->world, status, &asked.ranges, asked.words, 1, &questions.ranges, true,
                                   &questions.words);
    if (!status) status = answer(dir, &questions, &answers);
    status = selvi_alltoallv_words(dir->world, status, &questions.ranges, answers, 2, &asked.ranges, false,
                                   &replies);
    for (int64_t n = 0; !status && n < ids->ghost_count; n++) {
        ranks[asked.order[n]] = (int)replies[2 * n];
        indices[asked.order[n]] = replies[2 * n + 1];
    }
    finish(&asked);
    finish(&questions);
    free(answers);
    free(replies);
    return status;
}

static selv_status check_ids(const selv_ids_options *options) {
    selv_status status = selvi_check_range("options->owned_count", options->owned_count, SELVI_MAX_INDEX / 2);
    if (!status)
        status = selvi_check_range("options->ghost_count", options->ghost_count, SELVI_MAX_INDEX / 2);
    if (!status && options->owned_count) status = SELVI_GIVEN(options->owned);
    if (!status && options->ghost_count) status = SELVI_GIVEN(options->ghosts);
    if (!status)
        status = selvi_check_indices(options->owned_places, 0, options->owned_count, "options->owned_places");
    return status
               ? status
               : selvi_check_indices(options->ghost_places, 0, options->ghost_count, "options->ghost_places");
}

selv_status selv_plan_create_ids(selv_context *context, const selv_ids_options *options, selv_plan **plan) {
    selvi_world *world = NULL;
    selv_ids_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = selvi_world_for_collective(context, &world);
    if (status) return SELVI_RESULT(status);
    status = selvi_lists_begin(world, __func__, status ? status : check_ids(&given), plan);
    if (status) return SELVI_RESULT(status);
    directory dir = {.world = world};
    selvi_host_list host_lists[2] = {0};
    int *ranks = NULL;
    int64_t *indices = NULL;
    status = register_ids(&dir, &given);
    if (!status) status = SELVI_NEW(ranks, (size_t)given.ghost_count);
    if (!status) status = SELVI_NEW(indices, (size_t)given.ghost_count);
    status = selvi_still_failed(status, look_up(&dir, status, &given, ranks, indices));
    free(dir.entries);
    status = ask_owners(world, status,
                        &SELV_OWNERS(.ghost_count = given.ghost_count, .ranks = ranks, .indices = indices,
                                     .places = given.ghost_places, .first = given.owned_count),
                        host_lists);
    free(ranks);
    free(indices);
    return SELVI_RESULT(selvi_lists_publish(context, world, host_lists, status, plan));
}
