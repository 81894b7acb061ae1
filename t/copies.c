/* Copies between grids: random ones, whose every cell is worked out without the library's plans, and
 * mistakes. */
#include "support/cells.h"
#include "support/random_grid.h"

enum { TO, FROM, TRIALS = 60 };

/* Whole numbers, so that sums are exact. The padding travels too. */
typedef struct {
    double z[2];
    int16_t n;
} element;
SELV_RECORD(element, SELV_F64(z), SELV_I16(n));

typedef struct problem {
    random_grid on[2];
    selv_array *arrays[2];
    int axis[AXES], staggered[2][AXES];
    int64_t period[AXES];
    selv_copy_options options;
    bool only_z;
} problem;

static int met_transposed, met_gaps, met_ghosts, met_sums;

static void draw_options(uint64_t *seed, uint64_t trial, problem *it) {
    random_grid *const to = &it->on[TO], *const from = &it->on[FROM];
    selv_copy_options *const options = &it->options;
    *from = shape_of_trial(seed, trial);
    *to = (random_grid){.axes = from->axes, .extent = {1, 1, 1, 1, 1, 1}};
    *options =
        SELV_COPY(.op = draw(seed, 0, 2) ? SELV_OP_REPLACE : (selv_op)draw(seed, SELV_OP_SUM, SELV_OP_MAX),
                  .any_extent = !draw(seed, 0, 3));
    for (int a = 0; a < AXES; a++) {
        const int other = a < to->axes ? (int)draw(seed, 0, a) : a;
        it->axis[a] = it->axis[other];
        it->axis[other] = a;
    }
    for (int a = 0; a < to->axes; a++) {
        const int own = options->axes[a] = it->axis[a];
        to->extent[a] = options->any_extent ? draw(seed, 1, to->axes > 3 ? 3 : 12) : from->extent[own];
        to->periodic[a] = !draw(seed, 0, 2);
        options->shift[a] = draw(seed, 0, 1) ? 0 : draw(seed, -12, 12) / (to->axes > 3 ? 10 : 1);
        options->to_ghost[a] = draw_layers(seed, to, to->axes > 3 ? 1 : 2);
        options->from_ghost[a] = options->op ? draw_layers(seed, to, 1) : 0;
        options->periodic[a] = draw(seed, 0, 1) ? SELV_AUTO : (selv_choice)draw(seed, SELV_YES, SELV_NO);
        const bool usually = from->periodic[own] || (to->periodic[a] && to->extent[a] == from->extent[own]);
        it->period[a] =
            (options->periodic[a] ? options->periodic[a] == SELV_YES : usually) ? from->extent[own] : 0;
        it->staggered[TO][a] = it->staggered[FROM][own] = !draw(seed, 0, 4);
    }
    it->only_z = !draw(seed, 0, 3);
}

static void draw_array(uint64_t *seed, problem *it, int side) {
    uint64_t own = hash(*seed, (uint64_t)rank);
    selv_array_options options =
        SELV_ARRAY(.record = &element_record, .layout = (selv_layout)draw(&own, SELV_AOS, SELV_AOSOA));
    random_division(seed, &it->on[side], ctx, MPI_COMM_WORLD);
    for (int a = 0; a < it->on[side].axes; a++) {
        options.ghost[a] = (side == TO ? it->options.to_ghost : it->options.from_ghost)[a] +
                           draw_layers(&own, &it->on[side], 1);
        options.staggered[a] = it->staggered[side][a];
    }
    must(selv_grid_array_create(it->on[side].grid, &options, &it->arrays[side]));
}

static element value_of(int side, int box, const int64_t local[AXES]) {
    uint64_t mixed = hash((uint64_t)side, (uint64_t)box);
    for (int a = 0; a < AXES; a++) mixed = hash(mixed, (uint64_t)local[a]);
    return (element){{(double)(mixed % 1001), (double)(mixed % 997)}, (int16_t)(mixed % 101)};
}

