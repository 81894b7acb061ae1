#include "support/cells.h"

enum { ROWS = 7, TOTAL = 80 };
static const int64_t sizes[ROWS] = {0, 3, 40, 0, 0, 37, 0}, offsets[ROWS + 1] = {0, 0, 3, 43, 43, 43, 80, 80};

static selv_jagged_info rows_of(const selv_jagged *jagged) {
    selv_jagged_info info = SELV_INIT(selv_jagged_info);
    must(selv_jagged_query(jagged, &info));
    return info;
}

/* On the host by rows, and in a kernel by flat index and by row and column. */
static void expect_standard(const selv_jagged *jagged) {
    int64_t got[ROWS], starts[ROWS + 1];
    must(selv_jagged_sizes(jagged, got, stream));
    must(selv_array_export(selv_jagged_offsets(jagged), NULL, starts, stream));
    expect(memcmp(got, sizes, sizeof got) == 0 && memcmp(starts, offsets, sizeof starts) == 0);
    expect(rows_of(jagged).rows == ROWS && rows_of(jagged).full &&
           holds_line(selv_jagged_flat(jagged), 1, TOTAL));
    for (int64_t r = 0; r < ROWS; r++) {
        selv_box box;
        selv_array *row = NULL;
        must(selv_jagged_row(jagged, r, &box, stream));
        must(selv_array_slice(selv_jagged_flat(jagged), &box, &row));
        expect(holds_line(row, offsets[r] + 1, sizes[r]));
        must(selv_array_release(row));
    }
    if (about(selv_jagged_flat(jagged)).space == SELV_SPACE_HOST) return;
    int64_t weighted = 0, wanted = 0;
    int disagreements = -1;
    must(weigh_rows(stream, selv_jagged_rows(jagged), jagged, &weighted, &disagreements));
    for (int64_t r = 0; r < ROWS; r++)
        for (int64_t c = 0; c < sizes[r]; c++) wanted += (r + 1) * (c + 1) * (offsets[r] + c + 1);
    expect(weighted == wanted && disagreements == 0);
}

static void every_source_gives_the_same(void) {
    cell *const cells = cells_from(1, TOTAL);
    const void *contents[ROWS];
    for (int r = 0; r < ROWS; r++) contents[r] = sizes[r] ? cells + offsets[r] : NULL;
    EACH_FORM(as) {
        selv_jagged *made[5] = {NULL};
        selv_array *const flat = line_of(as, 1, TOTAL);
        selv_array_options plain = SELV_ARRAY(.record = &cell_record, .layout = as.layout, .space = as.space),
                           filled = plain;
        filled.structs = cells, filled.extent[0] = TOTAL;
        must(selv_jagged_create(ctx, &SELV_ROWS(.count = ROWS, .sizes = sizes), &filled, &made[0]));
        must(selv_jagged_create(ctx, &SELV_ROWS(.count = ROWS, .offsets = offsets), &filled, &made[1]));
        must(selv_jagged_create(ctx, &SELV_ROWS(.count = ROWS, .sizes = sizes, .row_structs = contents),
                                &plain, &made[2]));
        must(selv_jagged_create_over(flat, &SELV_ROWS(.count = ROWS, .offsets = offsets), stream, &made[3]));
        must(selv_jagged_clone(made[0], &SELV_CLONE(.layout = SELV_AOSOA, .space = SELV_SPACE_DEVICE),
                               &made[4]));
        must(selv_jagged_convert(made[1], as.layout % 3 + 1, stream));
        expect(selv_jagged_flat(made[3]) == flat && about(selv_jagged_flat(made[2])).layout == as.layout);
        refused(selv_array_resize(flat, &(int64_t){1}, stream), SELV_ERR_STATE, "in use");
        must(selv_array_release(flat));
        for (size_t n = 0; n < LENGTH(made); n++) {
            expect_standard(made[n]);
            must(selv_jagged_release(made[n]));
        }
    }
    free(cells);
}

