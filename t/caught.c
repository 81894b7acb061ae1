/* The mistakes that `strict` catches in code that was compiled without checks. It needs two ranks. */
#include "support/cells.h"
#include "support/ring.h"

/* A launch does not wait for its own accesses, so the synchronisation reports them. */
static selv_status after(selv_status launched) {
    return launched ? launched : selv_stream_synchronize(stream);
}

static selv_array *array_of(selv_array_options options) {
    selv_array *array = NULL;
    must(selv_array_create(ctx, &options, &array));
    return array;
}

static void an_index_outside_is_caught(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *const small = array_of(SELV_ARRAY(.record = &cell_record, .extent = {4, 3, 2},
                                                      .ghost = {1}, .layout = layout, .name = "coarse"));
        selv_array *const next = line_of((form){layout, SELV_SPACE_DEVICE}, 1, 99);
        must(after(label_cells(stream, selv_array_stored(small), small, 0)));
        refused(after(label_cells(stream, selv_range_3d(6, 1, 1), small, 0)), SELV_ERR_BOUNDS,
                "in the kernel label_cells, the index (5, 0, 0) is outside \"coarse\"");
        refused(after(label_cells(stream, selv_range_3d(4, 3, 20), small, 0)), SELV_ERR_BOUNDS, "(0, 0, 2)");
        must(selv_stream_synchronize(stream));
        expect(holds_line(next, 1, 99));
        must(selv_array_release(small));
        must(selv_array_release(next));
    }
}

static void results_of_a_wrong_kernel_are_not_given_out(void) {
    selv_array *const visits = array_of(SELV_ARRAY(.record = &selv_i32_record, .extent = {4}));
    selv_reduction sum = {.op = SELV_OP_SUM};
    selv_mpi_buffer buffer = {0};
    int32_t counts[4];
    must(visit_1d(stream, selv_range_1d(5), visits));
    refused(selv_array_export(visits, NULL, counts, stream), SELV_ERR_BOUNDS, "visit_1d");
    must(visit_1d(stream, selv_range_1d(5), visits));
    refused(selv_array_reduce(visits, NULL, &sum, 1, stream), SELV_ERR_BOUNDS, "visit_1d");
    must(visit_1d(stream, selv_range_1d(5), visits));
    refused(selv_array_open_buffer(visits, NULL, &buffer, stream), SELV_ERR_BOUNDS, "visit_1d");
    must(selv_array_release(visits));
}

static void a_range_may_be_larger(void) {
    selv_array *const visits = array_of(SELV_ARRAY(.record = &selv_i32_record, .extent = {4}));
    selv_reduction sum = {.op = SELV_OP_SUM};
    must(after(visit_within(stream, selv_range_1d(99), visits)));
    must(selv_array_reduce(visits, NULL, &sum, 1, stream));
    expect(sum.integer == 4);
    must(selv_array_release(visits));
}

static void too_few_axes_are_caught(void) {
    selv_array *const cube =
        array_of(SELV_ARRAY(.record = &two_bytes_record, .extent = {4, 4, 4}, .name = "cube"));
    selv_array *const sheet = array_of(SELV_ARRAY(.record = &two_bytes_record, .extent = {4, 4, 1}));
    selv_array *const square =
        array_of(SELV_ARRAY(.record = &selv_i32_record, .extent = {4, 4}, .name = "square"));
    refused(after(note_bytes(stream, selv_range_2d(4, 4), cube)), SELV_ERR_BOUNDS,
            "SELV_AT2, was used on \"cube\", which has 3 axes");
    refused(after(visit_1d(stream, selv_range_1d(4), square)), SELV_ERR_BOUNDS,
            "SELV_AT1, was used on \"square\", which has 2 axes");
    must(after(note_bytes(stream, selv_range_2d(4, 4), sheet)));
    must(selv_array_release(cube));
    must(selv_array_release(sheet));
    must(selv_array_release(square));
}

