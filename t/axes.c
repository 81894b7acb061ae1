/* Arrays and kernels of more than three axes. The random tests of halos, ranges, copies and checkpoints have
 * such cases too. */
#include "mpi/agree.h"
#include "support/axes_kernels.h"
#include "support/random_grid.h"

static const selv_box whole = {{0}, {35, 2, 3, 3, 2, 4}};

static double label_in(const int64_t at[AXES]) {
    return label_at(at[0], at[1], at[2], at[3], at[4], at[5]);
}

static selv_grid *phase_space(bool many_boxes) {
    selv_grid_options options = SELV_GRID(.periodic = {1, 1, 1, 1, 1, 1});
    selv_grid *grid = NULL;
    memcpy(options.extent, whole.hi, sizeof whole.hi);
    if (many_boxes) options.max_box[3] = options.max_box[5] = 2;
    must(selv_grid_create(ctx, &options, &grid));
    return grid;
}

static selv_array *labelled_on(const selv_grid *grid, selv_layout layout) {
    selv_array *f = NULL;
    must(selv_grid_array_create(grid,
                                &SELV_ARRAY(.record = &phase_record, .ghost = {1, 1, 1, 1, 1, 1},
                                            .layout = layout,
                                            .row_alignment = layout == SELV_AOSOA ? SELV_TILE : 0),
                                &f));
    must(label_6d(stream, selv_array_owned(f), f));
    return f;
}

static selv_array *labelled(selv_layout layout) {
    selv_array_options options =
        SELV_ARRAY(.record = &phase_record, .ghost = {1, 0, 1, 1, 1, 1}, .layout = layout);
    selv_array *f = NULL;
    memcpy(options.extent, whole.hi, sizeof whole.hi);
    must(selv_array_create(ctx, &options, &f));
    must(label_6d(stream, selv_array_owned(f), f));
    return f;
}

static double difference_at(const int64_t at[AXES]) {
    double sum = 0;
    for (int a = 0; a < AXES; a++) {
        int64_t near[AXES];
        memcpy(near, at, sizeof near);
        near[a] = (at[a] + 1) % whole.hi[a];
        sum += (a + 1) * label_in(near);
        near[a] = (at[a] - 1 + whole.hi[a]) % whole.hi[a];
        sum -= label_in(near);
    }
    return sum;
}

/* Whether each owned cell has the label that a function gives for its global index. */
static bool holds(selv_array *f, double (*wanted)(const int64_t[AXES])) {
    selv_array_info info = SELV_INIT(selv_array_info);
    bool right = true;
    must(selv_array_query(f, &info));
    for (int64_t box = 0, count = info.own_boxes; box < count; box++) {
        selv_array *one = NULL;
        must(selv_array_box(f, box, &one) | selv_array_query(one, &info));
        const selv_box owned = selv_array_owned(one).box;
        phase *const got = t_calloc(cells_of(&owned), sizeof *got);
        must(selv_array_export(one, NULL, got, stream) | selv_array_release(one));
        for (size_t n = 0; n < cells_of(&owned); n++) {
            int64_t at[AXES];
            index_of(&owned, n, at);
            for (int a = 0; a < AXES; a++) at[a] += info.global[a];
            right &= got[n].label == wanted(at) && got[n].extents[0] == whole.hi[3] &&
                     got[n].extents[1] == whole.hi[5];
        }
        free(got);
    }
    return right;
}

static void stencils_overlap_their_halos(void) {
    for (int trial = 0; trial < 8; trial++) {
        const selv_layout layout = (selv_layout)(SELV_AOS + trial / 2 % 3);
        selv_grid *const grid = phase_space(trial % 2);
        selv_array *const f = labelled_on(grid, layout), *g = NULL;
        selv_plan *plan = NULL;
        selv_exchange *halo = NULL;
        must(selv_array_clone(
            f, &SELV_CLONE(.layout = trial < 6 ? layout : SELV_AOSOA, .contents = SELV_CONTENTS_ZERO), &g));
        must(selv_plan_create_halo(
            grid, &SELV_HALO(.width = {1, 1, 1, 1, 1, 1}, .sides = SELV_SIDES_FACES, .wide_core = 1), &plan));
        must(selv_exchange_create(plan, &f, 1, NULL, &halo));
        must(selv_exchange_begin(halo, stream));
        must(differences_6d(stream, selv_plan_core(plan), f, g));
        must(selv_exchange_end(halo, stream));
        must(differences_6d(stream, selv_plan_rim(plan), f, g));
        expect(holds(f, label_in) && holds(g, difference_at));
        must(selv_exchange_destroy(halo) | selv_plan_destroy(plan) | selv_array_release(f) |
             selv_array_release(g) | selv_grid_destroy(grid));
    }
}

