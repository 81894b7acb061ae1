/**
 * @file
 * Reductions: parameters of a kernel that combine a value from every index of its range.
 *
 * In the body, such a parameter points to a partial result. The body must update that with the reduction's
 * own operation, and use it for nothing else.
 *
 * @code
 * SELV_KERNEL_1D(survey, (i), SELV_IN(cell, cells), SELV_SUM(double, mass), SELV_MIN(double, least)) {
 *     *mass += SELV_AT1(cells, i, rho);
 *     *least = selv_minimum(*least, SELV_AT1(cells, i, rho));
 * }
 *
 * double mass, least;
 * survey(stream, selv_array_owned(u), u, &mass, &least);
 * @endcode
 *
 * The launcher takes a pointer, and overwrites what it points to with the result for this rank. If that is
 * device, pinned or managed memory, it is written in stream order. If it is ordinary host memory, the
 * launcher waits. selv_range_accumulate() makes a launch add to the earlier result instead, and
 * selv_range_all_ranks() makes it cover all ranks.
 *
 * The order in which values are combined depends only on the range and the back end, not on timing. An empty
 * range gives the identity of the operation.
 *
 * @see <selvage/kernel.h>, SELV_SUMS() for many sums at once
 */
#ifndef SELVAGE_REDUCTION_H
#define SELVAGE_REDUCTION_H

#include <selvage/range.h>

/**
 * @name Reductions of numbers
 * The `type` is `float`, `double` or an integer type.
 * @{
 */

/**
 * A sum over the range. The body adds to it with `*name += x`.
 *
 * A sum of floats is accumulated in double precision, and rounded to a float once at the end. For such a sum,
 * `*name` starts from 0 at each index.
 */
#define SELV_SUM(type, name) (NUMBER_, SELV_ACCESS_SUM_, SELV_SUM_OF_, , type, name)

/**
 * A minimum over the range. The body updates it with `*name = selv_minimum(*name, x)`, or for integers with
 * `if (x < *name) *name = x`.
 *
 * The result is a NaN if any partial result is one. A body that uses a plain comparison or fmin() ignores
 * NaNs, so the library never sees them.
 */
#define SELV_MIN(type, name) (NUMBER_, SELV_ACCESS_MIN_, SELV_MIN_OF_, , type, name)

/**
 * A maximum over the range. The body updates it with `*name = selv_maximum(*name, x)`, or for integers with
 * `if (x > *name) *name = x`.
 *
 * The result is a NaN if any partial result is one. A body that uses a plain comparison or fmax() ignores
 * NaNs, so the library never sees them.
 */
#define SELV_MAX(type, name) (NUMBER_, SELV_ACCESS_MAX_, SELV_MAX_OF_, , type, name)

/** A product over the range. The body updates it with `*name *= x`. */
#define SELV_PRODUCT(type, name) SELV_REDUCE(type, name, SELV_PRODUCT_OF_, 1)
#define SELV_PRODUCT_OF_(a, b) ((a) * (b))

/** @} */

/**
 * A reduction with the program's own operator. The body updates it with `*name = combine(*name, x)`.
 *
 * @code
 * SELV_INLINE uint32_t either(uint32_t a, uint32_t b) { return a | b; }
 * SELV_KERNEL_1D(flags_seen, (i), SELV_IN(int32_t, flags), SELV_REDUCE(uint32_t, seen, either, 0)) {
 *     *seen = either(*seen, (uint32_t)SELV_AT(flags, i));
 * }
 * @endcode
 *
 * @param type     a number, or a plain struct of up to 256 bytes
 * @param combine  a SELV_INLINE function that takes two values of the type and returns one. It has to be
 * associative and commutative.
 * @param start    an expression for the value that each partial result starts from, such as a call of a
 * function. There are many partial results, so combining with it must change nothing.
 */
#define SELV_REDUCE(type, name, combine, start) (CUSTOM_, SELV_ACCESS_CUSTOM_, combine, start, type, name)

/**
 * @name Extremes with their place
 * Of equal values, the one with the lowest place wins, where the last index counts most. With global indices,
 * the result therefore does not depend on the ranks or the back end. A NaN wins over all numbers.
 *
 * @code
 * SELV_KERNEL_2D(hottest, (i, j), SELV_IN(double, t), SELV_MAXLOC(peak)) {
 *     selv_maxloc(peak, SELV_AT(t, i, j), SELV_GLOBAL(t, 0, i), SELV_GLOBAL(t, 1, j), 0);
 * }
 *
 * selv_extremum peak;
 * hottest(stream, selv_array_owned(u), u, &peak);
 * @endcode
 * @{
 */

/** A minimum or a maximum, and where it lies. */
typedef struct selv_extremum {
    double value;
    int64_t at[3]; /**< The indices that the body gave. For an empty range they are INT64_MAX. */
} selv_extremum;

/** The same with six indices, for arrays of more than three axes. */
typedef struct selv_extremum6 {
    double value;
    int64_t at[SELV_MAX_AXES];
} selv_extremum6;

