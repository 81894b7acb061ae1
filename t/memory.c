/* Blocks, pools, arenas and sources. */
#include "support/kernels.h"
#include "support/tap.h"

static const size_t KiB = 1 << 10, MiB = 1 << 20;

static selv_allocator *make(selv_allocator_options options) {
    selv_allocator *made = NULL;
    must(selv_allocator_create(ctx, &options, &made));
    return made;
}

static char *get(selv_allocator *from, size_t bytes, const char *name) {
    void *block = NULL;
    must(selv_alloc(from, bytes, &SELV_BLOCK(.name = name), stream, &block));
    return block;
}

static bool holds(const char *block, size_t bytes, unsigned char value) {
    unsigned char *const copy = t_calloc(bytes, 1);
    size_t same = 0;
    must(selv_copy(copy, block, bytes, stream));
    must(selv_stream_synchronize(stream));
    while (same < bytes && copy[same] == value) same++;
    free(copy);
    return same == bytes;
}

static selv_space last_space(void) {
    return ctx_info.managed ? SELV_SPACE_MANAGED : SELV_SPACE_DEVICE;
}

static void any_two_spaces_copy(void) {
    for (selv_space a = SELV_SPACE_HOST; a <= last_space(); a = usable(a + 1)) {
        for (selv_space b = SELV_SPACE_HOST; b <= last_space(); b = usable(b + 1)) {
            selv_allocator *const first = selv_context_allocator(ctx, a), *const second =
                                                                              selv_context_allocator(ctx, b);
            char *const from = get(first, 5000, NULL), *to = NULL;
            must(selv_alloc(second, 5000, &SELV_BLOCK(.zero = 1), stream, (void **)&to));
            must(selv_fill(from, (unsigned char)(10 * a + b), 5000, stream));
            must(selv_copy(to + 3, from + 1, 4000, stream));
            expect(holds(to, 3, 0) && holds(to + 3, 4000, (unsigned char)(10 * a + b)) &&
                   holds(to + 4003, 997, 0));
            must(selv_fill(to, 9, 5000, stream));
            must(selv_free(first, from, stream));
            must(selv_free(second, to, stream));
        }
    }
}

static void blocks_are_aligned(void) {
    for (selv_allocator_kind kind = SELV_ALLOCATOR_POOL; kind <= SELV_ALLOCATOR_PLAIN; kind++) {
        selv_allocator *const from = make(SELV_ALLOCATOR(.kind = kind, .limit = 64 * MiB));
        void *blocks[23], *none = &none;
        for (size_t bits = 0; bits < LENGTH(blocks); bits++) {
            must(selv_alloc(from, 1 + bits, &SELV_BLOCK(.alignment = (size_t)1 << bits), stream,
                            &blocks[bits]));
            expect((uintptr_t)blocks[bits] % ((size_t)1 << bits) == 0 &&
                   (uintptr_t)blocks[bits] % SELV_ALIGNMENT == 0);
        }
        for (size_t bits = 0; bits < LENGTH(blocks); bits++) must(selv_free(from, blocks[bits], stream));
        refused(selv_alloc(from, 1, &SELV_BLOCK(.alignment = 48), stream, &none), SELV_ERR_ARGUMENT,
                "not a power of two");
        refused(selv_alloc(from, SIZE_MAX, NULL, stream, &none), SELV_ERR_OVERFLOW, "too many");
        must(selv_alloc(from, 0, NULL, stream, &none));
        expect(!none && info_of(from).live == 0);
        must(selv_allocator_destroy(from));
    }
}

