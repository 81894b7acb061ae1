/* What SELV_KERNEL_*() expands to. These structs are compiled into programs, so they are versioned. */
#ifndef SELVAGE_DETAIL_LAUNCH_H
#define SELVAGE_DETAIL_LAUNCH_H

#include <selvage/detail/each.h>
#include <selvage/detail/tiles.h>
#include <selvage/range.h>
#include <selvage/record.h>
#include <selvage/view.h>

#define SELV_KERNEL_VERSION_ 1
/* One instance for each selv_layout; the instance 0 reads the layout at run time. */
#define SELV_INSTANCES_ 4

enum { SELV_ACCESS_VALUE_, SELV_ACCESS_IN_, SELV_ACCESS_OUT_, SELV_ACCESS_INOUT_, SELV_ACCESS_NESTED_ };

typedef struct selv_parameter_ {
    const char *name, *type;
    const selv_record *record;
    size_t offset, size; /* in the struct of arguments */
    int access;
} selv_parameter_;

typedef struct selv_kernel_ {
    int version, axes;
    const char *name;
    const selv_parameter_ *parameters;
    size_t parameter_count, arguments_size;
    void (*host[SELV_INSTANCES_])(const void *arguments, const selv_box *box);
    const char *gpu_backend; /* NULL from a host compiler */
    selv_gpu_launcher_ gpu[SELV_INSTANCES_];
} selv_kernel_;

/* `arrays` has an entry for each parameter. The call puts their views into `arguments`. */
SELV_API selv_status selv_launch_(const selv_kernel_ *kernel, selv_stream *stream, const selv_range *range,
                                  const selv_array *const *arrays, void *arguments);

