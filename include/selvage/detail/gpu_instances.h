/* The functions that run a kernel on a GPU: for each layout, one for a single box and one for a list. */
#ifndef SELVAGE_DETAIL_GPU_INSTANCES_H
#define SELVAGE_DETAIL_GPU_INSTANCES_H

#include <selvage/detail/folds.h>
#include <selvage/detail/parameters.h>
#include <selvage/team.h>

#ifndef SELV_OWN_BUILD_
#pragma GCC system_header
#endif

#define SELV_GPU_INSTANCES_ 4

#ifdef SELV_BLOCK_CODE_
typedef struct selv_team_in_box_ {
    selv_team team;
    uint32_t box;
} selv_team_in_box_;

SELV_ON_DEVICE_ void selv_place_team_in_(int axes, selv_team *team, const selv_tiled_box_ *box,
                                         uint32_t tile) {
#pragma unroll
    for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++) {
        if (a >= axes) continue;
        const uint32_t outer = a + 1 == axes ? 0 : selv_divide_(tile, box->tiles[a % 2]);
        const uint32_t offset = (tile - outer * box->tiles[a % 2].value) * (uint32_t)team->shape[a];
        const uint32_t left = box->extent[a] - offset;
        team->lo[a] = box->lo[a] + offset;
        team->hi[a] = team->lo[a] + (left < (uint32_t)team->shape[a] ? left : (uint32_t)team->shape[a]);
        tile = outer;
    }
}

SELV_ON_DEVICE_ void selv_place_team_(int axes, selv_team_in_box_ *own, const selv_blocks_ *all, bool is_list,
                                      uint32_t tile) {
    if (!selv_chunks_of_(all, is_list)) {
        const selv_launched_box_ *const box = selv_box_with_(all, is_list, &tile);
        selv_place_team_in_(axes, &own->team, &box->tiled, tile);
        return;
    }
    const selv_chunk_ chunk = selv_chunks_of_(all, is_list)[tile];
    own->box = chunk.box;
#pragma unroll
    for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++) {
        if (a < axes) own->team.hi[a] = (own->team.lo[a] = chunk.lo[a]) + chunk.extent[a];
    }
}

/* Whole tiles get a copy of the body without tests in its loops, whose loads can then all be in flight at
 * once. OpenCL's compilers for CPUs take too long over barriers in branches. */
SELV_ON_DEVICE_ bool selv_is_whole_(SELV_UNUSED_ const selv_team *team) {
#ifdef SELV_OPENCL_
    return false;
#else
    return (uint32_t)(team->hi[0] - team->lo[0]) == (uint32_t)team->shape[0] &&
           (uint32_t)(team->hi[1] - team->lo[1]) == (uint32_t)team->shape[1] &&
           (uint32_t)(team->hi[2] - team->lo[2]) == (uint32_t)team->shape[2];
#endif
}

SELV_ON_DEVICE_ selv_team selv_whole_team_(selv_team team) {
#pragma unroll
    for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++) team.hi[a] = team.lo[a] + team.shape[a];
    team.whole_ = 1;
    return team;
}

#define SELV_COPY_ARGUMENTS_(name, ...)            \
    name##_arguments_ selv_copy_ = *selv_given_;   \
    if (selv_is_list_) {                           \
        SELV_PARTS_(ENTER_BOX_, name, __VA_ARGS__) \
    }

/* What a block does for one tile or chunk. */
#define SELV_CELLS_OF_BLOCK_(name, ...)                                                                  \
    selv_walk_ selv_own_ = selv_walk_of_(selv_axes_, selv_all_, selv_is_list_, selv_tile_);              \
    if (!selv_is_list_ && selv_own_.count)                                                               \
        name##_once_(selv_given_, selv_checks_, &selv_totals_, selv_known_, SELV_CURSOR_OF_(selv_own_),  \
                     NULL);                                                                              \
    if (selv_is_list_) {                                                                                 \
        SELV_COPY_ARGUMENTS_(name, __VA_ARGS__)                                                          \
        _Pragma("unroll 1") for (; selv_own_.count; selv_walk_on_(selv_axes_, &selv_own_)) name##_once_( \
            &selv_copy_, selv_checks_, &selv_totals_, selv_known_, SELV_CURSOR_OF_(selv_own_), NULL);    \
    }