static void realloc_keeps_the_contents(void) {
    for (selv_space space = SELV_SPACE_HOST; space <= last_space(); space = usable(space + 1)) {
        selv_allocator *const pool = make(SELV_ALLOCATOR(.space = space, .limit = 8 * MiB));
        selv_pointer_info info = SELV_INIT(selv_pointer_info);
        uint64_t seed = space;
        size_t bytes = 100;
        void *block = NULL;
        must(selv_alloc(pool, bytes, &SELV_BLOCK(.name = "grows", .alignment = 1024), stream, &block));
        for (unsigned char step = 1; step < 30; step++) {
            const size_t next = (size_t)draw(&seed, 1, 1 << draw(&seed, 1, 20));
            must(selv_fill(block, step, bytes, stream));
            must(selv_stream_synchronize(stream));
            must(selv_realloc(pool, next, step % 2 ? stream : NULL, &block));
            expect(holds(block, next < bytes ? next : bytes, step) && (uintptr_t)block % 1024 == 0 &&
                   info_of(pool).live == next);
            bytes = next;
        }
        must(selv_fill(block, 1, bytes, stream));
        refused(selv_realloc(pool, 9 * MiB, stream, &block), SELV_ERR_MEMORY, "its limit is");
        must(selv_pointer_query(ctx, block, &info));
        expect(holds(block, bytes, 1) && strcmp(info.name, "grows") == 0 && info.bytes == bytes);
        must(selv_realloc(pool, 0, stream, &block));
        expect(!block && info_of(pool).blocks == 0);
        must(selv_allocator_destroy(pool));
    }
}

static void pointers_are_traced(void) {
    selv_pointer_info info = SELV_INIT(selv_pointer_info);
    for (selv_space space = SELV_SPACE_HOST; space <= last_space(); space = usable(space + 1)) {
        selv_allocator *const pool = selv_context_allocator(ctx, space);
        char *const first = get(pool, 1000, NULL), *const block = get(pool, 1000, "second");
        must(selv_pointer_query(ctx, block + 999, &info));
        expect(info.allocator == pool && info.space == space && info.block == block && info.bytes == 1000 &&
               strcmp(info.name, "second") == 0);
        must(selv_pointer_query(ctx, block + 1000, &info));
        expect(!info.allocator && !info.block);
        must(selv_free(pool, block, stream));
        must(selv_pointer_query(ctx, block, &info));
        expect(!info.allocator);
        must(selv_free(pool, first, stream));
    }
    must(selv_pointer_query(ctx, &info, &info));
    expect(!info.allocator && info.space == SELV_SPACE_HOST);
}

static void bad_frees_are_errors(void) {
    selv_allocator *const pool = make(SELV_ALLOCATOR(.name = "mine")), *const other = selv_context_allocator(
                                                                           ctx, SELV_SPACE_DEVICE);
    selv_array_info info = SELV_INIT(selv_array_info);
    selv_array *array = NULL;
    char *const block = get(pool, 1000, NULL), *const kept = get(pool, 10, NULL);
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {3}, .allocator = pool),
                           &array));
    must(selv_array_query(array, &info));
    refused(selv_free(pool, block + 256, stream), SELV_ERR_ARGUMENT, "inside the block");
    refused(selv_free(other, block, stream), SELV_ERR_ARGUMENT, "belongs to \"mine\"");
    refused(selv_free(pool, &info, stream), SELV_ERR_ARGUMENT, "was not allocated by");
    refused(selv_free(pool, info.data, stream), SELV_ERR_ARGUMENT, "belongs to the container \"cell\"");
    must(selv_free(pool, block, stream));
    refused(selv_free(pool, block, stream), SELV_ERR_ARGUMENT, "freed");
    refused(selv_allocator_destroy(other), SELV_ERR_ARGUMENT, "the context's own");
    refused(selv_copy(kept, kept + 4, 5, stream), SELV_ERR_ARGUMENT, "overlap");
    expect(info_of(pool).blocks == 2);
    must(selv_array_release(array));
    must(selv_free(pool, kept, stream));
    must(selv_allocator_destroy(pool));
}

