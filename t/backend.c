/* Back ends that users register, and what the pool asks of one. */
#include "support/kernels.h"
#include "support/plain_backend.h"
#include "support/tap.h"

static long fills, moves, records, waits, synchronisations;

static selv_context *open_on(const char *backend) {
    selv_context *context = NULL;
    must(selv_context_create(&SELV_CONTEXT(.backend = backend), &context));
    return context;
}

static selv_status own_fill(void *state, void *queue, void *to, unsigned char value, size_t bytes) {
    (void)state, (void)queue;
    fills++;
    memset(to, value, bytes);
    return SELV_OK;
}

static selv_status own_move(void *state, void *queue, const selv_work *work) {
    (void)state, (void)queue;
    moves++;
    return selv_work_run(work);
}

static void bad_tables_are_refused(void) {
    selv_backend table = plain_backend("Strict");
    refused(selv_backend_register(&table), SELV_ERR_ARGUMENT, "is taken");
    table.name = "half";
    table.launch = NULL;
    refused(selv_backend_register(&table), SELV_ERR_ARGUMENT, "needs allocate, free, copy and launch");
    table = plain_backend(NULL);
    refused(selv_backend_register(&table), SELV_ERR_ARGUMENT, "backend->name");
    refused(selv_backend_register(NULL), SELV_ERR_ARGUMENT, "backend is NULL");
}

static void defaults_can_be_overridden(void) {
    selv_backend table = plain_backend("overriding");
    table.fill = own_fill;
    table.move = own_move;
    must(selv_backend_register(&table));
    for (int overridden = 0; overridden < 2; overridden++) {
        selv_context *const context = open_on(overridden ? "OVERRIDING" : "plain");
        selv_array *array = NULL;
        cell first;
        plain.launches = 0;
        must(selv_array_create(context, &SELV_ARRAY(.record = &cell_record, .extent = {50}), &array));
        must(label_cells(selv_context_stream(context), selv_array_owned(array), array, 6));
        must(selv_array_export(array, &(selv_box){{1}, {2}}, &first, selv_context_stream(context)));
        expect(first.id == 7 &&
               (overridden ? plain.launches == 1 && fills == 2 && moves == 1 : plain.launches == 4));
        must(selv_array_release(array));
        must(selv_context_destroy(context));
    }
    expect(plain.allocations == plain.frees);
}

static void copies_cross_systems(void) {
    enum { BYTES = 17 << 20 };
    selv_context *const theirs = open_on("plain");
    selv_stream *const their_stream = selv_context_stream(theirs);
    selv_allocator *const pools[] = {selv_context_allocator(ctx, SELV_SPACE_DEVICE),
                                     selv_context_allocator(theirs, SELV_SPACE_DEVICE)};
    const bool relayed = !ctx_info.host_memory;
    char *blocks[2], *const host = t_calloc(BYTES, 1);
    for (int n = 0; n < 2; n++) must(selv_alloc(pools[n], BYTES, NULL, NULL, (void **)&blocks[n]));
    plain = (plain_counts){0};
    must(selv_fill(blocks[0], 7, BYTES, stream));
    must(selv_copy(blocks[1], blocks[0], BYTES, their_stream));
    must(selv_copy(blocks[1], blocks[1] + 8, 8, their_stream));
    must(selv_copy(host, blocks[1], BYTES, stream));
    expect(host[0] == 7 && host[BYTES - 1] == 7 && plain.copies[SELV_HOST_TO_DEVICE] == 1 + relayed);
    expect(plain.copies[SELV_DEVICE_TO_DEVICE] == 1 && plain.copies[SELV_DEVICE_TO_HOST] == 1);
    must(selv_fill(blocks[1], 8, BYTES, their_stream));
    must(selv_copy(blocks[0], blocks[1], BYTES, stream));
    must(selv_copy(host, blocks[0], BYTES, stream));
    must(selv_stream_synchronize(stream));
    expect(host[0] == 8 && host[BYTES - 1] == 8);
    refused(selv_fill(blocks[1], 0, 1, stream), SELV_ERR_ARGUMENT, "another context");
    for (int n = 0; n < 2; n++) must(selv_free(pools[n], blocks[n], NULL));
    free(host);
    must(selv_context_destroy(theirs));
}

