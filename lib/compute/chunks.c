/* Runs a launch on the host in chunks, which have their own partial results. For a scatter, the chunks form a
 * group for each thread. A back end sees work with an index for each group. */
#include "backend/threads.h"
#include "compute/results.h"
#include "compute/scatter.h"

#include <string.h>

enum { ALIGNMENT = SELVI_ARGUMENT_ALIGNMENT, THREAD_CELLS = 4096 };

/* The launch's arguments follow, then its boxes, and then for a scatter the copies of each parameter. */
typedef struct __attribute__((aligned(ALIGNMENT))) chunking {
    void (*run)(const void *arguments, const selv_box *part);
    const selv_kernel_ *kernel;
    size_t arguments_size, header, box_count;
    int64_t chunks, groups;
} chunking;

static selv_box *boxes_of(const chunking *job) {
    return (selv_box *)(void *)((char *)(job + 1) + job->arguments_size);
}

static selvi_copies *copies_of(const chunking *job) {
    return (selvi_copies *)(void *)(boxes_of(job) + job->box_count);
}

static void enter_group(const chunking *job, int64_t group, char *own) {
    for (size_t p = 0; job->kernel->scatters && p < job->kernel->parameter_count; p++) {
        const selvi_copies copies = copies_of(job)[p];
        if (copies.first && group)
            selvi_map_in(own, &job->kernel->parameters[p])->base =
                memset(copies.first + (size_t)(group - 1) * copies.bytes, 0, copies.bytes);
    }
}

static void enter_chunk(const chunking *job, int64_t chunk, char *own) {
    const selv_kernel_ *const kernel = job->kernel;
    const char *const given = (const char *)(job + 1) + job->header;
    char *const partials = ((const selv_head_ *)(const void *)given)->partials;
    if (!partials) return;
    ((selv_head_ *)(void *)own)->partials = memcpy(partials + (size_t)chunk * kernel->totals_size,
                                                   given + kernel->totals_offset, kernel->totals_size);
    SELVI_EACH_PARAMETER(one, kernel) {
        if (one->access != SELV_ACCESS_SUMS_) continue;
        const selv_sums *const all = selvi_sums_in(given, one);
        selvi_sums_in(own, one)->copies_ = all->copies_ + (size_t)(chunk * all->count_) * sizeof(selv_number);
    }
}

static void run_groups(const void *arguments, const selv_box *groups) {
    const chunking *const job = arguments;
    _Alignas(ALIGNMENT) char own[job->arguments_size];
    memcpy(own, job + 1, sizeof own);
    for (int64_t group = groups->lo[0]; group < groups->hi[0]; group++) {
        enter_group(job, group, own + job->header);
        for (int64_t chunk = group * job->chunks / job->groups;
             chunk < (group + 1) * job->chunks / job->groups; chunk++) {
            enter_chunk(job, chunk, own + job->header);
            for (size_t b = 0; b < job->box_count; b++) {
                const selv_box part = selvi_box_chunk(&boxes_of(job)[b], chunk, job->chunks);
                if (!selvi_box_empty(&part)) job->run(own, &part);
            }
        }
    }
}

static selv_status each_scatter(selvi_launch *launch, const chunking *job, bool adding) {
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && p < job->kernel->parameter_count; p++) {
        if (job->kernel->parameters[p].access != SELV_ACCESS_SCATTER_) continue;
        status = adding ? selvi_copies_add(launch, p, job->groups, copies_of(job)[p])
                        : selvi_copies_create(launch, p, job->groups, &copies_of(job)[p]);
    }
    return status;
}

selv_status selvi_launch_in_chunks(selvi_launch *launch, int64_t chunks) {
    const selv_kernel_ *const kernel = launch->call->kernel;
    selv_work work = launch->work;
    const int64_t most = chunks          ? chunks
                         : launch->tiles ? launch->tiles
                                         : selvi_ceil_div(launch->cells, THREAD_CELLS);
    const int64_t threads = selvi_threads(), groups = kernel->scatters ? SELVI_MIN(most, threads) : most;
    const size_t boxes = work.box_count * sizeof *work.boxes,
                 copies = kernel->scatters ? kernel->parameter_count * sizeof(selvi_copies) : 0;
    const size_t bytes = sizeof(chunking) + work.arguments_size + boxes + copies;
    chunking *const job = selvi_aligned(ALIGNMENT, bytes);
    if (!job) return SELV_ERR_MEMORY;
    *job = (chunking){work.run,       kernel,         work.arguments_size,
                      launch->header, work.box_count, chunks ? chunks : groups,
                      groups};
    memset(copies_of(job), 0, copies);
    selv_status status = each_scatter(launch, job, false);
    memcpy(job + 1, work.arguments, work.arguments_size);
    memcpy(boxes_of(job), work.boxes, boxes);
    work = (selv_work){work.name, run_groups, job, bytes, .grain = 1};
    if (!status) status = selvi_runner_run(&launch->runner, work, selvi_box_line(groups));
    if (!status) status = each_scatter(launch, job, true);
    free(job);
    return status;
}
