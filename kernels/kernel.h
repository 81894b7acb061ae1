/*
 * The library's own small kernels, for every back end. Their files build with the GPU compiler if there is
 * one. Each has a struct of arguments, its job, and a function that makes the work for it; the work borrows
 * the job, and lacks only its boxes and the spans that it touches.
 */
#ifndef SELVI_KERNELS_KERNEL_H
#define SELVI_KERNELS_KERNEL_H

#include "numbers.h"

#define SELVI_DECLARE_WORK(name, Job) SELV_EXTERN_C_ selv_work name(const Job *job)

#ifdef SELV_GPU_COMPILER_
#define SELVI_ON_GPU(work, start) \
    (work).gpu_backend_ = SELV_GPU_BACKEND_, (work).gpu_[SELV_FOR_ONE_BOX_] = (start)
#define SELVI_GPU_EACH(name, Job)                                                                  \
    static __global__ __launch_bounds__(SELV_TILE_THREADS_) void name##_gpu(                       \
        const SELV_IN_PLACE_ selv_tiles_ tiles, const SELV_IN_PLACE_ Job job) {                    \
        int64_t at[3];                                                                             \
        if (selv_locate_in_<3>(tiles.box, blockIdx.x, at)) name##_body(&job, at[0], at[1], at[2]); \
    }                                                                                              \
    static int name##_start(void *stream, const selv_blocks_ *tiles, const void *job) {            \
        return selv_start_((const void *)name##_gpu, stream, tiles, job);                          \
    }
#else
#define SELVI_ON_GPU(work, start) (void)0
#define SELVI_GPU_EACH(name, Job)
#endif

/* From `name_host` and, under a GPU compiler, `name_start`. */
#define SELVI_WORK(function, Job, title, indices_for_a_thread) \
    selv_work function(const Job *job) {                       \
        selv_work work = SELV_INIT(selv_work);                 \
        work.name = title;                                     \
        work.run = function##_host;                            \
        work.arguments = job;                                  \
        work.arguments_size = sizeof *job;                     \
        work.grain = indices_for_a_thread;                     \
        SELVI_ON_GPU(work, function##_start);                  \
        return work;                                           \
    }

#define SELVI_BODY(name, Job) \
    SELV_INLINE void name##_body(const Job *job, int64_t i, SELV_UNUSED_ int64_t j, SELV_UNUSED_ int64_t k)

/* A kernel with a thread for each index. Its body follows, and sees `job`, `i`, `j` and `k`. */
#define SELVI_KERNEL(name, Job, title, indices_for_a_thread)                                              \
    SELVI_BODY(name, Job);                                                                                \
    static void name##_host(const void *job, const selv_box *box) {                                       \
        for (int64_t k = box->lo[2]; k < box->hi[2]; k++)                                                 \
            for (int64_t j = box->lo[1]; j < box->hi[1]; j++)                                             \
                for (int64_t i = box->lo[0]; i < box->hi[0]; i++) name##_body((const Job *)job, i, j, k); \
    }                                                                                                     \
    SELVI_GPU_EACH(name, Job)                                                                             \
    SELVI_WORK(name, Job, title, indices_for_a_thread)                                                    \
    SELVI_BODY(name, Job)

#endif