static void exhaustion_is_explained(void) {
    selv_allocator *const pool = make(SELV_ALLOCATOR(.name = "fields", .limit = 5 * MiB));
    char *const blocks[] = {get(pool, 2 * MiB, "pressure"), get(pool, 100 * KiB, "tracer"),
                            get(pool, 100 * KiB, "tracer")};
    char report[1000] = "";
    void *block = NULL;
    refused(selv_alloc(pool, 4 * MiB, &SELV_BLOCK(.name = "velocity"), stream, &block), SELV_ERR_MEMORY,
            "\"fields\" cannot allocate 4194304 bytes of device memory for velocity (its limit is 5242880 "
            "bytes); it "
            "holds 2301952 live");
    expect(strstr(selv_error_message(), ": pressure 2097152, tracer 204800") && !block);
    FILE *const file = fmemopen(report, sizeof report, "w");
    must(selv_allocator_report(pool, file));
    fclose(file);
    expect(strstr(report, "2301952 bytes live (peak 2301952)") &&
           strstr(report, "204800 bytes in 2 blocks: tracer"));
    must(selv_allocator_set_limit(pool, 0));
    must(selv_alloc(pool, 4 * MiB, NULL, stream, &block));
    must(selv_free(pool, block, stream));
    for (size_t b = 0; b < LENGTH(blocks); b++) must(selv_free(pool, blocks[b], stream));
    expect(info_of(pool).live == 0 && info_of(pool).peak_live == 2301952 + 4 * MiB);
    must(selv_allocator_destroy(pool));
}

static void a_limit_can_be_used_up(void) {
    selv_allocator *const pool = make(SELV_ALLOCATOR(.limit = 7 * MiB));
    static void *blocks[1000];
    size_t count = 0;
    must(selv_allocator_reserve(pool, 2 * MiB));
    must(selv_free(pool, get(pool, 3 * MiB, NULL), stream));
    while (selv_alloc(pool, 64 * KiB - 1, NULL, stream, &blocks[count]) == SELV_OK) count++;
    expect(count == 7 * MiB / (64 * KiB) && info_of(pool).peak_reserved <= 7 * MiB);
    while (count) must(selv_free(pool, blocks[--count], stream));
    must(selv_free(pool, get(pool, 7 * MiB - 1, NULL), stream));
    must(selv_allocator_destroy(pool));
}

static void reserve_and_trim(void) {
    selv_allocator *const pool = make(SELV_ALLOCATOR(.name = "reserved"));
    must(selv_allocator_reserve(pool, 16 * MiB));
    char *const small = get(pool, 10, NULL), *const large = get(pool, 9 * MiB, NULL);
    expect(info_of(pool).slab_calls == 1 && info_of(pool).reserved == 16 * MiB);
    must(selv_free(pool, small, stream));
    must(selv_free(pool, large, stream));
    char *const larger = get(pool, 19 * MiB, NULL);
    expect(info_of(pool).reserved == 36 * MiB);
    must(selv_allocator_trim(pool, 40 * MiB));
    expect(info_of(pool).reserved == 36 * MiB);
    must(selv_allocator_trim(pool, 0));
    expect(info_of(pool).reserved == 20 * MiB);
    must(selv_free(pool, larger, stream));
    must(selv_allocator_trim(pool, 0));
    expect(info_of(pool).reserved == 0);
    must(selv_allocator_destroy(pool));
}

static void a_growing_buffer_strands_nothing(void) {
    selv_allocator *const pool = make(SELV_ALLOCATOR(.name = "growing"));
    void *buffer = NULL, *crumbs[60];
    size_t bytes = MiB;
    for (size_t step = 0; step < LENGTH(crumbs); step++, bytes += bytes / 20) {
        must(selv_realloc(pool, bytes, stream, &buffer));
        crumbs[step] = get(pool, 1000, NULL);
        expect(info_of(pool).reserved <= 2 * bytes + 6 * MiB);
    }
    for (size_t step = 0; step < LENGTH(crumbs); step++) must(selv_free(pool, crumbs[step], stream));
    must(selv_free(pool, buffer, stream));
    must(selv_allocator_destroy(pool));
}

static void a_repeating_pattern_settles(void) {
    for (uint64_t pattern = 0; pattern < 6; pattern++) {
        selv_allocator *const pool = make(SELV_ALLOCATOR(.name = "settling"));
        uint64_t warm = 0;
        for (int round = 0; round < 8; round++) {
            void *blocks[12] = {NULL};
            uint64_t seed = pattern;
            warm = info_of(pool).slab_calls;
            for (int step = 0; step < 40; step++) {
                void **const block = &blocks[draw(&seed, 0, 11)];
                must(selv_free(pool, *block, stream));
                *block = get(pool, (size_t)draw(&seed, 1, 1 << draw(&seed, 16, 22)), NULL);
            }
            for (size_t b = 0; b < LENGTH(blocks); b++) must(selv_free(pool, blocks[b], stream));
        }
        expect(info_of(pool).slab_calls == warm);
        must(selv_allocator_destroy(pool));
    }
}

