/* Recording work, and launching it. */
#include "support/cells.h"
#include "support/kernels.h"
#include "support/ring.h"

enum { CELLS = 100, SMALL = 4, LARGE = 128 };

static selv_graph *end_recording(void) {
    selv_graph *graph = NULL;
    must(selv_graph_end(stream, &graph));
    return graph;
}

static selv_graph_info info_about(const selv_graph *graph) {
    selv_graph_info info = SELV_INIT(selv_graph_info);
    must(selv_graph_query(graph, &info));
    return info;
}

static bool has_native_graphs(void) {
    return backend_is("strict") || selv_stream_native(stream);
}

static selv_array *new_line(const selv_record *record, selv_layout layout, int ghosts) {
    selv_array *array = NULL;
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = record, .extent = {CELLS}, .layout = layout, .ghost = {ghosts}), &array));
    return array;
}

static int visits_of(const selv_array *array, selv_stream *on) {
    int32_t visits = -1;
    must(selv_array_get(array, (int64_t[]){CELLS - 1}, &visits, on));
    return visits;
}

static void only_a_launch_runs(void) {
    selv_array *const visits = new_line(&selv_i32_record, SELV_AOS, 0);
    selv_stream *other = NULL;
    must(selv_stream_create(ctx, &other));
    must(visit_1d(stream, selv_array_owned(visits), visits));
    must(selv_graph_begin(stream));
    for (int n = 0; n < 3; n++) must(visit_1d(stream, selv_array_owned(visits), visits));
    must(selv_context_synchronize(ctx));
    expect(visits_of(visits, other) == 1);
    selv_graph *const graph = end_recording();
    expect(visits_of(visits, stream) == 1);
    for (int n = 0; n < 6; n++) must(selv_graph_launch(graph, n % 2 ? other : stream));
    expect(info_about(graph).launches == 6 &&
           info_about(graph).native_launches == (has_native_graphs() ? 6 : 0));
    must(selv_graph_destroy(graph));
    expect(visits_of(visits, other) == 19);
    must(selv_stream_destroy(other));
    must(selv_array_release(visits));
}

/* Blocks that the graph had failed to keep would be handed out here. */
static void spoil_free_memory(void) {
    selv_allocator *const pool = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    selv_array *const one = new_line(&cell_record, SELV_AOS, 3), *const other =
                                                                     new_line(&cell_record, SELV_SOA, 1);
    void *blocks[8];
    must(selv_array_copy(one, other, stream));
    for (size_t n = 0; n < LENGTH(blocks); n++) must(selv_alloc(pool, 64, NULL, stream, &blocks[n]));
    for (size_t n = 0; n < LENGTH(blocks); n++) must(selv_free(pool, blocks[n], stream));
    must(selv_array_release(one));
    must(selv_array_release(other));
}

static void copies_and_reductions(void) {
    typedef struct {
        double sum, copy;
        float least;
        int16_t most;
        uint64_t cells;
    } results;
    selv_allocator *const pinned = selv_context_allocator(ctx, SELV_SPACE_PINNED);
    results *found = NULL;
    must(selv_alloc(pinned, sizeof *found, NULL, NULL, (void **)&found));
    for (int n = 0; n < 18; n++) {
        selv_array *const from = new_line(&cell_record, (selv_layout)(SELV_AOS + n % 3), 0);
        selv_array *const between = new_line(&cell_record, (selv_layout)(SELV_AOS + n / 3 % 3), n / 9);
        selv_array *const to = new_line(&cell_record, SELV_SOA, 0);
        const selv_range all = selv_array_owned(to);
        must(selv_graph_begin(stream));
        must(selv_fill(found, 0, sizeof *found, stream));
        must(selv_array_copy(between, from, stream));
        must(selv_array_zero(from, stream));
        must(selv_array_fill(to, &SELV_PART(.member = SELV_MEMBER(cell, id)), &(int64_t){7}, stream));
        must(selv_array_copy_member(to, SELV_MEMBER(cell, rho), between, SELV_MEMBER(cell, rho), stream));
        must(statistics(stream, all, to, &found->sum, &found->least, &found->most, &found->cells));
        must(selv_copy(&found->copy, &found->sum, sizeof found->sum, stream));
        must(selv_array_release(between));
        selv_graph *const graph = end_recording();
        for (int launch = 1; launch <= 2; launch++) {
            cell last;
            spoil_free_memory();
            must(selv_array_fill(from, &SELV_PART(.member = SELV_MEMBER(cell, rho)), &(double){launch},
                                 stream));
            must(selv_graph_launch(graph, stream));
            must(selv_array_get(to, (int64_t[]){CELLS - 1}, &last, stream));
            expect(last.id == 7 && last.rho == launch && found->copy == launch * CELLS &&
                   found->cells == CELLS);
            must(selv_array_get(from, (int64_t[]){0}, &last, stream));
            expect(last.rho == 0);
        }
        must(selv_graph_destroy(graph));
        must(selv_array_release(from));
        must(selv_array_release(to));
    }
    must(selv_free(pinned, found, stream));
}

