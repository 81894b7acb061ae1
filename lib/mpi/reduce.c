/* The collective form of selv_array_reduce(). */
#include "compute/reduce.h"

#include "mpi/world.h"

#include <selvage/mpi.h>

/* An answer carries its own operation and type, so that one reduction serves a whole list. */
static void combine_results(void *in, void *inout, int *count, SELV_UNUSED_ MPI_Datatype *type) {
    const selvi_reduce_result *const theirs = in;
    selvi_reduce_result *const ours = inout;
    for (int r = 0; r < *count; r++)
        ours[r].value =
            selvi_fold(ours[r].op, selvi_kind_of(ours[r].scalar.type), theirs[r].value, ours[r].value);
}

/* Declared not commutative, so that MPI keeps the ranks' order whichever message comes first. */
selv_status selvi_allreduce_struct(MPI_Comm comm, void *structs, size_t size, int count,
                                   MPI_User_function *combine, int key, const void *attribute) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op op = MPI_OP_NULL;
    selv_status status = SELVI_MPI(MPI_Type_contiguous, (int)size, MPI_BYTE, &type);
    if (!status) status = SELVI_MPI(MPI_Type_commit, &type);
    if (!status && attribute) status = SELVI_MPI(MPI_Type_set_attr, type, key, (void *)attribute);
    if (!status) status = SELVI_MPI(MPI_Op_create, combine, 0, &op);
    if (!status) status = SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, structs, count, type, op, comm);
    if (op != MPI_OP_NULL) MPI_Op_free(&op);
    if (type != MPI_DATATYPE_NULL) MPI_Type_free(&type);
    return status;
}

selv_status selv_array_reduce_mpi(const selv_array *array, const selv_box *box, selv_reduction *reductions,
                                  size_t count, selv_stream *stream) {
    selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selvi_reduce_result *results = NULL;
    uint64_t hash = 0;
    selv_status status = stream || array
                             ? selvi_world_for_collective(stream ? stream->context : array->context, &world)
                             : SELVI_GIVEN(stream);
    if (status) return SELVI_RESULT(status);
    status = selvi_results_compute(array, box, reductions, count, stream, &results);
    for (size_t r = 0; !status && r < count; r++)
        hash = selvi_mix(selvi_mix(selvi_mix(hash, results[r].op), results[r].scalar.type),
                         results[r].scalar.offset);
    selvi_fact(&facts, "count", (int64_t)count);
    selvi_fact_hashed(&facts, "the reductions", hash);
    status = selvi_agree(world, status, &facts);
    if (!status)
        status = selvi_allreduce_struct(world->comm, results, sizeof *results, (int)count, combine_results,
                                        MPI_KEYVAL_INVALID, NULL);
    if (!status) selvi_results_copy_out(results, reductions, count);
    free(results);
    return SELVI_RESULT(status);
}
