/* Containers in the program's own MPI calls, and sent whole. It needs two ranks or more. */
#include "support/cells.h"

#include <selvage/mpi.h>

#include <unistd.h>

static int before(void) {
    return (rank + ranks - 1) % ranks;
}

/* Device memory where this MPI takes it. */
static selv_space space_for_mpi(void) {
    selv_array *const probe = line_of((form){SELV_AOS, SELV_SPACE_DEVICE}, 1, 1);
    selv_message message = SELV_INIT(selv_message);
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    int takes = -1, takes_host = -1;
    must(selv_array_message(probe, NULL, &message));
    must(selv_mpi_takes(ctx, message.data, &takes));
    must(selv_mpi_takes(ctx, &takes, &takes_host));
    must(selv_context_query_mpi(ctx, &mpi));
    expect(takes == message.usable && takes_host == 1 && takes == (mpi.gpu_aware && !backend_is("strict")));
    must(selv_message_free(&message));
    must(selv_array_release(probe));
    return takes ? SELV_SPACE_DEVICE : SELV_SPACE_PINNED;
}

static void pass_on(selv_message *out, selv_message *in) {
    must(selv_stream_synchronize(stream));
    MPI_Sendrecv(out->data, out->count, out->type, (rank + 1) % ranks, 0, in->data, in->count, in->type,
                 before(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    must(selv_message_free(out));
    must(selv_message_free(in));
}

static selv_array *block_of(form as, int64_t first, int ghost) {
    cell *const cells = cells_from(first, 37L * 3);
    selv_array *array = NULL;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .extent = {37, 3}, .ghost = {ghost},
                                       .layout = as.layout, .space = as.space, .structs = cells,
                                       .row_alignment = ghost == 1 ? 8 : 0),
                           &array));
    free(cells);
    return array;
}

static void whole_arrays_are_contiguous(void) {
    for (int trial = 0; trial < 6; trial++) {
        const form as = {SELV_AOS + trial % 3, space_for_mpi()};
        selv_array *const ours = block_of(as, 1000L * rank + 1, 1), *const theirs = block_of(as, 7, 1);
        selv_message out = SELV_INIT(selv_message), in = out;
        if (trial >= 3) must(selv_array_reserve(theirs, 500, stream));
        must(selv_array_message(ours, NULL, &out));
        must(selv_array_message(theirs, NULL, &in));
        expect(out.contiguous && out.type == MPI_BYTE && in.contiguous == (trial != 4));
        pass_on(&out, &in);
        expect(holds_line(theirs, 1000L * before() + 1, 37L * 3));
        must(selv_array_release(ours));
        must(selv_array_release(theirs));
    }
}

/* The two boxes lie differently in their rows and tiles. */
static void parts_travel(void) {
    const selv_member members[] = {SELV_MEMBER(cell, u[1]), SELV_MEMBER(cell, corner),
                                   selv_member_at(0, sizeof(cell))};
    for (int trial = 0; trial < 15; trial++) {
        const selv_layout layout = SELV_AOS + trial % 3,
                          other = SELV_AOS + (trial < 9 ? trial / 3 : trial % 3);
        const selv_member member = members[trial < 9 ? 0 : trial / 3 - 2];
        const selv_space space = trial % 2 ? space_for_mpi() : SELV_SPACE_HOST;
        selv_array *const ours = block_of((form){layout, space}, 1000L * rank + 1, 0),
                          *const theirs = block_of((form){other, space}, 7, 2);
        selv_message out = SELV_INIT(selv_message), in = out;
        must(selv_array_message(ours, &SELV_PART(.member = member, .box = &(selv_box){{0, 1}, {35, 3}}),
                                &out));
        must(selv_array_message(theirs, &SELV_PART(.member = member, .box = &(selv_box){{2, 0}, {37, 2}}),
                                &in));
        expect(!out.contiguous);
        pass_on(&out, &in);
        cell *const cells = cells_in(theirs);
        for (int n = 0; n < 37 * 3; n++) {
            cell wanted = cell_of(7 + n);
            const cell sent = cell_of(1000L * before() + 1 + n + 35);
            if (n % 37 >= 2 && n < 74)
                memcpy((char *)&wanted + member.offset, (const char *)&sent + member.offset, member.size);
            expect(same_cell(&cells[n], &wanted));
        }
        free(cells);
        must(selv_array_release(ours));
        must(selv_array_release(theirs));
    }
}

