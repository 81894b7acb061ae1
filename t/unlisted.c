/* The bytes of a record that no listed member covers, through every call that moves elements. */
#include "support/cells.h"
#include "support/ring.h"

/* More than a tile of AoSoA, and no multiple of one. */
enum { COUNT = SELV_TILE + 5 };

/* The layouts that the library allocates, and then the caller's structs: dense, or with a pitch. */
enum { DENSE_STRUCTS = SELV_AOSOA + 1, PITCHED_STRUCTS, END_OF_KINDS };
#define EACH_OWN_KIND(kind) for (int kind = SELV_AOS; kind <= SELV_AOSOA; kind++)
#define EACH_KIND(kind) for (int kind = SELV_AOS; kind < END_OF_KINDS; kind++)
#define ID SELV_MEMBER(partial, id)

/* The ranks differ in layout. */
static int varied(int kind, int end) {
    return SELV_AOS + (kind + rank) % (end - SELV_AOS);
}

/* Every byte follows from the id. The position is on the rank `id % ranks`, in a grid of a cell a rank. */
static partial partial_of(int64_t id) {
    partial p;
    for (size_t n = 0; n < sizeof p; n++) ((uint8_t *)&p)[n] = (uint8_t)(1 + hash((uint64_t)id, n) % 100);
    p.id = id;
    p.x = (double)(id % ranks) + 0.5;
    return p;
}

static bool same_bytes(const void *a, const void *b) {
    return memcmp(a, b, sizeof(partial)) == 0;
}

static bool is_partial(const partial *p, int64_t id) {
    const partial wanted = partial_of(id);
    return same_bytes(p, &wanted);
}

static selv_allocator *device(void) {
    return selv_context_allocator(ctx, SELV_SPACE_DEVICE);
}

static void free_block(void *allocator, void *block) {
    must(selv_free(allocator, block, NULL));
}

static void number(selv_array *array, int64_t first) {
    const int64_t count = length_of(array);
    partial *const all = t_calloc((size_t)count, sizeof *all);
    for (int64_t n = 0; n < count; n++) all[n] = partial_of(first + n);
    must(selv_array_import(array, NULL, all, stream));
    free(all);
}

/* COUNT elements with ids from `first`. On a grid they have a ghost on either side. */
static selv_array *array_of(int kind, const selv_grid *grid, int64_t first) {
    selv_array_options options =
        SELV_ARRAY(.record = &partial_record, .extent = {COUNT}, .ghost = {grid != NULL});
    selv_buffer buffer = {.stride = {(int64_t)sizeof(partial) + (kind == PITCHED_STRUCTS ? 8 : 0)}};
    const selv_adoption adoption = {.buffers = &buffer, .count = 1, .free = free_block, .user = device()};
    selv_array *array = NULL;
    if (kind > SELV_AOSOA) {
        must(selv_alloc(device(), (COUNT + 2) * (size_t)buffer.stride[0], &SELV_BLOCK(.zero = 1), NULL,
                        &buffer.data));
        options.adopt = &adoption;
    } else {
        options.layout = (selv_layout)kind;
    }
    must(grid ? selv_grid_array_create(grid, &options, &array) : selv_array_create(ctx, &options, &array));
    number(array, first);
    return array;
}

/* Whether the `count` elements from `at` have the ids from `first`, in steps of `step`. */
static bool holds(const selv_array *array, int64_t at, int64_t count, int64_t first, int64_t step) {
    partial *const all = t_calloc((size_t)count, sizeof *all);
    bool right = true;
    must(selv_array_export(array, &(selv_box){{at}, {at + count}}, all, stream));
    for (int64_t n = 0; n < count; n++) right &= is_partial(&all[n], first + n * step);
    free(all);
    return right;
}

static bool holds_all(const selv_array *array, int64_t first) {
    return length_of(array) == COUNT && holds(array, 0, COUNT, first, 1);
}

