/**
 * @file
 * Kernels that are written once, and run in every layout on every back end.
 *
 * A kernel is a body that runs once for each index of a range:
 *
 * @code
 * SELV_KERNEL_2D(smooth, (i, j), SELV_IN(cell, in), SELV_OUT(cell, out), SELV_ARG(double, w)) {
 *     SELV_AT2(out, i, j, rho) = w * (SELV_AT2(in, i - 1, j, rho) + SELV_AT2(in, i + 1, j, rho));
 * }
 * @endcode
 *
 * This defines the kernel's launcher, a function with C linkage that is declared and called like this:
 *
 * @code
 * selv_status smooth(selv_stream *stream, selv_range range, const selv_array *in, selv_array *out, double w);
 * smooth(stream, selv_array_owned(u), u, v, 0.5);
 * @endcode
 *
 * The launcher checks that each array has the right record, belongs to the stream's context, and is in memory
 * that the device can access. It then queues the body in stream order. A launch is local and thread-safe. It
 * copies its arguments, and keeps no reference to its arrays.
 *
 * The indices are `int64_t`. The body runs for them in any order and concurrently, so no index may write what
 * another index reads or writes. <selvage/atomic.h> has the updates that are exempt from that rule.
 *
 * A file of kernels can be built in three ways:
 *
 * - With a C or C++ compiler, for the back ends that run on the host.
 * - With `nvcc -x cu` or `hipcc -x hip`, for the GPU as well.
 * - With a C compiler after `selvage-embed`, which stores the source in the program. The kernels are then
 *   compiled for the GPU at run time.
 *
 * The body must therefore be valid both as C and as C++, and any function that it calls must be marked
 * SELV_INLINE.
 *
 * @see <selvage/view.h>, <selvage/range.h>, <selvage/gpu.h>
 */
#ifndef SELVAGE_KERNEL_H
#define SELVAGE_KERNEL_H

#include <selvage/detail/launch.h>

/** @name Defining and declaring kernels @{ */

/**
 * Define a kernel with one index, and its launcher. The body follows the macro, in braces.
 *
 * @param name     the name of the launcher
 * @param indices  the name of the index in parentheses, such as `(i)`
 * @param ...      from 1 to 64 parameters, each written with a macro such as SELV_IN() or SELV_ARG()
 */
#define SELV_KERNEL_1D(name, indices, ...) SELV_KERNEL_(1, name, indices, __VA_ARGS__)

/**
 * Define a kernel with two indices, such as `(i, j)`, and its launcher. The arguments are those of
 * SELV_KERNEL_1D(). If the range has only one axis, the second index is 0.
 */
#define SELV_KERNEL_2D(name, indices, ...) SELV_KERNEL_(2, name, indices, __VA_ARGS__)

/**
 * Define a kernel with three indices, such as `(i, j, k)`, and its launcher. The arguments are those of
 * SELV_KERNEL_1D(). If the range has fewer axes, the remaining indices are 0.
 */
#define SELV_KERNEL_3D(name, indices, ...) SELV_KERNEL_(3, name, indices, __VA_ARGS__)

/** Define a kernel whose body runs just once, in stream order. Its launcher takes no range. */
#define SELV_TASK(name, ...) SELV_KERNEL_(0, name, (), __VA_ARGS__)

/**
 * Declare the launcher of a kernel that another file defines. List the same parameters as in the definition.
 *
 * @code
 * SELV_DECLARE_KERNEL(smooth, SELV_IN(cell, in), SELV_OUT(cell, out), SELV_ARG(double, w));
 * @endcode
 */
#define SELV_DECLARE_KERNEL(name, ...) SELV_DECLARE_(1, name, __VA_ARGS__)
/** Declare the launcher of a SELV_TASK() that another file defines, with the same parameters. */
#define SELV_DECLARE_TASK(name, ...) SELV_DECLARE_(0, name, __VA_ARGS__)

/** @} */

/**
 * @name Parameters
 * In these macros, `record` is the name of a struct that has a SELV_RECORD(), and `name` is the parameter's
 * name in the body.
 * @{
 */

/** An array or a single value that the kernel only reads. In the body it is a SELV_CONST_VIEW(). */
#define SELV_IN(record, name) (ARRAY_, SELV_ACCESS_IN_, const, record, record##_const_view_, name)
/** An array or a single value that the kernel writes. In the body it is a SELV_VIEW(). */
#define SELV_OUT(record, name) (ARRAY_, SELV_ACCESS_OUT_, , record, record##_view_, name)
/** An array or a single value that the kernel reads and writes. In the body it is a SELV_VIEW(). */
#define SELV_INOUT(record, name) (ARRAY_, SELV_ACCESS_INOUT_, , record, record##_view_, name)

/** A nested array of one level. The kernel may read and write its inner arrays through SELV_INNER(). */
#define SELV_NESTED(record, name) SELV_NESTED_DEEP(record, 1, name)

