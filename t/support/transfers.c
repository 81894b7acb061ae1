#include "transfers.h"

enum { COUNT = 420000 };

static int64_t id_of(int owner, int64_t n) {
    return (int64_t)owner * COUNT + n;
}

static selv_array *own_ids(selv_context *context) {
    int64_t *const ids = t_calloc(COUNT, sizeof *ids);
    selv_array *array = NULL;
    for (int64_t n = 0; n < COUNT; n++) ids[n] = id_of(rank, n);
    must(selv_array_create(
        context, &SELV_ARRAY(.record = &selv_i64_record, .extent = {COUNT}, .structs = ids), &array));
    free(ids);
    return array;
}

static int64_t *exported(const selv_array *array, selv_stream *on) {
    int64_t *const ids = t_calloc((size_t)selv_array_owned(array).box.hi[0], sizeof *ids);
    must(selv_array_export(array, NULL, ids, on));
    return ids;
}

/* Each id goes to the rank of its remainder, so every rank gets an equal part of each rank's. */
void migrate_ids(selv_context *context, selv_transport transport) {
    selv_stream *const on = selv_context_stream(context);
    selv_array *const array = own_ids(context), *to = NULL;
    selv_swarm *swarm = NULL;
    int64_t *ids = exported(array, on), wrong = 0;
    for (int64_t n = 0; n < COUNT; n++) ids[n] %= ranks;
    must(selv_array_create(context,
                           &SELV_ARRAY(.record = &selv_i64_record, .extent = {COUNT}, .structs = ids), &to));
    must(selv_swarm_create(context, &array, 1, &SELV_SWARM(.transport = transport), &swarm));
    must(selv_swarm_migrate_to(swarm, to, SELV_WHOLE, on));
    free(ids);
    ids = exported(array, on);
    char *const seen = t_calloc(COUNT, 1);
    if (expect(selv_array_owned(array).box.hi[0] == COUNT))
        for (int64_t n = 0; n < COUNT; n++)
            wrong +=
                ids[n] < 0 || ids[n] % ranks != rank || ids[n] / ranks >= COUNT || seen[ids[n] / ranks]++;
    expect(!wrong);
    free(seen);
    free(ids);
    must(selv_swarm_destroy(swarm));
    must(selv_array_release(array));
    must(selv_array_release(to));
}

static bool ends_with_ids_of(const selv_array *array, int owner, selv_stream *on) {
    const int64_t first = selv_array_owned(array).box.hi[0] - COUNT;
    int64_t *const ids = exported(array, on), wrong = first < 0;
    for (int64_t n = 0; first >= 0 && n < COUNT; n++) wrong += ids[first + n] != id_of(owner, n);
    free(ids);
    return !wrong;
}

/* Each rank has one long row, and gets that of the rank above. */
void exchange_rows(selv_context *context) {
    selv_stream *const on = selv_context_stream(context);
    selv_array *const flat = own_ids(context);
    selv_jagged *jagged = NULL;
    selv_plan *plan = NULL;
    must(selv_jagged_create_over(flat, &SELV_ROWS(.count = 1, .each = COUNT), on, &jagged));
    must(selv_plan_create_owners(
        context,
        &SELV_OWNERS(.ghost_count = 1, .ranks = (int[]){rank_above()}, .indices = (int64_t[]){0}, .first = 1),
        &plan));
    must(selv_jagged_exchange(jagged, plan, on));
    expect(selv_array_owned(flat).box.hi[0] == 2L * COUNT && ends_with_ids_of(flat, rank_above(), on));
    must(selv_plan_destroy(plan));
    must(selv_jagged_release(jagged));
    must(selv_array_release(flat));
}

void shift_round_the_ring(selv_context *context) {
    selv_stream *const on = selv_context_stream(context);
    selv_array *const array = own_ids(context);
    must(selv_array_send_receive(array, rank_above(), array, rank_below(), 0, on));
    expect(ends_with_ids_of(array, rank_below(), on));
    must(selv_array_release(array));
}

void broadcast_ids(selv_context *context) {
    selv_stream *const on = selv_context_stream(context);
    selv_array *const array = own_ids(context);
    must(selv_array_broadcast(array, 0, on));
    expect(ends_with_ids_of(array, 0, on));
    must(selv_array_release(array));
}