static void copies_keep_them(void) {
    EACH_KIND(kind) {
        selv_array *const from = array_of(kind, NULL, 100);
        EACH_KIND(other) {
            selv_array *const to = array_of(other, NULL, 500);
            must(selv_array_copy(to, from, stream));
            expect(holds_all(to, 100));
            number(to, 500);
            must(selv_array_copy_member(to, SELV_WHOLE, from, SELV_WHOLE, stream));
            expect(holds_all(to, 100));
            number(to, 500);
            must(copy_partial(stream, selv_array_owned(to), from, to));
            expect(holds_all(to, 100));
            must(selv_array_release(to));
        }
        must(selv_array_release(from));
    }
}

static void clones_and_conversions_keep_them(void) {
    selv_array *const original = array_of(PITCHED_STRUCTS, NULL, 100);
    EACH_FORM(as) {
        selv_array *clone = NULL;
        must(selv_array_clone(original, &SELV_CLONE(.layout = as.layout, .space = as.space), &clone));
        for (int step = 0; step < 6; step++) {
            const selv_layout now = about(clone).layout;
            must(selv_array_convert(clone, (selv_layout)(SELV_AOS + (now - SELV_AOS + 1 + step / 3) % 3),
                                    stream));
            expect(holds_all(clone, 100));
        }
        must(selv_array_resize(clone, (int64_t[]){3L * COUNT}, stream));
        expect(holds(clone, 0, COUNT, 100, 1));
        must(selv_array_release(clone));
    }
    must(selv_array_release(original));
}

static void single_elements_keep_them(void) {
    EACH_KIND(kind) {
        selv_array *const array = array_of(kind, NULL, 100);
        partial one = partial_of(7);
        must(selv_array_swap(array, (int64_t[]){COUNT - 1}, &one, stream));
        expect(is_partial(&one, 100 + COUNT - 1) && holds(array, COUNT - 1, 1, 7, 0));
        must(selv_array_fill(array, NULL, &one, stream));
        must(selv_array_fill(array, &SELV_PART(.member = ID), &one.id, stream));
        expect(holds(array, 0, COUNT, one.id, 0));
        must(selv_array_zero(array, stream));
        must(selv_array_get(array, (int64_t[]){COUNT - 1}, &one, stream));
        expect(same_bytes(&one, (char[sizeof one]){0}));
        must(selv_array_release(array));
    }
}

static void reordering_keeps_them(void) {
    int64_t backwards[COUNT], odd[COUNT];
    selv_array *order = NULL, *flags = NULL;
    for (int n = 0; n < COUNT; n++) backwards[n] = COUNT - 1 - n, odd[n] = n % 2;
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &selv_i64_record, .extent = {COUNT}, .structs = backwards), &order));
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i64_record, .extent = {COUNT}, .structs = odd),
                           &flags));
    EACH_KIND(kind) {
        selv_array *const array = array_of(kind, NULL, 100);
        must(selv_array_permute(array, array, order, stream));
        expect(holds(array, 0, COUNT, 100 + COUNT - 1, -1));
        must(selv_array_sort(array, ID, NULL, stream));
        expect(holds_all(array, 100));
        must(selv_array_compact(array, flags, SELV_WHOLE, NULL, stream));
        expect(holds(array, 0, COUNT / 2, 101, 2));
        must(selv_array_release(array));
    }
    must(selv_array_release(order));
    must(selv_array_release(flags));
}

static void run_once(const selv_plan *plan, selv_array *array, selv_exchange_options options) {
    selv_exchange *exchange = NULL;
    must(selv_exchange_create(plan, &array, 1, &options, &exchange));
    must(selv_exchange_run(exchange, stream));
    must(selv_exchange_destroy(exchange));
}

/* A ghost that equals its owner doubles each listed member, and has to leave the rest alone. */
static bool was_folded(const selv_array *array, int64_t at, int64_t id) {
    partial got, wanted = partial_of(id);
    wanted.flag *= 2, wanted.x *= 2, wanted.id *= 2;
    for (int n = 0; n < 3; n++) wanted.parts[n].listed *= 2;
    must(selv_array_get(array, &at, &got, stream));
    return same_bytes(&got, &wanted);
}

