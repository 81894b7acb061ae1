/* Migration by position and ghost particles, against a search through all particles and images. */
#include "support/cells.h"

#include <selvage/mpi.h>

#include <math.h>

enum { PARTICLES = 120, TRIALS = 30 };

typedef struct {
    int32_t id;
    double mass, x[3];
    float y[3];
    int64_t copies;
} mote;
SELV_RECORD(mote, SELV_I32(id), SELV_F64(mass), SELV_F64(x), SELV_F32(y), SELV_I64(copies));

/* Coordinates are sixteenths and edges eighths, so that all arithmetic is exact in floats too. */
typedef struct scene {
    int axes, periodic[3];
    bool single;
    double lo[3], hi[3];
    selv_grid *grid;
    selv_array *motes;
    selv_swarm *swarm;
    selv_swarm_info info;
} scene;

static double coordinate(const scene *s, const mote *m, int a) {
    return s->single ? m->y[a] : m->x[a];
}

static void place(const scene *s, mote *m, int a, double x) {
    if (s->single)
        m->y[a] = (float)x;
    else
        m->x[a] = x;
}

static selv_member position_of(const scene *s) {
    return s->single ? SELV_MEMBER(mote, y) : SELV_MEMBER(mote, x);
}

/* An even split, a Cartesian communicator with uneven and empty parts, or the ranks' own boxes in falling
 * order. */
static void make_grid(scene *s, uint64_t seed, selv_grid_options options) {
    const int last = s->axes - 1;
    int64_t splits[8] = {0};
    if (seed % 3 == 1) {
        int dims[] = {1, 1, 1};
        MPI_Comm reversed = MPI_COMM_NULL, cart = MPI_COMM_NULL;
        for (int64_t n = 0; n < options.extent[last]; n++)
            splits[hash(seed, (uint64_t)n) % (uint64_t)ranks]++;
        dims[last] = ranks;
        options.splits[last] = splits;
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
        MPI_Cart_create(reversed, s->axes, dims, s->periodic, 0, &cart);
        must(selv_grid_create_cart(ctx, cart, &options, &s->grid));
        MPI_Comm_free(&cart);
        MPI_Comm_free(&reversed);
        return;
    }
    selv_box box = {{options.extent[0] * (ranks - 1 - rank) / ranks},
                    {options.extent[0] * (ranks - rank) / ranks, options.extent[1], options.extent[2]}};
    if (seed % 3 == 2) options.box = &box;
    must(selv_grid_create(ctx, &options, &s->grid));
}

static void make_swarm(scene *s, uint64_t seed, const mote *motes, int64_t count, int drop_outside) {
    uint64_t own = hash(seed, (uint64_t)rank);
    const form as = random_form(&own);
    selv_swarm_options options =
        SELV_SWARM(.grid = s->grid, .position = position_of(s), .drop_outside = drop_outside);
    memcpy(options.lo, s->lo, sizeof s->lo);
    memcpy(options.hi, s->hi, sizeof s->hi);
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &mote_record, .extent = {count}, .layout = as.layout,
                                       .space = as.space, .structs = motes),
                           &s->motes));
    must(selv_swarm_create(ctx, &s->motes, 1, &options, &s->swarm));
    s->info = (selv_swarm_info)SELV_INIT(selv_swarm_info);
}

/* Where the particle is in the grid, and with `astray` where it starts: some periods away. */
static mote mote_of(const scene *s, uint64_t seed, int32_t id, bool astray) {
    mote m = {.id = id, .mass = id / 7.0, .x = {-1, -2, -3}, .y = {-4, -5, -6}};
    seed = hash(seed, (uint64_t)id);
    for (int a = 0; a < s->axes; a++) {
        const double period = s->hi[a] - s->lo[a],
                     x = s->lo[a] + (double)draw(&seed, 0, (int64_t)(16 * period) - s->periodic[a]) / 16;
        const int64_t periods = draw(&seed, -5, 5) / 2;
        place(s, &m, a, x + (astray && s->periodic[a] ? (double)periods * period : 0));
    }
    return m;
}

