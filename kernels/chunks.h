/* Copies and reductions over the chunks of many boxes. Their range has `lanes` indices for each chunk on axis
 * 0, and the chunks on axis 1. */
#ifndef SELVI_KERNELS_CHUNKS_H
#define SELVI_KERNELS_CHUNKS_H

#include "kernel.h"

enum { SELVI_CHUNK_FIELDS = 16 };

/* `count` scalars that follow each other in both records. */
typedef struct selvi_chunk_field {
    int32_t to, from, count;
    selv_type to_type, from_type;
} selvi_chunk_field;

typedef struct selvi_chunk_job {
    const selv_chunk_ *chunks;
    uint32_t lanes;
    int32_t count;
    const selv_view *to, *from; /* one for each box */
    selvi_chunk_field fields[SELVI_CHUNK_FIELDS];
    /* A reduction reads the source of the first field, and leaves a partial result for each index. */
    selv_op op;
    selv_number *partials;
} selvi_chunk_job;

SELVI_DECLARE_WORK(selvi_copy_chunks_work, selvi_chunk_job);
SELVI_DECLARE_WORK(selvi_reduce_chunks_work, selvi_chunk_job);

#endif
