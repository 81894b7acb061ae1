/* Checked and rounded arithmetic. */
#ifndef SELVI_BASE_ARITH_H
#define SELVI_BASE_ARITH_H

#include <selvage/detail/tiles.h>

#include <stdbool.h>
#include <stdint.h>

/* Extents and indices stay below this, so that sums of a few of them cannot overflow. */
#define SELVI_MAX_INDEX ((int64_t)1 << 56)

#define SELVI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SELVI_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SELVI_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Multiplies `*total`; false on overflow. */
static inline bool selvi_scale(int64_t *total, int64_t factor) {
    return !__builtin_mul_overflow(*total, factor, total);
}

/* For a positive divisor and any dividend. */
static inline int64_t selvi_floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline int64_t selvi_ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b > 0);
}

/* To a multiple of a power of two. */
static inline size_t selvi_round_up(size_t n, size_t unit) {
    return (n + unit - 1) & ~(unit - 1);
}

static inline unsigned selvi_floor_log2(uint64_t n) {
    return 63U - (unsigned)__builtin_clzll(n);
}

static inline unsigned selvi_ceil_log2(uint64_t n) {
    return n <= 1 ? 0 : selvi_floor_log2(n - 1) + 1;
}

/* For 1 <= value < 2^31. */
static inline selv_divisor_ selvi_divisor(uint32_t value) {
    if (value <= 1) return (selv_divisor_){1, 1, 0};
    const unsigned shift = selvi_ceil_log2(value);
    const uint64_t magic = ((((uint64_t)1 << shift) - value) << 32) / value + 1;
    return (selv_divisor_){value, (uint32_t)magic, shift};
}

/* Folds a number into a hash. */
static inline uint64_t selvi_mix(uint64_t hash, int64_t value) {
    hash = (hash ^ (uint64_t)value) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ (hash >> 29);
}

static inline uint64_t selvi_mix_text(uint64_t hash, const char *text) {
    for (; *text; text++) hash = hash * 131 + (unsigned char)*text;
    return selvi_mix(hash, 0);
}

#endif
