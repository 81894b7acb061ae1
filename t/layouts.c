/* Kernels on arrays of different layouts, and arrays that leave their layout to the library. */
#include "support/cells.h"
#include "support/reducing_kernels.h"

enum { NI = 700, NJ = 5 };

static selv_array *table_of(selv_layout layout, int64_t count) {
    point points[9];
    selv_array *table = NULL;
    for (int n = 0; n < 9; n++) points[n] = (point){(float)(n + 2), (float)(10 * n + 3)};
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &point_record, .extent = {count}, .ghost = {count > 1},
                                       .layout = layout, .structs = points),
                           &table));
    return table;
}

static void look_up_in(selv_layout from, selv_layout to, selv_layout small, int alignment) {
    selv_array *in = NULL, *out = NULL, *const table = table_of(small, 7), *const value = table_of(small, 1);
    cell *cells = cells_from(1, (int64_t)NI * NJ);
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .extent = {NI, NJ}, .ghost = {1, 1},
                                       .layout = from, .structs = cells, .row_alignment = alignment),
                           &in));
    must(selv_array_create(
        ctx,
        &SELV_ARRAY(.record = &cell_record, .extent = {NI, NJ}, .layout = to, .row_alignment = alignment),
        &out));
    free(cells);
    must(look_up(stream, selv_array_owned(in), in, table, value, out));
    cells = cells_in(out);
    bool right = true;
    for (int64_t n = 0; n < (int64_t)NI * NJ; n++)
        right &= cells[n].rho ==
                 cell_of(n + 1).u[0] * (double)((n + 1) % 7 + 2) + 3 + cell_of((n + 1) % NI ? n + 2 : 0).u[1];
    expect(right);
    free(cells);
    selv_array *const arrays[] = {in, out, table, value};
    for (size_t n = 0; n < LENGTH(arrays); n++) must(selv_array_release(arrays[n]));
}

static void any_layouts_mix(void) {
    for (int n = 0; n < 54; n++)
        look_up_in(SELV_AOS + n % 3, SELV_AOS + n / 3 % 3, SELV_AOS + n / 9 % 3, n / 27 * SELV_TILE);
}

static void a_written_table_is_not_copied(void) {
    selv_array *const table = table_of(SELV_AOS, 7), *const out = line_of((form){SELV_SOA, SELV_SPACE_DEVICE},
                                                                          1, 9000);
    must(echo(stream, selv_array_owned(out), table, table, out));
    cell *const cells = cells_in(out);
    for (int n = 0; n < 7; n++) expect(cells[n].rho == 1001 * (50 + n));
    free(cells);
    must(selv_array_release(table));
    must(selv_array_release(out));
}

static selv_context *with_setting(const char *text) {
    selv_context *context = NULL;
    setenv("SELV_LAYOUT", text, 1);
    selv_context_create(NULL, &context);
    unsetenv("SELV_LAYOUT");
    return context;
}

static selv_array_info info_for(selv_context *context, selv_array_options options) {
    selv_array *array = NULL;
    if (!options.record) options.record = &cell_record;
    must(selv_array_create(context, &options, &array));
    const selv_array_info info = about(array);
    must(selv_array_release(array));
    return info;
}

static selv_layout layout_for(selv_context *context, const char *name, selv_layout layout) {
    return info_for(context, SELV_ARRAY(.extent = {9}, .name = name, .layout = layout)).layout;
}

static void the_setting_reaches_only_automatic_arrays(void) {
    static const char *const spellings[] = {"atoms:aos,a b:soa,cell:auto,aosoa",
                                            "atoms:aos;a b:soa;cell:auto;*:aosoa",
                                            " AoSoA , Atoms : AOS,\ta b:soa, cell:auto,atoms:aos,\r"};
    for (size_t n = 0; n < LENGTH(spellings); n++) {
        selv_context *const context = with_setting(spellings[n]);
        selv_array *array = NULL, *clone = NULL;
        expect(layout_for(context, "atoms", SELV_LAYOUT_AUTO) == SELV_AOS &&
               layout_for(context, "a b", SELV_LAYOUT_AUTO) == SELV_SOA);
        expect(layout_for(context, "atoms2", SELV_LAYOUT_AUTO) == SELV_AOSOA &&
               layout_for(context, NULL, SELV_LAYOUT_AUTO) == SELV_SOA);
        expect(layout_for(context, "atoms", SELV_LAYOUT_DEFAULT) == SELV_SOA &&
               layout_for(context, "atoms", SELV_AOSOA) == SELV_AOSOA);
        must(selv_array_create(context, &SELV_ARRAY(.record = &cell_record, .extent = {9}, .name = "atoms"),
                               &array));
        must(selv_array_clone(array, &SELV_CLONE(.layout = SELV_LAYOUT_AUTO, .name = "other"), &clone));
        must(selv_array_convert(array, SELV_LAYOUT_AUTO, selv_context_stream(context)));
        expect(about(array).layout == SELV_AOS && about(clone).layout == SELV_AOSOA);
        must(selv_array_release(array));
        must(selv_array_release(clone));
        must(selv_context_destroy(context));
    }
    expect(layout_for(ctx, "atoms", SELV_LAYOUT_AUTO) == SELV_SOA);
}

