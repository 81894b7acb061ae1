/* Changes the layout of a whole buffer, a batch of elements at a time. Its range has an index for each. */
#ifndef SELVI_KERNELS_TRANSPOSE_H
#define SELVI_KERNELS_TRANSPOSE_H

#include "kernel.h"

enum { SELVI_BATCH_BYTES = 16384, SELVI_TRANSPOSED_RECORD = SELVI_BATCH_BYTES / SELV_TILE };

/* As in selv_view. The base is aligned to 16 bytes, unless the host runs the job. */
typedef struct selvi_tiling {
    char *base;
    int64_t width, mask;
} selvi_tiling;

typedef struct selvi_transpose_job {
    selvi_tiling to, from;
    int64_t cells;
    uint32_t record_size, batch_bits;
    /* For each byte of the record, the size of its scalar or unlisted word. */
    uint8_t sizes[SELVI_TRANSPOSED_RECORD];
} selvi_transpose_job;

SELVI_DECLARE_WORK(selvi_transpose_work, selvi_transpose_job);

#endif
