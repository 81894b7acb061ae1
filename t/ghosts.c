/* What a swarm's arrays know of their ghosts, and when a ghost plan goes stale. It needs three ranks. */
#include "support/cells.h"
#include "support/ring.h"

#include <math.h>

enum { OWNED = 4, GHOSTS = 2, STORED = OWNED + GHOSTS };

typedef struct {
    double x;
    int64_t id;
} atom;
SELV_RECORD(atom, SELV_F64(x), SELV_I64(id));

#define X SELV_MEMBER(atom, x)
#define ID SELV_MEMBER(atom, id)
#define needs_drop(call) refused(call, SELV_ERR_STATE, "selv_swarm_drop_ghosts()")
#define is_stale(call) refused(call, SELV_ERR_STATE, "the ghost plan is stale")

/* A periodic line with one atom in the middle of each cell, whose id is its cell's. Each rank has a ghost on
 * either side. The second array holds the ids too. */
typedef struct chain {
    selv_grid *grid;
    selv_array *atoms, *ids;
    selv_swarm *swarm;
    selv_plan *plan;
} chain;

static int64_t first_id(void) {
    return (int64_t)OWNED * rank;
}

static selv_array *array_of(const selv_record *record, form as, int64_t length, const void *structs) {
    selv_array *array = NULL;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = record, .extent = {length}, .layout = as.layout,
                                       .space = as.space, .structs = structs),
                           &array));
    return array;
}

static const form on_device = {SELV_SOA, SELV_SPACE_DEVICE};

static selv_grid *line_grid(void) {
    selv_grid *grid = NULL;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {(int64_t)OWNED * ranks}, .periodic = {1}), &grid));
    return grid;
}

static chain chain_open(form as) {
    atom atoms[OWNED];
    int64_t ids[OWNED];
    for (int n = 0; n < OWNED; n++) {
        ids[n] = first_id() + n;
        atoms[n] = (atom){(double)ids[n] + 0.5, ids[n]};
    }
    chain c = {line_grid(), array_of(&atom_record, as, OWNED, atoms),
               array_of(&selv_i64_record, as, OWNED, ids), NULL, NULL};
    must(selv_swarm_create(ctx, (selv_array *[]){c.atoms, c.ids}, 2,
                           &SELV_SWARM(.grid = c.grid, .position = X), &c.swarm));
    must(selv_swarm_add_ghosts(c.swarm, 1, stream, &c.plan));
    return c;
}

static void chain_close(const chain *c) {
    must(selv_plan_destroy(c->plan));
    must(selv_swarm_destroy(c->swarm));
    must(selv_array_release(c->atoms));
    must(selv_array_release(c->ids));
    must(selv_grid_destroy(c->grid));
}

/* Whether the array has the rank's atoms in order, and then the two images that lie beside them. */
static bool has_atoms_and_images(const selv_array *array) {
    atom got[STORED];
    if (length_of(array) != STORED) return false;
    must(selv_array_export(array, NULL, got, stream));
    const double lo = (double)first_id(), period = OWNED * ranks;
    bool right = fmin(got[OWNED].x, got[OWNED + 1].x) == lo - 0.5 &&
                 fmax(got[OWNED].x, got[OWNED + 1].x) == lo + OWNED + 0.5;
    for (int n = 0; n < STORED; n++)
        right &= (n >= OWNED || got[n].x == lo + n + 0.5) &&
                 fmod(got[n].x + period, period) == (double)got[n].id + 0.5;
    return right;
}

static void wipe_ghosts(selv_array *array) {
    must(selv_array_fill(array, &SELV_PART(.box = &(selv_box){{OWNED}, {STORED}}), &(atom){0}, stream));
}

static selv_exchange *exchange_of(const selv_plan *plan, selv_array *array, selv_transport transport) {
    selv_exchange *exchange = NULL;
    must(selv_exchange_create(plan, &array, 1, &SELV_EXCHANGE(.transport = transport), &exchange));
    return exchange;
}

