/* The kernels of bench/layout as one writes them by hand, for an accessor AT(member, i). */
#ifndef BENCH_LAYOUT_RAW_H
#define BENCH_LAYOUT_RAW_H

#include "layout_kernels.h"

enum { X, Y, Z, VX, VY, VZ, MASS, CHARGE, MEMBERS };

#define IN_AOS(member, i) data[(i)*MEMBERS + (member)]
#define IN_SOA(member, i) data[(member)*width + (i)]
#define IN_AOSOA(member, i) \
    data[(int64_t)((uint64_t)(i) / 32) * (32 * (int64_t)MEMBERS) + (int64_t)(member)*32 + ((i)&31)]

#define RAW_DRIFT(AT)                                                                      \
    {                                                                                      \
        const double x = AT(X, i) + factor * AT(VX, i), y = AT(Y, i) + factor * AT(VY, i), \
                     z = AT(Z, i) + factor * AT(VZ, i);                                    \
        AT(X, i) = x;                                                                      \
        AT(Y, i) = y;                                                                      \
        AT(Z, i) = z;                                                                      \
    }
#define RAW_IONISE(AT) AT(CHARGE, i) = factor * AT(MASS, i);
/* `HERE` is for the element i, and `AT` for any other. */
#define RAW_STENCIL(HERE, AT)                                                         \
    HERE(CHARGE, i) = AT(MASS, i - STENCIL_ROW) + AT(MASS, i - 1) + AT(MASS, i + 1) + \
                      AT(MASS, i + STENCIL_ROW) - 4 * HERE(MASS, i);
#define RAW_SUM_ROWS(AT)                                          \
    {                                                             \
        const int64_t first = rows[i], end = rows[i + 1];         \
        double sum = 0;                                           \
        for (int64_t n = first; n < end; n++) sum += AT(MASS, n); \
        AT(CHARGE, end - 1) = sum;                                \
    }

#endif
