/*
 * On a checking back end, finds writes to the cells that a forward exchange is sending. A view cannot tell a
 * read from a write, so the cells get a checksum in selv_exchange_begin(), and another in
 * selv_exchange_end().
 */
#ifndef SELVI_EXCHANGE_WRITE_CHECK_H
#define SELVI_EXCHANGE_WRITE_CHECK_H

#include "exchange/packer.h"

typedef struct selvi_write_check selvi_write_check;

/* The check is to be destroyed even if this fails. */
selv_status selvi_write_check_create(const selvi_exchange_spec *spec, selvi_write_check **check);

/* Accepts NULL. */
void selvi_write_check_destroy(selvi_write_check *check);

/* Queues the first checksum, or with `compare` the second, which notes a fault if the two differ. */
selv_status selvi_write_check_queue(selvi_write_check *check, bool compare, selv_stream *stream);

#endif