static void halos_keep_them(void) {
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {(int64_t)COUNT * ranks}, .periodic = {1}), &grid));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1}), &plan));
    EACH_TRANSPORT(transport) {
        EACH_KIND(kind) {
            selv_array *const array = array_of(varied(kind, END_OF_KINDS), grid, 100L * rank);
            run_once(plan, array, SELV_EXCHANGE(.transport = transport));
            expect(holds(array, -1, 1, 100L * rank_below() + COUNT - 1, 0) &&
                   holds(array, COUNT, 1, 100L * rank_above(), 0));
            run_once(plan, array, SELV_EXCHANGE(.transport = transport, .reverse = SELV_OP_SUM));
            expect(was_folded(array, 0, 100L * rank));
            must(selv_array_release(array));
        }
    }
    must(selv_plan_destroy(plan));
    must(selv_grid_destroy(grid));
}

/* The elements 10 and 11 mirror the 5 and 3 of the rank above, and the 12 mirrors this rank's 1. */
static selv_plan *index_plan(void) {
    selv_plan *plan = NULL;
    must(selv_plan_create_owners(ctx,
                                 &SELV_OWNERS(.ghost_count = 3,
                                              .ranks = (int[]){rank_above(), rank_above(), rank},
                                              .indices = (int64_t[]){5, 3, 1}, .first = 10),
                                 &plan));
    return plan;
}

static bool has_mirrors(const selv_array *array) {
    return holds(array, 0, 10, 100L * rank, 1) && holds(array, 10, 2, 100L * rank_above() + 5, -2) &&
           holds(array, 12, 1, 100L * rank + 1, 0);
}

static void index_plans_keep_them(void) {
    selv_plan *const plan = index_plan();
    EACH_TRANSPORT(transport) {
        EACH_KIND(kind) {
            selv_array *const array = array_of(varied(kind, END_OF_KINDS), NULL, 100L * rank);
            run_once(plan, array, SELV_EXCHANGE(.transport = transport));
            expect(has_mirrors(array));
            run_once(plan, array, SELV_EXCHANGE(.transport = transport, .reverse = SELV_OP_SUM));
            expect(was_folded(array, 5, 100L * rank + 5) && was_folded(array, 1, 100L * rank + 1));
            must(selv_array_release(array));
        }
    }
    must(selv_plan_destroy(plan));
}

/* Such memory has no place for them, so the other side's bytes must not be read from it or written to it. */
static void adopted_members_do_without(void) {
    const selv_member members[] = {SELV_MEMBER(partial, flag), SELV_MEMBER(partial, x),
                                   SELV_MEMBER(partial, parts), ID};
    selv_buffer buffers[LENGTH(members)];
    selv_array *split = NULL, *const whole = array_of(SELV_SOA, NULL, 100L * rank);
    selv_plan *const plan = index_plan();
    partial got[3];
    for (size_t m = 0; m < LENGTH(members); m++) {
        buffers[m] = (selv_buffer){.member = members[m]};
        must(selv_alloc(device(), COUNT * members[m].size, NULL, NULL, &buffers[m].data));
    }
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &partial_record, .extent = {COUNT},
                                       .adopt = &SELV_ADOPTION(.buffers = buffers, .count = LENGTH(buffers),
                                                               .free = free_block, .user = device())),
                           &split));
    must(selv_array_copy(split, whole, stream));
    must(selv_array_copy(whole, split, stream));
    expect(holds_all(whole, 100L * rank));
    run_once(plan, rank % 2 ? whole : split, SELV_EXCHANGE(.transport = SELV_TRANSPORT_AUTO));
    must(selv_array_export(rank % 2 ? whole : split, &(selv_box){{10}, {13}}, got, stream));
    const partial wanted = partial_of(100L * rank_above() + 3);
    expect(got[1].id == wanted.id && got[1].flag == wanted.flag && got[1].x == wanted.x &&
           got[1].parts[1].listed == wanted.parts[1].listed &&
           got[1].parts[1].left_out == wanted.parts[1].left_out);
    must(selv_plan_destroy(plan));
    must(selv_array_release(split));
    must(selv_array_release(whole));
}