static bool refills(const selv_plan *plan, selv_array *array, selv_transport transport) {
    selv_exchange *const exchange = exchange_of(plan, array, transport);
    wipe_ghosts(array);
    must(selv_exchange_run(exchange, stream));
    must(selv_exchange_destroy(exchange));
    return has_atoms_and_images(array);
}

static int64_t sum_of(const selv_array *array, selv_member member) {
    selv_reduction sum = {.member = member, .op = SELV_OP_SUM};
    must(selv_array_reduce(array, NULL, &sum, 1, stream));
    return sum.integer;
}

static void reductions_skip_ghosts(void) {
    const int64_t all = (int64_t)OWNED * ranks, own = OWNED * first_id() + OWNED * (OWNED - 1) / 2;
    const int64_t of_ghosts = (first_id() + all - 1) % all + (first_id() + OWNED) % all;
    EACH_FORM(as) {
        const chain c = chain_open(as);
        selv_array *clone = NULL, *slice = NULL;
        selv_reduction r[] = {{.member = ID, .op = SELV_OP_SUM}, {.member = X, .op = SELV_OP_MIN}};
        must(selv_array_clone(c.atoms, NULL, &clone));
        must(selv_array_slice(c.atoms, &(selv_box){{0}, {STORED}}, &slice));
        must(selv_array_reduce_mpi(c.atoms, NULL, r, 2, stream));
        expect(about(c.atoms).ghost_particles == GHOSTS && about(c.ids).ghost_particles == GHOSTS);
        expect(sum_of(c.atoms, ID) == own && sum_of(c.ids, SELV_WHOLE) == own && sum_of(clone, ID) == own);
        expect(sum_of(slice, ID) == own + of_ghosts);
        expect(r[0].integer == all * (all - 1) / 2 && r[1].real == 0.5);
        must(selv_array_release(clone));
        must(selv_array_release(slice));
        chain_close(&c);
    }
}

static selv_jagged *bins_of(const selv_array *atoms) {
    const double lo = (double)first_id() - 1;
    selv_jagged *bins = NULL;
    must(selv_array_bin(atoms, &SELV_BINS(.cells = {STORED}, .position = X, .lo = {lo}, .hi = {lo + STORED}),
                        stream, &bins));
    return bins;
}

static void bins_and_ranges_cover_ghosts(void) {
    const chain c = chain_open(on_device);
    selv_jagged *const bins = bins_of(c.atoms);
    int64_t sizes[STORED];
    must(selv_jagged_sizes(bins, sizes, stream));
    for (int n = 0; n < STORED; n++) expect(sizes[n] == 1);
    expect(selv_array_owned(c.atoms).box.hi[0] == STORED && selv_swarm_owned(c.swarm).box.hi[0] == OWNED);
    expect(has_atoms_and_images(c.atoms));
    must(selv_jagged_release(bins));
    chain_close(&c);
}

static void messages_leave_ghosts_out(void) {
    const chain c = chain_open(on_device);
    selv_array *const in = array_of(&atom_record, on_device, 0, NULL);
    selv_mpi_buffer buffer;
    must(selv_array_send_receive(c.atoms, rank_above(), in, rank_below(), 0, stream));
    expect(length_of(in) == OWNED && !about(in).ghost_particles);
    must(selv_array_broadcast(rank ? in : c.atoms, 0, stream));
    expect(!rank || (length_of(in) == OWNED && sum_of(in, ID) == OWNED * (OWNED - 1) / 2));
    must(selv_array_open_buffer(c.atoms, &SELV_MPI_BUFFER(.member = X), &buffer, stream));
    expect(buffer.count == OWNED);
    must(selv_mpi_buffer_close(&buffer, stream));
    expect(refills(c.plan, c.atoms, SELV_TRANSPORT_AUTO));
    must(selv_array_release(in));
    chain_close(&c);
}

