/* Buffers for the program's own MPI calls, in every layout and space. It needs two to eight ranks. */
#include "support/cells.h"

#include <selvage/mpi.h>

enum { NI = 37, NJ = 3, CELLS = NI * NJ, MOST_RANKS = 8 };

#define ID SELV_MEMBER(cell, id)
#define U SELV_MEMBER(cell, u)

static selv_array *block_of(form as, int64_t first, int ghost) {
    cell *const cells = cells_from(first, CELLS);
    selv_array *array = NULL;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .extent = {NI, NJ}, .ghost = {ghost},
                                       .layout = as.layout, .space = as.space, .structs = cells),
                           &array));
    free(cells);
    return array;
}

static selv_mpi_buffer open_buffer(selv_array *array, selv_member member, const selv_box *box,
                                   selv_mpi_use use) {
    selv_mpi_buffer buffer;
    must(selv_array_open_buffer(array, &SELV_MPI_BUFFER(.member = member, .box = box, .use = use), &buffer,
                                stream));
    return buffer;
}

/* The cell `number`, with one member from the cell `other`. */
static cell blend(int64_t number, selv_member member, int64_t other) {
    cell ours = cell_of(number);
    const cell theirs = cell_of(other);
    memcpy((char *)&ours + member.offset, (const char *)&theirs + member.offset, member.size);
    return ours;
}

/* The two boxes lie differently in their rows and tiles, unless they are the owned cells. */
static void pass_on(form from, form to, selv_member member, bool boxed) {
    selv_array *const ours = block_of(from, 1000L * rank + 1, 0), *const theirs =
                                                                      block_of(to, 7, boxed ? 2 : 0);
    selv_mpi_buffer out =
        open_buffer(ours, member, boxed ? &(selv_box){{0, 1}, {NI - 2, 3}} : NULL, SELV_MPI_SEND);
    selv_mpi_buffer in =
        open_buffer(theirs, member, boxed ? &(selv_box){{2, 0}, {NI, 2}} : NULL, SELV_MPI_RECEIVE);
    MPI_Sendrecv(out.data, out.count, out.type, rank_above(), 0, in.data, in.count, in.type, rank_below(), 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    must(selv_mpi_buffer_close(&out, stream));
    must(selv_mpi_buffer_close(&in, stream));
    cell *const cells = cells_in(theirs);
    for (int n = 0; n < CELLS; n++) {
        const bool reached = !boxed || (n % NI >= 2 && n < 2 * NI);
        const int64_t sent = 1000L * rank_below() + 1 + n + (boxed ? NI - 2 : 0);
        const cell wanted = blend(7 + n, member, reached ? sent : 7 + n);
        expect(same_cell(&cells[n], &wanted));
    }
    free(cells);
    must(selv_array_release(ours));
    must(selv_array_release(theirs));
}

/* Each form sends to each layout, and the members, boxes and receiving spaces take turns. */
static void values_travel_between_any_forms(void) {
    const selv_member members[] = {selv_member_at(0, sizeof(cell)), U, ID, SELV_MEMBER(cell, corner[1]),
                                   SELV_MEMBER(cell, tensor)};
    uint64_t seed = 3;
    size_t trial = 0;
    EACH_FORM(from) {
        for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++, trial++)
            pass_on(from, (form){layout, random_form(&seed).space}, members[trial % LENGTH(members)],
                    trial % 2);
    }
}

static void mpi_reduces_any_form(void) {
    EACH_FORM(as) {
        const form own = {(selv_layout)(SELV_AOS + (as.layout + rank) % 3), as.space};
        selv_array *const array = block_of(own, 1000L * rank + 1, rank % 2);
        selv_mpi_buffer u = open_buffer(array, U, NULL, SELV_MPI_ANY_CALL);
        selv_mpi_buffer ids = open_buffer(array, ID, NULL, SELV_MPI_ANY_CALL);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(MPI_IN_PLACE, u.data, u.count, u.type, MPI_MAX, MPI_COMM_WORLD, &request);
        MPI_Allreduce(MPI_IN_PLACE, ids.data, ids.count, ids.type, MPI_SUM, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        must(selv_mpi_buffer_close(&ids, stream));
        must(selv_mpi_buffer_close(&u, stream));
        cell *const cells = cells_in(array);
        for (int n = 0; n < CELLS; n++) {
            cell wanted = cell_of(1000L * rank + 1 + n);
            wanted.id = 0;
            for (int other = 0; other < ranks; other++) {
                const cell theirs = cell_of(1000L * other + 1 + n);
                wanted.id += theirs.id;
                for (int c = 0; c < 3; c++) wanted.u[c] = selv_maximum(wanted.u[c], theirs.u[c]);
            }
            expect(same_cell(&cells[n], &wanted));
        }
        free(cells);
        must(selv_array_release(array));
    }
}

static bool has_type(selv_array *array, selv_member member, MPI_Datatype type, int per_cell) {
    selv_mpi_buffer buffer = open_buffer(array, member, NULL, SELV_MPI_SEND);
    int size = 0;
    MPI_Type_size(buffer.type, &size);
    const bool right = (type == MPI_DATATYPE_NULL ? size == sizeof(cell) : buffer.type == type) &&
                       buffer.count_per_cell == per_cell && buffer.count == per_cell * length_of(array);
    must(selv_mpi_buffer_close(&buffer, stream));
    return right;
}

static void types_are_predefined(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        selv_array *const array = line_of((form){layout, SELV_SPACE_DEVICE}, 1, layout == SELV_SOA ? 0 : 5);
        expect(has_type(array, U, MPI_DOUBLE, 3) && has_type(array, ID, MPI_INT64_T, 1));
        expect(has_type(array, SELV_MEMBER(cell, corner), MPI_FLOAT, 4));
        expect(has_type(array, SELV_MEMBER(cell, tensor), MPI_INT16_T, 6));
        expect(has_type(array, SELV_MEMBER(cell, flag), MPI_UINT8_T, 1));
        expect(has_type(array, SELV_WHOLE, MPI_DATATYPE_NULL, 1));
        must(selv_array_release(array));
    }
}

