/**
 * @file
 * Kernels written once, for every layout and back end.
 *
 *     SELV_KERNEL_2D(smooth, (i, j), SELV_IN(cell, in), SELV_OUT(cell, out), SELV_ARG(double, w)) {
 *         SELV_AT2(out, i, j, rho) = w * (SELV_AT2(in, i - 1, j, rho) + SELV_AT2(in, i + 1, j, rho));
 *     }
 *
 * defines, with C linkage,
 *
 *     selv_status smooth(selv_stream *, selv_range, const selv_array *in, selv_array *out, double w);
 *
 * which checks the arrays and queues the body for each index of the range. Indices are `int64_t`. They
 * run in any order and at once, so none may write what another reads or writes. A launch is local and
 * thread-safe, copies its arguments, and borrows its arrays.
 *
 * The file builds with a C or C++ compiler for the host back ends, and with `nvcc -x cu` or `hipcc -x hip`
 * for the GPU as well. So keep the body to what is both C and C++, and mark its helpers SELV_INLINE.
 */
#ifndef SELVAGE_KERNEL_H
#define SELVAGE_KERNEL_H

#include <selvage/detail/launch.h>

/** Define a kernel with 1 to 64 parameters. A range with fewer axes leaves the other indices 0. */
#define SELV_KERNEL_1D(name, indices, ...) SELV_KERNEL_(1, name, indices, __VA_ARGS__)
#define SELV_KERNEL_2D(name, indices, ...) SELV_KERNEL_(2, name, indices, __VA_ARGS__)
#define SELV_KERNEL_3D(name, indices, ...) SELV_KERNEL_(3, name, indices, __VA_ARGS__)

/** Declare a kernel's launcher in a header: `SELV_DECLARE_KERNEL(smooth, SELV_IN(cell, in), ...);` */
#define SELV_DECLARE_KERNEL(name, ...) SELV_EXTERN_C_ SELV_LAUNCHER_(name, __VA_ARGS__)

/** An array that the kernel reads, writes, or both. In the body it is a view. */
#define SELV_IN(record, name) (ARRAY_, SELV_ACCESS_IN_, const, record, record##_const_view_, name)
#define SELV_OUT(record, name) (ARRAY_, SELV_ACCESS_OUT_, , record, record##_view_, name)
#define SELV_INOUT(record, name) (ARRAY_, SELV_ACCESS_INOUT_, , record, record##_view_, name)

/** A nested array, whose inner arrays the kernel may read and write through SELV_INNER(). */
#define SELV_NESTED(record, name) (ARRAY_, SELV_ACCESS_NESTED_, , record, record##_nested_view_, name)

/** A value, passed by copy: a number, a plain struct, or a pointer to memory that the device reaches. */
#define SELV_ARG(type, name) (VALUE_, SELV_ACCESS_VALUE_, , , type, name)

#endif
