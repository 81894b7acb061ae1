/* What is written comes back on other ranks, in other boxes, layouts and spaces. */
#include "container/jagged.h"
#include "io/staging.h"
#include "support/files.h"

#include <math.h>
#include <sys/resource.h>

/* Some of the ranks, in another order. `context` is NULL on the others. */
static struct {
    MPI_Comm comm;
    selv_context *context;
    selv_stream *stream;
    int rank, ranks;
} few;

static selvi_io_limits usual;

/* Mostly so low that a small array takes many batches and windows. */
static void draw_limits(uint64_t *seed) {
    const int64_t batch = draw(seed, 30, 3000), window = draw(seed, 200, 9000), run = draw(seed, 0, 1) * 1000;
    selvi_io_limit = draw(seed, 0, 3) ? (selvi_io_limits){batch, batch, window, run, batch} : usual;
}

static selv_array *array_on(uint64_t *seed, const random_grid *on, const int staggered[AXES]) {
    const form as = random_form(seed);
    selv_array_options options = SELV_ARRAY(.record = &cell_record, .layout = as.layout, .space = as.space);
    selv_array *array = NULL;
    options.row_alignment = draw(seed, 0, 3) ? 0 : 8;
    for (int a = 0; a < AXES && a < on->axes; a++) {
        options.ghost[a] = draw_layers(seed, on, 1);
        options.staggered[a] = staggered[a];
    }
    must(selv_grid_array_create(on->grid, &options, &array));
    return array;
}

static size_t cells_covered(const random_grid *on) {
    size_t cells = 0;
    for (int n = 0; n < on->count; n++) cells += cells_of(&on->boxes[n].cells);
    return cells;
}

static bool covers_all(const random_grid *on) {
    const selv_box domain = domain_of(on);
    return cells_covered(on) == cells_of(&domain);
}

/* The stored boxes, in reverse and each cut in two. */
static random_grid recut(uint64_t *seed, selv_file *file, const random_grid *old) {
    selv_box stored[MOST_BOXES], boxes[2 * MOST_BOXES];
    selv_item_info item = SELV_INIT(selv_item_info);
    selv_grid_options options = SELV_GRID(.boxes = boxes);
    must(selv_file_find(file, "u", &item));
    must(selv_file_read_boxes(file, "u", stored, item.box_count));
    expect(item.kind == SELV_ITEM_ARRAY && item.axes == old->axes &&
           item.box_count == (covers_all(old) ? 1 : old->count));
    for (int64_t n = item.box_count - 1; n >= 0; n--) {
        const int a = (int)draw(seed, 0, item.axes - 1);
        selv_box *const halves = &boxes[options.box_count];
        halves[0] = halves[1] = stored[n];
        halves[0].hi[a] = halves[1].lo[a] = draw(seed, stored[n].lo[a], stored[n].hi[a]);
        options.box_count += 2;
    }
    for (int a = 0; a < AXES; a++) {
        options.extent[a] = item.extent[a];
        options.periodic[a] = old->periodic[a];
    }
    return chosen_division(&options, few.context);
}

static void write_numbered(uint64_t *seed, const char *name, const random_grid *on,
                           const int staggered[AXES]) {
    selv_array *const array = array_on(seed, on, staggered);
    selv_file *file = NULL;
    number_points(on, array, 1, draw(seed, 0, 9));
    must(selv_file_create(on->context, path_of(name), &file));
    must(selv_file_write(file, "u", array, NULL, selv_context_stream(on->context)));
    must(selv_file_close(file));
    must(selv_array_release(array));
}

static bool are_same_files(const char *one, const char *other) {
    size_t size = 0, other_size = 0;
    char *const ours = bytes_of(one, &size), *const theirs = bytes_of(other, &other_size);
    const bool same = size == other_size && memcmp(ours, theirs, size) == 0;
    free(ours);
    free(theirs);
    return same;
}