/* Of one of this rank's boxes. The caller frees them. */
static element *values_of(const problem *it, int side, int box) {
    const selv_box stored = stored_in(it->arrays[side], box);
    element *const values = t_calloc(cells_of(&stored), sizeof *values);
    for (size_t n = 0; n < cells_of(&stored); n++) {
        int64_t index[AXES];
        index_of(&stored, n, index);
        values[n] = value_of(side, it->on[side].own[box], index);
    }
    return values;
}

static double combined(selv_op op, double old, double next) {
    return op == SELV_OP_SUM                                                        ? old + next
           : op == SELV_OP_REPLACE || (op == SELV_OP_MIN ? next < old : next > old) ? next
                                                                                    : old;
}

/* The local indices of a source box's points that would land on a point of the target, along one axis of
 * that. */
static int sources_of(const problem *it, const selv_box *box, int a, int64_t place, int64_t found[16]) {
    const int own = it->axis[a], ghost = it->options.from_ghost[own], last = it->staggered[TO][a];
    int count = 0;
    for (int64_t i = -ghost; box->lo[own] < box->hi[own] && i < box->hi[own] - box->lo[own] + last + ghost;
         i++) {
        const int64_t apart = place - (box->lo[own] + i + it->options.shift[a]);
        if (it->period[a] ? apart % it->period[a] == 0 : !apart) found[count++] = i;
    }
    return count;
}

static void receive(const problem *it, const int64_t place[AXES], element *value) {
    const bool with_ghosts = memcmp(it->options.from_ghost, (int[AXES]){0}, sizeof(int[AXES])) != 0;
    random_grid repeated = it->on[FROM];
    for (int a = 0; a < AXES; a++) repeated.periodic[it->axis[a]] |= it->period[a] != 0;
    for (int box = 0; box < it->on[FROM].count; box++) {
        int64_t found[AXES][16];
        selv_box all = {{0}, {0}};
        for (int a = 0; a < AXES; a++)
            all.hi[a] = sources_of(it, &it->on[FROM].boxes[box].cells, a, place[a], found[a]);
        for (size_t n = 0; n < cells_of(&all); n++) {
            int64_t which[AXES], local[AXES];
            index_of(&all, n, which);
            for (int a = 0; a < AXES; a++) local[it->axis[a]] = found[a][which[a]];
            if (!with_ghosts && !box_owns(&repeated, box, local, it->staggered[FROM])) continue;
            const element next = value_of(FROM, box, local);
            for (int c = 0; c < 2; c++) value->z[c] = combined(it->options.op, value->z[c], next.z[c]);
            if (!it->only_z) value->n = (int16_t)combined(it->options.op, value->n, next.n);
        }
    }
}

static bool holds_the_answer(const problem *it, int box) {
    const selv_box stored = stored_in(it->arrays[TO], box), *const cells =
                                                                &it->on[TO].boxes[it->on[TO].own[box]].cells;
    element *const wanted = values_of(it, TO, box), *const got = export_box(it->arrays[TO], box, stream);
    bool right = true;
    for (size_t n = 0; n < cells_of(&stored); n++) {
        int64_t place[AXES];
        bool written = true;
        index_of(&stored, n, place);
        for (int a = 0; a < AXES; a++) {
            const int ghost = it->options.to_ghost[a];
            place[a] += cells->lo[a];
            written &=
                place[a] >= cells->lo[a] - ghost && place[a] < cells->hi[a] + it->staggered[TO][a] + ghost;
        }
        if (written) receive(it, place, &wanted[n]);
        right &= got[n].z[0] == wanted[n].z[0] && got[n].z[1] == wanted[n].z[1] && got[n].n == wanted[n].n;
    }
    free(wanted);
    free(got);
    return right;
}

