/* Ghosts in one call, the ranges and shapes of arrays, and clones and exports of nested arrays. */
#include "support/cells.h"

#include <selvage/mpi.h>

enum { NI = 11, NJ = 7 };

static selv_grid *grid_of(selv_context *context, int64_t most, int periodic) {
    selv_grid *grid = NULL;
    must(selv_grid_create(
        context, &SELV_GRID(.extent = {NI, NJ}, .periodic = {0, periodic}, .max_box = {most, most}), &grid));
    return grid;
}

static selv_array *labelled(const selv_grid *grid, selv_layout layout, selv_stream *on) {
    selv_array *array = NULL;
    must(selv_grid_array_create(grid, &SELV_ARRAY(.record = &cell_record, .ghost = {1, 2}, .layout = layout),
                                &array));
    must(label_cells(on, selv_array_owned(array), array, 0));
    return array;
}

static bool has_its_ghosts(selv_array *array, int salt) {
    bool right = true;
    for (int64_t b = 0; b < about(array).own_boxes; b++) {
        SELV_SCOPED(selv_array) *box = NULL, *near = NULL;
        SELV_VIEW(cell) v;
        must(selv_array_box(array, b, &box));
        must(selv_array_clone(box, &SELV_CLONE(.space = SELV_SPACE_HOST), &near));
        must(SELV_MAKE_VIEW(near, cell, &v));
        for (int64_t j = -2; j < SELV_EXTENT(v, 1) + 2; j++) {
            for (int64_t i = -1; i <= SELV_EXTENT(v, 0); i++) {
                const int64_t x = SELV_GLOBAL(v, 0, i),
                              y = (SELV_GLOBAL(v, 1, j) + NJ) % SELV_GLOBAL_EXTENT(v, 1);
                right &= SELV_AT2(v, i, j, id) ==
                         (x < 0 || x >= SELV_GLOBAL_EXTENT(v, 0) ? 0 : label_of(x, y, 0) + salt);
            }
        }
    }
    return right;
}

static void one_call_fills_them(void) {
    for (int n = 0; n < 6; n++) {
        selv_grid *const grid = grid_of(ctx, (int64_t)n / 3 * 4, 1);
        SELV_SCOPED(selv_array) *array = labelled(grid, SELV_AOS + (n + rank) % 3, stream);
        SELV_SCOPED(selv_graph) *graph = NULL;
        must(selv_grid_destroy(grid));
        must(selv_array_fill_ghosts(array, stream));
        expect(has_its_ghosts(array, 0) && about(array).references == 1);
        must(selv_array_convert(array, SELV_AOS + (n + rank + 1) % 3, stream));
        must(selv_graph_begin(stream));
        must(label_cells(stream, selv_array_owned(array), array, 5));
        must(selv_array_fill_ghosts(array, stream));
        must(selv_graph_end(stream, &graph));
        for (int round = 0; round < 3; round++) must(selv_graph_launch(graph, stream));
        expect(has_its_ghosts(array, 5));
        must(label_cells(stream, selv_array_owned(array), array, 9));
        must(selv_array_fill_ghosts(array, stream));
        expect(has_its_ghosts(array, 9));
    }
}

/* Rank 0 lets go of each array a round before the others. The report has a line for each live block. */
static void nothing_is_kept_alive(void) {
    selv_context *context = NULL;
    selv_array *last = NULL;
    size_t live = 0;
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    selv_grid *const grid = grid_of(context, 0, 1);
    selv_stream *const on = selv_context_stream(context);
    for (int round = 0; round < 9; round++) {
        selv_array *const array = labelled(grid, SELV_SOA, on);
        must(selv_array_fill_ghosts(array, on));
        must(selv_array_release(last));
        expect(has_its_ghosts(last = array, 0));
        if (!rank) must(selv_array_release(array));
        if (!rank) last = NULL;
        expect(rank || !info_of(selv_context_allocator(context, SELV_SPACE_DEVICE)).live);
        char *text = NULL;
        size_t size = 0, lines = 0;
        FILE *const report = open_memstream(&text, &size);
        must(selv_context_report(context, report));
        fclose(report);
        for (size_t n = 0; n < size; n++) lines += text[n] == '\n';
        free(text);
        if (round == 3) live = lines;
        expect(round <= 3 || lines == live);
    }
    must(selv_grid_destroy(grid));
    must(selv_context_destroy(context));
    expect(!last || about(last).references == 1);
    must(selv_array_release(last));
}

