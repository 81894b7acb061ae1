/* Launching a C++ closure that owns something. Only its bytes are queued, which may point to what it owns. */
#include "compute/launch.h"

typedef struct recorded_closure {
    selvi_dependency base;
    selvi_device *device;
    void (*destroy)(const void *closure);
} recorded_closure;

static void release(selvi_dependency *dependency, uint64_t streams) {
    const recorded_closure *const it = (const recorded_closure *)dependency;
    selvi_pending_follow(it->device, selvi_pending_now(it->device, streams), NULL);
    it->destroy(dependency->object);
}

static selv_status give_to_graph(const selv_call_ *call, const selv_closure_ops_ *closure) {
    static const selvi_dependency_ops ops = {.release = release};
    const void *const copy = closure->copy(call->arguments);
    if (!copy) return SELVI_FAIL(SELV_ERR_MEMORY, "the lambda could not be copied for the graph");
    recorded_closure *const it =
        (recorded_closure *)selvi_recording_add_dependency(call->stream->recording, sizeof *it, &ops, copy);
    if (!it) {
        closure->destroy(copy);
        return SELV_ERR_MEMORY;
    }
    it->device = call->stream->device;
    it->destroy = closure->destroy;
    return SELV_OK;
}

/* A GPU runs its own code for the closure, which needs only the bytes. */
selv_status selv_launch_closure_(const selv_call_ *call, const selv_closure_ops_ *closure) {
    selv_stream *const stream = call->stream;
    if (!stream) return selv_launch_(call);
    selv_status status = stream->recording ? give_to_graph(call, closure) : SELV_OK;
    if (!status) status = selv_launch_(call);
    const selv_status finished = stream->device->can.thread_blocks ? SELV_OK : selvi_stream_drain(stream);
    return selvi_name_call(call->kernel->name, status ? status : finished);
}
