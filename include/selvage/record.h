/**
 * @file
 * Records, which describe the element of an array to the library.
 *
 * An element is an ordinary C struct. Its record lists the struct's members and their types, so that the
 * library can store them in any layout. Put the record in a header, next to the struct:
 *
 * @code
 * typedef struct {
 *     double rho, u[3];
 *     int32_t flag;
 * } cell;
 * SELV_RECORD(cell, SELV_F64(rho), SELV_F64(u), SELV_I32(flag));
 * @endcode
 *
 * This defines the constant `cell_record`, and the view types such as SELV_VIEW(cell). A scalar is a single
 * number within an element, so `cell` has three members and five scalars.
 *
 * Bytes that no listed member covers, including padding, survive every copy, exchange and migration. They
 * take up memory in every layout, and are sent in messages. Only a listed member can be named in a call or a
 * kernel.
 */
#ifndef SELVAGE_RECORD_H
#define SELVAGE_RECORD_H

#include <selvage/base.h>
#include <selvage/detail/each.h>
#include <selvage/view.h>

/** The most scalars that a record can have. A member `u[3]` counts as three. */
#define SELV_MAX_SCALARS 4096

/** The type of a scalar: F is floating-point, I is signed and U is unsigned, with its bits. */
typedef enum selv_type {
    SELV_TYPE_RECORD = 0, /**< Not a scalar, but a nested struct that has its own record. */
    SELV_TYPE_F32 = 1,
    SELV_TYPE_F64 = 2,
    SELV_TYPE_I8 = 3,
    SELV_TYPE_I16 = 4,
    SELV_TYPE_I32 = 5,
    SELV_TYPE_I64 = 6,
    SELV_TYPE_U8 = 7,
    SELV_TYPE_U16 = 8,
    SELV_TYPE_U32 = 9,
    SELV_TYPE_U64 = 10
} selv_type;

/**
 * One member of a struct, as a record lists it. It is a scalar, a nested struct, or an array of either. Every
 * scalar must be aligned to its size, so packed structs cannot be described.
 */
typedef struct selv_field {
    const char *name;
    selv_type type;                   /**< The type of the member's scalars, or SELV_TYPE_RECORD. */
    size_t offset;                    /**< The member's offset in the struct, in bytes. */
    size_t size;                      /**< The size of the whole member, in bytes. */
    const struct selv_record *record; /**< With SELV_TYPE_RECORD, the record of the nested struct. */
} selv_field;

/**
 * The description of a struct. SELV_RECORD() normally defines it, but a program may also fill one in at run
 * time, naming each member that it sets. An array keeps its own copy of its record.
 *
 * @code
 * selv_field fields[] = {{.name = "mass", .type = SELV_TYPE_F64, .offset = 0, .size = 8},
 *                        {.name = "ids", .type = SELV_TYPE_I32, .offset = 8, .size = 2 * 4}};
 * selv_record record = {.name = "bond", .size = 16, .field_count = 2, .fields = fields};
 * selv_array_create(ctx, &SELV_ARRAY(.record = &record, .extent = {n}), &u);
 * @endcode
 */
typedef struct selv_record {
    const char *name;
    /** The size of the struct. It is 0 only in vector records, such as selv_f64_vector_record. */
    size_t size;
    size_t alignment; /**< The alignment of the struct. Default: that of its widest scalar. */
    size_t field_count;
    const selv_field *fields; /**< The members, in any order. */
    int by_macro_;
} selv_record;

/**
 * Names one member of a record, or a part of one, in a call. Make it with SELV_MEMBER() or selv_member_at().
 * One that is all zero stands for the whole record.
 */
typedef struct selv_member {
    size_t offset, size;         /**< The bytes of the struct that the member occupies. */
    const char *record_, *name_; /* The arguments of SELV_MEMBER() as text, or NULL. */
    size_t record_size_;
} selv_member;

static inline selv_member selv_member_of_(size_t offset, size_t size, const char *record, const char *name,
                                          size_t record_size) {
    const selv_member member = {offset, size, record, name, record_size};
    return member;
}

/**
 * Name a member by its offset and size in bytes, for code that knows them only at run time. Unlike
 * SELV_MEMBER() it is tied to no record, and is accepted for any that has listed scalars there.
 *
 * Local and thread-safe.
 */
static inline selv_member selv_member_at(size_t offset, size_t size) {
    return selv_member_of_(offset, size, NULL, NULL, 0);
}

/** Stands for the whole record, where a call takes a selv_member. */
#define SELV_WHOLE selv_member_at(0, 0)

