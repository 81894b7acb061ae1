/*
 * Changes of layout on a CPU, two tiles at a time, so that even a scalar of one byte fills a cache line.
 * Structs are taken apart or put together in a buffer that stays in the first cache. A large result is
 * written past the caches.
 */
#include "transpose.h"

#include <stdbool.h>
#include <string.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

#define INLINED static inline __attribute__((always_inline))

enum { GROUP = 2 * SELV_TILE, LINE = 64, WORD = 16, STREAMED_BYTES = 8 << 20, GROUPS_AHEAD = 2 };

typedef struct pass {
    const selvi_transpose_job *job;
    size_t record_size;
    bool streams;
} pass;

INLINED char *place(const pass *it, const selvi_tiling *side, int64_t n, size_t offset, size_t size) {
    return selvi_tiling_address(side, (uint32_t)it->record_size, n, (uint32_t)offset, (uint32_t)size);
}

/* `bytes` is a multiple of SELV_TILE. */
INLINED void emit(const pass *it, char *to, const char *from, size_t bytes) {
#ifdef __x86_64__
    if (it->streams) {
        for (size_t n = 0; n < bytes; n += SELV_TILE) {
            _mm_stream_si128((__m128i *)(void *)(to + n),
                             _mm_loadu_si128((const __m128i *)(const void *)(from + n)));
            _mm_stream_si128((__m128i *)(void *)(to + n + WORD),
                             _mm_loadu_si128((const __m128i *)(const void *)(from + n + WORD)));
        }
        return;
    }
#else
    (void)it;
#endif
    for (size_t n = 0; n < bytes; n += SELV_TILE) memcpy(to + n, from + n, SELV_TILE);
}

INLINED void copy_scalars(char *to, size_t to_step, const char *from, size_t from_step, size_t size) {
#pragma GCC unroll 8
    for (size_t n = 0; n < SELV_TILE; n++) memcpy(to + n * to_step, from + n * from_step, size);
}

typedef uint64_t pair __attribute__((vector_size(WORD), aligned(1), may_alias));

/* Two neighbouring scalars of 8 bytes, between structs and their two rows. */
INLINED void copy_pairs(char *structs, size_t record_size, char *first, char *second, bool to_structs) {
#pragma GCC unroll 4
    for (size_t n = 0; n < SELV_TILE; n += 2) {
        pair *const own[] = {(pair *)(structs + n * record_size), (pair *)(structs + (n + 1) * record_size)};
        pair *const rows[] = {(pair *)(first + n * sizeof(uint64_t)),
                              (pair *)(second + n * sizeof(uint64_t))};
        const pair a = *(to_structs ? rows : own)[0], b = *(to_structs ? rows : own)[1];
        *(to_structs ? own : rows)[0] = (pair){a[0], b[0]};
        *(to_structs ? own : rows)[1] = (pair){a[1], b[1]};
    }
}

INLINED void copy_row(char *structs, size_t record_size, char *row, size_t size, bool to_structs) {
    if (to_structs)
        copy_scalars(structs, record_size, row, size, size);
    else
        copy_scalars(row, size, structs, record_size, size);
}

/* Fetches the share of a later group that corresponds to some bytes of one tile's records. */
INLINED void prefetch(const pass *it, int64_t n, size_t offset, size_t size) {
    const selvi_tiling *const from = &it->job->from;
    const int64_t later = n + (int64_t)GROUPS_AHEAD * GROUP;
    if (!it->streams || from->mask < 0) return;
    const char *const start = place(it, from, later, 0, 1) + offset * SELV_TILE;
    for (size_t done = 0; done < size * SELV_TILE; done += LINE) __builtin_prefetch(start + done);
}

#define INTERLEAVE(name, Bits)                                                                          \
    static void name(char *restrict whole, char *restrict low, char *restrict high, bool joining) {     \
        typedef Bits __attribute__((aligned(1), may_alias)) half;                                       \
        half *const both = (half *)whole, *const first = (half *)low, *const second = (half *)high;     \
        if (joining) {                                                                                  \
            for (size_t n = 0; n < SELV_TILE; n++) both[2 * n] = first[n], both[2 * n + 1] = second[n]; \
        } else {                                                                                        \
            for (size_t n = 0; n < SELV_TILE; n++) first[n] = both[2 * n], second[n] = both[2 * n + 1]; \
        }                                                                                               \
    }
INTERLEAVE(interleave_8, uint8_t)
INTERLEAVE(interleave_16, uint16_t)
INTERLEAVE(interleave_32, uint32_t)

/* The rows of one tile, which `side` has from its cell `first`. */
typedef struct rows {
    const pass *of;
    const selvi_tiling *side;
    int64_t first;
} rows;

/* A word that holds several scalars has its row in `spare`. */
INLINED char *row_of(const rows *all, size_t offset, size_t size, char *spare) {
    return all->of->job->sizes[offset] == size ? place(all->of, all->side, all->first, offset, size) : spare;
}

/* Splits the row of a word into those of its scalars, or joins them. Each is aligned, so it lies in one half.
 */
