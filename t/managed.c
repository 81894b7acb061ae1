/* Hints are read back from the runtime. All managed memory here stays under 16 MiB. */
#include "support/kernels.h"
#include "support/tap.h"

#include <unistd.h>

enum { CELLS = 1 << 15 };
static selv_allocator *managed;
static size_t page;

static selv_hints hints_on(const void *start, size_t bytes) {
    selv_hints hints = SELV_INIT(selv_hints);
    must(selv_stream_synchronize(stream));
    must(selv_hints_query(ctx, start, bytes, &hints));
    return hints;
}

static bool unadvised(const void *start, size_t bytes) {
    const selv_hints h = hints_on(start, bytes);
    return !h.read_mostly && h.preferred_location == SELV_LOCATION_NONE && !h.accessed_by_host &&
           !h.accessed_by_device;
}

static char *get(size_t bytes, unsigned policy) {
    void *block = NULL;
    must(selv_alloc(managed, bytes, &SELV_BLOCK(.policy = policy), NULL, &block));
    return block;
}

static selv_array *array_with(unsigned policy, selv_layout layout, char **data) {
    selv_array *array = NULL;
    selv_array_info info = SELV_INIT(selv_array_info);
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .extent = {CELLS}, .space = SELV_SPACE_MANAGED,
                                       .layout = layout, .policy = policy),
                           &array));
    must(selv_array_query(array, &info));
    *data = info.data;
    return array;
}

static void both_sides_reach_it(void) {
    char *data = NULL;
    selv_array *const array = array_with(SELV_POLICY_PREFETCH | SELV_POLICY_DEVICE_RESIDENT, SELV_AOS, &data);
    must(label_cells(stream, selv_array_owned(array), array, 2));
    must(selv_array_prefetch(array, NULL, SELV_LOCATION_HOST, stream));
    must(selv_array_advise(array, NULL, SELV_ADVISE_READ_MOSTLY, 0));
    const selv_hints hints = hints_on(data, 1);
    expect(((const cell *)(void *)data)[CELLS - 1].id == CELLS + 1);
    expect(hints.active == ctx_info.managed_hints && hints.read_mostly == hints.active);
    must(selv_array_release(array));
}

static void advice_is_set_and_unset(void) {
    char *const block = get(4 * page, 0), *const part = block + page;
    for (int side = 0; side < 2; side++) {
        const int location = side ? SELV_LOCATION_DEVICE : SELV_LOCATION_HOST,
                  reported = side ? ctx_info.device : SELV_LOCATION_HOST;
        must(selv_prefetch(part + 1, page, location, stream));
        for (selv_advice set = SELV_ADVISE_READ_MOSTLY; set <= SELV_ADVISE_ACCESSED_BY; set += 2) {
            must(selv_advise(ctx, part + 1, page, set, location));
            const selv_hints h = hints_on(part, 2 * page);
            expect(h.last_prefetch == reported && h.read_mostly == (set == SELV_ADVISE_READ_MOSTLY));
            expect(h.preferred_location ==
                   (set == SELV_ADVISE_PREFERRED_LOCATION ? reported : SELV_LOCATION_NONE));
            expect((side ? h.accessed_by_device : h.accessed_by_host) == (set == SELV_ADVISE_ACCESSED_BY));
            expect(unadvised(block, page) && unadvised(part + 2 * page, page));
            must(selv_advise(ctx, part + 1, page, set + 1, location));
            expect(unadvised(part, 2 * page));
        }
    }
    must(selv_free(managed, block, stream));
}

static void advice_stays_with_its_block(void) {
    char *const below = get(10, 0),
                *const block = get(10, SELV_POLICY_READ_MOSTLY | SELV_POLICY_HOST_RESIDENT),
                *const above = get(10, 0);
    must(selv_advise(ctx, block, 10, SELV_ADVISE_ACCESSED_BY, SELV_LOCATION_HOST));
    expect(!unadvised(block, 10) && unadvised(below, 10) && unadvised(above, 10));
    must(selv_free(managed, block, stream));
    void *again = get(10, 0);
    expect(again == block && unadvised(again, 10));
    must(selv_free(managed, again, stream));
    again = get(10, SELV_POLICY_READ_MOSTLY);
    must(selv_realloc(managed, 3 * page, stream, &again));
    expect(hints_on(again, 3 * page).read_mostly);
    must(selv_free(managed, again, stream));
    must(selv_free(managed, below, stream));
    must(selv_free(managed, above, stream));
}

