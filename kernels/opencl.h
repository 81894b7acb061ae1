/*
 * What OpenCL C compiles first: the words of CUDA that Selvage's device code uses, folds through local
 * memory, and the entries of kernels. OpenCL's keywords are renamed after this file, so its macros use their
 * long forms.
 */
#include "opencl_entry.h"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

/* NVIDIA's compiler would miss an unknown function only when it links, and then names no line. */
#pragma clang diagnostic error "-Wimplicit-function-declaration"

#define SELV_OPENCL_ 1
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define SELV_BUILT_IN_ static __forceinline__
#define SELV_OVERLOADED_ __attribute__((overloadable))
#define SELV_IN_GLOBAL_MEMORY_(pointer) ((__typeof__(&*(pointer)))(__global char *)(pointer))

#undef memcpy
#undef memset
#undef min
#undef max
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#define static_assert _Static_assert
#define alignas _Alignas
#define alignof _Alignof
#define offsetof(type, member) __builtin_offsetof(type, member)
#define assert(condition) \
    ((condition) ? 0 : printf("%s:%d: the assertion %s has failed\n", __FILE__, __LINE__, #condition))

typedef struct selv_index_ {
    uint x;
} selv_index_;

#define SELV_INDEX_(name, query)                    \
    SELV_BUILT_IN_ selv_index_ name(void) {         \
        const selv_index_ index = {(uint)query(0)}; \
        return index;                               \
    }
SELV_INDEX_(selv_thread_, get_local_id)
SELV_INDEX_(selv_threads_in_block_, get_local_size)
SELV_INDEX_(selv_block_, get_group_id)
SELV_INDEX_(selv_blocks_in_launch_, get_num_groups)
#define threadIdx selv_thread_()
#define blockDim selv_threads_in_block_()
#define blockIdx selv_block_()
#define gridDim selv_blocks_in_launch_()

/* NVIDIA's compiler knows some of these names, and lets nobody define them. */
#define __syncthreads selv_barrier_
#define __umulhi selv_high_product_
#define __clz selv_leading_zeros_
#define __ffs selv_first_set_bit_
#define atomicCAS selv_compare_and_swap_
#define atomicAdd selv_fetch_and_add_

SELV_BUILT_IN_ void __syncthreads(void) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

SELV_BUILT_IN_ uint __umulhi(uint a, uint b) {
    return (uint)((ulong)a * b >> 32);
}

SELV_BUILT_IN_ int __clz(int bits) {
    return clz(bits);
}

SELV_BUILT_IN_ int __ffs(int bits) {
    return 32 - clz(bits & -bits);
}

#define SELV_INTEGER_ATOMICS_(Bits)                                                                 \
    SELV_BUILT_IN_ SELV_OVERLOADED_ Bits atomicCAS(Bits *to, Bits old, Bits next) {                 \
        atomic_compare_exchange_strong_explicit((volatile atomic_##Bits *)to, &old, next,           \
                                                memory_order_relaxed, memory_order_relaxed,         \
                                                memory_scope_device);                               \
        return old;                                                                                 \
    }                                                                                               \
    SELV_BUILT_IN_ SELV_OVERLOADED_ Bits atomicAdd(Bits *to, Bits value) {                          \
        return atomic_fetch_add_explicit((volatile atomic_##Bits *)to, value, memory_order_relaxed, \
                                         memory_scope_device);                                      \
    }
SELV_INTEGER_ATOMICS_(uint)
SELV_INTEGER_ATOMICS_(ulong)

#define SELV_REAL_ATOMICS_(Real, Bits)                                                  \
    SELV_BUILT_IN_ SELV_OVERLOADED_ Real atomicAdd(Real *to, Real value) {              \
        for (Bits seen = *(volatile Bits *)to;;) {                                      \
            const Bits before = seen;                                                   \
            seen = atomicCAS((Bits *)to, before, as_##Bits(as_##Real(before) + value)); \
            if (seen == before) return as_##Real(before);                               \
        }                                                                               \
    }
SELV_REAL_ATOMICS_(float, uint)
SELV_REAL_ATOMICS_(double, ulong)

/*
 * The threads take turns to combine their values into the slots, if those are too few for all. Sixteen
 * threads then fold the slots, and every thread folds their results.
 */
#define SELV_FOLD_BLOCK_(variable, combined, threads, scratch)                                             \
    ({                                                                                                     \
        typedef __typeof__((void)0, variable) selv_type_;                                                  \
        _Static_assert(sizeof(selv_type_) <= SELV_FOLD_BYTES_, "a team folds values of up to 2048 bytes"); \
        __local selv_type_ *const selv_slots_ = (__local selv_type_ *)((scratch)-SELV_FOLD_BYTES_);        \
        const uint selv_all_threads_ = (threads), selv_room_ = SELV_FOLD_BYTES_ / sizeof(selv_type_);      \
        const uint selv_used_ = selv_all_threads_ < selv_room_ ? selv_all_threads_ : selv_room_;           \
        const uint selv_heads_ = selv_used_ < 16 ? selv_used_ : 16, selv_me_ = threadIdx.x;                \
        if (selv_me_ < selv_used_) selv_slots_[selv_me_] = (variable);                                     \
        __syncthreads();                                                                                   \
        for (uint selv_turn_ = selv_used_; selv_turn_ < selv_all_threads_; selv_turn_ += selv_used_) {     \
            if (selv_me_ - selv_turn_ < selv_used_)                                                        \
                SELV_COMBINE_(selv_type_, selv_slots_[selv_me_ - selv_turn_], variable, combined)          \
            __syncthreads();                                                                               \
        }                                                                                                  \
        for (uint selv_n_ = selv_me_ + selv_heads_; selv_me_ < selv_heads_ && selv_n_ < selv_used_;        \
             selv_n_ += selv_heads_)                                                                       \
            SELV_COMBINE_(selv_type_, selv_slots_[selv_me_], selv_slots_[selv_n_], combined)               \
        __syncthreads();                                                                                   \
        (variable) = selv_slots_[0];                                                                       \
        for (uint selv_n_ = 1; selv_n_ < selv_heads_; selv_n_++)                                           \
            SELV_COMBINE_(selv_type_, variable, selv_slots_[selv_n_], combined)                            \
        __syncthreads();                                                                                   \
    })
#define SELV_COMBINE_(Type, total, next, combined) \
    {                                              \
        Type selv_a_ = (total), selv_b_ = (next);  \
        (total) = (combined);                      \
    }

/* A launch with tiles leaves a partial result for each block, and one without folds those. Both share one
 * fold, which halves the barriers that a compiler has to deal with. */
#define SELV_FINISH_(Total, name, combined)                                                                \
    {                                                                                                      \
        Total selv_value_ = selv_totals_.name;                                                             \
        for (uint selv_n_ = threadIdx.x; !selv_all_->count && selv_n_ < selv_all_->finish.partials;        \
             selv_n_ += selv_threads_)                                                                     \
            SELV_COMBINE_(Total, selv_value_, selv_given_->selv_partials_[selv_n_].name, combined)         \
        SELV_FOLD_BLOCK_(selv_value_, combined, selv_threads_, selv_scratch_);                             \
        selv_totals_.name = selv_value_;                                                                   \
        if (!threadIdx.x && selv_all_->count)                                                              \
            SELV_DELIVER_(Total, selv_given_->selv_partials_[blockIdx.x].name, selv_all_->again, combined) \
        if (!threadIdx.x && !selv_all_->count && selv_given_->name)                                        \
            SELV_DELIVER_(Total, *selv_given_->name, selv_all_->finish.accumulates, combined)              \
    }
#define SELV_DELIVER_(Total, target, accumulates, combined)                        \
    {                                                                              \
        Total selv_result_ = (accumulates) ? (target) : selv_value_;               \
        if (accumulates) SELV_COMBINE_(Total, selv_result_, selv_value_, combined) \
        (target) = selv_result_;                                                   \
    }
#define SELV_FINISH_NUMBER_(Total, combine, type, name) \
    SELV_FINISH_(Total, name, combine(Total, selv_a_, selv_b_))
#define SELV_FINISH_CUSTOM_(Total, combine, type, name) SELV_FINISH_(Total, name, combine(selv_a_, selv_b_))
#define SELV_END_BLOCK_(...)                        \
    SELV_PARTS_(REDUCE_, SELV_FINISH_, __VA_ARGS__) \
    if (!threadIdx.x && !selv_all_->count)          \
        selv_publish_(&selv_totals_, sizeof selv_totals_, selv_all_->finish.results);

/* As selv_finish_ describes it. */
SELV_BUILT_IN_ void selv_publish_(const void *totals, uint bytes, ulong *to) {
    for (uint first = 0; to && first < bytes; first += 4) {
        ulong word = (ulong)1 << 32;
        for (uint n = 0; n < 4 && first + n < bytes; n++)
            word |= (ulong)((const uchar *)totals)[first + n] << 8 * n;
        to[first / 4] = word;
    }
}

/* A struct with pointers may not be a kernel's parameter, so it is passed as words, or if it is too long in a
 * buffer. `Passed` starts with the `Arguments`. This opens the kernel's body. */
#define SELV_WORDS_(bytes, Type)                                        \
    struct __attribute__((aligned((bytes) > 8 ? _Alignof(Type) : 8))) { \
        unsigned long at[(bytes) / 8];                                  \
    }
#define SELV_OPENCL_ENTRY_(entry, Tiles, Passed, Arguments, attributes)                                      \
    enum { entry##_by_value_ = SELV_FITS_(sizeof(Passed), SELV_MOST_ARGUMENT_BYTES_) };                      \
    typedef SELV_WORDS_(sizeof(Tiles), Tiles) entry##_tiles_;                                                \
    typedef SELV_WORDS_(entry##_by_value_ ? sizeof(Passed) : 8, Passed) entry##_words_;                      \
    __kernel attributes void entry(const entry##_tiles_ selv_tiles_given_, const entry##_words_ selv_words_, \
                                   __global const char *selv_buffer_, __local ulong2 *selv_local_) {         \
        const selv_blocks_ *const selv_all_ = (const selv_blocks_ *)&selv_tiles_given_;                      \
        const Arguments *const selv_given_ =                                                                 \
            entry##_by_value_ ? (const Arguments *)&selv_words_ : (const Arguments *)selv_buffer_;           \
        char *const selv_scratch_ = (char *)selv_local_ + SELV_FOLD_BYTES_;

#define SELVI_OWN_ENTRY(name)                                                                \
    SELV_OPENCL_ENTRY_(selv_entry, selv_tiles_, name##_job, name##_job, )                    \
    __local name##_shared selv_shared_;                                                      \
    name##_block((const selv_tiles_ *)selv_all_, selv_given_, &selv_shared_, selv_scratch_); \
    }

#define SELV_ENTRY_FOR_(name, entry, Tiles, is_list)                                 \
    SELV_OPENCL_ENTRY_(entry, Tiles, SELV_GPU_ARGUMENTS_(name), name##_arguments_, ) \
    name##_block_(selv_all_, is_list, selv_given_, 0, selv_scratch_);                \
    }

/*
 * Only a kernel's own outermost block may declare local memory. So the body of the team kernel that is wanted
 * becomes the rest of the entry: lib/backend/opencl_source.c puts SELV_TEAM_ENTRY_1D or its like in the place
 * of its macro, and SELV_END_TEAM_ENTRY_ in that of its braces. Those restore the definitions that are saved
 * here, in reverse order.
 */
#define SELV_RESTORE_(name) _Pragma(SELV_TEXT_(pop_macro(name)))
#define SELV_ENTRIES_(name)
#pragma push_macro("SELV_ENTRIES_")
#undef SELV_ENTRIES_
#pragma push_macro("return")
#define return goto selv_end_of_body_
#pragma push_macro("return")
#undef return
void SELV_SHARED_has_to_be_in_the_body_of_the_team_kernel_itself(void);
#define __shared__ SELV_SHARED_has_to_be_in_the_body_of_the_team_kernel_itself();
#pragma push_macro("__shared__")
#undef __shared__
#define __shared__ __local
#pragma push_macro("__shared__")
#undef __shared__
#define __shared__ SELV_SHARED_has_to_be_in_the_body_of_the_team_kernel_itself();

/* A GPU's compiler has to leave enough registers for all threads of a team. */
#if SELV_FOR_GPU_
#define SELV_BOUNDS_(threads) __attribute__((reqd_work_group_size(threads, 1, 1)))
#else
#define SELV_BOUNDS_(threads)
#endif

#define SELV_TEAM_ENTRY_1D(...) SELV_TEAM_ENTRY_(1, __VA_ARGS__)
#define SELV_TEAM_ENTRY_2D(...) SELV_TEAM_ENTRY_(2, __VA_ARGS__)
#define SELV_TEAM_ENTRY_3D(...) SELV_TEAM_ENTRY_(3, __VA_ARGS__)
#define SELV_TEAM_ENTRY_(axes, name, indices, tile, threads, ...)                                      \
    void name##_takes_static_(void);                                                                   \
    SELV_COMMON_(TEAMS_, axes, name, indices, threads, tile, __VA_ARGS__)                              \
    SELV_OPENCL_ENTRY_(selv_list_entry, selv_tile_list_, SELV_GPU_ARGUMENTS_(name), name##_arguments_, \
                       SELV_BOUNDS_(name##_threads_))                                                  \
    const bool selv_is_list_ = true;                                                                   \
    const int selv_known_ = 0;                                                                         \
    const long selv_first_ = 0, selv_i_ = 0, selv_j_ = 0, selv_k_ = 0, selv_l_ = 0, selv_m_ = 0,       \
               selv_n_ = 0;                                                                            \
    unsigned selv_tile_ = blockIdx.x;                                                                  \
    SELV_BEGIN_BLOCK_(axes, name)                                                                      \
    name##_totals_ *const selv_own_totals_ = &selv_totals_;                                            \
    selv_next_tile_:                                                                                   \
    if (name##_reduces_ && selv_tile_ >= selv_all_->count) {                                           \
        SELV_END_BLOCK_(__VA_ARGS__) return;                                                           \
    }                                                                                                  \
    SELV_PLACE_TEAM_(name, __VA_ARGS__)                                                                \
    const name##_arguments_ *const selv_arguments_ = &selv_copy_;                                      \
    const selv_team SELV_OPEN_ indices = selv_own_.team, *const selv_team_ = &SELV_OPEN_ indices;      \
    SELV_PARTS_(LOAD_, name, __VA_ARGS__)                                                              \
    if (0) {                                                                                           \
    selv_end_of_body_:                                                                                 \
        if (!name##_reduces_) return;                                                                  \
        SELV_PARTS_(REDUCE_, SELV_ADD_TERM_, __VA_ARGS__)                                              \
        __syncthreads();                                                                               \
        selv_tile_ += gridDim.x;                                                                       \
        goto selv_next_tile_;                                                                          \
    }                                                                                                  \
    SELV_RESTORE_("SELV_ENTRIES_") SELV_RESTORE_("return") SELV_RESTORE_("__shared__")
#define SELV_END_TEAM_ENTRY_ \
    goto selv_end_of_body_;  \
    }                        \
    SELV_RESTORE_("return") SELV_RESTORE_("__shared__")

/* A CPU's compiler is slow, and gains little from an entry for one box. */
#define SELV_ENTRIES_(name) SELV_ENTRIES_NOW_(name)
#if SELV_FOR_GPU_
#define SELV_ENTRIES_NOW_(name)                           \
    SELV_ENTRY_FOR_(name, selv_entry, selv_tiles_, false) \
    SELV_ENTRY_FOR_(name, selv_list_entry, selv_tile_list_, true)
#else
#define SELV_ENTRIES_NOW_(name) SELV_ENTRY_FOR_(name, selv_list_entry, selv_tile_list_, true)
#endif
