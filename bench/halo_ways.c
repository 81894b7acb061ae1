#include "halo_ways.h"

#include "timing.h"

#include <inttypes.h>

enum { MOST_WAYS = 3 };

void run_exchange(const subject *it) {
    check(selv_exchange_run(it->exchange, it->task->stream));
}

selv_array_info about(const selv_array *array) {
    selv_array_info info = SELV_INIT(selv_array_info);
    check(selv_array_query(array, &info));
    return info;
}

/* For an exchange, the ghosts start as zeros. */
static void verify(const subject *it, const way *how, bool is_halo) {
    selv_stream *const stream = it->task->stream;
    check(selv_array_zero(it->field, stream));
    if (it->result) check(selv_array_zero(it->result, stream));
    it->paint(it, is_halo ? selv_array_owned(it->field) : selv_array_stored(it->field));
    how->run(it);
    const int64_t wrong = how->audit ? how->audit(it) : 0;
    if (wrong) fprintf(stderr, "%s: %" PRId64 " cells are wrong\n", how->name, wrong);
    if (wrong) die("verification failed");
}

void race_ways(const subject *it, const char *kind, long number, const way *ways, long repeats, bool tsv) {
    double *const samples = allocate(MOST_WAYS * (size_t)repeats, sizeof *samples), ours = 0;
    char name[32];
    snprintf(name, sizeof name, "%s-%ld", kind, number);
    for (long n = -1; n < repeats; n++) {
        for (int w = 0; ways[w].name && (it->task->gpu || !ways[w].needs_gpu); w++) {
            if (n < 0) verify(it, &ways[w], ways->run == run_exchange);
            if (n >= 0) ways[w].run(it);
            check(selv_stream_synchronize(it->task->stream));
            const double start = seconds_now();
            ways[w].run(it);
            check(selv_stream_synchronize(it->task->stream));
            if (n >= 0) samples[w * repeats + n] = 1e6 * (seconds_now() - start);
        }
    }
    for (int w = 0; ways[w].name && (it->task->gpu || !ways[w].needs_gpu); w++) {
        const double microseconds = median(samples + w * repeats, (size_t)repeats);
        ours = w ? ours : microseconds;
        print_time(name, ways[w].name, microseconds, ours, tsv);
    }
    free(samples);
}

void release_subject(const subject *it) {
    check(selv_exchange_destroy(it->exchange));
    check(selv_array_release(it->field));
    check(selv_array_release(it->result));
}
