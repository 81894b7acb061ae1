/* Whole elements, reductions, atomics and checked views in users' kernels. */
#include "support/cells.h"
#include "support/checked.h"

#include <math.h>

static selv_array *block_of(selv_layout layout, int64_t ni, int ghost, const char *name) {
    cell *const cells = cells_from(1, ni * 5 * 3);
    selv_array *array = NULL;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .extent = {ni, 5, 3}, .ghost = {ghost, 1},
                                       .layout = layout, .structs = cells, .name = name),
                           &array));
    free(cells);
    return array;
}

/* The ghosts differ, so that in AoSoA the two arrays' tiles start at different cells. */
static void whole_elements_move(void) {
    for (int pair = 0; pair < 18; pair++) {
        selv_array *const in = block_of(SELV_AOS + pair % 3, 150, 0, NULL), *const out = block_of(
                                                                                SELV_AOS + pair / 3 % 3, 150,
                                                                                pair / 9 * 5, NULL);
        must(selv_array_zero(out, stream));
        must(copy_whole(stream, selv_array_owned(in), in, out));
        cell *const cells = cells_in(out), ghost;
        for (int n = 0; n < 150 * 15; n++) expect(--cells[n].id == n + 1 && is_cell(&cells[n], n + 1));
        must(selv_array_get(out, (int64_t[]){0, 5, 0}, &ghost, stream));
        expect(is_cell(&ghost, 0));
        free(cells);
        must(selv_array_release(in));
        must(selv_array_release(out));
    }
}

static void reductions_cover_any_range(void) {
    selv_box boxes[40];
    for (int64_t b = 0; b < 40; b++)
        boxes[b] = (selv_box){{b * 30, 0, 0}, {b * 30 + b % 7 * 5, 5, 1 + b % 3}};
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *const array = block_of(layout, 1200, 1, NULL);
        for (int count = 0; count <= 40; count += count < 2 ? 1 : 19) {
            double sum = -1, wanted[4] = {0, INFINITY, INT16_MIN, 0};
            float least = 0;
            int16_t most[2] = {0, 7};
            uint64_t cells = 9;
            must(statistics(stream, selv_range_boxes(3, boxes, count), array, &sum, &least, most, &cells));
            for (const selv_box *box = boxes; box < boxes + count; box++)
                for (int64_t row = 0; row < 5 * box->hi[2]; row++)
                    for (int64_t i = box->lo[0]; i < box->hi[0]; i++) {
                        const cell c = cell_of(1 + i + 1200 * row);
                        wanted[0] += c.rho, wanted[1] = fmin(wanted[1], c.corner[0].y),
                                            wanted[2] = fmax(wanted[2], c.tensor[0][0]), wanted[3]++;
                    }
            expect(sum == wanted[0] && least == wanted[1] && most[0] == wanted[2] && most[1] == 7 &&
                   (double)cells == wanted[3]);
        }
        must(selv_array_release(array));
    }
    refused(harmonic(stream, selv_range_1d(1), NULL), SELV_ERR_ARGUMENT, "harmonic: sum is NULL");
}

/* More cells than a GPU's launch has threads. The script compares the printed bits between numbers of
 * threads. */
static void sums_are_reproducible(void) {
    const selv_range range = selv_range_3d(301, 77, 99);
    double first = 0, again = 0;
    long double wanted = 0;
    selv_array *value = NULL;
    for (int64_t n = 0; n < 301L * 77 * 99; n++)
        wanted += 1.0 / (double)(1 + label_of(n % 301, n / 301 % 77, n / 301 / 77));
    must(harmonic(stream, range, &first));
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &selv_f64_record), &value));
    for (int round = 0; round < 3; round++) {
        must(harmonic(stream, range, selv_value_address(value)));
        must(selv_value_get(value, &again, stream));
        expect(again == first && fabsl(first / wanted - 1) < 1e-12);
    }
    printf("# bits %a\n", first);
    must(selv_array_release(value));
}

/* As a float, 2^24 + 1 is 2^24 again. Every sum here is exact as a double. */
static void floats_are_summed_as_doubles(void) {
    enum { COUNT = 100001 };
    selv_array *value = NULL;
    float sums[] = {-1, -1, -1, -1};
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &selv_f32_record), &value));
    must(sum_floats(stream, selv_range_1d(COUNT), 0x1p24F, 1, &sums[0]));
    must(sum_floats(stream, selv_range_1d(COUNT), 0x1p24F, 1, selv_value_address(value)));
    must(selv_value_get(value, &sums[1], stream));
    must(sum_floats(stream, selv_range_1d(COUNT), 0.1F, 0.1F, &sums[2]));
    must(sum_floats(stream, selv_range_1d(0), 1, 1, &sums[3]));
    expect(sums[0] == 0x1p24F + (COUNT - 1) && sums[1] == sums[0]);
    expect(sums[2] == (float)(COUNT * (double)0.1F) && sums[3] == 0);
    must(selv_array_release(value));
}

