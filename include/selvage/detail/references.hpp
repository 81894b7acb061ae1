/* What a C++ view gives for an element. A scalar is a plain reference. Anything larger lies in one piece only
 * in AoS, so it is a small object that stands for it. */
#ifndef SELVAGE_DETAIL_REFERENCES_HPP
#define SELVAGE_DETAIL_REFERENCES_HPP

#include <selvage/detail/records.hpp>

namespace selv::detail {

enum class access { read, write, add };

template <class T, access how> SELV_METHOD_ decltype(auto) refer(const selv_spot_ &at, int64_t offset);

/* A scalar of a scatter view. */
template <class T> struct addend {
    T *address;
    int exclusive;

    SELV_METHOD_ void operator+=(T amount) const {
        SELV_ATOMIC_(scatter, address)(address, amount, exclusive);
    }
    SELV_METHOD_ void operator-=(T amount) const {
        *this += -amount;
    }
};

/* A C array or a std::array. */
template <class T, access how> struct entries {
    using entry = typename entry_of<T>::type;
    static constexpr int64_t count =
        int64_t{sizeof(std::conditional_t<is_vector<T>, entry, T>)} / int64_t{sizeof(entry)};
    selv_spot_ at;
    int64_t offset;

    SELV_METHOD_ int64_t size() const {
        return is_vector<T> ? at.record_size / int64_t{sizeof(entry)} : count;
    }
    /* The offset is a difference of addresses, as in SELV_OFFSET_(). GCC folds a plain product into the
     * access, and then vectorises neither neighbours in AoSoA nor stores in AoS. */
    SELV_METHOD_ decltype(auto) operator[](int64_t n) const {
        struct whole {
            entry at[is_vector<T> ? SELV_MAX_SCALARS : count];
        };
        const char *const base = at.view->map.base;
        const entry *const one = &reinterpret_cast<const whole *>(base)->at[n];
        return refer<entry, how>(at, offset + (reinterpret_cast<const char *>(one) - base));
    }
    template <class Same, std::enable_if_t<std::is_same_v<Same, T>, int> = 0>
    SELV_METHOD_ operator Same() const {
        Same value;
        SELV_UNROLL
        for (int64_t n = 0; n < count; n++) value[static_cast<size_t>(n)] = (*this)[n];
        return value;
    }
    SELV_METHOD_ const entries &operator=(const T &value) const {
        return assign(value);
    }
    SELV_METHOD_ const entries &operator=(const entries &other) const {
        return assign(other);
    }
    template <access other_how>
    SELV_METHOD_ const entries &operator=(const entries<T, other_how> &other) const {
        return assign(other);
    }
    template <class From> SELV_METHOD_ const entries &assign(const From &from) const {
        static_assert(!is_vector<T>, "components whose number is chosen at run time are assigned one by one");
        SELV_UNROLL
        for (int64_t n = 0; n < count; n++) (*this)[n] = from[static_cast<size_t>(n)];
        return *this;
    }
};

/* A complex number. Its operators work on the parts, since those of std::complex do not run on a GPU. */
template <class Z, access how> struct complex_parts {
    using part = typename Z::value_type;
    selv_spot_ at;
    int64_t offset;

    SELV_METHOD_ decltype(auto) real() const {
        return refer<part, how>(at, offset);
    }
    SELV_METHOD_ decltype(auto) imag() const {
        return refer<part, how>(at, offset + int64_t{sizeof(part)});
    }
    SELV_METHOD_ operator Z() const {
        return Z(real(), imag());
    }
    SELV_METHOD_ const complex_parts &operator=(const Z &z) const {
        real() = z.real();
        imag() = z.imag();
        return *this;
    }
    SELV_METHOD_ const complex_parts &operator=(const complex_parts &other) const {
        return *this = Z(other.real(), other.imag());
    }
    SELV_METHOD_ void operator+=(const Z &z) const {
        real() += z.real();
        imag() += z.imag();
    }
    SELV_METHOD_ void operator-=(const Z &z) const {
        real() -= z.real();
        imag() -= z.imag();
    }
    SELV_METHOD_ void operator*=(const Z &z) const {
        *this = product(*this, z);
    }
    SELV_METHOD_ void operator*=(part factor) const {
        *this = scaled(*this, factor);
    }

    SELV_INLINE Z product(const Z &a, const Z &b) {
        return Z(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
    }
    SELV_INLINE Z scaled(const Z &z, part factor) {
        return Z(z.real() * factor, z.imag() * factor);
    }
};

template <class T> struct complex_of { using type = void; };
template <class Z, access how> struct complex_of<complex_parts<Z, how>> { using type = Z; };

/* The complex type of an operation in which at least one of the two is such a reference. */
template <class A, class B,
          class Z = std::conditional_t<std::is_void_v<typename complex_of<A>::type>,
                                       typename complex_of<B>::type, typename complex_of<A>::type>>
using complex_result = std::enable_if_t<std::is_convertible_v<A, Z> && std::is_convertible_v<B, Z>, Z>;

template <class A, class B, class Z = complex_result<A, B>> SELV_METHOD_ Z operator+(const A &a, const B &b) {
    const Z x = a, y = b;
    return Z(x.real() + y.real(), x.imag() + y.imag());
}

template <class A, class B, class Z = complex_result<A, B>> SELV_METHOD_ Z operator-(const A &a, const B &b) {
    const Z x = a, y = b;
    return Z(x.real() - y.real(), x.imag() - y.imag());
}

template <class A, class B, class Z = complex_result<A, B>> SELV_METHOD_ Z operator*(const A &a, const B &b) {
    using parts = complex_parts<Z, access::read>;
    if constexpr (std::is_arithmetic_v<A>)
        return parts::scaled(b, static_cast<typename parts::part>(a));
    else if constexpr (std::is_arithmetic_v<B>)
        return parts::scaled(a, static_cast<typename parts::part>(b));
    else
        return parts::product(a, b);
}

/* A struct with a record, for SELV_MEMBERS_(). */
template <class T, access how> struct element {
    using record = T;
    static constexpr bool writable = how == access::write;
    template <class Member> using reference = decltype(refer<Member, how>(std::declval<selv_spot_>(), 0));
    selv_spot_ at;
    int64_t offset;

    template <class Member> SELV_METHOD_ reference<Member> member(size_t within) const {
        return refer<Member, how>(at, offset + static_cast<int64_t>(within));
    }
};

template <class T, access how> SELV_METHOD_ decltype(auto) refer(const selv_spot_ &at, int64_t offset) {
    if constexpr (is_scalar<T>) {
        T *const address = static_cast<T *>(selv_address_(at, offset, sizeof(T)));
        if constexpr (how == access::add)
            return addend<T>{address, at.view->map.exclusive};
        else
            return static_cast<std::conditional_t<how == access::read, const T &, T &>>(*address);
    } else if constexpr (has_entries<T>) {
        return entries<T, how>{at, offset};
    } else if constexpr (is_described<T>) {
        return selv_members_of_(selv_tag_<T>{}, element<T, how>{at, offset});
    } else {
        static_assert(is_complex<T>,
                      "the struct needs a SELV_RECORD(), and <selvage.hpp> has to be included before that");
        return complex_parts<T, how>{at, offset};
    }
}

} // namespace selv::detail

#endif
