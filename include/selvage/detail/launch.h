/* What SELV_KERNEL_*() expands to. */
#ifndef SELVAGE_DETAIL_LAUNCH_H
#define SELVAGE_DETAIL_LAUNCH_H

#include <selvage/detail/parameters.h>
#include <selvage/detail/tiles.h>

/* One instance for each layout; the instance 0 reads the layout at run time. */
#define SELV_INSTANCES_ 4
/* The host has one more, which also checks each access. */
#define SELV_CHECKING_INSTANCE_ 4

typedef struct selv_file_ {
    const char *name, *text;
} selv_file_;

typedef struct selv_kernel_ {
    int axes, checked;
    const char *name;
    const selv_parameter_ *parameters;
    size_t parameter_count, arguments_size, totals_offset, totals_size;
    /* From selvage-embed, or NULL. The kernel's own file comes first, and a NULL name last. */
    const selv_file_ *(*files)(void);
    void (*host[SELV_INSTANCES_ + 1])(const void *arguments, const selv_box *box);
    const char *gpu_backend; /* NULL from a host compiler */
    selv_gpu_launcher_ gpu[SELV_INSTANCES_][SELV_LAUNCHERS_];
} selv_kernel_;

/* The arguments hold the values, and the call adds the rest. `objects` has an entry for each parameter. */
typedef struct selv_call_ {
    const selv_kernel_ *kernel;
    selv_stream *stream;
    const selv_range *range;
    const void *const *objects;
    void *arguments;
} selv_call_;
typedef selv_status (*selv_action_)(const selv_call_ *call);

SELV_API selv_status selv_launch_(const selv_call_ *call);
SELV_API selv_status selv_compile_(const selv_call_ *call);

#ifndef SELV_FILES_
#define SELV_FILES_ NULL
#endif

#define SELV_INDICES_0_() SELV_INDICES_1_(selv_i_)
#define SELV_INDICES_1_(i) SELV_INDICES_3_(i, selv_j_, selv_k_)
#define SELV_INDICES_2_(i, j) SELV_INDICES_3_(i, j, selv_k_)
#define SELV_INDICES_3_(i, j, k) \
    SELV_UNUSED_ const int64_t i, SELV_UNUSED_ const int64_t j, SELV_UNUSED_ const int64_t k

/* A task has no range. */
#define SELV_RANGE_0_(with, without) without
#define SELV_RANGE_1_(with, without) SELV_OPEN_ with
#define SELV_RANGE_2_ SELV_RANGE_1_
#define SELV_RANGE_3_ SELV_RANGE_1_

#define SELV_LAUNCHER_(axes, name, ...)                                                           \
    selv_status name(selv_stream *selv_stream_ SELV_RANGE_##axes##_((, selv_range selv_range_), ) \
                         SELV_EACH_(SELV_PART_, FORMAL_, __VA_ARGS__))
#define SELV_CALLER_(name, ...)                                                \
    selv_status name##_call_(selv_action_ selv_do_, selv_stream *selv_stream_, \
                             const selv_range *selv_range_ SELV_EACH_(SELV_PART_, FORMAL_, __VA_ARGS__))
#define SELV_DECLARE_(axes, name, ...)              \
    SELV_EXTERN_C_ SELV_CALLER_(name, __VA_ARGS__); \
    SELV_EXTERN_C_ SELV_LAUNCHER_(axes, name, __VA_ARGS__)

#define SELV_BODY_(axes, name, indices, ...) \
    SELV_INLINE void name##_body_(SELV_INDICES_##axes##_ indices SELV_EACH_(SELV_PART_, TAKE_, __VA_ARGS__))