static void read_numbered(uint64_t seed, const random_grid *old, const int staggered[AXES]) {
    selv_file *file = NULL;
    random_grid on = *old;
    must(selv_file_open(few.context, path_of("grid.h5"), &file));
    if (covers_all(old)) random_division(&seed, &on, few.context, few.comm);
    if (!covers_all(old) || !covers_all(&on)) {
        if (covers_all(old)) must(selv_grid_destroy(on.grid));
        on = recut(&seed, file, old);
    }
    selv_array *const array = array_on(&seed, &on, staggered);
    number_points(&on, array, 7, 5);
    draw_limits(&seed);
    must(selv_file_read(file, "u", array, NULL, few.stream));
    expect(has_numbered_points(&on, array, 1, 5));
    must(selv_file_close(file));
    if (covers_all(old)) {
        write_numbered(&seed, "again.h5", &on, staggered);
        expect(are_same_files("grid.h5", "again.h5"));
    }
    must(selv_array_release(array));
    must(selv_grid_destroy(on.grid));
}

static void grid_arrays(void) {
    int with_gaps = 0;
    for (uint64_t trial = 0; trial < 60; trial++) {
        uint64_t seed = hash(trial, 17);
        random_grid on = shape_of_trial(&seed, trial);
        int staggered[AXES] = {0};
        for (int a = 0; a < on.axes; a++) staggered[a] = !draw(&seed, 0, 2);
        random_division(&seed, &on, ctx, MPI_COMM_WORLD);
        with_gaps += !covers_all(&on);
        draw_limits(&seed);
        write_numbered(&seed, "grid.h5", &on, staggered);
        if (few.context) read_numbered(seed, &on, staggered);
        must(selv_grid_destroy(on.grid));
    }
    expect(with_gaps > 4);
}

/* Such a level has the same points either way. */
static void level_turns_periodic(void) {
    selv_grid_options options =
        SELV_GRID(.extent = {6, 4}, .boxes = &(selv_box){{1, 1}, {4, 3}}, .box_count = 1);
    const int staggered[AXES] = {1};
    uint64_t seed = 1;
    const random_grid walled = chosen_division(&options, ctx);
    options.periodic[0] = 1;
    const random_grid periodic = chosen_division(&options, ctx);
    selv_array *const array = array_on(&seed, &periodic, staggered);
    write_numbered(&seed, "level.h5", &walled, staggered);
    selv_file *const file = opened("level.h5");
    must(selv_file_read(file, "u", array, NULL, stream));
    expect(has_numbered_points(&periodic, array, 1, 0));
    must(selv_file_close(file));
    must(selv_array_release(array));
    must(selv_grid_destroy(walled.grid));
    must(selv_grid_destroy(periodic.grid));
}

static selv_array *line_in(selv_context *context, form as, const selv_record *record, int64_t count) {
    selv_array *array = NULL;
    must(selv_array_create(
        context, &SELV_ARRAY(.record = record, .extent = {count}, .layout = as.layout, .space = as.space),
        &array));
    return array;
}

static bool has_cells(const selv_array *array, selv_stream *on, int64_t first, int64_t count) {
    cell *const cells = t_calloc((size_t)length_of(array), sizeof *cells);
    bool has = length_of(array) == count;
    must(selv_array_export(array, NULL, cells, on));
    for (int64_t n = 0; has && n < count; n++) has = is_cell(&cells[n], first + n);
    free(cells);
    return has;
}

/* Rank r has 20 r planes of 3 cells, so that rank 0 has none. */
static int64_t planes_below(int64_t r) {
    return 10 * r * (r - 1);
}

static void write_plain_arrays(form as) {
    cell *const cells = cells_from(1 + 3 * planes_below(rank), 60 * (int64_t)rank), one = cell_of(9);
    selv_array *table = line_of(as, 500, 77), *part = NULL, *value = NULL, *slice = NULL;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .axes = 2, .extent = {3, 20 * (int64_t)rank},
                                       .ghost = {1, 2}, .layout = as.layout, .space = as.space,
                                       .structs = cells),
                           &part));
    must(
        selv_value_create(ctx, &SELV_ARRAY(.record = &cell_record, .space = as.space, .fill = &one), &value));
    must(selv_array_slice(table, &(selv_box){{7}, {40}}, &slice));
    selv_file *const file = created("plain.h5");
    must(selv_file_write(file, "table", table, REPLICATED, stream));
    must(selv_file_write(file, "slice", slice, REPLICATED, stream));
    must(selv_file_write(file, "part", part, PARTITIONED, stream));
    must(selv_file_write(file, "value", value, NULL, stream));
    must(selv_file_close(file));
    must(selv_array_release(table));
    must(selv_array_release(part));
    must(selv_array_release(value));
    must(selv_array_release(slice));
    free(cells);
}

