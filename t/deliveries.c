/* Particles, jagged rows and whole containers on each transport, in messages that are long enough to be
 * split. It needs three ranks. */
#include "support/transfers.h"

#include <sys/resource.h>
#include <unistd.h>

static selv_context *context;
static selv_stream *on;

static void open_context(void) {
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    on = selv_context_stream(context);
}

/* A report lists only the pools that have been used. */
static bool has_used(const char *pool) {
    char report[4000] = "";
    FILE *const file = fmemopen(report, sizeof report - 1, "w");
    must(selv_context_report(context, file));
    fclose(file);
    return strstr(report, pool);
}

static void close_context(bool peer, bool staged) {
    expect(has_used("peer buffers") == peer && has_used("staged messages") == staged &&
           !has_live_blocks(context));
    must(selv_context_destroy(context));
}

static bool stages_by_default(void) {
    return next_transport(SELV_TRANSPORT_AUTO) == SELV_TRANSPORT_STAGED;
}

static void particles_and_rows_take_each_transport(void) {
    EACH_TRANSPORT(transport) {
        const bool peer = !transport && has_peer(),
                   staged = transport ? transport == SELV_TRANSPORT_STAGED : !peer && stages_by_default();
        open_context();
        migrate_ids(context, transport);
        close_context(peer, staged);
        setenv("SELV_TRANSPORT", selv_transport_name(transport), 1);
        open_context();
        exchange_rows(context);
        close_context(peer, staged);
        unsetenv("SELV_TRANSPORT");
    }
}

/* Only rank 0 asks for staging, so that the two ends of a message differ where MPI is GPU-aware. */
static void containers_are_staged_on_request(void) {
    if (rank == 0) setenv("SELV_TRANSPORT", "staged", 1);
    open_context();
    shift_round_the_ring(context);
    close_context(false, rank == 0 || stages_by_default());
    unsetenv("SELV_TRANSPORT");
}

/* Without file descriptors rank 2 has no links, so the others send by two transports from one buffer. */
static void a_migration_mixes_transports(void) {
    struct rlimit files;
    open_context();
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, (int[3]){0}, 1, MPI_INT, MPI_COMM_WORLD); /* opens any sockets */
    getrlimit(RLIMIT_NOFILE, &files);
    const int first_free = dup(0);
    close(first_free);
    if (rank == 2) setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)first_free, files.rlim_max});
    migrate_ids(context, SELV_TRANSPORT_AUTO);
    setrlimit(RLIMIT_NOFILE, &files);
    close_context(rank < 2, stages_by_default());
}

/* The variable is for the whole program, whose exchanges may all stay within a rank. */
static void only_the_option_forces_a_swarm(void) {
    selv_array *to = NULL;
    selv_swarm *swarm = NULL;
    open_context();
    must(selv_array_create(
        context, &SELV_ARRAY(.record = &selv_i32_record, .extent = {5}, .fill = &(int){rank_above()}), &to));
    must(selv_swarm_create(context, &to, 1, &SELV_SWARM(.transport = SELV_TRANSPORT_SELF), &swarm));
    refused(selv_swarm_migrate_to(swarm, to, SELV_WHOLE, on), SELV_ERR_UNAVAILABLE, "self cannot reach rank");
    must(selv_swarm_destroy(swarm));
    must(selv_array_release(to));
    setenv("SELV_TRANSPORT", "self", 1);
    migrate_ids(context, SELV_TRANSPORT_AUTO);
    unsetenv("SELV_TRANSPORT");
    close_context(false, stages_by_default());
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(particles_and_rows_take_each_transport,
         "particles and jagged rows take peer by default, and any transport on request");
    test(containers_are_staged_on_request, "each end of a send stages its container or not, as it is asked");
    test_if(backend_is("cpu") || backend_is("strict"), "its links need no files",
            a_migration_mixes_transports,
            "a migration falls back to MPI for just the ranks that cannot be linked");
    test(only_the_option_forces_a_swarm,
         "a transport that cannot reach a rank is an error if the swarm's option names it");
    return done();
}
