/* Arguments that overlap: the result is right, or the call is refused. */
#include "support/cells.h"

enum { COUNT = 300, PART = 200, SHIFT = 37 };

static selv_array *slice_of(selv_array *parent, selv_box box) {
    selv_array *slice = NULL;
    must(selv_array_slice(parent, &box, &slice));
    return slice;
}

/* Whether a line from 1 is as if its PART cells from `from` had been copied to `to` through a temporary. */
static bool was_moved(const selv_array *line, int64_t to, int64_t from) {
    cell *const cells = cells_in(line);
    bool right = true;
    for (int64_t n = 0; n < COUNT; n++)
        right &= is_cell(&cells[n], 1 + (n >= to && n < to + PART ? n - to + from : n));
    free(cells);
    return right;
}

static void slices_are_copied_either_way(void) {
    EACH_FORM(as) {
        for (int trial = 0; trial < 4; trial++) {
            const int64_t at = trial % 2 ? SHIFT : 0, source = SHIFT - at;
            selv_array *const line = line_of(as, 1, COUNT);
            selv_array *const to = slice_of(line, (selv_box){{at}, {at + PART}});
            selv_array *const from = slice_of(line, (selv_box){{source}, {source + PART}});
            must(trial < 2 ? selv_array_copy(to, from, stream)
                           : selv_array_copy_member(to, SELV_WHOLE, from, SELV_WHOLE, stream));
            expect(was_moved(line, at, source));
            must(selv_array_release(to));
            must(selv_array_release(from));
            must(selv_array_release(line));
        }
    }
}

/* The slice takes in ghosts, so it has the parent's extents, and lies one cell lower on both axes. */
static void a_slice_is_copied_to_its_parent(void) {
    enum { NI = 40, NJ = 5 };
    cell *const cells = cells_from(1, (int64_t)NI * NJ);
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *parent = NULL;
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &cell_record, .extent = {NI, NJ}, .ghost = {1, 1},
                                           .layout = layout, .structs = cells),
                               &parent));
        selv_array *const slice = slice_of(parent, (selv_box){{-1, -1}, {NI - 1, NJ - 1}});
        must(selv_array_copy(parent, slice, stream));
        cell *const got = cells_in(parent);
        for (int n = 0; n < NI * NJ; n++) expect(is_cell(&got[n], n % NI && n >= NI ? n - NI : 0));
        free(got);
        must(selv_array_release(slice));
        must(selv_array_release(parent));
    }
    free(cells);
}

static void aliases_are_noticed(void) {
    selv_array *const line = line_of((form){SELV_AOS, SELV_SPACE_DEVICE}, 1, COUNT), *alias = NULL;
    selv_array *const start = slice_of(line, (selv_box){{0}, {PART}});
    const selv_buffer later = {.data = (cell *)about(line).data + SHIFT};
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .extent = {PART},
                                       .adopt = &SELV_ADOPTION(.buffers = &later, .count = 1)),
                           &alias));
    must(selv_array_copy(alias, start, stream));
    expect(was_moved(line, SHIFT, 0));
    refused(selv_copy(later.data, about(line).data, PART * sizeof(cell), stream), SELV_ERR_ARGUMENT,
            "overlap");
    must(selv_array_release(alias));
    must(selv_array_release(start));
    must(selv_array_release(line));
}

static void structs_may_be_the_arrays_own(void) {
    for (int in = 0; in < 2; in++) {
        selv_array *const line = line_of((form){SELV_AOS, pinned_or(SELV_SPACE_HOST)}, 1, COUNT);
        cell *const own = about(line).data;
        must(in ? selv_array_import(line, &(selv_box){{SHIFT}, {SHIFT + PART}}, own, stream)
                : selv_array_export(line, &(selv_box){{0}, {PART}}, own + SHIFT, stream));
        expect(was_moved(line, SHIFT, 0));
        must(selv_array_release(line));
    }
}

