/* Calls that would disturb an exchange in flight or an open MPI buffer, and those that would not. */
#include "support/ring.h"

typedef struct {
    double a, b;
} pair;
SELV_RECORD(pair, SELV_F64(a), SELV_F64(b));

#define A SELV_MEMBER(pair, a)
#define B SELV_MEMBER(pair, b)
#define CELLS(first, end) (&(selv_box){{first}, {end}})
#define in_flight(call) refused(call, SELV_ERR_STATE, "an exchange in flight")
#define is_open(call) refused(call, SELV_ERR_STATE, "an open MPI buffer")

enum { OWNED = 6 };

static selv_plan *plan;
static selv_array *u;

/* A line between two walls, with one ghost on either side. */
static void open_line(selv_layout layout) {
    selv_grid *grid = NULL;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {(int64_t)OWNED * ranks}), &grid));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1}), &plan));
    must(selv_grid_array_create(
        grid, &SELV_ARRAY(.record = &pair_record, .ghost = {1}, .layout = layout, .fill = &(pair){1, 2}),
        &u));
    must(selv_grid_destroy(grid));
}

static void close_line(void) {
    must(selv_array_release(u));
    must(selv_plan_destroy(plan));
}

static selv_exchange *exchange_of(selv_member member, selv_op reverse) {
    selv_exchange *exchange = NULL;
    must(selv_exchange_create(
        plan, &u, 1,
        &SELV_EXCHANGE(.picks = &(selv_pick){.member = member}, .pick_count = 1, .reverse = reverse),
        &exchange));
    return exchange;
}

static selv_status fill(selv_member member, const selv_box *box) {
    return selv_array_fill(u, &SELV_PART(.member = member, .box = box), &(double){9}, stream);
}

static bool holds(int64_t i, double a, double b) {
    pair got = {0, 0};
    must(selv_array_get(u, &i, &got, stream));
    return got.a == a && got.b == b;
}

/* The ghost of rank 0 that faces rank 1 is filled, and its other one lies beyond the wall. */
static void writes_during_a_forward_exchange(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        const int64_t inner = rank ? 0 : OWNED - 1, ghost = rank ? -1 : OWNED, wall = rank ? OWNED : -1;
        selv_array *slice = NULL;
        selv_mpi_buffer buffer = {0};
        open_line(layout);
        must(selv_array_slice(u, CELLS(inner, inner + 1), &slice));
        selv_exchange *const exchange = exchange_of(A, SELV_OP_REPLACE);
        must(selv_exchange_begin(exchange, stream));
        in_flight(fill(A, CELLS(inner, inner + 1)));
        in_flight(fill(A, CELLS(ghost, ghost + 1)));
        in_flight(selv_array_set(u, &inner, &(pair){9, 9}, stream));
        in_flight(selv_array_import_member(u, A, NULL, (double[OWNED]){0}, stream));
        in_flight(selv_array_copy_member(u, A, u, B, stream));
        in_flight(selv_array_scan(u, A, u, B, SELV_SCAN_INCLUSIVE, stream));
        in_flight(selv_array_zero(slice, stream));
        in_flight(selv_array_open_buffer(u, NULL, &buffer, stream));
        must(selv_array_open_buffer(u, &SELV_MPI_BUFFER(.use = SELV_MPI_SEND), &buffer, stream));
        must(selv_mpi_buffer_close(&buffer, stream));
        must(fill(B, NULL));
        must(fill(A, CELLS(1, OWNED - 1)));
        must(fill(A, CELLS(wall, wall + 1)));
        must(selv_exchange_end(exchange, stream));
        expect(holds(inner, 1, 9) && holds(ghost, 1, 9) && holds(2, 9, 9) && holds(wall, 9, 9));
        must(selv_array_zero(slice, stream));
        must(selv_exchange_destroy(exchange));
        must(selv_array_release(slice));
        close_line();
    }
}

