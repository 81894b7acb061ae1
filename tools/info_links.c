/* Verified and timed messages by one transport, through the library's own exchanges. */
#include "info.h"

#include <stdlib.h>
#include <string.h>

/* Two members in SoA are never contiguous, so that every transport has to pack them, as it does a halo. */
typedef struct {
    uint64_t first, second;
} pair;
SELV_RECORD(pair, SELV_U64(first), SELV_U64(second));

/* In words of 8 bytes. The middle size is past the point at which MPIs start to map device memory. */
enum { SHORT = 2, MIDDLE = 1 << 14, LONG = 1 << 19 };
enum { MOST_PARTNERS = 15, VERIFIED_ROUNDS = 3, MOST_TIMED_ROUNDS = 200 };
static const double timed_seconds = 0.1;

/* A rank's array has its own block, which goes to the next ranks of the ring, and then a block from each of
 * those before. */
typedef struct trial {
    selv_stream *stream;
    int64_t words;
    int partners, sources[1 + MOST_PARTNERS]; /* the first source is this rank */
    uint64_t *values;
    selv_array *array;
    selv_plan *plan;
    selv_exchange *exchange;
    char *problem;
    selv_status *outcome;
} trial;

/* Whether the step has worked on all ranks. */
static bool worked(const trial *it, selv_status status) {
    if (status) snprintf(it->problem, TEXT_SIZE, "%s", selv_error_message());
    int worst = status ? (int)status : *it->problem ? SELV_ERR_PEER : SELV_OK;
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    *it->outcome = (selv_status)worst;
    return !worst;
}

/* The number in the job of the rank that is `step` further round the ring. */
static int rank_at(const ring *among, int step) {
    int own = 0, other = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    MPI_Sendrecv(&own, 1, MPI_INT, (among->rank + among->ranks - step) % among->ranks, 0, &other, 1, MPI_INT,
                 (among->rank + among->ranks + step) % among->ranks, 0, among->comm, MPI_STATUS_IGNORE);
    return other;
}

/* A rank that the user has put on another back end is not expected to be mapped. */
static bool uses_peer(const trial *it) {
    selv_exchange_info info = SELV_INIT(selv_exchange_info);
    selv_status status = selv_exchange_query(it->exchange, &info);
    for (size_t n = 0; !status && n < info.peers; n++) {
        selv_peer_info peer = SELV_INIT(selv_peer_info);
        status = selv_exchange_peer_query(it->exchange, n, &peer);
        if (!status && peer.transport != SELV_TRANSPORT_PEER &&
            !strstr(peer.reason, "the back end is another"))
            snprintf(it->problem, TEXT_SIZE, "ranks %d and %d fall back to %s, because %.*s", it->sources[0],
                     peer.rank, selv_transport_name(peer.transport), (int)strcspn(peer.reason, ";"),
                     peer.reason);
    }
    return worked(it, status);
}

static bool open_trial(trial *it, selv_context *context, const ring *among, selv_transport transport) {
    selv_list sends[MOST_PARTNERS], receives[MOST_PARTNERS];
    const size_t partners = (size_t)it->partners;
    const int64_t length = (1 + it->partners) * it->words;
    MPI_Comm_rank(MPI_COMM_WORLD, &it->sources[0]);
    for (int n = 1; n <= it->partners; n++) {
        it->sources[n] = rank_at(among, -n);
        sends[n - 1] = (selv_list){rank_at(among, n), it->words / 2, NULL, 0};
        receives[n - 1] = (selv_list){it->sources[n], it->words / 2, NULL, n * it->words / 2};
    }
    if (!(it->values = calloc((size_t)length, sizeof *it->values)))
        snprintf(it->problem, TEXT_SIZE, "the host has no memory");
    const selv_lists_options lists = {sends, partners, receives, partners};
    return worked(it, selv_array_create(
                          context,
                          &SELV_ARRAY(.record = &pair_record, .extent = {length / 2}, .layout = SELV_SOA),
                          &it->array)) &&
           worked(it, selv_plan_create_lists(context, &lists, &it->plan)) &&
           worked(it, selv_exchange_create(it->plan, &it->array, 1, &SELV_EXCHANGE(.transport = transport),
                                           &it->exchange)) &&
           (transport || uses_peer(it));
}

static void close_trial(const trial *it) {
    selv_exchange_destroy(it->exchange);
    selv_plan_destroy(it->plan);
    selv_array_release(it->array);
    free(it->values);
}

static uint64_t word_of(int rank, int round, int64_t n) {
    return ((uint64_t)rank << 32 | (uint64_t)(round + 1) << 24 | (uint64_t)n) * 0x9e3779b97f4a7c15U;
}

static void compare(const trial *it, int round) {
    for (int64_t n = it->words; n < (1 + it->partners) * it->words && !*it->problem; n++) {
        const int source = it->sources[n / it->words];
        if (it->values[n] != word_of(source, round, n % it->words))
            snprintf(it->problem, TEXT_SIZE,
                     "rank %d has received wrong data from rank %d, in a message of %zu bytes",
                     it->sources[0], source, (size_t)it->words * sizeof *it->values);
    }
}

/* Each round has other data, so that a stale buffer shows. */
static bool verify(const trial *it) {
    bool good = true;
    for (int round = 0; good && round < VERIFIED_ROUNDS; round++) {
        for (int64_t n = 0; n < it->words; n++) it->values[n] = word_of(it->sources[0], round, n);
        if (!worked(it, selv_array_import(it->array, NULL, it->values, it->stream))) return false;
        selv_status status = selv_exchange_run(it->exchange, it->stream);
        if (!status) status = selv_array_export(it->array, NULL, it->values, it->stream);
        if (!status) compare(it, round);
        good = worked(it, status);
    }
    return good;
}

static bool time_rounds(const trial *it, int rounds, double *each) {
    selv_status status = SELV_OK;
    const double start = MPI_Wtime();
    for (int round = 0; !status && round < rounds; round++) {
        status = selv_exchange_run(it->exchange, it->stream);
        if (!status) status = selv_stream_synchronize(it->stream);
    }
    *each = (MPI_Wtime() - start) / rounds;
    MPI_Allreduce(MPI_IN_PLACE, each, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return worked(it, status);
}

/* One round tells how many fit into the time. */
static bool measure(const trial *it, double *each) {
    if (!time_rounds(it, 1, each)) return false;
    return time_rounds(
        it, *each * MOST_TIMED_ROUNDS < timed_seconds ? MOST_TIMED_ROUNDS : 1 + (int)(timed_seconds / *each),
        each);
}

selv_status test_links(selv_context *context, const ring *among, selv_transport transport,
                       link_figures *figures, char problem[TEXT_SIZE]) {
    double long_seconds = 0;
    const struct {
        int64_t words;
        int partners;
        double *seconds;
    } sizes[] = {{SHORT, 1, &figures->latency}, {MIDDLE, MOST_PARTNERS, NULL}, {LONG, 1, &long_seconds}};
    selv_status status = SELV_OK;
    bool good = true;
    *problem = 0;
    for (size_t n = 0; good && n < sizeof sizes / sizeof *sizes; n++) {
        const int partners = sizes[n].partners < among->ranks ? sizes[n].partners : among->ranks - 1;
        trial it = {selv_context_stream(context), sizes[n].words, partners, .problem = problem,
                    .outcome = &status};
        good = open_trial(&it, context, among, transport) && verify(&it) &&
               (!sizes[n].seconds || measure(&it, sizes[n].seconds));
        close_trial(&it);
    }
    if (good) figures->bandwidth = LONG * (double)sizeof(uint64_t) / long_seconds;
    return status;
}
