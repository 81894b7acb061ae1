/* What travels in an exchange: the picked scalars of its arrays, laid out in messages and moves. */
#ifndef SELVI_EXCHANGE_CARGO_H
#define SELVI_EXCHANGE_CARGO_H

#include "exchange/plan.h"
#include "move/mover.h"

/* Scalars of one array that are wanted on the same sides. */
typedef struct selvi_item {
    uint32_t array;
    selvi_run run;
    selv_sides sides;
} selvi_item;

typedef SELVI_LIST(selvi_item) selvi_items;

selv_status selvi_items_pick(selv_array *const *arrays, size_t count, const selv_exchange_options *options,
                             selvi_items *items);

enum { SELVI_OUT, SELVI_IN, SELVI_WAYS };

/* Where a peer's messages lie in the two buffers. For the rank itself, only the bytes have a meaning. */
typedef struct selvi_peer {
    int rank;
    int64_t at[SELVI_WAYS], bytes[SELVI_WAYS];
} selvi_peer;

typedef SELVI_LIST(selvi_peer) selvi_peers;

/* In the pieces, the arrays' slots come in order, and then that of the way's buffer. */
typedef struct selvi_cargo {
    selvi_peers peers;
    int64_t bytes[SELVI_WAYS];
    selvi_pieces pieces[SELVI_WAYS];
    /* Periodic copies within the rank. In reverse they are among the incoming pieces instead, because each
     * cell is folded by one thread of one launch. */
    selvi_pieces local;
} selvi_cargo;

/* `cargo` comes zeroed, and is to be finished even if this fails. */
selv_status selvi_cargo_load(const selv_plan *plan, selv_array *const *arrays, size_t count,
                             const selvi_items *items, bool reverse, selvi_cargo *cargo);
void selvi_cargo_finish(selvi_cargo *cargo);

#endif