static void run_by_exchange(problem *it, uint64_t seed) {
    const selv_pick pick = {0, .member = SELV_MEMBER(element, z)};
    selv_plan *plan = NULL;
    selv_exchange *exchange = NULL;
    selv_array *spare[2] = {NULL, NULL};
    selv_graph *graph = NULL;
    must(selv_plan_create_copy(it->on[TO].grid, it->on[FROM].grid, &it->options, &plan));
    for (int side = 0; side < 2; side++)
        must(selv_array_clone(it->arrays[side], &SELV_CLONE(.contents = SELV_CONTENTS_ZERO), &spare[side]));
    must(selv_exchange_create_copy(
        plan, &spare[TO], &spare[FROM], 1,
        &SELV_EXCHANGE(.picks = it->only_z ? &pick : NULL, .pick_count = it->only_z,
                       .buffer_self = seed % 7 == 0,
                       .transport = seed % 4 ? SELV_TRANSPORT_AUTO : SELV_TRANSPORT_STAGED),
        &exchange));
    must(selv_exchange_run(exchange, stream));
    must(selv_exchange_rebind_copy(exchange, &it->arrays[TO], &it->arrays[FROM], 1));
    if (seed % 5 == 0) must(selv_graph_begin(stream));
    must(selv_exchange_begin(exchange, stream));
    must(selv_exchange_end(exchange, stream));
    if (seed % 5 == 0) must(selv_graph_end(stream, &graph));
    if (graph) must(selv_graph_launch(graph, stream));
    must(selv_graph_destroy(graph));
    must(selv_exchange_destroy(exchange));
    must(selv_plan_destroy(plan));
    for (int side = 0; side < 2; side++) must(selv_array_release(spare[side]));
}

static void play(uint64_t trial) {
    problem it = {0};
    uint64_t seed = hash(trial, (uint64_t)ranks);
    draw_options(&seed, trial, &it);
    for (int side = 0; side < 2; side++) {
        draw_array(&seed, &it, side);
        for (int box = 0; box < it.on[side].own_count; box++) {
            element *const values = values_of(&it, side, box);
            import_box(it.arrays[side], box, values, stream);
            free(values);
        }
    }
    if (it.only_z || trial % 3)
        run_by_exchange(&it, trial);
    else
        must(selv_array_redistribute(it.arrays[TO], it.arrays[FROM], &it.options, stream));
    for (int box = 0; box < it.on[TO].own_count; box++) {
        if (!expect(holds_the_answer(&it, box))) fprintf(stderr, "# trial %d, box %d\n", (int)trial, box);
    }
    met_transposed += it.axis[0] && it.on[FROM].extent[0] > 8;
    met_gaps += box_with(&it.on[FROM], (int64_t[AXES]){0}, (int[AXES]){0}, NULL) < 0;
    met_ghosts += it.options.from_ghost[0];
    met_sums += it.options.op == SELV_OP_SUM;
    for (int side = 0; side < 2; side++) {
        must(selv_array_release(it.arrays[side]));
        must(selv_grid_destroy(it.on[side].grid));
    }
}

static void every_cell_is_right(void) {
    const char *const wanted = getenv("SELV_TEST_TRIALS");
    for (long trial = 0; trial < (wanted ? strtol(wanted, NULL, 10) : TRIALS); trial++) play((uint64_t)trial);
    expect(met_transposed && met_gaps && met_ghosts && met_sums && !has_live_blocks(ctx));
}

static selv_array *field_on(selv_grid_options options, selv_array_options like) {
    selv_grid *grid = NULL;
    selv_array *field = NULL;
    must(selv_grid_create(ctx, &options, &grid));
    must(selv_grid_array_create(grid, &like, &field));
    must(selv_grid_destroy(grid));
    return field;
}

/* The extents are no multiples of a tile, and large enough to fill a GPU. The grids are gone, and the last
 * copy is recorded. */
