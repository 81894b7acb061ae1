/*
 * Graphs. A launch replays the recorded commands, or launches a native graph that was captured from them.
 *
 * A native graph freezes the buffers of each exchange's rounds, which alternate. So a graph keeps one for
 * each state that its dependencies have been found in, which is seldom more than two.
 */
#include "backend/pending.h"
#include "base/options.h"
#include "context/context.h"

#include <selvage/graph.h>

enum { KEPT_NATIVE = 8 };

typedef struct native_graph {
    uint64_t key;
    void *handle;
} native_graph;

struct selv_graph {
    selv_context *context;
    selvi_recording *recording;
    selvi_pending last; /* launch, whose scratch memory the next one uses */
    bool capturable;    /* false once the back end has failed to capture it */
    size_t captures;
    native_graph natives[KEPT_NATIVE];
    selv_graph_info info;
};

selv_status selv_graph_begin(selv_stream *stream) {
    if (!stream) return SELVI_RESULT(SELVI_GIVEN(stream));
    return SELVI_RESULT(stream->recording ? SELVI_FAIL(SELV_ERR_STATE, "the stream is recording already")
                                          : selvi_recording_begin(stream));
}

static selv_status check_dependencies(const selvi_recording *recording) {
    selv_status status = SELV_OK;
    SELVI_EACH(it, &recording->dependencies) {
        if (!status && (*it)->ops->check) status = (*it)->ops->check(*it);
    }
    return status;
}

selv_status selv_graph_end(selv_stream *stream, selv_graph **graph) {
    selvi_recording *recording = NULL;
    selv_graph *made = NULL;
    if (!stream) return SELVI_RESULT(SELVI_GIVEN(stream));
    if (!stream->recording)
        return SELVI_RESULT(
            SELVI_FAIL(SELV_ERR_STATE, "the stream is not recording: call selv_graph_begin() first"));
    selv_status status = selvi_recording_end(stream, &recording);
    if (!status) status = check_dependencies(recording);
    if (!status) status = graph ? SELVI_NEW(made, 1) : SELVI_GIVEN(graph);
    if (SELVI_RESULT(status)) {
        selvi_recording_destroy(recording, 0);
        return status;
    }
    *made = (selv_graph){selvi_context_retain(stream->context), recording,
                         .capturable = stream->device->can.graphs && recording->commands.count &&
                                       !stream->context->profile};
    *graph = made;
    return SELV_OK;
}

/* `native` is for SELVI_NATIVE. `status` is the caller's so far, which the dependencies have to hear of. */
static selv_status run_pass(const selvi_recording *recording, selv_stream *stream, selvi_pass pass,
                            void *native, selv_status status) {
    const selvi_device *const device = stream->device;
    SELVI_EACH(it, &recording->dependencies) {
        const selv_status outcome = (*it)->ops->enter ? (*it)->ops->enter(*it, stream, pass) : SELV_OK;
        if (!status) status = outcome;
    }
    if (!status && pass == SELVI_NATIVE)
        status = device->can.graphs->launch(device->state, stream->native, native);
    for (size_t n = 0; !status && pass != SELVI_NATIVE && n < recording->commands.count; n++)
        status = recording->commands.at[n]->run(recording->commands.at[n], stream, pass);
    SELVI_EACH(it, &recording->dependencies) {
        if ((*it)->ops->leave) (*it)->ops->leave(*it, stream, pass, status);
    }
    return status;
}

/* The stream is not the device's to wait for, and has no bit, so that no object takes note of it. */
static selv_status capture(const selv_graph *graph, void **native) {
    selvi_device *const device = &graph->context->device;
    const selvi_graph_ops *const ops = device->can.graphs;
    selv_stream own = {graph->context, device, .bit = 0};
    selv_status status = device->ops->stream_create(device->state, &own.native);
    if (status) return status;
    if (!(status = ops->begin(device->state, own.native))) {
        status = run_pass(graph->recording, &own, SELVI_CAPTURE, NULL, SELV_OK);
        if (status)
            ops->cancel(device->state, own.native);
        else
            status = ops->end(device->state, own.native, native);
    }
    device->ops->stream_destroy(device->state, own.native);
    return status;
}

static void destroy_native(const selv_graph *graph, native_graph *native) {
    const selvi_device *const device = &graph->context->device;
    if (native->handle) device->can.graphs->destroy(device->state, native->handle);
    native->handle = NULL;
}

/* NULL if the calls have to be replayed. */
static void *native_for_now(selv_graph *graph) {
    uint64_t key = 0;
    bool allowed = graph->capturable;
    SELVI_EACH(it, &graph->recording->dependencies)
        allowed = allowed && (!(*it)->ops->allows_native || (*it)->ops->allows_native(*it, &key));
    if (!allowed) return NULL;
    for (size_t n = 0; n < KEPT_NATIVE; n++) {
        if (graph->natives[n].handle && graph->natives[n].key == key) return graph->natives[n].handle;
    }
    native_graph *const oldest = &graph->natives[graph->captures++ % KEPT_NATIVE];
    destroy_native(graph, oldest);
    oldest->key = key;
    graph->capturable = !capture(graph, &oldest->handle);
    return oldest->handle;
}

selv_status selv_graph_launch(selv_graph *graph, selv_stream *stream) {
    if (stream && stream->recording)
        return SELVI_RESULT(SELVI_FAIL(
            SELV_ERR_STATE, "the call cannot be recorded in a graph: call selv_graph_end() first"));
    selv_status status = graph ? selvi_stream_check(stream, graph->context, "the graph") : SELVI_GIVEN(graph);
    if (!status) status = check_dependencies(graph->recording);
    if (status) return SELVI_RESULT(status);
    status = selvi_pending_follow(stream->device, graph->last, stream);
    const uint64_t unfollowed = status ? graph->last.streams : 0;
    void *const native = status ? NULL : native_for_now(graph);
    status = run_pass(graph->recording, stream, native ? SELVI_NATIVE : SELVI_REPLAY, native, status);
    graph->last = selvi_pending_now(stream->device, stream->bit | unfollowed);
    graph->info.launches += !status;
    graph->info.native_launches += !status && native;
    return SELVI_RESULT(!status && stream->blocking ? selvi_stream_synchronize(stream) : status);
}

selv_status selv_graph_query(const selv_graph *graph, selv_graph_info *info) {
    return SELVI_RESULT(graph ? SELVI_WRITE(info, &graph->info) : SELVI_GIVEN(graph));
}

selv_status selv_graph_destroy(selv_graph *graph) {
    if (!graph) return SELV_OK;
    for (size_t n = 0; n < KEPT_NATIVE; n++) destroy_native(graph, &graph->natives[n]);
    selvi_recording_destroy(graph->recording, graph->last.streams);
    selvi_context_release(graph->context);
    free(graph);
    return SELV_OK;
}
