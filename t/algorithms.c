/* The algorithms, on random arrays in random layouts and spaces, beside plain loops on the host. */
#include "support/cells.h"

#include <math.h>

enum { TRIALS = 16 };
static uint64_t seed = 11;

/* Now and then enough for several shares, chunks and blocks. Managed memory stays small. */
static int64_t random_length(form as) {
    return draw(&seed, 0, 3) || as.space == SELV_SPACE_MANAGED ? draw(&seed, 1, 600)
                                                               : draw(&seed, 17000, 40000);
}

static selv_array *numbers(const selv_record *record, int64_t count, const void *values) {
    selv_array *array = NULL;
    const selv_space space = usable((selv_space)draw(&seed, SELV_SPACE_HOST, SELV_SPACE_DEVICE));
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = record, .extent = {count}, .space = space, .structs = values), &array));
    return array;
}

static void fills_a_part(void) {
    EACH_FORM(as) {
        selv_array *array = line_of(as, 1, 100);
        const point corners[] = {{1, 2}, {3, 4}};
        must(selv_array_fill(array,
                             &SELV_PART(.member = SELV_MEMBER(cell, corner), .box = &(selv_box){{30}, {70}}),
                             corners, stream));
        must(selv_array_fill(array, &SELV_PART(.member = SELV_MEMBER(cell, tensor[1][1])), &(int16_t){-5},
                             stream));
        cell *const cells = cells_in(array);
        for (int n = 0; n < 100; n++) {
            cell wanted = cell_of(n + 1);
            if (n >= 30 && n < 70) memcpy(wanted.corner, corners, sizeof corners);
            wanted.tensor[1][1] = -5;
            expect(same_cell(&cells[n], &wanted));
        }
        free(cells);
        must(selv_array_release(array));
        float in[100], out[100];
        for (int n = 0; n < 100; n++) in[n] = (float)n;
        must(
            selv_array_create(ctx,
                              &SELV_ARRAY(.record = &selv_f32_vector_record, .components = 100,
                                          .extent = {40}, .layout = as.layout, .space = as.space, .fill = in),
                              &array));
        must(selv_array_get(array, &(int64_t){39}, out, stream));
        for (int n = 0; n < 100; n++) expect(out[n] == in[n]);
        must(selv_array_release(array));
    }
}

static void copies_change_type(void) {
    for (int trial = 0; trial < TRIALS; trial++) {
        const form as = random_form(&seed);
        selv_array *const from = line_of(random_form(&seed), 1, 90), *to = NULL;
        float got[90][4];
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &selv_f32_vector_record, .components = 4, .extent = {90},
                                           .layout = as.layout, .space = as.space),
                               &to));
        must(selv_array_copy_member(to, SELV_WHOLE, from,
                                    selv_member_at(offsetof(cell, rho), 4 * sizeof(double)), stream));
        must(selv_array_copy_member(to, SELV_MEMBER(selv_f32_vector, at[2]), from,
                                    SELV_MEMBER(cell, tensor[0][2]), stream));
        must(selv_array_export(to, NULL, got, stream));
        for (int n = 0; n < 90; n++) {
            const cell c = cell_of(n + 1);
            expect(got[n][0] == (float)c.rho && got[n][1] == (float)c.u[0] && got[n][2] == c.tensor[0][2] &&
                   got[n][3] == (float)c.u[2]);
        }
        refused(selv_array_copy_member(to, SELV_WHOLE, from, SELV_MEMBER(cell, u), stream), SELV_ERR_ARGUMENT,
                "4 scalars, and from_member has 3");
        refused(selv_array_copy_member(from, selv_member_at(16, 16), from, selv_member_at(8, 16), stream),
                SELV_ERR_ARGUMENT, "overlap");
        must(selv_array_release(from));
        must(selv_array_release(to));
    }
}

