#include "transport/messages.h"

static const char *address_of(const selvi_mpi_message *message) {
    return message->buffer ? (const char *)message->buffer->start + message->offset : NULL;
}

static selv_status make_request(const selvi_mpi_connection *connection, selvi_message_list *list, size_t n) {
    const selvi_channel_options *const options = &connection->base.channel->options;
    selvi_mpi_message *const message = &list->messages.at[n];
    const int count = (int)message->bytes;
    message->bound = address_of(message);
    if (list == &connection->lists[SELVI_OUT])
        return SELVI_MPI(MPI_Send_init, message->bound, count, MPI_BYTE, message->rank, options->tag,
                         options->comm, &list->requests[n]);
    return SELVI_MPI(MPI_Recv_init, (char *)message->bound, count, MPI_BYTE, message->rank, options->tag,
                     options->comm, &list->requests[n]);
}

static selv_status make_requests(const selvi_mpi_connection *connection, selvi_message_list *list) {
    if (!list->messages.count) return SELV_OK;
    if (!(list->requests = selvi_calloc(list->messages.count, sizeof(MPI_Request)))) return SELV_ERR_MEMORY;
    for (size_t n = 0; n < list->messages.count; n++) list->requests[n] = MPI_REQUEST_NULL;
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && n < list->messages.count; n++) status = make_request(connection, list, n);
    return status;
}

static void withdraw(selvi_message_list *receives) {
    if (receives->requests)
        selvi_receives_withdraw(receives->requests + receives->done, receives->posted - receives->done);
    receives->done = receives->posted;
}

static void withdraw_all(selvi_finalizer *finalizer) {
    selvi_mpi_connection *const connection =
        (selvi_mpi_connection *)(void *)((char *)finalizer - offsetof(selvi_mpi_connection, finalizer));
    withdraw(&connection->listeners);
    withdraw(&connection->lists[SELVI_IN]);
}

selv_status selvi_mpi_make_requests(selvi_mpi_connection *connection) {
    selvi_channel *const channel = connection->base.channel;
    if (!connection->lists[SELVI_OUT].messages.count && !connection->lists[SELVI_IN].messages.count &&
        !connection->listeners.messages.count)
        return SELV_OK;
    channel->uses_mpi = channel->host_driven = true;
    selv_status status =
        channel->options.repeats ? selvi_finalizer_add(&connection->finalizer, withdraw_all) : SELV_OK;
    if (!status) status = make_requests(connection, &connection->listeners);
    for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++) {
        channel->remote[direction] |= connection->lists[direction].messages.count > 0;
        status = make_requests(connection, &connection->lists[direction]);
    }
    return status;
}

static selv_status start(const selvi_mpi_connection *connection, selvi_message_list *list, size_t n) {
    selv_status status = SELV_OK;
    if (list->messages.at[n].bound != address_of(&list->messages.at[n])) {
        status = SELVI_MPI(MPI_Request_free, &list->requests[n]);
        if (!status) status = make_request(connection, list, n);
    }
    return status ? status : SELVI_MPI(MPI_Start, &list->requests[n]);
}

/* Starts the first `idle` receives of a list. The others are under way already. */
static selv_status start_receives(const selvi_mpi_connection *connection, selvi_message_list *list,
                                  size_t idle) {
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && n < idle; n++) status = start(connection, list, n);
    list->posted = list->messages.count;
    list->done = 0;
    return status;
}

selv_status selvi_mpi_receive(selvi_connection *connection) {
    selvi_mpi_connection *const it = (selvi_mpi_connection *)connection;
    selvi_message_list *const in = &it->lists[SELVI_IN];
    it->lists[SELVI_OUT].posted = it->lists[SELVI_OUT].done = 0;
    const selv_status status = start_receives(it, in, in->messages.count);
    return status || it->listeners.posted ? status
                                          : start_receives(it, &it->listeners, it->listeners.messages.count);
}

selv_status selvi_mpi_send(selvi_connection *connection, bool wait, bool *all) {
    selvi_mpi_connection *const it = (selvi_mpi_connection *)connection;
    selvi_message_list *const out = &it->lists[SELVI_OUT];
    selv_status status = SELV_OK;
    for (const selvi_event *reached = NULL; !status && out->posted < out->messages.count;) {
        selvi_event *const event = out->messages.at[out->posted].ready;
        bool ready = true;
        if (event != reached)
            status = selvi_event_reach(&connection->channel->context->device, event, wait, &ready);
        if (status || !ready) break;
        reached = event;
        status = start(it, out, out->posted++);
    }
    *all &= out->posted == out->messages.count;
    return status;
}

static selv_status test_listeners(selvi_message_list *listeners) {
    int which = MPI_UNDEFINED, heard = 0;
    const selv_status status = SELVI_MPI(MPI_Testany, (int)listeners->posted, listeners->requests, &which,
                                         &heard, MPI_STATUS_IGNORE);
    return status || !heard || which == MPI_UNDEFINED ? status
                                                      : selvi_aborted_by(listeners->messages.at[which].rank);
}

/* A neighbour that has sent us its data and then aborted may never take ours. Its empty message is then its
 * next one. */
