#include "halo_kernels.h"

SELV_INLINE int64_t wrapped(int64_t index, int64_t period) {
    return index < 0 ? index + period : index >= period ? index - period : index;
}

SELV_INLINE int64_t value_at(pattern with, int64_t i, int64_t j, int64_t k, int64_t scalar) {
    const int64_t row = wrapped(j, with.period[1]) + with.period[1] * wrapped(k, with.period[2]);
    return 1024 * (wrapped(i, with.period[0]) + with.period[0] * row) + with.salt + scalar;
}

/* `prime` is below the first whole number that the type lacks. */
#define EXPECTED(Type, prime)                                                                                \
    (Type)(value_at(with, SELV_GLOBAL(field, 0, i), SELV_GLOBAL(field, 1, j), SELV_GLOBAL(field, 2, k), q) % \
           (prime))

#define KERNELS(name, Type, prime)                                                                         \
    SELV_KERNEL_3D(paint_##name, (i, j, k), SELV_OUT(selv_##name##_vector, field),                         \
                   SELV_ARG(pattern, with)) {                                                              \
        const int64_t n = SELV_EXTENT(field, 0);                                                           \
        const int owned = i >= 0 && i < n && j >= 0 && j < n && k >= 0 && k < n;                           \
        for (int64_t q = 0; q < SELV_COMPONENTS(field); q++)                                               \
            SELV_AT3(field, i, j, k, at[q]) = owned ? EXPECTED(Type, prime) : -1;                          \
    }                                                                                                      \
    SELV_KERNEL_3D(audit_##name, (i, j, k), SELV_IN(selv_##name##_vector, field), SELV_ARG(pattern, with), \
                   SELV_SUM(int64_t, wrong)) {                                                             \
        for (int64_t q = 0; q < SELV_COMPONENTS(field); q++)                                               \
            *wrong += SELV_AT3(field, i, j, k, at[q]) != EXPECTED(Type, prime);                            \
    }

KERNELS(f64, double, INT64_C(9007199254740881))
KERNELS(f32, float, 16777213)
