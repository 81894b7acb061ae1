/* The public calls that begin, test and end exchanges. */
#include "exchange/check.h"
#include "exchange/recorded.h"

/* A ghost plan that has gone stale on this rank alone can never run again, so the neighbours are told, and do
 * not wait. The arrays may have moved, so nothing is received in place. */
static selv_status check_begin(selv_exchange *exchange, const selv_stream *stream) {
    const selv_status status = selvi_exchange_check(exchange, false, stream);
    if (status && exchange && !(stream && stream->recording) &&
        exchange->comm->channel->state == SELVI_IDLE && selvi_channel_is_remote(exchange->comm->channel) &&
        selvi_plan_staleness(exchange->spec.plan) == SELVI_STALE_HERE && selvi_mpi_running())
        selvi_comm_state_abort(exchange->comm, !exchange->comm->channel->in_place[SELVI_IN]);
    return status;
}

/* A capture would freeze one of the two buffers, and hide its launches from the neighbours' protocol. */
static selv_status check_not_captured(const selv_exchange *exchange, const selv_stream *stream) {
    const selvi_device *const device = stream->device;
    if (!selvi_channel_is_remote(exchange->comm->channel) || !device->can.graphs ||
        !device->can.graphs->is_capturing || !device->can.graphs->is_capturing(device->state, stream->native))
        return SELV_OK;
    return SELVI_FAIL(SELV_ERR_STATE, "an exchange with other ranks cannot be captured in the program's own "
                                      "graph; record it with selv_graph_begin()");
}

static selv_status start(selv_exchange *exchange, selvi_halves halves, selv_stream *stream) {
    selv_status status = check_begin(exchange, stream);
    if (!status && stream->recording) return selvi_exchange_record(exchange, halves, stream);
    if (!status) status = check_not_captured(exchange, stream);
    return status ? status : selvi_exchange_queue(exchange, halves, stream);
}

selv_status selv_exchange_begin(selv_exchange *exchange, selv_stream *stream) {
    return SELVI_RESULT(start(exchange, SELVI_BEGIN, stream));
}

selv_status selv_exchange_run(selv_exchange *exchange, selv_stream *stream) {
    return SELVI_RESULT(start(exchange, SELVI_BEGIN_AND_END, stream));
}

selv_status selv_exchange_test(selv_exchange *exchange, int *arrived) {
    bool complete = false, heard = true;
    selv_status status = selvi_exchange_check_call(exchange, true);
    if (!status) status = SELVI_GIVEN(arrived);
    if (status) return SELVI_RESULT(status);
    status = selvi_channel_test(exchange->comm->channel, &complete);
    if (!status && exchange->checker) status = selvi_checker_test(exchange, &heard);
    if (!status) *arrived = heard && complete;
    if (status) selvi_exchange_hold_arrays(exchange, false);
    if (status) selvi_comm_state_abort(exchange->comm, true);
    return SELVI_RESULT(status);
}

selv_status selv_exchange_end(selv_exchange *exchange, selv_stream *stream) {
    if (!exchange || !stream) return SELVI_RESULT(selvi_exchange_check(exchange, true, stream));
    if (stream->recording && stream->recording == exchange->begun_in)
        return SELVI_RESULT(selvi_exchange_record(exchange, SELVI_END, stream));
    selv_status status = selvi_exchange_check(exchange, true, stream);
    if (!status) status = selvi_recording_refuse(stream, "the exchange was begun before the recording");
    if (!status) status = check_not_captured(exchange, stream);
    return SELVI_RESULT(status ? status : selvi_exchange_queue(exchange, SELVI_END, stream));
}
