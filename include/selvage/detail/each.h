/* Applies a macro to each of up to 64 tuples: SELV_EACH_(F, x, (a, b), (c, d)) is F(x, a, b) F(x, c, d). */
#ifndef SELVAGE_DETAIL_EACH_H
#define SELVAGE_DETAIL_EACH_H

#define SELV_OPEN_(...) __VA_ARGS__
#define SELV_CALL_(f, ...) f(__VA_ARGS__)
#define SELV_ONE_(f, x, tuple) SELV_CALL_(f, x, SELV_OPEN_ tuple)
#define SELV_JOIN_(a, b, c) SELV_JOIN_NOW_(a, b, c)
#define SELV_JOIN_NOW_(a, b, c) a##b##c
#define SELV_EACH_(f, x, ...) SELV_JOIN_(SELV_EACH_, SELV_COUNT_(__VA_ARGS__), _)(f, x, __VA_ARGS__)

#define SELV_COUNT_(...)                                                                                    \
    SELV_PICK_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, 46, 45, \
               44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22,  \
               21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define SELV_PICK_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19,     \
                   a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, a34, a35, a36, a37, \
                   a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50, a51, a52, a53, a54, a55, \
                   a56, a57, a58, a59, a60, a61, a62, a63, a64, n, ...)                                      \
    n

#define SELV_EACH_1_(f, x, t) SELV_ONE_(f, x, t)
#define SELV_EACH_2_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_1_(f, x, __VA_ARGS__)
#define SELV_EACH_3_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_2_(f, x, __VA_ARGS__)
#define SELV_EACH_4_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_3_(f, x, __VA_ARGS__)
#define SELV_EACH_5_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_4_(f, x, __VA_ARGS__)
#define SELV_EACH_6_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_5_(f, x, __VA_ARGS__)
#define SELV_EACH_7_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_6_(f, x, __VA_ARGS__)
#define SELV_EACH_8_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_7_(f, x, __VA_ARGS__)
#define SELV_EACH_9_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_8_(f, x, __VA_ARGS__)
#define SELV_EACH_10_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_9_(f, x, __VA_ARGS__)
#define SELV_EACH_11_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_10_(f, x, __VA_ARGS__)
#define SELV_EACH_12_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_11_(f, x, __VA_ARGS__)
#define SELV_EACH_13_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_12_(f, x, __VA_ARGS__)
#define SELV_EACH_14_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_13_(f, x, __VA_ARGS__)
#define SELV_EACH_15_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_14_(f, x, __VA_ARGS__)
#define SELV_EACH_16_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_15_(f, x, __VA_ARGS__)
#define SELV_EACH_17_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_16_(f, x, __VA_ARGS__)
#define SELV_EACH_18_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_17_(f, x, __VA_ARGS__)
#define SELV_EACH_19_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_18_(f, x, __VA_ARGS__)
#define SELV_EACH_20_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_19_(f, x, __VA_ARGS__)
#define SELV_EACH_21_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_20_(f, x, __VA_ARGS__)
#define SELV_EACH_22_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_21_(f, x, __VA_ARGS__)
#define SELV_EACH_23_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_22_(f, x, __VA_ARGS__)
#define SELV_EACH_24_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_23_(f, x, __VA_ARGS__)
#define SELV_EACH_25_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_24_(f, x, __VA_ARGS__)
#define SELV_EACH_26_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_25_(f, x, __VA_ARGS__)
#define SELV_EACH_27_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_26_(f, x, __VA_ARGS__)
#define SELV_EACH_28_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_27_(f, x, __VA_ARGS__)
#define SELV_EACH_29_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_28_(f, x, __VA_ARGS__)
#define SELV_EACH_30_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_29_(f, x, __VA_ARGS__)
#define SELV_EACH_31_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_30_(f, x, __VA_ARGS__)
#define SELV_EACH_32_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_31_(f, x, __VA_ARGS__)
#define SELV_EACH_33_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_32_(f, x, __VA_ARGS__)
#define SELV_EACH_34_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_33_(f, x, __VA_ARGS__)
#define SELV_EACH_35_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_34_(f, x, __VA_ARGS__)
#define SELV_EACH_36_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_35_(f, x, __VA_ARGS__)
#define SELV_EACH_37_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_36_(f, x, __VA_ARGS__)
#define SELV_EACH_38_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_37_(f, x, __VA_ARGS__)
#define SELV_EACH_39_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_38_(f, x, __VA_ARGS__)
#define SELV_EACH_40_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_39_(f, x, __VA_ARGS__)
#define SELV_EACH_41_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_40_(f, x, __VA_ARGS__)
#define SELV_EACH_42_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_41_(f, x, __VA_ARGS__)
#define SELV_EACH_43_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_42_(f, x, __VA_ARGS__)
#define SELV_EACH_44_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_43_(f, x, __VA_ARGS__)
#define SELV_EACH_45_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_44_(f, x, __VA_ARGS__)
#define SELV_EACH_46_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_45_(f, x, __VA_ARGS__)
#define SELV_EACH_47_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_46_(f, x, __VA_ARGS__)
#define SELV_EACH_48_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_47_(f, x, __VA_ARGS__)
#define SELV_EACH_49_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_48_(f, x, __VA_ARGS__)
#define SELV_EACH_50_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_49_(f, x, __VA_ARGS__)
#define SELV_EACH_51_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_50_(f, x, __VA_ARGS__)
#define SELV_EACH_52_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_51_(f, x, __VA_ARGS__)
#define SELV_EACH_53_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_52_(f, x, __VA_ARGS__)
#define SELV_EACH_54_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_53_(f, x, __VA_ARGS__)
#define SELV_EACH_55_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_54_(f, x, __VA_ARGS__)
#define SELV_EACH_56_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_55_(f, x, __VA_ARGS__)
#define SELV_EACH_57_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_56_(f, x, __VA_ARGS__)
#define SELV_EACH_58_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_57_(f, x, __VA_ARGS__)
#define SELV_EACH_59_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_58_(f, x, __VA_ARGS__)
#define SELV_EACH_60_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_59_(f, x, __VA_ARGS__)
#define SELV_EACH_61_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_60_(f, x, __VA_ARGS__)
#define SELV_EACH_62_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_61_(f, x, __VA_ARGS__)
#define SELV_EACH_63_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_62_(f, x, __VA_ARGS__)
#define SELV_EACH_64_(f, x, t, ...) SELV_ONE_(f, x, t) SELV_EACH_63_(f, x, __VA_ARGS__)

#endif
