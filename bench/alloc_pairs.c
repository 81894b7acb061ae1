/* The cost of an allocation and its free, on one stream. */
#include "alloc.h"
#include "alloc_gpu.h"
#include "timing.h"

enum { BATCHES = 15, PAIRS = 20000, BYTES = 1 << 20, FEW = 1000, MANY = 100000 };

/* A pool with `count` live blocks of random sizes. */
typedef struct population {
    selv_allocator *pool;
    selv_stream *stream;
    void **blocks;
    size_t count;
    uint64_t seed;
} population;

static size_t random_below(population *in, size_t bound) {
    in->seed = in->seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((in->seed >> 32) * bound >> 32);
}

static void replace(population *in, size_t which) {
    check(selv_free(in->pool, in->blocks[which], in->stream));
    check(selv_alloc(in->pool, 1 + random_below(in, 8192), NULL, in->stream, &in->blocks[which]));
}

static double churn(population *in) {
    const double start = seconds_now();
    for (int n = 0; n < PAIRS; n++) replace(in, random_below(in, in->count));
    return (seconds_now() - start) / PAIRS;
}

static double pairs(const population *in, size_t bytes) {
    const double start = seconds_now();
    for (int n = 0; n < PAIRS; n++) {
        void *block = NULL;
        check(selv_alloc(in->pool, bytes, NULL, in->stream, &block));
        check(selv_free(in->pool, block, in->stream));
    }
    return (seconds_now() - start) / PAIRS;
}

static double report(const char *name, double samples[BATCHES]) {
    const double seconds = median(samples, BATCHES);
    printf("%s_ns %.1f\n", name, 1e9 * seconds);
    return seconds;
}

/* The blocks are replaced a few times over first, so that the pool is as full of holes as it gets. */
static void time_among(selv_context *context, size_t count, double *pair, double *replacement) {
    population in = {NULL, selv_context_stream(context), calloc(count, sizeof(void *)), count, 1};
    double samples[2][BATCHES];
    char name[64];
    require(in.blocks, "out of memory");
    check(selv_allocator_create(context, NULL, &in.pool));
    for (size_t n = 0; n < 4 * count; n++) replace(&in, n < count ? n : random_below(&in, count));
    for (int b = 0; b < BATCHES; b++) {
        samples[0][b] = pairs(&in, 4096);
        samples[1][b] = churn(&in);
    }
    snprintf(name, sizeof name, "pair_among_%zu", count);
    *pair = report(name, samples[0]);
    snprintf(name, sizeof name, "random_replacement_among_%zu", count);
    *replacement = report(name, samples[1]);
    for (size_t n = 0; n < count; n++) check(selv_free(in.pool, in.blocks[n], in.stream));
    check(selv_allocator_destroy(in.pool));
    free(in.blocks);
}

#ifdef BENCH_WITH_GPU
static void time_vendor(selv_stream *stream, const selv_context_info *info, double ours) {
    enum { SLOW_PAIRS = 50 };
    double samples[2][BATCHES];
    char name[64];
    for (int b = 0; b < BATCHES; b++) {
        samples[0][b] = gpu_async_pairs(BYTES, PAIRS, info->device, selv_stream_native(stream)) / PAIRS;
        samples[1][b] = gpu_plain_pairs(BYTES, SLOW_PAIRS) / SLOW_PAIRS;
    }
    for (int plain = 0; plain < 2; plain++) {
        snprintf(name, sizeof name, "%sMalloc%s", info->backend, plain ? "" : "Async");
        const double theirs = report(name, samples[plain]);
        printf("%s_over_selvage %.1f\n", name, theirs / ours);
    }
}
#endif

void time_pairs(selv_context *context, const selv_context_info *info) {
    const population alone = {.pool = selv_context_allocator(context, SELV_SPACE_DEVICE),
                              .stream = selv_context_stream(context)};
    double samples[BATCHES], pair[2], replacement[2];
    for (int b = 0; b < BATCHES; b++) samples[b] = pairs(&alone, BYTES);
    const double ours = report("selvage", samples);
#ifdef BENCH_WITH_GPU
    if (selv_stream_native(alone.stream)) time_vendor(alone.stream, info, ours);
#else
    (void)info, (void)ours;
#endif
    time_among(context, FEW, &pair[0], &replacement[0]);
    time_among(context, MANY, &pair[1], &replacement[1]);
    printf("pair_many_over_few %.2f\n", pair[1] / pair[0]);
    printf("random_replacement_many_over_few %.2f\n", replacement[1] / replacement[0]);
}
