/* Allocators and MPI, on 2 ranks. */
#include "support/ring.h"

/* A block of this size has a slab to itself, also with the margins of a memory checker. */
enum { BYTES = (4 << 20) - 65536 };

/* The message is too long to leave before its receiver, who waits for a barrier, asks for it. */
static void a_block_waits_for_its_request(void) {
    selv_allocator *pool = NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    char *sent = NULL, *second = NULL, *third = NULL;
    must(selv_allocator_create(ctx, &SELV_ALLOCATOR(.space = pinned_or(SELV_SPACE_HOST)), &pool));
    must(selv_alloc(pool, BYTES, NULL, NULL, (void **)&sent));
    memset(sent, 1 + rank, BYTES);
    MPI_Issend(sent, BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &request);
    refused(selv_free_after_request(pool, sent + 1, &request), SELV_ERR_ARGUMENT, "inside the block");
    must(selv_free_after_request(pool, sent, &request));
    refused(selv_free(pool, sent, NULL), SELV_ERR_ARGUMENT, "not a live block");
    must(selv_allocator_trim(pool, 0));
    must(selv_alloc(pool, BYTES, &SELV_BLOCK(.zero = 1), NULL, (void **)&second));
    expect(request == MPI_REQUEST_NULL && second != sent && info_of(pool).live == BYTES);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv(second, BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    must(selv_alloc(pool, BYTES, NULL, NULL, (void **)&third));
    expect(second[0] == 2 - rank && second[BYTES - 1] == 2 - rank && third == sent &&
           info_of(pool).slab_calls == 2);
    must(selv_free(pool, second, NULL));
    must(selv_free(pool, third, NULL));
    must(selv_allocator_destroy(pool));
}

static void a_rewind_respects_requests(void) {
    selv_allocator *arena = NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    void *sent = NULL, *scratch = NULL;
    size_t mark = 0;
    char got = 1;
    must(selv_allocator_create(
        ctx, &SELV_ALLOCATOR(.kind = SELV_ALLOCATOR_ARENA, .space = SELV_SPACE_HOST, .limit = 4096), &arena));
    must(selv_alloc(arena, 1, &SELV_BLOCK(.zero = 1), NULL, &sent));
    MPI_Issend(sent, 1, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &request);
    must(selv_free_after_request(arena, sent, &request));
    must(selv_arena_mark(arena, &mark));
    must(selv_alloc(arena, 1, NULL, NULL, &scratch));
    must(selv_arena_rewind(arena, mark, NULL));
    refused(selv_arena_rewind(arena, 0, NULL), SELV_ERR_STATE, "an MPI request still uses");
    MPI_Recv(&got, 1, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    expect(got == 0 && selv_arena_rewind(arena, 0, NULL) == SELV_OK);
    must(selv_allocator_destroy(arena));
}

static void one_table_covers_the_ranks(void) {
    char table[4000] = "";
    long least = 0, mean = 0, most = 0;
    void *block = NULL;
    selv_allocator *const host = selv_context_allocator(ctx, SELV_SPACE_HOST);
    FILE *const file = fmemopen(table, sizeof table, "w");
    must(selv_alloc(host, rank ? 3000 : 1000, NULL, NULL, &block));
    must(selv_context_report_mpi(ctx, rank ? NULL : file));
    fclose(file);
    char *row = strstr(table, "host     live");
    if (row)
        least = strtol(row + strlen("host     live"), &row, 10), mean = strtol(row, &row, 10),
        most = strtol(row, &row, 10);
    expect(rank || (least == 1000 && mean == 2000 && most == 3000));
    must(selv_free(host, block, NULL));
}

static void messages_have_their_own_slabs(void) {
    char report[4000] = "";
    ring_options.transport = SELV_TRANSPORT_STAGED;
    ring r = ring_open(ctx, 64, ALL_AROUND, true);
    ring_options.transport = SELV_TRANSPORT_AUTO;
    FILE *const file = fmemopen(report, sizeof report, "w");
    must(selv_context_report(ctx, file));
    fclose(file);
    const char *const messages = strstr(report, "allocator \"messages\"");
    expect(messages && strstr(report, "send buffers") > messages && strstr(report, "selv_f64") < messages);
    ring_close(&r);
}

/* The bytes that the report says an allocator has reserved, or 0. */
static size_t reserved_by(selv_context *context, const char *name) {
    char report[4000] = "";
    FILE *const file = fmemopen(report, sizeof report - 1, "w");
    must(selv_context_report(context, file));
    fclose(file);
    const char *const line = strstr(report, name);
    return line ? strtoul(strstr(line, "), ") + 3, NULL, 10) : 0;
}

static bool is_linked(const selv_exchange *exchange) {
    selv_peer_info peer = SELV_INIT(selv_peer_info);
    must(selv_exchange_peer_query(exchange, (size_t)(1 - rank), &peer));
    return peer.transport == SELV_TRANSPORT_PEER;
}

/* A buffer is idle only once the peer has let go of it too, which its own trim does. */
static void peer_buffers_are_reported_and_trimmed(void) {
    selv_allocator *const device = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    ring r = ring_open(ctx, 64, ALL_AROUND, true);
    const size_t faces = sizeof(double) * 2 * 64 * 64;
    must(selv_allocator_trim(device, 0));
    expect(is_linked(r.exchange) && reserved_by(ctx, "peer buffers") >= faces && ring_fills(&r, stream));
    ring_close(&r);
    expect(reserved_by(ctx, "peer buffers") >= faces);
    for (int turn = 0; turn < 2; turn++) {
        MPI_Barrier(MPI_COMM_WORLD);
        must(selv_allocator_trim(device, 0));
    }
    expect(reserved_by(ctx, "peer buffers") == 0);
    r = ring_open(ctx, 64, ALL_AROUND, true);
    expect(is_linked(r.exchange) && ring_fills(&r, stream));
    ring_close(&r);
}

/* Another pool takes all that is left of the device, and then only keeps it. */
static void an_exchange_trims_first(void) {
    selv_context *context = NULL;
    selv_allocator *hog = NULL;
    void *blocks[16] = {NULL};
    size_t count = 0;
    setenv("SELV_STRICT_MEMORY", "32M", 1);
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    unsetenv("SELV_STRICT_MEMORY");
    selv_exchange *exchange = NULL;
    ring r = ring_open(context, 64, ALL_AROUND, true);
    const selv_exchange_options staged = {.transport = SELV_TRANSPORT_STAGED};
    must(selv_allocator_create(context, NULL, &hog));
    while (count < LENGTH(blocks) && !selv_alloc(hog, 2 << 20, NULL, NULL, &blocks[count])) count++;
    refused(selv_exchange_create(r.plan, &r.field, 1, &staged, &exchange), SELV_ERR_MEMORY, "device is full");
    while (count) must(selv_free(hog, blocks[--count], NULL));
    expect(info_of(hog).reserved > 0);
    must(selv_exchange_destroy(r.exchange));
    must(selv_exchange_create(r.plan, &r.field, 1, &staged, &r.exchange));
    expect(info_of(hog).reserved == 0 && ring_fills(&r, selv_context_stream(context)));
    ring_close(&r);
    must(selv_allocator_destroy(hog));
    must(selv_context_destroy(context));
}

static void an_exchange_prefetches(void) {
    ring r = ring_open(ctx, 16, ALL_AROUND, true);
    selv_array *const plain = r.field;
    selv_array_info info = SELV_INIT(selv_array_info);
    selv_hints hints = SELV_INIT(selv_hints);
    must(selv_array_clone(plain, &SELV_CLONE(.space = SELV_SPACE_MANAGED, .policy = SELV_POLICY_PREFETCH),
                          &r.field));
    must(selv_exchange_rebind(r.exchange, &r.field, 1));
    must(selv_array_release(plain));
    must(selv_array_query(r.field, &info));
    ring_stamp(&r, 1, stream);
    must(selv_array_prefetch(r.field, NULL, SELV_LOCATION_HOST, stream));
    must(selv_exchange_run(r.exchange, stream));
    must(selv_stream_synchronize(stream));
    must(selv_hints_query(ctx, info.data, info.bytes, &hints));
    ring_audit(&r, 1, stream);
    expect(hints.last_prefetch == ctx_info.device && ring_wrong(&r, stream) == 0);
    ring_close(&r);
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(a_block_waits_for_its_request,
         "a block freed behind a request is recycled only when that completes");
    test(a_rewind_respects_requests, "an arena rewinds above a block that a request uses, but not over it");
    test(one_table_covers_the_ranks, "one call prints the least, mean and most over the ranks");
    test(messages_have_their_own_slabs, "message buffers have an allocator of their own");
    test_if(has_peer(), "the back end shares no memory", peer_buffers_are_reported_and_trimmed,
            "the buffers of peer show in the report, and a trim returns them once they are idle");
    test_if(backend_is("strict"), "needs a device that may be filled", an_exchange_trims_first,
            "an exchange trims the pools before it says that its buffers do not fit");
    test_if(ctx_info.managed_hints, "no hints here", an_exchange_prefetches,
            "an exchange applies the prefetch policy of a managed array");
    return done();
}