static selv_status probe_for_abort(const selvi_channel_options *options, int rank) {
    MPI_Status envelope;
    int found = 0, bytes = 1;
    const selv_status status = SELVI_MPI(MPI_Iprobe, rank, options->tag, options->comm, &found, &envelope);
    if (!status && found) MPI_Get_count(&envelope, MPI_BYTE, &bytes);
    return bytes ? status : selvi_aborted_by(rank);
}

static selv_status test_send(selvi_mpi_connection *connection, int *complete) {
    const selvi_channel_options *const options = &connection->base.channel->options;
    selvi_message_list *const out = &connection->lists[SELVI_OUT];
    selv_status status = connection->listeners.posted ? test_listeners(&connection->listeners) : SELV_OK;
    if (!status) status = SELVI_MPI(MPI_Test, &out->requests[out->done], complete, MPI_STATUS_IGNORE);
    if (status) return status;
    out->done += *complete != 0;
    return *complete || !options->repeats ? SELV_OK
                                          : probe_for_abort(options, out->messages.at[out->done].rank);
}

static selv_status test_receive(selvi_mpi_connection *connection, int *complete) {
    selvi_message_list *const in = &connection->lists[SELVI_IN];
    MPI_Status envelope;
    int bytes = 0;
    const selv_status status = SELVI_MPI(MPI_Test, &in->requests[in->done], complete, &envelope);
    if (status || !*complete) return status;
    MPI_Get_count(&envelope, MPI_BYTE, &bytes);
    const int rank = in->messages.at[in->done++].rank;
    return bytes || connection->base.channel->state == SELVI_BROKEN ? SELV_OK : selvi_aborted_by(rank);
}

selv_status selvi_mpi_test_first(selvi_mpi_connection *connection, int direction, size_t count,
                                 int *awaited) {
    const selvi_message_list *const list = &connection->lists[direction];
    selv_status status = SELV_OK;
    for (int complete = 1; !status && complete && list->done < SELVI_MIN(count, list->posted);)
        status =
            direction == SELVI_OUT ? test_send(connection, &complete) : test_receive(connection, &complete);
    if (list->done < count) *awaited = list->messages.at[list->done].rank;
    return status;
}

selv_status selvi_mpi_test(selvi_connection *connection, int direction, int *awaited) {
    selvi_mpi_connection *const it = (selvi_mpi_connection *)connection;
    return selvi_mpi_test_first(it, direction, it->lists[direction].messages.count, awaited);
}

/* The neighbours may be in this round or in the next, so each gets one empty message, whatever has been sent.
 */
static void abort_rounds(selvi_mpi_connection *connection, bool receives) {
    const selvi_channel *const channel = connection->base.channel;
    selvi_message_list *const in = &connection->lists[SELVI_IN];
    if (receives) start_receives(connection, in, in->posted ? in->done : in->messages.count);
    SELVI_EACH(link, &channel->links) {
        if (link->transport == connection->base.transport->id && link->rank != channel->options.world->rank &&
            !link->has_flags)
            selvi_send_empty(channel->options.comm, link->rank, channel->options.tag);
    }
}

static bool has_declined(const selvi_channel *channel, int rank) {
    SELVI_EACH(link, &channel->links) {
        if (link->rank == rank) return link->declined;
    }
    return false;
}

/* The tag will be used again, so every receive has to get exactly one message. A request that is never
 * started counts as complete. */
static void abort_only_round(selvi_mpi_connection *connection) {
    const selvi_channel *const channel = connection->base.channel;
    selvi_message_list *const in = &connection->lists[SELVI_IN], *const out = &connection->lists[SELVI_OUT];
    for (; in->posted < in->messages.count; in->posted++) {
        if (!has_declined(channel, in->messages.at[in->posted].rank)) start(connection, in, in->posted);
    }
    for (; out->posted < out->messages.count; out->posted++) {
        const int rank = out->messages.at[out->posted].rank;
        if (!has_declined(channel, rank)) selvi_send_empty(channel->options.comm, rank, channel->options.tag);
    }
}

void selvi_mpi_rest(selvi_connection *connection) {
    selvi_message_list *const listeners = &((selvi_mpi_connection *)connection)->listeners;
    withdraw(listeners);
    listeners->posted = listeners->done = 0;
}

void selvi_mpi_abort(selvi_connection *connection, bool receives) {
    if (connection->channel->options.repeats)
        abort_rounds((selvi_mpi_connection *)connection, receives);
    else
        abort_only_round((selvi_mpi_connection *)connection);
}

/* Only a broken channel has messages under way. A send cannot be withdrawn, and nothing will say later that
 * it is over. */
static bool free_list(selvi_message_list *list, bool sends) {
    bool over = true;
    if (list->requests && selvi_mpi_running()) {
        if (sends)
            over = selvi_sends_end(list->requests + list->done, list->posted - list->done);
        else
            withdraw(list);
        for (size_t n = 0; n < list->messages.count; n++) {
            if (list->requests[n] != MPI_REQUEST_NULL) MPI_Request_free(&list->requests[n]);
        }
    }
    free(list->requests);
    free(list->messages.at);
    return over;
}

bool selvi_mpi_free_requests(selvi_mpi_connection *connection) {
    selvi_finalizer_remove(&connection->finalizer);
    free_list(&connection->listeners, false);
    free_list(&connection->lists[SELVI_IN], false);
    return free_list(&connection->lists[SELVI_OUT], true);
}
