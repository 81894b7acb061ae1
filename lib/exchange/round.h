/* Queuing the rounds of an exchange. */
#ifndef SELVI_EXCHANGE_ROUND_H
#define SELVI_EXCHANGE_ROUND_H

#include "exchange/exchange.h"

typedef enum selvi_halves { SELVI_BEGIN = 1, SELVI_END = 2, SELVI_BEGIN_AND_END = 3 } selvi_halves;

/* What the public calls do once they have been checked. A failure breaks the exchange. */
selv_status selvi_exchange_queue(selv_exchange *exchange, selvi_halves halves, selv_stream *stream);

/* The same work for a stream that is being captured. Of the state, only the channel's parity moves on. */
selv_status selvi_exchange_capture(selv_exchange *exchange, selvi_halves halves, selv_stream *stream);

/* Begins and ends. Without `unpacks` the arrays stay as they are, so that any exchange can be timed. */
selv_status selvi_exchange_round(selv_exchange *exchange, selv_stream *stream, bool unpacks);

#endif
