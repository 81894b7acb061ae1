/*
 * The kinds of parameter of a loop's body. Each has:
 *
 * slot      its member of the kernel's arguments
 * checks    its member of the checks that follow those, or void
 * total     its member of the totals, or void
 * describe  its selv_parameter_, without the name and the offsets
 * object    what the launch is given for it
 * load      makes what the body gets
 */
#ifndef SELVAGE_DETAIL_LOOP_PARAMETERS_HPP
#define SELVAGE_DETAIL_LOOP_PARAMETERS_HPP

#include <selvage/cxx/array.hpp>

namespace selv::detail {

/* The member number n of a struct that derives from several of these. */
template <size_t n, class T> struct leaf { T value; };
template <size_t n> struct leaf<n, void> {};

template <int operation, class T> struct reduction { T *result; };

template <class T> selv_parameter_ array_parameter(int kind) {
    selv_parameter_ it{};
    it.access = kind;
    it.record = record_of<T>();
    return it;
}

/* `checks` is NULL for a kernel without any. */
template <size_t n>
SELV_INLINE selv_view view_of(const selv_view_map_ &map, const leaf<n, selv_view_checks_> *checks,
                              int32_t known) {
    const int32_t constants[] = {known, map.record_size};
    return selv_view_known_(map, SELV_CHECKS_(known) ? &checks->value : nullptr, constants);
}

template <class Parameter, class Argument> struct parameter {
    static_assert(
        !sizeof(Argument),
        "a parameter of the loop's body does not fit its argument: a selv::array<T> needs a selv::view<T>, "
        "view<const T> or scatter_view<T>, a selv::jagged<T> a jagged_view, and a reduction a T &");
};

template <class T, access how> struct parameter<basic_view<T, how>, array<T>> {
    using slot = selv_view_map_;
    using checks = selv_view_checks_;
    using total = void;
    static constexpr bool scatters = how == access::add;

    static selv_parameter_ describe() {
        return array_parameter<T>(how == access::read ? SELV_ACCESS_IN_
                                  : scatters          ? SELV_ACCESS_SCATTER_
                                                      : SELV_ACCESS_INOUT_);
    }
    static const void *object(const array<T> &given) {
        return given.get();
    }
    template <size_t n, class Total>
    SELV_INLINE basic_view<T, how> load(const slot &given, const leaf<n, checks> *checked,
                                        Total & /* total */, int32_t known, const selv_cursor_ &cursor) {
        return {view_of(given, checked, known), cursor};
    }
};

template <class T> struct parameter<jagged_view<T>, jagged<std::remove_const_t<T>>> {
    using slot = selv_jagged_argument_;
    using checks = selv_view_checks_;
    using total = void;
    static constexpr bool scatters = false;

    static selv_parameter_ describe() {
        return array_parameter<std::remove_const_t<T>>(std::is_const_v<T> ? SELV_ACCESS_JAGGED_IN_
                                                                          : SELV_ACCESS_JAGGED_INOUT_);
    }
    static const void *object(const selv_jagged *given) {
        return given;
    }
    template <size_t n, class Total>
    SELV_INLINE jagged_view<T> load(const slot &given, const leaf<n, checks> *checked, Total & /* total */,
                                    int32_t known, const selv_cursor_ &cursor) {
        return {{view_of(given.map, checked, known), cursor}, given.rows};
    }
};

/* A body that sums floats gets one for its own index, which is added to the double at the end of its call. */
struct float_term {
    double &total;
    float term;

    SELV_METHOD_ operator float &() {
        return term;
    }
    SELV_METHOD_ ~float_term() {
        total += term;
    }
};

template <int operation, class T> struct parameter<T &, reduction<operation, T>> {
    static_assert(std::is_arithmetic_v<T> && !std::is_const_v<T>,
                  "a reduction needs a number that can be written");
    using slot = T *;
    using checks = void;
    using total = typename selv_partial_<T, operation == SELV_ACCESS_SUM_>::type;
    static constexpr bool scatters = false;

    static selv_parameter_ describe() {
        selv_parameter_ it{};
        it.access = operation;
        it.size = sizeof(T);
        it.type = type_of<T>();
        it.total_type = type_of<total>();
        return it;
    }
    static const void *object(const reduction<operation, T> &given) {
        return given.result;
    }
    template <size_t n>
    SELV_INLINE decltype(auto) load(const slot & /* given */, const leaf<n, void> * /* checked */,
                                    leaf<n, total> &partial, int32_t /* known */,
                                    const selv_cursor_ & /* cursor */) {
        if constexpr (std::is_same_v<total, T>)
            return static_cast<T &>(partial.value);
        else
            return float_term{partial.value, 0};
    }
    SELV_METHOD_ total operator()(total a, total b) const {
        if constexpr (operation == SELV_ACCESS_SUM_)
            return SELV_SUM_OF_(total, a, b);
        else if constexpr (operation == SELV_ACCESS_MIN_)
            return SELV_MIN_OF_(total, a, b);
        else
            return SELV_MAX_OF_(total, a, b);
    }
};

/* A view may be taken by value or by reference. A reduction that is taken by value would be lost. */
template <class Parameter, class Argument>
using parameter_for = parameter<
    std::conditional_t<std::is_class_v<std::decay_t<Parameter>>, std::decay_t<Parameter>, Parameter>,
    Argument>;

} // namespace selv::detail

#endif