static void a_wrong_setting_is_named(void) {
    static const char *const cases[][2] = {{"aso", "\"aso\" in the place of aos"},
                                           {"atoms=aos", "like atoms:aos,lattice:soa"},
                                           {"atoms:", "\"\""},
                                           {"u:aos v:soa", "\"aos v:soa\""},
                                           {"u:strided", "\"strided\""},
                                           {"aos,soa", "both aos and soa for all"},
                                           {"u:aos,U:soa", "both aos and soa for U"}};
    for (size_t n = 0; n < LENGTH(cases); n++)
        expect(!with_setting(cases[n][0]) && strstr(selv_error_message(), cases[n][1]));
}

static int alignment_for(selv_layout layout, int given, const selv_record *record, int64_t row) {
    return info_for(ctx, SELV_ARRAY(.record = record, .extent = {row, 2}, .ghost = {1}, .layout = layout,
                                    .row_alignment = given))
        .row_alignment;
}

static void padding_is_chosen(void) {
    expect(alignment_for(SELV_LAYOUT_AUTO, 0, NULL, 256) >= 4 &&
           alignment_for(SELV_LAYOUT_AUTO, 0, NULL, 7) == 1);
    expect(alignment_for(SELV_LAYOUT_AUTO, 1, NULL, 256) == 1 && alignment_for(SELV_SOA, 0, NULL, 256) == 1);
    expect(alignment_for(SELV_LAYOUT_AUTO, 0, &selv_f64_record, 256) == 1 &&
           alignment_for(SELV_AOS, SELV_ALIGN_AUTO, NULL, 256) == 1);
    expect(alignment_for(SELV_AOSOA, SELV_ALIGN_AUTO, NULL, 256) == SELV_TILE);
}

/* Past the size from which a CPU writes around its caches, with an incomplete last tile. */
static void long_conversions_keep_every_byte(void) {
    static const selv_layout tour[] = {SELV_SOA, SELV_AOSOA, SELV_SOA, SELV_AOS, SELV_AOSOA, SELV_AOS};
    const selv_record *const records[] = {&cell_record, &partial_record, &two_bytes_record};
    for (size_t r = 0; r < LENGTH(records); r++) {
        const size_t count = (8 << 20) / records[r]->size + 77, bytes = count * records[r]->size;
        unsigned char *const given = t_calloc(2, bytes);
        selv_array *array = NULL;
        for (size_t n = 0; n < bytes; n++) given[n] = (unsigned char)(n * 2654435761U >> 13);
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = records[r], .extent = {(int64_t)count},
                                           .layout = SELV_AOS, .structs = given),
                               &array));
        for (size_t n = 0; n < LENGTH(tour); n++) {
            must(selv_array_convert(array, tour[n], stream));
            must(selv_array_export(array, &SELV_BOX(.lo = {(int64_t)count - 200}, .hi = {(int64_t)count}),
                                   given + bytes, stream));
            expect(memcmp(given + bytes - 200 * records[r]->size, given + bytes, 200 * records[r]->size) ==
                   0);
        }
        must(selv_array_export(array, NULL, given + bytes, stream));
        expect(memcmp(given, given + bytes, bytes) == 0);
        must(selv_array_release(array));
        free(given);
    }
}

int main(void) {
    start();
    test(any_layouts_mix, "fields, a table and a value give the same result in all their layouts");
    test(a_written_table_is_not_copied, "a table that the kernel also writes is read in place");
    test(the_setting_reaches_only_automatic_arrays,
         "SELV_LAYOUT sets the automatic arrays by name, and no others");
    test(a_wrong_setting_is_named, "a SELV_LAYOUT that is wrong or contradicts itself is refused");
    test(padding_is_chosen, "automatic padding goes to long rows of several members");
    test(long_conversions_keep_every_byte, "long conversions keep every byte");
    return done();
}
