/* Long runs keep their memory and MPI's objects level. The profiling interface counts the latter. */
#include "support/kit.h"
#include "support/ring.h"

#include <malloc.h>
#include <unistd.h>

enum { EXCHANGES = 100000, CYCLES = 1000, SLACK = 1 << 20 };

static long mpi_objects;
/* Only persistent requests are counted. The library frees some others as soon as it has them. */
static const MPI_Request *just_sent;

#define COUNTED(change, name, parameters, ...) \
    int MPI_##name parameters {                \
        just_sent = NULL;                      \
        mpi_objects += (change);               \
        return PMPI_##name(__VA_ARGS__);       \
    }
COUNTED(1, Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm), comm, newcomm)
COUNTED(1, Comm_split_type, (MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm), comm,
        split_type, key, info, newcomm)
COUNTED(-1, Comm_free, (MPI_Comm * comm), comm)
COUNTED(1, Comm_group, (MPI_Comm comm, MPI_Group *group), comm, group)
COUNTED(-1, Group_free, (MPI_Group * group), group)
COUNTED(1, Send_init,
        (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
         MPI_Request *request),
        buf, count, datatype, dest, tag, comm, request)
COUNTED(1, Recv_init,
        (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
         MPI_Request *request),
        buf, count, datatype, source, tag, comm, request)
COUNTED(1, Type_contiguous, (int count, MPI_Datatype oldtype, MPI_Datatype *newtype), count, oldtype, newtype)
COUNTED(1, Type_create_hvector,
        (int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype, MPI_Datatype *newtype), count,
        blocklength, stride, oldtype, newtype)
COUNTED(1, Type_create_struct,
        (int count, const int array_of_block_lengths[], const MPI_Aint array_of_displacements[],
         const MPI_Datatype array_of_types[], MPI_Datatype *newtype),
        count, array_of_block_lengths, array_of_displacements, array_of_types, newtype)
COUNTED(1, Type_create_resized, (MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *newtype),
        oldtype, lb, extent, newtype)
COUNTED(1, Type_create_hindexed,
        (int count, const int array_of_blocklengths[], const MPI_Aint array_of_displacements[],
         MPI_Datatype oldtype, MPI_Datatype *newtype),
        count, array_of_blocklengths, array_of_displacements, oldtype, newtype)
COUNTED(1, Op_create, (MPI_User_function * function, int commute, MPI_Op *op), function, commute, op)
COUNTED(-1, Op_free, (MPI_Op * op), op)
COUNTED(-1, Type_free, (MPI_Datatype * type), type)

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    just_sent = request;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Request_free(MPI_Request *request) {
    mpi_objects -= request != just_sent;
    just_sent = NULL;
    return PMPI_Request_free(request);
}

/* A sanitizer holds freed memory back, so there only the counts are compared. */
static long resident_bytes(void) {
    long pages = 0;
    char line[128] = "";
    malloc_trim(0);
    FILE *const file = fopen("/proc/self/statm", "r");
    if (file && fgets(line, sizeof line, file) && !getenv("ASAN_OPTIONS"))
        pages = strtol(strchr(line, ' '), NULL, 10);
    if (file) fclose(file);
    return pages * sysconf(_SC_PAGESIZE);
}

static int open_files(void) {
    const int next = dup(0);
    close(next);
    return next;
}

/* The first tenth of the turns lets MPI and the pools reach their size. */
static void stays_level(void (*turn)(long), long turns) {
    long bytes = 0, objects_then = 0, files = 0;
    for (long n = 0; n < turns; n++) {
        if (n == turns / 10) bytes = resident_bytes(), objects_then = mpi_objects, files = open_files();
        turn(n);
    }
    /* The communicator of the last context stays until the other rank is known to have left it too. */
    expect(labs(mpi_objects - objects_then) <= 1 && open_files() == files);
    expect(resident_bytes() < bytes + SLACK);
}

/* A runtime of OpenCL for CPUs wakes a thread for each command, and loads the kernels anew for each context.
 */
static long fewer(long turns) {
    return backend_is("opencl") ? turns / 20 : turns;
}

static ring rings[2];

static void exchange(long n) {
    const ring *const r = &rings[n % 2];
    const bool audited = n % 1000 < 2;
    if (audited) ring_stamp(r, (int)(n / 1000), stream);
    must(selv_exchange_run(r->exchange, stream));
    if (audited) ring_audit(r, (int)(n / 1000), stream);
    if (audited) expect(ring_wrong(r, stream) == 0);
}

static void many_exchanges(void) {
    for (int n = 0; n < 2; n++) {
        ring_options.transport = n ? SELV_TRANSPORT_STAGED : SELV_TRANSPORT_AUTO;
        rings[n] = ring_open(ctx, 2, SELV_HALO(.low = {0, 0, 1}, .high = {0, 0, 1}), true);
    }
    /* Two communicators, and a send and a receive for `staged`. `peer` has no request. */
    expect(mpi_objects >= 4);
    stays_level(exchange, fewer(EXCHANGES));
    for (int n = 0; n < 2; n++) ring_close(&rings[n]);
}

static void cycle(long n) {
    selv_context *context = ctx;
    if (n % 10 == 0) must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    kit_open(context);
    must(selv_exchange_run(kit.exchange, kit.stream));
    must(selv_array_message(kit.twin, &SELV_PART(.member = SELV_MEMBER(cell, corner)), &kit.message));
    must(selv_array_broadcast(kit.line, 0, kit.stream));
    must(selv_array_reduce_mpi(kit.line, NULL, &(selv_reduction){SELV_MEMBER(cell, id), .op = SELV_OP_MAX}, 1,
                               kit.stream));
    must(selv_jagged_exchange(kit.jagged, kit.lists, kit.stream));
    must(selv_swarm_migrate(kit.swarm, kit.stream));
    kit_close();
    if (context != ctx) must(selv_context_destroy(context));
}

static void many_lives(void) {
    stays_level(cycle, fewer(CYCLES));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(many_exchanges, "thousands of exchanges stay right, and take no more memory");
    test(many_lives, "many lives of each kind of object leave no memory, file or MPI object behind");
    done();
    return mpi_objects != 0;
}
