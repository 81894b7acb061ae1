/* The transfer through aggregators, and what it shares with the direct one. */
#ifndef SELVI_IO_TWO_PHASES_H
#define SELVI_IO_TWO_PHASES_H

#include "io/transfer.h"

/* Adds a batch that is in the staging buffer to the checksum. */
void selvi_transfer_sum(const selvi_transfer *transfer, const selvi_io_part *parts, size_t count,
                        selvi_dataset *dataset);

/* Collective. Cuts the parts, and tells the aggregators of them. `widest` is the bytes of a cell. */
selv_status selvi_two_phases_plan(selvi_transfer *transfer, selv_status status, int64_t widest);

#endif
