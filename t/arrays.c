#include "support/kernels.h"
#include "support/tap.h"

static const selv_layout layouts[] = {SELV_AOS, SELV_SOA, SELV_AOSOA};

static size_t volume(selv_box box) {
    return (size_t)((box.hi[0] - box.lo[0]) * (box.hi[1] - box.lo[1]) * (box.hi[2] - box.lo[2]));
}

static void index_at(selv_box box, size_t n, int64_t at[3]) {
    for (int a = 0; a < 3; a++) {
        at[a] = box.lo[a] + (int64_t)n % (box.hi[a] - box.lo[a]);
        n /= (size_t)(box.hi[a] - box.lo[a]);
    }
}

static bool is_labelled(const cell *c, const int64_t at[3], int salt) {
    const int64_t id = label_of(at[0], at[1], at[2]) + salt;
    return c->id == id && c->flag == (uint8_t)id && c->rho == (double)id / 7 && c->u[0] == (double)id &&
           c->u[2] == (double)(id + 2) && c->tensor[0][0] == id % 100 && c->tensor[1][2] == id % 100 + 5 &&
           c->corner[1].x == (float)(at[0] + 1) && c->corner[1].y == (float)(at[1] - 1);
}

static void expect_labelled(const selv_array *array, selv_box box, int salt, selv_stream *on) {
    cell *const cells = t_calloc(volume(box), sizeof *cells);
    must(selv_array_export(array, &box, cells, on));
    for (size_t n = 0; n < volume(box); n++) {
        int64_t at[3];
        index_at(box, n, at);
        expect(is_labelled(&cells[n], at, salt));
    }
    free(cells);
}

static selv_array *labelled(selv_layout layout, int64_t ni, int salt) {
    selv_array *array = NULL;
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &cell_record, .extent = {ni, 5, 3}, .ghost = {2, 1, 1}, .layout = layout),
        &array));
    must(label_cells(stream, selv_array_stored(array), array, salt));
    return array;
}

static void kernels_reach_every_member(void) {
    for (size_t l = 0; l < LENGTH(layouts); l++) {
        /* The larger is enough for several words to a thread in the mover. */
        for (int64_t ni = 37; ni < 1000; ni += 900) {
            selv_array *const array = labelled(layouts[l], ni, 3);
            expect_labelled(array, selv_array_stored(array).box, 3, stream);
            expect_labelled(array, (selv_box){{-1, 2, 0}, {4, 3, 2}}, 3, stream);
            must(selv_array_release(array));
        }
    }
}

static void layouts_are_as_documented(void) {
    for (size_t l = 0; l < LENGTH(layouts); l++) {
        point points[40];
        selv_array *array = NULL;
        selv_array_info info = SELV_INIT(selv_array_info);
        SELV_VIEW(point) view;
        for (int n = 0; n < 40; n++) points[n] = (point){(float)n, (float)-n};
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &point_record, .extent = {40}, .layout = layouts[l],
                                           .space = SELV_SPACE_HOST),
                               &array));
        must(selv_array_import(array, NULL, points, stream));
        must(selv_array_query(array, &info));
        must(selv_array_view(array, &point_record, &view.view));
        const int y_of_33[] = {2 * 33 + 1, 64 + 33, 2 * SELV_TILE + SELV_TILE + 1};
        expect(((float *)info.data)[y_of_33[l]] == -33 &&
               &SELV_AT1(view, 33, y) == (float *)info.data + y_of_33[l]);
        expect(info.axes == 1 && info.extent[0] == 40 && info.layout == layouts[l] &&
               info.space == SELV_SPACE_HOST);
        refused(selv_array_view(array, &cell_record, &view.view), SELV_ERR_ARGUMENT, "holds point");
        must(selv_array_release(array));
    }
}