static void read_parts(selv_file *file, form as) {
    const int64_t planes = planes_below(ranks), last = few.rank == few.ranks - 1 ? planes : 0;
    selv_array_options options =
        SELV_ARRAY(.record = &cell_record, .axes = 2, .layout = as.layout, .space = as.space);
    selv_array *shares = NULL, *chosen = NULL, *whole = NULL;
    int64_t end = 0;
    must(selv_array_create(few.context, &options, &shares));
    must(selv_array_create(few.context, &options, &whole));
    options.extent[0] = 3;
    options.extent[1] = last;
    must(selv_array_create(few.context, &options, &chosen));
    must(selv_file_read(file, "part", shares, PARTITIONED, few.stream));
    must(selv_file_read(file, "part", chosen, PARTITIONED, few.stream));
    must(selv_file_read(file, "part", whole, REPLICATED, few.stream));
    const int64_t own = length_of(shares);
    MPI_Scan(&own, &end, 1, MPI_INT64_T, MPI_SUM, few.comm);
    expect(llabs(own / 3 - planes / few.ranks) <= 1 && (few.rank < few.ranks - 1 || end == 3 * planes));
    expect(has_cells(shares, few.stream, 1 + end - own, own));
    expect(has_cells(chosen, few.stream, 1, 3 * last) && has_cells(whole, few.stream, 1, 3 * planes));
    must(selv_array_release(shares));
    must(selv_array_release(chosen));
    must(selv_array_release(whole));
}

static void plain_arrays(void) {
    uint64_t seed = 5;
    EACH_FORM(as) {
        const form other = random_form(&seed);
        selv_array *value = NULL;
        selv_file *file = NULL;
        draw_limits(&seed);
        write_plain_arrays(as);
        if (!few.context) continue;
        selv_array *const table = line_in(few.context, other, &cell_record, 77), *const slice = line_in(
                                                                                     few.context, other,
                                                                                     &cell_record, 0);
        must(selv_value_create(few.context, &SELV_ARRAY(.record = &cell_record, .space = other.space),
                               &value));
        must(selv_file_open(few.context, path_of("plain.h5"), &file));
        must(selv_file_read(file, "table", table, REPLICATED, few.stream));
        must(selv_file_read(file, "slice", slice, REPLICATED, few.stream));
        must(selv_file_read(file, "value", value, NULL, few.stream));
        expect(has_cells(table, few.stream, 500, 77) && has_cells(slice, few.stream, 507, 33) &&
               has_cells(value, few.stream, 9, 1));
        read_parts(file, other);
        must(selv_file_close(file));
        must(selv_array_release(table));
        must(selv_array_release(slice));
        must(selv_array_release(value));
    }
}

/* Any bits at all, signalling NaNs too, and in the members that the record leaves out. */
static void every_byte(void) {
    enum { COUNT = 50 };
    unsigned char bytes[COUNT * sizeof(partial)], back[sizeof bytes];
    uint64_t seed = 3;
    EACH_FORM(as) {
        const bool zeros = as.layout == SELV_AOSOA;
        selv_array *const from = line_in(ctx, as, &partial_record, COUNT), *const to = line_in(
                                                                               ctx, random_form(&seed),
                                                                               &partial_record, COUNT);
        for (size_t n = 0; n < sizeof bytes; n++) bytes[n] = (unsigned char)hash(n, (uint64_t)rank);
        memcpy(bytes + offsetof(partial, x), &(uint64_t){0x7ff0000000000001}, sizeof(double));
        must(selv_array_import(zeros ? to : from, NULL, bytes, stream));
        if (zeros) memset(bytes, 0, sizeof bytes);
        draw_limits(&seed);
        selv_file *file = created("bytes.h5");
        must(selv_file_write(file, "all", from, PARTITIONED, stream));
        must(selv_file_close(file));
        file = opened("bytes.h5");
        must(selv_file_read(file, "all", to, PARTITIONED, stream));
        must(selv_file_close(file));
        must(selv_array_export(to, NULL, back, stream));
        expect(memcmp(bytes, back, sizeof bytes) == 0);
        must(selv_array_release(from));
        must(selv_array_release(to));
    }
}

