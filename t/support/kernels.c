#include "kernels.h"

#define GLOBAL_LABEL(v) label_of(SELV_GLOBAL(v, 0, i), SELV_GLOBAL(v, 1, j), SELV_GLOBAL(v, 2, k))

SELV_KERNEL_3D(label_cells, (i, j, k), SELV_OUT(cell, out), SELV_ARG(int, salt)) {
    const int64_t id = GLOBAL_LABEL(out) + salt;
    SELV_AT3(out, i, j, k, id) = id;
    SELV_AT3(out, i, j, k, flag) = (uint8_t)id;
    SELV_AT3(out, i, j, k, rho) = (double)id / 7;
    for (int c = 0; c < 3; c++) SELV_AT3(out, i, j, k, u[c]) = (double)(id + c);
    for (int c = 0; c < 6; c++) SELV_AT3(out, i, j, k, tensor[c / 3][c % 3]) = (int16_t)(id % 100 + c);
    for (int c = 0; c < 2; c++) {
        SELV_AT3(out, i, j, k, corner[c].x) = (float)(i + c);
        SELV_AT3(out, i, j, k, corner[c].y) = (float)(j - c);
    }
}

SELV_KERNEL_3D(smooth, (i, j, k), SELV_IN(cell, in), SELV_OUT(cell, out), SELV_ARG(double, w)) {
    SELV_AT3(out, i, j, k, rho) = w * (SELV_AT3(in, i - 1, j, k, rho) + SELV_AT3(in, i, j + 1, k - 1, u[2]));
}

SELV_KERNEL_2D(sum_components, (i, j), SELV_IN(selv_f64_vector, in), SELV_OUT(selv_f64, out)) {
    double sum = 0;
    for (int q = 0; q < SELV_COMPONENTS(in); q++) sum += (q + 1) * SELV_AT2(in, i, j, at[q]);
    SELV_AT2(out, i, j, value) = sum;
}

SELV_KERNEL_1D(number_rows, (i), SELV_NESTED(cell, rows)) {
    const SELV_VIEW(cell) row = SELV_INNER(rows, i);
    for (int64_t n = 0; n < SELV_EXTENT(row, 0); n++) SELV_AT1(row, n, id) = 100 * i + n;
}

SELV_KERNEL_1D(visit_1d, (i), SELV_INOUT(selv_i32, visits)) {
    SELV_AT1(visits, i, value) += 1;
}

SELV_KERNEL_1D(visit_within, (i), SELV_INOUT(selv_i32, visits)) {
    if (i < SELV_EXTENT(visits, 0)) SELV_AT1(visits, i, value) += 1;
}

SELV_KERNEL_3D(visit_3d, (i, j, k), SELV_INOUT(selv_i32, visits)) {
    SELV_AT3(visits, i, j, k, value) += 1;
}

SELV_KERNEL_1D(note_index, (i), SELV_ARG(int64_t *, seen), SELV_ARG(int64_t, first)) {
    seen[i - first] = i;
}

SELV_KERNEL_2D(note_bytes, (i, j), SELV_INOUT(two_bytes, out)) {
    SELV_AT2(out, i, j, low) += (uint8_t)i;
    SELV_AT2(out, i, j, high) = (uint8_t)j;
}

SELV_KERNEL_3D(stamp, (i, j, k), SELV_OUT(selv_f64, out), SELV_ARG(double, salt)) {
    SELV_AT3(out, i, j, k, value) = (double)GLOBAL_LABEL(out) + salt;
}

SELV_KERNEL_3D(audit, (i, j, k), SELV_IN(selv_f64, in), SELV_ARG(double, salt), SELV_ARG(selv_box, grid),
               SELV_INOUT(selv_i32, wrong)) {
    const int64_t label = label_of((SELV_GLOBAL(in, 0, i) + grid.hi[0]) % grid.hi[0],
                                   (SELV_GLOBAL(in, 1, j) + grid.hi[1]) % grid.hi[1],
                                   (SELV_GLOBAL(in, 2, k) + grid.hi[2]) % grid.hi[2]);
    SELV_AT3(wrong, i, j, k, value) += SELV_AT3(in, i, j, k, value) != (double)label + salt;
}

SELV_KERNEL_1D(write_slowly, (i), SELV_ARG(int32_t *, to), SELV_ARG(int32_t, value), SELV_ARG(int, turns)) {
    uint32_t busy = (uint32_t)value | 1U;
    for (int n = 0; n < turns; n++) busy = busy * busy + 2;
    to[i] = busy ? value : 0; /* an odd number stays odd */
}

SELV_KERNEL_1D(look_for_other, (i), SELV_ARG(const int32_t *, in), SELV_ARG(int32_t, value),
               SELV_ARG(int32_t *, found)) {
    if (in[i] != value) *found = 1;
}

SELV_TASK(bump, SELV_INOUT(cell, value), SELV_ARG(int, by)) {
    SELV_VALUE(value, id) += by;
}

SELV_KERNEL_1D(weigh_rows, (r), SELV_JAGGED_IN(cell, rows), SELV_SUM(int64_t, weighted),
               SELV_SUM(int, disagreements)) {
    for (int64_t c = 0; c < SELV_ROW_SIZE(rows, r); c++) {
        *weighted += (r + 1) * (c + 1) * SELV_AT_ROW(rows, r, c, id);
        *disagreements +=
            &SELV_AT_ROW(rows, r, c, u[1]) != &SELV_AT1(rows, SELV_ROW_START(rows, r) + c, u[1]);
    }
    *disagreements += r >= SELV_ROW_COUNT(rows);
}

