/* An array knows its place in a grid, a member its record, and an array its name. It needs three ranks. */
#include "support/kit.h"

enum { SIDE = 4 };

/* Each rank has SIDE cells of either grid, but the second gives them out from the top. So only the middle
 * rank's lie in the same place. */
static selv_grid *rising, *falling;
static selv_plan *plan;

static selv_array *field_on(const selv_grid *grid, double value, const char *name) {
    selv_array *array = NULL;
    const selv_array_options options =
        SELV_ARRAY(.record = &selv_f64_record, .extent = {SIDE}, .ghost = {1}, .fill = &value, .name = name);
    must(grid ? selv_grid_array_create(grid, &options, &array) : selv_array_create(ctx, &options, &array));
    return array;
}

static double value_at(const selv_array *array, int64_t index) {
    double value = 0;
    must(selv_array_get(array, &index, &value, stream));
    return value;
}

static void expect_elsewhere(selv_status status) {
    if (rank == 1)
        must(status);
    else
        refused(status, SELV_ERR_ARGUMENT, "they belong to different grids");
}

static void another_grids_array_is_refused(void) {
    selv_array *ours = field_on(rising, 1, NULL), *theirs = field_on(falling, 2, NULL), *clone = NULL;
    selv_exchange *exchange = NULL;
    must(selv_array_clone(theirs, NULL, &clone));
    refused(selv_exchange_create(plan, &theirs, 1, NULL, &exchange), SELV_ERR_ARGUMENT, "different grids");
    must(selv_exchange_create(plan, &ours, 1, NULL, &exchange));
    expect_elsewhere(selv_exchange_rebind(exchange, &theirs, 1));
    expect_elsewhere(selv_exchange_rebind(exchange, &clone, 1));
    expect_elsewhere(selv_array_copy(ours, theirs, stream));
    expect_elsewhere(selv_array_copy(ours, clone, stream));
    expect_elsewhere(selv_array_copy_member(ours, SELV_WHOLE, theirs, SELV_WHOLE, stream));
    expect(value_at(ours, 0) == (rank == 1 ? 2 : 1));
    expect(!selv_plan_rim_of(plan, theirs).axes == (rank != 1));
    must(selv_exchange_destroy(exchange));
    must(selv_array_release(ours));
    must(selv_array_release(theirs));
    must(selv_array_release(clone));
}

static void slices_and_loose_arrays_fit_anywhere(void) {
    selv_array *ours = field_on(rising, 1, NULL), *theirs = field_on(falling, 2, NULL),
               *loose = field_on(NULL, 10 + rank, NULL), *slice = NULL;
    selv_exchange *exchange = NULL;
    must(selv_array_slice(theirs, &(selv_box){{0}, {SIDE}}, &slice));
    must(selv_array_copy(ours, slice, stream));
    must(selv_array_copy(theirs, loose, stream));
    expect(value_at(ours, 0) == 2 && value_at(theirs, 0) == 10 + rank);
    must(selv_exchange_create(plan, &loose, 1, NULL, &exchange));
    must(selv_exchange_rebind(exchange, &ours, 1));
    must(selv_exchange_rebind(exchange, &loose, 1));
    must(selv_exchange_run(exchange, stream));
    expect(value_at(loose, -1) == 10 + rank_below() && value_at(loose, SIDE) == 10 + rank_above());
    must(selv_exchange_destroy(exchange));
    must(selv_array_release(slice));
    must(selv_array_release(ours));
    must(selv_array_release(theirs));
    must(selv_array_release(loose));
}

/* As large as a cell, with scalars of the same types in the same places. */
typedef struct {
    uint8_t kind;
    double mass, position[3];
    char rest[sizeof(cell) - 6 * sizeof(double)];
    int64_t number;
} lookalike;
typedef cell cell_by_another_name;

