#include "alloc_gpu.h"
#include "timing.h"
#include "vendor.h"

#include <stdint.h>

double gpu_plain_pairs(size_t bytes, long count) {
    const double start = seconds_now();
    for (long n = 0; n < count; n++) {
        void *block = nullptr;
        must(GPU(Malloc)(&block, bytes));
        must(GPU(Free)(block));
    }
    return seconds_now() - start;
}

double gpu_async_pairs(size_t bytes, long count, int device, void *stream) {
    const auto on = static_cast<GPU(Stream_t)>(stream);
    GPU(MemPool_t) pool = nullptr;
    uint64_t threshold = UINT64_MAX;
    must(GPU(DeviceGetDefaultMemPool)(&pool, device));
    must(GPU(MemPoolSetAttribute)(pool, GPU(MemPoolAttrReleaseThreshold), &threshold));
    const double start = seconds_now();
    for (long n = 0; n < count; n++) {
        void *block = nullptr;
        must(GPU(MallocAsync)(&block, bytes, on));
        must(GPU(FreeAsync)(block, on));
    }
    const double seconds = seconds_now() - start;
    must(GPU(StreamSynchronize)(on));
    return seconds;
}
