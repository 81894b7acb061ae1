/**
 * @file
 * Statuses, error messages, versions, and the conventions that all calls follow.
 *
 * - A call that can fail returns a selv_status, and selv_error_message() then gives the cause. A call writes
 *   its outputs only on success, and on failure leaves its objects as they were. The library never aborts,
 *   and prints only when asked.
 * - A comment lists only the statuses that need explaining. Any call can also give SELV_ERR_ARGUMENT for an
 *   argument that is not valid, and SELV_ERR_MEMORY, SELV_ERR_DEVICE or SELV_ERR_MPI if it needs those
 *   resources.
 * - A local call involves no other rank. A collective call must be made by all ranks of the context in the
 *   same order, and returns the same status on all of them.
 * - A call that works "in stream order" queues its work behind what is already on the stream, and may return
 *   before that work has run. A stream may be NULL only where the comment says so.
 * - Arguments remain the caller's, and are not used after the call, unless the comment says otherwise. A
 *   result that is "borrowed" remains the library's, so do not free or destroy it.
 * - The object that a call works on is its first argument. A newly created object is the last, and otherwise
 *   the stream is. Kernel launchers are the exception, and take the stream first.
 * - Options are passed in structs. Zero selects the default of every option, and a NULL pointer selects all
 *   defaults. Start such a struct from SELV_INIT(), or write it in place with its literal macro, such as
 *   SELV_ARRAY(). The library keeps no pointer into an option struct.
 * - In C++, a literal has to name its members in the order of the struct, converts no number to a narrower
 * type, and lasts only until the end of its statement.
 * - Names that end in an underscore are internal. Programs must not use them.
 *
 * @code
 * selv_context *context;
 * if (selv_context_create(&SELV_CONTEXT(.backend = "cpu"), &context) != SELV_OK)
 *     fprintf(stderr, "%s\n", selv_error_message());
 * @endcode
 */
#ifndef SELVAGE_BASE_H
#define SELVAGE_BASE_H

#include <selvage/detail/literal.h>

#include <stddef.h>
#include <stdint.h>

/** The major version of these headers. selv_version() gives the version of the running library. */
#define SELV_VERSION_MAJOR 0
/** The minor version of these headers. */
#define SELV_VERSION_MINOR 2
/** The patch level of these headers. */
#define SELV_VERSION_PATCH 0

#ifdef __cplusplus
#define SELV_EXTERN_C_ extern "C"
#define SELV_STATIC_ASSERT_ static_assert
#else
#define SELV_EXTERN_C_ extern
#define SELV_STATIC_ASSERT_ _Static_assert
#endif

/** Marks a function that the library exports, with C linkage. Programs have no need of it. */
#define SELV_API SELV_EXTERN_C_ __attribute__((visibility("default")))
#define SELV_UNUSED_ __attribute__((unused))

#if defined(__CUDACC__) || defined(__HIP__)
#if defined(__HIP__) && !defined(SELV_RUN_TIME_)
#include <hip/hip_runtime.h>
#endif
#define SELV_GPU_COMPILER_ 1
/** Marks a function as `__host__ __device__`. It is empty under a host compiler. */
#define SELV_HOST_DEVICE __host__ __device__
#else
#define SELV_HOST_DEVICE
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(SELV_OPENCL_)
#define SELV_DEVICE_PASS_ 1
#endif
/* Code for blocks of threads is written in CUDA's words. For OpenCL, which gets those from the library, it
 * has to be C. */
#if defined(SELV_GPU_COMPILER_) || defined(SELV_OPENCL_)
#define SELV_BLOCK_CODE_ 1
#define SELV_ON_DEVICE_ static __device__ __forceinline__
#endif

/* OpenCL has to be told which pointers are to neither a thread's nor a block's own memory. */
#ifndef SELV_OPENCL_
#define SELV_IN_GLOBAL_MEMORY_(pointer) (pointer)
#endif

/** Marks a static inline helper function that kernels may call, on the host and on a GPU. */
#ifdef __CUDACC_RTC__
#define SELV_INLINE static SELV_METHOD_
#define SELV_METHOD_ __device__ __forceinline__
#else
#define SELV_INLINE static SELV_METHOD_
#define SELV_METHOD_ inline SELV_HOST_DEVICE __attribute__((always_inline))
#endif

#ifdef __CUDACC_RTC__
#define SELV_BYTES_(to, from, bytes) memcpy(to, from, bytes)
#else
#define SELV_BYTES_(to, from, bytes) __builtin_memcpy(to, from, bytes)
#endif

/**
 * Unroll the loop that follows. Put it before a loop over the components of an element, which compilers at
 * -O2 do not vectorise otherwise.
 */
#if defined(SELV_DEVICE_PASS_) || defined(__HIP__)
#define SELV_UNROLL _Pragma("unroll")
#elif defined(__clang__)
#define SELV_UNROLL _Pragma("unroll 32")
#else
#ifdef __NVCC__
#pragma nv_diag_suppress 1675 /* nvcc passes this pragma on to GCC, but warns that it does not know it */
#endif
#define SELV_UNROLL _Pragma("GCC unroll 32")
#endif

