/*
 * One end of the transfer of a whole container. The sender describes its container in a header, from which
 * the receiver reserves memory. The owned cells then travel as structs, a piece at a time.
 */
#ifndef SELVI_TRANSFER_PAYLOAD_H
#define SELVI_TRANSFER_PAYLOAD_H

#include "container/jagged.h"
#include "mpi/handshake.h"
#include "transport/buffer.h"

/* The caller sets the members down to `jagged`, of which it gives that or `array`, and zeroes the rest. */
typedef struct selvi_payload {
    selv_stream *stream;
    bool sending, is_jagged;
    bool for_mpi;      /* the caller gives the pieces to MPI itself, and not to a channel */
    selv_array *array; /* of a jagged array, the flat one */
    selv_jagged *jagged;

    const selvi_world *world;
    selvi_header header;
    selvi_rows rows;             /* that arrive for a jagged array */
    int64_t own_dropped;         /* the appends that it had dropped, and that the program has not heard of */
    selvi_message_buffer buffer; /* for pieces that cannot travel from where they lie */
    bool started;
    int part;     /* which of a jagged array's arrays is travelling */
    int64_t done; /* cells of it */
    selv_box piece;
} selvi_payload;

/* Finds the MPI side of the context. A rank that lacks the stream or the container can still tell the others.
 */
selv_status selvi_payload_world(const selvi_payload *payload, selvi_world **world);

static inline bool selvi_payload_on_host(const selvi_payload *payload) {
    return selvi_array_space(payload->array) <= SELV_SPACE_PINNED;
}

/* Checks the caller's arguments, and fills in a sender's header. */
selv_status selvi_payload_check(selvi_payload *payload);

/* Gets ready for the container that rank `source` has described. No size or value changes yet. */
selv_status selvi_payload_prepare(selvi_payload *payload, const selvi_world *world,
                                  const selvi_header *header, int source);

/*
 * Gives the memory that is to be sent or filled next, or no bytes at the end. A sender's piece is packed
 * unless
 * `*status` is a failure, to which any new failure goes. The pieces are the same in either case, so that the
 * other end does not hang.
 */
selv_span selvi_payload_next(selvi_payload *payload, selv_status *status);

/* Stores that piece, once it has arrived. It does nothing for a sender. */
selv_status selvi_payload_store(const selvi_payload *payload);

/* Frees what the payload holds. `status` is the outcome on which the ends have agreed. */
selv_status selvi_payload_finish(selvi_payload *payload, selv_status status);

#endif
