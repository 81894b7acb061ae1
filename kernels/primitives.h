/* Reduce, scan and sort on a GPU, as the back end's table has them. They return the vendor's error code. */
#ifndef SELVI_KERNELS_PRIMITIVES_H
#define SELVI_KERNELS_PRIMITIVES_H

#include "numbers.h"

SELV_EXTERN_C_ int selvi_reduce_start(void *stream, const selv_column *column, const int64_t *extent,
                                      selv_op op, selv_number *result, selv_scratch *scratch);
SELV_EXTERN_C_ int selvi_scan_start(void *stream, uint64_t *values, int64_t count, selv_scratch *scratch);
SELV_EXTERN_C_ int selvi_sort_start(void *stream, selv_pairs to, selv_pairs from, int64_t count, int bits,
                                    selv_scratch *scratch);

#endif
