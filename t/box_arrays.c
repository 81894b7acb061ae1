/* Arrays of many boxes: fills, copies, reductions, single boxes, adopted blocks, and particles on their
 * grids. */
#include "support/cells.h"
#include "support/random_grid.h"

#include <math.h>

enum { NX = 11, NY = 7, NZ = 6, CELLS = NX * NY * NZ };

static selv_grid *grid;
static int own_boxes;

static selv_array *labelled(form as, int ghost, int salt) {
    selv_array *made = NULL, *near = NULL;
    must(selv_grid_array_create(grid, &SELV_ARRAY(.record = &cell_record, .ghost = {ghost, ghost, ghost}),
                                &near));
    must(label_cells(stream, selv_array_stored(near), near, salt));
    must(selv_array_clone(near, &SELV_CLONE(.layout = as.layout, .space = as.space), &made));
    must(selv_array_release(near));
    return made;
}

/* So many ghost layers have the one salt too, and the others have the other. */
static bool has_labels(selv_array *array, int layers, int salt, int outer_salt) {
    bool right = true;
    for (int box = 0; box < own_boxes; box++) {
        selv_box_info info = SELV_INIT(selv_box_info);
        const selv_box stored = stored_in(array, box);
        cell *const cells = export_box(array, box, stream);
        must(selv_grid_own_box(grid, box, &info));
        for (size_t n = 0; n < cells_of(&stored); n++) {
            int64_t at[AXES];
            bool inner = true;
            index_of(&stored, n, at);
            for (int a = 0; a < 3; a++) {
                at[a] += info.cells.lo[a];
                inner &= at[a] >= info.cells.lo[a] - layers && at[a] < info.cells.hi[a] + layers;
            }
            const int64_t id = label_of(at[0], at[1], at[2]) + (inner ? salt : outer_salt);
            right &= cells[n].id == id && cells[n].u[1] == (double)(id + 1) && cells[n].flag == (uint8_t)id;
        }
        free(cells);
    }
    return right;
}

static void copies_cross_layouts_and_spaces(void) {
    uint64_t seed = 1;
    EACH_FORM(as) {
        selv_array *const from = labelled(as, 1, 5), *const same = labelled(random_form(&seed), 1, 6),
                          *const wider = labelled(random_form(&seed), 2, 7);
        must(selv_array_copy(same, from, stream));
        must(selv_array_copy(wider, from, stream));
        must(selv_array_convert(from, (selv_layout)(as.layout % 3 + 1), stream));
        expect(has_labels(from, 1, 5, 0) && has_labels(same, 1, 5, 0) && has_labels(wider, 1, 5, 7));
        must(selv_array_release(from) | selv_array_release(same) | selv_array_release(wider));
    }
}

static void expect_totals(selv_array *array, int64_t salt) {
    selv_reduction totals[] = {{.member = SELV_MEMBER(cell, id), .op = SELV_OP_SUM},
                               {.member = SELV_MEMBER(cell, u[1]), .op = SELV_OP_MIN},
                               {.member = SELV_MEMBER(cell, id), .op = SELV_OP_MAX}};
    const int64_t last = label_of(NX - 1, NY - 1, NZ - 1);
    must(selv_array_reduce_mpi(array, NULL, totals, LENGTH(totals), stream));
    expect(totals[0].integer == CELLS * (last + 2 * salt) / 2 && totals[1].real == (double)salt + 1 &&
           totals[2].integer == last + salt);
}

static void expect_fills(selv_array *array) {
    selv_reduction sum = {.member = SELV_MEMBER(cell, rho), .op = SELV_OP_SUM};
    must(selv_array_fill(array, &SELV_PART(.member = SELV_MEMBER(cell, tensor[1][1])), &(int16_t){-3},
                         stream));
    must(selv_array_copy_member(array, SELV_MEMBER(cell, rho), array, SELV_MEMBER(cell, tensor[1][1]),
                                stream));
    must(selv_array_reduce_mpi(array, NULL, &sum, 1, stream));
    expect(sum.real == -3 * CELLS);
    must(selv_array_zero(array, stream));
    for (int box = 0; box < own_boxes; box++) {
        const selv_box stored = stored_in(array, box);
        cell *const cells = export_box(array, box, stream);
        for (size_t n = 0; n < cells_of(&stored); n++) expect(is_cell(&cells[n], 0));
        free(cells);
    }
}