static void built_on_the_device(void) {
    enum { MANY = 30000 };
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *counts = NULL;
        selv_jagged *jagged = NULL;
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {MANY}), &counts));
        must(count_rows(stream, selv_array_owned(counts), counts, 5));
        must(selv_jagged_create(ctx, &SELV_ROWS(.counts = counts),
                                &SELV_ARRAY(.record = &cell_record, .layout = layout, .stream = stream),
                                &jagged));
        for (int period = 5; period > 0; period -= 2) {
            must(count_rows(stream, selv_array_owned(counts), counts, period));
            const void *const data = about(selv_jagged_flat(jagged)).data;
            if (period < 5) must(selv_jagged_reshape(jagged, &SELV_ROWS(.counts = counts), stream));
            must(fill_rows(stream, selv_jagged_rows(jagged), jagged));
            cell *const cells = cells_in(selv_jagged_flat(jagged));
            int64_t n = 0;
            for (int64_t r = 0; r < MANY; r++)
                for (int64_t c = 0; c < r % period; c++)
                    expect(n < rows_of(jagged).room && cells[n++].id == 10 * r + c);
            expect(n == rows_of(jagged).room && about(selv_jagged_flat(jagged)).data == data);
            free(cells);
        }
        must(selv_jagged_release(jagged));
        must(selv_array_release(counts));
    }
}

/* The item n goes to the row n^2 mod 11, so some rows get none. Gives the items that are there. */
static int64_t check_items(const selv_jagged *jagged, int64_t items) {
    char *const seen = t_calloc((size_t)items, 1);
    cell *const cells = cells_in(selv_jagged_flat(jagged));
    int64_t found = 0;
    for (int64_t r = 0; r < 11; r++) {
        selv_box box;
        must(selv_jagged_row(jagged, r, &box, stream));
        for (int64_t n = box.lo[0]; n < box.hi[0]; n++, found++) {
            const int64_t id = cells[n].id;
            expect(id >= 0 && id < items && id * id % 11 == r && cells[n].u[2] == (double)id && !seen[id]++);
        }
    }
    free(seen), free(cells);
    return found;
}

static void appends_overflow_and_compact(void) {
    enum { ITEMS = 11000 };
    EACH_FORM(as) {
        selv_jagged *jagged = NULL, *moved = NULL;
        int64_t dropped = -1, got[11];
        const selv_space space = as.space == SELV_SPACE_HOST ? SELV_SPACE_DEVICE : as.space;
        must(selv_jagged_create(ctx, &SELV_ROWS(.count = 11, .each = 1500, .empty = 1),
                                &SELV_ARRAY(.record = &cell_record, .layout = as.layout, .space = space),
                                &jagged));
        must(append_items(stream, selv_range_1d(ITEMS), jagged));
        must(selv_jagged_overflow(jagged, &dropped, stream));
        must(selv_jagged_sizes(jagged, got, stream));
        expect(dropped == 5L * 500 && got[0] == 1000 && got[1] == 1500 && got[2] == 0 &&
               check_items(jagged, ITEMS) == ITEMS - dropped);
        must(selv_jagged_clone(jagged, &SELV_CLONE(.space = as.space), &moved));
        must(selv_jagged_compact(moved, stream));
        expect(rows_of(moved).full && rows_of(moved).room == ITEMS - dropped &&
               check_items(moved, ITEMS) == ITEMS - dropped);
        must(selv_jagged_release(moved));
        must(selv_jagged_make_room(jagged, 1, stream));
        expect(!rows_of(jagged).full && rows_of(jagged).room == ITEMS + 11 &&
               check_items(jagged, ITEMS) == ITEMS - dropped);
        for (int round = 0; round < 2; round++) {
            must(selv_jagged_clear(jagged, stream));
            must(append_items(stream, selv_range_1d(ITEMS), jagged));
            must(selv_jagged_overflow(jagged, &dropped, stream));
            must(selv_jagged_compact(jagged, stream));
            expect(dropped == 0 && rows_of(jagged).room == ITEMS && check_items(jagged, ITEMS) == ITEMS);
        }
        must(append_items(stream, selv_range_1d(3), jagged));
        must(selv_jagged_overflow(jagged, &dropped, stream));
        expect(dropped == 3 && check_items(jagged, ITEMS) == ITEMS);
        must(selv_jagged_release(jagged));
    }
}

