/* The table that a transport fills, and the helpers that it may use. Only the files of this folder include
 * it. */
#ifndef SELVI_TRANSPORT_TRANSPORT_H
#define SELVI_TRANSPORT_TRANSPORT_H

#include "transport/buffer.h"
#include "transport/channel.h"

typedef struct selvi_transport selvi_transport;

/* What one transport keeps for the links that it has taken of one channel. The transport's own struct starts
 * with this. */
typedef struct selvi_connection {
    const selvi_transport *transport;
    selvi_channel *channel;
} selvi_connection;

/*
 * The operations are in the order of a round, and all but `open` and `close` may be NULL. `send` and `test`
 * are called again and again until they report that all is done. `receive`, `send` and `test` may come from
 * any thread, though from one at a time. `acquire` and `finish` are skipped where the caller has no stream.
 *
 * A transport that needs the host in each round sets the channel's `host_driven`. If none does, `receive` and
 * `send` are skipped, and `test` may be. A native graph then captures `packed` and `finish`, which must only
 * queue work, and each of its launches is one `begin`, `acquire`, `check` and `end` for all of its rounds.
 *
 * Messages through MPI use the communicator and the tag in the channel's options.
 */
struct selvi_transport {
    selv_transport id;
    size_t size;              /* of its connection, which comes zeroed */
    const char *out_of_reach; /* For the error if it is forced and has left a link, such as "it is on another
                                 node". NULL if it reaches every rank. */

    /* For a transport that has to be forced. All ranks call it together before they open a channel, and it
     * fails on all or on none. */
    selv_status (*prepare)(selvi_world *world);
    /*
     * Takes those links that have no transport yet and that it can serve. Both ends of a link have to decide
     * alike.
     *
     * To take a link, it sets `transport`, reserves buffers, and writes into each message the slot that
     * selvi_channel_add_buffer() gave and an offset. That includes clearing `in_place`, unless it will use
     * the array's own memory. If it also sends signals where no data goes, it sets the channel's `remote`.
     *
     * A handshake uses SELVI_TAG_HANDSHAKE on the world's communicator, in messages of up to
     * SELVI_LONGEST_HANDSHAKE bytes. A neighbour that has failed already answers the first with an empty one.
     */
    selv_status (*open)(selvi_connection *connection);
    /* For a transport with `prepare`: finishes opening, once all ranks have agreed that they have got so far.
     */
    selv_status (*connect)(selvi_connection *connection);
    /* Notes that the channel's `rounds` have risen. */
    void (*begin)(selvi_connection *connection);
    /* Orders the stream after whatever still reads the send buffers. */
    selv_status (*acquire)(selvi_connection *connection, selv_stream *stream);
    /* Starts a round's receives. No work is using the receive buffers. */
    selv_status (*receive)(selvi_connection *connection);
    /* Queues any work that follows the channel's event `packed`, which stands for the head or for all the
     * packing. */
    selv_status (*packed)(selvi_connection *connection, selv_stream *stream, bool head);
    /* Starts the sends whose data is ready, and clears `*all` if some are left. It may block only if `wait`
     * is set. */
    selv_status (*send)(selvi_connection *connection, bool wait, bool *all);
    /* As selvi_channel_complete(), but it leaves `*awaited` alone if all is complete. */
    selv_status (*test)(selvi_connection *connection, int direction, int *awaited);
    /* Fails if it is known, without waiting, that the round cannot complete. */
    selv_status (*check)(selvi_connection *connection);
    /* Makes the stream's later work see what has arrived, or wait for it. */
    selv_status (*finish)(selvi_connection *connection, selv_stream *stream);
    /* Notes that all of the round has been queued, and that the stream follows it. */
    void (*end)(selvi_connection *connection, selv_stream *stream);
    /* As selvi_channel_rest(). */
    void (*rest)(selvi_connection *connection);
    /* Before `abort`: sees to it that no stream waits for ever. */
    void (*release)(selvi_connection *connection);
    /* As selvi_channel_abort(). The device is idle. */
    void (*abort)(selvi_connection *connection, bool receives);
    /* As selvi_channel_close(). It follows every `open`, even one that failed or took no link. */
    bool (*close)(selvi_connection *connection);
};

extern const selvi_transport selvi_self_transport, selvi_peer_transport, selvi_staged_transport,
    selvi_direct_transport, selvi_nccl_transport;

/* In the order in which they are offered a channel's links. */
extern const selvi_transport *const selvi_transports[SELVI_TRANSPORTS];

/* Adds a buffer for the caller to pack into or unpack from, and gives its slot. */
static inline uint32_t selvi_channel_add_buffer(selvi_channel *channel, int direction, selv_span even,
                                                selv_span odd) {
    const size_t slot = channel->slot_count[direction]++;
    channel->buffers[0][direction][slot] = even;
    channel->buffers[1][direction][slot] = odd;
    return (uint32_t)slot;
}

static inline selv_status selvi_aborted_by(int rank) {
    return SELVI_FAIL(SELV_ERR_PEER, "the exchange has failed on rank %d", rank);
}

/* As selvi_channel_check_stall(), for a watchdog. `awaited` may be SELVI_NO_RANK. */
selv_status selvi_channel_watch_stall(selvi_channel *channel, selvi_stall *stall, int awaited);

/* Waits for an event, or only tests it. */
static inline selv_status selvi_event_reach(selvi_device *device, selvi_event *event, bool wait,
                                            bool *reached) {
    *reached = wait;
    return wait ? selvi_event_synchronize(device, event) : selvi_event_test(device, event, reached);
}

#endif
