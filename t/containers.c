/* Creating, reading, reshaping and slicing arrays, in every layout and space. */
#include "support/cells.h"

static selv_array *box_of(form as, int64_t ni, int64_t nj, int64_t nk, int ghost) {
    cell *const cells = cells_from(1, ni * nj * nk);
    selv_array *array = NULL;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .axes = 3, .extent = {ni, nj, nk},
                                       .ghost = {ghost, ghost, ghost}, .layout = as.layout, .space = as.space,
                                       .structs = cells),
                           &array));
    free(cells);
    return array;
}

static bool holds_at(const selv_array *array, int64_t i, int64_t j, int64_t k, int64_t number) {
    cell c;
    must(selv_array_get(array, (int64_t[]){i, j, k}, &c, stream));
    return is_cell(&c, number);
}

static void created_filled_or_from_structs(void) {
    EACH_FORM(as) {
        const cell value = cell_of(77);
        selv_array *array = box_of(as, 37, 3, 2, 1);
        expect(holds_line(array, 1, 37L * 3 * 2) && holds_at(array, -1, 0, 0, 0) &&
               holds_at(array, 37, 3, 2, 0));
        must(selv_array_release(array));
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &cell_record, .extent = {40, 2}, .ghost = {1},
                                           .layout = as.layout, .space = as.space, .fill = &value),
                               &array));
        expect(holds_at(array, -1, 0, 0, 77) && holds_at(array, 17, 1, 0, 77) &&
               holds_at(array, 40, 1, 0, 77));
        must(selv_array_release(array));
    }
    selv_array *array = NULL;
    refused(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .fill = &array, .structs = &array),
                              &array),
            SELV_ERR_ARGUMENT, "more than one of");
}

static void members_come_and_go(void) {
    enum { N = 70 };
    double u[N][3], rho[N], back[N][3];
    uint8_t flag[N];
    int16_t tensor[N][2][3];
    point corner[N][2];
    int64_t id[N];
    for (int n = 0; n < N; n++) {
        const cell c = cell_of(n + 1);
        memcpy(u[n], c.u, sizeof c.u), memcpy(tensor[n], c.tensor, sizeof c.tensor),
            memcpy(corner[n], c.corner, sizeof c.corner);
        rho[n] = c.rho, flag[n] = c.flag, id[n] = c.id;
    }
    EACH_FORM(as) {
        selv_array *array = NULL;
        selv_array_options options =
            SELV_ARRAY(.record = &cell_record, .extent = {N}, .layout = as.layout, .space = as.space,
                       .members = (const void *[]){u, flag, rho, tensor, corner, id});
        must(selv_array_create(ctx, &options, &array));
        expect(holds_line(array, 1, N));
        memset(back, 0, sizeof back);
        must(selv_array_export_member(array, SELV_MEMBER(cell, u), &(selv_box){{30}, {35}}, back, stream));
        expect(back[0][0] == u[30][0] && back[4][2] == u[34][2] && back[5][0] == 0);
        must(selv_array_import_member(array, SELV_MEMBER(cell, u[1]), &(selv_box){{31}, {33}},
                                      (double[]){-1, -2}, stream));
        cell *const cells = cells_in(array), wanted = cell_of(33);
        wanted.u[1] = -2;
        expect(is_cell(&cells[30], 31) && same_cell(&cells[32], &wanted) && is_cell(&cells[33], 34));
        refused(selv_array_export_member(array, selv_member_at(0, 12), NULL, back, stream), SELV_ERR_ARGUMENT,
                "not a member");
        free(cells);
        must(selv_array_release(array));
        options.members = (const void *[]){u, flag, NULL, tensor, corner, id};
        refused(selv_array_create(ctx, &options, &array), SELV_ERR_ARGUMENT, "members[2] is NULL");
    }
}

static void one_element_is_reached(void) {
    EACH_FORM(as) {
        selv_array *const array = box_of(as, 5, 4, 3, 1);
        cell c = cell_of(500);
        must(selv_array_swap(array, (int64_t[]){4, 1, 2}, &c, stream));
        expect(is_cell(&c, 1 + 4 + 5 * (1 + 4 * 2)) && holds_at(array, 4, 1, 2, 500) &&
               holds_at(array, 3, 1, 2, 49));
        must(selv_array_set(array, (int64_t[]){-1, 4, 3}, &c, stream));
        expect(holds_at(array, -1, 4, 3, 50) && holds_at(array, 0, 4, 3, 0));
        refused(selv_array_swap(array, (int64_t[]){0, 5, 0}, &c, stream), SELV_ERR_ARGUMENT,
                "index[1] is 5, but \"cell\" has -1 to 4");
        expect(is_cell(&c, 50));
        must(selv_array_release(array));
    }
}