/* The arguments start with the address of the partial results of the reductions. */
#define SELV_CELL_(axes, name, indices, ...)                                                          \
    typedef struct {                                                                                  \
        SELV_EACH_(SELV_PART_, TOTAL_, __VA_ARGS__) char selv_end_;                                   \
    } name##_totals_;                                                                                 \
    typedef struct {                                                                                  \
        name##_totals_ *selv_partials_;                                                               \
        SELV_EACH_(SELV_PART_, MEMBER_, __VA_ARGS__) name##_totals_ selv_identity_;                   \
    } name##_arguments_;                                                                              \
    enum { name##_reduces_ = sizeof(name##_totals_) > 1 };                                            \
    SELV_BODY_(axes, name, indices, __VA_ARGS__);                                                     \
    SELV_INLINE void name##_cell_(SELV_UNUSED_ const name##_arguments_ *selv_arguments_,              \
                                  SELV_UNUSED_ name##_totals_ *selv_totals_,                          \
                                  SELV_UNUSED_ int32_t selv_known_, SELV_UNUSED_ int64_t selv_first_, \
                                  int64_t selv_i_, int64_t selv_j_, int64_t selv_k_) {                \
        typedef name##_arguments_ selv_all_arguments_ SELV_UNUSED_;                                   \
        if (axes < 2) selv_j_ = 0;                                                                    \
        if (axes < 3) selv_k_ = 0;                                                                    \
        SELV_EACH_(SELV_PART_, LOAD_, __VA_ARGS__)                                                    \
        name##_body_(selv_i_, selv_j_, selv_k_ SELV_EACH_(SELV_PART_, PASS_, __VA_ARGS__));           \
        SELV_EACH_(SELV_PART_, ADD_, __VA_ARGS__)                                                     \
    }

#if defined(_OPENMP) || defined(SELV_OPENMP_SIMD)
#define SELV_SIMD_ _Pragma("omp simd")
/* Clang warns of each such loop that it leaves scalar. It does so at the start of the user's macro, which no
 * pragma within it covers. */
#if defined(__clang__) && !defined(__NVCC__)
#pragma clang diagnostic ignored "-Wpass-failed"
#endif
#else
#define SELV_SIMD_
#endif

#define SELV_RUN_(name, known, count)                                               \
    for (int64_t selv_i_ = selv_first_; selv_i_ < selv_first_ + (count); selv_i_++) \
        name##_cell_(&selv_copy_, &selv_totals_, known, selv_first_, selv_i_, selv_j_, selv_k_);

/* In AoSoA a row is cut into runs that stay in one tile; once one is a whole tile, so are those that follow.
 * The arguments are copied so that the compiler knows that the body's stores leave them alone. */
#define SELV_HOST_(name, layout, known, ...)                                                                 \
    static void name##_host_##layout##_(const void *selv_given_, const selv_box *selv_box_) {                \
        const name##_arguments_ selv_copy_ = *(const name##_arguments_ *)selv_given_;                        \
        name##_totals_ selv_totals_ =                                                                        \
            name##_reduces_ ? *selv_copy_.selv_partials_ : selv_copy_.selv_identity_;                        \
        const int64_t selv_lo_ = selv_box_->lo[0], selv_hi_ = selv_box_->hi[0];                              \
        for (int64_t selv_k_ = selv_box_->lo[2]; selv_k_ < selv_box_->hi[2]; selv_k_++)                      \
            for (int64_t selv_j_ = selv_box_->lo[1]; selv_j_ < selv_box_->hi[1]; selv_j_++)                  \
                for (int64_t selv_first_ = selv_lo_, selv_run_; selv_first_ < selv_hi_;                      \
                     selv_first_ += selv_run_) {                                                             \
                    selv_run_ = selv_hi_ - selv_first_;                                                      \
                    if (layout == SELV_AOSOA) {                                                              \
                        SELV_EACH_(SELV_PART_, SHORTEN_, __VA_ARGS__)                                        \
                    }                                                                                        \
                    if (name##_reduces_ || SELV_CHECKS_(known)) {                                            \
                        SELV_RUN_(name, known, selv_run_)                                                    \
                    } else if (layout == SELV_AOSOA && selv_run_ == SELV_TILE) {                             \
                        for (selv_run_ = 0; selv_first_ + SELV_TILE <= selv_hi_; selv_first_ += SELV_TILE) { \
                            SELV_SIMD_                                                                       \
                            SELV_RUN_(name, known, SELV_TILE)                                                \
                        }                                                                                    \
                    } else {                                                                                 \
                        SELV_SIMD_                                                                           \
                        SELV_RUN_(name, known, selv_run_)                                                    \
                    }                                                                                        \
                }                                                                                            \
        if (name##_reduces_) *selv_copy_.selv_partials_ = selv_totals_;                                      \
    }