static void parts_of_arrays_are_hinted(void) {
    char *data = NULL;
    selv_array *array = array_with(0, SELV_SOA, &data);
    SELV_VIEW(cell) v;
    must(selv_array_view(array, &cell_record, &v.view));
    must(selv_array_advise(array, &SELV_PART(.member = SELV_MEMBER(cell, u[1])), SELV_ADVISE_READ_MOSTLY, 0));
    expect(hints_on(&SELV_AT1(v, 0, u[1]), CELLS * sizeof(double)).read_mostly);
    expect(unadvised(&SELV_AT1(v, CELLS / 2, u[0]), 8) && unadvised(&SELV_AT1(v, CELLS / 2, u[2]), 8));
    must(selv_array_prefetch(array, NULL, SELV_LOCATION_HOST, stream));
    must(selv_array_prefetch(array,
                             &SELV_PART(.member = SELV_MEMBER(cell, u), .box = &(selv_box){{0}, {CELLS / 4}}),
                             SELV_LOCATION_DEVICE, stream));
    expect(hints_on(&SELV_AT1(v, 0, u[2]), CELLS / 4 * sizeof(double)).last_prefetch == ctx_info.device);
    expect(hints_on(&SELV_AT1(v, CELLS / 2, u[1]), 8).last_prefetch == SELV_LOCATION_HOST);
    expect(hints_on(&SELV_AT1(v, 0, rho), 8).last_prefetch == SELV_LOCATION_HOST);
    must(selv_array_release(array));
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout += 2) {
        array = array_with(0, layout, &data);
        must(selv_array_advise(array, &SELV_PART(.box = &(selv_box){{CELLS / 2}, {CELLS}}),
                               SELV_ADVISE_READ_MOSTLY, 0));
        expect(hints_on(data + CELLS / 2 * sizeof(cell), CELLS / 2 * sizeof(cell)).read_mostly &&
               unadvised(data + CELLS / 4 * sizeof(cell), 1));
        must(selv_array_release(array));
    }
}

static void policies_are_applied(void) {
    /* On fresh pages: after a prefetch over several earlier ones, CUDA may still report one of those. */
    must(selv_allocator_trim(managed, 0));
    const size_t bytes = CELLS * sizeof(cell);
    char *data = NULL;
    selv_array *array = array_with(SELV_POLICY_DEVICE_RESIDENT, SELV_AOS, &data), *twin = NULL;
    selv_array_info info = SELV_INIT(selv_array_info);
    expect(hints_on(data, bytes).preferred_location == ctx_info.device);
    expect(hints_on(data, bytes).last_prefetch == ctx_info.device);
    must(selv_array_clone(array, NULL, &twin));
    must(selv_array_query(twin, &info));
    expect(hints_on(info.data, bytes).preferred_location == ctx_info.device);
    must(selv_array_release(twin));
    must(selv_array_clone(array, &SELV_CLONE(.policy = SELV_POLICY_NONE), &twin));
    must(selv_array_query(twin, &info));
    expect(unadvised(info.data, bytes));
    must(selv_array_release(twin));
    must(selv_array_release(array));
    array = array_with(SELV_POLICY_HOST_RESIDENT, SELV_AOS, &data);
    expect(hints_on(data, bytes).preferred_location == SELV_LOCATION_HOST &&
           hints_on(data, bytes).accessed_by_device);
    must(selv_array_release(array));
    for (unsigned policy = 0; policy <= SELV_POLICY_PREFETCH; policy += SELV_POLICY_PREFETCH) {
        array = array_with(policy, SELV_AOS, &data);
        must(selv_array_prefetch(array, NULL, SELV_LOCATION_HOST, stream));
        must(label_cells(stream, selv_range_1d(1), array, 0));
        expect(hints_on(data, bytes).last_prefetch == (policy ? ctx_info.device : SELV_LOCATION_HOST));
        must(selv_array_release(array));
    }
}

static void hints_reach_inner_arrays(void) {
    char *data[2];
    selv_array *inner[] = {array_with(0, SELV_AOS, &data[0]), array_with(0, SELV_AOS, &data[1]), NULL},
               *outer = NULL;
    selv_array_info info = SELV_INIT(selv_array_info);
    must(selv_array_clone(inner[0], &SELV_CLONE(.space = SELV_SPACE_DEVICE), &inner[2]));
    must(selv_array_create_nested(
        ctx, inner, 3, &SELV_ARRAY(.space = SELV_SPACE_MANAGED, .policy = SELV_POLICY_PREFETCH), &outer));
    must(selv_array_query(outer, &info));
    must(selv_array_advise(outer, &SELV_PART(.shallow = 1), SELV_ADVISE_READ_MOSTLY, 0));
    expect(hints_on(info.data, info.bytes).read_mostly && unadvised(data[0], 1) && unadvised(data[1], 1));
    must(selv_array_advise(outer, &SELV_PART(.box = &(selv_box){{1}, {3}}), SELV_ADVISE_READ_MOSTLY, 0));
    expect(unadvised(data[0], 1) && hints_on(data[1], CELLS * sizeof(cell)).read_mostly);
    must(selv_array_prefetch(outer, NULL, SELV_LOCATION_HOST, stream));
    for (int n = 0; n < 2; n++)
        expect(hints_on(data[n], CELLS * sizeof(cell)).last_prefetch == SELV_LOCATION_HOST);
    must(number_rows(stream, selv_range_1d(1), outer));
    for (int n = 0; n < 2; n++)
        expect(hints_on(data[n], CELLS * sizeof(cell)).last_prefetch == ctx_info.device);
    for (int n = 0; n < 3; n++) must(selv_array_release(inner[n]));
    must(selv_array_release(outer));
}

