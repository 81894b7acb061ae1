#include "ring.h"

#include "kernels.h"

selv_exchange_options ring_options = SELV_INIT(selv_exchange_options);

ring ring_open(selv_context *context, int64_t side, selv_halo_options halo, bool periodic) {
    ring r = {.whole = {{0}, {side, side, 3L * ranks}}};
    must(selv_grid_create(
        context,
        &SELV_GRID(.extent = {side, side, 3L * ranks}, .periodic = {1, 1, periodic}, .ranks = {1, 1, ranks}),
        &r.grid));
    must(selv_plan_create_halo(r.grid, &halo, &r.plan));
    must(selv_grid_array_create(r.grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1, 1, 1}),
                                &r.field));
    must(selv_grid_array_create(r.grid, &SELV_ARRAY(.record = &selv_i32_record, .ghost = {1, 1, 1}),
                                &r.wrong));
    must(selv_exchange_create(r.plan, &r.field, 1, &ring_options, &r.exchange));
    r.filled = selv_array_owned(r.field).box;
    for (int a = 0; a < 3; a++) {
        if (a < 2 || periodic || rank > 0) r.filled.lo[a] -= halo.low[a];
        if (a < 2 || periodic || rank < ranks - 1) r.filled.hi[a] += halo.high[a];
    }
    return r;
}

void ring_close(ring *r) {
    must(selv_exchange_destroy(r->exchange));
    must(selv_array_release(r->field));
    must(selv_array_release(r->wrong));
    must(selv_plan_destroy(r->plan));
    must(selv_grid_destroy(r->grid));
}

void ring_stamp(const ring *r, int round, selv_stream *on) {
    must(stamp(on, selv_array_owned(r->field), r->field, round / 1024.0));
}

void ring_audit(const ring *r, int round, selv_stream *on) {
    must(audit(on, selv_range_box(3, r->filled), r->field, round / 1024.0, r->whole, r->wrong));
}

long ring_wrong(const ring *r, selv_stream *on) {
    const selv_box *const box = &r->filled;
    const size_t cells =
        (size_t)((box->hi[0] - box->lo[0]) * (box->hi[1] - box->lo[1]) * (box->hi[2] - box->lo[2]));
    int32_t *const counts = t_calloc(cells, sizeof *counts);
    long total = 0;
    must(selv_array_export(r->wrong, box, counts, on));
    for (size_t c = 0; c < cells; c++) total += counts[c];
    free(counts);
    return total;
}

bool ring_fills(const ring *r, selv_stream *on) {
    for (int round = 0; round < 3; round++) {
        ring_stamp(r, round, on);
        must(selv_exchange_run(r->exchange, on));
        ring_audit(r, round, on);
    }
    return ring_wrong(r, on) == 0;
}

selv_status run_and_wait(selv_exchange *exchange, selv_stream *on) {
    const selv_status status = selv_exchange_run(exchange, on);
    return status ? status : selv_stream_synchronize(on);
}

bool ring_is_stream_ordered(const ring *r) {
    selv_exchange_info info = SELV_INIT(selv_exchange_info);
    bool all = ranks > 1;
    must(selv_exchange_query(r->exchange, &info));
    for (size_t n = 0; n < info.peers; n++) {
        selv_peer_info peer = SELV_INIT(selv_peer_info);
        must(selv_exchange_peer_query(r->exchange, n, &peer));
        all &= peer.rank == rank || peer.stream_ordered;
    }
    return all;
}

selv_transport next_transport(selv_transport now) {
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    must(selv_context_query_mpi(ctx, &mpi));
    if (now != SELV_TRANSPORT_AUTO) return (selv_transport)(now + 1);
    return mpi.gpu_aware ? SELV_TRANSPORT_DIRECT : SELV_TRANSPORT_STAGED;
}