#ifdef SELV_GPU_COMPILER_
template <class Tiles> struct selv_is_list_ { static constexpr bool value = false; };
template <> struct selv_is_list_<selv_tile_list_> { static constexpr bool value = true; };

/* A block has one tile or chunk. With reductions there are fewer blocks, which stride over them. */
#define SELV_BLOCK_(axes, name, ...)                                                                         \
    template <class selv_kind_of_tiles_>                                                                     \
    static __device__ __forceinline__ void name##_block_(                                                    \
        const selv_kind_of_tiles_ &selv_which_, const name##_arguments_ &selv_given_, int32_t selv_known_) { \
        constexpr int selv_axes_ = axes > 1 ? axes : 1;                                                      \
        const selv_blocks_ &selv_all_ = selv_which_.all;                                                     \
        name##_totals_ selv_totals_ = selv_given_.selv_identity_;                                            \
        for (uint32_t selv_tile_ = blockIdx.x; !name##_reduces_ || selv_tile_ < selv_all_.count;             \
             selv_tile_ += gridDim.x) {                                                                      \
            selv_walk_ selv_own_ = selv_walk_of_<selv_axes_>(selv_which_, selv_tile_);                       \
            int64_t *const selv_at_ = selv_own_.at;                                                          \
            if (!selv_is_list_<selv_kind_of_tiles_>::value && selv_own_.count)                               \
                name##_cell_(&selv_given_, &selv_totals_, selv_known_, 0, selv_at_[0], selv_at_[1],          \
                             selv_at_[2]);                                                                   \
            if (selv_is_list_<selv_kind_of_tiles_>::value) {                                                 \
                name##_arguments_ selv_copy_ = selv_given_;                                                  \
                SELV_EACH_(SELV_PART_, ENTER_BOX_, __VA_ARGS__)                                              \
                _Pragma("unroll 1") for (; selv_own_.count;                                                  \
                                         selv_own_.count--, selv_at_[selv_axes_ - 1] += selv_own_.step)      \
                    name##_cell_(&selv_copy_, &selv_totals_, selv_known_, 0, selv_at_[0], selv_at_[1],       \
                                 selv_at_[2]);                                                               \
            }                                                                                                \
            if (!name##_reduces_) return;                                                                    \
        }                                                                                                    \
        SELV_EACH_(SELV_PART_, FOLD_, __VA_ARGS__)                                                           \
        if (!selv_all_.finish.results || !selv_is_last_block_(selv_all_.finish.finished)) return;            \
        __shared__ selv_results_of_<name##_totals_> selv_results_;                                           \
        SELV_EACH_(SELV_PART_, FINISH_, __VA_ARGS__)                                                         \
        selv_publish_(selv_results_, selv_all_.finish.results);                                              \
    }
#define SELV_GPU_(axes, name, ...)                                                                         \
    SELV_BLOCK_(axes, name, __VA_ARGS__)                                                                   \
    template <int selv_layout_, class selv_kind_of_tiles_>                                                 \
    static __global__ __launch_bounds__(SELV_TILE_THREADS_) void name##_gpu_(                              \
        const SELV_IN_PLACE_ selv_kind_of_tiles_ selv_which_, const name##_arguments_ selv_given_) {       \
        name##_block_(selv_which_, selv_given_, selv_layout_);                                             \
    }                                                                                                      \
    template <int selv_layout_, class selv_kind_of_tiles_>                                                 \
    static int name##_start_(void *selv_stream_, const selv_blocks_ *selv_all_, const void *selv_given_) { \
        return selv_start_((const void *)name##_gpu_<selv_layout_, selv_kind_of_tiles_>, selv_stream_,     \
                           selv_all_, selv_given_);                                                        \
    }
