/* The limits that a batch system sets, on two ranks: CPUs, the size of files, and descriptors. */
#include "support/transfers.h"

#include <selvage/backend.h>

#include <sys/resource.h>
#include <unistd.h>

static void falls_back(int resource, rlim_t limit, const char *words) {
    selv_context *context = NULL;
    selv_peer_info peer = SELV_INIT(selv_peer_info);
    struct rlimit old;
    getrlimit(resource, &old);
    if (rank) setrlimit(resource, &(struct rlimit){limit, old.rlim_max});
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    ring r = ring_open(context, 128, ALL_AROUND, true);
    expect(ring_fills(&r, selv_context_stream(context)));
    must(selv_exchange_peer_query(r.exchange, (size_t)!rank, &peer));
    expect(peer.transport != SELV_TRANSPORT_PEER && strstr(peer.reason, words));
    migrate_ids(context, SELV_TRANSPORT_AUTO);
    const int spare = dup(0);
    setrlimit(resource, &old);
    expect(spare >= 0);
    close(spare);
    ring_close(&r);
    must(selv_context_destroy(context));
}

static void a_limit_on_files(void) {
    falls_back(RLIMIT_FSIZE, 0, "ulimit -f");
    falls_back(RLIMIT_FSIZE, 100000, "ulimit -f");
}

static void a_limit_on_descriptors(void) {
    const int first_free = dup(0);
    close(first_free);
    falls_back(RLIMIT_NOFILE, (rlim_t)first_free + 2, "ulimit -n");
}

static int wanted_threads;
static _Atomic int threads_seen;

static void count_thread(const void *arguments, const selv_box *part) {
    (void)arguments, (void)part;
    threads_seen++;
}

static void threads_are_counted(void) {
    const selv_work work = {
        .run = count_thread, .boxes = &(selv_box){{0}, {1 << 20, 1, 1}}, .box_count = 1, .grain = 1};
    must(selv_work_run(&work));
    expect(threads_seen == wanted_threads && ctx_info.threads == wanted_threads);
}

/* With arguments: the number of threads to expect, "mpi" or "alone", and what that shows. */
int main(int argc, char **argv) {
    if (argc > 3 && strcmp(argv[2], "alone") == 0)
        start();
    else
        start_mpi(&argc, &argv);
    if (argc > 3) {
        wanted_threads = (int)strtol(argv[1], NULL, 10);
        test(threads_are_counted, argv[3]);
        return done();
    }
    test(a_limit_on_files, "under a limit on the size of files, peer falls back");
    test(a_limit_on_descriptors, "with few descriptors left, peer falls back and leaves them to MPI");
    return done();
}
