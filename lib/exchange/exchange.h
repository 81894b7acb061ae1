/* An exchange: a plan that is bound to arrays. Its state is that of its channel; see "transport/channel.h".
 */
#ifndef SELVI_EXCHANGE_EXCHANGE_H
#define SELVI_EXCHANGE_EXCHANGE_H

#include "exchange/comm_state.h"

/* What the moves were planned for, and what an array was when it was bound. */
typedef struct selvi_binding {
    selvi_storage storage;
    selv_box stored;
    uint64_t generation;
} selvi_binding;

/* The parts of a round that are timed, and shown to a profiler. */
typedef enum selvi_phase {
    SELVI_PACKING,
    SELVI_COPYING,
    SELVI_WAITING,
    SELVI_UNPACKING,
    SELVI_PHASES
} selvi_phase;

struct selv_exchange {
    selv_context *context;
    selvi_refs refs; /* the program's, and one for each graph */
    selvi_comm_state *comm;
    const selvi_recording *begun_in; /* if it is in flight there, and idle in truth */
    uint64_t plan_hash;   /* of the plan as it was planned for, which may have been renewed since */
    bool deferred, timed; /* as the options say */
    selvi_event begun;
    const selv_stream *begun_on; /* only compared: the stream may be gone, and then its work is done */
    int64_t rounds;
    double seconds[SELVI_PHASES];
    selvi_binding *bindings;
    selvi_access *accesses;                /* one for each array */
    selv_member *members;                  /* one for each item of the spec */
    struct selvi_checker *checker;         /* under SELV_CHECK */
    struct selvi_write_check *write_check; /* on a checking back end */
    selvi_exchange_spec spec;
};

/* As the public calls. For a copy plan, the arrays are the targets and then the sources. `status` is the
 * caller's so far. */
selv_status selvi_exchange_create(const selv_plan *plan, selv_array *const *arrays, size_t count,
                                  const selv_exchange_options *options, selv_status status,
                                  selv_exchange **exchange);
selv_status selvi_exchange_rebind(selv_exchange *exchange, selv_array *const *arrays, size_t count);

/* Fails unless the exchange is given, and is in flight or is idle, as asked. */
selv_status selvi_exchange_expect(const selv_exchange *exchange, bool in_flight);

/* The same, and if it needs MPI, which has been finalised. */
selv_status selvi_exchange_check_call(const selv_exchange *exchange, bool in_flight);

/* The same, and unless it can run on the stream, or be recorded on it. */
selv_status selvi_exchange_check(const selv_exchange *exchange, bool in_flight, const selv_stream *stream);

/* Pins the arrays and begins their accesses, for as long as the program has the exchange in flight; or takes
 * both back. */
void selvi_exchange_hold_arrays(const selv_exchange *exchange, bool held);

/* Fails if the plan is stale, or has been renewed without the exchange. */
selv_status selvi_exchange_check_plan(const selv_exchange *exchange);

/* Notes the plan and the arrays' storage as what the exchange has been planned for. */
void selvi_exchange_note_plan(selv_exchange *exchange);

/* Replaces the arrays, unchecked. */
void selvi_exchange_bind(selv_exchange *exchange, selv_array *const *arrays, size_t count);

/* Accepts NULL. */
void selvi_exchange_release(selv_exchange *exchange);

#endif
