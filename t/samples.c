/* Files of known values.
 *   samples FOLDER write   writes checkpoints and files for VTK, which t/support/read_samples.py compares
 *   samples FOLDER read    reads those checkpoints, or the ones in t/fixtures/format-1 */
#include "support/files.h"

#include <selvage/complex.h>

typedef struct {
    double x[3];
    selv_complexf psi[2];
    int32_t id, unlisted;
} site;
SELV_RECORD(site, SELV_F64(x), SELV_COMPLEXF(psi), SELV_I32(id));

enum { PARTICLES = 7, ROWS = 4 };
static const selv_box patches[] = {{{6, 2}, {8, 6}}, {{2, 2}, {6, 4}}};
static const int64_t row_sizes[ROWS] = {2, 0, 3, 1};
static bool writing;

/* The id is 1 + i + 10 j + 100 k and so on. */
static site site_at(const int64_t at[AXES]) {
    int32_t id = 1;
    for (int a = 0, unit = 1; a < AXES; a++, unit *= 10) id += unit * (int32_t)at[a];
    return (site){{(double)at[0] + 0.5, (double)at[1] + 0.25, (double)id},
                  {{(float)id, 1}, {2, (float)-id}},
                  id,
                  7 * id};
}

static bool is_site(const site *got, const int64_t at[AXES]) {
    const site wanted = site_at(at);
    return memcmp((const char *)got, (const char *)&wanted, sizeof wanted) == 0;
}

/* Sets the points when writing, and otherwise compares those that are owned. */
static void visit(const random_grid *on, selv_array *array) {
    const selv_array_info info = about(array);
    for (int box = 0; box < on->own_count; box++) {
        const selv_box stored = stored_in(array, box);
        site *const sites = export_box(array, box, stream);
        for (size_t n = 0; n < cells_of(&stored); n++) {
            int64_t at[AXES];
            index_of(&stored, n, at);
            if (!box_owns(on, on->own[box], at, info.staggered)) continue;
            for (int a = 0; a < AXES; a++) at[a] += on->boxes[on->own[box]].cells.lo[a];
            if (writing) sites[n] = site_at(at);
            expect(is_site(&sites[n], at));
        }
        import_box(array, box, sites, stream);
        free(sites);
    }
}

static selv_array *pass_grid_array(selv_file *file, const char *name, const selv_grid_options *options,
                                   int staggered) {
    const random_grid on = chosen_division(options, ctx);
    selv_array *array = NULL;
    must(selv_grid_array_create(
        on.grid, &SELV_ARRAY(.record = &site_record, .ghost = {1}, .staggered = {staggered}, .name = name),
        &array));
    if (!writing) must(selv_file_read(file, name, array, NULL, stream));
    visit(&on, array);
    if (writing) must(selv_file_write(file, name, array, NULL, stream));
    must(selv_grid_destroy(on.grid));
    return array;
}

/* The last rank has them all. */
static selv_array_options line_of_sites(int64_t count) {
    static site sites[PARTICLES];
    for (int64_t n = 0; n < PARTICLES; n++) sites[n] = site_at((int64_t[AXES]){n});
    return SELV_ARRAY(.record = &site_record, .extent = {writing && rank == ranks - 1 ? count : 0},
                      .structs = sites);
}

static void pass_swarm(selv_file *file) {
    const random_grid on = chosen_division(&SELV_GRID(.extent = {8, 1}), ctx);
    const selv_array_options options = line_of_sites(PARTICLES);
    selv_array *arrays[2];
    selv_swarm *swarm = NULL;
    site got[PARTICLES];
    must(selv_array_create(ctx, &options, &arrays[0]));
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &selv_f32_record, .extent = {options.extent[0]},
                                       .fill = &(float){2}, .name = "charge"),
                           &arrays[1]));
    must(selv_swarm_create(ctx, arrays, 2, &SELV_SWARM(.grid = on.grid, .position = SELV_MEMBER(site, x)),
                           &swarm));
    if (writing) must(selv_swarm_migrate(swarm, stream));
    if (writing) must(selv_swarm_add_ghosts(swarm, 1, stream, NULL));
    must(writing ? selv_file_write_swarm(file, "atoms", swarm, NULL, stream)
                 : selv_file_read_swarm(file, "atoms", swarm, NULL, stream));
    if (writing) must(selv_vtk_write_swarm(path_of("atoms.vtkhdf"), swarm, NULL, stream));
    must(selv_swarm_drop_ghosts(swarm));
    must(selv_array_export(arrays[0], NULL, got, stream));
    int64_t count = length_of(arrays[0]);
    for (int64_t n = 0; n < count; n++) expect(is_site(&got[n], (int64_t[AXES]){got[n].id - 1}));
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    expect(count == PARTICLES);
    must(selv_swarm_destroy(swarm));
    must(selv_array_release(arrays[0]));
    must(selv_array_release(arrays[1]));
    must(selv_grid_destroy(on.grid));
}