static double sum_of_labels(selv_box box) {
    double sum = 0;
    for (size_t n = 0; n < cells_of(&box); n++) {
        int64_t at[AXES];
        index_of(&box, n, at);
        sum += label_in(at);
    }
    return sum;
}

static void reductions_cover_all_axes(void) {
    for (int many_boxes = 0; many_boxes < 2; many_boxes++) {
        selv_grid *const grid = phase_space(many_boxes);
        selv_array *const f = labelled_on(grid, SELV_SOA), *marginal = NULL, *copy = NULL;
        selv_extremum6 most, least;
        selv_reduction sum = {.member = SELV_MEMBER(phase, label), .op = SELV_OP_SUM};
        double total = 0, part = 0;
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {1, 3, 2, 4}),
                               &marginal));
        must(
            survey_6d(stream, selv_range_all_ranks(selv_array_owned(f)), f, marginal, &total, &most, &least));
        expect(total == sum_of_labels(whole) && most.value == label_in(most.at) && least.value == -1);
        for (int a = 0; a < AXES; a++)
            expect(most.at[a] == whole.hi[a] - 1 && least.at[a] == 2 * (a == 0) + (a == 3));
        must(selv_array_get(marginal, (int64_t[]){0, 2, 1, 3}, &part, stream));
        MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        expect(part == sum_of_labels((selv_box){{0, 0, 0, 2, 1, 3}, {35, 2, 3, 3, 2, 4}}));
        must(selv_grid_array_create(grid, &SELV_ARRAY(.record = &phase_record, .layout = SELV_AOS), &copy));
        must(selv_array_copy(copy, f, stream) | selv_array_reduce_mpi(f, NULL, &sum, 1, stream));
        expect(sum.real == total && holds(copy, label_in));
        must(selv_array_release(f) | selv_array_release(copy) | selv_array_release(marginal) |
             selv_grid_destroy(grid));
    }
}

/* A GPU takes several launches for so many indices. */
static void long_ranges_are_whole(void) {
    const int64_t side = backend_is("cuda") || backend_is("hip") ? 419 : 7, most = (int64_t)1 << 30;
    int64_t total = 0;
    must(sum_indices_4d(
        stream, selv_range_box(4, (selv_box){{-most, 0, 0, most - 61}, {side - most, side, side, most}}),
        &total));
    expect(total == side * side * side * (61 * most - 61L * 31));
}

static void a_kernel_of_three_axes_sums_over_the_rest(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *const f = labelled(layout), *density = NULL;
        double got[3][2][35];
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {35, 2, 3}), &density));
        must(moment(stream, selv_array_owned(density), f, density));
        must(selv_array_export(density, NULL, got, stream));
        for (int64_t i = 0; i < 35; i++)
            expect(got[2][1][i] == sum_of_labels((selv_box){{i, 1, 2}, {i + 1, 2, 3, 3, 2, 4}}));
        must(selv_array_release(f) | selv_array_release(density));
    }
}

static void adopted_memory_has_the_order_of_c(void) {
    static phase got[35][2][3][3][2][4];
    selv_allocator *const device = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    selv_buffer buffer = {0};
    selv_array *f = NULL;
    must(selv_alloc(device, sizeof got, NULL, NULL, &buffer.data));
    must(selv_array_create(
        ctx,
        &SELV_ARRAY(.record = &phase_record, .extent = {35, 2, 3, 3, 2, 4},
                    .adopt = &SELV_ADOPTION(.buffers = &buffer, .count = 1, .order = SELV_ORDER_C)),
        &f));
    must(label_6d(stream, selv_array_owned(f), f));
    expect(holds(f, label_in));
    must(selv_copy(got, buffer.data, sizeof got, stream) | selv_stream_synchronize(stream));
    expect(got[33][1][0][2][0][3].label == label_at(33, 1, 0, 2, 0, 3));
    must(selv_array_release(f) | selv_free(device, buffer.data, stream));
}

static const selv_box inner = {{3, 0, 1, 1, 1, 1}, {34, 2, 3, 3, 2, 3}};

