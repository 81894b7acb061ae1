/* The parts of a launch of a user's kernel. */
#ifndef SELVI_COMPUTE_LAUNCH_H
#define SELVI_COMPUTE_LAUNCH_H

#include "container/jagged.h"

#include <selvage/kernel.h>

/* Checks a call's stream and objects. */
selv_status selvi_call_check(const selv_call_ *call);

/* The array of a parameter, which for a jagged array is the flat one; else NULL. */
const selv_array *selvi_call_array(const selv_call_ *call, size_t parameter);

static inline bool selvi_parameter_reduces(const selv_parameter_ *parameter) {
    return parameter->access >= SELV_ACCESS_SUM_ && parameter->access <= SELV_ACCESS_MAX_;
}

/* Fails if two of the boxes, which are not empty, overlap. Only a checking back end looks at a long list. */
selv_status selvi_check_boxes_apart(const selv_context *context, const selv_box *boxes, size_t count);

/* For a checking back end: fails if a pointer among the arguments is one that a GPU could not follow. */
selv_status selvi_check_pointers(const selv_call_ *call);

/* For the same, after the kernel: queues work that puts its name on any fault that it has left. */
selv_status selvi_stream_signature(const selv_call_ *call);

/* Queues `work`, which has its boxes, and delivers the results of the call's reductions. */
selv_status selvi_launch_reducing(const selv_call_ *call, selv_work work);

#endif