static void pass_rows(selv_file *file) {
    const selv_array_options options = line_of_sites(6);
    selv_jagged *rows = NULL;
    int64_t sizes[ROWS] = {0};
    site last;
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = options.extent[0] ? ROWS : 0, .sizes = row_sizes),
                            &options, &rows));
    if (writing) {
        must(selv_file_write_jagged(file, "rows", rows, PARTITIONED, stream));
    } else {
        must(selv_file_read_jagged(file, "rows", rows, REPLICATED, stream));
        must(selv_jagged_sizes(rows, sizes, stream));
        must(selv_array_get(selv_jagged_flat(rows), (int64_t[]){5}, &last, stream));
        expect(memcmp(sizes, row_sizes, sizeof sizes) == 0 && is_site(&last, (int64_t[AXES]){5}));
    }
    must(selv_jagged_release(rows));
}

static void pass_values(selv_file *file) {
    static const char name[] = "dur\xc3\xa9\x65 du pas", title[] = "d\xc3\xa9j\xc3\xa0 vu";
    selv_array *value = NULL;
    int64_t step = writing ? 17 : 0;
    double dt = writing ? 0.125 : 0;
    char text[sizeof title];
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .fill = &dt), &value));
    if (writing) {
        must(selv_file_write(file, name, value, NULL, stream));
        must(selv_file_write_numbers(file, "step", SELV_TYPE_I64, &step, 1));
        must(selv_file_write_text(file, "title", title));
    } else {
        must(selv_file_read(file, name, value, NULL, stream));
        must(selv_file_read_numbers(file, "step", SELV_TYPE_I64, &step, 1));
        must(selv_file_read_text(file, "title", text, sizeof text));
        must(selv_value_get(value, &dt, stream));
        expect(step == 17 && dt == 0.125 && strcmp(text, title) == 0);
    }
    must(selv_array_release(value));
}

static void write_pictures(selv_array *cube, selv_array *faces, selv_array *coarse, selv_array *fine) {
    const random_grid on = chosen_division(&SELV_GRID(.extent = {5, 4, 3}, .max_box = {2, 2, 2}), ctx);
    selv_vtk_options options = SELV_VTK(.origin = {1, 2, 3}, .spacing = {0.5, 0.25}, .numbered = 1);
    selv_array *twin = NULL, *heat = NULL;
    must(selv_array_clone(cube, &SELV_CLONE(.name = "twin", .layout = SELV_AOSOA), &twin));
    must(selv_grid_array_create(
        on.grid, &SELV_ARRAY(.record = &selv_f64_record, .fill = &(double){9}, .name = "heat"), &heat));
    for (options.number = 0; options.number <= 10; options.number += 10)
        must(selv_vtk_write(path_of("cube.vtkhdf"), (selv_array *[]){cube, heat, twin}, 3, &options, stream));
    options = SELV_VTK(.origin = {1, 2}, .spacing = {0.5, 0.25}, .members = (const char *[]){"id", "x"},
                       .member_count = 2);
    must(selv_vtk_write(path_of("faces.vtkhdf"), &faces, 1, &options, stream));
    must(selv_vtk_write(path_of("levels.vtkhdf"), (selv_array *[]){fine, coarse}, 2, &options, stream));
    const random_grid none = chosen_division(&SELV_GRID(.extent = {20, 16}, .boxes = patches), ctx);
    selv_array *empty = NULL;
    must(selv_grid_array_create(none.grid, &SELV_ARRAY(.record = &site_record), &empty));
    must(selv_vtk_write(path_of("patches.vtkhdf"), (selv_array *[]){fine, empty}, 2, &options, stream));
    must(selv_array_release(empty));
    must(selv_grid_destroy(none.grid));
    must(selv_array_release(twin));
    must(selv_array_release(heat));
    must(selv_grid_destroy(on.grid));
}

static void pass_all(void) {
    const selv_grid_options level =
        SELV_GRID(.extent = {10, 8}, .boxes = patches, .box_count = LENGTH(patches));
    selv_file *const file = (writing ? created : opened)("sample.h5");
    selv_array *const arrays[] = {
        pass_grid_array(file, "cube", &SELV_GRID(.extent = {5, 4, 3}), 0),
        pass_grid_array(file, "faces", &SELV_GRID(.extent = {3, 2}), 1),
        pass_grid_array(file, "coarse", &SELV_GRID(.extent = {5, 4}, .max_box = {3}), 0),
        pass_grid_array(file, "fine", &level, 0), pass_grid_array(file, "fine faces", &level, 1)};
    pass_swarm(file);
    pass_rows(file);
    pass_values(file);
    must(selv_file_close(file));
    if (writing) write_pictures(arrays[0], arrays[1], arrays[2], arrays[3]);
    for (size_t n = 0; n < LENGTH(arrays); n++) must(selv_array_release(arrays[n]));
}

static void pass_more_axes(void) {
    static const selv_box patch = {{1, 0, 2, 1}, {3, 2, 3, 3}};
    selv_file *const file = (writing ? created : opened)("axes.h5");
    must(selv_array_release(pass_grid_array(file, "six", &SELV_GRID(.extent = {3, 1, 2, 2, 3, 2}), 0)));
    must(selv_array_release(pass_grid_array(
        file, "patch", &SELV_GRID(.extent = {10, 10, 10, 4}, .boxes = &patch, .box_count = 1), 0)));
    must(selv_file_close(file));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    folder = argv[1];
    writing = strcmp(argv[2], "write") == 0;
    test(pass_all, writing ? "the samples are written" : "every item of the sample comes back");
    test(pass_more_axes, "so it is with four and six axes");
    return done();
}
