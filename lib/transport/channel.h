/*
 * A channel carries one message each way between this rank and each of some neighbours, in rounds. It gives
 * each link a transport, and says where the caller has to pack and unpack. The caller never needs to know the
 * transports.
 *
 * A round is these calls, of which those in brackets are optional:
 *
 *     begin, acquire, (pack the head, packed), pack, packed, (post or defer), wait for SELVI_IN, finish,
 * unpack, unpacked, wait for SELVI_OUT, end
 *
 * A channel of one round may wait for both directions first, and stops after `finish`. The calls take a NULL
 * stream if the host packs and unpacks. A channel whose links are all stream-ordered goes straight from IDLE
 * to POSTED, and may skip the waits. The state of a channel, which is also that of its exchange:
 *
 *            begin          the last unpacking       the packing is over:
 *                           is over: receive         send
 *     IDLE --------> BEGUN -------------> RECEIVING -------------> POSTED
 *      ^               |                      |                     | |
 *      +---------------|----------------------|-------- end --------+ |
 *                      |   deferred posting   |                       |
 *                      +---> FAILED <---------+                       |
 *                              |    fails                             |
 *                              v                                      |
 *                            BROKEN <------ abort, from any state ----+
 */
#ifndef SELVI_TRANSPORT_CHANNEL_H
#define SELVI_TRANSPORT_CHANNEL_H

#include "mpi/sparse.h"
#include "mpi/stall.h"
#include "transport/choice.h"

typedef enum selvi_state {
    SELVI_IDLE,
    SELVI_BEGUN,
    SELVI_RECEIVING,
    SELVI_POSTED,
    SELVI_FAILED,
    SELVI_BROKEN
} selvi_state;

/* Where a message lies: `offset` bytes into the buffer `slot` of the channel, or if `in_place` of the
 * caller's arrays. */
typedef struct selvi_message_place {
    bool in_place;
    uint32_t slot;
    int64_t offset, bytes;
    int64_t head; /* the first bytes of a message that should be packed ahead of all the rest, by a launch of
                     their own */
} selvi_message_place;

/* The caller gives the rank and the sizes. It may offer a message in place, which the transport may decline.
 */
typedef struct selvi_link {
    int rank;
    bool unbuffered; /* it leads to this rank, and the caller copies from source to destination itself */
    selvi_message_place message[SELVI_DIRECTIONS];
    selv_transport transport; /* for reports; SELV_TRANSPORT_AUTO until one has taken the link */
    bool declined;            /* the neighbour has not opened its end, so an abort leaves it out */
    bool has_flags;           /* its signals are flags in shared memory */
    bool stream_ordered;      /* the stream sends it and waits for it, with no help from the host */
    uint64_t place; /* Under SELV_CHECK, if its transport matches messages by their order: that of this round,
                       which both ends have to agree on. Otherwise 0. */
    const char *reason; /* a static text, or NULL for that of the choice */
    char *refusal;      /* why an earlier transport could not take the link, or NULL; the channel frees it */
} selvi_link;

/* In the order of their ranks. A rank lists a neighbour if and only if the neighbour lists it. */
typedef SELVI_LIST(selvi_link) selvi_links;

typedef struct selvi_channel_options {
    selvi_world *world;
    MPI_Comm comm;
    int tag;
    selvi_transport_choice choice;
    bool on_host; /* the host packs and unpacks, so the buffers are host memory */
    /* The channel runs any number of rounds, and has its tag to itself. Otherwise it runs one round, and the
     * two ends agree afterwards on the outcome. */
    bool repeats;
    bool keeps_mappings; /* similar channels will follow */
    bool varies;         /* those will be a little longer or shorter, and should find its buffers fit */
    /* The buffers of the caller's arrays, which it may replace between rounds. NULL if no message may stay in
     * place. */
    const selv_span *arrays;
    selv_space array_space;
    /* If given, a buffer in which each message of that direction lies at its `offset` already. A transport
     * uses that where it can. */
    selv_span buffers[SELVI_DIRECTIONS];
} selvi_channel_options;

