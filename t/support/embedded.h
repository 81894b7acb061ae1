/* Kernels that only a C compiler has built, through selvage-embed. */
#ifndef T_SUPPORT_EMBEDDED_H
#define T_SUPPORT_EMBEDDED_H

#include "kernels.h"

typedef struct weights {
    double of[3];
} weights;

/* rho = id^power + w . tensor[0] + shift */
SELV_DECLARE_KERNEL(raise_ids, SELV_INOUT(cell, cells), SELV_CONST(int, power), SELV_CONST(weights, w),
                    SELV_ARG(double, shift));
SELV_DECLARE_KERNEL(measure_rows, SELV_JAGGED_IN(cell, rows), SELV_INOUT(selv_i32, longest),
                    SELV_SUM(double, roots), SELV_MIN(double, least));

/* Counts the ids modulo `bins`, finds the least, and adds them all to the total. */
SELV_DECLARE_KERNEL(survey_teams, SELV_IN(cell, cells), SELV_CONST(int, bins),
                    SELV_SUMS(int64_t, counts, bins), SELV_MINLOC(least), SELV_SCATTER(double, total));

/* Its file does not compile for the GPU. */
SELV_DECLARE_TASK(host_only, SELV_OUT(selv_i32, out));
SELV_DECLARE_TASK(read_global, SELV_OUT(selv_i32, out));

/* A struct of one size, whose members the two compilers see in different orders. */
typedef struct {
#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__) || defined(__OPENCL_C_VERSION__)
    double second, first;
#else
    double first, second;
#endif
} two_faced;
SELV_RECORD(two_faced, SELV_F64(first), SELV_F64(second));
SELV_DECLARE_TASK(set_first, SELV_OUT(two_faced, out));

#endif