static void adopted_memory(void) {
    enum { COUNT = 6 };
    float x[COUNT], y[2 * COUNT] = {0};
    point points[COUNT];
    const selv_buffer buffers[] = {{x, .member = SELV_MEMBER(point, x)},
                                   {y, SELV_MEMBER(point, y), .stride = {8}}};
    selv_array *adopted = NULL, *const plain =
                                    line_in(ctx, (form){SELV_AOS, SELV_SPACE_DEVICE}, &point_record, COUNT);
    for (size_t n = 0; n < COUNT; n++) y[2 * n] = -(x[n] = (float)(n + 1) + 10.0F * (float)rank);
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &point_record, .extent = {COUNT}, .space = SELV_SPACE_HOST,
                                       .adopt = &SELV_ADOPTION(.buffers = buffers, .count = 2)),
                           &adopted));
    selv_file *file = created("adopted.h5");
    must(selv_file_write(file, "points", adopted, PARTITIONED, stream));
    must(selv_file_close(file));
    for (size_t n = 0; n < LENGTH(y); n++) x[n / 2] = y[n] = 7;
    file = opened("adopted.h5");
    must(selv_file_read(file, "points", adopted, PARTITIONED, stream));
    must(selv_file_read(file, "points", plain, PARTITIONED, stream));
    must(selv_file_close(file));
    must(selv_array_export(plain, NULL, points, stream));
    for (size_t n = 0; n < COUNT; n++)
        expect(x[n] == (float)(n + 1) + 10.0F * (float)rank && y[2 * n] == -x[n] && y[2 * n + 1] == 7 &&
               points[n].x == x[n] && points[n].y == -x[n]);
    must(selv_array_release(adopted));
    must(selv_array_release(plain));
}

enum { ROWS_EACH = 25 };

static int64_t size_of_row(int64_t row) {
    return row % 11 == 3 ? 70 : (int64_t)(hash((uint64_t)row, 1) % 4);
}

static selv_jagged *numbered_rows(form as, int64_t first, bool with_gaps) {
    int64_t sizes[ROWS_EACH];
    const void *contents[ROWS_EACH];
    selv_jagged *rows = NULL;
    for (int64_t r = 0; r < ROWS_EACH; r++)
        contents[r] = cells_from(100 * (first + r) + 1, sizes[r] = size_of_row(first + r));
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = ROWS_EACH, .sizes = sizes, .row_structs = contents),
                            &SELV_ARRAY(.record = &cell_record, .layout = as.layout, .space = as.space),
                            &rows));
    if (with_gaps) must(selv_jagged_make_room(rows, 9, stream));
    for (int r = 0; r < ROWS_EACH; r++) free((void *)contents[r]);
    return rows;
}

