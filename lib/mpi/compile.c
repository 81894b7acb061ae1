/* The collective form of compiling at run time: one rank compiles, and the others load its image. */
#include "compute/variant.h"
#include "mpi/world.h"

#include <selvage/mpi.h>

#include <limits.h>
#include <string.h>

/* What the compiling rank announces. After a failed compilation the bytes are its log. */
typedef struct offer {
    uint64_t fingerprint, size;
    selv_status status;
} offer;

static selv_status compile(const selv_call_ *call, offer *made, selvi_binary *binary) {
    selvi_variants *const variants = &call->stream->context->variants;
    made->status = selvi_variant_compile(call, binary);
    if (made->status == SELV_ERR_COMPILE) {
        free(binary->bytes);
        pthread_mutex_lock(&variants->lock);
        *binary = (selvi_binary){variants->log ? strdup(variants->log) : NULL, 0};
        pthread_mutex_unlock(&variants->lock);
        if (binary->bytes) binary->size = strlen(binary->bytes);
    }
    if (!made->status && binary->size > INT_MAX)
        made->status = SELVI_FAIL(SELV_ERR_OVERFLOW, "the kernel exceeds 2 GiB");
    made->size = binary->size <= INT_MAX ? binary->size : 0;
    return made->status;
}

static selv_status share(const selv_call_ *call, selvi_world *world, int maker, bool missing,
                         const selvi_facts *facts) {
    offer given = {0};
    selvi_binary binary = {0};
    uint64_t fingerprint = 0;
    selv_status status = missing ? selvi_variant_fingerprint(call, &fingerprint) : SELV_OK;
    given.fingerprint = fingerprint;
    const selv_status made = status || world->rank != maker ? status : compile(call, &given, &binary);
    status = SELVI_MPI(MPI_Bcast, &given, sizeof given, MPI_BYTE, maker, world->comm);
    if (!status && world->rank != maker) status = SELVI_NEW(binary.bytes, (binary.size = given.size) + 1);
    status = selvi_agree(world, made == SELV_ERR_COMPILE || status ? status : made, facts);
    if (!status) status = SELVI_MPI(MPI_Bcast, binary.bytes, (int)given.size, MPI_BYTE, maker, world->comm);
    if (!status && given.status) {
        selvi_variants_keep_log(call->stream->context, binary.bytes);
        return made;
    }
    if (!status && missing && world->rank != maker && fingerprint == given.fingerprint)
        status = selvi_variant_load(call, binary);
    free(binary.bytes);
    void *const *functions = NULL;
    return status ? status : selvi_variant_get(call, &functions);
}

selv_status selv_compile_mpi_(const selv_call_ *call) {
    selvi_facts facts = selvi_facts_of("SELV_COMPILE_MPI");
    selvi_world *world = NULL;
    bool missing = false;
    const char *const name = call->kernel->name;
    selv_status status = call->stream ? selvi_world_for_collective(call->stream->context, &world)
                                      : SELVI_INVALID("stream is NULL");
    if (status) return selvi_name_call(name, status);
    selvi_fact_hashed(&facts, "the kernel", selvi_mix_text(0, name));
    status = selvi_call_check(call);
    if (!status) status = selvi_variant_missing(call, &missing);
    status = selvi_agree(world, status, &facts);
    int maker = missing ? world->rank : world->ranks;
    if (!status) status = SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &maker, 1, MPI_INT, MPI_MIN, world->comm);
    if (!status && maker < world->ranks)
        status = selvi_agree(world, share(call, world, maker, missing, &facts), &facts);
    return selvi_name_call(name, status);
}
