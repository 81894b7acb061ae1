/* One delivery of packed entries to any ranks, in numbers that change from call to call. */
#ifndef SELVI_TRANSPORT_ALLTOALLV_H
#define SELVI_TRANSPORT_ALLTOALLV_H

#include "move/runner.h"
#include "transport/buffer.h"
#include "transport/channel.h"

/* The caller sets the members down to `entry_size`, and zeroes the rest. */
typedef struct selvi_alltoallv {
    selvi_world *world;
    selvi_runner *runner; /* that packs and unpacks */
    const selvi_transport_choice *choice;
    bool keeps_mappings; /* similar deliveries will follow */
    int64_t entry_size;

    selvi_message_buffer buffers[SELVI_DIRECTIONS];
    const selvi_rank_ranges *ranges[SELVI_DIRECTIONS];
    selvi_channel *channel;
} selvi_alltoallv;

/* The entries for all ranks, or from all ranks, one after another. */
static inline char *selvi_alltoallv_entries(const selvi_alltoallv *delivery, int direction) {
    return (char *)delivery->buffers[direction].span.start;
}

/* Makes a buffer for outgoing entries, in place of any earlier one. */
selv_status selvi_alltoallv_reserve(selvi_alltoallv *delivery, int64_t entries);

/* Gets all else that the delivery needs. It borrows the ranges. The ranks call this together, and then
 * selvi_agree(), as for selvi_channel_open(). */
selv_status selvi_alltoallv_open(selvi_alltoallv *delivery, const selvi_rank_ranges *out,
                                 const selvi_rank_ranges *in);

/* Work that the runner is given afterwards sees the incoming entries. The ranks have to agree on the outcome
 * before the next delivery. */
selv_status selvi_alltoallv_run(selvi_alltoallv *delivery);

/* The same without the agreement after opening. The neighbours tell each other that they are ready. A rank
 * that has failed goes straight to the one agreement that follows, and declines from there. */
selv_status selvi_alltoallv_run_unagreed(selvi_alltoallv *delivery);

void selvi_alltoallv_close(selvi_alltoallv *delivery);

#endif
