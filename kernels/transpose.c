#include "transpose.h"

#include "words.h"

#ifdef SELV_BLOCK_CODE_
/*
 * Every access to device memory is a chunk of 16 bytes. Outside AoS a chunk holds one scalar of several
 * cells, so between AoS and the others a batch passes through shared memory, where it lies as structs.
 */
enum { CHUNK_BYTES = sizeof(selvi_wide_word), DEPTH = SELVI_BATCH_BYTES / CHUNK_BYTES / SELV_TILE_THREADS_ };

/* Gaps keep the scalars of neighbouring threads in different banks. */
#define SKEWED(byte) ((byte) + ((byte) >> 7 << 3) + ((byte) >> 11 << 3))

typedef struct batch {
    uint64_t words[SKEWED(SELVI_BATCH_BYTES) / 8];
} batch;

typedef struct chunk {
    uint32_t offset, size, cell;
} chunk;

SELV_ON_DEVICE_ chunk chunk_at(const selvi_transpose_job *job, uint32_t index) {
    const uint32_t shift = job->batch_bits - 4, byte = index >> shift;
    const uint32_t size = job->sizes[byte], offset = byte & ~(size - 1);
    const chunk at = {offset, size, (index - (offset << shift)) * CHUNK_BYTES >> (31 - __clz((int)size))};
    return at;
}

SELV_ON_DEVICE_ selvi_wide_word *chunk_in(const selvi_transpose_job *job, const selvi_tiling *side,
                                          int64_t first, chunk at) {
    return (selvi_wide_word *)(void *)selvi_tiling_address(side, job->record_size, first + at.cell, at.offset,
                                                           at.size);
}

#define PASSES(name, Word)                                                              \
    SELV_ON_DEVICE_ void name(bool gather, char *structs, uint32_t byte, uint32_t step, \
                              selvi_wide_word *value) {                                 \
        union {                                                                         \
            selvi_wide_word whole;                                                      \
            Word words[CHUNK_BYTES / sizeof(Word)];                                     \
        } cut = {*value};                                                               \
        _Pragma("unroll") for (uint32_t n = 0; n < CHUNK_BYTES / sizeof(Word); n++) {   \
            Word *const held = (Word *)(void *)(structs + SKEWED(byte + n * step));     \
            if (gather)                                                                 \
                cut.words[n] = *held;                                                   \
            else                                                                        \
                *held = cut.words[n];                                                   \
        }                                                                               \
        *value = cut.whole;                                                             \
    }
PASSES(pass_1, uint8_t)
PASSES(pass_2, uint16_t)
PASSES(pass_4, uint32_t)
PASSES(pass_8, uint64_t)

SELV_ON_DEVICE_ void pass_chunk(bool gather, const selvi_transpose_job *job, char *structs, chunk at,
                                selvi_wide_word *value) {
    const uint32_t byte = at.cell * job->record_size + at.offset;
    if (at.size == 8)
        pass_8(gather, structs, byte, job->record_size, value);
    else if (at.size == 4)
        pass_4(gather, structs, byte, job->record_size, value);
    else if (at.size == 2)
        pass_2(gather, structs, byte, job->record_size, value);
    else
        pass_1(gather, structs, byte, job->record_size, value);
}

SELV_ON_DEVICE_ void copy_last_batch(const selvi_transpose_job *job, int64_t first) {
    for (uint32_t offset = 0, size; offset < job->record_size; offset += size) {
        size = job->sizes[offset];
        for (int64_t n = first + threadIdx.x; n < job->cells; n += SELV_TILE_THREADS_) {
            const selv_type bits = (selv_type)(SELV_TYPE_U8 + 31 - __clz((int)size));
            selvi_store(selvi_tiling_address(&job->to, job->record_size, n, offset, size), bits,
                        selvi_load(selvi_tiling_address(&job->from, job->record_size, n, offset, size), bits),
                        SELVI_UNSIGNED);
        }
    }
}

#define EACH_CHUNK                                                         \
    _Pragma("unroll") for (uint32_t n = 0, index = threadIdx.x; n < DEPTH; \
                           n++, index += SELV_TILE_THREADS_) if (index < chunks)

SELV_ON_DEVICE_ void move_batch(bool from_structs, bool to_structs, const selvi_transpose_job *job,
                                int64_t first, char *structs) {
    const uint32_t chunks = job->record_size << (job->batch_bits - 4);
    selvi_wide_word held[DEPTH] = {};
    EACH_CHUNK {
        if (from_structs)
            held[n] =
                ((const selvi_wide_word *)(const void *)(job->from.base + first * job->record_size))[index];
        else
            held[n] = *chunk_in(job, &job->from, first, chunk_at(job, index));
    }
    EACH_CHUNK {
        if (from_structs) pass_8(false, structs, index * CHUNK_BYTES, 8, &held[n]);
        if (to_structs) pass_chunk(false, job, structs, chunk_at(job, index), &held[n]);
    }
    if (from_structs || to_structs) __syncthreads();
    EACH_CHUNK {
        const chunk at = chunk_at(job, index);
        if (to_structs) {
            pass_8(true, structs, index * CHUNK_BYTES, 8, &held[n]);
            ((selvi_wide_word *)(void *)(job->to.base + first * job->record_size))[index] = held[n];
        } else {
            if (from_structs) pass_chunk(true, job, structs, at, &held[n]);
            *chunk_in(job, &job->to, first, at) = held[n];
        }
    }
}

/* The first block has the last batch, which is the slowest if it is incomplete. */
#define KERNEL(name, from_structs, to_structs, Shared)                            \
    SELVI_BLOCK_KERNEL(name, selvi_transpose_job, Shared, (SELV_TILE_THREADS_)) { \
        const int64_t last = (job->cells - 1) >> job->batch_bits,                 \
                      block = tiles->box.tiled.lo[0] + blockIdx.x;                \
        const int64_t first = (block ? block - 1 : last) << job->batch_bits;      \
        if (job->cells - first < (int64_t)1 << job->batch_bits)                   \
            copy_last_batch(job, first);                                          \
        else                                                                      \
            move_batch(from_structs, to_structs, job, first, (char *)shared);     \
    }
KERNEL(from_aos, true, false, batch)
KERNEL(to_aos, false, true, batch)
KERNEL(between_tiles, false, false, char)
#endif

#ifndef SELV_RUN_TIME_
selv_work selvi_transpose_work(const selvi_transpose_job *job) {
    static const int32_t one_batch[] = {1, 1, 1};
    selv_work work = selvi_work_of("a change of layout", selvi_transpose_work_host, job, sizeof *job, 4);
    work.gpu_tile_ = one_batch;
    if (!job->from.mask)
        SELVI_USE_KERNEL(work, from_aos);
    else if (!job->to.mask)
        SELVI_USE_KERNEL(work, to_aos);
    else
        SELVI_USE_KERNEL(work, between_tiles);
    return work;
}
#endif
