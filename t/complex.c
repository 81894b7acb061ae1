/* Complex members, against the C library's arithmetic, and members of many dimensions. */
#include "support/box_kernels.h"
#include "support/tap.h"

#include <complex.h>

enum { SITES = 70 };

static void kernels_compute_with_them(void) {
    static gauge before[SITES], after[SITES];
    for (int n = 0; n < SITES; n++) {
        before[n].phase = selv_complexf_of((float)n + 1, 3);
        before[n].u[1][n % 3][2] = selv_complex_of(n - 9, 0.25 * n);
        before[n].u[1][0][0].im = n - 30;
        before[n].deep[0][0][1][0][0][1] = (float)n;
        before[n].deep[1][0][1][0][1][2] = 100;
    }
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *sites = NULL;
        must(selv_array_create(
            ctx, &SELV_ARRAY(.record = &gauge_record, .extent = {SITES}, .layout = layout, .structs = before),
            &sites));
        must(work_on_complex(stream, selv_array_owned(sites), sites));
        must(selv_array_export(sites, NULL, after, stream));
        for (int n = 0; n < SITES; n++) {
            const double complex a = n - 9 + 0.25 * n * I, b = n - 30 + 2.0 * I, p = n + 1 + 3.0 * I;
            const double complex z = (a * conj(b) - a / b) * (b * conj(b)) + cabs(a) * cexp(0.5 * I);
            expect(cabs(after[n].z.re + after[n].z.im * I - z) <= 1e-14 * cabs(z));
            expect(cabs(after[n].phase.re + after[n].phase.im * I - p * 2 * cexp(I) / conj(p)) < 1e-5);
            expect(after[n].deep[1][0][1][0][1][2] == (float)(100 + n) &&
                   after[n].u[1][n % 3][2].re == n - 9);
        }
        must(selv_array_release(sites));
    }
}

static void division_does_not_overflow(void) {
    const selv_complex one = selv_complex_div(selv_complex_of(3e300, 4e300), selv_complex_of(3e300, 4e300));
    expect(fabs(one.re - 1) < 1e-15 && fabs(one.im) < 1e-15 &&
           selv_complexf_abs(selv_complexf_of(3e30F, 0)) == 3e30F);
}

static void the_c_type_has_the_same_bytes(void) {
    const double complex given[] = {1 + 2.0 * I, 3 + 4.0 * I};
    selv_array *array = NULL;
    selv_reduction sum = {.member = SELV_MEMBER(selv_complex, im), .op = SELV_OP_SUM};
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_complex_record, .extent = {2}, .structs = given),
                           &array));
    must(selv_array_reduce(array, NULL, &sum, 1, stream));
    expect(sum.real == 6);
    must(selv_array_release(array));
}

int main(void) {
    start();
    test(kernels_compute_with_them,
         "kernels compute with complex members, and reach one of six dimensions, in each layout");
    test(division_does_not_overflow, "huge numbers can be divided");
    test(the_c_type_has_the_same_bytes, "an array of C's complex numbers can be imported");
    return done();
}
