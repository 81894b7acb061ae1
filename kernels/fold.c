#include "fold.h"

SELV_INLINE selv_number fold_some(const selvi_fold_job *job, const selvi_fold_item *item, int64_t first,
                                  int64_t step) {
    selv_number total = selvi_identity(item->op, item->type);
    for (int64_t n = first; n < job->partials; n += step)
        total = selvi_fold(item->op, selvi_kind_of(item->type), total,
                           selvi_load(item->first + n * job->stride, item->type));
    return total;
}

static void selvi_fold_work_host(const void *arguments, const selv_box *box) {
    const selvi_fold_job *const job = (const selvi_fold_job *)arguments;
    for (const selvi_fold_item *item = job->items + box->lo[0]; item < job->items + box->hi[0]; item++)
        selvi_store(item->result, item->result_type, fold_some(job, item, 0, 1), selvi_kind_of(item->type));
}

#ifdef SELV_GPU_COMPILER_
/* A block for each reduction. */
static __global__ void fold_on_gpu(const selv_blocks_, const SELV_IN_PLACE_ selvi_fold_job job) {
    const selvi_fold_item *const item = &job.items[blockIdx.x];
    const selvi_kind kind = selvi_kind_of(item->type);
    selv_number total = fold_some(&job, item, threadIdx.x, SELV_TILE_THREADS_);
    if (kind == SELVI_REAL)
        selv_fold_block_(item->op, total.f64, false, &total.f64);
    else if (kind == SELVI_SIGNED)
        selv_fold_block_(item->op, total.i64, false, &total.i64);
    else
        selv_fold_block_(item->op, total.u64, false, &total.u64);
    if (!threadIdx.x) selvi_store(item->result, item->result_type, total, kind);
}

static int selvi_fold_work_start(void *stream, const selv_blocks_ *, const void *job) {
    selv_blocks_ tiles = {};
    tiles.blocks = (uint32_t)((const selvi_fold_job *)job)->count;
    return selv_start_((const void *)fold_on_gpu, stream, &tiles, job);
}
#endif

SELVI_WORK(selvi_fold_work, selvi_fold_job, "finishing a reduction", SELVI_FOLD_ITEMS)
