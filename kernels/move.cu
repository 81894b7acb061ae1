// The mover on a GPU: a block for each task, for all regions, members and arrays in one launch.
#include "move.h"
#include "vendor.h"
#include "words.h"

namespace {

// Kernel arguments cost time by the byte, so a move with few buffers passes a short list.
constexpr unsigned fewest_slots = 4, few_slots = 12;
// HIP counts a launch's threads in 32 bits; blocks stride over any further tasks.
constexpr uint32_t most_blocks = 1U << 22;

template <unsigned slots> struct job {
    const selvi_segment *segments;
    const selvi_segment_operand *more;
    const uint32_t *segment_of_task;
    uint32_t tasks;
    selv_op op;
    char *base[slots];
};

template <int dims> struct counters {
    uint32_t of[dims];

    __device__ __forceinline__ counters(const selvi_segment &segment, uint32_t word) {
#pragma unroll
        for (int d = 0; d + 1 < dims; d++) {
            const uint32_t outer = selv_divide_(word, segment.count[d]);
            of[d] = word - outer * segment.count[d].value;
            word = outer;
        }
        of[dims - 1] = word;
    }

    __device__ __forceinline__ uint32_t position(const selvi_segment_operand &narrowed) const {
        uint32_t p = narrowed.start;
#pragma unroll
        for (int d = 0; d < dims; d++) p += of[d] * static_cast<uint32_t>(narrowed.stride[d]);
        return p + p / SELV_TILE * narrowed.gap;
    }
};

// All of a thread's loads are issued before its first store.
template <class Word, int dims, int depth>
__device__ __forceinline__ void copy_task(const selvi_segment &segment, uint32_t first, char *to,
                                          const char *from) {
    Word value[depth];
    uint32_t target[depth];
#pragma unroll
    for (int n = 0; n < depth; n++) {
        const uint32_t word = first + n * SELVI_MOVE_THREADS;
        const counters<dims> at(segment, word);
        target[n] = at.position(segment.to);
        if (word < segment.words) value[n] = reinterpret_cast<const Word *>(from)[at.position(segment.from)];
    }
#pragma unroll
    for (int n = 0; n < depth; n++) {
        if (first + n * SELVI_MOVE_THREADS < segment.words)
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): loaded under the same condition
            reinterpret_cast<Word *>(to)[target[n]] = value[n];
    }
}

template <class Word, int depth>
__device__ __forceinline__ void copy_words(const selvi_segment &segment, uint32_t first, char *to,
                                           const char *from) {
    if (segment.dims <= 3)
        copy_task<Word, 3, depth>(segment, first, to, from);
    else
        copy_task<Word, SELVI_MOVE_DIMS, depth>(segment, first, to, from);
}

template <unsigned slots, int depth>
__global__ __launch_bounds__(SELVI_MOVE_THREADS) void replace(const SELV_IN_PLACE_ job<slots> job) {
    for (uint32_t task = blockIdx.x; task < job.tasks; task += gridDim.x) {
        const selvi_segment segment = job.segments[job.segment_of_task ? job.segment_of_task[task] : task];
        const uint32_t first = (task - segment.first_task) * (depth * SELVI_MOVE_THREADS) + threadIdx.x;
        char *const to = job.base[segment.to.slot] + segment.to.offset;
        const char *const from = job.base[segment.from.slot] + segment.from.offset;
        switch (segment.size) {
        case 8: copy_words<uint64_t, depth>(segment, first, to, from); break;
        case 16: copy_words<selvi_wide_word, depth>(segment, first, to, from); break;
        case 4: copy_words<uint32_t, depth>(segment, first, to, from); break;
        case 2: copy_words<uint16_t, depth>(segment, first, to, from); break;
        default: copy_words<uint8_t, depth>(segment, first, to, from); break;
        }
    }
}

template <class Type, unsigned slots>
__device__ __forceinline__ Type &word_at(const job<slots> &job, const selvi_segment_operand &narrowed,
                                         const counters<SELVI_MOVE_DIMS> &at) {
    return reinterpret_cast<Type *>(job.base[narrowed.slot] + narrowed.offset)[at.position(narrowed)];
}

// One thread folds all the sources of one destination, so there is no race and the order is fixed.
template <class Type, class Bits, unsigned slots>
__device__ __forceinline__ void fold(const job<slots> &job, const selvi_segment &segment,
                                     const counters<SELVI_MOVE_DIMS> &at) {
    Type &target = word_at<Type>(job, segment.to, at);
    Type total = target, next = word_at<Type>(job, segment.from, at);
    for (uint32_t n = 0; n < segment.more_count; n++) {
        total = SELVI_COMBINE(job.op, Type, Bits, total, next);
        next = word_at<Type>(job, job.more[segment.more + n], at);
    }
    target = SELVI_COMBINE(job.op, Type, Bits, total, next);
}

template <unsigned slots>
__global__ __launch_bounds__(SELVI_MOVE_THREADS) void combine(const SELV_IN_PLACE_ job<slots> job) {
    for (uint32_t task = blockIdx.x; task < job.tasks; task += gridDim.x) {
        const selvi_segment &segment = job.segments[job.segment_of_task[task]];
        const uint32_t word = (task - segment.first_task) * SELVI_MOVE_THREADS + threadIdx.x;
        if (word >= segment.words) continue;
        const counters<SELVI_MOVE_DIMS> at(segment, word);
        switch (segment.type) {
#define FOLD(code, Type, Bits) \
    case code: fold<Type, Bits>(job, segment, at); break;
            SELVI_EACH_TYPE(FOLD)
        default: break;
        }
    }
}

template <unsigned slots> int start(void *stream, const selvi_move_arguments &move) {
    job<slots> given = {move.segments, move.more, move.segment_of_task, move.tasks, move.op, {}};
    for (uint32_t slot = 0; slot < move.slots; slot++) given.base[slot] = move.base[slot];
    void (*kernel)(job<slots>) = combine<slots>;
    if (move.op == SELV_OP_REPLACE && move.task_words == SELVI_MOVE_THREADS)
        kernel = replace<slots, 1>;
    else if (move.op == SELV_OP_REPLACE)
        kernel = replace<slots, SELVI_MOVE_DEPTH>;
    void *arguments[] = {&given};
    const dim3 blocks(move.tasks < most_blocks ? move.tasks : most_blocks), threads(SELVI_MOVE_THREADS);
    return GPU(LaunchKernel)(reinterpret_cast<const void *>(kernel), blocks, threads, arguments, 0,
                             static_cast<gpu_stream>(stream));
}

} // namespace

int selvi_move_start(void *stream, const selvi_move_arguments *arguments) {
    if (arguments->slots <= fewest_slots) return start<fewest_slots>(stream, *arguments);
    if (arguments->slots <= few_slots) return start<few_slots>(stream, *arguments);
    return start<SELVI_MOVE_SLOTS>(stream, *arguments);
}