static void refuse_to_mix(selv_array *array, selv_member key, const selv_array *order) {
    selv_array *slice = NULL;
    selv_jagged *rows = NULL;
    selv_swarm *swarm = NULL;
    needs_drop(selv_array_sort(array, key, NULL, stream));
    needs_drop(selv_array_permute(array, array, order, stream));
    needs_drop(selv_array_compact(array, order, SELV_WHOLE, NULL, stream));
    needs_drop(selv_array_resize(array, (int64_t[]){STORED + 1}, stream));
    needs_drop(selv_array_resize(array, (int64_t[]){STORED - 1}, stream));
    needs_drop(selv_swarm_create(ctx, &array, 1, NULL, &swarm));
    needs_drop(selv_array_send_receive(array, rank_above(), array, rank_below(), 0, stream));
    needs_drop(selv_array_broadcast(array, 0, stream));
    must(selv_jagged_create_over(array, &SELV_ROWS(.count = 2, .each = STORED / 2), stream, &rows));
    needs_drop(selv_jagged_reshape(rows, &SELV_ROWS(.count = 9, .each = 1), stream));
    needs_drop(selv_jagged_make_room(rows, 1, stream));
    must(selv_jagged_release(rows));
    must(selv_array_slice(array, &(selv_box){{1}, {OWNED + 1}}, &slice));
    needs_drop(selv_array_sort(slice, key, NULL, stream));
    must(selv_array_release(slice));
}

static void mixing_is_refused(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        const chain c = chain_open((form){layout, SELV_SPACE_DEVICE});
        selv_jagged *const bins = bins_of(c.atoms);
        refuse_to_mix(c.atoms, X, selv_jagged_flat(bins));
        refuse_to_mix(c.ids, SELV_WHOLE, selv_jagged_flat(bins));
        expect(has_atoms_and_images(c.atoms) && refills(c.plan, c.atoms, SELV_TRANSPORT_AUTO));
        must(selv_swarm_drop_ghosts(c.swarm));
        must(selv_array_sort(c.atoms, X, NULL, stream));
        expect(length_of(c.atoms) == OWNED && length_of(c.ids) == OWNED && !about(c.ids).ghost_particles);
        must(selv_jagged_release(bins));
        chain_close(&c);
    }
}

/* A copy that is sorted by cell is fine for reading. */
static void a_copy_is_no_way_round(void) {
    const chain c = chain_open(on_device);
    selv_jagged *const bins = bins_of(c.atoms);
    const selv_array *const order = selv_jagged_flat(bins);
    selv_array *sorted = array_of(&atom_record, on_device, STORED, NULL), *clone = NULL;
    selv_swarm *swarm = NULL;
    double x[STORED];
    must(selv_array_permute(sorted, c.atoms, order, stream));
    must(selv_array_export_member(sorted, X, NULL, x, stream));
    for (int n = 0; n < STORED; n++) expect(x[n] == (double)(first_id() + n) - 0.5);
    needs_drop(selv_array_copy(c.atoms, sorted, stream));
    needs_drop(selv_array_copy_member(c.atoms, SELV_WHOLE, sorted, SELV_WHOLE, stream));
    needs_drop(selv_swarm_create(ctx, &sorted, 1, NULL, &swarm));
    must(selv_array_clone(c.atoms, NULL, &clone));
    needs_drop(selv_array_sort(clone, X, NULL, stream));
    needs_drop(selv_swarm_create(ctx, &clone, 1, NULL, &swarm));
    must(selv_array_copy(c.atoms, clone, stream));
    expect(has_atoms_and_images(c.atoms));
    must(selv_swarm_drop_ghosts(c.swarm));
    must(selv_array_resize(c.atoms, (int64_t[]){STORED}, stream));
    needs_drop(selv_array_copy(c.atoms, clone, stream));
    needs_drop(selv_array_permute(c.atoms, clone, order, stream));
    must(selv_array_release(clone));
    must(selv_array_release(sorted));
    must(selv_jagged_release(bins));
    chain_close(&c);
}

