/* The FT benchmark of the NAS Parallel Benchmarks: diffusion by Fourier transforms, on three grids of
 * pencils. */
#include "../common.h"
#include "ft_kernels.h"

#include <stdbool.h>
#include <string.h>

static const char usage[] =
    "usage: ft [--class S|W|A | --size NXxNYxNZ] [--layout auto|aos|soa|aosoa]\n"
    "  --size  three powers of two up to 65536, such as 128x64x32. The default is class S.";

enum { STEPS = 6, SAMPLES = 1024, LONGEST = 65536, FORWARD = 0, BACK = 1 };

/* The grid number a has whole rows along the axis a of the problem, which is its own axis 0. The others
 * follow in cyclic order. */
typedef struct pencils {
    selv_grid *grid;
    selv_array *now, *spare;
    selv_exchange *turn[2]; /* from the grid before, and back to it */
} pencils;

typedef struct solver {
    selv_context *context;
    selv_stream *stream;
    extents size;
    pencils along[3];
    selv_array *roots, *spectrum;
} solver;

static extents class_named(const char *name) {
    static const char *const names[] = {"S", "W", "A"};
    static const extents sizes[] = {{64, 64, 64}, {128, 128, 32}, {256, 256, 128}};
    if (choice(name, names, 3) < 0) stop(2, "ft: --class takes S, W or A");
    return sizes[choice(name, names, 3)];
}

static extents size_named(char *text) {
    long sizes[3];
    for (int a = 0; a < 3; a++) {
        sizes[a] = text ? number(strsep(&text, "xX"), LONGEST) : -1;
        if (sizes[a] < 1 || sizes[a] & (sizes[a] - 1) || (a == 2 && text))
            stop(2, "ft: --size takes three powers of two up to 65536, such as 128x64x32");
    }
    return (extents){sizes[0], sizes[1], sizes[2]};
}

static extents read_arguments(int argc, char **argv, long *layout) {
    static const struct option options[] = {{"class", required_argument, NULL, 'c'},
                                            {"size", required_argument, NULL, 'n'},
                                            {"layout", required_argument, NULL, 'l'},
                                            STANDARD_OPTIONS};
    extents size = class_named("S");
    bool by_class = false, by_size = false;
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 'c') size = class_named(optarg);
        if (option == 'n') size = size_named(optarg);
        if (option == 'l' && (*layout = layout_named(optarg)) < 1) stop(2, usage);
        by_class |= option == 'c';
        by_size |= option == 'n';
    }
    if (by_class && by_size) stop(2, "ft: give either --class or --size");
    return size;
}

static selv_exchange *transposition(const pencils *to, const pencils *from, selv_copy_options options) {
    selv_plan *plan = NULL;
    selv_exchange *exchange = NULL;
    check_collective(selv_plan_create_copy(to->grid, from->grid, &options, &plan));
    check_collective(selv_exchange_create_copy(plan, &to->now, &from->now, 1, NULL, &exchange));
    check(selv_plan_destroy(plan));
    return exchange;
}

static void set_up(solver *ft, selv_layout layout) {
    const int64_t n[] = {ft->size.x, ft->size.y, ft->size.z};
    int64_t longest = 1;
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &ft->context));
    ft->stream = selv_context_stream(ft->context);
    for (int a = 0; a < 3; a++) {
        pencils *const it = &ft->along[a];
        longest = n[a] > longest ? n[a] : longest;
        check_collective(selv_grid_create(
            ft->context, &SELV_GRID(.extent = {n[a], n[(a + 1) % 3], n[(a + 2) % 3]}, .ranks = {1}),
            &it->grid));
        check(selv_grid_array_create(it->grid, &SELV_ARRAY(.record = &selv_complex_record, .layout = layout),
                                     &it->now));
        check(selv_array_clone(it->now, NULL, &it->spare));
        if (!a) continue;
        it->turn[FORWARD] = transposition(it, it - 1, SELV_COPY(.axes = {1, 2, 0}));
        it->turn[BACK] = transposition(it - 1, it, SELV_COPY(.axes = {2, 0, 1}));
    }
    check(selv_array_clone(ft->along[2].now, NULL, &ft->spectrum));
    check(selv_array_create(
        ft->context, &SELV_ARRAY(.record = &selv_complex_record, .extent = {longest}, .layout = layout),
        &ft->roots));
    check(find_roots(ft->stream, selv_array_owned(ft->roots), ft->roots));
}

