/* Members are matched by name, and what does not match, or cannot be stored, is refused and changes nothing.
 */
#include "support/files.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int64_t id;
    float extra;
    double u[3];
} reordered;
SELV_RECORD(reordered, SELV_I64(id), SELV_F32(extra), SELV_F64(u));

typedef struct {
    double u[3];
    float rho;
    int16_t tensor[5];
} retyped;
SELV_RECORD(retyped, SELV_F64(u), SELV_F32(rho), SELV_I16(tensor));

#define PICK(...)                                                                          \
    (&SELV_ITEM(.distribution = SELV_REPLICATED, .members = (const char *[]){__VA_ARGS__}, \
                .member_count = LENGTH(((const char *[]){__VA_ARGS__}))))

static const form usual = {SELV_SOA, SELV_SPACE_DEVICE};
static const char odd_name[] = "la densit\xc3\xa9, \"new\" 100%s";
static random_grid plane;
static selv_array *line, *field;
static selv_swarm *swarm;
static selv_array *particles;
static selv_jagged *rows;

static selv_array *array_of(const selv_record *record, int64_t count) {
    selv_array *array = NULL;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = record, .extent = {count}), &array));
    return array;
}

static void write_sample(void) {
    selv_file *const file = created("sample.h5");
    must(selv_file_write(file, "line", line, REPLICATED, stream));
    must(selv_file_write(file, "some", line, PICK("corner", "id"), stream));
    must(selv_file_write(file, "field", field, NULL, stream));
    must(selv_file_write_swarm(file, "swarm", swarm, NULL, stream));
    must(selv_file_write_jagged(file, "rows", rows, PARTITIONED, stream));
    must(selv_file_write_numbers(file, odd_name, SELV_TYPE_I16, (int16_t[]){1, -2, 3}, 3));
    must(selv_file_write_numbers(file, "none", SELV_TYPE_F32, NULL, 0));
    must(selv_file_write_text(file, "title", odd_name));
    must(selv_file_write_text(file, "blank", ""));
    must(selv_file_close(file));
}

static void contents(void) {
    static const char *const names[] = {"blank", "field", odd_name, "line", "none",
                                        "rows",  "some",  "swarm",  "title"};
    selv_file_info all = SELV_INIT(selv_file_info);
    selv_item_info item = SELV_INIT(selv_item_info);
    write_sample();
    selv_file *const file = opened("sample.h5");
    must(selv_file_query(file, &all));
    expect(all.version == SELV_FILE_VERSION && all.item_count == LENGTH(names));
    for (size_t n = 0; n < all.item_count && n < LENGTH(names); n++)
        expect(strcmp(all.items[n].name, names[n]) == 0);
    must(selv_file_find(file, "field", &item));
    expect(item.kind == SELV_ITEM_ARRAY && item.axes == 2 && item.extent[0] == 6 && item.extent[1] == 4 &&
           !item.extent[2] && item.staggered[0] && !item.staggered[1] && item.box_count == 1 &&
           item.member_count == 7);
    expect(strcmp(item.members[0].name, "corner.x") == 0 && item.members[0].type == SELV_TYPE_F32 &&
           item.members[0].components == 2);
    expect(strcmp(item.members[4].name, "rho") == 0 && item.members[4].components == 1 &&
           item.members[5].components == 6);
    must(selv_file_find(file, "some", &item));
    expect(item.member_count == 3 && item.extent[0] == 10);
    must(selv_file_find(file, "swarm", &item));
    expect(item.kind == SELV_ITEM_SWARM && item.extent[0] == 3 * (int64_t)ranks);
    must(selv_file_find(file, "rows", &item));
    expect(item.kind == SELV_ITEM_JAGGED && item.extent[0] == (int64_t)ranks * ranks &&
           item.member_count == 7);
    must(selv_file_find(file, odd_name, &item));
    expect(item.kind == SELV_ITEM_NUMBERS && item.type == SELV_TYPE_I16 && item.extent[0] == 3);
    must(selv_file_find(file, "title", &item));
    expect(item.kind == SELV_ITEM_TEXT && item.extent[0] == sizeof odd_name - 1);
    refused(selv_file_find(file, "Field", &item), SELV_ERR_ARGUMENT,
            "no item \"Field\"; it has \"blank\", \"field\"");
    must(selv_file_close(file));
}