static void wrong_arrays_fail_everywhere(void) {
    SELV_SCOPED(selv_grid) *grid = grid_of(ctx, 0, 1);
    SELV_SCOPED(selv_array) *right = labelled(grid, SELV_SOA, stream),
                            *loose = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, 5), *uneven = NULL;
    must(selv_grid_array_create(grid, &SELV_ARRAY(.record = &cell_record, .ghost = {1 + rank}), &uneven));
    refused(selv_array_fill_ghosts(rank ? right : loose, stream), SELV_ERR_ARGUMENT,
            "selv_grid_array_create");
    if (ranks > 1) refused(selv_array_fill_ghosts(uneven, stream), SELV_ERR_MISMATCH, "width");
    must(selv_array_fill_ghosts(right, stream));
    expect(has_its_ghosts(right, 0));
}

/* The visits to each stored cell have to be 1 where `inside` says so, and otherwise 0. */
static void expect_visits(selv_array *visits, selv_range range,
                          bool (*inside)(SELV_CONST_VIEW(int32_t), const int64_t[2], int), int which) {
    must(selv_array_zero(visits, stream));
    must(visit_3d(stream, range, visits));
    must(selv_stream_synchronize(stream));
    for (int64_t b = 0; b < about(visits).own_boxes; b++) {
        SELV_SCOPED(selv_array) *box = NULL;
        SELV_CONST_VIEW(int32_t) v;
        must(selv_array_box(visits, b, &box));
        must(SELV_MAKE_VIEW(box, int32_t, &v));
        for (int64_t j = -2; j < SELV_EXTENT(v, 1) + 2; j++)
            for (int64_t i = -3; i < SELV_EXTENT(v, 0) + 3; i++)
                expect(SELV_AT(v, i, j) == inside(v, (int64_t[]){i, j}, which));
    }
}

static bool within(SELV_CONST_VIEW(int32_t) v, const int64_t at[2], int layers) {
    return at[0] >= -layers && at[1] >= -layers && at[0] < SELV_EXTENT(v, 0) + layers &&
           at[1] < SELV_EXTENT(v, 1) + layers;
}

/* The array is staggered on axis 0. The side 4 has no cells. */
static bool beyond(SELV_CONST_VIEW(int32_t) v, const int64_t at[2], int side) {
    const int64_t global = SELV_GLOBAL(v, side / 2 % 2, at[side / 2 % 2]);
    return side < 4 && (side % 2 ? global >= (side / 2 ? NJ : NI + 1) : global < 0);
}

static void ranges_have_their_cells(void) {
    for (int n = 0; n < 4; n++) {
        SELV_SCOPED(selv_grid) *grid = grid_of(ctx, (int64_t)n % 2 * 2, n / 2);
        SELV_SCOPED(selv_array) *visits = NULL;
        must(selv_grid_array_create(grid,
                                    &SELV_ARRAY(.record = &selv_i32_record, .ghost = {3, 2}, .staggered = {1},
                                                .space = SELV_SPACE_PINNED),
                                    &visits));
        for (int layers = 0; layers <= 2; layers++)
            expect_visits(visits, selv_array_grown(visits, layers), within, layers);
        for (int side = 0; side < 4; side++)
            expect_visits(visits, selv_array_boundary(visits, side / 2, side % 2 * 2 - 1), beyond,
                          n / 2 && side / 2 ? 4 : side);
        const selv_range wrong[] = {selv_array_grown(visits, 3), selv_array_grown(visits, -1),
                                    selv_array_boundary(visits, 2, 1), selv_array_boundary(visits, 0, 0)};
        const char *const words[] = {"more than the array has", "fewer than 0", "an axis", "-1 or 1"};
        for (size_t w = 0; w < LENGTH(wrong); w++)
            refused(visit_3d(stream, wrong[w], visits), SELV_ERR_ARGUMENT, words[w]);
    }
}

