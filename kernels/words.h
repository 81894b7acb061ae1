/* Copying a few words that lie a constant distance apart. */
#ifndef SELVI_KERNELS_WORDS_H
#define SELVI_KERNELS_WORDS_H

#include "numbers.h"

enum { SELVI_WIDEST_WORD = 16, SELVI_WORDS_IN_FLIGHT = 4 };

/* AMD's compiler keeps an array of structs, such as its uint4, in scratch memory. nvcc has no other vectors.
 */
#if defined(__CUDACC__) && !defined(__HIP__)
typedef uint4 selvi_wide_word;
#else
typedef uint32_t selvi_wide_word __attribute__((vector_size(SELVI_WIDEST_WORD)));
#endif

/* Several loads are issued before the first store. */
#define SELVI_COPY_WORDS(Word)                                                                            \
    for (int32_t first = 0; first < count; first += SELVI_WORDS_IN_FLIGHT) {                              \
        Word held[SELVI_WORDS_IN_FLIGHT];                                                                 \
        const int32_t left = count - first;                                                               \
        held[0] = *(const Word *)(const void *)(from + first * from_step);                                \
        SELV_UNROLL                                                                                       \
        for (int32_t n = 1; n < SELVI_WORDS_IN_FLIGHT; n++)                                               \
            held[n] = n < left ? *(const Word *)(const void *)(from + (first + n) * from_step) : held[0]; \
        SELV_UNROLL                                                                                       \
        for (int32_t n = 0; n < SELVI_WORDS_IN_FLIGHT; n++) {                                             \
            if (n < left) *(Word *)(void *)(to + (first + n) * to_step) = held[n];                        \
        }                                                                                                 \
    }

/* `word` is 1, 2, 4, 8 or 16 bytes, and both sides are aligned to it. */
SELV_INLINE void selvi_copy_words(char *to, int64_t to_step, const char *from, int64_t from_step,
                                  int32_t count, int word) {
    switch (word) {
    case 1: SELVI_COPY_WORDS(uint8_t) break;
    case 2: SELVI_COPY_WORDS(uint16_t) break;
    case 4: SELVI_COPY_WORDS(uint32_t) break;
    case 8: SELVI_COPY_WORDS(uint64_t) break;
    default: SELVI_COPY_WORDS(selvi_wide_word) break;
    }
}

#endif