static void a_host_pointer_is_caught(void) {
    int64_t on_stack[4] = {0}, *const on_heap = t_calloc(4, sizeof *on_heap);
    refused(note_index(stream, selv_range_1d(4), on_stack, 0), SELV_ERR_ARGUMENT,
            "seen points to host memory");
    refused(note_index(stream, selv_range_1d(4), on_heap, 0), SELV_ERR_ARGUMENT,
            "seen points to host memory");
    for (selv_space space = SELV_SPACE_HOST; space <= SELV_SPACE_MANAGED; space++) {
        selv_allocator *const allocator = selv_context_allocator(ctx, space);
        int64_t *block = NULL;
        must(selv_alloc(allocator, 5 * sizeof *block, NULL, stream, (void **)&block));
        const selv_status status = after(note_index(stream, selv_range_1d(4), block + 1, 0));
        expect(status == (space == SELV_SPACE_HOST ? SELV_ERR_ARGUMENT : SELV_OK));
        must(selv_free(allocator, block, stream));
    }
    expect(!on_stack[3] && !on_heap[3]);
    free(on_heap);
}

/* Stamps a range of the array between the begin and the end. */
static selv_status write_in_flight(selv_exchange *exchange, selv_array *array, selv_range range) {
    static double salt;
    must(selv_exchange_begin(exchange, stream));
    must(stamp(stream, range, array, ++salt));
    return after(selv_exchange_end(exchange, stream));
}

static void a_write_to_what_is_sent_is_caught(void) {
    const selv_range corner = selv_range_3d(1, 1, 1);
    EACH_TRANSPORT(transport) {
        ring_options = SELV_EXCHANGE(.transport = transport);
        ring r = ring_open(ctx, 4, ALL_AROUND, true);
        must(write_in_flight(r.exchange, r.field, selv_plan_core(r.plan)));
        refused(write_in_flight(r.exchange, r.field, corner), SELV_ERR_BOUNDS,
                "that an exchange was sending");
        expect(ring_fills(&r, stream));
        ring_close(&r);
    }
    ring_options = SELV_EXCHANGE(.reverse = SELV_OP_SUM);
    ring r = ring_open(ctx, 4, ALL_AROUND, true);
    must(write_in_flight(r.exchange, r.field, corner));
    ring_close(&r);
}

static void so_is_one_to_a_listed_element(void) {
    selv_array *array = array_of(SELV_ARRAY(.record = &selv_f64_record, .extent = {9}, .name = "nodes"));
    selv_plan *plan = NULL;
    selv_exchange *exchange = NULL;
    must(selv_plan_create_owners(ctx,
                                 &SELV_OWNERS(.ghost_count = 2, .ranks = (int[]){rank_above(), rank_above()},
                                              .indices = (int64_t[]){5, 2}, .first = 7),
                                 &plan));
    must(selv_exchange_create(plan, &array, 1, NULL, &exchange));
    must(write_in_flight(exchange, array, selv_range_box(1, (selv_box){{3}, {5}})));
    refused(write_in_flight(exchange, array, selv_range_1d(3)), SELV_ERR_BOUNDS, "cells of \"nodes\"");
    must(selv_exchange_destroy(exchange));
    must(selv_plan_destroy(plan));
    must(selv_array_release(array));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(an_index_outside_is_caught, "an index outside an array is reported once, and spoils no other array");
    test(results_of_a_wrong_kernel_are_not_given_out,
         "an export, a reduction and an MPI buffer report it too");
    test(a_range_may_be_larger, "a range may be larger than an array that the kernel stays within");
    test(too_few_axes_are_caught, "an accessor with too few axes is caught, unless the others have one cell");
    test(a_host_pointer_is_caught,
         "a host pointer in SELV_ARG is refused, and memory that a GPU reaches is not");
    test(a_write_to_what_is_sent_is_caught, "a write to cells that a forward exchange sends is caught, but "
                                            "not one to its core or in a reverse one");
    test(so_is_one_to_a_listed_element, "so is a write to an element that an index plan sends");
    return done();
}
