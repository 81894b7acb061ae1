/* Hand-written kernels: stride loops, views of a fixed layout, and the neutral names of the runtime. */
#include "support/cells.h"
#include "support/handwritten.h"

static void every_index_once(void) {
    static const shape shapes[] = {{{1, 1, 1}, {1, 1, 1}, 1},     {{3, 1, 1}, {33, 1, 1}, 1},
                                   {{2, 3, 2}, {5, 3, 4}, 1},     {{4, 2, 3}, {7, 2, 1}, 2},
                                   {{400, 1, 2}, {256, 1, 1}, 4}, {{8, 1, 1}, {1, 1, 64}, 8}};
    for (size_t trial = 0; trial < LENGTH(shapes) * NESTINGS * 2; trial++) {
        selv_array *visits = NULL;
        selv_reduction found[] = {{.op = SELV_OP_MIN}, {.op = SELV_OP_MAX}, {.op = SELV_OP_SUM}};
        must(selv_array_create(
            ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {157, 23}, .ghost = {1, 1}), &visits));
        must(visit_by_hand(stream, visits, (int)(trial / 2 % NESTINGS), (int)(trial % 2),
                           shapes[trial / 2 / NESTINGS]));
        const selv_box stored = selv_array_stored(visits).box;
        must(selv_array_reduce(visits, NULL, found, 2, stream));
        must(selv_array_reduce(visits, &stored, found + 2, 1, stream));
        expect(found[0].integer == 1 && found[1].integer == 1 && found[2].integer == 157L * 23);
        must(selv_array_release(visits));
    }
}

static void expect_counted(int64_t count, int is_unsigned) {
    const uint64_t visits = count > 0 ? (uint64_t)count : 0;
    selv_array *totals = NULL;
    uint64_t got[2];
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i64_record, .extent = {2}), &totals));
    must(count_by_hand(stream, totals, count, is_unsigned));
    must(selv_array_export(totals, NULL, got, stream));
    expect(got[0] == visits && got[1] == visits * (visits - 1) / 2);
    must(selv_array_release(totals));
}

static void small_counts(void) {
    expect_counted(INT32_MIN, 0);
    for (int64_t count = 0; count < 999L * 255 * 3; count += 999L * 255) {
        for (int near = -1; near <= 1; near++) expect_counted(count + near, count + near >= 0 && near);
    }
}

static void the_largest_counts(void) {
    expect_counted(INT32_MAX, 0);
    expect_counted(UINT32_MAX, 1);
}

static void fixed_views_are_checked(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *const whole = line_of((form){layout, SELV_SPACE_DEVICE}, 1, 1000), *slice = NULL;
        must(selv_array_slice(whole, &(selv_box){{13}, {990}}, &slice));
        refused(bump_by_hand(stream, slice, layout % 3 + 1), SELV_ERR_ARGUMENT, "but the view is for");
        must(bump_by_hand(stream, slice, layout));
        cell *const cells = cells_in(whole);
        for (int n = 0; n < 1000; n++)
            expect((cells[n].id -= n >= 13 && n < 990) && is_cell(&cells[n], n + 1));
        free(cells);
        must(selv_array_release(slice));
        must(selv_array_release(whole));
    }
}

/* The memory is never touched. */
static void a_narrow_view_refuses_a_huge_array(void) {
    selv_array *huge = NULL;
    SELV_FIXED_VIEW(two_bytes, SELV_AOS, int32_t) narrow;
    SELV_FIXED_VIEW(const two_bytes, SELV_AOS, int64_t) wide;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &two_bytes_record, .extent = {1 << 16, 1 << 15},
                                       .layout = SELV_AOS, .contents = SELV_CONTENTS_UNSET),
                           &huge));
    refused(SELV_MAKE_VIEW(huge, two_bytes, &narrow), SELV_ERR_OVERFLOW, "32-bit indices");
    must(SELV_MAKE_VIEW(huge, two_bytes, &wide));
    expect(&SELV_AT2(wide, 65535, 32767, high) - &SELV_AT2(wide, 0, 0, low) == (INT64_C(1) << 32) - 1);
    /* Few bytes for each element, but rows so far apart that their numbers pass 2^31. */
    selv_array *interleaved = NULL;
    SELV_FIXED_VIEW(two_bytes, SELV_SOA, int32_t) columns;
    const selv_buffer rows = {.data = about(huge).data, .stride = {1, 2048}, .scalar_stride = 1024};
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &two_bytes_record, .extent = {1024, 1200000},
                                       .adopt = &SELV_ADOPTION(.buffers = &rows, .count = 1)),
                           &interleaved));
    refused(SELV_MAKE_VIEW(interleaved, two_bytes, &columns), SELV_ERR_OVERFLOW, "32-bit indices");
    must(selv_array_release(interleaved));
    must(selv_array_release(huge));
}

static void another_back_end_is_refused(void) {
    selv_array *const array = line_of((form){SELV_AOS, SELV_SPACE_DEVICE}, 1, 3);
    refused(bump_by_hand(stream, array, SELV_AOS), SELV_ERR_ARGUMENT, "but the stream is of");
    must(selv_array_release(array));
}

static void the_runtime_has_neutral_names(void) {
    int multiprocessors = 0;
    refused(use_runtime(&multiprocessors), SELV_ERR_DEVICE, "handwritten.c:");
    expect(multiprocessors > 0 && strstr(selv_error_message(), "GetDeviceProperties"));
}

static void an_old_error_fails_nothing(void) {
    selv_array *const array = line_of((form){SELV_AOS, SELV_SPACE_DEVICE}, 1, 100000);
    selv_reduction sum = {.member = SELV_MEMBER(cell, id), .op = SELV_OP_SUM};
    double total = 0;
    leave_an_error();
    expect(!selv_array_reduce(array, NULL, &sum, 1, stream));
    leave_an_error();
    expect(!selv_array_scan(array, SELV_MEMBER(cell, id), array, SELV_MEMBER(cell, id), SELV_SCAN_INCLUSIVE,
                            stream));
    leave_an_error();
    expect(!selv_array_sort(array, SELV_MEMBER(cell, rho), NULL, stream));
    leave_an_error();
    expect(!harmonic(stream, selv_range_1d(9), &total));
    leave_an_error();
    expect(!bump_by_hand(stream, array, SELV_AOS));
    must(selv_array_release(array));
}

int main(void) {
    start();
    const bool ours = backend_is(compiled_for()), gpu = ours && selv_stream_native(stream);
    const char *const other = "they are compiled for another back end";
    test_if(ours, other, every_index_once,
            "the six loops visit each index once, in any launch shape and index width");
    test_if(ours, other, small_counts,
            "a loop is right for negative counts, and for those around a launch's size");
    test_if(gpu, "needs a GPU", the_largest_counts, "a loop is right for the largest count of its type");
    test_if(ours, other, fixed_views_are_checked,
            "a view of a fixed layout works on that layout, and refuses the others");
    test_if(gpu || backend_is("cpu"), "it would be filled", a_narrow_view_refuses_a_huge_array,
            "a view for 32-bit indices refuses 2^31 elements");
    test_if(!ours, "they are compiled for this one", another_back_end_is_refused,
            "a hand-written kernel is refused on another back end");
    test_if(gpu, "needs a GPU", the_runtime_has_neutral_names,
            "the runtime is called by neutral names, and its errors name the place");
    test_if(gpu, "needs a GPU", an_old_error_fails_nothing,
            "a harmless error that the program has left fails no algorithm or launch");
    return done();
}