/**
 * An initialiser that sets every option of an option struct to its default, in both C11 and C++17. Use it to
 * fill in options one by one.
 *
 * @code
 * selv_array_options options = SELV_INIT(selv_array_options);
 * options.record = &cell_record;
 * options.extent[0] = 1000;
 * selv_array_create(ctx, &options, &u);
 * @endcode
 */
#ifdef __cplusplus
#define SELV_INIT(type) (type{})
#else
#define SELV_INIT(type) \
    { 0 }
#endif

/** The result of a call. Every failure is nonzero. */
typedef enum selv_status {
    SELV_OK = 0,              /**< The call succeeded. */
    SELV_ERR_ARGUMENT = 1,    /**< An argument is not valid. */
    SELV_ERR_STATE = 2,       /**< The call is not allowed in the object's present state. */
    SELV_ERR_MEMORY = 3,      /**< Memory has run out, or an allocator's limit would be exceeded. */
    SELV_ERR_OVERFLOW = 4,    /**< A size or an index is too large. */
    SELV_ERR_MISMATCH = 5,    /**< Ranks disagree on the arguments of a call, or on which call to make. */
    SELV_ERR_UNAVAILABLE = 6, /**< This build, this node or this MPI lacks the feature. */
    SELV_ERR_SETTING = 7,     /**< A SELV_* environment variable has a value that is not valid. */
    SELV_ERR_DEVICE = 8,      /**< The back end, such as the CUDA runtime, reported a failure. */
    SELV_ERR_MPI = 9,         /**< An MPI call failed. */
    SELV_ERR_PEER = 10,       /**< Another rank failed during an exchange or a transfer. */
    SELV_ERR_BOUNDS = 11,     /**< The `strict` back end or -DSELV_CHECK_BOUNDS found a wrong access. */
    SELV_ERR_COMPILE = 12,    /**< A kernel did not compile at run time. */
    SELV_ERR_TIMEOUT = 13,    /**< With SELV_CHECK set, a neighbouring rank took too long. */
    SELV_ERR_FILE = 14,       /**< The system refused to create, open, read or write a file. */
    SELV_ERR_FORMAT = 15      /**< A checkpoint is damaged, or has a format that this release cannot read. */
} selv_status;

/** A switch in an option struct. SELV_AUTO selects the default that the option's comment gives. */
typedef enum selv_choice { SELV_AUTO = 0, SELV_YES = 1, SELV_NO = 2 } selv_choice;

/**
 * How a new value is combined with the one already there: it replaces it, is added to it, or the smaller or
 * larger of the two is kept. Integer sums wrap around. A minimum or maximum is a NaN if either value is one.
 */
typedef enum selv_op { SELV_OP_REPLACE = 0, SELV_OP_SUM = 1, SELV_OP_MIN = 2, SELV_OP_MAX = 3 } selv_op;

/* This tests the bits, because -ffast-math lets the compiler remove a comparison such as x != x. */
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

/** The kind of memory that holds something. On the `cpu` back end all four are ordinary memory. */
typedef enum selv_space {
    SELV_SPACE_DEFAULT = 0, /**< Device memory, unless the call names another default. */
    SELV_SPACE_HOST = 1,    /**< Ordinary host memory, which the device cannot access. */
    SELV_SPACE_PINNED = 2,  /**< Page-locked host memory, which the device can access too. */
    SELV_SPACE_DEVICE = 3,  /**< Device memory, which the host cannot access. */
    SELV_SPACE_MANAGED = 4  /**< Managed memory, whose pages migrate to the side that uses them. */
} selv_space;

/** One device of one back end, with its streams and memory pools. See <selvage/context.h>. */
typedef struct selv_context selv_context;

/** A sequence of work that runs in order, like a CUDA stream. See <selvage/context.h>. */
typedef struct selv_stream selv_stream;

/** A point in a stream's work, like a CUDA event. See <selvage/context.h>. */
typedef struct selv_event selv_event;

/** A source of blocks of memory in one space. See <selvage/memory.h>. */
typedef struct selv_allocator selv_allocator;

/** An array of structs, stored in any layout. See <selvage/array.h>. */
typedef struct selv_array selv_array;

/** An array of rows that differ in length. See <selvage/jagged.h>. */
typedef struct selv_jagged selv_jagged;

/**
 * Describe the calling thread's last failure: the call, the argument and the cause.
 *
 * Local and thread-safe.
 *
 * @return Borrowed text that lasts until the thread's next failure, or "" if the thread has had none.
 */
SELV_API const char *selv_error_message(void);

/** Return a status's name, such as "SELV_ERR_STATE", as a static string. Local and thread-safe. */
SELV_API const char *selv_status_name(selv_status status);

/**
 * Return the version of the running library, "major.minor.patch", as a static string. Local and thread-safe.
 */
SELV_API const char *selv_version(void);

/**
 * Return the features that the library was built with, as a static string with a line "name: value" for each.
 * Local and thread-safe.
 */
SELV_API const char *selv_build_summary(void);

#endif
