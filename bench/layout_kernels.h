/* The records of bench/layout, and its kernels: through views, and on raw pointers. */
#ifndef BENCH_LAYOUT_KERNELS_H
#define BENCH_LAYOUT_KERNELS_H

#include <selvage.h>

typedef struct {
    double x[3], v[3], mass, charge;
} particle;
SELV_RECORD(particle, SELV_F64(x), SELV_F64(v), SELV_F64(mass), SELV_F64(charge));

/* 64 bytes too, of which 9 are padding. */
typedef struct {
    uint8_t kind;
    double x[3];
    float v[3];
    int16_t cell[3];
    int32_t owner;
    int64_t id;
} tracer;
SELV_RECORD(tracer, SELV_U8(kind), SELV_F64(x), SELV_F32(v), SELV_I16(cell), SELV_I32(owner), SELV_I64(id));

SELV_DECLARE_KERNEL(seed, SELV_OUT(particle, p));
SELV_DECLARE_KERNEL(seed_tracers, SELV_OUT(tracer, t));
SELV_DECLARE_KERNEL(digest, SELV_IN(particle, p), SELV_SUM(uint64_t, hash));
SELV_DECLARE_KERNEL(digest_tracers, SELV_IN(tracer, t), SELV_SUM(uint64_t, hash));

/* x += dt * v */
SELV_DECLARE_KERNEL(drift, SELV_INOUT(particle, p), SELV_ARG(double, dt));
/* charge = factor * mass */
SELV_DECLARE_KERNEL(ionise, SELV_INOUT(particle, p), SELV_ARG(double, factor));
/* The charge becomes the second difference of the mass, between neighbours 1 and STENCIL_ROW apart. */
SELV_DECLARE_KERNEL(stencil, SELV_INOUT(particle, p));
/* The charge of each row's last element becomes the sum of the row's masses. No row is empty. */
SELV_DECLARE_KERNEL(sum_rows, SELV_JAGGED_INOUT(particle, p));
enum { STENCIL_ROW = 256 };

/* The same four. `rows` has the offsets, and is otherwise NULL. */
typedef enum job { DRIFT, IONISE, STENCIL, SUM_ROWS, JOBS } job;
typedef struct raw_call {
    job does;
    selv_layout layout;
    double *data;
    int64_t count, width; /* of indices; of a member in SoA */
    const int64_t *rows;
    double factor;
} raw_call;
SELV_EXTERN_C_ void raw_on_cpu(const raw_call *call);
SELV_EXTERN_C_ void raw_on_gpu(const raw_call *call, void *stream);

/* A filter of 2 * radius + 1 points, with the radius as an argument and as a constant. */
SELV_DECLARE_KERNEL(blur_generic, SELV_IN(selv_f64, in), SELV_OUT(selv_f64, out), SELV_ARG(int, radius));
SELV_DECLARE_KERNEL(blur_specialised, SELV_IN(selv_f64, in), SELV_OUT(selv_f64, out),
                    SELV_CONST(int, radius));

#endif
