/* Gives a raw loop the instructions that the library's instances get. */
#ifndef BENCH_VECTORS_H
#define BENCH_VECTORS_H

#ifdef __x86_64__
#define RAW_VECTORS __attribute__((target("avx2")))
#else
#define RAW_VECTORS
#endif

#endif