#define MASS SELV_MEMBER(lookalike, mass)
#define NUMBER SELV_MEMBER(lookalike, number)
#define POSITION SELV_MEMBER(lookalike, position)
#define RHO SELV_MEMBER(cell, rho)
#define is_foreign(call) \
    refused(call, SELV_ERR_ARGUMENT, "is a member of lookalike, but the array holds cell")

static void local_calls_refuse_a_foreign_member(void) {
    static cell cells[KIT_CELLS];
    selv_reduction sum = {.member = MASS, .op = SELV_OP_SUM};
    kit_open(ctx);
    is_foreign(selv_array_fill(kit.line, &SELV_PART(.member = MASS), cells, stream));
    is_foreign(selv_array_copy_member(kit.line, MASS, kit.twin, RHO, stream));
    is_foreign(selv_array_copy_member(kit.line, RHO, kit.twin, MASS, stream));
    is_foreign(selv_array_import_member(kit.line, MASS, NULL, cells, stream));
    is_foreign(selv_array_export_member(kit.line, MASS, NULL, cells, stream));
    is_foreign(selv_array_reduce(kit.line, NULL, &sum, 1, stream));
    is_foreign(selv_array_scan(kit.line, MASS, kit.twin, RHO, SELV_SCAN_INCLUSIVE, stream));
    is_foreign(selv_array_scan(kit.line, RHO, kit.twin, MASS, SELV_SCAN_INCLUSIVE, stream));
    is_foreign(selv_array_sort(kit.line, MASS, NULL, stream));
    is_foreign(selv_array_compact(kit.line, kit.twin, NUMBER, NULL, stream));
    is_foreign(selv_array_bin(kit.line, &SELV_BINS(.cells = {2}, .position = MASS, .hi = {1}), stream,
                              &made.jagged));
    is_foreign(selv_array_bin(kit.line, &SELV_BINS(.cells = {99}, .cell = NUMBER), stream, &made.jagged));
    must(selv_array_clone(kit.line, &SELV_CLONE(.space = SELV_SPACE_MANAGED), &made.twin));
    is_foreign(selv_array_prefetch(made.twin, &SELV_PART(.member = MASS), SELV_LOCATION_HOST, stream));
    is_foreign(selv_jagged_reshape(kit.jagged, &SELV_ROWS(.counts = kit.line, .member = NUMBER), stream));
    is_foreign(selv_array_create(
        ctx,
        &SELV_ARRAY(.record = &cell_record, .extent = {1}, .space = SELV_SPACE_HOST,
                    .adopt =
                        &SELV_ADOPTION(.buffers = &(selv_buffer){.data = cells, .member = MASS}, .count = 1)),
        &made.line));
    expect(kit_is_intact());
    kit_close();
}

static void mpi_calls_refuse_a_foreign_member(void) {
    selv_reduction sum = {.member = rank == 1 ? MASS : RHO, .op = SELV_OP_SUM};
    int counts[4], starts[4];
    kit_open(ctx);
    is_foreign(selv_array_reduce_mpi(kit.line, NULL, &sum, 1, stream));
    is_foreign(selv_array_message(kit.line, &SELV_PART(.member = MASS), &made.message));
    is_foreign(selv_jagged_message(kit.jagged, 0, MASS, &made.message, stream));
    is_foreign(selv_jagged_message_counts(kit.jagged, MASS, counts, starts, &made.message, stream));
    is_foreign(selv_array_open_buffer(kit.line, &SELV_MPI_BUFFER(.member = MASS), &made.buffer, stream));
    is_foreign(selv_jagged_open_buffer(kit.jagged, &SELV_MPI_BUFFER(.member = MASS), counts, starts,
                                       &made.buffer, stream));
    is_foreign(selv_exchange_create(kit.lists, &kit.line, 1,
                                    &SELV_EXCHANGE(.picks = &(selv_pick){.member = MASS}, .pick_count = 1),
                                    &made.exchange));
    is_foreign(selv_swarm_create(ctx, &kit.twin, 1, &SELV_SWARM(.grid = kit.grid, .position = POSITION),
                                 &made.swarm));
    is_foreign(selv_swarm_migrate_to(kit.swarm, kit.twin, NUMBER, stream));
    expect(kit_is_intact());
    kit_close();
}

