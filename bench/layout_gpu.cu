// Raw kernels for a GPU, with a thread for each index.
#include "layout_raw.h"

#include <selvage/gpu.h>

namespace {

constexpr int threads = 256;

#define RAW_KERNEL(name, AT)                                                                               \
    template <job does>                                                                                    \
    __global__ __launch_bounds__(threads) void name(double *__restrict__ data,                             \
                                                    const int64_t *__restrict__ rows, int count,           \
                                                    [[maybe_unused]] int64_t width, double factor) {       \
        const int index = (int)(blockIdx.x * threads + threadIdx.x) + (does == STENCIL ? STENCIL_ROW : 0); \
        const int64_t i = index;                                                                           \
        if (index >= count - (does == STENCIL ? STENCIL_ROW : 0)) return;                                  \
        if (does == DRIFT) RAW_DRIFT(AT)                                                                   \
        if (does == IONISE) RAW_IONISE(AT)                                                                 \
        if (does == STENCIL) RAW_STENCIL(AT, AT)                                                           \
        if (does == SUM_ROWS) RAW_SUM_ROWS(AT)                                                             \
    }
RAW_KERNEL(in_aos, IN_AOS)
RAW_KERNEL(in_soa, IN_SOA)
RAW_KERNEL(in_aosoa, IN_AOSOA)

template <job does> void start(const raw_call &call, selv_gpu_stream stream) {
    const auto kernel = call.layout == SELV_AOS   ? in_aos<does>
                        : call.layout == SELV_SOA ? in_soa<does>
                                                  : in_aosoa<does>;
    kernel<<<(unsigned)((call.count + threads - 1) / threads), threads, 0, stream>>>(
        call.data, call.rows, (int)call.count, call.width, call.factor);
}

} // namespace

void raw_on_gpu(const raw_call *call, void *stream) {
    constexpr decltype(&start<DRIFT>) starts[] = {start<DRIFT>, start<IONISE>, start<STENCIL>,
                                                  start<SUM_ROWS>};
    starts[call->does](*call, static_cast<selv_gpu_stream>(stream));
}
