/* All that MPI carries one way for an exchange: the buffers, and a persistent request for each message. */
#ifndef SELVI_TRANSPORT_CHANNEL_H
#define SELVI_TRANSPORT_CHANNEL_H

#include "exchange/packer.h"

enum { SELVI_MOST_STAGES = 16 };

/* A linked peer gets only a bell, which says that its data is there and that ours has been unpacked. */
typedef struct selvi_message {
    int rank;
    int stage; /* -1 unless it is staged */
    bool bell;
    selvi_berth berth;
    uint64_t word; /* a bell's contents */
} selvi_message;

/* A stretch of the buffer that is copied between the device and pinned memory in one go. */
typedef struct selvi_stage {
    int64_t first, end;
    selvi_event copied;
} selvi_stage;

/* Starts with its first seven members set, and the rest zeroed. */
typedef struct selvi_channel {
    selv_context *context;
    selvi_world *world;
    int direction, tag;
    bool on_host;
    bool cut;                 /* long messages go in parts, as the ranks have agreed for staging */
    int64_t bytes;            /* of the buffer */
    selv_span buffer, pinned; /* MPI is given the latter if there is one */
    /* Bells come first, and last any listeners: receives for a notice from the peers that we only send to. */
    SELVI_LIST(selvi_message) messages;
    MPI_Request *requests;
    int count;        /* without the listeners */
    int posted, done; /* in this round */
    int stage_count;
    selvi_stage stages[SELVI_MOST_STAGES];
    bool active, listening, in_place;
    uint64_t streams; /* that have used the buffers */
} selvi_channel;

/* Whether the back end wants to know while MPI has the buffer. */
static inline bool selvi_channel_lends(const selvi_channel *channel) {
    return channel->buffer.start && !channel->pinned.start && !channel->on_host &&
           channel->context->device.ops->lend;
}

/* The channel is to be closed even if this fails. `slots` are the arrays'. */
selv_status selvi_channel_open(selvi_channel *channel, const selvi_peers *peers, const selv_span *slots);

/* Points the messages that are in place at other arrays. */
selv_status selvi_channel_rebind(selvi_channel *channel, const selv_span *slots);

/* Gives the sends of a broken exchange a moment, and says whether they have ended. One that nobody receives
 * never will. */
bool selvi_sends_end(MPI_Request *requests, int count);

/* False if a send is still open, so that its memory has to stay for good. */
bool selvi_channel_close(selvi_channel *channel);

/* Queues the copies of outgoing stages to pinned memory, to follow a mark. */
selv_status selvi_channel_stage(selvi_channel *channel, int first, int end, const selvi_event *packed);

/* Posts all receives, or those of a failed round that are complete. No queued work may be using their memory.
 */
selv_status selvi_channel_receive(selvi_channel *channel);

/* Posts the sends whose data is ready, or with `wait` all of them; `posted` says how many have been. */
selv_status selvi_channel_send(selvi_channel *channel, selvi_event *packed, bool wait);

/* Completes the posted messages, or with `wait` false tests them, and queues the copy of each stage that has
 * arrived. `active` says whether any are left. */
selv_status selvi_channel_finish(selvi_channel *channel, bool wait);

/* Makes a queue's later work see what has arrived. */
selv_status selvi_channel_land(selvi_channel *channel, selv_stream *stream);

/* Sends each other peer an empty message, in place of any next real one, which tells it that we have failed.
 */
void selvi_give_notice(const selvi_peers *peers, const selvi_world *world, int tag);

/* Waits for a mark, or only tests it. */
static inline selv_status selvi_event_reach(selvi_device *device, selvi_event *event, bool wait,
                                            bool *reached) {
    *reached = wait;
    return wait ? selvi_event_synchronize(device, event) : selvi_event_test(device, event, reached);
}

#endif