static bool is_in_place(selv_array *array, selv_member member, const selv_box *box, selv_mpi_use use) {
    selv_mpi_buffer buffer = open_buffer(array, member, box, use);
    const bool inside = (uintptr_t)buffer.data - (uintptr_t)about(array).data < about(array).bytes;
    int takes = 0;
    must(selv_mpi_takes(ctx, buffer.data, &takes));
    expect(takes && inside == buffer.in_place);
    must(selv_mpi_buffer_close(&buffer, stream));
    return inside;
}

static void nothing_is_copied_needlessly(void) {
    const selv_box row = {{0, 1}, {NI, 2}}, start_of_tile = {{0, 0}, {4, 1}};
    EACH_FORM(as) {
        selv_array *const plain = block_of(as, 1, 0), *const padded = block_of(as, 1, 1);
        const bool aos = as.layout == SELV_AOS, soa = as.layout == SELV_SOA;
        int takes = 0;
        must(selv_mpi_takes(ctx, about(plain).data, &takes));
        const bool reduces = as.space <= SELV_SPACE_PINNED || ctx_info.host_memory;
        expect(is_in_place(plain, SELV_WHOLE, NULL, SELV_MPI_SEND) == (aos && takes));
        expect(is_in_place(plain, ID, NULL, SELV_MPI_RECEIVE) == (soa && takes));
        expect(is_in_place(plain, ID, NULL, SELV_MPI_ANY_CALL) == (soa && reduces));
        expect(is_in_place(padded, aos ? SELV_WHOLE : ID, &row, SELV_MPI_SEND) == ((aos || soa) && takes));
        expect(!is_in_place(padded, aos ? SELV_WHOLE : ID, NULL, SELV_MPI_SEND));
        expect(!is_in_place(plain, U, &start_of_tile, SELV_MPI_SEND));
        must(selv_array_release(plain));
        must(selv_array_release(padded));
    }
}

static void adopted_memory_is_put_in_order(void) {
    double values[2][3] = {{0, 2, 4}, {1, 3, 5}};
    for (selv_order order = SELV_ORDER_FORTRAN; order <= SELV_ORDER_C; order++) {
        selv_array *array = NULL;
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &selv_f64_record, .extent = {2, 3},
                                           .space = SELV_SPACE_HOST,
                                           .adopt = &SELV_ADOPTION(.buffers = &(selv_buffer){.data = values},
                                                                   .count = 1, .order = order)),
                               &array));
        selv_mpi_buffer buffer = open_buffer(array, SELV_WHOLE, NULL, SELV_MPI_ANY_CALL);
        double *const data = buffer.data;
        expect((data == values[0]) == (order == SELV_ORDER_FORTRAN) && buffer.type == MPI_DOUBLE);
        for (int n = 0; order == SELV_ORDER_C && n < 6; n++) expect(data[n]++ == n);
        must(selv_mpi_buffer_close(&buffer, stream));
        must(selv_array_release(array));
    }
    expect(values[0][2] == 5 && values[1][0] == 2);
}

