#include "box_kernels.h"

SELV_KERNEL_1D(work_on_complex, (i), SELV_INOUT(gauge, sites)) {
    const selv_complex a = SELV_LOAD_MEMBER1(selv_complex, sites, i, u[1][i % 3][2]),
                       b = selv_complex_of(SELV_AT1(sites, i, u[1][0][0].im), 2);
    const selv_complex mixed =
        selv_complex_sub(selv_complex_mul(a, selv_complex_conj(b)), selv_complex_div(a, b));
    SELV_STORE_MEMBER1(selv_complex, sites, i, z,
                       selv_complex_add(selv_complex_scale(mixed, selv_complex_norm(b)),
                                        selv_complex_polar(selv_complex_abs(a), 0.5)));
    const selv_complexf p = SELV_LOAD_MEMBER1(selv_complexf, sites, i, phase);
    SELV_STORE_MEMBER1(
        selv_complexf, sites, i, phase,
        selv_complexf_div(selv_complexf_mul(p, selv_complexf_polar(2, 1)), selv_complexf_conj(p)));
    SELV_AT1(sites, i, deep[1][0][1][0][1][2]) += SELV_AT1(sites, i, deep[0][0][1][0][0][1]);
}

SELV_KERNEL_2D(count_columns, (i, j), SELV_IN(selv_f64, field), SELV_INOUT(selv_i32, counts),
               SELV_ARG(int, local)) {
    SELV_ATOMIC_ADD(&SELV_AT1(counts, local ? i : SELV_GLOBAL(field, 0, i), value), 1);
}

SELV_KERNEL_2D(copy_field, (i, j), SELV_IN(selv_f64, from), SELV_OUT(selv_f64, to)) {
    SELV_AT2(to, i, j, value) = SELV_AT2(from, i, j, value);
}