static double zero_inside(const int64_t at[AXES]) {
    bool inside = true;
    for (int a = 0; a < AXES; a++) inside &= at[a] >= inner.lo[a] && at[a] < inner.hi[a];
    return inside ? 0 : label_in(at);
}

static void boxes_are_sliced_reduced_and_filled(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        const selv_member label = SELV_MEMBER(phase, label);
        selv_array *const f = labelled(layout), *slice = NULL, *floats = NULL;
        selv_reduction sum = {.member = label, .op = SELV_OP_SUM}, narrow = {.op = SELV_OP_SUM};
        must(selv_array_slice(f, &inner, &slice) | selv_array_reduce(f, &inner, &sum, 1, stream));
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f32_record, .extent = {31, 2, 2, 2, 1, 2}),
                               &floats));
        must(selv_array_copy_member(floats, SELV_WHOLE, slice, label, stream));
        must(selv_array_reduce(floats, NULL, &narrow, 1, stream));
        expect(holds(slice, label_in) && sum.real == sum_of_labels(inner) && narrow.real == sum.real);
        must(selv_array_release(slice) | selv_array_release(floats));
        must(selv_array_fill(f, &SELV_PART(.member = label, .box = &inner), &(double){0}, stream));
        must(selv_array_convert(f, (selv_layout)(layout % 3 + 1), stream));
        must(selv_array_resize(f, (int64_t[]){35, 2, 3, 3, 2, 9}, stream));
        must(selv_array_resize(f, (int64_t[]){35, 2, 3, 4, 3, 4}, stream) |
             selv_array_resize(f, whole.hi, stream));
        expect(holds(f, zero_inside));
        must(selv_array_release(f));
    }
}

static void arrays_travel_whole_and_as_datatypes(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *const f = labelled(layout), *g = NULL, *on_host = NULL;
        selv_message message;
        double got[31 * 16];
        must(selv_array_clone(f, &SELV_CLONE(.layout = SELV_AOS, .contents = SELV_CONTENTS_ZERO), &g));
        must(selv_array_send_receive(f, rank_above(), g, rank_below(), 0, stream));
        expect(holds(g, label_in));
        must(selv_array_clone(f, &SELV_CLONE(.space = SELV_SPACE_HOST), &on_host));
        must(selv_array_message(on_host, &SELV_PART(.member = SELV_MEMBER(phase, label), .box = &inner),
                                &message));
        MPI_Sendrecv(message.data, message.count, message.type, 0, 0, got, LENGTH(got), MPI_DOUBLE, 0, 0,
                     MPI_COMM_SELF, MPI_STATUS_IGNORE);
        for (size_t n = 0; n < LENGTH(got); n++) {
            int64_t at[AXES];
            index_of(&inner, n, at);
            expect(got[n] == label_in(at));
        }
        must(selv_message_free(&message) | selv_array_release(f) | selv_array_release(g) |
             selv_array_release(on_host));
    }
}

/* Without its index on axis 1, the table's tiles start at another cell than the rows' do. */
static void a_table_of_fewer_axes_keeps_its_tiles(void) {
    enum { ROW = 64, ROWS = 33 };
    static phase table[ROW + 1], got[ROWS][ROW];
    selv_array *line = NULL, *plane = NULL;
    for (int i = 0; i <= ROW; i++) table[i].label = i;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &phase_record, .extent = {ROW + 1}, .ghost = {1},
                                       .layout = SELV_AOSOA, .structs = table),
                           &line));
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &phase_record, .extent = {ROW, ROWS}, .layout = SELV_AOSOA), &plane));
    must(spread_row(stream, selv_array_owned(plane), line, plane) |
         selv_array_export(plane, NULL, got, stream));
    for (int n = 0; n < ROW * ROWS; n++) expect(got[n / ROW][n % ROW].label == n % ROW);
    must(selv_array_release(line) | selv_array_release(plane));
}

static void results_can_be_given_back_as_options(void) {
    for (int axes = 3; axes <= AXES; axes++) {
        selv_grid_options options = SELV_INIT(selv_grid_options);
        selv_grid_info info = SELV_INIT(selv_grid_info);
        selv_grid *grid = NULL;
        memcpy(options.extent, whole.hi, (size_t)axes * sizeof *whole.hi);
        must(selv_grid_create(ctx, &options, &grid) | selv_grid_query(grid, &info));
        expect(info.axes == axes && memcmp(info.extent, options.extent, sizeof info.extent) == 0);
        must(selv_grid_destroy(grid));
    }
}

