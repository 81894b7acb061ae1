#include "grid/curve.h"

/* Halves the lattice until one place is left, which is that of `coords`, or with NULL that of `wanted`. It
 * is cut only on its first `axes`, which is a constant so that those loops unroll. */
static inline __attribute__((always_inline)) int32_t descend_on(int axes, const int parts[SELV_MAX_AXES],
                                                                const int *coords, int32_t wanted,
                                                                int lo[SELV_MAX_AXES]) {
    int size[SELV_MAX_AXES];
    int32_t number = 0;
    SELVI_EACH_AXIS(a) {
        lo[a] = 0;
        size[a] = parts[a];
    }
    for (;;) {
        int longest = 0;
        for (int a = 0; a < axes; a++) longest = size[a] >= size[longest] ? a : longest;
        const int half = size[longest] / 2;
        if (!half) return number;
        int32_t below = half;
        for (int a = 0; a < axes; a++) below *= a == longest ? 1 : size[a];
        const int upper = coords ? coords[longest] >= lo[longest] + half : wanted >= number + below;
        number += upper * below;
        lo[longest] += upper * half;
        size[longest] = half + upper * (size[longest] % 2);
    }
}

static inline int32_t descend(const int parts[SELV_MAX_AXES], const int *coords, int32_t wanted,
                              int lo[SELV_MAX_AXES]) {
    return (parts[3] | parts[4] | parts[5]) == 1 ? descend_on(SELV_LOWER_AXES_, parts, coords, wanted, lo)
                                                 : descend_on(SELV_MAX_AXES, parts, coords, wanted, lo);
}

int32_t selvi_curve_number(const int parts[SELV_MAX_AXES], const int coords[SELV_MAX_AXES]) {
    int lo[SELV_MAX_AXES];
    return descend(parts, coords, 0, lo);
}

void selvi_curve_coords(const int parts[SELV_MAX_AXES], int32_t number, int coords[SELV_MAX_AXES]) {
    descend(parts, NULL, number, coords);
}