static void any_two_layouts_agree(void) {
    for (size_t pair = 0; pair < 9; pair++) {
        selv_array *const in = labelled(layouts[pair / 3], 70, 0), *const out =
                                                                       labelled(layouts[pair % 3], 70, 9);
        const selv_box box = selv_array_owned(out).box;
        cell *const cells = t_calloc(volume(box), sizeof *cells);
        must(smooth(stream, selv_array_owned(out), in, out, 0.3));
        must(selv_array_export(out, NULL, cells, stream));
        for (size_t n = 0; n < volume(box); n++) {
            int64_t at[3];
            index_at(box, n, at);
            const double left = (double)label_of(at[0] - 1, at[1], at[2]) / 7;
            expect(cells[n].rho == 0.3 * (left + (double)(label_of(at[0], at[1] + 1, at[2] - 1) + 2)));
            expect(cells[n].id == label_of(at[0], at[1], at[2]) + 9);
        }
        free(cells);
        must(selv_array_release(in));
        must(selv_array_release(out));
    }
}

static void clones_cross_spaces_and_layouts(void) {
    const selv_space last = ctx_info.managed ? SELV_SPACE_MANAGED : SELV_SPACE_DEVICE;
    uint64_t seed = 1;
    selv_array *array = labelled(SELV_SOA, 11, 4);
    for (int hop = 0; hop < 60; hop++) {
        selv_array *next = NULL;
        const selv_clone_options to =
            SELV_CLONE(.layout = (selv_layout)draw(&seed, 0, 3),
                       .space = usable((selv_space)draw(&seed, 0, last)), .stream = hop % 3 ? stream : NULL);
        must(selv_array_clone(array, &to, &next));
        must(selv_array_release(array));
        array = next;
    }
    expect_labelled(array, selv_array_stored(array).box, 4, stream);
    must(selv_array_release(array));
}

static void copies_take_the_common_ghosts(void) {
    selv_array *const from = labelled(SELV_AOSOA, 6, 1), *to = NULL;
    cell outer;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {6, 5, 3}, .ghost = {3, 0, 1}),
                           &to));
    must(selv_array_copy(to, from, stream));
    expect_labelled(to, (selv_box){{-2, 0, -1}, {8, 5, 4}}, 1, stream);
    must(selv_array_export(to, &(selv_box){{-3, 1, 1}, {-2, 2, 2}}, &outer, stream));
    expect(outer.id == 0 && outer.rho == 0);
    must(selv_array_zero(to, stream));
    must(selv_array_export(to, &(selv_box){{1, 1, 1}, {2, 2, 2}}, &outer, stream));
    expect(outer.id == 0 && outer.u[1] == 0);
    must(selv_array_release(from));
    must(selv_array_release(to));
}

static void vectors_have_any_length(void) {
    for (size_t l = 0; l < LENGTH(layouts); l++) {
        double values[35][19], sums[35];
        selv_array *f = NULL, *out = NULL;
        for (int n = 0; n < 35 * 19; n++) values[n / 19][n % 19] = n;
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &selv_f64_vector_record, .components = 19,
                                           .extent = {7, 5}, .layout = layouts[l]),
                               &f));
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {7, 5}), &out));
        must(selv_array_import(f, NULL, values, stream));
        must(sum_components(stream, selv_array_owned(f), f, out));
        must(selv_array_export(out, NULL, sums, stream));
        for (int n = 0; n < 35; n++) expect(sums[n] == 190 * 19 * n + 2280);
        must(selv_array_release(f));
        must(selv_array_release(out));
    }
}

static void ranges_visit_once(void) {
    uint64_t seed = 2;
    for (int trial = 0; trial < 40; trial++) {
        selv_box boxes[40];
        const int count = (int)draw(&seed, 1, 40);
        const int64_t ni = draw(&seed, 1, trial % 2 ? 300 : 4), nj = draw(&seed, 1, 20),
                      depth = draw(&seed, 1, 9);
        selv_array *visits = NULL;
        must(selv_array_create(
            ctx,
            &SELV_ARRAY(.record = &selv_i32_record, .extent = {ni, nj, count * depth}, .ghost = {1, 1, 0}),
            &visits));
        for (int b = 0; b < count; b++)
            boxes[b] = (selv_box){
                {draw(&seed, -1, 0), draw(&seed, -1, 0), b * depth},
                {draw(&seed, 0, ni + 1), draw(&seed, 0, nj + 1), b * depth + draw(&seed, 0, depth)}};
        must(visit_3d(stream, selv_range_boxes(3, boxes, count), visits));
        const selv_box all = selv_array_stored(visits).box;
        int32_t *const counts = t_calloc(volume(all), sizeof *counts);
        must(selv_array_export(visits, &all, counts, stream));
        for (size_t n = 0; n < volume(all); n++) {
            int64_t at[3];
            index_at(all, n, at);
            bool inside = true;
            for (int a = 0; a < 3; a++)
                inside &= at[a] >= boxes[at[2] / depth].lo[a] && at[a] < boxes[at[2] / depth].hi[a];
            expect(counts[n] == inside);
        }
        free(counts);
        must(selv_array_release(visits));
    }
}

