#include "sums.h"

#include <selvage/detail/folds.h>

enum { MOST_WARPS = 32 };

SELV_INLINE selv_number add_copies(const selvi_sums_job *job, int64_t sum, int64_t first, int64_t step) {
    const selv_number *const copies = job->copies + sum * job->sum_step;
    selv_number total = selvi_identity(SELV_OP_SUM, job->type);
#ifdef SELV_DEVICE_PASS_
#pragma unroll 8
#endif
    for (int64_t n = first; n < job->copy_count; n += step)
        total = selvi_fold(SELV_OP_SUM, selvi_kind_of(job->type), total, copies[n * job->copy_step]);
    return total;
}

SELV_INLINE void deliver(const selvi_sums_job *job, int64_t sum, selv_number total) {
    char *const result = job->results + sum * selvi_type_size(job->type);
    const selvi_kind kind = selvi_kind_of(job->type);
    if (job->accumulates) total = selvi_fold(SELV_OP_SUM, kind, selvi_load(result, job->type), total);
    selvi_store(result, job->type, total, kind);
}

#ifdef SELV_BLOCK_CODE_
/* A block for each sum. */
SELVI_BLOCK_KERNEL(add_up, selvi_sums_job, char, (MOST_WARPS * SELV_LANES_)) {
    const selvi_kind kind = selvi_kind_of(job->type);
    selv_number total = add_copies(job, blockIdx.x, threadIdx.x, blockDim.x);
    SELV_FOLD_BLOCK_(total, selvi_fold(SELV_OP_SUM, kind, selv_a_, selv_b_), blockDim.x, scratch);
    if (!threadIdx.x) deliver(job, blockIdx.x, total);
}
#endif

#ifndef SELV_RUN_TIME_
static void add_up_on_host(const void *arguments, const selv_box *box) {
    const selvi_sums_job *const job = (const selvi_sums_job *)arguments;
    for (int64_t sum = box->lo[0]; sum < box->hi[0]; sum++) deliver(job, sum, add_copies(job, sum, 0, 1));
}

selv_work selvi_sums_work(const selvi_sums_job *job) {
    static const int32_t one_sum[] = {1, 1, 1};
    const int64_t warps = 1 + job->copy_count / SELV_LANES_ / 16;
    selv_work work = selvi_work_of("finishing an array of sums", add_up_on_host, job, sizeof *job, 1024);
    work.gpu_tile_ = one_sum;
    work.gpu_shape_.warps = (uint8_t)(warps < MOST_WARPS ? warps : (int64_t)MOST_WARPS);
    SELVI_USE_KERNEL(work, add_up);
    return work;
}
#endif
