/* What an exchange does under SELV_CHECK to find the program's mistakes. */
#ifndef SELVI_EXCHANGE_GUARD_H
#define SELVI_EXCHANGE_GUARD_H

#include "exchange/exchange.h"

selv_status selvi_guard_create(selv_exchange *exchange);
void selvi_guard_destroy(selv_exchange *exchange);

/* Notes arrays that are about to replace the exchange's own. */
void selvi_guard_rebind(selv_exchange *exchange, selv_array *const *arrays);

/* Tells the peers what is exchanged, and poisons the ghosts. */
selv_status selvi_guard_begin(selv_exchange *exchange, selv_stream *stream);

/* Compares what the peers have told, if all have. */
selv_status selvi_guard_test(selv_exchange *exchange, bool *heard);

/* Completes a channel and that comparison, within the time limit. */
selv_status selvi_guard_wait(selv_exchange *exchange, int way);

#endif