/**
 * Name a member of a struct, as in `SELV_MEMBER(cell, u)`, or a part of one, as in
 * `SELV_MEMBER(cell, u[axis])`. A call that is given it for an array of another record fails with
 * SELV_ERR_ARGUMENT.
 */
#define SELV_MEMBER(type, member)                                                          \
    selv_member_of_(offsetof(type, member), sizeof(((type *)0)->member), SELV_TEXT_(type), \
                    SELV_TEXT_(member), sizeof(type))
#define SELV_TEXT_(x) #x

/**
 * A part of an array: one member in a box of cells. For a nested array, `box` selects inner arrays, and
 * `member` applies to their elements.
 */
typedef struct selv_part {
    selv_member member;  /**< Default: the whole record. */
    const selv_box *box; /**< Default: all cells, including the ghost cells. */
    int shallow;         /**< If nonzero, prefetch and advice leave out a nested array's inner arrays. */
} selv_part;

/** A selv_part literal: `&SELV_PART(.member = SELV_MEMBER(cell, rho))`. */
#define SELV_PART(...) SELV_LITERAL_(selv_part, __VA_ARGS__)

/**
 * Define the record and the view types of a struct. Use it at file scope, or in C++ in the struct's
 * namespace. The record is a static constant whose name is that of the struct followed by `_record`.
 *
 * Each member is listed with the macro for its type, such as SELV_F64() or SELV_STRUCT(). The member may be a
 * single value, or an array of up to six dimensions, which in C++ may be a std::array. It is a compile error
 * if the macro does not match the member in size, in signedness, or in being floating-point. An enum or a
 * plain `char` may be listed as either signed or unsigned.
 *
 * @param type  the typedef name of the struct
 * @param ...   from 1 to 64 members
 */
#define SELV_RECORD(type, ...)         \
    SELV_TRANSFERS_(type, __VA_ARGS__) \
    SELV_RECORD_(type, sizeof(type), __VA_ARGS__) SELV_MEMBERS_(type, __VA_ARGS__)
#define SELV_MEMBERS_(type, ...) /* <selvage.hpp> replaces this */

/** List a member of type `float`, or an array of them, in SELV_RECORD(). */
#define SELV_F32(member) (SCALAR_, SELV_TYPE_F32, float, NULL, member)
/** List a member of type `double`, or an array of them, in SELV_RECORD(). */
#define SELV_F64(member) (SCALAR_, SELV_TYPE_F64, double, NULL, member)
/** List a signed 8-bit integer member, or an array of them, in SELV_RECORD(). */
#define SELV_I8(member) (SCALAR_, SELV_TYPE_I8, int8_t, NULL, member)
/** List a signed 16-bit integer member, or an array of them, in SELV_RECORD(). */
#define SELV_I16(member) (SCALAR_, SELV_TYPE_I16, int16_t, NULL, member)
/** List a signed 32-bit integer member, or an array of them, in SELV_RECORD(). */
#define SELV_I32(member) (SCALAR_, SELV_TYPE_I32, int32_t, NULL, member)
/** List a signed 64-bit integer member, or an array of them, in SELV_RECORD(). */
#define SELV_I64(member) (SCALAR_, SELV_TYPE_I64, int64_t, NULL, member)
/** List an unsigned 8-bit integer member, or an array of them, in SELV_RECORD(). */
#define SELV_U8(member) (SCALAR_, SELV_TYPE_U8, uint8_t, NULL, member)
/** List an unsigned 16-bit integer member, or an array of them, in SELV_RECORD(). */
#define SELV_U16(member) (SCALAR_, SELV_TYPE_U16, uint16_t, NULL, member)
/** List an unsigned 32-bit integer member, or an array of them, in SELV_RECORD(). */
#define SELV_U32(member) (SCALAR_, SELV_TYPE_U32, uint32_t, NULL, member)
/** List an unsigned 64-bit integer member, or an array of them, in SELV_RECORD(). */
#define SELV_U64(member) (SCALAR_, SELV_TYPE_U64, uint64_t, NULL, member)
/** List a member that is a struct `type` with its own record, or an array of them, in SELV_RECORD(). */
#define SELV_STRUCT(type, member) (STRUCT_, SELV_TYPE_RECORD, type, &type##_record, member)

#ifdef SELV_OPENCL_ /* where a string is no `const char *` */
#define SELV_RECORD_(type, bytes, ...) SELV_VIEW_TYPES_(type) extern const selv_record type##_record
#else
#define SELV_RECORD_(type, bytes, ...)                                                                    \
    SELV_VIEW_TYPES_(type)                                                                                \
    SELV_UNUSED_ static const selv_field type##_fields_[] = {SELV_EACH_(SELV_FIELD_, type, __VA_ARGS__)}; \
    SELV_UNUSED_ static const selv_record type##_record = {#type,                                         \
                                                           (bytes),                                       \
                                                           SELV_ALIGNOF_(type),                           \
                                                           SELV_COUNT_(__VA_ARGS__),                      \
                                                           type##_fields_,                                \
                                                           1} SELV_OFFER_RECORD_(type)