static scene scene_open(uint64_t seed) {
    uint64_t state = seed;
    scene s = {.axes = (int)draw(&state, 1, 3), .single = draw(&state, 0, 1)};
    selv_grid_options options = SELV_INIT(selv_grid_options);
    mote motes[PARTICLES];
    int64_t count = 0;
    for (int a = 0; a < s.axes; a++) {
        options.extent[a] = draw(&state, 1, 9);
        options.periodic[a] = s.periodic[a] = draw(&state, 0, 3) > 0;
        s.lo[a] = (double)draw(&state, -20, 20) / 8;
        s.hi[a] = s.lo[a] + (double)(options.extent[a] * draw(&state, 1, 4)) / 8;
    }
    make_grid(&s, seed, options);
    for (int32_t id = 0; id < PARTICLES; id++) {
        if (draw(&state, 0, seed % 2 ? 0 : ranks - 1) == rank) motes[count++] = mote_of(&s, seed, id, true);
    }
    make_swarm(&s, seed, motes, count, 0);
    return s;
}

static void scene_close(const scene *s) {
    must(selv_swarm_destroy(s->swarm));
    must(selv_array_release(s->motes));
    must(selv_grid_destroy(s->grid));
}

static mote *motes_in(scene *s) {
    mote *const motes = t_calloc((size_t)length_of(s->motes), sizeof *motes);
    must(selv_array_export(s->motes, NULL, motes, stream));
    must(selv_swarm_query(s->swarm, &s->info));
    expect(s->info.owned + s->info.ghosts == length_of(s->motes) &&
           selv_swarm_owned(s->swarm).box.hi[0] == s->info.owned);
    return motes;
}

static bool same_mote(const mote *a, const mote *b) {
    bool same = a->id == b->id && a->mass == b->mass;
    for (int n = 0; n < 3; n++) same &= a->x[n] == b->x[n] && a->y[n] == b->y[n];
    return same;
}

/* From the cell, which the library does not use. */
static bool is_ours(const scene *s, const mote *m) {
    selv_grid_info grid = SELV_INIT(selv_grid_info);
    bool ours = true;
    must(selv_grid_query(s->grid, &grid));
    for (int a = 0; a < s->axes; a++) {
        const int64_t steps = (int64_t)(16 * (coordinate(s, m, a) - s->lo[a])),
                      all = (int64_t)(16 * (s->hi[a] - s->lo[a]));
        const int64_t at = (steps - (steps == all)) * grid.extent[a] / all;
        ours &= at >= grid.box.lo[a] && at < grid.box.hi[a];
    }
    return ours;
}

static void check_owned(scene *s, uint64_t seed) {
    mote *const got = motes_in(s);
    int seen[PARTICLES] = {0};
    for (int64_t n = 0; n < s->info.owned; n++) {
        const mote wanted = mote_of(s, seed, got[n].id, false);
        if (expect(same_mote(&got[n], &wanted))) seen[got[n].id]++;
    }
    for (int32_t id = 0; id < PARTICLES; id++) {
        const mote m = mote_of(s, seed, id, false);
        expect(seen[id] == is_ours(s, &m));
    }
    free(got);
}

static void particles_find_their_ranks(void) {
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        scene s = scene_open(seed);
        for (int again = 0; again < 2; again++) {
            must(selv_swarm_migrate(s.swarm, stream));
            check_owned(&s, seed);
        }
        expect(!s.info.sent && !s.info.received && !s.info.dropped);
        scene_close(&s);
    }
}

/* How many images of a particle lie within the distance of our part, itself among them. */
static int64_t images_near(const scene *s, const mote *m, double distance) {
    int64_t images = 1;
    for (int a = 0; a < s->axes; a++) {
        int64_t along = 0;
        for (int periods = s->periodic[a] ? -9 : 0; periods <= (s->periodic[a] ? 9 : 0); periods++) {
            const double x = coordinate(s, m, a) + periods * (s->hi[a] - s->lo[a]);
            along += x >= s->info.lo[a] - distance && x <= s->info.hi[a] + distance &&
                     s->info.lo[a] < s->info.hi[a];
        }
        images *= along;
    }
    return images;
}

static int by_id_then_place(const void *left, const void *right) {
    const mote *const a = left, *const b = right;
    if (a->id != b->id) return a->id - b->id;
    for (int n = 0; n < 3; n++) {
        if (a->x[n] != b->x[n] || a->y[n] != b->y[n]) return a->x[n] + a->y[n] < b->x[n] + b->y[n] ? -1 : 1;
    }
    return 0;
}