#define SELV_GPU_PAIR_(name, layout) \
    { name##_start_<layout, selv_tiles_>, name##_start_<layout, selv_tile_list_> }
#else
#define SELV_GPU_(axes, name, ...)
#define SELV_GPU_PAIR_(name, layout) \
    { NULL, NULL }
#endif

#if defined(SELV_GPU_COMPILER_) && !defined(SELV_RUN_TIME_)
#define SELV_COMPILED_FOR_ SELV_GPU_BACKEND_
#else
#define SELV_COMPILED_FOR_ NULL
#endif

#ifdef SELV_RUN_TIME_
/* The library appends this. */
#define SELV_ENTRY_(name) \
    SELV_ENTRY_FOR_(name, selv_entry, selv_tiles_) SELV_ENTRY_FOR_(name, selv_list_entry, selv_tile_list_)
#define SELV_ENTRY_FOR_(name, entry, tiles)                                            \
    extern "C" __global__ __launch_bounds__(SELV_TILE_THREADS_) void entry(            \
        const SELV_IN_PLACE_ tiles selv_which_, const name##_arguments_ selv_given_) { \
        name##_block_(selv_which_, selv_given_, 0);                                    \
    }
#define SELV_KERNEL_(axes, name, indices, ...)   \
    SELV_CELL_(axes, name, indices, __VA_ARGS__) \
    SELV_BLOCK_(axes, name, __VA_ARGS__)         \
    SELV_BODY_(axes, name, indices, __VA_ARGS__)
#else
#define SELV_KERNEL_(axes, name, indices, ...)                                                   \
    SELV_CELL_(axes, name, indices, __VA_ARGS__)                                                 \
    SELV_HOST_(name, 0, 0, __VA_ARGS__)                                                          \
    SELV_HOST_(name, 1, SELV_AOS + SELV_WIDE_, __VA_ARGS__)                                      \
    SELV_HOST_(name, 2, SELV_SOA + SELV_WIDE_, __VA_ARGS__)                                      \
    SELV_HOST_(name, 3, SELV_AOSOA + SELV_WIDE_ + SELV_IN_TILE_, __VA_ARGS__)                    \
    SELV_HOST_(name, 4, SELV_CHECK_, __VA_ARGS__)                                                \
    SELV_GPU_(axes, name, __VA_ARGS__)                                                           \
    SELV_DECLARE_(axes, name, __VA_ARGS__);                                                      \
    SELV_CALLER_(name, __VA_ARGS__) {                                                            \
        static const selv_parameter_ selv_table_[] = {SELV_EACH_(SELV_ROW_, name, __VA_ARGS__)}; \
        static const selv_kernel_ selv_self_ = {                                                 \
            axes,                                                                                \
            SELV_CHECKED_,                                                                       \
            #name,                                                                               \
            selv_table_,                                                                         \
            SELV_COUNT_(__VA_ARGS__),                                                            \
            sizeof(name##_arguments_),                                                           \
            offsetof(name##_arguments_, selv_identity_),                                         \
            sizeof(name##_totals_),                                                              \
            SELV_FILES_,                                                                         \
            {name##_host_0_, name##_host_1_, name##_host_2_, name##_host_3_, name##_host_4_},    \
            SELV_COMPILED_FOR_,                                                                  \
            {SELV_GPU_PAIR_(name, 0), SELV_GPU_PAIR_(name, 1), SELV_GPU_PAIR_(name, 2),          \
             SELV_GPU_PAIR_(name, 3)}};                                                          \
        const void *const selv_objects_[] = {SELV_EACH_(SELV_PART_, ENTRY_, __VA_ARGS__)};       \
        name##_arguments_ selv_arguments_;                                                       \
        __builtin_memset(&selv_arguments_, 0, sizeof selv_arguments_);                           \
        SELV_EACH_(SELV_PART_, STORE_, __VA_ARGS__)                                              \
        const selv_call_ selv_this_ = {&selv_self_, selv_stream_, selv_range_, selv_objects_,    \
                                       &selv_arguments_};                                        \
        return selv_do_(&selv_this_);                                                            \
    }                                                                                            \
    SELV_LAUNCHER_(axes, name, __VA_ARGS__) {                                                    \
        return name##_call_(selv_launch_, selv_stream_,                                          \
                            SELV_RANGE_##axes##_((&selv_range_), NULL)                           \
                                SELV_EACH_(SELV_PART_, PASS_, __VA_ARGS__));                     \
    }                                                                                            \
    SELV_BODY_(axes, name, indices, __VA_ARGS__)
#endif

#endif
