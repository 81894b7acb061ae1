/* The records and kernels of the tests. */
#ifndef T_SUPPORT_KERNELS_H
#define T_SUPPORT_KERNELS_H

#include <selvage.h>

typedef struct {
    float x, y;
} point;
SELV_RECORD(point, SELV_F32(x), SELV_F32(y));

/* Scalars of every size, padding, arrays and a nested struct. */
typedef struct {
    uint8_t flag;
    double rho, u[3];
    int16_t tensor[2][3];
    point corner[2];
    int64_t id;
} cell;
SELV_RECORD(cell, SELV_F64(u), SELV_U8(flag), SELV_F64(rho), SELV_I16(tensor), SELV_STRUCT(point, corner),
            SELV_I64(id));

typedef struct {
    uint8_t low, high;
} two_bytes;
SELV_RECORD(two_bytes, SELV_U8(low), SELV_U8(high));

/* The record leaves members of every size out: first, last, in between, and inside a nested struct. There is
 * no padding, which a copy of the struct would be free to lose. */
typedef struct {
    int16_t listed;
    uint16_t left_out;
} fragment;
SELV_RECORD(fragment, SELV_I16(listed));
typedef struct {
    uint8_t first, flag;
    int16_t code;
    float weight;
    double x;
    char label[20];
    fragment parts[3];
    int64_t id;
    double last;
} partial;
SELV_RECORD(partial, SELV_U8(flag), SELV_F64(x), SELV_STRUCT(fragment, parts), SELV_I64(id));

typedef struct {
    double wide;
    float narrow;
} reals;
SELV_RECORD(reals, SELV_F64(wide), SELV_F32(narrow));

SELV_INLINE int64_t label_of(int64_t i, int64_t j, int64_t k) {
    return i + 1000 * j + 1000000 * k;
}

/* Sets every member from the cell's global index. */
SELV_DECLARE_KERNEL(label_cells, SELV_OUT(cell, out), SELV_ARG(int, salt));
SELV_DECLARE_KERNEL(smooth, SELV_IN(cell, in), SELV_OUT(cell, out), SELV_ARG(double, w));
SELV_DECLARE_KERNEL(sum_components, SELV_IN(selv_f64_vector, in), SELV_OUT(selv_f64, out));
/* Numbers the cells of each inner array, from 100 times its own index. */
SELV_DECLARE_KERNEL(number_rows, SELV_NESTED(cell, rows));
/* Sums the ids of each innermost array's cells, times 1 + the index on the middle level. */
SELV_DECLARE_KERNEL(sum_levels, SELV_NESTED_DEEP(cell, 2, levels), SELV_SUM(int64_t, sum));
SELV_DECLARE_KERNEL(visit_1d, SELV_INOUT(selv_i32, visits));
/* Passes over the indices that the array lacks. */
SELV_DECLARE_KERNEL(visit_within, SELV_INOUT(selv_i32, visits));
SELV_DECLARE_KERNEL(visit_3d, SELV_INOUT(selv_i32, visits));
SELV_DECLARE_KERNEL(note_index, SELV_ARG(int64_t *, seen), SELV_ARG(int64_t, first));

/* Adds the low byte of the index along axis 0, and sets `high` to the index along axis 1. */
SELV_DECLARE_KERNEL(note_bytes, SELV_INOUT(two_bytes, out));

SELV_DECLARE_TASK(bump, SELV_INOUT(cell, value), SELV_ARG(int, by));

/* Sums (row + 1) * (column + 1) * id, and counts where flat access differs from that by row and column. */
SELV_DECLARE_KERNEL(weigh_rows, SELV_JAGGED_IN(cell, rows), SELV_SUM(int64_t, weighted),
                    SELV_SUM(int, disagreements));
SELV_DECLARE_KERNEL(count_rows, SELV_OUT(selv_i32, counts), SELV_ARG(int, period));
/* id = 10 * row + column */
SELV_DECLARE_KERNEL(fill_rows, SELV_JAGGED_INOUT(cell, rows));
/* The item n goes to the row n^2 mod 11. */
SELV_DECLARE_KERNEL(append_items, SELV_JAGGED_INOUT(cell, rows));

/* Whole elements: `out` gets those of `in`, with the id raised by 1. */
SELV_DECLARE_KERNEL(copy_whole, SELV_IN(cell, in), SELV_OUT(cell, out));
SELV_DECLARE_KERNEL(copy_partial, SELV_IN(partial, in), SELV_OUT(partial, out));
SELV_DECLARE_KERNEL(statistics, SELV_IN(cell, in), SELV_SUM(double, sum), SELV_MIN(float, least),
                    SELV_MAX(int16_t, most), SELV_SUM(uint64_t, cells));
/* Sums 1 / (1 + label), whose bits show the order. */
SELV_DECLARE_KERNEL(harmonic, SELV_SUM(double, sum));
/* Sums `first` for the index 0, and `other` for each of the rest. */
SELV_DECLARE_KERNEL(sum_floats, SELV_ARG(float, first), SELV_ARG(float, other), SELV_SUM(float, sum));
SELV_DECLARE_KERNEL(find_extremes, SELV_IN(reals, in), SELV_MIN(double, least), SELV_MIN(float, narrow_least),
                    SELV_MAX(double, most), SELV_MAX(float, narrow_most));
/* Atomically lowers `ends[0]` to the least of `in`, and raises `ends[1]` to the most. */
SELV_DECLARE_KERNEL(update_extremes, SELV_IN(reals, in), SELV_INOUT(reals, ends));

typedef struct {
    int32_t count, tickets, least;
    uint32_t winners;
    int64_t sum, last;
    uint64_t most;
    float halves;
    int32_t winner;
    double quarters, lowest;
} tally;
SELV_RECORD(tally, SELV_I32(count), SELV_I32(tickets), SELV_I32(least), SELV_U32(winners), SELV_I64(sum),
            SELV_I64(last), SELV_U64(most), SELV_F32(halves), SELV_I32(winner), SELV_F64(quarters),
            SELV_F64(lowest));
/* Every index updates each member atomically, and marks in `taken` the ticket that it drew. */
SELV_DECLARE_KERNEL(contend, SELV_INOUT(tally, all), SELV_INOUT(selv_i32, taken), SELV_SUM(int64_t, swapped));

/* value = label + salt */
SELV_DECLARE_KERNEL(stamp, SELV_OUT(selv_f64, out), SELV_ARG(double, salt));
/* Counts in `wrong` the cells that stamp() with this salt would not have left, on a grid of these periods. */
SELV_DECLARE_KERNEL(audit, SELV_IN(selv_f64, in), SELV_ARG(double, salt), SELV_ARG(selv_box, grid),
                    SELV_INOUT(selv_i32, wrong));

/* On raw memory. The first takes its time, so that a missing order shows on a real GPU too. */
SELV_DECLARE_KERNEL(write_slowly, SELV_ARG(int32_t *, to), SELV_ARG(int32_t, value), SELV_ARG(int, turns));
SELV_DECLARE_KERNEL(look_for_other, SELV_ARG(const int32_t *, in), SELV_ARG(int32_t, value),
                    SELV_ARG(int32_t *, found));

#endif
