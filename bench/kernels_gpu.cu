// Raw kernels for a GPU.
#include "kernels_kernels.h"

#include <selvage/gpu.h>

namespace {

constexpr int threads = 256;

template <selv_layout from, selv_layout to>
__global__ __launch_bounds__(threads) void scale(const double *__restrict__ source, int64_t from_width,
                                                 double *__restrict__ target, int64_t to_width, material m) {
    const int64_t i = blockIdx.x * threads + threadIdx.x;
    double held[4];
    for (int member = 0; member < 4; member++) held[member] = source[raw_index(from, from_width, i, member)];
    for (int member = 0; member < 4; member++)
        target[raw_index(to, to_width, i, member)] = m.gain * held[member] + m.shift;
}

#define ADD(a, b, c, amount) SELV_ATOMIC_ADD(&rho[i + (a) + row * (j + (b) + row * (k + (c)))], amount)

__global__ __launch_bounds__(threads) void deposit_raw(const double *__restrict__ p, int64_t width,
                                                       double *rho, int64_t row) {
    const int64_t n = blockIdx.x * threads + threadIdx.x;
    CLOUD_IN_CELL(p[n], p[width + n], p[2 * width + n], p[3 * width + n], ADD);
}

// All of a thread's loads are issued before the first of them is stored.
__global__ __launch_bounds__(TEAM_THREADS) void stencil(const double *__restrict__ u, int from_row,
                                                        double *__restrict__ v, int to_row, int ni, int nj) {
    constexpr int wide = TILE_I + 2, cells = wide * (TILE_J + 2),
                  passes = (cells + TEAM_THREADS - 1) / TEAM_THREADS;
    __shared__ double near[TILE_J + 2][wide];
    const int i0 = (int)blockIdx.x * TILE_I, j0 = (int)blockIdx.y * TILE_J, t = (int)threadIdx.x;
    double held[passes];
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        const int n = t + pass * TEAM_THREADS, i = i0 + n % wide - 1, j = j0 + n / wide - 1;
        held[pass] = n < cells && i <= ni && j <= nj ? u[j * from_row + i] : 0;
    }
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        if (const int n = t + pass * TEAM_THREADS; n < cells) (&near[0][0])[n] = held[pass];
    }
    __syncthreads();
#pragma unroll
    for (int first = 0; first < TILE_J; first += TEAM_THREADS / TILE_I) {
        const int x = t % TILE_I, y = first + t / TILE_I;
        if (i0 + x < ni && j0 + y < nj) v[(j0 + y) * to_row + i0 + x] = NINE_POINTS(near, x + 1, y + 1);
    }
}

template <selv_layout from> auto scale_from(selv_layout to) {
    return to == SELV_AOS   ? scale<from, SELV_AOS>
           : to == SELV_SOA ? scale<from, SELV_SOA>
                            : scale<from, SELV_AOSOA>;
}

} // namespace

void raw_on_gpu(const raw_call *call, void *native) {
    const auto stream = static_cast<selv_gpu_stream>(native);
    const raw_array &from = call->from, &to = call->to;
    const unsigned blocks = (unsigned)(call->count / threads);
    const auto scaling = from.layout == SELV_AOS   ? scale_from<SELV_AOS>(to.layout)
                         : from.layout == SELV_SOA ? scale_from<SELV_SOA>(to.layout)
                                                   : scale_from<SELV_AOSOA>(to.layout);
    const dim3 tiles((unsigned)((call->count + TILE_I - 1) / TILE_I),
                     (unsigned)((call->rows + TILE_J - 1) / TILE_J));
    if (call->does == SCALE)
        scaling<<<blocks, threads, 0, stream>>>(from.first, from.width, to.first, to.width, call->m);
    if (call->does == DEPOSIT)
        deposit_raw<<<blocks, threads, 0, stream>>>(from.first, from.width, to.first, to.width);
    if (call->does == STENCIL)
        stencil<<<tiles, TEAM_THREADS, 0, stream>>>(from.first, (int)from.width, to.first, (int)to.width,
                                                    (int)call->count, (int)call->rows);
}
