/* Migrates a twentieth of the particles by position, with the library and by hand: on one rank by a bare pass
 * that wraps the positions, and on two by selecting the leavers with CUB. */
#include "particles.h"
#include "particles_kernels.h"

#include <string.h>

enum { WARM_UP = 3 };

typedef enum way { SELVAGE, BY_HAND, WAYS } way;

typedef struct crowd {
    selv_array *array;
    int64_t count, hashes;
    selv_swarm *swarm;
    selection job;
    consignment goods;
    double *samples;
} crowd;

/* The sum over all ranks of the ids' hashes. */
static int64_t verify(const bench *it, const crowd *own, int64_t rounds) {
    int64_t sums[] = {0, 0, own->count};
    check(audit(it->stream, selv_range_1d(own->count), own->array, it->rank, it->ranks, it->count, rounds,
                &sums[0], &sums[1]));
    MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (sums[0] || sums[2] != it->count * it->ranks || (rounds && sums[1] != own->hashes))
        stop(EXIT_FAILURE, "verification failed");
    return sums[1];
}

static void open_swarm(const bench *it, crowd *own) {
    selv_grid *grid = NULL;
    check_collective(selv_grid_create(
        it->context,
        &SELV_GRID(.extent = {it->ranks, 1, 1}, .periodic = {1, 1, 1}, .ranks = {it->ranks, 1, 1}), &grid));
    check_collective(selv_swarm_create(it->context, &own->array, 1,
                                       &SELV_SWARM(.grid = grid, .position = SELV_MEMBER(particle, x)),
                                       &own->swarm));
    check(selv_grid_destroy(grid));
}

static void open_selection(const bench *it, crowd *own) {
    const size_t room = (size_t)it->count / 16 + 256, scratch_bytes = (size_t)it->count + 65536;
    selv_array_info info = SELV_INIT(selv_array_info);
    check(selv_array_query(own->array, &info));
    own->goods = consignment_open(it, room * sizeof(particle));
    own->job = (selection){it->rank,
                           .room = (int)room,
                           .particles = info.data,
                           .sent = (particle *)(void *)own->goods.device[SEND],
                           .received = (particle *)(void *)own->goods.device[RECEIVE],
                           .holes = block(it->device, room * sizeof(int)),
                           .selected = block(it->device, sizeof(int)),
                           .leavers = block(it->pinned, sizeof(int)),
                           .scratch = block(it->device, scratch_bytes),
                           .scratch_bytes = scratch_bytes};
}

static crowd open_crowd(const bench *it, way how) {
    const bool selects = how == BY_HAND && it->ranks > 1;
    crowd own = {.count = it->count, .samples = allocate((size_t)it->repeats + WARM_UP, sizeof(double))};
    check(selv_array_create(it->context,
                            &SELV_ARRAY(.record = &particle_record,
                                        .extent = {it->count + (selects ? it->count / 8 : 0)},
                                        .layout = selects ? SELV_AOS : it->layout),
                            &own.array));
    check(sow(it->stream, selv_range_1d(own.count), own.array, it->rank, it->rank * it->count));
    own.hashes = verify(it, &own, 0);
    if (how == SELVAGE) open_swarm(it, &own);
    if (selects) open_selection(it, &own);
    return own;
}

static void close_crowd(const crowd *own) {
    check(selv_swarm_destroy(own->swarm));
    check(selv_array_release(own->array));
    consignment_close(&own->goods);
    free(own->samples);
}

#ifdef BENCH_WITH_GPU
static void migrate_by_selecting(const bench *it, crowd *own) {
    const int other = !it->rank;
    int arrivals = 0;
    own->job.count = (int)own->count;
    gpu_pack_leavers(selv_stream_native(it->stream), &own->job);
    MPI_Sendrecv(own->job.leavers, 1, MPI_INT, other, 1, &arrivals, 1, MPI_INT, other, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    own->goods.bytes[SEND][other] = *own->job.leavers * (int)sizeof(particle);
    own->goods.bytes[RECEIVE][other] = arrivals * (int)sizeof(particle);
    consign(it, &own->goods);
    gpu_place_arrivals(selv_stream_native(it->stream), &own->job, arrivals);
    own->count += arrivals - *own->job.leavers;
}
#endif

static void migrate_once(const bench *it, crowd *own, long round) {
    check(stir(it->stream, selv_range_1d(own->count), own->array, round));
    const double start = start_timing(it);
    if (own->swarm) {
        check_collective(selv_swarm_migrate(own->swarm, it->stream));
        own->count = selv_swarm_owned(own->swarm).box.hi[0];
    }
    if (!own->swarm && it->ranks == 1) check(wrap(it->stream, selv_range_1d(own->count), own->array));
#ifdef BENCH_WITH_GPU
    if (own->job.particles) migrate_by_selecting(it, own);
#endif
    own->samples[round] = stop_timing(it, start);
}

/* The first `ways` take turns. */
static void race(const bench *it, int ways, double times[WAYS]) {
    crowd field[WAYS];
    for (int how = 0; how < ways; how++) field[how] = open_crowd(it, (way)how);
    for (long round = 0; round < WARM_UP + it->repeats; round++) {
        for (int how = 0; how < ways; how++) migrate_once(it, &field[how], round);
    }
    for (int how = 0; how < ways; how++) {
        verify(it, &field[how], WARM_UP + it->repeats);
        times[how] = microseconds(field[how].samples + WARM_UP, it->repeats);
        close_crowd(&field[how]);
    }
}

void time_migration(bench given) {
    const bench it = bench_open(given);
    const char *const names[] = {"selvage", it.ranks == 1 ? "wrap-in-place" : "cub-select"};
    double times[WAYS];
    int ways = it.ranks == 1 ? WAYS : 1;
#ifdef BENCH_WITH_GPU
    if (it.gpu && it.ranks == 2 && gpu_selects()) ways = WAYS;
#endif
    race(&it, ways, times);
    for (int how = 0; how < ways; how++) print_row("migrate", names[how], times[how], "us", times[SELVAGE]);
    bench_close(&it);
}

/* The sum over the context's allocators, those for messages included. */
static double peak_megabytes(const bench *it) {
    static const char label[] = " reserved (peak ";
    char *text = NULL;
    size_t length = 0;
    double bytes = 0;
    FILE *const report = open_memstream(&text, &length);
    check(selv_context_report(it->context, report));
    fclose(report);
    for (char *at = text; (at = strstr(at, label));) bytes += strtod(at + sizeof label - 1, &at);
    free(text);
    return bytes / 1e6;
}

void time_scaling(bench given) {
    double times[2][WAYS], megabytes[2];
    for (int whole = 0; whole < 2; whole++) {
        bench it = bench_open(given);
        it.count /= whole ? 1 : 10;
        race(&it, 1, times[whole]);
        megabytes[whole] = peak_megabytes(&it);
        bench_close(&it);
    }
    for (int whole = 0; whole < 2; whole++)
        print_row("time", whole ? "all" : "a-tenth", times[whole][SELVAGE], "us", times[0][SELVAGE]);
    for (int whole = 0; whole < 2; whole++)
        print_row("memory", whole ? "all" : "a-tenth", megabytes[whole], "MB", megabytes[0]);
}