#define SELV_CURSOR_OF_(walk) \
    0, (walk).at[0], (walk).at[1], (walk).at[2], (walk).at[3], (walk).at[4], (walk).at[5]

#define SELV_PLACE_TEAM_(name, ...)                                                   \
    selv_team_in_box_ selv_own_ = {{{0, 0, 0},                                        \
                                    {1, 1, 1},                                        \
                                    {name##_tile_0_, name##_tile_1_, name##_tile_2_}, \
                                    (int32_t)threadIdx.x,                             \
                                    name##_threads_,                                  \
                                    selv_scratch_,                                    \
                                    0},                                               \
                                   0};                                                \
    selv_place_team_(selv_axes_, &selv_own_, selv_all_, selv_is_list_, selv_tile_);   \
    SELV_COPY_ARGUMENTS_(name, __VA_ARGS__)

#define SELV_TEAMS_OF_BLOCK_(name, ...)                                                                     \
    SELV_PLACE_TEAM_(name, __VA_ARGS__)                                                                     \
    const selv_team selv_whole_ = selv_whole_team_(selv_own_.team);                                         \
    if (selv_is_whole_(&selv_own_.team))                                                                    \
        name##_once_(&selv_copy_, selv_checks_, &selv_totals_, selv_known_, SELV_NO_CURSOR_, &selv_whole_); \
    else                                                                                                    \
        name##_once_(&selv_copy_, selv_checks_, &selv_totals_, selv_known_, SELV_NO_CURSOR_,                \
                     &selv_own_.team);                                                                      \
    if (name##_reduces_) __syncthreads();

#define SELV_BEGIN_BLOCK_(axes, name)                                                         \
    typedef name##_totals_ selv_all_totals_;                                                  \
    SELV_UNUSED_ const int selv_axes_ = axes > 1 ? axes : 1, selv_threads_ = name##_threads_; \
    SELV_UNUSED_ const name##_checks_ *const selv_checks_ =                                   \
        SELV_CHECKED_ ? SELV_CHECKS_AFTER_(name, selv_given_) : NULL;                         \
    selv_all_totals_ selv_totals_ = selv_given_->selv_identity_;

/* A block has one tile or chunk. With reductions there are fewer blocks, which stride over them. */
#define SELV_BLOCK_(style, axes, name, ...)                                                       \
    SELV_ON_DEVICE_ void name##_block_(const selv_blocks_ *selv_all_, const bool selv_is_list_,   \
                                       const name##_arguments_ *selv_given_, int32_t selv_known_, \
                                       SELV_UNUSED_ char *selv_scratch_) {                        \
        SELV_BEGIN_BLOCK_(axes, name)                                                             \
        for (uint32_t selv_tile_ = blockIdx.x; !name##_reduces_ || selv_tile_ < selv_all_->count; \
             selv_tile_ += gridDim.x) {                                                           \
            SELV_##style##OF_BLOCK_(name, __VA_ARGS__) if (!name##_reduces_) return;              \
        }                                                                                         \
        SELV_END_BLOCK_(__VA_ARGS__)                                                              \
    }
#endif

#ifdef SELV_GPU_COMPILER_
SELV_ON_DEVICE_ char *selv_block_scratch_() {
    extern __shared__ __attribute__((aligned(16))) char selv_dynamic_memory_[];
    return selv_dynamic_memory_;
}

#define SELV_OPERATOR_NUMBER_(Total, combine) \
    [](Total selv_a_, Total selv_b_) { return combine(Total, selv_a_, selv_b_); }
#define SELV_OPERATOR_CUSTOM_(Total, combine) \
    [](Total selv_a_, Total selv_b_) -> Total { return combine(selv_a_, selv_b_); }
#define SELV_LEAVE_PARTIAL_(name, combine)                                           \
    selv_leave_partial_(selv_totals_.name, combine, selv_threads_, selv_all_->again, \
                        &selv_given_->selv_partials_[blockIdx.x].name);
#define SELV_LEAVE_PARTIAL_NUMBER_(Total, combine, type, name) \
    SELV_LEAVE_PARTIAL_(name, SELV_OPERATOR_NUMBER_(Total, combine))
#define SELV_LEAVE_PARTIAL_CUSTOM_(Total, combine, type, name) \
    SELV_LEAVE_PARTIAL_(name, SELV_OPERATOR_CUSTOM_(Total, combine))
