/* Kernels and host code that are built with SELV_CHECK_BOUNDS. */
#ifndef T_SUPPORT_CHECKED_H
#define T_SUPPORT_CHECKED_H

#include "kernels.h"

/* Each writes the id 1 where it is told. */
SELV_DECLARE_TASK(poke, SELV_OUT(cell, out), SELV_ARG(int64_t, i), SELV_ARG(int64_t, j),
                  SELV_ARG(int64_t, k));
SELV_DECLARE_TASK(poke_component, SELV_OUT(selv_f64_vector, out), SELV_ARG(int, q));
SELV_DECLARE_TASK(poke_row, SELV_JAGGED_INOUT(cell, out), SELV_ARG(int64_t, row), SELV_ARG(int64_t, column));
SELV_DECLARE_TASK(poke_inner, SELV_NESTED(cell, out), SELV_ARG(int64_t, inner), SELV_ARG(int64_t, i));
SELV_DECLARE_TASK(poke_view, SELV_ARG(SELV_VIEW(cell), out));
SELV_EXTERN_C_ selv_status poke_from_host(selv_array *out, int64_t i);

#endif