static void indices_are_64_bit(void) {
    selv_allocator *const pinned = selv_context_allocator(ctx, SELV_SPACE_PINNED);
    const int64_t first = ((int64_t)1 << 40) - 150;
    int64_t *seen = NULL;
    must(selv_alloc(pinned, 300 * sizeof *seen, NULL, NULL, (void **)&seen));
    must(note_index(stream, selv_range_box(1, (selv_box){{first}, {first + 300}}), seen, first));
    must(selv_stream_synchronize(stream));
    for (int n = 0; n < 300; n++) expect(seen[n] == first + n);
    must(selv_free(pinned, seen, NULL));
}

/* One column reaches across all 8.6 GB, so the mover too has to cut its segments. */
/* The host touches only the columns that are read, so that it needs little real memory. */
static void huge_arrays_work(void) {
    enum { ROW = (1 << 28) + 3, ROWS = 17 };
    for (size_t l = 0; l < LENGTH(layouts); l++) {
        const bool sparse = ctx_info.host_memory;
        selv_array *array = NULL;
        two_bytes column[ROWS];
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &two_bytes_record, .extent = {ROW, ROWS},
                                           .layout = layouts[l],
                                           .contents = sparse ? SELV_CONTENTS_UNSET : SELV_CONTENTS_ZERO),
                               &array));
        if (!sparse) must(note_bytes(stream, selv_array_owned(array), array));
        for (int64_t i = 1; i < ROW; i += ROW / 2 - 1) {
            const selv_box box = {{i, 0}, {i + 1, ROWS}};
            if (sparse) must(selv_array_fill(array, &SELV_PART(.box = &box), &(two_bytes){0, 0}, stream));
            if (sparse) must(note_bytes(stream, selv_range_box(2, box), array));
            must(selv_array_export(array, &box, column, stream));
            for (int j = 0; j < ROWS; j++) expect(column[j].low == (uint8_t)i && column[j].high == j);
        }
        must(selv_array_release(array));
    }
}

/* A sanitizer would touch an eighth of it. */
static bool has_room_for_huge_arrays(void) {
    selv_device_info device = SELV_INIT(selv_device_info);
    must(selv_device_query(ctx_info.backend, ctx_info.device, &device));
    return (selv_stream_native(stream) || backend_is("cpu")) && device.memory > (size_t)15 << 30 &&
           !getenv("ASAN_OPTIONS");
}

static void empty_arrays_work(void) {
    selv_array *empty = NULL, *twin = NULL;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .axes = 3, .extent = {4, 0, 2}), &empty));
    must(label_cells(stream, selv_array_owned(empty), empty, 0));
    must(selv_array_clone(empty, &SELV_CLONE(.layout = SELV_AOSOA), &twin));
    must(selv_array_zero(twin, stream));
    must(selv_array_export(twin, NULL, NULL, stream));
    expect(volume(selv_array_stored(twin).box) == 0);
    must(selv_array_release(empty));
    must(selv_array_release(twin));
}

