// The baselines' kernels. CUB gets its scratch from a block that is kept.
#include "particles_gpu.h"
#include "vendor.h"

#ifndef __HIP__
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#endif

namespace {

constexpr int threads = 256;

// Particles move with a thread for each 16 bytes, so that all accesses coalesce. The first holds x[0].
constexpr int words = sizeof(particle) / sizeof(double2);

unsigned blocks_for(int64_t elements) {
    return static_cast<unsigned>((elements + threads - 1) / threads);
}

__device__ int thread_number() {
    return static_cast<int>(blockIdx.x * threads + threadIdx.x);
}

template <bool scatters> __global__ void move_listed(const IN_PLACE gathering job, double *buffer) {
    const int n = thread_number(), member = static_cast<int>(blockIdx.y);
    if (n >= job.lists * job.length) return;
    double &packed = buffer[job.place[n / job.length] + member * job.length + n % job.length],
           &stored = job.members[member][job.indices[n]];
    (scatters ? stored : packed) = scatters ? packed : stored;
}

__device__ double2 &word_of(particle *all, int index, int word) {
    return reinterpret_cast<double2 *>(all + index)[word];
}

__device__ int holes_below(const selection &job, int leavers, int index) {
    int below = 0;
    for (int end = leavers; below < end;) {
        const int middle = (below + end) / 2;
        if (job.holes[middle] < index)
            below = middle + 1;
        else
            end = middle;
    }
    return below;
}

__global__ void place(const selection job, int leavers, int arrivals) {
    const int n = thread_number() / words, word = thread_number() % words;
    if (n < arrivals) {
        double2 value = word_of(job.received, n, word);
        if (!word) value.x += value.x < 0 ? 2 : value.x >= 2 ? -2 : 0;
        word_of(job.particles, n < leavers ? job.holes[n] : job.count + n - leavers, word) = value;
    } else if (n < leavers) {
        const int end = job.count - leavers + arrivals, last = end + n - arrivals,
                  before = holes_below(job, leavers, last);
        if (before == leavers || job.holes[before] != last)
            word_of(job.particles, job.holes[n - before + holes_below(job, leavers, end)], word) =
                word_of(job.particles, last, word);
    }
}

#ifndef __HIP__
struct leaves {
    const particle *particles;
    double lo;

    __device__ bool operator()(int n) const {
        const double *const x = particles[n].x;
        return (x[0] < lo) | (x[0] >= lo + 1) | (x[1] < 0) | (x[1] >= 1) | (x[2] < 0) | (x[2] >= 1);
    }
};

__global__ void pack(const selection job) {
    const int n = thread_number() / words, word = thread_number() % words;
    if (!thread_number()) *job.leavers = *job.selected;
    if (n < *job.selected) word_of(job.sent, n, word) = word_of(job.particles, job.holes[n], word);
}
#endif

} // namespace

#ifdef __HIP__
bool gpu_selects(void) {
    return false;
}

void gpu_pack_leavers(void * /* stream */, const selection * /* job */) {
    must(hipErrorNotSupported);
}
#else
bool gpu_selects(void) {
    return true;
}

void gpu_pack_leavers(void *stream, const selection *job) {
    const auto on = static_cast<cudaStream_t>(stream);
    size_t bytes = job->scratch_bytes;
    must(cub::DeviceSelect::If(job->scratch, bytes, thrust::counting_iterator<int>(0), job->holes,
                               job->selected, job->count,
                               leaves{job->particles, static_cast<double>(job->rank)}, on));
    pack<<<blocks_for(int64_t{job->room} * words), threads, 0, on>>>(*job);
    must(cudaStreamSynchronize(on));
}
#endif

void gpu_place_arrivals(void *stream, const selection *job, int arrivals) {
    const int leavers = *job->leavers, most = leavers > arrivals ? leavers : arrivals;
    if (most)
        place<<<blocks_for(int64_t{most} * words), threads, 0, static_cast<GPU(Stream_t)>(stream)>>>(
            *job, leavers, arrivals);
}

void gpu_gather(void *stream, const gathering *job, double *buffer, bool scatters) {
    const auto kernel = scatters ? move_listed<true> : move_listed<false>;
    kernel<<<dim3(blocks_for(int64_t{job->lists} * job->length), MEMBERS), threads, 0,
             static_cast<GPU(Stream_t)>(stream)>>>(*job, buffer);
}
