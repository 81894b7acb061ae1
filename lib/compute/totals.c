/*
 * Launches with reductions. A GPU's blocks, or the host's chunks of the range, each leave partial results,
 * and a second launch folds them. Their number depends on the range alone, so the order is fixed. If the host
 * waits for all results, a GPU's last block folds them instead, in the same order.
 */
#include "backend/watchdog.h"
#include "compute/launch.h"
#include "fold.h"

#include <string.h>

enum {
    MOST_CHUNKS = 128,
    CHUNK_CELLS = 4096,
    ALIGNMENT = SELVI_ARGUMENT_ALIGNMENT,
    MOST_PARAMETERS = SELV_MOST_PARAMETERS_
};

/* From so many tiles on, a block takes two. The blocks finish one after another, which a short kernel
 * notices. */
enum { FEW_BLOCKS = 512, MOST_BLOCKS = 4096 };

enum { MOST_WORDS = 2 * (MOST_PARAMETERS + 1) };
_Static_assert(MOST_WORDS <= SELV_TILE_THREADS_, "a block has a thread for each word");

/* The kernel's arguments follow at the next aligned place, and then its boxes. */
typedef struct chunking {
    void (*run)(const void *arguments, const selv_box *part);
    size_t arguments_size, totals_offset, totals_size, box_count;
    int64_t chunks;
    char *partials;
} chunking;
_Static_assert(sizeof(chunking) <= ALIGNMENT, "the header fits before the arguments");

static void run_chunks(const void *arguments, const selv_box *chunks) {
    const chunking *const job = arguments;
    const char *const given = (const char *)arguments + ALIGNMENT;
    const selv_box *const boxes = (const void *)(given + job->arguments_size);
    _Alignas(ALIGNMENT) char own[job->arguments_size];
    memcpy(own, given, sizeof own);
    for (int64_t chunk = chunks->lo[0]; chunk < chunks->hi[0]; chunk++) {
        char *const partial = job->partials + (size_t)chunk * job->totals_size;
        memcpy(own, &partial, sizeof partial);
        memcpy(partial, own + job->totals_offset, job->totals_size);
        for (size_t b = 0; b < job->box_count; b++) {
            const selv_box part = selvi_box_chunk(&boxes[b], chunk, job->chunks);
            if (!selvi_box_empty(&part)) job->run(own, &part);
        }
    }
}

static selv_status run_by_chunks(selvi_runner *runner, const selv_kernel_ *kernel, const selvi_launch *launch,
                                 char *partials, int64_t chunks) {
    selv_work work = launch->work;
    const chunking job = {
        work.run, work.arguments_size, launch->totals_offset, kernel->totals_size, work.box_count, chunks,
        partials};
    const size_t boxes = work.box_count * sizeof *work.boxes;
    char *const all = selvi_aligned(ALIGNMENT, ALIGNMENT + job.arguments_size + boxes);
    if (!all) return SELV_ERR_MEMORY;
    memcpy(all, &job, sizeof job);
    memcpy(all + ALIGNMENT, work.arguments, job.arguments_size);
    memcpy(all + ALIGNMENT + job.arguments_size, work.boxes, boxes);
    work.run = run_chunks;
    work.arguments = all;
    work.arguments_size = ALIGNMENT + job.arguments_size + boxes;
    work.grain = 1;
    const selv_status status = selvi_runner_run(runner, work, selvi_box_line(chunks));
    free(all);
    return status;
}

static void set_identities(const selv_kernel_ *kernel, char *totals) {
    for (const selv_parameter_ *one = kernel->parameters; one < kernel->parameters + kernel->parameter_count;
         one++) {
        if (selvi_parameter_reduces(one))
            selvi_store(totals + one->offset, one->type, selvi_identity((selv_op)one->access, one->type),
                        selvi_kind_of(one->type));
    }
}

/* Pinned memory for the results that the device cannot write. */
typedef union host_results {
    selv_number values[MOST_PARAMETERS]; /* from the second launch */
    _Atomic uint64_t words[MOST_WORDS];  /* from a last block, as selv_finish_ says */
} host_results;

/* The results with a bit in `waiting` go to `spare`, and are copied from there. */
static selv_status fold(selvi_runner *runner, const selv_call_ *call, const char *partials, int64_t count,
                        host_results *spare, uint64_t waiting) {
    const selv_kernel_ *const kernel = call->kernel;
    selvi_fold_job job = {.partials = count, .stride = (int64_t)kernel->totals_size};
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && p < kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &kernel->parameters[p];
        if (selvi_parameter_reduces(one))
            job.items[job.count++] = (selvi_fold_item){
                partials + one->offset, waiting >> p & 1 ? &spare->values[p] : (void *)call->objects[p],
                one->type, one->result_type, (selv_op)one->access};
        if (job.count < SELVI_FOLD_ITEMS && p + 1 < kernel->parameter_count) continue;
        status = selvi_runner_run(runner, selvi_fold_work(&job), selvi_box_line(job.count));
        job.count = 0;
    }
    if (!status && waiting) status = selvi_stream_synchronize(runner->stream);
    for (size_t p = 0; !status && p < kernel->parameter_count; p++) {
        if (waiting >> p & 1)
            memcpy((void *)call->objects[p], &spare->values[p],
                   (size_t)selvi_type_size(kernel->parameters[p].result_type));
    }
    return status;
}

