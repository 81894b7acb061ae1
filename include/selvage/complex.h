/**
 * @file
 * Complex numbers for records and kernels. Unlike C's `_Complex` and C++'s `std::complex`, they build as both
 * languages and on every GPU, and their two parts can lie apart, as they do outside AoS.
 *
 * @code
 * typedef struct {
 *     selv_complex psi, link[4][3][3];
 * } site;
 * SELV_RECORD(site, SELV_COMPLEX(psi), SELV_COMPLEX(link));
 *
 * SELV_KERNEL_1D(rotate, (i), SELV_INOUT(site, sites), SELV_ARG(double, angle)) {
 *     const selv_complex psi = SELV_LOAD_MEMBER1(selv_complex, sites, i, psi);
 *     SELV_STORE_MEMBER1(selv_complex, sites, i, psi, selv_complex_mul(psi, selv_complex_polar(1, angle)));
 *     SELV_AT1(sites, i, link[0][1][2].im) = 0;
 * }
 * @endcode
 *
 * The two types are also records themselves: `selv_complex_record` makes an array of plain complex numbers.
 * In memory a selv_complex is the same as a `double _Complex`, so such arrays can be adopted, imported and
 * exported.
 *
 * Each function has a twin for floats, such as selv_complexf_add(). All are local and thread-safe.
 */
#ifndef SELVAGE_COMPLEX_H
#define SELVAGE_COMPLEX_H

#include <selvage.h>

#include <math.h>

/** A complex number of two doubles. */
typedef struct selv_complex {
    double re, im;
} selv_complex;
SELV_RECORD(selv_complex, SELV_F64(re), SELV_F64(im));

/** A complex number of two floats. */
typedef struct selv_complexf {
    float re, im;
} selv_complexf;
SELV_RECORD(selv_complexf, SELV_F32(re), SELV_F32(im));

#ifdef __cplusplus
/* A std::complex has the same two parts. */
#define SELV_TRANSFER_AS_(name)                                                                 \
    template <class Z, class = decltype(((Z *)0)->imag())>                                      \
    SELV_INLINE void name##_transfer_(const selv_spot_ at, int64_t base, Z *value, int store) { \
        name##_transfer_(at, base, static_cast<name *>(static_cast<void *>(value)), store);     \
    }
SELV_TRANSFER_AS_(selv_complex)
SELV_TRANSFER_AS_(selv_complexf)
#endif

/** List a member of type selv_complex or `std::complex<double>`, or an array of them, in SELV_RECORD(). */
#define SELV_COMPLEX(member) SELV_STRUCT(selv_complex, member)
/** List a member of type selv_complexf or `std::complex<float>`, or an array of them, in SELV_RECORD(). */
#define SELV_COMPLEXF(member) SELV_STRUCT(selv_complexf, member)

/** Return the complex number with these real and imaginary parts. */
SELV_INLINE selv_complex selv_complex_of(double re, double im) {
    const selv_complex z = {re, im};
    return z;
}

/** Return a + b. */
SELV_INLINE selv_complex selv_complex_add(selv_complex a, selv_complex b) {
    return selv_complex_of(a.re + b.re, a.im + b.im);
}

/** Return a - b. */
SELV_INLINE selv_complex selv_complex_sub(selv_complex a, selv_complex b) {
    return selv_complex_of(a.re - b.re, a.im - b.im);
}

/** Return a * b. */
SELV_INLINE selv_complex selv_complex_mul(selv_complex a, selv_complex b) {
    return selv_complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/** Return z times a real number. */
SELV_INLINE selv_complex selv_complex_scale(selv_complex z, double factor) {
    return selv_complex_of(z.re * factor, z.im * factor);
}

/** Return the complex conjugate of z. */
SELV_INLINE selv_complex selv_complex_conj(selv_complex z) {
    return selv_complex_of(z.re, -z.im);
}

/** Return the square of the absolute value of z. */
SELV_INLINE double selv_complex_norm(selv_complex z) {
    return z.re * z.re + z.im * z.im;
}

/** Return the absolute value of z. */
SELV_INLINE double selv_complex_abs(selv_complex z) {
    return hypot(z.re, z.im);
}

/** Return a / b. It scales b first, so that squaring that cannot overflow. */
SELV_INLINE selv_complex selv_complex_div(selv_complex a, selv_complex b) {
    const double size = fmax(fabs(b.re), fabs(b.im));
    const selv_complex unit = selv_complex_of(b.re / size, -b.im / size);
    return selv_complex_scale(selv_complex_mul(selv_complex_of(a.re / size, a.im / size), unit),
                              1 / selv_complex_norm(unit));
}

/** Return the number with this absolute value, and this angle in radians. */
SELV_INLINE selv_complex selv_complex_polar(double radius, double angle) {
    return selv_complex_of(radius * cos(angle), radius * sin(angle));
}

/** As selv_complex_of(), for floats. */
SELV_INLINE selv_complexf selv_complexf_of(float re, float im) {
    const selv_complexf z = {re, im};
    return z;
}

/** As selv_complex_add(), for floats. */
SELV_INLINE selv_complexf selv_complexf_add(selv_complexf a, selv_complexf b) {
    return selv_complexf_of(a.re + b.re, a.im + b.im);
}

/** As selv_complex_sub(), for floats. */
SELV_INLINE selv_complexf selv_complexf_sub(selv_complexf a, selv_complexf b) {
    return selv_complexf_of(a.re - b.re, a.im - b.im);
}

/** As selv_complex_mul(), for floats. */
SELV_INLINE selv_complexf selv_complexf_mul(selv_complexf a, selv_complexf b) {
    return selv_complexf_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/** As selv_complex_scale(), for floats. */
SELV_INLINE selv_complexf selv_complexf_scale(selv_complexf z, float factor) {
    return selv_complexf_of(z.re * factor, z.im * factor);
}

/** As selv_complex_conj(), for floats. */
SELV_INLINE selv_complexf selv_complexf_conj(selv_complexf z) {
    return selv_complexf_of(z.re, -z.im);
}

/** As selv_complex_norm(), for floats. */
SELV_INLINE float selv_complexf_norm(selv_complexf z) {
    return z.re * z.re + z.im * z.im;
}

/** As selv_complex_abs(), for floats. */
SELV_INLINE float selv_complexf_abs(selv_complexf z) {
    return hypotf(z.re, z.im);
}

/** As selv_complex_div(), for floats. */
SELV_INLINE selv_complexf selv_complexf_div(selv_complexf a, selv_complexf b) {
    const float size = fmaxf(fabsf(b.re), fabsf(b.im));
    const selv_complexf unit = selv_complexf_of(b.re / size, -b.im / size);
    return selv_complexf_scale(selv_complexf_mul(selv_complexf_of(a.re / size, a.im / size), unit),
                               1 / selv_complexf_norm(unit));
}

/** As selv_complex_polar(), for floats. */
SELV_INLINE selv_complexf selv_complexf_polar(float radius, float angle) {
    return selv_complexf_of(radius * cosf(angle), radius * sinf(angle));
}

#endif
