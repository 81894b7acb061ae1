/* Nodes whose GPUs cannot map each other, as `strict` plays them. The four ranks pass for two nodes. */
#include "support/transfers.h"

static selv_context *context;
static long device_messages[2]; /* that MPI was given for a rank of another node, and of this one */

static bool is_near(int other) {
    return other / 2 == rank / 2;
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node) {
    (void)type, (void)info;
    return PMPI_Comm_split(comm, rank / 2, key, node);
}

int MPI_Get_processor_name(char *name, int *length) {
    *length = sprintf(name, "node-%d", rank / 2);
    return MPI_SUCCESS;
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request) {
    selv_pointer_info info = SELV_INIT(selv_pointer_info);
    if (context && buf) must(selv_pointer_query(context, buf, &info));
    device_messages[is_near(dest)] += info.space == SELV_SPACE_DEVICE;
    return PMPI_Send_init(buf, count, datatype, dest, tag, comm, request);
}

static void open_context(const char *mappings, selv_choice aware) {
    setenv("SELV_STRICT_MAPPINGS", mappings, 1);
    must(selv_context_create_mpi(MPI_COMM_WORLD,
                                 &SELV_CONTEXT(.device = SELV_DEVICE_INDEX(rank % 2), .gpu_aware_mpi = aware),
                                 &context));
    device_messages[0] = device_messages[1] = 0;
}

static void close_context(void) {
    expect(!has_live_blocks(context));
    must(selv_context_destroy(context));
    context = NULL;
}

static void expect_halo(selv_transport near, selv_transport far, const char *words) {
    ring r = ring_open(context, 40, ALL_AROUND, true);
    expect(ring_fills(&r, selv_context_stream(context)));
    for (size_t n = 0; n < 3; n++) {
        selv_peer_info peer = SELV_INIT(selv_peer_info);
        must(selv_exchange_peer_query(r.exchange, n, &peer));
        if (peer.rank != rank) expect(peer.transport == (is_near(peer.rank) ? near : far));
        if (peer.rank != rank && is_near(peer.rank)) expect(strstr(peer.reason, words));
    }
    must(selv_exchange_tune(r.exchange, selv_context_stream(context)));
    expect(ring_fills(&r, selv_context_stream(context)));
    ring_close(&r);
}

static void move_everything(void) {
    migrate_ids(context, SELV_TRANSPORT_AUTO);
    exchange_rows(context);
    shift_round_the_ring(context);
    broadcast_ids(context);
}

static void working_mappings_are_used(void) {
    open_context("working", SELV_YES);
    expect_halo(SELV_TRANSPORT_PEER, SELV_TRANSPORT_DIRECT, "can be mapped");
    move_everything();
    expect(device_messages[0] && device_messages[1]);
    close_context();
}

/* A send comes first, since it makes no mapping that could show the trouble. */
static void expect_staging(const char *mappings, const char *words) {
    selv_mpi_info info = SELV_INIT(selv_mpi_info);
    open_context(mappings, SELV_YES);
    must(selv_context_query_mpi(context, &info));
    expect(info.gpu_aware && strstr(info.gpu_aware_reason, words) && info.node_leader == rank / 2 * 2);
    shift_round_the_ring(context);
    expect_halo(SELV_TRANSPORT_STAGED, SELV_TRANSPORT_DIRECT, words);
    move_everything();
    expect(device_messages[0] && !device_messages[1]);
    close_context();
}

static void refused_mappings_are_staged(void) {
    expect_staging("refused", "may not map memory");
}

static void lossy_mappings_are_staged(void) {
    expect_staging("lossy", "does not arrive");
}

/* No mapping is tried when the context is made. Only rank 1 loses what it writes. */
static void each_new_mapping_is_tested(void) {
    for (int first = 0; first < 2; first++) {
        open_context(rank == 1 ? "lossy" : "working", SELV_NO);
        if (first) migrate_ids(context, SELV_TRANSPORT_AUTO);
        expect_halo(rank < 2 ? SELV_TRANSPORT_STAGED : SELV_TRANSPORT_PEER, SELV_TRANSPORT_STAGED,
                    rank < 2 ? "does not arrive" : "can be mapped");
        close_context();
    }
}

static void forced_transports_stay_forced(void) {
    open_context("lossy", SELV_YES);
    ring_options.transport = SELV_TRANSPORT_DIRECT;
    expect_halo(SELV_TRANSPORT_DIRECT, SELV_TRANSPORT_DIRECT, "forces it");
    ring_options.transport = SELV_TRANSPORT_AUTO;
    close_context();
}

static void a_wrong_setting_is_refused(void) {
    setenv("SELV_STRICT_MAPPINGS", "broken", 1);
    refused(selv_context_create(NULL, &context), SELV_ERR_SETTING, "working, refused, lossy");
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(working_mappings_are_used, "with mappings that work, a node uses peer and the nodes use direct");
    test(refused_mappings_are_staged, "if mappings are refused, MPI gets device memory only between nodes");
    test(lossy_mappings_are_staged, "so it does if mappings drop what is written");
    test(each_new_mapping_is_tested,
         "a halo or a migration finds a lossy mapping itself, and only that pair falls back");
    test(forced_transports_stay_forced, "direct can still be forced");
    test(a_wrong_setting_is_refused, "a misspelt SELV_STRICT_MAPPINGS is refused");
    return done();
}
