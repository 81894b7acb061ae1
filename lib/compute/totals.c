/*
 * Launches with reductions. A GPU's blocks, or the host's chunks of the range, each leave partial results,
 * and a second launch folds them. Their number depends on the range alone, so the order is fixed. If the host
 * waits for the results, a GPU's last block folds them instead, in the same order.
 */
#include "backend/watchdog.h"
#include "compute/results.h"
#include "sums.h"

#include <string.h>

enum { MOST_CHUNKS = 128, CHUNK_CELLS = 4096, ALIGNMENT = SELVI_ARGUMENT_ALIGNMENT };

/* From so many tiles on, a block takes two. The blocks finish one after another, which a short kernel
 * notices. */
enum { FEW_BLOCKS = 512, MOST_BLOCKS = 4096 };

/* The numbers in all copies of an array of sums, unless a single block or chunk needs more. */
enum { MOST_COPIED_SUMS = 1 << 24 };

typedef struct reduction {
    selvi_launch *launch;
    const selvi_results *results;
    int64_t parts; /* blocks or chunks */
    /* In pinned memory, or NULL: the totals as selv_finish_ has them, and then the sums for the host. */
    _Atomic uint64_t *words;
    uint64_t *written; /* by kernels: the same, or scratch memory that is then copied there */
    size_t word_count;
} reduction;

/* On a GPU each thread has its own copy of floating-point sums. */
static int64_t copies_for_part(const selvi_launch *launch, const selv_parameter_ *sums) {
    return selvi_launch_has_blocks(launch) && selvi_kind_of(sums->type) == SELVI_REAL
               ? launch->call->kernel->threads
               : 1;
}

static int64_t count_parts(const selvi_launch *launch) {
    const int64_t tiles = launch->tiles ? launch->tiles : selvi_ceil_div(launch->cells, CHUNK_CELLS);
    int64_t parts =
        selvi_launch_has_blocks(launch)
            ? SELVI_MIN(SELVI_MIN(tiles, SELVI_MAX(selvi_ceil_div(tiles, 2), FEW_BLOCKS)), MOST_BLOCKS)
            : SELVI_MIN(tiles, MOST_CHUNKS);
    SELVI_EACH_PARAMETER(one, launch->call->kernel) {
        if (one->access != SELV_ACCESS_SUMS_) continue;
        const int64_t count = SELVI_MAX(selvi_sums_in(launch->call->arguments, one)->count_, 1);
        const int64_t most =
            SELVI_MIN(MOST_COPIED_SUMS / copies_for_part(launch, one), launch->cells) / count;
        parts = SELVI_MIN(parts, SELVI_MAX(SELVI_MIN(most, 2 * (int64_t)FEW_BLOCKS), 1));
    }
    return parts;
}

static selv_status make_sums(const reduction *it, const selv_parameter_ *one) {
    selvi_runner *const runner = &it->launch->runner;
    selv_sums *const sums = selvi_sums_in(selvi_launch_arguments(it->launch), one);
    const int64_t copies = it->parts * copies_for_part(it->launch, one);
    sums->fault_ = runner->context->checks.device_fault;
    sums->stride_ = copies_for_part(it->launch, one) > 1 ? copies : 1;
    sums->copies_ = selvi_runner_scratch(runner, copies * sums->count_, sizeof(selv_number));
    return sums->copies_ ? selvi_runner_zero(runner, sums->copies_,
                                             (size_t)(copies * sums->count_) * sizeof(selv_number))
                         : selvi_runner_refusal(runner);
}

static selv_status make_partials(const reduction *it) {
    selvi_launch *const launch = it->launch;
    selv_head_ *const head = (selv_head_ *)(void *)selvi_launch_arguments(launch);
    head->partials = selvi_runner_scratch(&launch->runner, it->parts, launch->call->kernel->totals_size);
    selv_status status = head->partials ? SELV_OK : selvi_runner_refusal(&launch->runner);
    SELVI_EACH_PARAMETER(one, launch->call->kernel) {
        if (!status && one->access == SELV_ACCESS_SUMS_) status = make_sums(it, one);
    }
    return status;
}

static selv_status fold_sums(const reduction *it) {
    const selv_call_ *const call = it->launch->call;
    selv_status status = SELV_OK;
    size_t taken = it->word_count;
    for (size_t p = 0; !status && p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &call->kernel->parameters[p];
        if (one->access != SELV_ACCESS_SUMS_) continue;
        const selv_sums *const sums = selvi_sums_in(selvi_launch_arguments(it->launch), one);
        const bool on_host = it->results->on_host >> p & 1;
        const selvi_sums_job job = {(const selv_number *)(void *)sums->copies_,
                                    sums->count_,
                                    it->parts * copies_for_part(it->launch, one),
                                    sums->stride_,
                                    sums->stride_ > 1 ? 1 : sums->count_,
                                    on_host ? (char *)(it->written + taken) : (char *)call->objects[p],
                                    on_host ? selvi_widest_type(one->type) : one->type,
                                    !on_host && selvi_call_accumulates(call)};
        taken += on_host ? (size_t)job.count : 0;
        status = selvi_runner_run(&it->launch->runner, selvi_sums_work(&job), selvi_box_line(job.count));
    }
    return status;
}

/* The kernel's arguments follow. */
typedef struct __attribute__((aligned(ALIGNMENT))) host_fold {
    const selv_kernel_ *kernel;
    int64_t chunks;
    uint64_t *words;
    bool accumulates;
} host_fold;

static void *result_of(const char *arguments, const selv_parameter_ *one) {
    void *result = NULL;
    if (selvi_parameter_has_total(one)) memcpy(&result, arguments + one->offset, sizeof result);
    return result;
}

