/* How a GPU launch covers its boxes: a block for each tile of a box, and a thread for each index. */
#ifndef SELVAGE_DETAIL_TILES_H
#define SELVAGE_DETAIL_TILES_H

#include <selvage/base.h>

#define SELV_TILE_THREAD_BITS_ 8
#define SELV_TILE_THREADS_ (1 << SELV_TILE_THREAD_BITS_)
#define SELV_TILED_BOXES_ 6

/* Divides numbers below 2^31 by `value` with a multiplication (Granlund and Montgomery, 1994). */
typedef struct selv_divisor_ {
    uint32_t value, magic, shift;
} selv_divisor_;

typedef struct selv_tiled_box_ {
    int64_t lo[3];
    uint32_t extent[3];
    uint32_t first_tile;
    selv_divisor_ tiles[2]; /* along the axes 0 and 1 */
    uint32_t bits[3];       /* a tile is 2^bits wide */
} selv_tiled_box_;

/* For a launch whose last block folds the partial results itself. All NULL for any other launch. */
typedef struct selv_finish_ {
    uint32_t *finished; /* counts the blocks, and is 0 between launches */
    /* In pinned memory. Each word takes four bytes of the results, and SELV_WRITTEN_. One flag behind all the
     * results would need a fence, which waits for a round trip to the host. */
    uint64_t *results;
} selv_finish_;

#define SELV_WRITTEN_ ((uint64_t)1 << 32)

/* What every launch starts with. */
typedef struct selv_blocks_ {
    uint32_t boxes, count; /* the latter of tiles, or of chunks */
    uint32_t blocks;       /* `count`, unless the kernel has reductions */
    uint32_t again;        /* whether an earlier launch has left partial results */
    selv_finish_ finish;
} selv_blocks_;

/* A launch over one box. It has a kernel of its own, because a launch slows down once its arguments pass 512
 * bytes. */
typedef struct selv_tiles_ {
    selv_blocks_ all;
    selv_tiled_box_ box;
} selv_tiles_;

/* A part of one of a rank's many boxes. On a GPU it is a stack of tiles along the kernel's last axis. */
typedef struct __attribute__((aligned(16))) selv_chunk_ {
    int32_t lo[3];
    uint32_t box; /* among the rank's */
    uint32_t extent[3];
    uint8_t bits[3];
    uint8_t displaced; /* a bit for each axis on which the box's local and global indices differ */
} selv_chunk_;

/* A launch over a few boxes of the same arrays, or with `chunks` over a rank's many boxes. */
typedef struct selv_tile_list_ {
    selv_blocks_ all;
    const selv_chunk_ *chunks;
    selv_tiled_box_ box[SELV_TILED_BOXES_];
} selv_tile_list_;

/* A kernel has a launcher for a selv_tiles_, and may have one for a selv_tile_list_. */
enum { SELV_FOR_ONE_BOX_, SELV_FOR_LIST_, SELV_LAUNCHERS_ };

/* Starts a kernel and returns the vendor's error code. It lives beside the kernel, because a program may
 * hold its own static copy of the vendor's runtime, which alone knows that kernel. */
typedef int (*selv_gpu_launcher_)(void *stream, const selv_blocks_ *tiles, const void *arguments);

#ifdef SELV_GPU_COMPILER_
/* Without this nvcc copies an argument that is indexed at run time to each thread's local memory. */
#if defined(__CUDACC__) && !defined(__HIP__) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700)
#define SELV_IN_PLACE_ __grid_constant__
#else
#define SELV_IN_PLACE_
#endif

static __device__ __forceinline__ uint32_t selv_divide_(uint32_t n, const selv_divisor_ by) {
    return (__umulhi(n, by.magic) + n) >> by.shift;
}

template <int axes>
static __device__ __forceinline__ bool selv_locate_in_(const selv_tiled_box_ &box, uint32_t tile,
                                                       int64_t at[3]) {
    uint32_t thread = threadIdx.x;
    bool inside = true;
    at[1] = at[2] = 0;
#pragma unroll
    for (int a = 0; a < axes; a++) {
        const bool last = a + 1 == axes;
        const uint32_t bits = axes == 1 ? SELV_TILE_THREAD_BITS_ : box.bits[a];
        const uint32_t outer = last ? 0 : selv_divide_(tile, box.tiles[a % 2]);
        const uint32_t own = last ? tile : tile - outer * box.tiles[a % 2].value;
        const uint32_t offset = (own << bits) + (last ? thread : thread & ((1U << bits) - 1));
        thread >>= bits;
        tile = outer;
        inside &= offset < box.extent[a];
        at[a] = box.lo[a] + offset;
    }
    return inside;
}

/* A thread's indices: `count` of them from `at`, which lie `step` apart on the last axis. */
struct selv_walk_ {
    int64_t at[3];
    uint32_t count, step, box;
};

template <int axes>
static __device__ __forceinline__ selv_walk_ selv_walk_of_(const selv_tiles_ &tiles, uint32_t tile) {
    selv_walk_ walk = {};
    walk.count = selv_locate_in_<axes>(tiles.box, tile, walk.at);
    return walk;
}

