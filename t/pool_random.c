/*
 * Random operations on one pool from several threads and streams. Each block is written slowly with a value
 * of its own and checked in stream order just before its free, so any overlap or early reuse is found.
 */
#include "support/kernels.h"
#include "support/tap.h"

#include <pthread.h>

enum { THREADS = 4, SLOTS = 24, MOST_STREAMS = 20 };

static int streams_each, steps;
static selv_space space;
static selv_allocator *pool;
static int32_t *found;

typedef struct slot {
    int32_t *words, value;
    int64_t count;
    selv_stream *on; /* NULL while the host has it */
} slot;

static void check(const slot *one, int32_t *verdict) {
    if (one->on) must(look_for_other(one->on, selv_range_1d(one->count), one->words, one->value, verdict));
    for (int64_t w = 0; !one->on && w < one->count; w++) expect(one->words[w] == one->value);
}

static void mark(slot *one, uint64_t *seed) {
    one->value = (int32_t)draw(seed, 1, INT32_MAX);
    if (one->on)
        must(write_slowly(one->on, selv_range_1d(one->count), one->words, one->value,
                          one->count < 64 ? 3000 : 0));
    for (int64_t w = 0; !one->on && w < one->count; w++) one->words[w] = one->value;
}

static void step(slot *one, uint64_t *seed, selv_stream **streams, int32_t *verdict) {
    const int64_t count = draw(seed, 1, 1 << draw(seed, 1, draw(seed, 0, 30) ? 12 : 19));
    if (one->words) check(one, verdict);
    if (one->words && draw(seed, 0, 3)) {
        must(selv_free(pool, one->words, one->on));
        one->words = NULL;
        return;
    }
    if (one->words) {
        must(selv_realloc(pool, (size_t)count * sizeof(int32_t), one->on, (void **)&one->words));
        if (count < one->count) one->count = count;
        check(one, verdict);
    } else {
        one->on =
            space == SELV_SPACE_PINNED && !draw(seed, 0, 5) ? NULL : streams[draw(seed, 0, streams_each - 1)];
        must(selv_alloc(pool, (size_t)count * sizeof(int32_t),
                        &SELV_BLOCK(.alignment = (size_t)1 << draw(seed, 0, 12)), one->on,
                        (void **)&one->words));
    }
    one->count = count;
    mark(one, seed);
}

static void *churn(void *argument) {
    int32_t *const verdict = argument;
    uint64_t seed = hash((uint64_t)(verdict - found), (uint64_t)streams_each + space);
    selv_stream *streams[MOST_STREAMS];
    slot slots[SLOTS] = {{0}};
    for (int s = 0; s < streams_each; s++) must(selv_stream_create(ctx, &streams[s]));
    for (int n = 0; n < steps; n++) {
        step(&slots[draw(&seed, 0, SLOTS - 1)], &seed, streams, verdict);
        if (!draw(&seed, 0, 40)) must(selv_stream_synchronize(streams[draw(&seed, 0, streams_each - 1)]));
        if (!draw(&seed, 0, 400)) must(selv_allocator_trim(pool, 0));
    }
    for (slot *one = slots; one < slots + SLOTS; one++) {
        if (one->words) check(one, verdict);
        must(selv_free(pool, one->words, one->on));
    }
    for (int s = 0; s < streams_each; s++) must(selv_stream_destroy(streams[s]));
    return NULL;
}

static void nothing_overlaps(void) {
    selv_allocator *const pinned = selv_context_allocator(ctx, SELV_SPACE_PINNED);
    pthread_t threads[THREADS];
    must(selv_allocator_create(ctx, &SELV_ALLOCATOR(.space = space), &pool));
    must(selv_alloc(pinned, THREADS * sizeof *found, &SELV_BLOCK(.zero = 1), NULL, (void **)&found));
    for (int t = 0; t < THREADS; t++) pthread_create(&threads[t], NULL, churn, &found[t]);
    for (int t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        expect(!found[t]);
    }
    must(selv_allocator_trim(pool, 0));
    const selv_allocator_info info = info_of(pool);
    expect(info.blocks == 0 && info.live == 0 && info.reserved == 0 && info.allocations > (uint64_t)steps);
    must(selv_free(pinned, found, NULL));
    must(selv_allocator_destroy(pool));
}

int main(void) {
    start();
    steps = 1500;
    streams_each = 2;
    space = SELV_SPACE_DEVICE;
    test(nothing_overlaps,
         "4 threads on 8 streams see no overlap and no early reuse, and the balance is zero");
    space = SELV_SPACE_PINNED;
    test(nothing_overlaps, "nor does the host get a pinned block that a stream still uses");
    streams_each = MOST_STREAMS;
    test(nothing_overlaps, "nor do 80 streams, more than have a bit of their own");
    return done();
}
