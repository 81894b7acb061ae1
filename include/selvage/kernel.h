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
 * for the GPU as well. Through `selvage-embed`, a C compiler's build too runs on the GPU. So keep the body to
 * what is both C and C++, and mark its helpers SELV_INLINE.
 */
#ifndef SELVAGE_KERNEL_H
#define SELVAGE_KERNEL_H

#include <selvage/detail/launch.h>

/** Define a kernel with 1 to 64 parameters. A range with fewer axes leaves the other indices 0. */
#define SELV_KERNEL_1D(name, indices, ...) SELV_KERNEL_(1, name, indices, __VA_ARGS__)
#define SELV_KERNEL_2D(name, indices, ...) SELV_KERNEL_(2, name, indices, __VA_ARGS__)
#define SELV_KERNEL_3D(name, indices, ...) SELV_KERNEL_(3, name, indices, __VA_ARGS__)

/** Define a kernel whose body runs once, in stream order. Its launcher takes no range. */
#define SELV_TASK(name, ...) SELV_KERNEL_(0, name, (), __VA_ARGS__)

/** Declare a launcher in a header: `SELV_DECLARE_KERNEL(smooth, SELV_IN(cell, in), ...);` */
#define SELV_DECLARE_KERNEL(name, ...) SELV_DECLARE_(1, name, __VA_ARGS__)
#define SELV_DECLARE_TASK(name, ...) SELV_DECLARE_(0, name, __VA_ARGS__)

/** @name Parameters @{ */

/** An array or a single value that the kernel reads, writes, or both. In the body it is a view. */
#define SELV_IN(record, name) (ARRAY_, SELV_ACCESS_IN_, const, record, record##_const_view_, name)
#define SELV_OUT(record, name) (ARRAY_, SELV_ACCESS_OUT_, , record, record##_view_, name)
#define SELV_INOUT(record, name) (ARRAY_, SELV_ACCESS_INOUT_, , record, record##_view_, name)

/** A nested array, whose inner arrays the kernel may read and write through SELV_INNER(). */
#define SELV_NESTED(record, name) SELV_NESTED_DEEP(record, 1, name)
/** One of `depth` levels. SELV_INNER_NESTED() goes down all but the last of them. */
#define SELV_NESTED_DEEP(record, depth, name) \
    (ARRAY_, SELV_ACCESS_NESTED_ + SELV_ACCESS_LEVEL_ * (depth), , record, record##_nested_view_, name)

/** A jagged array that the kernel reads, or may also write and append to. */
#define SELV_JAGGED_IN(record, name) \
    (JAGGED_, SELV_ACCESS_JAGGED_IN_, const, record, record##_const_jagged_view_, name)
#define SELV_JAGGED_INOUT(record, name) \
    (JAGGED_, SELV_ACCESS_JAGGED_INOUT_, , record, record##_jagged_view_, name)

/** A value, passed by copy: a number, a plain struct, or a pointer to memory that the device reaches. */
#define SELV_ARG(type, name) (VALUE_, SELV_ACCESS_VALUE_, , , type, name)

/**
 * The same, but on a GPU a kernel of an embedded file is compiled for each value that it is given, with the
 * value and the layouts as constants. Values are told apart by their bytes, so a struct should have no
 * padding.
 */
#define SELV_CONST(type, name) (VALUE_, SELV_ACCESS_CONSTANT_, , , type, name)

/**
 * A reduction of a float, a double or an integer type over the range. In the body `name` points to a running
 * result, to be updated with the same operation: `*total += x;`, `if (x < *least) *least = x;`. The order
 * depends on the range and the back end alone. An empty range gives the operation's identity.
 *
 * The launcher takes a `type *` for the result, which it overwrites. Device, pinned and managed memory is
 * written in stream order; for other memory the launch waits.
 */
#define SELV_SUM(type, name) (TOTAL_, SELV_ACCESS_SUM_, , , type, name)
#define SELV_MIN(type, name) (TOTAL_, SELV_ACCESS_MIN_, , , type, name)
#define SELV_MAX(type, name) (TOTAL_, SELV_ACCESS_MAX_, , , type, name)

/** @} @name Compiling at run time @{ */

/**
 * Compile now what a launch with these arguments would compile, and run nothing. It takes the launcher's
 * arguments without the range: `SELV_COMPILE(smooth, stream, u, v, 0.5)`. Local and thread-safe.
 *
 * @retval SELV_ERR_COMPILE      with the start of the log; a launch gives the same
 * @retval SELV_ERR_UNAVAILABLE  NVRTC or hipRTC cannot be loaded
 */
#define SELV_COMPILE(kernel, stream, ...) kernel##_call_(selv_compile_, stream, NULL, __VA_ARGS__)

/** Copy as much as fits of the log of the context's last failed compilation. Local and thread-safe. */
SELV_API selv_status selv_context_compile_log(selv_context *context, char *text, size_t size);

/** @} */
#endif