static void migration_keeps_them(void) {
    selv_grid *grid = NULL;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {ranks}), &grid));
    EACH_OWN_KIND(kind) {
        selv_array *array = array_of(varied(kind, DENSE_STRUCTS), NULL, (int64_t)COUNT * rank);
        selv_swarm *swarm = NULL;
        must(selv_swarm_create(
            ctx, &array, 1,
            &SELV_SWARM(.grid = grid, .position = SELV_MEMBER(partial, x),
                        .transport = kind == SELV_SOA ? SELV_TRANSPORT_STAGED : SELV_TRANSPORT_AUTO),
            &swarm));
        must(selv_swarm_migrate(swarm, stream));
        must(selv_array_sort(array, ID, NULL, stream));
        expect(length_of(array) == COUNT && holds(array, 0, COUNT, rank, ranks));
        must(selv_swarm_add_ghosts(swarm, 0.75, stream, NULL));
        expect(holds(array, COUNT, COUNT, rank ? rank - 1 : 1, ranks));
        must(selv_swarm_destroy(swarm));
        must(selv_array_release(array));
    }
    must(selv_grid_destroy(grid));
}

static void jagged_arrays_keep_them(void) {
    selv_plan *const plan = index_plan();
    EACH_OWN_KIND(kind) {
        selv_array *const flat = array_of(varied(kind, DENSE_STRUCTS), NULL, 100L * rank);
        selv_jagged *jagged = NULL;
        must(selv_jagged_create_over(flat, &SELV_ROWS(.count = COUNT, .each = 1), stream, &jagged));
        must(selv_jagged_make_room(jagged, 2, stream));
        must(selv_jagged_compact(jagged, stream));
        expect(holds_all(flat, 100L * rank));
        must(selv_jagged_exchange(jagged, plan, stream));
        expect(has_mirrors(flat));
        must(selv_jagged_send_receive(jagged, rank_above(), jagged, rank_below(), 0, stream));
        expect(holds(flat, 0, 10, 100L * rank_below(), 1));
        must(selv_jagged_release(jagged));
        must(selv_array_release(flat));
    }
    must(selv_plan_destroy(plan));
}

static void messages_keep_them(void) {
    EACH_KIND(kind) {
        selv_array *const out = array_of(varied(kind, END_OF_KINDS), NULL, 100L * rank);
        selv_array *const in = array_of(kind, NULL, 900);
        selv_mpi_buffer buffer;
        must(selv_array_send_receive(out, rank_above(), in, rank_below(), 0, stream));
        expect(holds_all(in, 100L * rank_below()));
        must(selv_array_broadcast(out, 1, stream));
        expect(holds_all(out, 100));
        must(selv_array_open_buffer(in, NULL, &buffer, stream));
        MPI_Bcast(buffer.data, buffer.count, buffer.type, 1, MPI_COMM_WORLD);
        must(selv_mpi_buffer_close(&buffer, stream));
        expect(holds_all(in, 0));
        must(selv_array_release(out));
        must(selv_array_release(in));
    }
}

static void they_cannot_be_named(void) {
    selv_array *const array = array_of(SELV_SOA, NULL, 0);
    float weights[COUNT];
    refused(selv_array_export_member(array, SELV_MEMBER(partial, weight), NULL, weights, stream),
            SELV_ERR_ARGUMENT, "not a member that partial lists");
    refused(selv_array_sort(array, SELV_MEMBER(partial, last), NULL, stream), SELV_ERR_ARGUMENT,
            "not a member that partial lists");
    must(selv_array_release(array));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(copies_keep_them,
         "unlisted bytes survive a copy, and a kernel's load and store, between any two layouts");
    test(clones_and_conversions_keep_them,
         "they survive clones, all six conversions and a resize, in every space");
    test(single_elements_keep_them, "they are filled, swapped and zeroed with their element");
    test(reordering_keeps_them, "they survive a permutation, a sort and a compaction");
    test(halos_keep_them, "they reach a halo by every transport, and a reverse exchange leaves them alone");
    test(index_plans_keep_them, "so it is with an index plan");
    test(adopted_members_do_without, "members that are adopted one by one need no memory for them");
    test(migration_keeps_them, "they migrate, and reach ghost particles");
    test(jagged_arrays_keep_them, "they survive new rows, an exchange and a send of a jagged array");
    test(messages_keep_them, "they survive a send, a broadcast and an MPI buffer");
    test(they_cannot_be_named, "a call that names an unlisted member is refused");
    return done();
}