/**
 * A nested array of `depth` levels. The body goes down all but the last level with SELV_INNER_NESTED(), and
 * down the last with SELV_INNER().
 */
#define SELV_NESTED_DEEP(record, depth, name) \
    (ARRAY_, SELV_ACCESS_NESTED_ + SELV_ACCESS_LEVEL_ * (depth), , record, record##_nested_view_, name)

/** A jagged array that the kernel only reads. In the body it is a SELV_CONST_JAGGED_VIEW(). */
#define SELV_JAGGED_IN(record, name) \
    (JAGGED_, SELV_ACCESS_JAGGED_IN_, const, record, record##_const_jagged_view_, name)

/** A jagged array that the kernel may read, write and append to. In the body it is a SELV_JAGGED_VIEW(). */
#define SELV_JAGGED_INOUT(record, name) \
    (JAGGED_, SELV_ACCESS_JAGGED_INOUT_, , record, record##_jagged_view_, name)

/**
 * A value that is passed by copy: a number, a plain struct or a pointer.
 *
 * A pointer must point to device, pinned or managed memory. On the `strict` back end, the launcher refuses a
 * pointer to ordinary host memory with SELV_ERR_ARGUMENT. It does not look at pointers inside a struct.
 */
#define SELV_ARG(type, name) (VALUE_, SELV_ACCESS_VALUE_, , , type, name)

/**
 * A value that is passed by copy, and that becomes a compile-time constant if the kernel is compiled at run
 * time. Anywhere else it acts like SELV_ARG().
 *
 * On a GPU, a kernel in a file from `selvage-embed` is compiled once for each combination of such values and
 * of its arrays' layouts. Use SELV_ARG() for a value that keeps changing. Values are compared byte by byte,
 * so a struct should have no padding.
 */
#define SELV_CONST(type, name) (VALUE_, SELV_ACCESS_CONSTANT_, , , type, name)

/** @} */

/**
 * @name Reductions
 * A reduction parameter combines a value from every index of the range. Its `type` is `float`, `double` or an
 * integer type. In the body, `name` points to a partial result, which the body must update with the
 * reduction's own operation and use for nothing else.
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
 * The launcher takes a `type *`, and overwrites what it points to with the result for this rank. If that is
 * device, pinned or managed memory, it is written in stream order. If it is ordinary host memory, the
 * launcher waits.
 *
 * The order in which values are combined depends only on the range and the back end, not on timing. An empty
 * range gives the identity of the operation.
 * @{
 */

/**
 * A sum over the range. The body adds to it with `*name += x`.
 *
 * A sum of floats is accumulated in double precision, and rounded to a float once at the end. For such a sum,
 * `*name` starts from 0 at each index.
 */
#define SELV_SUM(type, name) (TOTAL_, SELV_ACCESS_SUM_, , , type, name)

/**
 * A minimum over the range. The body updates it with `*name = selv_minimum(*name, x)`, or for integers with
 * `if (x < *name) *name = x`.
 *
 * The result is a NaN if any partial result is one. A body that uses a plain comparison or fmin() ignores
 * NaNs, so the library never sees them.
 */
#define SELV_MIN(type, name) (TOTAL_, SELV_ACCESS_MIN_, , , type, name)

/**
 * A maximum over the range. The body updates it with `*name = selv_maximum(*name, x)`, or for integers with
 * `if (x > *name) *name = x`.
 *
 * The result is a NaN if any partial result is one. A body that uses a plain comparison or fmax() ignores
 * NaNs, so the library never sees them.
 */
#define SELV_MAX(type, name) (TOTAL_, SELV_ACCESS_MAX_, , , type, name)

/** @} */

/**
 * @name Compiling at run time
 * On a GPU, a kernel in a file from `selvage-embed` is compiled by NVRTC or hipRTC at its first launch.
 * @{
 */

/**
 * Compile now what a launch with these arguments would compile, without running the kernel, and evaluate to a
 * selv_status. It takes the launcher's arguments without the range.
 *
 * Local and thread-safe. Nothing is queued on the stream.
 *
 * @code
 * SELV_COMPILE(smooth, stream, u, v, 0.5);
 * @endcode
 *
 * @retval SELV_ERR_COMPILE      the kernel does not compile. The message has the start of the compiler's log.
 *                               A launch fails in the same way.
 * @retval SELV_ERR_UNAVAILABLE  NVRTC or hipRTC cannot be loaded
 * @see SELV_COMPILE_MPI(), selv_context_compile_log()
 */
#define SELV_COMPILE(kernel, stream, ...) kernel##_call_(selv_compile_, stream, NULL, __VA_ARGS__)

/**
 * Copy the compiler's log of the context's last failed compilation into `text`, cut short if it does not fit
 * into `size` bytes.
 *
 * Local and thread-safe.
 */
SELV_API selv_status selv_context_compile_log(selv_context *context, char *text, size_t size);

/** @} */
#endif