static void a_slice_or_a_longer_clone_is_no_way_round(void) {
    const chain c = chain_open(on_device);
    selv_array *slice = NULL, *clones[2] = {NULL, NULL};
    selv_swarm *swarm = NULL;
    must(selv_array_slice(c.atoms, &(selv_box){{0}, {STORED}}, &slice));
    must(selv_array_clone(slice, NULL, &clones[0]));
    must(selv_array_release(slice));
    must(selv_array_clone(c.atoms, NULL, &clones[1]));
    must(selv_array_resize(clones[1], (int64_t[]){STORED + 1}, stream));
    for (int n = 0; n < 2; n++) {
        needs_drop(selv_swarm_create(ctx, &clones[n], 1, NULL, &swarm));
        must(selv_array_resize(clones[n], (int64_t[]){0}, stream));
        must(selv_swarm_create(ctx, &clones[n], 1, NULL, &swarm));
        must(selv_swarm_destroy(swarm));
        must(selv_array_release(clones[n]));
    }
    chain_close(&c);
}

static void ghosts_outlive_their_swarm(void) {
    chain c = chain_open(on_device);
    must(selv_swarm_destroy(c.swarm));
    c.swarm = NULL;
    expect(refills(c.plan, c.atoms, SELV_TRANSPORT_AUTO));
    needs_drop(selv_swarm_create(ctx, &c.atoms, 1, NULL, &c.swarm));
    needs_drop(selv_array_resize(c.atoms, (int64_t[]){STORED + 1}, stream));
    must(selv_array_resize(c.atoms, (int64_t[]){OWNED}, stream));
    must(selv_swarm_create(ctx, &c.atoms, 1, NULL, &c.swarm));
    expect(selv_swarm_owned(c.swarm).box.hi[0] == OWNED);
    chain_close(&c);
}

typedef enum change { MIGRATION, MIGRATION_BY_RANK, NEW_GHOSTS, DROP, SORT_OF_OWNED, RESIZE, CHANGES } change;

/* None of these moves an atom, so the lengths and the indices alone cannot tell. */
static void apply(const chain *c, change what) {
    selv_array *other = NULL;
    switch (what) {
    case MIGRATION: must(selv_swarm_migrate(c->swarm, stream)); break;
    case MIGRATION_BY_RANK:
        other = array_of(&selv_i32_record, on_device, OWNED, (int32_t[OWNED]){rank, rank, rank, rank});
        must(selv_swarm_migrate_to(c->swarm, other, SELV_WHOLE, stream));
        break;
    case NEW_GHOSTS: must(selv_swarm_add_ghosts(c->swarm, 1, stream, NULL)); break;
    case DROP: must(selv_swarm_drop_ghosts(c->swarm)); break;
    case SORT_OF_OWNED:
        must(selv_array_slice(c->ids, &(selv_box){{0}, {OWNED}}, &other));
        must(selv_array_sort(other, SELV_WHOLE, NULL, stream));
        break;
    default: must(selv_array_resize(c->ids, (int64_t[]){OWNED}, stream));
    }
    must(selv_array_release(other));
}

static void a_stale_plan_stays_stale(void) {
    for (change what = 0; what < CHANGES; what++) {
        chain c = chain_open(on_device);
        selv_array *clone = NULL;
        selv_jagged *rows = NULL;
        selv_exchange *none = NULL;
        selv_plan *fresh = NULL;
        must(selv_array_clone(c.atoms, NULL, &clone));
        must(selv_jagged_create(ctx, &SELV_ROWS(.count = OWNED, .each = 1),
                                &SELV_ARRAY(.record = &atom_record), &rows));
        selv_exchange *const own = exchange_of(c.plan, c.atoms, SELV_TRANSPORT_AUTO);
        selv_exchange *const of_clone = exchange_of(c.plan, clone, SELV_TRANSPORT_AUTO);
        apply(&c, what);
        is_stale(selv_exchange_rebind(own, &clone, 1));
        is_stale(selv_exchange_tune(own, stream));
        is_stale(selv_exchange_run(own, stream));
        is_stale(selv_exchange_begin(of_clone, stream));
        is_stale(selv_jagged_exchange(rows, c.plan, stream));
        must(selv_swarm_add_ghosts(c.swarm, 1, stream, &fresh));
        is_stale(selv_exchange_create(c.plan, &c.atoms, 1, NULL, &none));
        is_stale(selv_exchange_run(own, stream));
        expect(!none && refills(fresh, c.atoms, SELV_TRANSPORT_AUTO));
        must(selv_exchange_destroy(own));
        must(selv_exchange_destroy(of_clone));
        must(selv_plan_destroy(fresh));
        must(selv_jagged_release(rows));
        must(selv_array_release(clone));
        chain_close(&c);
    }
}

