/* Exchanges jagged rows: first their lengths, and then their elements, into a new flat array. */
#include "ragged.h"

#include "container/jagged.h"
#include "exchange/crew.h"
#include "exchange/parcel.h"
#include "exchange/plan.h"
#include "move/wire.h"

#include <inttypes.h>

typedef struct transfer {
    selv_jagged *jagged;
    const selvi_roll *rolls; /* the cells go out and the ghosts come in */
    selv_stream *stream;
    selvi_runner runner;
    selv_array *near[SELVI_WAYS], *moved;
    selvi_ragged_job jobs[SELVI_WAYS];
    selvi_shares elements[SELVI_WAYS];
    selvi_parcel lengths, contents;
    selvi_wire wires[2]; /* of the old flat array, and of `moved` */
    selvi_rows next;
} transfer;

_Static_assert((int)SELVI_CELLS == SELVI_OUT && (int)SELVI_GHOSTS == SELVI_IN, "a way is also a roll");

static selv_status check_call(const selv_jagged *jagged, const selv_plan *plan, const selv_stream *stream) {
    selv_status status = plan ? selvi_jagged_check(jagged, stream) : SELVI_GIVEN(plan);
    if (!status) status = selvi_stream_check(stream, plan->context, "the plan");
    if (status) return status;
    if (plan->grid) return SELVI_INVALID("plan is a halo plan, where an index plan is needed");
    if (selvi_plan_check_current(plan)) return SELV_ERR_STATE;
    if (plan->lists.rolls[SELVI_CELLS].end <= jagged->rows.count) return SELV_OK;
    return SELVI_INVALID("the jagged array has %" PRId64 " rows, the plan sends the row %" PRId64,
                         jagged->rows.count, plan->lists.rolls[SELVI_CELLS].end - 1);
}

static selv_status pack_lengths(transfer *it) {
    selv_status status = selvi_array_runner(it->jagged->flat, it->stream, &it->runner);
    if (!status) status = selvi_rows_join(&it->jagged->rows, &it->runner);
    for (int way = 0; !status && way < SELVI_WAYS; way++) {
        const selvi_roll *const roll = &it->rolls[way];
        if (roll->index) status = selvi_array_bring(roll->index, &it->runner, it->stream, &it->near[way]);
        it->jobs[way] = (selvi_ragged_job){.old = selvi_rows_view(&it->jagged->rows),
                                           .rows = {selvi_numbers(it->near[way]), roll->first},
                                           .entries = selvi_shares_total(&roll->shares)};
    }
    selvi_ragged_job *const job = &it->jobs[SELVI_OUT];
    if (!status) status = selvi_parcel_reserve(&it->lengths, job->entries + 1);
    job->starts = (int64_t *)(void *)selvi_parcel_entries(&it->lengths, SELVI_OUT);
    if (!status)
        status = selvi_runner_run(&it->runner, selvi_sent_rows_work(job), selvi_box_line(job->entries + 1));
    return status
               ? status
               : selvi_parcel_seal(&it->lengths, &it->rolls[SELVI_OUT].shares, &it->rolls[SELVI_IN].shares);
}

/* Scans the lengths, and reads where each share ends. */
static selv_status count_elements(transfer *it, int way) {
    selvi_ragged_job *const job = &it->jobs[way];
    selv_status status = SELVI_SCRATCH(&it->runner, job->starts, job->entries + 1);
    if (!status) status = selvi_runner_zero(&it->runner, job->starts + job->entries, sizeof *job->starts);
    if (!status)
        status = selvi_map_column(&it->runner, selvi_list_column(job->starts, SELV_TYPE_I64),
                                  selvi_list_column(selvi_parcel_entries(&it->lengths, way), SELV_TYPE_I64),
                                  job->entries);
    if (!status) status = selvi_scan(&it->runner, (selv_number *)job->starts, job->entries + 1, SELVI_SIGNED);
    SELVI_EACH(share, &it->rolls[way].shares) {
        int64_t end = 0;
        if (!status)
            status =
                selvi_runner_copy(&it->runner, &end, job->starts + share->first + share->count, sizeof end);
        if (!status)
            status = selvi_shares_add(&it->elements[way], share->rank,
                                      end - selvi_shares_total(&it->elements[way]));
    }
    return status;
}

