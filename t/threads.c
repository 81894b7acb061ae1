/* Exchanges of one context in several threads, which post each other's deferred messages. It needs two ranks.
 */
#include "support/ring.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 40 };

typedef struct worker {
    ring r;
    selv_stream *on;
    uint64_t seed;
    pthread_t thread;
} worker;

static worker worker_open(selv_transport transport, int number) {
    ring_options = SELV_EXCHANGE(.transport = transport, .deferred = 1);
    worker it = {ring_open(ctx, 4 + 30 * number, ALL_AROUND, true),
                 .seed = hash((uint64_t)number, (uint64_t)rank)};
    must(selv_stream_create(ctx, &it.on));
    must(selv_context_synchronize(ctx));
    return it;
}

static void worker_close(worker *it) {
    expect(ring_wrong(&it->r, it->on) == 0);
    ring_close(&it->r);
    must(selv_stream_destroy(it->on));
}

static void *begin_only(void *argument) {
    const worker *const it = argument;
    ring_stamp(&it->r, 1, it->on);
    must(selv_exchange_begin(it->r.exchange, it->on));
    return NULL;
}

/* Rank 1 can end the first exchange only if the main thread of rank 0 posts it, while it waits for the
 * second. */
static void one_thread_posts_for_another(void) {
    EACH_TRANSPORT(transport) {
        worker first = worker_open(transport, 0), second = worker_open(transport, 1);
        pthread_create(&first.thread, NULL, begin_only, &first);
        pthread_join(first.thread, NULL);
        if (rank == 1) must(selv_exchange_end(first.r.exchange, first.on));
        expect(ring_fills(&second.r, second.on));
        if (rank == 0) must(selv_exchange_end(first.r.exchange, first.on));
        ring_audit(&first.r, 1, first.on);
        worker_close(&first);
        worker_close(&second);
    }
}

static void *run_rounds(void *argument) {
    worker *const it = argument;
    for (int round = 0; round < ROUNDS; round++) {
        int arrived = 0;
        ring_stamp(&it->r, round, it->on);
        must(selv_exchange_begin(it->r.exchange, it->on));
        for (int64_t tests = draw(&it->seed, 0, 3); tests && !arrived; tests--)
            must(selv_exchange_test(it->r.exchange, &arrived));
        must(selv_exchange_end(it->r.exchange, it->on));
        ring_audit(&it->r, round, it->on);
    }
    return NULL;
}

static void threads_run_at_once(void) {
    EACH_TRANSPORT(transport) {
        worker workers[THREADS];
        for (int n = 0; n < THREADS; n++) workers[n] = worker_open(transport, n);
        for (int n = 0; n < THREADS; n++) pthread_create(&workers[n].thread, NULL, run_rounds, &workers[n]);
        for (int n = 0; n < THREADS; n++) pthread_join(workers[n].thread, NULL);
        for (int n = 0; n < THREADS; n++) worker_close(&workers[n]);
    }
}

int main(int argc, char **argv) {
    threading = MPI_THREAD_MULTIPLE;
    start_mpi(&argc, &argv);
    const bool possible = threading == MPI_THREAD_MULTIPLE;
    test_if(possible, "MPI has no MPI_THREAD_MULTIPLE", one_thread_posts_for_another,
            "a thread that waits posts the deferred messages of another");
    test_if(possible, "MPI has no MPI_THREAD_MULTIPLE", threads_run_at_once,
            "threads that begin, test and end their own exchanges at once get every ghost right");
    return done();
}
