/* Finds the usual mistakes in a kernel's declaration. Such a kernel expands to one error, and to just enough
 * for its body and its callers to compile. */
#ifndef SELVAGE_DETAIL_MISUSE_H
#define SELVAGE_DETAIL_MISUSE_H

#include <selvage/detail/parameters.h>

#ifndef SELV_OWN_BUILD_
#pragma GCC system_header
#endif

#define SELV_FINDS_(...) ~, 1,
#define SELV_IS_LIST_(x) SELV_SECOND_(SELV_FINDS_ x, 0)
#define SELV_PASTE_(a, b) SELV_JOIN_(a, b, )
#define SELV_IF_(condition, yes, no) SELV_PASTE_(SELV_IF_, condition)(yes, no)
#define SELV_IF_0(yes, no) no
#define SELV_IF_1(yes, no) yes

/* What was written in the place of a parameter: a TUPLE_, TWO_ without a comma, NOTHING_, or a PLAIN_
 * declaration. */
#define SELV_FORM_(x) SELV_IF_(SELV_IS_LIST_(x), SELV_FORM_OF_LIST_, SELV_FORM_OF_OTHER_)(x)
#define SELV_FORM_OF_LIST_(x) SELV_IF_(SELV_IS_LIST_(SELV_NOTHING_ x), TWO_, TUPLE_)
#define SELV_FORM_OF_OTHER_(x) SELV_IF_(SELV_IS_LIST_(x()), NOTHING_, PLAIN_)

