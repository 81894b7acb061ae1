/* Streams that raise and await flags. Neither takes a kernel, so a stream that waits leaves the GPU to other
 * processes. */
#include "backend/gpu.h"

#ifdef SELVI_WITH_HIP
static bool can_wait(const selvi_gpu *gpu) {
    int can = 0;
    return !selvi_gpu_leave(
               -1, hipDeviceGetAttribute(&can, hipDeviceAttributeCanUseStreamWaitValue, gpu->index), "") &&
           can;
}

static selv_status gpu_signal(void *state, void *stream, selvi_flag *const *raises, selvi_flag *const *awaits,
                              size_t count) {
    const int previous = selvi_gpu_enter(state);
    gpu_error error = hipSuccess;
    for (size_t n = 0; !error && raises && n < count; n++)
        error = hipStreamWriteValue32(stream, raises[n], 1, 0);
    for (size_t n = 0; !error && awaits && n < count; n++) {
        error = hipStreamWaitValue64(stream, awaits[n], 1, hipStreamWaitValueGte, UINT64_MAX);
        if (!error) error = hipStreamWriteValue32(stream, awaits[n], 0, 0);
    }
    return selvi_gpu_leave(previous, error, "queuing a write of a flag, or a wait for one");
}
#else
#include <cuda.h>
#include <pthread.h>

enum { BATCH = 96 }; /* operations in one call, which takes fewer than 256 */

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

/* All raises, then all waits, then the clearing of what was awaited. */
static selv_status gpu_signal(void *state, void *stream, selvi_flag *const *raises, selvi_flag *const *awaits,
                              size_t count) {
    const int previous = selvi_gpu_enter(state);
    const size_t end = awaits ? 3 * count : count;
    CUstreamBatchMemOpParams operations[BATCH];
    CUresult error = CUDA_SUCCESS;
    for (size_t n = raises ? 0 : count; !error && n < end;) {
        unsigned used = 0;
        for (; used < BATCH && n < end; n++)
            operations[used++] = n < count       ? write_of(raises[n], true)
                                 : n < 2 * count ? wait_of(state, awaits[n - count])
                                                 : write_of(awaits[n - 2 * count], false);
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

/* HIP's waits are in beta, and may spin in a kernel, which would starve a rank that shares the GPU. */
const selvi_flag_ops selvi_gpu_flags = {
#ifndef SELVI_WITH_HIP
    .by_default = true,
#endif
    .attach = gpu_attach,
    .detach = gpu_detach,
    .signal = gpu_signal};
