/* Index plans from lists. */
#include "base/options.h"
#include "plan/plan.h"

#include <inttypes.h>

selv_status selvi_check_indices(const int64_t *indices, int64_t first, int64_t count, const char *what) {
    if (count < 0 || count > SELVI_MAX_INDEX) return SELVI_INVALID("%s has a count of %" PRId64, what, count);
    if (!indices && (first < 0 || first > SELVI_MAX_INDEX - count))
        return SELVI_INVALID("%s starts at the index %" PRId64, what, first);
    for (int64_t n = 0; indices && n < count; n++) {
        if (indices[n] < 0 || indices[n] >= SELVI_MAX_INDEX)
            return SELVI_INVALID("%s has the index %" PRId64 " at %" PRId64, what, indices[n], n);
    }
    return SELV_OK;
}

static int by_value(const void *a, const void *b) {
    return SELVI_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t contiguous_start(const int64_t *index, int64_t count) {
    for (int64_t n = 1; n < count; n++) {
        if (index[n] != index[0] + n) return -1;
    }
    return count ? index[0] : 0;
}

/* Takes over the ranges, and leaves the host list's indices sorted. */
static selv_status upload_list(selvi_runner *runner, selvi_host_list *host_list, selvi_index_list *list) {
    const int64_t total = selvi_ranges_total(&host_list->ranges);
    list->ranges = host_list->ranges;
    host_list->ranges = (selvi_rank_ranges){0};
    list->first = contiguous_start(host_list->index, total);
    if (list->first < 0) {
        if (SELVI_NEW(list->starts, list->ranges.count)) return SELV_ERR_MEMORY;
        SELVI_EACH(range, &list->ranges)
            list->starts[range - list->ranges.at] =
                contiguous_start(host_list->index + range->first, range->count);
        const selv_status status =
            selvi_numbers_copy(runner, host_list->index, total, "index plans", &list->index);
        if (status) return status;
        qsort(host_list->index, (size_t)total, sizeof *host_list->index, by_value);
    }
    for (int64_t n = 1; n < total; n++) list->repeats |= host_list->index[n - 1] == host_list->index[n];
    list->end = total ? host_list->index[total - 1] + 1 : 0;
    return SELV_OK;
}

static selv_status build(selv_context *context, selvi_host_list host_lists[2], selvi_lists *lists) {
    selvi_runner runner;
    selv_status status = selvi_runner_open(&runner, context, context->device.utility, SELV_SPACE_DEVICE);
    for (int side = 0; !status && side < 2; side++)
        status = upload_list(&runner, &host_lists[side], &lists->of[side]);
    const int64_t cells = selvi_ranges_total(&lists->of[SELVI_CELLS].ranges),
                  ghosts = selvi_ranges_total(&lists->of[SELVI_GHOSTS].ranges);
    for (int64_t c = 0, g = 0; !status && !lists->overlap && c < cells && g < ghosts;) {
        const int order = by_value(&host_lists[SELVI_CELLS].index[c], &host_lists[SELVI_GHOSTS].index[g]);
        lists->overlap = !order;
        ++*(order < 0 ? &c : &g);
    }
    return selvi_runner_close(&runner, status);
}

/* A record that holds only coordinates may as well hold velocities, so the array has to be known for
 * positions. */
bool selvi_lists_shift(const selvi_lists *lists, const selv_array *array) {
    if (!lists->position.count || selvi_element_hash(&array->element) != lists->position_record) return false;
    if (array->particles.role) return array->particles.role == SELVI_ROLE_POSITIONS;
    return !lists->position_is_record;
}

selv_status selvi_lists_begin(selvi_world *world, const char *call, selv_status status, selv_plan **plan) {
    const selvi_facts facts = selvi_facts_of(call);
    return selvi_agree(world, status ? status : SELVI_GIVEN(plan), &facts);
}

selv_status selvi_lists_publish(selv_context *context, selvi_world *world, selvi_host_list host_lists[2],
                                selv_status status, selv_plan **plan) {
    const selvi_facts facts = selvi_facts_of(__func__);
    selv_plan *made = NULL;
    if (!status) status = selvi_plan_new(context, &made);
    if (!status) status = build(context, host_lists, &made->lists);
    for (int side = 0; side < 2; side++) selvi_host_list_finish(&host_lists[side]);
    status = selvi_agree(world, status, &facts);
    if (status) {
        selv_plan_destroy(made);
        return status;
    }
    made->hash = ++world->serial;
    *plan = made;
    return SELV_OK;
}

typedef const selv_list *list_ref;

static int by_rank_then_place(const void *left, const void *right) {
    const list_ref a = *(const list_ref *)left, b = *(const list_ref *)right;
    return a->rank != b->rank ? SELVI_ORDER(a->rank, b->rank) : SELVI_ORDER(a, b);
}

static selv_status check_lists(const selv_list *lists, size_t count, const char *name, int ranks,
                               int64_t *total) {
    if (count && !lists) return SELVI_INVALID("options->%s is NULL", name);
    if (count > INT32_MAX) return SELVI_FAIL(SELV_ERR_OVERFLOW, "options->%s has 2^31 lists or more", name);
    for (size_t n = 0; n < count; n++) {
        char what[64];
        snprintf(what, sizeof what, "options->%s[%zu]", name, n);
        if (lists[n].rank < 0 || lists[n].rank >= ranks)
            return SELVI_INVALID("%s names rank %d of %d", what, lists[n].rank, ranks);
        const selv_status status =
            selvi_check_indices(lists[n].indices, lists[n].first, lists[n].count, what);
        if (status) return status;
        if ((*total += lists[n].count) > SELVI_MAX_INDEX)
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "options->%s is too long", name);
    }
    return SELV_OK;
}

