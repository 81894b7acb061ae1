#include "sums.h"

#include "kernels.h"
#include "tap.h"

#include <selvage/mpi.h>

#include <math.h>

static void reduce(void *values, size_t count, size_t size, selv_type type, selv_op op, selv_space space) {
    selv_allocator *const pool = selv_context_allocator(ctx, space);
    void *block = NULL;
    must(selv_alloc(pool, count * size, NULL, stream, &block));
    must(selv_copy(block, values, count * size, stream));
    must(selv_allreduce(block, count, type, op, stream));
    must(selv_copy(values, block, count * size, stream));
    must(selv_free(pool, block, stream));
    must(selv_stream_synchronize(stream));
}

/* The values lie on both sides of zero, or for an unsigned type of its middle. */
#define TRY_TYPE(Type, code, middle)                                                                        \
    for (selv_op op = SELV_OP_SUM; op <= SELV_OP_MAX; op++) {                                               \
        Type values[3] = {0}, wanted[3] = {0};                                                              \
        for (int r = 0; r < ranks; r++) {                                                                   \
            for (int n = 0; n < 3; n++) {                                                                   \
                const Type one = (Type)((Type)(middle) + (Type)((r * 5 + n * 3) % 7 - 3));                  \
                if (r == rank) values[n] = one;                                                             \
                if (!r || (op == SELV_OP_MIN && one < wanted[n]) || (op == SELV_OP_MAX && one > wanted[n])) \
                    wanted[n] = one;                                                                        \
                else if (op == SELV_OP_SUM)                                                                 \
                    wanted[n] = (Type)(wanted[n] + one);                                                    \
            }                                                                                               \
        }                                                                                                   \
        reduce(values, 3, sizeof *values, code, op,                                                         \
               op == SELV_OP_MIN ? pinned_or(SELV_SPACE_DEVICE) : SELV_SPACE_DEVICE);                       \
        for (int n = 0; n < 3; n++) expect(values[n] == wanted[n]);                                         \
    }

void reduce_each_type(void) {
    TRY_TYPE(float, SELV_TYPE_F32, 0.5)
    TRY_TYPE(double, SELV_TYPE_F64, 0.25)
    TRY_TYPE(int8_t, SELV_TYPE_I8, 0)
    TRY_TYPE(int16_t, SELV_TYPE_I16, 0)
    TRY_TYPE(int32_t, SELV_TYPE_I32, 0)
    TRY_TYPE(int64_t, SELV_TYPE_I64, 0)
    TRY_TYPE(uint8_t, SELV_TYPE_U8, INT8_MAX)
    TRY_TYPE(uint16_t, SELV_TYPE_U16, INT16_MAX)
    TRY_TYPE(uint32_t, SELV_TYPE_U32, INT32_MAX)
    TRY_TYPE(uint64_t, SELV_TYPE_U64, INT64_MAX)
}

void reduce_reals_with_care(void) {
    const bool last = rank == ranks - 1;
    for (selv_op op = SELV_OP_MIN; op <= SELV_OP_MAX; op++) {
        double wide[] = {last ? NAN : 1, rank ? -INFINITY : -NAN, last ? INFINITY : -INFINITY};
        float narrow[] = {last ? NAN : 1};
        reduce(wide, LENGTH(wide), sizeof *wide, SELV_TYPE_F64, op, SELV_SPACE_DEVICE);
        reduce(narrow, LENGTH(narrow), sizeof *narrow, SELV_TYPE_F32, op, SELV_SPACE_DEVICE);
        expect(isnan(wide[0]) && isnan(wide[1]) && isnan(narrow[0]));
        expect(wide[2] == (op == SELV_OP_MAX || ranks == 1 ? INFINITY : -INFINITY));
    }
    float terms[] = {rank ? 1 : 0x1p24F, last ? 0x1p24F : 1};
    reduce(terms, LENGTH(terms), sizeof *terms, SELV_TYPE_F32, SELV_OP_SUM, SELV_SPACE_DEVICE);
    expect(terms[0] == (float)(0x1p24 + ranks - 1) && terms[1] == terms[0]);
}

long reduce_in_a_graph(void) {
    selv_allocator *const pool = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    selv_graph_info info = SELV_INIT(selv_graph_info);
    selv_graph *graph = NULL;
    float *values = NULL, found[2] = {0};
    must(selv_alloc(pool, sizeof found, NULL, stream, (void **)&values));
    must(sum_floats(stream, selv_range_1d(1), 1, 0, &values[1]));
    must(selv_graph_begin(stream));
    must(sum_floats(stream, selv_range_1d(5), (float)rank, 1, &values[0]));
    must(selv_allreduce(&values[0], 1, SELV_TYPE_F32, SELV_OP_MAX, stream));
    must(selv_allreduce(&values[1], 1, SELV_TYPE_F32, SELV_OP_SUM, stream));
    must(selv_graph_end(stream, &graph));
    for (int n = 0; n < 3; n++) must(selv_graph_launch(graph, stream));
    must(selv_copy(found, values, sizeof found, stream));
    must(selv_stream_synchronize(stream));
    expect(found[0] == (float)(ranks + 3) && found[1] == (float)(ranks * ranks * ranks));
    must(selv_graph_query(graph, &info));
    must(selv_graph_destroy(graph));
    must(selv_free(pool, values, stream));
    return (long)info.native_launches;
}