static void algorithms_take_all_boxes(void) {
    EACH_FORM(as) {
        selv_array *const array = labelled(as, 1, 9);
        expect_totals(array, 9);
        expect_fills(array);
        must(selv_array_release(array));
    }
}

static void one_box_is_an_ordinary_array(void) {
    selv_array *const all = labelled((form){SELV_AOSOA, SELV_SPACE_DEVICE}, 1, 1), *one = NULL, *other = NULL;
    selv_plan *plan = NULL;
    selv_exchange *halo = NULL;
    for (int box = 0; box < own_boxes; box++) {
        selv_range owned;
        must(selv_array_box(all, box, &one));
        must(selv_range_of_box(selv_array_owned(all), box, &owned));
        must(label_cells(stream, owned, one, 2));
        refused(selv_array_convert(all, SELV_AOS, stream), SELV_ERR_STATE, "in use");
        must(selv_array_release(one));
    }
    expect(has_labels(all, 0, 2, 1));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1}), &plan));
    must(selv_exchange_create(plan, (selv_array *[]){all}, 1, NULL, &halo));
    must(selv_array_box(all, 1, &one));
    must(selv_array_slice(one, &(selv_box){{1}, {2, 1, 1}}, &other));
    must(selv_exchange_begin(halo, stream));
    refused(selv_array_zero(all, stream), SELV_ERR_STATE, "in flight");
    refused(selv_array_zero(one, stream), SELV_ERR_STATE, "in flight");
    must(selv_array_zero(other, stream));
    must(selv_exchange_end(halo, stream));
    must(selv_exchange_destroy(halo) | selv_plan_destroy(plan));
    must(selv_array_release(all) | selv_array_release(one) | selv_array_release(other));
}

static void calls_for_one_box_are_refused(void) {
    selv_array *const all = labelled((form){SELV_AOS, SELV_SPACE_DEVICE}, 0, 1), *other = NULL;
    const selv_box first = {{0}, {1, 1, 1}};
    selv_message message = SELV_INIT(selv_message);
    SELV_VIEW(cell) view;
    cell cells[CELLS];
    const char *const words = "name it with selv_array_box()";
    refused(selv_array_view(all, &cell_record, &view.view), SELV_ERR_ARGUMENT, words);
    refused(selv_array_export(all, NULL, cells, stream), SELV_ERR_ARGUMENT, words);
    refused(selv_array_get(all, first.lo, cells, stream), SELV_ERR_ARGUMENT, words);
    refused(selv_array_fill(all, &SELV_PART(.box = &first), cells, stream), SELV_ERR_ARGUMENT, words);
    refused(selv_array_reduce(all, &first, NULL, 0, stream), SELV_ERR_ARGUMENT, words);
    refused(selv_array_slice(all, &first, &other), SELV_ERR_ARGUMENT, words);
    refused(selv_array_create_nested(ctx, (selv_array *[]){all}, 1, NULL, &other), SELV_ERR_ARGUMENT, words);
    refused(selv_array_message(all, NULL, &message), SELV_ERR_ARGUMENT, words);
    refused(selv_array_broadcast(all, 0, stream), SELV_ERR_ARGUMENT, words);
    refused(selv_array_sort(all, SELV_MEMBER(cell, id), NULL, stream), SELV_ERR_ARGUMENT, words);
    refused(selv_array_reserve(all, 9999, stream), SELV_ERR_STATE, "cannot grow");
    refused(selv_array_resize(all, first.hi, stream), SELV_ERR_STATE, "extents of its grid");
    refused(selv_array_box(all, own_boxes, &other), SELV_ERR_ARGUMENT, "this rank has");
    refused(selv_grid_box(grid, 0, &(selv_box){0}), SELV_ERR_ARGUMENT, "selv_grid_own_box()");
    refused(selv_grid_array_create(grid, &SELV_ARRAY(.record = &cell_record, .structs = cells), &other),
            SELV_ERR_ARGUMENT, "fill one box");
    refused(selv_grid_array_create(grid, &SELV_ARRAY(.record = &cell_record, .extent = {4, 4, 3}), &other),
            SELV_ERR_ARGUMENT, "each with its own");
    must(selv_array_box(all, 0, &other));
    refused(selv_array_copy(other, all, stream), SELV_ERR_ARGUMENT, "to has one box, and from has many");
    must(selv_array_release(all) | selv_array_release(other));
}

