/* Launching a user's kernel: checks its arrays, makes their views, and picks the instance. */
#include "compute/launch.h"

#include "compute/variant.h"

#include <string.h>

enum { FEW_SPANS = 32, FEW_BOXES = 8, THREAD_CELLS = 2048, ANY_LAYOUT = 0 };

typedef struct binding {
    size_t spans;
    int layout; /* that all the arrays share, if any has one; else ANY_LAYOUT */
    bool mixed, wide;
} binding;

static bool is_jagged(const selv_parameter_ *parameter) {
    return parameter->access >= SELV_ACCESS_JAGGED_IN_;
}

const selv_array *selvi_call_array(const selv_call_ *call, size_t parameter) {
    const selv_parameter_ *const entry = &call->kernel->parameters[parameter];
    if (!entry->record || !call->objects[parameter]) return NULL;
    return is_jagged(entry) ? ((const selv_jagged *)call->objects[parameter])->flat
                            : call->objects[parameter];
}

static selv_status check_array(const selv_parameter_ *parameter, const selv_array *array,
                               const selv_context *context) {
    const selv_status status = selvi_array_check_reached(array, context, parameter->name);
    if (status) return status;
    if (parameter->access == SELV_ACCESS_NESTED_) {
        if (!array->inner)
            return SELVI_INVALID("%s (\"%s\") is not a nested array", parameter->name, array->name);
        if (array->inner_count && array->depth != parameter->depth)
            return SELVI_INVALID("%s (\"%s\") is nested %d deep, but the kernel takes %d", parameter->name,
                                 array->name, array->depth, parameter->depth);
        if (!array->leaf) return SELV_OK;
        array = array->leaf;
    }
    if (selvi_element_is(&array->element, parameter->record)) return SELV_OK;
    return SELVI_INVALID(
        "%s (\"%s\") holds %s, but the kernel takes %s%s", parameter->name, array->name, array->element.name,
        strcmp(array->element.name, parameter->record->name) ? "" : "another ", parameter->record->name);
}

selv_status selvi_call_check(const selv_call_ *call) {
    const selv_kernel_ *const kernel = call->kernel;
    if (!call->stream) return SELVI_INVALID("stream is NULL");
    selvi_recording_start_call(call->stream);
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && p < kernel->parameter_count; p++) {
        if (kernel->parameters[p].record)
            status = check_array(&kernel->parameters[p], selvi_call_array(call, p), call->stream->context);
    }
    return status;
}

/* A single scalar has the same address in every layout, and inner arrays bring their own. */
static void note_layout(binding *bound, const selv_array *array) {
    bound->spans += array->storage.slots;
    bound->wide |= selvi_array_wide(array);
    bound->mixed |= array->storage.layout == SELV_STRIDED;
    if (array->inner || selvi_element_single(&array->element)) return;
    bound->mixed |= bound->layout && bound->layout != (int)array->storage.layout;
    bound->layout = (int)array->storage.layout;
}

static selv_status bind(const selv_call_ *call, binding *bound) {
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const parameter = &call->kernel->parameters[p];
        const selv_array *const array = selvi_call_array(call, p);
        if (selvi_parameter_reduces(parameter) && !call->objects[p])
            return SELVI_INVALID("%s is NULL", parameter->name);
        if (!array) continue;
        char *const argument = (char *)call->arguments + parameter->offset;
        memcpy(argument, &array->view, sizeof(selv_view));
        note_layout(bound, array);
        if (is_jagged(parameter))
            ((selv_jagged_argument_ *)(void *)argument)->rows =
                selvi_rows_view(&((const selv_jagged *)call->objects[p])->rows);
        status = is_jagged(parameter) ? selvi_jagged_use(call->objects[p], call->stream)
                                      : selvi_array_use(array, call->stream);
    }
    return status;
}

static void list_spans(const selv_call_ *call, selv_span *spans) {
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_array *const array = selvi_call_array(call, p);
        for (size_t slot = 0; array && slot < array->storage.slots; slot++) *spans++ = array->spans[slot];
    }
}

static selv_status check_range(const selv_kernel_ *kernel, const selv_range *range) {
    if (range->axes < 1 || range->count < 0 || (range->count > 1 && !range->boxes))
        return SELVI_INVALID("the range is not valid: was it asked of a NULL or an unfit object?");
    if (range->axes > SELVI_MAX(kernel->axes, 1))
        return SELVI_INVALID("the range has %d axes, the kernel %d", range->axes, kernel->axes);
    return SELV_OK;
}

