/*
 * The short messages by which a send and a receive of a whole container meet, and find out if they never can.
 *
 * Each end sends the other a request. While a rank waits for its neighbour's, it keeps the requests of other
 * ranks, which are thus known to be waiting for it. A rank that has waited for a while passes the least label
 * that it knows to its neighbour: its own, or one from a rank that waits for it. A label that comes back has
 * gone round a circle of waiting ranks (edge chasing, after Chandy, Misra and Haas, 1983). The rank then
 * refuses the request that brought the label, and so does each rank that is refused, until the whole circle
 * has failed.
 */
#ifndef SELVI_MPI_HANDSHAKE_H
#define SELVI_MPI_HANDSHAKE_H

#include "mpi/world.h"

/* How a sender describes its container. */
typedef struct selvi_header {
    int64_t jagged, full, rows;
    int64_t record, record_size, extent[SELV_MAX_AXES];
    int64_t splits; /* as in its choice of transports */
} selvi_header;

/* One side of a transfer. The neighbour's has this rank, the same tag, and the other direction. */
typedef struct selvi_endpoint {
    int rank, tag;
    bool sending;
} selvi_endpoint;

/* Names one call of one rank. Labels are ordered by rank and then by call, and SELVI_NO_LABEL follows them
 * all. */
typedef uint64_t selvi_wait_label;
#define SELVI_NO_LABEL UINT64_MAX

typedef enum selvi_control_kind {
    SELVI_CONTROL_REQUEST, /* with the status of its arguments, and a sender's header */
    SELVI_CONTROL_REFUSAL, /* in place of a request, with the label that has gone round */
    SELVI_CONTROL_LABEL,   /* for the rank's last request */
    SELVI_CONTROL_STATUS   /* before the pieces, and after them */
} selvi_control_kind;

typedef struct selvi_control {
    selvi_control_kind kind;
    selvi_endpoint author; /* as the reader sees it, so that `rank` is the author's rank */
    selvi_wait_label label;
    selvi_header header;
    selvi_failure failure;
} selvi_control;

/* What one call has done to find a circle. Start it from selvi_wait_begin(). */
typedef struct selvi_wait {
    selvi_wait_label own, passed;
    double deadline; /* the time until which it only waits */
    bool has_refused;
} selvi_wait;

selvi_wait selvi_wait_begin(selvi_world *world);

/* Sends the neighbour a control message, of which this fills in the author. */
selv_status selvi_control_send(selvi_world *world, selvi_endpoint from, selvi_control *control);

/* Takes in the control messages that have arrived. */
selv_status selvi_inbox_collect(selvi_world *world);

/* Takes the neighbour's oldest control message for this endpoint, if one has been collected. */
bool selvi_control_take(selvi_world *world, selvi_endpoint reader, selvi_control *control);

/* Forgets the requests of a rank that is about to give them up. */
void selvi_inbox_drop_requests(selvi_world *world, int rank);

/* For an endpoint whose neighbour's request has not been collected: passes on a label, or starts to refuse.
 */
selv_status selvi_wait_for_circle(selvi_world *world, selvi_endpoint waiting, selvi_wait *wait);

/* Refuses the requests that are part of the circle of `label`, unless this call has done so. */
selv_status selvi_refuse_circle(selvi_world *world, selvi_wait_label label, selvi_wait *wait);

#endif
