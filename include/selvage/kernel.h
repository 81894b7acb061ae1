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
 * With `static` before the macro, the launcher is private to its file.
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
 *   compiled for the GPU at run time. OpenCL can run only these.
 *
 * The body must therefore be valid both as C and as C++, and any function that it calls must be marked
 * SELV_INLINE.
 *
 * @see <selvage/view.h>, <selvage/range.h>, <selvage/reduction.h>, <selvage/scatter.h>, <selvage/team.h>,
 *      <selvage/gpu.h>
 */
#ifndef SELVAGE_KERNEL_H
#define SELVAGE_KERNEL_H

#include <selvage/detail/launch.h>
#include <selvage/reduction.h>

/** @name Defining and declaring kernels @{ */

/**
 * Define a kernel with one index, and its launcher. The body follows the macro, in braces.
 *
 * @param name     the name of the launcher
 * @param indices  the name of the index in parentheses, such as `(i)`
 * @param ...      from 1 to 64 parameters, each written with a macro such as SELV_IN() or SELV_ARG()
 */
#define SELV_KERNEL_1D(name, indices, ...) \
    SELV_KERNEL_(CELLS_, 1, 1, name, indices, SELV_TILE_THREADS_, (0, 0, 0), __VA_ARGS__)

/**
 * Define a kernel with two indices, such as `(i, j)`, and its launcher. The arguments are those of
 * SELV_KERNEL_1D(). If the range has only one axis, the second index is 0.
 */
#define SELV_KERNEL_2D(name, indices, ...) \
    SELV_KERNEL_(CELLS_, 2, 2, name, indices, SELV_TILE_THREADS_, (0, 0, 0), __VA_ARGS__)

/**
 * Define a kernel with three indices, such as `(i, j, k)`, and its launcher. The arguments are those of
 * SELV_KERNEL_1D(). If the range has fewer axes, the remaining indices are 0.
 */
#define SELV_KERNEL_3D(name, indices, ...) \
    SELV_KERNEL_(CELLS_, 3, 3, name, indices, SELV_TILE_THREADS_, (0, 0, 0), __VA_ARGS__)

/**
 * Define a kernel with four indices, such as `(x, y, z, t)`, and its launcher. The arguments are those of
 * SELV_KERNEL_1D(). Its range has to have four axes.
 */
#define SELV_KERNEL_4D(name, indices, ...) \
    SELV_KERNEL_(CELLS_, 4, 4, name, indices, SELV_TILE_THREADS_, (0, 0, 0), __VA_ARGS__)

/** Define a kernel with five indices, for a range of five axes. See SELV_KERNEL_1D(). */
#define SELV_KERNEL_5D(name, indices, ...) \
    SELV_KERNEL_(CELLS_, 5, 5, name, indices, SELV_TILE_THREADS_, (0, 0, 0), __VA_ARGS__)

/** Define a kernel with six indices, for a range of six axes. See SELV_KERNEL_1D(). */
#define SELV_KERNEL_6D(name, indices, ...) \
    SELV_KERNEL_(CELLS_, 6, 6, name, indices, SELV_TILE_THREADS_, (0, 0, 0), __VA_ARGS__)

/** A compile-time error that names the limit of six axes. */
#define SELV_KERNEL_7D(name, indices, ...) SELV_KERNEL_WITH_SEVEN_AXES_(name, indices, __VA_ARGS__)

/** Define a kernel whose body runs just once, in stream order. Its launcher takes no range. */
#define SELV_TASK(name, ...) SELV_KERNEL_(CELLS_, 0, 1, name, (), SELV_TILE_THREADS_, (0, 0, 0), __VA_ARGS__)

/**
 * Declare the launcher of a kernel that another file defines. List the same parameters as in the definition.
 *
 * @code
 * SELV_DECLARE_KERNEL(smooth, SELV_IN(cell, in), SELV_OUT(cell, out), SELV_ARG(double, w));
 * @endcode
 */
#define SELV_DECLARE_KERNEL(name, ...) SELV_DECLARATION_(1, name, __VA_ARGS__)
/** Declare the launcher of a SELV_TASK() that another file defines, with the same parameters. */
#define SELV_DECLARE_TASK(name, ...) SELV_DECLARATION_(0, name, __VA_ARGS__)

/** @} */

/**
 * @name Parameters
 * In these macros, `record` is the name of a struct that has a SELV_RECORD(), and `name` is the parameter's
 * name in the body. For an array of plain numbers, `record` may also be `float`, `double`, `int32_t` or
 * `int64_t`.
 * @{
 */

/** An array or a single value that the kernel only reads. In the body it is a SELV_CONST_VIEW(). */
#define SELV_IN(record, name) (ARRAY_, SELV_ACCESS_IN_, const, SELV_RECORD_OF_(record), const_view_, name)
/** An array or a single value that the kernel writes. In the body it is a SELV_VIEW(). */
#define SELV_OUT(record, name) (ARRAY_, SELV_ACCESS_OUT_, , SELV_RECORD_OF_(record), view_, name)
/** An array or a single value that the kernel reads and writes. In the body it is a SELV_VIEW(). */
#define SELV_INOUT(record, name) (ARRAY_, SELV_ACCESS_INOUT_, , SELV_RECORD_OF_(record), view_, name)

/** A nested array of one level. The kernel may read and write its inner arrays through SELV_INNER(). */
#define SELV_NESTED(record, name) SELV_NESTED_DEEP(record, 1, name)

/**
 * A nested array of `depth` levels. The body goes down all but the last level with SELV_INNER_NESTED(), and
 * down the last with SELV_INNER().
 */
#define SELV_NESTED_DEEP(record, depth, name)                                                             \
    (ARRAY_, SELV_ACCESS_NESTED_ + SELV_ACCESS_LEVEL_ * (depth), , SELV_RECORD_OF_(record), nested_view_, \
     name)

/** A jagged array that the kernel only reads. In the body it is a SELV_CONST_JAGGED_VIEW(). */
#define SELV_JAGGED_IN(record, name) \
    (JAGGED_, SELV_ACCESS_JAGGED_IN_, const, SELV_RECORD_OF_(record), const_jagged_view_, name)

/** A jagged array that the kernel may read, write and append to. In the body it is a SELV_JAGGED_VIEW(). */
#define SELV_JAGGED_INOUT(record, name) \
    (JAGGED_, SELV_ACCESS_JAGGED_INOUT_, , SELV_RECORD_OF_(record), jagged_view_, name)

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
 * @name Compiling at run time
 * On a GPU, a kernel in a file from `selvage-embed` is compiled by NVRTC, hipRTC or the OpenCL driver at its
 * first launch.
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