/* The receive is shorter than its buffer. On `strict` the fill runs only if something waits for it. */
static void the_rest_of_a_buffer_is_kept(void) {
    EACH_FORM(as) {
        selv_array *const array = line_of(as, 1, NI);
        int64_t ids[NI];
        must(selv_array_fill(array, &SELV_PART(.member = ID), &(int64_t){-1}, stream));
        selv_mpi_buffer in = open_buffer(array, ID, NULL, SELV_MPI_RECEIVE);
        MPI_Sendrecv(&(int64_t){rank}, 1, MPI_INT64_T, rank_above(), 0, in.data, in.count, in.type,
                     rank_below(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        must(selv_mpi_buffer_close(&in, stream));
        must(selv_array_export_member(array, ID, NULL, ids, stream));
        for (int n = 0; n < NI; n++) expect(ids[n] == (n ? -1 : rank_below()));
        must(selv_array_release(array));
    }
}

/* One side or the other has spare room in its rows. */
static void send_rows_to_all(form from, form to, selv_member member) {
    selv_jagged *const ours = rows_between(from, true), *const theirs = rows_between(to, false);
    int counts[2][MOST_RANKS], starts[2][MOST_RANKS];
    selv_mpi_buffer out, in;
    must(selv_jagged_make_room(rank % 2 ? ours : theirs, 2, stream));
    must(selv_jagged_open_buffer(ours, &SELV_MPI_BUFFER(.member = member, .use = SELV_MPI_SEND), counts[0],
                                 starts[0], &out, stream));
    must(selv_jagged_open_buffer(theirs, &SELV_MPI_BUFFER(.member = member, .use = SELV_MPI_RECEIVE),
                                 counts[1], starts[1], &in, stream));
    MPI_Alltoallv(out.data, counts[0], starts[0], out.type, in.data, counts[1], starts[1], in.type,
                  MPI_COMM_WORLD);
    refused(selv_jagged_compact(theirs, stream), SELV_ERR_STATE, "an open MPI buffer");
    must(selv_mpi_buffer_close(&out, stream));
    must(selv_mpi_buffer_close(&in, stream));
    must(selv_jagged_compact(theirs, stream));
    cell *const cells = cells_in(selv_jagged_flat(theirs)), *next = cells;
    for (int other = 0; other < ranks; other++) {
        for (int n = 0; n < cells_between(other, rank); n++) {
            const cell wanted = blend(5000 + n, member, 100 * other + 10 * rank + 1 + n);
            expect(same_cell(next++, &wanted));
        }
    }
    free(cells);
    must(selv_jagged_release(ours));
    must(selv_jagged_release(theirs));
}

static void rows_go_to_all(void) {
    const selv_member members[] = {selv_member_at(0, sizeof(cell)), U, ID};
    uint64_t seed = (uint64_t)rank;
    EACH_FORM(as) send_rows_to_all(as, random_form(&seed), members[(as.layout + as.space) % 3]);
}

static void an_open_buffer_holds_its_array(void) {
    selv_array *const array = line_of((form){SELV_AOS, pinned_or(SELV_SPACE_HOST)}, 1, NI);
    selv_mpi_buffer buffer = open_buffer(array, SELV_WHOLE, NULL, SELV_MPI_ANY_CALL), never_opened = {0};
    refused(selv_array_resize(array, (int64_t[]){999}, stream), SELV_ERR_STATE, "an open MPI buffer");
    refused(selv_array_convert(array, SELV_SOA, stream), SELV_ERR_STATE, "an open MPI buffer");
    must(selv_mpi_buffer_close(&buffer, stream));
    must(selv_mpi_buffer_close(&buffer, stream));
    must(selv_mpi_buffer_close(&never_opened, stream));
    must(selv_array_convert(array, SELV_SOA, stream));
    buffer = open_buffer(array, SELV_WHOLE, NULL, SELV_MPI_ANY_CALL);
    must(selv_array_release(array));
    expect(has_live_blocks(ctx) && is_cell(buffer.data, 1));
    must(selv_mpi_buffer_close(&buffer, stream));
    expect(!has_live_blocks(ctx));
}

static void a_send_buffer_is_not_copied_back(void) {
    selv_array *const array = line_of((form){SELV_AOS, pinned_or(SELV_SPACE_HOST)}, 1, NI);
    selv_mpi_buffer buffer = open_buffer(array, ID, NULL, SELV_MPI_SEND);
    *(int64_t *)buffer.data = 99;
    const selv_status status = selv_mpi_buffer_close(&buffer, stream);
    if (backend_is("strict")) refused(status, SELV_ERR_STATE, "it was opened with SELV_MPI_SEND");
    expect(holds_line(array, 1, NI) && about(array).references == 1);
    must(selv_array_release(array));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(values_travel_between_any_forms, "a member of a box travels between any two layouts and spaces");
    test(mpi_reduces_any_form,
         "MPI reduces a member in any space, though the ranks differ in layout and ghosts");
    test(types_are_predefined,
         "scalars of one type have MPI's own datatype, and a mixed record is one item a cell");
    test(nothing_is_copied_needlessly, "a buffer is in place just where the order and the MPI allow");
    test(adopted_memory_is_put_in_order, "adopted memory in C's order is given to MPI with axis 0 fastest");
    test(the_rest_of_a_buffer_is_kept, "a buffer follows queued work, and keeps what MPI leaves alone");
    test(rows_go_to_all, "jagged arrays of any layouts, with spare room too, serve MPI_Alltoallv");
    test(an_open_buffer_holds_its_array,
         "an open buffer keeps its array alive and in place, and may be closed twice");
    test(a_send_buffer_is_not_copied_back,
         "a buffer for sending is not copied back, and strict reports a write to it");
    return done();
}
