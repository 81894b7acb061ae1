/* Hand-written kernels. With a host compiler they are plain functions. */
#ifndef T_SUPPORT_HANDWRITTEN_H
#define T_SUPPORT_HANDWRITTEN_H

#include "kernels.h"

typedef struct shape {
    unsigned blocks[3], threads[3], cluster;
} shape;

enum { NESTINGS = 4 };

/* "cuda", "hip" or "cpu". */
SELV_EXTERN_C_ const char *compiled_for(void);
/* Adds 1 to each cell of a 2-D array, by one of the ways in which the loops nest. */
SELV_EXTERN_C_ selv_status visit_by_hand(selv_stream *stream, selv_array *visits, int nesting, int wide,
                                         shape launch);
/* Counts and sums the indices of a loop of 32 bits, signed or not. `totals` holds two. */
SELV_EXTERN_C_ selv_status count_by_hand(selv_stream *stream, selv_array *totals, int64_t count,
                                         int is_unsigned);
/* Raises each id by 1, through a view that is fixed to `layout`. */
SELV_EXTERN_C_ selv_status bump_by_hand(selv_stream *stream, selv_array *cells, selv_layout layout);
/* Calls the runtime by its neutral names, and then wrongly. */
SELV_EXTERN_C_ selv_status use_runtime(int *copied);
/* Makes a call of the runtime that fails harmlessly, and leaves its error there. */
SELV_EXTERN_C_ void leave_an_error(void);

#endif