static void read_rows(selv_file *file, const char *name, const selv_item_options *options, form as,
                      int64_t count, int64_t total) {
    selv_jagged *rows = NULL;
    int64_t sizes[MOST_RANKS * ROWS_EACH], end = total, at = 0;
    must(selv_jagged_create(few.context, &SELV_ROWS(.count = count, .each = 2),
                            &SELV_ARRAY(.record = &cell_record, .layout = as.layout, .space = as.space),
                            &rows));
    must(selv_file_read_jagged(file, name, rows, options, few.stream));
    const int64_t own = selv_jagged_rows(rows).box.hi[0];
    if (options->distribution == SELV_PARTITIONED) MPI_Scan(&own, &end, 1, MPI_INT64_T, MPI_SUM, few.comm);
    expect((few.rank < few.ranks - 1 || end == total) && (!count || own == count));
    cell *const cells = t_calloc((size_t)length_of(selv_jagged_flat(rows)), sizeof *cells);
    must(selv_jagged_sizes(rows, sizes, few.stream));
    must(selv_array_export(selv_jagged_flat(rows), NULL, cells, few.stream));
    for (int64_t r = 0; r < own && expect(sizes[r] == size_of_row(end - own + r)); r++) {
        for (int64_t n = 0; n < sizes[r]; n++) expect(is_cell(&cells[at++], 100 * (end - own + r) + 1 + n));
    }
    expect(at == length_of(selv_jagged_flat(rows)));
    must(selv_jagged_release(rows));
    free(cells);
}

static void jagged_arrays(void) {
    uint64_t seed = 8;
    EACH_FORM(as) {
        const int64_t total = (int64_t)ROWS_EACH * ranks;
        const bool with_gaps = draw(&seed, 0, 1);
        selv_jagged *const own = numbered_rows(as, (int64_t)ROWS_EACH * rank, with_gaps), *const same =
                                                                                              numbered_rows(
                                                                                                  as, 0,
                                                                                                  !with_gaps);
        const form other = random_form(&seed);
        draw_limits(&seed);
        selv_file *file = created("rows.h5");
        must(selv_file_write_jagged(file, "own", own, PARTITIONED, stream));
        must(selv_file_write_jagged(file, "same", same, REPLICATED, stream));
        must(selv_file_close(file));
        must(selv_jagged_release(own));
        must(selv_jagged_release(same));
        if (!few.context) continue;
        must(selv_file_open(few.context, path_of("rows.h5"), &file));
        read_rows(file, "own", PARTITIONED, other, 0, total);
        read_rows(file, "own", PARTITIONED, other, few.rank ? 1 : total - (few.ranks - 1), total);
        read_rows(file, "same", REPLICATED, other, 0, ROWS_EACH);
        must(selv_file_close(file));
    }
}

static void dropped_appends(void) {
    selv_jagged *rows = NULL;
    int64_t dropped = 0;
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = 2, .each = 1, .empty = 1),
                            &SELV_ARRAY(.record = &cell_record), &rows));
    must(selvi_array_copy_host(rows->rows.append_counts, SELV_WHOLE, &(selv_box){{0}, {3, 1, 1, 1, 1, 1}},
                               (int64_t[]){4, 5, 0}, true, stream));
    selv_file *file = created("dropped.h5");
    must(selv_file_write_jagged(file, "rows", rows, PARTITIONED, stream));
    must(selv_file_close(file));
    file = opened("dropped.h5");
    must(selv_file_read_jagged(file, "rows", rows, PARTITIONED, stream));
    must(selv_file_close(file));
    must(selv_jagged_overflow(rows, &dropped, stream));
    expect(dropped == (rank ? 0 : 4 * ranks) && length_of(selv_jagged_flat(rows)) == 1);
    must(selv_jagged_release(rows));
}

enum { PARTICLES_EACH = 90 };

/* They crowd into one corner, and lie up to a period outside the grid on its periodic axes. */
static cell particle_of(int64_t id, const random_grid *on, bool wrapped) {
    cell it = cell_of(id);
    uint64_t seed = (uint64_t)id;
    for (int a = 0; a < on->axes; a++) {
        const double period = (double)on->extent[a],
                     periods = on->periodic[a] ? (double)draw(&seed, -1, 1) : 0;
        it.u[a] = period * (double)draw(&seed, 0, id % 2 ? 63 : 3) / 64 + (wrapped ? 0 : periods * period);
    }
    return it;
}

static int owner_of(const random_grid *on, const cell *particle) {
    int64_t place[AXES] = {0};
    for (int a = 0; a < on->axes; a++) place[a] = (int64_t)floor(particle->u[a]);
    const int box = box_with(on, place, (int[AXES]){0}, NULL);
    return box < 0 ? -1 : on->boxes[box].owner;
}