static void true_members_pass(void) {
    const selv_member members[] = {RHO, SELV_MEMBER(cell_by_another_name, rho),
                                   selv_member_at(MASS.offset, MASS.size)};
    selv_array *const array = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 5, 1), *vector = NULL;
    double value = 0;
    for (size_t m = 0; m < LENGTH(members); m++) {
        value = 0;
        must(selv_array_export_member(array, members[m], NULL, &value, stream));
        expect(value == cell_of(5).rho);
    }
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &selv_f64_vector_record, .components = 2, .extent = {1},
                                       .fill = (double[]){3, 4}),
                           &vector));
    must(selv_array_export_member(vector, SELV_MEMBER(selv_f64_vector, at[1]), NULL, &value, stream));
    expect(value == 4);
    refused(selv_array_export_member(vector, SELV_MEMBER(selv_i64_vector, at[1]), NULL, &value, stream),
            SELV_ERR_ARGUMENT, "is a member of selv_i64_vector");
    refused(selv_array_export_member(array, SELV_MEMBER(point, x), NULL, &value, stream), SELV_ERR_ARGUMENT,
            "is a member of point");
    must(selv_array_release(vector));
    must(selv_array_release(array));
}

/* Creates and destroys an exchange and a swarm of two arrays with these names. */
static void bind_named(const char *first, const char *second, selv_status wanted) {
    selv_array *fields[] = {field_on(rising, 1, first), field_on(rising, 2, second)}, *lines[2];
    selv_exchange *exchange = NULL;
    selv_swarm *swarm = NULL;
    for (int n = 0; n < 2; n++)
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .name = n ? second : first),
                               &lines[n]));
    const char *const words = wanted ? "the order of the arrays" : "";
    refused(selv_exchange_create(plan, fields, 2, NULL, &exchange), wanted, words);
    refused(selv_swarm_create(ctx, lines, 2, NULL, &swarm), wanted, words);
    must(selv_exchange_destroy(exchange));
    must(selv_swarm_destroy(swarm));
    for (int n = 0; n < 2; n++) {
        must(selv_array_release(fields[n]));
        must(selv_array_release(lines[n]));
    }
}

static void names_in_another_order_are_refused(void) {
    const char *const own[] = {"west", "middle", "east"};
    bind_named(rank == 2 ? "p" : "rho", rank == 2 ? "rho" : "p", SELV_ERR_MISMATCH);
    bind_named(rank ? "p" : NULL, rank ? NULL : "p", SELV_ERR_MISMATCH);
    bind_named("rho", "p", SELV_OK);
    bind_named(own[rank], own[rank_above()], SELV_OK);
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    const int64_t extent = (int64_t)SIDE * ranks, top = extent - (int64_t)SIDE * rank;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {extent}, .periodic = {1}), &rising));
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {extent}, .box = &(selv_box){{top - SIDE}, {top}}),
                          &falling));
    must(selv_plan_create_halo(rising, &SELV_HALO(.width = {1}), &plan));
    test(another_grids_array_is_refused,
         "a plan, a rebind and a copy refuse an array that lies elsewhere, though its shape fits");
    test(slices_and_loose_arrays_fit_anywhere, "slices and arrays of no grid fit anywhere");
    test(local_calls_refuse_a_foreign_member, "every local call refuses a member of another record");
    test(mpi_calls_refuse_a_foreign_member, "so does every call for MPI");
    test(true_members_pass,
         "a member passes under another typedef name and by its place, but not by its type alone");
    test(names_in_another_order_are_refused,
         "named arrays that the ranks list in different orders are refused, though the names may differ");
    must(selv_plan_destroy(plan));
    must(selv_grid_destroy(rising));
    must(selv_grid_destroy(falling));
    return done();
}
