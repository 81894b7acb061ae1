/**
 * @file
 * Adding from many indices of a kernel to the same places: into an array, or into a short list of sums.
 *
 * SELV_SCATTER() adds to what an array holds, as a deposit of particles or the assembly of nodal forces does.
 * SELV_SUMS() is a reduction with many results, such as a histogram or a mean profile.
 *
 * @code
 * SELV_KERNEL_1D(deposit, (p), SELV_IN(double, x), SELV_SCATTER(double, density)) {
 *     const int64_t left = (int64_t)SELV_AT(x, p);
 *     SELV_ADD(density, left, (double)(left + 1) - SELV_AT(x, p));
 *     SELV_ADD(density, left + 1, SELV_AT(x, p) - (double)left);
 * }
 *
 * SELV_KERNEL_2D(profile, (i, j), SELV_IN(double, u), SELV_ARG(int, rows), SELV_SUMS(double, sums, rows)) {
 *     SELV_ADD_TO(sums, SELV_GLOBAL(u, 1, j), SELV_AT(u, i, j));
 * }
 * @endcode
 *
 * @see <selvage/kernel.h>, <selvage/reduction.h>, <selvage/atomic.h>
 */
#ifndef SELVAGE_SCATTER_H
#define SELVAGE_SCATTER_H

#include <selvage/view.h>

/** @name Scatter-add @{ */

/**
 * An array that the kernel only adds to, with SELV_ADD() and its relatives. The launcher takes a `selv_array
 * *`. The body cannot read the array, and no other parameter or kernel may use the members that it adds to
 * meanwhile. SELV_GLOBAL() and SELV_EXTENT() work on it.
 *
 * A GPU adds with atomics, so the rounding of a floating-point sum depends on timing. One thread of a CPU
 * adds plainly. Several add to private copies, which are summed afterwards. They use atomics instead if the
 * array has many boxes, is strided, or is too large for the copies to pay.
 */
#define SELV_SCATTER(record, name) \
    (SCATTER_, SELV_ACCESS_SCATTER_, , SELV_RECORD_OF_(record), scatter_view_, name)

/** The type of such a parameter in the body, for helper functions. */
#define SELV_SCATTER_VIEW(record) SELV_OF_RECORD_(record, scatter_view_)

/** Add to a plain number. One to six indices come before the amount: `SELV_ADD(density, i, j, weight)`. */
#define SELV_ADD(v, ...) SELV_JOIN_(SELV_ADD_WITH_, SELV_COUNT_(__VA_ARGS__), _)(v, __VA_ARGS__)
#define SELV_ADD_WITH_2_(v, i, amount) SELV_ADD1(v, i, value, amount)
#define SELV_ADD_WITH_3_(v, i, j, amount) SELV_ADD2(v, i, j, value, amount)
#define SELV_ADD_WITH_4_(v, i, j, k, amount) SELV_ADD3(v, i, j, k, value, amount)
#define SELV_ADD_WITH_5_(v, i, j, k, l, amount) SELV_ADD4(v, i, j, k, l, value, amount)
#define SELV_ADD_WITH_6_(v, i, j, k, l, m, amount) SELV_ADD5(v, i, j, k, l, m, value, amount)
#define SELV_ADD_WITH_7_(v, i, j, k, l, m, n, amount) SELV_ADD6(v, i, j, k, l, m, n, value, amount)
#define SELV_ADD_WITH_8_(v, ...) SELV_AT7((v).needs_SELV_SCATTER_, __VA_ARGS__)

/** Add to one scalar of the element `i`. It has to be a float, a double, or an integer of 32 or 64 bits. */
#define SELV_ADD1(v, i, member, amount) SELV_ADD_AT_(v, &SELV_AT1((v).needs_SELV_SCATTER_, i, member), amount)
/** Add to one scalar of the element (i, j). */
#define SELV_ADD2(v, i, j, member, amount) \
    SELV_ADD_AT_(v, &SELV_AT2((v).needs_SELV_SCATTER_, i, j, member), amount)
