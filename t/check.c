/* The mistakes that SELV_CHECK finds. Three ranks stand in a ring. */
#include "support/ring.h"

#include <math.h>

static selv_context *checked;
static selv_stream *on;

static double cell_at(const selv_array *field, int64_t i, int64_t k) {
    double value = 0;
    must(selv_array_get(field, (int64_t[]){i, 0, k}, &value, on));
    return value;
}

static void ghosts_are_poisoned(void) {
    const selv_transport transports[] = {SELV_TRANSPORT_AUTO, SELV_TRANSPORT_STAGED};
    for (size_t t = 0; t < 2 * LENGTH(transports); t++) {
        ring_options = SELV_EXCHANGE(.transport = transports[t / 2], .deferred = t % 2);
        ring r = ring_open(checked, 4, ALL_AROUND, true);
        for (int round = 1; round <= 3; round++) {
            ring_stamp(&r, round, on);
            must(selv_exchange_begin(r.exchange, on));
            expect(isnan(cell_at(r.field, 0, -1)) && isnan(cell_at(r.field, -1, 0)) &&
                   !isnan(cell_at(r.field, 0, 0)));
            must(selv_exchange_end(r.exchange, on));
            ring_audit(&r, round, on);
        }
        expect(ring_wrong(&r, on) == 0);
        ring_close(&r);
    }
    ring_options = SELV_EXCHANGE();
}

static void listed_ghosts_are_poisoned(void) {
    selv_plan *plan = NULL;
    selv_array *line = NULL;
    selv_exchange *exchange = NULL;
    must(selv_plan_create_owners(checked,
                                 &SELV_OWNERS(.ghost_count = 2, .ranks = (int[]){(rank + 1) % ranks, rank},
                                              .indices = (int64_t[]){0, 0}, .first = 1),
                                 &plan));
    must(selv_array_create(
        checked, &SELV_ARRAY(.record = &selv_f64_record, .extent = {3}, .structs = (double[]){rank, -1, -1}),
        &line));
    must(selv_exchange_create(plan, &line, 1, NULL, &exchange));
    must(selv_exchange_begin(exchange, on));
    expect(cell_at(line, 0, 0) == rank && isnan(cell_at(line, 1, 0)) && isnan(cell_at(line, 2, 0)));
    must(selv_exchange_end(exchange, on));
    expect(cell_at(line, 1, 0) == (rank + 1) % ranks && cell_at(line, 2, 0) == rank);
    must(selv_exchange_destroy(exchange));
    must(selv_array_release(line));
    must(selv_plan_destroy(plan));
}

/* A rank may get the notice of one that has found the mistake before it finds it too. */
static void expect_mismatch(const ring *r, const char *words) {
    const selv_status status = selv_exchange_run(r->exchange, on);
    int found = status == SELV_ERR_MISMATCH && strstr(selv_error_message(), words);
    expect(found || status == SELV_ERR_PEER);
    MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    expect(found);
}

static void other_arrays_are_noticed(void) {
    for (int named = 0; named < 2; named++) {
        ring r = ring_open(checked, 4, ALL_AROUND, true);
        selv_array *others[2] = {NULL, NULL};
        must(selv_array_clone(r.field, NULL, &others[0]));
        must(selv_array_clone(r.field, &SELV_CLONE(.name = "stranger"), &others[1]));
        must(selv_exchange_rebind(r.exchange, others, 1));
        must(selv_exchange_run(r.exchange, on));
        if (named || rank != 1) must(selv_exchange_rebind(r.exchange, rank == 1 ? &others[1] : &r.field, 1));
        expect_mismatch(&r, named ? "other names" : "has not rebound");
        for (int n = 0; n < 2; n++) must(selv_array_release(others[n]));
        ring_close(&r);
    }
}

static void a_missing_peer_is_named(void) {
    selv_context *impatient = NULL;
    setenv("SELV_CHECK_TIMEOUT", "1", 1);
    must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.check = SELV_YES), &impatient));
    ring r = ring_open(impatient, 4, ALL_AROUND, true);
    if (rank != 2) {
        refused(selv_exchange_run(r.exchange, selv_context_stream(impatient)), SELV_ERR_TIMEOUT,
                "rank 2 has not begun round 1");
        refused(selv_exchange_begin(r.exchange, selv_context_stream(impatient)), SELV_ERR_STATE, "broken");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    ring_close(&r);
    must(selv_context_destroy(impatient));
}

static void the_setting_is_read_alike(void) {
    selv_context *none = NULL;
    refused(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.check = rank ? SELV_YES : SELV_NO), &none),
            SELV_ERR_MISMATCH, "SELV_CHECK");
    setenv("SELV_CHECK_TIMEOUT", "soon", 1);
    refused(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &none), SELV_ERR_SETTING, "whole number");
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    setenv("SELV_CHECK", "On", 1);
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &checked));
    on = selv_context_stream(checked);
    test(ghosts_are_poisoned, "ghosts in flight are NaNs, the rank's own too, and are right afterwards");
    test(listed_ghosts_are_poisoned, "so are those of an index plan");
    test(other_arrays_are_noticed, "a missed rebinding, or an array of another name, is an error");
    test(a_missing_peer_is_named, "a wait that passes the limit names the rank that has not begun");
    test(the_setting_is_read_alike,
         "ranks that disagree on the setting, or a limit that is no number, are an error");
    must(selv_context_destroy(checked));
    return done();
}
