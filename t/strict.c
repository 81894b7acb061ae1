/* What strict catches. With an argument, the program makes a mistake that must kill it. */
#include "context/context.h"
#include "support/kernels.h"
#include "support/tap.h"

#include <math.h>
#include <mpi.h>
#include <signal.h>
#include <sys/resource.h>

static int32_t *word_in(selv_space space) {
    void *block = NULL;
    must(selv_alloc(selv_context_allocator(ctx, space), sizeof(int32_t),
                    &SELV_BLOCK(.zero = 1, .alignment = 4096), NULL, &block));
    return block;
}

static void release(selv_space space, int32_t *word) {
    must(selv_free(selv_context_allocator(ctx, space), word, stream));
}

static void no_handler_is_installed(void) {
    static const int signals[] = {SIGSEGV, SIGBUS};
    for (size_t s = 0; s < LENGTH(signals); s++) {
        struct sigaction mine = {.sa_handler = SIG_DFL}, before, after;
        selv_context *another = NULL;
        selv_array *array = NULL;
        sigaction(signals[s], &mine, &before);
        must(selv_context_create(NULL, &another));
        must(selv_array_create(another, &SELV_ARRAY(.record = &selv_i32_record, .extent = {9}), &array));
        sigaction(signals[s], &before, &after);
        expect(after.sa_handler == SIG_DFL);
        must(selv_array_release(array));
        must(selv_context_destroy(another));
    }
}

static void a_missing_copy_reads_poison(void) {
    for (int reuse = 0; reuse < 2; reuse++) {
        selv_array *array = NULL;
        double values[3] = {0};
        must(selv_array_create(
            ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {3}, .contents = SELV_CONTENTS_UNSET),
            &array));
        must(selv_array_export(array, NULL, values, stream));
        expect(isnan(values[0]) && isnan(values[2]));
        must(stamp(stream, selv_array_owned(array), array, 1));
        must(selv_array_release(array));
    }
}

static void a_missing_synchronisation_reads_the_old_value(void) {
    int32_t *const device = word_in(SELV_SPACE_DEVICE), host = 0;
    must(write_slowly(stream, selv_range_1d(1), device, 42, 0));
    must(selv_copy(&host, device, sizeof host, stream));
    expect(host == 0);
    must(selv_stream_synchronize(stream));
    expect(host == 42);
    release(SELV_SPACE_DEVICE, device);
}

static void a_missing_event_reads_the_old_value(void) {
    int32_t *const device = word_in(SELV_SPACE_DEVICE), host = -1;
    selv_stream *other = NULL;
    selv_event *first = NULL;
    must(selv_stream_create(ctx, &other));
    must(selv_event_create(ctx, &first));
    must(write_slowly(stream, selv_range_1d(1), device, 1, 0));
    must(selv_event_record(first, stream));
    must(write_slowly(stream, selv_range_1d(1), device, 2, 0));
    for (int waited = 0; waited < 2; waited++) {
        if (waited) must(selv_stream_wait(other, first));
        must(selv_copy(&host, device, sizeof host, other));
        must(selv_stream_synchronize(other));
        expect(host == waited); /* and never 2: the work after the event has still not run */
    }
    release(SELV_SPACE_DEVICE, device);
    must(selv_event_destroy(first));
    must(selv_stream_destroy(other));
}

static void conversions_wait_for_nothing(void) {
    int32_t *const seen = word_in(SELV_SPACE_PINNED);
    selv_array *from = NULL, *to = NULL;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {9}), &from));
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {9}, .layout = SELV_AOS), &to));
    must(write_slowly(stream, selv_range_1d(1), seen, 1, 0));
    for (int n = 0; n < 3; n++) must(selv_array_copy(to, from, stream));
    must(selv_array_release(from));
    must(selv_array_release(to));
    expect(*seen == 0);
    release(SELV_SPACE_PINNED, seen);
}

static void lending_is_checked(void) {
    const selvi_device *const device = &ctx->device;
    int32_t *const word = word_in(SELV_SPACE_DEVICE), *const other = word_in(SELV_SPACE_DEVICE);
    const selv_span buffer = {word, sizeof *word};
    must(selv_fill(word, 1, sizeof *word, stream));
    expect(device->ops->lend(device->state, buffer) == SELV_ERR_STATE &&
           strstr(selvi_cause(), "a fill is pending"));
    must(selv_stream_synchronize(stream));
    must(device->ops->lend(device->state, buffer));
    refused(selv_fill(word, 2, sizeof *word, stream), SELV_ERR_STATE, "a buffer that MPI holds");
    must(selv_fill(other, 2, sizeof *other, stream));
    must(selv_stream_synchronize(stream));
    expect(*word == 0x01010101);
    device->ops->reclaim(device->state, buffer);
    must(selv_fill(word, 2, sizeof *word, stream));
    release(SELV_SPACE_DEVICE, word);
    release(SELV_SPACE_DEVICE, other);
}

static void make_mistake(const char *which) {
    int32_t *const word = word_in(SELV_SPACE_DEVICE), host = 0;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (strcmp(which, "send") == 0) MPI_Init(NULL, NULL);
    if (strcmp(which, "read-returned") == 0) {
        must(ctx->device.ops->lend(ctx->device.state, (selv_span){word, 4}));
        ctx->device.ops->reclaim(ctx->device.state, (selv_span){word, 4});
    }
    puts("about to touch device memory");
    fflush(stdout);
    if (strcmp(which, "send") == 0) {
        MPI_Sendrecv(word, 1, MPI_INT, 0, 0, &host, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        MPI_Finalize();
    } else if (strcmp(which, "write") == 0) {
        *(volatile int32_t *)word = 1;
    } else {
        host = *(volatile int32_t *)word;
    }
    printf("survived with %d\n", host);
}

int main(int argc, char **argv) {
    start();
    if (argc > 1) {
        make_mistake(argv[1]);
        return 0;
    }
    test(no_handler_is_installed, "no signal handler is installed");
    test(a_missing_copy_reads_poison,
         "a missing copy to the device reads NaNs, from fresh and from recycled memory");
    test(a_missing_synchronisation_reads_the_old_value, "a missing synchronisation reads the old value");
    test(a_missing_event_reads_the_old_value, "a missing event between streams reads the old value");
    test(conversions_wait_for_nothing, "copies between layouts, and releases, leave queued work pending");
    test(lending_is_checked,
         "a buffer is open while MPI holds it, and pending or new work on it is reported");
    return done();
}