static void values_are_set_and_got(void) {
    for (selv_space space = usable(SELV_SPACE_PINNED); space <= SELV_SPACE_DEVICE + !!ctx_info.managed;
         space++) {
        selv_array *value = NULL, *line = line_of((form){SELV_AOS, space}, 1, 2);
        cell c = cell_of(3);
        must(selv_value_create(ctx, &SELV_ARRAY(.record = &cell_record, .space = space, .fill = &c), &value));
        must(selv_value_get(value, &c, stream));
        expect(is_cell(&c, 3));
        c = cell_of(4);
        must(selv_value_set(value, &c, stream));
        must(bump(stream, value, 5));
        must(selv_value_get(value, &c, stream));
        expect(c.id == 9 && c.rho == cell_of(4).rho && selv_value_address(value) == about(value).data);
        refused(selv_value_get(line, &c, stream), SELV_ERR_ARGUMENT, "not a single value");
        expect(!selv_value_address(line));
        must(selv_array_release(value));
        must(selv_array_release(line));
        refused(selv_value_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {2}), &value),
                SELV_ERR_ARGUMENT, "shape");
    }
}

static void converts_in_place(void) {
    EACH_FORM(as) {
        selv_array *const array = box_of(as, 41, 7, 3, 1);
        for (selv_layout to = SELV_AOS; to <= SELV_AOSOA; to++) {
            must(selv_array_convert(array, to, stream));
            expect(about(array).layout == to && about(array).space == as.space &&
                   holds_line(array, 1, 41L * 7 * 3));
            must(selv_array_convert(array, as.layout, stream));
        }
        refused(selv_array_convert(array, SELV_STRIDED, stream), SELV_ERR_ARGUMENT, "layout is 4");
        expect(holds_line(array, 1, 41L * 7 * 3));
        must(selv_array_release(array));
    }
}

/* Records of up to 600 bytes with gaps, whose bytes are compared field by field. */
static void any_record_changes_layout(void) {
    uint64_t seed = 4;
    for (int trial = 0; trial < 40; trial++) {
        selv_field fields[24];
        const size_t count = (size_t)draw(&seed, 1, trial % 2 ? 4 : 24);
        size_t end = (size_t)trial % 2 + 1, alignment = 1;
        for (size_t f = 0; f < count; f++) {
            const int bits = (int)draw(&seed, 0, trial % 5 ? 3 : 0);
            const size_t size = (size_t)1 << bits,
                         offset = (end + (size_t)draw(&seed, 0, 1) * 5 + size - 1) / size * size;
            fields[f] = (selv_field){"f", (selv_type)(SELV_TYPE_U8 + bits), offset,
                                     size * (size_t)draw(&seed, 1, 9), NULL};
            end = offset + fields[f].size;
            alignment = size > alignment ? size : alignment;
        }
        const selv_record record = {.name = "drawn",
                                    .size = (end - 1) / alignment * alignment + alignment,
                                    .field_count = count,
                                    .fields = fields};
        const int64_t length = trial % 4 ? draw(&seed, 1, 60000 / (int64_t)record.size)
                                         : 2L * 16384 / (int64_t)record.size / 32 * 32;
        unsigned char *const in = t_calloc((size_t)length, record.size), *const out = t_calloc((size_t)length,
                                                                                               record.size);
        for (size_t b = 0; b < (size_t)length * record.size; b++) in[b] = (unsigned char)hash(seed, b);
        selv_array *array = NULL;
        must(selv_array_create(
            ctx, &SELV_ARRAY(.record = &record, .extent = {length}, .layout = SELV_AOS, .structs = in),
            &array));
        static const selv_layout tour[] = {SELV_SOA, SELV_AOSOA, SELV_AOS, SELV_AOSOA, SELV_SOA, SELV_AOS};
        for (size_t stop = 0; stop < LENGTH(tour); stop++) {
            must(selv_array_convert(array, tour[stop], stream));
            /* In two parts, so that the export takes another path than the conversion did. */
            must(selv_array_export(array, &(selv_box){{0}, {1}}, out, stream));
            must(selv_array_export(array, &(selv_box){{1}, {length}}, out + record.size, stream));
            bool same = true;
            for (size_t at = 0; at < (size_t)length * record.size; at += record.size)
                for (size_t f = 0; f < count; f++)
                    same &=
                        memcmp(in + at + fields[f].offset, out + at + fields[f].offset, fields[f].size) == 0;
            expect(same);
        }
        must(selv_array_release(array));
        free(in), free(out);
    }
}

