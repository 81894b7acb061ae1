#include "sums.h"

#include <selvage/detail/folds.h>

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

static void selvi_sums_work_host(const void *arguments, const selv_box *box) {
    const selvi_sums_job *const job = (const selvi_sums_job *)arguments;
    for (int64_t sum = box->lo[0]; sum < box->hi[0]; sum++) deliver(job, sum, add_copies(job, sum, 0, 1));
}

#ifdef SELV_GPU_COMPILER_
enum { MOST_WARPS = 32 };

/* A block for each sum. */
static __global__
__launch_bounds__(MOST_WARPS *SELV_LANES_) void add_on_gpu(const selv_blocks_,
                                                           const SELV_IN_PLACE_ selvi_sums_job job) {
    const selvi_kind kind = selvi_kind_of(job.type);
    const selv_number total = selv_fold_block_(
        add_copies(&job, blockIdx.x, threadIdx.x, blockDim.x),
        [kind](selv_number a, selv_number b) { return selvi_fold(SELV_OP_SUM, kind, a, b); }, blockDim.x);
    if (!threadIdx.x) deliver(&job, blockIdx.x, total);
}

static int selvi_sums_work_start(void *stream, const selv_blocks_ *, const void *arguments) {
    const selvi_sums_job *const job = (const selvi_sums_job *)arguments;
    const int64_t warps = 1 + job->copy_count / (16 * SELV_LANES_);
    selv_blocks_ shape = {};
    shape.blocks = (uint32_t)job->count;
    shape.warps = (uint8_t)(warps < MOST_WARPS ? warps : (int64_t)MOST_WARPS);
    return selv_start_((const void *)add_on_gpu, stream, &shape, job);
}
#endif

SELVI_WORK(selvi_sums_work, selvi_sums_job, "finishing an array of sums", 1024)