static int freed;

static void free_block(void *user, void *data) {
    must(selv_free(user, data, NULL));
    freed++;
}

/* Blocks of structs, in the opposite order to the boxes. With `mixed`, every other one is in the order of C.
 */
static selv_status adopt(bool mixed, int64_t missing, selv_array **array) {
    selv_allocator *const pool = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    selv_adoption adoptions[MOST_BOXES];
    selv_buffer buffers[MOST_BOXES];
    for (int box = own_boxes - 1; box >= 0; box--) {
        buffers[box] = (selv_buffer){0};
        must(selv_alloc(pool, sizeof(cell[6][6][5]), NULL, NULL, &buffers[box].data));
        adoptions[box] = SELV_ADOPTION(.buffers = &buffers[box], .count = 1,
                                       .order = mixed && box % 2 ? SELV_ORDER_C : SELV_ORDER_FORTRAN,
                                       .free = free_block, .user = pool);
    }
    selv_array_options options = SELV_ARRAY(.record = &cell_record, .ghost = {1, 1, 1}, .adopt = adoptions,
                                            .adopt_count = own_boxes - missing);
    adoptions[1].buffers = &buffers[0];
    if (!missing)
        refused(selv_grid_array_create(grid, &options, array), SELV_ERR_ARGUMENT, "of this rank overlap");
    adoptions[1].buffers = &buffers[1];
    const selv_status status = selv_grid_array_create(grid, &options, array);
    for (int box = 0; status && box < own_boxes; box++) must(selv_free(pool, buffers[box].data, NULL));
    return status;
}

static void blocks_are_adopted(void) {
    selv_plan *plan = NULL;
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1}), &plan));
    for (int mixed = 0; mixed < 2; mixed++) {
        selv_array *blocks = NULL, *clone = NULL;
        selv_exchange *halo = NULL;
        freed = 0;
        refused(adopt(mixed, 1, &blocks), SELV_ERR_ARGUMENT, "each of which needs an adoption");
        must(adopt(mixed, 0, &blocks));
        must(label_cells(stream, selv_array_stored(blocks), blocks, 99));
        must(label_cells(stream, selv_plan_boundary(plan), blocks, 3));
        must(label_cells(stream, selv_array_owned(blocks), blocks, 3));
        must(selv_exchange_create(plan, &blocks, 1, NULL, &halo));
        must(selv_exchange_run(halo, stream));
        must(selv_array_clone(blocks, &SELV_CLONE(.space = mixed ? SELV_SPACE_HOST : SELV_SPACE_DEVICE),
                              &clone));
        expect(has_labels(blocks, 1, 3, 0) && has_labels(clone, 1, 3, 0));
        refused(selv_exchange_rebind(halo, &clone, 1), SELV_ERR_ARGUMENT, "has another");
        expect_totals(blocks, 3);
        expect_fills(blocks);
        must(selv_exchange_destroy(halo) | selv_array_release(clone));
        expect(!freed);
        must(selv_array_release(blocks));
        expect(freed == own_boxes);
    }
    must(selv_plan_destroy(plan));
}

enum { PARTICLES = 40 };

static cell particle_of(const random_grid *on, int64_t id) {
    cell made = {.id = id};
    for (int a = 0; a < on->axes; a++)
        made.u[a] = ((double)(hash((uint64_t)id, (uint64_t)a) % (uint64_t)(8 * on->extent[a])) + 0.5) / 8;
    return made;
}

static int box_of(const random_grid *on, const cell *particle) {
    return box_with(
        on, (int64_t[AXES]){(int64_t)particle->u[0], (int64_t)particle->u[1], (int64_t)particle->u[2]},
        (int[AXES]){0}, NULL);
}

static bool is_near_us(const random_grid *on, const double x[3], double distance) {
    for (int box = 0; box < on->own_count; box++) {
        const selv_box *const cells = &on->boxes[on->own[box]].cells;
        bool near = cells_of(cells);
        for (int a = 0; a < 3 && a < on->axes; a++)
            near &= x[a] >= (double)cells->lo[a] - distance && x[a] <= (double)cells->hi[a] + distance;
        if (near) return true;
    }
    return false;
}

