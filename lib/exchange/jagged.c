/* Exchanges jagged rows: first their lengths, and then their elements, into a new flat array. */
#include "rows.h"

#include "container/jagged.h"
#include "exchange/array_set.h"
#include "move/entries.h"
#include "plan/plan.h"
#include "transport/alltoallv.h"

#include <inttypes.h>

typedef struct transfer {
    selv_jagged *jagged;
    const selvi_index_list *lists; /* the cells go out and the ghosts come in */
    selv_stream *stream;
    selvi_runner runner;
    selv_array *near[SELVI_DIRECTIONS], *moved;
    selvi_rows_job jobs[SELVI_DIRECTIONS];
    selvi_rank_ranges elements[SELVI_DIRECTIONS];
    selvi_alltoallv lengths, contents;
    selvi_entry_layout layouts[2]; /* of the old flat array, and of `moved` */
    selvi_rows next;
} transfer;

_Static_assert((int)SELVI_CELLS == SELVI_OUT && (int)SELVI_GHOSTS == SELVI_IN, "a way is also a roll");

static selv_status check_call(const selv_jagged *jagged, const selv_plan *plan, const selv_stream *stream) {
    selv_status status = plan ? selvi_jagged_check(jagged, stream) : SELVI_GIVEN(plan);
    if (!status) status = selvi_stream_check(stream, plan->context, "the plan");
    if (status) return status;
    if (plan->grid)
        return SELVI_INVALID("plan is a %s plan, where an index plan is needed",
                             plan->source ? "copy" : "halo");
    if (selvi_plan_check_current(plan)) return SELV_ERR_STATE;
    if (plan->lists.of[SELVI_CELLS].end <= jagged->rows.count) return SELV_OK;
    return SELVI_INVALID("the jagged array has %" PRId64 " rows, the plan sends the row %" PRId64,
                         jagged->rows.count, plan->lists.of[SELVI_CELLS].end - 1);
}

static selv_status pack_lengths(transfer *it) {
    selv_status status = selvi_array_runner(it->jagged->flat, it->stream, &it->runner);
    if (!status) status = selvi_rows_use_in(&it->jagged->rows, &it->runner);
    for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++) {
        const selvi_index_list *const list = &it->lists[direction];
        if (list->index)
            status = selvi_array_make_reachable(list->index, &it->runner, it->stream, &it->near[direction]);
        it->jobs[direction] = (selvi_rows_job){.old = selvi_rows_view(&it->jagged->rows),
                                               .rows = {selvi_numbers(it->near[direction]), list->first},
                                               .entries = selvi_ranges_total(&list->ranges)};
    }
    selvi_rows_job *const job = &it->jobs[SELVI_OUT];
    if (!status) status = selvi_alltoallv_reserve(&it->lengths, job->entries + 1);
    job->starts = (int64_t *)(void *)selvi_alltoallv_entries(&it->lengths, SELVI_OUT);
    return status
               ? status
               : selvi_runner_run(&it->runner, selvi_sent_rows_work(job), selvi_box_line(job->entries + 1));
}

/* Scans the lengths, and reads where each range ends. */
static selv_status count_elements(transfer *it, int direction) {
    selvi_rows_job *const job = &it->jobs[direction];
    selv_status status = SELVI_SCRATCH(&it->runner, job->starts, job->entries + 1);
    if (!status) status = selvi_runner_zero(&it->runner, job->starts + job->entries, sizeof *job->starts);
    if (!status)
        status = selvi_map_column(
            &it->runner, selvi_list_column(job->starts, SELV_TYPE_I64),
            selvi_list_column(selvi_alltoallv_entries(&it->lengths, direction), SELV_TYPE_I64), job->entries);
    if (!status) status = selvi_scan(&it->runner, (selv_number *)job->starts, job->entries + 1, SELVI_SIGNED);
    SELVI_EACH(range, &it->lists[direction].ranges) {
        int64_t end = 0;
        if (!status)
            status =
                selvi_runner_copy(&it->runner, &end, job->starts + range->first + range->count, sizeof end);
        if (!status)
            status = selvi_ranges_add(&it->elements[direction], range->rank,
                                      end - selvi_ranges_total(&it->elements[direction]));
    }
    return status;
}

