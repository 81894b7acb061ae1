/* What the creation of an exchange leaves for its protocol to run. */
#ifndef SELVI_EXCHANGE_EXCHANGE_H
#define SELVI_EXCHANGE_EXCHANGE_H

#include "exchange/comm_state.h"

typedef enum selvi_phase { SELVI_IDLE, SELVI_IN_FLIGHT, SELVI_BROKEN } selvi_phase;

/* What the moves were planned for, and what an array was when it was bound. */
typedef struct selvi_binding {
    selvi_storage storage;
    selv_box stored;
    uint64_t generation;
} selvi_binding;

typedef enum selvi_clock {
    SELVI_PACKING,
    SELVI_COPYING,
    SELVI_WAITING,
    SELVI_UNPACKING,
    SELVI_CLOCKS
} selvi_clock;

struct selv_exchange {
    selv_context *context;
    selvi_world *world;
    selvi_rig *rig;
    selvi_phase phase;
    bool deferred, timed;
    bool dry;       /* while an exchange that must not be repeated is tuned, nothing is unpacked */
    bool receiving; /* this round's receives are posted */
    selvi_event begun, packed, unpacked;
    const selv_stream *begun_on; /* only compared: the stream may be gone, and then its work is done */
    selvi_pending looping;       /* the last unpacking of the rig's loop */
    /* While `unsent`, any thread may post its messages, under the world's lock, and leave a failure here. */
    atomic_bool unsent;
    selv_exchange *next_unsent;
    selv_status failure;
    char cause[SELVI_CAUSE_SIZE];
    selv_array *stuck; /* pinned, since the messages of a broken exchange lie in it */
    int64_t rounds;
    double seconds[SELVI_CLOCKS];
    selvi_binding *bindings;
    struct selvi_checker *guard;           /* under SELV_CHECK */
    struct selvi_write_check *write_check; /* on a checking back end */
    selvi_exchange_spec spec;
};

/* Its arrays are pinned while it is in flight. */
void selvi_exchange_enter(selv_exchange *exchange, selvi_phase phase);

/* Fails unless the exchange is given and in that phase. */
selv_status selvi_exchange_expect(const selv_exchange *exchange, selvi_phase phase);

/* The same, and unless it can run on the stream. */
selv_status selvi_exchange_check(const selv_exchange *exchange, selvi_phase phase, const selv_stream *stream);

/* Queues one step, on the buffers of even or odd rounds. */
selv_status selvi_exchange_step(selv_exchange *exchange, selvi_step step, unsigned parity,
                                selv_stream *stream);

/* Begins and ends. */
selv_status selvi_exchange_round(selv_exchange *exchange, selv_stream *stream);

/* Unless `status` is SELV_OK, breaks the exchange and tells its peers. */
selv_status selvi_exchange_break_if(selv_exchange *exchange, selv_status status);

/* Destroys a rig that the exchange has run. */
void selvi_exchange_unrig(selv_exchange *exchange, selvi_rig *rig);

/* Posts the receives once the last unpacking allows, and then the sends whose data is ready; with `wait`,
 * all. */
selv_status selvi_exchange_post(selv_exchange *exchange, bool wait);

/* The same with `wait`, but stops early if all messages have arrived. */
selv_status selvi_exchange_post_until_arrival(selv_exchange *exchange);

/* Leaves the posting to selvi_post_unsent(), which does it for all of a context's exchanges; or takes it
 * back. */
void selvi_exchange_defer(selv_exchange *exchange);
void selvi_exchange_recall(selv_exchange *exchange);
void selvi_post_unsent(selvi_world *world, bool wait);

#endif
