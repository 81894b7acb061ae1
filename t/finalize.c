/* Objects that outlive MPI_Finalize(), on two ranks of `strict`. */
#include "backend/registry.h"
#include "support/ring.h"

static int unshared;
static MPI_Request listener = MPI_REQUEST_NULL;
static bool listened, withdrawn;

static void count_unshare(void *state, void *memory, size_t bytes, const selv_share_key *key) {
    unshared++;
    selvi_strict_backend.unshare(state, memory, bytes, key);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request *request) {
    const int error = PMPI_Recv_init(buf, count, datatype, source, tag, comm, request);
    if (!count) listener = *request, listened = true;
    return error;
}

int MPI_Cancel(MPI_Request *request) {
    withdrawn |= *request == listener;
    return PMPI_Cancel(request);
}

static void no_receive_is_pending(void) {
    expect(listened && withdrawn);
}

/* Rank 1 has not yet closed its mapping. */
static void mapped_memory_stays(void) {
    expect(unshared == 0);
}

int main(int argc, char **argv) {
    selv_backend table = selvi_strict_backend;
    selv_context *context = NULL;
    table.name = "counted", table.unshare = count_unshare;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    must(selv_backend_register(&table));
    must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.backend = "counted"), &context));
    ring mapped = ring_open(context, 8, ALL_AROUND, true);
    ring_options.transport = SELV_TRANSPORT_STAGED;
    ring one_way = ring_open(context, 8, SELV_HALO(.low = {0, 0, 1}), false);
    if (!ring_fills(&one_way, selv_context_stream(context))) return 1;
    MPI_Finalize();
    if (rank) return 0;
    test(no_receive_is_pending, "MPI_Finalize finds no receive of a one-way exchange pending");
    ring_close(&mapped);
    ring_close(&one_way);
    must(selv_context_destroy(context));
    test(mapped_memory_stays, "after it, device memory that another rank maps is not freed");
    return done();
}
