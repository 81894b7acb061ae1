/*
 * The mover's inner loops on a CPU. The short loops of a segment, such as the width of two paired faces, are
 * unrolled into an "atom"; the next loop is a line of atoms.
 */
#ifndef SELVI_MOVE_LINE_H
#define SELVI_MOVE_LINE_H

#include "move.h"

#include <stdbool.h>

enum { SELVI_MOST_ATOM = 64, SELVI_CACHE_LINE = 64 };

/* One side of a line. Positions are in words from `base`, before any gaps. */
typedef struct selvi_cursor {
    char *base;
    int64_t at, next; /* of this line, and of the one that follows */
    int64_t step, gap;
    int64_t sibling; /* bytes from one to the next */
    int32_t atom[SELVI_MOST_ATOM];
} selvi_cursor;

typedef struct selvi_line {
    selvi_cursor to, from;
    int64_t size;
    uint32_t words, siblings; /* of an atom; and the segments that are run as one */
    bool streams;             /* whole cache lines are written past the caches */
} selvi_line;

void selvi_line_copy(const selvi_line *line, int64_t atoms);
void selvi_line_fold(const selvi_line *line, int64_t atoms, selv_type type, selv_op op);

/* Orders what this thread has streamed before its later writes. */
void selvi_lines_settle(void);

#endif
