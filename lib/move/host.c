/* The mover on a CPU: cuts a thread's tasks into lines. */
#include "move/line.h"
#include "move/mover.h"

/* A loop that is longer than this is a line of its own; so is a dense one of so many bytes. */
enum { LONGEST_UNROLLED = 16, SHORTEST_ROW = 4 * SELVI_CACHE_LINE };

typedef struct shape {
    int dims; /* in the atom */
    uint32_t words;
} shape;

static shape shape_of(const selvi_segment *segment) {
    const bool dense = segment->to.stride[0] == 1 && segment->from.stride[0] == 1;
    shape atom = {0, 1};
    if (dense && segment->count[0].value >= (uint32_t)SHORTEST_ROW / segment->size) return atom;
    while (atom.dims + 1 < segment->dims &&
           segment->count[atom.dims].value <= SELVI_MIN(SELVI_MOST_ATOM / atom.words, LONGEST_UNROLLED))
        atom.words *= segment->count[atom.dims++].value;
    return atom;
}

static void aim(selvi_cursor *cursor, const selvi_move_arguments *move, const selvi_segment *segment,
                const selvi_segment_operand *narrowed, shape atom) {
    cursor->base = move->base[narrowed->slot] + narrowed->offset;
    cursor->step = narrowed->stride[atom.dims];
    cursor->gap = narrowed->gap;
    cursor->atom[0] = 0;
    for (uint32_t d = 0, known = 1; d < (uint32_t)atom.dims; known *= segment->count[d++].value) {
        for (uint32_t w = known; w < known * segment->count[d].value; w++)
            cursor->atom[w] = cursor->atom[w - known] + narrowed->stride[d];
    }
}

static int64_t position_of(const selvi_segment_operand *narrowed, const uint32_t index[SELVI_MOVE_DIMS]) {
    int64_t position = narrowed->start;
    for (int d = 0; d < SELVI_MOVE_DIMS; d++) position += (int64_t)index[d] * narrowed->stride[d];
    return position;
}

/* Applies one source to the atoms from `first` to `end`, in the segment and its later siblings. */
static void run_source(const selvi_move_arguments *move, const selvi_segment *segment,
                       const selvi_segment_operand *source, shape atom, uint32_t first, uint32_t end) {
    selvi_line line; /* not zeroed: most of its atoms are never read */
    uint32_t index[SELVI_MOVE_DIMS] = {0};
    line.size = segment->size;
    line.words = atom.words;
    line.streams = move->bulky;
    line.siblings = 1U + segment->later;
    aim(&line.to, move, segment, &segment->to, atom);
    aim(&line.from, move, segment, source, atom);
    line.to.sibling = segment->later ? segment[1].to.offset - segment->to.offset : 0;
    line.from.sibling = segment->later ? segment[1].from.offset - source->offset : 0;
    for (uint32_t d = (uint32_t)atom.dims, rest = first; rest; rest /= segment->count[d++].value)
        index[d] = rest % segment->count[d].value;
    line.to.next = position_of(&segment->to, index);
    line.from.next = position_of(source, index);
    for (uint32_t count = 0; first < end; first += count) {
        count = SELVI_MIN(end - first, segment->count[atom.dims].value - index[atom.dims]);
        index[atom.dims] = 0;
        for (int d = atom.dims + 1; d < segment->dims && ++index[d] == segment->count[d].value; d++)
            index[d] = 0;
        line.to.at = line.to.next;
        line.from.at = line.from.next;
        line.to.next = position_of(&segment->to, index);
        line.from.next = position_of(source, index);
        if (move->op == SELV_OP_REPLACE)
            selvi_line_copy(&line, count);
        else
            selvi_line_fold(&line, count, (selv_type)segment->type, move->op);
    }
}

/* Siblings pool their tasks, each of which then stands for a share of the words of all. An atom goes with the
 * task that holds its first word. */
static uint32_t atoms_before(const selvi_move_arguments *move, const selvi_segment *first_sibling, shape atom,
                             int64_t task) {
    const int64_t words = (task - first_sibling->first_task) * move->task_words / (1 + first_sibling->later);
    return (uint32_t)selvi_ceil_div(SELVI_MIN(words, first_sibling->words), atom.words);
}

void selvi_move_on_host(const void *arguments, const selv_box *part) {
    const selvi_move_arguments *const move = arguments;
    for (int64_t task = part->lo[0]; task < part->hi[0];) {
        const selvi_segment *segment = &move->segments[move->segment_of_task[task]];
        while (segment > move->segments && segment[-1].later) segment--;
        const shape atom = shape_of(segment);
        const uint32_t first = atoms_before(move, segment, atom, task),
                       end = atoms_before(move, segment, atom, part->hi[0]);
        if (first < end) run_source(move, segment, &segment->from, atom, first, end);
        for (uint32_t n = 0; first < end && n < segment->more_count; n++)
            run_source(move, segment, &move->more[segment->more + n], atom, first, end);
        task = segment[segment->later].first_task + selvi_ceil_div(segment->words, move->task_words);
    }
    if (move->bulky) selvi_lines_settle();
}
