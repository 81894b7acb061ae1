#include "gather.h"

#include "move.h"
#include "words.h"

SELV_INLINE char *stored_at(const selvi_fibre *fibre, int64_t index) {
    const int64_t n = fibre->first + index;
    return fibre->base + (n >> SELV_TILE_BITS_) * fibre->tile + (n & (SELV_TILE - 1)) * fibre->lane;
}

SELV_INLINE char *entry_at(const selvi_gather_job *job, int64_t entry) {
    const selvi_gather *const move = &job->move;
    if (!move->message_count) return move->message + entry * job->size;
    const int64_t which = selvi_count_below(move->message_table, move->message_count, entry + 1) - 1;
    char *const message = ((char *const *)(const void *)move->message_table)[move->message_count + which];
    return message ? message + (entry - move->message_table[which]) * job->size : message;
}

/* A shift of 0 leaves the bits alone, those of a negative zero too. */
SELV_INLINE void shift(const selvi_fibre *fibre, char *to, int64_t to_step, const char *from,
                       const double *by) {
    for (int a = 0; a < fibre->count; a++) {
        selv_number x = selvi_load(from + a * fibre->step, (selv_type)fibre->type);
        if (by[a] != 0) x.f64 += by[a];
        selvi_store(to + a * to_step, (selv_type)fibre->type, x, SELVI_REAL);
    }
}

SELV_INLINE void copy_entry(const selvi_gather_job *job, int64_t i, int64_t to, int64_t from) {
    const selvi_gather *const move = &job->move;
    const int packs = move->mode == SELVI_PACK, unpacks = move->mode == SELVI_UNPACK;
    char *const entry = packs || unpacks ? entry_at(job, packs ? to : from) : (char *)0;
    if ((packs || unpacks) && !entry) return;
    for (int32_t f = 0; f < job->count; f++) {
        const selvi_fibre *const fibre = &job->fibres[f];
        char *const target = packs ? entry + fibre->at : stored_at(fibre, to);
        const char *const source = unpacks ? entry + fibre->at : stored_at(fibre, from);
        const int64_t to_step = packs ? fibre->word : fibre->step;
        if (fibre->axis >= 0 && move->images)
            shift(fibre, target, to_step, source, move->images[move->image_of[i]].shift + fibre->axis);
        else
            selvi_copy_words(target, to_step, source, unpacks ? fibre->word : fibre->step, fibre->count,
                             fibre->word);
    }
}

#define COMBINE(code, Type, Bits)                                                                 \
    case code:                                                                                    \
        for (int n = 0; n < fibre->count; n++) {                                                  \
            Type *const total = (Type *)(void *)(target + n * fibre->step);                       \
            const Type old = *total, next = ((const Type *)(const void *)(entry + fibre->at))[n]; \
            *total = (Type)SELVI_COMBINE(job->move.op, Type, Bits, old, next);                    \
        }                                                                                         \
        break;

SELV_INLINE void combine_entry(const selvi_gather_job *job, int64_t to, const char *entry) {
    for (int32_t f = 0; f < job->count; f++) {
        const selvi_fibre *const fibre = &job->fibres[f];
        char *const target = stored_at(fibre, to);
        switch (fibre->type) {
            SELVI_EACH_TYPE(COMBINE)
        default: break;
        }
    }
}

SELVI_KERNEL(selvi_gather_work, selvi_gather_job, "a move of listed elements", 1024) {
    const selvi_gather *const move = &job->move;
    const int64_t to = selvi_index_at(move->to, i);
    if (to < 0) return;
    if (move->op == SELV_OP_REPLACE) {
        const int64_t from = selvi_index_at(move->from, i);
        if (from >= 0 && !(i + 1 < move->sorted && move->to.of[i + 1] == to)) copy_entry(job, i, to, from);
    } else if (!move->sorted || !i || move->to.of[i - 1] != to) {
        do combine_entry(job, to, entry_at(job, selvi_index_at(move->from, i)));
        while (++i < move->sorted && move->to.of[i] == to);
    }
}