static selv_status lay_out_entry(const selv_array *array, selvi_entry_layout *layout) {
    SELVI_EACH(run, &array->element.all_runs) {
        if (selvi_entries_add(layout, &array->storage, 0, *run, (selvi_run){0})) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status pack_elements(transfer *it) {
    selvi_rows_job *const job = &it->jobs[SELVI_OUT];
    const int64_t total = selvi_ranges_total(&it->elements[SELVI_OUT]);
    selv_status status = lay_out_entry(it->jagged->flat, &it->layouts[0]);
    it->contents.entry_size = selvi_entries_size(&it->layouts[0]);
    if (!status) status = SELVI_SCRATCH(&it->runner, job->stored, total);
    if (!status) status = selvi_alltoallv_reserve(&it->contents, total);
    if (!status) status = selvi_runner_run(&it->runner, selvi_sent_elements_work(job), selvi_box_line(total));
    const selvi_gather pack = {.mode = SELVI_PACK,
                               .from = {job->stored, 0},
                               .message = selvi_alltoallv_entries(&it->contents, SELVI_OUT)};
    return status ? status
                  : selvi_entries_run(&it->layouts[0], &it->runner, it->jagged->flat->spans, pack, 0, total);
}

static selv_status lay_out_rows(transfer *it) {
    selvi_rows_job *const job = &it->jobs[SELVI_IN];
    const int64_t count = job->new_count = SELVI_MAX(it->jagged->rows.count, it->lists[SELVI_IN].end);
    it->next = (selvi_rows){.count = count, .full = true, .handled = it->jagged->rows.handled};
    if (SELVI_SCRATCH(&it->runner, job->source, count) || SELVI_SCRATCH(&it->runner, job->lengths, count))
        return selvi_runner_refusal(&it->runner);
    selv_status status = selvi_runner_zero(&it->runner, job->source, (size_t)count * sizeof *job->source);
    if (!status)
        status = selvi_runner_run(&it->runner, selvi_row_sources_work(job), selvi_box_line(job->entries));
    if (!status) status = selvi_runner_run(&it->runner, selvi_new_rows_work(job), selvi_box_line(count));
    if (!status)
        status = selvi_rows_measure(&it->next, job->lengths, it->jagged->flat, &it->runner, it->stream);
    if (!status) status = selvi_rows_carry_dropped(&it->next, &it->jagged->rows, false, it->stream);
    job->new_starts = selvi_numbers(it->next.offsets);
    return status;
}

/* Gathers the rows that stay into a temporary array, and reserves memory, so that what follows needs no
 * memory. */
static selv_status keep_rows(transfer *it) {
    selvi_rows_job *const job = &it->jobs[SELVI_IN];
    selv_array *const flat = it->jagged->flat;
    const int64_t capacity = it->next.capacity;
    if (SELVI_SCRATCH(&it->runner, job->stored, capacity) ||
        SELVI_SCRATCH(&it->runner, job->listed, capacity))
        return selvi_runner_refusal(&it->runner);
    selv_status status =
        selvi_runner_run(&it->runner, selvi_new_elements_work(job), selvi_box_line(capacity));
    if (!status) status = selvi_array_temporary(flat, capacity, &it->runner, it->stream, &it->moved);
    if (!status) status = lay_out_entry(it->moved, &it->layouts[1]);
    if (!status)
        status = selvi_gather_records(&it->runner, selvi_array_records(it->moved), selvi_array_records(flat),
                                      selvi_array_bytes(flat), job->stored, capacity);
    if (!status) status = selvi_jagged_prepare(it->jagged, capacity, it->stream);
    if (!status && !it->runner.stream) status = selvi_stream_synchronize(it->stream);
    return status ? status : selvi_array_use_in(flat, &it->runner);
}

static selv_status prepare_contents(transfer *it) {
    selv_status status = selvi_alltoallv_run(&it->lengths);
    for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++)
        status = count_elements(it, direction);
    if (!status) status = pack_elements(it);
    if (!status) status = lay_out_rows(it);
    if (!status) status = keep_rows(it);
    return status ? status
                  : selvi_alltoallv_open(&it->contents, &it->elements[SELVI_OUT], &it->elements[SELVI_IN]);
}

static selv_status take_contents(transfer *it) {
    const selvi_gather unpack = {.mode = SELVI_UNPACK,
                                 .from = {it->jobs[SELVI_IN].listed, 0},
                                 .message = selvi_alltoallv_entries(&it->contents, SELVI_IN)};
    const selv_array *const flat = it->jagged->flat;
    const int64_t capacity = it->next.capacity;
    selv_status status = selvi_alltoallv_run(&it->contents);
    if (!status)
        status = selvi_entries_run(&it->layouts[1], &it->runner, it->moved->spans, unpack, 0, capacity);
    if (!status)
        status = selvi_gather_records(&it->runner, selvi_array_records(flat), selvi_array_records(it->moved),
                                      selvi_array_bytes(flat), NULL, capacity);
    if (!status) selvi_jagged_commit(it->jagged, &it->next);
    return status ? status : selvi_stream_synchronize(it->stream);
}

static selv_status finish(transfer *it, selv_status status) {
    selvi_alltoallv_close(&it->lengths);
    selvi_alltoallv_close(&it->contents);
    for (int n = 0; n < 2; n++) {
        selv_array_release(it->near[n]);
        free(it->elements[n].at);
        free(it->layouts[n].fields.at);
    }
    selv_array_release(it->moved);
    selvi_rows_finish(&it->next);
    return selvi_runner_close(&it->runner, status);
}

selv_status selv_jagged_exchange(selv_jagged *jagged, const selv_plan *plan, selv_stream *stream) {
    selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selvi_transport_choice choice = {0};
    selv_status status = plan || stream
                             ? selvi_world_for_collective(plan ? plan->context : stream->context, &world)
                             : SELVI_GIVEN(plan);
    if (status) return SELVI_RESULT(status);
    status = check_call(jagged, plan, stream);
    if (!status) status = selvi_transport_choose_for_any_rank(world, SELV_TRANSPORT_AUTO, &choice);
    transfer it = {.jagged = jagged, .lists = status ? NULL : plan->lists.of, .stream = stream};
    it.lengths = it.contents = (selvi_alltoallv){world, &it.runner, &choice, .entry_size = sizeof(int64_t)};
    if (!status) {
        selvi_fact_hashed(&facts, "the plan", plan->hash);
        selvi_fact_hashed(&facts, "the transport", selvi_choice_hash(&choice));
        selvi_array_set_facts(&jagged->flat, 1, &facts);
        status = pack_lengths(&it);
    }
    status = selvi_agree(world, status, &facts);
    if (!status)
        status = selvi_agree(
            world, selvi_alltoallv_open(&it.lengths, &it.lists[SELVI_OUT].ranges, &it.lists[SELVI_IN].ranges),
            &facts);
    if (!status) status = selvi_agree(world, prepare_contents(&it), &facts);
    if (!status) status = selvi_agree(world, take_contents(&it), &facts);
    return SELVI_RESULT(finish(&it, status));
}
