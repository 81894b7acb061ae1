/* Turns scalars of any type into numbers that MPI's and NCCL's own operations on doubles and on signed
 * integers combine rightly, and back. The range has an index for each scalar. */
#ifndef SELVI_KERNELS_ALLREDUCE_H
#define SELVI_KERNELS_ALLREDUCE_H

#include "kernel.h"

typedef struct selvi_widen_job {
    char *values;
    selv_number *numbers;
    selv_type type;
    selv_op op;
    int back;
} selvi_widen_job;

/* Only a sum of reals travels as doubles. */
SELV_INLINE int selvi_widens_to_double(const selvi_widen_job *job) {
    return job->op == SELV_OP_SUM && selvi_kind_of(job->type) == SELVI_REAL;
}

SELVI_DECLARE_WORK(selvi_widen_work, selvi_widen_job);

#endif