#define UNRECORDED(call, name) refused(call, SELV_ERR_STATE, name ": the call cannot be recorded")

static void other_calls_are_refused_by_name(void) {
    selv_array *const visits = new_line(&selv_i32_record, SELV_AOS, 0), *made = NULL;
    selv_allocator *const pool = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    selv_graph *empty = NULL;
    selv_event *event = NULL;
    void *block = NULL, *another = NULL;
    int32_t values[CELLS] = {0};
    double sum = -1;
    must(selv_event_create(ctx, &event));
    must(selv_alloc(pool, sizeof values, NULL, stream, &block));
    refused(selv_graph_end(stream, &empty), SELV_ERR_STATE, "not recording");
    must(selv_graph_begin(stream));
    empty = end_recording();
    must(selv_graph_launch(empty, stream));
    must(selv_graph_begin(stream));
    refused(selv_graph_begin(stream), SELV_ERR_STATE, "recording already");
    must(visit_1d(stream, selv_array_owned(visits), visits));
    UNRECORDED(selv_stream_synchronize(stream), "selv_stream_synchronize");
    UNRECORDED(harmonic(stream, selv_range_1d(9), &sum), "harmonic");
    UNRECORDED(selv_array_export(visits, NULL, values, stream), "selv_array_export");
    UNRECORDED(selv_array_import(visits, NULL, values, stream), "selv_array_import");
    UNRECORDED(selv_array_resize(visits, (int64_t[]){5}, stream), "selv_array_resize");
    UNRECORDED(selv_array_sort(visits, SELV_WHOLE, NULL, stream), "selv_array_sort");
    UNRECORDED(selv_array_clone(visits, &SELV_CLONE(.stream = stream), &made), "selv_array_clone");
    UNRECORDED(selv_copy(block, values, sizeof values, stream), "selv_copy");
    UNRECORDED(selv_alloc(pool, 8, NULL, stream, &another), "selv_alloc");
    UNRECORDED(selv_free(pool, block, stream), "selv_free");
    UNRECORDED(selv_prefetch(block, 8, SELV_LOCATION_HOST, stream), "selv_prefetch");
    UNRECORDED(selv_event_record(event, stream), "selv_event_record");
    UNRECORDED(selv_stream_wait(stream, event), "selv_stream_wait");
    UNRECORDED(selv_graph_launch(empty, stream), "selv_graph_launch");
    UNRECORDED(selv_array_broadcast(visits, 0, stream), "selv_array_broadcast");
    must(visit_1d(stream, selv_array_owned(visits), visits));
    selv_graph *const graph = end_recording();
    must(selv_graph_launch(graph, stream));
    expect(visits_of(visits, stream) == 2 && sum == -1);
    must(selv_graph_destroy(graph));
    must(selv_graph_destroy(empty));
    must(selv_free(pool, block, stream));
    must(selv_event_destroy(event));
    must(selv_array_release(visits));
}

static void moved_arrays_are_refused(void) {
    for (int change = 0; change < 4; change++) {
        selv_array *const cells = new_line(&cell_record, SELV_AOS, 0);
        selv_jagged *rows = NULL;
        must(selv_jagged_create(ctx, &SELV_ROWS(.count = 4, .each = 3), &SELV_ARRAY(.record = &cell_record),
                                &rows));
        must(selv_graph_begin(stream));
        must(label_cells(stream, selv_array_owned(cells), cells, 1));
        must(fill_rows(stream, selv_jagged_rows(rows), rows));
        selv_graph *const graph = end_recording();
        must(selv_graph_launch(graph, stream));
        must(change == 0   ? selv_array_resize(cells, (int64_t[]){CELLS - 1}, stream)
             : change == 1 ? selv_array_convert(cells, SELV_SOA, stream)
             : change == 2 ? selv_array_reserve(cells, 99 * (int64_t)CELLS, stream)
                           : selv_jagged_reshape(rows, &SELV_ROWS(.count = 3, .each = 4), stream));
        refused(selv_graph_launch(graph, stream), SELV_ERR_STATE, "since it was recorded");
        expect(info_about(graph).launches == 1);
        must(selv_graph_destroy(graph));
        must(selv_jagged_release(rows));
        must(selv_array_release(cells));
    }
}

