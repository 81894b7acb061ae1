/**
 * @file
 * Views, through which a loop's body reads and writes an array in any layout. Include this header through
 * <selvage.hpp>.
 *
 * Indexing a view gives a reference if the element is a number. Otherwise it gives an object that stands for
 * the element: it has the members of the struct, the entries of the array, or the real() and imag() of the
 * complex number, and it converts to and from the whole value. `auto` keeps that object and does not copy the
 * value, so name the type for a copy. The object lasts no longer than its view.
 *
 * The rules and the checks of <selvage/view.h> apply.
 */
#ifndef SELVAGE_CXX_VIEW_HPP
#define SELVAGE_CXX_VIEW_HPP

#include <selvage/detail/references.hpp>

namespace selv {

/** The type behind selv::view and selv::scatter_view. */
template <class T, detail::access how> struct basic_view {
    selv_view view_;
    selv_cursor_ cursor_;

    /** The element at one to six local indices. */
    template <class... Indices> SELV_METHOD_ decltype(auto) operator()(Indices... indices) const {
        static_assert(sizeof...(Indices) >= 1 && sizeof...(Indices) <= SELV_MAX_AXES,
                      "a view takes 1 to 6 indices");
        static_assert((std::is_integral_v<Indices> && ...), "an index has to be an integer");
        return at_(sizeof...(Indices), static_cast<int64_t>(indices)...);
    }
    /** As SELV_EXTENT(). */
    SELV_METHOD_ int64_t extent(int axis) const {
        return selv_extent_(&view_.map, axis);
    }
    /** As SELV_GLOBAL(). */
    SELV_METHOD_ int64_t global(int axis, int64_t i) const {
        return selv_global_(&view_.map, axis) + i;
    }
    /** As SELV_GLOBAL_EXTENT(). */
    SELV_METHOD_ int64_t global_extent(int axis) const {
        return selv_whole_extent_(&view_.map, axis);
    }
    /** A writable view can be passed for a read-only one. */
    template <class Same, std::enable_if_t<std::is_same_v<Same, T> && how == detail::access::write, int> = 0>
    SELV_METHOD_ operator basic_view<Same, detail::access::read>() const {
        return {view_, cursor_};
    }

    SELV_METHOD_ decltype(auto) at_(int32_t axes, int64_t i, int64_t j = 0, int64_t k = 0, int64_t l = 0,
                                    int64_t m = 0, int64_t n = 0) const {
        constexpr size_t size = sizeof(std::conditional_t<detail::is_vector<T>, char[SELV_VECTOR_BYTES_], T>);
        return detail::refer<T, how>(selv_spot_at_(&view_, &cursor_, 0, size, axes, i, j, k, l, m, n), 0);
    }
};

/** A view of an array of `T`. With `const T` it is read-only. */
template <class T>
using view =
    basic_view<std::remove_const_t<T>, std::is_const_v<T> ? detail::access::read : detail::access::write>;

/** A view whose scalars take only `+=` and `-=`, from any index of the loop. See SELV_SCATTER(). */
template <class T> using scatter_view = basic_view<T, detail::access::add>;

/** A view of a jagged array of `T`. With `const T` it is read-only. */
template <class T> struct jagged_view {
    view<T> flat; /**< The flat array. */
    selv_rows_view rows_;

    /** As SELV_AT_ROW(), for the whole element. */
    SELV_METHOD_ decltype(auto) operator()(int64_t row, int64_t column) const {
        return flat(selv_flat_(&flat.view_, &rows_, row, column));
    }
    /** As SELV_ROW_COUNT(). */
    SELV_METHOD_ int64_t rows() const {
        return rows_.count;
    }
    /** As SELV_ROW_SIZE(). */
    SELV_METHOD_ int64_t size(int64_t row) const {
        return selv_row_size_(&flat.view_, &rows_, row);
    }
    /** As SELV_APPEND(): the column of a new element, or -1 if the row is full. */
    SELV_METHOD_ int64_t append(int64_t row) const {
        static_assert(!std::is_const_v<T>, "this view cannot be appended to");
        return selv_append_(&flat.view_, &rows_, row);
    }
};

} // namespace selv

#endif