static void arrays_nest(void) {
    selv_array *rows[4], *outer = NULL, *none = NULL;
    cell cells[99];
    for (int r = 0; r < 4; r++)
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = r < 3 ? &cell_record : &point_record,
                                           .extent = {33L * r}, .layout = layouts[r % 3]),
                               &rows[r]));
    refused(selv_array_create_nested(ctx, rows, 4, NULL, &none), SELV_ERR_ARGUMENT,
            "inner[3] holds another record");
    refused(selv_array_create_nested(ctx, rows, 3, &SELV_ARRAY(.ghost = {1}), &none), SELV_ERR_ARGUMENT,
            "cannot choose");
    must(selv_array_create_nested(ctx, rows + 3, 1, NULL, &outer));
    refused(number_rows(stream, selv_range_1d(1), outer), SELV_ERR_ARGUMENT,
            "holds point, but the kernel takes cell");
    refused(number_rows(stream, selv_range_1d(1), rows[0]), SELV_ERR_ARGUMENT, "is not a nested array");
    refused(selv_array_zero(outer, stream), SELV_ERR_ARGUMENT, "is nested");
    refused(selv_array_copy(outer, outer, stream), SELV_ERR_ARGUMENT, "is nested");
    must(selv_array_release(outer));
    must(selv_array_release(rows[3]));
    must(selv_array_create_nested(ctx, rows, 3, NULL, &outer));
    must(selv_array_release(rows[0]));
    must(selv_array_release(rows[1]));
    must(number_rows(stream, selv_array_owned(outer), outer));
    must(selv_array_release(outer));
    must(selv_array_export(rows[2], NULL, cells, stream));
    for (int n = 0; n < 66; n++) expect(cells[n].id == 200 + n);
    must(selv_array_release(rows[2]));
}

static void release_waits_for_nothing(void) {
    selv_stream *other = NULL;
    must(selv_stream_create(ctx, &other));
    selv_array *const first = labelled(SELV_SOA, 500, 1), *second = NULL;
    must(selv_array_release(first));
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &cell_record, .extent = {500, 5, 3}, .ghost = {2, 1, 1}, .stream = other),
        &second));
    must(label_cells(other, selv_array_stored(second), second, 2));
    must(selv_stream_synchronize(other));
    must(selv_stream_synchronize(stream));
    expect_labelled(second, selv_array_stored(second).box, 2, other);
    must(selv_array_release(second));
    must(selv_stream_destroy(other));
}

#define refused_array(status, words, ...) \
    refused(selv_array_create(ctx, &SELV_ARRAY(__VA_ARGS__), &none), status, words)

static void bad_arrays_are_refused(void) {
    const int64_t huge = (int64_t)1 << 31;
    selv_array *none = NULL;
    refused_array(SELV_ERR_ARGUMENT, "options->record is NULL", .extent = {1});
    refused_array(SELV_ERR_ARGUMENT, "extent[1] is -2", .record = &cell_record, .extent = {1, -2});
    refused_array(SELV_ERR_ARGUMENT, "extent[3] is -1", .record = &cell_record, .extent = {1, 1, 1, -1});
    refused_array(SELV_ERR_ARGUMENT, "axis 1, which the array lacks", .record = &cell_record, .extent = {4},
                  .ghost = {1, 1});
    refused_array(SELV_ERR_ARGUMENT, "ghost[0] is -1", .record = &cell_record, .extent = {4}, .ghost = {-1});
    refused_array(SELV_ERR_ARGUMENT, "layout is 9", .record = &cell_record, .layout = (selv_layout)9);
    refused_array(SELV_ERR_ARGUMENT, "components is 0", .record = &selv_f32_vector_record);
    refused_array(SELV_ERR_ARGUMENT, "not a vector record", .record = &cell_record, .components = 2);
    refused_array(SELV_ERR_OVERFLOW, "too many", .record = &cell_record, .extent = {huge, huge, huge});
    refused_array(SELV_ERR_OVERFLOW, "too many", .record = &cell_record, .extent = {1, 1, 1},
                  .ghost = {INT32_MAX, INT32_MAX, 1});
    refused_array(SELV_ERR_OVERFLOW, "too many", .record = &selv_f64_vector_record, .components = 4096,
                  .extent = {huge << 24});
    expect(!none);
}

static void bad_records_are_refused(void) {
    selv_field fields[] = {{"a", SELV_TYPE_F64, 0, 16, NULL}, {"b", SELV_TYPE_I32, 12, 4, NULL}};
    const selv_record record = {.name = "made", .size = 24, .field_count = 2, .fields = fields};
    selv_array *none = NULL;
    refused_array(SELV_ERR_ARGUMENT, "overlap at the byte 12", .record = &record);
    fields[1].offset = 17;
    refused_array(SELV_ERR_ARGUMENT, "b is not aligned", .record = &record);
    fields[1].offset = 24;
    refused_array(SELV_ERR_ARGUMENT, "does not lie within", .record = &record);
    fields[1] = (selv_field){"loop", SELV_TYPE_RECORD, 0, 24, &record};
    refused_array(SELV_ERR_ARGUMENT, "nest more than", .record = &record);
}

