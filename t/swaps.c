/* Sending one whole container while receiving another. It needs three ranks. */
#include "support/cells.h"

#include <selvage/mpi.h>

static const form on_device = {SELV_SOA, SELV_SPACE_DEVICE};

static int64_t first_of(int owner) {
    return 100000L * owner + 1;
}

/* Empty, short, and past any MPI's eager limit. */
static int64_t count_of(int owner, int trial, selv_space space) {
    const int64_t counts[] = {0, 7, space == SELV_SPACE_MANAGED ? 40 : 3000};
    return counts[(owner + trial) % 3];
}

static void arrays_shift_round_a_ring(void) {
    uint64_t seed = (uint64_t)rank;
    int trial = 0;
    EACH_FORM(as) {
        selv_array *const out = line_of(as, first_of(rank), count_of(rank, ++trial, as.space));
        selv_array *const in = line_of((form){random_form(&seed).layout, as.space}, 5, draw(&seed, 0, 50));
        must(selv_array_send_receive(out, rank_above(), in, rank_below(), trial, stream));
        expect(holds_line(in, first_of(rank_below()), count_of(rank_below(), trial, as.space)));
        expect(holds_line(out, first_of(rank), count_of(rank, trial, as.space)));
        must(selv_array_send_receive(out, rank_below(), out, rank_above(), trial, stream));
        expect(holds_line(out, first_of(rank_above()), count_of(rank_above(), trial, as.space)));
        must(selv_array_release(out));
        must(selv_array_release(in));
    }
}

/* The last rank swaps with itself. */
static void pairs_swap(void) {
    const int partner = rank < 2 ? 1 - rank : rank;
    selv_array *const out = line_of(on_device, first_of(rank), 3 + rank), *const in =
                                                                              line_of(on_device, 5, 1);
    must(selv_array_send_receive(out, partner, in, partner, 0, stream));
    must(selv_array_send_receive(out, partner, out, partner, 0, stream));
    expect(holds_line(in, first_of(partner), 3 + partner) && holds_line(out, first_of(partner), 3 + partner));
    refused(selv_array_send_receive(out, rank, in, rank_below(), 0, stream), SELV_ERR_ARGUMENT,
            "only one of to and from is this rank");
    must(selv_array_release(out));
    must(selv_array_release(in));
}

static void a_line_has_ends(void) {
    for (int plain_ends = 0; plain_ends < 2; plain_ends++) {
        selv_array *const array = line_of(on_device, first_of(rank), 3 + rank);
        const int from = rank ? rank - 1 : MPI_PROC_NULL, to = rank < 2 ? rank + 1 : MPI_PROC_NULL;
        must(!plain_ends || rank == 1 ? selv_array_send_receive(array, to, array, from, 0, stream)
             : rank                   ? selv_array_receive(array, from, 0, stream)
                                      : selv_array_send(array, to, 0, stream));
        expect(holds_line(array, first_of(rank ? from : 0), rank ? 3 + from : 3));
        must(selv_array_release(array));
    }
}

static void overlapping_slices_send_the_old_values(void) {
    enum { PART = 3000, SHIFT = 5 };
    selv_array *const line =
        line_of((form){SELV_AOS, pinned_or(SELV_SPACE_HOST)}, first_of(rank), PART + SHIFT);
    selv_array *out = NULL, *in = NULL;
    must(selv_array_slice(line, &(selv_box){{SHIFT}, {SHIFT + PART}}, &out));
    must(selv_array_slice(line, &(selv_box){{0}, {PART}}, &in));
    must(selv_array_send_receive(out, rank_above(), in, rank_below(), 0, stream));
    expect(holds_line(in, first_of(rank_below()) + SHIFT, PART));
    must(selv_array_release(out));
    must(selv_array_release(in));
    must(selv_array_release(line));
}

/* The rank r has r + 1 rows of r + 2 cells. */
static selv_jagged *rows_of(form as, int owner) {
    selv_array *const flat = line_of(as, first_of(owner), (owner + 1L) * (owner + 2));
    selv_jagged *jagged = NULL;
    must(selv_jagged_create_over(flat, &SELV_ROWS(.count = owner + 1, .each = owner + 2), stream, &jagged));
    must(selv_array_release(flat));
    return jagged;
}

static bool has_rows_of(const selv_jagged *jagged, int owner) {
    selv_box last = {{0}, {0}};
    must(selv_jagged_row(jagged, selv_jagged_rows(jagged).box.hi[0] - 1, &last, stream));
    return last.lo[0] == owner * (owner + 2L) &&
           holds_line(selv_jagged_flat(jagged), first_of(owner), last.hi[0]) &&
           last.hi[0] == (owner + 1L) * (owner + 2);
}

static void jagged_arrays_shift_with_their_rows(void) {
    uint64_t seed = (uint64_t)rank;
    EACH_FORM(as) {
        selv_jagged *const out = rows_of(as, rank), *const in = rows_of(random_form(&seed), 4);
        must(selv_jagged_send_receive(out, rank_above(), in, rank_below(), 0, stream));
        must(selv_jagged_send_receive(out, rank_below(), out, rank_above(), 0, stream));
        expect(has_rows_of(in, rank_below()) && has_rows_of(out, rank_above()));
        must(selv_jagged_release(out));
        must(selv_jagged_release(in));
    }
}

/* Rank 1 cannot take what rank 0 sends, which must not stop the other two transfers. */
static void the_halves_fail_independently(void) {
    selv_array *const out = line_of(on_device, first_of(rank), 4), *in = NULL;
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = rank == 1 ? &point_record : &cell_record, .extent = {9}), &in));
    const selv_status status = selv_array_send_receive(out, rank_above(), in, rank_below(), 0, stream);
    refused(status, rank == 2 ? SELV_OK : SELV_ERR_MISMATCH, rank == 2 ? "" : "another record");
    expect(rank == 1 ? length_of(in) == 9 : holds_line(in, first_of(rank_below()), 4));
    must(selv_array_release(out));
    must(selv_array_release(in));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(arrays_shift_round_a_ring, "arrays of any form and length shift round a ring, in place too");
    test(pairs_swap, "two ranks swap arrays, and so does a rank with itself");
    test(a_line_has_ends, "the ends of a line give MPI_PROC_NULL, or only send and only receive");
    test(overlapping_slices_send_the_old_values,
         "a slice that overlaps the receiving one sends its old values");
    test(jagged_arrays_shift_with_their_rows, "jagged arrays shift with their rows, in place too");
    test(the_halves_fail_independently, "a transfer that is refused fails at its two ends, and nowhere else");
    return done();
}