/* Leaves out those that are empty. */
static selv_status read_boxes(const selv_range *range, selv_box *boxes, selvi_launch *launch) {
    for (int b = 0; b < range->count; b++) {
        selv_box *const box = &boxes[launch->work.box_count];
        const selv_status status =
            selvi_box_read(range->boxes ? &range->boxes[b] : &range->box, range->axes, box);
        if (status) return status;
        const int64_t cells = selvi_box_volume(box);
        launch->work.box_count += cells > 0;
        launch->cells = SELVI_MIN(launch->cells + SELVI_MIN(cells, SELVI_MAX_INDEX), SELVI_MAX_INDEX);
    }
    return SELV_OK;
}

static selv_work work_of(const selv_call_ *call, const binding *bound) {
    const selv_kernel_ *const kernel = call->kernel;
    const int instance = bound->mixed ? ANY_LAYOUT : bound->layout ? bound->layout : SELV_AOS;
    const selv_gpu_launcher_ *const on_gpu = kernel->gpu[bound->wide ? ANY_LAYOUT : instance];
    return (selv_work){
        .name = kernel->name,
        .run = kernel->host[selvi_context_checks(call->stream->context) ? SELV_CHECKING_INSTANCE_ : instance],
        .arguments = call->arguments,
        .arguments_size = kernel->arguments_size,
        .grain = THREAD_CELLS,
        .touched_count = bound->spans,
        .gpu_backend_ = kernel->gpu_backend,
        .gpu_ = {on_gpu[SELV_FOR_ONE_BOX_], on_gpu[SELV_FOR_LIST_]}};
}

static selv_status queue_work(const selv_call_ *call, selvi_launch *launch) {
    selv_work *const work = &launch->work;
    const selv_status status = work->box_count ? selvi_variant_get(call, &work->gpu_functions_) : SELV_OK;
    if (status) return status;
    if (call->kernel->totals_size > 1) return selvi_launch_reducing(call, launch);
    return work->box_count ? selvi_stream_launch(call->stream, work) : SELV_OK;
}

/* For a file that was compiled with checks, the launch waits. A checking back end must not, since a wait
 * would hide a synchronisation that the program lacks; its launches report what earlier ones have left. */
static selv_status queue_checked_work(const selv_call_ *call, selvi_launch *launch) {
    selv_context *const context = call->stream->context;
    const bool checks = selvi_context_checks(context);
    selv_status status = checks ? selvi_fault_take(context) : SELV_OK;
    if (!status && checks && launch->work.box_count) status = selvi_check_pointers(call);
    if (!status) status = queue_work(call, launch);
    if (!status && call->kernel->checked && !call->stream->recording)
        status = selvi_stream_synchronize(call->stream);
    else if (!status && checks)
        status = selvi_stream_signature(call);
    return status ? status : selvi_fault_take(context);
}

static selv_status launch(const selv_call_ *call, const selv_range *range) {
    binding bound = {0};
    selv_status status = selvi_call_check(call);
    if (!status) status = check_range(call->kernel, range);
    if (!status) status = selvi_call_check_boxes(call, range);
    if (!status) status = bind(call, &bound);
    if (status) return status;
    selv_span few_spans[FEW_SPANS], *spans = few_spans;
    selv_box few_boxes[FEW_BOXES], *boxes = few_boxes;
    selvi_launch it = {work_of(call, &bound), 0, call->kernel->totals_offset};
    if (bound.spans > FEW_SPANS) status = SELVI_NEW(spans, bound.spans);
    if (!status && range->count > FEW_BOXES) status = SELVI_NEW(boxes, (size_t)range->count);
    it.work.boxes = boxes;
    it.work.touched = spans;
    if (!status) status = range->many_ ? selvi_work_over_boxes(call, &it) : read_boxes(range, boxes, &it);
    if (!status && it.work.box_count > 1)
        status = selvi_check_boxes_apart(call->stream->context, boxes, it.work.box_count);
    if (!status) list_spans(call, spans);
    const bool checked = call->kernel->checked || selvi_context_checks(call->stream->context);
    if (!status) status = checked ? queue_checked_work(call, &it) : queue_work(call, &it);
    if (it.work.arguments != call->arguments) free((void *)it.work.arguments);
    if (spans != few_spans) free(spans);
    if (boxes != few_boxes) free(boxes);
    return status;
}

selv_status selv_launch_(const selv_call_ *call) {
    static const selv_range once = {1, 1, .box = {{0}, {1}}};
    return selvi_name_call(call->kernel->name, launch(call, call->range ? call->range : &once));
}