static selv_status read_lists(const selv_list *lists, size_t count, const char *name, int ranks,
                              selvi_host_list *host_list) {
    int64_t total = 0;
    selv_status status = check_lists(lists, count, name, ranks, &total);
    if (!status) status = SELVI_NEW(host_list->index, (size_t)total);
    list_ref *const sorted = status ? NULL : selvi_calloc(count, sizeof(list_ref));
    if (!sorted) return status ? status : SELV_ERR_MEMORY;
    for (size_t n = 0; n < count; n++) sorted[n] = &lists[n];
    qsort(sorted, count, sizeof(list_ref), by_rank_then_place);
    int64_t *next = host_list->index;
    for (size_t n = 0; !status && n < count; n++) {
        for (int64_t e = 0; e < sorted[n]->count; e++)
            *next++ = sorted[n]->indices ? sorted[n]->indices[e] : sorted[n]->first + e;
        status = selvi_ranges_add(&host_list->ranges, sorted[n]->rank, sorted[n]->count);
    }
    free(sorted);
    return status;
}

static selv_status check_counts(const selvi_rank_ranges *sent, const selvi_rank_ranges *expected, int rank) {
    const selvi_rank_ranges *const both[] = {sent, expected};
    for (int side = 0; side < 2; side++) {
        SELVI_EACH(range, both[side]) {
            const selvi_rank_range *const theirs = selvi_ranges_find(sent, range->rank);
            const selvi_rank_range *const ours = selvi_ranges_find(expected, range->rank);
            if (theirs && ours && theirs->count == ours->count) continue;
            return SELVI_FAIL(SELV_ERR_MISMATCH,
                              "rank %d sends %" PRId64 " elements to rank %d, which receives %" PRId64,
                              range->rank, theirs ? theirs->count : 0, rank, ours ? ours->count : 0);
        }
    }
    return SELV_OK;
}

selv_status selv_plan_create_lists(selv_context *context, const selv_lists_options *options,
                                   selv_plan **plan) {
    selvi_world *world = NULL;
    selv_lists_options given = SELVI_OR_DEFAULTS(options);
    selvi_host_list host_lists[2] = {0};
    selvi_rank_ranges sent = {0};
    selv_status status = selvi_world_for_collective(context, &world);
    if (status) return SELVI_RESULT(status);
    status = read_lists(given.sends, given.send_count, "sends", world->ranks, &host_lists[SELVI_CELLS]);
    if (!status)
        status = read_lists(given.receives, given.receive_count, "receives", world->ranks,
                            &host_lists[SELVI_GHOSTS]);
    status = selvi_lists_begin(world, __func__, status, plan);
    for (int side = 0; status && side < 2; side++) selvi_host_list_finish(&host_lists[side]);
    if (status) return SELVI_RESULT(status);
    status = selvi_ranges_tell(world, status, &host_lists[SELVI_CELLS].ranges, &sent);
    if (!status) status = check_counts(&sent, &host_lists[SELVI_GHOSTS].ranges, world->rank);
    free(sent.at);
    return SELVI_RESULT(selvi_lists_publish(context, world, host_lists, status, plan));
}
