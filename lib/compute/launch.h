/* The parts of a launch of a user's kernel. */
#ifndef SELVI_COMPUTE_LAUNCH_H
#define SELVI_COMPUTE_LAUNCH_H

#include "container/jagged.h"

#include <selvage/kernel.h>

enum { SELVI_ARGUMENT_ALIGNMENT = 64 };

/* A call as a back end runs it. Its arguments may be more than the call's, but start in the same way. */
typedef struct selvi_launch {
    selv_work work;
    int64_t cells; /* on a GPU, counting a chunk as one tile */
    size_t totals_offset;
} selvi_launch;

/* Checks a call's stream and objects. */
selv_status selvi_call_check(const selv_call_ *call);

/* The array of a parameter, which for a jagged array is the flat one; else NULL. */
const selv_array *selvi_call_array(const selv_call_ *call, size_t parameter);

static inline bool selvi_parameter_reduces(const selv_parameter_ *parameter) {
    return parameter->access >= SELV_ACCESS_SUM_ && parameter->access <= SELV_ACCESS_MAX_;
}

/* Fails unless each many-box array has the boxes of the range. */
selv_status selvi_call_check_boxes(const selv_call_ *call, const selv_range *range);

/* Makes the launch run over the call's range of many boxes. It has room for one box. If its arguments are no
 * longer the call's, the caller frees them. */
selv_status selvi_work_over_boxes(const selv_call_ *call, selvi_launch *launch);

/* For a checking back end: whether the many boxes of the range share this array, although they may write to
 * it or it is a field of another grid. */
bool selvi_call_watches_indexing(const selv_call_ *call, size_t parameter);

/* Fails if two of the boxes, which are not empty, overlap. Only a checking back end looks at a long list. */
selv_status selvi_check_boxes_apart(const selv_context *context, const selv_box *boxes, size_t count);

/* For a checking back end: fails if a pointer among the arguments is one that a GPU could not follow. */
selv_status selvi_check_pointers(const selv_call_ *call);

/* For the same, after the kernel: queues work that puts its name on any fault that it has left. */
selv_status selvi_stream_signature(const selv_call_ *call);

/* Queues the launch, and delivers the results of the call's reductions. */
selv_status selvi_launch_reducing(const selv_call_ *call, selvi_launch *launch);

#endif