static void fold_chunks(const void *arguments, SELV_UNUSED_ const selv_box *once) {
    const host_fold *const job = arguments;
    const selv_kernel_ *const kernel = job->kernel;
    const char *const given = (const char *)(job + 1);
    const char *const partials = ((const selv_head_ *)(job + 1))->partials;
    _Alignas(ALIGNMENT) char totals[kernel->totals_size], all[kernel->totals_size];
    memcpy(totals, given + kernel->totals_offset, sizeof totals);
    memcpy(all, totals, sizeof all);
    for (size_t n = 0; n < (size_t)job->chunks; n++) kernel->combine(totals, partials + n * sizeof totals);
    for (size_t n = 0; job->words && 4 * n < sizeof totals; n++) {
        uint32_t word = 0;
        memcpy(&word, totals + 4 * n, SELVI_MIN(sizeof totals - 4 * n, 4));
        job->words[n] = word;
    }
    SELVI_EACH_PARAMETER(one, kernel) {
        if (job->accumulates && result_of(given, one)) selvi_total_load(one, all, result_of(given, one));
    }
    kernel->combine(all, totals);
    SELVI_EACH_PARAMETER(one, kernel) {
        if (result_of(given, one)) selvi_total_store(one, all, result_of(given, one));
    }
}

static selv_status run_on_host(const reduction *it) {
    selvi_launch *const launch = it->launch;
    const selv_kernel_ *const kernel = launch->call->kernel;
    const host_fold job = {kernel, it->parts, it->written, selvi_call_accumulates(launch->call)};
    _Alignas(ALIGNMENT) char all[sizeof job + kernel->arguments_size];
    memcpy(all, &job, sizeof job);
    memcpy(all + sizeof job, selvi_launch_arguments(launch), kernel->arguments_size);
    const selv_work fold = {"finishing a reduction", fold_chunks, all, sizeof all, .grain = 1};
    const selv_status status = it->parts ? selvi_launch_in_chunks(launch, it->parts) : SELV_OK;
    return status ? status : selvi_runner_run(&launch->runner, fold, selvi_box_line(1));
}

/* The stream's counter serves only a launch that is waited for, since any other may be in the program's own
 * graph. */
static selv_status run_on_gpu(const reduction *it) {
    selv_stream *const stream = it->launch->runner.stream;
    selv_work work = it->launch->work;
    selv_finish_ finish = {NULL, it->written, (uint32_t)it->parts, selvi_call_accumulates(it->launch->call)};
    selv_status status =
        it->words && it->parts && stream->own_bit ? selvi_stream_counter(stream, &finish.finished) : SELV_OK;
    work.gpu_shape_.blocks = (uint32_t)it->parts;
    work.gpu_shape_.finish = finish;
    if (!status && it->parts) status = selvi_stream_launch(stream, &work);
    if (status || finish.finished) return status;
    work.box_count = 0;
    work.gpu_shape_.blocks = 1;
    return selvi_stream_launch(stream, &work);
}

/* A GPU's runtime takes microseconds to notice the end of a kernel, so the host first polls for a while.
 * Without hints, though, it may not touch managed memory before the runtime has noticed. */
static selv_status await_totals(const reduction *it) {
    enum { MOST_POLLS = 1 << 17 };
    selv_stream *const stream = it->launch->runner.stream;
    selvi_device *const device = stream->device;
    const bool polls = device->can.thread_blocks && device->hints && !it->results->sums;
    size_t written = 0;
    for (unsigned turn = 0; polls && !device->watchdogs.first && turn < MOST_POLLS; turn++) {
        written += it->words[written] >= SELV_WRITTEN_;
        if (written == it->word_count) return selvi_watchdogs_take_failure(device);
    }
    return selvi_stream_synchronize(stream);
}

static void read_results(const reduction *it) {
    const size_t size = it->launch->call->kernel->totals_size;
    for (size_t n = 0; n < it->word_count; n++)
        memcpy(it->results->totals + 4 * n, &(uint32_t){(uint32_t)it->words[n]}, SELVI_MIN(size - 4 * n, 4));
    if (it->results->sums)
        memcpy(it->results->sums, it->words + it->word_count,
               (size_t)it->results->sum_count * sizeof(selv_number));
}

selv_status selvi_launch_reducing(selvi_launch *launch, const selvi_results *results) {
    reduction it = {launch, results, count_parts(launch),
                    NULL,   NULL,    (launch->call->kernel->totals_size + 3) / 4};
    selv_stream *const stream = launch->runner.stream;
    selv_allocator *const pinned = selvi_context_staging(launch->runner.context);
    const selvi_request request = {(it.word_count + (size_t)results->sum_count) * sizeof *it.words,
                                   .options = {.name = "scratch"}};
    void *block = NULL;
    selv_status status = make_partials(&it);
    if (!status && results->on_host) status = selvi_allocator_alloc(pinned, &request, NULL, &block);
    if (block) it.words = memset(it.written = block, 0, it.word_count * sizeof *it.words);
    if (block && !stream->device->reaches_pinned)
        status = SELVI_SCRATCH(&launch->runner, it.written, (int64_t)(request.bytes / sizeof *it.written));
    if (!status) status = selvi_launch_has_blocks(launch) ? run_on_gpu(&it) : run_on_host(&it);
    if (!status) status = fold_sums(&it);
    if (!status && results->can_fault) status = selvi_fault_fetch(stream);
    if (!status && it.written != block)
        status = selvi_stream_copy(stream, block, it.written, request.bytes, SELV_DEVICE_TO_HOST);
    if (!status && block) status = await_totals(&it);
    if (!status && block) read_results(&it);
    if (block) selvi_allocator_free(pinned, block, status ? stream->bit : 0, false);
    return status;
}
