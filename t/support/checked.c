#define SELV_CHECK_BOUNDS
#include "checked.h"

SELV_TASK(poke, SELV_OUT(cell, out), SELV_ARG(int64_t, i), SELV_ARG(int64_t, j), SELV_ARG(int64_t, k)) {
    SELV_AT3(out, i, j, k, id) = 1;
}

SELV_TASK(poke_component, SELV_OUT(selv_f64_vector, out), SELV_ARG(int, q)) {
    SELV_AT1(out, 0, at[q]) = 1;
}

SELV_TASK(poke_row, SELV_JAGGED_INOUT(cell, out), SELV_ARG(int64_t, row), SELV_ARG(int64_t, column)) {
    SELV_AT_ROW(out, row, column, id) = 1;
}

SELV_TASK(poke_inner, SELV_NESTED(cell, out), SELV_ARG(int64_t, inner), SELV_ARG(int64_t, i)) {
    SELV_AT1(SELV_INNER(out, inner), i, id) = 1;
}

SELV_TASK(poke_view, SELV_ARG(SELV_VIEW(cell), out)) {
    SELV_AT1(out, 0, id) = 1;
}

selv_status poke_from_host(selv_array *out, int64_t i) {
    SELV_VIEW(cell) v;
    const selv_status status = SELV_MAKE_VIEW(out, cell, &v);
    if (!status) SELV_AT1(v, i, id) = 1;
    return status;
}
