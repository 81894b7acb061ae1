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

SELV_INLINE char *selvi_tiling_address(const selvi_tiling *side, uint32_t record_size, int64_t n,
                                       uint32_t offset, uint32_t size) {
    return side->base + (n & ~side->mask) * record_size + offset * side->width + (n & side->mask) * size;
}

SELV_EXTERN_C_ void selvi_transpose_work_host(const void *arguments, const selv_box *box);
SELVI_DECLARE_WORK(selvi_transpose_work, selvi_transpose_job);

#endif
