/* Arrays over existing memory, as a code with arrays of its own would use them. */
#include "support/cells.h"

#include <selvage/mpi.h>

enum { NI = 9, NJ = 7, NK = 8, MOST = 8 };

typedef struct {
    double r[3];
    int32_t id;
} atom;
SELV_RECORD(atom, SELV_F64(r), SELV_I32(id));

static selv_allocator *pool(selv_space space) {
    return selv_context_allocator(ctx, space);
}

static char *block_of(selv_space space, size_t bytes) {
    void *block = NULL;
    must(selv_alloc(pool(space), bytes, &SELV_BLOCK(.zero = 1), NULL, &block));
    return block;
}

static int freed;
static void give_back(void *user, void *data) {
    must(selv_free(user, data, NULL));
    freed++;
}

static void members_stay_where_they_are(void) {
    double r[40][3];
    int32_t id[40];
    for (int n = 0; n < 40; n++) r[n][0] = n, r[n][1] = -n, r[n][2] = 2 * n, id[n] = 100 - n;
    for (selv_space space = SELV_SPACE_HOST; space <= SELV_SPACE_DEVICE; space = usable(space + 1)) {
        const selv_buffer buffers[] = {{.data = block_of(space, sizeof id), .member = SELV_MEMBER(atom, id)},
                                       {.data = block_of(space, sizeof r), .member = SELV_MEMBER(atom, r)}};
        selv_array *atoms = NULL, *clone = NULL;
        double back[40][3];
        atom one;
        must(selv_copy(buffers[0].data, id, sizeof id, stream));
        must(selv_copy(buffers[1].data, r, sizeof r, stream));
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &atom_record, .extent = {40}, .space = space,
                                           .adopt = &SELV_ADOPTION(.buffers = buffers, .count = 2,
                                                                   .free = give_back, .user = pool(space))),
                               &atoms));
        must(selv_array_sort(atoms, SELV_MEMBER(atom, id), NULL, stream));
        must(selv_copy(back, buffers[1].data, sizeof back, stream));
        must(selv_array_clone(atoms, NULL, &clone));
        must(selv_array_get(clone, &(int64_t){1}, &one, stream));
        expect(back[0][0] == 39 && back[38][1] == -1 && one.id == 62 && one.r[2] == 76);
        expect(about(atoms).layout == SELV_STRIDED && about(clone).layout == SELV_SOA);
        refused(selv_array_resize(atoms, &(int64_t){41}, stream), SELV_ERR_STATE, "adopted memory");
        freed = 0;
        must(selv_array_zero(atoms, stream));
        must(selv_array_release(atoms));
        expect(freed == 2);
        must(selv_array_release(clone));
    }
}

/* The members of `cell`, as an existing code might keep them. */
typedef struct holding {
    selv_buffer buffers[MOST];
    selv_adoption adoption;
    size_t bytes[MOST], skew[MOST], unit[MOST];
    int64_t step[MOST][3];
} holding;

static void add_buffer(holding *held, uint64_t *seed, const int64_t stored[3], selv_member member,
                       size_t scalar, bool apart) {
    const size_t b = held->adoption.count++;
    const bool padded = draw(seed, 0, 1);
    int64_t stride = (int64_t)(apart ? scalar : member.size);
    held->unit[b] = (size_t)stride;
    held->buffers[b].member = member;
    for (int n = 0; n < 3; n++) {
        const int a = held->adoption.order == SELV_ORDER_C ? 2 - n : n;
        if (padded && n == 1)
            held->buffers[b].stride[a] = stride +=
                draw(seed, 1, 3) * (int64_t)(draw(seed, 0, 1) ? scalar : held->unit[b]);
        held->step[b][a] = stride;
        stride *= stored[a] ? stored[a] : 1;
    }
    held->buffers[b].scalar_stride = apart ? stride : 0;
    held->skew[b] = (size_t)draw(seed, 0, 1) * scalar;
    held->bytes[b] = (size_t)stride * (apart ? member.size / scalar : 1);
    held->buffers[b].data = block_of(SELV_SPACE_DEVICE, held->bytes[b] + held->skew[b]) + held->skew[b];
}

