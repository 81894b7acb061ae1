/* How a GPU launch covers its boxes: a block for each tile of a box, and a thread for each index. Beyond
 * three axes the extents are short, so a tile is a stretch of the box's cells in the order of memory. */
#ifndef SELVAGE_DETAIL_TILES_H
#define SELVAGE_DETAIL_TILES_H

#include <selvage/range.h>

#define SELV_TILE_THREAD_BITS_ 8
#define SELV_TILE_THREADS_ (1 << SELV_TILE_THREAD_BITS_)
#define SELV_TILED_BOXES_ 6

/* Divides numbers below 2^31 by `value` with a multiplication (Granlund and Montgomery, 1994). */
typedef struct selv_divisor_ {
    uint32_t value, magic, shift;
} selv_divisor_;

typedef struct selv_tiled_box_ {
    uint32_t extent[SELV_LOWER_AXES_];
    uint32_t first_tile;
    int64_t lo[SELV_LOWER_AXES_];
    selv_divisor_ tiles[2];          /* along the axes 0 and 1 */
    uint32_t bits[SELV_LOWER_AXES_]; /* a tile is 2^bits wide */
} selv_tiled_box_;

/* A box of more than three axes. `magic`, `extent` and `shift` make a selv_divisor_ for each but the last. On
 * that one 2^layer_bits tiles in a row lie above each other, so that a stencil finds its neighbours there in
 * the cache, however far apart they are in memory. */
typedef struct selv_flat_box_ {
    uint32_t last_extent;
    uint8_t shift[SELV_MAX_AXES - 1], layer_bits;
    uint32_t first_tile; /* where a selv_tiled_box_ has it */
    int32_t lo[SELV_MAX_AXES];
    uint32_t extent[SELV_MAX_AXES - 1], magic[SELV_MAX_AXES - 1];
} selv_flat_box_;

typedef union selv_launched_box_ {
    selv_tiled_box_ tiled;
    selv_flat_box_ flat;
} selv_launched_box_;

/* How the partial results of reductions are folded: by a launch's last block, or by a launch without tiles.
 */
typedef struct selv_finish_ {
    uint32_t *finished; /* counts the blocks, and is 0 between launches; NULL if no last block is to fold */
    /* In pinned memory, or NULL. Each word takes four bytes of the totals, and SELV_WRITTEN_. One flag behind
     * all the totals would need a fence, which waits for a round trip to the host. */
    uint64_t *results;
    uint32_t partials, accumulates;
} selv_finish_;

#define SELV_WRITTEN_ ((uint64_t)1 << 32)

/* What every launch starts with. */
typedef struct selv_blocks_ {
    uint32_t boxes, count; /* the latter of tiles, or of chunks */
    uint32_t blocks;       /* `count`, unless the kernel has reductions */
    uint8_t again;         /* whether an earlier launch has left partial results */
    uint8_t warps;         /* of 32 threads, in a block; 0 for SELV_TILE_THREADS_ */
    uint16_t scratch_bytes;
    selv_finish_ finish;
} selv_blocks_;

static inline uint32_t selv_threads_of_(const selv_blocks_ *launch) {
    return launch->warps ? 32U * launch->warps : SELV_TILE_THREADS_;
}

/* A launch over one box. It has a kernel of its own, because long arguments can slow a launch down. */
typedef struct selv_tiles_ {
    selv_blocks_ all;
    selv_launched_box_ box;
} selv_tiles_;

/* A part of one of a rank's many boxes. For a GPU's kernel of up to three axes it is a stack of tiles along
 * the last axis, and its first half says it all. */
typedef struct __attribute__((aligned(16))) selv_chunk_ {
    int32_t lo[SELV_LOWER_AXES_];
    uint32_t box; /* among the rank's */
    uint32_t extent[SELV_LOWER_AXES_];
    uint8_t bits[SELV_LOWER_AXES_];
    uint8_t displaced; /* a bit for each axis on which the box's local and global indices differ */
    int32_t upper_lo[SELV_UPPER_AXES_];
    uint32_t upper_extent[SELV_UPPER_AXES_], cells;
} selv_chunk_;

SELV_INLINE int32_t selv_chunk_lo_(const selv_chunk_ *chunk, int axis) {
    return axis < SELV_LOWER_AXES_ ? chunk->lo[axis] : chunk->upper_lo[axis - SELV_LOWER_AXES_];
}

SELV_INLINE uint32_t selv_chunk_extent_(const selv_chunk_ *chunk, int axis) {
    return axis < SELV_LOWER_AXES_ ? chunk->extent[axis] : chunk->upper_extent[axis - SELV_LOWER_AXES_];
}

