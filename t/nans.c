/* Minima and maxima keep a NaN, wherever the library takes one. It needs three ranks. */
#include "support/cells.h"
#include "support/ring.h"

#include <math.h>

enum { COUNT = 3000, SIDE = 3 };

static selv_array *reals_of(int64_t count, const selv_grid *grid, selv_layout layout) {
    const selv_array_options options =
        SELV_ARRAY(.record = &reals_record, .extent = {count}, .ghost = {grid != NULL}, .layout = layout,
                   .fill = &(reals){1, 1});
    selv_array *array = NULL;
    must(grid ? selv_grid_array_create(grid, &options, &array) : selv_array_create(ctx, &options, &array));
    return array;
}

static void set(selv_array *array, int64_t index, double value) {
    must(selv_array_set(array, &index, &(reals){value, (float)value}, stream));
}

static bool is(reals got, double wanted) {
    return isnan(wanted) ? isnan(got.wide) && isnan(got.narrow) : got.wide == wanted && got.narrow == wanted;
}

static bool holds(const selv_array *array, int64_t index, double wanted) {
    reals got;
    must(selv_array_get(array, &index, &got, stream));
    return is(got, wanted);
}

static void the_helpers_keep_a_nan(void) {
    const double others[] = {-INFINITY, -1, 0, INFINITY, -NAN};
    for (size_t n = 0; n < 2 * LENGTH(others); n++) {
        const double a = n % 2 ? NAN : others[n / 2], b = n % 2 ? others[n / 2] : NAN;
        expect(isnan(selv_minimum(a, b)) && isnan(selv_maximum(a, b)));
        expect(isnan(selv_minimumf((float)a, (float)b)) && isnan(selv_maximumf((float)a, (float)b)));
    }
    expect(selv_minimum(2, -3) == -3 && selv_minimum(-3, 2) == -3 && selv_minimumf(INFINITY, 2) == 2);
    expect(selv_maximum(2, -3) == 2 && selv_maximum(-3, 2) == 2 && selv_maximumf(-INFINITY, 2) == 2);
}

/* The NaN lies nowhere, first, in the middle or last. */
static void kernels_keep_a_nan(void) {
    const int64_t places[] = {-1, 0, COUNT / 2, COUNT - 1};
    for (size_t p = 0; p < LENGTH(places); p++) {
        selv_array *const array = reals_of(COUNT, NULL, SELV_SOA), *const ends = reals_of(2, NULL, SELV_AOS);
        reals least, most;
        set(array, 7, -5);
        set(array, COUNT - 7, 9);
        if (p) set(array, places[p], NAN);
        must(find_extremes(stream, selv_array_owned(array), array, &least.wide, &least.narrow, &most.wide,
                           &most.narrow));
        expect(is(least, p ? NAN : -5) && is(most, p ? NAN : 9));
        must(update_extremes(stream, selv_array_owned(array), array, ends));
        expect(holds(ends, 0, p ? NAN : -5) && holds(ends, 1, p ? NAN : 9));
        must(selv_array_release(array));
        must(selv_array_release(ends));
    }
}

static void reductions_keep_any_ranks_nan(void) {
    for (int spoilt = 0; spoilt < ranks; spoilt++) {
        selv_array *const array = reals_of(SIDE, NULL, (selv_layout)(SELV_AOS + rank % 3));
        selv_reduction r[] = {{.member = SELV_MEMBER(reals, wide), .op = SELV_OP_MIN},
                              {.member = SELV_MEMBER(reals, wide), .op = SELV_OP_MAX},
                              {.member = SELV_MEMBER(reals, narrow), .op = SELV_OP_MIN},
                              {.member = SELV_MEMBER(reals, narrow), .op = SELV_OP_MAX}};
        if (rank == spoilt) set(array, 1, NAN);
        must(selv_array_reduce_mpi(array, NULL, r, LENGTH(r), stream));
        for (size_t n = 0; n < LENGTH(r); n++) expect(isnan(r[n].real));
        must(selv_array_release(array));
    }
}

/* The ghosts fold into the first and the last cell. The NaN is the owner's at one, and the ghost's at the
 * other. */
static void fold_nans(const selv_plan *plan, selv_array *array, const int64_t ghosts[2],
                      selv_transport transport) {
    for (selv_op op = SELV_OP_MIN; op <= SELV_OP_MAX; op++) {
        selv_exchange *exchange = NULL;
        must(selv_array_fill(array, NULL, &(reals){1, 1}, stream));
        set(array, 0, NAN);
        set(array, ghosts[0], op == SELV_OP_MIN ? -2 : 2);
        set(array, ghosts[1], NAN);
        must(selv_exchange_create(plan, &array, 1, &SELV_EXCHANGE(.reverse = op, .transport = transport),
                                  &exchange));
        must(selv_exchange_run(exchange, stream));
        expect(holds(array, 0, NAN) && holds(array, 1, 1) && holds(array, SIDE - 1, NAN));
        must(selv_exchange_destroy(exchange));
    }
    must(selv_array_release(array));
}

static void exchanges_keep_a_nan(void) {
    selv_grid *grid = NULL;
    selv_plan *halo = NULL, *lists = NULL;
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {(int64_t)SIDE * ranks}, .periodic = {1}), &grid));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1}), &halo));
    must(selv_plan_create_owners(ctx,
                                 &SELV_OWNERS(.ghost_count = 2, .ranks = (int[]){rank, rank_above()},
                                              .indices = (int64_t[]){0, SIDE - 1}, .first = SIDE),
                                 &lists));
    EACH_TRANSPORT(transport) {
        const selv_layout layout = (selv_layout)(SELV_AOS + rank % 3);
        fold_nans(halo, reals_of(SIDE, grid, layout), (int64_t[]){SIDE, -1}, transport);
        fold_nans(lists, reals_of(SIDE + 2, NULL, layout), (int64_t[]){SIDE, SIDE + 1}, transport);
    }
    must(selv_plan_destroy(halo));
    must(selv_plan_destroy(lists));
    must(selv_grid_destroy(grid));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(the_helpers_keep_a_nan, "selv_minimum() and selv_maximum() give NaN if either argument is one");
    test(kernels_keep_a_nan, "a kernel's reductions and atomics keep one NaN among many numbers");
    test(reductions_keep_any_ranks_nan, "a reduction over the ranks keeps the NaN of any of them");
    test(exchanges_keep_a_nan,
         "a reverse exchange keeps the owner's NaN and the ghost's, by every transport");
    return done();
}
