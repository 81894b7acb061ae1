/* Streams and events. */
#include "backend/watchdog.h"
#include "context/context.h"

struct selv_event {
    selv_context *context;
    selvi_event device_event;
};

static selv_status make_stream(selv_context *context, bool wrap, void *native, selv_stream **stream) {
    selv_stream *made = NULL;
    selv_status status = context ? SELVI_GIVEN(stream) : SELVI_GIVEN(context);
    if (!status)
        status = wrap ? selvi_stream_wrap(&context->device, native, &made)
                      : selvi_stream_create(&context->device, &made);
    if (status) return status;
    selvi_context_retain(context);
    *stream = made;
    return SELV_OK;
}

selv_status selv_stream_create(selv_context *context, selv_stream **stream) {
    return SELVI_RESULT(make_stream(context, false, NULL, stream));
}

selv_status selv_stream_wrap(selv_context *context, void *native, selv_stream **stream) {
    return SELVI_RESULT(make_stream(context, true, native, stream));
}

void *selv_stream_native(const selv_stream *stream) {
    return stream && stream->device->can.check_native_stream ? stream->native : NULL;
}

selv_status selv_stream_synchronize(selv_stream *stream) {
    if (stream) selvi_recording_start_call(stream);
    const selv_status status = stream ? selvi_stream_synchronize(stream) : SELVI_GIVEN(stream);
    return SELVI_RESULT(status ? status : selvi_fault_take(stream->context));
}

static selv_status check_pair(const selv_stream *stream, const selv_event *event) {
    return event ? selvi_stream_check(stream, event->context, "the event") : SELVI_GIVEN(event);
}

selv_status selv_stream_wait(selv_stream *stream, selv_event *event) {
    const selv_status status = check_pair(stream, event);
    return SELVI_RESULT(status ? status : selvi_stream_wait(stream, &event->device_event));
}

selv_status selv_stream_destroy(selv_stream *stream) {
    if (!stream) return SELV_OK;
    selv_context *const context = stream->context;
    if (stream == context->stream) return SELVI_RESULT(SELVI_INVALID("the stream is the context's own"));
    const selv_status status = SELVI_RESULT(selvi_stream_destroy(stream));
    selvi_context_release(context);
    return status;
}

selv_status selv_event_create(selv_context *context, selv_event **event) {
    selv_event *made = NULL;
    selv_status status = SELVI_GIVEN(context);
    if (!status) status = SELVI_GIVEN(event);
    if (!status) status = SELVI_NEW(made, 1);
    if (!status) status = selvi_event_create(&context->device, &made->device_event);
    if (status) {
        free(made);
        return SELVI_RESULT(status);
    }
    made->context = selvi_context_retain(context);
    *event = made;
    return SELV_OK;
}

selv_status selv_event_record(selv_event *event, selv_stream *stream) {
    const selv_status status = check_pair(stream, event);
    return SELVI_RESULT(status ? status : selvi_event_record(&event->device_event, stream));
}

selv_status selv_event_test(selv_event *event, int *complete) {
    bool done = false;
    selv_status status = SELVI_GIVEN(event);
    if (!status) status = SELVI_GIVEN(complete);
    if (!status) status = selvi_event_test(&event->context->device, &event->device_event, &done);
    if (!status && done) status = selvi_watchdogs_take_failure(&event->context->device);
    if (!status) *complete = done;
    return SELVI_RESULT(status);
}

selv_status selv_event_synchronize(selv_event *event) {
    const selv_status status =
        event ? selvi_event_synchronize(&event->context->device, &event->device_event) : SELVI_GIVEN(event);
    return SELVI_RESULT(status ? status : selvi_fault_take(event->context));
}

selv_status selv_event_destroy(selv_event *event) {
    if (!event) return SELV_OK;
    selvi_event_destroy(&event->context->device, &event->device_event);
    selvi_context_release(event->context);
    free(event);
    return SELV_OK;
}
