// The GPU kernels of the baselines, as a careful programmer would write them in an afternoon.
#include "halo_regions.h"
#include "vendor.h"

namespace {

constexpr int threads = 256;

__device__ int offset_in(const region &part, unsigned cell, int pitch) {
    const unsigned row = cell / part.size[0], plane = row / part.size[1];
    return static_cast<int>((cell - row * part.size[0]) +
                            pitch * ((row - plane * part.size[1]) + pitch * plane));
}

template <direction way>
__global__ void fused(const IN_PLACE fields data, const IN_PLACE regions list, double *buffer) {
    for (unsigned n = blockIdx.x * threads + threadIdx.x; n < static_cast<unsigned>(list.doubles);
         n += gridDim.x * threads) {
        int lo = 0, hi = REGIONS;
        while (hi - lo > 1) {
            const int middle = (lo + hi) / 2;
            (static_cast<int>(n) < list.of[middle].start ? hi : lo) = middle;
        }
        const region &part = list.of[lo];
        const unsigned field = (n - part.start) / part.cells;
        double *const cell =
            data.data[field] + offset_in(part, n - part.start - field * part.cells, data.pitch);
        if (way == PACK) buffer[n] = cell[part.corner];
        if (way == UNPACK) cell[part.corner] = buffer[n];
        if (way == SOURCE_TO_GHOSTS) cell[part.mirror] = cell[part.corner];
    }
}

template <direction way>
__global__ void one_region(double *field, int pitch, const region part, double *buffer) {
    const unsigned n = blockIdx.x * threads + threadIdx.x;
    if (n >= static_cast<unsigned>(part.cells)) return;
    double &cell = field[part.corner + offset_in(part, n, pitch)];
    if (way == PACK) buffer[n] = cell;
    if (way == UNPACK) cell = buffer[n];
}

int blocks_for(int elements) {
    return (elements + threads - 1) / threads;
}

} // namespace

void gpu_fused(void *stream, direction way, const fields *data, const regions *list, double *buffer) {
    const auto kernel = way == PACK ? fused<PACK> : way == UNPACK ? fused<UNPACK> : fused<SOURCE_TO_GHOSTS>;
    kernel<<<blocks_for(list->doubles), threads, 0, static_cast<GPU(Stream_t)>(stream)>>>(*data, *list,
                                                                                          buffer);
}

void gpu_per_region(void *stream, direction way, const fields *data, const regions *list, double *buffer) {
    const auto kernel = way == PACK ? one_region<PACK> : one_region<UNPACK>;
    for (const region &part : list->of) {
        for (int f = 0; f < data->count; f++)
            kernel<<<blocks_for(part.cells), threads, 0, static_cast<GPU(Stream_t)>(stream)>>>(
                data->data[f], data->pitch, part, &buffer[part.start + f * part.cells]);
    }
}

void gpu_copy(void *stream, double *to, const double *from, int doubles) {
    must(GPU(MemcpyAsync)(to, from, doubles * sizeof *to, GPU(MemcpyDefault),
                          static_cast<GPU(Stream_t)>(stream)));
}
