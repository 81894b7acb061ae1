/* Applies a macro to each of up to 64 tuples: SELV_EACH_(F, x, (a, b), (c, d)) is F(x, a, b) F(x, c, d). */
#ifndef SELVAGE_DETAIL_EACH_H
#define SELVAGE_DETAIL_EACH_H

/* A compiler then leaves these macros out of its account of an error in a kernel, which would fill hundreds
 * of lines. The other headers of macros do the same. Selvage's own build wants their warnings. */
#ifndef SELV_OWN_BUILD_
#pragma GCC system_header
#endif

#define SELV_OPEN_(...) __VA_ARGS__
#define SELV_CALL_(f, ...) f(__VA_ARGS__)
#define SELV_ONE_(f, x, tuple) SELV_CALL_(f, x, SELV_OPEN_ tuple)
#define SELV_JOIN_(a, b, c) SELV_JOIN_NOW_(a, b, c)
#define SELV_JOIN_NOW_(a, b, c) a##b##c
#define SELV_EACH_(f, x, ...) SELV_MAP_(SELV_ONE_, f, x, __VA_ARGS__)
/* SELV_MAP_(O, f, x, a, b) is O(f, x, a) O(f, x, b). */
#define SELV_MAP_(o, f, x, ...) SELV_JOIN_(SELV_EACH_, SELV_COUNT_(__VA_ARGS__), _)(o, f, x, __VA_ARGS__)

/* The second argument, once any commas in the first have come out. */
#define SELV_SECOND_(...) SELV_SECOND_NOW_(__VA_ARGS__, ~)
#define SELV_SECOND_NOW_(first, second, ...) second

#define SELV_COUNT_(...)                                                                                    \
    SELV_PICK_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, 46, 45, \
               44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22,  \
               21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define SELV_PICK_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19,     \
                   a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, a34, a35, a36, a37, \
                   a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50, a51, a52, a53, a54, a55, \
                   a56, a57, a58, a59, a60, a61, a62, a63, a64, n, ...)                                      \
    n

