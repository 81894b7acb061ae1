/* The hardware's prefetcher follows neither a stride of a whole row nor the jump to the next, so these loops
 * ask ahead themselves. */
#include "move/line.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

enum { ATOMS_AHEAD = 16, BYTES_AHEAD = 1024, TILES_AHEAD = 2, SHORT_ROW = 1 << 10, LONG_ROW = 16 << 10 };

#define INLINED static inline __attribute__((always_inline))

/* Compilers emit a read for this unless they are told the processor, and a neighbour's buffer then costs a
 * second access. */
INLINED void prefetch_to_write(const char *at) {
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(at));
#else
    __builtin_prefetch(at, 1);
#endif
}

INLINED char *word_at(const selvi_cursor *side, int64_t position, int64_t size) {
    return side->base + (position + (position >> SELV_TILE_BITS_) * side->gap) * size;
}

/* In words. A side that advances by less than a cache line needs more atoms for the same lead. */
INLINED int64_t lead_of(const selvi_cursor *side, int64_t size, int64_t siblings) {
    const int64_t atoms = siblings > 1 ? ATOMS_AHEAD / 2 : ATOMS_AHEAD,
                  bytes = siblings > 1 ? BYTES_AHEAD / 4 : BYTES_AHEAD;
    return llabs(side->step) * size * atoms >= bytes ? side->step * atoms
                                                     : (side->step < 0 ? -bytes : bytes) / size;
}

/* One aligned cache line, which is then not fetched first. */
INLINED void stream_line(char *to, const char *from) {
#ifdef __x86_64__
#pragma GCC unroll 4
    for (size_t n = 0; n < SELVI_CACHE_LINE / sizeof(__m128i); n++)
        _mm_stream_si128((__m128i *)(void *)to + n, _mm_loadu_si128((const __m128i *)(const void *)from + n));
#else
    memcpy(to, from, SELVI_CACHE_LINE);
#endif
}

