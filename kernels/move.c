/* The mover on a device: a block for each task, for all regions, members and arrays in one launch. */
#include "move.h"

#include "words.h"

#include <selvage/detail/folds.h>

#ifdef SELV_BLOCK_CODE_
/* The index of a word in each of the segment's first `dims` loops. */
typedef struct counters {
    uint32_t of[SELVI_MOVE_DIMS];
    int dims;
} counters;

SELV_ON_DEVICE_ counters counters_of(const selvi_segment *segment, int dims, uint32_t word) {
    counters at = {{0}, dims};
#pragma unroll
    for (int d = 0; d < SELVI_MOVE_DIMS; d++) {
        const uint32_t outer = d + 1 < dims ? selv_divide_(word, segment->count[d]) : 0;
        at.of[d] = word - outer * segment->count[d].value;
        word = outer;
    }
    return at;
}

SELV_ON_DEVICE_ uint32_t position(const counters *at, const selvi_segment_operand *narrowed) {
    uint32_t p = narrowed->start;
#pragma unroll
    for (int d = 0; d < SELVI_MOVE_DIMS; d++)
        p += d < at->dims ? at->of[d] * (uint32_t)narrowed->stride[d] : 0;
    return p + p / SELV_TILE * narrowed->gap;
}

/* All of a thread's loads are issued before its first store. */
#define COPIES(name, Word)                                                                            \
    SELV_ON_DEVICE_ void name##_in(const selvi_segment *segment, int dims, int depth, uint32_t first, \
                                   char *to, const char *from) {                                      \
        Word value[SELVI_MOVE_DEPTH];                                                                 \
        uint32_t target[SELVI_MOVE_DEPTH];                                                            \
        _Pragma("unroll") for (int n = 0; n < SELVI_MOVE_DEPTH; n++) {                                \
            const uint32_t word = first + n * SELVI_MOVE_THREADS;                                     \
            const counters at = counters_of(segment, dims, word);                                     \
            target[n] = position(&at, &segment->to);                                                  \
            if (n < depth && word < segment->words)                                                   \
                value[n] = ((const Word *)(const void *)from)[position(&at, &segment->from)];         \
        }                                                                                             \
        _Pragma("unroll") for (int n = 0; n < SELVI_MOVE_DEPTH; n++) {                                \
            if (n < depth && first + n * SELVI_MOVE_THREADS < segment->words)                         \
                ((Word *)(void *)to)[target[n]] = value[n];                                           \
        }                                                                                             \
    }                                                                                                 \
    SELV_ON_DEVICE_ void name(const selvi_segment *segment, int depth, uint32_t first, char *to,      \
                              const char *from) {                                                     \
        if (segment->dims <= 3)                                                                       \
            name##_in(segment, 3, depth, first, to, from);                                            \
        else                                                                                          \
            name##_in(segment, SELVI_MOVE_DIMS, depth, first, to, from);                              \
    }
/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): each value is loaded under the same condition */
COPIES(copy_1, uint8_t)
COPIES(copy_2, uint16_t)
COPIES(copy_4, uint32_t)
COPIES(copy_8, uint64_t)
COPIES(copy_16, selvi_wide_word)
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

/* What the kernels read of their arguments, however many slots those have. */
typedef struct table {
    const selvi_segment *segments;
    const selvi_segment_operand *more;
    const uint32_t *segment_of_task;
    selv_op op;
    char *const *base;
} table;

SELV_ON_DEVICE_ char *start_of(const table *job, const selvi_segment_operand *narrowed) {
    return SELV_IN_GLOBAL_MEMORY_(job->base[narrowed->slot]) + narrowed->offset;
}

SELV_ON_DEVICE_ void replace(const table *job, uint32_t task, int depth) {
    const uint32_t entry = job->segment_of_task ? job->segment_of_task[task] : task;
    const bool reordered = depth > 1 && entry >= SELVI_MOVE_REORDERED;
    const selvi_segment segment = job->segments[reordered ? entry % SELVI_MOVE_REORDERED_SEGMENTS : entry];
    const uint32_t within = reordered ? (entry - SELVI_MOVE_REORDERED) / SELVI_MOVE_REORDERED_SEGMENTS
                                      : task - segment.first_task;
    const uint32_t first = within * (depth * SELVI_MOVE_THREADS) + threadIdx.x;
    char *const to = start_of(job, &segment.to);
    const char *const from = start_of(job, &segment.from);
    switch (segment.size) {
    case 8: copy_8(&segment, depth, first, to, from); break;
    case 16: copy_16(&segment, depth, first, to, from); break;
    case 4: copy_4(&segment, depth, first, to, from); break;
    case 2: copy_2(&segment, depth, first, to, from); break;
    default: copy_1(&segment, depth, first, to, from); break;
    }
}