/* Every copy is an image that is near, none comes twice, and there are as many as should be. `copies` gets
 * each id's count on all ranks. */
static void check_ghosts(scene *s, uint64_t seed, double distance, double moved, int64_t *copies) {
    mote *const got = motes_in(s);
    const int64_t count = s->info.owned + s->info.ghosts;
    memset(copies, 0, PARTICLES * sizeof *copies);
    qsort(got, (size_t)count, sizeof *got, by_id_then_place);
    for (int64_t n = 0; n < count; n++) {
        mote wanted = mote_of(s, seed, got[n].id, false);
        for (int a = 0; a < s->axes; a++) {
            const double x = coordinate(s, &got[n], a) - moved, shift = x - coordinate(s, &wanted, a);
            expect(s->periodic[a] ? fmod(shift, s->hi[a] - s->lo[a]) == 0 : shift == 0);
            expect(x >= s->info.lo[a] - distance && x <= s->info.hi[a] + distance);
            place(s, &wanted, a, x + moved);
        }
        if (expect(same_mote(&got[n], &wanted) && (!n || by_id_then_place(&got[n - 1], &got[n]))))
            copies[got[n].id]++;
    }
    for (int32_t id = 0; id < PARTICLES; id++) {
        const mote m = mote_of(s, seed, id, false);
        expect(copies[id] == images_near(s, &m, distance));
    }
    MPI_Allreduce(MPI_IN_PLACE, copies, PARTICLES, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    free(got);
}

static void replay(scene *s, const selv_plan *plan, selv_member member, selv_op reverse, uint64_t seed) {
    selv_exchange *exchange = NULL;
    must(selv_exchange_create(
        plan, &s->motes, 1,
        &SELV_EXCHANGE(.picks = &(selv_pick){.member = member}, .pick_count = 1, .reverse = reverse,
                       .transport = seed % 4 ? SELV_TRANSPORT_AUTO : SELV_TRANSPORT_STAGED),
        &exchange));
    must(selv_exchange_run(exchange, stream));
    must(selv_exchange_destroy(exchange));
}

/* Spoils the ghosts' positions too. */
static void move_owners(scene *s, double by) {
    mote *const motes = motes_in(s);
    for (int64_t n = 0; n < s->info.owned + s->info.ghosts; n++) {
        motes[n].copies = 1;
        for (int a = 0; a < s->axes; a++)
            place(s, &motes[n], a, n < s->info.owned ? coordinate(s, &motes[n], a) + by : NAN);
    }
    must(selv_array_import(s->motes, NULL, motes, stream));
    free(motes);
}

static void ghosts_are_all_near_images(void) {
    int wider_than_the_grid = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        scene s = scene_open(seed);
        const double distance = (double)(hash(seed, 6) % (s.axes == 3 ? 7 : 14)) / 16;
        int64_t copies[PARTICLES];
        selv_plan *plan = NULL;
        wider_than_the_grid += s.periodic[0] && distance > s.hi[0] - s.lo[0];
        must(selv_swarm_migrate(s.swarm, stream));
        must(selv_swarm_add_ghosts(s.swarm, 0.125, stream, NULL));
        must(selv_swarm_add_ghosts(s.swarm, distance, stream, &plan));
        check_ghosts(&s, seed, distance, 0, copies);
        move_owners(&s, 0.25);
        replay(&s, plan, position_of(&s), SELV_OP_REPLACE, seed);
        check_ghosts(&s, seed, distance, 0.25, copies);
        move_owners(&s, -0.25);
        replay(&s, plan, SELV_MEMBER(mote, copies), SELV_OP_SUM, seed);
        mote *const got = motes_in(&s);
        for (int64_t n = 0; n < s.info.owned; n++) expect(got[n].copies == copies[got[n].id]);
        free(got);
        must(seed % 2 ? selv_swarm_drop_ghosts(s.swarm) : selv_swarm_migrate(s.swarm, stream));
        check_owned(&s, seed);
        expect(!s.info.ghosts);
        must(selv_plan_destroy(plan));
        scene_close(&s);
    }
    expect(wider_than_the_grid);
}