#define refused_array(status, words, ...)                                                                 \
    refused(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i32_record, __VA_ARGS__), &array), status, \
            words)

static void limits_are_named(void) {
    const int64_t most = (int64_t)1 << 30, many = 1 << 11;
    selv_array *array = NULL;
    selv_grid *grid = NULL;
    MPI_Comm cart = MPI_COMM_NULL;
    int64_t total = 0;
    refused_array(SELV_ERR_ARGUMENT, "the array has 7 axes, but Selvage takes 1 to 6", .axes = 7);
    refused_array(
        SELV_ERR_OVERFLOW,
        "2048 x 2048 x 2048 x 2048 x 2048 x 2048 elements of 4 bytes are too many; the limits are 2^56",
        .extent = {many, many, many, many, many, many});
    refused_array(SELV_ERR_OVERFLOW, "on axis 3, but with more than 3 axes the limit is 2^30",
                  .extent = {1, 1, 1, most}, .ghost = {0, 0, 0, 1});
    refused(selv_grid_create(ctx, &SELV_GRID(.extent = {many, many, many, many, many, many}), &grid),
            SELV_ERR_OVERFLOW, "more than 2^56 cells");
    refused(selv_grid_create(ctx, &SELV_GRID(.extent = {1, 1, 1, 1, most + 1}), &grid), SELV_ERR_OVERFLOW,
            "the limit is 2^30");
    MPI_Cart_create(MPI_COMM_WORLD, 7, (int[]){ranks, 1, 1, 1, 1, 1, 1}, (int[7]){0}, 0, &cart);
    refused(selv_grid_create_cart(ctx, cart, &SELV_GRID(.extent = {4, 4, 4, 4, 4, 4}), &grid),
            SELV_ERR_ARGUMENT, "cart has 7 dimensions, and options->extent must give as many, from 1 to 6");
    MPI_Comm_free(&cart);
    refused(sum_indices_4d(stream, selv_range_box(7, whole), &total), SELV_ERR_ARGUMENT,
            "the range has 7 axes, but Selvage takes 1 to 6");
    refused(sum_indices_4d(stream, selv_range_4d(1, 1, 1, most + 1), &total), SELV_ERR_OVERFLOW,
            "on axis 3, where its indices pass 2^30");
    refused(sum_indices_4d(stream, selv_range_4d(most, most, most, 2), &total), SELV_ERR_OVERFLOW,
            "its cells pass 2^63");
    refused(sum_indices_4d(stream, selv_range_3d(2, 2, 2), &total), SELV_ERR_ARGUMENT,
            "the range has 3 axes, the kernel 4");
    refused(sum_indices_4d(stream, selv_range_5d(2, 2, 2, 2, 2), &total), SELV_ERR_ARGUMENT,
            "the range has 5 axes, the kernel 4");
    array = labelled(SELV_SOA);
    refused(moment(stream, selv_range_6d(1, 1, 1, 1, 1, 1), array, array), SELV_ERR_ARGUMENT, "holds phase");
    refused(spread_row(stream, selv_array_owned(array), array, array), SELV_ERR_ARGUMENT,
            "the range has 6 axes, the kernel 2");
    refused(selv_array_resize(array, (int64_t[]){35, 2, 3, 3, 2, most}, stream), SELV_ERR_OVERFLOW,
            "the limit is 2^30");
    expect(holds(array, label_in) && !grid);
    must(selv_array_release(array));
}

#define refused_halo(status, words, ...) \
    refused(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1, 1}, __VA_ARGS__), &plan), status, words)

