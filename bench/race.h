/* Times two ways to do a thing, for the benchmarks that compare kernels. Each defines its own `struct bench`.
 */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include "options.h"
#include "require.h"
#include "timing.h"

enum { MOST_SAMPLES = 1000, ELEMENTS_TIMED = 1 << 21, GPU_REPEATS = 4 };

typedef struct setup {
    selv_context *context;
    selv_stream *stream;
    int64_t count, samples; /* of elements; of timings */
    bool gpu;
} setup;

typedef struct bench bench;
typedef void (*method)(const bench *on);

/* The two take turns. Gives the median microseconds of each. */
static inline void race(const setup *at, const bench *on, method first, method second,
                        double microseconds[2]) {
    const int64_t repeats = ELEMENTS_TIMED / at->count + (at->gpu ? GPU_REPEATS : 1);
    double samples[2][MOST_SAMPLES + 1];
    for (int turn = 0; turn < 2 * (at->samples + 1); turn++) {
        check(selv_stream_synchronize(at->stream));
        const double start = seconds_now();
        for (int64_t r = 0; r < repeats; r++) (turn % 2 ? second : first)(on);
        check(selv_stream_synchronize(at->stream));
        samples[turn % 2][turn / 2] = 1e6 * (seconds_now() - start) / (double)repeats;
    }
    for (int n = 0; n < 2; n++) microseconds[n] = median(samples[n] + 1, (size_t)at->samples);
}

static inline void report(const char *what, const char *how, const double microseconds[2]) {
    printf("%-22s %-16s %12.2f %12.2f %7.3f\n", what, how, microseconds[0], microseconds[1],
           microseconds[1] / microseconds[0]);
    fflush(stdout);
}

static inline void heading(const char *what, const char *ours, const char *theirs) {
    printf("\n%-39s %12s %12s %7s\n", what, ours, theirs, "speed");
}

#define RACE_USAGE                                                                                   \
    " [--count N] [--repeats N]\n"                                                                   \
    "  --count    the elements, a multiple of 1024 (2^24 on a GPU; else 2^13, in cache, and 2^22)\n" \
    "  --repeats  the timed samples of each kernel, from 1 to 1000 (21)\n"

/* The count is 0 if none is given. */
static inline setup read_arguments(int argc, char **argv, const char *usage) {
    static const struct option options[] = {
        {"count", required_argument, NULL, 'n'}, {"repeats", required_argument, NULL, 'r'}, STANDARD_OPTIONS};
    setup given = {.samples = 21};
    for (int option = 0; (option = next_option(argc, argv, options, 0, usage)) != -1;) {
        char *end = NULL;
        const int64_t value = strtoll(optarg, &end, 10);
        if (option == 'n') given.count = value;
        if (option == 'r') given.samples = value;
        if (*end || value < 1 || given.count % 1024 || given.count > 1 << 30 || given.samples > MOST_SAMPLES)
            show_usage(2, usage);
    }
    return given;
}

/* Calls `time_all` for each count. */
static inline int run_races(int argc, char **argv, const char *usage, void (*time_all)(setup at)) {
    setup at = read_arguments(argc, argv, usage);
    selv_context_info info = SELV_INIT(selv_context_info);
    selv_device_info device = SELV_INIT(selv_device_info);
    check(selv_context_create(NULL, &at.context));
    check(selv_context_query(at.context, &info));
    check(selv_device_query(info.backend, info.device, &device));
    at.stream = selv_context_stream(at.context);
    at.gpu = selv_stream_native(at.stream) != NULL;
    require(at.gpu || info.host_memory, "the raw kernels need a GPU or the cpu back end");
    printf("backend %s (%s)\n", info.backend, device.name);
    const int64_t counts[] = {at.count || at.gpu ? 0 : 1 << 13, at.count ? at.count
                                                                : at.gpu ? 1 << 24
                                                                         : 1 << 22};
    for (int n = 0; n < 2; n++) {
        if (!(at.count = counts[n])) continue;
        printf("\nelements %lld\n", (long long)at.count);
        time_all(at);
    }
    check(selv_context_destroy(at.context));
    return 0;
}

#endif