static void halve(const rows *all, size_t offset, size_t size, char *row, bool joining) {
    _Alignas(WORD) char spare[2][SELV_TILE * sizeof(uint32_t)];
    const size_t half = size / 2;
    char *const halves[] = {row_of(all, offset, half, spare[0]), row_of(all, offset + half, half, spare[1])};
    for (size_t n = 0; joining && n < 2; n++) {
        if (halves[n] == spare[n]) halve(all, offset + n * half, half, spare[n], true);
    }
    (half == 4   ? interleave_32
     : half == 2 ? interleave_16
                 : interleave_8)(row, halves[0], halves[1], joining);
    for (size_t n = 0; !joining && n < 2; n++) {
        if (halves[n] == spare[n]) halve(all, offset + n * half, half, spare[n], false);
    }
}

/* Between the structs of the tile from the cell `n` and its rows: 16 bytes of each at a time, and then the
 * rest. */
INLINED void transpose_tile(const rows all, int64_t n, char *structs, bool to_structs) {
    const size_t record_size = all.of->record_size, half = WORD / 2;
    _Alignas(WORD) char spare[2][SELV_TILE * sizeof(uint64_t)];
    size_t offset = 0;
    for (; offset + WORD <= record_size; offset += WORD) {
        char *const words[] = {row_of(&all, offset, half, spare[0]),
                               row_of(&all, offset + half, half, spare[1])};
        if (!to_structs) copy_pairs(structs + offset, record_size, words[0], words[1], false);
        for (size_t w = 0; w < 2; w++) {
            if (words[w] == spare[w]) halve(&all, offset + w * half, half, spare[w], to_structs);
        }
        if (to_structs) copy_pairs(structs + offset, record_size, words[0], words[1], true);
        prefetch(all.of, n, offset, WORD);
    }
    for (size_t size = 0; offset < record_size; offset += size) {
        char *const row = place(all.of, all.side, all.first, offset, size = all.of->job->sizes[offset]);
        if (size == 8) copy_row(structs + offset, record_size, row, 8, to_structs);
        if (size == 4) copy_row(structs + offset, record_size, row, 4, to_structs);
        if (size == 2) copy_row(structs + offset, record_size, row, 2, to_structs);
        if (size == 1) copy_row(structs + offset, record_size, row, 1, to_structs);
        prefetch(all.of, n, offset, size);
    }
}

/* From the rows that `side` has from its cell `first`. Each order keeps the writes together. */
INLINED void emit_rows(const pass *it, int64_t n, const selvi_tiling *side, int64_t first) {
    const selvi_tiling *const to = &it->job->to;
    const int64_t step = to->mask < 0 ? GROUP : SELV_TILE;
    for (int64_t start = 0; start < GROUP; start += step) {
        for (size_t offset = 0, size = 0; offset < it->record_size; offset += size) {
            size = it->job->sizes[offset];
            for (int64_t tile = start; tile < start + step; tile += SELV_TILE) {
                emit(it, place(it, to, n + tile, offset, size), place(it, side, first + tile, offset, size),
                     size * SELV_TILE);
                if (side == &it->job->from) prefetch(it, n + tile, offset, size);
            }
        }
    }
}

static void move_group(const pass *it, int64_t n, char *buffer) {
    const selvi_tiling *const to = &it->job->to, *const from = &it->job->from,
                              held = {buffer, SELV_TILE, SELV_TILE - 1};
    if (to->mask && from->mask) {
        emit_rows(it, n, from, n);
        return;
    }
    for (int64_t tile = 0; tile < GROUP; tile += SELV_TILE) {
        char *const structs = place(it, to->mask ? from : to, n + tile, 0, 1);
        if (to->mask)
            transpose_tile(it->streams ? (rows){it, &held, tile} : (rows){it, to, n + tile}, n + tile,
                           structs, false);
        else
            transpose_tile((rows){it, from, n + tile}, n + tile, it->streams ? buffer : structs, true);
        if (!to->mask && it->streams) emit(it, structs, buffer, SELV_TILE * it->record_size);
    }
    if (to->mask && it->streams) emit_rows(it, n, &held, 0);
}

void selvi_transpose_work_host(const void *arguments, const selv_box *box) {
    const selvi_transpose_job *const job = arguments;
    const pass it = {job, job->record_size,
                     job->cells >= STREAMED_BYTES / job->record_size && (uintptr_t)job->to.base % WORD == 0};
    const int64_t end =
        box->hi[0] << job->batch_bits < job->cells ? box->hi[0] << job->batch_bits : job->cells;
    _Alignas(LINE) char buffer[GROUP * SELVI_TRANSPOSED_RECORD];
    int64_t n = box->lo[0] << job->batch_bits;
    for (; n + GROUP <= end; n += GROUP) move_group(&it, n, buffer);
    for (size_t offset = 0, size = 0; offset < it.record_size; offset += size) {
        size = job->sizes[offset];
        for (int64_t rest = n; rest < end; rest++)
            memcpy(place(&it, &job->to, rest, offset, size), place(&it, &job->from, rest, offset, size),
                   size);
    }
#ifdef __x86_64__
    if (it.streams) _mm_sfence();
#endif
}