static void hold(holding *held, uint64_t *seed, const int64_t stored[3]) {
    *held =
        (holding){.adoption = SELV_ADOPTION(.buffers = held->buffers, .order = (selv_order)draw(seed, 0, 1))};
    if (!draw(seed, 0, 2)) {
        add_buffer(held, seed, stored, selv_member_at(0, sizeof(cell)), 8, false);
        return;
    }
    add_buffer(held, seed, stored, SELV_MEMBER(cell, id), 8, false);
    add_buffer(held, seed, stored, SELV_MEMBER(cell, u), 8, draw(seed, 0, 1));
    add_buffer(held, seed, stored, SELV_MEMBER(cell, rho), 8, false);
    add_buffer(held, seed, stored, SELV_MEMBER(cell, flag), 1, false);
    add_buffer(held, seed, stored, SELV_MEMBER(cell, tensor), 2, draw(seed, 0, 1));
    add_buffer(held, seed, stored, SELV_MEMBER(cell, corner[0]), 4, false);
    add_buffer(held, seed, stored, SELV_MEMBER(cell, corner[1]), 4, true);
}

/* Reads the cells from the raw buffers, with no help from the library's addresses. */
static cell *read_raw(const holding *held, const int64_t stored[3]) {
    const int64_t count = stored[0] * stored[1] * stored[2];
    cell *const cells = t_calloc((size_t)count, sizeof *cells);
    for (size_t b = 0; b < held->adoption.count; b++) {
        const selv_buffer *const buffer = &held->buffers[b];
        char *const raw = t_calloc(held->bytes[b], 1);
        must(selv_copy(raw, buffer->data, held->bytes[b], stream));
        must(selv_stream_synchronize(stream));
        for (int64_t n = 0; n < count; n++) {
            const char *const at = raw + n % stored[0] * held->step[b][0] +
                                   n / stored[0] % stored[1] * held->step[b][1] +
                                   n / stored[0] / stored[1] * held->step[b][2];
            for (size_t s = 0; s < buffer->member.size / held->unit[b]; s++)
                memcpy((char *)&cells[n] + buffer->member.offset + s * held->unit[b],
                       at + s * (size_t)buffer->scalar_stride, held->unit[b]);
        }
        free(raw);
    }
    return cells;
}

/* Each rank keeps its arrays in another way, and one lets the library allocate. A reverse exchange follows.
 */
static void halos_fill_adopted_ghosts(void) {
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    selv_grid_info info = SELV_INIT(selv_grid_info);
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {NI, NJ, NK}, .periodic = {1, 1, 1}), &grid));
    must(selv_grid_query(grid, &info));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {2, 1, 1}), &plan));
    const int64_t *const lo = info.box.lo, stored[] = {info.box.hi[0] - lo[0] + 4, info.box.hi[1] - lo[1] + 2,
                                                       info.box.hi[2] - lo[2] + 2};
    for (uint64_t trial = 0; trial < 24; trial++) {
        uint64_t seed = hash(trial, (uint64_t)rank);
        selv_array *arrays[2] = {NULL, NULL};
        selv_exchange *halo = NULL, *fold = NULL;
        holding held;
        hold(&held, &seed, stored);
        const selv_array_options adopted =
            SELV_ARRAY(.record = &cell_record, .extent = {stored[0] - 4, stored[1] - 2, stored[2] - 2},
                       .ghost = {2, 1, 1}, .adopt = &held.adoption);
        const bool own = rank == 1 && trial % 2;
        selv_array_options misfit = adopted;
        misfit.extent[1] = trial % 2 ? 0 : misfit.extent[1] + 1;
        refused(selv_grid_array_create(grid, &misfit, &arrays[0]), SELV_ERR_ARGUMENT,
                "but this rank's cells and their ghosts need");
        memset(misfit.extent, 0, sizeof misfit.extent);
        refused(selv_grid_array_create(grid, &misfit, &arrays[0]), SELV_ERR_ARGUMENT,
                "must state its extents");
        must(selv_grid_array_create(grid, &adopted, &arrays[0]));
        must(selv_array_clone(arrays[0], NULL, &arrays[1]));
        must(label_cells(stream, selv_array_owned(arrays[own]), arrays[own], (int)trial));
        must(selv_exchange_create(plan, &arrays[own], 1, NULL, &halo));
        must(selv_exchange_create(plan, &arrays[own], 1, &SELV_EXCHANGE(.reverse = SELV_OP_MAX), &fold));
        must(selv_exchange_run(halo, stream));
        must(selv_exchange_run(fold, stream));
        if (own) must(selv_array_copy(arrays[0], arrays[1], stream));
        cell *const cells = read_raw(&held, stored);
        for (int64_t n = 0; n < stored[0] * stored[1] * stored[2]; n++) {
            const int64_t id = (int64_t)trial + label_of((lo[0] + n % stored[0] - 2 + NI) % NI,
                                                         (lo[1] + n / stored[0] % stored[1] - 1 + NJ) % NJ,
                                                         (lo[2] + n / stored[0] / stored[1] - 1 + NK) % NK);
            const cell *const c = &cells[n];
            expect(c->id == id && c->flag == (uint8_t)id && c->rho == (double)id / 7 &&
                   c->u[0] == (double)id && c->u[2] == (double)(id + 2) && c->tensor[1][2] == id % 100 + 5 &&
                   c->corner[1].x == c->corner[0].x + 1 && c->corner[1].y == c->corner[0].y - 1);
        }
        free(cells);
        must(selv_exchange_destroy(halo));
        must(selv_exchange_destroy(fold));
        for (int n = 0; n < 2; n++) must(selv_array_release(arrays[n]));
        for (size_t b = 0; b < held.adoption.count; b++)
            must(selv_free(pool(SELV_SPACE_DEVICE), (char *)held.buffers[b].data - held.skew[b], NULL));
    }
    must(selv_plan_destroy(plan));
    must(selv_grid_destroy(grid));
}

