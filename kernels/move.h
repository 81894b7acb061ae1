/*
 * The table that drives the mover, on a GPU and on the host.
 *
 * A segment is a nest of loops over words of one size. It is cut into tasks of equal length, and a launch
 * runs all the tasks of all the segments. Positions within a segment fit 31 bits.
 */
#ifndef SELVI_KERNELS_MOVE_H
#define SELVI_KERNELS_MOVE_H

#include "numbers.h"

enum {
    SELVI_MOVE_DIMS = 5,    /* three axes, the scalars of a record, and a pair of faces */
    SELVI_MOVE_SLOTS = 195, /* the buffers of one move */
    SELVI_MOVE_THREADS = 128,
    SELVI_MOVE_DEPTH = 4 /* the words that a thread has in flight, in a move that fills the device */
};

/* With p = start + the sum of index * stride, a word lies p + p / SELV_TILE * gap words past the offset. */
typedef struct selvi_segment_operand {
    int64_t offset; /* bytes from the slot's base */
    uint32_t slot, start, gap;
    int32_t stride[SELVI_MOVE_DIMS];
} selvi_segment_operand;

typedef struct __attribute__((aligned(16))) selvi_segment {
    uint32_t first_task, words;
    uint8_t size, dims, type; /* of a word in bytes; loops in use; selv_type, for combining */
    /* The siblings that follow: segments of a tiled copy that differ only by equal steps of their offsets, as
     * the scalars of a record do. A CPU runs them together. */
    uint8_t later;
    uint32_t more, more_count;            /* further sources, combined after `from` in this order */
    selv_divisor_ count[SELVI_MOVE_DIMS]; /* innermost first; 1 where unused */
    selvi_segment_operand to, from;
} selvi_segment;

typedef struct selvi_move_arguments {
    const selvi_segment *segments;
    const selvi_segment_operand *more;
    const uint32_t *segment_of_task; /* a copy on a GPU may instead have a segment for each task */
    uint32_t tasks, task_words;
    selv_op op;
    uint32_t bulky; /* too much to stay in a CPU core's caches */
    uint32_t slots;
    char *base[SELVI_MOVE_SLOTS]; /* only `slots` of them are present */
} selvi_move_arguments;

/* A sum of integers is taken in the unsigned type `Bits`, where it may wrap. */
#define SELVI_COMBINE(op, Type, Bits, a, b) \
    ((op) == SELV_OP_SUM ? (Type)((Bits)(a) + (Bits)(b)) : SELV_REPLACES_(op, Type, a, b) ? (b) : (a))

/* Queues the move on a GPU stream, and returns the vendor's error code. */
SELV_EXTERN_C_ int selvi_move_start(void *stream, const selvi_move_arguments *arguments);

#endif