#endif
#define SELV_FIELD_(type, kind, code, scalar, nested, member) \
    {#member, code, offsetof(type, member), sizeof(((type *)0)->member), nested},
#define SELV_FIELD_CHECK_(type, scalar, member)                                      \
    SELV_STATIC_ASSERT_(SELV_KIND_(*(selv_one_ *)0) == SELV_KIND_(*(scalar *)0),     \
                        #type "." #member " is not made of " #scalar);               \
    SELV_STATIC_ASSERT_(SELV_SIGN_(*(selv_one_ *)0) * SELV_SIGN_(*(scalar *)0) >= 0, \
                        #type "." #member " differs from " #scalar " in signedness");

/* clang-format off */
/* Loading and storing a whole element, scalar by scalar, and then the bytes between its fields. The last
 * pointer parameters only check the view's type. */
#define SELV_TRANSFERS_(type, ...)                                                                      \
    SELV_INLINE size_t type##_gap_end_(size_t selv_from_) {                                             \
        size_t selv_to_ = sizeof(type);                                                                 \
        SELV_EACH_(SELV_FIELD_GAP_END_, type, __VA_ARGS__)                                              \
        return selv_to_;                                                                                \
    }                                                                                                   \
    SELV_INLINE void type##_transfer_(const selv_spot_ selv_at_, int64_t selv_base_, type *selv_value_, \
                                      int selv_store_) {                                                \
        SELV_EACH_(SELV_FIELD_TRANSFER_, type, __VA_ARGS__)                                             \
        if (sizeof(type) != 0 SELV_EACH_(SELV_FIELD_SIZE_, type, __VA_ARGS__)) {                        \
            SELV_GAP_TRANSFER_(type, 0)                                                                 \
            SELV_EACH_(SELV_FIELD_GAP_, type, __VA_ARGS__)                                              \
        }                                                                                               \
    }                                                                                                   \
    SELV_UNUSED_ SELV_INLINE type type##_load_(const selv_spot_ selv_at_, int64_t selv_base_,           \
                                               SELV_UNUSED_ const type *selv_of_) {                     \
        type selv_value_;                                                                               \
        type##_transfer_(selv_at_, selv_base_, &selv_value_, 0);                                        \
        return selv_value_;                                                                             \
    }                                                                                                   \
    SELV_UNUSED_ SELV_INLINE void type##_store_(const selv_spot_ selv_at_, int64_t selv_base_,          \
                                                SELV_UNUSED_ type *selv_of_, type selv_value_) {        \
        SELV_CLEAR_PADDING_(&selv_value_);                                                              \
        type##_transfer_(selv_at_, selv_base_, &selv_value_, 1);                                        \
    }
/* clang-format on */
#define SELV_FIELD_SIZE_(type, kind, code, scalar, nested, member) +sizeof selv_value_->member
#define SELV_FIELD_GAP_END_(type, kind, code, scalar, nested, member) \
    if (offsetof(type, member) - selv_from_ < selv_to_ - selv_from_) selv_to_ = offsetof(type, member);
#define SELV_FIELD_GAP_(type, kind, code, scalar, nested, member) \
    SELV_GAP_TRANSFER_(type, offsetof(type, member) + sizeof selv_value_->member)
#define SELV_GAP_TRANSFER_(type, from)                                                         \
    selv_transfer_gap_(selv_at_, selv_base_, (char *)selv_value_, from, type##_gap_end_(from), \
                       SELV_ALIGNOF_(type), selv_store_);
#define SELV_FIELD_TRANSFER_(type, kind, code, scalar, nested, member)                              \
    SELV_UNROLL                                                                                     \
    for (size_t selv_c_ = 0; selv_c_ < sizeof selv_value_->member; selv_c_ += sizeof(scalar)) {     \
        SELV_NAME_INNERMOST_(selv_value_->member)                                                   \
        SELV_FIELD_CHECK_(type, scalar, member)                                                     \
        selv_one_ *const selv_own_ = (selv_one_ *)(void *)((char *)&selv_value_->member + selv_c_); \
        const int64_t selv_offset_ = selv_base_ + (int64_t)(offsetof(type, member) + selv_c_);      \
        SELV_##kind##TRANSFER_(scalar)                                                              \
    }
