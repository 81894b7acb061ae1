/* Migration by rank, against a model that every rank keeps of all ranks; and what it asks of a back end. */
#include "support/cells.h"
#include "support/plain_backend.h"

#include <selvage/mpi.h>

enum { MOST_RANKS = 8, PARTICLES = 700, MIGRATIONS = 1000, BATCH = 50 };

typedef struct crowd {
    int64_t count, ids[PARTICLES];
} crowd;

static crowd model[MOST_RANKS];

/* A particle is a cell, and its id again in a second array. */
typedef struct flock {
    selv_context *context;
    selv_stream *on;
    selv_array *arrays[2];
    selv_swarm *swarm;
} flock;

static flock flock_open(selv_context *context, uint64_t seed, selv_allocator *allocator) {
    flock f = {context, selv_context_stream(context), {NULL, NULL}, NULL};
    uint64_t own = hash(seed, (uint64_t)rank);
    const form as = context == ctx ? random_form(&own) : (form){SELV_SOA, SELV_SPACE_DEVICE};
    memset(model, 0, sizeof model);
    for (int64_t id = 1; id <= PARTICLES; id++) {
        crowd *const home = &model[draw(&seed, 0, ranks - 1) / 2 * 2];
        home->ids[home->count++] = id;
    }
    cell *const cells = t_calloc(PARTICLES, sizeof *cells);
    for (int64_t n = 0; n < model[rank].count; n++) cells[n] = cell_of(model[rank].ids[n]);
    must(selv_array_create(context,
                           &SELV_ARRAY(.record = &cell_record, .extent = {model[rank].count},
                                       .layout = as.layout, .space = as.space, .structs = cells),
                           &f.arrays[0]));
    must(selv_array_create(context,
                           &SELV_ARRAY(.record = &selv_i64_record, .extent = {model[rank].count},
                                       .space = as.space, .allocator = allocator, .structs = model[rank].ids),
                           &f.arrays[1]));
    must(selv_swarm_create(context, f.arrays, 2,
                           &SELV_SWARM(.transport = seed % 4 ? SELV_TRANSPORT_AUTO : SELV_TRANSPORT_STAGED),
                           &f.swarm));
    free(cells);
    return f;
}

static void flock_close(const flock *f) {
    for (int n = 0; n < 2; n++) must(selv_array_release(f->arrays[n]));
    must(selv_swarm_destroy(f->swarm));
}

static bool matches_the_model(const flock *f) {
    cell cells[PARTICLES];
    int64_t ids[PARTICLES];
    bool same = length_of(f->arrays[0]) == model[rank].count && length_of(f->arrays[1]) == model[rank].count;
    if (same) must(selv_array_export(f->arrays[0], NULL, cells, f->on));
    if (same) must(selv_array_export(f->arrays[1], NULL, ids, f->on));
    for (int64_t n = 0; same && n < model[rank].count; n++)
        same = ids[n] == model[rank].ids[n] && is_cell(&cells[n], ids[n]);
    return same;
}

typedef enum whim { FEW, ALL, TO_ONE, NONE, AWAY_FROM_ONE, SOME_DROPPED, WHIMS } whim;

static int destination(uint64_t seed, int64_t id, int from) {
    const int one = (int)(hash(seed, 1) % (uint64_t)ranks),
              any = (int)(hash(seed, (uint64_t)id + 9) % (uint64_t)ranks);
    const uint64_t luck = hash(seed + 1, (uint64_t)id) % 100;
    switch ((whim)(seed % WHIMS)) {
    case FEW: return luck < 5 ? any : from;
    case ALL: return any;
    case TO_ONE: return one;
    case NONE: return from;
    case AWAY_FROM_ONE: return from == one ? (one + 1) % ranks : luck < 30 && any != one ? any : from;
    default: return luck < 3 ? SELV_DROP : luck < 50 ? any : from;
    }
}

