/* The GPU code of the baselines of bench/step. */
#ifndef BENCH_STEP_GPU_H
#define BENCH_STEP_GPU_H

#ifdef __cplusplus
extern "C" {
#endif

enum { DOT_BLOCKS = 256 };

/* On the device. `finished` starts as 0. */
typedef struct dot_scratch {
    double partials[DOT_BLOCKS];
    unsigned finished;
} dot_scratch;

/* One kernel, whose last block writes the result to pinned memory. It waits. `count` is even. */
void gpu_dot(void *stream, const double *u, const double *v, int count, dot_scratch *scratch, double *result);

void gpu_do_nothing(void *stream, const double *u);

#ifdef __cplusplus
}
#endif

#endif
