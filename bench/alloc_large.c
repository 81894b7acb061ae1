/* Pools of large blocks: what they reserve, and whether their cost grows with their number. The memory is
 * never touched. */
#include "alloc.h"
#include "timing.h"

#include <sys/mman.h>

enum { BATCHES = 15, TIMED = 100, MIB = 1 << 20 };

static void *map_addresses(void *user, size_t bytes, size_t alignment) {
    (void)user, (void)alignment;
    void *const start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static void unmap_addresses(void *user, void *start, size_t bytes) {
    (void)user;
    munmap(start, bytes);
}

static selv_allocator *new_pool(selv_context *context) {
    selv_allocator *pool = NULL;
    check(selv_allocator_create(
        context,
        &SELV_ALLOCATOR(.space = SELV_SPACE_HOST,
                        .source = &SELV_SOURCE(.allocate = map_addresses, .free = unmap_addresses)),
        &pool));
    return pool;
}

static void **allocate(selv_allocator *pool, size_t count, size_t bytes) {
    void **const blocks = calloc(count, sizeof *blocks);
    require(blocks, "out of memory");
    for (size_t n = 0; n < count; n++) check(selv_alloc(pool, bytes, NULL, NULL, &blocks[n]));
    return blocks;
}

static void release(selv_allocator *pool, void **blocks, size_t count) {
    for (size_t n = 0; n < count; n++) check(selv_free(pool, blocks[n], NULL));
    free(blocks);
}

/* Each batch needs new slabs, since a trim has returned those of the last. */
static void time_among(selv_context *context, size_t count) {
    enum { BYTES = 3 * MIB };
    selv_allocator *const pool = new_pool(context);
    void **const live = allocate(pool, count, BYTES);
    double samples[2][BATCHES];
    for (int b = 0; b < BATCHES; b++) {
        const double start = seconds_now();
        void **const more = allocate(pool, TIMED, BYTES);
        const double middle = seconds_now();
        for (size_t n = 0; n < TIMED; n++) {
            selv_pointer_info info = SELV_INIT(selv_pointer_info);
            check(selv_pointer_query(context, (char *)live[n * count / TIMED] + BYTES / 2, &info));
            require(info.allocator == pool, "a pointer was not found in its pool");
        }
        samples[0][b] = (middle - start) / TIMED;
        samples[1][b] = (seconds_now() - middle) / TIMED;
        release(pool, more, TIMED);
        check(selv_allocator_trim(pool, 0));
    }
    printf("large_allocation_among_%zu_ns %.0f\n", count, 1e9 * median(samples[0], BATCHES));
    printf("pointer_query_among_%zu_ns %.0f\n", count, 1e9 * median(samples[1], BATCHES));
    release(pool, live, count);
    check(selv_allocator_destroy(pool));
}

static double reserved_over_live(selv_context *context, size_t count, size_t bytes) {
    selv_allocator *const pool = new_pool(context);
    selv_allocator_info info = SELV_INIT(selv_allocator_info);
    void **const blocks = allocate(pool, count, bytes);
    check(selv_allocator_query(pool, &info));
    release(pool, blocks, count);
    check(selv_allocator_destroy(pool));
    return (double)info.reserved / (double)(count * bytes);
}

/* A size just above a round one is the hardest to fit. */
static void measure_equal_blocks(selv_context *context, size_t count) {
    double worst = 0, sum = 0;
    int sizes = 0;
    for (size_t bytes = MIB / 2 + 1; bytes < (size_t)40 * MIB; bytes += MIB / 8, sizes++) {
        const double ratio = reserved_over_live(context, count, bytes);
        worst = ratio > worst ? ratio : worst;
        sum += ratio;
    }
    printf("reserved_over_live_of_%zu_equal_blocks mean %.3f worst %.3f patches %.3f\n", count, sum / sizes,
           worst, reserved_over_live(context, count, sizeof(double) * 66 * 66 * 66));
}

void measure_large_blocks(selv_context *context) {
    time_among(context, 300);
    time_among(context, 30000);
    measure_equal_blocks(context, 100);
    measure_equal_blocks(context, 300);
    measure_equal_blocks(context, 1000);
}
