/*
 * The library's own small kernels, for every back end. Their files build with the GPU compiler if there is
 * one, and for OpenCL are compiled again at run time, as C. Each has a struct of arguments, its job, and a
 * function that makes the work for it; the work borrows the job, and lacks only its boxes and the spans that
 * it touches.
 */
#ifndef SELVI_KERNELS_KERNEL_H
#define SELVI_KERNELS_KERNEL_H

#include "numbers.h"

#define SELVI_DECLARE_WORK(name, Job) SELV_EXTERN_C_ selv_work name(const Job *job)

/* For a back end that compiles the kernel at run time. */
typedef struct selv_own_kernel_ {
    const char *file, *name;
} selvi_own_kernel;

/*
 * What a block of threads does. Its body follows, and sees `job`, `tiles`, and a `Shared` of the block's as
 * `shared`. The last parameter is for SELV_FOLD_BLOCK_(). `bounds` has CUDA's launch bounds in parentheses.
 */
#define SELVI_BLOCK_BODY(name, Job)                                                          \
    SELV_ON_DEVICE_ void name##_block(SELV_UNUSED_ const selv_tiles_ *tiles, const Job *job, \
                                      SELV_UNUSED_ name##_shared *shared, SELV_UNUSED_ char *scratch)
#define SELVI_BLOCK_KERNEL(name, Job, Shared, bounds) \
    typedef Shared name##_shared;                     \
    SELVI_BLOCK_BODY(name, Job);                      \
    SELVI_ENTRY(name, Job, bounds) SELVI_BLOCK_BODY(name, Job)

#ifdef SELV_GPU_COMPILER_
#define SELVI_ON_GPU(work, start) \
    (work).gpu_backend_ = SELV_GPU_BACKEND_, (work).gpu_[SELV_FOR_ONE_BOX_] = (start)
#define SELVI_ENTRY(name, Job, bounds)                                                                 \
    static __global__ __launch_bounds__ bounds void name##_gpu(const SELV_IN_PLACE_ selv_tiles_ tiles, \
                                                               const SELV_IN_PLACE_ Job job) {         \
        __shared__ name##_shared shared;                                                               \
        name##_block(&tiles, &job, &shared, NULL);                                                     \
    }                                                                                                  \
    static int name##_start(void *stream, const selv_blocks_ *tiles, const void *job) {                \
        return selv_start_((const void *)name##_gpu, stream, tiles, job);                              \
    }
#else
#define SELVI_ON_GPU(work, start) (void)0
#define SELVI_ENTRY(name, Job, bounds) typedef Job name##_job;
#endif

/* The kernel that runs `name_body` with a thread for each index. */
#ifdef SELV_BLOCK_CODE_
#define SELVI_GPU_EACH(name, Job)                                                                         \
    SELVI_BLOCK_KERNEL(name, Job, char, (SELV_TILE_THREADS_)) {                                           \
        int64_t at[3];                                                                                    \
        if (selv_locate_in_(3, &tiles->box.tiled, blockIdx.x, at)) name##_body(job, at[0], at[1], at[2]); \
    }
#else
#define SELVI_GPU_EACH(name, Job)
#endif

/* Has the work run the block kernel `name` on a device. */
#define SELVI_USE_KERNEL(work, name)                           \
    do {                                                       \
        static const selvi_own_kernel own = {__FILE__, #name}; \
        (work).own_ = &own;                                    \
        SELVI_ON_GPU(work, name##_start);                      \
    } while (0)

#ifdef SELV_RUN_TIME_
#define SELVI_WORK(function, Job, title, indices_for_a_thread)
#define SELVI_HOST_EACH(name, Job)
#else
static inline selv_work selvi_work_of(const char *title, void (*run)(const void *, const selv_box *),
                                      const void *job, size_t size, int64_t grain) {
    selv_work work = SELV_INIT(selv_work);
    work.name = title;
    work.run = run;
    work.arguments = job;
    work.arguments_size = size;
    work.grain = grain;
    return work;
}

/* From `function_host` and the block kernel `function`. */
#define SELVI_WORK(function, Job, title, indices_for_a_thread)                                          \
    selv_work function(const Job *job) {                                                                \
        selv_work work = selvi_work_of(title, function##_host, job, sizeof *job, indices_for_a_thread); \
        SELVI_USE_KERNEL(work, function);                                                               \
        return work;                                                                                    \
    }

#define SELVI_HOST_EACH(name, Job)                                                                        \
    static void name##_host(const void *job, const selv_box *box) {                                       \
        for (int64_t k = box->lo[2]; k < box->hi[2]; k++)                                                 \
            for (int64_t j = box->lo[1]; j < box->hi[1]; j++)                                             \
                for (int64_t i = box->lo[0]; i < box->hi[0]; i++) name##_body((const Job *)job, i, j, k); \
    }
#endif

#define SELVI_BODY(name, Job) \
    SELV_INLINE void name##_body(const Job *job, int64_t i, SELV_UNUSED_ int64_t j, SELV_UNUSED_ int64_t k)

/* A kernel with a thread for each index. Its body follows, and sees `job`, `i`, `j` and `k`. */
#define SELVI_KERNEL(name, Job, title, indices_for_a_thread) \
    SELVI_BODY(name, Job);                                   \
    SELVI_HOST_EACH(name, Job)                               \
    SELVI_GPU_EACH(name, Job)                                \
    SELVI_WORK(name, Job, title, indices_for_a_thread)       \
    SELVI_BODY(name, Job)

#endif
