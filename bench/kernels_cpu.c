/* Raw loops on one thread of a CPU. */
#include "kernels_kernels.h"
#include "vectors.h"

/* Tile by tile, so that AoSoA too has even steps. */
SELV_INLINE void scale(const raw_call call, selv_layout from, selv_layout to) {
    for (int64_t first = 0; first < call.count; first += SELV_TILE) {
        const double *restrict const source = call.from.first + raw_index(from, 0, first, 0);
        double *restrict const target = call.to.first + raw_index(to, 0, first, 0);
#pragma omp simd
        for (int64_t i = 0; i < SELV_TILE; i++) {
            SELV_UNROLL
            for (int member = 0; member < 4; member++)
                target[to == SELV_AOS ? 4 * i + member : raw_index(to, call.to.width, 0, member) + i] =
                    call.m.gain * source[from == SELV_AOS ? 4 * i + member
                                                          : raw_index(from, call.from.width, 0, member) + i] +
                    call.m.shift;
        }
    }
}

#define PAIR(a, b) \
    if (call->from.layout == (a) && call->to.layout == (b)) scale(*call, a, b);

RAW_VECTORS static void scale_any(const raw_call *call){
    PAIR(SELV_AOS, SELV_SOA) PAIR(SELV_SOA, SELV_AOS) PAIR(SELV_SOA, SELV_AOSOA) PAIR(SELV_AOSOA, SELV_SOA)
        PAIR(SELV_AOS, SELV_AOSOA) PAIR(SELV_AOSOA, SELV_AOS)}

#define ADD(a, b, c, amount) rho[i + (a) + row * (j + (b) + row * (k + (c)))] += amount

RAW_VECTORS static void deposit_plainly(const double *restrict p, int64_t width, int64_t count,
                                        double *restrict rho, int64_t row) {
    for (int64_t n = 0; n < count; n++) {
        CLOUD_IN_CELL(p[n], p[width + n], p[2 * width + n], p[3 * width + n], ADD);
    }
}

/* A CPU needs no tile: its caches hold the three rows. */
RAW_VECTORS static void stencil(const raw_call call) {
    for (int64_t j = 0; j < call.rows; j++) {
        const double *const middle = call.from.first + j * call.from.width;
        const double *const near[] = {middle - call.from.width, middle, middle + call.from.width};
#pragma omp simd
        for (int64_t i = 0; i < call.count; i++)
            call.to.first[j * call.to.width + i] = NINE_POINTS(near, i, 1);
    }
}

void raw_on_cpu(const raw_call *call) {
    if (call->does == SCALE) scale_any(call);
    if (call->does == DEPOSIT)
        deposit_plainly(call->from.first, call->from.width, call->count, call->to.first, call->to.width);
    if (call->does == STENCIL) stencil(*call);
}