/* A tuple of a plain number is SOUND_, has its type and its name SWAPPED_, or is an array with a STAR_. */
#define SELV_STATE_(kind, access, a, b, type, name)        \
    SELV_IF_(SELV_IS_NUMBER_(SELV_PLAIN_##name), SWAPPED_, \
             SELV_IF_(SELV_IS_ARRAY_(kind), SELV_STATE_OF_, SELV_SOUND_)(b))
#define SELV_IS_NUMBER_(...) SELV_THIRD_(__VA_ARGS__, 1, 0)
#define SELV_IS_ARRAY_(kind) SELV_SECOND_(SELV_HAS_RECORD_##kind, 0)
#define SELV_HAS_RECORD_ARRAY_ ~, 1
#define SELV_HAS_RECORD_SCATTER_ ~, 1
#define SELV_HAS_RECORD_JAGGED_ ~, 1
#define SELV_SOUND_(b) SOUND_
#define SELV_STATE_OF_(record) SELV_IF_(SELV_IS_LIST_(SELV_THIRD_(SELV_CUT_##record, , )()), SOUND_, STAR_)
#define SELV_CUT_selv_f32 ~, selv_f32,
#define SELV_CUT_selv_f64 ~, selv_f64,
#define SELV_CUT_selv_i32 ~, selv_i32,
#define SELV_CUT_selv_i64 ~, selv_i64,
#define SELV_THIRD_(...) SELV_THIRD_NOW_(__VA_ARGS__, ~)
#define SELV_THIRD_NOW_(first, second, third, ...) third

/* Each mistake adds a comma and its name. */
#define SELV_MISTAKE_IN_(unused, name, x) SELV_PASTE_(SELV_MISTAKE_IN_, SELV_FORM_(x))(x)
#define SELV_MISTAKE_IN_TUPLE_(x) SELV_PASTE_(SELV_MISTAKE_IF_, SELV_STATE_ x)
#define SELV_MISTAKE_IF_SOUND_
#define SELV_MISTAKE_IF_SWAPPED_ , SWAPPED_
#define SELV_MISTAKE_IF_STAR_ , STAR_
#define SELV_MISTAKE_IN_TWO_(x) , NO_COMMA_
#define SELV_MISTAKE_IN_NOTHING_(x) , EMPTY_
#define SELV_MISTAKE_IN_PLAIN_(x) , NO_MACRO_
#define SELV_MISTAKE_IN_INDICES_(count, indices) \
    SELV_IF_(SELV_IS_LIST_(indices), SELV_MISTAKE_IN_COUNT_, SELV_MISTAKE_IN_BARE_)(count, indices)
#define SELV_MISTAKE_IN_BARE_(count, indices) , BARE_INDICES_
#define SELV_MISTAKE_IN_COUNT_(count, indices)                                                           \
    SELV_SECOND_(SELV_CALL_(SELV_IF_PARAMETER_, SELV_OPEN_ indices, ~),                                  \
                 SELV_SECOND_(SELV_JOIN_(SELV_INDICES_, count, SELV_COUNT_ indices), SELV_WRONG_COUNT_)) \
    ()
#define SELV_INDICES_11 ~, SELV_NOTHING_
#define SELV_INDICES_22 ~, SELV_NOTHING_
#define SELV_INDICES_33 ~, SELV_NOTHING_
#define SELV_INDICES_44 ~, SELV_NOTHING_
#define SELV_INDICES_55 ~, SELV_NOTHING_
#define SELV_INDICES_66 ~, SELV_NOTHING_
/* A parameter in the place of the indices starts with its kind. */
#define SELV_IF_PARAMETER_(first, ...) SELV_STARTS_WITH_##first
#define SELV_STARTS_WITH_ARRAY_ ~, SELV_NO_INDICES_
#define SELV_STARTS_WITH_SCATTER_ SELV_STARTS_WITH_ARRAY_
#define SELV_STARTS_WITH_JAGGED_ SELV_STARTS_WITH_ARRAY_
#define SELV_STARTS_WITH_VALUE_ SELV_STARTS_WITH_ARRAY_
#define SELV_STARTS_WITH_NUMBER_ SELV_STARTS_WITH_ARRAY_
#define SELV_STARTS_WITH_CUSTOM_ SELV_STARTS_WITH_ARRAY_
#define SELV_STARTS_WITH_SUMS_ SELV_STARTS_WITH_ARRAY_
#define SELV_STARTS_WITH_SCRATCH_ SELV_STARTS_WITH_ARRAY_
#define SELV_WRONG_COUNT_() , WRONG_COUNT_
#define SELV_NO_INDICES_() , NO_INDICES_

/* `count` is the number of names that `indices` has to have. */
#define SELV_MISTAKE_(count, indices, ...)                                                                 \
    SELV_SECOND_(~SELV_MISTAKE_IN_INDICES_(count, indices) SELV_MAP_(SELV_MISTAKE_IN_, ~, ~, __VA_ARGS__), \
                 NONE_)
#define SELV_KERNEL_(style, axes, count, name, indices, threads, tile, ...)    \
    SELV_PASTE_(SELV_KERNEL_WITH_, SELV_MISTAKE_(count, indices, __VA_ARGS__)) \
    (style, axes, name, indices, threads, tile, __VA_ARGS__)
#define SELV_DECLARATION_(axes, name, ...) \
    SELV_SECOND_(~SELV_MAP_(SELV_BAD_DECLARATION_, ~, ~, __VA_ARGS__), SELV_DECLARE_)(axes, name, __VA_ARGS__)
#define SELV_BAD_DECLARATION_(unused, name, x) \
    SELV_SECOND_(SELV_PASTE_(SELV_GOOD_, SELV_FORM_(x)), SELV_FAILS_DECLARATION_)()
#define SELV_GOOD_TUPLE_ ~, SELV_NOTHING_
#define SELV_FAILS_DECLARATION_() , SELV_DECLARATION_FAILS_
#define SELV_DECLARATION_FAILS_(axes, name, ...)                              \
    SELV_COMPLAIN_(name, write each parameter with a macro such as SELV_IN or \
                             SELV_ARG and put one comma between two of them)

#ifdef __cplusplus
#define SELV_ANY_ARGUMENTS_ ...
#else
#define SELV_ANY_ARGUMENTS_
#endif
#define SELV_PRAGMA_(...) _Pragma(#__VA_ARGS__)
#define SELV_ERROR_(text) SELV_PRAGMA_(GCC error text)
#define SELV_QUOTE_(...) #__VA_ARGS__
/* The messages are tokens, whose spacing counts. */
/* clang-format off */
#define SELV_COMPLAIN_(name, ...) \
    SELV_ERROR_(SELV_QUOTE_(the kernel name is not valid: __VA_ARGS__)) selv_status name(SELV_ANY_ARGUMENTS_)

/* The part of each parameter that can be made out. */
#define SELV_RECOVER_(part, name, x) SELV_PASTE_(SELV_RECOVER_, SELV_FORM_(x))(part, name, x)
#define SELV_RECOVER_TUPLE_(part, name, x) SELV_OPEN_PART_(part, name, SELV_PASTE_(SELV_MEND_, SELV_STATE_ x) x)
#define SELV_MEND_SOUND_(...) (__VA_ARGS__)
#define SELV_MEND_STAR_(kind, access, a, b, type, name) (kind, access, a, SELV_SECOND_(SELV_CUT_##b), type, name)
#define SELV_MEND_SWAPPED_(kind, access, a, b, type, name) \
    SELV_IF_(SELV_IS_ARRAY_(kind), (kind, access, a, SELV_RECORD_OF_(name), type, b), (kind, access, a, b, name, type))
#define SELV_RECOVER_TWO_(part, name, x) SELV_RECOVER_BOTH_(part, name, SELV_SPLIT_ x)
#define SELV_SPLIT_(...) (__VA_ARGS__),
#define SELV_RECOVER_BOTH_(...) SELV_RECOVER_PAIR_(__VA_ARGS__)
#define SELV_RECOVER_PAIR_(part, name, x, y) SELV_OPEN_PART_(part, name, x) SELV_OPEN_PART_(part, name, y)
#define SELV_RECOVER_NOTHING_ SELV_NOTHING_
#define SELV_RECOVER_PLAIN_(part, name, x) SELV_PLAIN_IN_##part(x)
#define SELV_PLAIN_IN_TYPES_ SELV_NOTHING_
#define SELV_PLAIN_IN_TAKE_(x) , SELV_UNUSED_ x
#define SELV_AS_INDEX_(unused, name, x) , SELV_UNUSED_ int64_t x
#define SELV_RECOVER_INDEX_(part, name, x) \
    SELV_IF_(SELV_IS_LIST_(x), SELV_RECOVER_, SELV_AS_INDEX_)(part, name, x)

#define SELV_RECOVERED_(name, first, recover, ...)      \
    ;                                                   \
    SELV_MAP_(SELV_RECOVER_, TYPES_, name, __VA_ARGS__) \
    SELV_UNUSED_ SELV_INLINE void name##_body_(SELV_OPEN_ first SELV_MAP_(recover, TAKE_, name, __VA_ARGS__))

#define SELV_KERNEL_WITH_NONE_ SELV_DEFINE_
#define SELV_KERNEL_WITH_NO_COMMA_(style, axes, name, indices, threads, tile, ...) \
    SELV_COMPLAIN_(name, a comma is missing between two parameters)                \
    SELV_RECOVERED_(name, (SELV_##style##axes##_ indices), SELV_RECOVER_, __VA_ARGS__)
#define SELV_KERNEL_WITH_EMPTY_(style, axes, name, indices, threads, tile, ...)       \
    SELV_COMPLAIN_(name, it needs at least one parameter and no comma after the last) \
    SELV_RECOVERED_(name, (SELV_##style##axes##_ indices), SELV_RECOVER_, __VA_ARGS__)
#define SELV_KERNEL_WITH_NO_MACRO_(style, axes, name, indices, threads, tile, ...)                               \
    SELV_COMPLAIN_(name, write each parameter with a macro such as SELV_ARG for a value or SELV_IN for an array) \
    SELV_RECOVERED_(name, (SELV_##style##axes##_ indices), SELV_RECOVER_, __VA_ARGS__)
#define SELV_KERNEL_WITH_SWAPPED_(style, axes, name, indices, threads, tile, ...) \
    SELV_COMPLAIN_(name, the type of a parameter has to come first)               \
    SELV_RECOVERED_(name, (SELV_##style##axes##_ indices), SELV_RECOVER_, __VA_ARGS__)
#define SELV_KERNEL_WITH_STAR_(style, axes, name, indices, threads, tile, ...)      \
    SELV_COMPLAIN_(name, give the type of the elements of an array without a star) \
    SELV_RECOVERED_(name, (SELV_##style##axes##_ indices), SELV_RECOVER_, __VA_ARGS__)
#define SELV_KERNEL_WITH_BARE_INDICES_(style, axes, name, indices, threads, tile, ...)   \
    SELV_COMPLAIN_(name, put parentheses around each index list such as (i, j) or (team)) \
    SELV_RECOVERED_(name, (SELV_##style##1_(indices)), SELV_RECOVER_INDEX_, __VA_ARGS__)
#define SELV_KERNEL_WITH_WRONG_COUNT_(style, axes, name, indices, threads, tile, ...)              \
    SELV_COMPLAIN_(name, the list indices does not have one index for each of its axes dimensions) \
    SELV_RECOVERED_(name, (SELV_UNUSED_ int selv_none_ SELV_INDICES_OF_ indices), SELV_RECOVER_, __VA_ARGS__)
#define SELV_KERNEL_WITH_SEVEN_AXES_(name, indices, ...)   \
    SELV_COMPLAIN_(name, a kernel has at most 6 dimensions) \
    SELV_RECOVERED_(name, (SELV_UNUSED_ int selv_none_ SELV_INDICES_OF_ indices), SELV_RECOVER_, __VA_ARGS__)
#define SELV_INDICES_OF_(...) SELV_MAP_(SELV_AS_INDEX_, ~, ~, __VA_ARGS__)
#define SELV_KERNEL_WITH_NO_INDICES_(style, axes, name, indices, threads, tile, ...) \
    SELV_COMPLAIN_(name, a list such as (i, j) has to come before its parameters)     \
    SELV_RECOVERED_(name, (SELV_CELLS_6_(i, j, k, l, m, n)), SELV_RECOVER_, indices, __VA_ARGS__)
/* clang-format on */

#endif