static void a_recording_ends_with_its_stream(void) {
    selv_context *own = NULL;
    selv_stream *other = NULL;
    selv_array *array = NULL;
    must(selv_context_create(NULL, &own));
    must(selv_stream_create(own, &other));
    must(selv_array_create(own, &SELV_ARRAY(.record = &selv_i32_record, .extent = {CELLS}), &array));
    selv_stream *const streams[] = {other, selv_context_stream(own)};
    for (int n = 0; n < 2; n++) {
        must(selv_graph_begin(streams[n]));
        must(visit_1d(streams[n], selv_array_owned(array), array));
    }
    must(selv_stream_destroy(other));
    must(selv_stream_create(own, &other));
    must(selv_context_destroy(own));
    expect(visits_of(array, other) == 0);
    must(selv_array_release(array));
    expect(!has_live_blocks(own));
    must(selv_stream_destroy(other));
}

static void queue_rounds(const ring *r, int rounds) {
    must(selv_exchange_run(r->exchange, stream));
    for (int round = 1; round < rounds; round++) {
        ring_stamp(r, 1000 + round, stream);
        must(selv_exchange_begin(r->exchange, stream));
        must(selv_exchange_end(r->exchange, stream));
        ring_audit(r, 1000 + round, stream);
    }
}

/* One rank in turn makes the calls directly, and a single round now and then changes the buffers that the
 * graph starts on. */
static void exchange_by_graph(int64_t side, int rounds) {
    enum { LAUNCHES = 7 };
    ring r = ring_open(ctx, side, ALL_AROUND, true);
    selv_exchange_info info = SELV_INIT(selv_exchange_info);
    must(selv_graph_begin(stream));
    queue_rounds(&r, rounds);
    selv_graph *const graph = end_recording();
    for (int launch = 0; launch < LAUNCHES; launch++) {
        ring_stamp(&r, launch, stream);
        if (launch == rank + 2)
            queue_rounds(&r, rounds);
        else
            must(selv_graph_launch(graph, stream));
        if (rounds == 1) ring_audit(&r, launch, stream);
        if (launch == 3) must(selv_exchange_run(r.exchange, stream));
    }
    must(selv_exchange_query(r.exchange, &info));
    expect(ring_wrong(&r, stream) == 0 && info.rounds == LAUNCHES * rounds + 1);
    const bool native = has_native_graphs() && (ranks == 1 || ring_is_stream_ordered(&r));
    expect(info_about(graph).native_launches == (native ? LAUNCHES - 1 : 0));
    must(selv_graph_destroy(graph));
    ring_close(&r);
}

static void exchanges_on_each_transport(void) {
    EACH_TRANSPORT(transport) {
        ring_options.transport = transport;
        for (int rounds = 1; rounds <= 3; rounds++) {
            ring_options.buffer_self = ring_options.deferred = rounds == 3;
            exchange_by_graph(rounds == 2 ? LARGE : SMALL, rounds);
        }
    }
    ring_options = (selv_exchange_options)SELV_INIT(selv_exchange_options);
}

static void rebinds_are_fixed(void) {
    ring three[] = {ring_open(ctx, SMALL, ALL_AROUND, true), ring_open(ctx, SMALL, ALL_AROUND, true),
                    ring_open(ctx, SMALL, ALL_AROUND, true)};
    selv_exchange *const exchange = three[0].exchange;
    must(selv_graph_begin(stream));
    for (int n = 0; n < 2; n++) {
        must(selv_exchange_rebind(exchange, &three[n].field, 1));
        must(selv_exchange_run(exchange, stream));
    }
    selv_graph *const graph = end_recording();
    must(selv_exchange_rebind(exchange, &three[2].field, 1));
    for (int round = 0; round < 4; round++) {
        for (int n = 0; n < 3; n++) ring_stamp(&three[n], 3 * round + n, stream);
        must(selv_graph_launch(graph, stream));
        if (round == 3) ring_audit(&three[2], 3 * round + 2, stream);
        must(selv_exchange_run(exchange, stream));
        for (int n = 0; n < 3; n++) ring_audit(&three[n], 3 * round + n, stream);
    }
    expect(!ring_wrong(&three[0], stream) && !ring_wrong(&three[1], stream));
    expect(ring_wrong(&three[2], stream) == 6 * 6 * 5 - 4 * 4 * 3);
    for (int n = 0; n < 3; n++) ring_close(&three[n]);
    must(selv_graph_launch(graph, stream));
    must(selv_graph_destroy(graph));
}

