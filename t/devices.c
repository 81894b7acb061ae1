/* Several devices in one process, on two ranks of `strict` with a GPU-aware MPI. */
#include "backend/registry.h"
#include "support/kernels.h"
#include "support/plain_backend.h"
#include "support/transfers.h"

#include <pthread.h>

static int current(void) {
    return selvi_strict_backend.device_current(NULL);
}

static void *use_from_a_thread(void *context) {
    expect(current() == -1);
    must(selv_stream_synchronize(selv_context_stream(context)));
    expect(current() == 3);
    return NULL;
}

static void each_thread_has_its_device(void) {
    selv_context *other = NULL;
    pthread_t thread;
    expect(current() == rank && ctx_info.device == rank);
    must(selv_context_create(&SELV_CONTEXT(.device = SELV_DEVICE_INDEX(3)), &other));
    pthread_create(&thread, NULL, use_from_a_thread, other);
    pthread_join(thread, NULL);
    must(selv_context_destroy(other));
    expect(current() == rank);
}

static int current_in_broadcast = -1;

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    if (count > 100000) current_in_broadcast = current();
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

/* `strict` refuses to lend MPI a buffer of another device than the current one. */
static void mpi_runs_with_the_device_current(void) {
    must(selvi_strict_backend.device_select(NULL, 3));
    ring_options.transport = SELV_TRANSPORT_DIRECT;
    ring r = ring_open(ctx, 8, ALL_AROUND, true);
    expect(ring_fills(&r, stream));
    ring_close(&r);
    migrate_ids(ctx, SELV_TRANSPORT_DIRECT);
    shift_round_the_ring(ctx);
    broadcast_ids(ctx);
    expect(current_in_broadcast == rank && current() == 3);
}

static selv_status adopt(selv_context *context, void *data) {
    selv_array *array = NULL;
    const selv_status status = selv_array_create(
        context,
        &SELV_ARRAY(.record = &selv_f64_record, .extent = {1},
                    .adopt = &SELV_ADOPTION(.buffers = &(selv_buffer){.data = data}, .count = 1)),
        &array);
    must(selv_array_release(array));
    return status;
}

static void memory_belongs_to_one_device(void) {
    selv_context *other = NULL;
    void *block = NULL;
    double sum = 0;
    must(selv_context_create(&SELV_CONTEXT(.device = SELV_DEVICE_INDEX(2)), &other));
    selv_allocator *const theirs = selv_context_allocator(other, SELV_SPACE_DEVICE);
    must(selv_alloc(theirs, 64, NULL, NULL, &block));
    refused(adopt(ctx, block), SELV_ERR_ARGUMENT, "is memory of device 2, but the context is on device");
    refused(selv_fill(block, 0, 8, stream), SELV_ERR_ARGUMENT, "is memory of device 2");
    refused(note_index(stream, selv_range_1d(1), block, 0), SELV_ERR_ARGUMENT, "seen: ");
    refused(harmonic(stream, selv_range_1d(1), block), SELV_ERR_ARGUMENT, "is memory of device 2");
    must(harmonic(selv_context_stream(other), selv_range_1d(1), block));
    must(selv_copy(&sum, block, sizeof sum, stream));
    must(selv_stream_synchronize(stream));
    expect(sum == 1);
    must(selv_free(theirs, block, NULL));
    must(selv_context_destroy(other));
}

/* The program's own allocations: one on each device. */
static double own_memory[2];

static selv_space classify(void *state, const void *pointer) {
    (void)state;
    return (uintptr_t)pointer - (uintptr_t)own_memory < sizeof own_memory ? SELV_SPACE_DEVICE
                                                                          : SELV_SPACE_HOST;
}

static int device_of(void *state, const void *pointer) {
    (void)state;
    return (const char *)pointer >= (const char *)&own_memory[1];
}

static void so_does_the_programs_own(void) {
    selv_backend table = plain_backend("two");
    selv_context *context = NULL;
    table.classify = classify, table.device_of = device_of;
    must(selv_backend_register(&table));
    must(selv_context_create(&SELV_CONTEXT(.backend = "two"), &context));
    must(adopt(context, &own_memory[0]));
    must(harmonic(selv_context_stream(context), selv_range_1d(1), &own_memory[0]));
    refused(adopt(context, &own_memory[1]), SELV_ERR_ARGUMENT,
            "is memory of device 1, but the context is on device 0");
    refused(harmonic(selv_context_stream(context), selv_range_1d(1), &own_memory[1]), SELV_ERR_ARGUMENT,
            "is memory of device 1");
    expect(own_memory[0] == 1 && own_memory[1] == 0);
    must(selv_context_destroy(context));
}

static selv_context *watched;
static int sends_by_space[SELV_SPACE_MANAGED + 1];

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request) {
    selv_pointer_info info = SELV_INIT(selv_pointer_info);
    if (watched) must(selv_pointer_query(watched, buf, &info));
    sends_by_space[info.space]++;
    return PMPI_Send_init(buf, count, datatype, dest, tag, comm, request);
}

/* The back end's memory is ordinary, and its MPI takes any of it. */
static void managed_memory_is_copied(void) {
    selv_backend table = plain_backend("managing");
    table.flags = SELV_BACKEND_MANAGED;
    must(selv_backend_register(&table));
    must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.backend = "managing"), &watched));
    for (selv_space space = SELV_SPACE_DEVICE; space <= SELV_SPACE_MANAGED; space++) {
        selv_array *array = NULL;
        selv_message message = SELV_INIT(selv_message);
        must(selv_array_create(
            watched, &SELV_ARRAY(.record = &selv_f64_record, .extent = {9}, .space = space), &array));
        must(selv_array_message(array, NULL, &message));
        expect(message.usable == (space == SELV_SPACE_DEVICE));
        must(selv_array_send_receive(array, !rank, array, !rank, 0, selv_context_stream(watched)));
        must(selv_message_free(&message));
        must(rank ? selv_array_receive(array, 0, 0, selv_context_stream(watched))
                  : selv_array_send(array, 1, 0, selv_context_stream(watched)));
        must(selv_array_release(array));
    }
    expect(sends_by_space[SELV_SPACE_DEVICE] && !sends_by_space[SELV_SPACE_MANAGED]);
    must(selv_context_destroy(watched));
    watched = NULL;
}

static void a_rank_without_a_gpu_is_refused(void) {
    selv_context *context = NULL;
    if (rank) unsetenv("SELV_BACKEND");
    refused(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context), SELV_ERR_MISMATCH,
            "rank 0 has a GPU, but this rank would run on the CPU");
    if (rank) setenv("SELV_BACKEND", "cpu", 1);
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    migrate_ids(context, SELV_TRANSPORT_AUTO);
    must(selv_context_destroy(context));
}

int main(int argc, char **argv) {
    int gpus = 0;
    start_mpi(&argc, &argv);
    if (strcmp(selv_backend_name(0), "cpu") != 0) must(selv_device_count(selv_backend_name(0), &gpus));
    test(each_thread_has_its_device,
         "an MPI context makes its device current, and other contexts leave that alone");
    test(mpi_runs_with_the_device_current, "MPI gets device memory only while its device is current");
    test(memory_belongs_to_one_device, "memory of another device can be copied, and is refused for all else");
    test(so_does_the_programs_own, "so is memory that the program has allocated on another device");
    test(managed_memory_is_copied, "a GPU-aware MPI is given device memory, but no managed memory");
    test_if(!gpus, "the default is a GPU", a_rank_without_a_gpu_is_refused,
            "a rank may use the CPU beside others' GPUs only if it is told to");
    return done();
}