static void one_stale_rank_tells_the_others(void) {
    EACH_TRANSPORT(transport) {
        chain c = chain_open(on_device);
        selv_exchange *const exchange = exchange_of(c.plan, c.atoms, transport), *none = NULL;
        if (rank == 1) must(selv_swarm_drop_ghosts(c.swarm));
        is_stale(selv_exchange_create(c.plan, &c.atoms, 1, NULL, &none));
        refused(run_and_wait(exchange, stream), rank == 1 ? SELV_ERR_STATE : SELV_ERR_PEER,
                rank == 1 ? "stale" : "has failed on rank");
        MPI_Barrier(MPI_COMM_WORLD);
        must(selv_exchange_destroy(exchange));
        must(selv_plan_destroy(c.plan));
        must(selv_swarm_add_ghosts(c.swarm, 1, stream, &c.plan));
        expect(refills(c.plan, c.atoms, transport));
        chain_close(&c);
    }
}

static void a_clone_is_shifted(void) {
    EACH_TRANSPORT(transport) {
        const chain c = chain_open(on_device);
        for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
            selv_array *copied = NULL, *blank = NULL;
            must(selv_array_clone(c.atoms, &SELV_CLONE(.layout = layout), &copied));
            must(selv_array_clone(copied, &SELV_CLONE(.contents = SELV_CONTENTS_ZERO), &blank));
            must(selv_array_copy(blank, c.atoms, stream));
            expect(refills(c.plan, copied, transport) && refills(c.plan, blank, transport));
            selv_exchange *const exchange = exchange_of(c.plan, copied, transport);
            wipe_ghosts(blank);
            must(selv_exchange_rebind(exchange, &blank, 1));
            must(selv_exchange_run(exchange, stream));
            expect(has_atoms_and_images(blank));
            must(selv_exchange_destroy(exchange));
            must(selv_array_release(copied));
            must(selv_array_release(blank));
        }
        chain_close(&c);
    }
}

static void forgotten_options_spare_the_positions(void) {
    const chain c = chain_open(on_device);
    selv_exchange *exchange = NULL;
    selv_swarm *swarm = NULL;
    selv_jagged *bins = NULL;
    refused(selv_exchange_create(c.plan, &c.atoms, 1, &SELV_EXCHANGE(.reverse = SELV_OP_SUM), &exchange),
            SELV_ERR_ARGUMENT, "the ghosts' positions");
    refused(selv_exchange_create(c.plan, &c.atoms, 1,
                                 &SELV_EXCHANGE(.picks = &(selv_pick){.member = ID}, .reverse = SELV_OP_MAX),
                                 &exchange),
            SELV_ERR_ARGUMENT, "pick_count is 0");
    refused(selv_array_bin(c.atoms, &SELV_BINS(.cells = {2}, .hi = {99}), stream, &bins), SELV_ERR_ARGUMENT,
            "options->position is not given");
    must(selv_swarm_drop_ghosts(c.swarm));
    refused(selv_swarm_create(ctx, &c.atoms, 1, &SELV_SWARM(.grid = c.grid), &swarm), SELV_ERR_ARGUMENT,
            "options->position is not given");
    chain_close(&c);
}

static double least_ghost(const selv_array *array) {
    double got[STORED];
    must(selv_array_export(array, NULL, got, stream));
    return fmin(got[OWNED], got[OWNED + 1]);
}

