/* The transport `direct`: MPI is given the packed buffer where it lies, or the array itself if a message lies
 * there in one piece. */
#include "transport/messages.h"

typedef struct direct_connection {
    selvi_mpi_connection mpi;
    bool lent[SELVI_DIRECTIONS]; /* the back end knows that MPI has that buffer */
} direct_connection;

static bool mpi_takes_arrays(const selvi_channel *channel) {
    const selvi_channel_options *const options = &channel->options;
    return options->arrays &&
           (options->on_host ||
            selvi_mpi_takes_space(options->world, &channel->context->device, options->array_space));
}

/* Some MPIs copy on a stream of whichever device is current. */
static int enter(const selvi_connection *connection) {
    return selvi_device_enter(&connection->channel->context->device);
}

static selv_status leave(const selvi_connection *connection, int previous, selv_status status) {
    selvi_device_leave(&connection->channel->context->device, previous);
    return status;
}

static selv_status direct_open(selvi_connection *connection) {
    selvi_mpi_connection *const mpi = (selvi_mpi_connection *)connection;
    SELVI_EACH(link, &connection->channel->links) {
        if (!link->transport && connection->channel->options.on_host)
            link->reason = "the arrays are in host memory";
    }
    const selv_status status = selvi_mpi_take_links(mpi, mpi_takes_arrays(connection->channel));
    const int previous = enter(connection);
    return leave(connection, previous, status ? status : selvi_mpi_make_requests(mpi));
}

static bool needs_lending(const direct_connection *direct, int direction) {
    const selvi_channel *const channel = direct->mpi.base.channel;
    return channel->context->device.ops->lend && !channel->options.on_host &&
           direct->mpi.buffers[direction].start && !direct->lent[direction];
}

static selv_status lend(direct_connection *direct, int direction) {
    const selvi_device *const device = &direct->mpi.base.channel->context->device;
    if (!needs_lending(direct, direction)) return SELV_OK;
    const selv_status status = device->ops->lend(device->state, direct->mpi.buffers[direction]);
    direct->lent[direction] = !status;
    return status;
}

static void reclaim(direct_connection *direct, int direction) {
    const selvi_device *const device = &direct->mpi.base.channel->context->device;
    if (direct->lent[direction]) device->ops->reclaim(device->state, direct->mpi.buffers[direction]);
    direct->lent[direction] = false;
}

static selv_status direct_receive(selvi_connection *connection) {
    const int previous = enter(connection);
    const selv_status status = lend((direct_connection *)connection, SELVI_IN);
    return leave(connection, previous, status ? status : selvi_mpi_receive(connection));
}

static selv_status direct_send(selvi_connection *connection, bool wait, bool *all) {
    direct_connection *const direct = (direct_connection *)connection;
    const int previous = enter(connection);
    selv_status status = SELV_OK;
    bool ready = true;
    if (!direct->mpi.lists[SELVI_OUT].posted && needs_lending(direct, SELVI_OUT)) {
        status = selvi_event_reach(&connection->channel->context->device, &connection->channel->packed, wait,
                                   &ready);
        if (!status && ready) status = lend(direct, SELVI_OUT);
    }
    *all &= ready;
    return leave(connection, previous, status || !ready ? status : selvi_mpi_send(connection, wait, all));
}

static selv_status direct_test(selvi_connection *connection, int direction, int *awaited) {
    direct_connection *const direct = (direct_connection *)connection;
    const selvi_message_list *const list = &direct->mpi.lists[direction];
    const int previous = enter(connection);
    const selv_status status = leave(connection, previous, selvi_mpi_test(connection, direction, awaited));
    if (list->done == list->messages.count) reclaim(direct, direction);
    return status;
}

static void direct_abort(selvi_connection *connection, bool receives) {
    const int previous = enter(connection);
    selvi_mpi_abort(connection, receives && !lend((direct_connection *)connection, SELVI_IN));
    leave(connection, previous, SELV_OK);
}

static bool direct_close(selvi_connection *connection) {
    direct_connection *const direct = (direct_connection *)connection;
    const bool over = selvi_mpi_free_requests(&direct->mpi);
    if (over) reclaim(direct, SELVI_OUT);
    reclaim(direct, SELVI_IN);
    selvi_mpi_free_buffers(&direct->mpi, over);
    return over;
}

const selvi_transport selvi_direct_transport = {.id = SELV_TRANSPORT_DIRECT,
                                                .size = sizeof(direct_connection),
                                                .open = direct_open,
                                                .receive = direct_receive,
                                                .send = direct_send,
                                                .test = direct_test,
                                                .rest = selvi_mpi_rest,
                                                .abort = direct_abort,
                                                .close = direct_close};
