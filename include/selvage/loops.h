/**
 * @file
 * Stride loops for hand-written CUDA and HIP kernels.
 *
 * Each macro is the head of a `for` loop that divides the indices from 0 to `count` - 1 among threads, blocks
 * or clusters. It declares `index` with the given `type`, which may be any integer type of 32 or 64 bits.
 * Loops that are nested need different names for their indices.
 *
 * @code
 * SELV_GPU_KERNEL void scale_rows(double *matrix, int rows, int columns, double factor) {
 *     SELV_BLOCKS_IN_GRID(int, row, rows)
 *         SELV_THREADS_IN_BLOCK(int, column, columns) matrix[row * columns + column] *= factor;
 * }
 * @endcode
 *
 * The loops are correct for a launch of any size in one to three dimensions, and for any count that the type
 * can hold. On the host, each loop visits every index. On a GPU without thread block clusters, a cluster is
 * one block. "Grid" here means the blocks of a launch, not a selv_grid.
 *
 * @see <selvage/gpu.h>
 */
#ifndef SELVAGE_LOOPS_H
#define SELVAGE_LOOPS_H

#include <selvage/base.h>

/** Divide the indices among the threads of a block. Every block visits all of them. */
#define SELV_THREADS_IN_BLOCK(type, index, count) \
    SELV_STRIDE_(type, index, count, SELV_THREAD_, SELV_BLOCK_LEVEL_)

/** Divide the indices among the threads of a cluster. Every cluster visits all of them. */
#define SELV_THREADS_IN_CLUSTER(type, index, count) \
    SELV_STRIDE_(type, index, count, SELV_THREAD_, SELV_CLUSTER_)

/** Divide the indices among all threads of the launch. This is the usual grid-stride loop. */
#define SELV_THREADS_IN_GRID(type, index, count) \
    SELV_STRIDE_(type, index, count, SELV_THREAD_, SELV_GRID_LEVEL_)

/** Divide the indices among the blocks of a cluster. All threads of a block get the same indices. */
#define SELV_BLOCKS_IN_CLUSTER(type, index, count) \
    SELV_STRIDE_(type, index, count, SELV_BLOCK_LEVEL_, SELV_CLUSTER_)

/** Divide the indices among all blocks of the launch. All threads of a block get the same indices. */
#define SELV_BLOCKS_IN_GRID(type, index, count) \
    SELV_STRIDE_(type, index, count, SELV_BLOCK_LEVEL_, SELV_GRID_LEVEL_)

/** Divide the indices among all clusters of the launch. All threads of a cluster get the same indices. */
#define SELV_CLUSTERS_IN_GRID(type, index, count) \
    SELV_STRIDE_(type, index, count, SELV_CLUSTER_, SELV_GRID_LEVEL_)

enum { SELV_THREAD_, SELV_BLOCK_LEVEL_, SELV_CLUSTER_, SELV_GRID_LEVEL_ };

typedef struct selv_share_ {
    uint64_t rank, size;
} selv_share_;

#if defined(SELV_DEVICE_PASS_) && !defined(SELV_OPENCL_)
template <class At, class Of> static __device__ __forceinline__ selv_share_ selv_flatten_(At at, Of of) {
    return {at.x + (uint64_t)of.x * (at.y + of.y * at.z), (uint64_t)of.x * (of.y * of.z)};
}

/* This thread's, block's or cluster's place among those of a larger unit. */
static __device__ __forceinline__ selv_share_ selv_share_of_(int unit, int whole) {
    selv_share_ outer = {0, 1};
    if (whole == SELV_GRID_LEVEL_) outer = selv_flatten_(blockIdx, gridDim);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    if (whole == SELV_CLUSTER_) outer = {__clusterRelativeBlockRank(), __clusterSizeInBlocks()};
    if (unit == SELV_CLUSTER_) outer = selv_flatten_(__clusterIdx(), __clusterGridDimInClusters());
#endif
    if (unit != SELV_THREAD_) return outer;
    const selv_share_ inner = selv_flatten_(threadIdx, blockDim);
    return {outer.rank * inner.size + inner.rank, outer.size * inner.size};
}

/* It starts one step early, and steps only when the test has passed, so the index cannot overflow. */
template <class Type> struct selv_strider_ {
    Type at, step, last;
    bool more;

    __device__ __forceinline__ selv_strider_ begin() const {
        return *this;
    }
    __device__ __forceinline__ selv_strider_ end() const {
        return *this;
    }
    __device__ __forceinline__ bool operator!=(const selv_strider_ &) const {
        return more;
    }
    __device__ __forceinline__ Type operator*() {
        return at += step;
    }
    __device__ __forceinline__ void operator++() {
        more = at < last;
    }
};

template <class Type>
static __device__ __forceinline__ selv_strider_<Type> selv_stride_(selv_share_ share, Type count) {
    const uint64_t most = count > 0 ? (uint64_t)count : 0, step = share.size < most ? share.size : most;
    return {(Type)(share.rank - step), (Type)step, (Type)(share.size < most ? most - share.size : 0),
            share.rank < most};
}
#define SELV_STRIDE_(type, index, count, unit, whole) \
    for (const type index : selv_stride_<type>(selv_share_of_(unit, whole), count))
#else
#define SELV_STRIDE_(type, index, count, unit, whole) \
    for (type index##_end_ = (count), index = 0; index < index##_end_; index++)
#endif

#endif
