#include "move/runner.h"

#include <string.h>

selv_status selvi_runner_open(selvi_runner *runner, selv_context *context, selv_stream *stream,
                              selv_space space) {
    const bool on_device = selvi_device_reaches(&context->device, space);
    *runner = (selvi_runner){.context = context, .stream = on_device ? stream : NULL};
    return on_device ? SELV_OK : selvi_stream_synchronize(stream);
}

static selv_allocator *allocator_of(const selvi_runner *runner) {
    return selvi_context_allocator(runner->context, runner->stream ? SELV_SPACE_DEVICE : SELV_SPACE_HOST);
}

selv_status selvi_runner_close(selvi_runner *runner, selv_status status) {
    SELVI_EACH(block, &runner->scratch) {
        if (runner->stream)
            selvi_stream_free(runner->stream, allocator_of(runner), *block, false);
        else
            selvi_allocator_free(allocator_of(runner), *block, 0, false);
    }
    free(runner->scratch.at);
    free(runner->touched.at);
    return status;
}

bool selvi_runner_reaches(const selvi_runner *runner, selv_space space) {
    const selvi_device *const device = &runner->context->device;
    return runner->stream ? selvi_device_reaches(device, space) : selvi_host_reaches(device, space);
}

void *selvi_runner_scratch(selvi_runner *runner, int64_t count, size_t size) {
    if (!selvi_scale(&count, (int64_t)size)) count = INT64_MAX; /* which the allocator refuses */
    const selvi_request request = {.bytes = SELVI_MAX((size_t)count, 1), .options = {.name = "scratch"}};
    if (SELVI_PUSH(&runner->scratch, NULL)) return NULL;
    void **const block = &runner->scratch.at[runner->scratch.count - 1];
    runner->refusal = selvi_allocator_alloc(allocator_of(runner), &request, runner->stream, block);
    if (runner->refusal) {
        runner->scratch.count--;
        return NULL;
    }
    return SELVI_PUSH(&runner->touched, ((selv_span){*block, request.bytes})) ? NULL : *block;
}

selv_status selvi_runner_run(selvi_runner *runner, selv_work work, selv_box box) {
    if (selvi_box_empty(&box)) return SELV_OK;
    work.boxes = &box;
    work.box_count = 1;
    work.touched = runner->touched.at;
    work.touched_count = runner->touched.count;
    return runner->stream ? selvi_stream_launch(runner->stream, &work) : selv_work_run(&work);
}

selv_status selvi_runner_fill(selvi_runner *runner, void *to, unsigned char value, size_t bytes) {
    if (runner->stream) return selvi_fill(runner->stream, to, value, bytes);
    memset(to, value, bytes);
    return SELV_OK;
}

selv_status selvi_runner_copy(selvi_runner *runner, void *to, const void *from, size_t bytes) {
    if (!bytes) return SELV_OK;
    if (!runner->stream) {
        memcpy(to, from, bytes);
        return SELV_OK;
    }
    const selv_status status = selvi_copy(runner->stream, to, from, bytes);
    const selv_status waited = selvi_stream_synchronize(runner->stream);
    return status ? status : waited;
}
