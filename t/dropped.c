/* The count of appends that found no room, through every call that changes a jagged array. It needs two
 * ranks. */
#include "support/cells.h"

#include <selvage/mpi.h>

/* Of 110 items, five rows are offered 20 each. */
enum { ROWS = 11, ROOM = 15, ITEMS = 110, LOST = 25 };

static selv_jagged *overfilled(void) {
    selv_jagged *jagged = NULL;
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = ROWS, .each = ROOM, .empty = 1),
                            &SELV_ARRAY(.record = &cell_record), &jagged));
    must(append_items(stream, selv_range_1d(ITEMS), jagged));
    return jagged;
}

static int64_t dropped_by(const selv_jagged *jagged) {
    int64_t dropped = -1;
    must(selv_jagged_overflow(jagged, &dropped, stream));
    return dropped;
}

static selv_status compact(selv_jagged *jagged) {
    return selv_jagged_compact(jagged, stream);
}

static selv_status convert(selv_jagged *jagged) {
    return selv_jagged_convert(jagged, SELV_AOSOA, stream);
}

static selv_status make_room(selv_jagged *jagged) {
    return selv_jagged_make_room(jagged, 1, stream);
}

static selv_status exchange(selv_jagged *jagged) {
    selv_plan *plan = NULL;
    must(selv_plan_create_owners(ctx,
                                 &SELV_OWNERS(.ghost_count = 1, .ranks = (int[]){rank_above()},
                                              .indices = (int64_t[]){1}, .first = ROWS),
                                 &plan));
    const selv_status status = selv_jagged_exchange(jagged, plan, stream);
    must(selv_plan_destroy(plan));
    return status;
}

static selv_status clear(selv_jagged *jagged) {
    return selv_jagged_clear(jagged, stream);
}

static selv_status reshape(selv_jagged *jagged) {
    return selv_jagged_reshape(jagged, &SELV_ROWS(.count = ROWS, .each = ROOM, .empty = 1), stream);
}

typedef selv_status change(selv_jagged *);

static void no_call_forgets_an_unreported_loss(void) {
    change *const changes[] = {compact, convert, exchange, clear, reshape, make_room};
    /* Making room is itself an answer to the loss, so it only comes second. */
    for (size_t first = 0; changes[first] != make_room; first++) {
        for (size_t second = 0; second < LENGTH(changes); second++) {
            selv_jagged *const jagged = overfilled(), *clone = NULL;
            must(changes[first](jagged));
            must(changes[second](jagged));
            must(selv_jagged_clone(jagged, &SELV_CLONE(.space = SELV_SPACE_HOST), &clone));
            expect(dropped_by(clone) == LOST && dropped_by(jagged) == LOST);
            must(selv_jagged_release(clone));
            must(selv_jagged_release(jagged));
        }
    }
}

static void emptying_forgets_what_was_reported(void) {
    for (int trial = 0; trial < 2; trial++) {
        change *const empty = trial ? clear : reshape;
        selv_jagged *const jagged = overfilled();
        expect(dropped_by(jagged) == LOST);
        must(append_items(stream, selv_range_1d(2), jagged)); /* the row 0 has room, and the row 1 has none */
        must(empty(jagged));
        expect(dropped_by(jagged) == 1);
        must(compact(jagged));
        expect(dropped_by(jagged) == 1);
        must(empty(jagged));
        expect(dropped_by(jagged) == 0);
        must(selv_jagged_release(jagged));
    }
}

static void room_and_a_second_try_lose_nothing(void) {
    selv_jagged *const jagged = overfilled();
    must(make_room(jagged));
    must(clear(jagged));
    must(append_items(stream, selv_range_1d(ITEMS), jagged));
    must(compact(jagged));
    expect(dropped_by(jagged) == 0 && length_of(selv_jagged_flat(jagged)) == ITEMS);
    must(selv_jagged_release(jagged));
}

static void full_rows_cannot_tell_what_they_need(void) {
    selv_jagged *jagged = NULL;
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = ROWS, .each = 1), &SELV_ARRAY(.record = &cell_record),
                            &jagged));
    must(append_items(stream, selv_range_1d(ITEMS), jagged));
    must(selv_jagged_make_room(jagged, 1, stream));
    must(selv_jagged_clear(jagged, stream));
    expect(dropped_by(jagged) == ITEMS);
    must(selv_jagged_release(jagged));
}

static void unused_places_are_no_elements(void) {
    selv_jagged *jagged = NULL;
    selv_reduction ends[] = {{.op = SELV_OP_MIN}, {.op = SELV_OP_SUM}};
    must(selv_jagged_create(
        ctx, &SELV_ROWS(.count = 2, .each = 2),
        &SELV_ARRAY(.record = &selv_i32_record, .extent = {4}, .structs = (int32_t[]){4, 3, 2, 1}), &jagged));
    must(selv_jagged_make_room(jagged, 3, stream));
    selv_array *const flat = selv_jagged_flat(jagged);
    must(selv_array_fill(flat, &SELV_PART(.box = &(selv_box){{2}, {5}}), &(int32_t){-100}, stream));
    must(selv_array_reduce_mpi(flat, NULL, ends, 2, stream));
    expect(ends[0].integer == 1 && ends[1].integer == 10L * ranks);
    refused(selv_array_sort(flat, SELV_WHOLE, NULL, stream), SELV_ERR_STATE, "selv_jagged_compact()");
    must(selv_jagged_compact(jagged, stream));
    must(selv_array_sort(flat, SELV_WHOLE, NULL, stream));
    must(selv_jagged_release(jagged));
}

static void a_receiver_adds_its_own_loss(void) {
    for (int trial = 0; trial < 4; trial++) {
        const bool reported = trial % 2;
        selv_jagged *const jagged = overfilled();
        if (reported) expect(dropped_by(jagged) == LOST);
        must(trial >= 2 ? selv_jagged_broadcast(jagged, 0, stream)
             : rank     ? selv_jagged_receive(jagged, 0, 0, stream)
                        : selv_jagged_send(jagged, 1, 0, stream));
        if (rank) must(clear(jagged));
        expect(dropped_by(jagged) == (rank && !reported ? 2 * LOST : LOST));
        must(selv_jagged_release(jagged));
    }
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(no_call_forgets_an_unreported_loss,
         "no two calls forget dropped appends that have not been reported");
    test(emptying_forgets_what_was_reported, "clearing and reshaping forget just those that have been");
    test(room_and_a_second_try_lose_nothing,
         "after making room, clearing and filling again, none is dropped");
    test(full_rows_cannot_tell_what_they_need, "making room in full rows does not settle their loss");
    test(unused_places_are_no_elements,
         "a reduction of the flat array skips the unused places of rows, and a sort is refused");
    test(a_receiver_adds_its_own_loss,
         "a receiver has the sender's count, and its own unless that was reported");
    return done();
}