static void a_member_of_soa_is_plain(void) {
    selv_array *const array = line_of((form){SELV_SOA, space_for_mpi()}, rank + 1, 50);
    selv_message ids = SELV_INIT(selv_message);
    int64_t sums[40];
    must(selv_array_message(
        array, &SELV_PART(.member = SELV_MEMBER(cell, id), .box = &(selv_box){{10}, {50}}), &ids));
    expect(ids.contiguous && ids.type == MPI_INT64_T && ids.count == 40);
    MPI_Allreduce(MPI_IN_PLACE, ids.data, ids.count, ids.type, MPI_SUM, MPI_COMM_WORLD);
    must(selv_array_export_member(array, SELV_MEMBER(cell, id), &(selv_box){{10}, {50}}, sums, stream));
    expect(sums[39] == 49L * ranks + ranks * (ranks + 1) / 2);
    must(selv_message_free(&ids));
    must(selv_array_message(array, &SELV_PART(.box = &(selv_box){{3}, {3}}), &ids));
    expect(ids.count == 0);
    refused(selv_array_message(array, &SELV_PART(.box = &(selv_box){{3}, {51}}), &ids), SELV_ERR_ARGUMENT,
            "does not lie within");
    must(selv_array_release(array));
}

static void rows_go_to_all(void) {
    for (int trial = 0; trial < 3; trial++) {
        const selv_member member = trial ? SELV_MEMBER(cell, u) : SELV_WHOLE;
        selv_jagged *const out = rows_between((form){trial ? SELV_SOA : SELV_AOS, space_for_mpi()}, true);
        selv_jagged *const in =
            rows_between((form){trial == 2 ? SELV_SOA : SELV_AOS, space_for_mpi()}, false);
        selv_message from = SELV_INIT(selv_message), to = from;
        int counts[2][8], starts[2][8];
        must(selv_jagged_message_counts(out, member, counts[0], starts[0], &from, stream));
        must(selv_jagged_message_counts(in, member, counts[1], starts[1], &to, stream));
        MPI_Alltoallv(from.data, counts[0], starts[0], from.type, to.data, counts[1], starts[1], to.type,
                      MPI_COMM_WORLD);
        must(selv_message_free(&from));
        must(selv_message_free(&to));
        cell *const cells = cells_in(selv_jagged_flat(in)), *next = cells;
        for (int other = 0; other < ranks; other++) {
            for (int n = 0; n < (other + 2 * rank) % 4; n++) {
                const cell sent = cell_of(100 * other + 10 * rank + 1 + n);
                cell wanted = trial ? cell_of(5000 + n) : sent;
                memcpy(wanted.u, sent.u, sizeof sent.u);
                expect(same_cell(next++, &wanted));
            }
        }
        free(cells);
        must(selv_jagged_message(out, (rank + 1) % ranks, SELV_MEMBER(cell, id), &from, stream));
        must(selv_jagged_message(in, before(), SELV_MEMBER(cell, id), &to, stream));
        pass_on(&from, &to);
        cell *const again = cells_in(selv_jagged_flat(in));
        for (int n = 0; n < counts[1][before()]; n++)
            expect(again[starts[1][before()] + n].id == 100 * before() + 10 * rank + 1 + n);
        free(again);
        if (trial)
            refused(selv_jagged_message_counts(out, SELV_WHOLE, counts[0], starts[0], &from, stream),
                    SELV_ERR_UNAVAILABLE, "not evenly spaced");
        must(selv_jagged_release(out));
        must(selv_jagged_release(in));
    }
}

static void arrays_are_sent_between_forms(void) {
    uint64_t seed = (uint64_t)rank;
    for (int trial = 0; trial < 40; trial++) {
        const int root = trial % ranks;
        const int64_t count = trial % 5 * 300L;
        selv_array *const line =
            line_of(random_form(&seed), 1000L * rank + 1, rank == root ? count : draw(&seed, 0, 900));
        selv_array *const block = block_of(random_form(&seed), 1000L * rank + 1, (int)draw(&seed, 0, 2));
        const bool all = trial / ranks % 2, reached = all || rank == root || before() == root;
        for (selv_array *const *one = (selv_array *const[]){line, block, NULL}; *one; one++) {
            if (all) must(selv_array_broadcast(*one, root, stream));
            if (!all && rank == root) must(selv_array_send(*one, (rank + 1) % ranks, trial, stream));
            if (!all && before() == root) must(selv_array_receive(*one, root, trial, stream));
        }
        expect(!reached ||
               (holds_line(line, 1000L * root + 1, count) && holds_line(block, 1000L * root + 1, 37L * 3)));
        must(selv_array_release(line));
        must(selv_array_release(block));
    }
}

