/*
 * What the transports that use MPI share: a persistent request for each message, and the news of a failure.
 * No real message is empty, so an empty one in its place says that the sender has aborted.
 */
#ifndef SELVI_TRANSPORT_MESSAGES_H
#define SELVI_TRANSPORT_MESSAGES_H

#include "mpi/finalize.h"
#include "transport/transport.h"

typedef struct selvi_mpi_message {
    int rank;
    const selv_span *buffer; /* which may be replaced between rounds */
    int64_t offset, bytes;
    selvi_event *ready; /* for a send: what it has to wait for */
    const char *bound;  /* the address that its request was made for */
} selvi_mpi_message;

/* The messages of one direction. They start and complete in order, because the parts of a long one match by
 * their order. */
typedef struct selvi_message_list {
    SELVI_LIST(selvi_mpi_message) messages;
    MPI_Request *requests;
    size_t posted, done; /* in this round */
} selvi_message_list;

typedef struct selvi_mpi_connection {
    selvi_connection base;
    selvi_message_list lists[SELVI_DIRECTIONS];
    /* Receives of an empty message from each neighbour that we only send to, and so would never hear from. */
    selvi_message_list listeners;
    selvi_finalizer finalizer;
    bool only_staged_ranks; /* it takes only the links to ranks that are `staged`, and leaves the caller's
                               buffers to the others */
    /* For data: the buffer of each direction, which `owned` holds unless it is the caller's. */
    selv_span buffers[SELVI_DIRECTIONS];
    selvi_message_buffer owned[SELVI_DIRECTIONS];
} selvi_mpi_connection;

enum { SELVI_MOST_PARTS = 16 };

/* The size of the parts in which so many bytes are copied and sent, if they are split. */
int64_t selvi_part_size(int64_t bytes);

/* Whether the connection would take a link. */
bool selvi_mpi_wants_link(const selvi_mpi_connection *connection, const selvi_link *link);

/* Takes the links that it wants, gives their messages a buffer for each direction, and lists the parts.
 * Messages that are offered in place stay there if `in_place` is set. */
selv_status selvi_mpi_take_links(selvi_mpi_connection *connection, bool in_place);

/* Makes the requests, once all messages are listed. */
selv_status selvi_mpi_make_requests(selvi_mpi_connection *connection);

/* These serve as operations of the table. */
selv_status selvi_mpi_receive(selvi_connection *connection);
selv_status selvi_mpi_send(selvi_connection *connection, bool wait, bool *all);
selv_status selvi_mpi_test(selvi_connection *connection, int direction, int *awaited);
void selvi_mpi_rest(selvi_connection *connection);
void selvi_mpi_abort(selvi_connection *connection, bool receives);

/* As selvi_mpi_test(), but it stops once the first `count` messages are complete. */
selv_status selvi_mpi_test_first(selvi_mpi_connection *connection, int direction, size_t count, int *awaited);

/* Withdraws the receives and frees the requests. False if a send is still open. */
bool selvi_mpi_free_requests(selvi_mpi_connection *connection);

/* Frees the buffers for data. That of the sends stays if one is still open. */
void selvi_mpi_free_buffers(selvi_mpi_connection *connection, bool sends_are_over);

#endif
