/* Raw loops for a CPU, with threads and vectors; for AoSoA, a loop over tiles around one over lanes. */
#include "layout_raw.h"
#include "vectors.h"

#ifdef _OPENMP
#define OMP(...) _Pragma(#__VA_ARGS__)
#else
#define OMP(...)
#endif

#define FLAT(first, end) OMP(omp parallel for simd) for (int64_t i = (first); i < (end); i++)
#define ROWS OMP(omp parallel for) for (int64_t i = 0; i < count; i++)
#define TILED(first, end, body)                                    \
    OMP(omp parallel for)                                          \
    for (int64_t tile = (first) / 32; tile < (end) / 32; tile++) { \
        double *const lanes = data + tile * 32 * MEMBERS;          \
        OMP(omp simd)                                              \
        for (int64_t lane = 0; lane < 32; lane++) {                \
            SELV_UNUSED_ const int64_t i = tile * 32 + lane;       \
            body                                                   \
        }                                                          \
    }
#define IN_TILE(member, i) lanes[(int64_t)(member)*32 + lane]

#define UNTILED(AT)                                                                 \
    switch (does) {                                                                 \
    case DRIFT: FLAT(0, count) RAW_DRIFT(AT) break;                                 \
    case IONISE: FLAT(0, count) RAW_IONISE(AT) break;                               \
    case STENCIL: FLAT(STENCIL_ROW, count - STENCIL_ROW) RAW_STENCIL(AT, AT) break; \
    default: ROWS RAW_SUM_ROWS(AT)                                                  \
    }

/* clang-tidy does not look inside OpenMP's loops, and takes them for clones. */
/* NOLINTBEGIN(bugprone-branch-clone) */
static void in_aos(job does, double *restrict data, int64_t count, const int64_t *restrict rows,
                   double factor){UNTILED(IN_AOS)}

RAW_VECTORS static void in_soa(job does, double *restrict data, int64_t count, const int64_t *restrict rows,
                               double factor, int64_t width){UNTILED(IN_SOA)}

RAW_VECTORS static void in_aosoa(job does, double *restrict data, int64_t count, const int64_t *restrict rows,
                                 double factor) {
    switch (does) {
    case DRIFT: TILED(0, count, RAW_DRIFT(IN_TILE)) break;
    case IONISE: TILED(0, count, RAW_IONISE(IN_TILE)) break;
    case STENCIL: TILED(STENCIL_ROW, count - STENCIL_ROW, RAW_STENCIL(IN_TILE, IN_AOSOA)) break;
    default: ROWS RAW_SUM_ROWS(IN_AOSOA)
    }
}

/* NOLINTEND(bugprone-branch-clone) */

void raw_on_cpu(const raw_call *call) {
    if (call->layout == SELV_AOS)
        in_aos(call->does, call->data, call->count, call->rows, call->factor);
    else if (call->layout == SELV_SOA)
        in_soa(call->does, call->data, call->count, call->rows, call->factor, call->width);
    else
        in_aosoa(call->does, call->data, call->count, call->rows, call->factor);
}
