/*
 * The table that drives the mover, on a GPU and on the host.
 *
 * A segment is a nest of loops over words of one size. It is cut into tasks of equal length, and a launch
 * runs all the tasks of all the segments. Positions within a segment fit 31 bits.
 */
#ifndef SELVI_KERNELS_MOVE_H
#define SELVI_KERNELS_MOVE_H

#include "kernel.h"

enum {
    SELVI_MOVE_DIMS = 5,    /* enough for three axes, the scalars of a record, and a pair of faces */
    SELVI_MOVE_SLOTS = 195, /* the buffers of one move */
    SELVI_MOVE_THREADS = 128,
    SELVI_MOVE_DEPTH = 4 /* the words that a thread has in flight, in a move that fills the device */
};

/* In a large copy on a GPU, an entry of `segment_of_task` may have the first of these set. Its remainder by
 * the second is then the segment, and its quotient is the task's number within that. */
#define SELVI_MOVE_REORDERED 0x80000000U
#define SELVI_MOVE_REORDERED_SEGMENTS 512U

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

#define SELVI_MOVE_ARGUMENTS(most_slots)                                                                \
    struct {                                                                                            \
        const selvi_segment *segments;                                                                  \
        const selvi_segment_operand *more;                                                              \
        const uint32_t *segment_of_task; /* a copy on a GPU may instead have a segment for each task */ \
        uint32_t tasks, task_words;                                                                     \
        selv_op op;                                                                                     \
        uint16_t bulky; /* too much to stay in a CPU core's caches */                                   \
        uint16_t slots;                                                                                 \
        char *base[most_slots]; /* only `slots` of them are set */                                      \
    }
typedef SELVI_MOVE_ARGUMENTS(SELVI_MOVE_SLOTS) selvi_move_arguments;

/* Kernel arguments cost time by the byte, so a move with few buffers passes a short list. */
enum { SELVI_MOVE_FEWEST_SLOTS = 4, SELVI_MOVE_FEW_SLOTS = 12 };

/* The bytes of the arguments that a launch passes. */
SELV_INLINE size_t selvi_move_arguments_size(size_t slots) {
    const size_t passed = slots <= SELVI_MOVE_FEWEST_SLOTS ? SELVI_MOVE_FEWEST_SLOTS
                          : slots <= SELVI_MOVE_FEW_SLOTS  ? SELVI_MOVE_FEW_SLOTS
                                                           : (int)SELVI_MOVE_SLOTS;
    return offsetof(selvi_move_arguments, base) + passed * sizeof(char *);
}

/* A sum of integers is taken in the unsigned type `Bits`, where it may wrap. */
#define SELVI_COMBINE(op, Type, Bits, a, b) \
    ((op) == SELV_OP_SUM ? (Type)((Bits)(a) + (Bits)(b)) : SELV_REPLACES_(op, Type, a, b) ? (b) : (a))

/* A move as a device runs it. Its launch has no boxes: the shape is complete. */
SELVI_DECLARE_WORK(selvi_move_on_device, selvi_move_arguments);

#endif