static void no_exchange_stays_in_flight(void) {
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    selv_graph *graph = NULL;
    selv_stream *other = NULL;
    int arrived = 0;
    must(selv_stream_create(ctx, &other));
    must(selv_graph_begin(stream));
    refused(selv_exchange_end(r.exchange, stream), SELV_ERR_STATE, "not in flight");
    UNRECORDED(selv_exchange_tune(r.exchange, stream), "selv_exchange_tune");
    must(selv_exchange_begin(r.exchange, stream));
    refused(selv_exchange_begin(r.exchange, stream), SELV_ERR_STATE, "being recorded");
    refused(selv_exchange_end(r.exchange, other), SELV_ERR_STATE, "being recorded");
    refused(selv_exchange_test(r.exchange, &arrived), SELV_ERR_STATE, "being recorded");
    refused(selv_exchange_destroy(r.exchange), SELV_ERR_STATE, "being recorded");
    refused(selv_array_zero(r.field, stream), SELV_ERR_STATE, "exchange");
    refused(selv_graph_end(stream, &graph), SELV_ERR_STATE, "end it before the recording ends");
    expect(!graph && ring_fills(&r, stream));

    must(selv_exchange_begin(r.exchange, other));
    must(selv_graph_begin(stream));
    UNRECORDED(selv_exchange_end(r.exchange, stream), "selv_exchange_end");
    must(selv_exchange_end(r.exchange, other));
    must(selv_exchange_run(r.exchange, stream));
    graph = end_recording();
    must(selv_exchange_begin(r.exchange, other));
    refused(selv_graph_launch(graph, stream), SELV_ERR_STATE, "in flight");
    must(selv_exchange_end(r.exchange, other));
    must(selv_stream_destroy(other));
    must(selv_graph_launch(graph, stream));
    must(selv_exchange_tune(r.exchange, stream));
    ring_stamp(&r, 9, stream);
    must(selv_graph_launch(graph, stream));
    ring_audit(&r, 9, stream);
    expect(ring_wrong(&r, stream) == 0);
    must(selv_graph_destroy(graph));
    ring_close(&r);
}

static void a_write_in_flight_is_caught(void) {
    ring r = ring_open(ctx, SMALL, ALL_AROUND, true);
    must(selv_graph_begin(stream));
    must(selv_exchange_begin(r.exchange, stream));
    ring_stamp(&r, 5, stream);
    must(selv_exchange_end(r.exchange, stream));
    selv_graph *const graph = end_recording();
    must(selv_graph_launch(graph, stream));
    refused(selv_stream_synchronize(stream), SELV_ERR_BOUNDS, "were written between");
    must(selv_graph_destroy(graph));
    ring_close(&r);
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    if (ranks == 1) {
        test(only_a_launch_runs, "recording runs nothing, and launches on any streams run one after another");
        test(copies_and_reductions,
             "a graph copies between all layouts, fills and reduces, with memory of its own");
        test(moved_arrays_are_refused, "a graph whose arrays have moved refuses to run");
        test(a_recording_ends_with_its_stream, "destroying a stream or a context drops its recording");
    }
    test(other_calls_are_refused_by_name,
         "a call that cannot be recorded is refused by name, and leaves no trace");
    test(exchanges_on_each_transport,
         "a graph holds any number of rounds on each transport, and is native where no host is needed");
    test(rebinds_are_fixed, "a graph keeps the arrays of each round, and leaves the program's binding alone");
    test(no_exchange_stays_in_flight,
         "an exchange begins and ends within one recording, and may be tuned later");
    test_if(backend_is("strict"), "only strict checks", a_write_in_flight_is_caught,
            "strict catches a write to what a graph is sending");
    return done();
}
