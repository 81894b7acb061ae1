// The baselines' kernels. Thrust gets its scratch from a block that is kept, and waits only for its result.
#include "particles_gpu.h"
#include "vendor.h"

#ifndef __HIP__
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>
#endif

namespace {

constexpr int threads = 256;

unsigned blocks_for(int64_t elements) {
    return static_cast<unsigned>((elements + threads - 1) / threads);
}

template <bool gathers>
__global__ void move_listed(double *to, const double *from, const int *indices, int count) {
    const int n = static_cast<int>(blockIdx.x * threads + threadIdx.x);
    if (n < count) to[gathers ? n : indices[n]] = from[gathers ? indices[n] : n];
}

#ifndef __HIP__
constexpr int words = sizeof(particle) / sizeof(uint4);

// The key is 0 for a particle that stays as it is, and else one more than its destination.
__global__ void find_keys(const sorting job) {
    const int n = static_cast<int>(blockIdx.x * threads + threadIdx.x);
    if (n >= job.count) return;
    const double was = job.particles[n].x[0], x = was < 0            ? was + job.ranks
                                                  : was >= job.ranks ? was - job.ranks
                                                                     : was;
    if (x != was) job.particles[n].x[0] = x;
    job.keys[n] = x == was && static_cast<int>(x) == job.rank ? 0 : 1 + static_cast<int>(x);
    if (job.sorted) job.order[n] = n;
}

// A thread for each 16 bytes, so that all accesses coalesce.
__global__ void gather_particles(uint4 *to, const uint4 *from, const int *order, int count) {
    const size_t n = size_t{blockIdx.x} * threads + threadIdx.x;
    if (n < static_cast<size_t>(count) * words)
        to[n] = from[static_cast<size_t>(order[n / words]) * words + n % words];
}

struct kept_block {
    using value_type = char;
    const sorting *job;

    char *allocate(std::ptrdiff_t bytes) const {
        if (static_cast<size_t>(bytes) > job->scratch_bytes) must(cudaErrorMemoryAllocation);
        return job->scratch;
    }
    void deallocate(char *, size_t) const {
    }
};
#endif

} // namespace

#ifdef __HIP__
bool gpu_sorts(void) {
    return false;
}

void gpu_sort(void * /* stream */, const sorting * /* job */) {
    must(hipErrorNotSupported);
}
#else
bool gpu_sorts(void) {
    return true;
}

void gpu_sort(void *stream, const sorting *job) {
    const auto on = static_cast<cudaStream_t>(stream);
    kept_block scratch{job};
    const auto policy = thrust::cuda::par_nosync(scratch).on(on);
    find_keys<<<blocks_for(job->count), threads, 0, on>>>(*job);
    if (job->sorted) {
        thrust::stable_sort_by_key(policy, job->keys, job->keys + job->count, job->order);
        gather_particles<<<blocks_for(int64_t{job->count} * words), threads, 0, on>>>(
            reinterpret_cast<uint4 *>(job->sorted), reinterpret_cast<const uint4 *>(job->particles),
            job->order, job->count);
    } else {
        thrust::stable_sort_by_key(policy, job->keys, job->keys + job->count, job->particles);
    }
    const thrust::counting_iterator<int> first(1);
    thrust::lower_bound(policy, job->keys, job->keys + job->count, first, first + job->ranks, job->order);
    must(cudaMemcpyAsync(job->starts, job->order, job->ranks * sizeof(int), cudaMemcpyDeviceToHost, on));
    must(cudaStreamSynchronize(on));
}
#endif

void gpu_gather(void *stream, double *buffer, const double *member, const int *indices, int count) {
    move_listed<true><<<blocks_for(count), threads, 0, static_cast<GPU(Stream_t)>(stream)>>>(buffer, member,
                                                                                             indices, count);
}

void gpu_scatter(void *stream, double *member, const double *buffer, const int *indices, int count) {
    move_listed<false><<<blocks_for(count), threads, 0, static_cast<GPU(Stream_t)>(stream)>>>(member, buffer,
                                                                                              indices, count);
}