static void bad_rows_are_refused(void) {
    const selv_array_options plain = SELV_ARRAY(.record = &cell_record);
    selv_array *const flat = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, TOTAL), *counts = NULL,
                      *row = NULL;
    selv_jagged *jagged = NULL;
    selv_box box;
    cell few[3] = {{0}};
    refused(selv_jagged_create(ctx, &SELV_ROWS(.count = ROWS, .sizes = sizes),
                               &SELV_ARRAY(.record = &cell_record, .extent = {3}, .structs = few), &jagged),
            SELV_ERR_ARGUMENT, "add up to 80 elements, but the flat array has 3");
    refused(selv_jagged_create_over(flat, &SELV_ROWS(.count = 3, .sizes = sizes), stream, &jagged),
            SELV_ERR_ARGUMENT, "add up to 43");
    refused(selv_jagged_create(ctx, &SELV_ROWS(.count = 3, .sizes = (int64_t[]){1, -1, -2}), &plain, &jagged),
            SELV_ERR_ARGUMENT, "row 1 is negative");
    refused(selv_jagged_create(ctx, &SELV_ROWS(.count = 2, .sizes = (int64_t[]){INT64_MAX, INT64_MAX}),
                               &plain, &jagged),
            SELV_ERR_ARGUMENT, "far too large");
    refused(selv_jagged_create(ctx, &SELV_ROWS(.count = 2, .offsets = (int64_t[]){0, 5, 4}), &plain, &jagged),
            SELV_ERR_ARGUMENT, "row 1 is negative");
    refused(selv_jagged_create(ctx, &SELV_ROWS(.count = 1, .offsets = (int64_t[]){1, 5}), &plain, &jagged),
            SELV_ERR_ARGUMENT, "is not 0");
    refused(
        selv_jagged_create(ctx, &SELV_ROWS(.count = 1, .sizes = sizes, .offsets = offsets), &plain, &jagged),
        SELV_ERR_ARGUMENT, "more than one");
    refused(selv_jagged_create(ctx, &SELV_ROWS(.count = 1, .each = 2, .row_structs = (const void *[]){NULL}),
                               &plain, &jagged),
            SELV_ERR_ARGUMENT, "row_structs[0] is NULL");
    refused(selv_jagged_create(ctx, &SELV_ROWS(.count = -1), &plain, &jagged), SELV_ERR_ARGUMENT,
            "rows->count is -1");
    refused(selv_jagged_create(ctx, &SELV_ROWS(.counts = flat, .member = SELV_MEMBER(cell, rho)), &plain,
                               &jagged),
            SELV_ERR_ARGUMENT, "not an integer");
    refused(selv_jagged_create(ctx, NULL, &SELV_ARRAY(.record = &cell_record, .ghost = {1}), &jagged),
            SELV_ERR_ARGUMENT, "ghosts");
    expect(!jagged);
    must(selv_jagged_create_over(flat, &SELV_ROWS(.count = ROWS, .sizes = sizes), stream, &jagged));
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {3}, .structs = (int32_t[]){4, 4, -4}),
        &counts));
    refused(selv_jagged_reshape(jagged, &SELV_ROWS(.counts = counts), stream), SELV_ERR_ARGUMENT,
            "row 2 is negative");
    refused(selv_jagged_row(jagged, ROWS, &box, stream), SELV_ERR_ARGUMENT, "row is 7");
    must(selv_array_slice(flat, &(selv_box){{0}, {3}}, &row));
    refused(selv_jagged_make_room(jagged, 2, stream), SELV_ERR_STATE, "in use by a slice");
    expect_standard(jagged);
    must(selv_array_release(row));
    must(selv_jagged_release(jagged));
    must(selv_array_release(counts));
    must(selv_array_release(flat));
}