static void arenas_rewind(void) {
    selv_allocator *const arena =
        make(SELV_ALLOCATOR(.kind = SELV_ALLOCATOR_ARENA, .limit = MiB, .name = "scratch"));
    selv_array *array = NULL;
    selv_stream *other = NULL;
    size_t mark = 0;
    void *again = NULL;
    char *const kept = get(arena, 1000, NULL);
    must(selv_stream_create(ctx, &other));
    must(selv_fill(kept, 3, 1000, stream));
    must(selv_arena_mark(arena, &mark));
    char *const first = get(arena, 4, NULL);
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {9}, .allocator = arena),
                           &array));
    refused(selv_alloc(arena, MiB, NULL, stream, &again), SELV_ERR_MEMORY, "bytes left");
    refused(selv_arena_rewind(arena, mark, stream), SELV_ERR_STATE,
            "the container \"cell\" lives above the mark");
    must(selv_array_release(array));
    refused(selv_arena_rewind(arena, mark + 1, stream), SELV_ERR_ARGUMENT, "not a mark");
    refused(selv_arena_mark(selv_context_allocator(ctx, SELV_SPACE_HOST), &mark), SELV_ERR_ARGUMENT,
            "not an arena");
    must(write_slowly(stream, selv_range_1d(1), (int32_t *)(void *)first, 1, 300000));
    must(selv_arena_rewind(arena, mark, stream));
    refused(selv_free(arena, first, stream), SELV_ERR_ARGUMENT, "not a live block");
    must(selv_alloc(arena, 4, &SELV_BLOCK(.zero = 1), other, &again));
    must(selv_stream_destroy(other));
    expect(again == first && holds(first, 4, 0) && holds(kept, 1000, 3) && info_of(arena).live == 1004);
    must(selv_arena_rewind(arena, 0, stream));
    expect(get(arena, MiB, NULL) == kept && info_of(arena).slab_calls == 1);
    must(selv_arena_rewind(arena, 0, stream));
    must(selv_allocator_destroy(arena));
}

static void a_free_on_another_stream_follows_the_allocation(void) {
    selv_allocator *const pool = make(SELV_ALLOCATOR(.name = "two streams"));
    selv_stream *other = NULL;
    void *first = NULL;
    must(selv_stream_create(ctx, &other));
    must(selv_alloc(pool, 64, &SELV_BLOCK(.zero = 1), other, &first));
    must(selv_free(pool, first, stream));
    char *const second = get(pool, 64, NULL);
    must(selv_fill(second, 7, 64, stream));
    must(selv_stream_synchronize(stream));
    must(selv_stream_destroy(other));
    expect(second == first && holds(second, 64, 7));
    must(selv_free(pool, second, stream));
    must(selv_allocator_destroy(pool));
}

static long source_balance;

static void *from_parent(void *parent, size_t bytes, size_t alignment) {
    void *block = NULL;
    source_balance += selv_alloc(parent, bytes, &SELV_BLOCK(.alignment = alignment), NULL, &block) == SELV_OK;
    return block;
}

static void to_parent(void *parent, void *memory, size_t bytes) {
    (void)bytes;
    source_balance--;
    must(selv_free(parent, memory, NULL));
}

static void sources_are_used(void) {
    selv_allocator *const parent = make(SELV_ALLOCATOR(.limit = 8 * MiB));
    for (selv_allocator_kind kind = SELV_ALLOCATOR_POOL; kind <= SELV_ALLOCATOR_PLAIN; kind += 2) {
        selv_allocator *const child =
            make(SELV_ALLOCATOR(.kind = kind, .source = &SELV_SOURCE(.allocate = from_parent,
                                                                     .free = to_parent, .user = parent)));
        selv_array *array = NULL;
        void *none = NULL;
        char *const block = get(child, 100, NULL);
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {9}, .allocator = child),
                               &array));
        must(selv_fill(block, 5, 100, stream));
        expect(holds(block, 100, 5) && source_balance == (kind == SELV_ALLOCATOR_POOL ? 1 : 2));
        selv_pointer_info info = SELV_INIT(selv_pointer_info);
        must(selv_pointer_query(ctx, block + 1, &info));
        expect(info.allocator == child && info.bytes == 100);
        refused(selv_alloc(child, 9 * MiB, NULL, stream, &none), SELV_ERR_MEMORY, "its source returned NULL");
        must(selv_free(child, block, stream));
        must(selv_allocator_destroy(child));
        must(label_cells(stream, selv_array_owned(array), array, 0));
        must(selv_array_release(array));
        expect(source_balance == 0);
    }
    must(selv_allocator_destroy(parent));
}

