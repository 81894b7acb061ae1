/* A kernel over 32 MiB of managed memory that the host has just written, with and without the policy. */
#include "alloc.h"
#include "alloc_kernels.h"
#include "timing.h"

enum { CELLS = 1 << 22, REPEATS = 15 };

static double time_kernel(selv_context *context, unsigned policy) {
    selv_stream *const stream = selv_context_stream(context);
    selv_array *array = NULL;
    SELV_VIEW(selv_f64) x;
    double samples[REPEATS];
    check(selv_array_create(context,
                            &SELV_ARRAY(.record = &selv_f64_record, .extent = {CELLS}, .layout = SELV_AOS,
                                        .space = SELV_SPACE_MANAGED, .policy = policy),
                            &array));
    check(selv_array_view(array, &selv_f64_record, &x.view));
    for (int r = 0; r < REPEATS; r++) {
        for (int64_t i = 0; i < CELLS; i++) SELV_AT1(x, i, value) = (double)(i + r);
        const double start = seconds_now();
        check(increment(stream, selv_array_owned(array), array));
        check(selv_stream_synchronize(stream));
        samples[r] = seconds_now() - start;
        for (int64_t i = 0; i < CELLS; i++)
            require(SELV_AT1(x, i, value) == (double)(i + r + 1), "a wrong result");
    }
    check(selv_array_release(array));
    check(selv_allocator_trim(selv_context_allocator(context, SELV_SPACE_MANAGED), 0));
    return median(samples, REPEATS);
}

void time_prefetch(selv_context *context) {
    const double faults = time_kernel(context, 0), prefetch = time_kernel(context, SELV_POLICY_PREFETCH);
    printf("page_faults_us %.0f\nprefetch_us %.0f\nprefetch_gain %.1f\n", 1e6 * faults, 1e6 * prefetch,
           faults / prefetch);
}
