/**
 * @file
 * Statuses, messages, versions, and the conventions that the whole interface follows.
 *
 * - A call that can fail returns a status. It writes its outputs only on success, and on failure leaves
 *   its objects as they were. The library never aborts and prints only when asked.
 * - A *local* call involves no other rank. A *collective* call is made by all ranks of the context in the
 *   same order, and returns the same status on all of them.
 * - The object comes first. A new object comes last; otherwise the stream does. A stream may be NULL only
 * where that is stated.
 * - Start an option struct from SELV_INIT() or from its literal macro. Zero is the default of every option,
 * and NULL stands for all defaults. The library keeps no pointer into an option struct.
 * - Names that end in an underscore belong to the macros and are not for use.
 */
#ifndef SELVAGE_BASE_H
#define SELVAGE_BASE_H

#include <stddef.h>
#include <stdint.h>

#define SELV_VERSION_MAJOR 0
#define SELV_VERSION_MINOR 2
#define SELV_VERSION_PATCH 0

#ifdef __cplusplus
#define SELV_EXTERN_C_ extern "C"
#define SELV_STATIC_ASSERT_ static_assert
#else
#define SELV_EXTERN_C_ extern
#define SELV_STATIC_ASSERT_ _Static_assert
#endif
#define SELV_API SELV_EXTERN_C_ __attribute__((visibility("default")))
#define SELV_UNUSED_ __attribute__((unused))

#if defined(__CUDACC__) || defined(__HIP__)
#if defined(__HIP__) && !defined(SELV_RUN_TIME_)
#include <hip/hip_runtime.h>
#endif
#define SELV_GPU_COMPILER_ 1
/** Marks a function for the host and the GPU. A host compiler ignores it. */
#define SELV_HOST_DEVICE __host__ __device__
#else
#define SELV_HOST_DEVICE
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define SELV_DEVICE_PASS_ 1
#endif

/** Marks a helper that kernels may call, on the host and on a GPU. */
#ifdef __CUDACC_RTC__
#define SELV_INLINE static __device__ __forceinline__
#else
#define SELV_INLINE static inline SELV_HOST_DEVICE __attribute__((always_inline))
#endif

#ifdef __CUDACC_RTC__
#define SELV_BYTES_(to, from, bytes) memcpy(to, from, bytes)
#else
#define SELV_BYTES_(to, from, bytes) __builtin_memcpy(to, from, bytes)
#endif

/** Unrolls the loop that follows. GCC at -O2 needs it on a loop over components, to use vectors. */
#if defined(SELV_DEVICE_PASS_) || defined(__HIP__)
#define SELV_UNROLL _Pragma("unroll")
#elif defined(__clang__)
#define SELV_UNROLL
#else
#ifdef __NVCC__
#pragma nv_diag_suppress 1675 /* nvcc passes this pragma on to GCC, but warns that it does not know it */
#endif
#define SELV_UNROLL _Pragma("GCC unroll 32")
#endif

/** All defaults, in C11 and C++17: `selv_grid_options options = SELV_INIT(selv_grid_options);` */
#ifdef __cplusplus
#define SELV_INIT(type) (type{})
#else
#define SELV_INIT(type) \
    { 0 }
#define SELV_LITERAL_(type, ...) ((type){__VA_ARGS__})
#endif

typedef enum selv_status {
    SELV_OK = 0,
    SELV_ERR_ARGUMENT = 1,    /**< an argument is not valid */
    SELV_ERR_STATE = 2,       /**< the call does not fit the object's state */
    SELV_ERR_MEMORY = 3,      /**< out of memory, or over an allocator's limit */
    SELV_ERR_OVERFLOW = 4,    /**< a size or an index is too large */
    SELV_ERR_MISMATCH = 5,    /**< the ranks of a collective call disagree */
    SELV_ERR_UNAVAILABLE = 6, /**< not in this build, on this node or with this MPI */
    SELV_ERR_SETTING = 7,     /**< a SELV_* environment variable is not valid */
    SELV_ERR_DEVICE = 8,      /**< the back end failed */
    SELV_ERR_MPI = 9,         /**< an MPI call failed */
    SELV_ERR_PEER = 10,       /**< another rank failed during an exchange or a transfer */
    SELV_ERR_BOUNDS = 11,     /**< a check found a wrong access: on `strict`, or under -DSELV_CHECK_BOUNDS */
    SELV_ERR_COMPILE = 12,    /**< a kernel did not compile at run time */
    SELV_ERR_TIMEOUT = 13     /**< under SELV_CHECK, a peer took too long */
} selv_status;

/** A switch that the library sets by itself unless told. */
typedef enum selv_choice { SELV_AUTO = 0, SELV_YES = 1, SELV_NO = 2 } selv_choice;

/**
 * How a value is combined with the one already there. Integer sums wrap around. The minimum or maximum of a
 * NaN and anything is a NaN.
 */
typedef enum selv_op { SELV_OP_REPLACE = 0, SELV_OP_SUM = 1, SELV_OP_MIN = 2, SELV_OP_MAX = 3 } selv_op;

/* It looks at the bits, since -ffast-math folds a comparison away. */
SELV_INLINE int selv_is_nan_(double x) {
    uint64_t bits;
    SELV_BYTES_(&bits, &x, sizeof bits);
    return bits << 1 > (uint64_t)0x7ff << 53;
}

/* Whether a minimum or a maximum takes `next` in place of `old`. */
#define SELV_REPLACES_(op, Type, old, next)                                         \
    ((Type)0.5 > 0 && (selv_is_nan_((double)(old)) || selv_is_nan_((double)(next))) \
         ? !selv_is_nan_((double)(old))                                             \
     : (op) == SELV_OP_MIN ? (next) < (old)                                         \
                           : (next) > (old))

/** Where memory lives. On the `cpu` back end all four are ordinary memory. */
typedef enum selv_space {
    SELV_SPACE_DEFAULT = 0, /**< device memory, unless the call says otherwise */
    SELV_SPACE_HOST = 1,    /**< for the host alone */
    SELV_SPACE_PINNED = 2,  /**< host memory that the device reaches too */
    SELV_SPACE_DEVICE = 3,  /**< for the device alone */
    SELV_SPACE_MANAGED = 4  /**< migrates between the two on demand */
} selv_space;

typedef struct selv_context selv_context;
typedef struct selv_stream selv_stream;
typedef struct selv_event selv_event;
typedef struct selv_allocator selv_allocator;
typedef struct selv_array selv_array;
typedef struct selv_jagged selv_jagged;

/**
 * The call, the argument and the cause of this thread's last failure; "" if it has had none.
 *
 * Local and thread-safe. The text is the library's, and lasts until the thread's next failure.
 */
SELV_API const char *selv_error_message(void);

/** The enumerator's name, such as "SELV_ERR_STATE", as a static string. Local and thread-safe. */
SELV_API const char *selv_status_name(selv_status status);

/** The running library's "major.minor.patch", as a static string. Local and thread-safe. */
SELV_API const char *selv_version(void);

/** What this build has, as lines of "name: value" in a static string. Local and thread-safe. */
SELV_API const char *selv_build_summary(void);

#endif