static void casts_are_defined_everywhere(void) {
    const double in[] = {2.9, -2.9, 1e30, -1e30, NAN, INFINITY, 255.5, -0.5};
    const int32_t wanted[] = {2, -2, INT32_MAX, INT32_MIN, 0, INT32_MAX, 255, 0};
    const uint8_t bytes[] = {2, 0, 255, 0, 0, 255, 255, 0};
    const int64_t wide[] = {2, -2, INT64_MAX, INT64_MIN, 0, INT64_MAX, 255, 0};
    selv_array *const from = numbers(&selv_f64_record, 8, in), *const to = numbers(&selv_i32_record, 8, NULL);
    selv_array *const cells = line_of((form){SELV_AOSOA, SELV_SPACE_DEVICE}, 1, 8);
    int32_t got[8];
    must(selv_array_copy_member(to, SELV_WHOLE, from, SELV_WHOLE, stream));
    must(selv_array_copy_member(cells, SELV_MEMBER(cell, flag), from, SELV_WHOLE, stream));
    must(selv_array_copy_member(cells, SELV_MEMBER(cell, id), from, SELV_WHOLE, stream));
    must(selv_array_copy_member(cells, SELV_MEMBER(cell, tensor[0][0]), to, SELV_WHOLE, stream));
    must(selv_array_export(to, NULL, got, stream));
    cell *const all = cells_in(cells);
    for (int n = 0; n < 8; n++)
        expect(got[n] == wanted[n] && all[n].flag == bytes[n] && all[n].id == wide[n] &&
               all[n].tensor[0][0] == (int16_t)wanted[n]);
    free(all);
    must(selv_array_release(from));
    must(selv_array_release(to));
    must(selv_array_release(cells));
}

static void reduces_several_at_once(void) {
    for (int trial = 0; trial < TRIALS; trial++) {
        const form as = random_form(&seed);
        const int64_t ni = random_length(as) / 12 + 2, lo = draw(&seed, 0, 1);
        cell *const cells = cells_from(1, ni * 4 * 3);
        selv_array *array = NULL;
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &cell_record, .extent = {ni, 4, 3}, .ghost = {1, 1},
                                           .layout = as.layout, .space = as.space, .structs = cells),
                               &array));
        selv_reduction r[] = {{.member = SELV_MEMBER(cell, rho), .op = SELV_OP_SUM},
                              {.member = SELV_MEMBER(cell, flag), .op = SELV_OP_SUM},
                              {.member = SELV_MEMBER(cell, tensor[1][0]), .op = SELV_OP_MIN},
                              {.member = SELV_MEMBER(cell, corner[1].y), .op = SELV_OP_MAX},
                              {.member = SELV_MEMBER(cell, u[2]), .op = SELV_OP_MIN},
                              {.member = SELV_MEMBER(cell, id), .op = SELV_OP_MAX}};
        must(selv_array_reduce(array, lo ? &(selv_box){{1, 0, 0}, {ni, 4, 3}} : NULL, r, LENGTH(r), stream));
        double wanted[] = {0, 0, INFINITY, -INFINITY, INFINITY, (double)ni * 12};
        for (const cell *c = cells; c < cells + ni * 12; c++) {
            if ((c - cells) % ni < lo) continue;
            wanted[0] += c->rho, wanted[1] += c->flag, wanted[2] = fmin(wanted[2], c->tensor[1][0]);
            wanted[3] = fmax(wanted[3], c->corner[1].y), wanted[4] = fmin(wanted[4], c->u[2]);
        }
        for (size_t n = 0; n < LENGTH(r); n++) expect(r[n].real == wanted[n]);
        expect(r[0].integer == 0 && r[1].integer == (int64_t)wanted[1] && r[2].integer == (int64_t)wanted[2]);
        r[1].member = SELV_MEMBER(cell, u);
        refused(selv_array_reduce(array, NULL, r, 2, stream), SELV_ERR_ARGUMENT,
                "reductions[1]: the member of cell has 3 scalars");
        r[0].op = SELV_OP_REPLACE;
        refused(selv_array_reduce(array, NULL, r, 1, stream), SELV_ERR_ARGUMENT, "not a sum, min or max");
        must(selv_array_release(array));
        free(cells);
    }
}

/* The one NaN lies first, last, or somewhere in between. */
static void extremes_keep_nans(void) {
    static double in[5000];
    for (int trial = 0; trial < 6; trial++) {
        const int64_t at = trial == 0 ? 0 : trial == 1 ? 4999 : draw(&seed, 1, 4998);
        for (int n = 0; n < 5000; n++) in[n] = n == at ? NAN : (double)(n - 2000);
        selv_array *const array = numbers(&selv_f64_record, 5000, in);
        selv_reduction r[] = {{.op = SELV_OP_MIN}, {.op = SELV_OP_MAX}, {.op = SELV_OP_SUM}};
        must(selv_array_reduce(array, NULL, r, 3, stream));
        expect(isnan(r[0].real) && isnan(r[1].real) && isnan(r[2].real));
        must(selv_array_reduce(array, &(selv_box){{0}, {at}}, r, 2, stream));
        expect(at ? r[0].real == -2000 && r[1].real == (double)(at - 2001)
                  : r[0].real == INFINITY && r[1].real == -INFINITY);
        must(selv_array_release(array));
    }
}

