/* What a launch checks beyond its arrays: the boxes of its range, and on a checking back end its pointers. */
#include "compute/launch.h"

#include <string.h>

/* Beyond this many boxes, comparing each pair would slow a launch down. */
enum { MOST_COMPARED = 32 };

selv_status selvi_check_boxes_apart(const selv_context *context, const selv_box *boxes, size_t count) {
    if (count > MOST_COMPARED && !selvi_context_checks(context)) return SELV_OK;
    for (size_t b = 1; b < count; b++) {
        for (size_t earlier = 0; earlier < b; earlier++) {
            if (selvi_boxes_overlap(&boxes[earlier], &boxes[b]))
                return SELVI_INVALID("two boxes of the range overlap, so some indices would run twice");
        }
    }
    return SELV_OK;
}

/* A pointer may also mark the end of a block. */
selv_status selvi_check_pointers(const selv_call_ *call) {
    selvi_device *const device = &call->stream->context->device;
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const parameter = &call->kernel->parameters[p];
        const char *pointer = NULL;
        if (parameter->is_pointer)
            memcpy(&pointer, (const char *)call->arguments + parameter->offset, sizeof pointer);
        if (!pointer || selvi_pointer_reached(device, pointer, NULL) ||
            selvi_pointer_reached(device, pointer - 1, NULL))
            continue;
        if (selvi_pointer_check_device(device, pointer))
            return SELVI_INVALID("%s: %s", parameter->name, selvi_cause());
        return SELVI_INVALID(
            "%s points to host memory, which a GPU cannot reach; use device, pinned or managed memory",
            parameter->name);
    }
    return SELV_OK;
}

bool selvi_call_watches_indexing(const selv_call_ *call, size_t parameter) {
    const int access = call->kernel->parameters[parameter].access;
    if (!call->range || !call->range->many_ || !selvi_context_checks(call->stream->context)) return false;
    const selv_array *const array = selvi_call_array(call, parameter);
    return array && !array->boxes &&
           (access == SELV_ACCESS_OUT_ || access == SELV_ACCESS_INOUT_ || array->footprint.set);
}

typedef struct signature {
    selv_context *context;
    const char *kernel;
    uint64_t launch;
    uint32_t shared[SELV_MOST_PARAMETERS_]; /* the label of each array whose indexing is watched; else 0 */
} signature;

/* An index that has always equalled one of the kernel's own is taken for that. */
static void judge_indexing(const signature *it) {
    selv_fault_ *const fault = it->context->checks.fault;
    for (size_t p = 0; p < SELV_MOST_PARAMETERS_; p++) {
        if (!it->shared[p]) continue;
        if (fault->indexing[p].twice & ~fault->indexing[p].differed)
            selv_note_fault_(((selv_view){.checks = {.fault = fault, .label = it->shared[p]}}),
                             SELV_FAULT_SHARED_, 0, 0, 0);
        fault->indexing[p] = (selv_indexing_){0, 0, 0};
    }
}

static void sign_fault(const void *arguments, SELV_UNUSED_ const selv_box *part) {
    const signature *const it = arguments;
    selvi_checks *const checks = &it->context->checks;
    judge_indexing(it);
    if (!selvi_fault_noted(it->context) || checks->kernel) return;
    if (checks->fault->kind == SELV_FAULT_SENT_) return;
    checks->kernel = it->kernel;
    checks->faulty_launch = it->launch;
}

static void note_launch(const selv_array *array, uint64_t launch) {
    for (size_t i = 0; i < array->inner_count; i++) note_launch(array->inner[i], launch);
    for (const selv_array *it = array; it; it = it->parent)
        selvi_raise(&((selv_array *)it)->last_launch, launch);
}

selv_status selvi_stream_signature(const selv_call_ *call) {
    selv_context *const context = call->stream->context;
    signature ours = {context, call->kernel->name, ++context->checks.launches, {0}};
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        if (selvi_call_array(call, p)) note_launch(selvi_call_array(call, p), ours.launch);
        if (selvi_call_watches_indexing(call, p)) ours.shared[p] = selvi_call_array(call, p)->label.number;
    }
    return selvi_stream_call(call->stream, "a check", sign_fault, &ours, sizeof ours);
}
