/* The record of a C++ type, and what SELV_RECORD() adds once <selvage.hpp> is included. */
#ifndef SELVAGE_DETAIL_RECORDS_HPP
#define SELVAGE_DETAIL_RECORDS_HPP

#include <selvage/complex.h>

#include <array>
#include <type_traits>
#include <utility>

#ifndef SELV_OWN_BUILD_
#pragma GCC system_header
#endif

/* Through this, argument-dependent lookup finds the functions of exactly one struct. */
template <class Record> struct selv_tag_ {};

/* An element is a struct of references with the names of the record's members. The unnamed parameters keep
 * the functions apart if a struct has a record under two names. */
/* clang-format off */
#undef SELV_MEMBERS_
#define SELV_MEMBERS_(type, ...)                                                                                   \
    ;                                                                                                              \
    template <class selv_Element_> struct type##_members_ {                                                        \
        selv_Element_ selv_element_;                                                                               \
        SELV_EACH_(SELV_DECLARE_MEMBER_, type, __VA_ARGS__)                                                        \
        SELV_METHOD_ operator typename selv_Element_::record() const {                                             \
            return type##_load_(selv_element_.at, selv_element_.offset, nullptr);                                  \
        }                                                                                                          \
        SELV_METHOD_ const type##_members_ &operator=(const typename selv_Element_::record &selv_value_) const {   \
            static_assert(selv_Element_::writable, "this view cannot be assigned to");                             \
            type##_store_(selv_element_.at, selv_element_.offset, nullptr, selv_value_);                           \
            return *this;                                                                                          \
        }                                                                                                          \
        SELV_METHOD_ const type##_members_ &operator=(const type##_members_ &selv_other_) const {                  \
            return *this = selv_other_.operator typename selv_Element_::record();                                  \
        }                                                                                                          \
    };                                                                                                             \
    template <class selv_Element_>                                                                                 \
    SELV_METHOD_ type##_members_<selv_Element_> selv_members_of_(selv_tag_<type>, const selv_Element_ &selv_one_,  \
                                                                 const type##_views_ * = nullptr) {                \
        return {selv_one_, SELV_EACH_(SELV_REFER_TO_MEMBER_, type, __VA_ARGS__)};                                  \
    }                                                                                                              \
    SELV_UNUSED_ static inline const selv_record *selv_record_of_(selv_tag_<type>, const type##_views_ * = nullptr) { \
        return &type##_record;                                                                                     \
    }                                                                                                              \
    static_assert(true, "")
/* clang-format on */
#define SELV_DECLARE_MEMBER_(type, kind, code, scalar, nested, name) \
    typename selv_Element_::template reference<decltype(selv_Element_::record::name)> name;
#define SELV_REFER_TO_MEMBER_(type, kind, code, scalar, nested, name) \
    selv_one_.template member<decltype(type::name)>(offsetof(type, name)),

/* These were described before this header. */
static_assert(true, "") SELV_MEMBERS_(selv_complex, SELV_F64(re), SELV_F64(im));
static_assert(true, "") SELV_MEMBERS_(selv_complexf, SELV_F32(re), SELV_F32(im));
static_assert(true, "") SELV_MEMBERS_(selv_f32, SELV_F32(value));
static_assert(true, "") SELV_MEMBERS_(selv_f64, SELV_F64(value));
static_assert(true, "") SELV_MEMBERS_(selv_i32, SELV_I32(value));
static_assert(true, "") SELV_MEMBERS_(selv_i64, SELV_I64(value));

namespace selv::detail {

template <class T> inline constexpr bool is_scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T, class = void> inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<T, std::void_t<typename T::value_type, decltype(std::declval<T>().imag())>> =
    true;

template <class T, class = void> inline constexpr bool is_described = false;
template <class T>
inline constexpr bool is_described<T, std::void_t<decltype(selv_record_of_(selv_tag_<T>{}))>> = true;

/* The type of the entries of a C array or a std::array. For any other type it is void. */
template <class T> struct entry_of { using type = void; };
template <class T> struct entry_of<T[]> { using type = T; };
template <class T, size_t n> struct entry_of<T[n]> { using type = T; };
template <class T, size_t n> struct entry_of<std::array<T, n>> { using type = T; };
template <class T> inline constexpr bool has_entries = !std::is_void_v<typename entry_of<T>::type>;

/* Whether it is like `double[]`, which stands for components whose number is the array's. */
template <class T> inline constexpr bool is_vector = std::is_array_v<T> && !std::extent_v<T>;

template <class T> constexpr selv_type type_of() {
    static_assert(sizeof(T) <= 8, "a scalar has at most 64 bits");
    if constexpr (std::is_enum_v<T>)
        return type_of<std::underlying_type_t<T>>();
    else if constexpr (std::is_floating_point_v<T>)
        return sizeof(T) == 4 ? SELV_TYPE_F32 : SELV_TYPE_F64;
    else
        return static_cast<selv_type>((std::is_signed_v<T> ? SELV_TYPE_I8 : SELV_TYPE_U8) + (sizeof(T) > 1) +
                                      (sizeof(T) > 2) + (sizeof(T) > 4));
}

template <class T> const selv_record *record_of();

/* The field that is all of a `Whole`, which consists of values of the type `T`. */
template <class Whole, class T = Whole> selv_field only_field() {
    const char *const name = has_entries<Whole> ? "at" : "value";
    if constexpr (has_entries<T>)
        return only_field<Whole, typename entry_of<T>::type>();
    else if constexpr (is_scalar<T>)
        return {name, type_of<T>(), 0, sizeof(Whole), nullptr};
    else
        return {name, SELV_TYPE_RECORD, 0, sizeof(Whole), record_of<T>()};
}

template <class T> constexpr bool has_ready_made_record() {
    if constexpr (is_scalar<T>)
        return type_of<T>() <= SELV_TYPE_F64 || type_of<T>() == SELV_TYPE_I32 ||
               type_of<T>() == SELV_TYPE_I64;
    else
        return false;
}

template <class T> const selv_record *record_of() {
    if constexpr (is_vector<T>) {
        static_assert(
            has_ready_made_record<std::remove_extent_t<T>>(),
            "a number of components that is chosen at run time needs float, double, int32_t or int64_t");
        return selv_ready_made_record_(type_of<std::remove_extent_t<T>>(), true);
    } else if constexpr (has_ready_made_record<T>()) {
        return selv_ready_made_record_(type_of<T>(), false);
    } else if constexpr (is_scalar<T> || has_entries<T>) {
        static const selv_field field = only_field<T>();
        static const selv_record record = {"numbers", sizeof(T), alignof(T), 1, &field, 0};
        return &record;
    } else if constexpr (is_described<T>) {
        return selv_record_of_(selv_tag_<T>{});
    } else {
        static_assert(is_complex<T>,
                      "the struct needs a SELV_RECORD(), and <selvage.hpp> has to be included before that");
        static_assert(!is_complex<T> || sizeof(T) == 8 || sizeof(T) == 16,
                      "a complex number has two floats or two doubles");
        return sizeof(T) == sizeof(selv_complex) ? &selv_complex_record : &selv_complexf_record;
    }
}

} // namespace selv::detail

#endif
