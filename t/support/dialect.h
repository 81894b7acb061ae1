/* Kernels in plain C that OpenCL C would misread or refuse. */
#ifndef T_SUPPORT_DIALECT_H
#define T_SUPPORT_DIALECT_H

#include <selvage.h>

enum { ANSWERS = 16, LONG_LIST = 700 };

typedef struct {
    double at[LONG_LIST];
} long_list;

typedef struct callbacks {
    void (*done)(const char *why, int code);
    int count;
} callbacks;

SELV_DECLARE_TASK(step, SELV_OUT(double, answers), SELV_ARG(uint64_t, seed), SELV_ARG(callbacks, told));
SELV_DECLARE_KERNEL(add_list, SELV_ARG(long_list, list), SELV_SUM(double, sum));
SELV_DECLARE_KERNEL(count_odd, SELV_SUM(int64_t, odd), SELV_SUM(float, teams));
SELV_DECLARE_KERNEL(shares_in_a_helper, SELV_OUT(double, out));

const char *only_for_the_host(void);

#endif