template <int axes> static __device__ __forceinline__ selv_walk_ selv_walk_in_(const selv_chunk_ chunk) {
    selv_walk_ walk = {{0, 0, 0}, 1, 1U << chunk.bits[axes - 1], chunk.box};
    uint32_t thread = threadIdx.x;
#pragma unroll
    for (int a = 0; a < axes; a++) {
        const uint32_t offset = thread & ((1U << chunk.bits[a]) - 1);
        thread >>= chunk.bits[a];
        walk.at[a] = chunk.lo[a] + (int32_t)offset;
        if (offset >= chunk.extent[a]) walk.count = 0;
        if (a + 1 == axes && walk.count) walk.count = ((chunk.extent[a] - offset - 1) >> chunk.bits[a]) + 1;
    }
    return walk;
}

template <int axes>
static __device__ __forceinline__ selv_walk_ selv_walk_of_(const selv_tile_list_ &list, uint32_t tile) {
    if (list.chunks) return selv_walk_in_<axes>(list.chunks[tile]);
    selv_walk_ walk = {};
    uint32_t which = 0;
    while (which + 1 < list.all.boxes && tile >= list.box[which + 1].first_tile) which++;
    walk.count = selv_locate_in_<axes>(list.box[which], tile - list.box[which].first_tile, walk.at);
    return walk;
}

template <class Type> static __device__ __forceinline__ Type selv_fold_(selv_op op, Type a, Type b) {
    return op == SELV_OP_SUM ? (Type)(a + b) : SELV_REPLACES_(op, Type, a, b) ? b : a;
}

/* The threads that pass values to each other in registers. Every GPU's warp has at least so many. */
#define SELV_LANES_ 32

template <class Type> static __device__ __forceinline__ Type selv_from_lane_above_(Type value, uint32_t by) {
    union {
        Type value;
        uint64_t bits;
    } both = {value};
#ifdef __HIP__
    both.bits = __shfl_down((unsigned long long)both.bits, by, SELV_LANES_);
#else
    both.bits = __shfl_down_sync(~0U, (unsigned long long)both.bits, by);
#endif
    return both.value;
}

/* Combines the values of a block's threads in a fixed order. It runs once for many tiles. */
template <class Type>
static __device__ __forceinline__ void selv_fold_block_(selv_op op, Type value, bool again, Type *result) {
    __shared__ Type values[SELV_TILE_THREADS_];
    values[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x < SELV_LANES_) {
#pragma unroll
        for (uint32_t n = SELV_LANES_; n < SELV_TILE_THREADS_; n += SELV_LANES_)
            value = selv_fold_(op, value, values[threadIdx.x + n]);
#pragma unroll
        for (uint32_t half = SELV_LANES_ / 2; half; half /= 2)
            value = selv_fold_(op, value, selv_from_lane_above_(value, half));
        if (!threadIdx.x) *result = again ? selv_fold_(op, *result, value) : value;
    }
    __syncthreads();
}

/* Says whether all other blocks have left their partial results. If so, the host sees all that they have
 * written before anything that this block writes next. */
static __device__ __forceinline__ bool selv_is_last_block_(uint32_t *finished) {
    __shared__ bool last;
    if (!threadIdx.x) {
        __threadfence();
        last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
        if (last) __threadfence_system();
    }
    __syncthreads();
    return last;
}

/* In the order of the library's own kernel for this. The partial results lie `stride` bytes apart. */
template <class Type>
static __device__ __forceinline__ void selv_fold_blocks_(selv_op op, Type total, const Type *first,
                                                         size_t stride, Type *result) {
    for (uint32_t n = threadIdx.x; n < gridDim.x; n += SELV_TILE_THREADS_)
        total =
            selv_fold_(op, total, *(const volatile Type *)(const void *)((const char *)first + n * stride));
    selv_fold_block_(op, total, false, result);
}

template <class Totals> union selv_results_of_ {
    Totals totals;
    uint32_t words[(sizeof(Totals) + 3) / 4];
};

template <class Totals>
static __device__ __forceinline__ void selv_publish_(const selv_results_of_<Totals> &results,
                                                     volatile uint64_t *to) {
    if (threadIdx.x < sizeof results.words / 4) to[threadIdx.x] = SELV_WRITTEN_ | results.words[threadIdx.x];
}

#ifndef SELV_RUN_TIME_
static inline int selv_start_(const void *kernel, void *stream, const selv_blocks_ *tiles,
                              const void *given) {
    void *arguments[] = {const_cast<selv_blocks_ *>(tiles), const_cast<void *>(given)};
    const dim3 blocks(tiles->blocks), threads(SELV_TILE_THREADS_);
#ifdef __HIP__
#define SELV_GPU_BACKEND_ "hip"
    return (int)hipLaunchKernel(kernel, blocks, threads, arguments, 0, (hipStream_t)stream);
#else
#define SELV_GPU_BACKEND_ "cuda"
    return (int)cudaLaunchKernel(kernel, blocks, threads, arguments, 0, (cudaStream_t)stream);
#endif
}
#endif
#endif

#endif