/* The second array holds the negative ids. */
static selv_swarm *swarm_on(uint64_t *seed, const random_grid *on, int64_t count, selv_array *arrays[2]) {
    const form as = random_form(seed);
    selv_swarm *swarm = NULL;
    arrays[0] = line_in(on->context, as, &cell_record, count);
    must(selv_array_create(
        on->context,
        &SELV_ARRAY(.record = &selv_i64_record, .extent = {count}, .space = as.space, .name = "tags"),
        &arrays[1]));
    must(selv_swarm_create(
        on->context, arrays, 2,
        on->grid ? &SELV_SWARM(.grid = on->grid, .position = SELV_MEMBER(cell, u), .drop_outside = 1) : NULL,
        &swarm));
    return swarm;
}

static void destroy_swarm(selv_swarm *swarm, selv_array *arrays[2]) {
    must(selv_swarm_destroy(swarm));
    must(selv_array_release(arrays[0]));
    must(selv_array_release(arrays[1]));
}

static void read_particles(uint64_t seed, random_grid on, bool were_wrapped) {
    cell got[MOST_RANKS * PARTICLES_EACH];
    int64_t tags[LENGTH(got)];
    int found[LENGTH(got)] = {0};
    selv_array *arrays[2];
    selv_file *file = NULL;
    on.grid = NULL;
    on.context = few.context;
    if (draw(&seed, 0, 4)) random_division(&seed, &on, few.context, few.comm);
    selv_swarm *const swarm = swarm_on(&seed, &on, 5, arrays);
    draw_limits(&seed);
    must(selv_file_open(few.context, path_of("swarm.h5"), &file));
    must(selv_file_read_swarm(file, "atoms", swarm, NULL, few.stream));
    must(selv_file_close(file));
    must(selv_array_export(arrays[0], NULL, got, few.stream));
    must(selv_array_export(arrays[1], NULL, tags, few.stream));
    for (int64_t n = 0;
         n < length_of(arrays[0]) && expect(got[n].id > 0 && got[n].id <= (int64_t)LENGTH(got)); n++) {
        const cell wanted = particle_of(got[n].id, &on, on.grid || were_wrapped);
        expect(same_cell(&got[n], &wanted) && tags[n] == -wanted.id &&
               (!on.grid || owner_of(&on, &wanted) == few.rank));
        found[wanted.id - 1]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, found, LENGTH(found), MPI_INT, MPI_SUM, few.comm);
    for (int n = 0; n < ranks * PARTICLES_EACH; n++) {
        const cell wanted = particle_of(n + 1, &on, true);
        expect(found[n] == (!on.grid || owner_of(&on, &wanted) >= 0));
    }
    destroy_swarm(swarm, arrays);
    must(selv_grid_destroy(on.grid));
}

static void swarms(void) {
    for (uint64_t trial = 0; trial < 24; trial++) {
        uint64_t seed = hash(trial, 4);
        random_grid on = random_shape(&seed);
        cell particles[PARTICLES_EACH];
        int64_t tags[PARTICLES_EACH];
        selv_array *arrays[2];
        random_division(&seed, &on, ctx, MPI_COMM_WORLD);
        const bool with_ghosts = covers_all(&on) && trial % 2;
        selv_swarm *const swarm = swarm_on(&seed, &on, PARTICLES_EACH, arrays);
        for (int n = 0; n < PARTICLES_EACH; n++) {
            particles[n] = particle_of(rank * PARTICLES_EACH + n + 1, &on, false);
            tags[n] = -particles[n].id;
        }
        must(selv_array_import(arrays[0], NULL, particles, stream));
        must(selv_array_import(arrays[1], NULL, tags, stream));
        if (with_ghosts) must(selv_swarm_migrate(swarm, stream));
        if (with_ghosts) must(selv_swarm_add_ghosts(swarm, 0.5, stream, NULL));
        draw_limits(&seed);
        selv_file *const file = created("swarm.h5");
        must(selv_file_write_swarm(file, "atoms", swarm, NULL, stream));
        must(selv_file_close(file));
        if (few.context) read_particles(seed, on, with_ghosts);
        destroy_swarm(swarm, arrays);
        must(selv_grid_destroy(on.grid));
    }
}