static selv_status adopt_doubles(void *data, selv_space space, selv_buffer buffer, selv_array **array) {
    buffer.data = data;
    return selv_array_create(ctx,
                             &SELV_ARRAY(.record = &selv_f64_vector_record, .components = 3, .extent = {4, 5},
                                         .space = space,
                                         .adopt = &SELV_ADOPTION(.buffers = &buffer, .count = 1)),
                             array);
}

static void plain_memory_gets_a_plain_layout(void) {
    char *const block = block_of(SELV_SPACE_DEVICE, 4096);
    const selv_buffer ways[] = {{.stride = {0, 120}},
                                {.stride = {0, 48}, .scalar_stride = 248},
                                {.stride = {0, 104}},
                                {.stride = {120, 24}}};
    const selv_layout layouts[] = {SELV_AOS, SELV_SOA, SELV_STRIDED, SELV_STRIDED};
    const size_t last[] = {3 * 24 + 4 * 120 + 16, 3 * 8 + 4 * 48 + 2 * 248, 3 * 24 + 4 * 104 + 16,
                           3 * 120 + 4 * 24 + 16};
    for (size_t w = 0; w < LENGTH(ways); w++) {
        selv_array *array = NULL, *slice = NULL, *sums = NULL;
        double got = 0;
        must(selv_fill(block, 0, 4096, stream));
        must(selv_copy(block + last[w], &(double){7}, sizeof(double), stream));
        must(selv_stream_synchronize(stream));
        must(adopt_doubles(block, SELV_SPACE_DEVICE, ways[w], &array));
        must(selv_array_slice(array, &(selv_box){{2, 3}, {4, 5}}, &slice));
        must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {2, 2}), &sums));
        must(sum_components(stream, selv_array_owned(sums), slice, sums));
        must(selv_array_release(slice));
        must(selv_array_get(sums, (int64_t[]){1, 1}, &got, stream));
        expect(about(array).layout == layouts[w] && got == 21);
        must(selv_array_release(sums));
        must(selv_array_release(array));
    }
    must(selv_free(pool(SELV_SPACE_DEVICE), block, stream));
}