static void bad_hints_are_refused(void) {
    char *const block = get(100, 0);
    void *none = NULL;
    refused(selv_prefetch(block + 50, 51, SELV_LOCATION_HOST, stream), SELV_ERR_ARGUMENT,
            "past the end of the block");
    refused(selv_prefetch(&none, 8, SELV_LOCATION_HOST, stream), SELV_ERR_ARGUMENT, "not managed memory");
    refused(selv_prefetch(block, 1, 99, stream), SELV_ERR_ARGUMENT, "location is 99");
    refused(selv_advise(ctx, block, 1, (selv_advice)0, 0), SELV_ERR_ARGUMENT, "not a selv_advice");
    refused(selv_alloc(managed, 1,
                       &SELV_BLOCK(.policy = SELV_POLICY_HOST_RESIDENT | SELV_POLICY_DEVICE_RESIDENT), NULL,
                       &none),
            SELV_ERR_ARGUMENT, "on the host, and also");
    refused(selv_alloc(selv_context_allocator(ctx, SELV_SPACE_DEVICE), 1,
                       &SELV_BLOCK(.policy = SELV_POLICY_READ_MOSTLY), NULL, &none),
            SELV_ERR_ARGUMENT, "is for managed memory");
    must(selv_free(managed, block, stream));
    refused(selv_advise(ctx, block, 1, SELV_ADVISE_READ_MOSTLY, 0), SELV_ERR_ARGUMENT, "not in a live block");
}

/* Only ever on the simulated device: on a real card, oversubscription can hang the driver. */
static void oversubscription_needs_consent(void) {
    for (selv_choice consent = SELV_AUTO; consent <= SELV_YES; consent++) {
        selv_context *small = NULL;
        void *plain = NULL, *first = NULL, *more = NULL;
        setenv("SELV_STRICT_MEMORY", "8M", 1);
        must(selv_context_create(&SELV_CONTEXT(.backend = "strict", .oversubscribe = consent), &small));
        unsetenv("SELV_STRICT_MEMORY");
        selv_allocator *const pool = selv_context_allocator(small, SELV_SPACE_MANAGED),
                              *const device = selv_context_allocator(small, SELV_SPACE_DEVICE);
        /* Of 8 MiB, 2 are device memory and 4 are managed but not yet touched. */
        must(selv_alloc(device, 1 << 20, NULL, NULL, &plain));
        must(selv_alloc(pool, 3 << 20, NULL, NULL, &first));
        const selv_status status = selv_alloc(pool, 3 << 20, NULL, NULL, &more);
        if (consent) must(status);
        if (!consent) refused(status, SELV_ERR_MEMORY, "2097152 bytes free; SELV_OVERSUBSCRIBE=yes");
        must(selv_context_destroy(small));
    }
}

static void its_absence_is_clear(void) {
    void *none = NULL;
    refused(selv_alloc(managed, 1, NULL, NULL, &none), SELV_ERR_UNAVAILABLE, "has no managed memory");
}

int main(void) {
    start();
    managed = selv_context_allocator(ctx, SELV_SPACE_MANAGED);
    page = (size_t)sysconf(_SC_PAGESIZE);
    const bool hints = ctx_info.managed_hints;
    if (!ctx_info.managed) {
        test(its_absence_is_clear, "a back end without managed memory says so");
        return done();
    }
    test(both_sides_reach_it, "host and kernel share managed memory, and a query says whether hints act");
    test(bad_hints_are_refused,
         "hints outside a live managed block, and policies that conflict, are refused");
    test_if(hints, "no hints here", advice_is_set_and_unset,
            "prefetch and every advice take effect on their pages alone, and are unset");
    test_if(hints, "no hints here", advice_stays_with_its_block,
            "advice reaches no neighbour and does not outlive a free");
    test_if(hints, "no hints here", parts_of_arrays_are_hinted,
            "a member or a range of an array is hinted alone");
    test_if(hints, "no hints here", policies_are_applied,
            "policies are applied at creation, inherited, and prefetch before a launch");
    test_if(hints, "no hints here", hints_reach_inner_arrays,
            "hints and the prefetch policy reach nested arrays, unless told not to");
    test_if(backend_is("strict"), "only on strict", oversubscription_needs_consent,
            "managed memory beyond the device's is refused unless asked for");
    return done();
}
