#include "graph.h"

#include <selvage/gpu.h>

#ifdef SELV_GPU_COMPILER_
selv_status graph_begin(selv_stream *on) {
    return SELV_GPU_CHECK(SELV_GPU(StreamBeginCapture)((selv_gpu_stream)selv_stream_native(on),
                                                       SELV_GPU(StreamCaptureModeGlobal)));
}

selv_status graph_replay(selv_stream *on, int times, size_t *nodes) {
    const selv_gpu_stream native = (selv_gpu_stream)selv_stream_native(on);
    SELV_GPU(Graph_t) graph = NULL;
    SELV_GPU(GraphExec_t) ready = NULL;
    selv_status status = SELV_GPU_CHECK(SELV_GPU(StreamEndCapture)(native, &graph));
    if (!status) status = SELV_GPU_CHECK(SELV_GPU(GraphGetNodes)(graph, NULL, nodes));
    if (!status) status = SELV_GPU_CHECK(SELV_GPU(GraphInstantiate)(&ready, graph, NULL, NULL, 0));
    while (!status && times--) status = SELV_GPU_CHECK(SELV_GPU(GraphLaunch)(ready, native));
    if (!status) status = selv_stream_synchronize(on);
    if (!status) status = SELV_GPU_CHECK(SELV_GPU(GraphExecDestroy)(ready));
    return status ? status : SELV_GPU_CHECK(SELV_GPU(GraphDestroy)(graph));
}
#else
selv_status graph_begin(SELV_UNUSED_ selv_stream *on) {
    return SELV_ERR_UNAVAILABLE;
}

selv_status graph_replay(SELV_UNUSED_ selv_stream *on, SELV_UNUSED_ int times, SELV_UNUSED_ size_t *nodes) {
    return SELV_ERR_UNAVAILABLE;
}
#endif
