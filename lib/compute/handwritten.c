/* What <selvage/gpu.h> calls. */
#include "context/context.h"

#include <selvage/gpu.h>

#include <string.h>

selv_status selv_gpu_error_(const char *file, int line, const char *call, const char *text,
                            int out_of_memory) {
    char place[128];
    snprintf(place, sizeof place, "%s:%d", strrchr(file, '/') ? strrchr(file, '/') + 1 : file, line);
    return selvi_name_call(
        place, SELVI_FAIL(out_of_memory ? SELV_ERR_MEMORY : SELV_ERR_DEVICE, "%s: %s", call, text));
}

selv_status selv_gpu_stream_check_(const selv_stream *stream, const char *backend, const char *kernel) {
    if (!stream) return selvi_name_call(kernel, SELVI_GIVEN(stream));
    const char *const ours = stream->context->device.ops->name, *const wanted = backend ? backend : "cpu";
    if (stream->recording) {
        selvi_recording_start_call(stream);
        return selvi_name_call(
            kernel, selvi_recording_refuse(stream, "the library does not launch a hand-written kernel"));
    }
    if (strcmp(ours, wanted) == 0) return SELV_OK;
    return selvi_name_call(
        kernel, SELVI_INVALID("the kernel was compiled for %s, but the stream is of %s", wanted, ours));
}
