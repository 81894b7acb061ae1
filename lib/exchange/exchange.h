/* What the creation of an exchange leaves for its protocol to run. */
#ifndef SELVI_EXCHANGE_EXCHANGE_H
#define SELVI_EXCHANGE_EXCHANGE_H

#include "exchange/channel.h"

typedef enum selvi_phase { SELVI_IDLE, SELVI_IN_FLIGHT, SELVI_BROKEN } selvi_phase;

/* What the moves were planned for, and what an array was when it was bound. */
typedef struct selvi_binding {
    selvi_storage storage;
    selv_box stored;
    uint64_t generation;
} selvi_binding;

struct selv_exchange {
    selv_context *context;
    selvi_world *world;
    selvi_phase phase;
    selvi_tag tag;
    selv_transport transport; /* to other ranks */
    char reason[SELVI_REASON_SIZE];
    selvi_peers peers;
    selvi_channel channels[SELVI_WAYS];
    selvi_move moves[SELVI_WAYS], local;
    selvi_mark begun, packed, unpacked;
    const selvi_queue *begun_on; /* only compared: the stream may be gone, and then its work is done */
    size_t count, slot_count;
    selv_array *arrays[SELV_MAX_EXCHANGE_ARRAYS];
    selvi_binding *bindings;
    selv_span slots[SELV_MAX_EXCHANGE_ARRAYS + 1];
};

/* Its arrays are pinned while it is in flight. */
void selvi_exchange_enter(selv_exchange *exchange, selvi_phase phase);

/* Fails unless the exchange is given and in that phase. */
selv_status selvi_exchange_expect(const selv_exchange *exchange, selvi_phase phase);

#endif