void selvi_lines_settle(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

/* The leads are the bytes from this stretch to one that will be copied soon. A last line overlaps the one
 * before. */
INLINED void copy_through_caches(char *to, const char *from, int64_t bytes, int64_t to_lead,
                                 int64_t from_lead) {
    for (int64_t done = 0; done < bytes; done += SELVI_CACHE_LINE) {
        const int64_t at = SELVI_MIN(done, bytes - SELVI_CACHE_LINE);
        __builtin_prefetch(from + from_lead + done);
        prefetch_to_write(to + to_lead + done);
        if (at >= 0)
            memcpy(to + at, from + at, SELVI_CACHE_LINE);
        else
            memcpy(to, from, (size_t)bytes);
    }
}

INLINED void copy_stretch(char *to, const char *from, int64_t bytes, int64_t to_lead, int64_t from_lead,
                          bool streams) {
    int64_t done = streams ? SELVI_MIN((int64_t)(-(uintptr_t)to % SELVI_CACHE_LINE), bytes) : bytes;
    copy_through_caches(to, from, done, to_lead, from_lead);
    for (; done + SELVI_CACHE_LINE <= bytes; done += SELVI_CACHE_LINE) {
        __builtin_prefetch(from + from_lead + done);
        stream_line(to + done, from + done);
    }
    if (done < bytes) __builtin_prefetch(from + from_lead + bytes - 1);
    copy_through_caches(to + done, from + done, bytes - done, to_lead, from_lead);
}

/* In bytes. A message's rows follow each other, and may come from another core, so they get a longer one. */
INLINED int64_t row_lead_of(const selvi_cursor *side, int64_t words, int64_t size) {
    return side->next == side->at + words ? SELVI_MAX(words * size, (int64_t)2 * BYTES_AHEAD)
                                          : (side->next - side->at) * size;
}

/* A short row's ends share cache lines that must be fetched anyway, and then the rest comes with them. */
static void copy_row(const selvi_line *line, int64_t words) {
    const selvi_cursor *const to = &line->to, *const from = &line->from;
    const int64_t size = line->size;
    const bool streams = line->streams && (words * size >= SHORT_ROW || to->next == to->at + words);
    if (words * size > LONG_ROW)
        memcpy(to->base + to->at * size, from->base + from->at * size, (size_t)(words * size));
    else
        copy_stretch(to->base + to->at * size, from->base + from->at * size, words * size,
                     row_lead_of(to, words, size), row_lead_of(from, words, size), streams);
}

/* Stretch by stretch, each within one tile on both sides. */
static void copy_tiled_row(const selvi_line *line, int64_t words) {
    const selvi_cursor *const to = &line->to, *const from = &line->from;
    const int64_t size = line->size;
    for (int64_t done = 0, count = 0; done < words; done += count) {
        count = words - done;
        if (to->gap) count = SELVI_MIN(count, SELV_TILE - ((to->at + done) & (SELV_TILE - 1)));
        if (from->gap) count = SELVI_MIN(count, SELV_TILE - ((from->at + done) & (SELV_TILE - 1)));
        const int64_t beyond = done + (int64_t)TILES_AHEAD * SELV_TILE - words;
        char *target = word_at(to, to->at + done, size);
        const char *source = word_at(from, from->at + done, size);
        const int64_t to_lead = word_at(to, (beyond < 0 ? to->at + words : to->next) + beyond, size) - target;
        const int64_t from_lead =
            word_at(from, (beyond < 0 ? from->at + words : from->next) + beyond, size) - source;
        for (uint32_t s = 0; s < line->siblings; s++, target += to->sibling, source += from->sibling)
            copy_stretch(target, source, count * size, to_lead, from_lead, line->streams);
    }
}

INLINED void copy_tiled_atoms(const selvi_line *line, int64_t atoms, int64_t size, uint32_t words) {
    const selvi_cursor *const to = &line->to, *const from = &line->from;
    const int64_t to_sibling = to->sibling, from_sibling = from->sibling, siblings = line->siblings;
    const int64_t to_lead = lead_of(to, size, siblings), from_lead = lead_of(from, size, siblings);
    for (int64_t t = to->at, f = from->at; atoms; atoms--, t += to->step, f += from->step) {
        char *targets[SELVI_MOST_ATOM];
        const char *sources[SELVI_MOST_ATOM];
        const char *const soon[] = {
            word_at(from, f + from_lead, size), word_at(from, f + from_lead + from->atom[words - 1], size),
            word_at(to, t + to_lead, size), word_at(to, t + to_lead + to->atom[words - 1], size)};
#pragma GCC unroll 6
        for (uint32_t w = 0; w < words; w++) {
            targets[w] = word_at(to, t + to->atom[w], size);
            sources[w] = word_at(from, f + from->atom[w], size);
        }
        for (int64_t s = 0, there = 0, here = 0; s < siblings;
             s++, there += to_sibling, here += from_sibling) {
            __builtin_prefetch(soon[0] + here);
            __builtin_prefetch(soon[1] + here);
            prefetch_to_write(soon[2] + there);
            prefetch_to_write(soon[3] + there);
#pragma GCC unroll 6
            for (uint32_t w = 0; w < words; w++) memcpy(targets[w] + there, sources[w] + here, (size_t)size);
        }
    }
}

/* With `size` and `words` constant, the copies become plain loads and stores. The first and last word of a
 * small atom reach all its cache lines. */
INLINED void copy_atoms(const selvi_line *line, int64_t atoms, int64_t size, uint32_t words, bool small) {
    if (line->to.gap || line->from.gap) {
        copy_tiled_atoms(line, atoms, size, words);
        return;
    }
    int64_t to[SELVI_MOST_ATOM], from[SELVI_MOST_ATOM];
    const int64_t to_step = line->to.step * size, to_lead = lead_of(&line->to, size, 1) * size;
    const int64_t from_step = line->from.step * size, from_lead = lead_of(&line->from, size, 1) * size;
    char *target = line->to.base + line->to.at * size;
    const char *source = line->from.base + line->from.at * size;
    to[0] = from[0] = 0;
#pragma GCC unroll 6
    for (uint32_t w = 1; w < words; w++) {
        to[w] = line->to.atom[w] * size;
        from[w] = line->from.atom[w] * size;
    }
    for (; atoms; atoms--, target += to_step, source += from_step) {
#pragma GCC unroll 6
        for (uint32_t w = 0; w < words; w++) {
            if (!small || !w || w + 1 == words) {
                __builtin_prefetch(source + from_lead + from[w]);
                prefetch_to_write(target + to_lead + to[w]);
            }
            memcpy(target + to[w], source + from[w], (size_t)size);
        }
    }
}

INLINED void copy_sized(const selvi_line *line, int64_t atoms, int64_t size) {
    switch (line->words) {
    case 1: copy_atoms(line, atoms, size, 1, true); break;
    case 2: copy_atoms(line, atoms, size, 2, true); break;
    case 4: copy_atoms(line, atoms, size, 4, true); break;
    case 6: copy_atoms(line, atoms, size, 6, true); break;
    default: copy_atoms(line, atoms, size, line->words, false); break;
    }
}

void selvi_line_copy(const selvi_line *line, int64_t atoms) {
    if (line->words == 1 && line->to.step == 1 && line->from.step == 1) {
        if (line->to.gap || line->from.gap)
            copy_tiled_row(line, atoms);
        else
            copy_row(line, atoms);
        return;
    }
    switch (line->size) {
    case 1: copy_sized(line, atoms, 1); break;
    case 2: copy_sized(line, atoms, 2); break;
    case 4: copy_sized(line, atoms, 4); break;
    case 8: copy_sized(line, atoms, 8); break;
    default: copy_sized(line, atoms, 16); break;
    }
}

#define FOLD(code, Type, Bits)                                                                               \
    case code:                                                                                               \
        for (int64_t n = 0; n < atoms; n++) {                                                                \
            for (uint32_t w = 0; w < line->words; w++) {                                                     \
                Type *const total =                                                                          \
                    (Type *)(void *)word_at(to, to->at + n * to->step + to->atom[w], sizeof(Type));          \
                const Type old = *total, next = *(Type *)(void *)word_at(                                    \
                                             from, from->at + n * from->step + from->atom[w], sizeof(Type)); \
                *total = (Type)SELVI_COMBINE(op, Type, Bits, old, next);                                     \
            }                                                                                                \
        }                                                                                                    \
        break;

void selvi_line_fold(const selvi_line *line, int64_t atoms, selv_type type, selv_op op) {
    const selvi_cursor *const to = &line->to, *const from = &line->from;
    switch (type) {
        SELVI_EACH_TYPE(FOLD)
    default: break;
    }
}