/* Sets the first `axes` indices of a chunk's cell, counted with axis 0 fastest. */
SELV_INLINE void selv_locate_in_chunk_(int axes, const selv_chunk_ *chunk, uint32_t cell,
                                       int64_t at[SELV_MAX_AXES]) {
    SELV_UNROLL
    for (int a = 0; a < SELV_MAX_AXES; a++) {
        if (a >= axes) continue;
        const uint32_t extent = selv_chunk_extent_(chunk, a), outer = a + 1 < axes ? cell / extent : 0;
        at[a] = selv_chunk_lo_(chunk, a) + (int32_t)(cell - outer * extent);
        cell = outer;
    }
}

/* A launch over a few boxes of the same arrays, or with `chunks` over a rank's many boxes. */
typedef struct selv_tile_list_ {
    selv_blocks_ all;
    const selv_chunk_ *chunks;
    selv_launched_box_ box[SELV_TILED_BOXES_];
} selv_tile_list_;

/* A kernel has a launcher for a selv_tiles_, and may have one for a selv_tile_list_. */
enum { SELV_FOR_ONE_BOX_, SELV_FOR_LIST_, SELV_LAUNCHERS_ };

/* Starts a kernel and returns the vendor's error code. It lives beside the kernel, because a program may
 * hold its own static copy of the vendor's runtime, which alone knows that kernel. */
typedef int (*selv_gpu_launcher_)(void *stream, const selv_blocks_ *tiles, const void *arguments);

#ifdef SELV_BLOCK_CODE_
/* Without this nvcc copies an argument that is indexed at run time to each thread's local memory. */
#if defined(__CUDACC__) && !defined(__HIP__) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700)
#define SELV_IN_PLACE_ __grid_constant__
#else
#define SELV_IN_PLACE_
#endif

SELV_ON_DEVICE_ uint32_t selv_divide_(uint32_t n, const selv_divisor_ by) {
    return (__umulhi(n, by.magic) + n) >> by.shift;
}

SELV_ON_DEVICE_ bool selv_locate_in_(int axes, const selv_tiled_box_ *box, uint32_t tile, int64_t at[3]) {
    uint32_t thread = threadIdx.x;
    bool inside = true;
    at[1] = at[2] = 0;
#pragma unroll
    for (int a = 0; a < SELV_LOWER_AXES_; a++) {
        if (a >= axes) continue;
        const bool last = a + 1 == axes;
        const uint32_t bits = axes == 1 ? SELV_TILE_THREAD_BITS_ : box->bits[a];
        const uint32_t outer = last ? 0 : selv_divide_(tile, box->tiles[a % 2]);
        const uint32_t own = last ? tile : tile - outer * box->tiles[a % 2].value;
        const uint32_t offset = (own << bits) + (last ? thread : thread & ((1U << bits) - 1));
        thread >>= bits;
        tile = outer;
        inside &= offset < box->extent[a];
        at[a] = box->lo[a] + offset;
    }
    return inside;
}

SELV_ON_DEVICE_ bool selv_locate_in_flat_(int axes, const selv_flat_box_ *box, uint32_t tile,
                                          int64_t at[SELV_MAX_AXES]) {
    uint32_t rest = (tile >> box->layer_bits) * SELV_TILE_THREADS_ + threadIdx.x;
#pragma unroll
    for (int a = 0; a < SELV_MAX_AXES - 1; a++) {
        if (a + 1 >= axes) continue;
        const selv_divisor_ extent = {box->extent[a], box->magic[a], box->shift[a]};
        const uint32_t outer = selv_divide_(rest, extent);
        at[a] = box->lo[a] + (int32_t)(rest - outer * extent.value);
        rest = outer;
    }
    const uint32_t layer = rest << box->layer_bits | (tile & ((1U << box->layer_bits) - 1));
    at[axes - 1] = (int32_t)((uint32_t)box->lo[axes - 1] + layer);
    return layer < box->last_extent;
}

/* A thread's indices: `count` of them from `at`. They lie `step` apart on the last axis, or beyond three axes
 * are every 256th cell of a chunk from `cell` on. */
typedef struct selv_walk_ {
    int64_t at[SELV_MAX_AXES];
    uint32_t count, step, box, cell;
    const selv_chunk_ *chunk;
} selv_walk_;

/* An initialiser with many zeros makes NVIDIA's OpenCL compiler keep the struct in memory. */
SELV_ON_DEVICE_ selv_walk_ selv_walk_from_zero_(uint32_t count, uint32_t step, uint32_t box) {
    selv_walk_ walk;
    walk.at[0] = walk.at[1] = walk.at[2] = walk.at[3] = walk.at[4] = walk.at[5] = 0;
    walk.count = count;
    walk.step = step;
    walk.box = box;
    walk.cell = threadIdx.x;
    walk.chunk = NULL;
    return walk;
}