static void numbers_and_texts(void) {
    int16_t numbers[3] = {0};
    char text[sizeof odd_name] = "x";
    selv_file *const file = opened("sample.h5");
    refused(selv_file_read_numbers(file, odd_name, SELV_TYPE_U16, numbers, 3), SELV_ERR_ARGUMENT,
            "3 x int16 in the file");
    refused(selv_file_read_numbers(file, odd_name, SELV_TYPE_I16, numbers, 2), SELV_ERR_ARGUMENT,
            "asks for 2 x int16");
    refused(selv_file_read_numbers(file, "title", SELV_TYPE_U8, numbers, 1), SELV_ERR_ARGUMENT,
            "is a text in the file");
    refused(selv_file_read_text(file, "title", text, sizeof text - 1), SELV_ERR_ARGUMENT, "final zero");
    expect(!numbers[0] && strcmp(text, "x") == 0);
    must(selv_file_read_numbers(file, odd_name, SELV_TYPE_I16, numbers, 3));
    must(selv_file_read_numbers(file, "none", SELV_TYPE_F32, NULL, 0));
    must(selv_file_read_text(file, "title", text, sizeof text));
    expect(numbers[0] == 1 && numbers[1] == -2 && numbers[2] == 3 && strcmp(text, odd_name) == 0);
    must(selv_file_read_text(file, "blank", text, 1));
    must(selv_file_close(file));
    expect(!*text);
}

static void members_by_name(void) {
    selv_array *const other = array_of(&reordered_record, 10), *const wrong = array_of(&retyped_record, 10);
    selv_file *const file = opened("sample.h5");
    const cell wanted = cell_of(4);
    reordered got = {.extra = 2};
    retyped untouched;
    must(selv_array_fill(other, NULL, &got, stream));
    refused(selv_file_read(file, "line", other, REPLICATED, stream), SELV_ERR_ARGUMENT,
            "no member \"extra\"");
    refused(selv_file_read(file, "line", other, PICK("id", "v"), stream), SELV_ERR_ARGUMENT,
            "\"v\", but the members are id, extra, u");
    refused(selv_file_read(file, "line", wrong, REPLICATED, stream), SELV_ERR_ARGUMENT,
            "\"rho\" of \"line\" is 1 x double in the file, but 1 x float");
    refused(selv_file_read(file, "line", wrong, PICK("u", "tensor"), stream), SELV_ERR_ARGUMENT,
            "6 x int16 in the file, but 5 x");
    must(selv_array_get(other, (int64_t[]){3}, &got, stream));
    must(selv_array_get(wrong, (int64_t[]){3}, &untouched, stream));
    expect(!got.id && untouched.u[0] == 0);
    must(selv_file_read(file, "line", other, PICK("u", "id"), stream));
    must(selv_array_get(other, (int64_t[]){3}, &got, stream));
    expect(got.id == 4 && got.extra == 2 && got.u[0] == wanted.u[0] && got.u[2] == wanted.u[2]);
    must(selv_file_close(file));
    must(selv_array_release(other));
    must(selv_array_release(wrong));
}

static void refuse_grid(selv_file *file, const selv_grid_options *options, int staggered, const char *words) {
    const random_grid on = chosen_division(options, ctx);
    selv_array *array = NULL;
    must(selv_grid_array_create(on.grid, &SELV_ARRAY(.record = &cell_record, .staggered = {staggered}),
                                &array));
    number_points(&on, array, 50, 0);
    refused(selv_file_read(file, "field", array, NULL, stream), SELV_ERR_ARGUMENT, words);
    expect(has_numbered_points(&on, array, 50, 0));
    must(selv_array_release(array));
    must(selv_grid_destroy(on.grid));
}