static void unfit_memory_is_refused(void) {
    static double on_host[60];
    char *const block = block_of(SELV_SPACE_DEVICE, sizeof on_host);
    const selv_buffer dense = {0}, r = {.data = block, .member = SELV_MEMBER(atom, r)};
    selv_array *array = NULL;
    if (!ctx_info.host_memory) {
        refused(adopt_doubles(on_host, SELV_SPACE_DEVICE, dense, &array), SELV_ERR_ARGUMENT,
                "is host memory, but the array is to be in device");
        refused(adopt_doubles(on_host, SELV_SPACE_PINNED, dense, &array), SELV_ERR_ARGUMENT,
                "is host memory");
        refused(adopt_doubles(block, SELV_SPACE_HOST, dense, &array), SELV_ERR_ARGUMENT,
                "is device memory, but the array is to be in host");
    }
    must(adopt_doubles(on_host, 0, dense, &array));
    expect(ctx_info.host_memory || about(array).space == SELV_SPACE_HOST);
    must(selv_array_release(array));
    array = NULL;
    refused(adopt_doubles(block + 8, 0, dense, &array), SELV_ERR_ARGUMENT, "past the end");
    refused(adopt_doubles(block + 4, 0, dense, &array), SELV_ERR_ARGUMENT, "not aligned");
    refused(adopt_doubles(NULL, 0, dense, &array), SELV_ERR_ARGUMENT, "buffers[0]: data is NULL");
    refused(adopt_doubles(block, 0, (selv_buffer){.stride = {0, 88}}, &array), SELV_ERR_ARGUMENT,
            "makes cells overlap");
    refused(adopt_doubles(block, 0, (selv_buffer){.stride = {-24}}, &array), SELV_ERR_ARGUMENT,
            "stride[0] is -24");
    refused(adopt_doubles(block, 0, (selv_buffer){.stride = {0, INT64_MAX - 7}}, &array), SELV_ERR_OVERFLOW,
            "too far");
    for (size_t count = 0; count <= 2; count++)
        refused(selv_array_create(ctx,
                                  &SELV_ARRAY(.record = &atom_record, .extent = {3},
                                              .adopt = &SELV_ADOPTION(.buffers = (selv_buffer[]){r, r},
                                                                      .count = count, .free = give_back)),
                                  &array),
                SELV_ERR_ARGUMENT,
                count == 0   ? "needs 1 to 64"
                : count == 1 ? "0 buffers hold the scalar at byte 24"
                             : "2 buffers hold");
    expect(!array);
    must(selv_free(pool(SELV_SPACE_DEVICE), block, stream));
}

static void a_changed_array_is_detected(void) {
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    selv_array *array = NULL;
    selv_exchange *halo = NULL;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {100}, .periodic = {1}), &grid));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1}), &plan));
    must(selv_grid_array_create(grid, &SELV_ARRAY(.record = &cell_record, .ghost = {1}, .layout = SELV_AOS),
                                &array));
    must(selv_exchange_create(plan, &array, 1, NULL, &halo));
    refused(selv_array_resize(array, &(int64_t){3}, stream), SELV_ERR_STATE, "extents of its grid");
    must(selv_exchange_begin(halo, stream));
    refused(selv_array_convert(array, SELV_SOA, stream), SELV_ERR_STATE, "exchange in flight");
    must(selv_exchange_end(halo, stream));
    must(selv_array_convert(array, SELV_SOA, stream));
    refused(selv_exchange_run(halo, stream), SELV_ERR_STATE, "resized or converted since it was bound");
    refused(selv_exchange_rebind(halo, &array, 1), SELV_ERR_ARGUMENT, "another layout");
    must(selv_array_convert(array, SELV_AOS, stream));
    must(selv_exchange_rebind(halo, &array, 1));
    must(label_cells(stream, selv_array_owned(array), array, 0));
    must(selv_exchange_run(halo, stream));
    cell ghost;
    must(selv_array_get(array, &(int64_t){-1}, &ghost, stream));
    expect(ghost.id == (about(array).global[0] + 99) % 100);
    must(selv_exchange_destroy(halo));
    must(selv_array_release(array));
    must(selv_plan_destroy(plan));
    must(selv_grid_destroy(grid));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(members_stay_where_they_are,
         "separate arrays of members are sorted where they lie, and freed by their new owner");
    test(halos_fill_adopted_ghosts,
         "halos are exchanged between ranks that keep their arrays in any order, pitch and split");
    test(plain_memory_gets_a_plain_layout,
         "padded structs are AoS, Fortran components are SoA, and kernels read all kinds");
    test(unfit_memory_is_refused,
         "memory in the wrong space, too short, overlapping or incomplete is refused");
    test(a_changed_array_is_detected, "an exchange notices that its array was converted, and can be rebound");
    return done();
}
