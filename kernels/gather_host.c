/* The CPU's form of the plain packing and unpacking of gather.c. It takes a block of entries field by field,
 * so that the inner loop has one word size and keeps its field in registers. */
#include "gather.h"

#include <string.h>

enum { BLOCK = 64 };

#define COPY_FIELD(word)                                                                                \
    for (int64_t n = 0; n < count; n++, entry += size) {                                                \
        const int64_t index = selvi_index_at(elements, first + n), at = column.first + index;           \
        char *const stored =                                                                            \
            column.base + (at >> SELV_TILE_BITS_) * column.tile + (at & (SELV_TILE - 1)) * column.lane; \
        for (int64_t w = 0; index >= 0 && w < words; w++)                                               \
            packs ? memcpy(entry + w * (word), stored + w * column.step, word)                          \
                  : memcpy(stored + w * column.step, entry + w * (word), word);                         \
    }

static inline __attribute__((always_inline)) void copy_field(const selvi_gather_job *job,
                                                             const selvi_gather_field *field, bool packs,
                                                             int64_t words, char *entry, int64_t first,
                                                             int64_t count) {
    const selvi_indices elements = packs ? job->move.from : job->move.to;
    const selvi_line_column column = field->column;
    const int64_t size = job->size;
    switch (field->word) {
    case 1: COPY_FIELD(1) break;
    case 2: COPY_FIELD(2) break;
    case 4: COPY_FIELD(4) break;
    case 8: COPY_FIELD(8) break;
    default: COPY_FIELD(16) break;
    }
}

static void copy_block(const selvi_gather_job *job, char *entries, int64_t first, int64_t count) {
    const bool packs = job->move.mode == SELVI_PACK;
    for (const selvi_gather_field *field = job->fields; field < job->fields + job->count; field++) {
        char *const entry = entries + field->at;
        if (field->count == 1 && packs) copy_field(job, field, true, 1, entry, first, count);
        if (field->count == 1 && !packs) copy_field(job, field, false, 1, entry, first, count);
        if (field->count != 1) copy_field(job, field, packs, field->count, entry, first, count);
    }
}

static bool is_plain(const selvi_gather *move) {
    return move->op == SELV_OP_REPLACE && !move->sorted && !move->images &&
           (move->mode == SELVI_PACK ? !move->to.of : move->mode == SELVI_UNPACK && !move->from.of);
}

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* How many entries from this one on lie in the same message, up to `most`. */
static int64_t rest_of_message(const selvi_gather *move, int64_t entry, int64_t most) {
    const int64_t next = selvi_count_below(move->message_table, move->message_count, entry + 1);
    return next < move->message_count ? least(move->message_table[next] - entry, most) : most;
}

bool selvi_gather_by_fields(const selvi_gather_job *job, int64_t first, int64_t end) {
    const selvi_gather *const move = &job->move;
    if (!is_plain(move)) return false;
    const int64_t offset = move->mode == SELVI_PACK ? move->to.first : move->from.first;
    for (int64_t count = 0; first < end; first += count) {
        count = rest_of_message(move, offset + first, least(end - first, BLOCK));
        char *const entries = selvi_gather_entry(job, offset + first);
        if (entries) copy_block(job, entries, first, count);
    }
    return true;
}
