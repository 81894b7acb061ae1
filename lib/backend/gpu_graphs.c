/* The vendor's graphs, which are made by capturing a stream. */
#include "backend/gpu.h"

/* The relaxed mode lets this thread and others allocate meanwhile. */
static selv_status gpu_begin(void *state, void *stream) {
    const int previous = selvi_gpu_enter(state);
    return selvi_gpu_leave(previous, GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeRelaxed)),
                           GPU_NAME "StreamBeginCapture");
}

static selv_status gpu_end(void *state, void *stream, void **graph) {
    const int previous = selvi_gpu_enter(state);
    GPU(Graph_t) captured = NULL;
    GPU(GraphExec_t) ready = NULL;
    gpu_error error = GPU(StreamEndCapture)(stream, &captured);
    if (!error) error = GPU(GraphInstantiateWithFlags)(&ready, captured, 0);
    if (captured) (void)GPU(GraphDestroy)(captured);
    if (!error) *graph = ready;
    return selvi_gpu_leave(previous, error, "making a graph");
}

static bool gpu_cancel(void *state, void *stream) {
    const int previous = selvi_gpu_enter(state);
    GPU(Graph_t) captured = NULL;
    size_t nodes = 0;
    gpu_error error = GPU(StreamEndCapture)(stream, &captured);
    if (!error) error = GPU(GraphGetNodes)(captured, NULL, &nodes);
    if (captured) (void)GPU(GraphDestroy)(captured);
    return !selvi_gpu_leave(previous, error, GPU_NAME "StreamEndCapture") && !nodes;
}

static selv_status gpu_launch(void *state, void *stream, void *graph) {
    const int previous = selvi_gpu_enter(state);
    return selvi_gpu_leave(previous, GPU(GraphLaunch)(graph, stream), GPU_NAME "GraphLaunch");
}

static void gpu_destroy(void *state, void *graph) {
    const int previous = selvi_gpu_enter(state);
    selvi_gpu_leave(previous, GPU(GraphExecDestroy)(graph), GPU_NAME "GraphExecDestroy");
}

static bool gpu_is_capturing(void *state, void *stream) {
    const int previous = selvi_gpu_enter(state);
#ifdef SELVI_WITH_HIP
    hipStreamCaptureStatus found = hipStreamCaptureStatusNone;
#else
    enum cudaStreamCaptureStatus found = cudaStreamCaptureStatusNone;
#endif
    selvi_gpu_leave(previous, GPU(StreamIsCapturing)(stream, &found), GPU_NAME "StreamIsCapturing");
    return found != GPU(StreamCaptureStatusNone);
}

const selvi_graph_ops selvi_gpu_graphs = {gpu_begin,  gpu_end,     gpu_cancel,
                                          gpu_launch, gpu_destroy, gpu_is_capturing};
