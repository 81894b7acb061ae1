#include "transpose.h"

#include "words.h"

#ifdef SELV_GPU_COMPILER_
/*
 * Every access to device memory is a chunk of 16 bytes. Outside AoS a chunk holds one scalar of several
 * cells, so between AoS and the others a batch passes through shared memory, where it lies as structs.
 */
namespace {

constexpr uint32_t chunk_bytes = sizeof(selvi_wide_word),
                   depth = SELVI_BATCH_BYTES / chunk_bytes / SELV_TILE_THREADS_;

/* Gaps keep the scalars of neighbouring threads in different banks. */
__host__ __device__ constexpr uint32_t skewed(uint32_t byte) {
    return byte + (byte >> 7 << 3) + (byte >> 11 << 3);
}

struct chunk {
    uint32_t offset, size, cell;

    __device__ __forceinline__ chunk(const selvi_transpose_job &job, uint32_t index) {
        const uint32_t shift = job.batch_bits - 4, byte = index >> shift;
        size = job.sizes[byte];
        offset = byte & ~(size - 1);
        cell = (index - (offset << shift)) * chunk_bytes >> (31 - __clz((int)size));
    }

    __device__ __forceinline__ selvi_wide_word *in(const selvi_transpose_job &job, const selvi_tiling &side,
                                                   int64_t first) const {
        return reinterpret_cast<selvi_wide_word *>(
            selvi_tiling_address(&side, job.record_size, first + cell, offset, size));
    }
};

template <class Word, bool gather>
__device__ __forceinline__ void pass_words(char *structs, uint32_t byte, uint32_t step,
                                           selvi_wide_word &value) {
    constexpr uint32_t count = chunk_bytes / sizeof(Word);
    union {
        selvi_wide_word whole;
        Word words[count];
    } cut = {value};
#pragma unroll
    for (uint32_t n = 0; n < count; n++) {
        Word &held = *reinterpret_cast<Word *>(structs + skewed(byte + n * step));
        if (gather)
            cut.words[n] = held;
        else
            held = cut.words[n];
    }
    value = cut.whole;
}

template <bool gather>
__device__ __forceinline__ void pass_chunk(const selvi_transpose_job &job, char *structs, const chunk &at,
                                           selvi_wide_word &value) {
    const uint32_t byte = at.cell * job.record_size + at.offset;
    if (at.size == 8)
        pass_words<uint64_t, gather>(structs, byte, job.record_size, value);
    else if (at.size == 4)
        pass_words<uint32_t, gather>(structs, byte, job.record_size, value);
    else if (at.size == 2)
        pass_words<uint16_t, gather>(structs, byte, job.record_size, value);
    else
        pass_words<uint8_t, gather>(structs, byte, job.record_size, value);
}

__device__ void copy_last_batch(const selvi_transpose_job &job, int64_t first) {
    for (uint32_t offset = 0, size; offset < job.record_size; offset += size) {
        size = job.sizes[offset];
        for (int64_t n = first + threadIdx.x; n < job.cells; n += SELV_TILE_THREADS_) {
            const selv_type bits = (selv_type)(SELV_TYPE_U8 + 31 - __clz((int)size));
            selvi_store(selvi_tiling_address(&job.to, job.record_size, n, offset, size), bits,
                        selvi_load(selvi_tiling_address(&job.from, job.record_size, n, offset, size), bits),
                        SELVI_UNSIGNED);
        }
    }
}

#define EACH_CHUNK                                                         \
    _Pragma("unroll") for (uint32_t n = 0, index = threadIdx.x; n < depth; \
                           n++, index += SELV_TILE_THREADS_) if (index < chunks)

template <bool from_structs, bool to_structs>
__device__ __forceinline__ void move_batch(const selvi_transpose_job &job, int64_t first, char *structs) {
    const uint32_t chunks = job.record_size << (job.batch_bits - 4);
    selvi_wide_word held[depth] = {};
    EACH_CHUNK {
        const chunk at(job, index);
        if (from_structs)
            held[n] =
                reinterpret_cast<const selvi_wide_word *>(job.from.base + first * job.record_size)[index];
        else
            held[n] = *at.in(job, job.from, first);
    }
    EACH_CHUNK {
        if (from_structs) pass_words<uint64_t, false>(structs, index * chunk_bytes, 8, held[n]);
        if (to_structs) pass_chunk<false>(job, structs, chunk(job, index), held[n]);
    }
    if (from_structs || to_structs) __syncthreads();
    EACH_CHUNK {
        const chunk at(job, index);
        if (to_structs) {
            pass_words<uint64_t, true>(structs, index * chunk_bytes, 8, held[n]);
            reinterpret_cast<selvi_wide_word *>(job.to.base + first * job.record_size)[index] = held[n];
        } else {
            if (from_structs) pass_chunk<true>(job, structs, at, held[n]);
            *at.in(job, job.to, first) = held[n];
        }
    }
}

/* The first block has the incomplete batch, which is the slowest. */
template <bool from_structs, bool to_structs>
__global__
__launch_bounds__(SELV_TILE_THREADS_) void transpose(const selv_tiles_ tiles,
                                                     const SELV_IN_PLACE_ selvi_transpose_job job) {
    __shared__ uint64_t structs[from_structs || to_structs ? skewed(SELVI_BATCH_BYTES) / 8 : 1];
    const int64_t whole = job.cells >> job.batch_bits, block = tiles.box.lo[0] + blockIdx.x;
    if (!block)
        copy_last_batch(job, whole << job.batch_bits);
    else
        move_batch<from_structs, to_structs>(job, (block - 1) << job.batch_bits,
                                             reinterpret_cast<char *>(structs));
}

int selvi_transpose_work_start(void *stream, const selv_blocks_ *, const void *arguments) {
    constexpr int64_t most_blocks = 1 << 22; /* HIP counts a launch's threads in 32 bits */
    const selvi_transpose_job &job = *static_cast<const selvi_transpose_job *>(arguments);
    const int64_t blocks = (job.cells >> job.batch_bits) + 1;
    const auto kernel = !job.from.mask ? transpose<true, false>
                        : !job.to.mask ? transpose<false, true>
                                       : transpose<false, false>;
    selv_tiles_ tiles = {};
    int error = 0;
    for (int64_t &first = tiles.box.lo[0]; !error && first < blocks; first += most_blocks) {
        tiles.all.blocks = (uint32_t)(blocks - first < most_blocks ? blocks - first : most_blocks);
        error = selv_start_(reinterpret_cast<const void *>(kernel), stream, &tiles.all, arguments);
    }
    return error;
}

} // namespace
#endif

SELVI_WORK(selvi_transpose_work, selvi_transpose_job, "a change of layout", 4)