static void owned_shapes_tile_the_grid(void) {
    SELV_SCOPED(selv_grid) *grid = grid_of(ctx, 0, 1);
    SELV_SCOPED(selv_array) *nodes = NULL, *plain = NULL, *slice = NULL;
    selv_shape shape;
    must(selv_grid_array_create(
        grid, &SELV_ARRAY(.record = &selv_f32_record, .ghost = {1}, .staggered = {1, 1}), &nodes));
    must(selv_array_owned_shape(nodes, &shape));
    expect(shape.axes == 2 && shape.elements == shape.extent[0] * shape.extent[1] &&
           shape.global[0] == about(nodes).global[0]);
    MPI_Allreduce(MPI_IN_PLACE, &shape.elements, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    expect(shape.elements == (int64_t)(NI + 1) * NJ && shape.global_extent[0] == NI + 1 &&
           shape.global_extent[2] == 1);
    must(
        selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f32_record, .extent = {5}, .ghost = {2}), &plain));
    must(selv_array_resize(plain, (int64_t[]){8}, stream));
    must(selv_array_slice(plain, &SELV_BOX(.lo = {1}, .hi = {3}), &slice));
    must(selv_array_owned_shape(slice, &shape));
    expect(shape.extent[0] == 2 && shape.global[0] == 1 && shape.global_extent[0] == 8);
    expect(selv_array_boundary(plain, 0, 1).box.lo[0] == 8 &&
           selv_array_boundary(plain, 0, -1).box.hi[0] == 0);
}

static void nested_arrays_are_cloned_and_exported(void) {
    SELV_SCOPED(selv_array) *a = line_of((form){SELV_AOS, SELV_SPACE_DEVICE}, 1, 4),
                            *b = line_of((form){SELV_SOA, SELV_SPACE_PINNED}, 5, 0),
                            *c = line_of((form){SELV_AOSOA, SELV_SPACE_PINNED}, 5, 40);
    SELV_SCOPED(selv_array) *ab = NULL, *only_c = NULL, *top = NULL, *clone = NULL, *middle = NULL,
                            *leaf = NULL;
    cell cells[44];
    int64_t ids[41] = {0}, sums[2];
    selv_shape shape;
    must(selv_array_create_nested(ctx, (selv_array *[]){a, b}, 2, NULL, &ab));
    must(selv_array_create_nested(ctx, &c, 1, NULL, &only_c));
    must(selv_array_create_nested(ctx, (selv_array *[]){ab, only_c}, 2, NULL, &top));
    must(sum_levels(stream, selv_array_owned(top), top, &sums[0]));
    must(selv_array_clone(top, &SELV_CLONE(.layout = SELV_SOA, .name = "copy", .stream = stream), &clone));
    must(selv_array_zero(c, stream));
    must(sum_levels(stream, selv_array_owned(clone), clone, &sums[1]));
    must(selv_array_export(clone, NULL, cells, stream));
    must(
        selv_array_export_member(clone, SELV_MEMBER(cell, id), &SELV_BOX(.lo = {1}, .hi = {2}), ids, stream));
    must(selv_array_owned_shape(clone, &shape));
    for (int n = 0; n < 44; n++) expect(is_cell(&cells[n], n + 1));
    expect(sums[0] == sums[1] && ids[0] == 5 && ids[39] == 44 && !ids[40] && shape.elements == 44 &&
           shape.extent[0] == 2);
    must(selv_array_inner(clone, 1, &middle));
    must(selv_array_inner(middle, 0, &leaf));
    expect(about(leaf).layout == SELV_SOA && about(leaf).space == SELV_SPACE_PINNED &&
           strcmp(about(clone).name, "copy") == 0);
    refused(selv_array_inner(middle, 1, &leaf), SELV_ERR_ARGUMENT, "has 1 inner arrays");
    refused(selv_array_import(clone, NULL, cells, stream), SELV_ERR_ARGUMENT, "nested");
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    selv_context *const first = ctx; /* done() wants it without blocks, and kept exchanges have some */
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &ctx));
    stream = selv_context_stream(ctx);
    test(one_call_fills_them,
         "one call fills the ghosts of any array, after a conversion and in a graph too");
    test(nothing_is_kept_alive,
         "a release is local and frees the array, and unused exchanges do not pile up");
    test(wrong_arrays_fail_everywhere,
         "an array of no grid, or with other ghost layers, is refused on all ranks");
    test(ranges_have_their_cells, "grown ranges and the sides of the boundary have exactly their cells");
    test(owned_shapes_tile_the_grid, "the owned shapes of a staggered array add up to its points");
    test(nested_arrays_are_cloned_and_exported, "a nested array is cloned in depth, and exported in order");
    must(selv_context_destroy(ctx));
    stream = selv_context_stream(ctx = first);
    return done();
}
