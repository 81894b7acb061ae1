/* The property test of halo exchange. Start it on 8 ranks, which it divides into groups of 1 to 8. */
#include "support/scenario.h"

enum { ROUNDS = 3 };

typedef enum feature {
    EMPTY_RANK,
    ALONE_ON_A_RING,
    PAIR_ON_A_RING,
    WIDER_THAN_A_NEIGHBOUR,
    OPEN_EDGE,
    STAGGERED,
    PICKED,
    REVERSED,
    MANY_ARRAYS,
    SEVERAL_BOXES,
    NO_BOX,
    UNCOVERED_CELL,
    FEATURES
} feature;

/* These have to come up with each number of axes. */
enum { WITH_CORNERS, WITH_EMPTY_RANK, WITH_REVERSE_SUM, WITH_OFFSETS, WITH_MANY_BOXES, CASES };
static int met_with_axes[AXES][CASES];

static int met[FEATURES], transports[SELV_TRANSPORT_PEER + 1], group, trials = 30;

static void note_features(const scenario *s) {
    selv_grid_info grid = SELV_INIT(selv_grid_info);
    must(selv_grid_query(s->on.grid, &grid));
    int *const with = met_with_axes[s->on.axes - 1];
    bool has_corner = s->all_sides;
    for (int a = 0; a < s->on.axes; a++) {
        has_corner &= s->low[a] && (s->on.periodic[a] || grid.box.lo[a] > 0);
        with[WITH_EMPTY_RANK] += !grid.many_boxes && grid.box.hi[a] == grid.box.lo[a];
    }
    with[WITH_CORNERS] += has_corner;
    with[WITH_REVERSE_SUM] += s->reverse == SELV_OP_SUM;
    with[WITH_OFFSETS] += s->listed;
    with[WITH_MANY_BOXES] += grid.own_boxes > 1;
    for (int a = 0; a < s->on.axes; a++) {
        const int64_t cells = grid.box.hi[a] - grid.box.lo[a];
        const bool ring = !grid.many_boxes && s->on.periodic[a] && s->low[a] && s->high[a] && s->all_sides;
        met[EMPTY_RANK] += ring && !cells;
        met[ALONE_ON_A_RING] += ring && grid.ranks[a] == 1;
        met[PAIR_ON_A_RING] += ring && grid.ranks[a] == 2;
        met[WIDER_THAN_A_NEIGHBOUR] += ring && grid.ranks[a] > 2 && cells && cells < s->low[a];
        met[OPEN_EDGE] += !s->on.periodic[a] && s->low[a];
        met[STAGGERED] += s->subjects[0].staggered[a];
    }
    met[SEVERAL_BOXES] += grid.own_boxes > 1;
    met[NO_BOX] += !grid.own_boxes;
    met[UNCOVERED_CELL] += box_with(&s->on, (int64_t[AXES]){0}, (int[AXES]){0}, NULL) < 0;
    met[PICKED] += s->pick_count > 0;
    met[REVERSED] += s->reverse != SELV_OP_REPLACE;
    met[MANY_ARRAYS] += s->count == MOST_ARRAYS;
}

/* SELV_TEST_TRANSPORT says what the MPI under test should get on a GPU; without it, MPI is believed. */
static selv_transport transport_by_mpi(const selv_context *context) {
    const char *const stated = getenv("SELV_TEST_TRANSPORT");
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    must(selv_context_query_mpi(context, &mpi));
    bool direct = ctx_info.host_memory || getenv("SELV_GPU_AWARE_MPI");
    if (selv_stream_native(stream)) direct = stated ? strcmp(stated, "direct") == 0 : mpi.gpu_aware;
    return direct ? SELV_TRANSPORT_DIRECT : SELV_TRANSPORT_STAGED;
}

static selv_transport transport_by_default(const selv_context *context) {
    return has_peer() ? SELV_TRANSPORT_PEER : transport_by_mpi(context);
}

static void check_transports(const scenario *s, const selv_exchange *exchange, selv_transport within,
                             selv_transport between) {
    selv_exchange_info info = SELV_INIT(selv_exchange_info);
    must(selv_exchange_query(exchange, &info));
    for (size_t p = 0; p < info.peers; p++) {
        selv_peer_info peer = SELV_INIT(selv_peer_info);
        must(selv_exchange_peer_query(exchange, p, &peer));
        if (!expect(peer.transport == (peer.rank == s->rank ? within : between) && *peer.reason))
            fprintf(stderr, "# %s\n", peer.reason);
        transports[peer.transport]++;
    }
}

static bool holds_the_answer(const scenario *s, int array, int box, uint64_t round, selv_stream *on) {
    const subject *const one = &s->subjects[array];
    size_t cells = 0, wrong = 0;
    char *const wanted = scenario_values(s, array, box, round, true, &cells), *const got = export_box(
                                                                                  one->twin, box, on);
    for (size_t at = 0; at < cells * one->record_size; at += one->record_size) {
        for (const scalar *n = one->of; n < one->of + one->scalars; n++)
            wrong += memcmp(got + at + n->offset, wanted + at + n->offset, n->size) != 0;
    }
    free(wanted);
    free(got);
    return !wrong;
}