static void bad_launches_are_refused(void) {
    selv_array *const cells = labelled(SELV_SOA, 4, 0), *on_host = NULL, *counts = NULL;
    cell one;
    must(selv_array_clone(cells, &SELV_CLONE(.space = SELV_SPACE_HOST), &on_host));
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {4}, .name = "counts"),
                           &counts));
    refused(smooth(stream, selv_range_1d(1), cells, counts, 1), SELV_ERR_ARGUMENT,
            "smooth: out (\"counts\") holds selv_i32, but the kernel takes cell");
    refused(sum_components(stream, selv_range_1d(1), cells, NULL), SELV_ERR_ARGUMENT,
            "takes selv_f64_vector");
    refused(smooth(stream, selv_range_1d(1), NULL, cells, 1), SELV_ERR_ARGUMENT, "in is NULL");
    refused(smooth(NULL, selv_range_1d(1), cells, cells, 1), SELV_ERR_ARGUMENT, "stream is NULL");
    refused(visit_1d(stream, selv_range_2d(1, 1), counts), SELV_ERR_ARGUMENT,
            "the range has 2 axes, the kernel 1");
    refused(visit_1d(stream, selv_range_1d(-1), counts), SELV_ERR_ARGUMENT, "runs backwards");
    refused(visit_1d(stream, selv_array_owned(NULL), counts), SELV_ERR_ARGUMENT, "the range is not valid");
    refused(visit_3d(stream, selv_range_3d(INT32_MAX, INT32_MAX, INT32_MAX), counts), SELV_ERR_OVERFLOW,
            "too large");
    if (!ctx_info.host_memory)
        refused(label_cells(stream, selv_range_1d(1), on_host, 5), SELV_ERR_ARGUMENT, "is in host memory");
    refused(selv_array_copy(counts, cells, stream), SELV_ERR_ARGUMENT, "to holds selv_i32");
    refused(selv_array_import(cells, &(selv_box){{-3, 0, 0}, {-2, 1, 1}}, &one, stream), SELV_ERR_ARGUMENT,
            "does not lie within");
    expect_labelled(cells, selv_array_stored(cells).box, 0, stream);
    must(selv_array_release(cells));
    must(selv_array_release(on_host));
    must(selv_array_release(counts));
}

SELV_KERNEL_1D(built_for_the_host, (i), SELV_ARG(int, unused)) {
}

static void host_kernels_say_so(void) {
    refused(built_for_the_host(stream, selv_range_1d(1), 0), SELV_ERR_UNAVAILABLE, "was not compiled for");
}

int main(void) {
    start();
    test(kernels_reach_every_member, "a kernel writes, and an export reads, every member in every layout");
    test(layouts_are_as_documented, "AoS, SoA and AoSoA put a scalar where the address rule says");
    test(any_two_layouts_agree, "a stencil gives the same bits between any two layouts");
    test(clones_cross_spaces_and_layouts, "a chain of clones through all spaces and layouts loses nothing");
    test(copies_take_the_common_ghosts, "a copy takes the ghosts that both arrays have");
    test(vectors_have_any_length, "a record of 19 doubles, described at run time, is read by index");
    test(ranges_visit_once, "a range of many boxes visits each of its indices once");
    test_if(has_pinned(), "it needs pinned memory", indices_are_64_bit,
            "indices beyond 32 bits reach the kernel");
    test_if(has_room_for_huge_arrays(), "needs a CPU or a GPU with 16 GB", huge_arrays_work,
            "an array of more than 2^32 elements works");
    test(empty_arrays_work, "empty arrays work");
    test(arrays_nest, "a kernel reaches the inner arrays of a nested one, which keeps them alive");
    test(release_waits_for_nothing, "an array released under queued work is not reused before it");
    test(bad_arrays_are_refused, "bad options and sizes that overflow are refused");
    test(bad_records_are_refused, "records with overlapping or misaligned fields are refused");
    test(bad_launches_are_refused, "a bad launch or copy is refused and changes nothing");
    test_if(selv_stream_native(stream), "needs a GPU", host_kernels_say_so,
            "a kernel that a host compiler built says so on a GPU");
    return done();
}
