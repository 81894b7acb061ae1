/**
 * @file
 * Records: the description of an array's element.
 *
 *     typedef struct { double rho, u[3]; int32_t flag; } cell;
 *     SELV_RECORD(cell, SELV_F64(rho), SELV_F64(u), SELV_I32(flag));
 *
 * defines `cell_record` and the view types of `cell`. It belongs in a header, beside the struct. List
 * every member: one that is left out counts as padding, which copies and exchanges may drop.
 */
#ifndef SELVAGE_RECORD_H
#define SELVAGE_RECORD_H

#include <selvage/base.h>
#include <selvage/detail/each.h>
#include <selvage/view.h>

/** The most scalars in a record; `u[3]` is three. */
#define SELV_MAX_SCALARS 4096

typedef enum selv_type {
    SELV_TYPE_RECORD = 0, /**< a nested struct */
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

/** One member of a struct: a scalar, a nested record, or an array of either. Scalars must be aligned. */
typedef struct selv_field {
    const char *name;
    selv_type type;
    size_t offset;
    size_t size;                      /**< of the whole member, in bytes */
    const struct selv_record *record; /**< for SELV_TYPE_RECORD */
} selv_field;

/** SELV_RECORD() makes one; a program may also fill one in at run time. Arrays keep their own copy. */
typedef struct selv_record {
    const char *name;
    size_t size;      /**< of the struct; 0 marks the vector records below */
    size_t alignment; /**< of the struct: a gap this large is refused as a forgotten member. May be 0 */
    size_t field_count;
    const selv_field *fields; /**< in any order */
} selv_record;

/** The bytes of a record that a member takes up. All zero, it stands for the whole record. */
typedef struct selv_member {
    size_t offset, size;
} selv_member;

/** A member at a place known only at run time. Local and thread-safe. */
static inline selv_member selv_member_at(size_t offset, size_t size) {
    const selv_member member = {offset, size};
    return member;
}

/** The whole record, where a call takes a member. */
#define SELV_WHOLE selv_member_at(0, 0)

/** A member, or a part of one: `SELV_MEMBER(cell, u)`, `SELV_MEMBER(cell, u[axis])`. */
#define SELV_MEMBER(type, member) selv_member_at(offsetof(type, member), sizeof(((type *)0)->member))

/** A member and a box of an array. Of a nested one, `box` picks inner arrays and `member` applies to them. */
typedef struct selv_part {
    selv_member member;  /**< else all */
    const selv_box *box; /**< else all cells, ghosts included */
    int shallow;         /**< for hints: leave the inner arrays out */
} selv_part;
#define SELV_PART(...) SELV_LITERAL_(selv_part, __VA_ARGS__)

/** Describe the struct `type`, a typedef name, by up to 64 of the entries below. At file scope only. */
#define SELV_RECORD(type, ...)                       \
    SELV_EACH_(SELV_FIELD_CHECK_, type, __VA_ARGS__) \
    SELV_TRANSFERS_(type, __VA_ARGS__)               \
    SELV_RECORD_(type, sizeof(type), __VA_ARGS__)

/** A scalar member, or an array of up to three dimensions. A wrong size or kind does not compile. */
#define SELV_F32(member) (SCALAR_, SELV_TYPE_F32, float, NULL, member)
#define SELV_F64(member) (SCALAR_, SELV_TYPE_F64, double, NULL, member)
#define SELV_I8(member) (SCALAR_, SELV_TYPE_I8, int8_t, NULL, member)
#define SELV_I16(member) (SCALAR_, SELV_TYPE_I16, int16_t, NULL, member)
#define SELV_I32(member) (SCALAR_, SELV_TYPE_I32, int32_t, NULL, member)
#define SELV_I64(member) (SCALAR_, SELV_TYPE_I64, int64_t, NULL, member)
#define SELV_U8(member) (SCALAR_, SELV_TYPE_U8, uint8_t, NULL, member)
#define SELV_U16(member) (SCALAR_, SELV_TYPE_U16, uint16_t, NULL, member)
#define SELV_U32(member) (SCALAR_, SELV_TYPE_U32, uint32_t, NULL, member)
#define SELV_U64(member) (SCALAR_, SELV_TYPE_U64, uint64_t, NULL, member)
/** A member that is a struct with its own SELV_RECORD(), or an array of them. */
#define SELV_STRUCT(type, member) (STRUCT_, SELV_TYPE_RECORD, type, &type##_record, member)

#define SELV_RECORD_(type, bytes, ...)                                                                    \
    typedef SELV_VIEW_TYPE_(type, 0, ) type##_view_;                                                      \
    typedef SELV_VIEW_TYPE_(const type, 0, ) type##_const_view_;                                          \
    typedef SELV_VIEW_TYPE_(const type##_view_, 0, ) type##_nested_view_;                                 \
    typedef SELV_VIEW_TYPE_(type, 0, selv_rows_view rows;) type##_jagged_view_;                           \
    typedef SELV_VIEW_TYPE_(const type, 0, selv_rows_view rows;) type##_const_jagged_view_;               \
    SELV_UNUSED_ static const selv_field type##_fields_[] = {SELV_EACH_(SELV_FIELD_, type, __VA_ARGS__)}; \
    SELV_UNUSED_ static const selv_record type##_record = {#type, (bytes), SELV_ALIGNOF_(type),           \
                                                           SELV_COUNT_(__VA_ARGS__), type##_fields_}
#define SELV_FIELD_(type, kind, code, scalar, nested, member) \
    {#member, code, offsetof(type, member), sizeof(((type *)0)->member), nested},
#define SELV_FIELD_CHECK_(type, kind, code, scalar, nested, member)                  \
    SELV_STATIC_ASSERT_(SELV_KIND_(((type *)0)->member) == SELV_KIND_(*(scalar *)0), \
                        #type "." #member " is not made of " #scalar);

/* Loading and storing a whole element, scalar by scalar. The pointer parameters only check the view's type.
 */
#define SELV_TRANSFERS_(type, ...)                                                                      \
    SELV_INLINE void type##_transfer_(const selv_spot_ selv_at_, int64_t selv_base_, type *selv_value_, \
                                      int selv_store_){                                                 \
        SELV_EACH_(SELV_FIELD_TRANSFER_, type, __VA_ARGS__)} SELV_UNUSED_ SELV_INLINE type              \
        type##_load_(const selv_spot_ selv_at_, SELV_UNUSED_ const type *selv_of_) {                    \
        type selv_value_;                                                                               \
        type##_transfer_(selv_at_, 0, &selv_value_, 0);                                                 \
        return selv_value_;                                                                             \
    }                                                                                                   \
    SELV_UNUSED_ SELV_INLINE void type##_store_(const selv_spot_ selv_at_, SELV_UNUSED_ type *selv_of_, \
                                                type selv_value_) {                                     \
        type##_transfer_(selv_at_, 0, &selv_value_, 1);                                                 \
    }
#define SELV_FIELD_TRANSFER_(type, kind, code, scalar, nested, member)                              \
    SELV_UNROLL                                                                                     \
    for (size_t selv_c_ = 0; selv_c_ < sizeof selv_value_->member; selv_c_ += sizeof(scalar)) {     \
        typedef SELV_INNERMOST_(selv_value_->member) selv_one_;                                     \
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

/* The type of an object's innermost elements; their size and whether they are floating-point, as a number. */
#ifdef __cplusplus
template <class T> struct selv_innermost_ { typedef T type; };
template <class T, size_t n> struct selv_innermost_<T[n]> : selv_innermost_<T> {};
template <class T> struct selv_kind_ { static constexpr size_t value = 2 * sizeof(T); };
template <> struct selv_kind_<float> { static constexpr size_t value = 2 * sizeof(float) + 1; };
template <> struct selv_kind_<double> { static constexpr size_t value = 2 * sizeof(double) + 1; };
#define SELV_INNERMOST_(object) selv_innermost_<SELV_TYPEOF_(object)>::type
#define SELV_KIND_(object) selv_kind_<SELV_INNERMOST_(object)>::value
#define SELV_ALIGNOF_ alignof
#else
/* The type class 5 is a pointer's, to which an array decays. */
#define SELV_ELEMENT_(x) (*__builtin_choose_expr(__builtin_classify_type(x) == 5, x, &(x)))
#define SELV_INNERMOST_(object) __typeof__(SELV_ELEMENT_(SELV_ELEMENT_(SELV_ELEMENT_(object))))
#define SELV_KIND_OF_(x) (2 * sizeof(x) + _Generic((x), float : 1, double : 1, default : 0))
#define SELV_KIND_(object) SELV_KIND_OF_(*(SELV_INNERMOST_(object) *)0)
#define SELV_ALIGNOF_ _Alignof
#endif

/**
 * Ready-made records. `selv_f64` has the one member `value`. `selv_f64_vector` has `at[q]`, for as many
 * components as the array was created with; as a kernel's parameter it accepts any record that consists
 * of doubles alone. Likewise for f32, i32 and i64.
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

#endif