static void mistaken_sides_are_refused(void) {
    static const selv_offset offsets[] = {{1, 0, 0, -1}, {0, 0, 0, 1}, {0, 2}, {0, 0, 0, 0, 1}};
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    selv_array *field = NULL, *flat = NULL;
    selv_exchange *exchange = NULL;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {6, 4, 4, 1}), &grid));
    refused_halo(SELV_ERR_ARGUMENT, "the grid has 4; list the regions in options->offsets",
                 .sides = SELV_SIDES_TOWARD(3, 1));
    refused_halo(SELV_ERR_ARGUMENT, "offsets[2] is 2 on axis 1", .offsets = offsets, .offset_count = 3);
    refused_halo(SELV_ERR_ARGUMENT, "on axis 4, but the grid has only the axes 0 to 3",
                 .offsets = offsets + 3, .offset_count = 1);
    refused_halo(SELV_ERR_ARGUMENT, "offset_count is 0", .offsets = offsets);
    refused_halo(SELV_ERR_ARGUMENT, "offsets is NULL", .offset_count = 1);
    refused_halo(SELV_ERR_ARGUMENT, "both given", .sides = SELV_SIDES_FACES, .offsets = offsets,
                 .offset_count = 1);
    refused(
        selv_plan_create_halo(
            grid, &SELV_HALO(.width = {1}, .low = {[3] = 1}, .offsets = offsets, .offset_count = 2), &plan),
        SELV_ERR_ARGUMENT, "offsets[1] lies above the cells on axis 3, where the plan has no width");
    if (ranks > 1)
        refused_halo(SELV_ERR_MISMATCH, "the sides", .offsets = offsets, .offset_count = 1 + !rank);
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1, 1}), &plan));
    must(selv_grid_array_create(
        grid, &SELV_ARRAY(.record = &selv_f64_vector_record, .components = 4, .ghost = {1, 1, 1, 1}),
        &field));
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {6, 4, 4}), &flat));
    refused(selv_exchange_create(plan, &flat, 1, NULL, &exchange), SELV_ERR_ARGUMENT,
            "arrays[0] has 3 axes, the grid 4");
    refused(selv_exchange_create(
                plan, &field, 1,
                &SELV_EXCHANGE(.picks = &(selv_pick){.sides = SELV_SIDE(1, 1, 0)}, .pick_count = 1),
                &exchange),
            SELV_ERR_ARGUMENT, "picks[0]: sides names edges or corners of 3 axes");
    const selv_halo_options empty[] = {
        SELV_HALO(.width = {1, 1, 1}, .sides = SELV_SIDES_AXIS(3)),
        SELV_HALO(.width = {1, 1, 1, 1}, .sides = SELV_SIDES_AXIS(4)),
        SELV_HALO(.width = {1, 1, 1, 1}, .offsets = (selv_offset[]){{0}}, .offset_count = 1)};
    for (size_t n = 0; n < LENGTH(empty); n++) {
        must(selv_plan_destroy(plan));
        must(selv_plan_create_halo(grid, &empty[n], &plan));
        refused(selv_exchange_create(plan, &field, 1, NULL, &exchange), SELV_ERR_ARGUMENT, "would fill none");
    }
    must(selv_plan_destroy(plan));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1, 1}, .sides = SELV_SIDES_FACES), &plan));
    refused(selv_exchange_create(
                plan, &field, 1,
                &SELV_EXCHANGE(.picks = &(selv_pick){.offsets = offsets, .offset_count = 1}, .pick_count = 1),
                &exchange),
            SELV_ERR_ARGUMENT, "picks[0]: offsets[0] is not among the plan's sides");
    selv_swarm *swarm = NULL;
    selv_array *particles = NULL;
    selv_jagged *bins = NULL;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_vector_record, .components = 4), &particles));
    refused(selv_swarm_create(ctx, &particles, 1, &SELV_SWARM(.grid = grid), &swarm), SELV_ERR_ARGUMENT,
            "position has at most 3");
    refused(selv_array_bin(particles, &SELV_BINS(.cells = {2, 2, 2, 2}), stream, &bins), SELV_ERR_ARGUMENT,
            "at most 3 axes");
    refused(selv_vtk_write("/nowhere/field.vtkhdf", &field, 1, NULL, stream), SELV_ERR_ARGUMENT,
            "VTK takes at most 3");
    must(selv_plan_destroy(plan) | selv_array_release(field) | selv_array_release(flat) |
         selv_array_release(particles) | selv_grid_destroy(grid));
}

/* A GPU puts its blocks in another order when the layers of the last axis are large. */
static void large_layers_are_visited_once(void) {
    for (int64_t layers = 1; layers < 10; layers += 2) {
        selv_array *visits = NULL;
        selv_reduction found[] = {{.op = SELV_OP_SUM}, {.op = SELV_OP_MAX}};
        must(selv_array_create(
            ctx,
            &SELV_ARRAY(.record = &selv_i32_record, .extent = {17, 15, 17, layers}, .ghost = {0, 0, 0, 3}),
            &visits));
        must(visit_4d(stream, selv_array_owned(visits), visits));
        const selv_range stored = selv_array_stored(visits);
        must(selv_array_reduce(visits, &stored.box, found, 2, stream));
        expect(found[0].integer == layers * 17 * 15 * 17 && found[1].integer == 1);
        must(selv_array_release(visits));
    }
}

