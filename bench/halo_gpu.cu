// The GPU kernels of the baselines, as a careful programmer would write them in an afternoon.
#include "halo_regions.h"
#include "vendor.h"

#include <string.h>

namespace {

constexpr int threads = 256;

__device__ int offset_in(const region &part, unsigned cell, int pitch) {
    const unsigned row = cell / part.size[0], plane = row / part.size[1];
    return static_cast<int>((cell - row * part.size[0]) +
                            pitch * ((row - plane * part.size[1]) + pitch * plane));
}

template <direction way>
__device__ __forceinline__ void move_one(const fields &data, const regions &list, unsigned n,
                                         double *buffer) {
    int lo = 0, hi = REGIONS;
    while (hi - lo > 1) {
        const int middle = (lo + hi) / 2;
        (static_cast<int>(n) < list.of[middle].start ? hi : lo) = middle;
    }
    const region &part = list.of[lo];
    const unsigned field = (n - part.start) / part.cells;
    double *const cell = data.data[field] + offset_in(part, n - part.start - field * part.cells, data.pitch);
    if (way == PACK) buffer[n] = cell[part.corner];
    if (way == UNPACK) cell[part.corner] = buffer[n];
    if (way == SOURCE_TO_GHOSTS) cell[part.mirror] = cell[part.corner];
}

template <direction way>
__global__ void fused(const IN_PLACE fields data, const IN_PLACE regions list, double *buffer) {
    for (unsigned n = blockIdx.x * threads + threadIdx.x; n < static_cast<unsigned>(list.doubles);
         n += gridDim.x * threads)
        move_one<way>(data, list, n, buffer);
}

// The unpacking has no threads for the `skipped` doubles from `skip` on.
template <direction way>
__global__ void fused_by_peer(const IN_PLACE fields data, const IN_PLACE regions list, const targets peers,
                              int skip, int skipped) {
    int n = static_cast<int>(blockIdx.x * threads + threadIdx.x);
    if (n >= skip) n += skipped;
    if (n >= list.doubles) return;
    double *const buffer = n < peers.end[0]   ? peers.buffer[0]
                           : n < peers.end[1] ? peers.buffer[1]
                                              : peers.buffer[2];
    if (buffer)
        move_one<way>(data, list, n, buffer);
    else
        move_one<SOURCE_TO_GHOSTS>(data, list, n, buffer);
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

void gpu_fused_by_peer(void *stream, direction way, const fields *data, const regions *list,
                       const targets *peers) {
    int own = 0;
    while (peers->buffer[own]) own++;
    const int skip = own ? peers->end[own - 1] : 0, skipped = way == UNPACK ? peers->end[own] - skip : 0;
    const auto kernel = way == PACK ? fused_by_peer<PACK> : fused_by_peer<UNPACK>;
    kernel<<<blocks_for(list->doubles - skipped), threads, 0, static_cast<GPU(Stream_t)>(stream)>>>(
        *data, *list, *peers, skip, skipped);
}

static_assert(sizeof(GPU(IpcMemHandle_t)) == sizeof(ipc_handle), "the handle is the vendor's");

double *gpu_share(int doubles, ipc_handle *handle) {
    void *memory = nullptr;
    GPU(IpcMemHandle_t) made;
    must(GPU(Malloc)(&memory, doubles * sizeof(double)));
    must(GPU(IpcGetMemHandle)(&made, memory));
    memcpy(handle, &made, sizeof made);
    return static_cast<double *>(memory);
}

double *gpu_map(const ipc_handle *handle) {
    void *memory = nullptr;
    GPU(IpcMemHandle_t) given;
    memcpy(&given, handle, sizeof given);
    must(GPU(IpcOpenMemHandle)(&memory, given, GPU(IpcMemLazyEnablePeerAccess)));
    return static_cast<double *>(memory);
}

void gpu_unmap(double *mapping) {
    must(GPU(IpcCloseMemHandle)(mapping));
}

void gpu_unshare(double *memory) {
    must(GPU(Free)(memory));
}

void gpu_copy(void *stream, double *to, const double *from, int doubles) {
    must(GPU(MemcpyAsync)(to, from, doubles * sizeof *to, GPU(MemcpyDefault),
                          static_cast<GPU(Stream_t)>(stream)));
}
