#include "map.h"

#include "planes.h"
#include "words.h"

SELV_INLINE void copy_field(const selvi_map_field *field, char *to, const char *from) {
    if (field->word) selvi_copy_words(to, field->to.step, from, field->from.step, field->count, field->word);
    for (int32_t n = 0; !field->word && n < field->count; n++)
        selvi_store(to + n * field->to.step, field->to.type,
                    selvi_load(from + n * field->from.step, field->from.type),
                    selvi_kind_of(field->from.type));
}

SELV_INLINE void fill_field(const selvi_map_field *field, char *to, const uint64_t *values) {
    const selv_type bits = field->word == 1   ? SELV_TYPE_U8
                           : field->word == 2 ? SELV_TYPE_U16
                           : field->word == 4 ? SELV_TYPE_U32
                                              : SELV_TYPE_U64;
    for (int32_t n = 0; n < field->count; n++) {
        selv_number value;
        value.u64 = values[n * field->from.step];
        selvi_store(to + n * field->to.step, bits, value, SELVI_UNSIGNED);
    }
}

SELVI_KERNEL(selvi_map_work, selvi_map_job, "a map", 2048) {
    const selvi_plane plane = selvi_plane_at(job->extent, k);
    for (int32_t f = 0; f < job->count; f++) {
        const selvi_map_field *const field = &job->fields[f];
        char *const to = selvi_column_in(&field->to, i, j, plane);
        if (field->from.base)
            copy_field(field, to, selvi_column_in(&field->from, i, j, plane));
        else
            fill_field(field, to, &job->values[field->from.first]);
    }
}