static void resizing_keeps_and_zeroes(void) {
    EACH_FORM(as) {
        selv_array *array = line_of(as, 1, 50);
        must(selv_array_resize(array, &(int64_t){20}, stream));
        const void *const data = about(array).data;
        expect(holds_line(array, 1, 20) && about(array).capacity == 50);
        must(selv_array_resize(array, &(int64_t){45}, stream));
        expect(about(array).data == data && holds_at(array, 19, 0, 0, 20) && holds_at(array, 20, 0, 0, 0) &&
               holds_at(array, 44, 0, 0, 0));
        must(selv_array_resize(array, &(int64_t){700}, stream));
        expect(length_of(array) == 700 && holds_at(array, 19, 0, 0, 20) && holds_at(array, 45, 0, 0, 0) &&
               holds_at(array, 699, 0, 0, 0));
        must(selv_array_release(array));
        array = box_of(as, 6, 5, 4, 1);
        must(selv_array_resize(array, (int64_t[]){6, 5, 9}, stream));
        expect(holds_at(array, 5, 4, 3, 120) && holds_at(array, 5, 4, 8, 0) && holds_at(array, 6, 5, 9, 0));
        must(selv_array_resize(array, (int64_t[]){40, 2, 4}, stream));
        expect(holds_at(array, 5, 1, 3, 102) && holds_at(array, 7, 1, 3, 0) && length_of(array) == 320);
        must(selv_array_release(array));
    }
}

/* Growth along the last axis stays in place if there is room, and all other growth moves the array. */
static void ghosts_that_become_owned_are_zero(void) {
    const int64_t shapes[][2] = {{5, 3}, {5, 6}, {6, 2}, {8, 4}, {3, 3}};
    const cell old = cell_of(9);
    EACH_FORM(as) {
        for (size_t trial = 0; trial < 2 * LENGTH(shapes); trial++) {
            const int64_t *const shape = shapes[trial / 2];
            selv_array *array = NULL;
            must(selv_array_create(ctx,
                                   &SELV_ARRAY(.record = &cell_record, .extent = {5, 2}, .ghost = {2, 2},
                                               .layout = as.layout, .space = as.space, .fill = &old),
                                   &array));
            if (trial % 2) must(selv_array_reserve(array, 200, stream));
            must(selv_array_resize(array, shape, stream));
            cell *const cells = cells_in(array);
            for (int64_t n = 0; n < shape[0] * shape[1]; n++)
                expect(is_cell(&cells[n], n % shape[0] < 5 && n / shape[0] < 2 ? 9 : 0));
            free(cells);
            must(selv_array_release(array));
        }
    }
}

static void room_is_reserved_and_grows(void) {
    selv_array *const array = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, 10),
                      *const twin = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 50, 10);
    must(selv_array_reserve(array, 1000, stream));
    expect(about(array).capacity == 1000 && holds_line(array, 1, 10));
    must(selv_array_copy(twin, array, stream));
    expect(holds_line(twin, 1, 10));
    int moves = 0;
    for (int64_t length = 11, capacity = 1000; length < 20000; length += 97) {
        must(selv_array_resize(array, &length, stream));
        moves += about(array).capacity != capacity;
        expect(length > 1000 || !moves);
        capacity = about(array).capacity;
    }
    expect(moves <= 8 && holds_at(array, 9, 0, 0, 10));
    must(selv_array_release(array));
    must(selv_array_release(twin));
}

static void a_failed_resize_loses_nothing(void) {
    selv_allocator *small = NULL;
    selv_array *array = NULL;
    cell *const cells = cells_from(1, 100);
    must(selv_allocator_create(ctx, &SELV_ALLOCATOR(.limit = 4 << 20), &small));
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &cell_record, .extent = {100}, .allocator = small, .structs = cells),
        &array));
    refused(selv_array_resize(array, &(int64_t){1 << 20}, stream), SELV_ERR_MEMORY, "limit");
    refused(selv_array_reserve(array, 1 << 20, stream), SELV_ERR_MEMORY, "limit");
    refused(selv_array_resize(array, &(int64_t){-1}, stream), SELV_ERR_ARGUMENT, "extent[0] is -1");
    refused(selv_array_resize(array, &(int64_t){INT64_MAX}, stream), SELV_ERR_OVERFLOW, "extent[0]");
    refused(selv_array_reserve(array, INT64_MAX, stream), SELV_ERR_OVERFLOW, "too many");
    expect(holds_line(array, 1, 100));
    must(selv_array_release(array));
    must(selv_allocator_destroy(small));
    free(cells);
}