static selv_status wire_up(const selv_array *array, selvi_wire *wire) {
    SELVI_EACH(run, &array->element.all_runs) {
        if (selvi_wire_add(wire, &array->storage, 0, *run, (selvi_run){0})) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status pack_elements(transfer *it) {
    selvi_ragged_job *const job = &it->jobs[SELVI_OUT];
    const int64_t total = selvi_shares_total(&it->elements[SELVI_OUT]);
    selv_status status = wire_up(it->jagged->flat, &it->wires[0]);
    it->contents.mail.size = selvi_wire_size(&it->wires[0]);
    if (!status) status = SELVI_SCRATCH(&it->runner, job->stored, total);
    if (!status) status = selvi_parcel_reserve(&it->contents, total);
    if (!status) status = selvi_runner_run(&it->runner, selvi_sent_elements_work(job), selvi_box_line(total));
    const selvi_list_move pack = {.way = SELVI_PACK,
                                  .from = {job->stored, 0},
                                  .message = selvi_parcel_entries(&it->contents, SELVI_OUT)};
    return status ? status
                  : selvi_wire_run(&it->wires[0], &it->runner, it->jagged->flat->spans, pack, 0, total);
}

static selv_status lay_out_rows(transfer *it) {
    selvi_ragged_job *const job = &it->jobs[SELVI_IN];
    const int64_t count = job->new_count = SELVI_MAX(it->jagged->rows.count, it->rolls[SELVI_IN].end);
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

/* Gathers the rows that stay into a temporary array, and makes room, so that what follows needs no memory. */
static selv_status keep_rows(transfer *it) {
    selvi_ragged_job *const job = &it->jobs[SELVI_IN];
    selv_array *const flat = it->jagged->flat;
    const int64_t room = it->next.room;
    if (SELVI_SCRATCH(&it->runner, job->stored, room) || SELVI_SCRATCH(&it->runner, job->listed, room))
        return selvi_runner_refusal(&it->runner);
    selv_status status = selvi_runner_run(&it->runner, selvi_new_elements_work(job), selvi_box_line(room));
    if (!status) status = selvi_array_temporary(flat, room, &it->runner, it->stream, &it->moved);
    if (!status) status = wire_up(it->moved, &it->wires[1]);
    if (!status)
        status = selvi_map_gather(&it->runner, selvi_array_body(it->moved), selvi_array_body(flat),
                                  selvi_array_bytes(flat), job->stored, room);
    if (!status) status = selvi_jagged_prepare(it->jagged, room, it->stream);
    if (!status && !it->runner.stream) status = selvi_stream_synchronize(it->stream);
    return status ? status : selvi_array_join(flat, &it->runner);
}

static selv_status prepare_contents(transfer *it) {
    selv_status status = selvi_parcel_deliver(&it->lengths);
    for (int way = 0; !status && way < SELVI_WAYS; way++) status = count_elements(it, way);
    if (!status) status = pack_elements(it);
    if (!status) status = lay_out_rows(it);
    if (!status) status = keep_rows(it);
    return status ? status
                  : selvi_parcel_seal(&it->contents, &it->elements[SELVI_OUT], &it->elements[SELVI_IN]);
}

static selv_status take_contents(transfer *it) {
    const selvi_list_move unpack = {.way = SELVI_UNPACK,
                                    .from = {it->jobs[SELVI_IN].listed, 0},
                                    .message = selvi_parcel_entries(&it->contents, SELVI_IN)};
    const selv_array *const flat = it->jagged->flat;
    const int64_t room = it->next.room;
    selv_status status = selvi_parcel_deliver(&it->contents);
    if (!status) status = selvi_wire_run(&it->wires[1], &it->runner, it->moved->spans, unpack, 0, room);
    if (!status)
        status = selvi_map_gather(&it->runner, selvi_array_body(flat), selvi_array_body(it->moved),
                                  selvi_array_bytes(flat), NULL, room);
    if (!status) selvi_jagged_commit(it->jagged, &it->next);
    return status ? status : selvi_stream_synchronize(it->stream);
}

static selv_status finish(transfer *it, selv_status status) {
    selvi_parcel_close(&it->lengths);
    selvi_parcel_close(&it->contents);
    for (int n = 0; n < 2; n++) {
        selv_array_release(it->near[n]);
        free(it->elements[n].at);
        free(it->wires[n].yarns.at);
    }
    selv_array_release(it->moved);
    selvi_rows_finish(&it->next);
    return selvi_runner_close(&it->runner, status);
}

selv_status selv_jagged_exchange(selv_jagged *jagged, const selv_plan *plan, selv_stream *stream) {
    selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selvi_carrier carrier = {0};
    selv_status status = plan || stream
                             ? selvi_world_for_collective(plan ? plan->context : stream->context, &world)
                             : SELVI_GIVEN(plan);
    if (status) return SELVI_RESULT(status);
    status = check_call(jagged, plan, stream);
    if (!status) status = selvi_carrier_choose(world, SELV_TRANSPORT_AUTO, &carrier);
    transfer it = {.jagged = jagged, .rolls = status ? NULL : plan->lists.rolls, .stream = stream};
    it.lengths = it.contents =
        (selvi_parcel){world, &it.runner, carrier.staged, .mail.size = sizeof(int64_t)};
    if (!status) {
        selvi_fact_hashed(&facts, "the plan", plan->hash);
        selvi_crew_facts(&jagged->flat, 1, &facts);
        status = pack_lengths(&it);
    }
    status = selvi_agree(world, status, &facts);
    if (!status) status = selvi_agree(world, prepare_contents(&it), &facts);
    if (!status) status = selvi_agree(world, take_contents(&it), &facts);
    return SELVI_RESULT(finish(&it, status));
}
