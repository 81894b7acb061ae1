/* What SELV_KERNEL_*() and SELV_TEAM_KERNEL_*() expand to. Their `style` is CELLS_ or TEAMS_. */
#ifndef SELVAGE_DETAIL_LAUNCH_H
#define SELVAGE_DETAIL_LAUNCH_H

#include <selvage/detail/gpu_instances.h>
#include <selvage/detail/host_instances.h>
#include <selvage/detail/misuse.h>

#ifndef SELV_OWN_BUILD_
#pragma GCC system_header
#endif

typedef struct selv_file_ {
    const char *name, *text;
} selv_file_;

typedef struct selv_kernel_ {
    int axes, checked, scatters;
    int needs_avx2;                               /* for the host's SoA, AoSoA and mixed instances */
    int32_t threads, tile[SELV_MAX_SPATIAL_AXES]; /* the latter is 0 unless it is a team kernel */
    const char *name;
    const selv_parameter_ *parameters;
    size_t parameter_count, arguments_size;
    size_t gpu_arguments_size; /* which leaves out the views' checks at their end, unless it is `checked` */
    size_t totals_offset, totals_size;
    /* From selvage-embed, or NULL. The kernel's own file comes first, and a NULL name last. */
    const selv_file_ *(*files)(void);
    void (*combine)(void *totals, const void *more);
    void (*host[SELV_HOST_INSTANCES_])(const void *arguments, const selv_box *box);
    const char *gpu_backend; /* NULL from a host compiler */
    selv_gpu_launcher_ gpu[SELV_GPU_INSTANCES_][SELV_LAUNCHERS_];
} selv_kernel_;

/* What the arguments of every kernel start with. */
typedef struct selv_head_ {
    void *partials; /* a struct of totals for each block or chunk */
    char *scratch;  /* of a team on the host */
} selv_head_;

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

/* For a C++ closure among the arguments that is not trivially copyable. */
typedef struct selv_closure_ops_ {
    /* Makes a copy on the heap, and puts its bytes in the place of the closure's. NULL if that fails. */
    const void *(*copy)(void *arguments);
    void (*destroy)(const void *copy);
} selv_closure_ops_;
SELV_API selv_status selv_launch_closure_(const selv_call_ *call, const selv_closure_ops_ *closure);

#ifndef SELV_FILES_
#define SELV_FILES_ NULL
#endif

/* What the body takes first, and what it is given for that. */
#define SELV_CELLS_0_() SELV_CELLS_1_(selv_i_)
#define SELV_CELLS_1_(i) SELV_CELLS_3_(i, selv_j_, selv_k_)
#define SELV_CELLS_2_(i, j) SELV_CELLS_3_(i, j, selv_k_)
#define SELV_CELLS_3_(i, j, k) SELV_CELLS_4_(i, j, k, selv_l_)
#define SELV_CELLS_4_(i, j, k, l) SELV_CELLS_5_(i, j, k, l, selv_m_)
#define SELV_CELLS_5_(i, j, k, l, m) SELV_CELLS_6_(i, j, k, l, m, selv_n_)
#define SELV_CELLS_6_(i, j, k, l, m, n)                                                       \
    SELV_UNUSED_ const int64_t i, SELV_UNUSED_ const int64_t j, SELV_UNUSED_ const int64_t k, \
        SELV_UNUSED_ const int64_t l, SELV_UNUSED_ const int64_t m, SELV_UNUSED_ const int64_t n
#define SELV_TEAMS_1_(team) SELV_UNUSED_ const selv_team team
#define SELV_TEAMS_2_ SELV_TEAMS_1_
#define SELV_TEAMS_3_ SELV_TEAMS_1_
#define SELV_CELLS_PLACE_ selv_i_, SELV_ROW_INDICES_
#define SELV_TEAMS_PLACE_ *selv_team_

/* A task has no range. */
#define SELV_RANGE_0_(with, without) without
#define SELV_RANGE_1_(with, without) SELV_OPEN_ with
#define SELV_RANGE_2_ SELV_RANGE_1_
#define SELV_RANGE_3_ SELV_RANGE_1_
#define SELV_RANGE_4_ SELV_RANGE_1_
#define SELV_RANGE_5_ SELV_RANGE_1_
#define SELV_RANGE_6_ SELV_RANGE_1_

#define SELV_LAUNCHER_(axes, name, ...)                                               \
    name(selv_stream *selv_stream_ SELV_RANGE_##axes##_((, selv_range selv_range_), ) \
             SELV_PARTS_(FORMAL_, name, __VA_ARGS__))
