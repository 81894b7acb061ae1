/* Moves an exchange on to new lists of its ghost plan, in two steps, so that a failure leaves it as it was.
 */
#ifndef SELVI_EXCHANGE_RENEWAL_H
#define SELVI_EXCHANGE_RENEWAL_H

#include "exchange/exchange.h"

/* All of an exchange that depends on the lists. All zero is none. */
typedef struct selvi_renewal {
    selvi_comm_state *comm;
    struct selvi_checker *checker;
    struct selvi_write_check *write_check;
} selvi_renewal;

/* Plans the exchange for the lists of `next`, and for its arrays' storage as it is now. The neighbours call
 * this together, and then selvi_agree(), as for selvi_channel_open(). */
selv_status selvi_renewal_prepare(selvi_renewal *renewal, selv_exchange *exchange, selv_plan *next);

/* Once the exchange's own plan has those lists, and its arrays their new lengths. It leaves the old parts in
 * `renewal`. */
void selvi_renewal_commit(selvi_renewal *renewal, selv_exchange *exchange);

void selvi_renewal_finish(selvi_renewal *renewal);

#endif