/* A parameter's part in each place where the list is repeated. */
#define SELV_PART_(part, kind, ...) SELV_##kind##part(__VA_ARGS__)
#define SELV_ARRAY_FORMAL_(access, qualifier, record, type, name) , qualifier selv_array *name
#define SELV_VALUE_FORMAL_(access, qualifier, record, type, name) , type name
#define SELV_ARRAY_ENTRY_(access, qualifier, record, type, name) name,
#define SELV_VALUE_ENTRY_(access, qualifier, record, type, name) NULL,
#define SELV_ARRAY_STORE_(access, qualifier, record, type, name)
#define SELV_VALUE_STORE_(access, qualifier, record, type, name) selv_arguments_.name = name;
#define SELV_ARRAY_LOAD_(access, qualifier, record, type, name) \
    const type name = {selv_view_known_(selv_arguments_->name.view, selv_layout_, record##_size_), NULL};
#define SELV_VALUE_LOAD_(access, qualifier, record, type, name) type name = selv_arguments_->name;
#define SELV_ARRAY_RECORD_(record) &record##_record
#define SELV_VALUE_RECORD_(record) NULL
#define SELV_MEMBER_(x, kind, access, qualifier, record, type, name) type name;
#define SELV_TAKE_(x, kind, access, qualifier, record, type, name) , SELV_UNUSED_ type name
#define SELV_PASS_(x, kind, access, qualifier, record, type, name) , name
#define SELV_ROW_(arguments, kind, access, qualifier, record, type, name) \
    {#name, #type, SELV_##kind##RECORD_(record), offsetof(arguments, name), sizeof(type), access},

#define SELV_INDICES_1_(i) SELV_INDICES_3_(i, selv_j_, selv_k_)
#define SELV_INDICES_2_(i, j) SELV_INDICES_3_(i, j, selv_k_)
#define SELV_INDICES_3_(i, j, k) \
    SELV_UNUSED_ const int64_t i, SELV_UNUSED_ const int64_t j, SELV_UNUSED_ const int64_t k

#if defined(_OPENMP) || defined(SELV_OPENMP_SIMD)
#define SELV_SIMD_ _Pragma("omp simd")
#else
#define SELV_SIMD_
#endif

#define SELV_LAUNCHER_(name, ...)               \
    selv_status name(selv_stream *selv_stream_, \
                     selv_range selv_range_ SELV_EACH_(SELV_PART_, FORMAL_, __VA_ARGS__))

#define SELV_BODY_(axes, name, indices, ...) \
    SELV_INLINE void name##_body_(SELV_INDICES_##axes##_ indices SELV_EACH_(SELV_TAKE_, , __VA_ARGS__))

/* The arguments are copied so that the compiler knows that the body's stores leave them alone. */
#define SELV_HOST_(name, layout)                                                              \
    static void name##_host_##layout##_(const void *selv_given_, const selv_box *selv_box_) { \
        const name##_arguments_ selv_copy_ = *(const name##_arguments_ *)selv_given_;         \
        const int64_t selv_lo_ = selv_box_->lo[0], selv_hi_ = selv_box_->hi[0];               \
        for (int64_t selv_k_ = selv_box_->lo[2]; selv_k_ < selv_box_->hi[2]; selv_k_++)       \
            for (int64_t selv_j_ = selv_box_->lo[1]; selv_j_ < selv_box_->hi[1]; selv_j_++) { \
                SELV_SIMD_                                                                    \
                for (int64_t selv_i_ = selv_lo_; selv_i_ < selv_hi_; selv_i_++)               \
                    name##_cell_(&selv_copy_, layout, selv_i_, selv_j_, selv_k_);             \
            }                                                                                 \
    }

#ifdef SELV_GPU_COMPILER_
#define SELV_GPU_(name)                                                                                    \
    template <int selv_layout_>                                                                            \
    static __global__ __launch_bounds__(SELV_TILE_THREADS_) void name##_gpu_(                              \
        const SELV_IN_PLACE_ selv_tiles_ selv_all_, const name##_arguments_ selv_given_) {                 \
        int64_t selv_at_[3];                                                                               \
        if (selv_locate_(selv_all_, selv_at_))                                                             \
            name##_cell_(&selv_given_, selv_layout_, selv_at_[0], selv_at_[1], selv_at_[2]);               \
    }                                                                                                      \
    template <int selv_layout_>                                                                            \
    static int name##_start_(void *selv_stream_, const selv_tiles_ *selv_all_, const void *selv_given_) {  \
        return selv_start_((const void *)name##_gpu_<selv_layout_>, selv_stream_, selv_all_, selv_given_); \
    }
#define SELV_GPU_ENTRIES_(name)                                                \
    SELV_GPU_BACKEND_, {                                                       \
        name##_start_<0>, name##_start_<1>, name##_start_<2>, name##_start_<3> \
    }
#else
#define SELV_GPU_(name)
#define SELV_GPU_ENTRIES_(name) \
    NULL, {                     \
        NULL, NULL, NULL, NULL  \
    }
#endif

#define SELV_KERNEL_(axes, name, indices, ...)                                                         \
    typedef struct {                                                                                   \
        SELV_EACH_(SELV_MEMBER_, , __VA_ARGS__)                                                        \
    } name##_arguments_;                                                                               \
    SELV_BODY_(axes, name, indices, __VA_ARGS__);                                                      \
    SELV_INLINE void name##_cell_(const name##_arguments_ *selv_arguments_,                            \
                                  SELV_UNUSED_ int32_t selv_layout_, int64_t selv_i_, int64_t selv_j_, \
                                  int64_t selv_k_) {                                                   \
        SELV_EACH_(SELV_PART_, LOAD_, __VA_ARGS__)                                                     \
        name##_body_(selv_i_, selv_j_, selv_k_ SELV_EACH_(SELV_PASS_, , __VA_ARGS__));                 \
    }                                                                                                  \
    SELV_HOST_(name, 0)                                                                                \
    SELV_HOST_(name, 1)                                                                                \
    SELV_HOST_(name, 2)                                                                                \
    SELV_HOST_(name, 3)                                                                                \
    SELV_GPU_(name)                                                                                    \
    SELV_EXTERN_C_ SELV_LAUNCHER_(name, __VA_ARGS__);                                                  \
    SELV_LAUNCHER_(name, __VA_ARGS__) {                                                                \
        static const selv_parameter_ selv_table_[] = {                                                 \
            SELV_EACH_(SELV_ROW_, name##_arguments_, __VA_ARGS__)};                                    \
        static const selv_kernel_ selv_self_ = {                                                       \
            SELV_KERNEL_VERSION_,                                                                      \
            axes,                                                                                      \
            #name,                                                                                     \
            selv_table_,                                                                               \
            SELV_COUNT_(__VA_ARGS__),                                                                  \
            sizeof(name##_arguments_),                                                                 \
            {name##_host_0_, name##_host_1_, name##_host_2_, name##_host_3_},                          \
            SELV_GPU_ENTRIES_(name)};                                                                  \
        const selv_array *const selv_arrays_[] = {SELV_EACH_(SELV_PART_, ENTRY_, __VA_ARGS__)};        \
        name##_arguments_ selv_arguments_;                                                             \
        __builtin_memset(&selv_arguments_, 0, sizeof selv_arguments_);                                 \
        SELV_EACH_(SELV_PART_, STORE_, __VA_ARGS__)                                                    \
        return selv_launch_(&selv_self_, selv_stream_, &selv_range_, selv_arrays_, &selv_arguments_);  \
    }                                                                                                  \
    SELV_BODY_(axes, name, indices, __VA_ARGS__)

#endif