static void a_scan_reads_before_it_writes(void) {
    const selv_member id = SELV_MEMBER(cell, id);
    selv_array *const line = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, COUNT);
    selv_array *const to = slice_of(line, (selv_box){{SHIFT}, {SHIFT + PART}});
    selv_array *const from = slice_of(line, (selv_box){{0}, {PART}});
    int64_t sums[PART];
    must(selv_array_scan(to, id, from, id, SELV_SCAN_INCLUSIVE, stream));
    must(selv_array_export_member(to, id, NULL, sums, stream));
    for (int64_t n = 1; n <= PART; n++) expect(sums[n - 1] == n * (n + 1) / 2);
    must(selv_array_release(to));
    must(selv_array_release(from));
    must(selv_array_release(line));
}

/* Adopts the coordinates of PART points, which begin at these floats of one block and lie `step` floats
 * apart. */
static selv_status adopt_points(int x, int y, int step) {
    static float block[2 * PART];
    const int64_t stride = step * (int64_t)sizeof *block;
    const selv_buffer buffers[] = {{.data = block + x, .member = SELV_MEMBER(point, x), .stride = {stride}},
                                   {.data = block + y, .member = SELV_MEMBER(point, y), .stride = {stride}}};
    selv_array *array = NULL;
    const selv_status status =
        selv_array_create(ctx,
                          &SELV_ARRAY(.record = &point_record, .extent = {PART}, .space = SELV_SPACE_HOST,
                                      .adopt = &SELV_ADOPTION(.buffers = buffers, .count = 2)),
                          &array);
    must(selv_array_release(array));
    return status;
}

static void adopted_buffers_may_only_interleave(void) {
    must(adopt_points(0, PART, 1));
    must(adopt_points(1, 0, 2));
    refused(adopt_points(0, 0, 1), SELV_ERR_ARGUMENT, "the same memory");
    refused(adopt_points(0, 0, 2), SELV_ERR_ARGUMENT, "the same memory");
    refused(adopt_points(0, PART - 1, 1), SELV_ERR_ARGUMENT, "the same memory");
    refused(adopt_points(1, 0, 1), SELV_ERR_ARGUMENT, "the same memory");
}

/* The last box reaches back into the first. Only `strict` compares more than 32. */
static void boxes_of_a_range_must_be_apart(void) {
    selv_box boxes[40];
    selv_array *visits = NULL;
    selv_reduction total = {.op = SELV_OP_SUM};
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {LENGTH(boxes)}), &visits));
    const int counts[] = {2, 32, backend_is("strict") ? (int)LENGTH(boxes) : 9};
    for (size_t c = 0; c < LENGTH(counts); c++) {
        for (int b = 0; b < counts[c]; b++)
            boxes[b] = (selv_box){{b % (counts[c] - 1)}, {b % (counts[c] - 1) + 1}};
        refused(visit_1d(stream, selv_range_boxes(1, boxes, counts[c]), visits), SELV_ERR_ARGUMENT,
                "two boxes of the range overlap");
    }
    must(visit_1d(stream, selv_range_boxes(1, (selv_box[]){{{0}, {5}}, {{2}, {2}}, {{5}, {7}}}, 3), visits));
    must(selv_array_reduce(visits, NULL, &total, 1, stream));
    expect(total.integer == 7);
    must(selv_array_release(visits));
}

int main(void) {
    start();
    test(slices_are_copied_either_way,
         "a copy between overlapping slices is as if it went through a temporary");
    test(a_slice_is_copied_to_its_parent, "so is one from a slice to its parent");
    test(aliases_are_noticed, "so is one to adopted memory that is the source's, and a raw copy is refused");
    test(structs_may_be_the_arrays_own, "an import or an export may be given the array's own memory");
    test(a_scan_reads_before_it_writes, "a scan between overlapping slices adds up the old values");
    test(adopted_buffers_may_only_interleave, "adopted buffers may interleave, but not overlap");
    test(boxes_of_a_range_must_be_apart, "a range whose boxes overlap is refused, and runs nothing");
    return done();
}
