/* Binning into cells. */
#include "support/cells.h"

#include <math.h>

static int64_t clamped(double at, int64_t cells) {
    return at < 0 ? 0 : at >= (double)cells ? cells - 1 : (int64_t)at;
}

static int64_t by_position(const cell *c) {
    return clamped(c->u[0] / 32768 + 4, 8) +
           8 * (clamped(c->u[1] / 65536 + 1, 2) + 2 * clamped(c->u[2] / 4096, 32));
}

static int64_t by_floats(const cell *c) {
    return clamped(c->corner[1].x / 16 + 2, 4) + 4 * clamped(c->corner[1].y / 256, 1);
}

static int64_t by_flag(const cell *c) {
    return c->flag;
}

static void check_bins(selv_array *array, const selv_bin_options *options, int64_t rows,
                       int64_t (*cell_for)(const cell *)) {
    const int64_t count = length_of(array);
    int64_t *const sizes = t_calloc((size_t)rows, sizeof *sizes),
                   *const order = t_calloc((size_t)count, sizeof *order), at = 0;
    cell *const cells = cells_in(array);
    selv_jagged *bins = NULL;
    must(selv_array_bin(array, options, stream, &bins));
    expect(selv_jagged_rows(bins).box.hi[0] == rows &&
           about(selv_jagged_flat(bins)).space == about(array).space);
    must(selv_jagged_sizes(bins, sizes, stream));
    must(selv_array_export(selv_jagged_flat(bins), NULL, order, stream));
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t n = 0; n < sizes[row]; n++, at++)
            expect(cell_for(&cells[order[at]]) == row && (!n || order[at - 1] < order[at]));
    }
    expect(at == count);
    must(selv_array_permute(array, array, selv_jagged_flat(bins), stream));
    cell *const sorted = cells_in(array);
    for (int64_t n = 0; n < count; n++) expect(same_cell(&sorted[n], &cells[order[n]]));
    must(selv_jagged_release(bins));
    free(sizes);
    free(order);
    free(cells);
    free(sorted);
}

static void binning_is_stable(void) {
    const int64_t counts[] = {0, 1, 9001};
    EACH_FORM(as) {
        for (size_t n = 0; n < LENGTH(counts); n++) {
            selv_array *const array = line_of(as, 1, counts[n]);
            check_bins(array,
                       &SELV_BINS(.cells = {8, 2, 32}, .position = SELV_MEMBER(cell, u),
                                  .lo = {-131072, -65536, 0}, .hi = {131072, 65536, 131072}),
                       512, by_position);
            check_bins(array,
                       &SELV_BINS(.cells = {4, 1}, .position = SELV_MEMBER(cell, corner[1]), .lo = {-32, 0},
                                  .hi = {32, 256}),
                       4, by_floats);
            check_bins(array, &SELV_BINS(.cells = {16, 16}, .cell = SELV_MEMBER(cell, flag)), 256, by_flag);
            must(selv_array_release(array));
        }
    }
}

#define refused_bins(status, words, ...) \
    refused(selv_array_bin(array, &SELV_BINS(__VA_ARGS__), stream, &bins), status, words)

static void bad_bins_are_refused(void) {
    selv_array *const array = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, 10);
    const selv_member u = SELV_MEMBER(cell, u), id = SELV_MEMBER(cell, id);
    selv_jagged *bins = NULL;
    must(selv_array_set(array, (int64_t[]){4}, &(cell){.u = {0, NAN, 0}}, stream));
    refused_bins(SELV_ERR_ARGUMENT, "the element 4 has a position that is NaN", .cells = {2, 2},
                 .position = u, .hi = {1, 1});
    refused_bins(SELV_ERR_ARGUMENT, "the element 7 has a cell out of range", .cells = {8}, .cell = id);
    refused_bins(SELV_ERR_ARGUMENT, "options->cells[0] is 0", .cell = id);
    refused_bins(SELV_ERR_ARGUMENT, "options->cells[1] is -2", .cells = {8, -2}, .cell = id);
    refused_bins(SELV_ERR_OVERFLOW, "too many cells", .cells = {INT64_MAX, 2}, .cell = id);
    refused_bins(SELV_ERR_ARGUMENT, "on axis 1, options->lo is 0 and options->hi is 0", .cells = {2, 2},
                 .position = u, .hi = {1});
    refused_bins(SELV_ERR_ARGUMENT, "does not start with 2 floats", .cells = {2, 2},
                 .position = SELV_MEMBER(cell, rho), .hi = {1, 1});
    refused_bins(SELV_ERR_ARGUMENT, "both", .cells = {2}, .position = u, .hi = {1}, .cell = id);
    refused_bins(SELV_ERR_ARGUMENT, "not an integer", .cells = {2}, .cell = SELV_MEMBER(cell, rho));
    expect(!bins);
    must(selv_array_release(array));
}

int main(void) {
    start();
    test(binning_is_stable,
         "binning by position or by cell is stable, in every layout and space, and its order permutes");
    test(bad_bins_are_refused, "a NaN, a cell out of range and bad options are refused");
    return done();
}