static void scans_add_up(void) {
    for (int trial = 0; trial < TRIALS; trial++) {
        const form as = random_form(&seed);
        const int64_t count = random_length(as);
        selv_array *const array = line_of(as, 1, count), *const sums =
                                                             numbers(&selv_i64_record, count + 1, NULL);
        int64_t *const got = t_calloc((size_t)count + 1, sizeof *got), total = 0;
        double running = 0;
        must(selv_array_scan(sums, SELV_WHOLE, array, SELV_MEMBER(cell, tensor[0][1]), SELV_SCAN_EXCLUSIVE,
                             stream));
        must(selv_array_scan(array, SELV_MEMBER(cell, rho), array, SELV_MEMBER(cell, rho),
                             SELV_SCAN_INCLUSIVE, stream));
        must(selv_array_export(sums, NULL, got, stream));
        cell *const cells = cells_in(array);
        for (int64_t n = 0; n < count; total += cell_of(++n).tensor[0][1]) {
            cell wanted = cell_of(n + 1);
            wanted.rho = running += wanted.rho;
            expect(got[n] == total && same_cell(&cells[n], &wanted));
        }
        expect(got[count] == total);
        refused(selv_array_scan(sums, SELV_WHOLE, array, SELV_MEMBER(cell, id), SELV_SCAN_INCLUSIVE, stream),
                SELV_ERR_ARGUMENT, "are needed");
        free(got), free(cells);
        must(selv_array_release(array));
        must(selv_array_release(sums));
    }
}

static double key_of(const cell *c, int which) {
    return which == 0 ? c->flag : which == 1 ? c->rho : which == 2 ? (double)c->corner[0].x : c->tensor[1][2];
}

static void sorts_stably(void) {
    const selv_member keys[] = {SELV_MEMBER(cell, flag), SELV_MEMBER(cell, rho),
                                SELV_MEMBER(cell, corner[0].x), SELV_MEMBER(cell, tensor[1][2])};
    for (int trial = 0; trial < TRIALS; trial++) {
        const form as = random_form(&seed);
        const int64_t count = random_length(as);
        selv_array *const array = line_of(as, 1, count), *const order =
                                                             numbers(&selv_i64_record, count, NULL);
        int64_t *const old = t_calloc((size_t)count, sizeof *old);
        must(selv_array_sort(array, keys[trial % 4], order, stream));
        must(selv_array_export(order, NULL, old, stream));
        cell *const cells = cells_in(array);
        for (int64_t n = 0; n < count; n++) {
            const double before = n ? key_of(&cells[n - 1], trial % 4) : -INFINITY,
                         key = key_of(&cells[n], trial % 4);
            expect(old[n] >= 0 && old[n] < count && is_cell(&cells[n], old[n] + 1));
            expect(before < key || (n && before == key && old[n - 1] < old[n]));
        }
        free(old), free(cells);
        must(selv_array_release(array));
        must(selv_array_release(order));
    }
}

static void odd_keys_have_their_place(void) {
    const double in[] = {NAN, 0.0, -INFINITY, -0.0, -NAN, INFINITY, -1, 0.0};
    const int64_t wanted[] = {2, 6, 1, 3, 7, 5, 0, 4};
    int64_t got[8];
    selv_array *const array = numbers(&selv_f64_record, 8, in), *const order =
                                                                    numbers(&selv_i64_record, 8, NULL);
    must(selv_array_sort(array, SELV_WHOLE, order, stream));
    must(selv_array_export(order, NULL, got, stream));
    expect(memcmp(got, wanted, sizeof got) == 0);
    refused(selv_array_sort(order, SELV_WHOLE, array, stream), SELV_ERR_ARGUMENT, "not this record");
    must(selv_array_release(array));
    must(selv_array_release(order));
}

static void permutes_or_refuses(void) {
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        const int64_t count = draw(&seed, 1, 900), picked = trial % 2 ? count : draw(&seed, 1, 900);
        selv_array *const from = line_of(random_form(&seed), 1, count), *const to =
                                                                            trial % 2
                                                                                ? from
                                                                                : line_of(random_form(&seed),
                                                                                          1, picked);
        int32_t *const index = t_calloc((size_t)picked, sizeof *index);
        for (int64_t n = 0; n < picked; n++) index[n] = (int32_t)draw(&seed, 0, count - 1);
        selv_array *const order = numbers(&selv_i32_record, picked, index);
        int32_t bad = trial % 4 < 2 ? -1 : (int32_t)count;
        must(selv_array_swap(order, &(int64_t){picked / 2}, &bad, stream));
        refused(selv_array_permute(to, from, order, stream), SELV_ERR_ARGUMENT, "order holds the index");
        expect(holds_line(to, 1, picked));
        must(selv_array_swap(order, &(int64_t){picked / 2}, &bad, stream));
        must(selv_array_permute(to, from, order, stream));
        cell *const cells = cells_in(to);
        for (int64_t n = 0; n < picked; n++) expect(is_cell(&cells[n], index[n] + 1));
        free(index), free(cells);
        if (to != from) must(selv_array_release(to));
        must(selv_array_release(from));
        must(selv_array_release(order));
    }
}