#define SELV_STRUCT_TRANSFER_(type) type##_transfer_(selv_at_, selv_offset_, selv_own_, selv_store_);
#define SELV_SCALAR_TRANSFER_(type)                                                                   \
    selv_one_ *const selv_stored_ = (selv_one_ *)selv_address_(selv_at_, selv_offset_, sizeof(type)); \
    if (selv_store_)                                                                                  \
        *selv_stored_ = *selv_own_;                                                                   \
    else                                                                                              \
        *selv_own_ = *selv_stored_;

/* The size of the first word of a gap between fields: the widest that fits, and that is aligned at `from` and
 * to each bit of `alignment`. */
SELV_INLINE size_t selv_gap_word_(size_t from, size_t to, size_t alignment) {
    const size_t bits = from | alignment, left = to - from;
    return left >= 8 && bits % 8 == 0   ? 8
           : left >= 4 && bits % 4 == 0 ? 4
           : left >= 2 && bits % 2 == 0 ? 2
                                        : 1;
}

/* Adopted memory need not hold these bytes, and then gives a NULL address. */
#define SELV_WORD_TRANSFER_(Word)                                                                     \
    {                                                                                                 \
        Word *const stored = (Word *)selv_address_(at, base + (int64_t)from, sizeof(Word)), word = 0; \
        const int held = (at.known & SELV_LAYOUT_BITS_) || stored;                                    \
        if (store) SELV_BYTES_(&word, value + from, sizeof word);                                     \
        if (held && store) *stored = word;                                                            \
        if (held && !store) word = *stored;                                                           \
        if (!store) SELV_BYTES_(value + from, &word, sizeof word);                                    \
    }

/* Nothing has written the padding of a struct that the program has filled in, and GCC would warn when it is
 * stored. */
#define SELV_CLEAR_PADDING_(pointer) (void)0
#if defined(__has_builtin) && !defined(__clang__) && !defined(SELV_DEVICE_PASS_)
#if __has_builtin(__builtin_clear_padding)
#undef SELV_CLEAR_PADDING_
#define SELV_CLEAR_PADDING_(pointer) __builtin_clear_padding(pointer)
#endif
#endif

/* Moves the first word of a gap, if there is one, and says where the next begins. */
SELV_INLINE size_t selv_transfer_word_(const selv_spot_ at, int64_t base, char *value, size_t from, size_t to,
                                       size_t alignment, int store) {
    const size_t size = from < to ? selv_gap_word_(from, to, alignment) : 0;
    if (size == 1) SELV_WORD_TRANSFER_(uint8_t)
    if (size == 2) SELV_WORD_TRANSFER_(uint16_t)
    if (size == 4) SELV_WORD_TRANSFER_(uint32_t)
    if (size == 8) SELV_WORD_TRANSFER_(uint64_t)
    return from + size;
}

/* Ordinary padding has at most three words. Outside a loop their sizes fold to constants. */
SELV_INLINE void selv_transfer_gap_(const selv_spot_ at, int64_t base, char *value, size_t from, size_t to,
                                    size_t alignment, int store) {
    if (from == to) return;
    from = selv_transfer_word_(at, base, value, from, to, alignment, store);
    from = selv_transfer_word_(at, base, value, from, to, alignment, store);
    while (from < to) from = selv_transfer_word_(at, base, value, from, to, alignment, store);
}

/* The type of an object's innermost elements, as `selv_one_`; their size and whether they are floating-point,
 * as a number; and -1 if they are signed integers, 1 if they are unsigned ones, and 0 for all else, enums and
 * plain char too. */
#ifdef __cplusplus
template <class T> struct selv_innermost_ { typedef T type; };
template <class T, size_t n> struct selv_innermost_<T[n]> : selv_innermost_<T> {};
template <bool dense, class T, class Whole> struct selv_innermost_if_ : selv_innermost_<T> {};
template <class T, class Whole> struct selv_innermost_if_<false, T, Whole> { typedef Whole type; };
/* A std::array, which cannot be named here: its header is missing at run time. */
template <template <class, size_t> class Array, class T, size_t n>
struct selv_innermost_<Array<T, n>>
    : selv_innermost_if_<sizeof(Array<T, n>) == n * sizeof(T), T, Array<T, n>> {};
template <class T> struct selv_kind_ { static constexpr size_t value = 2 * sizeof(T); };
template <> struct selv_kind_<float> { static constexpr size_t value = 2 * sizeof(float) + 1; };
template <> struct selv_kind_<double> { static constexpr size_t value = 2 * sizeof(double) + 1; };
template <class T> struct selv_sign_ { static constexpr int value = 0; };
#define SELV_SIGNS_(type)                                                            \
    template <> struct selv_sign_<signed type> { static constexpr int value = -1; }; \
    template <> struct selv_sign_<unsigned type> { static constexpr int value = 1; }
