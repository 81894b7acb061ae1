/*
 * The mover on a CPU. The short inner loops of a segment, such as the width of two paired faces, are
 * unrolled into an "atom"; the next loop is a line of atoms; the rest count lines.
 */
#include "move/mover.h"

#include <string.h>

enum { MOST_ATOM = 16, ATOMS_AHEAD = 8 };

/* One side of a line, in words from `base`. */
typedef struct cursor {
    char *base;
    int64_t at, step, gap;
    int32_t atom[MOST_ATOM];
} cursor;

typedef struct shape {
    int dims; /* in the atom */
    uint32_t words;
} shape;

static shape shape_of(const selvi_segment *segment) {
    shape atom = {0, 1};
    while (atom.dims + 1 < segment->dims && segment->count[atom.dims].value <= MOST_ATOM / atom.words)
        atom.words *= segment->count[atom.dims++].value;
    return atom;
}

static cursor cursor_of(const selvi_move_arguments *move, const selvi_segment *segment,
                        const selvi_side *side, shape atom) {
    cursor made = {
        .base = move->base[side->slot] + side->offset, .step = side->stride[atom.dims], .gap = side->gap};
    for (uint32_t d = 0, known = 1; d < (uint32_t)atom.dims; known *= segment->count[d++].value) {
        for (uint32_t w = known; w < known * segment->count[d].value; w++)
            made.atom[w] = made.atom[w - known] + side->stride[d];
    }
    return made;
}

static inline int64_t spread(int64_t position, int64_t gap) {
    return position + (int64_t)((uint64_t)position / SELV_TILE) * gap;
}

/* With `size` and `words` constant, the copies become plain loads and stores. */
static inline __attribute__((always_inline)) void copy_atoms(const cursor *to, const cursor *from,
                                                             uint32_t count, int64_t size, uint32_t words) {
    const cursor t = *to, f = *from;
    char *target = t.base + t.at * size;
    const char *source = f.base + f.at * size;
    for (; count; count--, target += t.step * size, source += f.step * size) {
        /* The hardware does not follow a stride of a whole row. */
        __builtin_prefetch(source + ATOMS_AHEAD * f.step * size);
        __builtin_prefetch(target + ATOMS_AHEAD * t.step * size, 1);
#pragma GCC unroll 6
        for (uint32_t w = 0; w < words; w++)
            memcpy(target + t.atom[w] * size, source + f.atom[w] * size, (size_t)size);
    }
}

static inline __attribute__((always_inline)) void copy_sized(const cursor *to, const cursor *from,
                                                             uint32_t count, int64_t size, uint32_t words) {
    if (to->gap || from->gap) {
        for (int64_t n = 0; n < count; n++) {
            for (uint32_t w = 0; w < words; w++)
                memcpy(to->base + spread(to->at + n * to->step + to->atom[w], to->gap) * size,
                       from->base + spread(from->at + n * from->step + from->atom[w], from->gap) * size,
                       (size_t)size);
        }
        return;
    }
    switch (words) {
    case 1: copy_atoms(to, from, count, size, 1); break;
    case 2: copy_atoms(to, from, count, size, 2); break;
    case 6: copy_atoms(to, from, count, size, 6); break;
    default: copy_atoms(to, from, count, size, words); break;
    }
}

static void copy_line(const cursor *to, const cursor *from, uint32_t count, int64_t size, uint32_t words) {
    if (words == 1 && to->step == 1 && from->step == 1 && !to->gap && !from->gap) {
        memcpy(to->base + to->at * size, from->base + from->at * size, count * (size_t)size);
        return;
    }
    switch (size) {
    case 1: copy_sized(to, from, count, 1, words); break;
    case 2: copy_sized(to, from, count, 2, words); break;
    case 4: copy_sized(to, from, count, 4, words); break;
    case 8: copy_sized(to, from, count, 8, words); break;
    default: copy_sized(to, from, count, 16, words); break;
    }
}

#define FOLD(code, Type, Bits)                                                                            \
    case code:                                                                                            \
        for (int64_t n = 0; n < count; n++) {                                                             \
            for (uint32_t w = 0; w < words; w++) {                                                        \
                const int64_t t = spread(to->at + n * to->step + to->atom[w], to->gap);                   \
                const int64_t f = spread(from->at + n * from->step + from->atom[w], from->gap);           \
                const Type total = ((Type *)(void *)to->base)[t], next = ((Type *)(void *)from->base)[f]; \
                ((Type *)(void *)to->base)[t] = (Type)SELVI_COMBINE(op, Type, Bits, total, next);         \
            }                                                                                             \
        }                                                                                                 \
        break;

static void fold_line(const cursor *to, const cursor *from, uint32_t count, int type, uint32_t words,
                      selv_op op) {
    switch (type) {
        SELVI_EACH_TYPE(FOLD)
    default: break;
    }
}

/* Applies one source to the atoms from `first` to `end`. */
static void run_source(const selvi_move_arguments *move, const selvi_segment *segment,
                       const selvi_side *source, shape atom, uint32_t first, uint32_t end) {
    cursor to = cursor_of(move, segment, &segment->to, atom), from = cursor_of(move, segment, source, atom);
    uint32_t index[SELVI_MOVE_DIMS] = {0};
    for (uint32_t d = (uint32_t)atom.dims, rest = first; d < SELVI_MOVE_DIMS;
         rest /= segment->count[d++].value)
        index[d] = rest % segment->count[d].value;
    while (first < end) {
        const uint32_t count = SELVI_MIN(end - first, segment->count[atom.dims].value - index[atom.dims]);
        to.at = segment->to.start;
        from.at = source->start;
        for (int d = atom.dims; d < segment->dims; d++) {
            to.at += (int64_t)index[d] * segment->to.stride[d];
            from.at += (int64_t)index[d] * source->stride[d];
        }
        if (move->op == SELV_OP_REPLACE)
            copy_line(&to, &from, count, segment->size, atom.words);
        else
            fold_line(&to, &from, count, segment->type, atom.words, move->op);
        first += count;
        index[atom.dims] = 0;
        for (int d = atom.dims + 1; d < segment->dims && ++index[d] == segment->count[d].value; d++)
            index[d] = 0;
    }
}

void selvi_move_on_host(const void *arguments, const selv_box *part) {
    const selvi_move_arguments *const move = arguments;
    for (int64_t task = part->lo[0]; task < part->hi[0];) {
        const selvi_segment *const segment = &move->segments[move->segment_of_task[task]];
        const shape atom = shape_of(segment);
        const int64_t first_word = (task - segment->first_task) * move->task_words;
        const int64_t end_word =
            SELVI_MIN((part->hi[0] - segment->first_task) * move->task_words, segment->words);
        /* An atom goes with the task that holds its first word. */
        const uint32_t first = (uint32_t)selvi_ceil_div(first_word, atom.words);
        const uint32_t end = (uint32_t)selvi_ceil_div(end_word, atom.words);
        run_source(move, segment, &segment->from, atom, first, end);
        for (uint32_t n = 0; n < segment->more_count; n++)
            run_source(move, segment, &move->more[segment->more + n], atom, first, end);
        task = segment->first_task + selvi_ceil_div(end_word, move->task_words);
    }
}
