/* How the threads of a GPU's block, and then its blocks, combine their values in a fixed order. */
#ifndef SELVAGE_DETAIL_FOLDS_H
#define SELVAGE_DETAIL_FOLDS_H

#include <selvage/detail/tiles.h>

/* The threads that pass values to each other in registers. Every GPU's warp has at least so many. */
#define SELV_LANES_ 32

/* Integers are added without a sign, so that they wrap around. */
#define SELV_SUM_OF_(Type, a, b) ((Type)0.5 > 0 ? (Type)((a) + (b)) : (Type)((uint64_t)(a) + (uint64_t)(b)))
#define SELV_MIN_OF_(Type, a, b) (SELV_REPLACES_(SELV_OP_MIN, Type, a, b) ? (b) : (a))
#define SELV_MAX_OF_(Type, a, b) (SELV_REPLACES_(SELV_OP_MAX, Type, a, b) ? (b) : (a))

#ifdef SELV_GPU_COMPILER_
template <class Type> struct alignas(alignof(Type) > 4 ? alignof(Type) : 4) selv_words_of_ {
    uint32_t at[(sizeof(Type) + 3) / 4];

    static __device__ __forceinline__ selv_words_of_ from(const Type &value) {
        selv_words_of_ words = {};
        SELV_BYTES_(&words, &value, sizeof value);
        return words;
    }
    __device__ __forceinline__ Type value() const {
        Type value;
        SELV_BYTES_((void *)&value, this, sizeof value);
        return value;
    }
};

template <class Type> static __device__ __forceinline__ Type selv_from_lane_above_(Type value, uint32_t by) {
    selv_words_of_<Type> words = selv_words_of_<Type>::from(value);
#pragma unroll
    for (uint32_t &word : words.at) {
#ifdef __HIP__
        word = __shfl_down(word, by, SELV_LANES_);
#else
        word = __shfl_down_sync(~0U, word, by);
#endif
    }
    return words.value();
}

/* All threads of the block call it, and get the result. */
template <class Type, class Combine>
static __device__ __forceinline__ Type selv_fold_block_(Type value, Combine combine, uint32_t threads) {
    __shared__ selv_words_of_<Type> groups[1024 / SELV_LANES_];
#pragma unroll
    for (uint32_t half = SELV_LANES_ / 2; half; half /= 2)
        value = combine(value, selv_from_lane_above_(value, half));
    if (threadIdx.x % SELV_LANES_ == 0) groups[threadIdx.x / SELV_LANES_] = selv_words_of_<Type>::from(value);
    __syncthreads();
    value = groups[0].value();
    for (uint32_t group = 1; group < threads / SELV_LANES_; group++)
        value = combine(value, groups[group].value());
    __syncthreads();
    return value;
}

/* Replaces a variable by the fold of all threads' values. `combined` is an expression in selv_a_ and selv_b_.
 * The block's scratch memory is for OpenCL, which has its own form of this. */
#define SELV_FOLD_BLOCK_(variable, combined, threads, scratch) \
    (void)((variable) = selv_fold_block_(                      \
               variable, [=](auto selv_a_, auto selv_b_) { return combined; }, (uint32_t)(threads)))

template <class Type, class Combine>
static __device__ __forceinline__ void selv_leave_partial_(Type value, Combine combine, uint32_t threads,
                                                           bool again, Type *partial) {
    value = selv_fold_block_(value, combine, threads);
    if (!threadIdx.x) *partial = again ? combine(*partial, value) : value;
}

/* Says whether all other blocks have left their partial results. If so, the host sees all that they have
 * written before anything that this block writes next. */
static __device__ __forceinline__ bool selv_is_last_block_(uint32_t *finished) {
    __shared__ bool last;
    if (!threadIdx.x) {
        __threadfence();
        last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
        if (last) __threadfence_system();
    }
    __syncthreads();
    return last;
}

template <size_t alignment> struct selv_word_ { typedef uint64_t type; };
template <> struct selv_word_<4> { typedef uint32_t type; };
template <> struct selv_word_<2> { typedef uint16_t type; };
template <> struct selv_word_<1> { typedef uint8_t type; };

/* Reads what another block has written, past this one's cache. */
template <class Type> static __device__ __forceinline__ Type selv_read_shared_(const char *from) {
    typedef typename selv_word_<alignof(Type)>::type Word;
    Word words[sizeof(Type) / sizeof(Word)];
    Type value;
#pragma unroll
    for (uint32_t n = 0; n < sizeof(Type) / sizeof(Word); n++)
        words[n] = ((const volatile Word *)(const void *)from)[n];
    SELV_BYTES_((void *)&value, words, sizeof value);
    return value;
}

/* The partial results lie `stride` bytes apart. The total goes to `kept`, and to `result` unless that is
 * NULL. */
template <class Type, class Combine, class Result>
static __device__ __forceinline__ void selv_finish_total_(Type total, Combine combine, uint32_t threads,
                                                          const selv_blocks_ &all, const Type *first,
                                                          size_t stride, Result *result, char *kept) {
    for (uint32_t n = threadIdx.x; n < all.finish.partials; n += threads)
        total = combine(total, selv_read_shared_<Type>((const char *)first + n * stride));
    total = selv_fold_block_(total, combine, threads);
    if (threadIdx.x) return;
    SELV_BYTES_(kept, &total, sizeof total);
    if (result) *result = (Result)(all.finish.accumulates ? combine((Type)*result, total) : total);
}

static __device__ __forceinline__ void selv_publish_(const uint32_t *words, uint32_t count, uint32_t threads,
                                                     volatile uint64_t *to) {
    __syncthreads();
    for (uint32_t n = threadIdx.x; to && n < count; n += threads) to[n] = SELV_WRITTEN_ | words[n];
}
#endif

#endif
