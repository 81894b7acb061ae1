/*
 * Begin, test and end. Every send and receive is posted by the time begin returns, so MPI's own progress
 * moves all exchanges along, and ranks may end them in any order.
 */
#include "exchange/exchange.h"

selv_status selvi_exchange_expect(const selv_exchange *exchange, selvi_phase phase) {
    static const char *const states[] = {[SELVI_IDLE] = "is not in flight: begin it first",
                                         [SELVI_IN_FLIGHT] = "is in flight: end it first",
                                         [SELVI_BROKEN] =
                                             "is broken by an earlier failure, and can only be destroyed"};
    if (!exchange) return SELVI_GIVEN(exchange);
    return exchange->phase == phase ? SELV_OK
                                    : SELVI_FAIL(SELV_ERR_STATE, "the exchange %s", states[exchange->phase]);
}

void selvi_exchange_enter(selv_exchange *exchange, selvi_phase phase) {
    const long change = (phase == SELVI_IN_FLIGHT) - (exchange->phase == SELVI_IN_FLIGHT);
    for (size_t i = 0; change && i < exchange->count; i++) exchange->arrays[i]->pins += change;
    exchange->phase = phase;
}

static bool has_messages(const selv_exchange *exchange) {
    return exchange->channels[SELVI_OUT].count || exchange->channels[SELVI_IN].count;
}

static selv_status check_call(const selv_exchange *exchange, selvi_phase phase) {
    const selv_status status = selvi_exchange_expect(exchange, phase);
    if (status || !has_messages(exchange) || selvi_mpi_running()) return status;
    return SELVI_FAIL(SELV_ERR_STATE, "MPI has been finalised");
}

static selv_status check_call_on(const selv_exchange *exchange, selvi_phase phase,
                                 const selv_stream *stream) {
    const selv_status status = check_call(exchange, phase);
    for (size_t i = 0; !status && i < exchange->count; i++) {
        if (exchange->arrays[i]->generation != exchange->bindings[i].generation)
            return SELVI_FAIL(SELV_ERR_STATE, "\"%s\" has been resized or converted since it was bound",
                              exchange->arrays[i]->name);
    }
    return status ? status : selvi_stream_check(stream, exchange->context, "the exchange");
}

/* The peers get a notice in place of our next message, and their own next one is still received. */
static selv_status break_if(selv_exchange *exchange, selv_status status) {
    if (!status) return SELV_OK;
    char cause[SELVI_CAUSE_SIZE];
    snprintf(cause, sizeof cause, "%s", selvi_cause());
    selvi_exchange_enter(exchange, SELVI_BROKEN);
    selvi_mark_synchronize(&exchange->context->device, &exchange->unpacked);
    selvi_channel_start(&exchange->channels[SELVI_IN]);
    selvi_give_notice(&exchange->peers, exchange->world->comm, exchange->tag.value);
    selvi_set_cause("%s", cause);
    return status;
}

static selv_status run_move(selv_exchange *exchange, int way, selvi_queue *queue) {
    exchange->slots[exchange->slot_count] = exchange->channels[way].device;
    return selvi_move_run(&exchange->moves[way], queue, exchange->slots, exchange->slot_count + 1);
}

static selv_status pack(selv_exchange *exchange, selvi_queue *queue) {
    if (!exchange->channels[SELVI_OUT].count) return SELV_OK;
    exchange->channels[SELVI_OUT].queues |= queue->bit;
    selv_status status = run_move(exchange, SELVI_OUT, queue);
    if (!status) status = selvi_channel_stage(&exchange->channels[SELVI_OUT], queue);
    return status ? status : selvi_mark_record(&exchange->packed, queue);
}

/* The receives are posted as early as the last unpacking allows: before the packing if it is over. */
static selv_status post_messages(selv_exchange *exchange, selvi_queue *queue) {
    selvi_device *const device = queue->device;
    bool unpacked = false;
    selv_status status = selvi_mark_test(device, &exchange->unpacked, &unpacked);
    if (!status && unpacked) status = selvi_channel_start(&exchange->channels[SELVI_IN]);
    if (!status) status = pack(exchange, queue);
    if (!status && !unpacked) status = selvi_mark_synchronize(device, &exchange->unpacked);
    if (!status) status = selvi_channel_start(&exchange->channels[SELVI_IN]);
    if (!status) status = selvi_mark_synchronize(device, &exchange->packed);
    return status ? status : selvi_channel_start(&exchange->channels[SELVI_OUT]);
}

static selv_status begin(selv_exchange *exchange, selvi_queue *queue, bool may_end_elsewhere) {
    selv_status status = SELV_OK;
    selvi_exchange_enter(exchange, SELVI_IN_FLIGHT);
    exchange->begun_on = queue;
    for (size_t i = 0; !status && i < exchange->count; i++)
        status = selvi_array_use(exchange->arrays[i], queue);
    if (!status && has_messages(exchange)) status = post_messages(exchange, queue);
    if (!status) status = selvi_move_run(&exchange->local, queue, exchange->slots, exchange->slot_count);
    if (!status && may_end_elsewhere) status = selvi_mark_record(&exchange->begun, queue);
    return break_if(exchange, status);
}

static selv_status unpack(selv_exchange *exchange, selvi_queue *queue) {
    for (size_t i = 0; i < exchange->count; i++) selvi_array_touch(exchange->arrays[i], queue);
    selv_status status = queue == exchange->begun_on ? SELV_OK : selvi_queue_wait(queue, &exchange->begun);
    if (!status) status = selvi_channel_stage(&exchange->channels[SELVI_IN], queue);
    if (!status) status = run_move(exchange, SELVI_IN, queue);
    return status || !exchange->channels[SELVI_IN].count ? status
                                                         : selvi_mark_record(&exchange->unpacked, queue);
}

/* The sends are waited for too: an MPI without a progress thread would leave the peers waiting for them. */
static selv_status end(selv_exchange *exchange, selvi_queue *queue) {
    selv_status status = selvi_channel_finish(&exchange->channels[SELVI_IN], true);
    if (!status) status = unpack(exchange, queue);
    if (!status) status = selvi_channel_finish(&exchange->channels[SELVI_OUT], true);
    selvi_exchange_enter(exchange, SELVI_IDLE);
    return break_if(exchange, status);
}

selv_status selv_exchange_begin(selv_exchange *exchange, selv_stream *stream) {
    const selv_status status = check_call_on(exchange, SELVI_IDLE, stream);
    return SELVI_RESULT(status ? status : begin(exchange, stream->queue, true));
}

selv_status selv_exchange_test(selv_exchange *exchange, int *arrived) {
    selv_status status = check_call(exchange, SELVI_IN_FLIGHT);
    if (!status) status = SELVI_GIVEN(arrived);
    for (int way = 0; !status && way < SELVI_WAYS; way++)
        status = break_if(exchange, selvi_channel_finish(&exchange->channels[way], false));
    if (!status) *arrived = !exchange->channels[SELVI_OUT].active && !exchange->channels[SELVI_IN].active;
    return SELVI_RESULT(status);
}

selv_status selv_exchange_end(selv_exchange *exchange, selv_stream *stream) {
    const selv_status status = check_call_on(exchange, SELVI_IN_FLIGHT, stream);
    return SELVI_RESULT(status ? status : end(exchange, stream->queue));
}

selv_status selv_exchange_run(selv_exchange *exchange, selv_stream *stream) {
    selv_status status = check_call_on(exchange, SELVI_IDLE, stream);
    if (!status) status = begin(exchange, stream->queue, false);
    return SELVI_RESULT(status ? status : end(exchange, stream->queue));
}
