#include "map.h"

#include "words.h"

SELV_INLINE void run_strand(const selvi_strand *strand, char *to, const char *from) {
    if (strand->word)
        selvi_copy_words(to, strand->to_step, from, strand->from_step, strand->count, strand->word);
    for (int32_t n = 0; !strand->word && n < strand->count; n++)
        selvi_store(to + n * strand->to_step, strand->to.type,
                    selvi_load(from + n * strand->from_step, strand->from.type),
                    selvi_kind_of(strand->from.type));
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
