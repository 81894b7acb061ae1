/* The functions that run a kernel over a box on the host: one for each way in which its arrays can be laid
 * out. */
#ifndef SELVAGE_DETAIL_HOST_INSTANCES_H
#define SELVAGE_DETAIL_HOST_INSTANCES_H

#include <selvage/detail/parameters.h>
#include <selvage/team.h>

#ifndef SELV_OWN_BUILD_
#pragma GCC system_header
#endif

/* The three between the first two have the numbers of their layouts. The general instance takes any arrays,
 * and the mixed one any that are not strided. A GPU has only the first four. */
enum { SELV_GENERAL_INSTANCE_, SELV_MIXED_INSTANCE_ = 4, SELV_CHECKING_INSTANCE_, SELV_HOST_INSTANCES_ };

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

/* Without fused multiply-adds, AVX2 gives the same bits as the general instance, which a CPU without it runs.
 * AoS is slower with it, since each lane needs its own load. */
#if defined(__x86_64__) && !defined(__AVX2__) && !defined(SELV_DEVICE_PASS_) && !defined(__NVCOMPILER)
#define SELV_NEEDS_AVX2_ 1
#define SELV_VECTORS_ __attribute__((target("avx2")))
#else
#define SELV_NEEDS_AVX2_ 0
#define SELV_VECTORS_
#endif

/* A team's loops may accumulate, so they cannot be marked as simd. At -O2, GCC would then leave them scalar.
 */
#if __GNUC__ >= 12 && defined(__OPTIMIZE__) && !defined(__clang__) && !defined(__NVCOMPILER)
#define SELV_TEAMS_TUNING_ __attribute__((optimize("vect-cost-model=dynamic")))
#else
#define SELV_TEAMS_TUNING_
#endif
#define SELV_CELLS_TUNING_
#define SELV_CELLS_INLINING_
#define SELV_TEAMS_INLINING_

#define SELV_LOOP_(name, known, count)                                                      \
    for (int64_t selv_i_ = selv_first_; selv_i_ < selv_first_ + (count); selv_i_++)         \
        name##_once_(&selv_copy_, selv_checks_, &selv_totals_, known, selv_first_, selv_i_, \
                     SELV_ROW_INDICES_, NULL);
#define SELV_RUN_(name, known, count)                                                          \
    if (name##_reduces_ || name##_scatters_ || SELV_CHECKS_(known) || (known) == SELV_WIDE_) { \
        SELV_LOOP_(name, known, count)                                                         \
    } else {                                                                                   \
        SELV_SIMD_                                                                             \
        SELV_LOOP_(name, known, count)                                                         \
    }

