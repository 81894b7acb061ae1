/* What an exchange does under SELV_CHECK to find the program's mistakes. */
#ifndef SELVI_EXCHANGE_CHECK_H
#define SELVI_EXCHANGE_CHECK_H

#include "exchange/exchange.h"

/* `before` is NULL, or the one that it succeeds. */
selv_status selvi_checker_create(const selv_plan *plan, const struct selvi_checker *before,
                                 struct selvi_checker **checker);
void selvi_checker_destroy(struct selvi_checker *checker);

/* Notes arrays that are about to replace the exchange's own. */
void selvi_checker_rebind(selv_exchange *exchange, selv_array *const *arrays);

/* Tells the neighbours what is exchanged, and poisons the ghosts. */
selv_status selvi_checker_begin(selv_exchange *exchange, selv_stream *stream);

/* Compares what the neighbours have told, if all have. */
selv_status selvi_checker_test(selv_exchange *exchange, bool *heard);

/* Completes the messages of one direction, and that comparison, within the time limit. */
selv_status selvi_checker_wait(selv_exchange *exchange, int direction);

#endif
