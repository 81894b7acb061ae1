/* Reductions over all ranks through MPI, and the refusal of NCCL where there is none. */
#include "support/ring.h"
#include "support/sums.h"

static void a_graph_replays_it(void) {
    expect(!reduce_in_a_graph() || ranks == 1);
}

static void mistakes_fail_everywhere(void) {
    selv_allocator *const pool = selv_context_allocator(ctx, SELV_SPACE_PINNED);
    double *values = NULL, own = 1;
    must(selv_alloc(pool, 2 * sizeof *values, NULL, NULL, (void **)&values));
    values[0] = values[1] = 1;
    refused(selv_allreduce(values, rank ? 1 : 2, SELV_TYPE_F64, SELV_OP_SUM, stream), SELV_ERR_MISMATCH,
            "count");
    refused(selv_allreduce(values, 1, SELV_TYPE_F64, rank ? SELV_OP_MIN : SELV_OP_SUM, stream),
            SELV_ERR_MISMATCH, "op");
    refused(selv_allreduce(values, rank ? 3 : 2, SELV_TYPE_F64, SELV_OP_SUM, stream), SELV_ERR_ARGUMENT,
            "past the end");
    refused(selv_allreduce(rank ? &own : values, 1, SELV_TYPE_F64, SELV_OP_SUM, stream), SELV_ERR_ARGUMENT,
            "ordinary host memory");
    must(selv_allreduce(NULL, 0, SELV_TYPE_F64, SELV_OP_SUM, stream));
    must(selv_stream_synchronize(stream));
    expect(values[0] == 1 && values[1] == 1 && own == 1);
    must(selv_free(pool, values, NULL));
}

static void nccl_needs_a_gpu(void) {
    ring r = ring_open(ctx, 4, ALL_AROUND, true);
    selv_exchange *exchange = NULL;
    refused(selv_exchange_create(r.plan, &r.field, 1, &SELV_EXCHANGE(.transport = SELV_TRANSPORT_NCCL),
                                 &exchange),
            SELV_ERR_UNAVAILABLE, "needs the cuda or hip back end");
    expect(ring_fills(&r, stream));
    ring_close(&r);
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(reduce_each_type, "every type is summed, and gives its minimum and maximum, over all ranks");
    test(reduce_reals_with_care, "a NaN wins, and floats are summed as doubles");
    test(a_graph_replays_it, "a graph holds reductions of a kernel's result");
    test_if(ranks > 1, "needs two ranks", mistakes_fail_everywhere,
            "one rank's mistake fails a reduction on all, and changes nothing");
    test_if(!selv_stream_native(stream), "this is a GPU", nccl_needs_a_gpu,
            "nccl is refused on a back end without it");
    return done();
}
