#include "map.h"

typedef struct __attribute__((aligned(16))) wide_word {
    uint64_t low, high;
} wide_word;

enum { IN_FLIGHT = 4 };

/* Several loads are issued before the first store. */
#define COPY_WORDS(Word)                                                                                    \
    for (int32_t first = 0; first < strand->count; first += IN_FLIGHT) {                                    \
        Word held[IN_FLIGHT];                                                                               \
        const int32_t left = strand->count - first;                                                         \
        held[0] = *(const Word *)(const void *)(from + first * strand->from_step);                          \
        SELV_UNROLL                                                                                         \
        for (int32_t n = 1; n < IN_FLIGHT; n++)                                                             \
            held[n] =                                                                                       \
                n < left ? *(const Word *)(const void *)(from + (first + n) * strand->from_step) : held[0]; \
        SELV_UNROLL                                                                                         \
        for (int32_t n = 0; n < IN_FLIGHT; n++) {                                                           \
            if (n < left) *(Word *)(void *)(to + (first + n) * strand->to_step) = held[n];                  \
        }                                                                                                   \
    }

SELV_INLINE void run_strand(const selvi_strand *strand, char *to, const char *from) {
    switch (strand->word) {
    case 1: COPY_WORDS(uint8_t) break;
    case 2: COPY_WORDS(uint16_t) break;
    case 4: COPY_WORDS(uint32_t) break;
    case 8: COPY_WORDS(uint64_t) break;
    case 16: COPY_WORDS(wide_word) break;
    default:
        for (int32_t n = 0; n < strand->count; n++)
            selvi_store(to + n * strand->to_step, strand->to.type,
                        selvi_load(from + n * strand->from_step, strand->from.type),
                        selvi_kind_of(strand->from.type));
    }
}

SELV_INLINE void fill_strand(const selvi_strand *strand, char *to, const uint64_t *values) {
    const selv_type bits = strand->word == 1   ? SELV_TYPE_U8
                           : strand->word == 2 ? SELV_TYPE_U16
                           : strand->word == 4 ? SELV_TYPE_U32
                                               : SELV_TYPE_U64;
    for (int32_t n = 0; n < strand->count; n++) {
        selv_number value;
        value.u64 = values[n * strand->from_step];
        selvi_store(to + n * strand->to_step, bits, value, SELVI_UNSIGNED);
    }
}

SELVI_KERNEL(selvi_map_work, selvi_map_job, "a map", 2048) {
    const int64_t source = !job->index ? 0 : job->index[job->index_axis ? j : i];
    if (source < 0) return;
    const int64_t from_i = job->index && !job->index_axis ? source : i;
    const int64_t from_j = job->index && job->index_axis ? source : j;
    for (int32_t s = 0; s < job->count; s++) {
        const selvi_strand *const strand = &job->strands[s];
        char *const to = selv_column_at(&strand->to, i, j, k);
        if (strand->from.base)
            run_strand(strand, to, selv_column_at(&strand->from, from_i, from_j, k));
        else
            fill_strand(strand, to, &job->values[strand->from.first]);
    }
}