/** Add to one scalar of the element (i, j, k). */
#define SELV_ADD3(v, i, j, k, member, amount) \
    SELV_ADD_AT_(v, &SELV_AT3((v).needs_SELV_SCATTER_, i, j, k, member), amount)
/** Add to one scalar of an element of an array of four axes. */
#define SELV_ADD4(v, i, j, k, l, member, amount) \
    SELV_ADD_AT_(v, &SELV_AT4((v).needs_SELV_SCATTER_, i, j, k, l, member), amount)
/** Add to one scalar of an element of an array of five axes. */
#define SELV_ADD5(v, i, j, k, l, m, member, amount) \
    SELV_ADD_AT_(v, &SELV_AT5((v).needs_SELV_SCATTER_, i, j, k, l, m, member), amount)
/** Add to one scalar of an element of an array of six axes. */
#define SELV_ADD6(v, i, j, k, l, m, n, member, amount) \
    SELV_ADD_AT_(v, &SELV_AT6((v).needs_SELV_SCATTER_, i, j, k, l, m, n, member), amount)
#define SELV_ADD_AT_(v, address, amount) \
    SELV_ATOMIC_(scatter, address)       \
    (address, SELV_OPERAND_(address, amount), (v).needs_SELV_SCATTER_.view.map.exclusive)

/** @} */

/** @name Arrays of sums @{ */

/** The most results of one SELV_SUMS() parameter. */
#define SELV_MAX_SUMS 65536

/**
 * A reduction into `count` sums. The launcher takes a `type *` to that many, and treats them like the result
 * of a SELV_SUM(). So they may lie in any memory, and their bits do not depend on timing or on the number of
 * threads.
 *
 * On a GPU each thread keeps its own floating-point sums. Beyond a few thousand, SELV_SCATTER() is faster.
 *
 * @param type   `float`, `double` or an integer type
 * @param count  from 0 to SELV_MAX_SUMS, as an expression that may use the kernel's SELV_ARG() parameters
 */
#define SELV_SUMS(type, name, count) (SUMS_, SELV_ACCESS_SUMS_, , count, type, name)

/** The type of such a parameter in the body. */
typedef struct selv_sums {
    char *copies_; /* of doubles or of 64-bit integers; after selv_own_sums_(), one of them */
    int64_t count_, stride_;
    selv_fault_ *fault_;
    int32_t real_;
} selv_sums;

/**
 * Add to the sum with the number `n`, which has to be of an integer type and counts from 0. For any other `n`
 * nothing is added, and the launch or the next synchronisation fails with SELV_ERR_BOUNDS, on every back end.
 */
#define SELV_ADD_TO(sums, n, amount)                                \
    ((sums).real_ ? selv_add_real_(sums, (n) | 0, (double)(amount)) \
                  : selv_add_integer_(sums, n, (uint64_t)(int64_t)(amount)))

/** @} */

/* A GPU has a copy of doubles for each thread, side by side, and a copy of integers for each block. */
SELV_INLINE selv_sums selv_own_sums_(selv_sums all, int32_t real) {
    all.real_ = real;
#ifdef SELV_DEVICE_PASS_
    all.copies_ += 8 * (real ? (int64_t)blockIdx.x * blockDim.x + threadIdx.x : blockIdx.x * all.count_);
#else
    all.stride_ = 1;
#endif
    return all;
}

SELV_INLINE int selv_has_sum_(selv_sums sums, int64_t n) {
    if ((uint64_t)n < (uint64_t)sums.count_) return 1;
    if (selv_claim_fault_(sums.fault_, SELV_FAULT_SUM_)) {
        sums.fault_->numbers[0] = n;
        sums.fault_->numbers[1] = sums.count_;
    }
    return 0;
}

SELV_INLINE void selv_add_real_(selv_sums sums, int64_t n, double amount) {
    if (selv_has_sum_(sums, n)) ((double *)(void *)sums.copies_)[n * sums.stride_] += amount;
}

SELV_INLINE void selv_add_integer_(selv_sums sums, int64_t n, uint64_t amount) {
    if (selv_has_sum_(sums, n))
        SELV_ATOMIC_(scatter, &amount)((uint64_t *)(void *)sums.copies_ + n, amount, 1);
}

#endif