/* `peer` needs a slot for each mapped neighbour. Any other transport adds at most one buffer for each
 * direction. */
enum {
    SELVI_TRANSPORTS = 5,
    SELVI_MOST_MAPPED = 64,
    SELVI_CHANNEL_SLOTS =
        SELVI_MOST_MAPPED + SELVI_TRANSPORTS - 2, /* `peer` and `nccl` never share a channel */
    SELVI_NO_RANK = -1
};

typedef struct selvi_channel {
    selvi_task posting; /* listed while any thread may post the messages */
    _Atomic selvi_state state;
    selv_context *context;
    selvi_channel_options options;
    selvi_links links;
    size_t connection_count;
    struct selvi_connection *connections[SELVI_TRANSPORTS];
    bool remote[SELVI_DIRECTIONS]; /* whether a signal or any data travels that way between this rank and
                                      another */
    bool in_place[SELVI_DIRECTIONS], has_head;
    bool awaits_packing;         /* something that is posted has to wait for the packing */
    bool host_driven;            /* the host has to post and to wait for some link */
    bool uses_mpi, polls_memory; /* for some link's data or signals */
    bool signals_at_finish; /* nothing is queued between `packed` and `finish`, so the latter may do for both
                             */
    uint64_t serial;        /* names it among the context's channels that repeat */
    uint64_t rounds, awaited; /* that have begun, and whose waits may have been queued */
    unsigned parity;          /* of the round */
    selvi_event packed, unpacked;
    selvi_pending unpacking; /* the last, without an event, which a graph could not capture */
    uint64_t streams;        /* that have used the buffers */
    selvi_failure failure;   /* in the state FAILED */
    size_t slot_count[SELVI_DIRECTIONS];
    selv_span buffers[2][SELVI_DIRECTIONS][SELVI_CHANNEL_SLOTS]; /* for even rounds, and for odd ones */
} selvi_channel;

/* Sets the size of a message that a plan has computed, which may be absurd. */
selv_status selvi_link_set_size(selvi_link *link, int direction, int64_t bytes);

/*
 * Chooses the transports and reserves the buffers. It takes over the links. `*channel` is to be closed even
 * if this fails.
 *
 * Unless the choice rules out handshakes, the neighbours open their ends at the same time, and all ranks then
 * call selvi_agree(). A rank that has failed beforehand goes straight to that.
 */
selv_status selvi_channel_open(const selvi_channel_options *options, selvi_links *links,
                               selvi_channel **channel);

/* Collective, after that agreement. Does what is left of opening, and agrees again, if the transports need
 * it. */
selv_status selvi_channel_connect(selvi_channel *channel);

/* For an idle channel that another is about to succeed under the same tag: leaves no receive posted. It can
 * still run rounds. */
void selvi_channel_rest(selvi_channel *channel);

/* Accepts NULL. False if a send of a broken channel is still open. Its memory has to stay for good then, and
 * so have the context and any array that is sent in place. */
bool selvi_channel_close(selvi_channel *channel);

/* Why the link has its transport. The text lasts as long as the channel. */
const char *selvi_channel_reason(const selvi_channel *channel, const selvi_link *link);

/* The transports of the links to other ranks. */
selvi_transport_set selvi_channel_transports(const selvi_channel *channel);

static inline bool selvi_channel_is_remote(const selvi_channel *channel) {
    return channel->remote[SELVI_OUT] || channel->remote[SELVI_IN];
}

static inline bool selvi_channel_has_in_place(const selvi_channel *channel) {
    return channel->in_place[SELVI_OUT] || channel->in_place[SELVI_IN];
}

static inline bool selvi_channel_in_flight(const selvi_channel *channel) {
    const selvi_state state = channel->state;
    return state != SELVI_IDLE && state != SELVI_BROKEN;
}

