#include "gather.h"

#include "move.h"
#include "words.h"

SELV_INLINE char *stored_at(const selvi_gather_field *field, int64_t index) {
    const int64_t n = field->column.first + index;
    return field->column.base + (n >> SELV_TILE_BITS_) * field->column.tile +
           (n & (SELV_TILE - 1)) * field->column.lane;
}

/* A shift of 0 leaves the bits alone, those of a negative zero too. */
SELV_INLINE void shift(const selvi_gather_field *field, char *to, int64_t to_step, const char *from,
                       const double *by) {
    for (int a = 0; a < field->count; a++) {
        selv_number x = selvi_load(from + a * field->column.step, field->column.type);
        if (by[a] != 0) x.f64 += by[a];
        selvi_store(to + a * to_step, field->column.type, x, SELVI_REAL);
    }
}

SELV_INLINE void copy_entry(const selvi_gather_job *job, int64_t i, int64_t to, int64_t from) {
    const selvi_gather *const move = &job->move;
    const int packs = move->mode == SELVI_PACK, unpacks = move->mode == SELVI_UNPACK;
    char *const entry = packs || unpacks ? selvi_gather_entry(job, packs ? to : from) : (char *)0;
    if ((packs || unpacks) && !entry) return;
    for (int32_t f = 0; f < job->count; f++) {
        const selvi_gather_field *const field = &job->fields[f];
        char *const target = packs ? entry + field->at : stored_at(field, to);
        const char *const source = unpacks ? entry + field->at : stored_at(field, from);
        const int64_t to_step = packs ? field->word : field->column.step;
        if (field->axis >= 0 && move->images)
            shift(field, target, to_step, source, move->images[move->image_of[i]].shift + field->axis);
        else
            selvi_copy_words(target, to_step, source, unpacks ? field->word : field->column.step,
                             field->count, field->word);
    }
}

#define COMBINE(code, Type, Bits)                                                                 \
    case code:                                                                                    \
        for (int n = 0; n < field->count; n++) {                                                  \
            Type *const total = (Type *)(void *)(target + n * field->column.step);                \
            const Type old = *total, next = ((const Type *)(const void *)(entry + field->at))[n]; \
            *total = (Type)SELVI_COMBINE(job->move.op, Type, Bits, old, next);                    \
        }                                                                                         \
        break;

SELV_INLINE void combine_entry(const selvi_gather_job *job, int64_t to, const char *entry) {
    for (int32_t f = 0; f < job->count; f++) {
        const selvi_gather_field *const field = &job->fields[f];
        char *const target = stored_at(field, to);
        switch (field->column.type) {
            SELVI_EACH_TYPE(COMBINE)
        default: break;
        }
    }
}

/* A pointer that stepped through the fields would make AMD's compiler copy the whole job to scratch memory.
 */
SELV_INLINE void copy_between(const selvi_gather_job *job, int64_t to, int64_t from) {
    for (int32_t f = 0; f < job->count; f += 2) {
        const selvi_gather_field *const pair = &job->fields[f];
        selvi_copy_words(stored_at(&pair[1], to), pair[1].column.step, stored_at(pair, from),
                         pair->column.step, pair->count, pair->word);
    }
}

SELV_INLINE void copy_word(const selvi_gather_field *pair, int64_t word, int64_t to, int64_t from) {
    if (from >= 0)
        selvi_copy_words(stored_at(&pair[1], to) + word * pair->word, 0,
                         stored_at(pair, from) + word * pair->word, 0, 1, pair->word);
}

/* A CPU thread would wait for each scattered element in turn. */
SELV_INLINE void prefetch_ahead(SELV_UNUSED_ const selvi_gather_job *job, SELV_UNUSED_ int64_t i) {
#ifndef SELV_DEVICE_PASS_
    enum { AHEAD = 8 };
    const int64_t *const list = job->move.mode == SELVI_UNPACK ? job->move.to.of : job->move.from.of;
    if (!list || i + AHEAD >= job->end || list[i + AHEAD] < 0) return;
    for (int32_t f = 0; f < job->count; f += job->move.mode == SELVI_BETWEEN ? 2 : 1)
        __builtin_prefetch(stored_at(&job->fields[f], list[i + AHEAD]));
#endif
}

SELVI_BODY(selvi_gather_work, selvi_gather_job) {
    const selvi_gather *const move = &job->move;
    if (move->mode == SELVI_STRUCTS) {
        copy_word(job->fields, i, j, selvi_index_at(move->from, j));
        return;
    }
    const int64_t to = selvi_index_at(move->to, i);
    prefetch_ahead(job, i);
    if (to < 0) return;
    if (move->mode == SELVI_BETWEEN) {
        const int64_t from = selvi_index_at(move->from, i);
        if (from >= 0) copy_between(job, to, from);
    } else if (move->op == SELV_OP_REPLACE) {
        const int64_t from = selvi_index_at(move->from, i);
        if (from >= 0 && !(i + 1 < move->sorted && move->to.of[i + 1] == to)) copy_entry(job, i, to, from);
    } else if (!move->sorted || !i || move->to.of[i - 1] != to) {
        do combine_entry(job, to, selvi_gather_entry(job, selvi_index_at(move->from, i)));
        while (++i < move->sorted && move->to.of[i] == to);
    }
}

#ifndef SELV_RUN_TIME_
static void selvi_gather_work_host(const void *arguments, const selv_box *box) {
    const selvi_gather_job *const job = (const selvi_gather_job *)arguments;
    if (selvi_gather_by_fields(job, box->lo[0], box->hi[0])) return;
    for (int64_t j = box->lo[1]; j < box->hi[1]; j++) {
        for (int64_t i = box->lo[0]; i < box->hi[0]; i++) selvi_gather_work_body(job, i, j, 0);
    }
}
#endif

SELVI_GPU_EACH(selvi_gather_work, selvi_gather_job)
SELVI_WORK(selvi_gather_work, selvi_gather_job, "a move of listed elements", 1024)