#define SELV_FINISH_(name, combine)                                                                \
    selv_finish_total_(selv_given_->selv_identity_.name, combine, selv_threads_, *selv_all_,       \
                       &selv_given_->selv_partials_->name, sizeof selv_totals_, selv_given_->name, \
                       (char *)selv_words_ + offsetof(selv_all_totals_, name));
#define SELV_FINISH_NUMBER_(Total, combine, type, name) \
    SELV_FINISH_(name, SELV_OPERATOR_NUMBER_(Total, combine))
#define SELV_FINISH_CUSTOM_(Total, combine, type, name) \
    SELV_FINISH_(name, SELV_OPERATOR_CUSTOM_(Total, combine))

#define SELV_END_BLOCK_(...)                                                                         \
    if (selv_all_->count) {                                                                          \
        SELV_PARTS_(REDUCE_, SELV_LEAVE_PARTIAL_, __VA_ARGS__)                                       \
        if (!selv_all_->finish.finished || !selv_is_last_block_(selv_all_->finish.finished)) return; \
    }                                                                                                \
    __shared__ __attribute__((aligned(16))) uint32_t selv_words_[(sizeof selv_totals_ + 3) / 4];     \
    SELV_PARTS_(REDUCE_, SELV_FINISH_, __VA_ARGS__)                                                  \
    selv_publish_(selv_words_, sizeof selv_words_ / 4, selv_threads_, selv_all_->finish.results);

#define SELV_RUN_BLOCK_(name, layout)                                              \
    name##_block_(&selv_which_.all, sizeof selv_which_ == sizeof(selv_tile_list_), \
                  (const name##_arguments_ *)&selv_given_, layout,                 \
                  name##_has_teams_ ? selv_block_scratch_() : NULL)

/* The library appends this to what it compiles at run time. */
#define SELV_ENTRIES_(name) \
    SELV_ENTRY_FOR_(name, selv_entry, selv_tiles_) SELV_ENTRY_FOR_(name, selv_list_entry, selv_tile_list_)
#define SELV_ENTRY_FOR_(name, entry, tiles)                                                    \
    extern "C" __global__ __launch_bounds__(name##_threads_) void entry(                       \
        const SELV_IN_PLACE_ tiles selv_which_, const SELV_GPU_ARGUMENTS_(name) selv_given_) { \
        SELV_RUN_BLOCK_(name, 0);                                                              \
    }

#define SELV_GPU_(style, axes, name, ...)                                                                    \
    SELV_BLOCK_(style, axes, name, __VA_ARGS__)                                                              \
    template <int selv_layout_, class selv_kind_of_tiles_>                                                   \
    static __global__ __launch_bounds__(name##_threads_) void name##_gpu_(                                   \
        const SELV_IN_PLACE_ selv_kind_of_tiles_ selv_which_, const SELV_GPU_ARGUMENTS_(name) selv_given_) { \
        SELV_RUN_BLOCK_(name, selv_layout_);                                                                 \
    }                                                                                                        \
    template <int selv_layout_, class selv_kind_of_tiles_>                                                   \
    static int name##_start_(void *selv_stream_, const selv_blocks_ *selv_all_, const void *selv_given_) {   \
        return selv_start_((const void *)name##_gpu_<selv_layout_, selv_kind_of_tiles_>, selv_stream_,       \
                           selv_all_, selv_given_);                                                          \
    }
#define SELV_GPU_PAIR_(name, layout) \
    { name##_start_<layout, selv_tiles_>, name##_start_<layout, selv_tile_list_> }
#else
#define SELV_GPU_(style, axes, name, ...)
#define SELV_GPU_PAIR_(name, layout) \
    { NULL, NULL }
#endif
#define SELV_GPU_TABLE_(name) \
    { SELV_GPU_PAIR_(name, 0), SELV_GPU_PAIR_(name, 1), SELV_GPU_PAIR_(name, 2), SELV_GPU_PAIR_(name, 3) }

#if defined(SELV_GPU_COMPILER_) && !defined(SELV_RUN_TIME_)
#define SELV_COMPILED_FOR_ SELV_GPU_BACKEND_
#else
#define SELV_COMPILED_FOR_ NULL
#endif

#endif