static void an_alias_is_permuted_safely(void) {
    selv_array *const array = line_of((form){SELV_AOS, SELV_SPACE_DEVICE}, 1, 6), *alias = NULL;
    selv_array *const order = numbers(&selv_i32_record, 6, (int32_t[]){5, 4, 3, 2, 1, 0});
    const selv_buffer same = {.data = about(array).data};
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .extent = {6},
                                       .adopt = &SELV_ADOPTION(.buffers = &same, .count = 1)),
                           &alias));
    must(selv_array_permute(array, alias, order, stream));
    cell *const cells = cells_in(array);
    for (int n = 0; n < 6; n++) expect(is_cell(&cells[n], 6 - n));
    free(cells);
    must(selv_array_release(alias));
    must(selv_array_release(array));
    must(selv_array_release(order));
}

/* The limit leaves room for the keys, but not for a copy of the array. */
static void a_failed_sort_changes_nothing(void) {
    enum { COUNT = 100000 };
    selv_allocator *const pool = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    selv_array *const array = line_of((form){SELV_SOA, SELV_SPACE_PINNED}, 1, COUNT), *order = NULL;
    selv_reduction most = {.op = SELV_OP_MAX};
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &selv_i64_record, .extent = {COUNT}, .space = SELV_SPACE_PINNED), &order));
    must(selv_allocator_trim(pool, 0));
    must(selv_allocator_set_limit(pool, 8 << 20));
    refused(selv_array_sort(array, SELV_MEMBER(cell, flag), order, stream), SELV_ERR_MEMORY, "limit");
    must(selv_allocator_set_limit(pool, 0));
    must(selv_array_reduce(order, NULL, &most, 1, stream));
    expect(most.integer == 0 && holds_line(array, 1, COUNT));
    must(selv_array_release(array));
    must(selv_array_release(order));
}

static void compacts_in_order(void) {
    for (int trial = 0; trial < TRIALS; trial++) {
        const form as = random_form(&seed);
        const int64_t count = random_length(as);
        selv_array *const whole = line_of(as, 1, count), *array = whole;
        int32_t *const keep = t_calloc((size_t)count, sizeof *keep);
        int64_t kept = -1, next = 0;
        for (int64_t n = 0; n < count; n++) keep[n] = trial < 2 ? trial : (int32_t)draw(&seed, -1, 1);
        selv_array *const flags = numbers(&selv_i32_record, count, keep);
        if (trial % 3 == 2) {
            must(selv_array_slice(whole, &(selv_box){{0}, {count}}, &array));
            refused(selv_array_compact(whole, flags, SELV_WHOLE, NULL, stream), SELV_ERR_STATE, "in use");
        }
        must(selv_array_compact(array, flags, SELV_WHOLE, &kept, stream));
        cell *const cells = cells_in(whole);
        for (int64_t n = 0; n < count; n++)
            expect(!keep[n] || (next < kept && is_cell(&cells[next++], n + 1)));
        expect(kept == next && length_of(array) == (array == whole ? kept : count));
        free(keep), free(cells);
        if (array != whole) must(selv_array_release(array));
        must(selv_array_release(whole));
        must(selv_array_release(flags));
    }
}

int main(void) {
    start();
    test(fills_a_part, "a fill sets its member and box alone, also in a long record");
    test(copies_change_type, "a member is copied to one of another type, layout and space");
    test(casts_are_defined_everywhere, "a value beyond an integer type gives the nearest, and a NaN gives 0");
    test(reduces_several_at_once, "sums, minima and maxima of several members match the host's");
    test(extremes_keep_nans, "a minimum, a maximum or a sum over one NaN is NaN");
    test(scans_add_up, "exclusive and inclusive scans match the host's, in place too");
    test(sorts_stably, "sorting by any type of key is stable, and moves whole elements");
    test(odd_keys_have_their_place, "the two zeros sort as equal, and NaNs last");
    test(permutes_or_refuses, "a permutation gathers, in place too, and a bad index changes nothing");
    test(an_alias_is_permuted_safely, "a permutation notices that adopted memory is its target's");
    test_if(has_pinned(), "it needs pinned memory", a_failed_sort_changes_nothing,
            "a sort that runs out of memory leaves the array and the order alone");
    test(compacts_in_order, "compaction keeps the flagged elements in order");
    return done();
}
