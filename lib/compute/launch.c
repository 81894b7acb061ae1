/* Launching a user's kernel: checks its arrays, makes their views, and picks the instance. */
#include "container/array.h"

#include <selvage/kernel.h>

#include <string.h>

enum { MOST_PARAMETERS = 64, BOXES_AT_ONCE = 32, THREAD_CELLS = 2048, ANY_LAYOUT = 0 };

typedef struct binding {
    selv_span touched[MOST_PARAMETERS];
    size_t arrays;
    int layout; /* that all the arrays share, if any has one; else ANY_LAYOUT */
    bool mixed, wide;
} binding;

static selv_status check_array(const selv_parameter_ *parameter, const selv_array *array,
                               const selv_context *context) {
    const selv_status status = selvi_array_check_reached(array, context, parameter->name);
    if (status) return status;
    if (parameter->access == SELV_ACCESS_NESTED_) {
        if (!array->inner)
            return SELVI_INVALID("%s (\"%s\") is not a nested array", parameter->name, array->name);
        if (!array->inner_count) return SELV_OK;
        array = array->inner[0];
    }
    if (selvi_element_is(&array->element, parameter->record)) return SELV_OK;
    return SELVI_INVALID(
        "%s (\"%s\") holds %s, but the kernel takes %s%s", parameter->name, array->name, array->element.name,
        strcmp(array->element.name, parameter->record->name) ? "" : "another ", parameter->record->name);
}

static void bind_array(binding *bound, const selv_array *array) {
    const selvi_element *const element = &array->element;
    bound->touched[bound->arrays++] = array->memory;
    bound->wide |= array->memory.bytes / (size_t)element->size > INT32_MAX;
    /* An element that is a single scalar has the same address in every layout; inner arrays bring their own.
     */
    if (array->inner || element->size == selvi_type_size(element->runs.at[0].type)) return;
    bound->mixed |= bound->layout && bound->layout != (int)array->storage.layout;
    bound->layout = (int)array->storage.layout;
}

static selv_status bind(const selv_kernel_ *kernel, const selv_context *context,
                        const selv_array *const *arrays, char *arguments, binding *bound) {
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        const selv_parameter_ *const parameter = &kernel->parameters[p];
        if (parameter->access == SELV_ACCESS_VALUE_) continue;
        const selv_status status = check_array(parameter, arrays[p], context);
        if (status) return status;
        memcpy(arguments + parameter->offset, &arrays[p]->view, sizeof(selv_view));
        bind_array(bound, arrays[p]);
    }
    return SELV_OK;
}

static selv_status check_range(const selv_kernel_ *kernel, const selv_range *range) {
    if (range->axes < 1 || range->count < 0 || (range->count > 1 && !range->boxes))
        return SELVI_INVALID("the range is not valid: was it asked of a NULL or an unfit object?");
    if (range->axes > kernel->axes)
        return SELVI_INVALID("the range has %d axes, the kernel %d", range->axes, kernel->axes);
    selv_status status = SELV_OK;
    selv_box box;
    for (int b = 0; !status && b < range->count; b++)
        status = selvi_box_read(range->boxes ? &range->boxes[b] : &range->box, range->axes, &box);
    return status;
}

static selv_status launch_boxes(selvi_queue *queue, selv_work work, const selv_range *range) {
    selv_box boxes[BOXES_AT_ONCE];
    work.boxes = boxes;
    for (int b = 0; b < range->count; b++) {
        selvi_box_read(range->boxes ? &range->boxes[b] : &range->box, range->axes, &boxes[work.box_count]);
        work.box_count += !selvi_box_empty(&boxes[work.box_count]);
        if (!work.box_count || (work.box_count < BOXES_AT_ONCE && b + 1 < range->count)) continue;
        const selv_status status = selvi_queue_launch(queue, &work);
        if (status) return status;
        work.box_count = 0;
    }
    return SELV_OK;
}

static selv_status launch(const selv_kernel_ *kernel, const selv_stream *stream, const selv_range *range,
                          const selv_array *const *arrays, void *arguments) {
    binding bound;
    bound.arrays = 0;
    bound.layout = ANY_LAYOUT;
    bound.mixed = bound.wide = false;
    selv_status status = stream ? check_range(kernel, range) : SELVI_GIVEN(stream);
    if (!status) status = bind(kernel, stream->context, arrays, arguments, &bound);
    for (size_t p = 0; !status && p < kernel->parameter_count; p++) {
        if (arrays[p]) status = selvi_array_use(arrays[p], stream->queue);
    }
    if (status) return status;
    const int instance = bound.mixed ? ANY_LAYOUT : bound.layout ? bound.layout : SELV_AOS;
    const selv_work work = {.struct_size = sizeof work,
                            .name = kernel->name,
                            .run = kernel->host[instance],
                            .arguments = arguments,
                            .arguments_size = kernel->arguments_size,
                            .grain = THREAD_CELLS,
                            .touched = bound.touched,
                            .touched_count = bound.arrays,
                            .gpu_backend_ = kernel->gpu_backend,
                            .gpu_ = kernel->gpu[bound.wide ? ANY_LAYOUT : instance]};
    return launch_boxes(stream->queue, work, range);
}

selv_status selv_launch_(const selv_kernel_ *kernel, selv_stream *stream, const selv_range *range,
                         const selv_array *const *arrays, void *arguments) {
    if (kernel->version != SELV_KERNEL_VERSION_)
        return SELVI_RESULT(SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                                       "a kernel was compiled for a later Selvage than %s", selv_version()));
    return selvi_blame(kernel->name, launch(kernel, stream, range, arrays, arguments));
}
