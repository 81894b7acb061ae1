#include "tap.h"

#include <selvage/mpi.h>

#include <stdatomic.h>

selv_context *ctx;
selv_stream *stream;
selv_context_info ctx_info = SELV_INIT(selv_context_info);
int rank, ranks = 1, threading = MPI_THREAD_FUNNELED;
static bool with_mpi;
static atomic_int failures;

bool t_expect(bool holds, const char *file, int line, const char *text) {
    if (!holds && atomic_fetch_add(&failures, 1) < 5)
        fprintf(stderr, "# rank %d, %s:%d: %s\n", rank, file, line, text);
    return holds;
}

void t_refused(selv_status got, selv_status wanted, const char *words, const char *file, int line) {
    char text[2048];
    snprintf(text, sizeof text, "wanted %s with \"%s\", got %s with \"%s\"", selv_status_name(wanted), words,
             selv_status_name(got), selv_error_message());
    t_expect(got == wanted && strstr(selv_error_message(), words), file, line, text);
}

void t_bail(const char *file, int line, const char *message) {
    fprintf(stderr, "# rank %d, %s:%d: %s\n", rank, file, line, message);
    if (with_mpi) MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void test_if(bool possible, const char *otherwise, void (*body)(void), const char *sentence) {
    failures = 0;
    if (possible) body();
    int total = failures;
    if (with_mpi) MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%sok - %s%s%s\n", total ? "not " : "", sentence, possible ? "" : " # SKIP ",
               possible ? "" : otherwise);
    fflush(stdout);
}

void test(void (*body)(void), const char *sentence) {
    test_if(true, "", body, sentence);
}

static void describe(void) {
    stream = selv_context_stream(ctx);
    must(selv_context_query(ctx, &ctx_info));
}

void start(void) {
    must(selv_context_create(NULL, &ctx));
    describe();
}

void start_mpi(int *argc, char ***argv) {
    MPI_Init_thread(argc, argv, threading, &threading);
    with_mpi = true;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *const asked = getenv("SELV_TEST_RANKS");
    if (asked && strtol(asked, NULL, 10) > ranks)
        t_bail(__FILE__, __LINE__, "the ranks were started apart: MPIEXEC is not this MPI's launcher");
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &ctx));
    describe();
}

bool has_live_blocks(selv_context *context) {
    char report[4000] = "";
    FILE *const file = fmemopen(report, sizeof report - 1, "w");
    must(selv_context_report(context, file));
    fclose(file);
    return strstr(report, " bytes in ");
}

static void nothing_is_live(void) {
    expect(!has_live_blocks(ctx));
}

int done(void) {
    if (ctx) test(nothing_is_live, "no block is live at the end");
    must(selv_context_destroy(ctx));
    if (with_mpi) MPI_Finalize();
    with_mpi = false;
    if (rank == 0) puts("done");
    return 0;
}

bool has_pinned(void) {
    return !backend_is("opencl") || ctx_info.managed;
}

selv_space pinned_or(selv_space otherwise) {
    return has_pinned() ? SELV_SPACE_PINNED : otherwise;
}

selv_space usable(selv_space space) {
    return space == SELV_SPACE_PINNED ? pinned_or(SELV_SPACE_DEVICE) : space;
}

bool has_peer(void) {
    return !backend_is("worker") && !backend_is("opencl");
}

bool backend_is(const char *name) {
    return strcmp(ctx_info.backend, name) == 0;
}

int rank_above(void) {
    return (rank + 1) % ranks;
}

int rank_below(void) {
    return (rank + ranks - 1) % ranks;
}

void *t_calloc(size_t count, size_t size) {
    void *const memory = calloc(count ? count : 1, size);
    if (!memory) t_bail(__FILE__, __LINE__, "out of memory");
    return memory;
}

selv_allocator_info info_of(selv_allocator *allocator) {
    selv_allocator_info info = SELV_INIT(selv_allocator_info);
    must(selv_allocator_query(allocator, &info));
    return info;
}

uint64_t hash(uint64_t a, uint64_t b) {
    uint64_t x = a * 0xd1342543de82ef95U + b + 1;
    x = (x ^ x >> 32) * 0xdaba0b6eb09322e3U;
    x = (x ^ x >> 32) * 0xdaba0b6eb09322e3U;
    return x ^ x >> 32;
}

int64_t draw(uint64_t *state, int64_t lo, int64_t hi) {
    *state = hash(*state, 7);
    return lo + (int64_t)(*state % (uint64_t)(hi - lo + 1));
}