static void transpositions_come_back(void) {
    const int64_t nx = selv_stream_native(stream) ? 97 : 37, ny = nx - 16, nz = nx - 18;
    const selv_box whole = {{0}, {nx, ny, nz, 1, 1, 1}};
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        const selv_array_options like = SELV_ARRAY(.record = &cell_record, .layout = layout);
        selv_array *const x = field_on(SELV_GRID(.extent = {nx, ny, nz}, .ranks = {1}), like),
                          *const y = field_on(SELV_GRID(.extent = {ny, nz, nx}, .ranks = {1}), like),
                          *const z = field_on(
                              SELV_GRID(.extent = {nz, ny, nx}, .max_box = {0, ny / 2 + 1, 20}), like),
                          *const all = field_on(SELV_GRID(.extent = {nx, ny, nz}, .boxes = &whole,
                                                          .box_count = 1, .owners = &(int){ranks - 1}),
                                                like);
        selv_graph *graph = NULL;
        must(label_cells(stream, selv_array_owned(x), x, 1));
        must(selv_array_redistribute(y, x, &SELV_COPY(.axes = {1, 2, 0}), stream));
        must(selv_graph_begin(stream));
        must(selv_array_redistribute(z, y, &SELV_COPY(.axes = {1, 0, 2}), stream));
        must(selv_array_redistribute(all, z, &SELV_COPY(.axes = {2, 1, 0}), stream));
        must(selv_graph_end(stream, &graph));
        must(selv_graph_launch(graph, stream));
        cell *const got = rank == ranks - 1 ? export_box(all, 0, stream) : NULL;
        for (size_t n = 0; got && n < cells_of(&whole); n++) {
            int64_t at[AXES];
            index_of(&whole, n, at);
            const int64_t id = 1 + label_of(at[0], at[1], at[2]);
            expect(got[n].id == id && got[n].u[2] == (double)(id + 2) &&
                   got[n].tensor[1][2] == id % 100 + 5 && got[n].flag == (uint8_t)id);
        }
        free(got);
        must(selv_graph_destroy(graph));
        must(selv_array_release(x) | selv_array_release(y) | selv_array_release(z) | selv_array_release(all));
    }
}

static void mistakes_are_refused(void) {
    const selv_array_options doubles = SELV_ARRAY(.record = &selv_f64_record);
    selv_array *const u = field_on(SELV_GRID(.extent = {8, 6}), doubles),
                      *const v = field_on(SELV_GRID(.extent = {8, 6}, .max_box = {3, 3}), doubles),
                      *const coarse = field_on(SELV_GRID(.extent = {4, 3}), doubles),
                      *const line = field_on(SELV_GRID(.extent = {8}), doubles),
                      *const ints =
                          field_on(SELV_GRID(.extent = {8, 6}), SELV_ARRAY(.record = &selv_i32_record)),
                      *const nodes = field_on(SELV_GRID(.extent = {8, 6}),
                                              SELV_ARRAY(.record = &selv_f64_record, .staggered = {1})),
                      *plain = NULL;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {8, 6}), &plain));
    refused(selv_array_redistribute(coarse, u, NULL, stream), SELV_ERR_ARGUMENT,
            "the target has 4 cells on axis 0, but the source has 8");
    refused(selv_array_redistribute(line, u, NULL, stream), SELV_ERR_ARGUMENT, "to has 1 axes");
    refused(selv_array_redistribute(ints, u, NULL, stream), SELV_ERR_ARGUMENT, "to holds selv_i32");
    refused(selv_array_redistribute(nodes, u, NULL, stream), SELV_ERR_ARGUMENT, "staggered");
    refused(selv_array_redistribute(u, u, NULL, stream), SELV_ERR_ARGUMENT, "to[0] and from[0] share cells");
    refused(selv_array_redistribute(rank ? v : plain, u, NULL, stream), SELV_ERR_ARGUMENT,
            "not an array of a grid");
    refused(selv_array_redistribute(v, u, &SELV_COPY(.axes = {1, 1}), stream), SELV_ERR_ARGUMENT,
            "each of the 2 axes once");
    refused(selv_array_redistribute(v, u, &SELV_COPY(.to_ghost = {1}), stream), SELV_ERR_ARGUMENT,
            "to[0] has 0 ghost layers");
    refused(selv_array_redistribute(v, u, &SELV_COPY(.from_ghost = {1}), stream), SELV_ERR_ARGUMENT,
            "needs options->op");
    if (ranks > 1)
        refused(selv_array_redistribute(v, u, &SELV_COPY(.shift = {rank}), stream), SELV_ERR_MISMATCH,
                "the options");
    must(selv_array_release(u) | selv_array_release(v) | selv_array_release(coarse) |
         selv_array_release(line) | selv_array_release(ints) | selv_array_release(nodes) |
         selv_array_release(plain));
}

