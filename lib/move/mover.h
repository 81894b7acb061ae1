/* The mover: pieces are planned once into a table, which then runs as one launch. */
#ifndef SELVI_MOVE_MOVER_H
#define SELVI_MOVE_MOVER_H

#include "memory/allocator.h"
#include "move.h"
#include "move/storage.h"

/* One run of scalars over one box, which is in the destination's indices and is not empty. */
typedef struct selvi_piece {
    selvi_run run;
    selv_box box;
    selvi_slot_column to, from;
    uint32_t target; /* which of an array's many boxes it writes */
    uint32_t group;  /* the groups run in order, and on a GPU the pieces of one run side by side */
    bool transposes; /* the two sides have different fastest axes */
} selvi_piece;

typedef SELVI_LIST(selvi_piece) selvi_pieces;

/* All zero is a move that does nothing. */
typedef struct selvi_move {
    selv_allocator *allocator; /* that holds the table; NULL if the host runs it */
    char *table;
    size_t more_at, tasks_at; /* where the table's later parts start; 0 if it has none */
    uint32_t tasks, task_words;
    selv_op op;
    bool bulky;
    uint64_t streams; /* that have run it */
} selvi_move;

/* The most words that a segment may span; tests plan with less. */
#define SELVI_MOVE_SPAN ((int64_t)INT32_MAX)

/*
 * With SELV_OP_REPLACE no two pieces write the same scalar. With another operator they may, and are then
 * combined in the order of the list; pieces that share a scalar must have the same run. A `lasting` move will
 * run often, and gets more planning.
 */
selv_status selvi_move_plan(const selvi_pieces *pieces, selv_op op, int64_t span, bool lasting,
                            selv_allocator *allocator, selvi_move *move);

/* For the planner: rewrites the table of a copy, while it is on the host, to one that suits a GPU alone. */
selv_status selvi_move_schedule(selvi_move *move, const uint32_t *group_of_segment, size_t *bytes);

/* `buffers` are the slots. With a NULL stream, the host runs a move that was planned with no allocator. */
selv_status selvi_move_run(selvi_move *move, selv_stream *stream, const selv_span *buffers, size_t count);

/* The move may still be queued. */
void selvi_move_destroy(selvi_move *move);

/* Runs the tasks `part->lo[0]` to `part->hi[0]` of a selvi_move_arguments. */
void selvi_move_on_host(const void *arguments, const selv_box *part);

#endif