/* Itself and its periodic images. */
static int copies_wanted(const random_grid *on, const cell *particle, double distance) {
    const selv_box shifts = {{-2, -2, -2}, {3, 3, 3, 1, 1, 1}};
    int count = 0;
    for (size_t n = 0; box_of(on, particle) >= 0 && n < cells_of(&shifts); n++) {
        int64_t shift[AXES];
        double x[3];
        bool exists = true;
        index_of(&shifts, n, shift);
        for (int a = 0; a < 3; a++) {
            exists &= !shift[a] || on->periodic[a];
            x[a] = particle->u[a] + (double)(shift[a] * on->extent[a]);
        }
        count += exists && is_near_us(on, x, distance);
    }
    return count;
}

static void particles_find_their_boxes(void) {
    const double distance = 1.25;
    for (uint64_t trial = 0; trial < 20; trial++) {
        uint64_t seed = trial;
        random_grid on = random_shape(&seed);
        cell start[PARTICLES];
        int copies[MOST_RANKS * PARTICLES] = {0};
        selv_array *particles = NULL;
        selv_swarm *swarm = NULL;
        random_division(&seed, &on, ctx, MPI_COMM_WORLD);
        for (int n = 0; n < PARTICLES; n++) start[n] = particle_of(&on, rank * PARTICLES + n);
        must(selv_array_create(
            ctx, &SELV_ARRAY(.record = &cell_record, .extent = {PARTICLES}, .structs = start), &particles));
        must(selv_swarm_create(
            ctx, &particles, 1,
            &SELV_SWARM(.grid = on.grid, .position = SELV_MEMBER(cell, u), .drop_outside = 1), &swarm));
        must(selv_swarm_migrate(swarm, stream));
        must(selv_swarm_add_ghosts(swarm, distance, stream, NULL));
        cell *const found = cells_in(particles);
        for (int64_t n = 0; n < length_of(particles); n++) {
            copies[found[n].id]++;
            expect(n < selv_swarm_owned(swarm).box.hi[0] ? on.boxes[box_of(&on, &found[n])].owner == rank
                                                         : is_near_us(&on, found[n].u, distance));
        }
        for (int id = 0; id < ranks * PARTICLES; id++) {
            const cell particle = particle_of(&on, id);
            expect(copies[id] == copies_wanted(&on, &particle, distance));
        }
        free(found);
        must(selv_swarm_destroy(swarm) | selv_array_release(particles) | selv_grid_destroy(on.grid));
    }
}

static void a_particle_in_no_box_is_refused(void) {
    selv_grid *patch = NULL;
    selv_array *particles = NULL;
    selv_swarm *swarm = NULL;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {8}, .boxes = &(selv_box){{2}, {4}}, .box_count = 1),
                          &patch));
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {2}, .structs = (double[]){3, 4}),
        &particles));
    must(selv_swarm_create(ctx, &particles, 1, &SELV_SWARM(.grid = patch), &swarm));
    refused(selv_swarm_migrate(swarm, stream), SELV_ERR_ARGUMENT,
            "the particle 1 lies in none of the grid's boxes");
    must(selv_swarm_destroy(swarm) | selv_array_release(particles) | selv_grid_destroy(patch));
}

int main(int argc, char **argv) {
    selv_grid_info info = SELV_INIT(selv_grid_info);
    start_mpi(&argc, &argv);
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {NX, NY, NZ}, .max_box = {4, 4, 3}), &grid));
    must(selv_grid_query(grid, &info));
    own_boxes = (int)info.own_boxes;
    test(copies_cross_layouts_and_spaces,
         "clones, copies and conversions keep every cell, across layouts, spaces and ghost layers");
    test(algorithms_take_all_boxes, "fills, member copies and reductions take all boxes");
    test(one_box_is_an_ordinary_array, "one box is an ordinary array, which an exchange of the whole guards");
    test(calls_for_one_box_are_refused, "calls that take local indices are refused unless a box is named");
    test(blocks_are_adopted,
         "a program's own blocks serve kernels, halos and algorithms, and are freed once");
    test(particles_find_their_boxes,
         "particles go to the owners of their boxes, and each rank gets each ghost once");
    test(a_particle_in_no_box_is_refused, "a particle that no box covers is refused");
    must(selv_grid_destroy(grid));
    return done();
}