/* The two floats of a point are the position. */
static void position_in_two_members(void) {
    const random_grid on = chosen_division(&SELV_GRID(.extent = {1, ranks}), ctx);
    selv_array *const points = line_in(ctx, (form){SELV_SOA, SELV_SPACE_DEVICE}, &point_record, 1);
    selv_swarm *swarm = NULL;
    point got = {0.25F, (float)rank_above() + 0.5F};
    must(selv_array_import(points, NULL, &got, stream));
    must(selv_swarm_create(ctx, &points, 1,
                           &SELV_SWARM(.grid = on.grid, .position = selv_member_at(0, sizeof got)), &swarm));
    selv_file *file = created("points.h5");
    must(selv_file_write_swarm(file, "points", swarm, NULL, stream));
    must(selv_file_close(file));
    file = opened("points.h5");
    must(selv_file_read_swarm(file, "points", swarm, NULL, stream));
    must(selv_file_close(file));
    must(selv_array_get(points, (int64_t[]){0}, &got, stream));
    expect(length_of(points) == 1 && got.x == 0.25F && got.y == (float)rank + 0.5F);
    must(selv_swarm_destroy(swarm));
    must(selv_array_release(points));
    must(selv_grid_destroy(on.grid));
}

static double peak_mib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

/* Each rank has half of every row, so the file goes through aggregators. */
static void large_dataset(void) {
    const int64_t rows = (1 << 15) + 1, last[] = {(1 << 13) - 1, rows - 1};
    const random_grid on =
        chosen_division(&SELV_GRID(.extent = {(int64_t)ranks << 13, rows}, .ranks = {ranks}), ctx);
    selv_array *array = NULL;
    int32_t mark = 1 + rank;
    must(selv_grid_array_create(on.grid, &SELV_ARRAY(.record = &selv_i32_record, .fill = &(int32_t){7}),
                                &array));
    must(selv_array_set(array, last, &mark, stream));
    const double before = peak_mib();
    selv_file *file = created("large.h5");
    must(selv_file_write(file, "u", array, NULL, stream));
    must(selv_file_close(file));
    must(selv_array_zero(array, stream));
    file = opened("large.h5");
    must(selv_file_read(file, "u", array, NULL, stream));
    must(selv_file_close(file));
    must(selv_array_get(array, last, &mark, stream));
    expect(mark == 1 + rank && peak_mib() - before < 256);
    must(selv_array_release(array));
    must(selv_grid_destroy(on.grid));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    folder = argv[1];
    if (argc > 2) {
        test(large_dataset, "a dataset of over 2 GiB comes back, and needs little memory beyond its array");
        return done();
    }
    usual = selvi_io_limit;
    MPI_Comm_split(MPI_COMM_WORLD, rank || ranks == 1 ? 0 : MPI_UNDEFINED, -rank, &few.comm);
    if (few.comm != MPI_COMM_NULL) {
        must(selv_context_create_mpi(few.comm, NULL, &few.context));
        few.stream = selv_context_stream(few.context);
        MPI_Comm_rank(few.comm, &few.rank);
        MPI_Comm_size(few.comm, &few.ranks);
    }
    test(grid_arrays, "a grid's array comes back in any boxes, and the file is the same whatever wrote it");
    test(level_turns_periodic, "a staggered level away from the edges may be read on a periodic grid");
    test(plain_arrays, "replicated and partitioned arrays, slices and values come back");
    test(every_byte, "every bit comes back, also those that the record does not list");
    test(adopted_memory, "adopted memory is written and read in place");
    test(jagged_arrays, "jagged arrays come back without their gaps");
    test(dropped_appends, "a dropped append stays in the count");
    test(swarms, "each particle arrives once, at its owner, and no ghost does");
    test(position_in_two_members, "a position may span several members");
    must(selv_context_destroy(few.context));
    if (few.context) MPI_Comm_free(&few.comm);
    return done();
}
