/* Kernels for the tests of many boxes and of complex members. */
#ifndef T_SUPPORT_BOX_KERNELS_H
#define T_SUPPORT_BOX_KERNELS_H

#include <selvage/complex.h>

typedef struct {
    selv_complexf phase;
    selv_complex u[2][3][3], z;
    float deep[2][1][2][1][2][3];
} gauge;
SELV_RECORD(gauge, SELV_COMPLEXF(phase), SELV_COMPLEX(u), SELV_COMPLEX(z), SELV_F32(deep));

/* Sets z from u[1], and `phase` from itself, with every operation between them. Adds up `deep` in its last.
 */
SELV_DECLARE_KERNEL(work_on_complex, SELV_INOUT(gauge, sites));

/* Counts the cells at each index of axis 0, which is global unless `local` is set. */
SELV_DECLARE_KERNEL(count_columns, SELV_IN(selv_f64, field), SELV_INOUT(selv_i32, counts),
                    SELV_ARG(int, local));

SELV_DECLARE_KERNEL(copy_field, SELV_IN(selv_f64, from), SELV_OUT(selv_f64, to));

#endif