SELV_KERNEL_1D(count_rows, (r), SELV_OUT(selv_i32, counts), SELV_ARG(int, period)) {
    SELV_AT1(counts, r, value) = (int32_t)(r % period);
}

SELV_KERNEL_1D(fill_rows, (r), SELV_JAGGED_INOUT(cell, rows)) {
    for (int64_t c = 0; c < SELV_ROW_SIZE(rows, r); c++) SELV_AT_ROW(rows, r, c, id) = 10 * r + c;
}

SELV_KERNEL_1D(append_items, (n), SELV_JAGGED_INOUT(cell, rows)) {
    const int64_t row = n * n % 11, column = SELV_APPEND(rows, row);
    if (column < 0) return;
    SELV_AT_ROW(rows, row, column, id) = n;
    SELV_AT_ROW(rows, row, column, u[2]) = (double)n;
}

SELV_KERNEL_3D(copy_whole, (i, j, k), SELV_IN(cell, in), SELV_OUT(cell, out)) {
    cell c = SELV_LOAD3(cell, in, i, j, k);
    c.id++;
    SELV_STORE3(cell, out, i, j, k, c);
}

SELV_KERNEL_1D(copy_partial, (i), SELV_IN(partial, in), SELV_OUT(partial, out)) {
    SELV_STORE1(partial, out, i, SELV_LOAD1(partial, in, i));
}

SELV_KERNEL_3D(statistics, (i, j, k), SELV_IN(cell, in), SELV_SUM(double, sum), SELV_MIN(float, least),
               SELV_MAX(int16_t, most), SELV_SUM(uint64_t, cells)) {
    const cell c = SELV_LOAD3(cell, in, i, j, k);
    *sum += c.rho;
    if (c.corner[0].y < *least) *least = c.corner[0].y;
    if (c.tensor[0][0] > *most) *most = c.tensor[0][0];
    ++*cells;
}

SELV_KERNEL_3D(harmonic, (i, j, k), SELV_SUM(double, sum)) {
    *sum += 1.0 / (double)(1 + label_of(i, j, k));
}

SELV_KERNEL_1D(sum_floats, (i), SELV_ARG(float, first), SELV_ARG(float, other), SELV_SUM(float, sum)) {
    *sum += i ? other : first;
}

SELV_KERNEL_1D(find_extremes, (i), SELV_IN(reals, in), SELV_MIN(double, least), SELV_MIN(float, narrow_least),
               SELV_MAX(double, most), SELV_MAX(float, narrow_most)) {
    *least = selv_minimum(*least, SELV_AT1(in, i, wide));
    *narrow_least = selv_minimumf(*narrow_least, SELV_AT1(in, i, narrow));
    *most = selv_maximum(*most, SELV_AT1(in, i, wide));
    *narrow_most = selv_maximumf(*narrow_most, SELV_AT1(in, i, narrow));
}

SELV_KERNEL_1D(update_extremes, (i), SELV_IN(reals, in), SELV_INOUT(reals, ends)) {
    SELV_ATOMIC_MIN(&SELV_AT1(ends, 0, wide), SELV_AT1(in, i, wide));
    SELV_ATOMIC_MIN(&SELV_AT1(ends, 0, narrow), SELV_AT1(in, i, narrow));
    SELV_ATOMIC_MAX(&SELV_AT1(ends, 1, wide), SELV_AT1(in, i, wide));
    SELV_ATOMIC_MAX(&SELV_AT1(ends, 1, narrow), SELV_AT1(in, i, narrow));
}

SELV_KERNEL_1D(contend, (i), SELV_INOUT(tally, all), SELV_INOUT(selv_i32, taken),
               SELV_SUM(int64_t, swapped)) {
    SELV_ATOMIC_ADD(&SELV_VALUE(all, count), 1);
    SELV_ATOMIC_ADD(&SELV_AT1(taken, SELV_ATOMIC_ADD(&SELV_VALUE(all, tickets), 1), value), 1);
    SELV_ATOMIC_MIN(&SELV_VALUE(all, least), (int32_t)(5 - i));
    SELV_ATOMIC_ADD(&SELV_VALUE(all, sum), -(i << 32));
    SELV_ATOMIC_MAX(&SELV_VALUE(all, most), (uint64_t)i << 50);
    SELV_ATOMIC_ADD(&SELV_VALUE(all, halves), 0.5F);
    SELV_ATOMIC_ADD(&SELV_VALUE(all, quarters), 0.25);
    SELV_ATOMIC_MIN(&SELV_VALUE(all, lowest), 1 - (double)i);
    *swapped += SELV_ATOMIC_EXCHANGE(&SELV_VALUE(all, last), i);
    if (SELV_ATOMIC_CAS(&SELV_VALUE(all, winner), 0, (int32_t)i + 1) == 0)
        SELV_ATOMIC_ADD(&SELV_VALUE(all, winners), 1U);
}

SELV_KERNEL_1D(sum_levels, (l), SELV_NESTED_DEEP(cell, 2, levels), SELV_SUM(int64_t, sum)) {
    const SELV_NESTED_VIEW(cell) patches = SELV_INNER_NESTED(levels, l);
    for (int64_t p = 0; p < SELV_EXTENT(patches, 0); p++) {
        const SELV_VIEW(cell) patch = SELV_INNER(patches, p);
        for (int64_t i = 0; i < SELV_EXTENT(patch, 0); i++) *sum += (p + 1) * SELV_AT1(patch, i, id);
    }
}
