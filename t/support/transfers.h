/* Each way of moving whole elements between up to 8 ranks, verified, in messages that are long enough to be
 * split. */
#ifndef T_SUPPORT_TRANSFERS_H
#define T_SUPPORT_TRANSFERS_H

#include "ring.h"

void migrate_ids(selv_context *context, selv_transport transport);
void exchange_rows(selv_context *context);
void shift_round_the_ring(selv_context *context);
void broadcast_ids(selv_context *context);

#endif