/** A minimum with its place. The launcher takes a `selv_extremum *`, and the body calls selv_minloc(). */
#define SELV_MINLOC(name) SELV_EXTREME_(selv_extremum, name, lesser_, __builtin_inf())
/** A maximum with its place. The launcher takes a `selv_extremum *`, and the body calls selv_maxloc(). */
#define SELV_MAXLOC(name) SELV_EXTREME_(selv_extremum, name, greater_, -__builtin_inf())
/** A minimum with six indices. The launcher takes a `selv_extremum6 *`, and the body calls selv_minloc6(). */
#define SELV_MINLOC6(name) SELV_EXTREME_(selv_extremum6, name, lesser_, __builtin_inf())
/** A maximum with six indices. The launcher takes a `selv_extremum6 *`, and the body calls selv_maxloc6(). */
#define SELV_MAXLOC6(name) SELV_EXTREME_(selv_extremum6, name, greater_, -__builtin_inf())
#define SELV_EXTREME_(Type, name, choice, start) SELV_REDUCE(Type, name, Type##_##choice, Type##_none_(start))

/* `b_is_lower` compares the places of `a` and `b`. */
#define SELV_DEFINE_EXTREMES_(Type, b_is_lower, ...)                \
    SELV_INLINE Type Type##_none_(double value) {                   \
        const Type none = {value, {__VA_ARGS__}};                   \
        return none;                                                \
    }                                                               \
    SELV_INLINE Type Type##_choose_(selv_op op, Type a, Type b) {   \
        if (SELV_REPLACES_(op, double, b.value, a.value)) return a; \
        if (SELV_REPLACES_(op, double, a.value, b.value)) return b; \
        return (b_is_lower) ? b : a;                                \
    }                                                               \
    SELV_INLINE Type Type##_lesser_(Type a, Type b) {               \
        return Type##_choose_(SELV_OP_MIN, a, b);                   \
    }                                                               \
    SELV_INLINE Type Type##_greater_(Type a, Type b) {              \
        return Type##_choose_(SELV_OP_MAX, a, b);                   \
    }
#define SELV_BY_AXIS_(axis, otherwise) (b.at[axis] != a.at[axis] ? b.at[axis] < a.at[axis] : (otherwise))
#define SELV_BY_LOWER_AXES_ SELV_BY_AXIS_(2, SELV_BY_AXIS_(1, b.at[0] < a.at[0]))
SELV_DEFINE_EXTREMES_(selv_extremum, SELV_BY_LOWER_AXES_, INT64_MAX, INT64_MAX, INT64_MAX)
SELV_DEFINE_EXTREMES_(selv_extremum6,
                      SELV_BY_AXIS_(5, SELV_BY_AXIS_(4, SELV_BY_AXIS_(3, SELV_BY_LOWER_AXES_))), INT64_MAX,
                      INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX)

/** Offer a value and its place to a SELV_MINLOC() parameter. Give 0 for the indices that are not needed. */
SELV_INLINE void selv_minloc(selv_extremum *least, double value, int64_t i, int64_t j, int64_t k) {
    const selv_extremum offer = {value, {i, j, k}};
    *least = selv_extremum_lesser_(*least, offer);
}

/** Offer a value and its place to a SELV_MAXLOC() parameter. Give 0 for the indices that are not needed. */
SELV_INLINE void selv_maxloc(selv_extremum *most, double value, int64_t i, int64_t j, int64_t k) {
    const selv_extremum offer = {value, {i, j, k}};
    *most = selv_extremum_greater_(*most, offer);
}

/** Offer a value and its place to a SELV_MINLOC6() parameter. Give 0 for the indices that are not needed. */
SELV_INLINE void selv_minloc6(selv_extremum6 *least, double value, int64_t i, int64_t j, int64_t k, int64_t l,
                              int64_t m, int64_t n) {
    const selv_extremum6 offer = {value, {i, j, k, l, m, n}};
    *least = selv_extremum6_lesser_(*least, offer);
}

/** Offer a value and its place to a SELV_MAXLOC6() parameter. Give 0 for the indices that are not needed. */
SELV_INLINE void selv_maxloc6(selv_extremum6 *most, double value, int64_t i, int64_t j, int64_t k, int64_t l,
                              int64_t m, int64_t n) {
    const selv_extremum6 offer = {value, {i, j, k, l, m, n}};
    *most = selv_extremum6_greater_(*most, offer);
}

/** @} */

/**
 * Return the same range, for a launch that combines its reductions with the results that are already in
 * place, instead of overwriting them. Local and thread-safe.
 *
 * @code
 * SELV_KERNEL_2D(weigh, (i, j), SELV_IN(double, rho), SELV_SUM(double, mass)) {
 *     *mass += SELV_AT(rho, i, j);
 * }
 *
 * double mass;
 * weigh(stream, selv_plan_core(plan), u, &mass);
 * weigh(stream, selv_range_accumulate(selv_plan_rim(plan)), u, &mass);
 * @endcode
 */
static inline selv_range selv_range_accumulate(selv_range range) {
    range.accumulates_ = 1;
    return range;
}

#endif