static void tear_down(const solver *ft) {
    for (const pencils *it = ft->along; it < ft->along + 3; it++) {
        check(selv_exchange_destroy(it->turn[FORWARD]));
        check(selv_exchange_destroy(it->turn[BACK]));
        check(selv_array_release(it->now));
        check(selv_array_release(it->spare));
        check(selv_grid_destroy(it->grid));
    }
    check(selv_array_release(ft->roots));
    check(selv_array_release(ft->spectrum));
    check(selv_context_destroy(ft->context));
}

static void transform_rows(const solver *ft, pencils *it, int sign) {
    selv_range halves = selv_array_owned(it->now);
    halves.box.hi[0] /= 2;
    for (int64_t length = 1; length <= halves.box.hi[0]; length *= 2) {
        selv_array *const next = it->spare;
        check(join_transforms(ft->stream, halves, it->now, next, ft->roots, length, sign));
        it->spare = it->now;
        it->now = next;
    }
}

static void transpose(const solver *ft, selv_exchange *turn, const pencils *to, const pencils *from) {
    check(selv_exchange_rebind_copy(turn, &to->now, &from->now, 1));
    check(selv_exchange_run(turn, ft->stream));
}

static void transform(solver *ft) {
    for (pencils *it = ft->along; it < ft->along + 3; it++) {
        if (it > ft->along) transpose(ft, it->turn[FORWARD], it, it - 1);
        transform_rows(ft, it, 1);
    }
}

static void transform_back(solver *ft) {
    for (int a = 2; a >= 0; a--) {
        transform_rows(ft, &ft->along[a], -1);
        if (a) transpose(ft, ft->along[a].turn[BACK], &ft->along[a - 1], &ft->along[a]);
    }
}

static void run(solver *ft) {
    const double points = (double)ft->size.x * (double)ft->size.y * (double)ft->size.z;
    check(draw_points(ft->stream, selv_array_owned(ft->along[0].now), ft->along[0].now, ft->size));
    transform(ft);
    check(selv_array_copy(ft->spectrum, ft->along[2].now, ft->stream));
    for (int step = 1; step <= STEPS; step++) {
        double sum[2] = {0, 0};
        check(evolve(ft->stream, selv_array_owned(ft->spectrum), ft->spectrum, ft->along[2].now, ft->size,
                     step));
        transform_back(ft);
        check(add_samples(ft->stream, selv_range_1d(SAMPLES), ft->along[0].now, ft->size, &sum[0], &sum[1]));
        MPI_Allreduce(MPI_IN_PLACE, sum, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (world_rank() == 0) printf("checksum %d %.14e %.14e\n", step, sum[0] / points, sum[1] / points);
    }
}

int main(int argc, char **argv) {
    int threading = 0;
    long layout = SELV_AOS;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    solver ft = {.size = read_arguments(argc, argv, &layout)};
    selv_context_info info = SELV_INIT(selv_context_info);
    set_up(&ft, (selv_layout)layout);
    check(selv_context_query(ft.context, &info));
    if (world_rank() == 0)
        printf("NAS FT, %ld x %ld x %ld points in %s\nbackend %s (%s)\n", (long)ft.size.x, (long)ft.size.y,
               (long)ft.size.z, layout_names[layout], info.backend, info.reason);
    const double start = MPI_Wtime();
    run(&ft);
    if (world_rank() == 0) printf("time %.6f s\n", MPI_Wtime() - start);
    tear_down(&ft);
    MPI_Finalize();
    return 0;
}