#define SELV_CALLER_(name, ...)                                    \
    name##_call_(selv_action_ selv_do_, selv_stream *selv_stream_, \
                 const selv_range *selv_range_ SELV_PARTS_(FORMAL_, name, __VA_ARGS__))

/* One declaration, so that a `static` before it applies to both functions. That rules out extern "C", so C++
 * is told their symbols. Other parameters than were declared before would make an overload, whose address
 * cannot be taken. */
#if defined(__cplusplus) && !defined(SELV_RUN_TIME_)
#define SELV_DECLARE_(axes, name, ...)                                  \
    selv_status SELV_LAUNCHER_(axes, name, __VA_ARGS__) __asm__(#name), \
        SELV_CALLER_(name, __VA_ARGS__) __asm__(#name "_call_");        \
    static_assert(sizeof &name##_call_, "its parameters differ from those of its declaration")
#else
#define SELV_DECLARE_(axes, name, ...) \
    selv_status SELV_LAUNCHER_(axes, name, __VA_ARGS__), SELV_CALLER_(name, __VA_ARGS__)
#endif

#define SELV_BODY_(style, axes, name, indices, ...) \
    SELV_INLINE void name##_body_(SELV_##style##axes##_ indices SELV_PARTS_(TAKE_, name, __VA_ARGS__))

#define SELV_TILE_SHAPE_(name, ni, nj, nk, ...) \
    name##_tile_0_ = (ni), name##_tile_1_ = (nj), name##_tile_2_ = (nk)
#define SELV_ADD_TERM_NUMBER_(Total, combine, type, name) \
    if (SELV_WIDENED_(type, name))                        \
        selv_own_totals_->name = (Total)(selv_own_totals_->name + (Total)name##_term_);
#define SELV_ADD_TERM_CUSTOM_ SELV_NOTHING_

/* The types, and the function that runs the body once. */
#define SELV_COMMON_(style, axes, name, indices, threads, tile, ...)                                  \
    SELV_PARTS_(TYPES_, name, __VA_ARGS__)                                                            \
    typedef struct {                                                                                  \
        SELV_PARTS_(TOTAL_, name, __VA_ARGS__) char selv_end_;                                        \
    } name##_totals_;                                                                                 \
    typedef struct {                                                                                  \
        name##_totals_ *selv_partials_;                                                               \
        char *selv_scratch_;                                                                          \
        name##_totals_ selv_identity_;                                                                \
        SELV_PARTS_(MEMBER_, name, __VA_ARGS__)                                                       \
    } name##_arguments_;                                                                              \
    typedef struct {                                                                                  \
        SELV_PARTS_(CHECKS_, name, __VA_ARGS__) char selv_end_;                                       \
    } name##_checks_;                                                                                 \
    typedef struct {                                                                                  \
        name##_arguments_ arguments;                                                                  \
        name##_checks_ checks;                                                                        \
    } name##_checked_arguments_;                                                                      \
    enum {                                                                                            \
        name##_axes_ = axes,                                                                          \
        name##_reduces_ = sizeof(name##_totals_) > 1,                                                 \
        name##_scatters_ = 0 SELV_EACH_(SELV_SCATTERS_, name, __VA_ARGS__),                           \
        name##_threads_ = (threads),                                                                  \
        SELV_CALL_(SELV_TILE_SHAPE_, name, SELV_OPEN_ tile, 1, 1, ~),                                 \
        name##_has_teams_ = SELV_##style##HAS_TEAMS_                                                  \
    };                                                                                                \
    SELV_##style##CHECK_(axes, name, tile) SELV_BODY_(style, axes, name, indices, __VA_ARGS__);       \
    SELV_INLINE void name##_once_(SELV_UNUSED_ const name##_arguments_ *selv_arguments_,              \
                                  SELV_UNUSED_ const name##_checks_ *selv_checks_,                    \
                                  SELV_UNUSED_ name##_totals_ *selv_own_totals_,                      \
                                  SELV_UNUSED_ int32_t selv_known_, SELV_UNUSED_ int64_t selv_first_, \
                                  SELV_CELLS_1_(selv_i_), SELV_UNUSED_ const selv_team *selv_team_) { \
        SELV_PARTS_(LOAD_, name, __VA_ARGS__)                                                         \
        name##_body_(SELV_##style##PLACE_ SELV_EACH_(SELV_PASS_, name, __VA_ARGS__));                 \
        SELV_PARTS_(REDUCE_, SELV_ADD_TERM_, __VA_ARGS__)                                             \
    }
#define SELV_CELLS_HAS_TEAMS_ 0
#define SELV_TEAMS_HAS_TEAMS_ 1
#define SELV_CELLS_CHECK_ SELV_NOTHING_
#define SELV_IS_TILE_EXTENT_(n) ((n) >= 1 && (n) <= SELV_MAX_TEAM_TILE)
#define SELV_TEAMS_CHECK_(axes, name, tile)                                                               \
    SELV_STATIC_ASSERT_(SELV_COUNT_ tile == (axes) && SELV_IS_TILE_EXTENT_(name##_tile_0_) &&             \
                            SELV_IS_TILE_EXTENT_(name##_tile_1_) && SELV_IS_TILE_EXTENT_(name##_tile_2_), \
                        "the tile of " #name " needs " #axes " extents from 1 to 65536");                 \
    SELV_STATIC_ASSERT_(name##_threads_ > 0 && name##_threads_ <= 1024 &&                                 \
                            name##_threads_ % SELV_LANES_ == 0,                                           \
                        "the threads of " #name " have to be a multiple of 32, up to 1024");

#ifdef SELV_RUN_TIME_
#define SELV_DEFINE_(style, axes, name, indices, threads, tile, ...)     \
    void name##_takes_static_(void);                                     \
    SELV_COMMON_(style, axes, name, indices, threads, tile, __VA_ARGS__) \
    SELV_BLOCK_(style, axes, name, __VA_ARGS__)                          \
    SELV_BODY_(style, axes, name, indices, __VA_ARGS__)
#else
#define SELV_DEFINE_(style, axes, name, indices, threads, tile, ...)                              \
    SELV_DECLARE_(axes, name, __VA_ARGS__);                                                       \
    SELV_COMMON_(style, axes, name, indices, threads, tile, __VA_ARGS__)                          \
    SELV_HOST_(style, name, __VA_ARGS__)                                                          \
    SELV_GPU_(style, axes, name, __VA_ARGS__)                                                     \
    selv_status SELV_CALLER_(name, __VA_ARGS__) {                                                 \
        static const selv_parameter_ selv_table_[] = {SELV_EACH_(SELV_ROW_, name, __VA_ARGS__)};  \
        static const selv_kernel_ selv_self_ = {axes,                                             \
                                                SELV_CHECKED_,                                    \
                                                name##_scatters_,                                 \
                                                SELV_NEEDS_AVX2_,                                 \
                                                name##_threads_,                                  \
                                                {name##_tile_0_, name##_tile_1_, name##_tile_2_}, \
                                                #name,                                            \
                                                selv_table_,                                      \
                                                SELV_COUNT_(__VA_ARGS__),                         \
                                                sizeof(name##_checked_arguments_),                \
                                                sizeof(SELV_GPU_ARGUMENTS_(name)),                \
                                                offsetof(name##_arguments_, selv_identity_),      \
                                                sizeof(name##_totals_),                           \
                                                SELV_FILES_,                                      \
                                                name##_combine_,                                  \
                                                SELV_HOST_TABLE_(name),                           \
                                                SELV_COMPILED_FOR_,                               \
                                                SELV_GPU_TABLE_(name)};                           \
        const void *const selv_objects_[] = {SELV_EACH_(SELV_ENTRY_, name, __VA_ARGS__)};         \
        name##_checked_arguments_ selv_arguments_;                                                \
        __builtin_memset((void *)&selv_arguments_, 0, sizeof selv_arguments_);                    \
        SELV_PARTS_(STORE_, name, __VA_ARGS__)                                                    \
        const selv_call_ selv_this_ = {&selv_self_, selv_stream_, selv_range_, selv_objects_,     \
                                       &selv_arguments_};                                         \
        return selv_do_(&selv_this_);                                                             \
    }                                                                                             \
    selv_status SELV_LAUNCHER_(axes, name, __VA_ARGS__) {                                         \
        return name##_call_(selv_launch_, selv_stream_,                                           \
                            SELV_RANGE_##axes##_((&selv_range_), NULL)                            \
                                SELV_EACH_(SELV_FORWARD_, name, __VA_ARGS__));                    \
    }                                                                                             \
    SELV_BODY_(style, axes, name, indices, __VA_ARGS__)
#endif

#endif
