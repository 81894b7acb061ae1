#include "halo_kernels.h"

SELV_INLINE int64_t wrapped(int64_t index, int64_t period) {
    return index < 0 ? index + period : index >= period ? index - period : index;
}

SELV_INLINE double value_at(pattern with, int64_t i, int64_t j, int64_t k) {
    const int64_t row = wrapped(j, with.period[1]) + with.period[1] * wrapped(k, with.period[2]);
    return (double)(wrapped(i, with.period[0]) + with.period[0] * row) + with.salt;
}

#define EXPECTED(i, j, k) \
    value_at(with, SELV_GLOBAL(field, 0, i), SELV_GLOBAL(field, 1, j), SELV_GLOBAL(field, 2, k))

SELV_KERNEL_3D(paint, (i, j, k), SELV_OUT(selv_f64, field), SELV_ARG(pattern, with)) {
    const int64_t n = SELV_EXTENT(field, 0);
    const int owned = i >= 0 && i < n && j >= 0 && j < n && k >= 0 && k < n;
    SELV_AT3(field, i, j, k, value) = owned ? EXPECTED(i, j, k) : -1;
}

SELV_KERNEL_2D(count_wrong, (i, j), SELV_IN(selv_f64, field), SELV_ARG(pattern, with), SELV_ARG(int, width),
               SELV_INOUT(selv_i32, wrong)) {
    int32_t count = 0;
    for (int64_t k = -width; k < SELV_EXTENT(field, 2) + width; k++)
        count += SELV_AT3(field, i - width, j - width, k, value) != EXPECTED(i - width, j - width, k);
    SELV_AT2(wrong, i, j, value) += count;
}
