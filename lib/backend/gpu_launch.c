/* Starts a kernel under CUDA or HIP. */
#include "backend/gpu.h"
#include "backend/tiling.h"

#include <string.h>

static selv_status start(const selvi_tiler *tiler, int launcher, const selv_blocks_ *tiles) {
    const selv_work *const work = tiler->work;
    if (work->gpu_functions_)
        return selvi_gpu_start_loaded(work->gpu_functions_[launcher], tiler->stream, tiles, work->arguments);
    return selvi_gpu_leave(-1, (gpu_error)work->gpu_[launcher](tiler->stream, tiles, work->arguments),
                           "the launch failed");
}

selv_status selvi_gpu_launch(void *state, void *stream, const selv_work *work) {
    if (!work->gpu_functions_ && (!work->gpu_backend_ || strcmp(work->gpu_backend_, GPU_NAME) != 0))
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                          "the kernel was not compiled for " GPU_NAME
                          ": build its file with %s or through selvage-embed, or set SELV_BACKEND=cpu",
                          strcmp(GPU_NAME, "hip") == 0 ? "hipcc -x hip" : "nvcc -x cu");
    const int previous = selvi_gpu_enter(state);
    const selv_status status = selvi_tiler_run(&(selvi_tiler){
        work, state, stream, start, {true, work->gpu_functions_ || work->gpu_[SELV_FOR_LIST_]}});
    selvi_gpu_leave(previous, GPU(Success), "");
    return status;
}
