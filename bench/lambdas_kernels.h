/* The loops of bench/lambdas, each as a macro's kernel and as a lambda. A failure ends the program. */
#ifndef BENCH_LAMBDAS_KERNELS_H
#define BENCH_LAMBDAS_KERNELS_H

#include <selvage.h>

/* Seven points; a step of particles; streaming and relaxing 19 populations; a dot product. */
typedef enum loop { STENCIL, PUSH, RELAX, DOT } loop;

typedef struct bench bench;

/* Makes the loop's arrays, with these options. */
SELV_EXTERN_C_ bench *open_loop(selv_context *context, loop does, const selv_array_options *options);
SELV_EXTERN_C_ void close_loop(bench *on);

SELV_EXTERN_C_ void with_macro(const bench *on);
SELV_EXTERN_C_ void with_lambda(const bench *on);

/* Sums up the loop's results, and clears them. */
SELV_EXTERN_C_ double take_digest(const bench *on);

#endif
