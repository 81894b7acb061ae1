/**
 * @file
 * Atomic updates for the bodies of kernels, on every back end.
 *
 * @code
 * SELV_KERNEL_1D(count, (i), SELV_IN(selv_i32, bin), SELV_INOUT(selv_i64, histogram)) {
 *     SELV_ATOMIC_ADD(&SELV_AT1(histogram, SELV_AT1(bin, i, value), value), 1);
 * }
 * @endcode
 *
 * Each macro takes the address of a float, a double, or an integer of 32 or 64 bits, and evaluates to the
 * value that was there before. An update is atomic with respect to all kernels on the same device. It is
 * relaxed, which means that it orders no other access to memory.
 *
 * A floating-point sum that is made with SELV_ATOMIC_ADD() depends on timing. Use SELV_SUM() for one that
 * does not.
 */
#ifndef SELVAGE_ATOMIC_H
#define SELVAGE_ATOMIC_H

#include <selvage/base.h>

/** Atomically add `value` to `*address`, and give the old value. */
#define SELV_ATOMIC_ADD(address, value) SELV_ATOMIC_(add, address)(address, SELV_OPERAND_(address, value))
/** Atomically store the smaller of `*address` and `value`, or a NaN if either is one. Give the old value. */
#define SELV_ATOMIC_MIN(address, value) SELV_ATOMIC_(min, address)(address, SELV_OPERAND_(address, value))
/** Atomically store the larger of `*address` and `value`, or a NaN if either is one. Give the old value. */
#define SELV_ATOMIC_MAX(address, value) SELV_ATOMIC_(max, address)(address, SELV_OPERAND_(address, value))
/** Atomically store `value` in `*address`, and give the old value. */
#define SELV_ATOMIC_EXCHANGE(address, value) \
    SELV_ATOMIC_(exchange, address)(address, SELV_OPERAND_(address, value))
/** Atomically store `value` if `*address` has exactly the bits of `expected`, and give the old value. */
#define SELV_ATOMIC_CAS(address, expected, value) \
    SELV_ATOMIC_(cas, address)(address, SELV_OPERAND_(address, expected), SELV_OPERAND_(address, value))

/* OpenCL has no _Generic over functions, but overloads them, best with exact types. */
#ifdef SELV_OPENCL_
#define SELV_ATOMIC_INLINE_ SELV_INLINE SELV_OVERLOADED_
#define SELV_OPERAND_(address, value) ((__typeof__(*(address) + 0))(value))
#else
#define SELV_ATOMIC_INLINE_ SELV_INLINE
#define SELV_OPERAND_(address, value) value
#endif