static void jagged_arrays_bring_their_rows(void) {
    uint64_t seed = 50 + (uint64_t)rank;
    for (int trial = 0; trial < 16; trial++) {
        const form as = random_form(&seed);
        const bool spare = trial % 2, all = trial / 2 % 2;
        selv_jagged *jagged = NULL;
        int64_t sizes[11], dropped = -1;
        must(selv_jagged_create(ctx,
                                &SELV_ROWS(.count = rank ? trial : 11, .each = rank ? 3 : 15, .empty = 1),
                                &SELV_ARRAY(.record = &cell_record, .layout = as.layout,
                                            .space = rank ? as.space : SELV_SPACE_DEVICE),
                                &jagged));
        if (!rank) must(append_items(stream, selv_range_1d(110), jagged));
        if (!rank && !spare) must(selv_jagged_compact(jagged, stream));
        if (all) must(selv_jagged_broadcast(jagged, 0, stream));
        if (!all && rank < 2)
            must(rank ? selv_jagged_receive(jagged, 0, 5, stream) : selv_jagged_send(jagged, 1, 5, stream));
        if (all || rank < 2) {
            selv_box row;
            cell last;
            must(selv_jagged_sizes(jagged, sizes, stream));
            must(selv_jagged_overflow(jagged, &dropped, stream));
            must(selv_jagged_row(jagged, 9, &row, stream));
            must(selv_array_get(selv_jagged_flat(jagged), &(int64_t){row.hi[0] - 1}, &last, stream));
            expect(sizes[0] == 10 && sizes[2] == 0 && sizes[9] == 15 && dropped == 25 &&
                   row.lo[0] == (spare ? 135 : 70));
            expect(last.id * last.id % 11 == 9 && last.u[2] == (double)last.id);
        }
        must(selv_jagged_release(jagged));
    }
}

static void both_ends_hear_of_a_fault(void) {
    selv_array *const block = block_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, 0),
                      *const line = line_of((form){SELV_AOS, SELV_SPACE_DEVICE}, 1, 5 + rank);
    selv_array *numbers = NULL, *slice = NULL;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {5}), &numbers));
    must(selv_array_slice(line, &(selv_box){{0}, {2}}, &slice));
    if (rank < 2) {
        refused(rank ? selv_array_receive(line, 0, 0, stream) : selv_array_send(numbers, 1, 0, stream),
                SELV_ERR_MISMATCH, "another record");
        refused(rank ? selv_array_receive(block, 0, 0, stream) : selv_array_send(line, 1, 0, stream),
                SELV_ERR_MISMATCH, "37 cells on axis 0, but rank 0 sends 5");
        refused(rank ? selv_array_receive(line, 0, 0, stream) : selv_array_send(NULL, 1, 0, stream),
                SELV_ERR_ARGUMENT, "array is NULL");
        refused(rank ? selv_array_receive(line, 0, 0, stream) : selv_array_send(line, 1, 0, stream),
                SELV_ERR_STATE, "in use by a slice");
    }
    refused(selv_array_send(line, rank, 0, stream), SELV_ERR_ARGUMENT, "this rank");
    refused(selv_array_send(line, before(), -1, stream), SELV_ERR_ARGUMENT, "tag is -1");
    refused(selv_array_broadcast(block, rank, stream), SELV_ERR_MISMATCH, "root");
    must(selv_array_release(slice));
    refused(selv_array_broadcast(rank == ranks - 1 ? numbers : line, 0, stream), SELV_ERR_MISMATCH,
            "another record");
    expect(holds_line(block, 1, 37L * 3) && holds_line(line, 1, 5 + rank));
    must(selv_array_release(block));
    must(selv_array_release(line));
    must(selv_array_release(numbers));
}