/* A line of 12 cells, whose particles all start on rank 0. */
static scene line_open(bool single, bool periodic, double lo, double hi, const double *x, int count,
                       int drop_outside) {
    scene s = {.axes = 1, .periodic = {periodic}, .single = single, .lo = {lo}, .hi = {hi}};
    mote motes[PARTICLES] = {{0}};
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {12}, .periodic = {periodic}), &s.grid));
    for (int32_t n = 0; n < count; n++) motes[n].id = n, place(&s, &motes[n], 0, x[n]);
    make_swarm(&s, (uint64_t)count + single, motes, rank ? 0 : count, drop_outside);
    return s;
}

static int64_t owned_by_all(scene *s) {
    int64_t owned = selv_swarm_owned(s->swarm).box.hi[0];
    MPI_Allreduce(MPI_IN_PLACE, &owned, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return owned;
}

static void wrap_at_the_edges(bool single, double lo, double hi) {
    const double period = hi - lo,
                 below = single ? nextafterf((float)lo, -INFINITY) : nextafter(lo, -INFINITY);
    const double x[] = {lo,
                        hi,
                        below,
                        lo - 1e-20,
                        lo - 1e-9,
                        nextafter(hi, lo),
                        nextafter(hi, INFINITY),
                        lo - period,
                        hi + period,
                        below - 3 * period,
                        1e30,
                        -1e30,
                        lo + period / 3,
                        lo + period / 4,
                        lo + 1000.25 * period};
    scene s = line_open(single, true, lo, hi, x, LENGTH(x), 0);
    must(selv_swarm_migrate(s.swarm, stream));
    mote *const got = motes_in(&s);
    for (int64_t n = 0; n < s.info.owned; n++) {
        const double now = coordinate(&s, &got[n], 0), was = single ? (float)x[got[n].id] : x[got[n].id];
        expect(now >= s.info.lo[0] && now < s.info.hi[0] && now >= lo && now < hi);
        expect(fabs(was) > 1e20 || fabs(remainder(now - was, period)) < (single ? 1e-6 : 1e-12));
    }
    expect(owned_by_all(&s) == LENGTH(x));
    must(selv_swarm_add_ghosts(s.swarm, 0.01, stream, NULL));
    free(got);
    scene_close(&s);
}

static void wrapping_never_lands_on_the_upper_edge(void) {
    for (int single = 0; single < 2; single++) {
        wrap_at_the_edges(single, 0, 1);
        wrap_at_the_edges(single, 0.1, 0.7);
        wrap_at_the_edges(single, -3.3, 0);
        wrap_at_the_edges(single, 0.7, 16.796);
    }
}

static void bad_positions_fail_everywhere(void) {
    const double bad[] = {NAN, INFINITY, -INFINITY, 12.5, -0.5};
    for (size_t n = 0; n < LENGTH(bad); n++) {
        const double x[] = {11, n < 3 ? 13 : 12, bad[n], 0};
        scene s = line_open(n % 2, n < 3, 0, 0, x, LENGTH(x), 0);
        refused(selv_swarm_migrate(s.swarm, stream), SELV_ERR_ARGUMENT,
                n < 3 ? "the particle 2 has a position that is not finite"
                      : "the particle 2 lies beyond an edge");
        mote *const got = motes_in(&s);
        expect(rank ? !s.info.owned
                    : s.info.owned == 4 && coordinate(&s, &got[0], 0) == 11 &&
                          coordinate(&s, &got[1], 0) == x[1]);
        free(got);
        scene_close(&s);
    }
    scene s = line_open(false, false, 0, 0, (double[]){12, 12.5, -0.5, 3}, 4, 1);
    refused(selv_swarm_add_ghosts(s.swarm, 1, stream, NULL), SELV_ERR_ARGUMENT, "migrate first");
    must(selv_swarm_migrate(s.swarm, stream));
    must(selv_swarm_query(s.swarm, &s.info));
    expect(owned_by_all(&s) == 2 && s.info.dropped == (rank ? 0 : 2));
    scene_close(&s);
}

/* As floats, 0.7 rounds down and 1.1 up, so both lie just beyond the edges as doubles. */
static void a_float_on_a_wall_is_inside(void) {
    const double lo = 0.7, hi = 1.1;
    const double x[] = {lo, 0.9, hi, nextafterf((float)lo, 0), nextafterf((float)hi, 2)};
    for (int drop_outside = 0; drop_outside < 2; drop_outside++) {
        scene s = line_open(true, false, lo, hi, x, drop_outside ? 5 : 3, drop_outside);
        must(selv_swarm_migrate(s.swarm, stream));
        mote *const got = motes_in(&s);
        for (int64_t n = 0; n < s.info.owned; n++) {
            expect(got[n].id < 3 && got[n].y[0] == (float)x[got[n].id]);
            expect(got[n].id == 1 || rank == (got[n].id ? ranks - 1 : 0));
        }
        must(selv_swarm_add_ghosts(s.swarm, 0.01, stream, NULL));
        expect(owned_by_all(&s) == 3);
        free(got);
        scene_close(&s);
    }
}

#define refused_swarm(status, words, array, ...) \
    refused(selv_swarm_create(ctx, &(array), 1, &SELV_SWARM(__VA_ARGS__), &swarm), status, words)

static void misuse_fails_everywhere(void) {
    const int last = rank == ranks - 1;
    scene s = line_open(false, true, 0, 0, (double[]){0.5, 11.5}, 2, 0);
    selv_swarm *swarm = NULL;
    selv_plan *plan = NULL;
    selv_array *slice = NULL;
    selv_exchange *exchange = NULL;
    refused_swarm(SELV_ERR_ARGUMENT, "does not start with 1 floats or doubles", s.motes, .grid = s.grid,
                  .position = SELV_MEMBER(mote, id));
    refused_swarm(SELV_ERR_ARGUMENT, "a position but no grid", s.motes, .position = position_of(&s));
    refused_swarm(SELV_ERR_ARGUMENT, "options->hi is nan", s.motes, .grid = s.grid,
                  .position = position_of(&s), .hi = {last ? NAN : 1});
    refused_swarm(SELV_ERR_ARGUMENT, "options->transport", s.motes, .transport = (selv_transport)9);
    if (ranks > 1)
        refused_swarm(SELV_ERR_MISMATCH, "the corners", s.motes, .grid = s.grid, .position = position_of(&s),
                      .hi = {1 + last});
    must(selv_swarm_migrate(s.swarm, stream));
    refused(selv_swarm_add_ghosts(s.swarm, last ? -1 : 1, stream, &plan), SELV_ERR_ARGUMENT,
            "distance is -1");
    refused(selv_swarm_add_ghosts(s.swarm, 1e300, stream, &plan), SELV_ERR_OVERFLOW, "reaches more than");
    if (ranks > 1)
        refused(selv_swarm_add_ghosts(s.swarm, 1 + last, stream, &plan), SELV_ERR_MISMATCH, "the distance");
    must(selv_array_slice(s.motes, &(selv_box){{0}, {0}}, &slice));
    refused_swarm(SELV_ERR_ARGUMENT, "that can be resized", slice, .grid = NULL);
    refused(selv_swarm_migrate(s.swarm, stream), SELV_ERR_STATE, "in use by a slice");
    must(selv_array_release(slice));
    expect(!swarm && !plan);
    must(selv_swarm_add_ghosts(s.swarm, 12, stream, &plan));
    must(selv_exchange_create(plan, &s.motes, 1, NULL, &exchange));
    must(selv_swarm_add_ghosts(s.swarm, 12, stream, NULL));
    refused(selv_exchange_run(exchange, stream), SELV_ERR_STATE, "its particles have moved");
    refused(selv_array_resize(s.motes, (int64_t[]){99}, stream), SELV_ERR_STATE, "selv_swarm_drop_ghosts()");
    must(selv_swarm_migrate(s.swarm, stream));
    expect(owned_by_all(&s) == 2);
    must(selv_exchange_destroy(exchange));
    must(selv_plan_destroy(plan));
    scene_close(&s);
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(particles_find_their_ranks,
         "particles reach the ranks of their cells from any distance, on any kind of grid");
    test(wrapping_never_lands_on_the_upper_edge,
         "a coordinate that rounds onto the upper edge wraps into the grid");
    test(a_float_on_a_wall_is_inside,
         "a float that lies on a wall stays, and the next float beyond it leaves");
    test(ghosts_are_all_near_images,
         "ghosts are exactly the near images; their plan replays positions and folds sums");
    test(bad_positions_fail_everywhere,
         "a position that is NaN, infinite or outside is an error on all ranks, and moves nothing");
    test(misuse_fails_everywhere, "so are bad options, distances and states");
    return done();
}
