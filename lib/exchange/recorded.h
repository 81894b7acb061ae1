/* Exchanges in graphs. */
#ifndef SELVI_EXCHANGE_RECORDED_H
#define SELVI_EXCHANGE_RECORDED_H

#include "exchange/round.h"

/* Records one half of a round, or both. The call has been checked. */
selv_status selvi_exchange_record(selv_exchange *exchange, selvi_halves halves, selv_stream *stream);

#endif