static void reductions_span_the_ranks(void) {
    selv_array *const array =
        line_of((form){SELV_AOS + rank % 3, SELV_SPACE_DEVICE}, 10L * rank + 1, rank ? 10 : 0);
    selv_reduction r[] = {{.member = SELV_MEMBER(cell, id), .op = SELV_OP_MIN},
                          {.member = SELV_MEMBER(cell, id), .op = SELV_OP_MAX},
                          {.member = SELV_MEMBER(cell, rho), .op = SELV_OP_SUM}};
    double sum = 0;
    for (int id = 11; id <= 10 * ranks; id++) sum += cell_of(id).rho;
    must(selv_array_reduce_mpi(array, NULL, r, 3, stream));
    expect(r[0].integer == 11 && r[1].integer == 10L * ranks && r[2].real == sum);
    refused(selv_array_reduce_mpi(array, NULL, r + !rank, 2, stream), SELV_ERR_MISMATCH, "the reductions");
    refused(selv_array_reduce_mpi(array, NULL, r, 3, rank ? stream : NULL), SELV_ERR_ARGUMENT,
            "stream is NULL");
    refused(selv_array_broadcast(array, 0, rank ? stream : NULL), SELV_ERR_ARGUMENT, "stream is NULL");
    refused(selv_array_reduce_mpi(rank ? array : NULL, NULL, r, 3, stream), SELV_ERR_ARGUMENT,
            "array is NULL");
    must(selv_array_release(array));
}

/* Its count of bytes does not fit an int. The marks lie at the joints of the datatype and of the pieces. */
static void more_than_2_gib(void) {
    const int64_t length = (INT64_C(1) << 30) + 5,
                  marks[] = {0, (1 << 24) - 1, 1 << 24, 1 << 29, (1 << 30) - 1, 1 << 30, length - 1};
    const selv_space space = space_for_mpi() == SELV_SPACE_DEVICE ? SELV_SPACE_DEVICE : SELV_SPACE_HOST;
    selv_array *array = NULL;
    selv_message all = SELV_INIT(selv_message);
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &two_bytes_record, .extent = {length}, .layout = SELV_AOS,
                                       .space = space, .contents = SELV_CONTENTS_UNSET),
                           &array));
    for (uint8_t round = 0; round < 2; round++) {
        for (size_t m = 0; m < LENGTH(marks); m++)
            must(selv_array_set(array, &marks[m], &(two_bytes){round, (uint8_t)(rank ? 99 : m)}, stream));
        must(selv_array_message(array, NULL, &all));
        expect(all.contiguous);
        if (round)
            must(rank ? selv_array_receive(array, 0, 0, stream) : selv_array_send(array, 1, 0, stream));
        if (!round && !rank) MPI_Send(all.data, all.count, all.type, 1, 0, MPI_COMM_WORLD);
        if (!round && rank) MPI_Recv(all.data, all.count, all.type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        must(selv_message_free(&all));
        for (size_t m = 0; m < LENGTH(marks); m++) {
            two_bytes got;
            must(selv_array_get(array, &marks[m], &got, stream));
            expect(got.low == round && got.high == m);
        }
    }
    must(selv_array_release(array));
}

static void several_pieces_change_layout(void) {
    enum { COUNT = 900000 };
    selv_array *const array =
        line_of((form){rank ? SELV_AOSOA : SELV_SOA, SELV_SPACE_DEVICE}, 1, rank ? 0 : COUNT);
    must(selv_array_broadcast(array, 0, stream));
    expect(holds_line(array, 1, COUNT));
    must(selv_array_release(array));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    const bool roomy = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) > INT64_C(10) << 30;
    test(whole_arrays_are_contiguous,
         "a whole array is one contiguous message, and matches one with more room");
    test(parts_travel, "a box of a member travels, and one scalar between any two layouts");
    test(a_member_of_soa_is_plain, "a member of SoA is a plain buffer that MPI can reduce");
    test(rows_go_to_all, "a jagged array gives the arguments of MPI_Alltoallv, and each row a message");
    test(arrays_are_sent_between_forms,
         "arrays are sent and broadcast between all layouts and spaces, at any length");
    test(jagged_arrays_bring_their_rows, "a jagged array of unknown size arrives with its rows");
    test(both_ends_hear_of_a_fault, "a transfer that cannot work fails at both ends, and changes nothing");
    test(reductions_span_the_ranks, "reductions span the ranks, empty ones too");
    test_if(ranks == 2, "on two ranks", several_pieces_change_layout,
            "an array of several pieces is broadcast to another layout");
    test_if(ranks == 2 && roomy && (backend_is("cpu") || selv_stream_native(stream)),
            "on two ranks with 10 GiB, and not simulated", more_than_2_gib,
            "more than 2 GiB travel as one message, and as a whole array");
    return done();
}
