/**
 * @file
 * Loops whose body is a lambda. Include this header through <selvage.hpp>.
 *
 * Such a loop is a kernel of <selvage/kernel.h>, and follows its rules. For a GPU, compile the file with nvcc
 * or hipcc.
 */
#ifndef SELVAGE_CXX_PARALLEL_FOR_HPP
#define SELVAGE_CXX_PARALLEL_FOR_HPP

#include <selvage/detail/loop.hpp>

/** Starts a lambda that captures by value, and runs on the host and on a GPU. Its parameters follow. */
#define SELV_LAMBDA [=] SELV_HOST_DEVICE

namespace selv {

/**
 * Run `body` once for each index of a range, in stream order. Local and thread-safe, unless the range comes
 * from selv_range_all_ranks().
 *
 * The body takes one to six indices, and then one parameter for each of the `arguments`:
 *
 * - For a selv::array<T>: a selv::view<T>, a selv::view<const T> or a selv::scatter_view<T>.
 * - For a selv::jagged<T>: a selv::jagged_view<T> or a selv::jagged_view<const T>.
 * - For selv::sum_into(), selv::min_into() or selv::max_into(): a reference to the partial result.
 *
 * None of them may be `auto`. The body is copied, and may run after the call has returned, so it must capture
 * by value.
 *
 * @param name  appears in messages and profiles
 */
template <class Body, class... Arguments>
void parallel_for(const char *name, selv_stream *stream, const selv_range &range, const Body &body,
                  const Arguments &...arguments) {
    static_assert(detail::has_one_signature<Body>, "the parameters of a loop's body cannot be auto");
    if constexpr (detail::has_one_signature<Body>)
        check(detail::launch(name, stream, range, body, detail::signature_of<Body>{}, arguments...));
}

/** The argument for a sum, as with SELV_SUM(). The loop waits if `result` is in ordinary host memory. */
template <class T> detail::reduction<SELV_ACCESS_SUM_, T> sum_into(T *result) {
    return {result};
}
/** The argument for a minimum, as with SELV_MIN(). */
template <class T> detail::reduction<SELV_ACCESS_MIN_, T> min_into(T *result) {
    return {result};
}
/** The argument for a maximum, as with SELV_MAX(). */
template <class T> detail::reduction<SELV_ACCESS_MAX_, T> max_into(T *result) {
    return {result};
}

} // namespace selv

#endif
