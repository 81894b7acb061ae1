/* Migrates a twentieth of the particles by position, with the library and by sorting them all. */
#include "particles.h"
#include "particles_kernels.h"

#include <string.h>

enum { WARM_UP = 3 };

typedef enum way { SELVAGE, SORT_PARTICLES, SORT_INDICES, WAYS } way;

typedef struct crowd {
    selv_array *arrays[2]; /* the second is for gathering into */
    int64_t count, hashes;
    selv_swarm *swarm;
    sorting job;
    consignment goods;
    double *samples;
} crowd;

/* The sum over all ranks of the ids' hashes. */
static int64_t verify(const bench *it, const crowd *own, int64_t rounds) {
    int64_t sums[] = {0, 0, own->count};
    check(audit(it->stream, selv_range_1d(own->count), own->arrays[0], it->rank, it->ranks, it->count, rounds,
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
    check_collective(selv_swarm_create(it->context, own->arrays, 1,
                                       &SELV_SWARM(.grid = grid, .position = SELV_MEMBER(particle, x)),
                                       &own->swarm));
    check(selv_grid_destroy(grid));
}

static crowd open_crowd(const bench *it, way how) {
    const size_t room = (size_t)(it->count + (how == SELVAGE ? 0 : it->count / 8));
    crowd own = {.count = it->count, .samples = allocate((size_t)it->repeats + WARM_UP, sizeof(double))};
    for (int n = 0; n <= (how == SORT_INDICES); n++)
        check(selv_array_create(it->context,
                                &SELV_ARRAY(.record = &particle_record, .extent = {(int64_t)room},
                                            .layout = how == SELVAGE ? it->layout : SELV_AOS,
                                            .allocator = how == SELVAGE ? NULL : it->device),
                                &own.arrays[n]));
    check(sow(it->stream, selv_range_1d(own.count), own.arrays[0], it->rank, it->rank * it->count));
    own.hashes = verify(it, &own, 0);
    if (how == SELVAGE) {
        open_swarm(it, &own);
        return own;
    }
    own.job = (sorting){it->rank,
                        it->ranks,
                        .keys = block(it->device, room * sizeof(int)),
                        .order = block(it->device, room * sizeof(int)),
                        .scratch_bytes = 2 * room * sizeof(particle),
                        .starts = allocate((size_t)it->ranks + 1, sizeof(int))};
    own.job.scratch = block(it->device, own.job.scratch_bytes);
    own.goods = consignment_open(it, room / 8 * sizeof(particle));
    return own;
}

static void close_crowd(const crowd *own) {
    check(selv_swarm_destroy(own->swarm));
    for (int n = 0; n < 2; n++) check(selv_array_release(own->arrays[n]));
    consignment_close(&own->goods);
    free(own->job.starts);
    free(own->samples);
}

#ifdef BENCH_WITH_GPU
static particle *data_of(const selv_array *array) {
    selv_array_info info = SELV_INIT(selv_array_info);
    if (array) check(selv_array_query(array, &info));
    return info.data;
}

/* The leavers are sent from where the sort put them, and the arrivals are then copied over them. */
static void migrate_by_sorting(const bench *it, crowd *own) {
    consignment *const goods = &own->goods;
    int *const starts = own->job.starts, arriving = 0;
    own->job.count = starts[it->ranks] = (int)own->count;
    own->job.particles = data_of(own->arrays[0]);
    own->job.sorted = data_of(own->arrays[1]);
    gpu_sort(selv_stream_native(it->stream), &own->job);
    if (own->job.sorted)
        memcpy(own->arrays, (selv_array *[]){own->arrays[1], own->arrays[0]}, sizeof own->arrays);
    goods->device[SEND] = (char *)(data_of(own->arrays[0]) + starts[0]);
    for (int rank = 0; rank < it->ranks; rank++) {
        goods->first[SEND][rank] = (starts[rank] - starts[0]) * (int)sizeof(particle);
        goods->bytes[SEND][rank] = (starts[rank + 1] - starts[rank]) * (int)sizeof(particle);
    }
    MPI_Alltoall(goods->bytes[SEND], 1, MPI_INT, goods->bytes[RECEIVE], 1, MPI_INT, MPI_COMM_WORLD);
    for (int rank = 0; rank < it->ranks; arriving += goods->bytes[RECEIVE][rank++])
        goods->first[RECEIVE][rank] = arriving;
    consign(it, goods);
    check(selv_copy(goods->device[SEND], goods->device[RECEIVE], (size_t)arriving, it->stream));
    own->count = starts[0] + arriving / (int)sizeof(particle);
}
#endif

static void migrate_once(const bench *it, crowd *own, long round) {
    check(stir(it->stream, selv_range_1d(own->count), own->arrays[0], round));
    const double start = start_timing(it);
    if (own->swarm) {
        check_collective(selv_swarm_migrate(own->swarm, it->stream));
        own->count = selv_swarm_owned(own->swarm).box.hi[0];
    }
#ifdef BENCH_WITH_GPU
    if (!own->swarm) migrate_by_sorting(it, own);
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
    static const char *const names[] = {"selvage", "thrust-sort", "thrust-sort-indices"};
    const bench it = bench_open(given);
    double times[WAYS];
    int ways = 1;
#ifdef BENCH_WITH_GPU
    if (it.gpu && gpu_sorts()) ways = WAYS;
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
