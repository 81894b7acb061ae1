/* Combines the results of a kernel's reductions over all ranks. */
#include "compute/results.h"
#include "mpi/world.h"

#include <selvage/mpi.h>

#include <string.h>

/* MPI gives an operation no argument of the caller's, and may run it on a thread of its own. */
static int kernel_key = MPI_KEYVAL_INVALID;

static void create_key(void) {
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &kernel_key, NULL);
}

/* MPI's buffers need not be aligned for the totals. */
static void combine_totals(void *in, void *inout, SELV_UNUSED_ int *count, MPI_Datatype *type) {
    const selv_kernel_ *kernel = NULL;
    int found = 0;
    MPI_Type_get_attr(*type, kernel_key, &kernel, &found);
    _Alignas(SELVI_ARGUMENT_ALIGNMENT) char lower[kernel->totals_size], higher[kernel->totals_size];
    kernel->combine(memcpy(lower, in, sizeof lower), memcpy(higher, inout, sizeof higher));
    memcpy(inout, lower, sizeof lower);
}

static selv_status reduce_totals(const selvi_world *world, const selv_kernel_ *kernel, char *totals) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    return selvi_allreduce_struct(world->comm, totals, kernel->totals_size, 1, combine_totals, kernel_key,
                                  kernel);
}

static selv_status reduce_sums(const selvi_world *world, const selv_call_ *call, selv_number *sums) {
    selv_status status = SELV_OK;
    SELVI_EACH_PARAMETER(one, call->kernel) {
        const int count =
            one->access == SELV_ACCESS_SUMS_ ? (int)selvi_sums_in(call->arguments, one)->count_ : 0;
        if (status || !count) continue;
        status = SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, sums, count,
                           selvi_kind_of(one->type) == SELVI_REAL ? MPI_DOUBLE : MPI_UINT64_T, MPI_SUM,
                           world->comm);
        sums += count;
    }
    return status;
}

static selv_status combine(const selv_call_ *call, const selvi_results *results, selv_status status) {
    selvi_facts facts = selvi_facts_of("a launch over all ranks");
    selvi_world *world = NULL;
    uint64_t counts = 0;
    bool has_totals = false;
    const selv_status usable =
        call->stream ? selvi_world_for_collective(call->stream->context, &world) : status;
    if (usable || !world) return usable;
    SELVI_EACH_PARAMETER(one, call->kernel) {
        has_totals |= selvi_parameter_has_total(one);
        if (one->access == SELV_ACCESS_SUMS_)
            counts = selvi_mix(counts, selvi_sums_in(call->arguments, one)->count_);
    }
    selvi_fact_hashed(&facts, "the kernel", selvi_mix_text(call->kernel->totals_size, call->kernel->name));
    selvi_fact_hashed(&facts, "the numbers of sums", counts);
    status = selvi_agree(world, status, &facts);
    if (!status && has_totals) status = reduce_totals(world, call->kernel, results->totals);
    return status ? status : reduce_sums(world, call, results->sums);
}

selv_range selv_range_all_ranks(selv_range range) {
    static const struct selv_all_ranks_ all_ranks = {combine};
    range.all_ranks_ = &all_ranks;
    return range;
}