/* The order that the header promises. Returns how many left for other ranks. */
static int64_t migrate_the_model(uint64_t seed) {
    static crowd old[MOST_RANKS];
    int64_t sent = 0;
    memcpy(old, model, sizeof old);
    for (int r = 0; r < ranks; r++) {
        int64_t *const ids = model[r].ids, hole = 0, end = old[r].count;
        for (int64_t n = 0; n < end; n++) {
            const int to = destination(seed, ids[n], r);
            sent += r == rank && to != r && to != SELV_DROP;
            if (to != r) ids[n] = 0, model[r].count--;
        }
        for (int from = 0; from < ranks; from++) {
            for (int64_t n = 0; from != r && n < old[from].count; n++) {
                if (destination(seed, old[from].ids[n], from) != r) continue;
                while (hole < end && ids[hole]) hole++;
                ids[hole++] = old[from].ids[n];
                model[r].count++;
            }
        }
        for (int64_t last = model[r].count; last < end; last++) {
            while (ids[last] && ids[hole]) hole++;
            if (ids[last]) ids[hole] = ids[last];
        }
    }
    return sent;
}

static selv_array *destinations(const flock *f, uint64_t seed) {
    int32_t to[PARTICLES];
    selv_array *array = NULL;
    for (int64_t n = 0; n < model[rank].count; n++) to[n] = destination(seed, model[rank].ids[n], rank);
    must(selv_array_create(
        f->context,
        &SELV_ARRAY(.record = &selv_i32_record, .extent = {model[rank].count}, .structs = to,
                    .space = f->context == ctx && seed % 7 == 0 ? SELV_SPACE_HOST : SELV_SPACE_DEVICE),
        &array));
    return array;
}

static selv_status migrate(const flock *f, uint64_t seed) {
    selv_array *const to = destinations(f, seed);
    const selv_status status = selv_swarm_migrate_to(f->swarm, to, SELV_WHOLE, f->on);
    must(selv_array_release(to));
    return status;
}

static void every_particle_arrives_once(void) {
    int empty = 0, alone = 0;
    for (uint64_t batch = 0; batch < MIGRATIONS / BATCH; batch++) {
        const flock f = flock_open(ctx, batch, NULL);
        for (uint64_t round = 0; round < BATCH; round++) {
            selv_swarm_info info = SELV_INIT(selv_swarm_info);
            const uint64_t seed = hash(batch, round);
            const int64_t before = model[rank].count;
            must(migrate(&f, seed));
            must(selv_swarm_query(f.swarm, &info));
            expect(info.sent == migrate_the_model(seed) && info.owned == model[rank].count);
            expect(info.owned == before - info.sent - info.dropped + info.received);
            expect(matches_the_model(&f));
            empty += !model[rank].count;
            alone += seed % WHIMS == TO_ONE && model[rank].count > PARTICLES / 2;
        }
        flock_close(&f);
    }
    expect(alone && (empty || ranks == 1));
}

static void bad_destinations_fail_everywhere(void) {
    const flock f = flock_open(ctx, 3, NULL);
    selv_array *const to = destinations(&f, ALL);
    const int32_t bad[] = {ranks, -2, INT32_MAX};
    for (size_t n = 0; n < LENGTH(bad); n++) {
        if (rank == 0) must(selv_array_set(to, (int64_t[]){7}, &bad[n], stream));
        refused(selv_swarm_migrate_to(f.swarm, to, SELV_WHOLE, stream), SELV_ERR_ARGUMENT,
                "the particle 7 has a destination that is neither");
    }
    refused(selv_swarm_migrate_to(f.swarm, f.arrays[0], SELV_MEMBER(cell, rho), stream), SELV_ERR_ARGUMENT,
            "not an integer");
    refused(selv_swarm_migrate_to(f.swarm, rank ? to : NULL, SELV_WHOLE, stream), SELV_ERR_ARGUMENT,
            "ranks is NULL");
    refused(selv_swarm_migrate_to(f.swarm, to, SELV_WHOLE, rank ? stream : NULL), SELV_ERR_ARGUMENT,
            "stream is NULL");
    refused(selv_swarm_migrate(f.swarm, stream), SELV_ERR_STATE, "without a grid");
    if (rank == 0) must(selv_array_resize(to, (int64_t[]){5}, stream));
    refused(selv_swarm_migrate_to(f.swarm, to, SELV_WHOLE, stream), SELV_ERR_ARGUMENT,
            "ranks has 5 elements");
    expect(matches_the_model(&f));
    if (rank == 0) must(selv_array_resize(f.arrays[1], (int64_t[]){5}, stream));
    refused(migrate(&f, ALL), SELV_ERR_STATE, "has 5 elements, but the swarm's first array");
    must(selv_array_release(to));
    flock_close(&f);
}

