// The baselines of bench/step.
#include "step_gpu.h"
#include "vendor.h"

namespace {

constexpr int threads = DOT_BLOCKS, lanes = 32;

__device__ double sum_over_lanes(double value) {
    for (int step = lanes / 2; step; step /= 2)
#ifdef __HIP__
        value += __shfl_down(value, step, lanes);
#else
        value += __shfl_down_sync(~0U, value, step);
#endif
    return value;
}

// The thread 0 gets the sum.
__device__ double sum_over_block(double value) {
    __shared__ double of_group[threads / lanes];
    value = sum_over_lanes(value);
    if (threadIdx.x % lanes == 0) of_group[threadIdx.x / lanes] = value;
    __syncthreads();
    return sum_over_lanes(threadIdx.x < threads / lanes ? of_group[threadIdx.x] : 0);
}

__global__ void dot(const double2 *u, const double2 *v, unsigned pairs, dot_scratch *scratch,
                    double *result) {
    __shared__ bool last;
    double sum = 0;
    for (unsigned n = blockIdx.x * threads + threadIdx.x; n < pairs; n += DOT_BLOCKS * threads)
        sum += u[n].x * v[n].x + u[n].y * v[n].y;
    sum = sum_over_block(sum);
    if (!threadIdx.x) {
        scratch->partials[blockIdx.x] = sum;
        __threadfence();
        last = atomicInc(&scratch->finished, DOT_BLOCKS - 1) == DOT_BLOCKS - 1;
    }
    __syncthreads();
    if (!last) return;
    sum = sum_over_block(static_cast<volatile double *>(scratch->partials)[threadIdx.x]);
    if (!threadIdx.x) *result = sum;
}

__global__ void do_nothing(const double * /* u */) {
}

} // namespace

void gpu_dot(void *stream, const double *u, const double *v, int count, dot_scratch *scratch,
             double *result) {
    const auto on = static_cast<GPU(Stream_t)>(stream);
    dot<<<DOT_BLOCKS, threads, 0, on>>>(reinterpret_cast<const double2 *>(u),
                                        reinterpret_cast<const double2 *>(v), count / 2, scratch, result);
    must(GPU(StreamSynchronize)(on));
}

void gpu_do_nothing(void *stream, const double *u) {
    do_nothing<<<1, threads, 0, static_cast<GPU(Stream_t)>(stream)>>>(u);
}
