#include "allreduce.h"

enum { GRAIN = 1 << 14 };

/* Maps numbers to signed integers of the same order. It is its own inverse. */
SELV_INLINE selv_number ordered(selv_number n, selvi_kind kind) {
    if (kind == SELVI_UNSIGNED) n.u64 ^= (uint64_t)1 << 63;
    if (kind == SELVI_REAL && n.i64 < 0) n.i64 ^= INT64_MAX;
    return n;
}

/* A NaN becomes the integer that wins, which is a NaN again on the way back. */
SELVI_KERNEL(selvi_widen_work, selvi_widen_job, "widening for a reduction", GRAIN) {
    const selvi_kind kind = selvi_kind_of(job->type);
    char *const value = job->values + i * selvi_type_size(job->type);
    const selv_number from = job->back ? job->numbers[i] : selvi_load(value, job->type);
    selv_number to = job->op == SELV_OP_SUM ? from : ordered(from, kind);
    if (job->back) {
        selvi_store(value, job->type, to, kind);
        return;
    }
    if (job->op != SELV_OP_SUM && kind == SELVI_REAL && from.f64 != from.f64)
        to.i64 = job->op == SELV_OP_MIN ? INT64_MIN : INT64_MAX;
    job->numbers[i] = to;
}
