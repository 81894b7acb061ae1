/*
 * Reduce, scan and sort. The defaults cut the data into chunks whose number depends on its size alone, so
 * their results do not depend on the number of threads.
 */
#include "move/copy.h"
#include "reduce.h"
#include "sort.h"
#include "steps.h"

/* A CPU's threads take a few long chunks. A GPU's take many short ones, so their sort has fewer digits to
 * count. */
typedef struct chunking {
    int64_t most, cells;
    int digit_bits;
} chunking;

static bool has_blocks(const selvi_runner *runner) {
    return runner->stream && runner->stream->device->can.thread_blocks;
}

static chunking chunking_of(const selvi_runner *runner) {
    return has_blocks(runner) ? (chunking){1 << 17, 64, 4} : (chunking){64, 8192, 8};
}

static int64_t chunks_for(const selvi_runner *runner, int64_t count) {
    return SELVI_MIN(count / chunking_of(runner).cells + 1, chunking_of(runner).most);
}

/* The table of the back end, if the runner works on it. */
static const selv_backend *ops_of(const selvi_runner *runner) {
    static const selv_backend none = {0};
    return runner->stream ? runner->stream->device->ops : &none;
}

/* Calls an operation for the size of its scratch memory, and then to do the work. */
#define WITH_SCRATCH(runner, operation, ...)                                                         \
    selv_scratch scratch = {0};                                                                      \
    selv_status status =                                                                             \
        operation((runner)->stream->device->state, (runner)->stream->native, __VA_ARGS__, &scratch); \
    if (!status && !(scratch.start = selvi_runner_scratch(runner, (int64_t)scratch.bytes, 1)))       \
        status = selvi_runner_refusal(runner);                                                       \
    return status                                                                                    \
               ? status                                                                              \
               : operation((runner)->stream->device->state, (runner)->stream->native, __VA_ARGS__, &scratch)

/* A GPU's threads take turns, so that their loads coalesce. */
static selv_status reduce_by_default(selvi_runner *runner, const selv_column *column, selv_box box,
                                     selv_op op, selv_number *result) {
    const int64_t cells = selvi_box_volume(&box), chunks = chunks_for(runner, cells);
    const int64_t share = selvi_ceil_div(cells, chunks);
    selvi_reduce_job job = {
        *column, {0}, share, has_blocks(runner) ? 1 : share, has_blocks(runner) ? chunks : 1, op, result};
    SELVI_EACH_AXIS(a) job.extent[a] = box.hi[a];
    selv_status status = chunks > 1 ? SELVI_SCRATCH(runner, job.partials, chunks) : SELV_OK;
    if (!status) status = selvi_runner_run(runner, selvi_reduce_work(&job), selvi_box_line(chunks));
    const selv_column partials = selvi_list_column(job.partials, selvi_widest_type(column->type));
    return status || chunks == 1 ? status
                                 : reduce_by_default(runner, &partials, selvi_box_line(chunks), op, result);
}

selv_status selvi_reduce(selvi_runner *runner, const selv_column *column, selv_box box, selv_op op,
                         selv_number *result) {
    box = selvi_box_from_zero(&box);
    if (!ops_of(runner)->reduce || selvi_box_of_planes(box.hi).hi[2] != box.hi[2])
        return reduce_by_default(runner, column, box, op, result);
    WITH_SCRATCH(runner, ops_of(runner)->reduce, column, box.hi, op, result);
}

static selv_status scan_by_chunks(selvi_runner *runner, selvi_chunks_job job) {
    const selv_box chunks = selvi_box_line(selvi_ceil_div(job.count, SELVI_SCAN_CHUNK));
    selv_status status = SELV_OK;
    if (chunks.hi[0] > 1) {
        status = SELVI_SCRATCH(runner, job.sums, chunks.hi[0]);
        if (!status) status = selvi_runner_run(runner, selvi_chunk_sums_work(&job), chunks);
        if (!status)
            status = scan_by_chunks(runner, (selvi_chunks_job){job.sums, NULL, chunks.hi[0], job.kind});
    }
    return status ? status : selvi_runner_run(runner, selvi_chunk_scan_work(&job), chunks);
}

/* A GPU library's scan adds in an order that depends on timing, so it is for integers alone. */
selv_status selvi_scan(selvi_runner *runner, selv_number *values, int64_t count, selvi_kind kind) {
    if (!ops_of(runner)->scan || kind == SELVI_REAL || !count)
        return scan_by_chunks(runner, (selvi_chunks_job){values, NULL, count, kind});
    WITH_SCRATCH(runner, ops_of(runner)->scan, &values->u64, count);
}

static selv_status sort_by_default(selvi_runner *runner, selv_pairs *pairs, selv_pairs spare, int64_t count,
                                   int bits) {
    const int digit_bits = chunking_of(runner).digit_bits;
    const selv_box chunks = selvi_box_line(chunks_for(runner, count));
    selvi_sort_job job = {spare, *pairs,          count, chunks.hi[0], selvi_ceil_div(count, chunks.hi[0]),
                          0,     1 << digit_bits, NULL};
    selv_status status = SELVI_SCRATCH(runner, job.places, job.digits * job.chunks);
    for (; !status && job.shift < bits; job.shift += digit_bits) {
        status = selvi_runner_run(runner, selvi_count_digits_work(&job), chunks);
        if (!status) status = selvi_scan(runner, job.places, job.digits * job.chunks, SELVI_SIGNED);
        if (!status) status = selvi_runner_run(runner, selvi_place_pairs_work(&job), chunks);
        *pairs = job.to;
        job.to = job.from;
        job.from = *pairs;
    }
    return status;
}

selv_status selvi_sort(selvi_runner *runner, selv_pairs *pairs, int64_t count, int bits) {
    const selv_pairs from = *pairs;
    selv_pairs spare = {NULL, NULL};
    if (count < 2) return SELV_OK;
    if (SELVI_SCRATCH(runner, spare.keys, count) || SELVI_SCRATCH(runner, spare.values, count))
        return selvi_runner_refusal(runner);
    if (!ops_of(runner)->sort) return sort_by_default(runner, pairs, spare, count, bits);
    *pairs = spare;
    WITH_SCRATCH(runner, ops_of(runner)->sort, spare, from, count, bits);
}
