/**
 * @file
 * Arrays over the program's own containers, without copying. Include this header through <selvage.hpp>.
 *
 * The container holds all cells, including the ghost layers that the options give. It is one of these:
 *
 * - Anything with `data()` or `data_handle()`, `rank`, `extent(d)` and `stride(d)`, such as a Kokkos View or
 * an mdspan. Its dimension d is the axis d.
 * - Anything with `data()` and `size()`, such as a std::vector. Its size is that of the grid's cells on this
 * rank, or of the option `extent`, with the ghost layers. `order` says which axis varies fastest.
 *
 * A container that is passed as an lvalue has to outlive the array, and must not move its memory. One that is
 * passed as an rvalue is moved into the array, and is destroyed with it.
 */
#ifndef SELVAGE_CXX_ADOPT_HPP
#define SELVAGE_CXX_ADOPT_HPP

#include <selvage/cxx/array.hpp>

#include <memory>

namespace selv {
namespace detail {

/* Overloads with `int` are preferred to those with `long`. */
template <class Memory> auto data_of(Memory &memory, int) -> decltype(memory.data_handle()) {
    return memory.data_handle();
}
template <class Memory> auto data_of(Memory &memory, long) -> decltype(memory.data()) {
    return memory.data();
}
template <class Memory> auto rank_of(const Memory &memory, int) -> decltype(static_cast<int>(memory.rank())) {
    return static_cast<int>(memory.rank());
}
template <class Memory> int rank_of(const Memory &, long) {
    return static_cast<int>(Memory::rank);
}

template <class Memory>
using value_in = std::remove_pointer_t<std::decay_t<decltype(data_of(std::declval<Memory &>(), 0))>>;

template <class Memory, class = void> inline constexpr bool has_strides = false;
template <class Memory>
inline constexpr bool has_strides<Memory, std::void_t<decltype(std::declval<Memory &>().stride(0))>> = true;

inline int64_t margin(const selv_array_options &options, int axis) {
    return 2 * int64_t{options.ghost[axis]} + (options.staggered[axis] != 0);
}

/* The library takes the stride 0 for dense memory, so one that repeats a cell is passed on as a negative one.
 */
template <class Memory>
void read_strides(const Memory &memory, bool components, selv_array_options &options, selv_buffer &buffer) {
    const int rank = rank_of(memory, 0);
    bool empty = false;
    for (int d = 0; d < rank; d++) empty = empty || !memory.extent(d);
    options.axes = rank - components;
    if (options.axes < 1)
        throw error(SELV_ERR_ARGUMENT, "selv::adopt: the memory has no dimension for an axis");
    for (int d = 0; d < rank && options.axes <= SELV_MAX_AXES; d++) {
        const auto extent = static_cast<int64_t>(memory.extent(d));
        const auto stride = static_cast<int64_t>(memory.stride(d)) * int64_t{sizeof(value_in<Memory>)};
        (d < options.axes ? buffer.stride[d] : buffer.scalar_stride) =
            stride || extent < 2 || empty ? stride : -1;
        if (d < options.axes) options.extent[d] = extent - margin(options, d);
        if (d == options.axes) options.components = static_cast<int>(extent);
    }
}

inline void read_extents(const selv_grid *grid, int64_t /* cells */, selv_array_options &options) {
    const auto info = result_of<selv_grid_info>(selv_grid_query, grid);
    options.axes = info.axes;
    for (int a = 0; a < info.axes; a++) options.extent[a] = info.box.hi[a] - info.box.lo[a];
}

inline void read_extents(const selv_context * /* context */, int64_t cells, selv_array_options &options) {
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) {
        if (options.extent[a] && a >= options.axes) options.axes = a + 1;
    }
    if (options.axes) return;
    options.axes = 1;
    options.extent[0] = cells - margin(options, 0);
}

template <class Home> void read_size(Home *home, size_t size, selv_array_options &options) {
    const int components = options.components > 1 ? options.components : 1;
    read_extents(home, static_cast<int64_t>(size) / components, options);
    double needed = components; /* it cannot overflow */
    for (int a = 0; a < options.axes && a < SELV_AXIS_SLOTS; a++)
        needed *= static_cast<double>(options.extent[a]) + static_cast<double>(margin(options, a));
    if (needed != static_cast<double>(size))
        throw error(SELV_ERR_ARGUMENT,
                    "selv::adopt: the memory has " + std::to_string(size) +
                        " values, but this rank's cells and their ghosts have " +
                        std::to_string(static_cast<long long>(needed < 1e18 ? needed : 1e18)) +
                        ". Check the ghost layers, and give the grid a box if the program splits it itself");
}

inline const selv_grid *home_of(const selv_grid *grid) {
    return grid;
}
inline selv_context *home_of(selv_context *context) {
    return context;
}

template <class T, class Home, class Memory>
array<T> adopt(Home *home, Memory &memory, selv_array_options options, selv_adoption adoption) {
    static_assert(!std::is_const_v<value_in<Memory>>, "an array cannot adopt read-only memory");
    selv_buffer buffer{};
    buffer.data = data_of(memory, 0);
    if constexpr (has_strides<Memory>)
        read_strides(memory, is_vector<T>, options, buffer);
    else
        read_size(home, memory.size(), options);
    adoption.buffers = &buffer;
    adoption.count = 1;
    options.adopt = &adoption;
    return array<T>(home, options);
}

/* An rvalue is given back if the adoption fails. */
template <class T, class Home, class Memory>
array<T> borrow_or_keep(Home *home, Memory &&memory, const selv_array_options &options, selv_order order) {
    selv_adoption adoption{};
    adoption.order = order;
    if constexpr (std::is_lvalue_reference_v<Memory>) {
        return adopt<T>(home, memory, options, adoption);
    } else {
        auto kept = std::make_unique<Memory>(std::forward<Memory>(memory));
        adoption.user = kept.get();
        adoption.free = [](void *user, void * /* data */) { delete static_cast<Memory *>(user); };
        try {
            array<T> made = adopt<T>(home, *kept, options, adoption);
            adoption.user = kept.release();
            return made;
        } catch (...) {
            if constexpr (std::is_move_assignable_v<Memory>) memory = std::move(*kept);
            throw;
        }
    }
}

} // namespace detail

/** Create an array over a container. `home` is a grid, or a context for an array of no grid. Local. */
template <class Home, class Memory>
array<detail::value_in<Memory>> adopt(const Home &home, Memory &&memory,
                                      const selv_array_options &options = {},
                                      selv_order order = SELV_ORDER_FORTRAN) {
    return detail::borrow_or_keep<detail::value_in<Memory>>(detail::home_of(home),
                                                            std::forward<Memory>(memory), options, order);
}

/**
 * The same for a container whose last dimension has the components of a cell, such as a `View<double **[3]>`.
 * In a container without dimensions they follow each other, and the option `components` is their number.
 */
template <class Home, class Memory>
array<detail::value_in<Memory>[]> adopt_components(const Home &home, Memory &&memory,
                                                   const selv_array_options &options = {},
                                                   selv_order order = SELV_ORDER_FORTRAN) {
    return detail::borrow_or_keep<detail::value_in<Memory>[]>(detail::home_of(home),
                                                              std::forward<Memory>(memory), options, order);
}

} // namespace selv

#endif
