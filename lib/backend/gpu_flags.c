/* Streams that raise and await flags. Neither takes a kernel, so a stream that waits leaves the GPU to other
 * processes. */
#include "backend/gpu.h"
#include "base/arith.h"

#ifdef SELVI_WITH_HIP
static bool can_wait(const selvi_gpu *gpu) {
    int can = 0;
    return !selvi_gpu_leave(
               -1, hipDeviceGetAttribute(&can, hipDeviceAttributeCanUseStreamWaitValue, gpu->index), "") &&
           can;
}

static selv_status queue(const selvi_gpu *gpu, gpu_stream stream, selvi_flag *const *flags, size_t count,
                         bool awaits) {
    const int previous = selvi_gpu_enter(gpu);
    gpu_error error = hipSuccess;
    for (size_t n = 0; !error && n < count; n++) {
        if (awaits) error = hipStreamWaitValue64(stream, flags[n], 1, hipStreamWaitValueGte, UINT64_MAX);
        if (!error) error = hipStreamWriteValue32(stream, flags[n], !awaits, 0);
    }
    return selvi_gpu_leave(previous, error, awaits ? "hipStreamWaitValue64" : "hipStreamWriteValue32");
}
#else
#include <cuda.h>
#include <pthread.h>

enum { BATCH = 32 }; /* flags in one call, which takes fewer than 256 operations */

static CUresult (*run_batch)(CUstream stream, unsigned count, CUstreamBatchMemOpParams *operations,
                             unsigned flags);
static CUresult (*get_attribute)(int *value, CUdevice_attribute attribute, CUdevice device);

static void find_calls(void) {
    *(void **)&run_batch = selvi_gpu_driver_symbol("cuStreamBatchMemOp_v2");
    *(void **)&get_attribute = selvi_gpu_driver_symbol("cuDeviceGetAttribute");
}

static bool has(const selvi_gpu *gpu, CUdevice_attribute attribute) {
    int value = 0;
    return get_attribute(&value, attribute, gpu->index) == CUDA_SUCCESS && value;
}

static bool can_wait(selvi_gpu *gpu) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_calls);
    if (!run_batch || !get_attribute) return false;
    gpu->flushes = has(gpu, CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES);
    return has(gpu, CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS);
}

/* By default a write follows a fence over the whole system. */
static CUstreamBatchMemOpParams write_of(const selvi_flag *flag, bool raised) {
    return (CUstreamBatchMemOpParams){.writeValue = {.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32,
                                                     .address = (uintptr_t)&flag->raised,
                                                     .value = raised}};
}

static CUstreamBatchMemOpParams wait_of(const selvi_gpu *gpu, const selvi_flag *flag) {
    return (CUstreamBatchMemOpParams){
        .waitValue = {.operation = CU_STREAM_MEM_OP_WAIT_VALUE_64,
                      .address = (uintptr_t)flag,
                      .value64 = 1,
                      .flags = CU_STREAM_WAIT_VALUE_GEQ | (gpu->flushes ? CU_STREAM_WAIT_VALUE_FLUSH : 0)}};
}

static selv_status queue(const selvi_gpu *gpu, gpu_stream stream, selvi_flag *const *flags, size_t count,
                         bool awaits) {
    const int previous = selvi_gpu_enter(gpu);
    CUresult error = CUDA_SUCCESS;
    for (size_t first = 0; !error && first < count; first += BATCH) {
        const size_t end = SELVI_MIN(first + BATCH, count);
        CUstreamBatchMemOpParams operations[2 * BATCH];
        unsigned used = 0;
        for (size_t n = first; awaits && n < end; n++) operations[used++] = wait_of(gpu, flags[n]);
        for (size_t n = first; n < end; n++) operations[used++] = write_of(flags[n], !awaits);
        error = run_batch(stream, used, operations, 0);
    }
    /* The driver's codes are the runtime's. */
    return selvi_gpu_leave(previous, (gpu_error)error, "cuStreamBatchMemOp");
}
#endif

static void gpu_detach(void *state, selv_span pages) {
    const int previous = selvi_gpu_enter(state);
    selvi_gpu_leave(previous, GPU(HostUnregister)((void *)pages.start), GPU_NAME "HostUnregister");
}

static selv_status gpu_attach(void *state, selv_span pages, char **on_device) {
    if (!can_wait(state))
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the device's streams cannot wait for a value");
    const int previous = selvi_gpu_enter(state);
    void *start = NULL;
    gpu_error error = GPU(HostRegister)((void *)pages.start, pages.bytes,
                                        GPU(HostRegisterMapped) | GPU(HostRegisterPortable));
    if (!error && (error = GPU(HostGetDevicePointer)(&start, (void *)pages.start, 0)))
        gpu_detach(state, pages);
    if (!error) *on_device = start;
    return selvi_gpu_leave(previous, error, GPU_NAME "HostRegister");
}

static selv_status gpu_raise(void *state, void *stream, selvi_flag *const *flags, size_t count) {
    return queue(state, stream, flags, count, false);
}

static selv_status gpu_await(void *state, void *stream, selvi_flag *const *flags, size_t count) {
    return queue(state, stream, flags, count, true);
}

/* HIP's waits are in beta, and may spin in a kernel, which would starve a rank that shares the GPU. */
const selvi_flag_ops selvi_gpu_flags = {
#ifndef SELVI_WITH_HIP
    .by_default = true,
#endif
    .attach = gpu_attach,
    .detach = gpu_detach,
    .raise = gpu_raise,
    .await = gpu_await};
