/* Verifies and times migration and index exchanges, beside the code that one would otherwise write. */
#include "particles.h"

#include "timing.h"

static const char usage[] =
    "usage: particles [--count N] [--layout auto|aos|soa|aosoa] [--repeats N]\n"
    "  --count    the particles on each rank, from 10,000 to 25,000,000 (10,000,000)\n"
    "  --layout   of the particles; those of the baseline for two ranks are structs (aos)\n"
    "  --repeats  the timed migrations of each method; index exchanges get ten times as many (20)";

bench bench_open(bench given) {
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &given.context));
    check(selv_context_query_mpi(given.context, &mpi));
    given.stream = selv_context_stream(given.context);
    given.rank = mpi.rank;
    given.ranks = mpi.ranks;
    given.gpu = selv_stream_native(given.stream) != NULL;
    given.gpu_aware = mpi.gpu_aware;
    check(selv_allocator_create(given.context,
                                &SELV_ALLOCATOR(.kind = SELV_ALLOCATOR_PLAIN, .space = SELV_SPACE_DEVICE),
                                &given.device));
    check(selv_allocator_create(given.context,
                                &SELV_ALLOCATOR(.kind = SELV_ALLOCATOR_PLAIN, .space = SELV_SPACE_PINNED),
                                &given.pinned));
    return given;
}

void bench_close(const bench *it) {
    check(selv_allocator_destroy(it->device));
    check(selv_allocator_destroy(it->pinned));
    check(selv_context_destroy(it->context));
}

void *block(selv_allocator *from, size_t bytes) {
    void *start = NULL;
    check(selv_alloc(from, bytes, NULL, NULL, &start));
    return start;
}

double start_timing(const bench *it) {
    check(selv_stream_synchronize(it->stream));
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds_now();
}

double stop_timing(const bench *it, double start) {
    check(selv_stream_synchronize(it->stream));
    const double seconds = seconds_now() - start;
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds;
}

double microseconds(double *samples, long count) {
    MPI_Allreduce(MPI_IN_PLACE, samples, (int)count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return 1e6 * median(samples, (size_t)count);
}

void print_row(const char *test, const char *method, double figure, const char *unit, double ours) {
    if (!world_rank()) printf("%-12s %-20s %12.1f %-3s %8.2fx\n", test, method, figure, unit, figure / ours);
    fflush(stdout);
}

consignment consignment_open(const bench *it, size_t room) {
    consignment made = {0};
    for (int way = SEND; way <= RECEIVE; way++) {
        made.device[way] = block(it->device, room);
        if (it->ranks > 1 && !it->gpu_aware) made.pinned[way] = block(it->pinned, room);
        made.first[way] = allocate((size_t)it->ranks, sizeof(int));
        made.bytes[way] = allocate((size_t)it->ranks, sizeof(int));
    }
    return made;
}

void consignment_close(const consignment *goods) {
    for (int way = SEND; way <= RECEIVE; way++) {
        free(goods->first[way]);
        free(goods->bytes[way]);
    }
}

static void stage(const bench *it, const consignment *goods, int way) {
    for (int rank = 0; goods->pinned[way] && rank < it->ranks; rank++) {
        char *const device = goods->device[way] + goods->first[way][rank], *const host =
                                                                               goods->pinned[way] +
                                                                               goods->first[way][rank];
        if (rank != it->rank)
            check(selv_copy(way == SEND ? host : device, way == SEND ? device : host,
                            (size_t)goods->bytes[way][rank], it->stream));
    }
}

/* One message for each other rank. */
void consign(const bench *it, const consignment *goods) {
    MPI_Request *const requests = allocate(2 * (size_t)it->ranks, sizeof(MPI_Request));
    char *const *const given = goods->pinned[SEND] ? goods->pinned : goods->device;
    int count = 0;
    stage(it, goods, SEND);
    check(selv_stream_synchronize(it->stream));
    for (int rank = 0; rank < it->ranks; rank++) {
        const int from = goods->first[SEND][rank], to = goods->first[RECEIVE][rank],
                  out = goods->bytes[SEND][rank], in = goods->bytes[RECEIVE][rank];
        if (in) MPI_Irecv(given[RECEIVE] + to, in, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &requests[count++]);
        if (out) MPI_Isend(given[SEND] + from, out, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &requests[count++]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    stage(it, goods, RECEIVE);
    free(requests);
}

static bench read_arguments(int argc, char **argv) {
    static const struct option options[] = {{"count", required_argument, NULL, 'n'},
                                            {"repeats", required_argument, NULL, 'r'},
                                            {"layout", required_argument, NULL, 'l'},
                                            STANDARD_OPTIONS};
    long count = 10000000, repeats = 20, layout = SELV_AOS;
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 'n') count = number(optarg, 25000000);
        if (option == 'r') repeats = number(optarg, 10000);
        if (option == 'l') layout = layout_named(optarg);
        if (count < 10000 || repeats < 1 || layout < 1) stop(2, usage);
    }
    return (bench){count, repeats, .layout = (selv_layout)layout};
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    const bench given = read_arguments(argc, argv);
    time_migration(given);
    time_scaling(given);
    time_index_exchange(given, 2);
    time_index_exchange(given, 6);
    time_index_exchange(given, 26);
    MPI_Finalize();
    return 0;
}