static uint64_t all_to_the_last(void) {
    uint64_t seed = TO_ONE;
    while (destination(seed, 1, 0) != ranks - 1) seed += WHIMS;
    return seed;
}

static selv_context *open_plain(selv_choice pool) {
    selv_context *context = NULL;
    plain = (plain_counts){0};
    must(selv_context_create_mpi(
        MPI_COMM_WORLD, &SELV_CONTEXT(.backend = "plain", .pool = pool, .gpu_aware_mpi = pool), &context));
    return context;
}

/* The second array cannot grow, though the first has. */
static void a_full_pool_loses_nothing(void) {
    selv_context *context = NULL;
    selv_allocator *tight = NULL;
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    must(selv_allocator_create(context, &SELV_ALLOCATOR(.kind = SELV_ALLOCATOR_PLAIN), &tight));
    const flock f = flock_open(context, 1, tight);
    must(selv_allocator_set_limit(tight, info_of(tight).reserved));
    refused(migrate(&f, all_to_the_last()), SELV_ERR_MEMORY, "limit");
    expect(matches_the_model(&f));
    must(selv_allocator_set_limit(tight, 0));
    must(migrate(&f, all_to_the_last()));
    migrate_the_model(all_to_the_last());
    expect(matches_the_model(&f));
    flock_close(&f);
    must(selv_allocator_destroy(tight));
    must(selv_context_destroy(context));
}

static void any_failed_allocation_loses_nothing(void) {
    selv_context *const context = open_plain(SELV_NO);
    const flock f = flock_open(context, 1, NULL);
    for (int culprit = 0; culprit < ranks; culprit += ranks - 1) {
        const uint64_t seed = culprit ? all_to_the_last() : ALL;
        selv_array *const to = destinations(&f, seed);
        long faults = 0;
        for (selv_status status = SELV_ERR_DEVICE; status; faults++) {
            expect(matches_the_model(&f));
            plain = (plain_counts){.fail_in = rank == culprit ? faults + 1 : 0, .only_allocations = 1};
            status = selv_swarm_migrate_to(f.swarm, to, SELV_WHOLE, f.on);
            plain.fail_in = 0;
            if (status) refused(status, SELV_ERR_DEVICE, "a planted fault");
        }
        migrate_the_model(seed);
        expect(faults > 4 && matches_the_model(&f));
        must(selv_array_release(to));
    }
    flock_close(&f);
    expect(!has_live_blocks(context));
    must(selv_context_destroy(context));
}

static void buffers_are_reused_and_only_counts_come_back(void) {
    selv_context *const context = open_plain(SELV_YES);
    const flock f = flock_open(context, 1, NULL);
    for (uint64_t round = 0; round < 12; round++) {
        const uint64_t seed = ALL + WHIMS * round;
        selv_array *const to = destinations(&f, seed);
        plain = (plain_counts){0};
        must(selv_swarm_migrate_to(f.swarm, to, SELV_WHOLE, f.on));
        expect(round < 4 || (plain.allocations == 0 && plain.bytes_to_host <= 2UL * 1100));
        migrate_the_model(seed);
        must(selv_array_release(to));
    }
    expect(matches_the_model(&f));
    flock_close(&f);
    must(selv_context_destroy(context));
}

int main(int argc, char **argv) {
    const selv_backend backend = plain_backend("plain");
    must(selv_backend_register(&backend));
    start_mpi(&argc, &argv);
    test(every_particle_arrives_once,
         "1,000 random migrations keep each id and payload once, in the stated order");
    test(bad_destinations_fail_everywhere,
         "a bad destination or argument on one rank is an error on all, and moves nothing");
    test_if(ranks > 1, "one rank", a_full_pool_loses_nothing,
            "a pool's limit on one rank is an error on all, and loses no particle");
    test_if(ranks > 1, "one rank", any_failed_allocation_loses_nothing,
            "nor does a failure of any one allocation");
    test(buffers_are_reused_and_only_counts_come_back,
         "a warm migration takes no new memory, and only counts reach the host");
    return done();
}
