/*
 * Reduce, scan and sort. The defaults cut the data into chunks whose number depends on its size alone, so
 * their results do not depend on the number of threads.
 */
#include "move/runner.h"
#include "steps.h"

#include <string.h>

enum { MOST_CHUNKS = 64, CHUNK_CELLS = 8192, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static int64_t chunks_for(int64_t count) {
    return SELVI_MIN(count / CHUNK_CELLS + 1, MOST_CHUNKS);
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

#define HOST_WORK(title, function, job) \
    ((selv_work){                       \
        .name = (title), .run = (function), .arguments = &(job), .arguments_size = sizeof(job), .grain = 1})

typedef struct reduce_job {
    selv_column column;
    selv_box box;
    selv_op op;
    int64_t chunks;
    selv_number *partials, *result;
} reduce_job;

static void reduce_chunks(const void *arguments, const selv_box *chunks) {
    const reduce_job job = *(const reduce_job *)arguments;
    for (int64_t chunk = chunks->lo[0]; chunk < chunks->hi[0]; chunk++) {
        const selv_box box = selvi_box_chunk(&job.box, chunk, job.chunks);
        selv_number total = selvi_identity(job.op, job.column.type);
        for (int64_t k = box.lo[2]; k < box.hi[2]; k++)
            for (int64_t j = box.lo[1]; j < box.hi[1]; j++)
                for (int64_t i = box.lo[0]; i < box.hi[0]; i++)
                    total = selvi_fold(job.op, selvi_kind_of(job.column.type), total,
                                       selvi_load(selv_column_at(&job.column, i, j, k), job.column.type));
        job.partials[chunk] = total;
    }
}

static void fold_partials(const void *arguments, SELV_UNUSED_ const selv_box *once) {
    const reduce_job *const job = arguments;
    *job->result = job->partials[0];
    for (int64_t chunk = 1; chunk < job->chunks; chunk++)
        *job->result =
            selvi_fold(job->op, selvi_kind_of(job->column.type), *job->result, job->partials[chunk]);
}

static selv_status reduce_by_default(selvi_runner *runner, reduce_job job) {
    job.chunks = chunks_for(selvi_box_volume(&job.box));
    selv_status status = SELVI_SCRATCH(runner, job.partials, job.chunks);
    if (!status)
        status = selvi_runner_run(runner, HOST_WORK("a reduction", reduce_chunks, job),
                                  selvi_box_line(job.chunks));
    return status ? status
                  : selvi_runner_run(runner, HOST_WORK("finishing a reduction", fold_partials, job),
                                     selvi_box_line(1));
}

selv_status selvi_reduce(selvi_runner *runner, const selv_column *column, const int64_t *extent, selv_op op,
                         selv_number *result) {
    if (!ops_of(runner)->reduce)
        return reduce_by_default(
            runner, (reduce_job){*column, {{0}, {extent[0], extent[1], extent[2]}}, op, 0, NULL, result});
    WITH_SCRATCH(runner, ops_of(runner)->reduce, column, extent, op, result);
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

/* One pass of a radix sort. `places` is indexed by digit and then by chunk. */
typedef struct sort_job {
    selv_pairs to, from;
    int64_t count, chunks;
    int shift;
    selv_number *places;
} sort_job;

static inline __attribute__((always_inline)) void visit_shares(const sort_job job, const selv_box *chunks,
                                                               bool place) {
    const selv_box all = selvi_box_line(job.count);
    for (int64_t chunk = chunks->lo[0]; chunk < chunks->hi[0]; chunk++) {
        const selv_box part = selvi_box_chunk(&all, chunk, job.chunks);
        int64_t next[DIGITS] = {0};
        for (int d = 0; place && d < DIGITS; d++) next[d] = job.places[d * job.chunks + chunk].i64;
        for (int64_t n = part.lo[0]; !selvi_box_empty(&part) && n < part.hi[0]; n++) {
            const int64_t at = next[job.from.keys[n] >> job.shift & (DIGITS - 1)]++;
            if (!place) continue;
            job.to.keys[at] = job.from.keys[n];
            job.to.values[at] = job.from.values[n];
        }
        for (int d = 0; !place && d < DIGITS; d++) job.places[d * job.chunks + chunk].i64 = next[d];
    }
}

static void count_digits(const void *job, const selv_box *chunks) {
    visit_shares(*(const sort_job *)job, chunks, false);
}

static void place_pairs(const void *job, const selv_box *chunks) {
    visit_shares(*(const sort_job *)job, chunks, true);
}

static selv_status sort_by_default(selvi_runner *runner, selv_pairs *pairs, selv_pairs spare, int64_t count,
                                   int bits) {
    sort_job job = {spare, *pairs, count, chunks_for(count), 0, NULL};
    const selv_box chunks = selvi_box_line(job.chunks);
    selv_status status = SELVI_SCRATCH(runner, job.places, DIGITS * job.chunks);
    for (; !status && job.shift < bits; job.shift += DIGIT_BITS) {
        status = selvi_runner_run(runner, HOST_WORK("a sort", count_digits, job), chunks);
        if (!status) status = selvi_scan(runner, job.places, DIGITS * job.chunks, SELVI_SIGNED);
        if (!status) status = selvi_runner_run(runner, HOST_WORK("a sort", place_pairs, job), chunks);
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
