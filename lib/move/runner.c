#include "move/runner.h"

#include <string.h>

selv_status selvi_runner_open(selvi_runner *runner, selv_context *context, selvi_queue *queue,
                              selv_space space) {
    const bool on_device = selvi_device_reaches(&context->device, space);
    *runner = (selvi_runner){.context = context, .queue = on_device ? queue : NULL};
    return on_device ? SELV_OK : selvi_queue_synchronize(queue);
}

static selvi_heap *heap_of(const selvi_runner *runner) {
    return &selvi_context_allocator(runner->context, runner->queue ? SELV_SPACE_DEVICE : SELV_SPACE_HOST)
                ->heap;
}

selv_status selvi_runner_close(selvi_runner *runner, selv_status status) {
    SELVI_EACH(block, &runner->scratch)
        selvi_heap_free(heap_of(runner), *block, runner->queue ? runner->queue->bit : 0, false);
    free(runner->scratch.at);
    free(runner->touched.at);
    return status;
}

bool selvi_runner_reaches(const selvi_runner *runner, selv_space space) {
    const selvi_device *const device = &runner->context->device;
    return runner->queue ? selvi_device_reaches(device, space) : selvi_host_reaches(device, space);
}

void *selvi_runner_scratch(selvi_runner *runner, int64_t count, size_t size) {
    if (!selvi_scale(&count, (int64_t)size)) count = INT64_MAX; /* which the heap refuses */
    const selvi_request request = {.bytes = SELVI_MAX((size_t)count, 1), .options = {.name = "scratch"}};
    if (SELVI_PUSH(&runner->scratch, NULL)) return NULL;
    void **const block = &runner->scratch.at[runner->scratch.count - 1];
    runner->refusal = selvi_heap_alloc(heap_of(runner), &request, runner->queue, block);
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
    return runner->queue ? selvi_queue_launch(runner->queue, &work) : selv_work_run(&work);
}

selv_status selvi_runner_fill(selvi_runner *runner, void *to, unsigned char value, size_t bytes) {
    if (runner->queue) return selvi_fill(runner->queue, to, value, bytes);
    memset(to, value, bytes);
    return SELV_OK;
}

selv_status selvi_runner_copy(selvi_runner *runner, void *to, const void *from, size_t bytes) {
    if (!bytes) return SELV_OK;
    if (!runner->queue) {
        memcpy(to, from, bytes);
        return SELV_OK;
    }
    const selv_status status = selvi_copy(runner->queue, to, from, bytes);
    const selv_status waited = selvi_queue_synchronize(runner->queue);
    return status ? status : waited;
}
