/* What travels in an exchange: the picked scalars of its arrays, laid out in messages and moves. */
#ifndef SELVI_EXCHANGE_PACKER_H
#define SELVI_EXCHANGE_PACKER_H

#include "move/entries.h"
#include "plan/plan.h"

/* Scalars of one array that are wanted on the same sides. */
typedef struct selvi_item {
    uint32_t array;
    selvi_run run;
    selv_sides sides;
} selvi_item;

typedef SELVI_LIST(selvi_item) selvi_items;

selv_status selvi_items_pick(selv_array *const *arrays, size_t count, const selv_exchange_options *options,
                             selvi_items *items);

/* The slots of a move are the arrays', and then these. Going out, each linked peer has a window of its own.
 */
enum {
    SELVI_SLOT_MPI,
    SELVI_SLOT_LOOP,
    SELVI_SLOT_WINDOW,
    SELVI_MOST_LINKS = 64,
    SELVI_BUFFER_SLOTS = SELVI_SLOT_WINDOW + SELVI_MOST_LINKS
};

/* All about an exchange that does not depend on its transports. */
typedef struct selvi_exchange_spec {
    selv_plan *plan;
    selvi_items items;
    selv_op reverse;
    bool on_host, buffer_self;
    bool shifted[SELV_MAX_EXCHANGE_ARRAYS]; /* whether each array has positions that a ghost plan shifts */
    bool any_shifted;
    size_t count, slot_count;
    selv_array *arrays[SELV_MAX_EXCHANGE_ARRAYS];
    selv_span slots[SELV_MAX_EXCHANGE_ARRAYS + SELVI_BUFFER_SLOTS];
} selvi_exchange_spec;

/* Where a message lies. One that is in place is never packed or unpacked, and its slot is an array's. */
typedef struct selvi_berth {
    bool in_place;
    uint32_t slot; /* else counted from SELVI_SLOT_MPI */
    int64_t offset, bytes;
} selvi_berth;

typedef struct selvi_peer {
    int rank;
    selv_transport transport;
    selvi_berth berths[SELVI_DIRECTIONS];
    selvi_ipc_mapping *mapping; /* of its window */
    char *reason;               /* why it could not be linked, if that was tried */
} selvi_peer;

typedef SELVI_LIST(selvi_peer) selvi_peers;

/* The head is the start of the packing, whose copy to pinned memory overlaps the rest. */
typedef enum selvi_step {
    SELVI_STEP_HEAD,
    SELVI_STEP_PACK,
    SELVI_STEP_SELF,
    SELVI_STEP_UNPACK,
    SELVI_STEPS
} selvi_step;

/* The buffers of each way, in rounds that are even and odd. */
typedef struct selvi_hold {
    size_t count[SELVI_DIRECTIONS];
    selv_span spans[2][SELVI_DIRECTIONS][SELVI_BUFFER_SLOTS];
    int64_t head; /* the bytes of the outgoing MPI buffer that the head has to fill */
} selvi_hold;

typedef struct selvi_listed_step {
    selvi_gather move; /* the table of legs for odd rounds follows its own */
    int64_t first, end;
} selvi_listed_step;

/* Either half is in use. All zero is empty. */
typedef struct selvi_cargo {
    /* Until they are stowed, the slot of a packed site is the number of its peer. */
    selvi_pieces pieces[SELVI_STEPS];
    selvi_move moves[SELVI_STEPS];

    selvi_entry_layout layout;
    selvi_listed_step listed[SELVI_STEPS];
    SELVI_LIST(selv_array *) held; /* that the steps read */
} selvi_cargo;

typedef struct selvi_cargo_kind {
    /* Lists the peers, with their bytes and whether they could be in place. The rank itself gets its
     * transport. */
    selv_status (*measure)(const selvi_exchange_spec *spec, selvi_cargo *cargo, selvi_peers *peers);
    /* Plans the steps, once each message has its berth. */
    selv_status (*stow)(const selvi_exchange_spec *spec, selvi_cargo *cargo, const selvi_peers *peers,
                        const selvi_hold *hold);
    /* The runner's touched spans are the slots. */
    selv_status (*move)(selvi_cargo *cargo, selvi_step step, unsigned parity, selvi_runner *runner);
} selvi_cargo_kind;

extern const selvi_cargo_kind selvi_boxes, selvi_listed;

/* Messages beyond MPI's counts of bytes are counted in 8-byte words, so their size is rounded up. */
selv_status selvi_berth_size(selvi_berth *berth, int64_t bytes, int rank);

void selvi_cargo_finish(selvi_cargo *cargo);

#endif