#if defined(__cplusplus) || defined(SELV_OPENCL_)
#define SELV_ATOMIC_NAME_(verb, suffix) selv_atomic_##verb##_
#define SELV_ATOMIC_(verb, address) selv_atomic_##verb##_
#else
#define SELV_ATOMIC_NAME_(verb, suffix) selv_atomic_##verb##_##suffix##_
/* clang-format off */
#define SELV_ATOMIC_(verb, address)                                                       \
    _Generic(*(address), float: selv_atomic_##verb##_f_, double: selv_atomic_##verb##_d_, \
             int: selv_atomic_##verb##_i_, unsigned: selv_atomic_##verb##_u_,             \
             long: selv_atomic_##verb##_l_, unsigned long: selv_atomic_##verb##_ul_,      \
             long long: selv_atomic_##verb##_ll_, unsigned long long: selv_atomic_##verb##_ull_)
/* clang-format on */
#endif

/* `Bits` is the unsigned type of the same size, and `Sum` the type in which a GPU adds. */
#ifdef SELV_DEVICE_PASS_
#define SELV_CAS_BITS_(to, old, next) old = atomicCAS(to, old, next)
#define SELV_PEEK_(Bits, to) (*(volatile Bits *)(to))
#else
#define SELV_CAS_BITS_(to, old, next) \
    __atomic_compare_exchange_n(to, &(old), next, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
#define SELV_PEEK_(Bits, to) __atomic_load_n((Bits *)(void *)(to), __ATOMIC_RELAXED)
#endif

/* NVIDIA's cards before Pascal cannot add doubles. */
#if defined(SELV_DEVICE_PASS_) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600)
#define SELV_FETCH_ADD_(Type, Bits, Sum) return (Type)atomicAdd((Sum *)to, (Sum)value);
#else
#define SELV_FETCH_ADD_(Type, Bits, Sum) SELV_RETRY_(Type, Bits, 1, (Type)((Sum)old + (Sum)value))
#endif

/* For <selvage/scatter.h>. Only the host ever has memory to itself. */
#ifdef SELV_DEVICE_PASS_
#define SELV_HAS_TO_ITSELF_(exclusive) ((void)(exclusive), 0)
#else
#define SELV_HAS_TO_ITSELF_(exclusive) __builtin_expect(exclusive, 1)
#endif

/* A compare-and-swap loop: it tries to replace `old` by `next` until that succeeds or `need` is false. */
#define SELV_RETRY_(Type, Bits, need, next)              \
    for (Bits seen = SELV_PEEK_(Bits, to);;) {           \
        const Bits before = seen;                        \
        Bits after;                                      \
        Type old;                                        \
        SELV_BYTES_(&old, &before, sizeof old);          \
        if (!(need)) return old;                         \
        const Type wanted = (next);                      \
        SELV_BYTES_(&after, &wanted, sizeof after);      \
        SELV_CAS_BITS_((Bits *)(void *)to, seen, after); \
        if (seen == before) return old;                  \
    }

#define SELV_ATOMICS_(suffix, Type, Bits, Sum)                                                          \
    SELV_ATOMIC_INLINE_ Type SELV_ATOMIC_NAME_(add, suffix)(Type * to, Type value){                     \
        SELV_FETCH_ADD_(Type, Bits, Sum)} SELV_ATOMIC_INLINE_ Type                                      \
    SELV_ATOMIC_NAME_(min, suffix)(Type * to, Type value){SELV_RETRY_(                                  \
        Type, Bits, SELV_REPLACES_(SELV_OP_MIN, Type, old, value), value)} SELV_ATOMIC_INLINE_ Type     \
    SELV_ATOMIC_NAME_(max, suffix)(Type * to, Type value){SELV_RETRY_(                                  \
        Type, Bits, SELV_REPLACES_(SELV_OP_MAX, Type, old, value), value)} SELV_ATOMIC_INLINE_ Type     \
    SELV_ATOMIC_NAME_(exchange, suffix)(Type * to, Type value){                                         \
        SELV_RETRY_(Type, Bits, 1, value)} SELV_ATOMIC_INLINE_ Type                                     \
    SELV_ATOMIC_NAME_(cas, suffix)(Type * to, Type expected, Type value) {                              \
        Bits bits;                                                                                      \
        SELV_BYTES_(&bits, &expected, sizeof bits);                                                     \
        SELV_RETRY_(Type, Bits, before == bits, value)                                                  \
    }                                                                                                   \
    SELV_ATOMIC_INLINE_ void SELV_ATOMIC_NAME_(scatter, suffix)(Type * to, Type value, int exclusive) { \
        if (SELV_HAS_TO_ITSELF_(exclusive))                                                             \
            *to = (Type)((Sum)*to + (Sum)value);                                                        \
        else                                                                                            \
            SELV_ATOMIC_NAME_(add, suffix)(to, value);                                                  \
    }
SELV_ATOMICS_(f, float, unsigned, float)
SELV_ATOMICS_(d, double, unsigned long long, double)
SELV_ATOMICS_(i, int, unsigned, unsigned)
SELV_ATOMICS_(u, unsigned, unsigned, unsigned)
SELV_ATOMICS_(l, long, unsigned long long, unsigned long long)
SELV_ATOMICS_(ul, unsigned long, unsigned long long, unsigned long long)
#ifndef SELV_OPENCL_ /* where `long long` is read as `long` */
SELV_ATOMICS_(ll, long long, unsigned long long, unsigned long long)
SELV_ATOMICS_(ull, unsigned long long, unsigned long long, unsigned long long)
#endif

#endif