static void pooling_can_be_off(void) {
    selv_context *context = NULL;
    void *block = NULL;
    setenv("SELV_POOL", "Off", 1);
    must(selv_context_create(NULL, &context));
    unsetenv("SELV_POOL");
    selv_allocator *const device = selv_context_allocator(context, SELV_SPACE_DEVICE);
    for (int n = 0; n < 3; n++) {
        must(selv_alloc(device, 1000, &SELV_BLOCK(.zero = 1), selv_context_stream(context), &block));
        expect(info_of(device).reserved == 1024);
        must(selv_free(device, block, selv_context_stream(context)));
    }
    expect(info_of(device).slab_calls == 3 && info_of(device).reserved == 0);
    must(selv_context_destroy(context));
}

static void a_full_device_is_trimmed(void) {
    selv_context *context = NULL;
    selv_allocator *second = NULL;
    void *block = NULL, *none = NULL;
    setenv("SELV_STRICT_MEMORY", "16M", 1);
    must(selv_context_create(NULL, &context));
    unsetenv("SELV_STRICT_MEMORY");
    selv_allocator *const first = selv_context_allocator(context, SELV_SPACE_DEVICE);
    must(selv_allocator_create(context, NULL, &second));
    must(selv_allocator_reserve(selv_context_allocator(context, SELV_SPACE_PINNED), MiB));
    must(selv_alloc(first, 11 * MiB, &SELV_BLOCK(.name = "hog"), selv_context_stream(context), &block));
    refused(selv_alloc(second, 11 * MiB, NULL, NULL, &none), SELV_ERR_MEMORY, "the simulated device is full");
    expect(strstr(selv_error_message(), "\"device\" holds 11534336 live in 12582912 reserved: hog 11534336"));
    must(selv_free(first, block, selv_context_stream(context)));
    must(selv_alloc(second, 11 * MiB, NULL, NULL, &block));
    expect(info_of(first).reserved == 0 &&
           info_of(selv_context_allocator(context, SELV_SPACE_PINNED)).reserved == 2 * MiB);
    must(selv_free(second, block, NULL));
    must(selv_allocator_destroy(second));
    must(selv_context_destroy(context));
}

int main(void) {
    start();
    test(any_two_spaces_copy, "memory of any two spaces is zeroed, filled and copied");
    test(blocks_are_aligned, "every kind of allocator aligns as asked");
    test(realloc_keeps_the_contents, "reallocation keeps contents, name and alignment, also when it fails");
    test(pointers_are_traced, "interior, freed and foreign pointers are traced");
    test(bad_frees_are_errors, "a double, interior or foreign free is an error");
    test(exhaustion_is_explained, "out of memory says what was asked, what is held and by which names");
    test(a_limit_can_be_used_up, "all of a limit can be used, by small blocks and then by one large");
    test(reserve_and_trim, "a reserve serves all sizes and stays until it is trimmed");
    test(a_growing_buffer_strands_nothing, "a buffer that grows slowly strands no memory");
    test(a_repeating_pattern_settles, "a repeating pattern soon needs no new slab");
    test(a_free_on_another_stream_follows_the_allocation,
         "a block freed on another stream is not reused before its own has finished with it");
    test(arenas_rewind, "an arena rewinds to its mark, in stream order");
    test(sources_are_used, "an allocator sits on the user's callbacks, and lasts as long as its containers");
    test(pooling_can_be_off, "SELV_POOL=off gives each block its own allocation");
    test_if(backend_is("strict"), "needs a device that may be filled", a_full_device_is_trimmed,
            "a full device is tried again after trimming the other pools");
    return done();
}