/* Another stream writes, which nothing orders after work that the reshape might have left queued. */
static void a_reshape_is_complete_on_return(void) {
    selv_stream *other = NULL;
    must(selv_stream_create(ctx, &other));
    EACH_FORM(as) {
        selv_jagged *jagged = NULL;
        cell *const cells = cells_from(1, 1000);
        must(selv_jagged_create(ctx, &SELV_ROWS(.count = 32, .each = 1),
                                &SELV_ARRAY(.record = &cell_record, .layout = as.layout, .space = as.space),
                                &jagged));
        refused(selv_jagged_make_room(jagged, INT64_C(1) << 56, stream), SELV_ERR_OVERFLOW, "too many");
        must(selv_jagged_reshape(jagged, &SELV_ROWS(.count = 2, .each = 500), stream));
        must(selv_array_import(selv_jagged_flat(jagged), NULL, cells, other));
        must(selv_jagged_make_room(jagged, 400, stream));
        must(selv_jagged_compact(jagged, stream));
        expect(holds_line(selv_jagged_flat(jagged), 1, 1000));
        must(selv_jagged_release(jagged));
        free(cells);
    }
    must(selv_stream_destroy(other));
}

static void no_rows_and_no_elements(void) {
    for (int64_t rows = 0; rows <= 3; rows += 3) {
        selv_jagged *jagged = NULL;
        int64_t weighted = -1, got[3] = {9, 9, 9};
        int disagreements = -1;
        must(
            selv_jagged_create(ctx, &SELV_ROWS(.count = rows), &SELV_ARRAY(.record = &cell_record), &jagged));
        must(weigh_rows(stream, selv_jagged_rows(jagged), jagged, &weighted, &disagreements));
        must(selv_jagged_make_room(jagged, 2, stream));
        expect(rows_of(jagged).room == 2 * rows);
        must(selv_jagged_compact(jagged, stream));
        must(selv_jagged_sizes(jagged, got, stream));
        must(selv_jagged_retain(jagged));
        expect(weighted == 0 && rows_of(jagged).room == 0 && rows_of(jagged).references == 2 &&
               got[2] == (rows ? 0 : 9));
        must(selv_jagged_release(jagged));
        must(selv_jagged_release(jagged));
    }
}

static void hints_reach_the_rows(void) {
    selv_jagged *jagged = NULL;
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = ROWS, .sizes = sizes),
                            &SELV_ARRAY(.record = &cell_record, .space = SELV_SPACE_MANAGED), &jagged));
    must(selv_jagged_advise(jagged, SELV_ADVISE_READ_MOSTLY, 0));
    must(selv_jagged_prefetch(jagged, SELV_LOCATION_HOST, stream));
    must(selv_stream_synchronize(stream));
    for (int n = 0; n < 2; n++) {
        selv_hints hints = SELV_INIT(selv_hints);
        must(selv_hints_query(ctx, about(n ? selv_jagged_offsets(jagged) : selv_jagged_flat(jagged)).data, 8,
                              &hints));
        expect(hints.read_mostly && hints.last_prefetch == SELV_LOCATION_HOST);
    }
    must(selv_jagged_release(jagged));
}

int main(void) {
    start();
    test(every_source_gives_the_same,
         "sizes, offsets, row pointers, an existing array and a clone give the same rows");
    test(built_on_the_device,
         "rows are counted, scanned and filled on the device, and reshaped in the same memory");
    test(appends_overflow_and_compact,
         "appends fill the room, the rest are counted, and rows are widened and compacted");
    test(bad_rows_are_refused, "lengths that are negative or do not add up are refused, and change nothing");
    test(a_reshape_is_complete_on_return,
         "a reshape that grows leaves no work behind, and absurd room is refused");
    test(no_rows_and_no_elements, "a jagged array may have no rows, or only empty ones");
    test_if(ctx_info.managed_hints, "no hints here", hints_reach_the_rows,
            "hints reach a jagged array's elements and rows");
    return done();
}
