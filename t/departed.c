/* Rank 0 goes on alone, while the other rank is in MPI_Finalize(). It needs two ranks. */
#include "support/ring.h"

enum { ROUND, RECEIVE, ROUND_WITH_LIVE_CONTEXT, CASES };

static bool told[CASES];

static void is_told(void) {
    for (int n = 0; n < CASES; n++) expect(told[n]);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    selv_context *contexts[CASES];
    ring rings[CASES];
    ring_options.transport = SELV_TRANSPORT_STAGED;
    for (int n = 0; n < CASES; n++) {
        must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &contexts[n]));
        rings[n] = ring_open(contexts[n], 4, ALL_AROUND, true);
        if (!ring_fills(&rings[n], selv_context_stream(contexts[n]))) return 1;
    }
    for (int n = 0; n < CASES; n++) {
        selv_stream *const on = selv_context_stream(contexts[n]);
        const selv_status status = rank           ? SELV_OK
                                   : n == RECEIVE ? selv_array_receive(rings[n].wrong, 1, 0, on)
                                                  : selv_exchange_run(rings[n].exchange, on);
        told[n] = status == SELV_ERR_MISMATCH &&
                  strstr(selv_error_message(), "rank 1 has destroyed its context or is finalising");
        if (n == ROUND_WITH_LIVE_CONTEXT) break;
        ring_close(&rings[n]);
        must(selv_context_destroy(contexts[n]));
    }
    MPI_Finalize();
    if (rank) return 0;
    test(is_told, "a rank that waits in an exchange or a receive for one that has left is told");
    return done();
}