#define WORD_AT(Type, narrowed) (((Type *)(void *)start_of(job, narrowed))[position(&at, narrowed)])
#define FOLD(code, Type, Bits)                                       \
    case code: {                                                     \
        Type *const target = &WORD_AT(Type, &segment->to);           \
        Type total = *target, next = WORD_AT(Type, &segment->from);  \
        for (uint32_t n = 0; n < segment->more_count; n++) {         \
            total = SELVI_COMBINE(job->op, Type, Bits, total, next); \
            next = WORD_AT(Type, &job->more[segment->more + n]);     \
        }                                                            \
        *target = SELVI_COMBINE(job->op, Type, Bits, total, next);   \
    } break;

/* One thread folds all the sources of one destination, so there is no race and the order is fixed. */
SELV_ON_DEVICE_ void combine(const table *job, uint32_t task, SELV_UNUSED_ int depth) {
    const selvi_segment *const segment = &job->segments[job->segment_of_task[task]];
    const uint32_t word = (task - segment->first_task) * SELVI_MOVE_THREADS + threadIdx.x;
    if (word >= segment->words) return;
    const counters at = counters_of(segment, SELVI_MOVE_DIMS, word);
    switch (segment->type) {
        SELVI_EACH_TYPE(FOLD)
    default: break;
    }
}

/* With a GPU compiler the kernel is spared the tiles, which it does not read. */
#ifdef SELV_GPU_COMPILER_
#undef SELVI_ENTRY
#define SELVI_ENTRY(name, Job, bounds)                                                         \
    static __global__ __launch_bounds__ bounds void name##_gpu(const selv_blocks_,             \
                                                               const SELV_IN_PLACE_ Job job) { \
        name##_block(NULL, &job, NULL, NULL);                                                  \
    }                                                                                          \
    static int name##_start(void *stream, const selv_blocks_ *shape, const void *job) {        \
        return selv_start_((const void *)name##_gpu, stream, shape, job);                      \
    }
#endif

#define KERNEL(name, Job, function, depth)                                                                  \
    SELVI_BLOCK_KERNEL(name, Job, char, (SELVI_MOVE_THREADS)) {                                             \
        const table all = {SELV_IN_GLOBAL_MEMORY_(job->segments), job->more, job->segment_of_task, job->op, \
                           job->base};                                                                      \
        for (uint32_t task = blockIdx.x; task < job->tasks; task += gridDim.x) function(&all, task, depth); \
    }
#define KERNELS(size, slots)                             \
    typedef SELVI_MOVE_ARGUMENTS(slots) size;            \
    KERNEL(size##_copy, size, replace, 1)                \
    KERNEL(size##_deep, size, replace, SELVI_MOVE_DEPTH) \
    KERNEL(size##_fold, size, combine, 1)
KERNELS(small, SELVI_MOVE_FEWEST_SLOTS)
KERNELS(medium, SELVI_MOVE_FEW_SLOTS)
KERNELS(large, SELVI_MOVE_SLOTS)
#endif

#ifndef SELV_RUN_TIME_
#define CHOOSER(size)                                                              \
    static void choose_##size(const selvi_move_arguments *move, selv_work *work) { \
        if (move->op != SELV_OP_REPLACE)                                           \
            SELVI_USE_KERNEL(*work, size##_fold);                                  \
        else if (move->task_words == SELVI_MOVE_THREADS)                           \
            SELVI_USE_KERNEL(*work, size##_copy);                                  \
        else                                                                       \
            SELVI_USE_KERNEL(*work, size##_deep);                                  \
    }
CHOOSER(small)
CHOOSER(medium)
CHOOSER(large)

/* HIP counts a launch's threads in 32 bits; blocks stride over any further tasks. */
selv_work selvi_move_on_device(const selvi_move_arguments *move) {
    const uint32_t most_blocks = 1U << 22;
    selv_work work = selvi_work_of("a move", NULL, move, selvi_move_arguments_size(move->slots), 1);
    work.gpu_shape_.blocks = move->tasks < most_blocks ? move->tasks : most_blocks;
    work.gpu_shape_.warps = SELVI_MOVE_THREADS / SELV_LANES_;
    (move->slots <= SELVI_MOVE_FEWEST_SLOTS ? choose_small
     : move->slots <= SELVI_MOVE_FEW_SLOTS  ? choose_medium
                                            : choose_large)(move, &work);
    return work;
}
#endif
