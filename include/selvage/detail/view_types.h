/* The typed views that SELV_RECORD() defines. */
#ifndef SELVAGE_DETAIL_VIEW_TYPES_H
#define SELVAGE_DETAIL_VIEW_TYPES_H

#include <selvage/detail/address.h>
#include <selvage/detail/each.h>

#ifndef SELV_OWN_BUILD_
#pragma GCC system_header
#endif

/* A plain number stands for its ready-made record. The last two are int32_t and int64_t at run time. */
#define SELV_RECORD_OF_(type) SELV_RECORD_OF_NOW_(SELV_SECOND_(SELV_DROP_##type, type))
#define SELV_RECORD_OF_NOW_(type) SELV_RECORD_OF_BARE_(type)
#define SELV_DROP_const ~,
#define SELV_RECORD_OF_BARE_(type) SELV_SECOND_(SELV_PLAIN_##type, type)
#define SELV_PLAIN_float ~, selv_f32
#define SELV_PLAIN_double ~, selv_f64
#define SELV_PLAIN_int ~, selv_i32
#define SELV_PLAIN_int32_t ~, selv_i32
#define SELV_PLAIN_int64_t ~, selv_i64
#define SELV_PLAIN_selv_int32_ ~, selv_i32
#define SELV_PLAIN_selv_int64_ ~, selv_i64
#define SELV_OF_RECORD_(type, suffix) SELV_JOIN_(SELV_RECORD_OF_(type), _, suffix)
#define SELV_DESCRIPTION_OF_(type) (&SELV_OF_RECORD_(type, record))

/* The two pointers are never read: their types carry the record and the constants. */
#define SELV_VIEW_MEMBERS_(record, known, more) \
    selv_view view;                             \
    more selv_cursor_ cursor_;                  \
    record *type_;                              \
    char(*known_)[1 + (known)];
#define SELV_VIEW_TYPE_(record, known, more)    \
    struct {                                    \
        SELV_VIEW_MEMBERS_(record, known, more) \
    }

/* A writable view and a read-only one, for which the first can be passed. */
#ifdef __cplusplus
#define SELV_VIEW_PAIR_(type, writable, constant, more)        \
    struct constant {                                          \
        SELV_VIEW_MEMBERS_(const type, 0, more)                \
    };                                                         \
    struct writable {                                          \
        SELV_VIEW_MEMBERS_(type, 0, more)                      \
        SELV_METHOD_ operator constant() const {               \
            constant selv_same_;                               \
            SELV_BYTES_(&selv_same_, this, sizeof selv_same_); \
            return selv_same_;                                 \
        }                                                      \
    };
/* Unlike a typedef, a struct may be named before it is known. */
#define SELV_MARK_RECORD_(type)                               \
    struct type##_views_ {                                    \
        typedef char described_;                              \
        typedef type##_view_ view_;                           \
        typedef type##_const_view_ const_view_;               \
        typedef type##_nested_view_ nested_view_;             \
        typedef type##_jagged_view_ jagged_view_;             \
        typedef type##_const_jagged_view_ const_jagged_view_; \
        typedef type##_scatter_view_ scatter_view_;           \
    };
#else
#define SELV_VIEW_PAIR_(type, writable, constant, more) \
    typedef SELV_VIEW_TYPE_(type, 0, more) writable;    \
    typedef union __attribute__((transparent_union)) {  \
        SELV_VIEW_TYPE_(const type, 0, more);           \
        writable writable_;                             \
    } constant;
/* Unlike a typedef, both of these may be named before they are known. */
#define SELV_MARK_RECORD_(type)                        \
    extern const char type##_is_described_[1];         \
    struct type##_views_ {                             \
        type##_view_ *view_;                           \
        type##_const_view_ *const_view_;               \
        type##_nested_view_ *nested_view_;             \
        type##_jagged_view_ *jagged_view_;             \
        type##_const_jagged_view_ *const_jagged_view_; \
        type##_scatter_view_ *scatter_view_;           \
    };
#endif

/* A scatter view has no `type_`, so that the plain accessors do not compile. */
#define SELV_VIEW_TYPES_(type)                                                                  \
    SELV_VIEW_PAIR_(type, type##_view_, type##_const_view_, )                                   \
    SELV_VIEW_PAIR_(type, type##_jagged_view_, type##_const_jagged_view_, selv_rows_view rows;) \
    typedef SELV_VIEW_TYPE_(const type##_view_, 0, ) type##_nested_view_;                       \
    typedef union {                                                                             \
        type##_view_ needs_SELV_SCATTER_;                                                       \
        selv_view view;                                                                         \
    } type##_scatter_view_;                                                                     \
    SELV_MARK_RECORD_(type)

/* Defines `name` as one of a record's views. A struct without a record gets one error, and then a view with
 * which the rest of the kernel compiles. */
#define SELV_NEEDS_RECORD_(record) \
    "a kernel takes an array of " #record ", so SELV_RECORD(" #record ", ...) has to come before it"
#define SELV_ANY_VIEW_(record) \
    SELV_VIEW_TYPE_(record, 0, selv_rows_view rows; SELV_VIEW_TYPE_(record, 0, ) needs_SELV_SCATTER_;)
#ifdef __cplusplus
template <class Views, class Record, class = char> struct selv_views_or_any_ {
    typedef long described_;
    struct view_ {
        SELV_VIEW_MEMBERS_(Record, 0, )
    };
    struct jagged_view_ {
        SELV_VIEW_MEMBERS_(Record, 0, selv_rows_view rows;)
    };
    struct scatter_view_ {
        view_ needs_SELV_SCATTER_;
    };
    typedef view_ const_view_, nested_view_;
    typedef jagged_view_ const_jagged_view_;
};
template <class Views, class Record>
struct selv_views_or_any_<Views, Record, typename Views::described_> : Views {};
#define SELV_NAME_VIEW_(record, kind, name)                                           \
    typedef selv_views_or_any_<struct record##_views_, record> name##views_;          \
    static_assert(sizeof(name##views_::described_) == 1, SELV_NEEDS_RECORD_(record)); \
    typedef name##views_::kind name;
template <class Views> constexpr const struct selv_record *selv_record_with_(const Views *) {
    return nullptr;
}
#define SELV_FIND_RECORD_(record) selv_record_with_((const record##_views_ *)0)
#define SELV_OFFER_RECORD_(type)                                                                \
    ;                                                                                           \
    SELV_UNUSED_ static constexpr const selv_record *selv_record_with_(const type##_views_ *) { \
        return &type##_record;                                                                  \
    }                                                                                           \
    static_assert(true, "")
#elif defined(SELV_OPENCL_)
#define SELV_NAME_VIEW_(record, kind, name) typedef record##_##kind name;
#else
#define SELV_FIND_RECORD_(record) (&record##_record)
#define SELV_OFFER_RECORD_(type)
#define SELV_LACKS_RECORD_(record) \
    __builtin_types_compatible_p(__typeof__(record##_is_described_), const char[2])
#define SELV_NAME_VIEW_(record, kind, name)                                                 \
    extern const char record##_is_described_[];                                             \
    static const selv_record record##_record;                                               \
    _Static_assert(!SELV_LACKS_RECORD_(record), SELV_NEEDS_RECORD_(record));                \
    struct name {                                                                           \
        SELV_ANY_VIEW_(record) * kind;                                                      \
    };                                                                                      \
    typedef __typeof__(*__builtin_choose_expr(SELV_LACKS_RECORD_(record), (struct name *)0, \
                                              (struct record##_views_ *)0)                  \
                            ->kind) name;
#endif

#endif
