/* Moves between two sets of buffers: by the mover's table, by a transpose, or element by element. */
#ifndef SELVI_MOVE_COPY_H
#define SELVI_MOVE_COPY_H

#include "move/mover.h"
#include "move/runner.h"

/* Records in memory. There is a span for each of the storage's slots. */
typedef struct selvi_records {
    const selvi_storage *storage;
    const selv_span *spans;
} selvi_records;

/* The scalars of a record's runs that lie in a member. */
typedef struct selvi_scalars {
    const selvi_run *runs;
    size_t count;
    selv_member member;
} selvi_scalars;

/* If `*rest` is used up, moves on to the next run that has any of the scalars. False at the end. */
bool selvi_scalars_next(selvi_scalars *scalars, selvi_run *rest);

/* A move that is kept for the next copy from a storage like `from`, over the same box. All zero is none. */
typedef struct selvi_kept_move {
    selvi_storage from;
    selv_box box;
    selvi_move move;
} selvi_kept_move;

/* Copies a box that has the same indices on both sides. The scalars' runs cover the whole record. `kept` may
 * be NULL. */
selv_status selvi_copy_box(selvi_runner *runner, selvi_records to, selvi_records from, selvi_scalars scalars,
                           const selv_box *box, selvi_kept_move *kept);

/* The first scalar of a run, from the cell `at`. */
static inline selv_column selvi_records_column(selvi_records records, selvi_run run, const int64_t at[]) {
    selvi_slot_column stored = selvi_stored_column(records.storage, 0, run, at);
    stored.column.base = (char *)records.spans[stored.slot].start + stored.offset;
    return stored.column;
}

/* A dense list of numbers, as a column. */
static inline selv_column selvi_list_column(const void *start, selv_type type) {
    const int64_t size = selvi_type_size(type);
    return (selv_column){.base = (char *)start,
                         .stride = {1},
                         .lane = size,
                         .tile = SELV_TILE * size,
                         .step = size,
                         .type = type};
}

/* `value` has the member's bytes; NULL is zeros. */
selv_status selvi_map_fill(selvi_runner *runner, selvi_records to, selvi_scalars scalars, const selv_box *box,
                           const void *value);

/* Pairs as many scalars on each side, and changes their types. */
selv_status selvi_map_convert(selvi_runner *runner, selvi_records to, selvi_scalars to_scalars,
                              selvi_records from, selvi_scalars from_scalars, const selv_box *box);
selv_status selvi_map_column(selvi_runner *runner, selv_column to, selv_column from, int64_t count);

#endif