SELV_ON_DEVICE_ selv_walk_ selv_walk_in_stack_(int axes, const selv_chunk_ chunk) {
    selv_walk_ walk = selv_walk_from_zero_(1, 1U << chunk.bits[axes - 1], chunk.box);
    uint32_t thread = threadIdx.x;
#pragma unroll
    for (int a = 0; a < SELV_LOWER_AXES_; a++) {
        if (a >= axes) continue;
        const uint32_t offset = thread & ((1U << chunk.bits[a]) - 1);
        thread >>= chunk.bits[a];
        walk.at[a] = chunk.lo[a] + (int32_t)offset;
        if (offset >= chunk.extent[a]) walk.count = 0;
        if (a + 1 == axes && walk.count) walk.count = ((chunk.extent[a] - offset - 1) >> chunk.bits[a]) + 1;
    }
    return walk;
}

SELV_ON_DEVICE_ selv_walk_ selv_walk_in_(int axes, const selv_chunk_ *chunk) {
    if (axes <= SELV_LOWER_AXES_) return selv_walk_in_stack_(axes, *chunk);
    const uint32_t count = (chunk->cells + (SELV_TILE_THREADS_ - 1 - threadIdx.x)) / SELV_TILE_THREADS_;
    selv_walk_ walk = selv_walk_from_zero_(count, 0, chunk->box);
    selv_locate_in_chunk_(axes, walk.chunk = chunk, walk.cell, walk.at);
    return walk;
}

SELV_ON_DEVICE_ void selv_walk_on_(int axes, selv_walk_ *walk) {
    walk->count--;
    if (axes <= SELV_LOWER_AXES_)
        walk->at[axes - 1] += walk->step;
    else if (walk->count)
        selv_locate_in_chunk_(axes, walk->chunk, walk->cell += SELV_TILE_THREADS_, walk->at);
}

/* In these, `all` starts a selv_tile_list_ if `is_list` is set, and otherwise a selv_tiles_. */
SELV_ON_DEVICE_ const selv_chunk_ *selv_chunks_of_(const selv_blocks_ *all, bool is_list) {
    return is_list ? ((const selv_tile_list_ *)all)->chunks : NULL;
}

/* The box that has a tile, which it renumbers from the box's first. */
SELV_ON_DEVICE_ const selv_launched_box_ *selv_box_with_(const selv_blocks_ *all, bool is_list,
                                                         uint32_t *tile) {
    const selv_tile_list_ *const list = (const selv_tile_list_ *)all;
    uint32_t which = 0;
    if (!is_list) return &((const selv_tiles_ *)all)->box;
    while (which + 1 < all->boxes && *tile >= list->box[which + 1].tiled.first_tile) which++;
    *tile -= list->box[which].tiled.first_tile;
    return &list->box[which];
}

SELV_ON_DEVICE_ selv_walk_ selv_walk_of_(int axes, const selv_blocks_ *all, bool is_list, uint32_t tile) {
    if (selv_chunks_of_(all, is_list)) return selv_walk_in_(axes, &selv_chunks_of_(all, is_list)[tile]);
    const selv_launched_box_ *const box = selv_box_with_(all, is_list, &tile);
    selv_walk_ walk = selv_walk_from_zero_(0, 0, 0);
    walk.count = axes <= SELV_LOWER_AXES_ ? selv_locate_in_(axes, &box->tiled, tile, walk.at)
                                          : selv_locate_in_flat_(axes, &box->flat, tile, walk.at);
    return walk;
}

#ifndef SELV_RUN_TIME_
static inline int selv_start_(const void *kernel, void *stream, const selv_blocks_ *tiles,
                              const void *given) {
    void *arguments[] = {const_cast<selv_blocks_ *>(tiles), const_cast<void *>(given)};
    const dim3 blocks(tiles->blocks), threads(selv_threads_of_(tiles));
#ifdef __HIP__
#define SELV_GPU_BACKEND_ "hip"
    return (int)hipLaunchKernel(kernel, blocks, threads, arguments, tiles->scratch_bytes,
                                (hipStream_t)stream);
#else
#define SELV_GPU_BACKEND_ "cuda"
    return (int)cudaLaunchKernel(kernel, blocks, threads, arguments, tiles->scratch_bytes,
                                 (cudaStream_t)stream);
#endif
}
#endif
#endif

#endif