static bool all_go_to_host(const selv_kernel_ *kernel, uint64_t waiting) {
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        if (selvi_parameter_reduces(&kernel->parameters[p]) && !(waiting >> p & 1)) return false;
    }
    return true;
}

/* A GPU's runtime takes microseconds to notice the end of a kernel, so the host first polls for a while.
 * Without hints, though, it may not touch managed memory before the runtime has noticed. */
static selv_status await_results(selv_stream *stream, const host_results *results, size_t words) {
    enum { MOST_POLLS = 1 << 17 };
    selvi_device *const device = stream->device;
    size_t written = 0;
    for (unsigned turn = 0; device->hints && !device->watchdogs.first && turn < MOST_POLLS; turn++) {
        written += results->words[written] >= SELV_WRITTEN_;
        if (written == words) return selvi_watchdogs_take_failure(device);
    }
    return selvi_stream_synchronize(stream);
}

static selv_status launch_and_finish(const selv_call_ *call, selv_work work, host_results *spare) {
    const selv_kernel_ *const kernel = call->kernel;
    const size_t words = (kernel->totals_size + 3) / 4;
    _Alignas(selv_number) char totals[4 * MOST_WORDS];
    memset(spare, 0, words * sizeof *spare->words);
    work.gpu_finish_.results = (uint64_t *)spare->words;
    selv_status status = selvi_stream_counter(call->stream, &work.gpu_finish_.finished);
    if (!status) status = selvi_stream_launch(call->stream, &work);
    if (!status) status = await_results(call->stream, spare, words);
    for (size_t n = 0; n < words; n++) memcpy(totals + 4 * n, &(uint32_t){(uint32_t)spare->words[n]}, 4);
    for (size_t p = 0; !status && p < kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &kernel->parameters[p];
        if (selvi_parameter_reduces(one))
            selvi_store((void *)call->objects[p], one->result_type,
                        selvi_load(totals + one->offset, one->type), selvi_kind_of(one->type));
    }
    return status;
}

/* Sets a bit for each result that no kernel can write, so that the host has to wait for it. */
static selv_status find_host_results(const selv_call_ *call, uint64_t *waiting) {
    selvi_device *const device = &call->stream->context->device;
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &call->kernel->parameters[p];
        if (!selvi_parameter_reduces(one)) continue;
        selv_space space = SELV_SPACE_HOST;
        const bool reached = selvi_pointer_reached(device, call->objects[p], &space);
        if (call->stream->recording && space == SELV_SPACE_HOST)
            return selvi_recording_refuse(call->stream,
                                          "a reduction's result is in ordinary host memory, not in device "
                                          "memory such as selv_value_address() gives");
        if (reached) continue;
        if (space != SELV_SPACE_HOST && selvi_pointer_check_device(device, call->objects[p]))
            return SELVI_INVALID("%s: %s", one->name, selvi_cause());
        *waiting |= (uint64_t)1 << p;
    }
    return SELV_OK;
}

static int64_t blocks_for(int64_t tiles) {
    return SELVI_MIN(SELVI_MIN(tiles, SELVI_MAX(selvi_ceil_div(tiles, 2), FEW_BLOCKS)), MOST_BLOCKS);
}

selv_status selvi_launch_reducing(const selv_call_ *call, selvi_launch *launch) {
    selv_work work = launch->work;
    uint64_t waiting = 0;
    selv_status status = find_host_results(call, &waiting);
    if (status) return status;
    const selv_kernel_ *const kernel = call->kernel;
    selvi_runner runner = {.context = call->stream->context, .stream = call->stream};
    const bool blocks = runner.context->device.can.thread_blocks;
    const int64_t count = blocks ? blocks_for(selvi_ceil_div(launch->cells, SELV_TILE_THREADS_))
                                 : SELVI_MIN(selvi_ceil_div(launch->cells, CHUNK_CELLS), MOST_CHUNKS);
    selv_allocator *const pinned = selvi_context_allocator(runner.context, SELV_SPACE_PINNED);
    void *spare = NULL;
    char *const partials = selvi_runner_scratch(&runner, count, kernel->totals_size);
    if (!partials) status = selvi_runner_refusal(&runner);
    if (!status && waiting)
        status = selvi_allocator_alloc(
            pinned, &(selvi_request){sizeof(host_results), .options = {.name = "scratch"}}, NULL, &spare);
    for (size_t s = 0; !status && s < work.touched_count; s++)
        status = SELVI_PUSH(&runner.touched, work.touched[s]);
    set_identities(kernel, (char *)work.arguments + launch->totals_offset);
    memcpy(call->arguments, &partials, sizeof partials);
    work.gpu_blocks_ = count;
    const bool finishes =
        spare && blocks && count && call->stream->own_bit && all_go_to_host(kernel, waiting);
    if (!status && count)
        status = finishes ? launch_and_finish(call, work, spare)
                 : blocks ? selvi_stream_launch(runner.stream, &work)
                          : run_by_chunks(&runner, kernel, launch, partials, count);
    if (!status && !finishes) status = fold(&runner, call, partials, count, spare, waiting);
    if (spare) selvi_allocator_free(pinned, spare, status ? call->stream->bit : 0, false);
    return selvi_runner_close(&runner, status);
}
