/* Scalars whose type is known only at run time. */
#ifndef SELVI_KERNELS_NUMBERS_H
#define SELVI_KERNELS_NUMBERS_H

#include <selvage/backend.h>

#define SELVI_EACH_TYPE(X)               \
    X(SELV_TYPE_F32, float, float)       \
    X(SELV_TYPE_F64, double, double)     \
    X(SELV_TYPE_I8, int8_t, uint8_t)     \
    X(SELV_TYPE_I16, int16_t, uint16_t)  \
    X(SELV_TYPE_I32, int32_t, uint32_t)  \
    X(SELV_TYPE_I64, int64_t, uint64_t)  \
    X(SELV_TYPE_U8, uint8_t, uint8_t)    \
    X(SELV_TYPE_U16, uint16_t, uint16_t) \
    X(SELV_TYPE_U32, uint32_t, uint32_t) \
    X(SELV_TYPE_U64, uint64_t, uint64_t)

/* Which member of a selv_number holds a type. */
typedef enum selvi_kind { SELVI_REAL, SELVI_SIGNED, SELVI_UNSIGNED } selvi_kind;

SELV_INLINE selvi_kind selvi_kind_of(selv_type type) {
    return type <= SELV_TYPE_F64 ? SELVI_REAL : type <= SELV_TYPE_I64 ? SELVI_SIGNED : SELVI_UNSIGNED;
}

/* The type of a selv_number that holds it. */
SELV_INLINE selv_type selvi_widest_type(selv_type type) {
    const selvi_kind kind = selvi_kind_of(type);
    return kind == SELVI_REAL ? SELV_TYPE_F64 : kind == SELVI_SIGNED ? SELV_TYPE_I64 : SELV_TYPE_U64;
}

SELV_INLINE int selvi_type_size(selv_type type) {
    if (type == SELV_TYPE_I8 || type == SELV_TYPE_U8) return 1;
    if (type == SELV_TYPE_I16 || type == SELV_TYPE_U16) return 2;
    return type == SELV_TYPE_F32 || type == SELV_TYPE_I32 || type == SELV_TYPE_U32 ? 4 : 8;
}

SELV_INLINE selv_number selvi_identity(selv_op op, selv_type type) {
    const uint64_t ones = ~(uint64_t)0 >> (64 - 8 * selvi_type_size(type)), infinity = (uint64_t)0x7ff << 52;
    const selvi_kind kind = selvi_kind_of(type);
    selv_number n;
    if (op == SELV_OP_MIN)
        n.u64 = kind == SELVI_REAL ? infinity : kind == SELVI_SIGNED ? ones >> 1 : ones;
    else if (op == SELV_OP_MAX)
        n.u64 = kind == SELVI_REAL ? infinity | (uint64_t)1 << 63 : kind == SELVI_SIGNED ? ~(ones >> 1) : 0;
    else
        n.u64 = 0;
    return n;
}

SELV_INLINE selv_number selvi_fold(selv_op op, selvi_kind kind, selv_number a, selv_number b) {
    if (op == SELV_OP_SUM) {
        if (kind == SELVI_REAL)
            a.f64 += b.f64;
        else
            a.u64 += b.u64;
        return a;
    }
    const int replaces = kind == SELVI_REAL     ? SELV_REPLACES_(op, double, a.f64, b.f64)
                         : kind == SELVI_SIGNED ? SELV_REPLACES_(op, int64_t, a.i64, b.i64)
                                                : SELV_REPLACES_(op, uint64_t, a.u64, b.u64);
    return replaces ? b : a;
}

SELV_INLINE selv_number selvi_load(const void *at, selv_type type) {
    selv_number n;
    switch (type) {
    case SELV_TYPE_F32: n.f64 = *(const float *)at; break;
    case SELV_TYPE_F64: n.f64 = *(const double *)at; break;
    /* NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): it is a number, not a character */
    case SELV_TYPE_I8: n.i64 = *(const int8_t *)at; break;
    case SELV_TYPE_I16: n.i64 = *(const int16_t *)at; break;
    case SELV_TYPE_I32: n.i64 = *(const int32_t *)at; break;
    case SELV_TYPE_U8: n.u64 = *(const uint8_t *)at; break;
    case SELV_TYPE_U16: n.u64 = *(const uint16_t *)at; break;
    case SELV_TYPE_U32: n.u64 = *(const uint32_t *)at; break;
    default: n.u64 = *(const uint64_t *)at; break;
    }
    return n;
}

/* The bits of the nearest integer of the type, toward zero. A plain cast would be undefined out of range. */
SELV_INLINE uint64_t selvi_saturate(double x, selv_type type) {
    const selv_number most = selvi_identity(SELV_OP_MIN, type), least = selvi_identity(SELV_OP_MAX, type);
    if (x >= (double)most.u64) return most.u64;
    if (x <= (double)least.i64) return least.u64;
    return x > 0 ? (uint64_t)x : x < 0 ? (uint64_t)(int64_t)x : 0;
}

/* How many of the rising `values` are less than `limit`. */
SELV_INLINE int64_t selvi_count_below(const int64_t *values, int64_t count, int64_t limit) {
    int64_t below = 0;
    while (below < count) {
        const int64_t middle = below + (count - below) / 2;
        if (values[middle] < limit)
            below = middle + 1;
        else
            count = middle;
    }
    return below;
}

#define SELVI_AS(Type, n, kind) \
    ((kind) == SELVI_REAL ? (Type)(n).f64 : (kind) == SELVI_SIGNED ? (Type)(n).i64 : (Type)(n).u64)

/* Stores a number of any kind as `type`. */
SELV_INLINE void selvi_store(void *at, selv_type type, selv_number n, selvi_kind kind) {
    if (kind == SELVI_REAL && selvi_kind_of(type) != SELVI_REAL) n.u64 = selvi_saturate(n.f64, type);
    switch (type) {
    case SELV_TYPE_F32: *(float *)at = SELVI_AS(float, n, kind); break;
    case SELV_TYPE_F64: *(double *)at = SELVI_AS(double, n, kind); break;
    case SELV_TYPE_I8:
    case SELV_TYPE_U8: *(uint8_t *)at = (uint8_t)n.u64; break;
    case SELV_TYPE_I16:
    case SELV_TYPE_U16: *(uint16_t *)at = (uint16_t)n.u64; break;
    case SELV_TYPE_I32:
    case SELV_TYPE_U32: *(uint32_t *)at = (uint32_t)n.u64; break;
    default: *(uint64_t *)at = n.u64; break;
    }
}

#endif