SELV_SIGNS_(char);
SELV_SIGNS_(short);
SELV_SIGNS_(int);
SELV_SIGNS_(long);
SELV_SIGNS_(long long);
#define SELV_INNERMOST_(object) selv_innermost_<SELV_TYPEOF_(object)>::type
#define SELV_NAME_INNERMOST_(object) typedef SELV_INNERMOST_(object) selv_one_;
#define SELV_KIND_(object) selv_kind_<SELV_INNERMOST_(object)>::value
#define SELV_SIGN_(object) selv_sign_<SELV_INNERMOST_(object)>::value
#define SELV_ALIGNOF_ alignof
#else
/* The type class 5 is a pointer's, to which an array decays, and 8 a floating-point number's. */
#define SELV_ELEMENT_(x) (*__builtin_choose_expr(__builtin_classify_type(x) == 5, x, &(x)))
#define SELV_NAME_ELEMENT_(name, x) typedef __typeof__(SELV_ELEMENT_(SELV_ELEMENT_(x))) name;
#define SELV_NAME_INNERMOST_(object)                      \
    SELV_NAME_ELEMENT_(selv_outer_, object)               \
    SELV_NAME_ELEMENT_(selv_inner_of_, *(selv_outer_ *)0) \
    SELV_NAME_ELEMENT_(selv_one_, *(selv_inner_of_ *)0)
#define SELV_KIND_(x) (2 * sizeof(x) + (__builtin_classify_type(x) == 8))
#define SELV_ALIGNOF_ _Alignof
/* An integer type is compatible with each enum that it underlies, but no enum is compatible with another. */
enum __attribute__((packed)) selv_i8_enum_ { SELV_I8_ENUM_ = INT8_MIN };
enum __attribute__((packed)) selv_u8_enum_ { SELV_U8_ENUM_ = INT8_MAX };
enum __attribute__((packed)) selv_i16_enum_ { SELV_I16_ENUM_ = INT16_MIN };
enum __attribute__((packed)) selv_u16_enum_ { SELV_U16_ENUM_ = INT16_MAX };
enum selv_i32_enum_ { SELV_I32_ENUM_ = INT32_MIN };
enum selv_u32_enum_ { SELV_U32_ENUM_ = INT32_MAX };
/* clang-format off */
#ifdef SELV_OPENCL_ /* the host has checked it */
#define SELV_SIGN_(object) 0
#else
#define SELV_SIGN_(object)                                                                    \
    _Generic((object),                      long: -1, long long: -1, unsigned long: 1,        \
             unsigned long long: 1, enum selv_i8_enum_: -1, enum selv_i16_enum_: -1,          \
             enum selv_i32_enum_: -1, enum selv_u8_enum_: 1, enum selv_u16_enum_: 1,          \
             enum selv_u32_enum_: 1, default: 0)
#endif
/* clang-format on */
#endif

/**
 * @name Ready-made records
 * Arrays of plain numbers need no record of the program's own. For doubles there are two:
 *
 * - `selv_f64_record` describes the struct `selv_f64`, whose only member is `value`.
 * - `selv_f64_vector_record` describes `selv_f64_vector`, whose scalars are `at[0]`, `at[1]` and so on. Their
 *   number is the `components` option with which the array is created. A kernel parameter of this record
 *   accepts an array of any record that consists only of doubles.
 *
 * In a kernel, `SELV_IN(double, u)` is short for `SELV_IN(selv_f64, u)`, and SELV_AT() gives the value.
 *
 * The same two exist for floats as `selv_f32`, and for signed integers as `selv_i32` and `selv_i64`.
 * @{
 */

#define SELV_READY_MADE_(name, scalar, ENTRY) \
    typedef struct {                          \
        scalar value;                         \
    } name;                                   \
    typedef struct {                          \
        scalar at[SELV_MAX_SCALARS];          \
    } name##_vector;                          \
    SELV_RECORD(name, ENTRY(value));          \
    SELV_RECORD_(name##_vector, 0, ENTRY(at))
SELV_READY_MADE_(selv_f32, float, SELV_F32);
SELV_READY_MADE_(selv_f64, double, SELV_F64);
SELV_READY_MADE_(selv_i32, int32_t, SELV_I32);
SELV_READY_MADE_(selv_i64, int64_t, SELV_I64);

/* One of those records. NULL if there is none for this type. */
SELV_API const selv_record *selv_ready_made_record_(selv_type type, int vector);

/** @} */
#endif
