/* Runs the steps of one algorithm, on a stream or where the device cannot reach the data on the host. */
#ifndef SELVI_MOVE_RUNNER_H
#define SELVI_MOVE_RUNNER_H

#include "context/context.h"
#include "move/storage.h"

typedef struct selvi_runner {
    selv_context *context;
    selv_stream *stream; /* NULL for the host */
    SELVI_LIST(selv_span) touched;
    SELVI_LIST(void *) scratch;
    selv_status refusal; /* the allocator's last answer */
} selvi_runner;

/* For data in `space`. The host first waits for `stream`. The runner is to be closed even if this fails. */
selv_status selvi_runner_open(selvi_runner *runner, selv_context *context, selv_stream *stream,
                              selv_space space);

/* Frees the scratch memory in stream order, and returns `status`. */
selv_status selvi_runner_close(selvi_runner *runner, selv_status status);

bool selvi_runner_reaches(const selvi_runner *runner, selv_space space);

/* Points `pointer` at room for `count` objects, which lasts until the runner is closed. */
#define SELVI_SCRATCH(runner, pointer, count)                                       \
    (((pointer) = selvi_runner_scratch(runner, count, sizeof *(pointer))) ? SELV_OK \
                                                                          : selvi_runner_refusal(runner))
void *selvi_runner_scratch(selvi_runner *runner, int64_t count, size_t size);

/* Why SELVI_SCRATCH() has failed: the back end's status if it refused, else the host is out of memory. */
static inline selv_status selvi_runner_refusal(const selvi_runner *runner) {
    return runner->refusal ? runner->refusal : SELV_ERR_MEMORY;
}

/* Does nothing for an empty box. */
selv_status selvi_runner_run(selvi_runner *runner, selv_work work, selv_box box);
selv_status selvi_runner_fill(selvi_runner *runner, void *to, unsigned char value, size_t bytes);

static inline selv_status selvi_runner_zero(selvi_runner *runner, void *to, size_t bytes) {
    return selvi_runner_fill(runner, to, 0, bytes);
}

/* Copies to or from any host memory, and waits. */
selv_status selvi_runner_copy(selvi_runner *runner, void *to, const void *from, size_t bytes);

/* These three use the back end's own if it has one. The result of the first is in the runner's memory. */
selv_status selvi_reduce(selvi_runner *runner, const selv_column *column, selv_box box, selv_op op,
                         selv_number *result);
/* Exclusive, in place. */
selv_status selvi_scan(selvi_runner *runner, selv_number *values, int64_t count, selvi_kind kind);
/* Stably. `*pairs` then points at the result, which may lie in scratch memory. */
selv_status selvi_sort(selvi_runner *runner, selv_pairs *pairs, int64_t count, int bits);

#endif