static void slices_share_their_cells(void) {
    EACH_FORM(as) {
        selv_array *const array = box_of(as, 40, 4, 3, 1), *slice = NULL, *inner = NULL, *clone = NULL;
        must(selv_array_slice(array, &(selv_box){{30, -1, 1}, {37, 2, 3}}, &slice));
        must(selv_array_slice(slice, &(selv_box){{1, 1, 1}, {6, 2, 2}}, &inner));
        expect(about(array).references == 2 && about(slice).global[1] == -1 &&
               holds_line(inner, 1 + 31 + 320, 5));
        must(selv_array_clone(inner, NULL, &clone));
        must(selv_array_zero(inner, stream));
        expect(holds_at(array, 30, 0, 2, 351) && holds_at(array, 31, 0, 2, 0) &&
               holds_at(array, 35, 0, 2, 0) && holds_at(array, 36, 0, 2, 357));
        must(selv_array_copy(inner, clone, stream));
        expect(holds_line(array, 1, 480));
        if (as.space != SELV_SPACE_HOST) {
            must(label_cells(stream, selv_array_owned(inner), inner, 0));
            cell c;
            must(selv_array_get(array, (int64_t[]){33, 0, 2}, &c, stream));
            expect(c.id == label_of(33, 0, 2) && holds_at(array, 36, 0, 2, 357));
        }
        refused(selv_array_resize(array, (int64_t[]){1, 1, 1}, stream), SELV_ERR_STATE, "in use by a slice");
        refused(selv_array_convert(slice, SELV_AOS, stream), SELV_ERR_STATE, "is a slice");
        refused(selv_array_slice(slice, &(selv_box){{0, 0, 0}, {8, 1, 1}}, &clone), SELV_ERR_ARGUMENT,
                "does not lie within");
        must(selv_array_release(array));
        must(selv_array_release(slice));
        expect(holds_at(clone, 4, 0, 0, 356) && length_of(inner) == 5 && about(inner).references == 1);
        free(cells_in(inner));
        must(selv_array_release(inner));
        must(selv_array_release(clone));
    }
}

static void rows_are_aligned(void) {
    EACH_FORM(as) {
        selv_array *const plain = box_of(as, 37, 3, 2, 2), *array = NULL, *clone = NULL;
        selv_array_options options =
            SELV_ARRAY(.record = &cell_record, .extent = {37, 3, 2}, .ghost = {2, 2, 2}, .layout = as.layout,
                       .space = as.space, .row_alignment = 16);
        SELV_VIEW(cell) v;
        must(selv_array_create(ctx, &options, &array));
        must(selv_array_copy(array, plain, stream));
        must(selv_array_clone(array, &SELV_CLONE(.layout = as.layout % 3 + 1), &clone));
        must(selv_array_resize(clone, (int64_t[]){37, 3, 5}, stream));
        expect(holds_line(array, 1, 222) && holds_at(clone, 36, 2, 1, 222) && holds_at(clone, 38, 4, 6, 0) &&
               about(clone).row_alignment == 16);
        must(selv_array_convert(array, SELV_SOA, stream));
        must(SELV_MAKE_VIEW(array, cell, &v));
        expect(holds_line(array, 1, 222) && (uintptr_t)&SELV_AT3(v, 0, 1, 1, rho) % 128 == 0 &&
               &SELV_AT3(v, 0, 1, 0, id) - &SELV_AT3(v, 0, 0, 0, id) == 48);
        must(selv_array_release(plain));
        must(selv_array_release(array));
        must(selv_array_release(clone));
        options.row_alignment = 24;
        refused(selv_array_create(ctx, &options, &array), SELV_ERR_ARGUMENT, "row_alignment is 24");
    }
}