static void any_number_of_facts_is_compared(void) {
    for (int differing = -1; differing < 2 * SELVI_MOST_FACTS; differing++) {
        selvi_facts facts = selvi_facts_of("a call");
        for (int n = 0; n < 2 * SELVI_MOST_FACTS; n++)
            selvi_fact(&facts, "a number", n + (n == differing && !rank));
        expect(selvi_agree_on(MPI_COMM_WORLD, SELV_OK, &facts) ==
               (differing < 0 || ranks == 1 ? SELV_OK : SELV_ERR_MISMATCH));
    }
}

static void ranks_compare_the_last_axis(void) {
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    refused(selv_grid_create(
                ctx, &SELV_GRID(.extent = {9, 4, 4, 4, 4, 4}, .periodic = {[5] = !rank}, .ranks = {ranks}),
                &grid),
            SELV_ERR_MISMATCH, "periodicity on axis 5");
    grid = phase_space(false);
    refused(selv_plan_create_halo(grid, &SELV_HALO(.high = {[5] = 1 + !rank}), &plan), SELV_ERR_MISMATCH,
            "the high width on axis 5");
    must(selv_grid_destroy(grid));
}

static void wrong_accessors_are_caught(void) {
    selv_array *array = NULL;
    int64_t total = 0;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &selv_i32_record, .extent = {2, 2, 2, 3},
                                       .ghost = {0, 0, 0, 1}, .name = "links"),
                           &array));
    must(read_with(stream, selv_range_1d(1), array, 4, 3, &total));
    refused(read_with(stream, selv_range_1d(1), array, 4, 4, &total) | selv_stream_synchronize(stream),
            SELV_ERR_BOUNDS,
            "the index (0, 0, 0, 4) is outside \"links\", whose first cell is (0, 0, 0, -1) and last (1, 1, "
            "1, 3)");
    refused(read_with(stream, selv_range_1d(1), array, 3, 0, &total) | selv_stream_synchronize(stream),
            SELV_ERR_BOUNDS,
            "an accessor with 3 indices, such as SELV_AT3, was used on \"links\", which has 4 axes");
    refused(read_with(stream, selv_range_1d(1), array, 5, 0, &total) | selv_stream_synchronize(stream),
            SELV_ERR_BOUNDS,
            "an accessor with 5 indices, such as SELV_AT5, was used on \"links\", which has 4 axes");
    must(selv_array_release(array));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(stencils_overlap_their_halos,
         "a stencil in six axes is right in core and rim, in each layout, in two at once, and in many boxes");
    test(reductions_cover_all_axes, "sums, extremes with their places and a scatter cover six axes");
    test(long_ranges_are_whole, "a range of four axes reaches the least and the greatest index");
    test(large_layers_are_visited_once, "each index is visited once, however many large layers there are");
    test(any_number_of_facts_is_compared, "ranks compare more values than their message has room for");
    test(a_kernel_of_three_axes_sums_over_the_rest, "a kernel of three axes reads an array of six");
    test(adopted_memory_has_the_order_of_c, "an array adopts a C array of six dimensions");
    test(boxes_are_sliced_reduced_and_filled,
         "a box of six axes is sliced, reduced, converted and filled, and survives resizing");
    test(arrays_travel_whole_and_as_datatypes,
         "an array of six axes is sent whole, and a box of it as a datatype");
    test(a_table_of_fewer_axes_keeps_its_tiles,
         "an AoSoA table of one axis is read right from a kernel of two");
    test(results_can_be_given_back_as_options, "the extents that a query gives make a grid of as many axes");
    test(limits_are_named,
         "a seventh axis, sizes that overflow and ranges of other axes are refused by name");
    test(mistaken_sides_are_refused,
         "mistaken sides are refused, and so are particles and VTK files of four axes");
    test_if(ranks > 1, "there is one rank", ranks_compare_the_last_axis,
            "ranks that differ on the last axis are told so");
    test_if(backend_is("strict"), "only strict checks accesses", wrong_accessors_are_caught,
            "an accessor with too few or too many indices is named");
    return done();
}