static void arrays_cross_systems(void) {
    selv_context *const theirs = open_on("plain");
    selv_array *ours = NULL, *abroad = NULL;
    cell last;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {50}), &ours));
    must(label_cells(stream, selv_array_owned(ours), ours, 1));
    must(selv_array_clone(
        ours,
        &SELV_CLONE(.allocator = selv_context_allocator(theirs, SELV_SPACE_DEVICE), .layout = SELV_AOSOA),
        &abroad));
    must(label_cells(stream, selv_array_owned(ours), ours, 2));
    must(selv_array_copy(ours, abroad, selv_context_stream(theirs)));
    must(selv_array_export(ours, &(selv_box){{49}, {50}}, &last, stream));
    expect(last.id == 50);
    must(selv_array_release(ours));
    must(selv_array_release(abroad));
    must(selv_context_destroy(theirs));
}

static selv_status make_handle(void *state, void **handle) {
    (void)state;
    *handle = &records;
    return SELV_OK;
}

static void drop_handle(void *state, void *handle) {
    (void)state, (void)handle;
}

static selv_status count_record(void *state, void *event, void *queue) {
    (void)state, (void)event, (void)queue;
    records++;
    return SELV_OK;
}

static selv_status count_wait(void *state, void *queue, void *event) {
    (void)state, (void)event, (void)queue;
    waits++;
    return SELV_OK;
}

static selv_status count_synchronisation(void *state, void *handle) {
    (void)state, (void)handle;
    synchronisations++;
    return SELV_OK;
}

static selv_status always_complete(void *state, void *event, int *complete) {
    (void)state, (void)event;
    *complete = 1;
    return SELV_OK;
}

static void pairs_on(selv_allocator *pool, selv_stream *on) {
    void *block = NULL;
    for (int n = 0; n < 100; n++) {
        must(selv_alloc(pool, 1000, NULL, on, &block));
        must(selv_free(pool, block, on));
    }
}

static void a_warm_pool_calls_nothing(void) {
    selv_backend table = plain_backend("counting");
    table.stream_create = table.event_create = make_handle;
    refused(selv_backend_register(&table), SELV_ERR_ARGUMENT, "all the stream and event operations");
    table.stream_destroy = table.event_destroy = drop_handle;
    table.synchronize = table.event_synchronize = count_synchronisation;
    table.event_record = count_record;
    table.stream_wait = count_wait;
    table.event_test = always_complete;
    must(selv_backend_register(&table));
    selv_context *const context = open_on("counting");
    selv_allocator *const pool = selv_context_allocator(context, SELV_SPACE_DEVICE);
    selv_stream *other = NULL;
    must(selv_stream_create(context, &other));
    plain = (plain_counts){0};
    pairs_on(pool, selv_context_stream(context));
    expect(records == 0 && waits == 0 && synchronisations == 0);
    pairs_on(pool, other);
    expect(records == 1 && waits == 1 && synchronisations == 0);
    pairs_on(pool, NULL); /* the host waits once for each of the two streams */
    expect(records == 1 && synchronisations == 2 && plain.allocations == 1 && plain.frees == 0);
    must(selv_stream_destroy(other));
    must(selv_context_destroy(context));
}

int main(void) {
    const selv_backend table = plain_backend("plain");
    must(selv_backend_register(&table));
    start();
    test(bad_tables_are_refused, "a table that lacks a name or an operation is refused");
    test(defaults_can_be_overridden,
         "four operations give containers and kernels, and the defaults can be overridden");
    test(copies_cross_systems,
         "copies between two systems take the right route, through the host if need be");
    test(arrays_cross_systems, "arrays are cloned and copied between two systems");
    test(a_warm_pool_calls_nothing,
         "a warm pool makes no call on one stream, and records one event for another");
    return done();
}