/* The values go in and out through twins, so that work is queued before the begin and after the end. */
static bool play_round(scenario *s, selv_exchange *exchange, uint64_t round, selv_stream *first,
                       selv_stream *second) {
    selv_array *arrays[MOST_ARRAYS];
    bool right = true;
    for (int a = 0; a < s->count; a++) {
        subject *const one = &s->subjects[a];
        for (int box = 0; box < s->on.own_count; box++) {
            size_t cells = 0;
            char *const values = scenario_values(s, a, box, round, false, &cells);
            import_box(one->array, box, values, first);
            free(values);
        }
        arrays[a] = one->twin;
        one->twin = one->array;
        one->array = arrays[a];
    }
    must(selv_exchange_rebind(exchange, arrays, (size_t)s->count));
    for (int a = 0; a < s->count; a++) must(selv_array_copy(arrays[a], s->subjects[a].twin, first));
    must(selv_exchange_begin(exchange, first));
    must(selv_exchange_end(exchange, second));
    for (int a = 0; a < s->count; a++) must(selv_array_copy(s->subjects[a].twin, arrays[a], second));
    for (int n = 0; n < s->count * s->on.own_count; n++)
        right &= holds_the_answer(s, n % s->count, n / s->count, round, second);
    return right;
}

static void play(uint64_t seed, uint64_t trial, selv_context *context, MPI_Comm comm,
                 selv_stream *streams[2]) {
    scenario s;
    selv_array *arrays[MOST_ARRAYS];
    selv_exchange *exchange = NULL;
    scenario_draw(&s, seed, trial, context, comm);
    note_features(&s);
    const selv_transport forced = seed % 5 > 1 ? SELV_TRANSPORT_AUTO
                                  : seed % 5   ? transport_by_mpi(context)
                                               : SELV_TRANSPORT_STAGED;
    const bool buffered = (seed + (uint64_t)s.rank) % 7 == 0;
    for (int a = 0; a < s.count; a++) arrays[a] = s.subjects[a].array;
    must(selv_exchange_create(s.plan, arrays, (size_t)s.count,
                              &SELV_EXCHANGE(.picks = s.pick_count ? s.picks : NULL,
                                             .pick_count = s.pick_count, .reverse = s.reverse,
                                             .transport = forced, .buffer_self = buffered,
                                             .deferred = (seed + (uint64_t)s.rank) % 3 == 0),
                              &exchange));
    check_transports(&s, exchange, buffered ? SELV_TRANSPORT_PEER : SELV_TRANSPORT_SELF,
                     forced ? forced : transport_by_default(context));
    for (uint64_t round = 0; round < ROUNDS; round++) {
        if (!expect(play_round(&s, exchange, hash(seed, round), streams[round % 2], streams[round > 0])))
            fprintf(stderr, "# seed %d on %d ranks, round %d\n", (int)seed, s.ranks, (int)round);
    }
    scenario_release(&s);
    must(selv_exchange_destroy(exchange));
}

static void every_cell_is_right(void) {
    MPI_Comm comm = MPI_COMM_NULL;
    selv_context *context = NULL;
    selv_stream *streams[2];
    MPI_Comm_split(MPI_COMM_WORLD, rank / group, rank, &comm);
    must(selv_context_create_mpi(comm, NULL, &context));
    for (int n = 0; n < 2; n++) must(selv_stream_create(context, &streams[n]));
    for (int trial = 0; trial < trials; trial++)
        play((uint64_t)trial + 1000 * (uint64_t)(10 * group + rank / group), (uint64_t)trial, context, comm,
             streams);
    for (int n = 0; n < 2; n++) must(selv_stream_destroy(streams[n]));
    expect(!has_live_blocks(context));
    must(selv_context_destroy(context));
    MPI_Comm_free(&comm);
}

static void the_hard_cases_came_up(void) {
    MPI_Allreduce(MPI_IN_PLACE, met, FEATURES, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int f = 0; f < FEATURES; f++) expect(met[f] > 0);
    MPI_Allreduce(MPI_IN_PLACE, met_with_axes, AXES * CASES, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int n = 0; n < AXES * CASES; n++) {
        if (!expect(met_with_axes[n / CASES][n % CASES] > 0))
            fprintf(stderr, "# case %d, %d axes\n", n % CASES, 1 + n / CASES);
    }
    expect(transports[SELV_TRANSPORT_SELF] && transports[SELV_TRANSPORT_STAGED] &&
           transports[transport_by_mpi(ctx)] && transports[SELV_TRANSPORT_PEER]);
}

int main(int argc, char **argv) {
    const char *const wanted = getenv("SELV_TEST_TRIALS");
    start_mpi(&argc, &argv);
    if (wanted) trials = (int)strtol(wanted, NULL, 10);
    for (group = 1; group <= ranks && group <= MOST_RANKS; group++) {
        char sentence[100];
        snprintf(sentence, sizeof sentence, "every cell of random exchanges is right in groups of %d", group);
        test(every_cell_is_right, sentence);
    }
    test(the_hard_cases_came_up,
         "rings of one and two, wide ghosts, gaps and each transport came up, and for 1 to 6 axes corners, "
         "empty ranks, reverse sums, offsets and many boxes");
    return done();
}
