/* All the messages of an exchange that go one way: their buffers, and a persistent request for each peer. */
#ifndef SELVI_EXCHANGE_CHANNEL_H
#define SELVI_EXCHANGE_CHANNEL_H

#include "exchange/cargo.h"

typedef struct selvi_channel {
    selv_context *context;
    int way, count;
    int listeners; /* after the `count` requests: receives for a notice from the peers that only we send to */
    selv_span device, pinned; /* MPI is given the latter if there is one */
    MPI_Request *requests;
    MPI_Status *statuses;
    int *ranks;
    bool active, listening;
    uint64_t queues; /* that have used the buffers */
} selvi_channel;

/* `channel` comes zeroed, and is to be closed even if this fails. */
selv_status selvi_channel_open(selvi_channel *channel, selv_context *context, const selvi_cargo *cargo,
                               int way, bool staged, MPI_Comm comm, int tag);
void selvi_channel_close(selvi_channel *channel);

/* Queues the copy between the device's buffer and the pinned one, in the channel's direction, if staged. */
selv_status selvi_channel_stage(selvi_channel *channel, selvi_queue *queue);

/* Hands the buffer to MPI. No queued work may be using it. */
selv_status selvi_channel_start(selvi_channel *channel);

/* Completes the messages, or with `wait` false tests them; `active` says which came of it. */
selv_status selvi_channel_finish(selvi_channel *channel, bool wait);

/* Sends each other peer an empty message, in place of any next real one, which tells it that we have failed.
 */
void selvi_give_notice(const selvi_peers *peers, MPI_Comm comm, int tag);

#endif