static void nesting_goes_deep(void) {
    const selv_space space = ctx_info.managed ? SELV_SPACE_MANAGED : SELV_SPACE_DEVICE;
    selv_array *leaves[] = {line_of((form){SELV_AOS, space}, 1, 3), line_of((form){SELV_AOSOA, space}, 10, 2),
                            line_of((form){SELV_SOA, space}, 100, 1)};
    selv_array *middle[3] = {NULL}, *top = NULL;
    int64_t sum = 0;
    must(selv_array_create_nested(ctx, leaves, 2, NULL, &middle[0]));
    must(selv_array_create_nested(ctx, NULL, 0, NULL, &middle[1]));
    must(selv_array_create_nested(ctx, leaves + 2, 1, NULL, &middle[2]));
    refused(selv_array_create_nested(ctx, (selv_array *[]){middle[0], leaves[0]}, 2, NULL, &top),
            SELV_ERR_ARGUMENT, "inner[1] is nested 0 deep");
    must(selv_array_create_nested(ctx, middle, 3, NULL, &top));
    refused(number_rows(stream, selv_array_owned(top), top), SELV_ERR_ARGUMENT,
            "is nested 2 deep, but the kernel takes 1");
    for (int n = 0; n < 3; n++) {
        must(selv_array_release(leaves[n]));
        must(selv_array_release(middle[n]));
    }
    must(sum_levels(stream, selv_array_owned(top), top, &sum));
    expect(sum == 6 + 2 * 21 + 100);
    if (ctx_info.managed_hints) {
        selv_hints hints = SELV_INIT(selv_hints);
        must(selv_array_advise(top, NULL, SELV_ADVISE_READ_MOSTLY, 0));
        must(selv_hints_query(ctx, about(leaves[2]).data, 8, &hints));
        expect(hints.read_mostly);
    }
    must(selv_array_release(top));
}

static void zero_length_works(void) {
    EACH_FORM(as) {
        selv_array *const array = line_of(as, 1, 0), *slice = NULL, *order = NULL;
        selv_reduction least = {SELV_MEMBER(cell, flag), SELV_OP_MIN, 0, 0};
        const cell value = cell_of(1);
        int64_t kept = -1;
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i64_record), &order));
        must(selv_array_slice(array, &(selv_box){{0}, {0}}, &slice));
        must(selv_array_zero(slice, stream));
        must(selv_array_release(slice));
        must(selv_array_convert(array, as.layout % 3 + 1, stream));
        must(selv_array_fill(array, NULL, &value, stream));
        must(selv_array_copy_member(order, SELV_WHOLE, array, SELV_MEMBER(cell, rho), stream));
        must(selv_array_reduce(array, NULL, &least, 1, stream));
        must(selv_array_scan(order, SELV_WHOLE, array, SELV_MEMBER(cell, id), SELV_SCAN_INCLUSIVE, stream));
        must(selv_array_sort(array, SELV_MEMBER(cell, id), order, stream));
        must(selv_array_permute(array, array, order, stream));
        must(selv_array_compact(array, array, SELV_MEMBER(cell, flag), &kept, stream));
        must(selv_array_export_member(array, SELV_MEMBER(cell, u), NULL, NULL, stream));
        must(selv_array_resize(array, &(int64_t){3}, stream));
        expect(least.integer == 255 && kept == 0 && holds_at(array, 2, 0, 0, 0));
        must(selv_array_resize(array, &(int64_t){0}, stream));
        must(selv_array_release(array));
        must(selv_array_release(order));
    }
}

/* Its rows do not divide the pieces in which it crosses. */
static void a_large_array_crosses_in_pieces(void) {
    selv_array *const array = box_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1001, 450, 2, 0);
    expect(holds_line(array, 1, 1001L * 450 * 2) && holds_at(array, 1000, 449, 1, 1001L * 450 * 2));
    must(selv_array_release(array));
}

int main(void) {
    start();
    test(created_filled_or_from_structs, "an array starts filled, or from structs with its ghosts zero");
    test(members_come_and_go,
         "an array starts from an array for each member, and members are imported and exported");
    test(one_element_is_reached, "one element is read, written and swapped");
    test(values_are_set_and_got, "a single value is set, changed by a task, and read");
    test(converts_in_place, "an array is converted in place between all layouts");
    test(any_record_changes_layout,
         "random records with padding keep their bits through all six conversions");
    test(resizing_keeps_and_zeroes, "resizing keeps the shared cells and zeroes the new ones");
    test(ghosts_that_become_owned_are_zero,
         "cells that were ghosts before a resize are zero once they are owned");
    test(room_is_reserved_and_grows, "reserved room is not moved, and growth moves an array seldom");
    test(a_failed_resize_loses_nothing, "a resize that fails leaves the array as it was");
    test(slices_share_their_cells, "a slice shares just its cells, and keeps its parent alive and in place");
    test(rows_are_aligned, "aligned rows start at a multiple, also after a copy, a conversion and a resize");
    test(nesting_goes_deep, "arrays nest two deep, and are read, hinted and released all the way down");
    test(zero_length_works, "every call takes an array of no elements");
    test(a_large_array_crosses_in_pieces, "an array larger than the scratch memory is imported and exported");
    return done();
}