static void exchanges_in_both_directions(void) {
    const int64_t inner = rank ? 0 : OWNED - 1, ghost = rank ? -1 : OWNED;
    open_line(SELV_SOA);
    selv_exchange *const exchanges[] = {exchange_of(A, SELV_OP_SUM), exchange_of(A, SELV_OP_REPLACE),
                                        exchange_of(B, SELV_OP_REPLACE)};
    must(selv_exchange_begin(exchanges[0], stream));
    in_flight(selv_exchange_begin(exchanges[1], stream));
    in_flight(selv_exchange_run(exchanges[1], stream));
    in_flight(fill(A, CELLS(ghost, ghost + 1)));
    must(fill(A, CELLS(0, OWNED)));
    must(selv_exchange_run(exchanges[2], stream));
    must(selv_exchange_end(exchanges[0], stream));
    must(selv_exchange_begin(exchanges[1], stream));
    in_flight(selv_exchange_run(exchanges[0], stream));
    must(selv_exchange_end(exchanges[1], stream));
    expect(holds(inner, 10, 2) && holds(ghost, 10, 2));
    for (size_t n = 0; n < LENGTH(exchanges); n++) must(selv_exchange_destroy(exchanges[n]));
    close_line();
}

static void writes_while_a_buffer_is_open(void) {
    selv_mpi_buffer buffer = {0}, second = {0};
    open_line(SELV_AOS);
    selv_exchange *const exchange = exchange_of(A, SELV_OP_REPLACE);
    must(selv_array_open_buffer(u, &SELV_MPI_BUFFER(.member = A, .box = CELLS(0, 3)), &buffer, stream));
    is_open(selv_array_zero(u, stream));
    is_open(fill(A, CELLS(2, 4)));
    is_open(selv_array_open_buffer(u, NULL, &second, stream));
    is_open(selv_array_open_buffer(u, &SELV_MPI_BUFFER(.use = SELV_MPI_SEND), &second, stream));
    is_open(selv_array_reduce(u, NULL, &(selv_reduction){.member = A, .op = SELV_OP_SUM}, 1, stream));
    is_open(selv_array_export(u, NULL, (pair[OWNED]){0}, stream));
    is_open(selv_exchange_run(exchange, stream));
    must(fill(B, NULL));
    must(fill(A, CELLS(3, 4)));
    ((double *)buffer.data)[2] = 5;
    must(selv_mpi_buffer_close(&buffer, stream));
    expect(holds(2, 5, 9) && holds(3, 9, 9));
    must(selv_exchange_run(exchange, stream));
    must(selv_exchange_destroy(exchange));
    close_line();
}

static void strict_sees_a_kernel_write_behind_a_buffer(void) {
    selv_mpi_buffer buffer = {0};
    ring r = ring_open(ctx, 4, ALL_AROUND, true);
    must(selv_array_open_buffer(r.field, NULL, &buffer, stream));
    ring_stamp(&r, 1, stream);
    refused(selv_mpi_buffer_close(&buffer, stream), SELV_ERR_STATE, "was written while its buffer was open");
    ring_close(&r);
}

static void a_cell_is_not_combined_twice(void) {
    selv_array *arrays[2] = {NULL, NULL};
    selv_plan *lists = NULL;
    selv_exchange *exchange = NULL;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &pair_record, .extent = {4}), &arrays[0]));
    must(selv_array_slice(arrays[0], CELLS(0, 3), &arrays[1]));
    must(selv_plan_create_owners(
        ctx,
        &SELV_OWNERS(.ghost_count = 1, .ranks = (int[]){rank_above()}, .indices = (int64_t[]){0}, .first = 2),
        &lists));
    refused(selv_exchange_create(lists, arrays, 2, &SELV_EXCHANGE(.reverse = SELV_OP_SUM), &exchange),
            SELV_ERR_ARGUMENT, "arrays[0] and arrays[1] share cells");
    must(selv_plan_destroy(lists));
    for (int n = 0; n < 2; n++) must(selv_array_release(arrays[n]));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(writes_during_a_forward_exchange,
         "a write to what an exchange sends or fills is refused, and any other write is made");
    test(exchanges_in_both_directions,
         "a member is not exchanged forward and in reverse at once, though two members may be");
    test(writes_while_a_buffer_is_open,
         "a write that an open MPI buffer would undo is refused, and so is a read of old values");
    test_if(backend_is("strict"), "only strict checks kernels", strict_sees_a_kernel_write_behind_a_buffer,
            "a kernel's write that closing undoes is reported");
    test(a_cell_is_not_combined_twice, "a reverse exchange refuses arrays that share cells");
    return done();
}