static void shapes(void) {
    selv_array *const longer = line_of(usual, 1, 11);
    selv_file *const file = opened("sample.h5");
    selv_jagged *fewer = NULL;
    refuse_grid(file, &SELV_GRID(.extent = {6, 5}), 1, "on axis 1 \"field\" has 4 cells in the file");
    refuse_grid(file, &SELV_GRID(.extent = {6, 4, 1}), 1, "has 2 axes in the file");
    refuse_grid(file, &SELV_GRID(.extent = {6, 4}), 0, "is staggered in the file");
    refuse_grid(file, &SELV_GRID(.extent = {6, 4}, .periodic = {1}), 1, "is not periodic in the file");
    refuse_grid(file, &SELV_GRID(.extent = {6, 4}, .boxes = &(selv_box){{0}, {6, 3}}, .box_count = 1), 1,
                "covers 28 cells in the file");
    refused(selv_file_read(file, "line", longer, REPLICATED, stream), SELV_ERR_ARGUMENT,
            "but the array has 11");
    refused(selv_file_read(file, "line", longer, PARTITIONED, stream), SELV_ERR_ARGUMENT, "parts add up to");
    refused(selv_file_read(file, "line", longer, NULL, stream), SELV_ERR_ARGUMENT, "SELV_REPLICATED");
    refused(selv_file_read(file, "swarm", longer, PARTITIONED, stream), SELV_ERR_ARGUMENT,
            "is a swarm in the file");
    refused(selv_file_read(file, "field", field, REPLICATED, stream), SELV_ERR_ARGUMENT,
            "divided by its grid");
    expect(holds_line(longer, 1, 11));
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = 9, .each = 1), &SELV_ARRAY(.record = &cell_record),
                            &fewer));
    refused(selv_file_read_jagged(file, "rows", fewer, PARTITIONED, stream), SELV_ERR_ARGUMENT,
            "rows add up to");
    expect(length_of(selv_jagged_flat(fewer)) == 9);
    must(selv_file_close(file));
    must(selv_array_release(longer));
    must(selv_jagged_release(fewer));
}

static void particles_are_kept(void) {
    selv_array *const own = line_of(usual, 70, 2);
    selv_swarm *walled = NULL, *free_ones = NULL;
    selv_file *const file = opened("sample.h5");
    const selv_item_options ids = SELV_ITEM(.members = (const char *[]){"id"}, .member_count = 1);
    must(selv_swarm_create(ctx, &own, 1, &SELV_SWARM(.grid = plane.grid, .position = SELV_MEMBER(cell, u)),
                           &walled));
    must(selv_swarm_create(ctx, &own, 1, NULL, &free_ones));
    refused(selv_file_read_swarm(file, "swarm", walled, NULL, stream), SELV_ERR_ARGUMENT,
            "lies beyond an edge");
    refused(selv_file_read_swarm(file, "swarm", walled, &ids, stream), SELV_ERR_ARGUMENT,
            "leaves out the position");
    expect(holds_line(own, 70, 2));
    must(selv_file_read_swarm(file, "swarm", free_ones, &ids, stream));
    cell *const got = cells_in(own);
    expect(length_of(own) == 3 && got[0].id == 10 * rank + 1 && got[0].u[0] == 0 && got[1].corner[1].y == 0);
    must(selv_file_close(file));
    must(selv_swarm_destroy(walled));
    must(selv_swarm_destroy(free_ones));
    must(selv_array_release(own));
    free(got);
}

static void smaller_space(void) {
    selv_array *const own = array_of(&cell_record, 2);
    selv_swarm *wide = NULL, *narrow = NULL;
    selv_item_info item = SELV_INIT(selv_item_info);
    selv_swarm_options options =
        SELV_SWARM(.grid = plane.grid, .position = SELV_MEMBER(cell, u), .drop_outside = 1);
    must(selv_swarm_create(ctx, &own, 1, &options, &narrow));
    options.lo[1] = -1;
    options.hi[1] = 9;
    must(selv_swarm_create(ctx, &own, 1, &options, &wide));
    selv_file *file = created("spaces.h5");
    must(selv_file_write_swarm(file, "wide", wide, NULL, stream));
    must(selv_file_write_swarm(file, "narrow", narrow, NULL, stream));
    must(selv_file_close(file));
    file = opened("spaces.h5");
    must(selv_file_find(file, "wide", &item));
    expect(item.lo[0] == 0 && item.hi[0] == 6 && item.lo[1] == -1 && item.hi[1] == 9 && item.hi[2] == 0);
    refused(selv_file_read_swarm(file, "wide", narrow, NULL, stream), SELV_ERR_ARGUMENT,
            "spans -1 to 9 in the file");
    must(selv_file_read_swarm(file, "narrow", wide, NULL, stream));
    expect(length_of(own) == (rank ? 0 : 2 * ranks));
    must(selv_file_close(file));
    must(selv_swarm_destroy(wide));
    must(selv_swarm_destroy(narrow));
    must(selv_array_release(own));
}

