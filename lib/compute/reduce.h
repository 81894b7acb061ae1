/* selv_array_reduce() in two steps, between which ranks may combine their answers. */
#ifndef SELVI_COMPUTE_REDUCE_H
#define SELVI_COMPUTE_REDUCE_H

#include "container/array.h"

#include <selvage/algorithm.h>

enum { SELVI_MOST_REDUCTIONS = 3 * SELV_MAX_SCALARS };

typedef struct selvi_reduce_result {
    selvi_run scalar;
    selv_op op;
    selv_number value;
} selvi_reduce_result;

/* `*results` comes NULL, and is to be free()d even if this fails. */
selv_status selvi_results_compute(const selv_array *array, const selv_box *given,
                                  const selv_reduction *reductions, size_t count, selv_stream *stream,
                                  selvi_reduce_result **results);
void selvi_results_copy_out(const selvi_reduce_result *results, selv_reduction *reductions, size_t count);

#endif
