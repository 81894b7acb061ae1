/* What a warm exchange asks of the back end, of MPI and of malloc, and in which order. */
#include "support/kernels.h"
#include "support/plain_backend.h"
#include "support/ring.h"

/* A letter for each event: Launch, Down and Up copies, Send, Receive, W for its completion, Y for a
 * synchronisation, and ranges in brackets. */
static char events[4000];
static long host_allocations, collectives;
static bool counting;
static MPI_Request sends[256];
static size_t send_count;
static selv_backend plain_ops;

static void note(const char *event) {
    if (counting) strncat(events, event, sizeof events - 1 - strlen(events));
}

static long count_of(char event) {
    long count = 0;
    for (const char *c = events; *c; c++) count += *c == event;
    return count;
}

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__clang__)
static _Thread_local bool in_library;
#define COUNTED(name, real, parameters, arguments) \
    void *real parameters;                         \
    void *name parameters {                        \
        host_allocations += in_library;            \
        return real arguments;                     \
    }
COUNTED(malloc, __libc_malloc, (size_t bytes), (bytes))
COUNTED(calloc, __libc_calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, __libc_realloc, (void *block, size_t bytes), (block, bytes))
COUNTED(aligned_alloc, __libc_memalign, (size_t alignment, size_t bytes), (alignment, bytes))
#else
static bool in_library;
#endif

/* What MPI allocates is not the library's. */
#define OUTSIDE(call)            \
    const bool was = in_library; \
    in_library = false;          \
    const int result = call;     \
    in_library = was;            \
    return result

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request) {
    const int result = PMPI_Send_init(buf, count, datatype, dest, tag, comm, request);
    sends[send_count++ % LENGTH(sends)] = *request;
    return result;
}

static bool is_send(MPI_Request request) {
    bool sending = false;
    for (size_t n = 0; n < send_count; n++) sending |= sends[n] == request;
    return sending;
}

int MPI_Start(MPI_Request *request) {
    note(is_send(*request) ? "S" : "R");
    OUTSIDE(PMPI_Start(request));
}

static int test_and_note(MPI_Request *request, int *flag, MPI_Status *status) {
    const int result = PMPI_Test(request, flag, status);
    if (*flag && !is_send(*request)) note("W");
    return result;
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    OUTSIDE(test_and_note(request, flag, status));
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
    OUTSIDE(PMPI_Iprobe(source, tag, comm, flag, status));
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    collectives += counting;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

static selv_status launch(void *state, void *queue, const selv_work *work) {
    note("L");
    return plain_ops.launch(state, queue, work);
}

static selv_status copy(void *state, void *queue, void *to, const void *from, size_t bytes,
                        selv_route route) {
    note(route == SELV_DEVICE_TO_HOST ? "D" : "U");
    return plain_ops.copy(state, queue, to, from, bytes, route);
}

static selv_status synchronize(SELV_UNUSED_ void *state, SELV_UNUSED_ void *queue) {
    note("Y");
    return SELV_OK;
}

static void annotate(SELV_UNUSED_ void *state, const char *name) {
    note(name ? "[" : "]");
    note(name ? name : "");
}

/* Records the third round of an exchange of some fields. */
static void record(MPI_Comm comm, selv_choice aware, int64_t side, size_t fields, selv_sides sides) {
    selv_context *context = NULL;
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    selv_array *arrays[40];
    selv_exchange *exchange = NULL;
    must(selv_context_create_mpi(
        comm, &SELV_CONTEXT(.backend = "noting", .gpu_aware_mpi = aware, .pool = SELV_NO), &context));
    must(selv_grid_create(
        context, &SELV_GRID(.extent = {side, side, 6}, .periodic = {1, 1, 1}, .ranks = {1, 1}), &grid));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1}, .sides = sides), &plan));
    for (size_t n = 0; n < fields; n++)
        must(selv_grid_array_create(grid,
                                    &SELV_ARRAY(.record = n % 2 ? &cell_record : &selv_f64_record,
                                                .ghost = {1, 1, 1}, .layout = SELV_AOS + n % 3),
                                    &arrays[n]));
    send_count = 0;
    must(selv_exchange_create(plan, arrays, fields, NULL, &exchange));
    for (int round = 0; round < 3; round++) {
        *events = 0;
        plain = (plain_counts){0};
        host_allocations = collectives = 0;
        in_library = counting = true;
        must(selv_exchange_rebind(exchange, arrays, fields));
        must(selv_exchange_run(exchange, selv_context_stream(context)));
        in_library = counting = false;
    }
    expect(!host_allocations && !plain.allocations && !collectives);
    must(selv_exchange_destroy(exchange));
    for (size_t n = 0; n < fields; n++) must(selv_array_release(arrays[n]));
    must(selv_plan_destroy(plan));
    must(selv_grid_destroy(grid));
    must(selv_context_destroy(context));
}

static void counts_do_not_grow(void) {
    for (size_t fields = 1; fields <= 40; fields += 39) {
        for (selv_sides sides = 0; sides <= SELV_SIDES_FACES; sides += SELV_SIDES_FACES) {
            record(MPI_COMM_WORLD, SELV_YES, fields > 1 ? 40 : 4, fields, sides);
            expect(count_of('L') == 3 && count_of('S') == 2 && count_of('R') == 2 && !count_of('D') &&
                   !count_of('U'));
        }
    }
}

static bool in_order(const char *earlier, const char *later) {
    return earlier && later && earlier < later;
}

static void receives_come_first_and_self_copies_overlap(void) {
    record(MPI_COMM_WORLD, SELV_YES, 4, 2, 0);
    expect(in_order(strrchr(events, 'R'), strchr(events, 'L')));
    expect(in_order(strstr(events, "[selvage: pack"), strstr(events, "[selvage: selfL]")));
    expect(in_order(strstr(events, "[selvage: selfL]"), strchr(events, 'W')));
    expect(strstr(events, "[selvage: wait") && strstr(events, "[selvage: unpackL]") &&
           count_of('[') == count_of(']'));
}

static void staging_is_a_pipeline(void) {
    record(MPI_COMM_WORLD, SELV_NO, 90, 4, 0);
    expect(count_of('L') == 4 && count_of('D') > 2 && count_of('S') > 2 && count_of('U') > 2);
    expect(strstr(events, "LDLD"));
    expect(strstr(events, "WUW"));
}

static void a_rank_alone_never_waits(void) {
    record(MPI_COMM_SELF, SELV_NO, 8, 5, 0);
    expect(count_of('L') == 1 && !strpbrk(events, "YWSRDU"));
}

int main(int argc, char **argv) {
    selv_backend backend = plain_ops = plain_backend("noting");
    backend.launch = launch;
    backend.copy = copy;
    backend.synchronize = synchronize;
    backend.annotate = annotate;
    must(selv_backend_register(&backend));
    start_mpi(&argc, &argv);
    test(counts_do_not_grow, "a warm exchange has no allocation or collective, a message for each peer, and "
                             "three launches for any fields and regions");
    test(receives_come_first_and_self_copies_overlap,
         "receives are posted before the packing, self-copies before the wait, and each phase is a range");
    test(staging_is_a_pipeline, "staged parts are copied while others are packed, and while others arrive");
    test(a_rank_alone_never_waits, "an exchange within a rank is one launch and no synchronisation");
    return done();
}