/* All the arrays hold the positions' values, so that only a shift tells them apart. */
static void only_positions_are_shifted(void) {
    enum { POSITIONS, VELOCITIES, CLONE_OF_POSITIONS, CLONE_OF_VELOCITIES, STRANGER, ARRAYS };
    selv_grid *const grid = line_grid();
    selv_array *arrays[ARRAYS];
    selv_swarm *swarm = NULL;
    selv_plan *plan = NULL;
    selv_exchange *all = NULL;
    double x[STORED];
    for (int n = 0; n < STORED; n++) x[n] = (double)(first_id() + n) + 0.5;
    for (int a = POSITIONS; a <= VELOCITIES; a++) arrays[a] = array_of(&selv_f64_record, on_device, OWNED, x);
    must(selv_swarm_create(ctx, arrays, 2,
                           &SELV_SWARM(.grid = grid, .position = SELV_MEMBER(selv_f64, value)), &swarm));
    must(selv_swarm_add_ghosts(swarm, 1, stream, &plan));
    must(selv_array_clone(arrays[POSITIONS], NULL, &arrays[CLONE_OF_POSITIONS]));
    must(selv_array_clone(arrays[VELOCITIES], NULL, &arrays[CLONE_OF_VELOCITIES]));
    arrays[STRANGER] = array_of(&selv_f64_record, on_device, STORED, x);
    for (int a = 0; a < ARRAYS; a++) wipe_ghosts(arrays[a]);
    must(selv_exchange_create(plan, arrays, ARRAYS, NULL, &all));
    must(selv_exchange_run(all, stream));
    for (int a = 0; !rank && a < ARRAYS; a++)
        expect(least_ghost(arrays[a]) == (a == POSITIONS || a == CLONE_OF_POSITIONS ? -0.5 : OWNED + 0.5));
    selv_exchange *const one = exchange_of(plan, arrays[POSITIONS], SELV_TRANSPORT_AUTO);
    refused(selv_exchange_rebind(one, &arrays[VELOCITIES], 1), SELV_ERR_ARGUMENT, "the swarm's positions");
    must(selv_exchange_destroy(one));
    must(selv_array_copy(arrays[STRANGER], arrays[POSITIONS], stream));
    refused(selv_exchange_run(all, stream), SELV_ERR_STATE, "create the exchange after the copy");
    selv_exchange *const later = exchange_of(plan, arrays[STRANGER], SELV_TRANSPORT_AUTO);
    wipe_ghosts(arrays[STRANGER]);
    must(selv_exchange_run(later, stream));
    expect(rank || least_ghost(arrays[STRANGER]) == -0.5);
    must(selv_exchange_destroy(later));
    must(selv_exchange_destroy(all));
    must(selv_plan_destroy(plan));
    must(selv_swarm_destroy(swarm));
    for (int a = 0; a < ARRAYS; a++) must(selv_array_release(arrays[a]));
    must(selv_grid_destroy(grid));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(reductions_skip_ghosts,
         "reductions of a swarm's array or its clone skip the ghosts, but not of a slice");
    test(bins_and_ranges_cover_ghosts, "bins, ranges and exports cover the ghosts");
    test(messages_leave_ghosts_out, "a send, a broadcast and an MPI buffer leave them out");
    test(mixing_is_refused,
         "a call that would mix ghosts and particles is refused, and says how to drop them");
    test(a_copy_is_no_way_round, "ghosts cannot become particles by way of a clone or a sorted copy");
    test(a_slice_or_a_longer_clone_is_no_way_round,
         "nor by way of a slice's clone, or a clone that has grown");
    test(ghosts_outlive_their_swarm, "nor after their swarm has been destroyed");
    test(a_stale_plan_stays_stale,
         "a ghost plan is stale after a migration, a reordering or new ghosts, and nothing revives it");
    test(one_stale_rank_tells_the_others,
         "a plan that is stale on one rank fails on its peers, without a hang");
    test(a_clone_is_shifted, "an exchange of a clone of the atoms shifts positions across periodic edges");
    test(forgotten_options_spare_the_positions,
         "a forgotten position, pick or count of picks is refused, and changes no position");
    test(only_positions_are_shifted,
         "velocities are not shifted, though their record is that of the positions");
    return done();
}