/* The loops of the axes that a kernel lacks fold away. */
#define SELV_ALONG_AXIS_(name, axis, index)                                     \
    for (int64_t index = (axis) < (int)name##_axes_ ? selv_cells_.lo[axis] : 0; \
         index < ((axis) < (int)name##_axes_ ? selv_cells_.hi[axis] : 1); index++)
#define SELV_EACH_ROW_(name)           \
    SELV_ALONG_AXIS_(name, 5, selv_n_) \
    SELV_ALONG_AXIS_(name, 4, selv_m_) \
    SELV_ALONG_AXIS_(name, 3, selv_l_) SELV_ALONG_AXIS_(name, 2, selv_k_) SELV_ALONG_AXIS_(name, 1, selv_j_)

#define SELV_CELLS_ROWS_(name, known)                                          \
    SELV_EACH_ROW_(name) {                                                     \
        const int64_t selv_first_ = selv_cells_.lo[0];                         \
        SELV_RUN_(name, (known) | SELV_WIDE_, selv_cells_.hi[0] - selv_first_) \
    }

/* A row is cut into runs that stay in one tile of each array. Once one is a whole tile, so are those that
 * follow. */
#define SELV_CELLS_TILES_(name, known, ...)                                                               \
    SELV_EACH_ROW_(name)                                                                                  \
    for (int64_t selv_first_ = selv_cells_.lo[0], selv_run_; selv_first_ < selv_cells_.hi[0];             \
         selv_first_ += selv_run_) {                                                                      \
        selv_run_ = selv_cells_.hi[0] - selv_first_;                                                      \
        SELV_PARTS_(SHORTEN_, name, __VA_ARGS__)                                                          \
        if (!name##_reduces_ && selv_run_ == SELV_TILE &&                                                 \
            !(selv_tiled_ & (SELV_HAS_LOOSE_ROWS_ | SELV_HAS_STRUCTS_))) {                                \
            for (selv_run_ = 0; selv_first_ + SELV_TILE <= selv_cells_.hi[0]; selv_first_ += SELV_TILE) { \
                SELV_RUN_(name, (known) | SELV_WIDE_ | SELV_IN_TILE_ | SELV_WHOLE_TILE_, SELV_TILE)       \
            }                                                                                             \
        } else {                                                                                          \
            SELV_RUN_(name, (known) | SELV_WIDE_ | SELV_IN_TILE_, selv_run_)                              \
        }                                                                                                 \
    }

/* The box is one tile of the range, and the team is one thread. */
#define SELV_TEAMS_ROWS_(name, known)                                                                 \
    {                                                                                                 \
        const selv_team selv_team_ = {{selv_cells_.lo[0], selv_cells_.lo[1], selv_cells_.lo[2]},      \
                                      {selv_cells_.hi[0], selv_cells_.hi[1], selv_cells_.hi[2]},      \
                                      {name##_tile_0_, name##_tile_1_, name##_tile_2_},               \
                                      0,                                                              \
                                      1,                                                              \
                                      selv_copy_.selv_scratch_,                                       \
                                      0};                                                             \
        name##_once_(&selv_copy_, selv_checks_, &selv_totals_, (known) | SELV_WIDE_, SELV_NO_CURSOR_, \
                     &selv_team_);                                                                    \
    }
#define SELV_TEAMS_TILES_(name, known, ...) SELV_TEAMS_ROWS_(name, known)

/* An exception cannot pass through the library, which would keep its locks. */
#ifdef __cplusplus
#define SELV_NOEXCEPT_ noexcept
#else
#define SELV_NOEXCEPT_
#endif

/* The arguments are copied so that the compiler knows that the body's stores leave them alone. */
#define SELV_INSTANCE_(name, instance, attributes, loops, ...)                                   \
    attributes static void name##_##instance(const void *selv_given_, const selv_box *selv_box_) \
        SELV_NOEXCEPT_ {                                                                         \
        const name##_arguments_ selv_copy_ = *(const name##_arguments_ *)selv_given_;            \
        const name##_checks_ *const selv_checks_ = SELV_CHECKS_AFTER_(name, selv_given_);        \
        const selv_box selv_cells_ = *selv_box_;                                                 \
        SELV_UNUSED_ const int selv_tiled_ = 0 SELV_PARTS_(TILING_, name, __VA_ARGS__);          \
        name##_totals_ selv_totals_ =                                                            \
            name##_reduces_ ? *selv_copy_.selv_partials_ : selv_copy_.selv_identity_;            \
        SELV_OPEN_ loops if (name##_reduces_) *selv_copy_.selv_partials_ = selv_totals_;         \
    }

#define SELV_COMBINE_NUMBER_(Total, combine, type, name) \
    selv_to_->name = combine(Total, selv_to_->name, selv_from_->name);
#define SELV_COMBINE_CUSTOM_(Total, combine, type, name) \
    selv_to_->name = combine(selv_to_->name, selv_from_->name);

/* clang-format off */
#define SELV_HOST_(style, name, ...)                                                                            \
    static void name##_combine_(void *selv_totals_, const void *selv_more_) {                                   \
        SELV_UNUSED_ name##_totals_ *const selv_to_ = (name##_totals_ *)selv_totals_;                           \
        SELV_UNUSED_ const name##_totals_ *const selv_from_ = (const name##_totals_ *)selv_more_;               \
        SELV_PARTS_(REDUCE_, SELV_COMBINE_, __VA_ARGS__)                                                        \
    }                                                                                                           \
    SELV_INSTANCE_(name, general_, SELV_##style##INLINING_, (SELV_##style##ROWS_(name, 0)), __VA_ARGS__)        \
    SELV_INSTANCE_(name, checking_, , (SELV_##style##ROWS_(name, SELV_CHECK_)), __VA_ARGS__)                    \
    SELV_INSTANCE_(name, aos_, SELV_##style##INLINING_ SELV_##style##TUNING_,                                   \
                   (SELV_##style##ROWS_(name, (int)SELV_AOS)), __VA_ARGS__)                                     \
    SELV_INSTANCE_(name, soa_, SELV_VECTORS_ SELV_##style##INLINING_ SELV_##style##TUNING_,                     \
                   (SELV_##style##ROWS_(name, (int)SELV_SOA)), __VA_ARGS__)                                     \
    SELV_INSTANCE_(name, aosoa_, SELV_VECTORS_ SELV_##style##INLINING_ SELV_##style##TUNING_,                   \
                   (SELV_##style##TILES_(name, (int)SELV_AOSOA, __VA_ARGS__)), __VA_ARGS__)                     \
    SELV_INSTANCE_(name, mixed_, SELV_VECTORS_ SELV_##style##INLINING_ SELV_##style##TUNING_,                   \
                   (if (selv_tiled_ & SELV_HAS_TILES_) { SELV_##style##TILES_(name, SELV_MIXED_, __VA_ARGS__) } \
                    else { SELV_##style##ROWS_(name, SELV_MIXED_ | SELV_UNTILED_) }), __VA_ARGS__)
/* clang-format on */
#define SELV_HOST_TABLE_(name) \
    { name##_general_, name##_aos_, name##_soa_, name##_aosoa_, name##_mixed_, name##_checking_ }

#endif