/* Where a message that is not in place lies in the rounds of one parity. */
static inline char *selvi_channel_address(const selvi_channel *channel, const selvi_link *link, int direction,
                                          unsigned parity) {
    const selvi_message_place *const message = &link->message[direction];
    return (char *)channel->buffers[parity][direction][message->slot].start + message->offset;
}

/* Whether the host has to wait for the round. If it does not, nothing keeps the context's other messages
 * moving. */
static inline bool selvi_channel_needs_host(const selvi_channel *channel) {
    return channel->host_driven ||
           (selvi_channel_is_remote(channel) &&
            (channel->options.world->open_rounds || channel->context->progress.first));
}

static inline selv_status selvi_broken_earlier(void) {
    return SELVI_FAIL(SELV_ERR_STATE,
                      "the exchange is broken by an earlier failure, and can only be destroyed");
}

void selvi_channel_begin(selvi_channel *channel);

/* Lets the stream pack. It also posts the receives, if the last unpacking is over. */
selv_status selvi_channel_acquire(selvi_channel *channel, selv_stream *stream);

/* Says that the packing of the head, or of everything, has been queued. */
selv_status selvi_channel_packed(selvi_channel *channel, selv_stream *stream, bool head);

/* Posts the receives once the last unpacking allows, and then the sends whose data is ready. With `wait` it
 * posts all. */
selv_status selvi_channel_post(selvi_channel *channel, bool wait);

/* Leaves what has not been posted to later calls, which may be any thread's and for any channel of the
 * context. */
void selvi_channel_defer(selvi_channel *channel);

/* Posts all that is deferred in the context, and then what this channel needs before it can wait for a
 * direction. */
selv_status selvi_channel_flush(selvi_channel *channel, int direction);

/* Completes the messages of a direction as far as it can without waiting. `*awaited` is a
 * rank whose message is not complete, or SELVI_NO_RANK. The channel has been flushed. */
selv_status selvi_channel_complete(selvi_channel *channel, int direction, int *awaited);

/* For each turn of a loop that waits for `awaited`: fails if that rank is in a collective call instead.
 * `stall` starts zeroed. */
selv_status selvi_channel_check_stall(selvi_channel *channel, selvi_stall *stall, int awaited);

/* Flushes, and waits until the messages of that direction are complete. */
selv_status selvi_channel_wait(selvi_channel *channel, int direction);

/* Moves the round along without waiting, and says whether all its messages are complete. */
selv_status selvi_channel_test(selvi_channel *channel, bool *complete);

/* Makes the stream's later work see what has arrived. */
selv_status selvi_channel_finish(selvi_channel *channel, selv_stream *stream);

/* Says that the unpacking has been queued. */
selv_status selvi_channel_unpacked(selvi_channel *channel, selv_stream *stream);

void selvi_channel_end(selvi_channel *channel, selv_stream *stream);

/* For a channel that does not need the host: queue what follows the packing, and what precedes the unpacking,
 * on a stream that is being captured. The state stays as it is. */
selv_status selvi_channel_capture_send(selvi_channel *channel, selv_stream *stream);
selv_status selvi_channel_capture_receive(selvi_channel *channel, selv_stream *stream);

/* Both at once, which spares the graph a node. */
selv_status selvi_channel_capture_both(selvi_channel *channel, selv_stream *stream);

/* Before and after the launch of a native graph that holds so many rounds. After a failure of either, the
 * channel is to be aborted. */
selv_status selvi_channel_begin_captured(selvi_channel *channel, uint64_t rounds, selv_stream *stream);
void selvi_channel_end_captured(selvi_channel *channel, uint64_t rounds, selv_stream *stream);

/* Breaks the channel, and tells the neighbours, who get SELV_ERR_PEER. With `receives`, it still takes their
 * next messages, so that their sends complete. It keeps the cause of the failure. */
void selvi_channel_abort(selvi_channel *channel, bool receives);

/* For an aborted channel of one round: whether all its messages are over, so that none is left for a later
 * channel. */
bool selvi_channel_is_drained(selvi_channel *channel);

#endif