#define SELV_EACH_1_(o, f, x, t) o(f, x, t)
#define SELV_EACH_2_(o, f, x, t, ...) o(f, x, t) SELV_EACH_1_(o, f, x, __VA_ARGS__)
#define SELV_EACH_3_(o, f, x, t, ...) o(f, x, t) SELV_EACH_2_(o, f, x, __VA_ARGS__)
#define SELV_EACH_4_(o, f, x, t, ...) o(f, x, t) SELV_EACH_3_(o, f, x, __VA_ARGS__)
#define SELV_EACH_5_(o, f, x, t, ...) o(f, x, t) SELV_EACH_4_(o, f, x, __VA_ARGS__)
#define SELV_EACH_6_(o, f, x, t, ...) o(f, x, t) SELV_EACH_5_(o, f, x, __VA_ARGS__)
#define SELV_EACH_7_(o, f, x, t, ...) o(f, x, t) SELV_EACH_6_(o, f, x, __VA_ARGS__)
#define SELV_EACH_8_(o, f, x, t, ...) o(f, x, t) SELV_EACH_7_(o, f, x, __VA_ARGS__)
#define SELV_EACH_9_(o, f, x, t, ...) o(f, x, t) SELV_EACH_8_(o, f, x, __VA_ARGS__)
#define SELV_EACH_10_(o, f, x, t, ...) o(f, x, t) SELV_EACH_9_(o, f, x, __VA_ARGS__)
#define SELV_EACH_11_(o, f, x, t, ...) o(f, x, t) SELV_EACH_10_(o, f, x, __VA_ARGS__)
#define SELV_EACH_12_(o, f, x, t, ...) o(f, x, t) SELV_EACH_11_(o, f, x, __VA_ARGS__)
#define SELV_EACH_13_(o, f, x, t, ...) o(f, x, t) SELV_EACH_12_(o, f, x, __VA_ARGS__)
#define SELV_EACH_14_(o, f, x, t, ...) o(f, x, t) SELV_EACH_13_(o, f, x, __VA_ARGS__)
#define SELV_EACH_15_(o, f, x, t, ...) o(f, x, t) SELV_EACH_14_(o, f, x, __VA_ARGS__)
#define SELV_EACH_16_(o, f, x, t, ...) o(f, x, t) SELV_EACH_15_(o, f, x, __VA_ARGS__)
#define SELV_EACH_17_(o, f, x, t, ...) o(f, x, t) SELV_EACH_16_(o, f, x, __VA_ARGS__)
#define SELV_EACH_18_(o, f, x, t, ...) o(f, x, t) SELV_EACH_17_(o, f, x, __VA_ARGS__)
#define SELV_EACH_19_(o, f, x, t, ...) o(f, x, t) SELV_EACH_18_(o, f, x, __VA_ARGS__)
#define SELV_EACH_20_(o, f, x, t, ...) o(f, x, t) SELV_EACH_19_(o, f, x, __VA_ARGS__)
#define SELV_EACH_21_(o, f, x, t, ...) o(f, x, t) SELV_EACH_20_(o, f, x, __VA_ARGS__)
#define SELV_EACH_22_(o, f, x, t, ...) o(f, x, t) SELV_EACH_21_(o, f, x, __VA_ARGS__)
#define SELV_EACH_23_(o, f, x, t, ...) o(f, x, t) SELV_EACH_22_(o, f, x, __VA_ARGS__)
#define SELV_EACH_24_(o, f, x, t, ...) o(f, x, t) SELV_EACH_23_(o, f, x, __VA_ARGS__)
#define SELV_EACH_25_(o, f, x, t, ...) o(f, x, t) SELV_EACH_24_(o, f, x, __VA_ARGS__)
#define SELV_EACH_26_(o, f, x, t, ...) o(f, x, t) SELV_EACH_25_(o, f, x, __VA_ARGS__)
#define SELV_EACH_27_(o, f, x, t, ...) o(f, x, t) SELV_EACH_26_(o, f, x, __VA_ARGS__)
#define SELV_EACH_28_(o, f, x, t, ...) o(f, x, t) SELV_EACH_27_(o, f, x, __VA_ARGS__)
#define SELV_EACH_29_(o, f, x, t, ...) o(f, x, t) SELV_EACH_28_(o, f, x, __VA_ARGS__)
#define SELV_EACH_30_(o, f, x, t, ...) o(f, x, t) SELV_EACH_29_(o, f, x, __VA_ARGS__)
#define SELV_EACH_31_(o, f, x, t, ...) o(f, x, t) SELV_EACH_30_(o, f, x, __VA_ARGS__)
#define SELV_EACH_32_(o, f, x, t, ...) o(f, x, t) SELV_EACH_31_(o, f, x, __VA_ARGS__)
#define SELV_EACH_33_(o, f, x, t, ...) o(f, x, t) SELV_EACH_32_(o, f, x, __VA_ARGS__)
#define SELV_EACH_34_(o, f, x, t, ...) o(f, x, t) SELV_EACH_33_(o, f, x, __VA_ARGS__)
#define SELV_EACH_35_(o, f, x, t, ...) o(f, x, t) SELV_EACH_34_(o, f, x, __VA_ARGS__)
#define SELV_EACH_36_(o, f, x, t, ...) o(f, x, t) SELV_EACH_35_(o, f, x, __VA_ARGS__)
#define SELV_EACH_37_(o, f, x, t, ...) o(f, x, t) SELV_EACH_36_(o, f, x, __VA_ARGS__)
#define SELV_EACH_38_(o, f, x, t, ...) o(f, x, t) SELV_EACH_37_(o, f, x, __VA_ARGS__)
#define SELV_EACH_39_(o, f, x, t, ...) o(f, x, t) SELV_EACH_38_(o, f, x, __VA_ARGS__)
#define SELV_EACH_40_(o, f, x, t, ...) o(f, x, t) SELV_EACH_39_(o, f, x, __VA_ARGS__)
#define SELV_EACH_41_(o, f, x, t, ...) o(f, x, t) SELV_EACH_40_(o, f, x, __VA_ARGS__)
#define SELV_EACH_42_(o, f, x, t, ...) o(f, x, t) SELV_EACH_41_(o, f, x, __VA_ARGS__)
#define SELV_EACH_43_(o, f, x, t, ...) o(f, x, t) SELV_EACH_42_(o, f, x, __VA_ARGS__)
#define SELV_EACH_44_(o, f, x, t, ...) o(f, x, t) SELV_EACH_43_(o, f, x, __VA_ARGS__)
#define SELV_EACH_45_(o, f, x, t, ...) o(f, x, t) SELV_EACH_44_(o, f, x, __VA_ARGS__)
#define SELV_EACH_46_(o, f, x, t, ...) o(f, x, t) SELV_EACH_45_(o, f, x, __VA_ARGS__)
#define SELV_EACH_47_(o, f, x, t, ...) o(f, x, t) SELV_EACH_46_(o, f, x, __VA_ARGS__)
#define SELV_EACH_48_(o, f, x, t, ...) o(f, x, t) SELV_EACH_47_(o, f, x, __VA_ARGS__)
#define SELV_EACH_49_(o, f, x, t, ...) o(f, x, t) SELV_EACH_48_(o, f, x, __VA_ARGS__)
#define SELV_EACH_50_(o, f, x, t, ...) o(f, x, t) SELV_EACH_49_(o, f, x, __VA_ARGS__)
#define SELV_EACH_51_(o, f, x, t, ...) o(f, x, t) SELV_EACH_50_(o, f, x, __VA_ARGS__)
#define SELV_EACH_52_(o, f, x, t, ...) o(f, x, t) SELV_EACH_51_(o, f, x, __VA_ARGS__)
#define SELV_EACH_53_(o, f, x, t, ...) o(f, x, t) SELV_EACH_52_(o, f, x, __VA_ARGS__)
#define SELV_EACH_54_(o, f, x, t, ...) o(f, x, t) SELV_EACH_53_(o, f, x, __VA_ARGS__)
#define SELV_EACH_55_(o, f, x, t, ...) o(f, x, t) SELV_EACH_54_(o, f, x, __VA_ARGS__)
#define SELV_EACH_56_(o, f, x, t, ...) o(f, x, t) SELV_EACH_55_(o, f, x, __VA_ARGS__)
#define SELV_EACH_57_(o, f, x, t, ...) o(f, x, t) SELV_EACH_56_(o, f, x, __VA_ARGS__)
#define SELV_EACH_58_(o, f, x, t, ...) o(f, x, t) SELV_EACH_57_(o, f, x, __VA_ARGS__)
#define SELV_EACH_59_(o, f, x, t, ...) o(f, x, t) SELV_EACH_58_(o, f, x, __VA_ARGS__)
#define SELV_EACH_60_(o, f, x, t, ...) o(f, x, t) SELV_EACH_59_(o, f, x, __VA_ARGS__)
#define SELV_EACH_61_(o, f, x, t, ...) o(f, x, t) SELV_EACH_60_(o, f, x, __VA_ARGS__)
#define SELV_EACH_62_(o, f, x, t, ...) o(f, x, t) SELV_EACH_61_(o, f, x, __VA_ARGS__)
#define SELV_EACH_63_(o, f, x, t, ...) o(f, x, t) SELV_EACH_62_(o, f, x, __VA_ARGS__)
#define SELV_EACH_64_(o, f, x, t, ...) o(f, x, t) SELV_EACH_63_(o, f, x, __VA_ARGS__)

#endif
