/* How much a pool reserves beyond what is live, and what is trimmed before memory is said to have run out. */
#include "support/tap.h"

#include <sys/mman.h>

#define MiB ((size_t)1 << 20)

/* A source that several allocators can share. Nothing touches its memory, so addresses are all that it costs.
 */
static size_t budget;

static void *take(void *user, size_t bytes, size_t alignment) {
    (void)user, (void)alignment;
    if (bytes > budget) return NULL;
    void *const memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    budget -= bytes;
    return memory;
}

static void give(void *user, void *memory, size_t bytes) {
    (void)user;
    munmap(memory, bytes);
    budget += bytes;
}

static selv_status create(selv_allocator_kind kind, size_t limit, selv_allocator **allocator) {
    return selv_allocator_create(ctx,
                                 &SELV_ALLOCATOR(.kind = kind, .space = SELV_SPACE_HOST, .limit = limit,
                                                 .source = &SELV_SOURCE(.allocate = take, .free = give)),
                                 allocator);
}

static selv_allocator *new_pool(size_t limit) {
    selv_allocator *pool = NULL;
    must(create(SELV_ALLOCATOR_POOL, limit, &pool));
    return pool;
}

static void *block_of(selv_allocator *pool, size_t bytes) {
    void *block = NULL;
    must(selv_alloc(pool, bytes, NULL, stream, &block));
    return block;
}

static void leave_idle(selv_allocator *pool, size_t bytes) {
    must(selv_free(pool, block_of(pool, bytes), stream));
    expect(info_of(pool).reserved >= bytes);
}

static void a_reserve_trims_first(void) {
    budget = 64 * MiB;
    selv_allocator *const limited = new_pool(16 * MiB), *const other = new_pool(0);
    leave_idle(limited, 10 * MiB);
    must(selv_allocator_reserve(limited, 12 * MiB));
    expect(info_of(limited).reserved == 12 * MiB);
    refused(selv_allocator_reserve(limited, 18 * MiB), SELV_ERR_MEMORY, "its limit is");
    must(selv_allocator_trim(limited, 0));
    leave_idle(other, 60 * MiB);
    must(selv_allocator_reserve(limited, 12 * MiB));
    expect(info_of(other).reserved == 0);
    must(selv_allocator_destroy(limited));
    must(selv_allocator_destroy(other));
}

static void an_arena_trims_first(void) {
    budget = 16 * MiB;
    selv_allocator *const pool = new_pool(0), *arena = NULL;
    void *const block = block_of(pool, 10 * MiB);
    refused(create(SELV_ALLOCATOR_ARENA, 12 * MiB, &arena), SELV_ERR_MEMORY, "for the arena");
    must(selv_free(pool, block, stream));
    must(create(SELV_ALLOCATOR_ARENA, 12 * MiB, &arena));
    expect(info_of(pool).reserved == 0 && info_of(arena).reserved == 12 * MiB);
    must(selv_allocator_destroy(arena));
    must(selv_allocator_destroy(pool));
}

static void a_small_block_pins_no_large_slab(void) {
    const size_t sizes[] = {8, MiB, MiB + 1, 2 * MiB, 9 * MiB};
    for (size_t n = 0; n < LENGTH(sizes); n++) {
        budget = 200 * MiB;
        selv_allocator *const pool = new_pool(0);
        leave_idle(pool, 150 * MiB);
        void *const table = block_of(pool, sizes[n]);
        leave_idle(pool, 160 * MiB);
        must(selv_allocator_trim(pool, 0));
        expect(info_of(pool).reserved <= sizes[n] + 2 * MiB);
        must(selv_free(pool, table, stream));
        must(selv_allocator_destroy(pool));
    }
}

static void a_large_slab_is_the_last_resort(void) {
    budget = SIZE_MAX;
    selv_allocator *const pool = new_pool(150 * MiB);
    leave_idle(pool, 149 * MiB);
    void *const large = block_of(pool, 100 * MiB), *const small = block_of(pool, 2 * MiB);
    expect(info_of(pool).slab_calls == 1);
    must(selv_free(pool, small, stream));
    must(selv_free(pool, large, stream));
    must(selv_allocator_destroy(pool));
}

/* The ratio is checked from `least` blocks up to a quarter more, which takes in the start of a new slab. */
static void expect_little_waste(size_t bytes, size_t least) {
    const size_t count = least + least / 4;
    void **const blocks = t_calloc(count, sizeof *blocks);
    selv_allocator *const pool = new_pool(0);
    double worst = 0;
    for (size_t n = 0; n < count; n++) {
        blocks[n] = block_of(pool, bytes);
        const selv_allocator_info info = info_of(pool);
        if (n + 1 >= least) worst = selv_maximum(worst, (double)info.reserved / (double)info.live);
    }
    if (!expect(worst <= 1.15))
        fprintf(stderr, "# blocks of %zu bytes reserve %.3f times that\n", bytes, worst);
    for (size_t n = 0; n < count; n++) must(selv_free(pool, blocks[n], stream));
    must(selv_allocator_destroy(pool));
    free((void *)blocks);
}

/* The last slab is partly empty, and counts for little only among 300 blocks and 64 MiB. */
static size_t many_of(size_t bytes) {
    return bytes < 64 * MiB / 300 ? 64 * MiB / bytes : 300;
}

/* Patches of 64^3 doubles with ghosts, sizes just past each step of the slabs, and a sweep in between. */
static void equal_blocks_waste_little(void) {
    budget = SIZE_MAX;
    for (size_t side = 66; side <= 72; side += 2)
        expect_little_waste(side * side * side * sizeof(double), 100);
    for (size_t bytes = MiB / 2; bytes <= 4 * MiB; bytes *= 2) expect_little_waste(bytes + 1, many_of(bytes));
    for (size_t bytes = 5000; bytes < 5 * MiB; bytes += bytes / 8) expect_little_waste(bytes, many_of(bytes));
}

int main(void) {
    start();
    test(a_reserve_trims_first, "a reserve trims its own pool and the others before it gives up");
    test(an_arena_trims_first, "so does the creation of an arena");
    test(a_small_block_pins_no_large_slab,
         "a small block that lasts does not keep a large slab from being returned");
    test(a_large_slab_is_the_last_resort, "it still goes into a large slab if there is no other memory");
    test(equal_blocks_waste_little, "many equal blocks of any size reserve at most 1.15 times what is live");
    return done();
}