/* After a refused write the old file is still there, and the new one is gone. */
#define SPOILS(call, status, words)                       \
    do {                                                  \
        selv_file *const file = created("sample.h5");     \
        must(selv_file_write_text(file, "first", "one")); \
        refused(call, status, words);                     \
        end_spoilt(file, status);                         \
    } while (0)

static void end_spoilt(selv_file *file, selv_status status) {
    refused(selv_file_write_text(file, "last", "one"), status, "an earlier write has failed");
    refused(selv_file_close(file), status, "is discarded");
    file = opened("sample.h5");
    must(selv_file_read(file, "line", line, REPLICATED, stream));
    must(selv_file_close(file));
    expect(count_files("sample.h5") == 1);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void names(void) {
    char longest[257] = {0};
    const selv_field slashed = {.name = "a/b", .type = SELV_TYPE_F64, .size = 8};
    selv_array *const odd =
        array_of(&(selv_record){.name = "odd", .size = 8, .field_count = 1, .fields = &slashed}, 1);
    selv_array *twins[] = {array_of(&selv_f64_record, 1), array_of(&selv_f64_record, 1),
                           array_of(&selv_f64_record, 1)};
    selv_swarm *unnamed = NULL;
    memset(longest, 'n', sizeof longest - 1);
    must(selv_swarm_create(ctx, twins, 3, NULL, &unnamed));
    SPOILS(selv_file_write(file, "a/b", line, REPLICATED, stream), SELV_ERR_ARGUMENT, "contains a slash");
    SPOILS(selv_file_write_text(file, ".", ""), SELV_ERR_ARGUMENT, "starts with a dot");
    SPOILS(selv_file_write_text(file, "", ""), SELV_ERR_ARGUMENT, "is empty");
    SPOILS(selv_file_write_text(file, "a\nb", ""), SELV_ERR_ARGUMENT, "control character");
    SPOILS(selv_file_write_text(file, longest, ""), SELV_ERR_ARGUMENT, "more than 255 bytes");
    SPOILS(selv_file_write(file, "first", line, REPLICATED, stream), SELV_ERR_ARGUMENT,
           "already been written");
    SPOILS(selv_file_write(file, "odd", odd, REPLICATED, stream), SELV_ERR_ARGUMENT, "contains a slash");
    SPOILS(selv_file_write_swarm(file, "twins", unnamed, NULL, stream), SELV_ERR_ARGUMENT, "different names");
    selv_file *file = created("long.h5");
    must(selv_file_write(file, longest + 1, line, REPLICATED, stream));
    must(selv_file_close(file));
    file = opened("long.h5");
    must(selv_file_read(file, longest + 1, line, REPLICATED, stream));
    must(selv_file_close(file));
    must(selv_swarm_destroy(unnamed));
    must(selv_array_release(odd));
    for (size_t n = 0; n < LENGTH(twins); n++) must(selv_array_release(twins[n]));
}

static void disagreements(void) {
    selv_array *const uneven = line_of(usual, 1, 1 + rank);
    selv_file *none = NULL;
    SPOILS(selv_file_write(file, "u", particles, REPLICATED, stream), SELV_ERR_MISMATCH,
           "the member u of \"u\"");
    SPOILS(selv_file_write(file, "u", uneven, REPLICATED, stream), SELV_ERR_MISMATCH, "extents");
    SPOILS(selv_file_write(file, "u", line, NULL, stream), SELV_ERR_ARGUMENT,
           "options->distribution has to say");
    SPOILS(selv_file_write(file, rank ? "u" : "v", field, NULL, stream), SELV_ERR_MISMATCH, "the name");
    SPOILS(selv_file_write(file, "u", rank == 1 ? NULL : field, NULL, stream), SELV_ERR_ARGUMENT, "NULL");
    SPOILS(selv_file_write_jagged(file, "u", rows, REPLICATED, stream), SELV_ERR_MISMATCH, "disagree");
    SPOILS(selv_file_write_numbers(file, "u", SELV_TYPE_I32, &rank, 1), SELV_ERR_MISMATCH, "the values");
    refused(selv_file_create(ctx, path_of(rank ? "a.h5" : "b.h5"), &none), SELV_ERR_MISMATCH, "the path");
    must(selv_array_release(uneven));
}

static void states(void) {
    selv_file *const reading = opened("sample.h5"), *const writing = created("other.h5");
    selv_plan *plan = NULL;
    selv_exchange *halo = NULL;
    refused(selv_file_write_text(reading, "t", ""), SELV_ERR_STATE, "open for reading");
    refused(selv_file_read(writing, "field", field, NULL, stream), SELV_ERR_STATE, "is being written");
    refused(selv_file_query(writing, &(selv_file_info){0}), SELV_ERR_STATE, "is being written");
    must(selv_plan_create_halo(plane.grid, &SELV_HALO(.width = {1}), &plan));
    must(selv_exchange_create(plan, &field, 1, NULL, &halo));
    must(selv_exchange_begin(halo, stream));
    refused(selv_file_read(reading, "field", field, NULL, stream), SELV_ERR_STATE, "in flight");
    must(selv_exchange_end(halo, stream));
    must(selv_exchange_destroy(halo));
    must(selv_plan_destroy(plan));
    must(selv_graph_begin(stream));
    refused(selv_file_read(reading, "field", field, NULL, stream), SELV_ERR_STATE, "record");
    selv_graph *graph = NULL;
    if (!selv_graph_end(stream, &graph)) must(selv_graph_destroy(graph));
    must(selv_file_close(reading));
    must(selv_file_discard(writing));
    MPI_Barrier(MPI_COMM_WORLD);
    expect(!count_files("other.h5"));
}

static void paths(void) {
    selv_file *file = NULL;
    struct stat found;
    if (!rank) {
        store_bytes("text.h5", "no HDF5", 7);
        expect(symlink("private.h5", path_of("link.h5")) == 0 && mkfifo(path_of("pipe.h5"), 0600) == 0);
    }
    refused(selv_file_create(ctx, path_of("no/such.h5"), &file), SELV_ERR_FILE, "No such file");
    refused(selv_file_create(ctx, folder, &file), SELV_ERR_FILE, "not a regular file");
    refused(selv_file_create(ctx, path_of("pipe.h5"), &file), SELV_ERR_FILE, "not a regular file");
    refused(selv_file_open(ctx, path_of("pipe.h5"), &file), SELV_ERR_FILE, "not a regular file");
    refused(selv_file_open(ctx, path_of("none.h5"), &file), SELV_ERR_FILE, "none.h5\": No such file");
    refused(selv_file_open(ctx, path_of("text.h5"), &file), SELV_ERR_FORMAT, "not an HDF5 file");
    for (int turn = 0; turn < 2; turn++) {
        must(selv_file_close(created("link.h5")));
        expect(lstat(path_of("link.h5"), &found) == 0 && S_ISLNK(found.st_mode));
        expect(stat(path_of("private.h5"), &found) == 0 && (!turn || (found.st_mode & 0777) == 0600));
        expect(chmod(path_of("private.h5"), 0600) == 0);
    }
    selv_file *const earlier = created("a: b%s.h5"), *const later = created("a: b%s.h5");
    must(selv_file_write_text(later, "later", ""));
    must(selv_file_close(later));
    refused(selv_file_close(earlier), SELV_ERR_FILE, "created again meanwhile");
    file = opened("a: b%s.h5");
    must(selv_file_find(file, "later", &(selv_item_info){0}));
    must(selv_file_close(file));
}

static void pictures(void) {
    const random_grid odd = chosen_division(&SELV_GRID(.extent = {9, 4}), ctx);
    const random_grid part =
        chosen_division(&SELV_GRID(.extent = {6, 4}, .boxes = &(selv_box){{0}, {6, 3}}, .box_count = 1), ctx);
    selv_array *plain = NULL, *other = NULL, *patch = NULL;
    const char *const path = path_of("none.vtkhdf");
    must(selv_grid_array_create(plane.grid, &SELV_ARRAY(.record = &selv_f64_record), &plain));
    must(selv_grid_array_create(odd.grid, &SELV_ARRAY(.record = &selv_f64_record), &other));
    must(selv_grid_array_create(part.grid, &SELV_ARRAY(.record = &selv_f64_record, .name = "patch"), &patch));
    refused(selv_vtk_write(path, &line, 1, NULL, stream), SELV_ERR_ARGUMENT, "belongs to no grid");
    refused(selv_vtk_write(path, (selv_array *[]){plain, field}, 2, NULL, stream), SELV_ERR_ARGUMENT,
            "staggering");
    refused(selv_vtk_write(path, (selv_array *[]){plain, other}, 2, NULL, stream), SELV_ERR_ARGUMENT,
            "one whole factor");
    refused(selv_vtk_write(path, (selv_array *[]){plain, patch}, 2, NULL, stream), SELV_ERR_ARGUMENT,
            "the same cells");
    refused(selv_vtk_write(path, &plain, 1, &SELV_VTK(.number = 3), stream), SELV_ERR_ARGUMENT, "numbered");
    refused(selv_vtk_write(path, &plain, 1, &SELV_VTK(.spacing = {1.0 + rank}), stream), SELV_ERR_MISMATCH,
            "spacing");
    refused(selv_vtk_write_swarm(path, swarm, NULL, stream), SELV_ERR_STATE, "no positions");
    MPI_Barrier(MPI_COMM_WORLD);
    expect(!count_files("none.vtkhdf"));
    must(selv_array_release(plain));
    must(selv_array_release(other));
    must(selv_array_release(patch));
    must(selv_grid_destroy(odd.grid));
    must(selv_grid_destroy(part.grid));
}

static void without_hdf5(void) {
    selv_file *file = NULL;
    refused(selv_file_create(ctx, path_of("none.h5"), &file), SELV_ERR_UNAVAILABLE, "--with-hdf5");
    refused(selv_file_open(ctx, path_of("none.h5"), &file), SELV_ERR_UNAVAILABLE, "--with-hdf5");
    refused(selv_vtk_write(path_of("none.vtkhdf"), &field, 1, NULL, stream), SELV_ERR_UNAVAILABLE,
            "--with-hdf5");
    expect(!count_files("none."));
}

static void with_hdf5(void) {
    test(contents, "a file says what it holds");
    test(numbers_and_texts, "numbers and texts come back, in their own type and length only");
    test(members_by_name, "members are matched by name, and a missing or different one changes nothing");
    test(shapes, "another shape is refused, and changes nothing");
    test(particles_are_kept,
         "a refused position changes no particle, and members that are not picked are zero");
    test(smaller_space, "a swarm is not read into less space than it had");
    test(names, "a name that cannot be stored is refused, and the old file stays");
    test(disagreements, "ranks that disagree all fail, and the old file stays");
    test(states, "a file, an array or a stream in the wrong state is refused");
    test(paths, "odd paths, links and permissions are respected, and two writers never mix");
    test(pictures, "arrays that VTK cannot show together are refused, and leave no file");
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    folder = argv[1];
    plane = chosen_division(&SELV_GRID(.extent = {6, 4}), ctx);
    line = line_of(usual, 1, 10);
    particles = line_of(usual, 10 * rank + 1, 3);
    rows = rows_between(usual, true);
    must(selv_grid_array_create(plane.grid,
                                &SELV_ARRAY(.record = &cell_record, .ghost = {1}, .staggered = {1}), &field));
    must(selv_swarm_create(ctx, &particles, 1, NULL, &swarm));
    if (strstr(selv_build_summary(), "HDF5: yes"))
        with_hdf5();
    else
        test(without_hdf5, "without HDF5 the calls say what is missing");
    must(selv_swarm_destroy(swarm));
    must(selv_jagged_release(rows));
    must(selv_grid_destroy(plane.grid));
    must(selv_array_release(line));
    must(selv_array_release(particles));
    must(selv_array_release(field));
    return done();
}
