/* With SELV_CHECK_BOUNDS, a view that has outlived its array's storage is caught. */
#define SELV_CHECK_BOUNDS
#include "support/cells.h"
#include "support/checked.h"

enum { COUNT = 100 };

#define is_stale(call) refused(call, SELV_ERR_BOUNDS, "make the view again")

typedef enum change { GROW, SHRINK, RESERVE, CONVERT, COMPACT, RELEASE, CHANGES } change;

static void apply(selv_array **array, change what) {
    switch (what) {
    case GROW: must(selv_array_resize(*array, (int64_t[]){10L * COUNT}, stream)); break;
    case SHRINK: must(selv_array_resize(*array, (int64_t[]){1}, stream)); break;
    case RESERVE: must(selv_array_reserve(*array, 10L * COUNT, stream)); break;
    case CONVERT: must(selv_array_convert(*array, SELV_SOA, stream)); break;
    case COMPACT:
        must(selv_array_set(*array, (int64_t[]){COUNT - 1}, &(cell){0}, stream));
        must(selv_array_compact(*array, *array, SELV_MEMBER(cell, id), NULL, stream));
        break;
    default: must(selv_array_release(*array)), *array = NULL;
    }
}

/* The id 1 goes to the element 0, by the host or by a kernel. */
static selv_status poke_through(SELV_VIEW(cell) v, bool on_host) {
    if (!on_host) return poke_view(stream, v);
    must(selv_stream_synchronize(stream));
    SELV_AT1(v, 0, id) = 1;
    return selv_stream_synchronize(stream);
}

static int64_t first_id(const selv_array *array) {
    cell first;
    must(selv_array_get(array, (int64_t[]){0}, &first, stream));
    return first.id;
}

/* The second array is likely to get the memory that the first has left. */
static void an_old_view_writes_nothing(void) {
    for (int trial = 0; trial < 2 * CHANGES; trial++) {
        const bool on_host = trial % 2;
        const form as = {SELV_AOS, on_host ? SELV_SPACE_PINNED : SELV_SPACE_DEVICE};
        selv_array *array = line_of(as, 5, COUNT);
        SELV_VIEW(cell) v = {0};
        must(trial % 4 < 2 ? selv_array_view(array, &cell_record, &v.view) : SELV_MAKE_VIEW(array, cell, &v));
        apply(&array, (change)(trial / 2));
        selv_array *const other = line_of(as, 7, COUNT);
        is_stale(poke_through(v, on_host));
        expect(holds_line(other, 7, COUNT) && (!array || first_id(array) == 5));
        if (array) {
            must(SELV_MAKE_VIEW(array, cell, &v));
            must(poke_through(v, on_host));
            expect(first_id(array) == 1);
        }
        must(selv_array_release(array));
        must(selv_array_release(other));
    }
}

static void a_view_outlives_other_calls(void) {
    selv_array *const array = line_of((form){SELV_AOS, SELV_SPACE_PINNED}, 5, COUNT);
    selv_array *const other = line_of((form){SELV_AOS, SELV_SPACE_PINNED}, 5, COUNT);
    SELV_VIEW(cell) v = {0}, others = {0};
    must(SELV_MAKE_VIEW(array, cell, &v));
    must(selv_array_sort(array, SELV_MEMBER(cell, rho), NULL, stream));
    must(selv_array_resize(array, (int64_t[]){COUNT}, stream));
    must(selv_array_convert(array, SELV_AOS, stream));
    for (int64_t length = 0; length < 600; length++) {
        must(SELV_MAKE_VIEW(other, cell, &others));
        must(selv_array_resize(other, (int64_t[]){length % 2}, stream));
    }
    must(poke_through(v, true));
    expect(first_id(array) == 1);
    must(selv_array_release(array));
    must(selv_array_release(other));
}

static void new_rows_end_a_jagged_view(void) {
    selv_jagged *jagged = NULL;
    SELV_JAGGED_VIEW(cell) v = {0};
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = 2, .each = 3),
                            &SELV_ARRAY(.record = &cell_record, .space = SELV_SPACE_PINNED), &jagged));
    must(selv_jagged_view(jagged, &cell_record, &v.view, &v.rows));
    expect(SELV_ROW_SIZE(v, 1) == 3);
    must(selv_jagged_reshape(jagged, &SELV_ROWS(.count = 3, .each = 2), stream));
    expect(SELV_ROW_SIZE(v, 1) == 0);
    is_stale(selv_stream_synchronize(stream));
    must(selv_jagged_release(jagged));
}

int main(void) {
    start();
    test(an_old_view_writes_nothing,
         "a view from before a resize, a conversion or a release is caught, and writes nothing");
    test(a_view_outlives_other_calls, "a view stays valid through a sort, and while other arrays change");
    test(new_rows_end_a_jagged_view, "a view of a jagged array is caught after a reshape");
    return done();
}