static void arrays_in_flight_are_guarded(void) {
    selv_grid *grids[2] = {NULL, NULL};
    selv_array *arrays[2] = {NULL, NULL};
    selv_plan *plan = NULL, *around[2] = {NULL, NULL};
    selv_exchange *copy = NULL, *halos[2] = {NULL, NULL};
    for (int side = 0; side < 2; side++) {
        must(selv_grid_create(ctx, &SELV_GRID(.extent = {12}, .periodic = {1}, .max_box = {2L * side}),
                              &grids[side]));
        must(selv_grid_array_create(grids[side], &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1}),
                                    &arrays[side]));
        must(selv_plan_create_halo(grids[side], &SELV_HALO(.width = {1}), &around[side]));
        must(selv_exchange_create(around[side], &arrays[side], 1, NULL, &halos[side]));
    }
    must(selv_plan_create_copy(grids[TO], grids[FROM], NULL, &plan));
    refused(selv_exchange_create(plan, arrays, 2, NULL, &copy), SELV_ERR_ARGUMENT,
            "selv_exchange_create_copy()");
    refused(selv_exchange_create_copy(around[TO], &arrays[TO], &arrays[FROM], 1, NULL, &copy),
            SELV_ERR_ARGUMENT, "selv_plan_create_copy()");
    refused(selv_exchange_create_copy(plan, &arrays[FROM], &arrays[TO], 1, NULL, &copy), SELV_ERR_ARGUMENT,
            "different grids");
    refused(selv_exchange_create_copy(plan, &arrays[TO], &arrays[FROM], 1,
                                      &SELV_EXCHANGE(.reverse = SELV_OP_SUM), &copy),
            SELV_ERR_ARGUMENT, "give the plan an op");
    refused(stamp(stream, selv_plan_core(plan), arrays[TO], 0), SELV_ERR_ARGUMENT, "not valid");
    must(selv_exchange_create_copy(plan, &arrays[TO], &arrays[FROM], 1, NULL, &copy));
    refused(selv_exchange_rebind(copy, arrays, 2), SELV_ERR_ARGUMENT, "selv_exchange_rebind_copy()");
    must(selv_exchange_begin(copy, stream));
    refused(selv_array_zero(arrays[FROM], stream), SELV_ERR_STATE, "which reads it");
    refused(selv_array_reduce(arrays[TO], NULL, &(selv_reduction){.op = SELV_OP_SUM}, 1, stream),
            SELV_ERR_STATE, "which writes it");
    refused(selv_exchange_begin(halos[TO], stream), SELV_ERR_STATE, "which writes it");
    must(selv_exchange_run(halos[FROM], stream));
    must(selv_exchange_end(copy, stream));
    must(selv_exchange_destroy(copy) | selv_plan_destroy(plan));
    for (int side = 0; side < 2; side++)
        must(selv_exchange_destroy(halos[side]) | selv_plan_destroy(around[side]) |
             selv_array_release(arrays[side]) | selv_grid_destroy(grids[side]));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(every_cell_is_right, "every cell of random copies between grids is right");
    test(transpositions_come_back,
         "transpositions and a gathering to one rank restore the order, in a graph too");
    test(mistakes_are_refused, "arrays and options that do not fit are refused on all ranks");
    test(arrays_in_flight_are_guarded,
         "a copy in flight guards its arrays, but lets a halo of the source run");
    return done();
}