static void a_device_result_does_not_wait(void) {
    void *pinned = NULL;
    must(selv_alloc(selv_context_allocator(ctx, SELV_SPACE_PINNED), sizeof(double), &SELV_BLOCK(.zero = 1),
                    NULL, &pinned));
    must(harmonic(stream, selv_range_1d(2), pinned));
    expect(*(double *)pinned == 0);
    must(selv_stream_synchronize(stream));
    expect(*(double *)pinned == 1.5);
    must(selv_free(selv_context_allocator(ctx, SELV_SPACE_PINNED), pinned, NULL));
}

static void atomics_lose_nothing(void) {
    enum { N = 16000 };
    selv_array *all = NULL, *taken = NULL;
    selv_reduction range[] = {{.op = SELV_OP_MIN}, {.op = SELV_OP_MAX}};
    int64_t swapped = 0;
    tally t;
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &tally_record), &all));
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {N}), &taken));
    must(contend(stream, selv_range_1d(N), all, taken, &swapped));
    must(selv_value_get(all, &t, stream));
    must(selv_array_reduce(taken, NULL, range, 2, stream));
    const int64_t triangle = (int64_t)N * (N - 1) / 2;
    expect(t.count == N && range[0].integer == 1 && range[1].integer == 1 && t.least == 6 - N &&
           t.sum == -(triangle << 32));
    expect(t.most == (uint64_t)(N - 1) << 50 && t.halves == N / 2.0 && t.quarters == N / 4.0 &&
           t.lowest == 2 - N);
    expect(swapped + t.last == triangle && t.winners == 1 && t.winner >= 1 && t.winner <= N);
    must(selv_array_release(all));
    must(selv_array_release(taken));
}

static void bounds_name_array_and_index(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *const array = block_of(layout, 8, 2, "density");
        refused(poke(stream, array, 10, 0, 0), SELV_ERR_BOUNDS,
                "poke: the index (10, 0, 0) is outside \"density\", whose first cell is (-2, -1, 0) and last "
                "(9, 5, 2)");
        refused(poke(stream, array, 0, -2, 1), SELV_ERR_BOUNDS, "(0, -2, 1)");
        refused(poke(stream, array, 0, 0, INT64_C(1) << 40), SELV_ERR_BOUNDS, "(0, 0, 1099511627776)");
        must(poke(stream, array, -2, -1, 0));
        must(poke(stream, array, 9, 5, 2));
        expect(holds_line(array, 1, 120));
        must(selv_array_release(array));
    }
}

static void bounds_hold_in_other_containers(void) {
    selv_array *vector = NULL, *nested = NULL, *line = line_of((form){SELV_SOA, SELV_SPACE_PINNED}, 1, 5);
    selv_jagged *jagged = NULL;
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &selv_f64_vector_record, .components = 3, .extent = {2}, .name = "v"),
        &vector));
    must(poke_component(stream, vector, 2));
    refused(poke_component(stream, vector, 3), SELV_ERR_BOUNDS,
            "byte 24 is outside the 24 bytes of an element of \"v\"");
    must(selv_jagged_create_over(line, &SELV_ROWS(.count = 2, .sizes = (int64_t[]){2, 3}), stream, &jagged));
    refused(poke_row(stream, jagged, 0, 2), SELV_ERR_BOUNDS,
            "the column 2 is outside the row 0 of \"cell\", which has 2");
    refused(poke_row(stream, jagged, 2, 0), SELV_ERR_BOUNDS, "the row 2 is outside \"cell\", which has 2");
    must(selv_array_create_nested(ctx, &line, 1, &SELV_ARRAY(.name = "outer"), &nested));
    refused(poke_inner(stream, nested, 1, 0), SELV_ERR_BOUNDS, "the row 1 is outside \"outer\"");
    refused(poke_inner(stream, nested, 0, 5), SELV_ERR_BOUNDS, "the index (5, 0, 0) is outside \"cell\"");
    must(poke_from_host(line, -1));
    refused(selv_stream_synchronize(stream), SELV_ERR_BOUNDS, "the index (-1, 0, 0) is outside \"cell\"");
    must(selv_stream_synchronize(stream));
    expect(holds_line(line, 1, 5));
    must(poke_from_host(line, 7));
    must(selv_jagged_release(jagged));
    must(selv_array_release(nested));
    must(selv_array_release(vector));
    must(selv_array_release(line));
    refused(selv_context_synchronize(ctx), SELV_ERR_BOUNDS, "(released)");
}

int main(void) {
    start();
    test(whole_elements_move, "whole elements are loaded and stored between all layouts");
    test(reductions_cover_any_range, "four reductions of four types cover ranges of 0 to 40 boxes");
    test(sums_are_reproducible, "a long sum has the same bits each time, on the host and in a single value");
    test(floats_are_summed_as_doubles, "floats are summed as doubles, and rounded once");
    test_if(backend_is("strict"), "only on strict", a_device_result_does_not_wait,
            "a result that the device reaches is written in stream order");
    test(atomics_lose_nothing, "atomics of every type lose no update, and give the old value");
    test(bounds_name_array_and_index,
         "a checked kernel names the array and the index, and writes nothing there");
    test(bounds_hold_in_other_containers,
         "components, rows, inner arrays and the host's views are checked too");
    return done();
}
